#include "analysis/blame/blame.h"

#include "analysis/blame/suspect.h"
#include "analysis/blame/thresholds.h"
#include "analysis/blame/units.h"
#include "analysis/job/phases.h"
#include "base/key_index.h"

#include <math.h>

static void locate(const Job *job, Straggler *culprit)
{
    KeyIndex hosts = {0};
    bool all_known = true;
    VEC_EACH (id, culprit->ranks) {
        uint32_t index = straggler_find_rank(job, culprit, *id);
        all_known &= index != NONE && job_digest(job, index)->identity.device >= 0;
        if (index == NONE)
            continue;
        Str host = job->hosts.items[job->ranks.items[index].host].name;
        if (host && key_index_add(&hosts, &host, sizeof host) == culprit->hosts.count)
            VEC_PUSH(culprit->hosts, host);
        VEC_PUSH(culprit->devices, job_digest(job, index)->identity.device);
    }
    culprit->devices.count *= all_known;
    key_index_free(&hosts);
}

/* A culprit's saving is spread over the steps as its excess is. Each member of a set shows the
 * set's; where the fault wanders, only in the steps in which it is that rank's turn. */
static void charge(const Work *work, const Suspect *suspect, int64_t *delays)
{
    const Job *job = work->job;
    const Straggler *culprit = &suspect->culprit;
    int64_t total = suspect_total(suspect, work->step_count);
    for (size_t step_index = 0; total && step_index < work->step_count; step_index++) {
        double cost = (double)culprit->saving * (double)work->step_count *
                      ratio_of(suspect->amounts[step_index], total);
        int64_t max = 1;
        for (uint32_t rank = 0; culprit->pattern == PATTERN_WANDERING && rank < job->ranks.count;
             rank++)
            if (rank_list_has(&culprit->ranks, job->ranks.items[rank].id))
                max = max64(max, cell_excess(work, rank, step_index, suspect->kind));
        for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
            if (!rank_list_has(&culprit->ranks, job->ranks.items[rank].id))
                continue;
            double share =
                culprit->pattern == PATTERN_WANDERING
                    ? ratio_of(max64(0, cell_excess(work, rank, step_index, suspect->kind)), max)
                    : 1;
            add_known(&delays[rank * work->step_count + step_index], rounded(cost * share));
        }
    }
}

static void convict(const Work *work, Suspect *suspect, Verdict *verdict)
{
    const Job *job = work->job;
    Straggler *culprit = &suspect->culprit;
    Indices members = suspect_members(suspect);
    if (!culprit->ranks.count) {
        VEC_EACH (rank, members)
            VEC_PUSH(culprit->ranks, job->ranks.items[*rank].id);
        culprit->pattern = pattern_of(job, &members, culprit->cause);
    }
    rank_list_normalise(&culprit->ranks);
    VEC_FREE(members);
    culprit->steps_shown = (uint32_t)suspect_steps_shown(suspect, work->step_count);
    for (uint32_t step_index = 0;
         culprit->pattern != PATTERN_WANDERING && step_index < work->step_count; step_index++)
        if (suspect->amounts[step_index] > suspect->amounts[culprit->worst_step])
            culprit->worst_step = step_index;
    locate(job, culprit);
    charge(work, suspect, verdict->delays);
    VEC_PUSH(verdict->stragglers, *culprit);
    *culprit = (Straggler){0};
    suspect_free(suspect);
}

/* Any other rank delays the job by the part of its excess that lies on the critical path. */
static void charge_path(const Work *work, int64_t *delays)
{
    const Job *job = work->job;
    int64_t *on_path = NEW(int64_t, job->ranks.count * work->step_count);
    VEC_EACH (span, job->path) {
        uint32_t step_index = job_step(job, &job->ranks.items[span->rank], span->step)->step_index;
        if (span->op == NONE && step_index != NONE)
            on_path[span->rank * work->step_count + step_index] += span->end - span->start;
    }
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        for (size_t step_index = 0;
             job_digest(job, rank)->comm.ops.count && step_index < work->step_count; step_index++) {
            const Cell *cell = work_cell(work, rank, step_index);
            size_t at = rank * work->step_count + step_index;
            int64_t excess = max64(0, cell_excess(work, rank, step_index, TIME_COMPUTE)) +
                             max64(0, cell_excess(work, rank, step_index, TIME_IDLE));
            if (cell->leg_count && !is_known(delays[at]))
                delays[at] =
                    max64(0, rounded((double)excess *
                                     fmin(1, ratio_of(on_path[at], cell->of[TIME_COMPUTE] +
                                                                       cell->of[TIME_IDLE]))));
        }
    }
    free(on_path);
}

static int costlier_first(const void *a, const void *b)
{
    const Straggler *first = a;
    const Straggler *second = b;
    if (first->saving != second->saving)
        return first->saving > second->saving ? -1 : 1;
    return (first->rank > second->rank) - (first->rank < second->rank);
}

/* Returns what transfers that are slow, but prove nothing, may cost a step. */
static int64_t find_stragglers(const Work *work, const Excess *over_peers, Verdict *verdict)
{
    const Job *job = work->job;
    Suspects suspects = {0};
    WhatIf doubtful = what_if_new(job);
    suspects_of_work(work, over_peers, &suspects);
    suspects_of_uneven_work(work, &suspects);
    verdict->slow_links = suspect_of_network(job, &suspects, doubtful.exchanges);
    suspects_try(work, &suspects, verdict);
    int64_t explained = 0;
    if (suspects.count)
        verdict->mending = what_if_new(job);
    VEC_EACH (suspect, suspects) {
        explained += suspect->culprit.saving;
        suspect_fix(work, suspect, &verdict->mending);
    }
    suspect_unloaded(job, explained, &suspects, verdict);
    VEC_EACH (suspect, suspects)
        convict(work, suspect, verdict);
    if (verdict->stragglers.count)
        qsort(verdict->stragglers.items, verdict->stragglers.count, sizeof(Straggler),
              costlier_first);
    bool any_doubtful = false;
    for (size_t i = 0; !verdict->stragglers.count && i < job->exchanges.count; i++)
        any_doubtful |= doubtful.exchanges[i] > 0;
    int64_t unproven = any_doubtful ? replay_saving(job, what_if_copy(job, &doubtful)) : 0;
    what_if_free(&doubtful);
    VEC_FREE(suspects);
    return unproven;
}

Verdict *verdict_find(const Job *job)
{
    Verdict *verdict = NEW(Verdict, 1);
    *verdict = (Verdict){.proof = PROOF_FILES,
                         .rank = NONE,
                         .replay_error = NAN,
                         .delays = NEW(int64_t, job->ranks.count * job->step_ids.count)};
    for (size_t i = 0; i < job->ranks.count * job->step_ids.count; i++)
        verdict->delays[i] = UNKNOWN;
    if (job->step_time <= 0) {
        VEC_PUSH(verdict->doubts, intern("No step holds any work."));
        return verdict;
    }
    Work work = work_measure(job);
    Excess *over_peers = excess_over_peers(&work);
    int64_t unproven = 0;
    if (job->op_count) {
        unproven = find_stragglers(&work, over_peers, verdict);
        if (job->ranks.count > 1) /* one rank alone does not show whom it delays */
            charge_path(&work, verdict->delays);
    }
    outcome_find(&work, over_peers, unproven, verdict);
    free(over_peers);
    work_free(&work);
    return verdict;
}
