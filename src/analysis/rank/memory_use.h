/* Device memory, step by step. */
#ifndef RANKSCOPE_ANALYSIS_RANK_MEMORY_USE_H
#define RANKSCOPE_ANALYSIS_RANK_MEMORY_USE_H

#include "model/profile.h"

/* Bytes; all UNKNOWN for a step with no sample. */
typedef struct {
    int64_t min, peak, last; /* allocated */
    int64_t reserved;        /* at most */
    int64_t peak_time;
    int64_t growth; /* of `last` since the step before; UNKNOWN for the first */
} StepMemory;

/* One per step of the trace, for the caller to free. */
StepMemory *memory_by_step(const DeviceTrace *trace);

/* StepMemory.peak for each step of each trace of a file; none if it has no memory records. */
typedef VEC(int64_t) MemoryPeaks;

MemoryPeaks memory_peaks_find(const Profile *profile);

/* The blocks that one op allocated, as far as they are alive at the peak. */
typedef struct {
    Str op;
    int64_t blocks, bytes;
    int64_t never_released; /* bytes */
} MemoryHolder;

typedef struct {
    int64_t bytes; /* UNKNOWN if the steps have no sample */
    uint32_t step;
    VEC(MemoryHolder) holders; /* for the caller to free */
} MemoryPeak;

/* The moment of the chosen steps when most is allocated. */
MemoryPeak memory_peak(const DeviceTrace *trace, const Selection *steps);

#endif
