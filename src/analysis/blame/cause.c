/* Why a rank works longer than a normal one. */
#include "analysis/blame/blame.h"

#include "model/profile.h"

#include <math.h>

/* The culprit's kernels against a normal rank's, in nanoseconds per step. */
typedef struct {
    double total, base, slower, more_calls;
    double steady_base; /* of kernels that barely changed */
    double optimizer, optimizer_base;
    double data_bound_slower; /* of kernels whose work at one shape depends on the data */
    OpDelta largest;
} Kernels;

static Kernels compare_kernels(const Job *job, const Straggler *verdict)
{
    const Digest *digest = job->ranks.items[verdict->rank].digest;
    bool all_steps = verdict->step == NONE || job->ranks.items[verdict->rank].steps_shifted ||
                     job->ranks.items[verdict->normal_rank].steps_shifted;
    int64_t step = all_steps ? UNKNOWN : digest->steps.items[verdict->step].step.id;
    Side own = {.job = job};
    Side normal = {.job = job};
    side_add(&own, verdict->rank, all_steps, step);
    side_add(&normal, verdict->normal_rank, all_steps, step);
    Comparison comparison = compare(&own, &normal);
    Kernels sums = {0};
    VEC_EACH (op, comparison.ops) {
        if (op->kind != OP_COMPUTE || op->family == KERNEL_FUSED_COMM)
            continue;
        sums.total += op->total;
        sums.base += op->base_total;
        sums.slower += op->slower;
        sums.more_calls += op->more_calls;
        sums.data_bound_slower +=
            op->family == KERNEL_ATTENTION || op->family == KERNEL_EXPERT_MATMUL ? op->slower : 0;
        sums.optimizer += op->family == KERNEL_OPTIMIZER ? op->total : 0;
        sums.optimizer_base += op->family == KERNEL_OPTIMIZER ? op->base_total : 0;
        if (op->total - op->base_total > sums.largest.total - sums.largest.base_total)
            sums.largest = *op;
    }
    VEC_EACH (op, comparison.ops)
        if (op->kind == OP_COMPUTE &&
            op->slower * sums.base < (sums.total - sums.base) * op->base_total / 4)
            sums.steady_base += op->base_total;
    VEC_FREE(comparison.ops);
    VEC_FREE(own.samples);
    VEC_FREE(normal.samples);
    return sums;
}

static bool fills_its_hosts(const Job *job, const Indices *members)
{
    size_t *counts = NEW(size_t, job->hosts.count);
    size_t filled = 0;
    VEC_EACH (rank, *members) {
        uint32_t host = job->ranks.items[*rank].host;
        if (++counts[host] == job->hosts.items[host].ranks.count)
            filled += counts[host];
    }
    free(counts);
    return filled == members->count;
}

static bool is_one_host(const Job *job, const Indices *members)
{
    const HostMachine *host = &job->hosts.items[job->ranks.items[members->items[0]].host];
    return members->count > 1 && host->ranks.count == members->count &&
           fills_its_hosts(job, members);
}

/* Devices do not fail together along the lines of the parallel layout; work does. */
static bool follows_layout(const Job *job, const Suspect *suspect)
{
    Pattern pattern = suspect->verdict.pattern;
    return (pattern == PATTERN_STAGE || pattern == PATTERN_REPLICA) && suspect->members.count > 1 &&
           !is_one_host(job, &suspect->members);
}

static bool sends_more(const Job *job, const Straggler *verdict)
{
    double own = 0;
    double usual = 0;
    for (OpRef ref = {verdict->rank, 0}; ref.op < job->ranks.items[ref.rank].digest->comm.ops.count;
         ref.op++) {
        const CommOp *other = counterpart_of(job, ref, verdict->normal_rank);
        if (other && other->bytes > 0 && job_op(job, ref)->bytes > 0 &&
            job_op_group(job, ref)->role != ROLE_DP) {
            own += (double)job_op(job, ref)->bytes;
            usual += (double)other->bytes;
        }
    }
    return own > usual * 1.02;
}

static int32_t clock_of(const Job *job, uint32_t rank, int64_t step_id)
{
    uint32_t step = rank_find_step(&job->ranks.items[rank], step_id);
    return job->ranks.items[rank].digest->steps.items[step == NONE ? 0 : step].megahertz;
}

static void explain_clock(const Job *job, Straggler *verdict)
{
    const Digest *digest = job->ranks.items[verdict->rank].digest;
    int64_t step = digest->steps.items[verdict->step == NONE ? 0 : verdict->step].step.id;
    int32_t own = clock_of(job, verdict->rank, step);
    int32_t usual = clock_of(job, verdict->normal_rank, step);
    verdict->throttled = own && own < usual * 0.97;
    if (verdict->throttled)
        verdict->detail =
            intern_format("Its AI Core clock is %d MHz; its peers run at %d.", own, usual);
}

