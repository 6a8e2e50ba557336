/* What-if: runs the recorded job again with some work shortened. It follows how much earlier
 * each event would happen, through the slack that each wait had, so it needs no shared clock. */
#ifndef RANKSCOPE_ANALYSIS_SYNC_REPLAY_H
#define RANKSCOPE_ANALYSIS_SYNC_REPLAY_H

#include "analysis/job.h"

/* Nanoseconds to take off the work before each beat of the job, and off each match's transfer. */
typedef struct {
    float *beats, *matches;
    bool *released; /* per op: it holds its rank no longer */
} Fix;

Fix fix_new(const Job *job);
void fix_free(Fix *fix);
/* Takes this share off all of one step's compute. */
void fix_scale_step(const Job *job, Sample own, double share, Fix *fix);

/* Fills Job.replay_order. */
void replay_prepare(Job *job);
/* Nanoseconds saved per step; negative if the job gets slower. */
int64_t replay_saving(const Job *job, const Fix *fix);

#endif
