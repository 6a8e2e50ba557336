/* Host calls of every layer, and the links from device ops to them. */
#include "model/ascend/reader.h"

#include "base/sort.h"
#include "model/ascend/spelling.h"

enum { FRAMEWORK_QUEUE = 50002, FRAMEWORK_PYTHON = 50003 }; /* values of ENUM_API_TYPE */
enum {
    CALL_START,
    CALL_END,
    CALL_THREAD,
    CALL_NAME,
    CALL_CONNECTION,
    CALL_SEQUENCE,
    CALL_FORWARD_THREAD,
    CALL_SHAPES,
    CALL_STACK,
    CALL_TYPE
};

typedef struct {
    Reader *reader;
    Host *host;
    KeyIndex threads;
    uint16_t last_thread;
    /* Until the calls are sorted, each one's `parent` holds its connection id. */
    IdMap framework_links; /* the framework's own connection id to call index */
    IdMap stacks_wanted;
} HostScan;

/* The window holds HOST_WINDOW_OPS ops around the focus, with the calls that launched them. */
static void choose_window(const Reader *reader, Host *host)
{
    const Trace *trace = reader->profile->traces.items;
    host->from = 0;
    host->to = INT64_MAX;
    size_t count = trace->ops.count;
    if (count <= HOST_WINDOW_OPS)
        return;
    size_t focus = VEC_FIRST_FROM(trace->ops, start, reader->request->focus);
    size_t first = min_size(focus - min_size(focus, HOST_WINDOW_OPS / 4), count - HOST_WINDOW_OPS);
    const Op *op = &trace->ops.items[first];
    if (first)
        host->from = known(op->launch) ? op->launch : op->start;
    if (first + HOST_WINDOW_OPS < count)
        host->to = max64(op[HOST_WINDOW_OPS].start, reader->request->until);
}

static uint16_t thread_index(HostScan *scan, sqlite3_value *global_id)
{
    Host *host = scan->host;
    int64_t id = sqlite3_value_int64(global_id) & UINT32_MAX;
    if (host->threads.count &&
        (host->threads.items[scan->last_thread] == id || host->threads.count == UINT16_MAX))
        return scan->last_thread;
    scan->last_thread = (uint16_t)key_index_add(&scan->threads, &id, sizeof id);
    if (scan->last_thread == host->threads.count)
        VEC_PUSH(host->threads, id);
    return scan->last_thread;
}

/* NULL if the call is left out. */
static HostCall *add_call(HostScan *scan, Row row, HostLayer layer, CallRole role)
{
    int64_t start = sqlite3_value_int64(row[CALL_START]);
    int64_t end = sqlite3_value_int64(row[CALL_END]);
    bool in_window = end >= scan->host->from && start < scan->host->to;
    if ((!in_window && role <= CALL_LAUNCH) || !accept_span(scan->reader, start, end))
        return NULL;
    uint16_t thread = thread_index(scan, row[CALL_THREAD]);
    VEC_PUSH(scan->host->calls, (HostCall){.start = start,
                                           .end = end,
                                           .parent = NONE,
                                           .stack = NONE,
                                           .sequence = -1,
                                           .thread = thread,
                                           .role = (uint8_t)role,
                                           .layer = layer & 15});
    return &VEC_LAST(scan->host->calls);
}

static HostCall *add_named_call(HostScan *scan, Row row, HostLayer layer)
{
    Strings *strings = &scan->reader->strings;
    FileString *name = strings_at(strings, row[CALL_NAME]);
    const char *text = string_text(strings, name);
    if (layer == LAYER_PYTHON && starts_with(text, "nn.Module: "))
        layer = LAYER_MODULE;
    if (name->memo == NONE)
        name->memo = spelling_call_role(text, layer);
    HostCall *call =
        add_call(scan, row, layer, layer == LAYER_QUEUE ? CALL_ORDINARY : (CallRole)name->memo);
    if (call)
        call->name = *text ? string_interned(strings, name) : intern("(unnamed)");
    return call;
}

static void take_runtime_call(void *context, Row row)
{
    HostCall *call = add_named_call(context, row, LAYER_RUNTIME);
    if (call)
        call->parent = narrow_id(integer_or(row[CALL_CONNECTION], -1));
}

