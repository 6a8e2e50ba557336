/* From each rank's observations to one claim for all ranks that share a problem. */
#include "analysis/rules/survey.h"

#include "analysis/sync/sync.h"
#include "base/key_index.h"

#include <math.h>

/* No fix on this rank shortens a wait for another, or for requests. */
static float avoidable_idle(const Job *job, const Rank *rank, const Beat *beat)
{
    const Barrier *barrier = beat_barrier(job, rank, beat);
    return barrier ? fmaxf(0, beat->idle - (float)(beat_wait(job, rank, beat) +
                                                   (barrier->is_rest ? barrier->shared : 0)))
                   : beat->idle;
}

static uint32_t slot_at(const Job *job, const Rank *rank, int64_t time)
{
    size_t step = VEC_FIRST_FROM(rank->digest->steps, turn, time);
    return job_step(job, rank, min_size(step, rank->digest->steps.count - 1))->slot;
}

/* Sums a rank's counted work by kind, or with a fix, takes these shares off the chosen steps'. */
static void walk_work(const Job *job, const Rank *rank, double amounts[WORK_KINDS], Fix *fix)
{
    const Digest *digest = rank->digest;
    int64_t communicating_until = INT64_MIN;
    int64_t now = digest->origin;
    for (size_t s = 0; s < digest->steps.count; s++) {
        const StepDigest *step = &digest->steps.items[s];
        bool used = fix ? job_step(job, rank, s)->slot != NONE : is_counted(digest, step);
        for (uint32_t i = step->first_beat; i < step->first_beat + step->beat_count; i++) {
            const Beat *beat = &digest->beats.items[i];
            int64_t middle = now + (int64_t)(beat->compute + beat->idle) / 2;
            WorkKind kind = communicating_until > middle ? WORK_OVERLAPPED_COMPUTE : WORK_COMPUTE;
            if (used && fix) {
                fix->beats[rank->first_beat + i] +=
                    beat->compute * (float)amounts[kind] +
                    avoidable_idle(job, rank, beat) * (float)amounts[WORK_IDLE];
            } else if (used) {
                amounts[kind] += (double)beat->compute;
                amounts[WORK_IDLE] += (double)avoidable_idle(job, rank, beat);
            }
            now = beat_time(digest, beat);
            if (beat->kind == BEAT_ISSUE)
                communicating_until =
                    max64(communicating_until, digest->comm.ops.items[beat->index].end);
        }
    }
}

void fix_observation(const Job *job, uint32_t index, const Saving *saving, Fix *fix)
{
    const Rank *rank = &job->ranks.items[index];
    if (!rank->digest->beats.count)
        return;
    for (size_t i = 0; i < PLACED_SAVINGS; i++) {
        if (!saving->placed[i].length || slot_at(job, rank, saving->placed[i].time) == NONE)
            continue;
        size_t at = min_size(beat_from(rank->digest, saving->placed[i].time),
                             rank->digest->beats.count - 1);
        const Beat *beat = &rank->digest->beats.items[at];
        float room =
            saving->placed[i].kind == WORK_IDLE ? avoidable_idle(job, rank, beat) : beat->compute;
        fix->beats[rank->first_beat + at] += fminf(room, (float)saving->placed[i].length);
    }
    double work[WORK_KINDS] = {0};
    double spread[WORK_KINDS];
    walk_work(job, rank, work, NULL);
    for (WorkKind kind = 0; kind < WORK_KINDS; kind++)
        spread[kind] = (double)saving->spread[kind];
    /* Beats class overlap more coarsely than ops do; what finds no room counts as plain compute. */
    spread[WORK_COMPUTE] +=
        fmax(0, spread[WORK_OVERLAPPED_COMPUTE] - work[WORK_OVERLAPPED_COMPUTE]);
    for (WorkKind kind = 0; kind < WORK_KINDS; kind++)
        spread[kind] = work[kind] > 0 ? fmin(1, spread[kind] / work[kind]) : 0;
    walk_work(job, rank, spread, fix);
}

