/* The tables of CUPTI: kernels, graphs and copies. */
#include "model/gpu/nsys/state.h"
#include "model/limits.h"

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
