#include "analysis/blame/blame.h"

/* Each suspect costs two replays, so the least of a longer list are tried as one. */
enum { MOST_SUSPECTS = 8 };

typedef struct {
    const Job *job;
    const Normals *normals;
    const Suspects *suspects;
    const bool *watched_replicas; /* those with a suspect; NULL if no rank is missing */
    /* Trials: the suspects to fix, as bits, and the savings that come out. */
    unsigned chosen[2 * MOST_SUSPECTS + 2];
    int64_t savings[2 * MOST_SUSPECTS + 2];
    size_t count;
    double error;
} Trials;

static void run_trial(void *context, size_t index)
{
    Trials *trials = context;
    const Job *job = trials->job;
    if (index == trials->count) {
        trials->error = replay_error(job);
        return;
    }
    if (!trials->chosen[index] && !trials->watched_replicas)
        return;
    Fix fix = fix_new(job);
    for (size_t i = 0; i < trials->suspects->count; i++)
        if (trials->chosen[index] >> i & 1)
            suspect_fix(job, trials->normals, &trials->suspects->items[i], &fix);
    if (trials->watched_replicas)
        outside_waits_fix(job, trials->watched_replicas, &fix);
    trials->savings[index] = replay_saving(job, &fix);
    fix_free(&fix);
}

static size_t find_trial(Trials *trials, unsigned chosen)
{
    size_t index = 0;
    while (index < trials->count && trials->chosen[index] != chosen)
        index++;
    trials->chosen[index] = chosen;
    trials->count += index == trials->count;
    return index;
}

/* Suspects can mask each other. Each is tried as the first to be fixed and as the last, and what
 * fixing all saves is shared out by the mean of the two. Sets `bound` to the larger. */
static double value_suspects(Trials trials)
{
    const Suspects *suspects = trials.suspects;
    unsigned all = (1U << suspects->count) - 1;
    for (size_t i = 0; i < suspects->count; i++) {
        find_trial(&trials, 1U << i);
        find_trial(&trials, all ^ 1U << i);
    }
    size_t with_all = find_trial(&trials, all);
    size_t with_none = find_trial(&trials, 0);
    parallel_for(trials.count + 1, run_trial, &trials);
    int64_t total = max64(0, trials.savings[with_all] - trials.savings[with_none]);
    int64_t weights = 0;
    for (size_t i = 0; i < suspects->count; i++) {
        Suspect *suspect = &suspects->items[i];
        int64_t first =
            max64(0, trials.savings[find_trial(&trials, 1U << i)] - trials.savings[with_none]);
        int64_t last =
            max64(0, trials.savings[with_all] - trials.savings[find_trial(&trials, all ^ 1U << i)]);
        suspect->verdict.saving_alone = first;
        suspect->verdict.saving = first + last;
        suspect->bound = max64(first, last);
        weights += first + last;
    }
    VEC_EACH (suspect, *suspects)
        suspect->verdict.saving =
            weights ? rounded((double)total * ratio_of(suspect->verdict.saving, weights)) : 0;
    return trials.error;
}

static bool *watch_replicas(const Job *job, const Suspects *suspects)
{
    bool *watched = NEW(bool, job->replica_count);
    VEC_EACH (suspect, *suspects) {
        VEC_EACH (rank, suspect->members)
            watched[job->ranks.items[*rank].replica] = true;
        watched[job->ranks.items[suspect->verdict.rank].replica] |=
            suspect->kind == SUSPECT_NETWORK;
    }
    return watched;
}

static int larger_bound_first(const void *a, const void *b)
{
    const Suspect *first = a;
    const Suspect *second = b;
    if (first->bound != second->bound)
        return first->bound > second->bound ? -1 : 1;
    return (first->verdict.rank > second->verdict.rank) -
           (first->verdict.rank < second->verdict.rank);
}

/* True if any was dropped. */
static bool drop_harmless(const Job *job, Suspects *suspects)
{
    size_t before = suspects->count;
    qsort(suspects->items, before, sizeof(Suspect), larger_bound_first);
    while (suspects->count &&
           VEC_LAST(*suspects).bound < max64(1, step_share(job, LEAST_CULPRIT_SHARE)))
        suspect_free(&suspects->items[--suspects->count]);
    return suspects->count < before;
}

