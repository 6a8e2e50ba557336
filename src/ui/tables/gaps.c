/* Idle gaps, one by one and by cause. */
#include "analysis/rank/gaps.h"
#include "base/sort.h"
#include "ui/tables/tables.h"

typedef struct {
    int64_t start, length;
    uint32_t next;  /* the op that ends it */
    uint32_t split; /* index into Splits.of, or NONE if it has one cause */
    Str call;
    uint8_t cause; /* GapCause */
    bool leading;
} GapRow;

/* The parts of the gaps that have several causes. */
typedef struct {
    size_t count, capacity;
    int64_t of[][GAP_CAUSES];
} Splits;

typedef struct {
    Place place; /* the op after the longest */
    Str cause, call;
    int64_t count, total, longest;
    double share;
} CauseRow;

typedef struct {
    Table *table;
    GapFinder finder;
    CauseRow causes[GAP_CAUSES];
} Gathering;

static Str call_name(const Slice *slice, const Gap *gap, GapCause cause)
{
    const HostCall *call = host_call(slice->host, gap->calls[cause]);
    return call ? call->name : 0;
}

static uint32_t keep_split(Table *table, const Gap *gap)
{
    Splits *splits = table->extra;
    if (splits->count == splits->capacity) {
        splits->capacity = 2 * splits->capacity + 16;
        splits = table->extra =
            xrealloc(splits, 1, sizeof *splits + splits->capacity * sizeof *splits->of);
    }
    memcpy(splits->of[splits->count], gap->parts, sizeof gap->parts);
    return (uint32_t)splits->count++;
}

static void add_gap(Table *table, const Slice *slice, const Gap *gap, bool leading)
{
    GapCause largest = 0;
    for (GapCause cause = 0; cause < GAP_CAUSES; cause++)
        largest = gap->parts[cause] > gap->parts[largest] ? cause : largest;
    int64_t length = gap->end - gap->start;
    table_add(table,
              &(GapRow){.start = gap->start,
                        .length = length,
                        .next = gap->next,
                        .split = gap->parts[largest] < length ? keep_split(table, gap) : NONE,
                        .call = call_name(slice, gap, largest),
                        .cause = (uint8_t)gap_main_cause(gap),
                        .leading = leading});
}

static void add_to_causes(Gathering *gathering, const Slice *slice, const Gap *gap, uint32_t step)
{
    for (GapCause cause = 0; cause < GAP_CAUSES; cause++) {
        CauseRow *row = &gathering->causes[cause];
        row->count += gap->parts[cause] > 0;
        row->total += gap->parts[cause];
        if (gap->parts[cause] > row->longest) {
            row->longest = gap->parts[cause];
            row->place = (Place){.rank = gathering->table->scope.rank,
                                 .step = step,
                                 .op = gap->next,
                                 .comm_op = NONE};
            row->call = call_name(slice, gap, cause);
        }
    }
}

static void gather_slice(void *context, const Slice *slice)
{
    Gathering *gathering = context;
    Table *table = gathering->table;
    const DeviceTrace *trace = slice->trace;
    gap_finder_enter(&gathering->finder, slice);
    for (uint32_t step = slice->first_step; step < slice->end_step; step++) {
        size_t first = slice_step_first(slice, step);
        bool leading = first == trace->by_step.first[step];
        size_t end =
            table_has_step(table, table->scope.rank, step) ? slice_step_end(slice, step) : 0;
        for (size_t position = first; position < end; position++) {
            uint32_t op = trace->by_step.ops[position];
            Gap gap;
            if (gap_before(&gathering->finder, op, &gap)) {
                add_to_causes(gathering, slice, &gap, step);
                if (table->def == &gaps_table)
                    add_gap(table, slice, &gap, leading);
            }
            leading &= trace->ops.items[op].kind == OP_MEMCPY;
        }
    }
    if (table_drain(table))
        ((Splits *)table->extra)->count = 0;
}

