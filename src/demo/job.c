#include "demo/job.h"

#include "demo/faults.h"

#include <math.h>

enum { HEAD_SIZE = 128, SEQUENCE = 4096, SMALL_VOCABULARY = 1024, LARGE_VOCABULARY = 16384 };

static int64_t scale_in_multiples(int64_t base, double factor, int64_t multiple)
{
    return (int64_t)ceil((double)base * factor / (double)multiple) * multiple;
}

/* The model grows with tp, so that a rank has about the same work in every layout. */
static void size_model(Job *job)
{
    const Scenario *scenario = &job->scenario;
    int tp = scenario->options.tp;
    int64_t heads = tp == 1 ? 16 : tp == 2 ? 12 : tp <= 4 ? 8 : 6;
    ModelSize size = {.sequence = SEQUENCE,
                      .hidden = heads * HEAD_SIZE * tp,
                      .shard = heads * HEAD_SIZE,
                      .vocabulary = SMALL_VOCABULARY};
    const Injection *heavy = sim_find_fault(scenario, FAULT_HEAVY_STAGE);
    if (heavy)
        size.vocabulary = scale_in_multiples(LARGE_VOCABULARY, heavy->excess, HEAD_SIZE);
    job->sizes[0] = job->sizes[1] = size;
    const Injection *longer = sim_find_fault(scenario, FAULT_LONG_SEQUENCES);
    if (longer)
        job->sizes[1].sequence = scale_in_multiples(SEQUENCE, 1 + longer->excess, 32);
    for (size_t i = 0; i < COUNT_OF(job->sizes); i++) {
        sim_size_kernels(job->kernels[i], &job->sizes[i], scenario->options.blemishes);
        job->kernels[i][K_MASK].duration_ns = scenario->index_put_ns;
    }
}

static RankRun new_rank(const Job *job, int rank)
{
    const SimOptions *options = &job->scenario.options;
    size_t steps = (size_t)options->steps;
    Traits traits = sim_traits(&job->scenario, rank);
    RankRun run = {.traits = traits,
                   .program = &job->programs[sim_group_index(options, ROLE_PP, rank)],
                   .size = &job->sizes[traits.long_sequences],
                   .kernels = job->kernels[traits.long_sequences],
                   .steps = NEW(StepTimes, steps)};
    run.steps->calls = NEW(CallTimes, steps * run.program->calls.count);
    run.steps->meetings = NEW(Meeting, steps * run.program->comm_count);
    for (size_t step = 1; step < steps; step++) {
        run.steps[step].calls = run.steps[step - 1].calls + run.program->calls.count;
        run.steps[step].meetings = run.steps[step - 1].meetings + run.program->comm_count;
    }
    return run;
}

Job *sim_run(const Scenario *scenario)
{
    const SimOptions *options = &scenario->options;
    Job *job = NEW(Job, 1);
    job->scenario = *scenario;
    size_model(job);
    bool output_layer = sim_find_fault(scenario, FAULT_HEAVY_STAGE) != NULL;
    job->programs = NEW(Program, (size_t)options->pp);
    for (int stage = 0; stage < options->pp; stage++)
        job->programs[stage] = sim_build_program(options, stage, output_layer);
    int world = sim_world_size(options);
    job->ranks = NEW(RankRun, (size_t)world);
    for (int rank = 0; rank < world; rank++)
        job->ranks[rank] = new_rank(job, rank);
    for (int step = -1; step < options->steps; step++)
        sim_run_step(job, step);
    return job;
}

void sim_job_free(Job *job)
{
    const SimOptions *options = &job->scenario.options;
    for (int rank = 0; rank < sim_world_size(options); rank++) {
        StepTimes *steps = job->ranks[rank].steps;
        free(steps->calls);
        free(steps->meetings);
        free(steps);
    }
    for (int stage = 0; stage < options->pp; stage++)
        VEC_FREE(job->programs[stage].calls);
    free(job->ranks);
    free(job->programs);
    free(job);
}

double sim_mean_step_ns(const Job *job)
{
    const SimOptions *options = &job->scenario.options;
    int world = sim_world_size(options);
    double total = 0;
    for (int rank = 0; rank < world; rank++) {
        const StepTimes *steps = job->ranks[rank].steps;
        total += (double)(steps[options->steps - 1].host.end - steps[0].host.start);
    }
    return total / world / options->steps;
}
