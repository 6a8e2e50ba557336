/* What a pending finding would save, by a replay. What the verdict's culprits cause is billed to
 * them, so any other pending finding is costed on the job as it would run with them mended. */
#ifndef RANKSCOPE_ANALYSIS_ADVISOR_COSTS_H
#define RANKSCOPE_ANALYSIS_ADVISOR_COSTS_H

#include "analysis/advisor/job_check.h"

/* Nanoseconds a step. */
int64_t pending_cost(const JobCheck *check, const PendingFinding *pending);
/* The same for some findings fixed at once, on the job as it ran. */
int64_t saving_together(const Job *job, const Verdict *verdict, const Finding *const *findings,
                        size_t count);

#endif
