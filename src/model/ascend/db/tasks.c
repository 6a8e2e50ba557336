/* Kernels and copies. A task is classified by the table that describes it, never by its type:
 * wrappers and waits carry kernel types too. */
#include "model/ascend/db/state.h"
#include "model/ascend/flops.h"
#include "model/ascend/names.h"
#include "model/ascend/recipes.h"

enum {
    KERNEL_TASK,
    KERNEL_SHAPES,
    KERNEL_NAME,
    KERNEL_TYPE,
    KERNEL_ENGINE,
    KERNEL_OUT_SHAPES, /* from here on, only in a full read or for a formula */
    KERNEL_OUT_FORMATS,
    KERNEL_DTYPES,
    KERNEL_FORMATS,
    KERNEL_STATE, /* from here on, only in a full read */
    KERNEL_BLOCKS,
    KERNEL_MIX_BLOCKS,
    KERNEL_OUT_DTYPES,
    KERNEL_COLUMNS
};

/* The columns from KERNEL_SHAPES on, as the file has them; those not read are 0. */
typedef struct {
    int64_t column[KERNEL_COLUMNS];
    uint32_t kernel; /* NONE if more columns must be read */
    uint32_t next;   /* the key that followed it last time: launches repeat in the same order */
} KernelKey;

typedef struct {
    DbReader *reader;
    int columns;
    KeyIndex index;
    VEC(KernelKey) keys;
    uint32_t previous;
} KernelScan;

/* A light read takes more columns only of the few kernels whose FLOPs need them. */
typedef struct {
    KernelScan all, with_formula;
    KernelKey row;
    int64_t task;
} LightScan;

static Str string_of(DbReader *reader, int64_t id)
{
    return string_interned(&reader->strings, strings_find(&reader->strings, id));
}

static int32_t block_count(int64_t value)
{
    return value > 0 && value < INT32_MAX ? (int32_t)value : 0;
}

static Str shapes_of(DbReader *reader, int64_t id)
{
    return ascend_shapes(string_text(&reader->strings, strings_find(&reader->strings, id)));
}

static uint32_t add_kernel(DbReader *reader, const int64_t *column, int columns)
{
    size_t dangling_before = reader->strings.dangling;
    Kernel kernel = {.name = string_of(reader, column[KERNEL_NAME]),
                     .type = string_of(reader, column[KERNEL_TYPE]),
                     .in.shapes = shapes_of(reader, column[KERNEL_SHAPES])};
    Str engine = string_of(reader, column[KERNEL_ENGINE]);
    Str state = 0;
    size_t dangling = reader->strings.dangling; /* which must not depend on the depth */
    if (columns > KERNEL_OUT_SHAPES) {
        kernel.in.dtypes = string_of(reader, column[KERNEL_DTYPES]);
        kernel.in.formats = string_of(reader, column[KERNEL_FORMATS]);
        kernel.out.shapes = shapes_of(reader, column[KERNEL_OUT_SHAPES]);
        kernel.out.formats = string_of(reader, column[KERNEL_OUT_FORMATS]);
    }
    if (columns == KERNEL_COLUMNS) {
        kernel.blocks = block_count(column[KERNEL_BLOCKS]);
        kernel.mix_blocks = block_count(column[KERNEL_MIX_BLOCKS]);
        kernel.out.dtypes = string_of(reader, column[KERNEL_OUT_DTYPES]);
        state = string_of(reader, column[KERNEL_STATE]);
    }
    ascend_describe_kernel(&kernel, str_text(engine), str_text(state));
    bool is_whole = columns > KERNEL_OUT_SHAPES || !ascend_has_formula(&kernel);
    reader->strings.dangling = is_whole ? dangling : dangling_before;
    return is_whole ? builder_kernel(reader->builder, &kernel) : NONE;
}

/* False if more columns must be read. */
static bool describe_task(KernelScan *scan, int64_t task, KernelKey *key)
{
    const int64_t *first = &key->column[KERNEL_SHAPES];
    size_t size = (size_t)(scan->columns - KERNEL_SHAPES) * sizeof *first;
    uint32_t index = scan->previous == NONE ? NONE : scan->keys.items[scan->previous].next;
    if (index == NONE || memcmp(first, &scan->keys.items[index].column[KERNEL_SHAPES], size) != 0) {
        index = key_index_add(&scan->index, first, size);
        if (index == scan->keys.count) {
            key->kernel = add_kernel(scan->reader, key->column, scan->columns);
            key->next = NONE;
            VEC_PUSH(scan->keys, *key);
        }
        if (scan->previous != NONE)
            scan->keys.items[scan->previous].next = index;
    }
    scan->previous = index;
    uint32_t kernel = scan->keys.items[index].kernel;
    if (kernel != NONE)
        id_map_put(&scan->reader->tasks, task, (int64_t)kernel << ENTRY_BITS);
    return kernel != NONE;
}