static void take_framework_call(void *context, Row row)
{
    HostScan *scan = context;
    int64_t type = sqlite3_value_int64(row[CALL_TYPE]);
    HostLayer layer = type == FRAMEWORK_QUEUE    ? LAYER_QUEUE
                      : type == FRAMEWORK_PYTHON ? LAYER_PYTHON
                                                 : LAYER_FRAMEWORK;
    HostCall *call = add_named_call(scan, row, layer);
    if (!call)
        return;
    if (call->layer == LAYER_MODULE)
        scan->reader->identity.content |= HAS_MODULES;
    if (layer != LAYER_FRAMEWORK)
        return;
    call->parent = narrow_id(integer_or(row[CALL_CONNECTION], -1));
    call->sequence = small_id(row[CALL_SEQUENCE]);
    call->backward = sqlite3_value_int64(row[CALL_FORWARD_THREAD]) != 0;
    call->shapes = reader_string(scan->reader, row[CALL_SHAPES]);
    call->stack = narrow_id(integer_or(row[CALL_STACK], -1));
    if (call->shapes)
        scan->reader->identity.content |= HAS_FRAMEWORK_SHAPES;
    if (call->stack != NONE)
        id_map_put(&scan->stacks_wanted, call->stack, 1);
}

static void take_range(void *context, Row row)
{
    HostScan *scan = context;
    if (sqlite3_value_int64(row[CALL_END]) <= sqlite3_value_int64(row[CALL_START]))
        return; /* a mark */
    const HostCall *call = add_named_call(scan, row, LAYER_RANGE);
    if (call && call->role == CALL_STEP)
        scan->host->calls.count--;
    else if (call)
        scan->reader->identity.content |= HAS_MODULES;
}

static void take_collection(void *context, Row row)
{
    HostCall *call = add_call(context, row, LAYER_GC, CALL_GC);
    if (call)
        call->name = intern("Python garbage collection");
}

/* The framework's connection ids are its own: this table leads from them to the runtime's. */
static void take_link(void *context, Row row)
{
    HostScan *scan = context;
    int64_t call = id_map_get(&scan->framework_links, sqlite3_value_int64(row[0]));
    int64_t connection = sqlite3_value_int64(row[1]);
    if (known(call) && id_map_find(&scan->host->launch_calls, connection))
        id_map_put(&scan->host->framework_calls, connection, call);
}

static void take_frame(void *context, Row row)
{
    HostScan *scan = context;
    int64_t stack = sqlite3_value_int64(row[0]);
    int64_t depth = sqlite3_value_int64(row[2]);
    if (id_map_find(&scan->stacks_wanted, stack) && depth >= 0 && depth < 1 << STACK_DEPTH_BITS)
        VEC_PUSH(scan->host->frames, (StackFrame){stack << STACK_DEPTH_BITS | depth,
                                                  reader_string(scan->reader, row[1])});
}

static int longer_first(const void *a, const void *b)
{
    int64_t first = ((const HostCall *)a)->end;
    int64_t second = ((const HostCall *)b)->end;
    return (first < second) - (first > second);
}

static void sort_and_index(HostScan *scan)
{
    Host *host = scan->host;
    VEC_SORT_BY(host->calls, start);
    HostCall *calls = host->calls.items;
    for (size_t first = 0, end = 1; first < host->calls.count; first = end++) {
        while (end < host->calls.count && calls[end].start == calls[first].start)
            end++;
        if (end - first > 1)
            qsort(calls + first, end - first, sizeof *calls, longer_first);
    }
    for (size_t i = 0; i < host->calls.count; i++)
        if (calls[i].parent != NONE)
            id_map_put(calls[i].layer == LAYER_RUNTIME ? &host->launch_calls
                                                       : &scan->framework_links,
                       calls[i].parent, (int64_t)i);
    host_nest(host);
}

void read_host(Reader *reader)
{
    Database *database = reader->database;
    Host *host = &reader->profile->host;
    uint32_t *content = &reader->identity.content;
    HostScan scan = {.reader = reader, .host = host};
    choose_window(reader, host);
    strings_forget(&reader->strings);
    database_scan(database, "CANN_API", "startNs endNs globalTid name connectionId",
                  take_runtime_call, &scan);
    strings_forget(&reader->strings);
    if (database_scan(database, "PYTORCH_API",
                      "startNs endNs globalTid name connectionId sequenceNumber fwdThreadId "
                      "inputShapes callchainId type",
                      take_framework_call, &scan))
        *content |= HAS_FRAMEWORK;
    database_scan(database, "MSTX_EVENTS", "startNs endNs globalTid message", take_range, &scan);
    if (database_scan(database, "GC_RECORD", "startNs endNs globalTid", take_collection, &scan))
        *content |= HAS_GC;
    sort_and_index(&scan);
    database_scan(database, "CONNECTION_IDS", "id connectionId", take_link, &scan);
    if (database_scan(database, "PYTORCH_CALLCHAINS", "id stack stackDepth", take_frame, &scan))
        *content |= HAS_STACKS;
    VEC_SORT_BY(host->frames, order);
    VEC_EACH (trace, reader->profile->traces)
        VEC_SORT_BY(trace->event_waits, start);
    key_index_free(&scan.threads);
    id_map_free(&scan.framework_links);
    id_map_free(&scan.stacks_wanted);
}
