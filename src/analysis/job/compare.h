/* One comparison for all cases: a rank against its peers, a step against the others, a run
 * against a baseline. Figures are per rank and step, so the sides may differ in both. */
#ifndef RANKSCOPE_ANALYSIS_JOB_COMPARE_H
#define RANKSCOPE_ANALYSIS_JOB_COMPARE_H

#include "analysis/job/job.h"

/* A median is taken over at most this many peers or steps. */
enum { MEDIAN_SAMPLES = 7 };

typedef struct {
    const Job *job;
    VEC(RankStepRef) samples;
    bool by_median;    /* else by mean */
    double span;       /* of captures without steps: how many steps each counts as; 0 for one */
    int64_t with_size; /* only kernels with an input dimension of this size count; 0 for all */
} Side;

/* Adds a rank at the step with this id, or at all steps if `all_steps`; nothing if it lacks it. */
void side_add(Side *side, uint32_t rank, bool all_steps, int64_t step_id);
/* Some of the other ranks of its stage; of the job, if it is alone there. */
Side side_of_peers(const Job *job, uint32_t rank, bool all_steps, int64_t step_id);
/* Some of the rank's other steps. */
Side side_of_other_steps(const Job *job, uint32_t rank, uint32_t step);

/* Kernels have other names on another platform, so they are then compared by family. */
static inline bool differ_in_platform(const Side *side, const Side *base)
{
    return job_platform(side->job) != job_platform(base->job);
}

/* The label of the kernel that a capture is about: of one device that does not communicate, and
 * nearly all of its kernel time. 0 for any other capture. */
Str lone_kernel(const Job *job);

/* Times are nanoseconds per step. The three parts add up to total - base_total. */
typedef struct {
    Str label;
    Str example;          /* the name of one such op */
    uint8_t kind, family; /* OpKind, KernelFamily */
    double count, base_count;
    double total, base_total;
    double more_calls, other_shapes, slower;
    double noise; /* a difference below this means nothing */
} OpDelta;

typedef struct {
    Breakdown time, base_time;
    VEC(OpDelta) ops; /* none unless both sides have op detail */
    bool has_shapes;  /* on both sides */
    bool per_call;    /* two lone kernels: `ops` has one call of each, and the times are unknown */
} Comparison;

/* The caller frees `ops`. */
Comparison compare_sides(const Side *side, const Side *base);

/* Which of a delta's parts is the largest among those that push the way the whole does. */
const char *delta_reason(double more_calls, double other_shapes, double slower, bool has_shapes);
/* Exposed communication that is no waiting. */
int64_t exposed_transfer(const Breakdown *time);

/* The launches of one kernel on some of a rank's peers; `count` is 0 if they have none. */
typedef struct {
    int64_t count, total, min, max;
} PeerRuns;

/* Per kernel of the profile, for the caller to free. */
PeerRuns *peer_runs(const Job *job, uint32_t rank, const Profile *profile);

/* What a rank's ops are measured against. */
typedef struct {
    const Job *job;
    uint32_t rank;
    uint32_t peers[MEDIAN_SAMPLES]; /* NONE after the last */
    PeerRuns *runs;                 /* as peer_runs gives them */
} Yardstick;

Yardstick yardstick_new(const Job *job, uint32_t rank, const Profile *profile);
/* An op's duration less the mean of its like on the peers, or UNKNOWN. */
int64_t op_versus_peers(const Yardstick *yardstick, const DeviceTrace *trace, const Op *op);

#endif