static void take_kernel(void *context, Row row)
{
    KernelKey key = {0};
    for (int i = KERNEL_SHAPES; i < KERNEL_COLUMNS; i++)
        key.column[i] = integer_or(row[i], -1);
    describe_task(context, sqlite3_value_int64(row[KERNEL_TASK]), &key);
}

static bool take_basics(void *context, Row row)
{
    LightScan *scan = context;
    scan->task = sqlite3_value_int64(row[KERNEL_TASK]);
    for (int i = KERNEL_SHAPES; i < KERNEL_OUT_SHAPES; i++)
        scan->row.column[i] = integer_or(row[i], -1);
    return !describe_task(&scan->all, scan->task, &scan->row);
}

static void take_tensors(void *context, Row row)
{
    LightScan *scan = context;
    for (int i = KERNEL_OUT_SHAPES; i < KERNEL_STATE; i++)
        scan->row.column[i] = integer_or(row[i - KERNEL_OUT_SHAPES], -1);
    describe_task(&scan->with_formula, scan->task, &scan->row);
}

static void scan_free(KernelScan *scan)
{
    key_index_free(&scan->index);
    VEC_FREE(scan->keys);
}

#define KERNEL_BASICS "globalTaskId inputShapes name opType taskType"
#define KERNEL_TENSORS "outputShapes outputFormats inputDataTypes inputFormats"

void read_kernels(DbReader *reader)
{
    LightScan scan = {
        .all = {.reader = reader,
                .columns = is_full_read(reader) ? KERNEL_COLUMNS : KERNEL_OUT_SHAPES,
                .previous = NONE},
        .with_formula = {.reader = reader, .columns = KERNEL_STATE, .previous = NONE}};
    /* Where blockNum exists, blockDim is something else. */
    if (is_full_read(reader))
        database_scan(reader->database, "COMPUTE_TASK_INFO",
                      KERNEL_BASICS
                      " " KERNEL_TENSORS
                      " opState blockNum|blockDim mixBlockNum|mixBlockDim outputDataTypes",
                      take_kernel, &scan.all);
    else
        database_scan_lazily(reader->database, "COMPUTE_TASK_INFO", KERNEL_BASICS, take_basics,
                             KERNEL_TENSORS, take_tensors, &scan);
    scan_free(&scan.all);
    scan_free(&scan.with_formula);
}

/* The columns that every task needs, and the rest. */
enum { TASK_ID, TASK_START, TASK_END };
enum { TASK_MODEL, TASK_DEVICE, TASK_CONNECTION, TASK_TYPE, TASK_STREAM };

/* What a task's type says, kept as the memo of the type's string. */
enum { TYPE_COPY, TYPE_EVENT_WAIT, TYPE_ENGINE /* plus the Engine that runs it */ };

typedef struct {
    DbReader *reader;
    uint32_t copy_kernel; /* the Kernel that describes all copies */
    uint32_t placed_op;   /* the communication op whose task was last read in full, or NONE */
    /* Of the current row. */
    Execution run;
    int64_t *entry;
} TaskScan;

static uint32_t task_type(DbReader *reader, sqlite3_value *id)
{
    FileString *type = strings_at(&reader->strings, id);
    if (type->memo == NONE) {
        const char *text = string_text(&reader->strings, type);
        type->memo = !strcmp(text, "MEMCPY_ASYNC") ? TYPE_COPY
                     : !strcmp(text, "EVENT_WAIT") ? TYPE_EVENT_WAIT
                                                   : TYPE_ENGINE + ascend_engine(text);
    }
    return type->memo;
}

static void add_op(DbReader *reader, const Execution *run, int64_t connection, OpKind kind,
                   uint32_t kernel)
{
    builder_op(reader->builder, &(OpRecord){.span = {run->start, run->end},
                                            .device = run->device,
                                            .stream = run->stream,
                                            .kernel = kernel,
                                            .connection = narrow_id(connection),
                                            .task = narrow_id(run->id),
                                            .kind = kind,
                                            .replayed = run->replayed});
}

