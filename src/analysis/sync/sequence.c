#include "analysis/sync/sequence.h"

enum { SAMPLES = 32, NEARBY_SHIFTS = 12 };

/* A shift is scored by the mean of these over sampled ops, in nanoseconds. */
#define COST_OF_MISMATCH (2 * MILLISECOND)
#define COST_OF_NO_PARTNER MILLISECOND
#define COST_OF_OTHER_STEP (200 * MICROSECOND)
/* Ends this close coincide. */
#define COINCIDENT (30 * MICROSECOND)

static const CommOp *op_at(const Job *job, const Sequence *sequence, size_t position)
{
    return job_op(job, (OpRef){sequence->rank, sequence->ops.items[position].op});
}

bool sequence_rises(const Sequence *sequence)
{
    for (size_t i = 1; i < sequence->ops.count; i++)
        if (sequence->ops.items[i].number <= sequence->ops.items[i - 1].number)
            return false;
    return true;
}

void sequence_number_by_position(Sequence *sequence)
{
    for (size_t i = 0; i < sequence->ops.count; i++)
        sequence->ops.items[i].number = (int32_t)i;
}

bool kinds_fit(CommKind a, CommKind b)
{
    if (is_point_to_point(a) && is_point_to_point(b))
        return a != b || a == COMM_SEND_RECEIVE;
    return a == b;
}

