/* The runtime's calls. Most only query or record something. The ops and steps are the same without
 * those, so the verdict skips them. */
#include "base/sort.h"
#include "model/gpu/names.h"
#include "model/gpu/nsys/state.h"

#include <ctype.h>

#define RUNTIME_TABLE "CUPTI_ACTIVITY_KIND_RUNTIME"

/* Which of a process's calls must be kept, whatever their names. */
typedef struct {
    bool *
        has_op; /* by the low bits of a correlation id; ids that share them only keep a call more */
    size_t mask;
    int64_t earliest; /* the first call may begin the first step */
} Needs;

typedef struct {
    NsysReader *reader;
    Needs *needs;  /* per process */
    IdMap skipped; /* ids of names: 1 if such a call launches nothing, else 0 */
    Indices sampled;
} CallScan;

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
        needs->earliest = INT64_MAX;
        VEC_EACH (op, process->events.ops)
            needs->has_op[op->correlation & needs->mask] = true;
    }
}

static void take_call(void *context, Row row)
{
    enum { NAME, START, END, THREAD, CORRELATION };
    CallScan *scan = context;
    int64_t thread = sqlite3_value_int64(row[THREAD]);
    NsysProcess *process = nsys_process(scan->reader, thread);
    if (!process)
        return;
    Needs *needs = &scan->needs[process - scan->reader->processes.items];
    int64_t start = sqlite3_value_int64(row[START]);
    uint32_t correlation = (uint32_t)integer_or(row[CORRELATION], -1);
    if (id_map_get(&scan->skipped, (Str)integer_or(row[NAME], -1)) == 1 &&
        !needs->has_op[correlation & needs->mask] && start >= needs->earliest)
        return;
    needs->earliest = min64(needs->earliest, start);
    VEC_PUSH(process->events.runtime, (RuntimeCall){.span = {start, sqlite3_value_int64(row[END])},
                                                    .thread = thread & 0xffffff,
                                                    .name = nsys_string_id(scan->reader, row[NAME]),
                                                    .correlation = correlation});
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
    database_scan(reader->database, RUNTIME_TABLE, "nameId start end globalTid correlationId",
                  take_call, &scan);
    read_new_strings(reader);
    parallel_for(reader->processes.count, name_and_sort, reader);
    for (size_t i = 0; i < reader->processes.count; i++)
        free(scan.needs[i].has_op);
    free(scan.needs);
    id_map_free(&scan.skipped);
    VEC_FREE(scan.sampled);
}