static void take_undescribed_task(TaskScan *scan, Row row, const Execution *run, int64_t connection)
{
    DbReader *reader = scan->reader;
    uint32_t type = task_type(reader, row[TASK_TYPE]);
    if (type == TYPE_COPY) {
        if (scan->copy_kernel == NONE) {
            Str name = reader_string(reader, row[TASK_TYPE]);
            scan->copy_kernel =
                builder_kernel(reader->builder, &(Kernel){.name = name, .type = name});
        }
        add_op(reader, run, connection, OP_MEMCPY, scan->copy_kernel);
    } else if (type == TYPE_EVENT_WAIT) {
        builder_event_wait(reader->builder, run->device, (Span){run->start, run->end});
    } else { /* perhaps the wrapper of a communication op, which tells where that ran */
        uint32_t op = id_map_index(&reader->comm_by_connection, connection);
        if (op != NONE)
            builder_place_comm_op(reader->builder, op, run->device, run->stream);
    }
}

/* Most tasks follow another of the same communication op, and add only their times. */
static bool take_times(void *context, Row row)
{
    TaskScan *scan = context;
    DbReader *reader = scan->reader;
    Execution *run = &scan->run;
    run->id = sqlite3_value_int64(row[TASK_ID]);
    run->start = sqlite3_value_int64(row[TASK_START]);
    run->end = sqlite3_value_int64(row[TASK_END]);
    int64_t *entry = scan->entry = id_map_find(&reader->tasks, run->id);
    if (!entry || (*entry & (ENTRY_COMM | ENTRY_SEEN | ENTRY_REPEATS)) != ENTRY_COMM)
        return true;
    CommTask *task = builder_comm_task_at(reader->builder, (uint32_t)(*entry >> ENTRY_BITS));
    if (task->op == NONE || task->op != scan->placed_op || !is_possible_span(run->start, run->end))
        return true;
    *entry |= ENTRY_SEEN;
    task->start = run->start;
    task->end = run->end;
    return false;
}

static void take_task(void *context, Row row)
{
    TaskScan *scan = context;
    DbReader *reader = scan->reader;
    Execution run = scan->run;
    run.device = small_id(row[TASK_DEVICE]);
    run.stream = small_id(row[TASK_STREAM]);
    int64_t connection = integer_or(row[TASK_CONNECTION], -1);
    int64_t *entry = scan->entry;
    run.replayed = small_id(row[TASK_MODEL]) >= 0 || (entry && (*entry & ENTRY_SEEN));
    if (run.replayed)
        builder_recorded_launch(reader->builder, narrow_id(connection));
    if (!entry) {
        take_undescribed_task(scan, row, &run, connection);
        return;
    }
    uint32_t index = (uint32_t)(*entry >> ENTRY_BITS);
    *entry |= ENTRY_SEEN;
    if (!(*entry & ENTRY_COMM)) {
        Kernel *kernel = builder_kernel_at(reader->builder, index);
        if (kernel->engine == ENGINE_UNKNOWN) { /* below Level1, only its task says */
            uint32_t type = task_type(reader, row[TASK_TYPE]);
            kernel->engine = type < TYPE_ENGINE ? ENGINE_OTHER : (uint8_t)(type - TYPE_ENGINE);
        }
        add_op(reader, &run, connection, OP_COMPUTE, index);
    } else if (builder_accepts(reader->builder, (Span){run.start, run.end})) {
        if (*entry & ENTRY_REPEATS)
            VEC_PUSH(reader->executions, run);
        else
            time_comm_task(reader, index, &run);
        scan->placed_op = run.stream < 0 || run.replayed || *entry & ENTRY_REPEATS
                              ? NONE
                              : builder_comm_task_at(reader->builder, index)->op;
    }
}

void read_tasks(DbReader *reader)
{
    strings_forget(&reader->strings);
    TaskScan scan = {.reader = reader, .copy_kernel = NONE, .placed_op = NONE};
    database_scan_lazily(reader->database, "TASK", "globalTaskId startNs endNs", take_times,
                         "modelId deviceId connectionId taskType streamId", take_task, &scan);
    /* msMonitor, the only producer that does not know its chip, records no copies. */
    if (reader->identity->chip || scan.copy_kernel != NONE ||
        reader->identity->producer != PROFILER_MSMONITOR)
        reader->identity->content |= HAS_COPIES;
}
