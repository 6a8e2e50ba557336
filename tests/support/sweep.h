/* Scores the verdict on simulated jobs with a known fault. */
#ifndef TESTS_SUPPORT_SWEEP_H
#define TESTS_SUPPORT_SWEEP_H

#include "support/scratch.h"

typedef struct {
    int jobs;
    int right;  /* the exact ranks and cause of every culprit; for a healthy job, none */
    int costed; /* the savings add up to within 20% of the truth */
    double worst_error, worst_replay_error;
} Score;

/* Runs `count` jobs with this fault. Layout (TP 1 to 8, PP 1 to 4, DP 2 to 16, at most
 * `most_ranks`), steps (1 to 3), metadata, kind of pipeline op and noise are drawn from the seed.
 * Misses are printed. */
Score sweep(SimFault fault, int level, int count, int most_ranks, uint64_t seed);

#endif
