#include "demo/scenario.h"

#include "demo/faults.h"
#include "demo/noise.h"

#include <math.h>

enum { CALIBRATION_RUNS = 24 };
/* Of the critical path of a healthy job. In the demo, the kernel then runs for 3 to 4% of a step.
 */
static const double INDEX_PUT_SHARE = 0.047;
static const double COST_TOLERANCE = 0.08; /* relative to the cost aimed at */

/* The seed's draws for one fault. */
typedef enum { PICK_RANK, PICK_COST, PICK_ROLE, PICK_KIND } Pick;

static uint64_t pick(const Scenario *scenario, Pick what)
{
    const SimOptions *options = &scenario->options;
    uint64_t key =
        noise_key(options->seed, DRAW_FAULT, (int)scenario->fault_count, (int)options->fault);
    return noise_mix(key, what);
}

static double step_ns_of(const Scenario *scenario)
{
    Job *job = sim_run(scenario);
    double step_ns = sim_mean_step_ns(job);
    sim_job_free(job);
    return step_ns;
}

/* The same job with one fault, or with none for NULL. */
static Scenario with_only(const Scenario *scenario, const Injection *fault)
{
    Scenario variant = *scenario;
    variant.fault_count = 0;
    if (fault)
        variant.faults[variant.fault_count++] = *fault;
    return variant;
}

/* A quick estimate, from one step. */
static double trial_step_ns(const Scenario *scenario, const Injection *fault)
{
    Scenario trial = with_only(scenario, fault);
    trial.options.steps = 1;
    return step_ns_of(&trial);
}

/* Finds the strength at which the fault lengthens the step by `target` of it. Slack absorbs a
 * weak fault entirely, so the search grows until it passes the target and then bisects. */
static void calibrate(const Scenario *scenario, Injection *fault, double target)
{
    double too_weak = 0;
    double too_strong = INFINITY;
    fault->excess = target;
    for (int run = 0; run < CALIBRATION_RUNS; run++) {
        double cost = trial_step_ns(scenario, fault) / scenario->healthy_step_ns - 1;
        if (fabs(cost - target) <= COST_TOLERANCE * target)
            return;
        *(cost < target ? &too_weak : &too_strong) = fault->excess;
        fault->excess = isinf(too_strong) ? fault->excess * target / fmax(cost, target / 4)
                                          : (too_weak + too_strong) / 2;
    }
}

/* Half of the host's lead over the device, so the queue never runs dry. */
static double hidden_pause_excess(const Scenario *scenario, int rank)
{
    Scenario trial = with_only(scenario, NULL);
    trial.options.steps = 1;
    Job *job = sim_run(&trial);
    const RankRun *run = &job->ranks[rank];
    const CallTimes *call = &run->steps->calls[run->program->optimizer_call];
    double lead_ns = (double)(call->device.start - call->launch.end);
    sim_job_free(job);
    return lead_ns / 2 / scenario->healthy_step_ns;
}

/* Ring neighbours exchange data in every algorithm. */
static int pick_link_peer(const Scenario *scenario, int rank)
{
    const SimOptions *options = &scenario->options;
    Role role = (Role)noise_below(pick(scenario, PICK_ROLE), ROLE_MODEL);
    while (sim_group_size(options, role) < 2)
        role = (Role)((role + 1) % ROLE_MODEL);
    int index = sim_group_index(options, role, rank) + 1;
    if (index == sim_group_size(options, role))
        index -= 2;
    return sim_group_member(options, role, rank, index);
}

static void inject(Scenario *scenario, SimFault kind, double least_cost, double most_cost)
{
    int world = sim_world_size(&scenario->options);
    Injection fault = {.kind = kind, .rank = noise_below(pick(scenario, PICK_RANK), world)};
    if (scenario->fault_count && fault.rank == scenario->faults[0].rank)
        fault.rank = (fault.rank + world / 2) % world;
    if (kind == FAULT_HEAVY_STAGE)
        fault.rank = world - 1;
    if (kind == FAULT_SLOW_LINK)
        fault.peer = pick_link_peer(scenario, fault.rank);
    double cost = noise_between(pick(scenario, PICK_COST), least_cost, most_cost);
    if (kind == FAULT_HIDDEN_PAUSE)
        fault.excess = fmin(cost, hidden_pause_excess(scenario, fault.rank));
    else
        calibrate(scenario, &fault, cost);
    scenario->faults[scenario->fault_count++] = fault;
}

Scenario sim_plan(const SimOptions *options)
{
    Scenario scenario = {.options = *options};
    if (options->blemishes) {
        /* The pipeline's fill and drain put pp - 1 more forward passes on the critical path. */
        double on_path = (double)options->layers * (options->microbatches + options->pp - 1);
        scenario.index_put_ns =
            trial_step_ns(&scenario, NULL) * INDEX_PUT_SHARE / (1 - INDEX_PUT_SHARE) / on_path;
    }
    if (options->fault == FAULT_NONE)
        return scenario;
    scenario.healthy_step_ns = trial_step_ns(&scenario, NULL);
    if (options->fault == FAULT_TWO) {
        static const SimFault on_device[] = {FAULT_SLOW_DEVICE, FAULT_THROTTLE};
        static const SimFault on_host[] = {FAULT_GC, FAULT_DATALOADER, FAULT_SLOW_LAUNCH};
        inject(&scenario, on_device[pick(&scenario, PICK_KIND) % COUNT_OF(on_device)], 0.10, 0.16);
        inject(&scenario, on_host[pick(&scenario, PICK_KIND) % COUNT_OF(on_host)], 0.10, 0.16);
    } else {
        inject(&scenario, options->fault, 0.08, 0.30);
    }
    return scenario;
}

static double step_ns_with_only(const Scenario *scenario, const Injection *fault)
{
    Scenario variant = with_only(scenario, fault);
    return step_ns_of(&variant);
}

static SimCulprit describe(const SimOptions *options, const Injection *fault)
{
    int world = sim_world_size(options);
    SimCulprit culprit = {.fault = fault->kind,
                          .cause = sim_fault_cause(fault->kind),
                          .ranks = NEW(int, (size_t)world)};
    for (int rank = 0; rank < world; rank++)
        if (sim_is_culprit(options, fault, rank))
            culprit.ranks[culprit.rank_count++] = rank;
    return culprit;
}

SimTruth sim_measure_truth(const Scenario *scenario, double step_ns)
{
    SimTruth truth = {.step_ns = llround(step_ns)};
    if (!scenario->fault_count)
        return truth;
    double healthy_ns = step_ns_with_only(scenario, NULL);
    truth.saving_ns = llround(step_ns - healthy_ns);
    for (size_t i = 0; i < scenario->fault_count; i++) {
        const Injection *fault = &scenario->faults[i];
        if (!sim_fault_cause(fault->kind))
            continue;
        SimCulprit *culprit = &truth.culprits[truth.culprit_count++];
        *culprit = describe(&scenario->options, fault);
        culprit->saving_ns = culprit->alone_ns = truth.saving_ns;
    }
    if (truth.culprit_count == 2) {
        for (size_t i = 0; i < 2; i++) {
            double alone_ns = step_ns_with_only(scenario, &scenario->faults[i]);
            truth.culprits[i].alone_ns = llround(alone_ns - healthy_ns);
            truth.culprits[1 - i].saving_ns = llround(step_ns - alone_ns);
        }
    }
    return truth;
}

void sim_truth_free(SimTruth *truth)
{
    for (size_t i = 0; i < truth->culprit_count; i++)
        free(truth->culprits[i].ranks);
    *truth = (SimTruth){0};
}
