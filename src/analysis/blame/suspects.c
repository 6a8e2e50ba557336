/* Ranks that work longer than their peers, stages that work longer than the others, and the
 * units (host, replica, stage) that such ranks form. */
#include "analysis/blame/blame.h"

#include "base/key_index.h"

#include <math.h>

/* Shares of the step. Below the first an excess is ignored. Stages differ in idle time by
 * design, because bubbles hide host work, so only the second counts between them. */
static const double least_excess = 0.0075, least_stage_idle = 0.05;
static const double least_stage_compute = 0.03; /* of a normal stage's */
static const double slow_pace = 1.4;

/* How one rank stands out, as a mean per step. */
typedef struct {
    int64_t compute, idle, peak;
    uint64_t steps; /* as Suspect.steps */
    uint32_t worst_step, normal_rank;
    int64_t slight; /* its compute excess in all steps, whether or not it stands out in them */
    bool leans[2];  /* towards more compute, more idle time: not enough to stand out alone */
    bool taken;
} Excess;

static bool is_idle(const Excess *excess)
{
    return excess->idle > excess->compute;
}

static Excess excess_over_peers(const Job *job, const Normals *normals, const Rank *rank)
{
    Excess excess = {.normal_rank = NONE};
    int64_t lean[2] = {0};
    int64_t floor = step_share(job, least_excess);
    for (uint32_t i = 0; i < rank->digest->steps.count; i++) {
        const RankStep *step = job_step(job, rank, i);
        const Normal *normal =
            step->slot == NONE ? NULL : normal_of(normals, rank->stage, step->slot);
        if (!normal || !normal->example_count || !step->excess)
            continue;
        int64_t compute = step->compute - normal->compute;
        int64_t idle = step->idle - normal->idle;
        excess.slight += compute / (int64_t)normals->slots;
        lean[0] += compute - normal->compute_margin / 2;
        lean[1] += idle - max64(normal->idle_margin, floor) / 2;
        if (step->excess < floor ||
            (compute <= normal->compute_margin && idle <= max64(normal->idle_margin, floor)))
            continue;
        excess.compute += compute / (int64_t)normals->slots;
        excess.idle += idle / (int64_t)normals->slots;
        excess.steps |= UINT64_C(1) << step->slot % 64;
        if (step->excess > excess.peak) {
            excess.peak = step->excess;
            excess.worst_step = i;
            excess.normal_rank =
                normal->examples[0].rank == rank_index(job, rank) && normal->runner_up != NONE
                    ? normal->runner_up
                    : normal->examples[0].rank;
        }
    }
    /* A rank with no peer can neither confirm nor deny that its replica has more work. */
    excess.leans[0] = lean[0] > 0 || (job->stages[rank->stage].count == 1 && job->missing.count);
    excess.leans[1] = lean[1] > 0;
    return excess;
}

typedef struct {
    int64_t compute, idle;
    uint32_t example; /* a rank, or NONE if the stage has none to judge by */
} StageWork;

static StageWork stage_work(const Normals *normals, uint32_t stage)
{
    StageWork work = {.example = NONE};
    int64_t count = 0;
    for (uint32_t slot = 0; slot < normals->slots; slot++) {
        const Normal *normal = normal_of(normals, stage, slot);
        if (normal->example_count) {
            work = (StageWork){work.compute + normal->compute, work.idle + normal->idle,
                               normal->examples[0].rank};
            count++;
        }
    }
    return count ? (StageWork){work.compute / count, work.idle / count, work.example} : work;
}

/* The middle stage by compute, with the middle idle time. */
static StageWork normal_stage(const Job *job, const Normals *normals)
{
    SortKey *order = NEW(SortKey, job->stage_count);
    int64_t *idle = NEW(int64_t, job->stage_count);
    size_t count = 0;
    for (uint32_t stage = 0; stage < job->stage_count; stage++) {
        StageWork work = stage_work(normals, stage);
        if (work.example != NONE) {
            idle[count] = work.idle;
            order[count++] = (SortKey){work.compute, stage};
        }
    }
    sort_keys(order, count);
    StageWork normal = stage_work(normals, (uint32_t)order[count ? (count - 1) / 2 : 0].index);
    normal.idle = median(idle, count);
    free(order);
    free(idle);
    return normal;
}

