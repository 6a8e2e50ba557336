/* Which rank and GPU each process is, and when the capture began. */
#include "base/decimal.h"
#include "model/gpu/chips.h"
#include "model/gpu/hand_over.h"
#include "model/gpu/nsys/state.h"
#include "model/gpu/platform.h"
#include "model/limits.h"

#include <ctype.h>

/* Each is better than those after it. */
static const char *const rank_variables[] = {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK",
                                             "PALS_RANKID", "SLURM_PROCID"};
static const char *const size_variables[] = {"WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                             "PALS_NRANKS", "SLURM_NTASKS"};

typedef struct {
    int64_t id, ordinal;
    Str name;
    int32_t cores;
    int64_t memory_bytes;
} Gpu;

typedef struct {
    NsysReader *reader;
    Str host, schema;
    int64_t epoch;
    bool has_epoch_times;
    int32_t ranks[COUNT_OF(rank_variables)], sizes[COUNT_OF(size_variables)]; /* plus one */
    VEC(Gpu) gpus;
    IdMap gpu_ids; /* a process's own ordinal, above its pid, to the id of the Gpu */
} Facts;

/* KEY=5 or KEY="5", up to a semicolon. Nothing but such a number is kept. */
static void take_number(const char *setting, const char *key, int32_t *number)
{
    if (!starts_with(setting, key) || setting[strlen(key)] != '=')
        return;
    const char *value = setting + strlen(key) + 1;
    value += *value == '"';
    char *end = NULL;
    long parsed = isdigit((unsigned char)*value) ? strtol(value, &end, 10) : -1;
    if (parsed >= 0 && parsed <= MAX_RANK_ID && strchr("\";", *end))
        *number = (int32_t)parsed + 1;
}

static void take_variable(Facts *facts, const char *setting)
{
    for (size_t i = 0; i < COUNT_OF(rank_variables); i++) {
        take_number(setting, rank_variables[i], &facts->ranks[i]);
        take_number(setting, size_variables[i], &facts->sizes[i]);
    }
}

static void take_fact(void *context, Row row)
{
    Facts *facts = context;
    const char *name = text_of(row[0]);
    if (!strcmp(name, "Hostname"))
        facts->host = intern(text_of(row[1]));
    else if (!strcmp(name, "EXPORT_SCHEMA_VERSION"))
        facts->schema = intern(text_of(row[1]));
    else if (!strcmp(name, "EXPORT_PARAM_TIME_NORMALIZE"))
        facts->has_epoch_times = !strcmp(text_of(row[1]), "true");
    else if (ends_with(name, ":ENVIRONMENT_VARIABLE"))
        take_variable(facts, text_of(row[1]));
    else if (!strcmp(name, "DeviceEnvironment"))
        for (const char *at = text_of(row[1]); *at; at += strcspn(at, ";"), at += *at == ';')
            take_variable(facts, at);
}

static void take_epoch(void *context, Row row)
{
    ((Facts *)context)->epoch = clamp64(sqlite3_value_int64(row[0]), 0, INT64_MAX / 4);
}

static void take_gpu(void *context, Row row)
{
    Facts *facts = context;
    if (facts->gpus.count < MAX_DEVICES_PER_FILE)
        VEC_PUSH(facts->gpus,
                 (Gpu){.id = sqlite3_value_int64(row[0]),
                       .ordinal = integer_or(row[1], -1),
                       .name = intern(text_of(row[2])),
                       .memory_bytes = sqlite3_value_int64(row[4]),
                       .cores = (int32_t)clamp64(sqlite3_value_int64(row[3]), 0, INT32_MAX)});
}

static int64_t ordinal_key(int64_t pid, int64_t ordinal)
{
    return (ordinal & 0xffff) << 24 | (pid & 0xffffff);
}

static void take_ordinal(void *context, Row row)
{
    Facts *facts = context;
    id_map_put(&facts->gpu_ids,
               ordinal_key(sqlite3_value_int64(row[0]), sqlite3_value_int64(row[1])),
               clamp64(sqlite3_value_int64(row[2]), 0, INT16_MAX));
}

static void take_mpi_rank(void *context, Row row)
{
    NsysProcess *process = nsys_process(((Facts *)context)->reader, sqlite3_value_int64(row[0]));
    if (process)
        process->rank = (int32_t)clamp64(integer_or(row[1], -1), -1, MAX_RANK_ID);
}

static void read_facts(Facts *facts)
{
    static const char *const tables[] = {"META_DATA_EXPORT", "EXPORT_META_DATA",
                                         "META_DATA_CAPTURE", "TARGET_INFO_SYSTEM_ENV"};
    Database *database = facts->reader->database;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        database_scan(database, tables[i], "name value", take_fact, facts);
    database_scan(database, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs", take_epoch, facts);
    database_scan(database, "TARGET_INFO_GPU", "id cuDevice name smCount totalMemory", take_gpu,
                  facts);
    database_scan(database, "TARGET_INFO_CUDA_DEVICE", "pid cudaId gpuId", take_ordinal, facts);
    database_scan(database, "MPI_RANKS", "globalTid rank", take_mpi_rank, facts);
}

/* NULL if the file does not describe it. */
static const Gpu *gpu_of(const Facts *facts, const NsysProcess *process)
{
    int32_t ordinal = process->events.ops.items->device;
    int64_t id = id_map_get(&facts->gpu_ids, ordinal_key(process->pid, ordinal));
    VEC_EACH (gpu, facts->gpus)
        if (is_known(id) ? gpu->id == id : gpu->ordinal == ordinal)
            return gpu;
    return NULL;
}

/* Processes that each see one GPU all call it 0. */
static bool ordinals_collide(const Facts *facts)
{
    VEC_EACH (one, facts->reader->processes)
        for (const NsysProcess *other = facts->reader->processes.items; other < one; other++)
            if (one->events.ops.items->device == other->events.ops.items->device &&
                gpu_of(facts, one) != gpu_of(facts, other))
                return true;
    return false;
}

/* The environment is the launcher's, so it gives a rank only where that started one process. */
static void settle_rank(const Facts *facts, const Source *source, NsysProcess *process)
{
    if (facts->reader->processes.count > 1)
        return;
    for (size_t i = 0; i < COUNT_OF(rank_variables); i++) {
        if (facts->ranks[i] && facts->sizes[i] - 1 >= process->world_size) {
            process->rank = facts->ranks[i] - 1;
            process->world_size = facts->sizes[i] - 1;
            return;
        }
        if (facts->ranks[i] && process->rank < 0)
            process->rank = facts->ranks[i] - 1;
    }
    if (process->rank < 0)
        process->rank = source->named_rank;
}

typedef struct {
    GpuProcess *events;
    Str step_marker;
    Builder *builder;
} Task;

static void hand_over_one(void *tasks, size_t index)
{
    const Task *task = (const Task *)tasks + index;
    gpu_hand_over(task->events, task->step_marker, task->builder);
    gpu_process_free(task->events);
    *task->events = (GpuProcess){0};
}

void hand_over_processes(NsysReader *reader, const Source *source, Builder *builder)
{
    Facts facts = {.reader = reader};
    read_facts(&facts);
    VEC(Task) tasks = {0};
    bool renumbers = ordinals_collide(&facts);
    builder_begin(builder, &cuda_platform)->producer = GPU_BY_NSIGHT;
    VEC_EACH (process, reader->processes) {
        builder = process == reader->processes.items ? builder : builder_add_process(builder);
        const Gpu *gpu = gpu_of(&facts, process);
        settle_rank(&facts, source, process);
        Identity *identity = builder_begin(builder, &cuda_platform);
        identity->producer = GPU_BY_NSIGHT;
        identity->files = process->has_torch_ranges ? GPU_HAS_TORCH_RANGES : 0;
        identity->started = facts.epoch ? facts.epoch : UNKNOWN;
        identity->host = facts.host;
        identity->schema = facts.schema;
        identity->chip = gpu ? gpu->name : 0;
        identity->rank = (int32_t)min64(process->rank, MAX_RANK_ID);
        identity->world_size = process->world_size;
        for (size_t i = 0; renumbers && gpu && i < process->events.ops.count; i++)
            process->events.ops.items[i].device = (int32_t)clamp64(gpu->id, 0, INT16_MAX);
        builder_describe_device(
            builder, (DeviceRecord){.device = process->events.ops.items->device,
                                    .rank = -1,
                                    .cores[CORE_CUBE] = gpu ? gpu->cores : 0,
                                    .limits = gpu ? gpu_chip(str_text(gpu->name), gpu->cores,
                                                             gpu->memory_bytes)
                                                  : (ChipLimits){0}});
        process->events.origin = facts.has_epoch_times ? 0 : facts.epoch;
        VEC_PUSH(tasks, (Task){&process->events, source->step_marker, builder});
    }
    parallel_for(tasks.count, hand_over_one, tasks.items);
    VEC_FREE(tasks);
    VEC_FREE(facts.gpus);
    id_map_free(&facts.gpu_ids);
}
