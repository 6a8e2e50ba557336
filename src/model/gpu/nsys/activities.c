/* The tables of CUPTI: kernels, graphs, copies and the runtime's calls. */
#include "base/sort.h"
#include "model/gpu/names.h"
#include "model/gpu/nsys/state.h"
#include "model/limits.h"

#include <ctype.h>

#define ACTIVITY "CUPTI_ACTIVITY_KIND_"
#define OP_COLUMNS "start end globalPid deviceId streamId correlationId"

enum { OP_START, OP_END, OP_PROCESS, OP_DEVICE, OP_STREAM, OP_CORRELATION, OP_MORE };

static int32_t small_value(sqlite3_value *value)
{
    return (int32_t)clamp64(integer_or(value, -1), -1, INT32_MAX);
}

/* NULL if the file was refused. */
static GpuOp *add_op(NsysReader *reader, Row row)
{
    int64_t id = sqlite3_value_int64(row[OP_PROCESS]);
    NsysProcess *process = nsys_process(reader, id);
    if (!process && reader->processes.count == MAX_DEVICES_PER_FILE) {
        database_refuse(reader->database, "holds more GPU processes than the limit of 64");
        return NULL;
    }
    if (!process) {
        VEC_PUSH(reader->processes, (NsysProcess){.pid = pid_in(id), .rank = -1});
        process = &VEC_LAST(reader->processes);
    }
    VEC_PUSH(process->events.ops,
             (GpuOp){.span = {integer_or(row[OP_START], 0), integer_or(row[OP_END], INT64_MIN / 2)},
                     .correlation = (uint32_t)integer_or(row[OP_CORRELATION], -1),
                     .note = NONE,
                     .device = small_value(row[OP_DEVICE]),
                     .stream = small_value(row[OP_STREAM])});
    return &VEC_LAST(process->events.ops);
}

static void take_kernel(void *context, Row row)
{
    GpuOp *op = add_op(context, row + 1);
    Row more = row + 1 + OP_MORE;
    if (!op)
        return;
    op->replayed = sqlite3_value_int64(row[0]) != 0;
    op->name = nsys_string_id(context, more[0]);
    int64_t blocks = 1;
    for (int axis = 1; axis <= 3; axis++)
        blocks = min64(blocks * max64(0, small_value(more[axis])), INT32_MAX);
    op->blocks = (int32_t)blocks;
}

/* Without --cuda-graph-trace=node, a whole replay is one row. */
static void take_graph(void *context, Row row)
{
    GpuOp *op = add_op(context, row);
    if (!op)
        return;
    op->replayed = true;
    op->name = intern_format("CUDA graph %d", small_value(row[OP_MORE]));
}

static const char *name_in(const char *const *names, size_t count, sqlite3_value *value)
{
    size_t index = (size_t)integer_or(value, -1);
    return index < count && names[index] ? names[index] : "Unknown";
}

/* The names are those that PyTorch's profiler gives. */
static void take_copy(void *context, Row row)
{
    static const char *const directions[] = {
        [1] = "HtoD",  [2] = "DtoH",  [8] = "DtoD",  [9] = "HtoH",
        [10] = "PtoP", [11] = "HtoD", [12] = "DtoH", [13] = "DtoD"};
    static const char *const kinds[] = {"Pageable", "Pinned", "Device", "Array",
                                        "Managed",  "Device", "Managed"};
    GpuOp *op = add_op(context, row);
    if (!op)
        return;
    op->copies = true;
    op->name = intern_format("Memcpy %s (%s -> %s)",
                             name_in(directions, COUNT_OF(directions), row[OP_MORE]),
                             name_in(kinds, COUNT_OF(kinds), row[OP_MORE + 1]),
                             name_in(kinds, COUNT_OF(kinds), row[OP_MORE + 2]));
}

static void take_memset(void *context, Row row)
{
    GpuOp *op = add_op(context, row);
    if (!op)
        return;
    op->copies = true;
    op->name = intern("Memset");
}

void read_gpu_ops(NsysReader *reader)
{
    database_scan(reader->database, ACTIVITY "KERNEL",
                  "graphNodeId " OP_COLUMNS " demangledName|shortName gridX gridY gridZ",
                  take_kernel, reader);
    VEC_EACH (process, reader->processes)
        process->kernel_count = process->events.ops.count;
    database_scan(reader->database, ACTIVITY "GRAPH_TRACE", OP_COLUMNS " graphId", take_graph,
                  reader);
    database_scan(reader->database, ACTIVITY "MEMCPY", OP_COLUMNS " copyKind srcKind dstKind",
                  take_copy, reader);
    database_scan(reader->database, ACTIVITY "MEMSET", OP_COLUMNS, take_memset, reader);
}

