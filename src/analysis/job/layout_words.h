/* A job's size and parallel layout in words. */
#ifndef RANKSCOPE_ANALYSIS_JOB_LAYOUT_WORDS_H
#define RANKSCOPE_ANALYSIS_JOB_LAYOUT_WORDS_H

#include "analysis/job/job.h"

/* "64 ranks", or "2 of 8 ranks". */
void job_describe_size(const Job *job, Text *text);
/* The separator and "tp8 pp4 dp2"; nothing for a job with no parallel dimension. */
void job_describe_layout(const Job *job, const char *separator, Text *text);

#endif
