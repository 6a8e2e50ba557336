/* Simulates one step. Every step ends with a read-back that drains the device, and nothing else
 * blocks the host on it. So the hosts run first, then the devices together, then the read-backs. */
#include "demo/faults.h"
#include "demo/network.h"
#include "demo/noise.h"

enum {
    QUEUE_CAPACITY = 4096,
    PYTHON_OP_NS = 85000,
    PYTHON_WAIT_NS = 25000,
    LAUNCH_NS = 30000,
    LOADER_NS_PER_MICROBATCH = 60000,
    STEP_MARGIN_NS = 20000, /* Python between the step's edges and its first and last call */
    READ_BACK_NS = 40000,
    DISPATCH_NS = 1500, /* between two tasks of a stream */
    COPY_NS = 18000,
    END_SPREAD_NS = 4000, /* between the ends of one op on its members */
};
static const double KERNEL_NOISE = 0.02;
static const double HOST_NOISE = 0.12;
static const double TRANSFER_NOISE = 0.015;

typedef struct {
    size_t next_call;
    int64_t compute_free, group_free[ROLE_COUNT]; /* when each stream's last task ends */
    int arrivals[ROLE_COUNT]; /* at the pending op whose first member is this rank */
} Device;

typedef struct {
    Job *job;
    int step;
    Device *devices;
    VEC(int) runnable;
} Cluster;

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static StepTimes *times_of(const Cluster *cluster, int rank)
{
    return &cluster->job->ranks[rank].steps[cluster->step > 0 ? cluster->step : 0];
}

static uint64_t step_key(const Cluster *cluster, Draw draw, int rank)
{
    return noise_key(cluster->job->scenario.options.seed, draw, rank, cluster->step);
}

static int64_t host_cost(double nominal_ns, uint64_t key, uint64_t identity)
{
    return (int64_t)(nominal_ns * noise_factor(noise_mix(key, identity), HOST_NOISE));
}

/* The span of `duration` from *now, which moves to its end. */
static Span spend(int64_t *now, int64_t duration)
{
    Span span = {*now, *now + duration};
    *now = span.end;
    return span;
}

static void run_host(const Cluster *cluster, int rank)
{
    const Scenario *scenario = &cluster->job->scenario;
    const RankRun *run = &cluster->job->ranks[rank];
    const Program *program = run->program;
    const Traits *traits = &run->traits;
    StepTimes *times = times_of(cluster, rank);
    uint64_t python_key = step_key(cluster, DRAW_PYTHON, rank);
    uint64_t launch_key = step_key(cluster, DRAW_LAUNCH, rank);

    times->host.start = (cluster->step > 0 ? times - 1 : times)->host.end;
    int64_t now = times->host.start + STEP_MARGIN_NS;
    double loader_ns =
        traits->python_factor * LOADER_NS_PER_MICROBATCH * scenario->options.microbatches;
    times->loader =
        spend(&now, host_cost(loader_ns, python_key, UINT64_MAX) + traits->loader_delay_ns);
    int64_t launcher_free = now;
    for (size_t i = 0; i < program->calls.count; i++) {
        const Call *call = &program->calls.items[i];
        CallTimes *timed = &times->calls[i];
        if (i == program->early_call)
            times->early_gc = spend(&now, sim_early_gc_ns(scenario, rank, cluster->step));
        if (i == program->optimizer_call)
            times->late_gc = spend(&now, traits->late_gc_ns);
        double python_ns = call->kind == CALL_WAIT ? PYTHON_WAIT_NS : PYTHON_OP_NS;
        int64_t cost = host_cost(python_ns * traits->python_factor, python_key, call->identity);
        if (i >= QUEUE_CAPACITY)
            cost = later(cost, times->calls[i - QUEUE_CAPACITY].launch.end - now);
        timed->python = spend(&now, cost);
        launcher_free = later(launcher_free, now);
        timed->launch = spend(&launcher_free, host_cost(LAUNCH_NS * traits->launch_factor,
                                                        launch_key, call->identity));
    }
    times->read_back.start = now;
}

static CallTimes *pending_times(const Cluster *cluster, int rank)
{
    return &times_of(cluster, rank)->calls[cluster->devices[rank].next_call];
}

static const Call *pending_call(const Cluster *cluster, int rank)
{
    return &cluster->job->ranks[rank].program->calls.items[cluster->devices[rank].next_call];
}

