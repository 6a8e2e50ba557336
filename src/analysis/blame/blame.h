/* Finding the verdict. Suspects are ranks and stages that work longer than their peers, work that
 * is shared out unevenly, and links slower than their like. A suspect is a culprit only if a replay
 * of the job with it made normal is shorter. docs/verdict.md explains the method. */
#ifndef RANKSCOPE_ANALYSIS_BLAME_BLAME_H
#define RANKSCOPE_ANALYSIS_BLAME_BLAME_H

#include "analysis/blame/verdict.h"

/* The caller frees the verdict. */
Verdict *verdict_find(const Job *job);

#endif
