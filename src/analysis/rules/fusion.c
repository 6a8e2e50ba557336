/* Runs of small kernels that one fused kernel could replace. */
#include "analysis/rules/inspection.h"

#include "base/key_index.h"

enum { SHORTEST_RUN = 3, LONGEST_RUN = 10, LEAST_REPEATS = 6 };

static const struct {
    const char *fused;
    const char *types[LONGEST_RUN];
} chains[] = {
    {"torch_npu.npu_rms_norm",
     {"Cast", "Square", "MemSet", "ReduceMean", "Add", "Rsqrt", "Mul", "Cast", "Mul"}},
    {"torch_npu.npu_rotary_mul", {"Mul", "Slice", "Neg", "Slice", "ConcatD", "Cast", "Mul", "Add"}},
    {"torch_npu.npu_rotary_mul", {"Mul", "AsStrided", "Neg", "AsStrided", "ConcatD", "Mul", "Add"}},
    {"torch_npu.npu_rotary_mul", {"Mul", "Slice", "Neg", "Slice", "ConcatD", "Mul", "Add"}},
    {"one GatherElements along the original axis",
     {"Transpose", "Transpose", "GatherElement", "Transpose"}},
    {"LayerNorm in the input's dtype", {"Cast", "LayerNorm", "Cast"}},
};

typedef struct {
    uint32_t kernels[LONGEST_RUN];
    uint32_t length;
    uint32_t chain; /* index into `chains`, or NONE */
} RunKey;

typedef struct {
    RunKey key;
    int64_t count, busy, wall;
} Run;

typedef struct {
    Inspection *inspection;
    uint8_t *opens; /* per kernel: the chains that begin with it, as bits */
    KeyIndex keys;
    VEC(Run) runs;
    VEC(SortKey) instances; /* run, and first op */
} Search;

static bool is_small_work(const Inspection *inspection, const Op *op, const Op *first)
{
    const Kernel *kernel = op_kernel(inspection->trace, op);
    return op->kind == OP_COMPUTE && op->stream == first->stream && op->step == first->step &&
           (kernel->engine == ENGINE_VECTOR || kernel->engine == ENGINE_MIX_VECTOR) &&
           (kernel->family == KERNEL_PLAIN || kernel->family == KERNEL_CONVERSION);
}

static bool has_type(const Kernel *kernel, const char *type)
{
    return starts_with(str_text(kernel->type), type);
}

/* The known chain that starts here, with its length; a length of 0 if none does. */
static RunKey chain_at(const Search *search, const Op *ops, size_t room)
{
    unsigned opens = ops->kind == OP_COMPUTE ? search->opens[ops->info] : 0;
    for (uint32_t chain = 0; opens >> chain; chain++) {
        const char *const *types = chains[chain].types;
        uint32_t length = 0;
        while (opens >> chain & 1 && types[length] && length < room &&
               ops[length].kind == OP_COMPUTE &&
               has_type(&search->inspection->kernels[ops[length].info], types[length]))
            length++;
        if (!types[length])
            return (RunKey){.length = length, .chain = chain};
    }
    return (RunKey){.chain = NONE};
}

static void find_runs(Search *search)
{
    const Trace *trace = search->inspection->trace;
    for (size_t at = 0; at < trace->ops.count;) {
        const Op *ops = &trace->ops.items[at];
        size_t room = min_size(LONGEST_RUN, trace->ops.count - at);
        RunKey key = chain_at(search, ops, room);
        while (key.chain == NONE && key.length < room &&
               is_small_work(search->inspection, &ops[key.length], ops) &&
               (!key.length ||
                !chain_at(search, &ops[key.length], trace->ops.count - at - key.length).length))
            key.length++;
        if (key.length >= SHORTEST_RUN) {
            int64_t busy = 0;
            for (size_t i = 0; i < key.length; i++) {
                key.kernels[i] = ops[i].info;
                busy += op_duration(&ops[i]);
            }
            uint32_t index = key_index_add(&search->keys, &key, sizeof key);
            if (index == search->runs.count)
                VEC_PUSH(search->runs, (Run){.key = key});
            Run *run = &search->runs.items[index];
            *run = (Run){key, run->count + 1, run->busy + busy,
                         run->wall + ops[key.length - 1].end - ops->start};
            VEC_PUSH(search->instances, (SortKey){index, at});
        }
        at += key.length ? key.length : 1;
    }
}

