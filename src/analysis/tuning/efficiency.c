#include "analysis/tuning/efficiency.h"

#include "analysis/advisor/costs.h"
#include "analysis/job/phases.h"

#include <math.h>

/* Nanoseconds a step, summed over the ranks that have a time split. */
typedef struct {
    double ranks;
    double compute, wait, bubble, barriers;
    double transfer, transfer_by_role[ROLE_COUNT];
} Split;

static void add_rank(const Job *job, const Rank *rank, Split *split)
{
    const Digest *digest = rank->digest;
    const int64_t *mean = rank->mean.of;
    double steps = rank_step_count(job, rank);
    int64_t wait = max64(0, mean[METRIC_EXPOSED_WAIT]);
    split->ranks++;
    split->compute += (double)mean[METRIC_COMPUTING];
    split->wait += (double)wait;
    split->transfer += (double)max64(0, max64(0, mean[METRIC_EXPOSED]) - wait);
    for (OpRef ref = {rank_index(job, rank), 0}; ref.op < digest->comm.ops.count; ref.op++) {
        const CommOp *op = job_op(job, ref);
        if (job_step(job, rank, op->step)->step_index != NONE && expand(op->exposed) > 0)
            split->transfer_by_role[job_op_group(job, ref)->role] +=
                (double)(expand(op->exposed) - op_exposed_wait(job, ref)) / steps;
    }
    for (size_t step = 0; job->barriers.count && step < job->step_ids.count; step++) {
        Stretch stretch = job_stretch(job, rank_index(job, rank), step);
        for (uint32_t i = stretch.first; i < stretch.end; i++)
            split->barriers +=
                (double)beat_wait(job, rank, &digest->beats.items[i]) / (double)job->step_ids.count;
    }
}

/* The bubble is the wait for other stages that remains with no straggler. */
static Split split_of(const Job *job, const Verdict *verdict)
{
    Split split = {0};
    int64_t *bubbles =
        job->stage_count > 1
            ? replay_stage_waits(job, verdict->mending.beats ? &verdict->mending : NULL)
            : NULL;
    VEC_EACH (rank, job->ranks) {
        if (!is_known(rank->mean.of[METRIC_COMPUTING]))
            continue;
        add_rank(job, rank, &split);
        split.bubble += bubbles ? (double)bubbles[rank_index(job, rank)] : 0;
    }
    split.bubble = fmin(split.bubble, split.wait);
    free(bubbles);
    return split;
}

static void add_part(Efficiency *efficiency, PartKind kind, const char *name, double time)
{
    if (time >= 1)
        VEC_PUSH(efficiency->parts,
                 (StepPart){.kind = kind, .name = intern(name), .time = (int64_t)time});
}

/* Kernels can overlap, so each kind gets its share of the time in which any runs. */
static void add_compute(Efficiency *efficiency, double compute)
{
    const MathSum *sum = &efficiency->math.math;
    if (isnan(math_tflops(sum, 1))) {
        add_part(efficiency, PART_KERNELS, "kernels", compute);
        return;
    }
    double math = compute * sum->formula_time / sum->kernel_time;
    if (isnan(math_utilisation(sum, 1))) {
        add_part(efficiency, PART_MATH, "math kernels", math);
    } else {
        add_part(efficiency, PART_MATH_AT_PEAK, "math at peak", fmin(math, sum->time_at_peak));
        add_part(efficiency, PART_SLOW_MATH, "slow math kernels", math - sum->time_at_peak);
    }
    add_part(efficiency, PART_OTHER_KERNELS, "other kernels", compute - math);
}

/* Dimensions under a thousandth of the step are listed with the groups of unknown purpose. */
static void add_transfers(Efficiency *efficiency, const Split *split, double time, double step)
{
    double whole = 0;
    double rest = time;
    for (GroupRole role = 0; role < ROLE_COUNT; role++)
        whole += split->transfer_by_role[role];
    for (GroupRole role = 0; role < ROLE_COUNT; role++) {
        double own = time * split->transfer_by_role[role] / whole;
        if (role != ROLE_UNKNOWN && own >= step / 1000) {
            add_part(efficiency, PART_TRANSFER,
                     str_text(intern_format("%s transfer", role_name(role))), own);
            rest -= own;
        }
    }
    add_part(efficiency, PART_TRANSFER, "other transfer", rest);
}

