/* A simulated training job, written as Ascend profiler files. The demo, the tests and the
 * benchmark all use it. The same options always give the same files. */
#ifndef RANKSCOPE_DEMO_SIMULATOR_H
#define RANKSCOPE_DEMO_SIMULATOR_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef enum {
    FAULT_NONE,
    FAULT_SLOW_DEVICE,
    FAULT_THROTTLE,
    FAULT_SLOW_HOST,
    FAULT_GC,
    FAULT_DATALOADER,
    FAULT_SLOW_LAUNCH,
    FAULT_LONG_SEQUENCES,
    FAULT_HEAVY_STAGE,
    FAULT_SLOW_LINK,
    FAULT_TWO,
    FAULT_HIDDEN_PAUSE,
    FAULT_WANDERING,
    FAULT_COUNT
} SimFault;

typedef struct {
    int tp, pp, dp;
    int layers; /* per pipeline stage */
    int microbatches;
    int steps;
    int level; /* profiler level, 0 to 2 */
    uint64_t seed;
    SimFault fault;
} SimOptions;

#endif
