#include "model/gpu/chips.h"

#include "base/memory.h"

#include <fnmatch.h>

#define PEAKS(p64, p32, tf32, p16, p8, p4)                                                         \
    {                                                                                              \
        [PRECISION_64] = (p64), [PRECISION_32] = (p32), [PRECISION_TF32] = (tf32),                 \
        [PRECISION_16] = (p16), [PRECISION_8] = (p8), [PRECISION_4] = (p4)                         \
    }

/* Dense TFLOP/s (without sparsity), as the makers publish them. A rate of 0 is unknown. The first
 * pattern that fits counts. Each comment names where the figures below it were read. */
// clang-format off
static const struct {
    const char *pattern;
    int32_t cores; /* SMs or CUs */
    double peaks[PRECISION_COUNT];
} chips[] = {
    /* PyTorch Lightning, fabric/utilities/throughput.py, which links to each data sheet */
    {"*V100S-PCIE*", 80, PEAKS(8.2, 16.4, 0, 130, 0, 0)},
    {"*V100-PCIE*", 80, PEAKS(7, 14, 0, 112, 0, 0)},
    {"*V100-SXM2*", 80, PEAKS(7.8, 15.7, 0, 125, 0, 0)},
    {"* T4", 40, PEAKS(0, 8.1, 0, 65, 130, 260)},
    {"* A10", 72, PEAKS(0, 31.2, 62.5, 125, 250, 500)},
    {"* L4", 58, PEAKS(0, 30.3, 60, 121, 242, 0)},
    {"* A[18]00[- ]*", 108, PEAKS(19.5, 19.5, 156, 312, 624, 0)},
    {"* H100 PCIe", 114, PEAKS(51, 51, 378, 756, 1513, 0)},
    /* NVIDIA's H100 product table. The H200 and the H800 have the same tensor cores. */
    {"* H[12]00 NVL", 132, PEAKS(60, 60, 417, 835, 1671, 0)},
    {"* H100 80GB HBM3", 132, PEAKS(67, 67, 495, 989, 1979, 0)},
    {"* H200", 132, PEAKS(67, 67, 495, 989, 1979, 0)},
    {"* H800", 132, PEAKS(0, 0, 0, 989, 1979, 0)},
    /* NVIDIA's Blackwell data sheet, for HGX B200 */
    {"* B200", 148, PEAKS(0, 0, 1100, 2250, 4500, 9000)},
    /* LLMRoofline's table of hardware */
    {"* L40S", 142, PEAKS(0, 0, 0, 362, 0, 0)},
    /* zeroband's utils.py (an MI250X shows as two devices; this is one) and rooflinenotes.dev */
    {"* MI250X*", 110, PEAKS(0, 0, 0, 191.5, 0, 0)},
    {"* MI300X", 304, PEAKS(0, 0, 0, 1307.4, 2614.9, 0)},
    {"* MI325X", 304, PEAKS(0, 0, 0, 1307.4, 2614.9, 0)},
};
// clang-format on

ChipLimits gpu_chip(const char *name, int32_t cores, int64_t memory_bytes)
{
    ChipLimits chip = {.memory_bytes = memory_bytes > 0 ? memory_bytes : 0};
    size_t i = 0;
    while (i < COUNT_OF(chips) && fnmatch(chips[i].pattern, name, 0))
        i++;
    if (i < COUNT_OF(chips) && (!cores || cores == chips[i].cores))
        memcpy(chip.peak_tflops, chips[i].peaks, sizeof chip.peak_tflops);
    return chip;
}
