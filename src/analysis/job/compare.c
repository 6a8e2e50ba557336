#include "analysis/job/compare.h"

#include "analysis/job/phases.h"
#include "base/key_index.h"

#include <math.h>

/* Runs of one kernel differ by this much whatever its own spread says. */
static const double least_noise = 0.02, most_noise = 0.2;
/* A benchmark also fills its inputs. */
static const double lone_share = 0.8;

void side_add(Side *side, uint32_t rank, bool all_steps, int64_t step_id)
{
    uint32_t step = all_steps ? NONE : rank_find_step(&side->job->ranks.items[rank], step_id);
    if (all_steps || step != NONE)
        VEC_PUSH(side->samples, (RankStepRef){rank, step});
}

/* The `nth` of at most MEDIAN_SAMPLES positions spread over `count`, which leave out `own`. */
static size_t spread(size_t nth, size_t count, size_t own)
{
    size_t position = nth * (count - 1) / min_size(count - 1, MEDIAN_SAMPLES);
    return position + (position >= own);
}

Side side_of_peers(const Job *job, uint32_t rank, bool all_steps, int64_t step_id)
{
    Side side = {.job = job, .by_median = true};
    const Indices *stage = &job->stages[job->ranks.items[rank].stage];
    bool alone = stage->count < 2;
    size_t count = alone ? job->ranks.count : stage->count;
    size_t own = alone ? rank : 0;
    while (!alone && stage->items[own] != rank)
        own++;
    for (size_t i = 0; i < min_size(count - 1, MEDIAN_SAMPLES); i++)
        side_add(&side,
                 alone ? (uint32_t)spread(i, count, own) : stage->items[spread(i, count, own)],
                 all_steps, step_id);
    return side;
}

Side side_of_other_steps(const Job *job, uint32_t rank, uint32_t step)
{
    Side side = {.job = job, .by_median = true};
    const Digest *digest = job->ranks.items[rank].digest;
    for (size_t i = 0; i < min_size(digest->steps.count - 1, MEDIAN_SAMPLES); i++) {
        size_t other = spread(i, digest->steps.count, step);
        if (is_counted(digest, &digest->steps.items[other]))
            VEC_PUSH(side.samples, (RankStepRef){rank, (uint32_t)other});
    }
    return side;
}

static Breakdown side_time(const Side *side)
{
    Breakdown time = breakdown_unknown();
    int64_t *values = NEW(int64_t, side->samples.count);
    for (Metric figure = 0; figure < METRIC_COUNT; figure++) {
        size_t count = 0;
        int64_t sum = 0;
        VEC_EACH (sample, side->samples) {
            const Rank *rank = &side->job->ranks.items[sample->rank];
            int64_t value = (sample->step == NONE ? &rank->mean
                                                  : &job_step(side->job, rank, sample->step)->time)
                                ->of[figure];
            if (is_known(value)) {
                values[count++] = value;
                sum += value;
            }
        }
        if (count)
            time.of[figure] = side->by_median ? median(values, count) : sum / (int64_t)count;
    }
    free(values);
    return time;
}

typedef struct {
    double count, total, squares;
} Amount;

/* One op at one shape. */
typedef struct {
    const OpTotal *example;
    Amount amounts[2][MEDIAN_SAMPLES]; /* per side and sample; a mean uses the first alone */
} Entry;

typedef struct {
    KeyIndex keys;
    VEC(Entry) entries;
    bool by_family;
    Str lone_kernels[2]; /* per side, if both have one */
} Tally;

static Str label_in(const Tally *tally, const OpTotal *total)
{
    if (tally->lone_kernels[0])
        return tally->lone_kernels[0];
    return tally->by_family ? total_family(total) : total_label(total);
}

static void tally_sample(Tally *tally, const Side *side, size_t which, size_t position)
{
    RankStepRef sample = side->samples.items[position];
    const Rank *rank = &side->job->ranks.items[sample.rank];
    double steps = sample.step == NONE ? rank_step_count(side->job, rank) : 1;
    steps *= side->span > 0 ? side->span : 1;
    double weight = 1 / (steps * (side->by_median ? 1 : (double)side->samples.count));
    VEC_EACH (total, rank->digest->totals) {
        if (sample.step == NONE ? job_step(side->job, rank, total->step)->step_index == NONE
                                : total->step != sample.step)
            continue;
        if (tally->lone_kernels[which] && total_label(total) != tally->lone_kernels[which])
            continue;
        if (side->with_size && !shapes_have_size(total->shapes, side->with_size))
            continue;
        Str key[] = {label_in(tally, total), tally->by_family ? 0 : total->shapes};
        uint32_t index = key_index_add(&tally->keys, key, sizeof key);
        if (index == tally->entries.count)
            VEC_PUSH(tally->entries, (Entry){.example = total});
        Amount *amount =
            &tally->entries.items[index].amounts[which][side->by_median ? position : 0];
        amount->count += weight * total->count;
        amount->total += weight * (double)total->total;
        amount->squares += weight * total->squares;
    }
}

