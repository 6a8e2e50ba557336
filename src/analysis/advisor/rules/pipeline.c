/* Waiting that the pipeline's schedule causes. */
#include "analysis/advisor/job_check.h"
#include "analysis/advisor/rules/rules.h"
#include "analysis/job/phases.h"

/* With the culprits mended, the stage that waits least for the others waits only for the schedule.
 */
static void pipeline_bubble(JobCheck *check)
{
    const Job *job = check->job;
    if (job->stage_count < 2)
        return;
    PendingFinding pending = pending_new(check);
    pending.finding.cost = replay_bubble(job, check->mended, &pending.finding.rank);
    VEC_EACH (rank, job->ranks)
        VEC_PUSH(pending.finding.ranks, rank->id);
    for (uint32_t i = 0; i < job->exchanges.count; i++)
        if (op_spans_stages(job, *exchange_members(job, &job->exchanges.items[i])))
            bill_transfer(check, &pending, i, 0);
    pending.min = max64(1, step_share(job, 0.01));
    pending.finding.summary = intern_format(
        "The pipeline of %zu stages fills and drains: %severy stage waits at least %s a step",
        job->stage_count, check->mended ? "even with no straggler, " : "",
        duration_text(pending.finding.cost).text);
    pending.remedy = REMEDY_BUBBLE;
    pending_submit(check, &pending, CAUSE_UNKNOWN, 0);
}

const Rule rule_pipeline_bubble = {.id = "pipeline-bubble",
                                   .needs = HAS_COMM,
                                   .trigger = "With the verdict's culprits fixed, every stage "
                                              "still waits for other stages for 1% of the step.",
                                   .cost = "the least such wait of any stage",
                                   .check_job = pipeline_bubble,
                                   .of_schedule = true};
