/* What a normal rank does, and making a rank do the same. */
#include "analysis/blame/blame.h"

#include <math.h>

/* Whole hosts and replicas go wrong together, so up to two thirds of the peers may be slow:
 * normal is the value a third of the way up. The spread is taken from below it, likewise. */
static int64_t lower_third(int64_t *values, size_t count, double *deviation)
{
    int64_t third = select_nth(values, count, (count - 1) / 3);
    *deviation = (double)(third - select_nth(values, count, (count - 1) / 12));
    return third;
}

typedef struct {
    double least, most; /* shares of the normal value */
} Margins;

/* Idle time follows the host's scheduler, and healthy ranks differ by a good part of it. */
static const Margins compute_margins = {0.025, 0.07}, idle_margins = {0.3, 1};

/* `work` lists each rank's host and value. One host can hold nearly all of a stage, so the hosts
 * vote too, and win if they set the bar clearly lower. */
static int64_t normal_value(SortKey *work, size_t count, Margins margins, int64_t *margin)
{
    static const double deviations = 4.5;
    int64_t *values = NEW(int64_t, count);
    int64_t *by_host = NEW(int64_t, count);
    size_t hosts = 0;
    double deviation = 0;
    sort_keys(work, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && work[end].key == work[first].key; end++)
            values[end] = (int64_t)work[end].index;
        by_host[hosts++] = median(values + first, end - first);
    }
    int64_t voted = lower_third(by_host, hosts, &deviation);
    int64_t normal = lower_third(values, count, &deviation);
    if ((double)(normal - voted) > margins.most * (double)voted)
        normal = voted;
    *margin = rounded(fmin(fmax(deviations * deviation, margins.least * (double)normal),
                           margins.most * (double)normal));
    free(values);
    free(by_host);
    return normal;
}

static void find_normal(const Job *job, const Sample *samples, size_t count, Normal *normal)
{
    SortKey *order = NEW(SortKey, count);
    for (int idle = 0; idle < 2; idle++) {
        for (size_t i = 0; i < count; i++) {
            const Rank *rank = &job->ranks.items[samples[i].rank];
            const RankStep *step = job_step(job, rank, samples[i].step);
            order[i] = (SortKey){rank->host, (size_t)max64(0, idle ? step->idle : step->compute)};
        }
        if (idle)
            normal->idle = normal_value(order, count, idle_margins, &normal->idle_margin);
        else
            normal->compute = normal_value(order, count, compute_margins, &normal->compute_margin);
    }
    for (size_t i = 0; i < count; i++) {
        RankStep *step = job_step(job, &job->ranks.items[samples[i].rank], samples[i].step);
        step->excess = step->compute + step->idle - normal->compute - normal->idle;
        order[i] =
            (SortKey){abs64(step->compute - normal->compute) + abs64(step->idle - normal->idle), i};
    }
    sort_keys(order, count);
    normal->all_differ =
        order->key > normal->compute_margin + max64(normal->idle_margin, step_share(job, 0.01));
    normal->runner_up = count > 1 ? samples[order[1].index].rank : NONE;
    for (size_t i = 0; i < min_size(NORMAL_RANKS, (count + 2) / 3); i++)
        if (!i || order[i].key <= order->key + normal->compute_margin + normal->idle_margin)
            normal->examples[normal->example_count++] = samples[order[i].index];
    free(order);
}

static bool counts_differ(int64_t a, int64_t b)
{
    return abs64(a - b) * 50 > max64(a, b);
}

/* Whether two ranks have the same ops, but not in the same steps. */
static bool steps_disagree(const Digest *one, const Digest *other)
{
    bool differ = one->steps.count != other->steps.count;
    for (size_t i = 0; !differ && i < one->steps.count; i++)
        differ = counts_differ(one->steps.items[i].op_count, other->steps.items[i].op_count);
    return differ && (one->identity.content & other->identity.content & HAS_OPS) &&
           digest_op_count(one) == digest_op_count(other);
}

static void even_out(Job *job, Rank *rank)
{
    const Digest *digest = rank->digest;
    RankStep sum = {0};
    int64_t steps = 0;
    for (size_t i = 0; i < digest->steps.count; i++) {
        sum.compute += job_step(job, rank, i)->compute;
        sum.idle += job_step(job, rank, i)->idle;
        steps += is_counted(digest, &digest->steps.items[i]);
    }
    int64_t ops = digest_op_count(digest);
    VEC_EACH (step, digest->steps)
        rank->steps_shifted |=
            steps && is_counted(digest, step) && counts_differ(step->op_count, ops / steps);
    for (size_t i = 0; steps && rank->steps_shifted && i < digest->steps.count; i++) {
        job_step(job, rank, i)->compute = sum.compute / steps;
        job_step(job, rank, i)->idle = sum.idle / steps;
    }
}

/* With no sync at the end of a step, a slow launch thread issues a step's ops during the next
 * ones. Such a rank is judged by its mean step, or it would seem to have more work. */
static void even_out_shifted_steps(Job *job)
{
    bool shifted = false;
    VEC_EACH (rank, job->ranks)
        shifted |= steps_disagree(rank->digest,
                                  job->ranks.items[job->stages[rank->stage].items[0]].digest);
    for (size_t i = 0; shifted && i < job->ranks.count; i++)
        if (job->ranks.items[i].digest->identity.content & HAS_OPS)
            even_out(job, &job->ranks.items[i]);
}

