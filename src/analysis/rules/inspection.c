#include "analysis/rules/inspection.h"

#include "analysis/overlap.h"

#include <math.h>
#include <stdio.h>

static bool op_counts(const Trace *trace, const Op *op)
{
    return known(trace->steps.items[op->step].id) || !(trace->identity.content & HAS_STEPS);
}

static void add_saving(Draft *draft, int64_t time, int64_t length, WorkKind kind)
{
    Saving *saving = &draft->saving;
    saving->total += length;
    __typeof__(&*saving->placed) smallest = &saving->placed[draft->smallest];
    if (length <= smallest->length) {
        saving->spread[kind] += length;
        return;
    }
    saving->spread[smallest->kind] += smallest->length;
    smallest->time = time;
    smallest->length = length;
    smallest->kind = kind;
    for (size_t i = 0; i < PLACED_SAVINGS; i++)
        if (saving->placed[i].length < saving->placed[draft->smallest].length)
            draft->smallest = i;
}

static void cite(const Inspection *inspection, Draft *draft, int64_t amount, uint32_t op,
                 uint32_t call)
{
    if (!draft->count++ || amount > draft->largest) {
        draft->largest = amount;
        draft->op = op;
        draft->call = call;
    }
    if (inspection->evidence)
        VEC_PUSH(draft->ops, op);
}

void bill_op(Inspection *inspection, Draft *draft, size_t op, double share)
{
    const Op *billed = &inspection->trace->ops.items[op];
    if (!op_counts(inspection->trace, billed))
        return;
    int64_t amount = (int64_t)((double)inspection->unbilled[op] * share);
    inspection->unbilled[op] -= amount;
    add_saving(draft, billed->start + op_duration(billed) / 2, amount,
               inspection->overlapped[op] ? WORK_OVERLAPPED_COMPUTE : WORK_COMPUTE);
    draft->saving.estimated |= share > 0;
    cite(inspection, draft, amount, (uint32_t)op, NONE);
}

const Kernel *bill_kernels(Inspection *inspection, Draft *draft,
                           double (*share_of)(const void *, const Kernel *, KernelUse),
                           const void *context)
{
    const Trace *trace = inspection->trace;
    double *shares = NEW(double, inspection->kernel_count);
    const Kernel *worst = NULL;
    double most = -1;
    for (size_t i = 0; i < inspection->kernel_count; i++) {
        KernelUse use = inspection->uses[i];
        shares[i] = use.count ? share_of(context, &inspection->kernels[i], use) : (double)NAN;
        /* Among kernels that are only cited, the longest is the worst. */
        double weight = (shares[i] + 1e-6) * (double)use.total;
        if (weight > most) {
            most = weight;
            worst = &inspection->kernels[i];
        }
    }
    for (size_t i = 0; worst && i < trace->ops.count; i++)
        if (trace->ops.items[i].kind == OP_COMPUTE && !isnan(shares[trace->ops.items[i].info]))
            bill_op(inspection, draft, i, fmin(1, fmax(0, shares[trace->ops.items[i].info])));
    /* The source line that is reported must be that of the kernel that is named. */
    for (uint32_t i = 0;
         worst && draft->op != NONE && op_kernel(trace, &trace->ops.items[draft->op]) != worst; i++)
        draft->op = i;
    free(shares);
    return worst;
}

void draft_absorb(Draft *draft, Draft *other)
{
    for (size_t i = 0; i < PLACED_SAVINGS; i++)
        add_saving(draft, other->saving.placed[i].time, other->saving.placed[i].length,
                   other->saving.placed[i].kind);
    for (WorkKind kind = 0; kind < WORK_KINDS; kind++) {
        draft->saving.spread[kind] += other->saving.spread[kind];
        draft->saving.total += other->saving.spread[kind];
    }
    draft->count += other->count;
    draft->saving.estimated |= other->saving.estimated;
    VEC_EACH (op, other->ops)
        VEC_PUSH(draft->ops, *op);
    VEC_FREE(other->ops);
    *other = DRAFT;
}

/* A runtime call has no stack, but the framework call running on its thread then has. */
static const HostCall *framework_call_around(const Host *host, const HostCall *call)
{
    enum { CALLS_SEARCHED = 4096 };
    const HostCall *at = call;
    for (size_t back = 0; back < CALLS_SEARCHED && at > host->calls.items &&
                          (at->thread != call->thread || at->layer == LAYER_RUNTIME);
         back++)
        at--;
    while (at && at->end < call->start)
        at = host_call(host, at->parent);
    return at && at->thread == call->thread ? at : NULL;
}

static Str source_line(const Trace *trace, const Draft *draft)
{
    const Host *host = &trace->profile->host;
    if (draft->call != NONE)
        return host_source_line(host, framework_call_around(host, &host->calls.items[draft->call]));
    return draft->op == NONE
               ? 0
               : host_source_line(host, op_framework_call(trace, &trace->ops.items[draft->op]));
}

