/* Why a device sat idle. */
#ifndef RANKSCOPE_ANALYSIS_GAPS_H
#define RANKSCOPE_ANALYSIS_GAPS_H

#include "base/sort.h"
#include "model/profile.h"

typedef enum {
    GAP_GC,
    GAP_DATALOADER,
    GAP_COMPILE,
    GAP_ALLOCATE,
    GAP_SYNC,
    GAP_LAUNCH,
    GAP_EVENT,
    GAP_MEMCPY,
    GAP_DISPATCH,
    GAP_UNEXPLAINED,
    GAP_CAUSES
} GapCause;

typedef struct {
    int64_t start, end;
    uint32_t next;   /* the op that ends it, or NONE */
    uint32_t call;   /* the host call that covers it, or NONE */
    float explained; /* nanoseconds of it that the cause accounts for */
    uint8_t cause;   /* GapCause */
    bool leading;    /* it comes before the first op of a step, so it is not Free time */
} Gap;

/* Explains gaps of one trace, which must come in order of time. */
typedef struct {
    const Trace *trace;
    size_t next_call, next_wait, next_op;
    Indices active; /* calls with a role that may still cover a gap */
    int64_t waits_until, copies_until;
} GapSweep;

void gap_explain(GapSweep *sweep, Gap *gap);
void gap_sweep_free(GapSweep *sweep);

/* Calls back with each stretch in which the device neither computes nor communicates, from the
 * start of the first step to the end of the last op. */
void gaps_each(const Trace *trace, void (*take)(void *context, const Gap *gap), void *context);

const char *gap_cause_name(GapCause cause);

#endif