static void excess_over_stages(const Job *job, const Normals *normals, Excess *excesses)
{
    StageWork normal = normal_stage(job, normals);
    for (uint32_t stage = 0; stage < job->stage_count; stage++) {
        StageWork work = stage_work(normals, stage);
        Excess excess = {.compute = work.compute - normal.compute,
                         .idle = work.idle - normal.idle,
                         .normal_rank = normal.example};
        excess.peak = excess.compute + excess.idle;
        excess.leans[0] = ratio_of(excess.compute, normal.compute) > least_stage_compute;
        excess.leans[1] = excess.idle > max64(normal.idle, step_share(job, least_stage_idle));
        if (work.example == NONE || excess.peak <= 0 || !excess.leans[is_idle(&excess)])
            excess = (Excess){.normal_rank = NONE};
        else
            excess.steps = UINT64_MAX;
        VEC_EACH (rank, job->stages[stage]) {
            excesses[*rank] = excess;
            excesses[*rank].worst_step = NONE;
        }
    }
}

/* A slow CPU shows in the pace of launches even where a bubble hides it from the device. The
 * hosts set the usual pace, since one of them can hold most of the ranks. */
static void mark_slow_launchers(const Job *job, Excess *excesses)
{
    int64_t *paces = NEW(int64_t, job->ranks.count);
    size_t count = 0;
    VEC_EACH (host, job->hosts) {
        size_t own = 0;
        VEC_EACH (rank, host->ranks)
            if (known(job->ranks.items[*rank].digest->launch_pace))
                paces[count + own++] = job->ranks.items[*rank].digest->launch_pace;
        if (own) {
            paces[count] = select_nth(paces + count, own, (own - 1) / 3);
            count++;
        }
    }
    int64_t usual = count ? select_nth(paces, count, (count - 1) / 3) : UNKNOWN;
    for (size_t i = 0; i < job->ranks.count; i++)
        excesses[i].leans[1] |=
            ratio_of(job->ranks.items[i].digest->launch_pace, usual) > slow_pace;
    free(paces);
}

typedef struct {
    int64_t order; /* minus its size */
    Pattern pattern;
    Indices ranks;
} Unit;

typedef VEC(Unit) Units;

static uint64_t unit_key(const Rank *rank, Pattern pattern)
{
    switch (pattern) {
    case PATTERN_HOST: return rank->host;
    case PATTERN_REPLICA: return rank->replica;
    case PATTERN_STAGE: return rank->stage;
    default: return (uint64_t)rank->replica << 32 | rank->stage; /* a tensor-parallel group */
    }
}

static void add_units(const Job *job, Pattern pattern, Units *units)
{
    KeyIndex keys = {0};
    size_t before = units->count;
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        uint64_t key = unit_key(&job->ranks.items[rank], pattern);
        size_t index = before + key_index_add(&keys, &key, sizeof key);
        if (index == units->count)
            VEC_PUSH(*units, (Unit){.pattern = pattern});
        VEC_PUSH(units->items[index].ranks, rank);
        units->items[index].order--;
    }
    key_index_free(&keys);
}

static void add_member(Suspect *suspect, uint32_t rank, Excess *excess)
{
    if (suspect->kind == SUSPECT_STAGE)
        VEC_PUSH(suspect->staged, rank);
    else
        VEC_PUSH(suspect->members, rank);
    excess->taken = true;
    suspect->steps |= excess->steps;
    suspect->bound += max64(0, excess->compute + excess->idle);
    if (excess->peak > suspect->peak) {
        suspect->peak = excess->peak;
        suspect->verdict.rank = rank;
        suspect->verdict.step = excess->worst_step;
        suspect->verdict.normal_rank = excess->normal_rank;
    }
}

/* A unit is suspect as a whole if one member stands out and every other leans the same way. A
 * shared fault slows all alike, so a lean far below the worst member's is chance. */
