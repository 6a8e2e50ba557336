/* Idle gaps, one by one and by cause. */
#include "ui/tables/tables.h"

#include "analysis/gaps.h"

typedef struct {
    Place place; /* the op after the longest */
    Str cause, call;
    int64_t count, total, longest;
    double share;
} CauseRow;

typedef struct {
    Table *table;
    bool keep_gaps;
    CauseRow causes[GAP_CAUSES];
} Gathering;

static Str call_name(const Table *table, const Gap *gap)
{
    const HostCall *call = host_call(&table->trace->profile->host, gap->call);
    return call ? call->name : 0;
}

static Place place_gap(const Table *table, const void *row)
{
    const Gap *gap = row;
    return (Place){table->scope.rank, table->trace->ops.items[gap->next].step, gap->next, NONE};
}

static void take_gap(void *context, const Gap *gap)
{
    Gathering *gathering = context;
    Table *table = gathering->table;
    Place place = place_gap(table, gap);
    if (!table_has_step(table, place.rank, place.step))
        return;
    if (gathering->keep_gaps)
        table_add(table, gap);
    CauseRow *cause = &gathering->causes[gap->cause];
    cause->count++;
    cause->total += gap->end - gap->start;
    if (gap->end - gap->start > cause->longest) {
        cause->longest = gap->end - gap->start;
        cause->place = place;
        cause->call = call_name(table, gap);
    }
}

/* Leaves the causes sorted by total, least first. */
static void gather(Gathering *gathering)
{
    Table *table = gathering->table;
    Str *names = table->extra = NEW(Str, GAP_CAUSES);
    for (GapCause cause = 0; cause < GAP_CAUSES; cause++)
        names[cause] = gathering->causes[cause].cause = intern(gap_cause_name(cause));
    gaps_each(table->trace, take_gap, gathering);
    SORT_BY(gathering->causes, GAP_CAUSES, total);
}

static bool build_gaps(Table *table, Error *error)
{
    (void)error;
    Gathering gathering = {.table = table, .keep_gaps = true};
    gather(&gathering);
    Text note = {0};
    for (size_t i = GAP_CAUSES; i-- && gathering.causes[i].count;)
        text_addf(&note, "%s%s %s",
                  note.length ? ", " : "Idle by cause: ", str_text(gathering.causes[i].cause),
                  duration_text(gathering.causes[i].total).text);
    text_add(&note, note.length ? "." : "The device is never idle.");
    uint32_t lacking =
        (HAS_RUNTIME_CALLS | HAS_FRAMEWORK | HAS_GC) & ~table->trace->identity.content;
    for (size_t i = 0; lacking && i < GAP_CAUSES; i++)
        if (gathering.causes[i].count &&
            gathering.causes[i].cause == intern(gap_cause_name(GAP_UNEXPLAINED)))
            text_addf(&note, " %s", content_advice(lacking));
    table->note = text_finish(&note);
    return true;
}

enum { START, DURATION, CAUSE, LEADING, CALL, NEXT };

static Value get_gap(const Table *table, const void *row, size_t field)
{
    const Gap *gap = row;
    const Op *next = &table->trace->ops.items[gap->next];
    switch (field) {
    case START: return stamp_value(table, table->scope.rank, gap->start);
    case DURATION: return number_value(gap->end - gap->start);
    case CAUSE: return str_value(((const Str *)table->extra)[gap->cause]);
    case LEADING: return number_value(gap->leading);
    case CALL: return str_value(call_name(table, gap));
    default: return str_value(op_label(table->trace, next));
    }
}

#define CAUSE_HELP                                                                                 \
    "gc, data-loader, compilation, allocation, stream-sync, launch-bound, device-event, memcpy, "  \
    "dispatch (the device's own pause between queued tasks) or unexplained."

static const Column gap_columns[] = {
    RANK_COLUMN,
    STEP_COLUMN,
    {"start_ns", "Start", TYPE_STAMP, FIT_80, START_HELP, START, get_gap},
    {"duration_us", "Duration", TYPE_TIME, FIT_ALWAYS,
     "Time in which the device neither computes nor communicates.", DURATION, get_gap},
    {"cause", "Cause", TYPE_TEXT, FIT_ALWAYS, CAUSE_HELP, CAUSE, get_gap},
    {"call", "Host call", TYPE_TEXT, FIT_80, "The host call that covers it.", CALL, get_gap},
    {"next", "Next op", TYPE_TEXT, FIT_WIDE, "The op that ends it.", NEXT, get_gap},
    {"leading", "Leading", TYPE_FLAG, FIT_WIDEST,
     "It comes before the step's first op, so it is not part of Free.", LEADING, get_gap},
};

const TableDef gaps_table = {"gaps",
                             "Gaps",
                             "Every idle gap, with its cause and the host call that covers it",
                             COLUMNS(gap_columns),
                             sizeof(Gap),
                             FROM_DETAIL,
                             HAS_OPS,
                             build_gaps,
                             place_gap,
                             .top = "duration_us"};

static bool build_causes(Table *table, Error *error)
{
    (void)error;
    Gathering gathering = {.table = table};
    gather(&gathering);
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
    {"cause", "Cause", TYPE_TEXT, FIT_ALWAYS, CAUSE_HELP, offsetof(CauseRow, cause), NULL},
    {"count", "Gaps", TYPE_COUNT, FIT_80, "Gaps with this cause in the chosen steps.",
     offsetof(CauseRow, count), NULL},
    {"total_us", "Total", TYPE_TIME, FIT_ALWAYS, "Their summed length.", offsetof(CauseRow, total),
     NULL},
    {"max_us", "Longest", TYPE_TIME, FIT_80, "The longest.", offsetof(CauseRow, longest), NULL},
    {"call", "Host call", TYPE_TEXT, FIT_80, "The host call that covers the longest.",
     offsetof(CauseRow, call), NULL},
    {"bar", "", TYPE_BAR, FIT_80, "Share of the idle time.", offsetof(CauseRow, share), NULL},
};

const TableDef gap_causes_table = {"gap-causes",
                                   "Gap causes",
                                   "Idle time by cause",
                                   COLUMNS(cause_columns),
                                   sizeof(CauseRow),
                                   FROM_DETAIL,
                                   HAS_OPS,
                                   build_causes,
                                   place_first,
                                   .top = "total_us"};
