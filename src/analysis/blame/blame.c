#include "analysis/blame/blame.h"

#include "analysis/blame/suspect.h"
#include "analysis/blame/thresholds.h"
#include "analysis/sync/sync.h"
#include "base/key_index.h"

#include <math.h>

/* Replays with some of the suspects fixed: none, all, each alone, and all but each. */
typedef struct {
    const Work *work;
    const Suspects *suspects;
    bool has_outside_waits;
    int64_t *savings; /* per trial */
} Trials;

enum { TRIAL_NONE, TRIAL_ALL, TRIAL_FIRST_SUSPECT };

static size_t trial_alone(size_t suspect, size_t count)
{
    return count == 1 ? TRIAL_ALL : TRIAL_FIRST_SUSPECT + suspect;
}

static size_t trial_without(size_t suspect, size_t count)
{
    return count == 1   ? TRIAL_NONE
           : count == 2 ? trial_alone(!suspect, count)
                        : TRIAL_FIRST_SUSPECT + count + suspect;
}

static void run_trial(void *context, size_t trial)
{
    const Trials *trials = context;
    const Job *job = trials->work->job;
    size_t count = trials->suspects->count;
    if (trial == TRIAL_NONE && !trials->has_outside_waits)
        return;
    Fix fix = fix_new(job);
    for (size_t i = 0; i < count; i++)
        if (trial == TRIAL_ALL || trial == trial_alone(i, count) ||
            (trial >= TRIAL_FIRST_SUSPECT + count && trial != trial_without(i, count)))
            suspect_fix(trials->work, &trials->suspects->items[i], &fix);
    if (trials->has_outside_waits)
        fix_outside_waits(job, trials->suspects, &fix);
    trials->savings[trial] = replay_saving(job, &fix);
    fix_free(&fix);
}

/* Suspects can mask each other. Each is tried as the first to be fixed and as the last, and what
 * fixing all saves is shared out by the mean of the two. */
static void value_suspects(const Work *work, Suspects *suspects)
{
    size_t count = suspects->count;
    size_t trial_count = TRIAL_FIRST_SUSPECT + (count == 1 ? 0 : count == 2 ? count : 2 * count);
    Trials trials = {.work = work, .suspects = suspects, .savings = NEW(int64_t, trial_count)};
    VEC_EACH (match, work->job->matches)
        trials.has_outside_waits |= match->slot != NONE && !match_is_whole(work->job, match);
    parallel_for(trial_count, run_trial, &trials);
    const int64_t *savings = trials.savings;
    int64_t total = max64(0, savings[TRIAL_ALL] - savings[TRIAL_NONE]);
    int64_t weights = 0;
    for (size_t i = 0; i < count; i++) {
        Suspect *suspect = &suspects->items[i];
        int64_t first = max64(0, savings[trial_alone(i, count)] - savings[TRIAL_NONE]);
        int64_t last = max64(0, savings[TRIAL_ALL] - savings[trial_without(i, count)]);
        suspect->culprit.saving_alone = first;
        suspect->culprit.saving = first + last;
        suspect->stake = max64(first, last);
        weights += first + last;
    }
    VEC_EACH (suspect, *suspects)
        suspect->culprit.saving =
            weights ? rounded((double)total * ratio_of(suspect->culprit.saving, weights)) : 0;
    free(trials.savings);
}

/* While ranks wait long for a culprit they behave oddly in small ways, so that a far smaller
 * suspect which costs nothing today may be a side effect. Slower kernels are none. */
static bool is_harmless(const Job *job, const Suspect *suspect, int64_t largest)
{
    int64_t least = max64(1, step_share(job, suspect->may_be_noise ? ROUGH_SHARE : NAMED_SHARE));
    return suspect->stake < least ||
           (suspect->culprit.saving_alone < least && suspect->culprit.cause != CAUSE_DEVICE &&
            suspect->stake * SPREADS < largest);
}

/* A small excess that shows once may be chance, so that it neither accuses nor clears. */
static void doubt_one_off(const Job *job, const Suspect *suspect, Verdict *verdict)
{
    if (suspect->may_be_noise && suspect->like_peers.count && !verdict->doubts.count &&
        suspect->culprit.saving_alone >= step_share(job, NAMED_SHARE))
        VEC_PUSH(verdict->doubts,
                 intern_format(
                     "Rank %d costs %s, but that may be chance. Capture more steps.",
                     job->ranks.items[suspect->culprit.rank].id,
                     percent_text(ratio_of(suspect->culprit.saving_alone, job->step_time)).text));
}

static void keep_culprits(const Work *work, Suspects *suspects, Verdict *verdict)
{
    for (size_t before = 0; suspects->count && suspects->count != before;) {
        before = suspects->count;
        value_suspects(work, suspects);
        int64_t largest = 0;
        VEC_EACH (suspect, *suspects)
            largest = max64(largest, suspect->stake);
        VEC_EACH (suspect, *suspects) {
            if (is_harmless(work->job, suspect, largest)) {
                doubt_one_off(work->job, suspect, verdict);
                suspect_free(suspect);
            }
        }
        suspects_compact(suspects);
    }
}