static size_t position_of(const Sequence *sequence, int64_t number)
{
    const Numbered *ops = sequence->ops.items;
    size_t low = 0;
    size_t high = min_size(sequence->ops.count, (size_t)max64(0, number - ops->number + 1));
    if (high && ops[high - 1].number == number)
        return high - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ops[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low < sequence->ops.count && ops[low].number == number ? low : SIZE_MAX;
}

static bool same_message(const Job *job, OpRef a, OpRef b)
{
    const CommOp *one = job_op(job, a);
    const CommOp *other = job_op(job, b);
    CommKind kind = job_site(job, a)->kind;
    bool sizes_may_differ = kind == COMM_ALL_TO_ALL || kind == COMM_SEND_RECEIVE ||
                            !known(one->bytes) || !known(other->bytes);
    return kinds_fit(kind, job_site(job, b)->kind) &&
           (sizes_may_differ || one->bytes == other->bytes);
}

static bool same_step(const Job *job, OpRef a, OpRef b)
{
    int64_t step = job->ranks.items[a.rank].digest->steps.items[job_op(job, a)->step].step.id;
    int64_t other = job->ranks.items[b.rank].digest->steps.items[job_op(job, b)->step].step.id;
    return step == other || !known(step) || !known(other);
}

static bool same_exchange(const Job *job, OpRef a, OpRef b)
{
    return same_message(job, a, b) && same_step(job, a, b);
}

/* Samples the first sequence, which must be the shorter. */
static int64_t score_shift(const Job *job, const Sequence *first, const Sequence *second,
                           bool across_steps, Alignment *alignment)
{
    int64_t distances[SAMPLES];
    size_t samples = min_size(SAMPLES, first->ops.count);
    size_t count = 0;
    int64_t cost = 0;
    for (size_t i = 0; i < samples; i++) {
        Numbered own =
            first->ops.items[samples > 1 ? i * (first->ops.count - 1) / (samples - 1) : 0];
        size_t partner = position_of(second, own.number + alignment->shift);
        if (partner == SIZE_MAX) {
            cost += COST_OF_NO_PARTNER;
            continue;
        }
        OpRef ref = {first->rank, own.op};
        OpRef other = {second->rank, second->ops.items[partner].op};
        bool in_step = same_step(job, ref, other);
        if (same_message(job, ref, other) && (in_step || across_steps)) {
            distances[count++] = job_op(job, other)->end - job_op(job, ref)->end;
            cost += in_step ? 0 : COST_OF_OTHER_STEP;
        } else {
            cost += COST_OF_MISMATCH;
        }
    }
    alignment->samples = count;
    alignment->offset = median(distances, count);
    alignment->error = median_deviation(distances, count, alignment->offset);
    for (size_t i = 0; i < count; i++)
        cost += min64(distances[i], COST_OF_MISMATCH);
    return count ? cost / (int64_t)samples : INT64_MAX;
}

/* A lagging launch thread puts a rank's ops into later steps than its peers'. Ops of different
 * steps are therefore partners too, but only on the evidence of several ends that coincide. */
static int64_t cost_of(const Job *job, const Sequence *first, const Sequence *second,
                       Alignment *alignment)
{
    enum { LEAST_SAMPLES = 4 };
    int64_t cost = score_shift(job, first, second, false, alignment);
    if (alignment->samples == min_size(SAMPLES, first->ops.count))
        return cost;
    Alignment slipped = {.shift = alignment->shift};
    int64_t slipped_cost = score_shift(job, first, second, true, &slipped);
    if (slipped_cost >= cost || slipped.samples < LEAST_SAMPLES || slipped.error > 2 * COINCIDENT)
        return cost;
    *alignment = slipped;
    return slipped_cost;
}

static Alignment align_shorter_first(const Job *job, const Sequence *first, const Sequence *second)
{
    Alignment best = {0};
    int64_t least = cost_of(job, first, second, &best);
    if (least <= COINCIDENT / 4 || (least <= COINCIDENT && first->ops.count == second->ops.count &&
                                    first->ops.items->number == second->ops.items->number))
        return best;
    least = least == INT64_MAX ? least : least / 2; /* another shift must be clearly better */
    int64_t centres[] = {(int64_t)second->ops.items->number - first->ops.items->number,
                         (int64_t)VEC_LAST(second->ops).number - VEC_LAST(first->ops).number};
    for (int64_t away = 0; away <= INT64_C(2) * NEARBY_SHIFTS; away++) {
        for (size_t i = 0; i < (centres[0] == centres[1] ? 1U : 2U); i++) {
            Alignment tried = {.shift = centres[i] + (away % 2 ? (away + 1) / 2 : -away / 2)};
            int64_t cost = tried.shift ? cost_of(job, first, second, &tried) : INT64_MAX;
            if (cost < least) {
                least = cost;
                best = tried;
            }
        }
    }
    return best;
}

Alignment sequence_align(const Job *job, const Sequence *first, const Sequence *second)
{
    if (!first->ops.count || !second->ops.count)
        return (Alignment){0};
    if (first->ops.count < second->ops.count)
        return align_shorter_first(job, first, second);
    Alignment reversed =
        align_shorter_first(job, second, first); // NOLINT(readability-suspicious-call-argument)
    reversed.shift = -reversed.shift;
    reversed.offset = -reversed.offset;
    return reversed;
}

static size_t coincidences(const Job *job, const Sequence *first, const Sequence *second,
                           int64_t offset)
{
    size_t count = 0;
    size_t next = 0;
    for (size_t i = 0; i < min_size(first->ops.count, 4 * (size_t)SAMPLES); i++) {
        int64_t end = op_at(job, first, i)->end + offset;
        while (next < second->ops.count && op_at(job, second, next)->end < end - COINCIDENT)
            next++;
        count += next < second->ops.count && op_at(job, second, next)->end <= end + COINCIDENT &&
                 same_exchange(job, (OpRef){first->rank, first->ops.items[i].op},
                               (OpRef){second->rank, second->ops.items[next].op});
    }
    return count;
}

Alignment sequence_vote(const Job *job, const Sequence *first, const Sequence *second)
{
    enum { LEADING_OPS = 4, LEAST_VOTES = 2 };
    Alignment best = {.error = COINCIDENT};
    for (size_t i = 0; i < min_size(first->ops.count, LEADING_OPS); i++) {
        for (size_t j = 0; j < min_size(second->ops.count, 2 * (size_t)LEADING_OPS); j++) {
            int64_t offset = op_at(job, second, j)->end - op_at(job, first, i)->end;
            size_t votes = coincidences(job, first, second, offset);
            if (votes >= LEAST_VOTES && votes > best.samples) {
                best.samples = votes;
                best.offset = offset;
            }
        }
    }
    return best;
}
