/* Reads as many ranks' traces as the rows of their kernels need. */
#ifndef RANKSCOPE_WORKSPACE_KERNEL_READING_H
#define RANKSCOPE_WORKSPACE_KERNEL_READING_H

#include "analysis/tuning/kernels.h"
#include "workspace/trace_cache.h"

/* Fills rows that have their job and steps, for these ranks. Adds the ids of the ranks whose traces
 * gave the percentiles to `read`. The caller frees both whatever the outcome. */
bool kernel_rows_read(KernelRows *rows, const Indices *ranks, TraceCache *traces, RankList *read,
                      Progress *progress, Error *error);

#endif
