#include "ui/tables/table.h"

static bool acquire_trace(Table *table, uint32_t step, Error *error)
{
    const Rank *rank = table_rank(table, table->scope.rank);
    Origin origin = table->def->origin;
    bool ops_only = (origin == FROM_OPS && table->scope.finding == NONE) ||
                    (origin == FROM_ONE_OP && digest_op_count(rank->digest) > HOST_WINDOW_OPS);
    ReadRequest request = {ops_only ? DEPTH_OPS : DEPTH_FULL,
                           step == NONE ? UNKNOWN : rank->digest->steps.items[step].device_start, 0,
                           table->progress};
    if (origin == FROM_HOST && !request_host_calls(rank, &table->steps, &request, error))
        return false;
    table->trace = details_acquire(table->workspace->details, rank, &request, error);
    return table->trace;
}

Table *table_build(const TableDef *def, Workspace *workspace, const Job *job, Scope scope,
                   Progress *progress, Error *error)
{
    Table *table = NEW(Table, 1);
    *table = (Table){
        def,     workspace, job,          scope, workspace->options.steps, {scope.step, scope.step},
        UNKNOWN, progress,  .trace = NULL};
    uint32_t step = scope.one_step && scope.rank != NONE
                        ? rank_find_step(table_rank(table, scope.rank), scope.step)
                        : NONE;
    if (step != NONE)
        table->step_start = table_rank(table, scope.rank)->digest->steps.items[step].step.start;
    if (scope.one_step)
        table->steps = (Selection){&table->step_range, 1, 1};
    bool ok = !is_per_rank(def) || acquire_trace(table, step, error);
    uint32_t lacking = table->trace ? def->needs & ~table->trace->identity.content : 0;
    if (lacking)
        table->note =
            intern(content_advice(table->trace->identity.content & HAS_OPS ? lacking : HAS_OPS));
    else
        ok = ok && def->build(table, error);
    table->progress = NULL;
    if (ok)
        return table;
    table_free(table);
    return NULL;
}

void table_free(Table *table)
{
    if (!table)
        return;
    if (table->trace)
        details_release(table->workspace->details, table->trace);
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
    if (column->type >= TYPE_REAL)
        return real_value(*(const double *)field);
    return number_value(*(const int64_t *)field);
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
    /* A lone file with no rank is no job whose ranks could be guessed. */
    if (!rank || (rank->id_guessed && table->job->ranks.count == 1))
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
    bool own_step = rank == table->scope.rank && known(table->step_start);
    value.since = own_step ? table->step_start : digest->steps.items->step.start;
    return value;
}
