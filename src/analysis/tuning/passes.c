#include "analysis/tuning/passes.h"

#include "analysis/job/phases.h"

#include <math.h>

/* Work between two of the pipeline's ops. It holds up to one pass of each direction. */
typedef struct {
    Span span;
    double compute;
    uint32_t before, after; /* those ops; NONE at the step's ends */
} Piece;

typedef VEC(Piece) Pieces;

typedef struct {
    const Job *job;
    const Rank *rank;
    RankStepRef own;
    Pieces pieces;
    PipelinePasses *passes;
} Cutter;

static bool is_pipeline_op(const Job *job, OpRef ref)
{
    return is_point_to_point(job_op_class(job, ref)->kind) && op_spans_stages(job, ref);
}

static void find_pieces(Cutter *cutter)
{
    const Digest *digest = cutter->rank->digest;
    const StepDigest *step = &digest->steps.items[cutter->own.step];
    Piece piece = {.before = NONE, .after = NONE};
    for (uint32_t i = step->first_beat; i < step->first_beat + step->beat_count; i++) {
        const Beat *beat = &digest->beats.items[i];
        if (beat->compute > 0) {
            piece.span.start = piece.compute > 0 ? piece.span.start : beat_start(digest, i);
            piece.span.end = beat->kind == BEAT_PAUSE ? digest->pauses.items[beat->index].start
                             : beat->kind == BEAT_HOLD
                                 ? beat_start(digest, i) + (int64_t)(beat->compute + beat->idle)
                                 : beat_time(digest, beat);
            piece.compute += (double)beat->compute;
        }
        if (beat->kind != BEAT_ISSUE ||
            !is_pipeline_op(cutter->job, (OpRef){cutter->own.rank, beat->index}))
            continue;
        piece.after = beat->index;
        if (piece.compute > 0)
            VEC_PUSH(cutter->pieces, piece);
        piece = (Piece){.before = beat->index, .after = NONE};
    }
    if (piece.compute > 0 && piece.before != NONE)
        VEC_PUSH(cutter->pieces, piece);
}

static void add_pass(Cutter *cutter, Span span, bool backward, bool estimated)
{
    VEC_PUSH(*cutter->passes, (PipelinePass){.span = span,
                                             .rank = cutter->own.rank,
                                             .step = cutter->own.step,
                                             .backward = backward,
                                             .estimated = estimated});
}

/* The rank's compute in a span. A beat that lies partly in it counts in proportion. */
static int64_t compute_in(const Digest *digest, Span span)
{
    double sum = 0;
    for (size_t i = beat_from(digest, span.start);
         i < digest->beats.count && beat_start(digest, i) < span.end; i++) {
        const Beat *beat = &digest->beats.items[i];
        int64_t start = beat_start(digest, i);
        int64_t length = (int64_t)(beat->compute + (beat->kind == BEAT_PAUSE ? 0 : beat->idle));
        if (length > 0)
            sum += (double)beat->compute *
                   ratio_of(shared_length(start, start + length, span.start, span.end), length);
    }
    return (int64_t)sum;
}

/* The part of a piece from its first backward work to its last; empty if it has none. */
static Span backward_in(const Digest *digest, Span piece)
{
    Span part = {0, 0};
    for (size_t i = VEC_FIRST_FROM(digest->backward, end, piece.start + 1);
         i < digest->backward.count && digest->backward.items[i].start < piece.end; i++) {
        Span own = digest->backward.items[i];
        if (shared_length(own.start, own.end, piece.start, piece.end) * 2 >
            min64(own.end - own.start, piece.end - piece.start))
            part = (Span){part.end ? part.start : max64(own.start, piece.start),
                          min64(own.end, piece.end)};
    }
    return part;
}

/* There are as many forward passes as backward ones. They are the largest stretches of work before,
 * between and after the backward work of each piece; the smaller ones belong to that work. */
