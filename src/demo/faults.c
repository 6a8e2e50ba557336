#include "demo/faults.h"

#include "demo/noise.h"

enum { ROUTINE_GC_NS = 180000, MHZ_STEP = 5 };
static const double SPEED_SPREAD = 0.003;

static const struct {
    const char *name, *cause;
} FAULTS[FAULT_COUNT] = {
    [FAULT_NONE] = {"none", NULL},
    [FAULT_SLOW_DEVICE] = {"slow-device", "device"},
    [FAULT_THROTTLE] = {"throttle", "device"},
    [FAULT_SLOW_HOST] = {"slow-host", "host"},
    [FAULT_GC] = {"gc", "host"},
    [FAULT_DATALOADER] = {"dataloader", "host"},
    [FAULT_SLOW_LAUNCH] = {"slow-launch", "host"},
    [FAULT_LONG_SEQUENCES] = {"long-sequences", "workload"},
    [FAULT_HEAVY_STAGE] = {"heavy-stage", "workload"},
    [FAULT_SLOW_LINK] = {"slow-link", "network"},
    [FAULT_TWO] = {"two", NULL},
    [FAULT_HIDDEN_PAUSE] = {"hidden-pause", NULL},
    [FAULT_WANDERING] = {"wandering", "host"},
};

const char *sim_fault_name(SimFault fault)
{
    return (unsigned)fault < FAULT_COUNT ? FAULTS[fault].name : "unknown";
}

const char *sim_fault_cause(SimFault fault)
{
    return FAULTS[fault].cause;
}

const char *sim_fault_needs(const SimOptions *options)
{
    int world = sim_world_size(options);
    switch (options->fault) {
    case FAULT_NONE:
    case FAULT_HIDDEN_PAUSE: return NULL;
    case FAULT_SLOW_HOST: return world > SIM_DEVICES_PER_HOST ? NULL : "two hosts (over 8 ranks)";
    case FAULT_LONG_SEQUENCES: return options->dp > 1 ? NULL : "dp of 2 or more";
    case FAULT_HEAVY_STAGE: return options->pp > 1 ? NULL : "pp of 2 or more";
    case FAULT_WANDERING: return world > options->pp ? NULL : "tp or dp of 2 or more";
    default: return world > 1 ? NULL : "two ranks or more";
    }
}

const Injection *sim_find_fault(const Scenario *scenario, SimFault kind)
{
    for (size_t i = 0; i < scenario->fault_count; i++)
        if (scenario->faults[i].kind == kind)
            return &scenario->faults[i];
    return NULL;
}

/* The pause stays within one stage, where it costs the same on every rank. */
static int wandering_rank(const SimOptions *options, const Injection *fault, int step)
{
    int stage_size = options->tp * options->dp;
    int stride = options->dp > 2 ? options->tp + 1 : 1;
    int offset = fault->rank % stage_size;
    return fault->rank - offset + (offset + (step + 1) * stride) % stage_size;
}

static bool share_index(const SimOptions *options, Role role, int rank, int other)
{
    return sim_group_index(options, role, rank) == sim_group_index(options, role, other);
}

bool sim_is_culprit(const SimOptions *options, const Injection *fault, int rank)
{
    switch (fault->kind) {
    case FAULT_SLOW_HOST: return sim_host_of(rank) == sim_host_of(fault->rank);
    case FAULT_LONG_SEQUENCES: return share_index(options, ROLE_DP, rank, fault->rank);
    case FAULT_HEAVY_STAGE: return share_index(options, ROLE_PP, rank, fault->rank);
    case FAULT_SLOW_LINK: return rank == fault->rank || rank == fault->peer;
    case FAULT_WANDERING:
        for (int step = 0; step < options->steps; step++)
            if (rank == wandering_rank(options, fault, step))
                return true;
        return false;
    default: return rank == fault->rank;
    }
}

static int64_t pause_ns(const Scenario *scenario, const Injection *fault)
{
    return (int64_t)(fault->excess * scenario->healthy_step_ns);
}

Traits sim_traits(const Scenario *scenario, int rank)
{
    uint64_t key = noise_key(scenario->options.seed, DRAW_SPEED, rank, 0);
    Traits traits = {.kernel_factor = noise_between(key, 1 - SPEED_SPREAD, 1 + SPEED_SPREAD),
                     .python_factor = 1,
                     .launch_factor = 1,
                     .mhz = NOMINAL_MHZ,
                     .late_gc_ns = (int64_t)(ROUTINE_GC_NS * noise_factor(noise_mix(key, 0), 0.1))};
    for (size_t i = 0; i < scenario->fault_count; i++) {
        const Injection *fault = &scenario->faults[i];
        if (!sim_is_culprit(&scenario->options, fault, rank))
            continue;
        double factor = 1 + fault->excess;
        switch (fault->kind) {
        case FAULT_SLOW_DEVICE: traits.kernel_factor *= factor; break;
        case FAULT_THROTTLE:
            traits.mhz = ((int)(NOMINAL_MHZ / factor / MHZ_STEP) + 1) * MHZ_STEP;
            break;
        case FAULT_SLOW_HOST: traits.python_factor = traits.launch_factor = factor; break;
        case FAULT_SLOW_LAUNCH: traits.launch_factor = factor; break;
        case FAULT_DATALOADER: traits.loader_delay_ns = pause_ns(scenario, fault); break;
        case FAULT_HIDDEN_PAUSE: traits.late_gc_ns += pause_ns(scenario, fault); break;
        case FAULT_LONG_SEQUENCES: traits.long_sequences = true; break;
        default: break;
        }
    }
    return traits;
}

int64_t sim_early_gc_ns(const Scenario *scenario, int rank, int step)
{
    const Injection *fault = sim_find_fault(scenario, FAULT_GC);
    if (fault && fault->rank == rank)
        return pause_ns(scenario, fault);
    fault = sim_find_fault(scenario, FAULT_WANDERING);
    if (fault && wandering_rank(&scenario->options, fault, step) == rank)
        return pause_ns(scenario, fault);
    return 0;
}

double sim_link_factor(const Scenario *scenario, int rank, int peer)
{
    const Injection *fault = sim_find_fault(scenario, FAULT_SLOW_LINK);
    bool slow = fault && sim_is_culprit(&scenario->options, fault, rank) &&
                sim_is_culprit(&scenario->options, fault, peer);
    return slow ? 1 + fault->excess : 1;
}
