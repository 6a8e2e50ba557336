/* Sequence lengths and expert loads differ at random, so that a different rank is last at each
 * exchange. Nobody is at fault: the cost is what sharing the work out evenly would save. */
#include "analysis/blame/suspect.h"
#include "analysis/blame/thresholds.h"
#include "analysis/sync/sync.h"

#include <math.h>

/* The ranks of one stage that can be compared leg by leg in one step, and their mean legs. */
typedef struct {
    Indices ranks;
    Leg *mean;
    size_t leg_count;
} Team;

static Team team_of(const Work *work, const Indices *ranks, size_t stage, size_t slot)
{
    Team team = {.leg_count = stage_normal(work, stage, slot)->leg_count};
    team.mean = NEW(Leg, team.leg_count);
    VEC_EACH (rank, *ranks)
        if (work->job->ranks.items[*rank].stage == stage && legs_align(work, *rank, slot))
            VEC_PUSH(team.ranks, *rank);
    VEC_EACH (rank, team.ranks)
        for (size_t leg = 0; leg < team.leg_count; leg++)
            for (TimeKind kind = 0; kind < TIME_KINDS; kind++)
                team.mean[leg].of[kind] += work_cell(work, *rank, slot)->legs[leg].of[kind] / (float)team.ranks.count;
    return team;
}

static void team_free(Team *team)
{
    VEC_FREE(team->ranks);
    free(team->mean);
}

/* Compute time in legs that are clearly longer than the mean, and clearly shorter. */
typedef struct {
    double above, below, all;
} Swing;

/* Adds to each rank's swing. Returns the time by which the longest of each leg is above its mean. */
static int64_t measure_team(const Work *work, const Team *team, size_t slot, Swing *swings)
{
    const float margin = (float)(COMPUTE_MARGIN * LIKE_FACTOR * LIKE_FACTOR);
    float *most = NEW(float, team->leg_count);
    VEC_EACH (rank, team->ranks) {
        const Cell *cell = work_cell(work, *rank, slot);
        for (size_t leg = 0; leg < team->leg_count; leg++) {
            float mean = team->mean[leg].of[TIME_COMPUTE];
            float excess = cell->legs[leg].of[TIME_COMPUTE] - mean;
            if (excess > margin * mean) {
                swings[*rank].above += (double)excess;
                most[leg] = fmaxf(most[leg], excess);
            } else if (-excess > margin * mean) {
                swings[*rank].below -= (double)excess;
            }
        }
        swings[*rank].all += (double)cell->of[TIME_COMPUTE];
    }
    double sum = 0;
    for (size_t leg = 0; leg < team->leg_count; leg++)
        sum += (double)most[leg];
    free(most);
    return rounded(sum);
}

/* Names the ranks that take a turn at being slow. If the same ones always have more, and the rest
 * less, nothing wanders. */
static void describe(const Job *job, const Swing *swings, Suspect *suspect)
{
    Straggler *culprit = &suspect->culprit;
    double above = 0;
    double fixed = 0;
    double most = 0;
    uint32_t lightest = suspect->evened.items[0];
    VEC_EACH (rank, suspect->evened) {
        above += swings[*rank].above;
        fixed += fmax(0, swings[*rank].above - swings[*rank].below * LIKE_FACTOR * LIKE_FACTOR);
        culprit->rank = swings[*rank].above > most ? *rank : culprit->rank;
        most = fmax(most, swings[*rank].above);
    }
    bool wanders = fixed < MOST_SHARE * above;
    VEC_EACH (rank, suspect->evened) {
        if (swings[*rank].above > (wanders ? 0 : swings[*rank].below))
            VEC_PUSH(culprit->ranks, job->ranks.items[*rank].id);
        if (job->ranks.items[*rank].stage == job->ranks.items[culprit->rank].stage &&
            (job->ranks.items[lightest].stage != job->ranks.items[*rank].stage || swings[*rank].all < swings[lightest].all))
            lightest = *rank;
    }
    culprit->cause = CAUSE_WORKLOAD;
    culprit->cause_guessed = !job_has(job, HAS_KERNEL_INFO);
    culprit->pattern = wanders ? PATTERN_WANDERING : culprit->ranks.count > 1 ? PATTERN_RANKS : PATTERN_RANK;
    culprit->proof = PROOF_SPREAD;
    culprit->normal_rank = lightest;
    culprit->reason = wanders ? intern("uneven work, so that a different rank is last each time")
                              : intern_format("uneven work, while rank %d has only %s as much", job->ranks.items[lightest].id, percent_text(swings[lightest].all / swings[culprit->rank].all).text);
    culprit->detail = intern("No machine is at fault. The cost is what sharing the work out evenly would save.");
}