static void try_unit(const Job *job, const Unit *unit, SuspectKind kind, Excess *excesses,
                     Suspects *suspects)
{
    int64_t largest = 0;
    int64_t slowest_pace = 0;
    VEC_EACH (rank, unit->ranks) {
        largest = max64(largest, excesses[*rank].compute);
        if (excesses[*rank].steps)
            slowest_pace = max64(slowest_pace, job->ranks.items[*rank].digest->launch_pace);
    }
    for (int idle = 0; idle < 2; idle++) {
        bool stands_out = false;
        bool unanimous = unit->ranks.count < job->ranks.count &&
                         (unit->ranks.count > 1 || unit->pattern == PATTERN_STAGE);
        VEC_EACH (rank, unit->ranks) {
            const Excess *excess = &excesses[*rank];
            bool own = excess->steps && is_idle(excess) == idle;
            stands_out |= own;
            int64_t pace = job->ranks.items[*rank].digest->launch_pace;
            bool by_chance = idle ? known(pace) && pace * 3 < slowest_pace
                                  : excess->slight > 0 && excess->slight * 5 < largest;
            unanimous &= !excess->taken && (own || (excess->leans[idle] && !by_chance));
        }
        if (!stands_out || !unanimous)
            continue;
        Suspect suspect = {.kind = kind, .verdict.pattern = unit->pattern, .idle = idle};
        VEC_EACH (rank, unit->ranks)
            add_member(&suspect, *rank, &excesses[*rank]);
        VEC_PUSH(*suspects, suspect);
    }
}

static void group_suspects(const Job *job, SuspectKind kind, Excess *excesses, Suspects *suspects)
{
    bool any = false;
    for (size_t i = 0; i < job->ranks.count; i++)
        any |= excesses[i].steps != 0;
    if (!any)
        return;
    mark_slow_launchers(job, excesses);
    Units units = {0};
    add_units(job, kind == SUSPECT_STAGE ? PATTERN_STAGE : PATTERN_REPLICA, &units);
    add_units(job, PATTERN_HOST, &units);
    if (kind == SUSPECT_RANKS)
        add_units(job, PATTERN_RANKS, &units);
    VEC_SORT_BY(units, order);
    VEC_EACH (unit, units) {
        try_unit(job, unit, kind, excesses, suspects);
        VEC_FREE(unit->ranks);
    }
    VEC_FREE(units);
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        if (excesses[rank].steps && !excesses[rank].taken) {
            Suspect suspect = {
                .kind = kind, .verdict.pattern = PATTERN_RANK, .idle = is_idle(&excesses[rank])};
            add_member(&suspect, rank, &excesses[rank]);
            VEC_PUSH(*suspects, suspect);
        }
    }
}

void suspect_absorb(Suspect *suspect, Suspect *other, Pattern pattern)
{
    VEC_EACH (rank, other->members)
        VEC_PUSH(suspect->members, *rank);
    VEC_EACH (rank, other->staged)
        VEC_PUSH(suspect->staged, *rank);
    if (other->peak > suspect->peak) {
        suspect->kind = other->kind;
        suspect->peak = other->peak;
        suspect->verdict = other->verdict;
    }
    suspect->verdict.pattern = pattern;
    suspect->steps |= other->steps;
    suspect->bound += other->bound;
    suspect_free(other);
}

/* Suspects that stand out in different steps take turns at one fault. */
static void merge_wanderers(const Job *job, Suspects *suspects, bool idle)
{
    size_t slots = job->step_ids.count;
    uint64_t always = slots < 64 ? (UINT64_C(1) << slots) - 1 : UINT64_MAX;
    int64_t least = step_share(job, LEAST_CULPRIT_SHARE);
    VEC_EACH (suspect, *suspects)
        if (suspect->idle == idle && suspect->steps != always)
            least = max64(least, suspect->peak / 4);
    Indices wanderers = {0};
    uint64_t common = always;
    for (uint32_t i = 0; i < suspects->count; i++) {
        const Suspect *suspect = &suspects->items[i];
        if (suspect->idle == idle && suspect->steps != always && suspect->peak >= least) {
            VEC_PUSH(wanderers, i);
            common &= suspect->steps;
        }
    }
    for (size_t i = 1; !common && i < wanderers.count; i++)
        suspect_absorb(&suspects->items[wanderers.items[0]], &suspects->items[wanderers.items[i]],
                       PATTERN_WANDERING);
    VEC_FREE(wanderers);
}

/* The host of all of a suspect's ranks, or NONE. */
static uint32_t host_of(const Job *job, const Suspect *suspect)
{
    const Indices *ranks = suspect->staged.count ? &suspect->staged : &suspect->members;
    uint32_t host = ranks->count ? job->ranks.items[ranks->items[0]].host : NONE;
    VEC_EACH (rank, *ranks)
        host = job->ranks.items[*rank].host == host ? host : NONE;
    return host;
}

