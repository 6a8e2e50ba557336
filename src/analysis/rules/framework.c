/* PyTorch calls that have a faster form on this hardware. */
#include "analysis/rules/inspection.h"

#include "analysis/intervals.h"

enum { LONGEST_PATTERN = 7 };

/* Outermost ops in a row on one thread. "a|b" is either, and a leading "?" makes it optional. */
static const struct {
    const char *fused;
    const char *ops[LONGEST_PATTERN + 1];
} patterns[] = {
    {"torch_npu.npu_fusion_attention",
     {"matmul|bmm|baddbmm", "?mul|div", "?add|masked_fill", "softmax", "?dropout", "matmul|bmm"}},
    {"torch_npu.npu_rms_norm", {"pow", "mean", "add", "rsqrt", "mul", "?mul"}},
    {"torch_npu.npu_rotary_mul", {"?mul", "?chunk", "neg", "cat", "mul", "add"}},
    {"torch_npu.npu_swiglu", {"?chunk|split", "silu", "mul"}},
    {"torch_npu.npu_geglu", {"chunk|split", "gelu", "mul"}},
    {"torch_npu.npu_scaled_masked_softmax", {"?mul", "masked_fill", "softmax"}},
    {"torch_npu.npu_add_layer_norm", {"add", "layer_norm"}},
    {"torch_npu.npu_group_norm_silu", {"group_norm", "silu"}},
    {"torch.addmm", {"mm", "add"}},
    {"the optimizer's clip_grad_norm_fused_", {"add", "reciprocal", "mul", "clamp"}},
};

/* They move no data, or only convert it, and may stand anywhere in a pattern. */
static const char transparent_ops[] = "to|view|reshape|transpose|permute|t|contiguous|slice|select|"
                                      "unsqueeze|squeeze|expand|detach|type_as|empty";

static bool is_one_of(const char *op, const char *choices)
{
    size_t length = strlen(op) - ends_with(op, "_"); /* in-place forms count too */
    for (const char *at = choices; at; at = strchr(at, '|') ? strchr(at, '|') + 1 : NULL)
        if (strcspn(at, "|") == length && !strncmp(at, op, length))
            return true;
    return false;
}

/* What one op name can stand for. */
typedef struct {
    bool is_op, transparent;
    uint8_t fits[COUNT_OF(patterns)]; /* per pattern: its positions, as bits */
} Word;

static Word word_for(const char *name)
{
    static const char prefix[] = "aten::";
    Word word = {.is_op = starts_with(name, prefix)};
    if (!word.is_op)
        return word;
    name += strlen(prefix);
    word.transparent = is_one_of(name, transparent_ops);
    for (size_t p = 0; p < COUNT_OF(patterns); p++)
        for (size_t i = 0; patterns[p].ops[i]; i++)
            word.fits[p] |=
                (uint8_t)(is_one_of(name, patterns[p].ops[i] + (*patterns[p].ops[i] == '?')) << i);
    return word;
}

typedef struct {
    int64_t thread;
    uint32_t call, word;
} Outermost;

typedef struct {
    VEC(Word) words;
    VEC(Outermost) sequence; /* by thread, then time */
    uint32_t *outermost_of;  /* per call: the outermost op around it, by call index, or NONE */
} Sentence;

static Sentence read_sentence(const Host *host)
{
    Sentence sentence = {.outermost_of = NEW(uint32_t, host->calls.count)};
    IdMap words = {0};
    for (uint32_t i = 0; i < host->calls.count; i++) {
        const HostCall *call = &host->calls.items[i];
        sentence.outermost_of[i] =
            call->parent == NONE ? NONE : sentence.outermost_of[call->parent];
        if (call->layer != LAYER_FRAMEWORK || sentence.outermost_of[i] != NONE)
            continue;
        uint32_t word = id_map_index(&words, call->name);
        if (word == NONE) {
            word = (uint32_t)sentence.words.count;
            id_map_put(&words, call->name, word);
            VEC_PUSH(sentence.words, word_for(str_text(call->name)));
        }
        if (sentence.words.items[word].is_op)
            sentence.outermost_of[i] = i;
        if (sentence.words.items[word].is_op && !sentence.words.items[word].transparent)
            VEC_PUSH(sentence.sequence, (Outermost){call->thread, i, word});
    }
    id_map_free(&words);
    VEC_SORT_BY(sentence.sequence, thread);
    return sentence;
}

