/* One thing that a fix would make faster. */
#ifndef RANKSCOPE_ANALYSIS_ADVISOR_FINDING_H
#define RANKSCOPE_ANALYSIS_ADVISOR_FINDING_H

#include "analysis/job/job.h"

typedef enum { PRIORITY_LOW, PRIORITY_MEDIUM, PRIORITY_HIGH } Priority;

typedef struct {
    uint32_t rank;
    const RankFinding *rank_finding;
} RankFindingRef;

/* What a replay takes out of the job for a finding. Rules fill any of these. */
typedef struct {
    float *transfers; /* per exchange, in nanoseconds; NULL until bill_transfer bills any */
    VEC(struct StepShare {
        RankStepRef step;
        double share; /* of its compute */
    })
    shares;
    VEC(RankFindingRef) sources;
} Fix;

static inline bool fix_is_replayed(const Fix *fix)
{
    return fix->transfers || fix->shares.count || fix->sources.count;
}

typedef struct {
    uint32_t rule;
    Str subject, summary, advice;
    RankList ranks;
    int64_t cost; /* step time that a fix would save, or UNKNOWN */
    Priority priority;
    uint32_t rank;      /* index of the rank where it is worst */
    uint32_t step;      /* of that rank, if it is about one step; else NONE */
    uint32_t straggler; /* index of the straggler that it is the cause of, or NONE */
    bool has_ops;       /* some op is its evidence */
    uint8_t *exchanges; /* a bit per exchange that is its evidence, or NULL */
    bool is_culprits;   /* it is about a culprit's own fault, so part of the verdict's cost */
    Fix fix;
} Finding;

static inline void finding_free(Finding *finding)
{
    VEC_FREE(finding->ranks);
    free(finding->exchanges);
    free(finding->fix.transfers);
    VEC_FREE(finding->fix.shares);
    VEC_FREE(finding->fix.sources);
}

#endif
