/* The stragglers in plain words. */
#ifndef RANKSCOPE_ANALYSIS_BLAME_VERDICT_H
#define RANKSCOPE_ANALYSIS_BLAME_VERDICT_H

#include "analysis/job.h"

const char *cause_name(Cause cause);
const char *pattern_name(Pattern pattern);

/* "Rank 40 (node005, device 0) costs every step 118 ms (17%): same shapes, kernels 1.40x slower."
 */
void verdict_headline(const Job *job, const Straggler *straggler, Text *text);
/* The sentences that follow it; perhaps none. */
void verdict_detail(const Job *job, const Straggler *straggler, Text *text);
/* What to do about it. */
const char *verdict_advice(const Straggler *straggler);
/* For a job with no straggler. True if that is a finding, false if the capture cannot tell. */
bool verdict_none(const Job *job, Text *text);

#endif
