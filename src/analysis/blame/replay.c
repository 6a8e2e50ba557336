#include "analysis/blame/replay.h"

#include <math.h>

Fix fix_new(const Job *job)
{
    return (Fix){NEW(float, job->beat_count), NEW(float, job->matches.count)};
}

void fix_free(Fix *fix)
{
    free(fix->beats);
    free(fix->matches);
    *fix = (Fix){0};
}

void fix_scale_step(const Job *job, Sample own, double compute_share, double idle_share, Fix *fix)
{
    const Rank *rank = &job->ranks.items[own.rank];
    const StepDigest *step = &rank->digest->steps.items[own.step];
    for (uint32_t i = step->first_beat; i < step->first_beat + step->beat_count; i++) {
        const Beat *beat = &rank->digest->beats.items[i];
        fix->beats[rank->first_beat + i] +=
            beat->compute * (float)compute_share + beat->idle * (float)idle_share;
    }
}

/* A match depends on its members, and on the op that released it if that is not one of them. */
static bool dependency_at(const Job *job, const Match *match, uint32_t position, OpRef *ref)
{
    if (position < match->count)
        *ref = match_members(job, match)[position];
    else if (position == 1 && match->late.rank != NONE &&
             match->late.rank != match_members(job, match)->rank)
        *ref = match->late;
    else
        return false;
    return true;
}

typedef struct {
    uint32_t match, position;
} Visit;

/* A match not yet seen that must end before this op can start, or NONE. */
static uint32_t unseen_before(const Job *job, OpRef ref, const bool *seen, uint32_t *cursors)
{
    const CommOp *op = job_op(job, ref);
    const Rank *rank = &job->ranks.items[ref.rank];
    const uint32_t *match_of = job->match_of + rank->first_op;
    for (uint32_t *cursor = &cursors[ref.rank]; *cursor < op->beat; ++*cursor) {
        const Beat *beat = &rank->digest->beats.items[*cursor];
        if (beat->kind == BEAT_HOLD && !seen[match_of[beat->index]])
            return match_of[beat->index];
    }
    return op->after != NONE && !seen[match_of[op->after]] ? match_of[op->after] : NONE;
}

/* A depth-first search. A cycle, which only a wrong match can make, is cut where it closes. */
void replay_prepare(Job *job)
{
    bool *seen = NEW(bool, job->matches.count);
    uint32_t *cursors = NEW(uint32_t, job->ranks.count);
    VEC(Visit) stack = {0};
    VEC_RESERVE(job->replay_order, job->matches.count);
    for (uint32_t root = 0; root < job->matches.count; root++) {
        if (!seen[root])
            VEC_PUSH(stack, (Visit){root, 0});
        while (stack.count) {
            Visit *visit = &VEC_LAST(stack);
            seen[visit->match] = true;
            OpRef ref;
            if (!dependency_at(job, &job->matches.items[visit->match], visit->position, &ref)) {
                VEC_PUSH(job->replay_order, visit->match);
                stack.count--;
                continue;
            }
            uint32_t needed = unseen_before(job, ref, seen, cursors);
            if (needed == NONE)
                visit->position++;
            else
                VEC_PUSH(stack, (Visit){needed, 0});
        }
    }
    VEC_FREE(stack);
    free(cursors);
    free(seen);
}

typedef struct {
    uint32_t cursor; /* the next beat */
    double gain;     /* how much earlier the line of work is */
} Line;

typedef struct {
    const Job *job;
    const Fix *fix; /* NULL to replay on the aligned clocks, as recorded */
    Line *lines;
    float *issue_gains; /* per op */
    float *end_gains;   /* per match; infinite until known, which holds nothing back */
} Replay;

/* How far an op's end lies after that of its match's first member. */
static double end_spread(const Replay *replay, OpRef ref)
{
    const Job *job = replay->job;
    OpRef first = *match_members(job, job_match(job, ref));
    if (job->ranks.items[ref.rank].clock != job->ranks.items[first.rank].clock)
        return 0;
    return (double)(job_aligned(job, ref.rank, job_op(job, ref)->end) -
                    job_aligned(job, first.rank, job_op(job, first)->end));
}

static double end_gain(const Replay *replay, OpRef ref)
{
    return (double)replay->end_gains[*job_match_slot(replay->job, ref)] +
           (replay->fix ? 0 : end_spread(replay, ref));
}

static double lesser(double a, double b)
{
    return a < b ? a : b;
}