static Amount typical(const Side *side, const Amount *amounts)
{
    if (!side->by_median)
        return amounts[0];
    SortKey order[MEDIAN_SAMPLES];
    for (size_t i = 0; i < side->samples.count; i++)
        order[i] = (SortKey){rounded(amounts[i].total), i};
    sort_keys(order, side->samples.count);
    return amounts[order[(side->samples.count - 1) / 2].index];
}

/* Until the last step, `noise` holds a variance. */
static void add_entry(OpDelta *delta, Amount own, Amount base)
{
    delta->count += own.count;
    delta->total += own.total;
    delta->base_count += base.count;
    delta->base_total += base.total;
    if (own.count <= 0 || base.count <= 0)
        return;
    double base_mean = base.total / base.count;
    delta->slower += fmin(own.count, base.count) * (own.total / own.count - base_mean);
    delta->noise +=
        fmax(0, base.squares / base.count - base_mean * base_mean) * (own.count + base.count);
}

static void finish_delta(OpDelta *delta)
{
    double added = delta->count - delta->base_count;
    double mean =
        delta->base_count > 0 ? delta->base_total / delta->base_count : delta->total / delta->count;
    delta->more_calls = added * mean;
    delta->other_shapes = delta->total - delta->base_total - delta->more_calls - delta->slower;
    /* Unlike calls under one name (collectives, or kernels with no shapes) overstate the spread. */
    delta->noise = fmin(fmax(3 * sqrt(delta->noise), least_noise * delta->base_total),
                        most_noise * delta->base_total);
}

static bool side_has(const Side *side, Content content)
{
    VEC_EACH (sample, side->samples)
        if (!(side->job->ranks.items[sample->rank].digest->identity.content & content))
            return false;
    return side->samples.count;
}

Str lone_kernel(const Job *job)
{
    if (!job_is_one_device(job))
        return 0;
    IdMap times = {0};
    Str longest = 0;
    int64_t all = 0;
    VEC_EACH (total, job_digest(job, 0)->totals) {
        if (total->kind != OP_COMPUTE ||
            job_step(job, job->ranks.items, total->step)->step_index == NONE)
            continue;
        if (!id_map_find(&times, total_label(total)))
            id_map_put(&times, total_label(total), 0);
        int64_t time = *id_map_find(&times, total_label(total)) += total->total;
        longest = time > id_map_get(&times, longest) ? total_label(total) : longest;
        all += total->total;
    }
    bool is_alone = ratio_of(id_map_get(&times, longest), all) >= lone_share;
    id_map_free(&times);
    return is_alone ? longest : 0;
}

static void scale_to_one_call(Tally *tally, size_t which)
{
    double calls = 0;
    VEC_EACH (entry, tally->entries)
        calls += entry->amounts[which]->count;
    for (size_t i = 0; calls > 0 && i < tally->entries.count; i++) {
        Amount *amount = tally->entries.items[i].amounts[which];
        *amount = (Amount){amount->count / calls, amount->total / calls, amount->squares / calls};
    }
}

Comparison compare_sides(const Side *side, const Side *base)
{
    Comparison comparison = {.time = side_time(side), .base_time = side_time(base)};
    comparison.has_shapes = side_has(side, HAS_KERNEL_INFO) && side_has(base, HAS_KERNEL_INFO);
    if (!side_has(side, HAS_OPS) || !side_has(base, HAS_OPS))
        return comparison;
    Tally tally = {.by_family = differ_in_platform(side, base)};
    comparison.per_call =
        side->job != base->job && lone_kernel(side->job) && lone_kernel(base->job);
    if (comparison.per_call) {
        tally.lone_kernels[0] = lone_kernel(side->job);
        tally.lone_kernels[1] = lone_kernel(base->job);
        comparison.time = comparison.base_time = breakdown_unknown();
    }
    comparison.has_shapes &= !tally.by_family;
    for (size_t i = 0; i < side->samples.count; i++)
        tally_sample(&tally, side, 0, i);
    for (size_t i = 0; i < base->samples.count; i++)
        tally_sample(&tally, base, 1, i);
    for (size_t which = 0; comparison.per_call && which < COUNT_OF(tally.lone_kernels); which++)
        scale_to_one_call(&tally, which);
    KeyIndex labels = {0};
    VEC_EACH (entry, tally.entries) {
        Amount own = typical(side, entry->amounts[0]);
        Amount other = typical(base, entry->amounts[1]);
        if (own.count <= 0 && other.count <= 0)
            continue;
        Str label = label_in(&tally, entry->example);
        uint32_t index = key_index_add(&labels, &label, sizeof label);
        if (index == comparison.ops.count)
            VEC_PUSH(comparison.ops, (OpDelta){.label = label,
                                               .example = entry->example->name,
                                               .kind = entry->example->kind,
                                               .family = entry->example->family});
        add_entry(&comparison.ops.items[index], own, other);
    }
    VEC_EACH (delta, comparison.ops)
        finish_delta(delta);
    key_index_free(&labels);
    key_index_free(&tally.keys);
    VEC_FREE(tally.entries);
    return comparison;
}

