#include "demo/flags.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <errno.h>

typedef enum {
    VALUE_SIZE,   /* an int from 1 */
    VALUE_NUMBER, /* an int from 0 */
    VALUE_MICROS, /* kept as nanoseconds */
    VALUE_SEED,
    VALUE_FAULT,
    VALUE_COST,
    VALUE_LATE_START,
    SWITCH_ON,
    SWITCH_OFF,
    SWITCH_BARE,
} FlagType;

#define FIELD(flag_type, field) .type = (flag_type), .offset = offsetof(SimOptions, field)

static const struct {
    Flag flag;
    FlagType type;
    size_t offset;
} FLAGS[] = {
    {{"tp", "N", "tensor-parallel size", NULL}, FIELD(VALUE_SIZE, tp)},
    {{"pp", "N", "pipeline stages", NULL}, FIELD(VALUE_SIZE, pp)},
    {{"dp", "N", "data-parallel replicas", NULL}, FIELD(VALUE_SIZE, dp)},
    {{"layers", "N", "layers per stage", NULL}, FIELD(VALUE_SIZE, layers)},
    {{"microbatches", "N", "micro-batches per step", NULL}, FIELD(VALUE_SIZE, microbatches)},
    {{"steps", "N", "steps to record", NULL}, FIELD(VALUE_SIZE, steps)},
    {{"level", "N", "profiler level, 0 to 2", NULL}, FIELD(VALUE_NUMBER, level)},
    {{"seed", "N", "chooses the noise and the culprit", NULL}, FIELD(VALUE_SEED, seed)},
    {{"fault", "NAME", "the planted fault, or none; a wrong name lists them", NULL},
     FIELD(VALUE_FAULT, fault)},
    {{"cost", "LOW-HIGH", "the percent of a step that the fault costs, such as 3-6", NULL},
     FIELD(VALUE_COST, cost)},
    {{"bare", NULL, "only device tables, and no inefficiencies for the advisor", NULL},
     FIELD(SWITCH_BARE, blemishes)},
    {{"no-metadata", NULL, "leave out the groups and parallel sizes", NULL},
     FIELD(SWITCH_OFF, metadata)},
    {{"text", NULL, "write the CSV and JSON export, not the DBs", NULL}, FIELD(SWITCH_ON, text)},
    {{"kineto", NULL, "write PyTorch traces of GPUs instead", NULL}, FIELD(SWITCH_ON, kineto)},
    {{"chunks", "N", "interleave this many virtual stages in each stage", "Demo: the job's shape"},
     FIELD(VALUE_SIZE, chunks)},
    {{"gpipe", NULL, "run all forward passes before the backward ones", NULL},
     FIELD(SWITCH_ON, gpipe)},
    {{"batched", NULL, "stages use batchSendRecv, not send and receive", NULL},
     FIELD(SWITCH_ON, batch_send_recv)},
    {{"cp", "N", "context-parallel size, with ring attention", NULL}, FIELD(VALUE_SIZE, cp)},
    {{"ep", "N", "expert-parallel size, which makes it a mixture of experts", NULL},
     FIELD(VALUE_SIZE, ep)},
    {{"fsdp", NULL, "shard the weights, and prefetch each layer's", NULL}, FIELD(SWITCH_ON, fsdp)},
    {{"serving", NULL, "forward passes only, with no step markers", NULL},
     FIELD(SWITCH_ON, serving)},
    {{"skew", "US", "hosts' clocks differ by up to this many microseconds",
      "Demo: habits of real jobs"},
     FIELD(VALUE_MICROS, clock_skew_ns)},
    {{"drift", "PPM", "hosts' clocks drift apart by up to this", NULL},
     FIELD(VALUE_NUMBER, clock_drift_ppm)},
    {{"leave-spread", "US", "members leave some exchanges up to this many microseconds apart",
      NULL},
     FIELD(VALUE_MICROS, leave_spread_ns)},
    {{"ring-order", NULL, "collectives across hosts have HCCL's rounds and task order", NULL},
     FIELD(SWITCH_ON, ring_order)},
    {{"heavy-tails", NULL, "a few kernels and host calls take several times as long", NULL},
     FIELD(SWITCH_ON, heavy_tails)},
    {{"host-barrier", NULL, "ranks meet on the host late in each step, with no device op", NULL},
     FIELD(SWITCH_ON, host_barrier)},
    {{"late-start", "KIND", "on one rank, the profiler or the record starts late", NULL},
     FIELD(VALUE_LATE_START, late_start)},
};
_Static_assert(COUNT_OF(FLAGS) == SIM_FLAG_COUNT, "SIM_FLAG_COUNT must count the table");

