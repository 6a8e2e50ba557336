#include "analysis/tuning/utilisation.h"

#include <math.h>

/* A part this small changes no figure that is shown. */
static const double slight_share = 0.01;
static const double flops_per_ns_in_tflops = 1e3;

void math_add_flops(MathSum *sum, const Job *job, const Rank *rank, Precision precision,
                    double flops)
{
    double peak = job->peak_tflops > 0 ? job->peak_tflops
                                       : rank->digest->identity.limits.peak_tflops[precision];
    sum->flops += flops;
    if (peak > 0)
        sum->time_at_peak += flops / (peak * flops_per_ns_in_tflops);
    else
        sum->flops_without_peak += flops;
}

void math_add_total(MathSum *sum, const Job *job, const Rank *rank, const OpTotal *total)
{
    double time = (double)total->total;
    if (total->kind != OP_COMPUTE || total->family == KERNEL_COLLECTIVE)
        return;
    sum->kernel_time += time;
    if (total->flops > 0)
        sum->formula_time += time;
    else if (is_math_family(total->family))
        sum->unknown_math_time += time;
    math_add_flops(sum, job, rank, total->precision, total->flops);
}

void math_add_sum(MathSum *sum, const MathSum *other, double weight)
{
    sum->flops += weight * other->flops;
    sum->time_at_peak += weight * other->time_at_peak;
    sum->flops_without_peak += weight * other->flops_without_peak;
    sum->kernel_time += weight * other->kernel_time;
    sum->formula_time += weight * other->formula_time;
    sum->unknown_math_time += weight * other->unknown_math_time;
}

double math_tflops(const MathSum *sum, double time)
{
    return sum->formula_time > sum->unknown_math_time && time > 0
               ? sum->flops / time / flops_per_ns_in_tflops
               : (double)NAN;
}

double math_utilisation(const MathSum *sum, double time)
{
    return !isnan(math_tflops(sum, time)) && sum->flops_without_peak < slight_share * sum->flops
               ? sum->time_at_peak / time
               : (double)NAN;
}

bool math_is_partial(const MathSum *sum)
{
    return sum->unknown_math_time > slight_share * sum->formula_time;
}

double math_share_without_formula(const MathSum *sum)
{
    return sum->kernel_time > 0 ? fmax(0, 1 - sum->formula_time / sum->kernel_time) : (double)NAN;
}

/* Totals are by step. */
static const OpTotal *first_total_of(const Digest *digest, uint32_t step)
{
    size_t low = 0;
    for (size_t high = digest->totals.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (digest->totals.items[middle].step < step)
            low = middle + 1;
        else
            high = middle;
    }
    return digest->totals.items + low;
}

MathSum rank_math(const Job *job, RankStepRef own)
{
    const Rank *rank = &job->ranks.items[own.rank];
    const Digest *digest = rank->digest;
    MathSum sum = {0};
    if (!digest->totals.count)
        return sum;
    const OpTotal *end = first_total_of(digest, own.step == NONE ? NONE : own.step + 1);
    for (const OpTotal *total = first_total_of(digest, own.step == NONE ? 0 : own.step);
         total < end; total++)
        if (own.step != NONE || job_step(job, rank, total->step)->step_index != NONE)
            math_add_total(&sum, job, rank, total);
    double steps = own.step == NONE ? rank_step_count(job, rank) : 1;
    MathSum mean = {0};
    math_add_sum(&mean, &sum, steps > 0 ? 1 / steps : 0);
    return mean;
}

double rated_time(const Breakdown *time)
{
    return (double)max64(time->of[METRIC_STEP],
                         max64(0, time->of[METRIC_COMPUTING]) + max64(0, time->of[METRIC_EXPOSED]));
}

