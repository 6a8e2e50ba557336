/* The peak rates of GPUs. */
#ifndef RANKSCOPE_MODEL_GPU_CHIPS_H
#define RANKSCOPE_MODEL_GPU_CHIPS_H

#include "model/chip.h"

/* A chip that is not listed, or a slice of one, has no peaks. `cores` is 0 if unknown. */
ChipLimits gpu_chip(const char *name, int32_t cores, int64_t memory_bytes);

#endif