void report(Inspection *inspection, Draft *draft, Str subject, Str summary, const char *advice)
{
    const Trace *trace = inspection->trace;
    Str line = source_line(trace, draft);
    if (inspection->observations)
        VEC_PUSH(
            inspection->observations->observations,
            (Observation){(uint32_t)(trace - trace->profile->traces.items), inspection->rule,
                          subject, summary,
                          line ? intern_format("%s The costliest is at %s.", advice, str_text(line))
                               : intern(advice),
                          draft->saving, draft->count > 0, draft->stall, draft->long_gaps,
                          draft->largest});
    if (inspection->evidence) {
        indices_sort(&draft->ops);
        VEC_PUSH(*inspection->evidence, (Evidence){inspection->rule, subject, draft->ops});
    }
    *draft = DRAFT;
}

Label per_step(const Inspection *inspection, int64_t time)
{
    return duration_text(time / inspection->steps);
}

Label count_per_step(const Inspection *inspection, int64_t count, const char *noun)
{
    Label label;
    bool each_step =
        count >= inspection->steps && (inspection->trace->identity.content & HAS_STEPS);
    int shown = (int)(each_step ? (count + inspection->steps / 2) / inspection->steps : count);
    snprintf(label.text, sizeof label.text, "%d %.10s%s%s", shown, noun, plural((size_t)shown),
             each_step ? " a step" : "");
    return label;
}

static void bill_gap(void *context, const Gap *gap)
{
    Inspection *inspection = context;
    const Trace *trace = inspection->trace;
    if (!op_counts(trace, &trace->ops.items[gap->next]))
        return;
    Draft *draft = &inspection->gaps[gap->cause];
    int64_t amount = min64((int64_t)gap->explained, gap->end - gap->start);
    add_saving(draft, gap->end - 1, amount, WORK_IDLE);
    draft->saving.estimated = true;
    draft->long_gaps += amount >= MILLISECOND;
    cite(inspection, draft, amount, gap->next, gap->call);
}

static void measure(Inspection *inspection)
{
    const Trace *trace = inspection->trace;
    int64_t communicating_until = 0;
    for (size_t i = 0; i < trace->ops.count; i++) {
        const Op *op = &trace->ops.items[i];
        if (op->kind == OP_COMMUNICATION)
            communicating_until = max64(communicating_until, op->end);
        inspection->overlapped[i] = communicating_until > op->start + op_duration(op) / 2;
        if (op->kind == OP_COMPUTE && op_counts(trace, op)) {
            inspection->uses[op->info].count++;
            inspection->uses[op->info].total += op_duration(op);
            inspection->kernel_time += op_duration(op);
        }
    }
    bool *seen = NEW(bool, trace->steps.count); /* an empty step does not count */
    VEC_EACH (op, trace->ops) {
        if (op_counts(trace, op) && !seen[op->step]) {
            seen[op->step] = true;
            inspection->steps++;
            inspection->length +=
                trace->steps.items[op->step].end - trace->steps.items[op->step].start;
        }
    }
    free(seen);
    inspection->steps = max64(1, inspection->steps);
    for (GapCause cause = 0; cause < GAP_CAUSES; cause++)
        inspection->gaps[cause] = DRAFT;
    gaps_each(trace, bill_gap, inspection);
    inspection->starved = inspection->gaps[GAP_LAUNCH].saving.total +
                          inspection->gaps[GAP_SYNC].saving.total +
                          inspection->gaps[GAP_COMPILE].saving.total;
}

static void inspect(const Trace *trace, Observations *observations, EvidenceList *evidence)
{
    size_t kernels = trace->profile->kernels.count;
    Inspection inspection = {.trace = trace,
                             .kernels = trace->profile->kernels.items,
                             .uses = NEW(KernelUse, kernels),
                             .kernel_count = kernels,
                             .unbilled = serial_times(trace, false),
                             .overlapped = NEW(bool, trace->ops.count),
                             .observations = observations,
                             .evidence = evidence};
    measure(&inspection);
    for (; inspection.rule < rule_count(); inspection.rule++) {
        const Rule *rule = rule_at(inspection.rule);
        if (rule->inspect && (trace->identity.content & rule->needs) == rule->needs)
            rule->inspect(&inspection);
    }
    for (GapCause cause = 0; cause < GAP_CAUSES; cause++)
        VEC_FREE(inspection.gaps[cause].ops);
    free(inspection.uses);
    free(inspection.unbilled);
    free(inspection.overlapped);
}

void rules_observe(const Profile *profile, Observations *observations)
{
    VEC_EACH (trace, profile->traces) {
        VEC_PUSH(observations->contents, trace->identity.content);
        inspect(trace, observations, NULL);
    }
    VEC_TRIM(observations->observations);
}

EvidenceList rules_evidence(const Trace *trace)
{
    EvidenceList list = {0};
    inspect(trace, NULL, &list);
    return list;
}

void evidence_free(EvidenceList *list)
{
    VEC_EACH (evidence, *list)
        VEC_FREE(evidence->ops);
    VEC_FREE(*list);
}
