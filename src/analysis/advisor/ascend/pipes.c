/* Kernels judged by how busy they keep a core's pipes. Each kernel falls to one of these rules. */
#include "analysis/advisor/ascend/rules.h"
#include "analysis/advisor/rank_check.h"

#include <math.h>

static const float saturated = 0.8F, vector_saturated = 0.7F;
#define PIPE_NEEDS (HAS_OPS | HAS_COUNTERS)
#define HEADROOM_COST "time x (1 - busiest pipe / 80%), an upper bound"

static float busiest(const Kernel *kernel, Pipe *pipe)
{
    Core core;
    return pipes_busiest(&kernel->pipes, kernel->engine, &core, pipe);
}

/* NAN if it is saturated, unmeasured or too short to tune. */
static double headroom(const Kernel *kernel, KernelUse use)
{
    Pipe pipe;
    float busy = busiest(kernel, &pipe);
    return busy > 0 && busy < saturated && use.total >= LEAST_KERNEL * use.count
               ? 1 - (double)(busy / saturated)
               : (double)NAN;
}

static void report_kernel(RankCheck *check, Bill *bill, const Kernel *kernel, const char *problem,
                          Remedy remedy)
{
    Pipe pipe;
    float busy = busiest(kernel, &pipe);
    Str example = intern_format(
        "%s %s: its busiest pipe, %s (%s), is at %s%s%.60s", str_text(kernel_label(kernel)),
        problem, pipe_name(pipe), pipe_purpose(pipe), percent_text(busy).text,
        kernel->in.shapes ? " for shapes " : "", str_text(kernel->in.shapes));
    add_rank_finding(check, bill,
                     (RankFinding){.example = example,
                                   .amount = check->uses[kernel - check->kernels].total,
                                   .remedy = remedy});
}

/* Rows of a plain matrix load fastest in multiples of 256 elements; the tiled layout is padded. */
static bool has_ragged_rows(const Kernel *kernel)
{
    for (size_t i = 0; i < 2 && !strstr(str_text(kernel->in.formats), "FRACTAL"); i++) {
        Shape shape = shape_at(kernel->in.shapes, i);
        if (shape.dimensions >= 2 && shape.size[shape.dimensions - 1] % 256)
            return true;
    }
    return false;
}

static double matmul_share(const void *context, const Kernel *kernel, KernelUse use)
{
    (void)context;
    if (kernel->family != KERNEL_MATMUL && kernel->family != KERNEL_EXPERT_MATMUL)
        return NAN;
    const float *cube = kernel->pipes.busy[CORE_CUBE];
    bool starved = cube[PIPE_MTE2] >= saturated && cube[PIPE_MAC] < saturated &&
                   use.total >= LEAST_KERNEL * use.count;
    return starved && has_ragged_rows(kernel) ? 0 : headroom(kernel, use);
}

static void cube_efficiency(RankCheck *check)
{
    Bill bill = EMPTY_BILL;
    const Kernel *worst = bill_kernels(check, &bill, matmul_share, NULL);
    if (worst && has_ragged_rows(worst))
        report_kernel(check, &bill, worst, "has rows of unaligned length", REMEDY_RAGGED_ROWS);
    else if (worst)
        report_kernel(check, &bill, worst, "underuses the cube", REMEDY_SMALL_MATMUL);
}

const Rule rule_cube_efficiency = {
    .id = "cube-efficiency",
    .platforms = 1U << PLATFORM_ASCEND,
    .needs = PIPE_NEEDS,
    .trigger = "A matmul of 20 us or more has no pipe at 80%, or is load-bound "
               "with an inner dimension that is no multiple of 256.",
    .cost = HEADROOM_COST,
    .check_rank = cube_efficiency,
    .describe = describe_example};

/* The query is [batch, heads, sequence, head size], or has three dimensions with heads merged. */
static bool has_ragged_heads(const Kernel *kernel)
{
    Shape query = shape_at(kernel->in.shapes, 0);
    if (query.dimensions < 3)
        return false;
    int64_t sequence = 0;
    for (size_t i = 0; i + 1 < query.dimensions; i++)
        sequence = max64(sequence, query.size[i]);
    return query.size[query.dimensions - 1] % 128 || sequence % 128;
}