PeerRuns *peer_runs(const Job *job, uint32_t rank, const Profile *profile)
{
    KeyIndex keys = {0};
    uint32_t *key_of = NEW(uint32_t, profile->kernels.count);
    for (size_t i = 0; i < profile->kernels.count; i++) {
        Str key[] = {profile->kernels.items[i].name, profile->kernels.items[i].in.shapes};
        key_of[i] = key_index_add(&keys, key, sizeof key);
    }
    PeerRuns *runs = NEW(PeerRuns, profile->kernels.count);
    Side peers = side_of_peers(job, rank, true, UNKNOWN);
    VEC_EACH (peer, peers.samples) {
        VEC_EACH (total, job->ranks.items[peer->rank].digest->totals) {
            Str key[] = {total->name, total->shapes};
            uint32_t index = key_index_find(&keys, key, sizeof key);
            PeerRuns *sum = index == NONE ? NULL : &runs[index];
            if (sum)
                *sum = (PeerRuns){.count = sum->count + total->count,
                                  .total = sum->total + total->total,
                                  .min = sum->count ? min64(sum->min, total->min) : total->min,
                                  .max = max64(sum->max, total->max)};
        }
    }
    /* A kernel's key is never above its index, so the sums can be spread in place. */
    for (size_t i = profile->kernels.count; i--;)
        runs[i] = runs[key_of[i]];
    VEC_FREE(peers.samples);
    key_index_free(&keys);
    free(key_of);
    return runs;
}

int64_t exposed_transfer(const Breakdown *time)
{
    return is_known(time->of[METRIC_EXPOSED_WAIT])
               ? time->of[METRIC_EXPOSED] - time->of[METRIC_EXPOSED_WAIT]
               : time->of[METRIC_EXPOSED];
}

const char *delta_reason(double more_calls, double other_shapes, double slower, bool has_shapes)
{
    double sign = more_calls + other_shapes + slower < 0 ? -1 : 1;
    if (sign * more_calls >= fmax(sign * other_shapes, sign * slower))
        return sign > 0 ? "more calls" : "fewer calls";
    if (sign * other_shapes > sign * slower)
        return "other shapes";
    if (!has_shapes)
        return sign > 0 ? "slower, shapes unknown" : "faster, shapes unknown";
    return sign > 0 ? "slower at the same shape" : "faster at the same shape";
}

Yardstick yardstick_new(const Job *job, uint32_t rank, const Profile *profile)
{
    Yardstick yardstick = {.job = job, .rank = rank, .runs = peer_runs(job, rank, profile)};
    Side peers = side_of_peers(job, rank, true, UNKNOWN);
    bool has_peers = job->stages[job->ranks.items[rank].stage].count > 1;
    for (size_t i = 0; i < MEDIAN_SAMPLES; i++)
        yardstick.peers[i] =
            has_peers && i < peers.samples.count ? peers.samples.items[i].rank : NONE;
    VEC_FREE(peers.samples);
    return yardstick;
}

static PeerRuns counterparts_of(const Yardstick *yardstick, const Op *op)
{
    PeerRuns runs = {0};
    for (size_t i = 0; i < MEDIAN_SAMPLES && yardstick->peers[i] != NONE; i++) {
        const CommOp *other =
            counterpart_of(yardstick->job, (OpRef){yardstick->rank, op->info}, yardstick->peers[i]);
        runs.total += other ? other->end - other->start : 0;
        runs.count += other != NULL;
    }
    return runs;
}

int64_t op_versus_peers(const Yardstick *yardstick, const DeviceTrace *trace, const Op *op)
{
    const Kernel *kernel = op_kernel(trace, op);
    PeerRuns runs = kernel ? yardstick->runs[op->info] : counterparts_of(yardstick, op);
    /* With no shapes, one name can stand for unlike work, whose mean is no yardstick. */
    bool alike = !kernel || kernel->in.shapes || runs.max <= 2 * runs.min;
    return runs.count && alike ? op_duration(op) - runs.total / runs.count : UNKNOWN;
}
