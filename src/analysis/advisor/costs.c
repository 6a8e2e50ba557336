#include "analysis/advisor/costs.h"

#include "analysis/advisor/registry.h"
#include "analysis/job/phases.h"

#include <math.h>

/* The job that a pending finding is applied to, and the fix that grows from it. */
typedef struct {
    const Job *job;
    const Verdict *verdict;
    const WhatIf *mended; /* NULL for the job as it ran */
    WhatIf what_if;
} Trial;

/* No fix on this rank shortens a wait for another, or for requests. */
static float avoidable_idle(const Job *job, const Rank *rank, const Beat *beat)
{
    const Barrier *barrier = beat_barrier(job, rank, beat);
    return barrier ? fmaxf(0, beat->idle - (float)(beat_wait(job, rank, beat) +
                                                   (barrier->is_rest ? barrier->shared : 0)))
                   : beat->idle;
}

/* How much of a beat's work of one kind a fix on that rank could still take away. */
static float room_in(const Trial *trial, const Rank *rank, size_t index, WorkKind kind,
                     bool mends_host)
{
    const Beat *beat = &rank->digest->beats.items[index];
    float work = kind == WORK_IDLE ? avoidable_idle(trial->job, rank, beat) : beat->compute;
    bool is_mended = trial->mended && mends_host == (kind == WORK_IDLE);
    return is_mended ? fmaxf(0, work - trial->mended->beats[rank->first_beat + index]) : work;
}

/* Sums a step's work by kind; or if `shares` is not NULL, takes those shares off it. */
static void walk_step(Trial *trial, RankStepRef own, bool mends_host, double work[WORK_KINDS],
                      const double *shares)
{
    const Rank *rank = &trial->job->ranks.items[own.rank];
    const Digest *digest = rank->digest;
    const StepDigest *step = &digest->steps.items[own.step];
    int64_t communicating_until = INT64_MIN;
    int64_t now = beat_start(digest, step->first_beat);
    for (uint32_t i = step->first_beat; i < step->first_beat + step->beat_count; i++) {
        const Beat *beat = &digest->beats.items[i];
        int64_t middle = now + (int64_t)(beat->compute + beat->idle) / 2;
        WorkKind kind = communicating_until > middle ? WORK_OVERLAPPED_COMPUTE : WORK_COMPUTE;
        if (shares) {
            trial->what_if.beats[rank->first_beat + i] +=
                room_in(trial, rank, i, kind, mends_host) * (float)shares[kind] +
                room_in(trial, rank, i, WORK_IDLE, mends_host) * (float)shares[WORK_IDLE];
        } else {
            work[kind] += (double)beat->compute;
            work[WORK_IDLE] += (double)avoidable_idle(trial->job, rank, beat);
        }
        now = beat_time(digest, beat);
        if (beat->kind == BEAT_ISSUE)
            communicating_until =
                max64(communicating_until, digest->comm.ops.items[beat->index].end);
    }
}

static void apply_rank_finding(Trial *trial, const RankFindingRef *ref)
{
    const Rank *rank = &trial->job->ranks.items[ref->rank];
    const Digest *digest = rank->digest;
    const Saving *saving = &ref->rank_finding->saving;
    if (!digest->beats.count)
        return;
    bool mends_host = verdict_causes_of(trial->verdict, rank) & 1U << CAUSE_HOST;
    for (uint32_t i = 0; i < saving->placed_count; i++) {
        const PlacedSaving *part =
            &rank->file->rank_findings.placed.items[saving->first_placed + i];
        size_t at = min_size(beat_from(digest, part->time), digest->beats.count - 1);
        trial->what_if.beats[rank->first_beat + at] +=
            fminf(room_in(trial, rank, at, part->kind, mends_host), (float)part->length);
    }
    RankStepRef own = {ref->rank, ref->rank_finding->step};
    double work[WORK_KINDS] = {0};
    double shares[WORK_KINDS];
    walk_step(trial, own, mends_host, work, NULL);
    for (WorkKind kind = 0; kind < WORK_KINDS; kind++)
        shares[kind] = (double)saving->spread[kind];
    /* Beats class overlap more coarsely than ops do; what finds no room counts as plain compute. */
    shares[WORK_COMPUTE] +=
        fmax(0, shares[WORK_OVERLAPPED_COMPUTE] - work[WORK_OVERLAPPED_COMPUTE]);
    for (WorkKind kind = 0; kind < WORK_KINDS; kind++)
        shares[kind] = work[kind] > 0 ? fmin(1, shares[kind] / work[kind]) : 0;
    walk_step(trial, own, mends_host, work, shares);
}