static void note_stalls(Survey *survey, const Rank *rank, const Saving *saving)
{
    for (size_t i = 0; i < PLACED_SAVINGS; i++) {
        uint32_t slot =
            saving->placed[i].length ? slot_at(survey->job, rank, saving->placed[i].time) : NONE;
        if (slot != NONE)
            survey->stalled[slot] = max64(survey->stalled[slot], saving->placed[i].length);
    }
}

/* One rank's figures say little of a stall that moves from rank to rank. */
static Str wandering_summary(const Claim *claim)
{
    int64_t gaps = 0;
    int64_t longest = 0;
    VEC_EACH (sighting, claim->sightings) {
        gaps += sighting->observation->long_gaps;
        longest = max64(longest, sighting->observation->longest_gap);
    }
    return intern_format(
        "%s idles one device after another: %lld gaps on %zu ranks, the longest %s",
        str_text(claim->sightings.items->observation->stall), (long long)gaps,
        claim->sightings.count, duration_text(longest).text);
}

/* Ranks with a small fraction of the worst rank's amount have the ordinary level of it. */
static void submit_merged(Survey *survey, Claim *claim)
{
    const Job *job = survey->job;
    const Rule *rule = rule_at(survey->rule);
    struct Sighting worst = claim->sightings.items[0];
    VEC_EACH (sighting, claim->sightings)
        worst = sighting->observation->saving.total > worst.observation->saving.total ? *sighting
                                                                                      : worst;
    const Saving *saving = &worst.observation->saving;
    size_t kept = 0;
    VEC_EACH (sighting, claim->sightings) {
        if (rule->stall && sighting->observation->saving.total * 4 < saving->total)
            continue;
        claim->sightings.items[kept++] = *sighting;
        VEC_PUSH(claim->finding.ranks, job->ranks.items[sighting->rank].id);
        if (rule->stall)
            note_stalls(survey, &job->ranks.items[sighting->rank], &sighting->observation->saving);
    }
    claim->sightings.count = saving->estimated && !saving->exchanges ? kept : 0;
    claim->finding.rank = worst.rank;
    claim->finding.has_ops = worst.observation->has_ops;
    claim->finding.summary = worst.observation->summary;
    claim->finding.advice = worst.observation->advice;
    claim->least = rule->stall ? max64(1, step_share(job, 0.001)) : 0;
    const Digest *digest = job->ranks.items[worst.rank].digest;
    int64_t steps = 0;
    VEC_EACH (step, digest->steps)
        steps += is_counted(digest, step);
    if (saving->exchanges)
        claim->finding.cost = saving->exchanges / max64(1, steps);
    /* A fault that wanders puts only part of its cost on each rank. */
    int64_t amount = 0;
    VEC_EACH (sighting, claim->sightings)
        amount += sighting->observation->saving.total / max64(1, steps);
    bool wanders = false;
    VEC_EACH (straggler, survey->verdict->stragglers)
        wanders |= straggler->pattern == PATTERN_WANDERING && straggler->cause == CAUSE_HOST &&
                   rank_list_has(&straggler->ranks, job->ranks.items[worst.rank].id);
    if (wanders && worst.observation->stall && claim->sightings.count > 1 &&
        worst.observation->longest_gap >= MILLISECOND)
        claim->finding.summary = wandering_summary(claim);
    claim_submit(survey, claim, rule->stall ? CAUSE_HOST : CAUSE_UNKNOWN,
                 wanders ? amount : saving->total / max64(1, steps));
}

void survey_observations(Survey *survey)
{
    const Job *job = survey->job;
    KeyIndex subjects = {0};
    VEC(Claim) claims = {0};
    VEC_EACH (rank, job->ranks) {
        VEC_EACH (observation, rank->file->observations.observations) {
            if (observation->rule != survey->rule || observation->trace != rank->trace)
                continue;
            uint32_t index = key_index_add(&subjects, &observation->subject, sizeof(Str));
            if (index == claims.count)
                VEC_PUSH(claims, claim_new(survey));
            claims.items[index].finding.subject = observation->subject;
            VEC_PUSH(claims.items[index].sightings,
                     (struct Sighting){rank_index(job, rank), observation});
        }
    }
    VEC_EACH (claim, claims)
        submit_merged(survey, claim);
    VEC_FREE(claims);
    key_index_free(&subjects);
}
