/* Kernels that run in the wrong place, are compiled again, or use too few cores. */
#include "analysis/advisor/ascend/rules.h"
#include "analysis/advisor/rank_check.h"
#include "base/key_index.h"

#include <math.h>

static double on_cpu(const void *label, const Kernel *kernel, KernelUse use)
{
    (void)use;
    return kernel->engine == ENGINE_CPU && kernel_label(kernel) == *(const Str *)label ? 1 : NAN;
}

static Remedy cpu_remedy(const Kernel *kernel)
{
    const char *dtypes = str_text(kernel->in.dtypes);
    const char *label = str_text(kernel_label(kernel));
    if (strstr(dtypes, "DOUBLE"))
        return REMEDY_CPU_FLOAT64;
    if (strcasestr(label, "index") || strcasestr(label, "nonzero"))
        return REMEDY_CPU_INDEXING;
    return strstr(dtypes, "INT64") ? REMEDY_CPU_INT64 : REMEDY_CPU_OTHER;
}

static void aicpu_fallback(RankCheck *check)
{
    enum { MOST_TYPES = 5 };
    KeyIndex labels = {0};
    VEC(SortKey) types = {0}; /* minus the total time, and a kernel */
    VEC_EACH (index, check->used) {
        const Kernel *kernel = &check->kernels[*index];
        if (kernel->engine != ENGINE_CPU)
            continue;
        uint32_t type = key_index_add(&labels, &(Str){kernel_label(kernel)}, sizeof(Str));
        if (type == types.count)
            VEC_PUSH(types, (SortKey){0, *index});
        types.items[type].key -= check->uses[*index].total;
    }
    VEC_SORT_BY(types, key);
    for (size_t i = 0; i < min_size(types.count, MOST_TYPES) && -types.items[i].key >= LEAST_KERNEL;
         i++) {
        Str label = kernel_label(&check->kernels[types.items[i].index]);
        Bill bill = EMPTY_BILL;
        const Kernel *worst = bill_kernels(check, &bill, on_cpu, &label);
        add_rank_finding(check, &bill,
                         (RankFinding){.subject = label,
                                       .amount = -types.items[i].key,
                                       .remedy = cpu_remedy(worst)});
    }
    key_index_free(&labels);
    VEC_FREE(types);
}

static Str describe_fallback(Tally *tally)
{
    return intern_format("%s runs on the AI CPU for %s, in %s", str_text(tally->worst->subject),
                         time_per_step(tally, tally->amount).text,
                         count_per_step(tally, tally->count, "call").text);
}

const Rule rule_cpu_fallback = {
    .id = "aicpu-fallback",
    .platforms = 1U << PLATFORM_ASCEND,
    .needs = HAS_OPS | HAS_ENGINES,
    .trigger =
        "An op type spends 20 us a step on the AI CPU. One finding for each of the five costliest.",
    .cost = "its time that no other kernel overlaps",
    .check_rank = aicpu_fallback,
    .describe = describe_fallback};

/* A prebuilt kernel takes any shape at no cost, and eager mode marks all of those dynamic. */
static double compiled_for_shape(const void *compiles, const Kernel *kernel, KernelUse use)
{
    (void)use;
    return kernel->shape_state == SHAPE_DYNAMIC && (!kernel->prebuilt || *(const bool *)compiles)
               ? 0
               : NAN;
}

static void dynamic_shape(RankCheck *check)
{
    bool compiles = false;
    for (size_t i = check->first_call; i < check->end_call; i++)
        compiles |= check->host->calls.items[i].role == CALL_COMPILE;
    report_share(check, compiled_for_shape, &compiles, 25, REMEDY_DYNAMIC_SHAPES);
}

static Str describe_shapes(Tally *tally)
{
    return intern_format("%s of kernel time has dynamic shapes and may be compiled again for each; "
                         "the longest is %s",
                         percent_text(ratio_of(tally->amount, tally->whole)).text,
                         str_text(tally->worst->example));
}

const Rule rule_dynamic_shape = {
    .id = "dynamic-shape",
    .platforms = 1U << PLATFORM_ASCEND,
    .needs = HAS_OPS | HAS_SHAPE_STATE,
    .trigger = "A quarter of kernel time has dynamic shapes, in kernels that are "
               "not prebuilt or in a job that compiles at run time.",
    .cost = "unknown; op-compile counts the stalls",
    .check_rank = dynamic_shape,
    .describe = describe_shapes};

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
static Chip find_chip(const DeviceTrace *trace)
{
    static const struct {
        const char *family;
        int32_t cube, vector;
    } variants[] = {{"Ascend910B", 20, 40}, {"Ascend910B", 24, 48}, {"Ascend910A", 30, 0},
                    {"Ascend910A", 32, 0},  {"Ascend310P", 8, 7},   {"Ascend950", 28, 56},
                    {"Ascend950", 32, 64},  {"Ascend950", 36, 72}};
    const Kernel *kernels = trace->profile->kernels.items;
    Chip best = {.cores = {trace->cores[CORE_CUBE], trace->cores[CORE_VECTOR]}, .looked_up = true};
    int64_t *times = NEW(int64_t, trace->profile->kernels.count);
    VEC_EACH (op, trace->ops)
        if (op->kind == OP_COMPUTE)
            times[op->info] += op_duration(op);
    int64_t max = 0;
    for (size_t i = 0; !trace->cores[CORE_CUBE] && i < COUNT_OF(variants); i++) {
        Chip chip = {
            .cores = {variants[i].cube, variants[i].vector}, .inferred = true, .looked_up = true};
        int64_t time = 0;
        for (size_t k = 0; k < trace->profile->kernels.count; k++)
            if (kernels[k].blocks && kernels[k].blocks == cores_for(&chip, &kernels[k]))
                time += times[k];
        if (time * 4 > max && (!trace->identity.chip ||
                               !strcmp(str_text(trace->identity.chip), variants[i].family))) {
            max = time;
            best = chip;
        }
    }
    free(times);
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

static void block_dim(RankCheck *check)
{
    Chip *chip = &check->chip;
    if (!chip->looked_up)
        *chip = find_chip(check->trace);
    Bill bill = EMPTY_BILL;
    const Kernel *worst = bill_kernels(check, &bill, idle_core_share, chip);
    if (!worst)
        return;
    Str label = kernel_label(worst);
    add_rank_finding(
        check, &bill,
        (RankFinding){.example =
                          intern_format("%s leaves cores idle in its last wave: %d blocks on %d "
                                        "cores%s",
                                        str_text(label), worst->blocks, cores_for(chip, worst),
                                        chip->inferred ? " (count inferred)" : ""),
                      .cases = kernels_matching(check, idle_core_share, chip, label).count,
                      .remedy = REMEDY_IDLE_CORES});
}

static Str describe_blocks(Tally *tally)
{
    Text text = {0};
    text_addf(&text, "%s; %s of this kind", str_text(tally->worst->example),
              count_per_step(tally, tally->cases, "call").text);
    if (tally->count > tally->cases)
        text_addf(&text, ", and %s of other types",
                  count_per_step(tally, tally->count - tally->cases, "call").text);
    return text_finish(&text);
}

const Rule rule_block_dim = {
    .id = "block-dim",
    .platforms = 1U << PLATFORM_ASCEND,
    .needs = HAS_OPS | HAS_BLOCKS,
    .trigger = "A kernel of 20 us or more leaves 10% of its core time unused. The "
               "core count comes from info.json, or is inferred.",
    .cost = "time x (1 - blocks / (waves x cores))",
    .check_rank = block_dim,
    .describe = describe_blocks};