Efficiency efficiency_find(const Job *job, const Verdict *verdict)
{
    Efficiency efficiency = {.math = job_math(job)};
    if (job->step_time <= 0)
        return efficiency;
    Split split = split_of(job, verdict);
    if (!(split.ranks > 0)) {
        add_part(&efficiency, PART_UNKNOWN, "unknown", (double)job->step_time);
        return efficiency;
    }
    /* Where steps overlap on the device, their parts are longer than the step. */
    double busy = split.compute + split.transfer + split.wait;
    double scale = fmin(1 / split.ranks, (double)job->step_time / busy);
    add_compute(&efficiency, split.compute * scale);
    add_transfers(&efficiency, &split, split.transfer * scale, (double)job->step_time);
    add_part(&efficiency, PART_BUBBLE, "bubble", split.bubble * scale);
    double barriers = fmin(split.barriers * scale, (double)job->step_time - busy * scale);
    add_part(&efficiency, PART_STRAGGLERS, "stragglers",
             (split.wait - split.bubble) * scale + barriers);
    int64_t rest = job->step_time;
    VEC_EACH (part, efficiency.parts)
        rest -= part->time;
    add_part(&efficiency, PART_HOST, "host", (double)rest);
    return efficiency;
}

const char *part_meaning(PartKind kind)
{
    static const char *const meanings[] = {
        [PART_MATH_AT_PEAK] =
            "What matmuls, attention and convolutions would take at the chip's peak",
        [PART_SLOW_MATH] = "What those kernels take beyond that",
        [PART_MATH] = "Matmuls, attention and convolutions",
        [PART_OTHER_KERNELS] = "Kernels with no FLOPs formula, such as norms and the optimizer",
        [PART_KERNELS] = "All kernels",
        [PART_TRANSFER] = "Communication that no kernel hides, without the waits for peers",
        [PART_BUBBLE] = "Waiting for other pipeline stages, even with no straggler",
        [PART_STRAGGLERS] = "All other waiting for ranks that arrive later",
        [PART_HOST] = "The device is idle, or only copies memory",
        [PART_UNKNOWN] = "The capture does not say where the time goes"};
    return meanings[kind];
}

FindingSet top_findings(const Findings *findings)
{
    enum { TOP = 3 };
    FindingSet set = 0;
    for (size_t i = 0; i < min_size(TOP, findings->list.count) && findings->list.items[i].cost > 0;
         i++)
        set |= UINT64_C(1) << i;
    return set;
}

Prospect prospect_of(const Job *job, const Verdict *verdict, const Findings *findings,
                     FindingSet fixed)
{
    enum { HOURS_A_DAY = 24 };
    const Finding *chosen[CHOOSABLE_FINDINGS];
    Prospect prospect = {0};
    for (size_t i = 0; i < min_size(CHOOSABLE_FINDINGS, findings->list.count); i++)
        if (fixed >> i & 1)
            chosen[prospect.count++] = &findings->list.items[i];
    prospect.saving = prospect.count ? saving_together(job, verdict, chosen, prospect.count) : 0;
    prospect.step_time = job->step_time - prospect.saving;
    prospect.card_hours = (double)(job->ranks.count + job->missing.count) * HOURS_A_DAY *
                          ratio_of(prospect.saving, job->step_time);
    return prospect;
}

void prospect_describe(const Job *job, const Prospect *prospect, Text *text)
{
    text_addf(text, "%s would take %s instead of %s (%s less). That frees %s card-hours a day.",
              is_known(job->step_ids.items[0]) ? "a step" : "this work",
              duration_text(prospect->step_time).text, duration_text(job->step_time).text,
              percent_text(ratio_of(prospect->saving, job->step_time)).text,
              real_text(prospect->card_hours).text);
}

void top_findings_describe(const Job *job, const Prospect *prospect, Text *text)
{
    if (prospect->count == 1)
        text_add(text, "With the top finding fixed, ");
    else if (prospect->count)
        text_addf(text, "With the top %zu findings fixed together, ", prospect->count);
    if (prospect->count)
        prospect_describe(job, prospect, text);
}