/* One fault can show in both comparisons: a slow host that holds a whole stage and part of
 * another, or a replica with a rank whose peers are missing. */
static bool is_same_fault(const Job *job, const Suspect *staged, const Suspect *other)
{
    if (other->idle != staged->idle || !other->members.count || !staged->staged.count)
        return false;
    uint32_t first = staged->staged.items[0];
    if (other->verdict.pattern == PATTERN_REPLICA && job->missing.count)
        return job->stages[job->ranks.items[first].stage].count == 1 &&
               indices_has(&other->members, first);
    uint32_t host = host_of(job, staged);
    return host != NONE && job->hosts.count > 1 && host_of(job, other) == host &&
           staged->staged.count + other->members.count >= job->hosts.items[host].ranks.count &&
           (staged->idle || !indices_has(&staged->staged, other->members.items[0]));
}

static void merge_across_levels(const Job *job, Suspects *suspects, size_t first_staged)
{
    for (Suspect *staged = suspects->items + first_staged;
         staged < suspects->items + suspects->count; staged++)
        for (Suspect *other = suspects->items; other < suspects->items + first_staged; other++)
            if (is_same_fault(job, staged, other))
                suspect_absorb(other, staged,
                               other->verdict.pattern == PATTERN_REPLICA && !other->idle
                                   ? PATTERN_REPLICA
                                   : PATTERN_HOST);
}

void suspects_of_work(const Job *job, const Normals *normals, Suspects *suspects)
{
    Excess *excesses = NEW(Excess, job->ranks.count);
    for (size_t i = 0; i < job->ranks.count; i++)
        excesses[i] = excess_over_peers(job, normals, &job->ranks.items[i]);
    group_suspects(job, SUSPECT_RANKS, excesses, suspects);
    merge_wanderers(job, suspects, false);
    merge_wanderers(job, suspects, true);
    excess_over_stages(job, normals, excesses);
    size_t first_staged = suspects->count;
    group_suspects(job, SUSPECT_STAGE, excesses, suspects);
    if (first_staged)
        merge_across_levels(job, suspects, first_staged);
    free(excesses);
}

static void fix_rank(const Job *job, const Normals *normals, const Suspect *suspect, uint32_t index,
                     Fix *fix)
{
    const Rank *rank = &job->ranks.items[index];
    for (uint32_t i = 0; i < rank->digest->steps.count; i++) {
        const RankStep *step = job_step(job, rank, i);
        if ((step->slot != NONE ||
             (rank->steps_shifted && !is_counted(rank->digest, &rank->digest->steps.items[i]))) &&
            (suspect->verdict.pattern != PATTERN_WANDERING ||
             step->excess >= step_share(job, least_excess)))
            fix_like_peers(job, normals, (Sample){index, i}, fix);
    }
    uint32_t normal_rank = stage_work(normals, rank->stage).example;
    if (!suspect->idle && normal_rank != NONE)
        fix_message_sizes(job, index, normal_rank, fix);
}

static void fix_stage_rank(const Job *job, const Normals *normals, StageWork normal, uint32_t index,
                           Fix *fix)
{
    const Rank *rank = &job->ranks.items[index];
    StageWork work = stage_work(normals, rank->stage);
    for (uint32_t i = 0; i < rank->digest->steps.count; i++) {
        const RankStep *step = job_step(job, rank, i);
        if (step->slot != NONE)
            fix_scale_step(job, (Sample){index, i},
                           fmin(1, fmax(0, ratio_of(work.compute - normal.compute, step->compute))),
                           fmin(1, fmax(0, ratio_of(work.idle - normal.idle, step->idle))), fix);
    }
}

void suspect_fix(const Job *job, const Normals *normals, const Suspect *suspect, Fix *fix)
{
    StageWork normal = normal_stage(job, normals);
    VEC_EACH (rank, suspect->members)
        fix_rank(job, normals, suspect, *rank, fix);
    VEC_EACH (rank, suspect->staged)
        fix_stage_rank(job, normals, normal, *rank, fix);
    for (size_t i = 0; suspect->transfers.matches && i < job->matches.count; i++)
        fix->matches[i] += suspect->transfers.matches[i];
}

void suspect_free(Suspect *suspect)
{
    VEC_FREE(suspect->members);
    VEC_FREE(suspect->staged);
    VEC_FREE(suspect->verdict.ranks);
    fix_free(&suspect->transfers);
    *suspect = (Suspect){0};
}
