#include "analysis/advisor/job_check.h"

#include "analysis/blame/thresholds.h"

#include <math.h>

PendingFinding pending_new(const JobCheck *check)
{
    return (PendingFinding){.finding = {.rule = check->rule,
                                        .cost = UNKNOWN,
                                        .rank = NONE,
                                        .step = NONE,
                                        .straggler = NONE},
                            .named = UNKNOWN};
}

int64_t bill_transfer(JobCheck *check, PendingFinding *pending, uint32_t exchange, double time)
{
    const Job *job = check->job;
    if (!pending->finding.exchanges)
        pending->finding.exchanges = NEW(uint8_t, job->exchanges.count / 8 + 1);
    pending->finding.has_ops = true;
    pending->finding.exchanges[exchange / 8] |= (uint8_t)(1U << exchange % 8);
    int64_t billed = (int64_t)fmin(fmax(0, time), (double)check->unbilled[exchange]);
    check->unbilled[exchange] -= (float)billed;
    if (billed > 0) {
        if (!pending->finding.fix.transfers)
            pending->finding.fix.transfers = NEW(float, job->exchanges.count);
        pending->finding.fix.transfers[exchange] += (float)billed;
    }
    if (pending->finding.rank == NONE)
        pending->finding.rank = exchange_members(job, &job->exchanges.items[exchange])->rank;
    return billed;
}

void pending_add_members(const JobCheck *check, PendingFinding *pending, const Exchange *exchange)
{
    if (!pending->involved)
        pending->involved = NEW(bool, check->job->ranks.count);
    for (uint32_t i = 0; i < exchange->count; i++)
        pending->involved[exchange_members(check->job, exchange)[i].rank] = true;
}

bool straggler_is_explained(const JobCheck *check, size_t straggler)
{
    VEC_EACH (pending, check->pending_findings)
        if (pending->finding.straggler == straggler)
            return true;
    return false;
}

/* Whether the pending finding is about a straggler's ranks and hardly any others. */
static bool is_about(const Job *job, const PendingFinding *pending, const Straggler *straggler)
{
    size_t shared = 0;
    VEC_EACH (id, pending->finding.ranks)
        shared += rank_list_has(&straggler->ranks, *id);
    if (straggler->cause == CAUSE_NETWORK)
        return rank_list_has(&pending->finding.ranks, job->ranks.items[straggler->rank].id);
    return shared && (double)shared >= MOST_SHARE * (double)pending->finding.ranks.count;
}

void pending_submit(JobCheck *check, PendingFinding *pending, Cause cause, int64_t amount)
{
    const Job *job = check->job;
    Finding *finding = &pending->finding;
    for (size_t i = 0; pending->involved && i < job->ranks.count; i++)
        if (pending->involved[i])
            VEC_PUSH(finding->ranks, job->ranks.items[i].id);
    rank_list_normalise(&finding->ranks);
    for (uint32_t i = 0; cause != CAUSE_UNKNOWN && finding->straggler == NONE &&
                         i < check->verdict->stragglers.count;
         i++) {
        const Straggler *straggler = &check->verdict->stragglers.items[i];
        if (straggler->cause != cause || !is_about(job, pending, straggler))
            continue;
        pending->finding.is_culprits = true;
        if (!straggler_is_explained(check, i) && amount >= straggler->saving / 2) {
            finding->straggler = i;
            finding->cost = straggler->saving;
        }
    }
    VEC_PUSH(check->pending_findings, *pending);
}

void pending_free(PendingFinding *pending)
{
    finding_free(&pending->finding);
    free(pending->involved);
}
