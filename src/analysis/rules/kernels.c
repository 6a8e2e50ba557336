/* Kernels that run in the wrong place or on too few cores. */
#include "analysis/rules/inspection.h"

#include "base/key_index.h"

#include <math.h>

static double on_cpu(const void *label, const Kernel *kernel, KernelUse use)
{
    (void)use;
    return kernel->engine == ENGINE_CPU && kernel_label(kernel) == *(const Str *)label ? 1 : NAN;
}

static const char *cpu_advice(const Kernel *kernel)
{
    const char *dtypes = str_text(kernel->in.dtypes);
    const char *label = str_text(kernel_label(kernel));
    if (strstr(dtypes, "DOUBLE"))
        return "The fast cores have no float64: cast its inputs to float32.";
    if (strcasestr(label, "index") || strcasestr(label, "nonzero"))
        return "Replace indexing by mask arithmetic: torch.where or masked_fill for x[mask] = v, "
               "index_select for x[i].";
    return strstr(dtypes, "INT64") ? "Try int32 inputs: the fast cores lack this op for int64."
                                   : "Use a dtype that the fast cores accept for this op (float16, "
                                     "bfloat16, float32, int32), or an equivalent op.";
}

static void aicpu_fallback(Inspection *inspection)
{
    enum { MOST_TYPES = 5 };
    KeyIndex labels = {0};
    VEC(SortKey) types = {0}; /* minus the total time, and a kernel */
    for (size_t i = 0; i < inspection->kernel_count; i++) {
        const Kernel *kernel = &inspection->kernels[i];
        if (kernel->engine != ENGINE_CPU)
            continue;
        uint32_t type = key_index_add(&labels, &(Str){kernel_label(kernel)}, sizeof(Str));
        if (type == types.count)
            VEC_PUSH(types, (SortKey){0, i});
        types.items[type].key -= inspection->uses[i].total;
    }
    VEC_SORT_BY(types, key);
    for (size_t i = 0; i < min_size(types.count, MOST_TYPES) &&
                       -types.items[i].key >= LEAST_KERNEL * inspection->steps;
         i++) {
        Str label = kernel_label(&inspection->kernels[types.items[i].index]);
        Draft draft = DRAFT;
        const Kernel *worst = bill_kernels(inspection, &draft, on_cpu, &label);
        report(inspection, &draft, label,
               intern_format("%s runs on the AI CPU: %s, %s", str_text(label),
                             count_per_step(inspection, draft.count, "call").text,
                             per_step(inspection, -types.items[i].key).text),
               cpu_advice(worst));
    }
    key_index_free(&labels);
    VEC_FREE(types);
}

const Rule rule_aicpu_fallback = {
    "aicpu-fallback", HAS_OPS | HAS_KERNEL_INFO,
    "An op type spends 20 us a step on the AI CPU. One finding for each of the five costliest.",
    "its time that no other kernel overlaps", .inspect = aicpu_fallback};

/* The time of the kernels that bill_kernels would bill or cite. */
static int64_t time_matching(const Inspection *inspection,
                             double (*share_of)(const void *, const Kernel *, KernelUse),
                             const void *context)
{
    int64_t total = 0;
    for (size_t i = 0; i < inspection->kernel_count; i++)
        if (!isnan(share_of(context, &inspection->kernels[i], inspection->uses[i])))
            total += inspection->uses[i].total;
    return total;
}

static double converts(const void *context, const Kernel *kernel, KernelUse use)
{
    (void)context, (void)use;
    return kernel->family == KERNEL_CONVERSION && kernel->engine != ENGINE_CPU ? 1 : NAN;
}

static void layout_conversion(Inspection *inspection)
{
    int64_t total = time_matching(inspection, converts, NULL);
    if (!total || total * 50 < inspection->kernel_time)
        return;
    Draft draft = DRAFT;
    const Kernel *worst = bill_kernels(inspection, &draft, converts, NULL);
    report(inspection, &draft, 0,
           intern_format("Layout and dtype conversions take %s of kernel time, most in %s: %s",
                         percent_text(ratio_of(total, inspection->kernel_time)).text,
                         str_text(kernel_label(worst)),
                         count_per_step(inspection, draft.count, "call").text),
           "Keep one dtype and layout between neighbouring ops: store weights in the compute "
           "dtype, drop needless "
           ".float() and .contiguous() calls, and set allow_internal_format = False against "
           "TransData.");
}

const Rule rule_layout_conversion = {"layout-conversion", HAS_OPS,
                                     "TransData, Transpose and Cast take 2% of kernel time.",
                                     "their time", .inspect = layout_conversion};

/* A prebuilt kernel takes any shape at no cost, and eager mode marks all of those dynamic. */
static double compiled_for_shape(const void *compiles, const Kernel *kernel, KernelUse use)
{
    (void)use;
    return kernel->shape_state == SHAPE_DYNAMIC && (!kernel->prebuilt || *(const bool *)compiles)
               ? 0
               : NAN;
}

