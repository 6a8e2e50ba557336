#include "analysis/job/replay.h"

#include "analysis/job/phases.h"
#include "analysis/job/script.h"

#include <math.h>

WhatIf what_if_new(const Job *job)
{
    return (WhatIf){.beats = NEW(float, job->beat_count),
                    .exchanges = NEW_TOUCHED(float, job->exchanges.count)};
}

void what_if_free(WhatIf *what_if)
{
    free(what_if->beats);
    free(what_if->exchanges);
    free(what_if->released);
    *what_if = (WhatIf){0};
}

WhatIf what_if_copy(const Job *job, const WhatIf *what_if)
{
    if (!what_if)
        return what_if_new(job);
    return (WhatIf){.beats = xmemdup(what_if->beats, job->beat_count, sizeof(float)),
                    .exchanges = xmemdup(what_if->exchanges, job->exchanges.count, sizeof(float)),
                    .released = what_if->released
                                    ? xmemdup(what_if->released, job->beat_count, sizeof(bool))
                                    : NULL};
}

typedef struct {
    uint32_t cursor; /* the next beat */
    uint32_t first_beat, beat_count;
    double gain; /* how much earlier the line of work is */
} Line;

typedef struct {
    const Job *job;
    WhatIf what_if;   /* once a line has passed a beat, its entry says how much earlier the line got
                         there */
    Line *lines;      /* per rank */
    float *end_gains; /* per meeting; infinite until known, which holds nothing back */
} Replay;

static double lesser(double a, double b)
{
    return a < b ? a : b;
}

/* Moves a line up to a beat, but not through any wait there. Returns its gain on arriving. */
static double advance(Replay *replay, uint32_t rank, uint32_t until)
{
    Line line = replay->lines[rank];
    float *gains = replay->what_if.beats + line.first_beat;
    const Stop *stops = replay->job->script.stops + line.first_beat;
    if (until < line.cursor)
        return (double)gains[until];
    for (; line.cursor < until; line.cursor++) {
        line.gain += (double)gains[line.cursor];
        gains[line.cursor] = (float)line.gain;
        Stop stop = stops[line.cursor];
        if (stop.meeting == NONE || !isfinite(replay->end_gains[stop.meeting]))
            continue;
        line.gain += (double)stop.slack;
        if (!replay->what_if.released || !replay->what_if.released[line.first_beat + line.cursor])
            line.gain = lesser(line.gain, (double)replay->end_gains[stop.meeting]);
    }
    replay->lines[rank] = line;
    return line.gain + (until < line.beat_count ? (double)gains[until] : 0);
}

/* A meeting ends as much earlier as its new last arriver comes: each one's gain plus its wait. */
static double meeting_gain(Replay *replay, uint32_t meeting)
{
    uint32_t count = 0;
    const Entrance *entrances = meeting_entrances(replay->job, meeting, &count);
    double latest = INFINITY;
    for (const Entrance *own = entrances; own < entrances + count; own++) {
        double gain = advance(replay, own->rank, own->beat);
        if (own->ahead != NONE)
            gain = lesser(gain + (double)own->issue_slack,
                          (double)replay->end_gains[own->ahead] + (double)own->queue_slack);
        latest = lesser(latest, gain + (double)own->wait);
    }
    return latest;
}

static int64_t aligned_finish(const Job *job, const Rank *rank)
{
    return job_aligned(job, rank_index(job, rank), VEC_LAST(rank->digest->steps).handover);
}

/* A rank that takes part in no exchange cannot follow the others, and must not hold them back. */
static bool is_replayed(const Job *job, const Rank *rank)
{
    return rank->digest->beats.count && (rank->digest->comm.ops.count || !job->op_count);
}

/* Ranks that share a clock finish when the last of them does. */
static double finish_gain(Replay *replay)
{
    const Job *job = replay->job;
    typedef struct {
        bool used;
        int64_t finish;
        double gain;
    } Part;
    Part *parts = NEW(Part, job->ranks.count);
    VEC_EACH (rank, job->ranks) {
        Part *part = &parts[rank->clock_domain];
        if (is_replayed(job, rank))
            *part = (Part){.used = true,
                           .finish = part->used ? max64(part->finish, aligned_finish(job, rank))
                                                : aligned_finish(job, rank),
                           .gain = INFINITY};
    }
    VEC_EACH (rank, job->ranks) {
        if (!is_replayed(job, rank))
            continue;
        Part *part = &parts[rank->clock_domain];
        part->gain = lesser(part->gain, advance(replay, rank_index(job, rank),
                                                (uint32_t)rank->digest->beats.count) +
                                            (double)(part->finish - aligned_finish(job, rank)));
    }
    double largest = 0;
    for (size_t i = 0; i < job->ranks.count; i++)
        if (parts[i].used && fabs(parts[i].gain) > fabs(largest))
            largest = parts[i].gain;
    free(parts);
    return largest;
}