static size_t match_length(const Sentence *sentence, size_t at, size_t pattern)
{
    const Outermost *ops = &sentence->sequence.items[at];
    size_t length = 0;
    for (size_t i = 0; patterns[pattern].ops[i]; i++) {
        if (at + length < sentence->sequence.count && ops[length].thread == ops->thread &&
            sentence->words.items[ops[length].word].fits[pattern] >> i & 1)
            length++;
        else if (*patterns[pattern].ops[i] != '?')
            return 0;
    }
    return length;
}

/* What a matched call belongs to. */
typedef struct {
    uint8_t pattern; /* plus one */
    bool first;
} Mark;

/* A fused op still does the matmuls, and one pass over the data: that of the first kernel. */
static void bill_marked(Inspection *inspection, const Sentence *sentence, const Mark *marks,
                        Draft *drafts)
{
    const Trace *trace = inspection->trace;
    for (size_t i = 0; i < trace->ops.count; i++) {
        const Op *op = &trace->ops.items[i];
        const HostCall *call = op->kind == OP_COMPUTE ? op_framework_call(trace, op) : NULL;
        uint32_t outermost =
            call ? sentence->outermost_of[call - trace->profile->host.calls.items] : NONE;
        if (outermost != NONE && marks[outermost].pattern)
            bill_op(inspection, &drafts[marks[outermost].pattern - 1], i,
                    !marks[outermost].first && op_kernel(trace, op)->family != KERNEL_MATMUL);
    }
}

static void affinity_api(Inspection *inspection)
{
    const Host *host = &inspection->trace->profile->host;
    Sentence sentence = read_sentence(host);
    Mark *marks = NEW(Mark, host->calls.count);
    int64_t counts[COUNT_OF(patterns)] = {0};
    Draft drafts[COUNT_OF(patterns)];
    bool any = false;
    for (size_t at = 0, length = 0; at < sentence.sequence.count; at += length ? length : 1) {
        size_t pattern = 0;
        for (length = 0; !length && pattern < COUNT_OF(patterns); pattern++)
            length = sentence.words.items[sentence.sequence.items[at].word].fits[pattern]
                         ? match_length(&sentence, at, pattern)
                         : 0;
        for (size_t i = 0; i < length; i++)
            marks[sentence.sequence.items[at + i].call] = (Mark){(uint8_t)pattern, !i};
        counts[pattern - 1] += length > 0;
        any |= length > 0;
    }
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        drafts[i] = DRAFT;
    if (any)
        bill_marked(inspection, &sentence, marks, drafts);
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (counts[i])
            report(inspection, &drafts[i], intern(patterns[i].fused),
                   intern_format("Separate ops match %s: %s", patterns[i].fused,
                                 count_per_step(inspection, counts[i], "time").text),
                   str_text(intern_format("If each of these ops feeds the next, call %s instead.",
                                          patterns[i].fused)));
    free(marks);
    VEC_FREE(sentence.words);
    VEC_FREE(sentence.sequence);
    free(sentence.outermost_of);
}

const Rule rule_affinity_api = {
    "affinity-api", HAS_OPS | HAS_FRAMEWORK,
    "Outermost aten ops in a row on one thread spell a fused op: attention, RMSNorm, rotary, "
    "SwiGLU, GeGLU, "
    "masked softmax, add + LayerNorm, GroupNorm + SiLU, addmm or gradient clipping.",
    "their kernels, except matmuls and the first op's", .inspect = affinity_api};

