/* Kernels that leave much of a GPU unused. */
#include "analysis/advisor/gpu/rules.h"
#include "analysis/advisor/rank_check.h"

#include <math.h>

/* A chip that is not known to have them is not advised to use them. */
static bool has_tensor_cores(const char *chip)
{
    static const char *const families[] = {"V100", "T4",   "A10",  "A30",  "A40",  "A800",
                                           "H100", "H20",  "H800", "B100", "B200", "B300",
                                           " L4",  " L20", "RTX",  "MI1",  "MI2",  "MI3"};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (strstr(chip, families[i]))
            return true;
    return false;
}

static double multiplies_in_float32(const void *context, const Kernel *kernel, KernelUse use)
{
    (void)context, (void)use;
    return kernel->family == KERNEL_MATMUL && kernel->precision == PRECISION_32 ? 0 : NAN;
}

static void fp32_matmul(RankCheck *check)
{
    if (has_tensor_cores(str_text(check->trace->identity.chip)))
        report_share(check, multiplies_in_float32, NULL, 10, REMEDY_FLOAT32_MATMULS);
}

static Str describe_float32(Tally *tally)
{
    return intern_format("Matmuls in float32 take %s of kernel time, on a chip that is far faster "
                         "in 16 bits; the longest is %s",
                         percent_text(ratio_of(tally->amount, tally->whole)).text,
                         str_text(tally->worst->example));
}

const Rule rule_fp32_matmul = {.id = "fp32-matmul",
                               .platforms = GPU_PLATFORMS,
                               .needs = HAS_OPS,
                               .trigger = "Float32 matmuls without TF32 take 10% of kernel time, "
                                          "on a chip with tensor or matrix cores.",
                               .cost = "unknown",
                               .check_rank = fp32_matmul,
                               .describe = describe_float32};

static double unused_cores(const void *cores, const Kernel *kernel, KernelUse use)
{
    int32_t count = *(const int32_t *)cores;
    return kernel->blocks && (int64_t)kernel->blocks * 2 <= count &&
                   use.total >= use.count * 5 * LEAST_KERNEL
               ? 1 - (double)kernel->blocks / count
               : NAN;
}

static void small_grid(RankCheck *check)
{
    report_share(check, unused_cores, &check->trace->cores[CORE_CUBE], 2, REMEDY_SMALL_GRIDS);
}

static Str describe_grids(Tally *tally)
{
    return intern_format("Long kernels with blocks for at most half of the GPU take %s of kernel "
                         "time; the costliest is %s",
                         percent_text(ratio_of(tally->amount, tally->whole)).text,
                         str_text(tally->worst->example));
}

const Rule rule_small_grid = {.id = "small-grid",
                              .platforms = GPU_PLATFORMS,
                              .needs = HAS_OPS | HAS_BLOCKS,
                              .trigger = "Kernels of 100 us or more, with at most half as many "
                                         "blocks as the chip has SMs, take 2% of kernel time.",
                              .cost = "their time x the share of unused SMs, an upper bound",
                              .check_rank = small_grid,
                              .describe = describe_grids};
