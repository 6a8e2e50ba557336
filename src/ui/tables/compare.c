/* A rank against its peers or another rank, a step against the others, a run against a baseline. */
#include "ui/tables/tables.h"

#include <math.h>

typedef struct {
    Str part, name, why;
    int64_t value, base, delta, more_calls, other_shapes, slower, within_noise;
    double change, count, base_count, bar;
    bool is_wait; /* a shorter one, which is the result of the other rows, or of other ranks */
} CompareRow;

/* With nothing chosen: the baseline, else the step against the others, else the top culprit. */
static void settle_scope(Table *table)
{
    Scope *scope = &table->scope;
    const Job *job = table->job;
    if (scope->against == AGAINST_DEFAULT && table->workspace->baseline && !scope->ignores_baseline)
        scope->against = AGAINST_BASELINE;
    if (scope->against == AGAINST_DEFAULT && scope->rank == NONE && scope->one_step)
        scope->against = AGAINST_STEPS;
    if (scope->against == AGAINST_STEPS || scope->against == AGAINST_BASELINE)
        return;
    if (scope->rank == NONE) {
        uint32_t worst = NONE;
        for (uint32_t i = 0; i < job->ranks.count; i++)
            if (table_has_rank(table, i) &&
                (worst == NONE || job->ranks.items[i].mean.of[METRIC_DELAY] >
                                      job->ranks.items[worst].mean.of[METRIC_DELAY]))
                worst = i;
        scope->rank = worst;
    }
    if (scope->against != AGAINST_DEFAULT)
        return;
    scope->against = AGAINST_PEERS;
    /* When a whole stage is slow, its peers are too. */
    VEC_EACH (straggler, table->workspace->verdict->stragglers) {
        if (straggler->normal_rank != NONE && straggler->pattern != PATTERN_WANDERING &&
            rank_list_has(&straggler->ranks, table_rank(table, scope->rank)->id) &&
            straggler->ranks.count * 2 >
                job->stages[table_rank(table, scope->rank)->stage].count + 1) {
            scope->against = AGAINST_RANK;
            scope->other_rank = table_rank(table, straggler->normal_rank)->id;
        }
    }
}

/* Says in `title` what the base is, or why there is none. */
static Side base_side(const Table *table, const Side *own, Text *title)
{
    const Scope *scope = &table->scope;
    const Job *job = table->job;
    Side side = {.job = job};
    if (scope->against == AGAINST_BASELINE) {
        text_add(title, table->workspace->baseline ? "the baseline, per rank and step"
                                                   : "a baseline: start with --baseline PATH");
        return table->workspace->baseline ? table_baseline_side(table, own) : side;
    }
    if (scope->against == AGAINST_STEPS) {
        text_add(title, scope->one_step ? "a normal step" : "a normal step: choose a step first");
        return scope->one_step && own->samples.count ? side_of_normal_step(own) : side;
    }
    if (scope->against == AGAINST_PEERS) {
        text_add(title, job->stages[table_rank(table, scope->rank)->stage].count > 1
                            ? "the median of its peers"
                            : "the median of the other stages");
        return side_of_peers(job, scope->rank, !scope->one_step, scope->step);
    }
    text_addf(title, "rank %d", scope->other_rank);
    if (job_find_rank(job, scope->other_rank) != NONE)
        side_add(&side, job_find_rank(job, scope->other_rank), !scope->one_step, scope->step);
    return side;
}

static void add_row(Table *table, CompareRow row, double noise, const char *why)
{
    if (!is_known(row.value) || !is_known(row.base))
        return;
    row.delta = row.value - row.base;
    row.change = ratio_of(row.delta, row.base);
    row.within_noise = fabs((double)row.delta) <= noise;
    row.is_wait = why && starts_with(why, "waiting") && row.delta < 0;
    row.why = intern(row.within_noise ? "within noise" : why);
    table_add(table, &row);
}

