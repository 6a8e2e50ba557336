/* The intervals of every lane that the timeline draws. */
#include "ui/tables/tables.h"

#include "analysis/overlap.h"

typedef struct {
    int64_t start, length;
    uint32_t step, op;
    Str lane, name;
} LaneRow;

static Place place_interval(const Table *table, const void *row)
{
    return (Place){table->scope.rank, ((const LaneRow *)row)->step, ((const LaneRow *)row)->op,
                   NONE};
}

static Str numbered_lane(IdMap *names, const char *kind, int64_t number)
{
    if (!id_map_find(names, number))
        id_map_put(names, number,
                   number < 0 ? intern_format("%s ?", kind)
                              : intern_format("%s %lld", kind, (long long)number));
    return (Str)id_map_get(names, number);
}

static void add_host_calls(Table *table, uint32_t step, IdMap *threads)
{
    const Host *host = &table->trace->profile->host;
    const Step *marks = &table->trace->steps.items[step];
    bool whole = table->trace->steps.count == 1 && !known(marks->id);
    size_t end = whole ? host->calls.count : VEC_FIRST_FROM(host->calls, start, marks->end);
    for (size_t i = whole ? 0 : VEC_FIRST_FROM(host->calls, start, marks->start); i < end; i++) {
        const HostCall *call = &host->calls.items[i];
        if (host_call_is_work(call))
            table_add(table, &(LaneRow){call->start, call->end - call->start, step, NONE,
                                        numbered_lane(threads, "Thread",
                                                      host->threads.items[call->thread]),
                                        call->name});
    }
}

static bool build_timeline(Table *table, Error *error)
{
    (void)error;
    const Trace *trace = table->trace;
    StepOps index = step_ops_build(trace);
    Lanes lanes = {0};
    IdMap streams = {0};
    IdMap threads = {0};
    for (uint32_t step = 0; step < trace->steps.count; step++) {
        if (!table_has_step(table, table->scope.rank, step))
            continue;
        lanes_build(trace, &index, step, &lanes);
        for (Lane lane = 0; lane < LANE_COUNT; lane++) {
            Str name = intern(lane_name(lane));
            VEC_EACH (span, lanes.of[lane])
                table_add(table,
                          &(LaneRow){span->start, span->end - span->start, step, NONE, name, 0});
        }
        for (size_t i = index.first[step]; i < index.first[step + 1]; i++) {
            const Op *op = &trace->ops.items[index.ops[i]];
            table_add(table, &(LaneRow){op->start, op_duration(op), step, index.ops[i],
                                        numbered_lane(&streams, "Stream", op->stream),
                                        op_label(trace, op)});
        }
        add_host_calls(table, step, &threads);
    }
    id_map_free(&streams);
    id_map_free(&threads);
    lanes_free(&lanes);
    step_ops_free(&index);
    return true;
}

static Value get_start(const Table *table, const void *row, size_t argument)
{
    (void)argument;
    return stamp_value(table, table->scope.rank, ((const LaneRow *)row)->start);
}

static const Column columns[] = {
    RANK_COLUMN,
    DEVICE_COLUMN(FIT_SCRIPTS),
    STEP_COLUMN,
    {"lane", "Lane", TYPE_TEXT, FIT_ALWAYS,
     "Computing, Communication, Communication (Not Overlapped), Free, a stream or a host thread.",
     offsetof(LaneRow, lane), NULL},
    {"start_ns", "Start", TYPE_STAMP, FIT_ALWAYS, START_HELP, 0, get_start},
    {"duration_us", "Duration", TYPE_TIME, FIT_ALWAYS, "Length of the interval.",
     offsetof(LaneRow, length), NULL},
    {"name", "Name", TYPE_TEXT, FIT_ALWAYS, "The op type or host call, on streams and threads.",
     offsetof(LaneRow, name), NULL},
};

const TableDef timeline_table = {
    "timeline",
    "Timeline",
    "A step as lanes: the four overlap lanes, each stream, and host threads",
    COLUMNS(columns),
    sizeof(LaneRow),
    FROM_HOST,
    HAS_OPS,
    build_timeline,
    place_interval,
    .top = "duration_us"};