static void apply_fix(Trial *trial, const Fix *fix)
{
    const Job *job = trial->job;
    for (size_t i = 0; fix->transfers && i < job->exchanges.count; i++) {
        float left =
            fmaxf(0, (float)job->exchanges.items[i].transfer - trial->what_if.exchanges[i]);
        trial->what_if.exchanges[i] += fminf(left, fix->transfers[i]);
    }
    VEC_EACH (share, fix->shares) {
        double shares[WORK_KINDS] = {
            [WORK_COMPUTE] = share->share, [WORK_OVERLAPPED_COMPUTE] = share->share};
        walk_step(trial, share->step, false, NULL, shares);
    }
    VEC_EACH (ref, fix->sources)
        apply_rank_finding(trial, ref);
}

int64_t pending_cost(const JobCheck *check, const PendingFinding *pending)
{
    const Job *job = check->job;
    const WhatIf *mended = pending->finding.is_culprits ? NULL : check->mended;
    Trial trial = {.job = job,
                   .verdict = check->verdict,
                   .mended = mended,
                   .what_if = what_if_copy(job, mended)};
    apply_fix(&trial, &pending->finding.fix);
    int64_t saving = replay_saving(job, trial.what_if) - (mended ? check->mended_saving : 0);
    return clamp64(saving, 0, job->step_time);
}

/* Whether the mending of a rank, or with NULL of the transfers, is only for culprits not chosen. */
static bool stays_faulty(const Verdict *verdict, const bool *chosen, const Rank *rank)
{
    bool is_named[2] = {false, false}; /* by another culprit, and by a chosen one */
    VEC_EACH (culprit, verdict->stragglers)
        if ((culprit->cause == CAUSE_NETWORK) == !rank &&
            (!rank || rank_list_has(&culprit->ranks, rank->id)))
            is_named[chosen[culprit - verdict->stragglers.items]] = true;
    return is_named[false] && !is_named[true];
}

/* The verdict's mending for some of its culprits. */
static WhatIf mending_of(const Job *job, const Verdict *verdict, const bool *chosen)
{
    WhatIf what_if = what_if_copy(job, &verdict->mending);
    VEC_EACH (rank, job->ranks) {
        size_t count = stays_faulty(verdict, chosen, rank) ? rank->digest->beats.count : 0;
        memset(what_if.beats + rank->first_beat, 0, count * sizeof *what_if.beats);
        if (what_if.released)
            memset(what_if.released + rank->first_beat, 0, count * sizeof *what_if.released);
    }
    if (stays_faulty(verdict, chosen, NULL))
        memset(what_if.exchanges, 0, job->exchanges.count * sizeof *what_if.exchanges);
    return what_if;
}

int64_t saving_together(const Job *job, const Verdict *verdict, const Finding *const *findings,
                        size_t count)
{
    bool *chosen = NEW(bool, verdict->stragglers.count);
    bool mends = false;
    for (size_t i = 0; i < count; i++) {
        uint32_t culprit = findings[i]->straggler;
        if (culprit != NONE && verdict->stragglers.items[culprit].replayed)
            mends = chosen[culprit] = true;
    }
    bool mends_some = false;
    for (size_t i = 0; mends && i < verdict->stragglers.count; i++)
        mends_some |= !chosen[i];
    WhatIf partial = mends_some ? mending_of(job, verdict, chosen) : (WhatIf){0};
    const WhatIf *mended = mends_some ? &partial : mends ? &verdict->mending : NULL;
    Trial trial = {
        .job = job, .verdict = verdict, .mended = mended, .what_if = what_if_copy(job, mended)};
    int64_t saving = 0;
    bool fills_bubble = false;
    for (size_t i = 0; i < count; i++) {
        const Finding *finding = findings[i];
        if (finding->straggler != NONE ? chosen[finding->straggler] : finding->is_culprits && mends)
            continue;
        if (rule_at(finding->rule)->of_schedule)
            fills_bubble = true;
        else if (fix_is_replayed(&finding->fix))
            apply_fix(&trial, &finding->fix);
        else
            saving += max64(0, finding->cost);
    }
    saving += (fills_bubble ? replay_saving_without_bubble : replay_saving)(job, trial.what_if);
    what_if_free(&partial);
    free(chosen);
    return clamp64(saving, 0, job->step_time);
}