static void add_split_rows(Table *table, const Comparison *comparison)
{
    const int64_t *own = comparison->time.of;
    const int64_t *base = comparison->base_time.of;
    OpDelta sum = {0};
    VEC_EACH (op, comparison->ops) {
        if (op->kind == OP_COMPUTE)
            sum = (OpDelta){.more_calls = sum.more_calls + op->more_calls,
                            .other_shapes = sum.other_shapes + op->other_shapes,
                            .slower = sum.slower + op->slower};
    }
    const struct {
        const char *name;
        int64_t value, base;
        const char *why;
    } parts[] = {
        {"Step", own[METRIC_STEP], base[METRIC_STEP], NULL},
        {"Computing", own[METRIC_COMPUTING], base[METRIC_COMPUTING],
         comparison->ops.count
             ? delta_reason(sum.more_calls, sum.other_shapes, sum.slower, comparison->has_shapes)
             : NULL},
        {"Exposed transfer", exposed_transfer(&comparison->time),
         exposed_transfer(&comparison->base_time), "transfers"},
        {"Exposed wait", own[METRIC_EXPOSED_WAIT], base[METRIC_EXPOSED_WAIT], "waiting for others"},
        {"Free", own[METRIC_FREE], base[METRIC_FREE], "gaps"},
        {"Preparing", own[METRIC_PREPARING], base[METRIC_PREPARING], "gaps"},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        add_row(table,
                (CompareRow){.part = intern("split"),
                             .name = intern(parts[i].name),
                             .value = parts[i].value,
                             .base = parts[i].base,
                             .more_calls = UNKNOWN,
                             .other_shapes = UNKNOWN,
                             .slower = UNKNOWN,
                             .change = NAN,
                             .count = NAN,
                             .base_count = NAN},
                fmax(0.02 * (double)parts[i].base, 0.005 * (double)base[METRIC_STEP]),
                parts[i].why);
}

static int larger_delta_first(const void *a, const void *b)
{
    const CompareRow *first = a;
    const CompareRow *second = b;
    if (first->within_noise != second->within_noise)
        return first->within_noise ? 1 : -1;
    if (first->delta != second->delta)
        return first->delta > second->delta ? -1 : 1;
    return strcmp(str_text(first->name), str_text(second->name));
}

static void add_rows(Table *table, const Comparison *comparison)
{
    add_split_rows(table, comparison);
    size_t first_op = table->count;
    VEC_EACH (op, comparison->ops) {
        bool waits = op->kind == OP_COMMUNICATION && fabs(op->slower) > fabs(op->more_calls);
        add_row(table,
                (CompareRow){.part = intern(op_kind_name(op->kind)),
                             .name = op->label,
                             .value = rounded(op->total),
                             .base = rounded(op->base_total),
                             .more_calls = rounded(op->more_calls),
                             .other_shapes = rounded(op->other_shapes),
                             .slower = rounded(op->slower),
                             .change = NAN,
                             .count = op->count,
                             .base_count = op->base_count},
                op->noise,
                waits ? "waiting or transfer"
                      : delta_reason(op->more_calls, op->other_shapes, op->slower,
                                     comparison->has_shapes));
    }
    CompareRow *rows = (CompareRow *)(void *)table->rows;
    if (table->count > first_op)
        qsort(rows + first_op, table->count - first_op, sizeof *rows, larger_delta_first);
    int64_t largest = 0;
    for (size_t i = 0; i < table->count; i++)
        largest = max64(largest, rows[i].is_wait ? 0 : abs64(rows[i].delta));
    for (size_t i = 0; i < table->count; i++)
        rows[i].bar =
            rows[i].within_noise || rows[i].is_wait ? 0 : ratio_of(rows[i].delta, largest);
}

static bool build_compare(Table *table, Error *error)
{
    (void)error;
    settle_scope(table);
    Text title = {0};
    if (!job_has_rank_ids(table->job))
        text_add(&title, "This device");
    else if (table->scope.rank != NONE)
        text_addf(&title, "Rank %d", table_rank(table, table->scope.rank)->id);
    else
        text_add(&title, "The mean rank");
    if (table->scope.one_step && is_known(table->scope.step))
        text_addf(&title, " in step %lld", (long long)table->scope.step);
    text_add(&title, " against ");
    Side own = table_side(table, !table->scope.one_step);
    Side base = base_side(table, &own, &title);
    Str mismatch = table->scope.against == AGAINST_BASELINE && base.samples.count
                       ? baseline_mismatch(table->job, table->workspace->baseline)
                       : 0;
    if (own.samples.count && base.samples.count) {
        Comparison comparison = compare_sides(&own, &base);
        if (comparison.per_call) {
            text_clear(&title);
            text_addf(&title, "One call of %s against one of the baseline's %s",
                      str_text(lone_kernel(table->job)), str_text(lone_kernel(base.job)));
            mismatch = 0;
        }
        comparison.ops.count = mismatch ? 0 : comparison.ops.count;
        add_rows(table, &comparison);
        text_addf(&title, ". %s",
                  mismatch || comparison.ops.count ? str_text(mismatch)
                                                   : job_content_advice(table->job, HAS_OPS));
        VEC_FREE(comparison.ops);
    } else {
        text_add(&title, ". The capture has nothing to compare with.");
    }
    table->note = text_finish(&title);
    VEC_FREE(own.samples);
    VEC_FREE(base.samples);
    return true;
}

static Weight weigh(const Table *table, const void *row)
{
    (void)table;
    const CompareRow *own = row;
    return own->within_noise || own->is_wait ? WEIGHT_FAINT : WEIGHT_NORMAL;
}

#define FIELD(name) offsetof(CompareRow, name)

static const Column columns[] = {
    {.key = "part",
     .title = "Part",
     .type = TYPE_TEXT,
     .fit = FIT_WIDE,
     .help = "split for a part of the step, else the kind of op.",
     .argument = FIELD(part)},
    {.key = "name",
     .title = "Name",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "The part of the step, or the op type.",
     .argument = FIELD(name)},
    {.key = "value_us",
     .title = "This",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "Time per step.",
     .argument = FIELD(value)},
    {.key = "base_us",
     .title = "Base",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "Time per step on the other side.",
     .argument = FIELD(base)},
    {.key = "delta_us",
     .title = "Delta",
     .type = TYPE_DELTA,
     .fit = FIT_ALWAYS,
     .help = "Their difference.",
     .argument = FIELD(delta)},
    {.key = "change",
     .title = "Change",
     .type = TYPE_RATIO,
     .fit = FIT_WIDE,
     .help = "Delta as a share of the base.",
     .argument = FIELD(change)},
    {.key = "why",
     .title = "Why",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "The largest part of the delta.",
     .argument = FIELD(why)},
    {.key = "count",
     .title = "Calls",
     .type = TYPE_REAL,
     .fit = FIT_WIDEST,
     .help = "Calls per step.",
     .argument = FIELD(count)},
    {.key = "base_count",
     .title = "Base calls",
     .type = TYPE_REAL,
     .fit = FIT_WIDEST,
     .help = "Calls per step on the other side.",
     .argument = FIELD(base_count)},
    {.key = "more_calls_us",
     .title = "By calls",
     .type = TYPE_DELTA,
     .fit = FIT_WIDEST,
     .help = "The part of the delta due to the number of calls.",
     .argument = FIELD(more_calls)},
    {.key = "other_shapes_us",
     .title = "By shapes",
     .type = TYPE_DELTA,
     .fit = FIT_WIDEST,
     .help = "The part due to other shapes.",
     .argument = FIELD(other_shapes)},
    {.key = "slower_us",
     .title = "By speed",
     .type = TYPE_DELTA,
     .fit = FIT_WIDEST,
     .help = "The part due to speed at the same shapes.",
     .argument = FIELD(slower)},
    {.key = "within_noise",
     .title = "Noise",
     .type = TYPE_FLAG,
     .fit = FIT_SCRIPTS,
     .help = "The delta is under 2%, or under three standard errors.",
     .argument = FIELD(within_noise)},
    {.key = "bar",
     .title = "",
     .type = TYPE_SWING,
     .fit = FIT_80,
     .help = "The delta: slower to the right, faster to the left. A shorter wait has no bar.",
     .argument = FIELD(bar)},
};

const TableDef compare_table = {
    .name = "compare",
    .title = "Compare",
    .help = "A rank against its peers, a step against a normal one, or the run against a baseline",
    COLUMNS(columns),
    .row_size = sizeof(CompareRow),
    .origin = FROM_JOB,
    .build = build_compare,
    .weight = weigh};