static const char *const LATE_STARTS[LATE_START_COUNT] = {
    [LATE_START_NONE] = "none", [LATE_START_PROFILER] = "profiler", [LATE_START_RECORD] = "record"};

const Flag *sim_flag(size_t index)
{
    return &FLAGS[index].flag;
}

/* A whole number up to `max` that ends at `last`, or -1. */
static int64_t number_before(const char *text, char last, int64_t max)
{
    char *end = NULL;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    return *text >= '0' && *text <= '9' && !errno && *end == last && number <= max ? number : -1;
}

bool sim_fault_named(const char *name, SimFault *fault, Error *error)
{
    Text names = {0};
    for (*fault = 0; *fault < FAULT_COUNT && strcmp(sim_fault_name(*fault), name) != 0; ++*fault) {
        text_separate(&names, ", ");
        text_add(&names, sim_fault_name(*fault));
    }
    Str listed = text_finish(&names);
    return *fault < FAULT_COUNT || error_set(error, "--fault takes one of: %s", str_text(listed));
}

static bool parse_cost(const char *text, SimCostRange *cost)
{
    cost->min = (int)number_before(text, '-', INT32_MAX);
    if (cost->min < 1)
        return false;
    cost->max = (int)number_before(strchr(text, '-') + 1, '\0', INT32_MAX);
    return cost->max >= cost->min;
}

static bool parse_late_start(const char *text, SimLateStart *kind, Error *error)
{
    for (*kind = 0; *kind < LATE_START_COUNT; ++*kind)
        if (strcmp(LATE_STARTS[*kind], text) == 0)
            return true;
    return error_set(error, "--late-start takes one of: none, profiler, record");
}

bool sim_take_flag(size_t index, const char *value, SimOptions *options, Error *error)
{
    void *field = (char *)options + FLAGS[index].offset;
    FlagType type = FLAGS[index].type;
    int64_t number = 0;
    switch (type) {
    case VALUE_SIZE:
    case VALUE_NUMBER:
        number = number_before(value, '\0', INT32_MAX);
        *(int *)field = (int)number;
        break;
    case VALUE_MICROS:
        number = number_before(value, '\0', INT64_MAX / MICROSECOND);
        *(int64_t *)field = number * MICROSECOND;
        break;
    case VALUE_SEED:
        number = number_before(value, '\0', INT64_MAX);
        options->seed = (uint64_t)number;
        break;
    case VALUE_FAULT: return sim_fault_named(value, &options->fault, error);
    case VALUE_COST: return parse_cost(value, &options->cost);
    case VALUE_LATE_START: return parse_late_start(value, &options->late_start, error);
    case SWITCH_ON:
    case SWITCH_OFF: *(bool *)field = type == SWITCH_ON; break;
    case SWITCH_BARE:
        options->blemishes = options->counters = options->framework = options->stacks =
            options->memory = options->device_info = options->summary = false;
        break;
    }
    return number >= (type == VALUE_SIZE);
}

/* What follows the flag's name. Returns false if these options need no such flag. */
static bool add_value(Text *text, size_t index, const SimOptions *options)
{
    const void *field = (const char *)options + FLAGS[index].offset;
    switch (FLAGS[index].type) {
    case VALUE_SIZE: text_addf(text, " %d", *(const int *)field); return *(const int *)field > 0;
    case VALUE_NUMBER: text_addf(text, " %d", *(const int *)field); return true;
    case VALUE_MICROS:
        text_addf(text, " %lld", (long long)(*(const int64_t *)field / MICROSECOND));
        return true;
    case VALUE_SEED: text_addf(text, " %llu", (unsigned long long)options->seed); return true;
    case VALUE_FAULT: text_addf(text, " %s", sim_fault_name(options->fault)); return true;
    case VALUE_COST:
        text_addf(text, " %d-%d", options->cost.min, options->cost.max);
        return options->cost.max > 0;
    case VALUE_LATE_START:
        text_addf(text, " %s", LATE_STARTS[options->late_start]);
        return options->late_start != LATE_START_NONE;
    case SWITCH_ON: return *(const bool *)field;
    default: return !*(const bool *)field;
    }
}

void sim_add_flags(Text *text, const SimOptions *options)
{
    for (size_t i = 0; i < SIM_FLAG_COUNT; i++) {
        Text value = {0};
        if (add_value(&value, i, options))
            text_addf(text, " --%s%s", FLAGS[i].flag.name, text_string(&value));
        text_free(&value);
    }
}
