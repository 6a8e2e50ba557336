/* What-if: runs the recorded job again with some work shortened. It follows how much earlier
 * each event would happen, through the slack that each wait had, so it needs no shared clock. */
#ifndef RANKSCOPE_ANALYSIS_JOB_REPLAY_H
#define RANKSCOPE_ANALYSIS_JOB_REPLAY_H

#include "analysis/job/job.h"

/* Nanoseconds to take off the work before each beat of the job, and off each exchange's transfer.
 */
typedef struct {
    float *beats, *exchanges;
    bool *released; /* per beat: its op holds the rank no longer; or NULL */
} WhatIf;

WhatIf what_if_new(const Job *job);
/* NULL stands for a fix that changes nothing. */
WhatIf what_if_copy(const Job *job, const WhatIf *what_if);
void what_if_free(WhatIf *what_if);

/* Nanoseconds saved per step; negative if the job gets slower. It uses up the fix and frees it. */
int64_t replay_saving(const Job *job, WhatIf what_if);
/* The same if the bubble that is then left goes too. */
int64_t replay_saving_without_bubble(const Job *job, WhatIf what_if);
/* Per rank, for the caller to free: the nanoseconds a step that it would then be held up by other
 * stages, transfers not counted. `what_if` may be NULL. */
int64_t *replay_stage_waits(const Job *job, const WhatIf *what_if);
/* The least such wait of any stage, and a rank that has it or NONE. */
int64_t replay_bubble(const Job *job, const WhatIf *what_if, uint32_t *rank);

/* Rebuilds the job with each transfer taking what like ones take, except those marked as slow
 * (per exchange, or NULL). Gives the share by which that misses the recorded step; NAN if the check
 * could not fail. A wait that was taken for a transfer goes missing, and so does an unmatched op.
 */
double replay_check(const Job *job, const float *slow_transfers);

#endif
