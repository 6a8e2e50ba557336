#include "analysis/rank/reduce.h"

#include "analysis/rank/beats.h"
#include "analysis/rank/gaps.h"
#include "analysis/rank/landmarks.h"
#include "analysis/rank/overlap.h"
#include "base/key_index.h"

/* The Content bits that a read of any depth finds. */
static const uint32_t digest_content = HAS_OPS | HAS_COPIES | HAS_KERNEL_INFO | HAS_COMM |
                                       HAS_COMM_TASKS | HAS_RUNTIME_CALLS | HAS_CLOCK |
                                       HAS_ENVIRONMENT | HAS_STEPS;

typedef struct {
    const DeviceTrace *trace;
    Digest *digest;
    Lanes lanes;
    uint32_t *key_of;   /* per kernel, then per class of communication op: its name and shape */
    uint32_t *total_of; /* per key: its latest OpTotal, plus one */
} Reducer;

static void number_keys(Reducer *reducer)
{
    const DeviceTrace *trace = reducer->trace;
    size_t kernels = trace->profile->kernels.count;
    KeyIndex keys = {0};
    reducer->key_of = NEW(uint32_t, kernels + trace->comm.op_classes.count);
    for (size_t i = 0; i < kernels; i++) {
        const Kernel *kernel = &trace->profile->kernels.items[i];
        Str key[] = {kernel->name, kernel->type, kernel->in.shapes,
                     kernel->flops > 0 ? 1U + kernel->precision : 0};
        reducer->key_of[i] = key_index_add(&keys, key, sizeof key);
    }
    for (size_t i = 0; i < trace->comm.op_classes.count; i++)
        reducer->key_of[kernels + i] =
            key_index_add(&keys, &trace->comm.op_classes.items[i].type, sizeof(Str));
    reducer->total_of = NEW(uint32_t, keys.count);
    key_index_free(&keys);
}

static void add_to_totals(Reducer *reducer, const Op *op)
{
    const DeviceTrace *trace = reducer->trace;
    Digest *digest = reducer->digest;
    const Kernel *kernel = op_kernel(trace, op);
    size_t described =
        kernel ? op->info : trace->profile->kernels.count + op_comm(trace, op)->op_class;
    uint32_t *slot = &reducer->total_of[reducer->key_of[described]];
    if (!*slot || digest->totals.items[*slot - 1].step != op->step) {
        Str type = op_type(trace, op);
        VEC_PUSH(
            digest->totals,
            (OpTotal){.name = kernel ? kernel->name : type,
                      .type = type,
                      .shapes = kernel ? kernel->in.shapes : 0,
                      .step = op->step,
                      .kind = op->kind,
                      .family = kernel ? kernel->family : KERNEL_PLAIN,
                      .precision = kernel && kernel->flops > 0 ? (uint8_t)kernel->precision : 0,
                      .min = INT64_MAX});
        *slot = (uint32_t)digest->totals.count;
    }
    OpTotal *total = &digest->totals.items[*slot - 1];
    int64_t duration = op_duration(op);
    total->count++;
    total->flops += kernel ? kernel->flops : 0;
    total->total += duration;
    total->min = min64(total->min, duration);
    total->max = max64(total->max, duration);
    total->squares += (double)duration * (double)duration;
}

/* Weighted by kernel time, so that the low clock of an idle chip does not count. */
static int32_t clock_under_load(const DeviceTrace *trace, const Spans *computing)
{
    double weighted = 0;
    int64_t length = 0;
    if (!trace->frequency.count || !computing->count)
        return 0;
    bool steady = trace->frequency.count <= 16;
    for (size_t i = 1; steady && i < trace->frequency.count; i++)
        steady = trace->frequency.items[i].megahertz == trace->frequency.items->megahertz;
    if (steady)
        return trace->frequency.items->megahertz;
    VEC_EACH (span, *computing) {
        int64_t part = span->end - span->start;
        weighted += (double)part * trace_megahertz_at(trace, span->start + part / 2);
        length += part;
    }
    return (int32_t)rounded(weighted / (double)length);
}

static void reduce_step(Reducer *reducer, uint32_t step)
{
    const DeviceTrace *trace = reducer->trace;
    const StepOps *index = &trace->by_step;
    const Lanes *lanes = &reducer->lanes;
    lanes_build(trace, step, &reducer->lanes);
    int64_t claimed_until = 0;
    for (size_t i = index->first[step]; i < index->first[step + 1]; i++) {
        const Op *op = &trace->ops.items[index->ops[i]];
        add_to_totals(reducer, op);
        if (op->kind == OP_COMMUNICATION) { /* exposed time under two ops goes to the first */
            reducer->digest->comm.ops.items[op->info].exposed = compact(
                spans_within(&lanes->of[LANE_EXPOSED], max64(op->start, claimed_until), op->end));
            claimed_until = max64(claimed_until, op->end);
        }
    }
    VEC_PUSH(reducer->digest->steps,
             (StepDigest){.step = trace->steps.items[step],
                          .time = lanes_breakdown(trace, step, lanes),
                          .device_start = lanes->span.start,
                          .device_end = lanes->span.end,
                          .op_count = (int64_t)(index->first[step + 1] - index->first[step]),
                          .megahertz = clock_under_load(trace, &lanes->of[LANE_COMPUTING])});
}

