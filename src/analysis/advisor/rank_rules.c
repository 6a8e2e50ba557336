#include "analysis/advisor/rank_rules.h"

#include "analysis/advisor/rank_check.h"
#include "analysis/advisor/registry.h"
#include "analysis/rank/overlap.h"

static void measure_ops(RankCheck *check)
{
    VEC_EACH (index, check->used)
        check->uses[*index] = (KernelUse){0};
    check->used.count = 0;
    check->kernel_time = 0;
    for (size_t i = 0; i < check->op_count; i++) {
        const Op *op = checked_op(check, i);
        Gap gap;
        if (gap_before(&check->gaps, check->ops[i], &gap))
            bill_gap(check, &gap);
        if (op->kind != OP_COMPUTE)
            continue;
        if (!check->uses[op->info].count++)
            VEC_PUSH(check->used, op->info);
        check->uses[op->info].total += op_duration(op);
        check->kernel_time += op_duration(op);
    }
    const Bill *idle = check->idle;
    check->starved = idle[GAP_LAUNCH].saving.total + idle[GAP_SYNC].saving.total +
                     idle[GAP_COMPILE].saving.total;
}

/* The calls in the step's time on the host, and those behind its first ops, which a framework that
 * runs ahead has made before. */
static void find_calls(RankCheck *check, const Slice *slice)
{
    enum { OPS_TRIED = 16 };
    const HostCalls *host = check->host;
    const Step *step = &check->trace->steps.items[check->step];
    Span period = is_known(step->id) ? (Span){step->start, step->end} : slice->own;
    check->first_call = VEC_FIRST_FROM(host->calls, start, period.start);
    check->end_call = VEC_FIRST_FROM(host->calls, start, period.end);
    for (size_t i = 0; i < min_size(check->op_count, OPS_TRIED); i++)
        for (const HostCall *call = op_framework_call(host, checked_op(check, i));
             call && call->layer == LAYER_FRAMEWORK && call->role != CALL_STEP;
             call = host_call(host, call->parent))
            check->first_call = min_size(check->first_call, (size_t)(call - host->calls.items));
}

/* From the device's first op or the gap before it, to the end of its last. */
static int64_t device_time(const RankCheck *check)
{
    Span span = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < check->op_count; i++) {
        const Op *op = checked_op(check, i);
        span.start =
            min64(span.start, op->start - max64(0, check->gaps.idle_before[check->ops[i]]));
        span.end = max64(span.end, op->end);
    }
    return span.end - span.start;
}

static void check_step(RankCheck *check, const Slice *slice, uint32_t step)
{
    const DeviceTrace *trace = check->trace;
    size_t first = slice_step_first(slice, step);
    check->step = step;
    check->ops = trace->by_step.ops + first;
    check->op_count = slice_step_end(slice, step) - first;
    if (!check->op_count && !trace->summaries.count)
        return;
    check->length = trace->summaries.count ? max64(0, trace->summaries.items[step].of[METRIC_STEP])
                                           : device_time(check);
    find_calls(check, slice);
    measure_ops(check);
    for (check->rule = 0; check->rule < rule_count(); check->rule++) {
        const Rule *rule = rule_at(check->rule);
        if (rule->check_rank && rule_applies(rule, trace->identity.platform) &&
            (trace->identity.content & rule->needs) == rule->needs)
            rule->check_rank(check);
    }
    for (size_t kind = 0; kind < IDLE_KINDS; kind++)
        bill_free(&check->idle[kind]);
}

static void check_slice(void *context, const Slice *slice)
{
    RankCheck *check = context;
    check->host = slice->host;
    gap_finder_enter(&check->gaps, slice);
    for (uint32_t step = slice->first_step; step < slice->end_step; step++)
        if (selection_has(check->steps, check->trace->steps.items[step].id))
            check_step(check, slice, step);
}

static bool *find_overlapped(const DeviceTrace *trace)
{
    bool *overlapped = NEW(bool, trace->ops.count);
    int64_t communicating_until = 0;
    for (size_t i = 0; i < trace->ops.count; i++) {
        const Op *op = &trace->ops.items[i];
        if (op->kind == OP_COMMUNICATION)
            communicating_until = max64(communicating_until, op->end);
        overlapped[i] = communicating_until > op->start + op_duration(op) / 2;
    }
    return overlapped;
}

static RankCheck rank_check_new(const DeviceTrace *trace)
{
    size_t kernels = trace->profile->kernels.count;
    RankCheck check = {.trace = trace,
                       .kernels = trace->profile->kernels.items,
                       .memory = memory_by_step(trace),
                       .scratch = NEW(double, kernels),
                       .uses = NEW(KernelUse, kernels),
                       .gaps = gap_finder_new(trace),
                       .unbilled = serial_times(trace, false),
                       .overlapped = find_overlapped(trace)};
    for (size_t kind = 0; kind < IDLE_KINDS; kind++)
        check.idle[kind] = EMPTY_BILL;
    return check;
}

static void rank_check_free(RankCheck *check)
{
    for (size_t i = 0; check->evidence && i < check->evidence->count; i++)
        indices_sort(&check->evidence->items[i].ops);
    free(check->memory);
    free(check->scratch);
    free(check->uses);
    VEC_FREE(check->used);
    gap_finder_free(&check->gaps);
    free(check->unbilled);
    free(check->overlapped);
}

bool rank_rules_run(const Profile *profile, RankFindings *rank_findings, Progress *progress,
                    Error *error)
{
    bool ok = true;
    for (const DeviceTrace *trace = profile_trace(profile, 0); trace;
         trace = profile_trace(profile, trace->index + 1)) {
        VEC_PUSH(rank_findings->devices, (DeviceFacts){.content = trace->identity.content,
                                                       .traits = trace->identity.traits});
        RankCheck check = rank_check_new(trace);
        check.rank_findings = rank_findings;
        ok = ok && slices_each(trace, NULL, CALLS_WHOLE, check_slice, &check, progress, error);
        rank_check_free(&check);
    }
    VEC_EACH (zone, profile->host_index.zones)
        VEC_PUSH(rank_findings->host_index.zones, *zone);
    rank_findings->host_index.content = profile->host_index.content;
    rank_findings->memory_peaks = memory_peaks_find(profile);
    VEC_TRIM(rank_findings->list);
    VEC_TRIM(rank_findings->placed);
    if (!ok)
        rank_findings_free(rank_findings);
    return ok;
}

bool rules_evidence(const DeviceTrace *trace, const Selection *steps, EvidenceList *list,
                    Progress *progress, Error *error)
{
    RankCheck check = rank_check_new(trace);
    check.evidence = list;
    check.steps = steps;
    bool ok = slices_each(trace, steps, CALLS_WHOLE, check_slice, &check, progress, error);
    rank_check_free(&check);
    return ok;
}

EvidenceList rules_evidence_in(const Slice *slice, uint32_t step)
{
    EvidenceList list = {0};
    RankCheck check = rank_check_new(slice->trace);
    check.evidence = &list;
    check.host = slice->host;
    gap_finder_enter(&check.gaps, slice);
    check_step(&check, slice, step);
    rank_check_free(&check);
    return list;
}

void evidence_free(EvidenceList *list)
{
    VEC_EACH (evidence, *list)
        VEC_FREE(evidence->ops);
    VEC_FREE(*list);
}