/* Without shapes, slower kernels and bigger ones look alike. But a slow device slows every
 * kernel, whereas the optimizer's work does not depend on the batch. */
static bool slows_everything(const Kernels *kernels)
{
    double growth = kernels->total / kernels->base - 1;
    if (kernels->optimizer_base > 0 &&
        kernels->optimizer / kernels->optimizer_base - 1 < growth / 4)
        return false;
    return kernels->steady_base < 0.15 * kernels->base;
}

static void explain_kernels(const Job *job, Suspect *suspect, const Kernels *kernels)
{
    Straggler *verdict = &suspect->verdict;
    double excess = kernels->total - kernels->base;
    bool has_shapes = job->ranks.items[verdict->rank].digest->identity.content & HAS_KERNEL_INFO;
    const char *others = suspect->kind == SUSPECT_STAGE ? "a normal stage" : "peers";
    bool same_work =
        kernels->slower > excess / 2 && kernels->data_bound_slower < 0.9 * kernels->slower;
    bool bigger_messages = suspect->kind == SUSPECT_RANKS && sends_more(job, verdict);
    explain_clock(job, verdict);
    if (same_work && !verdict->throttled) {
        verdict->cause_guessed = !bigger_messages && (!has_shapes || follows_layout(job, suspect));
        same_work = !bigger_messages && !follows_layout(job, suspect) &&
                    (has_shapes || slows_everything(kernels));
    }
    verdict->cause = same_work ? CAUSE_DEVICE : CAUSE_WORKLOAD;
    if (same_work) {
        verdict->reason =
            intern_format("same %s, kernels %.2fx slower", has_shapes ? "shapes" : "ops",
                          1 + kernels->slower / kernels->base);
    } else {
        const char *how = kernels->more_calls > excess / 2             ? "more ops"
                          : has_shapes && kernels->slower < excess / 2 ? "bigger shapes"
                                                                       : "more work";
        verdict->reason = intern_format("%s, %.2fx the compute of %s", how,
                                        kernels->total / kernels->base, others);
    }
    if (!verdict->detail && kernels->largest.label)
        verdict->detail =
            intern_format("%s adds most: %s a step against %s.", str_text(kernels->largest.label),
                          duration_text(rounded(kernels->largest.total)).text,
                          duration_text(rounded(kernels->largest.base_total)).text);
}

static void explain_compute(const Job *job, Suspect *suspect)
{
    Straggler *verdict = &suspect->verdict;
    Kernels kernels = compare_kernels(job, verdict);
    if (kernels.base > 0 && kernels.total > kernels.base) {
        explain_kernels(job, suspect, &kernels);
        return;
    }
    verdict->cause_guessed = follows_layout(job, suspect);
    verdict->cause = verdict->cause_guessed ? CAUSE_WORKLOAD : CAUSE_UNKNOWN;
    verdict->reason = intern_format(
        "computing takes %s against %s",
        duration_text(job->ranks.items[verdict->rank].mean.of[FIGURE_COMPUTING]).text,
        duration_text(job->ranks.items[verdict->normal_rank].mean.of[FIGURE_COMPUTING]).text);
    if (kernels.base <= 0)
        verdict->detail =
            intern("Op detail is missing, so slower kernels cannot be told from more work.");
}

static void explain_idle(const Job *job, Suspect *suspect)
{
    Straggler *verdict = &suspect->verdict;
    const Rank *rank = &job->ranks.items[verdict->rank];
    verdict->cause = CAUSE_HOST;
    verdict->reason = intern_format("the host leaves the device idle %s longer than normal",
                                    duration_text(suspect->peak).text);
    double pace = ratio_of(rank->digest->launch_pace,
                           job->ranks.items[verdict->normal_rank].digest->launch_pace);
    if (pace > 1.4)
        verdict->detail = intern_format("It launches kernels %.1fx slower than its peers.", pace);
}

void suspect_explain(const Job *job, Suspect *suspect)
{
    Straggler *verdict = &suspect->verdict;
    if (suspect->idle)
        explain_idle(job, suspect);
    else
        explain_compute(job, suspect);
    if (verdict->pattern == PATTERN_WANDERING)
        return;
    if (verdict->cause != CAUSE_WORKLOAD && is_one_host(job, &suspect->members))
        verdict->pattern = PATTERN_HOST;
}
