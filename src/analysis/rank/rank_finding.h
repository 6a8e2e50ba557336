/* What the advisor's rules saw on one rank, step by step, before steps are chosen, ranks are merged
 * and costs are replayed. Times are nanoseconds. */
#ifndef RANKSCOPE_ANALYSIS_RANK_RANK_FINDING_H
#define RANKSCOPE_ANALYSIS_RANK_RANK_FINDING_H

#include "analysis/rank/memory_use.h"

/* Where in a rank's line of work some time lies. */
typedef enum { WORK_COMPUTE, WORK_OVERLAPPED_COMPUTE, WORK_IDLE, WORK_KINDS } WorkKind;

typedef struct {
    int64_t time, length;
    WorkKind kind;
} PlacedSaving;

/* Time that a fix takes out of one step. Large parts keep their place, since a pause in a bubble
 * saves nothing; the rest is spread over the step's work of its kind. */
typedef struct {
    uint32_t first_placed, placed_count; /* in RankFindings.placed */
    int64_t spread[WORK_KINDS];
    int64_t exchanges; /* in ops that hold every rank, which needs no replay */
    int64_t total;     /* of all the above */
    bool estimated;    /* else the cost is unknown */
} Saving;

typedef struct {
    uint32_t trace, step; /* index of the device in its file, and of the step in the device */
    uint32_t rule;        /* index in the registry */
    Str subject;          /* rank findings of one rule and subject are one finding */
    Str example;          /* the costliest case, in words; or 0 */
    Str line;             /* of the source code behind that case, or 0 */
    uint32_t remedy;      /* Remedy */
    Str replacement;      /* what the remedy tells the user to use, or 0 */
    Saving saving;
    int64_t count, largest; /* of the ops or gaps cited; the largest amount billed to one */
    int64_t long_gaps;      /* those of a millisecond or more */
    /* As the rule defines them: what it measured, out of what, and in how many cases. */
    int64_t amount, whole, cases;
} RankFinding;

/* What a full read tells of a device beyond its digest. */
typedef struct {
    uint32_t content, traits; /* as in Identity */
} DeviceFacts;

typedef struct {
    VEC(RankFinding) list;
    VEC(PlacedSaving) placed;
    VEC(DeviceFacts) devices;
    MemoryPeaks memory_peaks;
    HostIndex host_index;
} RankFindings;

static inline void rank_findings_free(RankFindings *all)
{
    VEC_FREE(all->list);
    VEC_FREE(all->placed);
    VEC_FREE(all->devices);
    VEC_FREE(all->memory_peaks);
    VEC_FREE(all->host_index.zones);
}

#endif