static void shorten_list(Suspects *suspects)
{
    Suspect *lump = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < suspects->count; i++) {
        Suspect *suspect = &suspects->items[i];
        bool crowded = suspects->count > MOST_SUSPECTS && kept >= MOST_SUSPECTS - 3 &&
                       suspect->kind == SUSPECT_RANKS;
        if (crowded && lump) {
            suspect_absorb(lump, suspect, PATTERN_RANKS);
        } else if (kept < MOST_SUSPECTS) {
            suspects->items[kept] = *suspect;
            lump = crowded ? &suspects->items[kept] : lump;
            kept++;
        } else {
            suspect_free(suspect);
        }
    }
    suspects->count = kept;
}

/* A culprit's delay is its saving, spread over its steps as its excess is. */
static void charge_culprit(const Job *job, const Suspect *suspect, const Rank *rank)
{
    int64_t excess = 0;
    int64_t steps = 0;
    for (size_t i = 0; i < rank->digest->steps.count; i++) {
        excess += max64(0, job_step(job, rank, i)->excess);
        steps += job_step(job, rank, i)->slot != NONE;
    }
    for (size_t i = 0; i < rank->digest->steps.count; i++) {
        RankStep *step = job_step(job, rank, i);
        double share = !suspect->staged.count && suspect->kind == SUSPECT_RANKS && excess
                           ? ratio_of(max64(0, step->excess) * steps, excess)
                           : 1;
        if (step->slot != NONE)
            step->time.of[FIGURE_DELAY] = max64(step->time.of[FIGURE_DELAY],
                                                rounded(share * (double)suspect->verdict.saving));
    }
}

static void convict(Job *job, Suspect *suspect)
{
    Straggler *verdict = &suspect->verdict;
    VEC_EACH (rank, suspect->staged)
        VEC_PUSH(suspect->members, *rank);
    indices_sort(&suspect->members);
    if (suspect->kind != SUSPECT_NETWORK)
        suspect_explain(job, suspect);
    VEC_EACH (rank, suspect->members)
        VEC_PUSH(verdict->ranks, job->ranks.items[*rank].id);
    rank_list_normalise(&verdict->ranks);
    VEC_EACH (rank, job->ranks)
        if (rank_list_has(&verdict->ranks, rank->id))
            charge_culprit(job, suspect, rank);
    verdict->replayed = true;
    VEC_PUSH(job->stragglers, *verdict);
    verdict->ranks = (RankList){0};
    suspect_free(suspect);
}

/* Any other rank delays the job by the part of its excess that lies on the critical path. */
static void charge_path(Job *job)
{
    int64_t *on_path = NEW(int64_t, job->steps.count);
    VEC_EACH (span, job->path)
        on_path[job->ranks.items[span->rank].first_step + span->step] +=
            span->op == NONE ? span->end - span->start : 0;
    VEC_EACH (rank, job->ranks) {
        for (size_t i = 0; rank->digest->comm.ops.count && i < rank->digest->steps.count; i++) {
            RankStep *step = job_step(job, rank, i);
            double share = ratio_of(on_path[rank->first_step + i], step->compute + step->idle);
            if (step->slot != NONE && !known(step->time.of[FIGURE_DELAY]))
                step->time.of[FIGURE_DELAY] = max64(0, rounded((double)step->excess * share));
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

typedef struct {
    Job *job;
    Normals normals;
    Suspects suspects;
} Inquiry;

/* The two halves write different parts of the job. */
static void inquire(void *context, size_t half)
{
    Inquiry *inquiry = context;
    if (half) {
        replay_prepare(inquiry->job);
        job_path_find(inquiry->job);
    } else if (known(inquiry->job->step_time)) {
        inquiry->normals = normals_find(inquiry->job);
        suspects_of_work(inquiry->job, &inquiry->normals, &inquiry->suspects);
        suspect_of_network(inquiry->job, &inquiry->suspects);
    }
}

void blame(Job *job)
{
    bool has_outside_waits = outside_waits_find(job);
    Inquiry inquiry = {.job = job};
    parallel_for(2, inquire, &inquiry);
    if (!known(job->step_time))
        return;
    Suspects *suspects = &inquiry.suspects;
    drop_harmless(job, suspects);
    shorten_list(suspects);
    while (suspects->count) {
        bool *watched = has_outside_waits ? watch_replicas(job, suspects) : NULL;
        job->replay_error =
            value_suspects((Trials){job, &inquiry.normals, suspects, watched, .count = 0});
        free(watched);
        if (!drop_harmless(job, suspects))
            break;
    }
    VEC_EACH (suspect, *suspects)
        convict(job, suspect);
    charge_path(job);
    if (has_outside_waits)
        outside_culprits_add(job);
    if (job->stragglers.count)
        qsort(job->stragglers.items, job->stragglers.count, sizeof(Straggler), costlier_first);
    VEC_FREE(*suspects);
    free(inquiry.normals.of);
}
