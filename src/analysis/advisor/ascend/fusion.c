/* Runs of small kernels that one fused kernel could replace. */
#include "analysis/advisor/ascend/rules.h"
#include "analysis/advisor/rank_check.h"
#include "base/key_index.h"

enum { SHORTEST_RUN = 3, LONGEST_RUN = 10, LEAST_REPEATS = 6 };

static const struct {
    Remedy remedy;
    const char *replacement;
    const char *types[LONGEST_RUN];
} chains[] = {
    {REMEDY_FUSED_FORM,
     "torch_npu.npu_rms_norm",
     {"Cast", "Square", "MemSet", "ReduceMean", "Add", "Rsqrt", "Mul", "Cast", "Mul"}},
    {REMEDY_FUSED_FORM,
     "torch_npu.npu_rotary_mul",
     {"Mul", "Slice", "Neg", "Slice", "ConcatD", "Cast", "Mul", "Add"}},
    {REMEDY_FUSED_FORM,
     "torch_npu.npu_rotary_mul",
     {"Mul", "AsStrided", "Neg", "AsStrided", "ConcatD", "Mul", "Add"}},
    {REMEDY_FUSED_FORM,
     "torch_npu.npu_rotary_mul",
     {"Mul", "Slice", "Neg", "Slice", "ConcatD", "Mul", "Add"}},
    {REMEDY_SIMPLER_FORM,
     "one GatherElements along the original axis",
     {"Transpose", "Transpose", "GatherElement", "Transpose"}},
    {REMEDY_SIMPLER_FORM, "LayerNorm in the input's dtype", {"Cast", "LayerNorm", "Cast"}},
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
    RankCheck *check;
    IdMap opens; /* kernel to the chains that begin with it, as bits */
    KeyIndex keys;
    VEC(Run) runs;
    VEC(SortKey) instances; /* run, and the position of its first op */
} Search;

static bool is_small_work(const RankCheck *check, const Op *op, const Op *first)
{
    const Kernel *kernel = op_kernel(check->trace, op);
    return op->kind == OP_COMPUTE && op->stream == first->stream &&
           (kernel->engine == ENGINE_VECTOR || kernel->engine == ENGINE_MIX_VECTOR) &&
           (kernel->family == KERNEL_PLAIN || kernel->family == KERNEL_CONVERSION);
}

static bool has_type(const Kernel *kernel, const char *type)
{
    return starts_with(str_text(kernel->type), type);
}

/* The known chain that starts at a position, with its length; a length of 0 if none does. */
static RunKey chain_at(const Search *search, size_t at)
{
    const RankCheck *check = search->check;
    const Op *first = checked_op(check, at);
    unsigned opens = first->kind == OP_COMPUTE ? id_map_index(&search->opens, first->info) : 0;
    for (uint32_t chain = 0; opens >> chain; chain++) {
        const char *const *types = chains[chain].types;
        uint32_t length = 0;
        for (; opens >> chain & 1 && types[length] && at + length < check->op_count; length++) {
            const Op *op = checked_op(check, at + length);
            if (op->kind != OP_COMPUTE || !has_type(&check->kernels[op->info], types[length]))
                break;
        }
        if (!types[length])
            return (RunKey){.length = length, .chain = chain};
    }
    return (RunKey){.chain = NONE};
}

static void find_runs(Search *search)
{
    const RankCheck *check = search->check;
    for (size_t at = 0; at < check->op_count;) {
        const Op *first = checked_op(check, at);
        size_t room = min_size(LONGEST_RUN, check->op_count - at);
        RunKey key = chain_at(search, at);
        while (key.chain == NONE && key.length < room &&
               is_small_work(check, checked_op(check, at + key.length), first) &&
               (!key.length || !chain_at(search, at + key.length).length))
            key.length++;
        if (key.length >= SHORTEST_RUN) {
            int64_t busy = 0;
            for (size_t i = 0; i < key.length; i++) {
                key.kernels[i] = checked_op(check, at + i)->info;
                busy += op_duration(checked_op(check, at + i));
            }
            uint32_t index = key_index_add(&search->keys, &key, sizeof key);
            if (index == search->runs.count)
                VEC_PUSH(search->runs, (Run){.key = key});
            Run *run = &search->runs.items[index];
            run->count++;
            run->busy += busy;
            run->wall += checked_op(check, at + key.length - 1)->end - first->start;
            VEC_PUSH(search->instances, (SortKey){index, at});
        }
        at += key.length ? key.length : 1;
    }
}