Normals normals_find(Job *job)
{
    typedef VEC(Sample) Samples;
    Normals normals = {NEW(Normal, job->stage_count * job->step_ids.count), job->step_ids.count};
    even_out_shifted_steps(job);
    Samples *by_slot = NEW(Samples, normals.slots);
    for (size_t stage = 0; stage < job->stage_count; stage++) {
        VEC_EACH (index, job->stages[stage]) {
            const Rank *rank = &job->ranks.items[*index];
            for (uint32_t step = 0;
                 rank->digest->comm.ops.count && step < rank->digest->steps.count; step++)
                if (job_step(job, rank, step)->slot != NONE &&
                    (rank->steps_shifted || known(rank->digest->steps.items[step].device_start)))
                    VEC_PUSH(by_slot[job_step(job, rank, step)->slot], (Sample){*index, step});
        }
        for (size_t slot = 0; slot < normals.slots; slot++) {
            if (by_slot[slot].count)
                find_normal(job, by_slot[slot].items, by_slot[slot].count,
                            &normals.of[stage * normals.slots + slot]);
            VEC_FREE(by_slot[slot]);
        }
    }
    free(by_slot);
    return normals;
}

/* A leg is the work from one issue to the next. Peers have the same legs, although other ops may
 * hold them on the way. */
typedef struct {
    const Beat *next, *end;
} Legs;

static Legs legs_of(const Job *job, Sample sample)
{
    const Digest *digest = job->ranks.items[sample.rank].digest;
    const StepDigest *step = &digest->steps.items[sample.step];
    const Beat *first = digest->beats.items + step->first_beat;
    return (Legs){first, first + step->beat_count};
}

static size_t count_legs(Legs legs)
{
    size_t count = 0;
    for (; legs.next < legs.end; legs.next++)
        count += legs.next->kind != BEAT_HOLD;
    return count;
}

static float take_leg(Legs *legs)
{
    float work = 0;
    do
        work += legs->next->compute + legs->next->idle;
    while (legs->next++->kind == BEAT_HOLD);
    return work;
}

void fix_like_peers(const Job *job, const Normals *normals, Sample own, Fix *fix)
{
    const Rank *rank = &job->ranks.items[own.rank];
    const RankStep *step = job_step(job, rank, own.step);
    const Normal *normal = normal_of(normals, rank->stage, step->slot == NONE ? 0 : step->slot);
    Legs legs = legs_of(job, own);
    Legs examples[NORMAL_RANKS];
    size_t count = 0;
    for (size_t i = 0; !normal->all_differ && !rank->steps_shifted && i < normal->example_count;
         i++)
        if (!job->ranks.items[normal->examples[i].rank].steps_shifted &&
            count_legs(legs_of(job, normal->examples[i])) == count_legs(legs))
            examples[count++] = legs_of(job, normal->examples[i]);
    if (!count && normal->example_count) {
        fix_scale_step(job, own, fmax(0, ratio_of(step->compute - normal->compute, step->compute)),
                       fmax(0, ratio_of(step->idle - normal->idle, step->idle)), fix);
    }
    while (count && legs.next < legs.end) {
        const Beat *beat = legs.next;
        float work = take_leg(&legs);
        int64_t usual[NORMAL_RANKS];
        for (size_t i = 0; i < count; i++)
            usual[i] = (int64_t)take_leg(&examples[i]);
        float gain = work - (float)median(usual, count);
        for (; beat < legs.next; beat++) {
            float share =
                work > 0 ? (beat->compute + beat->idle) / work : (float)(beat + 1 == legs.next);
            fix->beats[rank->first_beat + (size_t)(beat - rank->digest->beats.items)] +=
                gain * share;
        }
    }
}

const CommOp *counterpart_of(const Job *job, OpRef ref, uint32_t other_rank)
{
    OpRef other = {other_rank, ref.op};
    bool alike = job->ranks.items[ref.rank].digest->comm.ops.count ==
                     job->ranks.items[other_rank].digest->comm.ops.count &&
                 job_site(job, ref)->kind == job_site(job, other)->kind &&
                 job_op_group(job, ref)->role == job_op_group(job, other)->role;
    return alike ? job_op(job, other) : NULL;
}

void fix_message_sizes(const Job *job, uint32_t rank, uint32_t normal_rank, Fix *fix)
{
    const Rank *own = &job->ranks.items[rank];
    for (OpRef ref = {rank, 0}; ref.op < own->digest->comm.ops.count; ref.op++) {
        const CommOp *op = job_op(job, ref);
        const CommOp *usual = counterpart_of(job, ref, normal_rank);
        if (!usual || message_size(usual) <= 0 || message_size(op) <= message_size(usual) ||
            job_step(job, own, op->step)->slot == NONE)
            continue;
        /* The normal rank's op may cross other links, so its time is no guide. */
        double added = 1 - ratio_of(message_size(usual), message_size(op));
        fix->matches[*job_match_slot(job, ref)] =
            (float)((double)job_match(job, ref)->transfer * added);
    }
}