JobMath job_math(const Job *job)
{
    JobMath sum = {0};
    VEC_EACH (rank, job->ranks) {
        MathSum own = rank_math(job, (RankStepRef){rank_index(job, rank), NONE});
        if (own.kernel_time <= 0)
            continue;
        math_add_sum(&sum.math, &own, 1);
        sum.time += rated_time(&rank->mean);
        sum.rank_count++;
    }
    JobMath mean = {.rank_count = sum.rank_count};
    if (sum.rank_count) {
        math_add_sum(&mean.math, &sum.math, 1 / (double)sum.rank_count);
        mean.time = sum.time / (double)sum.rank_count;
    }
    return mean;
}

void job_math_describe(const Job *job, const JobMath *math, Text *text)
{
    const MathSum *sum = &math->math;
    double tflops = math_tflops(sum, math->time);
    double share = math_utilisation(sum, math->time);
    if (isnan(tflops)) {
        text_addf(text, "FLOPs are unknown. %s",
                  !job_has(job, HAS_OPS | HAS_KERNEL_INFO) && sum->flops <= 0
                      ? job_content_advice(job, HAS_OPS | HAS_KERNEL_INFO)
                  : sum->unknown_math_time > 0
                      ? "Most matmul and attention kernels have no shapes that a formula can use."
                      : "No matmul, attention or convolution was found.");
        return;
    }
    text_addf(text, "A device does %s%s TFLOP/s", math_is_partial(sum) ? "at least " : "",
              real_text(tflops).text);
    if (math->rank_count < job->ranks.count)
        text_addf(text, " (from %zu of %zu ranks)", math->rank_count, job->ranks.count);
    if (isnan(share))
        text_add(text,
                 ". The chip's peak for this dtype is not known; give it with --peak-tflops.");
    else
        text_addf(text, ", %s of its peak. Recomputation counts as work, so this is %s.",
                  percent_text(share).text,
                  math_is_partial(sum) ? "hardware utilisation"
                                       : "hardware utilisation, and MFU is at most this");
    text_addf(text, " %s of kernel time has no formula",
              percent_text(math_share_without_formula(sum)).text);
    if (math_is_partial(sum))
        text_addf(text, ", including %s in matmul, attention or convolution",
                  percent_text(sum->unknown_math_time / sum->kernel_time).text);
    text_add(text, ".");
}

int64_t rank_peak_memory(const Job *job, RankStepRef own)
{
    const Rank *rank = &job->ranks.items[own.rank];
    const CaptureFile *file = rank->file;
    const MemoryPeaks *all =
        file->rules_have_run ? &file->rank_findings.memory_peaks : &file->memory_peaks;
    if (!all->count)
        return UNKNOWN;
    const int64_t *peaks = all->items;
    for (size_t i = 0; i < rank->trace_index; i++)
        peaks += file->digests.items[i].steps.count;
    int64_t most = own.step == NONE ? UNKNOWN : peaks[own.step];
    for (size_t i = 0; own.step == NONE && i < rank->digest->steps.count; i++)
        if (job_step(job, rank, i)->step_index != NONE)
            most = max64(most, peaks[i]);
    return most;
}

int64_t rank_memory_capacity(const Rank *rank)
{
    int64_t bytes = rank->digest->identity.limits.memory_bytes;
    return bytes ? bytes : UNKNOWN;
}

uint32_t job_fullest_rank(const Job *job)
{
    uint32_t fullest = NONE;
    int64_t most = UNKNOWN;
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        int64_t peak = rank_peak_memory(job, (RankStepRef){rank, NONE});
        fullest = peak > most ? rank : fullest;
        most = max64(most, peak);
    }
    return fullest;
}

void job_memory_describe(const Job *job, Text *text)
{
    uint32_t index = job_fullest_rank(job);
    if (index == NONE)
        return;
    const Rank *rank = &job->ranks.items[index];
    text_add(text, bytes_text(rank_peak_memory(job, (RankStepRef){index, NONE})).text);
    if (is_known(rank_memory_capacity(rank)))
        text_addf(text, " of %s", bytes_text(rank_memory_capacity(rank)).text);
    if (job->ranks.count > 1)
        text_addf(text, " (rank %d)", rank->id);
}
