/* Experts of a mixture that get more tokens than others. */
#include "analysis/advisor/job_check.h"
#include "analysis/advisor/rules/rules.h"

#include <math.h>

static int64_t *expert_times(const Job *job)
{
    int64_t *times = NEW(int64_t, job->steps.count);
    VEC_EACH (rank, job->ranks)
        VEC_EACH (total, rank->digest->totals)
            times[rank->first_step + total->step] +=
                total->family == KERNEL_EXPERT_MATMUL ? total->total : 0;
    return times;
}

/* A rank whose other kernels are slow too has a slow device, not hot experts. */
static bool has_slow_device(const Verdict *verdict, const Rank *rank)
{
    return verdict_causes_of(verdict, rank) & 1U << CAUSE_DEVICE;
}

static void add_hot_experts(const JobCheck *check, const Indices *stage, const int64_t *times,
                            PendingFinding *pending, double *worst)
{
    const Job *job = check->job;
    typedef struct {
        int64_t sum, count;
    } Mean;
    Mean *means = NEW(Mean, job->step_ids.count);
    for (int pass = 0; pass < 2; pass++) {
        VEC_EACH (index, *stage) {
            const Rank *rank = &job->ranks.items[*index];
            for (uint32_t i = 0; i < rank->digest->steps.count; i++) {
                const RankStep *step = job_step(job, rank, i);
                int64_t own = times[rank->first_step + i];
                Mean *mean = own && step->step_index != NONE ? &means[step->step_index] : NULL;
                if (mean && !pass)
                    *mean = (Mean){mean->sum + own, mean->count + 1};
                double load = mean && pass ? ratio_of(own * mean->count, mean->sum) : 0;
                if (!(load >= 1.15) || has_slow_device(check->verdict, rank))
                    continue;
                VEC_PUSH(pending->finding.fix.shares,
                         (struct StepShare){{*index, i},
                                            fmin(1, ratio_of(own - mean->sum / mean->count,
                                                             step->time.of[METRIC_COMPUTING]))});
                VEC_PUSH(pending->finding.ranks, rank->id);
                pending->finding.rank = load > *worst ? *index : pending->finding.rank;
                *worst = fmax(*worst, load);
            }
        }
    }
    free(means);
}

static void expert_imbalance(JobCheck *check)
{
    const Job *job = check->job;
    int64_t *times = expert_times(job);
    PendingFinding pending = pending_new(check);
    double worst = 0;
    for (size_t stage = 0; stage < job->stage_count; stage++)
        add_hot_experts(check, &job->stages[stage], times, &pending, &worst);
    free(times);
    if (!pending.finding.fix.shares.count)
        return;
    pending.finding.summary = intern_format(
        "Experts are unevenly loaded: rank %d spends %.2fx the mean time in grouped matmuls",
        job->ranks.items[pending.finding.rank].id, worst);
    pending.remedy = REMEDY_EXPERTS;
    int64_t amount = 0;
    VEC_EACH (share, pending.finding.fix.shares)
        amount += rounded(share->share * (double)job_step(job, &job->ranks.items[share->step.rank],
                                                          share->step.step)
                                             ->time.of[METRIC_COMPUTING]);
    pending_submit(check, &pending, CAUSE_WORKLOAD, amount / (int64_t)job->step_ids.count);
}

const Rule rule_expert_imbalance = {
    .id = "expert-imbalance",
    .needs = HAS_OPS,
    .trigger = "In a step, a rank's grouped matmuls take 15% longer than the mean of its stage.",
    .cost = "their time above the mean",
    .check_job = expert_imbalance};