static void take_runtime_call(void *context, Row row)
{
    enum { NAME, START, END, THREAD, CORRELATION };
    int64_t thread = sqlite3_value_int64(row[THREAD]);
    NsysProcess *process = nsys_process(context, thread);
    if (process)
        VEC_PUSH(
            process->events.runtime,
            (RuntimeCall){.span = {sqlite3_value_int64(row[START]), sqlite3_value_int64(row[END])},
                          .thread = thread & 0xffffff,
                          .name = nsys_string_id(context, row[NAME]),
                          .correlation = (uint32_t)integer_or(row[CORRELATION], -1)});
}

typedef struct {
    NsysReader *reader;
    int64_t *slot;
} StringScan;

static bool is_used(void *context, Row row)
{
    StringScan *scan = context;
    scan->slot = id_map_find(&scan->reader->strings, sqlite3_value_int64(row[0]));
    return scan->slot && !*scan->slot;
}

static void take_string(void *context, Row row)
{
    *((StringScan *)context)->slot = intern(text_of(row[0]));
}

static Str string_at(const NsysReader *reader, Str id)
{
    Str text = (Str)id_map_get(&reader->strings, id);
    return text ? text : intern("(unnamed)");
}

/* Such as the _v7000 of cudaLaunchKernel_v7000. */
static Str without_version(Str name)
{
    const char *last = strrchr(str_text(name), '_');
    return last && last[1] == 'v' && isdigit((unsigned char)last[2])
               ? intern_bytes(str_text(name), (size_t)(last - str_text(name)))
               : name;
}

static void read_new_strings(NsysReader *reader)
{
    database_scan_lazily(reader->database, "StringIds", "id", is_used, "value", take_string,
                         &(StringScan){.reader = reader});
}

/* Most calls only query or record something. Without them, the ops and steps are the same. */
static void name_runtime_calls(const NsysReader *reader, GpuProcess *process)
{
    IdMap names = {0}; /* a string's id to twice its Str, plus 1 for a launch */
    /* By the low bits of a correlation id. Ids that share them only keep one call more. */
    size_t mask = 0;
    while (mask < 4 * process->runtime.count)
        mask = 2 * mask + 1;
    bool *has_op = NEW(bool, mask + 1);
    VEC_EACH (op, process->ops)
        has_op[op->correlation & mask] = true;
    size_t kept = 0;
    int64_t earliest = INT64_MAX; /* the first call may begin the first step */
    VEC_EACH (call, process->runtime) {
        if (!id_map_find(&names, call->name)) {
            Str name = without_version(string_at(reader, call->name));
            id_map_put(&names, call->name,
                       2 * (int64_t)name +
                           (gpu_call_role(str_text(name), LAYER_RUNTIME) == CALL_LAUNCH));
        }
        int64_t known = id_map_get(&names, call->name);
        call->name = (Str)(known / 2);
        if (!reader->wants_only_ops || known % 2 || call->span.start < earliest ||
            has_op[call->correlation & mask])
            process->runtime.items[kept++] = *call;
        earliest = min64(earliest, call->span.start);
    }
    process->runtime.count = kept;
    id_map_free(&names);
    free(has_op);
}

static void prepare_runtime_calls(void *context, size_t index)
{
    NsysReader *reader = context;
    GpuProcess *process = &reader->processes.items[index].events;
    name_runtime_calls(reader, process);
    VEC_SORT_BY(process->runtime, span.start);
}

void read_runtime_calls(NsysReader *reader)
{
    database_scan(reader->database, ACTIVITY "RUNTIME", "nameId start end globalTid correlationId",
                  take_runtime_call, reader);
    read_new_strings(reader);
    parallel_for(reader->processes.count, prepare_runtime_calls, reader);
}

void read_strings(NsysReader *reader)
{
    read_new_strings(reader);
    VEC_EACH (process, reader->processes) {
        for (GpuOp *op = process->events.ops.items;
             op < process->events.ops.items + process->kernel_count; op++)
            op->name = string_at(reader, op->name);
        VEC_EACH (call, process->events.calls)
            if (call->layer == LAYER_UNNAMED_RANGE)
                name_range(reader, process, call, str_text(string_at(reader, call->name)));
    }
}
