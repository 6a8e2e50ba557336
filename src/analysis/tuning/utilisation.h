/* How much of the chip a job uses: FLOPs against the peak, and memory against the capacity. */
#ifndef RANKSCOPE_ANALYSIS_TUNING_UTILISATION_H
#define RANKSCOPE_ANALYSIS_TUNING_UTILISATION_H

#include "analysis/job/job.h"

/* Some kernels, summed. Times are nanoseconds. All zero is an empty sum. */
typedef struct {
    double flops;
    double time_at_peak;       /* what they would take; but for */
    double flops_without_peak; /* those of a chip or dtype whose peak is not known */
    double kernel_time, formula_time;
    double unknown_math_time; /* of matmuls, attention and convolutions that have no formula */
} MathSum;

void math_add_total(MathSum *sum, const Job *job, const Rank *rank, const OpTotal *total);
/* Adds no time. */
void math_add_flops(MathSum *sum, const Job *job, const Rank *rank, Precision precision,
                    double flops);
void math_add_sum(MathSum *sum, const MathSum *other, double weight);

/* Over a time. NAN if most of the math has no formula, and for the second, without a peak. */
double math_tflops(const MathSum *sum, double time);
double math_utilisation(const MathSum *sum, double time);
/* Whether enough math has no formula to make those figures lower bounds. */
bool math_is_partial(const MathSum *sum);
/* Of the kernel time; NAN without any. */
double math_share_without_formula(const MathSum *sum);

/* A rank's kernels in one step, or for NONE in its mean step. */
MathSum rank_math(const Job *job, RankStepRef own);
/* The time that rates are taken over: the step, or the device's work in it if that is longer. */
double rated_time(const Breakdown *time);

typedef struct {
    MathSum math; /* of the mean rank that has ops, in a step */
    double time;  /* rated_time of that rank */
    size_t rank_count;
} JobMath;

JobMath job_math(const Job *job);
/* Sentences on the job's rate and what it leaves out, or on why it is unknown. */
void job_math_describe(const Job *job, const JobMath *math, Text *text);

/* The most bytes allocated in a step, or for NONE in any counted step. UNKNOWN until its memory
 * records are read. */
int64_t rank_peak_memory(const Job *job, RankStepRef own);
/* UNKNOWN if the capture does not say. */
int64_t rank_memory_capacity(const Rank *rank);
/* The rank with the highest peak, or NONE. */
uint32_t job_fullest_rank(const Job *job);
/* "51.0 GiB of 64.0 GiB (rank 3)"; nothing if it is unknown. */
void job_memory_describe(const Job *job, Text *text);

#endif