static double attention_share(const void *context, const Kernel *kernel, KernelUse use)
{
    (void)context;
    if (kernel->family != KERNEL_ATTENTION)
        return NAN;
    double share = headroom(kernel, use);
    return isnan(share) && has_ragged_heads(kernel) ? 0 : share;
}

static void attention_efficiency(RankCheck *check)
{
    Bill bill = EMPTY_BILL;
    const Kernel *worst = bill_kernels(check, &bill, attention_share, NULL);
    if (worst && has_ragged_heads(worst))
        report_kernel(check, &bill, worst, "is badly shaped", REMEDY_RAGGED_HEADS);
    else if (worst)
        report_kernel(check, &bill, worst, "has headroom", REMEDY_SMALL_ATTENTION);
}

const Rule rule_attention_efficiency = {.id = "attention-efficiency",
                                        .platforms = 1U << PLATFORM_ASCEND,
                                        .needs = PIPE_NEEDS,
                                        .trigger =
                                            "Fused attention has no pipe at 80%, or a head size or "
                                            "sequence length that is no multiple of 128.",
                                        .cost = HEADROOM_COST,
                                        .check_rank = attention_efficiency,
                                        .describe = describe_example};

static bool is_general(const Kernel *kernel)
{
    return kernel->family == KERNEL_PLAIN || kernel->family == KERNEL_OPTIMIZER;
}

static double vector_share(const void *context, const Kernel *kernel, KernelUse use)
{
    const RankCheck *check = context;
    Core core;
    Pipe pipe;
    float busy = pipes_busiest(&kernel->pipes, kernel->engine, &core, &pipe);
    if (!is_general(kernel) || busy < vector_saturated || use.total * 100 < check->kernel_time)
        return NAN;
    /* Scalar work can be vectorised away; what fusing would save in loads is unknown. */
    float useful = 0;
    for (Core other = 0; other < CORE_COUNT; other++)
        for (Pipe its = 0; its < PIPE_COUNT; its++)
            useful = its == PIPE_SCALAR ? useful : fmaxf(useful, kernel->pipes.busy[other][its]);
    if (pipe == PIPE_SCALAR)
        return 1 - (double)(useful / busy);
    bool is_vector = kernel->engine == ENGINE_VECTOR || kernel->engine == ENGINE_MIX_VECTOR ||
                     core == CORE_VECTOR;
    return is_vector && (pipe == PIPE_MTE2 || pipe == PIPE_MTE3) ? 0 : NAN;
}

static void vector_efficiency(RankCheck *check)
{
    Bill bill = EMPTY_BILL;
    const Kernel *worst = bill_kernels(check, &bill, vector_share, check);
    Pipe pipe = PIPE_COUNT;
    if (worst && busiest(worst, &pipe) > 0 && pipe == PIPE_SCALAR)
        report_kernel(check, &bill, worst, "is bound by scalar work", REMEDY_SCALAR_BOUND);
    else if (worst)
        report_kernel(check, &bill, worst, "is bound by memory", REMEDY_MEMORY_BOUND);
}

const Rule rule_vector_efficiency = {
    .id = "vector-efficiency",
    .platforms = 1U << PLATFORM_ASCEND,
    .needs = PIPE_NEEDS,
    .trigger = "A kernel with 1% of kernel time has its scalar pipe, or a vector core's load or "
               "store pipe, at 70%.",
    .cost = "the scalar time beyond the next pipe; unknown if memory-bound",
    .check_rank = vector_efficiency,
    .describe = describe_example};

static double unbound_share(const void *check, const Kernel *kernel, KernelUse use)
{
    return is_general(kernel) && isnan(vector_share(check, kernel, use)) ? headroom(kernel, use)
                                                                         : (double)NAN;
}

static void no_pipe_bound(RankCheck *check)
{
    Bill bill = EMPTY_BILL;
    const Kernel *worst = bill_kernels(check, &bill, unbound_share, check);
    if (worst)
        report_kernel(check, &bill, worst, "saturates nothing", REMEDY_UNSATURATED);
}

const Rule rule_no_pipe_bound = {
    .id = "no-pipe-bound",
    .platforms = 1U << PLATFORM_ASCEND,
    .needs = PIPE_NEEDS,
    .trigger = "Any other kernel of 20 us or more has no pipe, on either core type, at 80%.",
    .cost = HEADROOM_COST,
    .check_rank = no_pipe_bound,
    .describe = describe_example};
