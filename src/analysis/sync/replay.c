#include "analysis/sync/replay.h"

#include "analysis/sync/sync.h"

#include <math.h>

Fix fix_new(const Job *job)
{
    return (Fix){NEW(float, job->beat_count), NEW(float, job->matches.count),
                 NEW(bool, job->op_count)};
}

void fix_free(Fix *fix)
{
    free(fix->beats);
    free(fix->matches);
    free(fix->released);
    *fix = (Fix){0};
}

void fix_scale_step(const Job *job, Sample own, double share, Fix *fix)
{
    const Rank *rank = &job->ranks.items[own.rank];
    const StepDigest *step = &rank->digest->steps.items[own.step];
    for (uint32_t i = step->first_beat; i < step->first_beat + step->beat_count; i++)
        fix->beats[rank->first_beat + i] += rank->digest->beats.items[i].compute * (float)share;
}

/* The points at which lines meet are numbered: first the matches, then the barriers. */
static size_t meeting_count(const Job *job)
{
    return job->matches.count + job->barriers.count;
}

/* The meeting that a line must wait for at a beat, or NONE. */
static uint32_t meeting_at(const Job *job, const Rank *rank, const Beat *beat)
{
    if (beat->kind == BEAT_HOLD)
        return job->match_of[rank->first_op + beat->index];
    const Barrier *barrier = beat_barrier(job, rank, beat);
    return barrier ? (uint32_t)(job->matches.count + (size_t)(barrier - job->barriers.items))
                   : NONE;
}

static uint32_t arrival_beat(const Job *job, const Arrival *arrival)
{
    return job_digest(job, arrival->rank)->pauses.items[arrival->pause].beat;
}

typedef struct {
    const Job *job;
    bool *seen;        /* per meeting */
    uint32_t *cursors; /* per rank: its meetings before this beat have been seen */
} Ordering;

static uint32_t unseen_before(const Ordering *ordering, uint32_t index, uint32_t beat)
{
    const Rank *rank = &ordering->job->ranks.items[index];
    for (uint32_t *cursor = &ordering->cursors[index]; *cursor < beat; ++*cursor) {
        uint32_t meeting = meeting_at(ordering->job, rank, &rank->digest->beats.items[*cursor]);
        if (meeting != NONE && !ordering->seen[meeting])
            return meeting;
    }
    return NONE;
}

typedef struct {
    uint32_t meeting, position; /* among its arrivals, or its members and partners */
} Visit;

/* A meeting not yet seen that must end before this one can, or NONE. */
static uint32_t next_needed(const Ordering *ordering, Visit *visit)
{
    const Job *job = ordering->job;
    uint32_t needed = NONE;
    if (visit->meeting >= job->matches.count) {
        const Barrier *barrier = &job->barriers.items[visit->meeting - job->matches.count];
        for (; needed == NONE && visit->position < barrier->count;
             visit->position += needed == NONE) {
            const Arrival *arrival = &job->arrivals.items[barrier->first + visit->position];
            needed = unseen_before(ordering, arrival->rank, arrival_beat(job, arrival));
        }
        return needed;
    }
    const Match *match = &job->matches.items[visit->meeting];
    for (; needed == NONE && visit->position < match->count + match->partners;
         visit->position += needed == NONE) {
        OpRef ref = match_members(job, match)[visit->position];
        const CommOp *op = job_op(job, ref);
        needed = unseen_before(ordering, ref.rank, op->beat);
        uint32_t ahead =
            op->after == NONE ? NONE : *job_match_slot(job, (OpRef){ref.rank, op->after});
        if (needed == NONE && ahead != NONE && !ordering->seen[ahead])
            needed = ahead;
    }
    return needed;
}

/* A depth-first search. A cycle, which only a wrong match can make, is cut where it closes. */
void replay_prepare(Job *job)
{
    Ordering ordering = {job, NEW(bool, meeting_count(job)), NEW(uint32_t, job->ranks.count)};
    VEC(Visit) stack = {0};
    VEC_RESERVE(job->replay_order, meeting_count(job));
    for (uint32_t root = 0; root < meeting_count(job); root++) {
        if (!ordering.seen[root])
            VEC_PUSH(stack, (Visit){root, 0});
        while (stack.count) {
            ordering.seen[VEC_LAST(stack).meeting] = true;
            uint32_t needed = next_needed(&ordering, &VEC_LAST(stack));
            if (needed == NONE) {
                VEC_PUSH(job->replay_order, VEC_LAST(stack).meeting);
                stack.count--;
            } else {
                VEC_PUSH(stack, (Visit){needed, 0});
            }
        }
    }
    VEC_FREE(stack);
    free(ordering.cursors);
    free(ordering.seen);
}

typedef struct {
    uint32_t cursor; /* the next beat */
    double gain;     /* how much earlier the line of work is */
} Line;

typedef struct {
    const Job *job;
    const Fix *fix;
    Line *lines;
    float *beat_gains; /* per beat: how much earlier the line arrives there */
    float *end_gains;  /* per meeting; infinite until known, which holds nothing back */
} Replay;