/* Ends an op that all of its members have reached, and lets them go on. */
static void complete(Cluster *cluster, const Party *party)
{
    int first = sim_party_member(party, 0);
    uint64_t key =
        noise_mix(step_key(cluster, DRAW_TRANSFER, first), pending_call(cluster, first)->identity);
    Meeting meeting = {.last_rank = first, .pace = (float)noise_factor(key, TRANSFER_NOISE)};
    int64_t transfer_ns = 0;
    for (int i = 0; i < party->size; i++) {
        int rank = sim_party_member(party, i);
        int64_t arrival = pending_times(cluster, rank)->device.start;
        if (arrival > meeting.last_arrival) {
            meeting.last_arrival = arrival;
            meeting.last_rank = rank;
        }
        meeting.previous_arrival = arrival; /* the last member precedes the first */
        transfer_ns =
            later(transfer_ns,
                  sim_transfer_ns(cluster->job, rank, pending_call(cluster, rank), meeting.pace));
    }
    for (int i = 0; i < party->size; i++) {
        int rank = sim_party_member(party, i);
        Span *span = &pending_times(cluster, rank)->device;
        span->end = meeting.last_arrival + transfer_ns +
                    noise_below(noise_mix(key, (uint64_t)i), END_SPREAD_NS);
        times_of(cluster, rank)->meetings[pending_call(cluster, rank)->comm_index] = meeting;
        meeting.previous_arrival = span->start;
        cluster->devices[rank].group_free[party->role] = span->end;
        cluster->devices[rank].next_call++;
        VEC_PUSH(cluster->runnable, rank);
    }
}

static void arrive(Cluster *cluster, int rank, const Call *call)
{
    Party party = sim_party(&cluster->job->scenario.options, rank, call);
    int *arrivals = &cluster->devices[sim_party_member(&party, 0)].arrivals[call->role];
    if (++*arrivals == party.size) {
        *arrivals = 0;
        complete(cluster, &party);
    }
}

static double nominal_duration_ns(const RankRun *run, const Call *call)
{
    if (call->kind == CALL_COPY)
        return COPY_NS;
    const Kernel *kernel = &run->kernels[call->kernel];
    double clock_factor =
        kernel->spec->op->engine == ENGINE_CPU ? 1 : (double)NOMINAL_MHZ / run->traits.mhz;
    return kernel->duration_ns * run->traits.kernel_factor * clock_factor;
}

/* Runs up to the next communication op, whose end depends on other ranks. Only the simulation
 * stops there: the compute stream is held up by nothing but a CALL_WAIT. */
static void run_device(Cluster *cluster, int rank)
{
    const RankRun *run = &cluster->job->ranks[rank];
    Device *device = &cluster->devices[rank];
    uint64_t key = step_key(cluster, DRAW_DEVICE, rank);
    for (; device->next_call < run->program->calls.count; device->next_call++) {
        const Call *call = pending_call(cluster, rank);
        CallTimes *timed = pending_times(cluster, rank);
        int64_t start = later(timed->launch.end, device->compute_free) + DISPATCH_NS;
        if (call->kind == CALL_COMM) {
            timed->device.start = later(start, device->group_free[call->role] + DISPATCH_NS);
            arrive(cluster, rank, call);
            return;
        }
        if (call->kind == CALL_WAIT) {
            device->compute_free = later(start, device->group_free[call->role]);
        } else {
            double noise = noise_factor(noise_mix(key, call->identity), KERNEL_NOISE);
            device->compute_free = start + (int64_t)(nominal_duration_ns(run, call) * noise);
        }
        timed->device = (Span){start, device->compute_free};
    }
}

void sim_run_step(Job *job, int step)
{
    int world = sim_world_size(&job->scenario.options);
    Cluster cluster = {.job = job, .step = step, .devices = NEW(Device, (size_t)world)};
    for (int rank = 0; rank < world; rank++) {
        run_host(&cluster, rank);
        VEC_PUSH(cluster.runnable, rank);
    }
    while (cluster.runnable.count)
        run_device(&cluster, cluster.runnable.items[--cluster.runnable.count]);
    for (int rank = 0; rank < world; rank++) {
        StepTimes *times = times_of(&cluster, rank);
        times->read_back.end =
            later(times->read_back.start, cluster.devices[rank].compute_free) + READ_BACK_NS;
        times->host.end = times->read_back.end + STEP_MARGIN_NS;
    }
    VEC_FREE(cluster.runnable);
    free(cluster.devices);
}