static void advance(Replay *replay, uint32_t index, size_t until)
{
    const Rank *rank = &replay->job->ranks.items[index];
    const Digest *digest = rank->digest;
    Line line = replay->lines[index];
    for (; line.cursor < until; line.cursor++) {
        const Beat *beat = &digest->beats.items[line.cursor];
        if (replay->fix)
            line.gain += (double)replay->fix->beats[rank->first_beat + line.cursor];
        if (beat->kind == BEAT_ISSUE) {
            replay->issue_gains[rank->first_op + beat->index] = (float)line.gain;
        } else if (beat->kind == BEAT_HOLD) {
            const CommOp *op = &digest->comm.ops.items[beat->index];
            double released = end_gain(replay, (OpRef){index, beat->index});
            if (isfinite(released))
                line.gain = lesser(line.gain + (double)(op->end - op->held_from), released);
        }
    }
    replay->lines[index] = line;
}

static double start_gain(Replay *replay, OpRef ref)
{
    const Job *job = replay->job;
    const CommOp *op = job_op(job, ref);
    advance(replay, ref.rank, op->beat + 1);
    double issued = replay->issue_gains[job->ranks.items[ref.rank].first_op + ref.op];
    if (op->after == NONE)
        return issued;
    OpRef ahead = {ref.rank, op->after};
    int64_t freed = job_op(job, ahead)->end;
    int64_t enabled = max64(op->ready, freed);
    return lesser(issued + (double)(enabled - op->ready),
                  end_gain(replay, ahead) + (double)(enabled - freed));
}

/* A match ends as much earlier as its new last arriver comes: each member's gain plus its wait. */
static double match_gain(Replay *replay, const Match *match)
{
    const Job *job = replay->job;
    const OpRef *members = match_members(job, match);
    double latest = INFINITY;
    int64_t shortest = INT64_MAX;
    for (const OpRef *member = members; member < members + match->count; member++) {
        const CommOp *op = job_op(job, *member);
        double spread = replay->fix ? 0 : end_spread(replay, *member);
        latest =
            lesser(latest, start_gain(replay, *member) + (double)(op->end - op->start) - spread);
        shortest = min64(shortest, op->end - op->start);
    }
    OpRef releaser;
    if (!dependency_at(job, match, match->count, &releaser))
        return latest - (double)shortest;
    int64_t lead = job_aligned(job, members->rank, job_op(job, *members)->start) -
                   job_aligned(job, releaser.rank, job_op(job, releaser)->start);
    return lesser(latest - (double)match->transfer,
                  start_gain(replay, releaser) + (double)max64(0, lead));
}

static int64_t aligned_finish(const Job *job, const Rank *rank)
{
    return job_aligned(job, rank_index(job, rank), VEC_LAST(rank->digest->steps).turn);
}

/* Ranks that share a clock share exchanges, and finish when the last of them does. */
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
        if (rank->digest->beats.count)
            *part = (Part){true,
                           part->used ? max64(part->finish, aligned_finish(job, rank))
                                      : aligned_finish(job, rank),
                           INFINITY};
    }
    VEC_EACH (rank, job->ranks) {
        if (!rank->digest->beats.count)
            continue;
        Part *part = &parts[rank->clock];
        advance(replay, rank_index(job, rank), rank->digest->beats.count);
        part->gain = lesser(part->gain, replay->lines[rank_index(job, rank)].gain +
                                            (double)(part->finish - aligned_finish(job, rank)));
    }
    double largest = 0;
    for (size_t i = 0; i < job->ranks.count; i++)
        if (parts[i].used && fabs(parts[i].gain) > fabs(largest))
            largest = parts[i].gain;
    free(parts);
    return largest;
}

static double run(const Job *job, const Fix *fix)
{
    Replay replay = {job, fix, NEW(Line, job->ranks.count), NEW(float, job->op_count),
                     NEW(float, job->matches.count)};
    for (size_t i = 0; i < job->matches.count; i++)
        replay.end_gains[i] = INFINITY;
    VEC_EACH (index, job->replay_order)
        replay.end_gains[*index] = (float)match_gain(&replay, &job->matches.items[*index]) +
                                   (fix ? fix->matches[*index] : 0);
    double gain = finish_gain(&replay);
    free(replay.lines);
    free(replay.issue_gains);
    free(replay.end_gains);
    return gain;
}

int64_t replay_saving(const Job *job, const Fix *fix)
{
    return max64(0, rounded(run(job, fix) / (double)job->step_ids.count));
}

double replay_error(const Job *job)
{
    int64_t length = 0;
    VEC_EACH (rank, job->ranks)
        if (rank->digest->beats.count)
            length = max64(length, VEC_LAST(rank->digest->steps).turn - rank->digest->origin);
    return ratio_of(rounded(fabs(run(job, NULL))), length);
}
