#include "ui/tables/table.h"

static bool acquire_trace(Table *table, Error *error)
{
    static const Depth depths[] = {
        [FROM_OPS] = DEPTH_OPS, [FROM_DETAIL] = DEPTH_HOST, [FROM_ONE_OP] = DEPTH_LAUNCH_COUNTERS};
    Depth depth = depths[table->def->origin];
    if (table->scope.finding != NONE && depth < DEPTH_COUNTERS)
        depth = DEPTH_COUNTERS;
    table->trace =
        trace_cache_acquire(table->workspace->trace_cache, table_rank(table, table->scope.rank),
                            depth, table->progress, error);
    return table->trace;
}

static Table *build(Table plan, Error *error)
{
    Table *table = xmemdup(&plan, 1, sizeof plan);
    const TableDef *def = table->def;
    table->step_range = (Range){table->scope.step, table->scope.step};
    table->steps = table->scope.one_step ? (Selection){&table->step_range, 1, 1}
                                         : table->workspace->options.steps;
    bool ok = !is_per_rank(def) || acquire_trace(table, error);
    uint32_t lacking = table->trace ? def->needs & ~table->trace->identity.content : 0;
    if (lacking)
        table->note = intern(content_advice(&table->trace->identity, lacking));
    else
        ok = ok && def->build(table, error);
    table->progress = NULL;
    table->drain = NULL;
    if (ok)
        return table;
    table_free(table);
    return NULL;
}

Table *table_build(const TableDef *def, Workspace *workspace, const Job *job, Scope scope,
                   Progress *progress, Error *error)
{
    return build(
        (Table){
            .def = def, .workspace = workspace, .job = job, .scope = scope, .progress = progress},
        error);
}

Table *table_build_drained(const TableDef *def, Workspace *workspace, Scope scope,
                           const Drain *drain, Error *error)
{
    return build((Table){.def = def,
                         .workspace = workspace,
                         .job = workspace->job,
                         .scope = scope,
                         .drain = drain},
                 error);
}

bool table_drain(Table *table)
{
    if (!table->drain)
        return false;
    table->drain->take(table->drain->context, table);
    table->count = 0;
    return true;
}

void table_free(Table *table)
{
    if (!table)
        return;
    if (table->trace)
        trace_cache_release(table->workspace->trace_cache, table->trace);
    if (table->extra && table->def->release)
        table->def->release(table);
    free(table->rows);
    free(table->extra);
    free(table);
}

void *table_add(Table *table, const void *row)
{
    size_t size = table->frozen ? table->def->column_count * sizeof(Value) : table->def->row_size;
    if (table->count == table->capacity)
        table->rows = vec_grow(table->rows, &table->capacity, table->count + 1, size);
    void *added = table->rows + table->count++ * size;
    return row ? memcpy(added, row, size) : memset(added, 0, size);
}

Value table_value(const Table *table, size_t index, const Column *column)
{
    const char *row = table_row(table, index);
    if (table->frozen)
        return ((const Value *)(const void *)row)[column - table->def->columns];
    if (column->get)
        return column->get(table, row, column->argument);
    const void *field = row + column->argument;
    if (column->type == TYPE_TEXT)
        return str_value(*(const Str *)field);
    if (type_is(column->type, HOLDS_REAL))
        return real_value(*(const double *)field);
    return number_value(*(const int64_t *)field);
}

Weight table_weight(const Table *table, size_t row)
{
    return table->def->weight ? table->def->weight(table, table_row(table, row)) : WEIGHT_NORMAL;
}

Place table_place(const Table *table, size_t row)
{
    return table->def->place ? table->def->place(table, table_row(table, row)) : NOWHERE;
}

const Column *table_column(const TableDef *def, const char *key)
{
    for (size_t i = 0; key && i < def->column_count; i++)
        if (!strcmp(def->columns[i].key, key))
            return &def->columns[i];
    return NULL;
}

bool table_has_rank(const Table *table, uint32_t rank)
{
    if (table->scope.rank != NONE)
        return rank == table->scope.rank;
    return selection_has(&table->workspace->options.ranks, table_rank(table, rank)->id);
}

Side table_side(const Table *table, bool all_steps)
{
    Side side = {.job = table->job};
    for (uint32_t rank = 0; rank < table->job->ranks.count; rank++)
        if (table_has_rank(table, rank))
            side_add(&side, rank, all_steps, table->scope.step);
    return side;
}

Side table_baseline_side(const Table *table, const Side *own)
{
    return side_of_baseline(table->workspace->baseline, own,
                            table->scope.rank != NONE || table->workspace->options.ranks.count);
}

bool table_has_step(const Table *table, uint32_t rank, uint32_t step)
{
    return !table->steps.count ||
           selection_has(&table->steps, table_rank(table, rank)->digest->steps.items[step].step.id);
}

static const Rank *rank_of_row(const Table *table, const void *row)
{
    uint32_t rank = table->def->place(table, row).rank;
    return rank == NONE ? NULL : table_rank(table, rank);
}

Value get_rank(const Table *table, const void *row, size_t argument)
{
    (void)argument;
    const Rank *rank = rank_of_row(table, row);
    if (!rank || !job_has_rank_ids(table->job))
        return number_value(UNKNOWN);
    return (Value){.number = rank->id, .guessed = rank->id_guessed};
}

Value get_step(const Table *table, const void *row, size_t argument)
{
    (void)argument;
    Place place = table->def->place(table, row);
    return number_value(
        place.step == NONE
            ? UNKNOWN
            : table_rank(table, place.rank)->digest->steps.items[place.step].step.id);
}

Value get_device(const Table *table, const void *row, size_t argument)
{
    (void)argument;
    const Rank *rank = rank_of_row(table, row);
    return id_value(rank ? rank->digest->identity.device : -1);
}

Value get_host(const Table *table, const void *row, size_t argument)
{
    (void)argument;
    const Rank *rank = rank_of_row(table, row);
    return str_value(rank ? table->job->hosts.items[rank->host].name : 0);
}

Place place_first(const Table *table, const void *row)
{
    (void)table;
    return *(const Place *)row;
}

Value stamp_value(const Table *table, uint32_t rank, int64_t time)
{
    const Digest *digest = table_rank(table, rank)->digest;
    Value value = number_value(time);
    value.since = digest->steps.items->step.start;
    return value;
}
