/* A culprit: who slows the job, why, and what it costs. */
#ifndef RANKSCOPE_ANALYSIS_BLAME_STRAGGLER_H
#define RANKSCOPE_ANALYSIS_BLAME_STRAGGLER_H

#include "model/comm.h"

typedef enum { CAUSE_UNKNOWN, CAUSE_DEVICE, CAUSE_WORKLOAD, CAUSE_HOST, CAUSE_NETWORK } Cause;

typedef enum {
    PATTERN_RANK,
    PATTERN_RANKS, /* several that form no larger unit */
    PATTERN_HOST,
    PATTERN_REPLICA,
    PATTERN_STAGE,
    PATTERN_LINK,
    PATTERN_WANDERING,
} Pattern;

typedef struct {
    RankList ranks;
    Cause cause;
    bool cause_guessed;
    Pattern pattern;
    /* Nanoseconds per step. Culprits can mask each other, so `saving` is this one's share of
     * what fixing all would save, and `saving_alone` what fixing no other would. */
    int64_t saving, saving_alone;
    bool replayed; /* else the culprit is not loaded, and the saving is the longest wait for it */
    bool throttled;
    Str reason; /* completes "... costs every step 10 ms: " */
    Str detail; /* one more sentence, or 0 */
    /* Where it shows best: indices of a rank, of its step, and of a normal rank or NONE. */
    uint32_t rank, step, normal_rank;
} Straggler;

typedef VEC(Straggler) Stragglers;

#endif