/* NULL if fusing the run is not worth it. */
static const char *why_fuse(const RankCheck *check, const Run *run)
{
    if (run->key.chain != NONE)
        return "has a fused form";
    bool copies = true;
    for (size_t i = 0; i < run->key.length; i++) {
        Core core;
        Pipe pipe;
        const Kernel *kernel = &check->kernels[run->key.kernels[i]];
        float busy = pipes_busiest(&kernel->pipes, kernel->engine, &core, &pipe);
        copies &= busy >= 0.7F && (pipe == PIPE_MTE2 || pipe == PIPE_MTE3);
    }
    if (run->count < LEAST_REPEATS || run->wall * 100 < check->length)
        return NULL;
    return run->busy * 10 < run->wall * 4 ? "is mostly launch gaps"
           : copies                       ? "is mostly loads and stores"
                                          : NULL;
}

static void report_runs(Search *search, const Run *worst)
{
    RankCheck *check = search->check;
    Bill bill = EMPTY_BILL;
    VEC_EACH (instance, search->instances) {
        const Run *run = &search->runs.items[instance->key];
        size_t longest = instance->index;
        for (size_t i = longest; run->count && i < instance->index + run->key.length; i++)
            longest = op_duration(checked_op(check, i)) > op_duration(checked_op(check, longest))
                          ? i
                          : longest;
        for (size_t i = instance->index; run->count && i < instance->index + run->key.length; i++)
            bill_op(check, &bill, i, i != longest);
    }
    Text types = {0};
    for (size_t i = 0; i < worst->key.length; i++) {
        text_separate(&types, ", ");
        text_add(&types, str_text(kernel_label(&check->kernels[worst->key.kernels[i]])));
    }
    bool is_chain = worst->key.chain != NONE;
    add_rank_finding(
        check, &bill,
        (RankFinding){.example =
                          intern_format("The run %s %s", types.bytes, why_fuse(check, worst)),
                      .cases = worst->count,
                      .remedy = is_chain ? chains[worst->key.chain].remedy : REMEDY_FUSE_RUN,
                      .replacement = is_chain ? intern(chains[worst->key.chain].replacement) : 0});
    text_free(&types);
}

static Str describe_run(Tally *tally)
{
    return intern_format("%s: %s", str_text(tally->worst->example),
                         count_per_step(tally, tally->cases, "time").text);
}

static void fusible_run(RankCheck *check)
{
    Search search = {.check = check};
    VEC_EACH (index, check->used) {
        int64_t opens = 0;
        for (size_t chain = 0; chain < COUNT_OF(chains); chain++)
            opens |= has_type(&check->kernels[*index], chains[chain].types[0]) << chain;
        id_map_put(&search.opens, *index, opens);
    }
    find_runs(&search);
    const Run *worst = NULL;
    VEC_EACH (run, search.runs) {
        if (!why_fuse(check, run))
            run->count = 0;
        else if (!worst || run->wall > worst->wall)
            worst = run;
    }
    if (worst)
        report_runs(&search, worst);
    id_map_free(&search.opens);
    key_index_free(&search.keys);
    VEC_FREE(search.runs);
    VEC_FREE(search.instances);
}

const Rule rule_fusible_run = {
    .id = "fusible-run",
    .platforms = 1U << PLATFORM_ASCEND,
    .needs = HAS_OPS | HAS_KERNEL_INFO,
    .trigger =
        "A known chain (RMSNorm, RotaryMul, LayerNorm, GatherElements) occurs; or 3 to 10 vector "
        "kernels recur 6 times in a step, "
        "span 1% of it, and are under 40% busy or all bound by loads and stores.",
    .cost = "all but the longest kernel of each run; launch-bound counts the gaps",
    .check_rank = fusible_run,
    .describe = describe_run};
