#include "demo/simulator.h"

#include "base/numbers.h"
#include "base/parallel.h"
#include "demo/faults.h"
#include "demo/habits.h"
#include "demo/run.h"
#include "demo/scenario.h"
#include "demo/writer.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

enum {
    MAX_RANKS = 16384,
    CALLS_PER_LAYER = 40, /* roughly, forward and backward, for each round of a cp ring */
    MAX_CALLS = 64000000, /* about 3 GB of times */
};
static const int64_t MAX_SKEW_NS = INT64_C(86400000000000);

SimOptions sim_default_options(void)
{
    return (SimOptions){.tp = 2,
                        .pp = 2,
                        .dp = 4,
                        .layers = 4,
                        .microbatches = 4,
                        .steps = 3,
                        .level = 1,
                        .seed = 1,
                        .fault = FAULT_THROTTLE,
                        .clock_skew_ns = 4000000,
                        .blemishes = true,
                        .counters = true,
                        .framework = true,
                        .stacks = true,
                        .memory = true,
                        .metadata = true,
                        .device_info = true,
                        .summary = true};
}

/* The rest of the simulator takes sizes as they stand. */
static SimOptions with_sizes(const SimOptions *options)
{
    SimOptions sized = *options;
    sized.chunks += !sized.chunks;
    sized.cp += !sized.cp;
    sized.ep += !sized.ep;
    return sized;
}

static bool check_limits(const SimOptions *options, Error *error)
{
    const struct {
        const char *name;
        int value, min, max;
    } limits[] = {
        {"tp", options->tp, 1, 16},
        {"pp", options->pp, 1, 64},
        {"dp", options->dp, 1, MAX_RANKS},
        {"cp", options->cp, 1, 16},
        {"ep", options->ep, 1, 256},
        {"chunks", options->chunks, 1, 16},
        {"layers", options->layers, 1, 256},
        {"microbatches", options->microbatches, 1, 1024},
        {"steps", options->steps, 1, 1000000},
        {"level", options->level, 0, 2},
        {"fault", (int)options->fault, 0, FAULT_COUNT - 1},
        {"the late start", (int)options->late_start, 0, LATE_START_COUNT - 1},
        {"the clock drift", options->clock_drift_ppm, 0, 1000},
        {"the highest cost", options->cost.max, 0, 100},
        {"the lowest cost", options->cost.min, options->cost.max > 0, options->cost.max},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (limits[i].value < limits[i].min || limits[i].value > limits[i].max)
            return error_set(error, "%s must be from %d to %d, not %d", limits[i].name,
                             limits[i].min, limits[i].max, limits[i].value);
    int world = sim_world_size(options);
    if (world > MAX_RANKS)
        return error_set(error, "tp x cp x pp x dp must be at most %d, not %d", MAX_RANKS, world);
    double layer_passes = (double)world * options->steps * options->microbatches * options->layers;
    int most_passes = MAX_CALLS / CALLS_PER_LAYER / options->cp;
    if (layer_passes > most_passes)
        return error_set(error,
                         "ranks x steps x microbatches x layers must be at most %d, not %.0f",
                         most_passes, layer_passes);
    if (options->clock_skew_ns < 0 || options->clock_skew_ns > MAX_SKEW_NS)
        return error_set(error, "the clock skew must be from 0 to one day");
    if (options->leave_spread_ns < 0 || options->leave_spread_ns > SECOND)
        return error_set(error, "the leave spread must be from 0 to one second");
    return true;
}

static bool check_shape(const SimOptions *options, Error *error)
{
    bool interleaved = options->chunks > 1;
    int copies = options->cp * options->dp;
    const struct {
        bool broken;
        const char *rule;
    } rules[] = {
        {interleaved && options->pp < 2, "chunks need pp of 2 or more"},
        {options->layers % options->chunks != 0, "layers must be a multiple of chunks"},
        {interleaved && options->microbatches % options->pp != 0,
         "with chunks, microbatches must be a multiple of pp"},
        {options->cp > 1 && options->cp % 2 != 0, "cp must be 1 or even"},
        {copies % options->ep != 0, "cp x dp must be a multiple of ep"},
        {options->fsdp && copies < 2, "fsdp needs cp or dp of 2 or more"},
        {options->gpipe && (interleaved || options->serving),
         "gpipe has no chunks, and is for training"},
        {options->fsdp && options->ep > 1, "fsdp and ep cannot be combined"},
        {options->serving && (options->fsdp || interleaved), "serving has no fsdp or chunks"},
        {options->late_start == LATE_START_RECORD && options->steps < 2,
         "a late record needs 2 steps or more"},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].broken)
            return error_set(error, "%s", rules[i].rule);
    const char *needs = sim_fault_needs(options);
    return !needs ||
           error_set(error, "the fault %s needs %s", sim_fault_name(options->fault), needs);
}

bool sim_check(const SimOptions *options, Error *error)
{
    SimOptions sized = with_sizes(options);
    return check_limits(&sized, error) && check_shape(&sized, error);
}

static bool make_empty_folder(const char *path, Error *error)
{
    if (mkdir(path, 0777) == 0)
        return true;
    DIR *folder = errno == EEXIST ? opendir(path) : NULL;
    if (!folder)
        return error_set(error, "cannot create %s: %s", path, strerror(errno));
    bool empty = true;
    for (const struct dirent *entry = readdir(folder); entry && empty; entry = readdir(folder))
        empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    closedir(folder);
    return empty || error_set(error, "%s is not empty", path);
}

typedef struct {
    const SimJob *job;
    const char *folder;
    atomic_bool failed;
    Error *error; /* filled by the first thread to fail */
} Output;

static void write_one_rank(void *context, size_t rank)
{
    Output *output = context;
    Error error;
    if (!output->failed && !sim_write_rank(output->job, (int)rank, output->folder, &error) &&
        !atomic_exchange(&output->failed, true))
        *output->error = error;
}

bool sim_write(const SimOptions *options, const char *folder, SimTruth *truth, Error *error)
{
    if (truth)
        *truth = (SimTruth){0};
    if (!sim_check(options, error) || !make_empty_folder(folder, error))
        return false;
    SimOptions sized = with_sizes(options);
    Scenario scenario = sim_plan(&sized);
    SimJob *job = sim_run(&scenario);
    size_t world = (size_t)sim_world_size(options);
    Output output = {.job = job, .folder = folder, .error = error};
    json_object_seed(0); /* before any thread makes an object */
    parallel_for(world, write_one_rank, &output);

    int64_t op_count = 0;
    for (size_t rank = 0; rank < world; rank++)
        op_count += (int64_t)job->ranks[rank].program->op_count *
                    (options->steps - sim_first_recorded_step(options, (int)rank));
    sim_job_free(job);
    if (truth && !output.failed) {
        *truth = sim_measure_truth(&scenario);
        truth->op_count = op_count;
    }
    return !output.failed;
}
