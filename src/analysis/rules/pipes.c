/* Kernels judged by how busy they keep a core's pipes. Each kernel falls to one of these rules. */
#include "analysis/rules/inspection.h"

#include <math.h>

static const float saturated = 0.8F, vector_saturated = 0.7F;
#define PIPE_NEEDS (HAS_OPS | HAS_KERNEL_INFO | HAS_COUNTERS)
#define HEADROOM_COST "time x (1 - busiest pipe / 80%), an upper bound"

static float busiest(const Kernel *kernel, Pipe *pipe)
{
    Core core;
    return pipes_busiest(&kernel->pipes, &core, pipe);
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

static Str describe(const Kernel *kernel, const char *problem)
{
    Pipe pipe;
    float busy = busiest(kernel, &pipe);
    return intern_format("%s %s: its busiest pipe, %s (%s), is at %s for shapes %.60s",
                         str_text(kernel_label(kernel)), problem, pipe_name(pipe),
                         pipe_purpose(pipe), percent_text(busy).text, str_text(kernel->in.shapes));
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

static void cube_efficiency(Inspection *inspection)
{
    Draft draft = DRAFT;
    const Kernel *worst = bill_kernels(inspection, &draft, matmul_share, NULL);
    if (worst)
        report(inspection, &draft, 0,
               describe(worst, has_ragged_rows(worst) ? "has ragged rows" : "underuses the cube"),
               has_ragged_rows(worst)
                   ? "Pad the inner dimension of both inputs to a multiple of 256 (hidden size, "
                     "vocabulary, or their tensor-parallel shares)."
                   : "Make the matrices larger: raise the micro-batch size, lower tensor "
                     "parallelism, or merge matmuls that share an input.");
}

const Rule rule_cube_efficiency = {"cube-efficiency", PIPE_NEEDS,
                                   "A matmul of 20 us or more has no pipe at 80%, or is load-bound "
                                   "with an inner dimension that is no multiple of 256.",
                                   HEADROOM_COST, .inspect = cube_efficiency};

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

static void attention_efficiency(Inspection *inspection)
{
    Draft draft = DRAFT;
    const Kernel *worst = bill_kernels(inspection, &draft, attention_share, NULL);
    if (worst)
        report(inspection, &draft, 0,
               describe(worst, has_ragged_heads(worst) ? "is badly shaped" : "has headroom"),
               has_ragged_heads(worst)
                   ? "Pad the head size and the sequence length to multiples of 128."
                   : "Give each call more heads or longer sequences, and pass sparse_mode for "
                     "causal masks so that masked blocks are skipped.");
}

const Rule rule_attention_efficiency = {"attention-efficiency", PIPE_NEEDS,
                                        "Fused attention has no pipe at 80%, or a head size or "
                                        "sequence length that is no multiple of 128.",
                                        HEADROOM_COST, .inspect = attention_efficiency};

static bool is_general(const Kernel *kernel)
{
    return kernel->family == KERNEL_PLAIN || kernel->family == KERNEL_OPTIMIZER;
}

static double vector_share(const void *context, const Kernel *kernel, KernelUse use)
{
    const Inspection *inspection = context;
    const float *vector = kernel->pipes.busy[CORE_VECTOR];
    Pipe pipe;
    if (!is_general(kernel) ||
        (kernel->engine != ENGINE_VECTOR && kernel->engine != ENGINE_MIX_VECTOR) ||
        busiest(kernel, &pipe) < vector_saturated || pipe == PIPE_VEC ||
        use.total * 100 < inspection->kernel_time)
        return NAN;
    /* Scalar work can be vectorised away; what fusing would save in loads is unknown. */
    float useful = fmaxf(vector[PIPE_VEC], fmaxf(vector[PIPE_MTE2], vector[PIPE_MTE3]));
    return pipe == PIPE_SCALAR ? 1 - (double)(useful / vector[PIPE_SCALAR]) : 0;
}

static void vector_efficiency(Inspection *inspection)
{
    Draft draft = DRAFT;
    const Kernel *worst = bill_kernels(inspection, &draft, vector_share, inspection);
    if (!worst)
        return;
    bool scalar =
        vector_share(inspection, worst, inspection->uses[worst - inspection->kernels]) > 0;
    report(inspection, &draft, 0,
           describe(worst, scalar ? "is bound by scalar work" : "is bound by memory"),
           scalar
               ? "Make its inputs contiguous with a long last dimension, so that it runs as vector "
                 "instructions."
               : "Fuse it with its neighbours, or use a 16-bit dtype, so that fewer bytes move.");
}

const Rule rule_vector_efficiency = {
    "vector-efficiency", PIPE_NEEDS,
    "A vector kernel with 1% of kernel time has its scalar, load or store pipe at 70%.",
    "the scalar time beyond the next pipe; unknown if memory-bound", .inspect = vector_efficiency};

static double unbound_share(const void *inspection, const Kernel *kernel, KernelUse use)
{
    return is_general(kernel) && isnan(vector_share(inspection, kernel, use))
               ? headroom(kernel, use)
               : (double)NAN;
}

static void no_pipe_bound(Inspection *inspection)
{
    Draft draft = DRAFT;
    const Kernel *worst = bill_kernels(inspection, &draft, unbound_share, inspection);
    if (worst)
        report(inspection, &draft, 0, describe(worst, "saturates nothing"),
               "Merge it into a neighbouring kernel, or retile it so that loads and math overlap.");
}

const Rule rule_no_pipe_bound = {
    "no-pipe-bound", PIPE_NEEDS,
    "Any other kernel of 20 us or more has no pipe, on either core type, at 80%.", HEADROOM_COST,
    .inspect = no_pipe_bound};