static void locate(const Job *job, Straggler *culprit)
{
    KeyIndex hosts = {0};
    bool all_known = true;
    VEC_EACH (id, culprit->ranks) {
        uint32_t index = job_find_rank(job, *id);
        /* Of a process with several devices, the one that was found out. */
        index =
            job->ranks.items[culprit->rank].id == *id && culprit->replayed ? culprit->rank : index;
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
    int64_t total = 0;
    for (size_t slot = 0; slot < work->slots; slot++)
        total += suspect->amounts[slot];
    for (size_t slot = 0; total && slot < work->slots; slot++) {
        double cost =
            (double)culprit->saving * (double)work->slots * ratio_of(suspect->amounts[slot], total);
        int64_t most = 1;
        for (uint32_t rank = 0; culprit->pattern == PATTERN_WANDERING && rank < job->ranks.count;
             rank++)
            if (rank_list_has(&culprit->ranks, job->ranks.items[rank].id))
                most = max64(most, cell_excess(work, rank, slot, suspect->kind));
        for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
            if (!rank_list_has(&culprit->ranks, job->ranks.items[rank].id))
                continue;
            double share =
                culprit->pattern == PATTERN_WANDERING
                    ? ratio_of(max64(0, cell_excess(work, rank, slot, suspect->kind)), most)
                    : 1;
            add_known(&delays[rank * work->slots + slot], rounded(cost * share));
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
    culprit->steps_shown = (uint32_t)suspect_steps_shown(suspect, work->slots);
    for (uint32_t slot = 0; culprit->pattern != PATTERN_WANDERING && slot < work->slots; slot++)
        if (suspect->amounts[slot] > suspect->amounts[culprit->worst_slot])
            culprit->worst_slot = slot;
    locate(job, culprit);
    charge(work, suspect, verdict->delays);
    VEC_PUSH(verdict->stragglers, *culprit);
    *culprit = (Straggler){0};
    if (suspect->transfers)
        verdict->slow_transfers = suspect->transfers;
    suspect->transfers = NULL;
    suspect_free(suspect);
}

/* Any other rank delays the job by the part of its excess that lies on the critical path. */
static void charge_path(const Work *work, int64_t *delays)
{
    const Job *job = work->job;
    int64_t *on_path = NEW(int64_t, job->ranks.count * work->slots);
    VEC_EACH (span, job->path) {
        uint32_t slot = job_step(job, &job->ranks.items[span->rank], span->step)->slot;
        if (span->op == NONE && slot != NONE)
            on_path[span->rank * work->slots + slot] += span->end - span->start;
    }
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        for (size_t slot = 0; job_digest(job, rank)->comm.ops.count && slot < work->slots; slot++) {
            const Cell *cell = work_cell(work, rank, slot);
            size_t at = rank * work->slots + slot;
            int64_t excess = max64(0, cell_excess(work, rank, slot, TIME_COMPUTE)) +
                             max64(0, cell_excess(work, rank, slot, TIME_IDLE));
            if (cell->leg_count && !known(delays[at]))
                delays[at] =
                    max64(0, rounded((double)excess *
                                     fmin(1, ratio_of(on_path[at], cell->of[TIME_COMPUTE] +
                                                                       cell->of[TIME_IDLE]))));
        }
    }
    free(on_path);
}

/* Rebuilds the job with each transfer taking what like ones take. A wait that was mistaken for a
 * transfer then goes missing, and so does an op that found no match. */
static double rebuilding_error(const Job *job, const Verdict *verdict)
{
    Fix fix = fix_new(job);
    for (size_t i = 0; i < job->matches.count; i++) {
        const Match *match = &job->matches.items[i];
        if (verdict->slow_transfers && verdict->slow_transfers[i] > 0)
            continue;
        if (match->route != NONE)
            fix.matches[i] = (float)(match->transfer - job->routes.items[match->route].like);
        else if (match->slot != NONE && !match->paired && !job->missing.count &&
                 match->split != SPLIT_EXACT)
            fix.matches[i] = (float)match->transfer;
    }
    double error = ratio_of(abs64(replay_saving(job, &fix)), job->step_time);
    fix_free(&fix);
    return error;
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
    Fix doubtful = fix_new(job);
    suspects_of_work(work, over_peers, &suspects);
    suspects_of_uneven_work(work, &suspects);
    suspect_of_network(job, &suspects, doubtful.matches);
    keep_culprits(work, &suspects, verdict);
    int64_t explained = 0;
    VEC_EACH (suspect, suspects)
        explained += suspect->culprit.saving;
    suspect_unloaded(job, explained, &suspects, verdict);
    VEC_EACH (suspect, suspects)
        convict(work, suspect, verdict);
    if (verdict->stragglers.count)
        qsort(verdict->stragglers.items, verdict->stragglers.count, sizeof(Straggler),
              costlier_first);
    int64_t unproven = verdict->stragglers.count ? 0 : replay_saving(job, &doubtful);
    fix_free(&doubtful);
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
        charge_path(&work, verdict->delays);
    }
    /* A transfer that is only compared with itself cannot fail the check. */
    bool can_fail = routes_have_likes(job);
    VEC_EACH (route, job->routes)
        can_fail |= route->count > 1;
    if (can_fail)
        verdict->replay_error = rebuilding_error(job, verdict);
    outcome_find(&work, over_peers, unproven, verdict);
    free(over_peers);
    work_free(&work);
    return verdict;
}