void suspect_of_uneven_work(const Work *work, Suspects *suspects)
{
    const Job *job = work->job;
    Suspect suspect = suspect_new(job);
    bool *taken = NEW(bool, job->ranks.count);
    VEC_EACH (other, *suspects)
        VEC_EACH (rank, other->like_peers)
            taken[*rank] = true;
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        if (!taken[rank])
            VEC_PUSH(suspect.evened, rank);
    free(taken);
    Swing *swings = NEW(Swing, job->ranks.count);
    for (size_t slot = 0; slot < work->slots; slot++) {
        for (size_t stage = 0; stage < job->stage_count; stage++) {
            Team team = team_of(work, &suspect.evened, stage, slot);
            suspect.amounts[slot] += measure_team(work, &team, slot, swings);
            team_free(&team);
        }
        suspect.bound += suspect.amounts[slot] / (int64_t)work->slots;
    }
    if (suspect.bound > step_share(job, NAMED_SHARE)) {
        describe(job, swings, &suspect);
        VEC_PUSH(*suspects, suspect);
    } else {
        suspect_free(&suspect);
    }
    free(swings);
}

/* Longer sequences make longer messages too. */
static void even_out_messages(const Job *job, const Indices *ranks, Fix *fix)
{
    size_t count = job_digest(job, ranks->items[0])->comm.ops.count;
    VEC_EACH (rank, *ranks)
        if (job_digest(job, *rank)->comm.ops.count != count)
            return;
    double *means = NEW(double, count);
    VEC_EACH (rank, *ranks)
        for (OpRef ref = {*rank, 0}; ref.op < count; ref.op++)
            means[ref.op] += (double)job_op(job, ref)->bytes / (double)ranks->count;
    VEC_EACH (rank, *ranks) {
        for (OpRef ref = {*rank, 0}; ref.op < count; ref.op++) {
            const Match *match = job_match(job, ref);
            if (match->route != NONE && means[ref.op] > 0 && match_members(job, match)->rank == *rank)
                fix->matches[*job_match_slot(job, ref)] += (float)((double)match->transfer * fmax(-1, 1 - means[ref.op] / (double)max64(1, job_op(job, ref)->bytes)));
        }
    }
    free(means);
}

void fix_uneven_work(const Work *work, const Indices *ranks, Fix *fix)
{
    for (size_t stage = 0; stage < work->job->stage_count; stage++) {
        for (size_t slot = 0; slot < work->slots; slot++) {
            Team team = team_of(work, ranks, stage, slot);
            float *gains = NEW(float, team.leg_count);
            VEC_EACH (rank, team.ranks) {
                const Leg *legs = work_cell(work, *rank, slot)->legs;
                for (size_t leg = 0; leg < team.leg_count; leg++)
                    gains[leg] = legs[leg].of[TIME_COMPUTE] + legs[leg].of[TIME_IDLE] - team.mean[leg].of[TIME_COMPUTE] - team.mean[leg].of[TIME_IDLE];
                fix_legs(work, *rank, slot, gains, fix);
            }
            if (!slot && team.ranks.count)
                even_out_messages(work->job, &team.ranks, fix);
            free(gains);
            team_free(&team);
        }
    }
}
