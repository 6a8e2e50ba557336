/* One run of the simulation: what goes in, and the time of everything that happened. Times are
 * nanoseconds on one true clock that starts at 0; skew is added only when files are written. */
#ifndef RANKSCOPE_DEMO_JOB_H
#define RANKSCOPE_DEMO_JOB_H

#include "demo/program.h"

typedef struct {
    SimFault kind; /* never FAULT_TWO */
    int rank;      /* the culprit, or any rank of the culprit host, replica or stage */
    int peer;      /* the other end of a slow link */
    double excess; /* a slowdown or size of 1 + excess times, or a pause of excess steps */
} Injection;

typedef struct {
    SimOptions options;
    Injection faults[SIM_MAX_CULPRITS];
    size_t fault_count;
    double healthy_step_ns; /* the unit of pauses */
    double index_put_ns;
} Scenario;

typedef struct {
    int64_t start, end;
} Span;

typedef struct {
    Span python; /* ends when the call is in the queue */
    Span launch; /* on the launch thread */
    Span device;
} CallTimes;

/* What a member of a communication op needs to know about the others. */
typedef struct {
    int64_t last_arrival;
    int64_t previous_arrival; /* of the member before this one in the ring */
    int last_rank;
    float pace; /* the op's noise, as a factor on transfer times */
} Meeting;

typedef struct {
    Span host, loader, read_back;
    Span early_gc, late_gc; /* before Program's early_call and optimizer_call; may be empty */
    CallTimes *calls;       /* by call */
    Meeting *meetings;      /* by comm_index */
} StepTimes;

/* How one rank differs from the nominal one. */
typedef struct {
    double kernel_factor, python_factor, launch_factor;
    int mhz;
    int64_t loader_delay_ns, late_gc_ns;
    bool long_sequences;
} Traits;

typedef struct {
    Traits traits;
    const Program *program;
    const ModelSize *size;
    const Kernel *kernels;
    StepTimes *steps; /* the first step owns the arrays of all */
} RankRun;

typedef struct {
    Scenario scenario;
    ModelSize sizes[2]; /* indexed by Traits.long_sequences */
    Kernel kernels[2][K_COUNT];
    Program *programs; /* by stage */
    RankRun *ranks;
} Job;

/* Runs an unrecorded warm-up step and then the recorded ones. */
Job *sim_run(const Scenario *scenario);
void sim_job_free(Job *job);
double sim_mean_step_ns(const Job *job);

/* Used by sim_run. Steps count from -1, the warm-up, whose record step 0 overwrites. */
void sim_run_step(Job *job, int step);

#endif
