/* What a chip can do at best. */
#ifndef RANKSCOPE_MODEL_CHIP_H
#define RANKSCOPE_MODEL_CHIP_H

#include <stdint.h>

/* Of the numbers that a kernel multiplies. Floats and integers of one width are equally fast. */
typedef enum {
    PRECISION_UNKNOWN,
    PRECISION_64,
    PRECISION_32,
    PRECISION_TF32,
    PRECISION_16,
    PRECISION_8,
    PRECISION_4,
    PRECISION_COUNT
} Precision;

/* A figure that is not known is 0. */
typedef struct {
    int64_t memory_bytes;
    double peak_tflops[PRECISION_COUNT]; /* for dense matrices */
} ChipLimits;

#endif
