/* Device memory, step by step. */
#ifndef RANKSCOPE_ANALYSIS_MEMORY_USE_H
#define RANKSCOPE_ANALYSIS_MEMORY_USE_H

#include "model/profile.h"

/* Bytes; all UNKNOWN for a step with no sample. */
typedef struct {
    int64_t least, peak, last; /* allocated */
    int64_t reserved;          /* at most */
    int64_t peak_time;
    int64_t growth; /* of `last` since the step before; UNKNOWN for the first */
} StepMemory;

/* One per step of the trace, for the caller to free. */
StepMemory *memory_by_step(const Trace *trace);

#endif