/* Leaves the causes sorted by total, least first. */
static bool gather(Gathering *gathering, Error *error)
{
    Table *table = gathering->table;
    table->extra = NEW(Splits, 1);
    for (GapCause cause = 0; cause < GAP_CAUSES; cause++)
        gathering->causes[cause].cause = intern(gap_cause_name(cause));
    gathering->finder = gap_finder_new(table->trace);
    bool ok = slices_each(table->trace, &table->steps, CALLS_LINKED, gather_slice, gathering,
                          table->progress, error);
    gap_finder_free(&gathering->finder);
    SORT_BY(gathering->causes, GAP_CAUSES, total);
    return ok;
}

static bool build_gaps(Table *table, Error *error)
{
    Gathering gathering = {.table = table};
    if (!gather(&gathering, error))
        return false;
    Text note = {0};
    for (size_t i = GAP_CAUSES; i-- && gathering.causes[i].count;)
        text_addf(&note, "%s%s %s",
                  note.length ? ", " : "Idle by cause: ", str_text(gathering.causes[i].cause),
                  duration_text(gathering.causes[i].total).text);
    text_add(&note, note.length ? "." : "The device is never idle.");
    const Identity *identity = &table->trace->identity;
    uint32_t lacking = (HAS_RUNTIME_CALLS | HAS_FRAMEWORK | HAS_GC) & ~identity->content;
    for (size_t i = 0; lacking && i < GAP_CAUSES; i++)
        if (gathering.causes[i].count &&
            gathering.causes[i].cause == intern(gap_cause_name(GAP_UNEXPLAINED)))
            text_addf(&note, " %s", content_advice(identity, lacking));
    table->note = text_finish(&note);
    return true;
}

static Place place_gap(const Table *table, const void *row)
{
    uint32_t next = ((const GapRow *)row)->next;
    return (Place){.rank = table->scope.rank,
                   .step = table->trace->ops.items[next].step,
                   .op = next,
                   .comm_op = NONE};
}

static Weight weigh_gap(const Table *table, const void *row)
{
    (void)table;
    return gap_weight(((const GapRow *)row)->length);
}

Span gap_row_span(const void *row)
{
    const GapRow *gap = row;
    return (Span){gap->start, gap->start + gap->length};
}

/* "stream-sync 5.49 ms, data-loader 3.78 ms"; nothing for a gap of one cause. */
static void describe_split(const Table *table, const void *row, Text *text)
{
    uint32_t split = ((const GapRow *)row)->split;
    SortKey parts[GAP_CAUSES];
    for (GapCause cause = 0; split != NONE && cause < GAP_CAUSES; cause++)
        parts[cause] = (SortKey){-((const Splits *)table->extra)->of[split][cause], cause};
    sort_keys(parts, split == NONE ? 0 : GAP_CAUSES);
    for (size_t i = 0; split != NONE && i < GAP_CAUSES && parts[i].key; i++)
        text_addf(text, "%s%s %s", i ? ", " : "", gap_cause_name((GapCause)parts[i].index),
                  duration_text(-parts[i].key).text);
}

enum { START, CAUSE, SPLIT, LEADING, NEXT };

static Value get_gap(const Table *table, const void *row, size_t field)
{
    const GapRow *gap = row;
    Text split = {0};
    switch (field) {
    case START: return stamp_value(table, table->scope.rank, gap->start);
    case CAUSE: return str_value(intern(gap_cause_name(gap->cause)));
    case SPLIT: describe_split(table, row, &split); return str_value(text_finish(&split));
    case LEADING: return number_value(gap->leading);
    default: return str_value(op_label(table->trace, &table->trace->ops.items[gap->next]));
    }
}

#define CAUSE_HELP                                                                                 \
    "gc, data-loader, compilation, allocation, stream-sync, launch-bound, device-event, memcpy, "  \
    "dispatch (the device's own pause between queued tasks) or unexplained."

