/* What it means to make a suspect normal. */
#include "analysis/blame/suspect.h"
#include "analysis/sync/clocks.h"
#include "analysis/sync/sync.h"

#include <math.h>

static void fix_like_peers(const Work *work, uint32_t rank, size_t slot, Fix *fix)
{
    const Cell *cell = work_cell(work, rank, slot);
    const Normal *normal = rank_normal(work, rank, slot);
    if (!legs_align(work, rank, slot)) {
        for (TimeKind kind = 0; kind < TIME_KINDS; kind++)
            fix_in_proportion(work, rank, slot, kind, max64(0, cell_excess(work, rank, slot, kind)),
                              fix);
        return;
    }
    float *gains = NEW(float, cell->leg_count);
    for (size_t leg = 0; leg < cell->leg_count; leg++)
        for (TimeKind kind = 0; kind < TIME_KINDS; kind++)
            gains[leg] += cell->legs[leg].of[kind] - normal->legs[leg].of[kind];
    fix_legs(work, rank, slot, gains, fix);
    free(gains);
}

/* Shrinks the rank's messages that are larger than a normal rank's. */
static void fix_message_sizes(const Job *job, uint32_t rank, uint32_t normal_rank, Fix *fix)
{
    for (OpRef ref = {rank, 0}; ref.op < job_digest(job, rank)->comm.ops.count; ref.op++) {
        const CommOp *op = job_op(job, ref);
        const CommOp *usual = counterpart_of(job, ref, normal_rank);
        if (!usual || usual->bytes <= 0 || op->bytes <= usual->bytes ||
            job_match(job, ref)->slot == NONE)
            continue;
        /* The normal rank's op may cross other links, so its time is no guide. */
        fix->matches[*job_match_slot(job, ref)] = (float)((double)job_match(job, ref)->transfer *
                                                          (1 - ratio_of(usual->bytes, op->bytes)));
    }
}

/* An op that runs beside a normal rank's kernels seems to hold a rank whose host is late, only
 * because no kernel was there to run. */
static void release_holds(const Job *job, uint32_t rank, uint32_t normal_rank, Fix *fix)
{
    for (OpRef ref = {rank, 0}; ref.op < job_digest(job, rank)->comm.ops.count; ref.op++) {
        const CommOp *usual = counterpart_of(job, ref, normal_rank);
        fix->released[job->ranks.items[rank].first_op + ref.op] =
            usual && usual->held_from > usual->start + DEVICE_SPREAD;
    }
}

/* The length to which the longest legs must be cut so that `amount` comes off them. */
static float level_for(const Normal *normal, TimeKind kind, int64_t amount)
{
    int64_t *lengths = NEW(int64_t, normal->leg_count);
    for (size_t leg = 0; leg < normal->leg_count; leg++)
        lengths[leg] = (int64_t)normal->legs[leg].of[kind];
    sort_records(lengths, normal->leg_count, sizeof *lengths, 0);
    int64_t left = -amount;
    int64_t level = 0;
    for (size_t cut = 1; cut <= normal->leg_count; cut++) {
        left += lengths[normal->leg_count - cut];
        level = left / (int64_t)cut;
        if (cut == normal->leg_count || level >= lengths[normal->leg_count - cut - 1])
            break;
    }
    free(lengths);
    return (float)max64(0, level);
}

/* A stage's extra work, such as the output layer, lies in its longest legs. In an interleaved
 * pipeline only one chunk has it, and taking a little off every leg would leave that chunk slow. */
static void fix_stage(const Work *work, const Suspect *suspect, size_t stage, size_t slot, Fix *fix)
{
    const Job *job = work->job;
    TimeKind kind = suspect->kind;
    const Normal *normal = stage_normal(work, stage, slot);
    int64_t amount = stage_excess(work, stage, slot, kind);
    float level = level_for(normal, kind, amount);
    float *gains = NEW(float, normal->leg_count);
    for (size_t leg = 0; leg < normal->leg_count; leg++)
        gains[leg] = fmaxf(0, normal->legs[leg].of[kind] - level);
    VEC_EACH (rank, suspect->like_stages) {
        if (job->ranks.items[*rank].stage != stage)
            continue;
        if (legs_align(work, *rank, slot))
            fix_legs(work, *rank, slot, gains, fix);
        else
            fix_in_proportion(work, *rank, slot, kind, amount, fix);
    }
    free(gains);
}

void suspect_fix(const Work *work, const Suspect *suspect, Fix *fix)
{
    const Job *job = work->job;
    bool wanders = suspect->culprit.pattern == PATTERN_WANDERING;
    VEC_EACH (rank, suspect->like_peers) {
        for (size_t slot = 0; slot < work->slots; slot++)
            if (wanders ? idle_event(work, *rank, slot) : suspect->amounts[slot])
                fix_like_peers(work, *rank, slot, fix);
        uint32_t example = rank_normal(work, *rank, 0)->example;
        if (example != NONE)
            (suspect->kind == TIME_COMPUTE ? fix_message_sizes : release_holds)(job, *rank, example, fix);
    }
    for (size_t stage = 0; suspect->like_stages.count && stage < job->stage_count; stage++)
        for (size_t slot = 0; slot < work->slots; slot++)
            fix_stage(work, suspect, stage, slot, fix);
    if (suspect->evened.count)
        fix_uneven_work(work, suspect, fix);
    for (size_t i = 0; suspect->transfers && i < job->matches.count; i++)
        fix->matches[i] += suspect->transfers[i];
}