static void dynamic_shape(Inspection *inspection)
{
    bool compiles = false;
    VEC_EACH (call, inspection->trace->profile->host.calls)
        compiles |= call->role == CALL_COMPILE;
    int64_t total = time_matching(inspection, compiled_for_shape, &compiles);
    if (!total || total * 4 < inspection->kernel_time)
        return;
    Draft draft = DRAFT;
    const Kernel *worst = bill_kernels(inspection, &draft, compiled_for_shape, &compiles);
    report(
        inspection, &draft, 0,
        intern_format(
            "%s of kernel time has dynamic shapes and may be compiled again for each, most in %s",
            percent_text(ratio_of(total, inspection->kernel_time)).text,
            str_text(kernel_label(worst))),
        "Pad inputs to a few fixed shapes, or call "
        "torch_npu.npu.set_compile_mode(jit_compile=False) to use prebuilt kernels.");
}

const Rule rule_dynamic_shape = {"dynamic-shape", HAS_OPS | HAS_SHAPE_STATE,
                                 "A quarter of kernel time has dynamic shapes, in kernels that are "
                                 "not prebuilt or in a job that compiles at run time.",
                                 "unknown; op-compile bills the stalls", .inspect = dynamic_shape};

typedef struct {
    int32_t cores[CORE_COUNT];
    bool inferred;
} Chip;

static int32_t cores_for(const Chip *chip, const Kernel *kernel)
{
    if (kernel->engine == ENGINE_CUBE || kernel->engine == ENGINE_MIX_CUBE)
        return chip->cores[CORE_CUBE];
    return kernel->engine == ENGINE_VECTOR || kernel->engine == ENGINE_MIX_VECTOR
               ? chip->cores[CORE_VECTOR]
               : 0;
}

/* A chip's name gives only its family. Most kernel time uses exactly all cores, which tells the
 * variant; the larger wins a near tie, since a smaller chip has no use for its count. */
static Chip find_chip(const Inspection *inspection)
{
    static const struct {
        const char *family;
        int32_t cube, vector;
    } variants[] = {{"Ascend910B", 20, 40}, {"Ascend910B", 24, 48}, {"Ascend910A", 30, 0},
                    {"Ascend910A", 32, 0},  {"Ascend310P", 8, 7},   {"Ascend950", 28, 56},
                    {"Ascend950", 32, 64},  {"Ascend950", 36, 72}};
    const Trace *trace = inspection->trace;
    Chip best = {{trace->cores[CORE_CUBE], trace->cores[CORE_VECTOR]}, false};
    int64_t most = 0;
    for (size_t i = 0; !trace->cores[CORE_CUBE] && i < COUNT_OF(variants); i++) {
        Chip chip = {{variants[i].cube, variants[i].vector}, true};
        int64_t time = 0;
        for (size_t k = 0; k < inspection->kernel_count; k++)
            if (inspection->kernels[k].blocks &&
                inspection->kernels[k].blocks == cores_for(&chip, &inspection->kernels[k]))
                time += inspection->uses[k].total;
        if (time * 4 > most && (!trace->identity.chip ||
                                !strcmp(str_text(trace->identity.chip), variants[i].family))) {
            most = time;
            best = chip;
        }
    }
    return best;
}

static double idle_core_share(const void *chip, const Kernel *kernel, KernelUse use)
{
    int64_t cores = cores_for(chip, kernel);
    if (!cores || !kernel->blocks || use.total < LEAST_KERNEL * use.count)
        return NAN;
    double idle = 1 - ratio_of(kernel->blocks, (kernel->blocks + cores - 1) / cores * cores);
    return idle >= 0.1 ? idle : (double)NAN;
}

static void block_dim(Inspection *inspection)
{
    Chip chip = find_chip(inspection);
    Draft draft = DRAFT;
    const Kernel *worst = bill_kernels(inspection, &draft, idle_core_share, &chip);
    if (worst)
        report(inspection, &draft, 0,
               intern_format(
                   "%s leaves cores idle in its last wave: %d blocks on %d cores%s; %s like it",
                   str_text(kernel_label(worst)), worst->blocks, cores_for(&chip, worst),
                   chip.inferred ? " (count inferred)" : "",
                   count_per_step(inspection, draft.count, "call").text),
               "Pad or batch the dimension that is split so that the blocks are a multiple of the "
               "cores, or retile with the AOE tuner.");
}

const Rule rule_block_dim = {"block-dim", HAS_OPS | HAS_KERNEL_INFO,
                             "A kernel of 20 us or more leaves 10% of its core slots empty. The "
                             "core count comes from info.json, or is inferred.",
                             "time x (1 - blocks / (waves x cores))", .inspect = block_dim};