/* The lower quartile of a sample: longer intervals include waiting on a full queue. */
static int64_t launch_pace(const DeviceTrace *trace)
{
    enum { SAMPLES = 255, LEAST_SAMPLES = 16 };
    int64_t intervals[SAMPLES];
    size_t count = 0;
    size_t stride = (trace->ops.count / SAMPLES) | 1;
    for (size_t i = 1; i < trace->ops.count && count < SAMPLES; i += stride) {
        const Op *op = &trace->ops.items[i];
        if (is_known(op[-1].launch) && op->launch > op[-1].launch)
            intervals[count++] = op->launch - op[-1].launch;
    }
    return count < LEAST_SAMPLES ? UNKNOWN : select_nth(intervals, count, count / 4);
}

/* Once the op after it is launched, an op's own launch call has surely returned. */
static int64_t queued_idle(const DeviceTrace *trace)
{
    int64_t total = 0;
    int64_t busy_until = trace->ops.items->start;
    for (const Op *op = trace->ops.items; op < &VEC_LAST(trace->ops); op++) {
        int64_t queued = op->start - max64(busy_until, op[1].launch);
        if (is_known(op->launch) && op[1].launch > op->launch && queued > LONGEST_DISPATCH)
            total += queued;
        busy_until = max64(busy_until, op->end);
    }
    return total;
}

static void reduce_ops(const DeviceTrace *trace, Digest *digest)
{
    Reducer reducer = {.trace = trace, .digest = digest};
    number_keys(&reducer);
    for (uint32_t step = 0; step < trace->steps.count; step++)
        reduce_step(&reducer, step);
    digest->launch_pace = launch_pace(trace);
    digest->queued_idle = trace->profile->platform->can_be_shared ? queued_idle(trace) : 0;
    VEC_EACH (sample, trace->frequency)
        digest->peak_megahertz = (int32_t)max64(digest->peak_megahertz, sample->megahertz);
    VEC_TRIM(digest->totals);
    landmarks_find(trace, digest);
    lanes_free(&reducer.lanes);
    free(reducer.key_of);
    free(reducer.total_of);
}

static void reduce_summary(const DeviceTrace *trace, Digest *digest)
{
    for (size_t i = 0; i < trace->steps.count; i++) {
        const Step *step = &trace->steps.items[i];
        VEC_PUSH(digest->steps, (StepDigest){.step = *step,
                                             .time = trace->summaries.items[i],
                                             .device_start = step->start,
                                             .device_end = step->end,
                                             .op_count = UNKNOWN});
    }
    /* The summary gives exposed time only per step, so each op gets the step's share. */
    int64_t covered_until = 0;
    VEC_EACH (op, digest->comm.ops) {
        int64_t *figure = digest->steps.items[op->step].time.of;
        int64_t length = max64(0, op->end - max64(op->start, covered_until));
        covered_until = max64(covered_until, op->end);
        if (!is_known(trace->summaries.items[op->step].of[METRIC_COMMUNICATION]))
            add_known(&figure[METRIC_COMMUNICATION], length);
        op->exposed = compact(rounded(
            (double)length * ratio_of(figure[METRIC_EXPOSED], figure[METRIC_COMMUNICATION])));
    }
}

#define COPY_VEC(to, from)                                                                         \
    ((to).items = xmemdup((from).items, (from).count, sizeof *(from).items),                       \
     (to).count = (to).capacity = (from).count)

typedef struct {
    const Profile *profile;
    Digest *digests; /* per trace */
} Reduction;

/* The lesser of two upper bounds. Free and Preparing also hold the ops of other steps, and a beat's
 * idle time holds communication that does not stop the line of work. */
static void add_idle_times(const DeviceTrace *trace, Digest *digest)
{
    VEC_EACH (step, digest->steps) {
        int64_t *figure = step->time.of;
        if (!is_known(figure[METRIC_FREE]))
            continue;
        double between_ops = 0;
        for (uint32_t i = step->first_beat; i < step->first_beat + step->beat_count; i++)
            between_ops += (double)digest->beats.items[i].idle;
        figure[METRIC_IDLE] = min64(figure[METRIC_FREE] + max64(0, figure[METRIC_PREPARING]),
                                    trace->ops.count ? rounded(between_ops) : INT64_MAX);
    }
}

static void reduce_trace(void *context, size_t index)
{
    const Reduction *reduction = context;
    const DeviceTrace *trace = profile_trace(reduction->profile, index);
    Digest digest = {.identity = trace->identity, .launch_pace = UNKNOWN};
    digest.identity.content &= digest_content;
    digest.identity.traits = 0; /* they depend on the depth */
    COPY_VEC(digest.comm.groups, trace->comm.groups);
    COPY_VEC(digest.comm.op_classes, trace->comm.op_classes);
    COPY_VEC(digest.comm.ops, trace->comm.ops);
    COPY_VEC(digest.comm.links, trace->comm.links);
    if (trace->ops.count)
        reduce_ops(trace, &digest);
    else
        reduce_summary(trace, &digest);
    VEC_TRIM(digest.steps);
    beats_build(trace, &digest);
    add_idle_times(trace, &digest);
    reduction->digests[index] = digest;
}

void reduce_profile(const Profile *profile, Digests *digests)
{
    size_t first = digests->count;
    for (size_t i = 0; profile_trace(profile, i); i++)
        VEC_PUSH(*digests, (Digest){0});
    VEC_TRIM(*digests);
    parallel_for(digests->count - first, reduce_trace,
                 &(Reduction){profile, digests->items + first});
}