/* NULL if fusing the run is not worth it. */
static const char *why_fuse(const Inspection *inspection, const Run *run)
{
    if (run->key.chain != NONE)
        return "has a fused form";
    bool copies = true;
    for (size_t i = 0; i < run->key.length; i++) {
        Core core;
        Pipe pipe;
        float busy = pipes_busiest(&inspection->kernels[run->key.kernels[i]].pipes, &core, &pipe);
        copies &= busy >= 0.7F && (pipe == PIPE_MTE2 || pipe == PIPE_MTE3);
    }
    if (run->count < LEAST_REPEATS || run->wall * 100 < inspection->length)
        return NULL;
    return run->busy * 10 < run->wall * 4 ? "is mostly launch gaps"
           : copies                       ? "is mostly loads and stores"
                                          : NULL;
}

static void report_runs(Search *search, const Run *worst)
{
    Inspection *inspection = search->inspection;
    const Op *ops = inspection->trace->ops.items;
    Draft draft = DRAFT;
    VEC_EACH (instance, search->instances) {
        const Run *run = &search->runs.items[instance->key];
        size_t longest = instance->index;
        for (size_t i = longest; run->count && i < instance->index + run->key.length; i++)
            longest = op_duration(&ops[i]) > op_duration(&ops[longest]) ? i : longest;
        for (size_t i = instance->index; run->count && i < instance->index + run->key.length; i++)
            bill_op(inspection, &draft, i, i != longest);
    }
    Text types = {0};
    for (size_t i = 0; i < worst->key.length; i++) {
        text_separate(&types, ", ");
        text_add(&types, str_text(kernel_label(&inspection->kernels[worst->key.kernels[i]])));
    }
    report(
        inspection, &draft, 0,
        intern_format("The run %s %s: %s", types.bytes, why_fuse(inspection, worst),
                      count_per_step(inspection, worst->count, "time").text),
        worst->key.chain == NONE
            ? "Replace the run by one fused kernel, or compile that part of the model into a graph."
            : str_text(intern_format("Use %s.", chains[worst->key.chain].fused)));
    text_free(&types);
}

static void fusible_run(Inspection *inspection)
{
    Search search = {.inspection = inspection, .opens = NEW(uint8_t, inspection->kernel_count)};
    for (size_t i = 0; i < inspection->kernel_count; i++)
        for (size_t chain = 0; chain < COUNT_OF(chains); chain++)
            search.opens[i] |=
                (uint8_t)(has_type(&inspection->kernels[i], chains[chain].types[0]) << chain);
    find_runs(&search);
    const Run *worst = NULL;
    VEC_EACH (run, search.runs) {
        if (!why_fuse(inspection, run))
            run->count = 0;
        else if (!worst || run->wall > worst->wall)
            worst = run;
    }
    if (worst)
        report_runs(&search, worst);
    free(search.opens);
    key_index_free(&search.keys);
    VEC_FREE(search.runs);
    VEC_FREE(search.instances);
}

const Rule rule_fusible_run = {
    "fusible-run", HAS_OPS | HAS_KERNEL_INFO,
    "A known chain (RMSNorm, RotaryMul, LayerNorm, GatherElements) occurs; or 3 to 10 vector "
    "kernels recur 6 times, "
    "span 1% of the time, and are under 40% busy or all bound by loads and stores.",
    "all but the longest kernel of each run; launch-bound bills the gaps", .inspect = fusible_run};
