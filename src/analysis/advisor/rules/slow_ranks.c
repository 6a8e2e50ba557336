/* Ranks that hold the others up. */
#include "analysis/advisor/job_check.h"
#include "analysis/advisor/rules/rules.h"
#include "analysis/blame/wording.h"
#include "analysis/job/phases.h"
#include "analysis/job/throttle.h"

#include <math.h>

static void core_throttle(JobCheck *check)
{
    const Job *job = check->job;
    PendingFinding pending = pending_new(check);
    double worst = 0;
    VEC_EACH (rank, job->ranks) {
        for (RankStepRef own = {rank_index(job, rank), 0}; own.step < rank->digest->steps.count;
             own.step++) {
            Throttle throttle = throttle_of(job, own);
            if (job_step(job, rank, own.step)->step_index == NONE || throttle.below_highest <= 0)
                continue;
            VEC_PUSH(pending.finding.fix.shares, (struct StepShare){own, throttle.below_highest});
            VEC_PUSH(pending.finding.ranks, rank->id);
            if (throttle.below_highest > worst) {
                worst = throttle.below_highest;
                pending.finding.rank = own.rank;
                pending.finding.summary =
                    intern_format("The %s clock is throttled: %d MHz under load, against %d",
                                  job_platform(job)->words.core, throttle.clock, throttle.highest);
            }
        }
    }
    pending.remedy = REMEDY_THROTTLE;
    if (pending.finding.fix.shares.count)
        pending_submit(check, &pending, CAUSE_DEVICE, INT64_MAX);
}

const Rule rule_core_throttle = {
    .id = "core-throttle",
    .platforms = PLATFORMS_WITH_SENSORS,
    .needs = HAS_OPS | HAS_CLOCK,
    .trigger =
        "While kernels run, a step's clock is 3% below the other ranks' or the rank's own highest.",
    .cost = "compute time x the shortfall",
    .check_job = core_throttle};

static Remedy remedy_for(const Job *job, const Straggler *culprit)
{
    uint32_t stage = job->ranks.items[culprit->rank].stage;
    switch (culprit->cause) {
    case CAUSE_DEVICE: return REMEDY_SLOW_DEVICE;
    case CAUSE_HOST: return REMEDY_SLOW_HOST;
    case CAUSE_NETWORK: return REMEDY_SLOW_NETWORK;
    case CAUSE_WORKLOAD:
        if (culprit->head != HEAD_NOT_FOUND)
            return culprit->head == HEAD_HEAVY ? REMEDY_HEAVY_HEAD : REMEDY_UNFUSED_LOSS;
        return culprit->pattern != PATTERN_STAGE ? REMEDY_UNEVEN_DATA
               : stage + 1 == job->stage_count   ? REMEDY_HEAVY_LAST_STAGE
               : stage                           ? REMEDY_HEAVY_MIDDLE_STAGE
                                                 : REMEDY_HEAVY_FIRST_STAGE;
    default: return REMEDY_UNKNOWN_CULPRIT;
    }
}

static void straggler(JobCheck *check)
{
    const Job *job = check->job;
    for (uint32_t i = 0; i < check->verdict->stragglers.count; i++) {
        const Straggler *culprit = &check->verdict->stragglers.items[i];
        if (straggler_is_explained(check, i))
            continue;
        PendingFinding pending = pending_new(check);
        Text summary = {0};
        straggler_headline(job, culprit, &summary);
        summary.length--; /* its full stop */
        pending.finding = (Finding){.rule = check->rule,
                                    .summary = text_finish(&summary),
                                    .cost = culprit->saving,
                                    .rank = culprit->rank,
                                    .step = culprit->step,
                                    .straggler = i};
        pending.remedy = remedy_for(job, culprit);
        VEC_EACH (id, culprit->ranks)
            VEC_PUSH(pending.finding.ranks, *id);
        pending_submit(check, &pending, CAUSE_UNKNOWN, 0);
    }
}

const Rule rule_straggler = {
    .id = "straggler",
    .needs = HAS_COMM,
    .trigger = "The verdict names a culprit, and no rule above accounts for half of its cost.",
    .cost = "the verdict's saving",
    .check_job = straggler};
