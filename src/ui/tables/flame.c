/* The host's calls, one by one, with their nesting. */
#include "ui/tables/tables.h"

/* All layers of a thread nest by time. The rows end up by start, outer calls first. */
static void nest(FlameRow *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        rows[i].length = -rows[i].length;
    SORT_BY(rows, count, length);
    SORT_BY(rows, count, start);
    uint32_t *parents = NEW(uint32_t, count);
    IdMap latest = {0}; /* by thread */
    for (uint32_t i = 0; i < count; i++) {
        FlameRow *row = &rows[i];
        row->length = -row->length;
        int64_t *last = id_map_find(&latest, row->thread);
        uint32_t parent = last ? (uint32_t)*last : NONE;
        while (parent != NONE &&
               rows[parent].start + rows[parent].length <= row->start + row->length / 2)
            parent = parents[parent];
        parents[i] = parent;
        row->depth = parent == NONE ? 0 : rows[parent].depth + 1;
        if (last)
            *last = i;
        else
            id_map_put(&latest, row->thread, i);
    }
    id_map_free(&latest);
    free(parents);
}

/* Calls that began in an earlier slice or step are not rows, but count for the depth. */
static void take_calls(void *context, const Slice *slice)
{
    Table *table = context;
    const HostCalls *host = slice->host;
    Span period = table->scope.period;
    Str *threads = host_thread_names(host);
    VEC(FlameRow) rows = {0};
    VEC_EACH (call, host->calls)
        if (!period.end || (call->start < period.end && call->end > period.start))
            VEC_PUSH(rows, (FlameRow){.start = call->start,
                                      .length = call->end - call->start,
                                      .name = call->name,
                                      .source = host_source_line(host, call),
                                      .thread = threads[call->thread],
                                      .layer = call->layer});
    nest(rows.items, rows.count);
    VEC_EACH (row, rows)
        if (period.end || (slice->own.start <= row->start && row->start < slice->own.end &&
                           trace_selects_time(slice->trace, &table->steps, row->start)))
            table_add(table, row);
    *(bool *)table->extra |= table->count > 0;
    table_drain(table);
    VEC_FREE(rows);
    free(threads);
}

static bool build_flame(Table *table, Error *error)
{
    const DeviceTrace *trace = table->trace;
    Span period = table->scope.period;
    bool ok = true;
    bool *has_rows = table->extra = NEW(bool, 1); /* they may have been drained */
    if (period.end && trace->ops.count) {
        size_t op = min_size(
            VEC_FIRST_FROM(trace->ops, start, period.start + (period.end - period.start) / 2),
            trace->ops.count - 1);
        Slice slice;
        ok = slice_around(trace, (uint32_t)op, &slice, table->progress, error);
        if (ok)
            take_calls(table, &slice);
        if (ok && (period.start < slice.needed.start || period.end > slice.needed.end))
            table->note = intern(
                "This rank is large, so only the calls near the middle of the range are read.");
        slice_free(&slice);
    } else {
        ok = slices_each(trace, &table->steps, CALLS_WHOLE, take_calls, table, table->progress,
                         error);
    }
    uint32_t lacking = (HAS_RUNTIME_CALLS | HAS_FRAMEWORK) & ~trace->identity.content;
    if (!*has_rows)
        table->note = intern_format("No host call was recorded here. %s",
                                    lacking ? content_advice(&trace->identity, lacking) : "");
    return ok;
}

/* A call leads to the first op that starts after it does. */
static Place place_call(const Table *table, const void *row)
{
    const DeviceTrace *trace = table->trace;
    size_t op = VEC_FIRST_FROM(trace->ops, start, ((const FlameRow *)row)->start);
    bool found = op < trace->ops.count;
    return (Place){.rank = table->scope.rank,
                   .step = found ? trace->ops.items[op].step : NONE,
                   .op = found ? (uint32_t)op : NONE,
                   .comm_op = NONE};
}

enum { START, LAYER, DEPTH, NAME };

static Value get_call(const Table *table, const void *row, size_t field)
{
    enum { DEEPEST_INDENT = 6 };
    const FlameRow *call = row;
    switch (field) {
    case START: return stamp_value(table, table->scope.rank, call->start);
    case LAYER: return str_value(intern(job_platform(table->job)->words.layers[call->layer]));
    case DEPTH: return number_value(call->depth);
    default:
        return (Value){.text = call->name, .indent = (uint8_t)min64(call->depth, DEEPEST_INDENT)};
    }
}

static const Column columns[] = {
    RANK_COLUMN,
    START_COLUMN(FIT_80, START, get_call),
    {.key = "duration_us",
     .title = "Duration",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "From its start to its end.",
     .argument = offsetof(FlameRow, length)},
    {.key = "thread",
     .title = "Thread",
     .type = TYPE_TEXT,
     .fit = FIT_80,
     .help = "main, backward or launch, judged by the thread's calls; else its id.",
     .argument = offsetof(FlameRow, thread)},
    {.key = "layer",
     .title = "Layer",
     .type = TYPE_TEXT,
     .fit = FIT_WIDE,
     .help = "As in host-calls.",
     .argument = LAYER,
     .get = get_call},
    {.key = "depth",
     .title = "Depth",
     .type = TYPE_COUNT,
     .fit = FIT_SCRIPTS,
     .help = "How many listed calls of its thread enclose it.",
     .argument = DEPTH,
     .get = get_call},
    {.key = "name",
     .title = "Call",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "Its name.",
     .argument = NAME,
     .get = get_call},
    {.key = "source",
     .title = "Source",
     .type = TYPE_TEXT,
     .fit = FIT_WIDE,
     .help = "The line of your code that made it, if stacks were recorded.",
     .argument = offsetof(FlameRow, source),
     .keeps_end = true},
};

const TableDef flame_table = {.name = "flame",
                              .title = "Flame",
                              .help = "Each host call of a step or a range, nested by thread",
                              COLUMNS(columns),
                              .row_size = sizeof(FlameRow),
                              .origin = FROM_DETAIL,
                              .needs = HAS_OPS,
                              .build = build_flame,
                              .drains = true,
                              .place = place_call,
                              .top = "duration_us"};