/* The ops issued inside calls with a role, and one such call. */
static const HostCall *ops_within(const Inspection *inspection, CallRole role, Indices *ops)
{
    const Trace *trace = inspection->trace;
    const HostCall *example = NULL;
    Spans spans = {0};
    VEC_EACH (call, trace->profile->host.calls) {
        if (call->role == role) {
            example = call;
            spans_add(&spans, call->start, call->end);
        }
    }
    for (uint32_t i = 0; example && i < trace->ops.count; i++) {
        const HostCall *call = op_framework_call(trace, &trace->ops.items[i]);
        int64_t issued = call ? call->start : trace->ops.items[i].launch;
        if (known(issued) && spans_within(&spans, issued, issued + 1))
            VEC_PUSH(*ops, i);
    }
    VEC_FREE(spans);
    return example;
}

static void affinity_optimizer(Inspection *inspection)
{
    const Trace *trace = inspection->trace;
    Indices ops = {0};
    const HostCall *call = ops_within(inspection, CALL_OPTIMIZER, &ops);
    const char *name = call ? strchr(str_text(call->name), '#') + 1 : "";
    int length = (int)strcspn(name, ".");
    bool fused = !call || strstr(name, "Fused") ||
                 !is_one_of(str_text(intern_bytes(name, (size_t)length)),
                            "Adam|AdamW|AdamP|BertAdam|SGD|Adadelta|Lamb|RMSprop|RMSpropTF");
    VEC_EACH (op, ops)
        fused |= trace->ops.items[*op].kind == OP_COMPUTE &&
                 op_kernel(trace, &trace->ops.items[*op])->family == KERNEL_OPTIMIZER;
    if (!fused) {
        Draft draft = DRAFT;
        VEC_EACH (op, ops) /* a short kernel is all start-up time, which merging removes */
            if (trace->ops.items[*op].kind == OP_COMPUTE)
                bill_op(inspection, &draft, *op,
                        op_duration(&trace->ops.items[*op]) < LEAST_KERNEL);
        report(inspection, &draft, 0,
               intern_format("%.*s updates one tensor at a time: %s", length, name,
                             count_per_step(inspection, draft.count, "kernel").text),
               str_text(intern_format("Use torch_npu.optim.NpuFused%.*s.", length, name)));
    }
    VEC_FREE(ops);
}

const Rule rule_affinity_optimizer = {
    "affinity-optimizer", HAS_OPS | HAS_FRAMEWORK,
    "An optimizer with an NpuFused form takes a step without any fused or foreach kernel.",
    "its kernels under 20 us", .inspect = affinity_optimizer};

static void sync_batchnorm(Inspection *inspection)
{
    const Trace *trace = inspection->trace;
    Indices ops = {0};
    if (ops_within(inspection, CALL_SYNC_BATCHNORM, &ops)) {
        Draft draft = DRAFT;
        int64_t *lengths = NEW(int64_t, ops.count);
        size_t count = 0;
        VEC_EACH (op, ops) {
            if (trace->ops.items[*op].kind == OP_COMMUNICATION) {
                lengths[count++] = op_duration(&trace->ops.items[*op]);
                bill_op(inspection, &draft, *op, 0);
            }
        }
        /* The median leaves out waits for a straggler, which would only move elsewhere. */
        int64_t total = count ? median(lengths, count) * draft.count : 0;
        draft.saving = (Saving){.exchanges = total, .total = total, .estimated = count};
        report(inspection, &draft, 0,
               intern_format("SyncBatchNorm stops all ranks in every layer: %s",
                             count_per_step(inspection, draft.count, "collective").text),
               "Use plain BatchNorm if each rank's batch is large enough, or synchronise within a "
               "host only (process_group=...).");
        free(lengths);
    }
    VEC_FREE(ops);
}

const Rule rule_sync_batchnorm = {
    "sync-batchnorm", HAS_OPS | HAS_FRAMEWORK, "SyncBatchNorm is called.",
    "its collectives, each at their median length", .inspect = sync_batchnorm};