static bool cut_by_names(Cutter *cutter)
{
    const Digest *digest = cutter->rank->digest;
    const Piece *pieces = cutter->pieces.items;
    Span *backward = NEW(Span, cutter->pieces.count);
    size_t count = 0;
    size_t end = 0;
    for (size_t i = 0; i < cutter->pieces.count; i++) {
        backward[i] = backward_in(digest, pieces[i].span);
        count += backward[i].end != 0;
        end = backward[i].end ? i + 1 : end;
    }
    Span *around = NEW(Span, 2 * end); /* before and after each piece's backward work */
    SortKey *order = NEW(SortKey, 2 * end);
    bool *is_forward = NEW(bool, 2 * end);
    for (size_t i = 0; i < end; i++) {
        around[2 * i] =
            (Span){pieces[i].span.start, backward[i].end ? backward[i].start : pieces[i].span.end};
        around[2 * i + 1] = backward[i].end && i + 1 < end
                                ? (Span){backward[i].end, pieces[i].span.end}
                                : (Span){0, 0};
    }
    for (size_t i = 0; i < 2 * end; i++)
        order[i] =
            (SortKey){around[i].end > around[i].start ? -compute_in(digest, around[i]) : 0, i};
    sort_keys(order, 2 * end);
    for (size_t i = 0; i < count; i++)
        is_forward[order[i].index] = order[i].key < 0;
    for (size_t i = 0; i < end; i++) {
        bool ends_early =
            is_forward[2 * i + 1] || pieces[i].after == NONE; /* the optimizer follows */
        if (is_forward[2 * i])
            add_pass(cutter, around[2 * i], false, false);
        if (backward[i].end)
            add_pass(cutter,
                     (Span){is_forward[2 * i] ? backward[i].start : pieces[i].span.start,
                            ends_early ? backward[i].end : pieces[i].span.end},
                     true, false);
        if (is_forward[2 * i + 1])
            add_pass(cutter, around[2 * i + 1], false, false);
    }
    free(backward);
    free(around);
    free(order);
    free(is_forward);
    return count;
}

/* Only the first stage has a pass before its first op, and one after its last. A few small kernels
 * between two ops are no pass. */
static void drop_other_work(Cutter *cutter, bool trains)
{
    enum { FAR_SMALLER = 20 };
    Pieces *pieces = &cutter->pieces;
    int64_t *sizes = NEW(int64_t, pieces->count);
    for (size_t i = 0; i < pieces->count; i++)
        sizes[i] = (int64_t)pieces->items[i].compute;
    double least = (double)select_nth(sizes, pieces->count, pieces->count * 3 / 4) / FAR_SMALLER;
    bool is_first = !cutter->rank->stage;
    bool is_last = cutter->rank->stage + 1 == cutter->job->stage_count;
    size_t kept = 0;
    VEC_EACH (piece, *pieces)
        if (piece->compute >= least && (piece->before != NONE || is_first) &&
            (piece->after != NONE || (trains ? is_first : is_last)))
            pieces->items[kept++] = *piece;
    pieces->count = kept;
    free(sizes);
}

/* The pipeline's ops between two pieces. */
typedef struct {
    bool sends, receives, batches;
    uint32_t first_out; /* the first that may send, or NONE */
} Traffic;

/* `index` may be the count of pieces. */
static Traffic traffic_before(const Cutter *cutter, size_t index)
{
    const Piece *pieces = cutter->pieces.items;
    uint32_t first = index ? pieces[index - 1].after : pieces->before;
    uint32_t last = index < cutter->pieces.count ? pieces[index].before : first;
    Traffic traffic = {.first_out = NONE};
    for (OpRef ref = {cutter->own.rank, first}; last != NONE && ref.op <= last; ref.op++) {
        CommKind kind =
            is_pipeline_op(cutter->job, ref) ? job_op_class(cutter->job, ref)->kind : COMM_OTHER;
        traffic.sends |= kind == COMM_SEND;
        traffic.receives |= kind == COMM_RECEIVE;
        traffic.batches |= kind == COMM_SEND_RECEIVE;
        if (traffic.first_out == NONE && (traffic.sends || traffic.batches))
            traffic.first_out = ref.op;
    }
    return traffic;
}

