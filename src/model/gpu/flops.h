/* How much a framework op computes, from its inputs. A GPU's kernels have no shapes of their own.
 */
#ifndef RANKSCOPE_MODEL_GPU_FLOPS_H
#define RANKSCOPE_MODEL_GPU_FLOPS_H

#include "model/gpu/process.h"

typedef struct {
    double flops, bytes; /* 0 if unknown */
    Str dtype;           /* of what it multiplies, or 0 */
} OpMath;

/* Whether the formula of this op needs the values of its scalar inputs. */
bool gpu_needs_arguments(const char *op);
OpMath gpu_op_math(const GpuCall *call);
/* `dtype` may be empty. */
Precision gpu_precision(const char *kernel, const char *dtype);

#endif