static const Column gap_columns[] = {
    RANK_COLUMN,
    STEP_COLUMN,
    START_COLUMN(FIT_80, START, get_gap),
    {.key = "duration_us",
     .title = "Duration",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Time in which the device neither computes nor communicates.",
     .argument = offsetof(GapRow, length)},
    {.key = "cause",
     .title = "Cause",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "The cause of at least half of it, or else mixed: " CAUSE_HELP,
     .argument = CAUSE,
     .get = get_gap},
    {.key = "call",
     .title = "Host call",
     .type = TYPE_TEXT,
     .fit = FIT_80,
     .help = "The host call behind its largest part.",
     .argument = offsetof(GapRow, call)},
    {.key = "next",
     .title = "Next op",
     .type = TYPE_TEXT,
     .fit = FIT_WIDE,
     .help = "The op that ends it.",
     .argument = NEXT,
     .get = get_gap},
    {.key = "leading",
     .title = "Leading",
     .type = TYPE_FLAG,
     .fit = FIT_WIDEST,
     .help = "It comes before the step's first op, so it is not part of Free.",
     .argument = LEADING,
     .get = get_gap},
    {.key = "split",
     .title = "Split",
     .type = TYPE_TEXT,
     .fit = FIT_WIDE,
     .help = "Where it has several causes, the time of each. The gap-causes table sums these.",
     .argument = SPLIT,
     .get = get_gap},
};

const TableDef gaps_table = {.name = "gaps",
                             .title = "Gaps",
                             .help = "Every idle gap, with its causes and the host call behind it",
                             COLUMNS(gap_columns),
                             .row_size = sizeof(GapRow),
                             .origin = FROM_DETAIL,
                             .needs = HAS_OPS,
                             .build = build_gaps,
                             .place = place_gap,
                             .weight = weigh_gap,
                             .top = "duration_us",
                             .describe = describe_split,
                             .drains = true};

static bool build_causes(Table *table, Error *error)
{
    Gathering gathering = {.table = table};
    if (!gather(&gathering, error))
        return false;
    int64_t total = 0;
    for (size_t i = 0; i < GAP_CAUSES; i++)
        total += gathering.causes[i].total;
    for (size_t i = GAP_CAUSES; i-- && gathering.causes[i].count;) {
        gathering.causes[i].share = ratio_of(gathering.causes[i].total, total);
        table_add(table, &gathering.causes[i]);
    }
    return true;
}

static const Column cause_columns[] = {
    RANK_COLUMN,
    {.key = "cause",
     .title = "Cause",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = CAUSE_HELP,
     .argument = offsetof(CauseRow, cause)},
    {.key = "count",
     .title = "Gaps",
     .type = TYPE_COUNT,
     .fit = FIT_80,
     .help = "Gaps of the chosen steps in which it has a part.",
     .argument = offsetof(CauseRow, count)},
    {.key = "total_us",
     .title = "Total",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "The sum of those parts.",
     .argument = offsetof(CauseRow, total)},
    {.key = "max_us",
     .title = "Longest",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "The longest.",
     .argument = offsetof(CauseRow, longest)},
    {.key = "call",
     .title = "Host call",
     .type = TYPE_TEXT,
     .fit = FIT_80,
     .help = "The host call behind the longest.",
     .argument = offsetof(CauseRow, call)},
    {.key = "bar",
     .title = "",
     .type = TYPE_BAR,
     .fit = FIT_80,
     .help = "Share of the idle time.",
     .argument = offsetof(CauseRow, share)},
};

const TableDef gap_causes_table = {.name = "gap-causes",
                                   .title = "Gap causes",
                                   .help = "Idle time by cause",
                                   COLUMNS(cause_columns),
                                   .row_size = sizeof(CauseRow),
                                   .origin = FROM_DETAIL,
                                   .needs = HAS_OPS,
                                   .build = build_causes,
                                   .place = place_first,
                                   .top = "total_us"};