/* The stage that an op meets; NONE unless that is known. */
static uint32_t stage_met(const Cutter *cutter, uint32_t op)
{
    const Exchange *exchange = job_exchange(cutter->job, (OpRef){cutter->own.rank, op});
    const OpRef *members = exchange_members(cutter->job, exchange);
    return exchange->count + exchange->partners == 2
               ? cutter->job->ranks.items[members[members->rank == cutter->own.rank].rank].stage
               : NONE;
}

typedef struct {
    bool forward, backward;
} Directions;

/* A forward pass receives from the stage before and sends to the next, and a backward pass does the
 * reverse. Where an op does both, or its peer is unknown, the order of 1F1B decides. */
static Directions directions_of(const Cutter *cutter, size_t index)
{
    size_t count = cutter->pieces.count;
    size_t stage = cutter->rank->stage;
    size_t warm_up = min_size(cutter->job->stage_count - stage, count / 2);
    Traffic before = traffic_before(cutter, index);
    Traffic after = traffic_before(cutter, index + 1);
    if (!stage)
        return (Directions){.forward = after.sends || (after.batches && index + warm_up < count),
                            .backward = before.receives || (before.batches && index >= warm_up)};
    if (stage + 1 == cutter->job->stage_count)
        return (Directions){.forward = before.receives || before.batches,
                            .backward = after.sends || after.batches};
    uint32_t met = after.first_out == NONE ? NONE : stage_met(cutter, after.first_out);
    bool forward = met != NONE
                       ? met > stage
                       : index < warm_up || (index + warm_up < count && (index - warm_up) % 2);
    return (Directions){forward, !forward};
}

/* A backward pass is taken to be twice as long as a forward one. */
static void cut_by_traffic(Cutter *cutter)
{
    size_t first = cutter->passes->count;
    for (size_t i = 0; i < cutter->pieces.count; i++) {
        Directions has = directions_of(cutter, i);
        Span span = cutter->pieces.items[i].span;
        bool backward_first = !cutter->rank->stage;
        int64_t turn = span.start + (span.end - span.start) / 3 * (1 + backward_first);
        if (has.forward && has.backward) {
            add_pass(cutter, (Span){span.start, turn}, backward_first, true);
            add_pass(cutter, (Span){turn, span.end}, !backward_first, true);
        } else if (has.forward || has.backward) {
            add_pass(cutter, span, has.backward, true);
        }
    }
    /* The first stage's outer pieces hold the step's other work too, so they are cut to their like.
     */
    PipelinePass *passes = cutter->passes->items + first;
    size_t count = cutter->passes->count - first;
    if (cutter->rank->stage || count < 4 || passes[1].backward || !passes[count - 2].backward)
        return;
    Span *last = &passes[count - 1].span;
    passes->span.start =
        max64(passes->span.start, passes->span.end - (passes[1].span.end - passes[1].span.start));
    last->end =
        min64(last->end, last->start + passes[count - 2].span.end - passes[count - 2].span.start);
}

bool job_trains(const Job *job)
{
    VEC_EACH (rank, job->ranks) {
        if (rank->digest->backward.count)
            return true;
        VEC_EACH (total, rank->digest->totals)
            if (total->family == KERNEL_OPTIMIZER)
                return true;
        for (OpRef ref = {rank_index(job, rank), 0};
             !rank->stage && ref.op < rank->digest->comm.ops.count; ref.op++)
            if (is_pipeline_op(job, ref) && (job_op_class(job, ref)->kind == COMM_RECEIVE ||
                                             (job_op_class(job, ref)->kind == COMM_SEND_RECEIVE &&
                                              !(rank->digest->identity.content & HAS_OPS))))
                return true;
    }
    return false;
}

void passes_add(const Job *job, RankStepRef own, bool trains, PipelinePasses *passes)
{
    Cutter cutter = {.job = job, .rank = &job->ranks.items[own.rank], .own = own, .passes = passes};
    find_pieces(&cutter);
    if (cutter.pieces.count && !cut_by_names(&cutter)) {
        drop_other_work(&cutter, trains);
        if (trains)
            cut_by_traffic(&cutter);
        for (size_t i = 0; !trains && i < cutter.pieces.count; i++)
            add_pass(&cutter, cutter.pieces.items[i].span, false, false);
    }
    VEC_FREE(cutter.pieces);
}
