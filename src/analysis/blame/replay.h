/* What-if: runs the recorded job again with some work shortened. It follows how much earlier
 * each event would happen, through the slack that each wait had, so it needs no shared clock. */
#ifndef RANKSCOPE_ANALYSIS_BLAME_REPLAY_H
#define RANKSCOPE_ANALYSIS_BLAME_REPLAY_H

#include "analysis/compare.h"

/* Nanoseconds to take off the work before each beat of the job, and off each match's transfer. */
typedef struct {
    float *beats, *matches;
} Fix;

Fix fix_new(const Job *job);
void fix_free(Fix *fix);
/* Takes these shares off all of one step's compute and idle time. */
void fix_scale_step(const Job *job, Sample own, double compute_share, double idle_share, Fix *fix);

/* Fills Job.replay_order. */
void replay_prepare(Job *job);
/* Nanoseconds saved per counted step. */
int64_t replay_saving(const Job *job, const Fix *fix);
/* Replays the job unchanged from its durations and aligned starts alone, and gives the share by
 * which that misses the recorded length. */
double replay_error(const Job *job);

#endif