/* Runs every meeting. The lines are left at their last ones. */
static Replay replay_run(const Job *job, WhatIf what_if)
{
    Replay replay = {.job = job,
                     .what_if = what_if,
                     .lines = NEW(Line, job->ranks.count),
                     .end_gains = NEW_TOUCHED(float, meeting_count(job))};
    VEC_EACH (rank, job->ranks)
        replay.lines[rank_index(job, rank)] = (Line){
            .first_beat = rank->first_beat, .beat_count = (uint32_t)rank->digest->beats.count};
    for (size_t i = 0; i < meeting_count(job); i++)
        replay.end_gains[i] = INFINITY;
    VEC_EACH (meeting, job->script.order)
        replay.end_gains[*meeting] =
            (float)meeting_gain(&replay, *meeting) +
            (*meeting < job->exchanges.count ? what_if.exchanges[*meeting] : 0);
    return replay;
}

static void replay_free(Replay *replay)
{
    free(replay->lines);
    what_if_free(&replay->what_if);
    free(replay->end_gains);
}

int64_t replay_saving(const Job *job, WhatIf what_if)
{
    Replay replay = replay_run(job, what_if);
    double gain = finish_gain(&replay);
    replay_free(&replay);
    return rounded(gain / (double)job->step_ids.count);
}

static double stage_wait(Replay *replay, uint32_t index)
{
    const Job *job = replay->job;
    const Rank *rank = &job->ranks.items[index];
    advance(replay, index, (uint32_t)rank->digest->beats.count);
    double total = 0;
    for (size_t i = 0; i < rank->digest->beats.count; i++) {
        const Beat *beat = &rank->digest->beats.items[i];
        size_t at = rank->first_beat + i;
        if (beat->kind != BEAT_HOLD || !op_spans_stages(job, (OpRef){index, beat->index}) ||
            (replay->what_if.released && replay->what_if.released[at]))
            continue;
        Stop stop = job->script.stops[at];
        const Exchange *exchange = &job->exchanges.items[stop.meeting];
        float held = stop.slack + replay->what_if.beats[at] - replay->end_gains[stop.meeting];
        if (exchange->step_index != NONE)
            total += (double)fmaxf(
                0, held - ((float)exchange->transfer - replay->what_if.exchanges[stop.meeting]));
    }
    return total;
}

static int64_t *stage_waits(Replay *replay)
{
    const Job *job = replay->job;
    int64_t *waits = NEW(int64_t, job->ranks.count);
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        waits[rank] = rounded(stage_wait(replay, rank) / (double)job->step_ids.count);
    return waits;
}

int64_t *replay_stage_waits(const Job *job, const WhatIf *what_if)
{
    Replay replay = replay_run(job, what_if_copy(job, what_if));
    int64_t *waits = stage_waits(&replay);
    replay_free(&replay);
    return waits;
}

/* The rank of a stage whose wait is the median. */
static uint32_t typical_rank(const Indices *stage, const int64_t *waits)
{
    SortKey *order = NEW(SortKey, stage->count);
    for (size_t i = 0; i < stage->count; i++)
        order[i] = (SortKey){waits[stage->items[i]], stage->items[i]};
    sort_keys(order, stage->count);
    uint32_t rank = (uint32_t)order[stage->count / 2].index;
    free(order);
    return rank;
}

/* It frees the waits. */
static int64_t least_wait(const Job *job, int64_t *waits, uint32_t *rank)
{
    *rank = NONE;
    for (size_t stage = 0; stage < job->stage_count; stage++) {
        uint32_t own = job->stages[stage].count ? typical_rank(&job->stages[stage], waits) : NONE;
        if (own != NONE && waits[own] && (*rank == NONE || waits[own] < waits[*rank]))
            *rank = own;
    }
    int64_t least = *rank == NONE ? 0 : waits[*rank];
    free(waits);
    return least;
}

int64_t replay_bubble(const Job *job, const WhatIf *what_if, uint32_t *rank)
{
    return least_wait(job, replay_stage_waits(job, what_if), rank);
}

int64_t replay_saving_without_bubble(const Job *job, WhatIf what_if)
{
    Replay replay = replay_run(job, what_if);
    int64_t saving = rounded(finish_gain(&replay) / (double)job->step_ids.count);
    saving += least_wait(job, stage_waits(&replay), &(uint32_t){0});
    replay_free(&replay);
    return saving;
}

double replay_check(const Job *job, const float *slow_transfers)
{
    bool can_fail = routes_have_likes(job);
    VEC_EACH (route, job->routes)
        can_fail |= route->count > 1;
    if (!can_fail)
        return NAN;
    WhatIf what_if = what_if_new(job);
    for (size_t i = 0; i < job->exchanges.count; i++) {
        const Exchange *exchange = &job->exchanges.items[i];
        if (slow_transfers && slow_transfers[i] > 0)
            continue;
        if (exchange->route != NONE)
            what_if.exchanges[i] =
                (float)(exchange->transfer - job->routes.items[exchange->route].like);
        else if (exchange->step_index != NONE && !exchange->paired && !job->missing.count &&
                 exchange->split != WAIT_EXACT)
            what_if.exchanges[i] = (float)exchange->transfer;
    }
    return ratio_of(abs64(replay_saving(job, what_if)), job->step_time);
}
