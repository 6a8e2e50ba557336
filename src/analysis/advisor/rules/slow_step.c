/* A step that takes longer than the others. */
#include "analysis/advisor/job_check.h"
#include "analysis/advisor/rules/rules.h"
#include "analysis/job/phases.h"

#include <math.h>

/* Per job step: its length, and the most that a culprit delays it. */
typedef struct {
    int64_t length, delay;
} StepLength;

/* A step's length is the median rank's on the device: a host that runs ahead has steps of any
 * length, and a rank whose launches lag has its ops in other steps than its peers. */
static StepLength *measure_steps(const Job *job, const Verdict *verdict)
{
    StepLength *step_count = NEW(StepLength, job->step_ids.count);
    VEC(SortKey) lengths = {0};
    VEC_EACH (rank, job->ranks) {
        bool is_culprit = verdict_causes_of(verdict, rank);
        for (size_t i = 0; i < rank->digest->steps.count; i++) {
            const RankStep *step = job_step(job, rank, i);
            if (step->step_index == NONE || rank->steps_borrowed)
                continue;
            int64_t length = rank->digest->identity.content & HAS_OPS
                                 ? device_step_length(rank->digest, i)
                                 : step->time.of[METRIC_STEP];
            VEC_PUSH(lengths, (SortKey){max64(0, length), step->step_index});
            step_count[step->step_index].delay = max64(
                step_count[step->step_index].delay, is_culprit ? step->time.of[METRIC_DELAY] : 0);
        }
    }
    VEC_SORT_BY(lengths, key);
    VEC_EACH (length, lengths)
        *length = (SortKey){(int64_t)length->index, (size_t)length->key};
    VEC_SORT_BY(lengths, key);
    for (size_t step_index = 0, first = 0, end = 0; step_index < job->step_ids.count;
         step_index++, first = end) {
        end = VEC_FIRST_FROM(lengths, key, (int64_t)step_index + 1);
        step_count[step_index].length =
            first < end ? (int64_t)lengths.items[(first + end - 1) / 2].index : 0;
    }
    VEC_FREE(lengths);
    return step_count;
}

static void step_outlier(JobCheck *check)
{
    const Job *job = check->job;
    size_t count = job->step_ids.count;
    if (count < 3)
        return;
    StepLength *step_count = measure_steps(job, check->verdict);
    int64_t *values = NEW(int64_t, count);
    for (size_t i = 0; i < count; i++)
        values[i] = step_count[i].delay;
    int64_t usual_delay = median(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = step_count[i].length;
    int64_t usual = median(values, count);
    size_t worst = 0;
    int outliers = 0;
    int64_t unexplained = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t excess = step_count[i].length - usual;
        worst = step_count[i].length > step_count[worst].length ? i : worst;
        outliers += excess * 5 > usual;
        if (excess * 5 > usual &&
            max64(check->stalled[i], step_count[i].delay - usual_delay) * 2 < excess)
            unexplained += excess;
    }
    if (outliers) {
        PendingFinding pending = pending_new(check);
        VEC_EACH (rank, job->ranks)
            VEC_PUSH(pending.finding.ranks, rank->id);
        pending.finding.rank = 0;
        pending.finding.step = rank_find_step(job->ranks.items, job->step_ids.items[worst]);
        pending.finding.cost = unexplained ? unexplained / (int64_t)count : UNKNOWN;
        pending.finding.summary = intern_format(
            "Step %lld takes %s, against a median of %s; %d of %zu steps are slow%s",
            (long long)job->step_ids.items[worst], duration_text(step_count[worst].length).text,
            duration_text(usual).text, outliers, count,
            unexplained ? "" : ", for reasons that other findings count");
        pending.remedy = REMEDY_SLOW_STEP;
        pending.replacement = intern_format("%lld", (long long)job->step_ids.items[worst]);
        pending_submit(check, &pending, CAUSE_UNKNOWN, 0);
    }
    free(values);
    free(step_count);
}

const Rule rule_step_outlier = {
    .id = "step-outlier",
    .needs = HAS_STEPS,
    .trigger = "Of three or more steps, one takes 20% longer on the device than the median.",
    .cost = "the excess that no other finding explains, over all steps",
    .check_job = step_outlier};
