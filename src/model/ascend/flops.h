/* How much a kernel computes and moves, from its shapes; and how fast the chip is. */
#ifndef RANKSCOPE_MODEL_ASCEND_FLOPS_H
#define RANKSCOPE_MODEL_ASCEND_FLOPS_H

#include "model/kernel.h"

/* Whether the count of its FLOPs needs its formats and outputs. The family must be set. */
bool ascend_has_formula(const Kernel *kernel);
/* Sets its FLOPs, precision and bytes. */
void ascend_measure_kernel(Kernel *kernel);
ChipLimits ascend_chip(int32_t cube_cores, int32_t megahertz);

#endif
