/* Where one step's time went on one device. docs/numbers.md defines each figure. */
#ifndef RANKSCOPE_MODEL_BREAKDOWN_H
#define RANKSCOPE_MODEL_BREAKDOWN_H

#include <stdint.h>

typedef enum {
    METRIC_STEP,
    METRIC_COMPUTING,
    METRIC_COMMUNICATION,
    METRIC_EXPOSED,
    METRIC_OVERLAPPED,
    METRIC_FREE,
    METRIC_BUBBLE,
    METRIC_STAGE,
    METRIC_PREPARING,
    METRIC_MEMCPY,
    METRIC_MEMCPY_EXPOSED,
    METRIC_IDLE, /* Free and Preparing, without the time in which another step's ops run */
    /* These need the other ranks, and are filled when the job is analysed. */
    METRIC_PEER_WAIT,
    METRIC_TRANSFER,
    METRIC_EXPOSED_WAIT,
    METRIC_STAGE_WAIT,
    METRIC_DELAY,
    METRIC_COUNT
} Metric;

typedef struct {
    int64_t of[METRIC_COUNT]; /* nanoseconds, or UNKNOWN */
} Breakdown;

static inline Breakdown breakdown_unknown(void)
{
    Breakdown breakdown;
    for (Metric figure = 0; figure < METRIC_COUNT; figure++)
        breakdown.of[figure] = INT64_MIN;
    return breakdown;
}

#endif