static double lesser(double a, double b)
{
    return a < b ? a : b;
}

/* Moves a line up to a beat, but not through any wait there. Returns its gain on arriving. */
static double advance(Replay *replay, uint32_t index, uint32_t until)
{
    const Job *job = replay->job;
    const Rank *rank = &job->ranks.items[index];
    const Digest *digest = rank->digest;
    float *gains = replay->beat_gains + rank->first_beat;
    const float *fixes = replay->fix->beats + rank->first_beat;
    Line line = replay->lines[index];
    if (until < line.cursor)
        return (double)gains[until];
    for (; line.cursor < until; line.cursor++) {
        const Beat *beat = &digest->beats.items[line.cursor];
        line.gain += (double)fixes[line.cursor];
        gains[line.cursor] = (float)line.gain;
        uint32_t meeting = meeting_at(job, rank, beat);
        if (meeting == NONE || !isfinite(replay->end_gains[meeting]))
            continue;
        const CommOp *op = beat->kind == BEAT_HOLD ? &digest->comm.ops.items[beat->index] : NULL;
        int64_t slack = op ? op->end - op->held_from : beat_wait(job, rank, beat);
        line.gain += (double)slack;
        if (!op || !replay->fix->released[rank->first_op + beat->index])
            line.gain = lesser(line.gain, (double)replay->end_gains[meeting]);
    }
    replay->lines[index] = line;
    return line.gain + (until < digest->beats.count ? (double)fixes[until] : 0);
}

static double start_gain(Replay *replay, OpRef ref)
{
    const Job *job = replay->job;
    const CommOp *op = job_op(job, ref);
    double issued = advance(replay, ref.rank, op->beat);
    if (op->after == NONE)
        return issued;
    OpRef ahead = {ref.rank, op->after};
    int64_t freed = job_op(job, ahead)->end;
    int64_t enabled = max64(op->ready, freed);
    return lesser(issued + (double)(enabled - op->ready),
                  (double)replay->end_gains[*job_match_slot(job, ahead)] +
                      (double)(enabled - freed));
}

/* A match ends as much earlier as its new last arriver comes: each member's gain plus its wait. */
static double match_gain(Replay *replay, const Match *match)
{
    const Job *job = replay->job;
    const OpRef *members = match_members(job, match);
    double latest = INFINITY;
    int64_t least_wait = INT64_MAX; /* above 0 if all waited for a rank that is not loaded */
    for (const OpRef *member = members; member < members + match->count; member++) {
        latest = lesser(latest, start_gain(replay, *member) + (double)op_peer_wait(job, *member));
        least_wait = min64(least_wait, op_peer_wait(job, *member));
    }
    if (!match->partners)
        return latest - (double)least_wait;
    int64_t release = job_aligned(job, members->rank, job_op(job, *members)->start) + least_wait;
    for (const OpRef *partner = members + 1; partner <= members + match->partners; partner++)
        latest = lesser(latest,
                        start_gain(replay, *partner) +
                            (double)max64(0, release - job_aligned(job, partner->rank,
                                                                   job_op(job, *partner)->start)));
    return latest;
}

static double barrier_gain(Replay *replay, const Barrier *barrier)
{
    const Arrival *arrivals = replay->job->arrivals.items + barrier->first;
    double latest = INFINITY;
    for (const Arrival *arrival = arrivals; arrival < arrivals + barrier->count; arrival++)
        latest = lesser(latest, advance(replay, arrival->rank, arrival_beat(replay->job, arrival)) +
                                    (double)arrival->wait);
    return latest;
}

static int64_t aligned_finish(const Job *job, const Rank *rank)
{
    return job_aligned(job, rank_index(job, rank), VEC_LAST(rank->digest->steps).turn);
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
        Part *part = &parts[rank->clock];
        if (is_replayed(job, rank))
            *part = (Part){true,
                           part->used ? max64(part->finish, aligned_finish(job, rank))
                                      : aligned_finish(job, rank),
                           INFINITY};
    }
    VEC_EACH (rank, job->ranks) {
        if (!is_replayed(job, rank))
            continue;
        Part *part = &parts[rank->clock];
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

int64_t replay_saving(const Job *job, const Fix *fix)
{
    Replay replay = {job, fix, NEW(Line, job->ranks.count), NEW(float, job->beat_count),
                     NEW(float, meeting_count(job))};
    for (size_t i = 0; i < meeting_count(job); i++)
        replay.end_gains[i] = INFINITY;
    VEC_EACH (index, job->replay_order)
        replay.end_gains[*index] =
            *index < job->matches.count
                ? (float)match_gain(&replay, &job->matches.items[*index]) + fix->matches[*index]
                : (float)barrier_gain(&replay, &job->barriers.items[*index - job->matches.count]);
    double gain = finish_gain(&replay);
    free(replay.lines);
    free(replay.beat_gains);
    free(replay.end_gains);
    return rounded(gain / (double)job->step_ids.count);
}
