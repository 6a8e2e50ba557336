/* The runtime's calls. Most only query or record something. The ops and steps are the same without
 * those, so the verdict skips them. */
#include "base/sort.h"
#include "model/gpu/names.h"
#include "model/gpu/nsys/state.h"

#include <ctype.h>

#define RUNTIME_TABLE "CUPTI_ACTIVITY_KIND_RUNTIME"
#define RUNTIME_COLUMNS "nameId start end globalTid correlationId"

/* Which of a process's calls started work on the device, by the low bits of their correlation ids.
 * Ids that share those bits only keep a call more. */
typedef struct {
    bool *has_op;
    size_t mask;
} Needs;

typedef struct {
    NsysReader *reader;
    Needs *needs;  /* per process */
    IdMap skipped; /* ids of names: 1 if such a call launches nothing, else 0 */
    Indices sampled;
} CallScan;

/* Some of the table's rows, which one thread reads through a connection of its own. */
typedef struct {
    const CallScan *scan;
    Range rows;
    struct Calls {
        VEC(RuntimeCall) list;
        int64_t earliest; /* the first call is kept, since it may begin the first step */
    } * calls;            /* per process */
    Error error;
    bool failed;
} Part;

static void take_name(void *context, Row row)
{
    CallScan *scan = context;
    Str id = nsys_string_id(scan->reader, row[0]);
    if (!scan->sampled.count || VEC_LAST(scan->sampled) != id)
        VEC_PUSH(scan->sampled, id);
}

/* The common names are among the first rows. A call with any other name is kept. */
static void find_skipped(CallScan *scan)
{
    enum { ROWS_SAMPLED = 100000, SLOTS_PER_OP = 16 };
    NsysReader *reader = scan->reader;
    database_scan_rows(reader->database, RUNTIME_TABLE, "nameId", (Range){0, ROWS_SAMPLED},
                       take_name, scan);
    read_new_strings(reader);
    VEC_EACH (id, scan->sampled)
        if (!id_map_find(&scan->skipped, *id))
            id_map_put(&scan->skipped, *id,
                       gpu_call_role(str_text(string_at(reader, *id)), LAYER_RUNTIME) !=
                           CALL_LAUNCH);
    VEC_EACH (process, reader->processes) {
        Needs *needs = &scan->needs[process - reader->processes.items];
        while (needs->mask < SLOTS_PER_OP * process->events.ops.count)
            needs->mask = 2 * needs->mask + 1;
        needs->has_op = NEW(bool, needs->mask + 1);
        VEC_EACH (op, process->events.ops)
            needs->has_op[op->correlation & needs->mask] = true;
    }
}

static void take_call(void *context, Row row)
{
    enum { NAME, START, END, THREAD, CORRELATION };
    const Part *part = context;
    const CallScan *scan = part->scan;
    int64_t thread = sqlite3_value_int64(row[THREAD]);
    NsysProcess *process = nsys_process(scan->reader, thread);
    if (!process)
        return;
    const Needs *needs = &scan->needs[process - scan->reader->processes.items];
    struct Calls *calls = &part->calls[process - scan->reader->processes.items];
    int64_t start = sqlite3_value_int64(row[START]);
    uint32_t correlation = (uint32_t)integer_or(row[CORRELATION], -1);
    Str name = (Str)integer_or(row[NAME], -1);
    bool is_earliest = !calls->list.count || start < calls->earliest;
    if (id_map_get(&scan->skipped, name) == 1 && !needs->has_op[correlation & needs->mask] &&
        !is_earliest)
        return;
    calls->earliest = is_earliest ? start : calls->earliest;
    VEC_PUSH(calls->list, (RuntimeCall){.span = {start, sqlite3_value_int64(row[END])},
                                        .thread = thread & 0xffffff,
                                        .name = name,
                                        .correlation = correlation});
}

static void read_part(void *parts, size_t index)
{
    Part *part = (Part *)parts + index;
    const NsysReader *reader = part->scan->reader;
    Database *database = database_open(reader->path, reader->progress, &part->error);
    if (database)
        database_scan_rows(database, RUNTIME_TABLE, RUNTIME_COLUMNS, part->rows, take_call, part);
    part->failed = !database || !database_close(database);
}

static void join_part(NsysReader *reader, Part *part)
{
    if (part->failed)
        database_refuse(reader->database, part->error.message);
    for (size_t i = 0; i < reader->processes.count; i++) {
        VEC_EACH (call, part->calls[i].list) {
            nsys_use_string(reader, call->name);
            VEC_PUSH(reader->processes.items[i].events.runtime, *call);
        }
        VEC_FREE(part->calls[i].list);
    }
    free(part->calls);
}

/* This is the longest table, and a node's export may be the only file. So threads share it. */
static void read_calls(const CallScan *scan)
{
    enum { ROWS_PER_PART = 200000, MOST_PARTS = 16 };
    NsysReader *reader = scan->reader;
    int64_t last = database_last_row_id(reader->database, RUNTIME_TABLE);
    int64_t count = clamp64(last / ROWS_PER_PART, 1, MOST_PARTS);
    Part *parts = NEW(Part, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        parts[i] = (Part){.scan = scan,
                          .rows = {i ? last / count * i + 1 : INT64_MIN,
                                   i + 1 < count ? last / count * (i + 1) : last},
                          .calls = NEW(struct Calls, reader->processes.count)};
    if (count == 1)
        database_scan(reader->database, RUNTIME_TABLE, RUNTIME_COLUMNS, take_call, parts);
    else
        parallel_for((size_t)count, read_part, parts);
    for (int64_t i = 0; i < count; i++)
        join_part(reader, &parts[i]);
    free(parts);
}

/* Such as the _v7000 of cudaLaunchKernel_v7000. */
static Str without_version(Str name)
{
    const char *last = strrchr(str_text(name), '_');
    return last && last[1] == 'v' && isdigit((unsigned char)last[2])
               ? intern_bytes(str_text(name), (size_t)(last - str_text(name)))
               : name;
}

static void name_and_sort(void *context, size_t index)
{
    NsysReader *reader = context;
    GpuProcess *process = &reader->processes.items[index].events;
    IdMap names = {0};
    VEC_EACH (call, process->runtime) {
        if (!id_map_find(&names, call->name))
            id_map_put(&names, call->name, without_version(string_at(reader, call->name)));
        call->name = (Str)id_map_get(&names, call->name);
    }
    id_map_free(&names);
    VEC_SORT_BY(process->runtime, span.start);
}

void read_runtime_calls(NsysReader *reader)
{
    CallScan scan = {.reader = reader, .needs = NEW(Needs, reader->processes.count)};
    if (reader->wants_only_ops && database_has_row_ids(reader->database, RUNTIME_TABLE))
        find_skipped(&scan);
    read_calls(&scan);
    read_new_strings(reader);
    parallel_for(reader->processes.count, name_and_sort, reader);
    for (size_t i = 0; i < reader->processes.count; i++)
        free(scan.needs[i].has_op);
    free(scan.needs);
    id_map_free(&scan.skipped);
    VEC_FREE(scan.sampled);
}
