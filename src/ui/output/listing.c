/* `rankscope table`: which rows are written, and from how many ranks at a time. */
#include "ui/output/safe_text.h"
#include "ui/output/writer.h"

typedef struct {
    Scope scope;
    Table *table;
    Indices rows;
    Error error;
} Part;

typedef struct {
    Workspace *workspace;
    const Listing *listing;
    Sorting sorting;
    Part *parts;
    size_t part_count;
    Table *merged; /* rows of several ranks that must be sorted together, or NULL */
    Writer writer;
    Str last_note, closing_note;
    bool complete, has_drained;
} Run;

static Indices choose_rows(const Table *table, Sorting sorting, const char *filter, size_t top)
{
    Indices sorted = rows_sorted(table, sorting);
    Indices rows = rows_filtered(table, &sorted, filter);
    VEC_FREE(sorted);
    rows.count = top ? min_size(top, rows.count) : rows.count;
    return rows;
}

static Indices rows_of(const Run *run, const Table *table)
{
    return choose_rows(table, run->sorting, run->listing->filter, run->listing->top);
}

static void build_part(void *context, size_t index)
{
    const Run *run = context;
    Part *part = &run->parts[index];
    part->scope.is_for_people = run->listing->format == FORMAT_TEXT;
    part->table = table_build(run->listing->def, run->workspace, run->workspace->job, part->scope,
                              NULL, &part->error);
    if (part->table)
        part->rows = rows_of(run, part->table);
}

/* Frees the rows. */
static void emit(Run *run, const Table *table, Indices *rows)
{
    if (!run->merged)
        writer_rows(&run->writer, table, rows->items, rows->count);
    for (size_t row = 0; run->merged && row < rows->count; row++) {
        Value *values = table_add(run->merged, NULL);
        for (size_t i = 0; i < table->def->column_count; i++)
            values[i] = table_value(table, rows->items[row], &table->def->columns[i]);
    }
    VEC_FREE(*rows);
}

/* Totals are for people; why a table is empty is for everyone. */
static void tell_note(Run *run, const Table *table, bool has_rows)
{
    if (!table->note || table->note == run->last_note)
        return;
    run->last_note = table->note;
    if (!has_rows)
        complain("%s", str_text(table->note));
    else if (run->listing->format == FORMAT_TEXT &&
             (!is_per_rank(table->def) || run->listing->scope.rank != NONE))
        run->closing_note = table->note;
}

static void finish_part(Run *run, Part *part)
{
    if (part->table) {
        emit(run, part->table, &part->rows);
        tell_note(run, part->table, part->table->count || run->has_drained);
    } else {
        complain("%s", part->error.message);
        run->complete = false;
    }
    table_free(part->table);
    run->has_drained = false;
}

static void run_parts(Run *run, size_t count)
{
    parallel_for(count, build_part, run);
    for (size_t i = 0; i < count; i++)
        finish_part(run, &run->parts[i]);
}

/* A large rank's rows are written as they come, unless all must be sorted. */
static bool is_drained(const Run *run, uint32_t rank)
{
    return run->listing->def->drains && (!run->sorting.column || run->listing->top) &&
           digest_op_count(job_digest(run->workspace->job, rank)) > SMALL_FILE_OPS;
}

static void take_drained(void *context, const Table *table)
{
    Run *run = context;
    if (!table->count)
        return;
    Indices rows = rows_of(run, table);
    emit(run, table, &rows);
    run->has_drained = true;
}

static void run_drained(Run *run, Scope scope)
{
    Part part = {0};
    part.table = table_build_drained(run->listing->def, run->workspace, scope,
                                     &(Drain){take_drained, run}, &part.error);
    finish_part(run, &part);
}

static void run_each_rank(Run *run)
{
    enum { OPS_IN_FLIGHT = 50000 }; /* small ranks go in larger batches, to keep the threads busy */
    const Job *job = run->workspace->job;
    size_t count = 0;
    int64_t ops = 0;
    for (uint32_t rank = 0; rank < job->ranks.count && !ferror(run->writer.out); rank++) {
        Scope scope = run->listing->scope;
        scope.rank = rank;
        scope.is_one_of_many = true;
        bool chosen = selection_has(&run->workspace->options.ranks, job->ranks.items[rank].id);
        bool drained = chosen && is_drained(run, rank);
        if (chosen && !drained) {
            run->parts[count++].scope = scope;
            ops += digest_op_count(job->ranks.items[rank].digest);
        }
        bool full = count == run->part_count ||
                    (count % (size_t)parallel_jobs() == 0 && ops > OPS_IN_FLIGHT);
        if (full || drained || rank + 1 == job->ranks.count) {
            run_parts(run, count);
            if (drained)
                run_drained(run, scope);
            trace_cache_drop_unused(run->workspace->trace_cache);
            count = 0;
            ops = 0;
        }
    }
}

bool write_listing(Workspace *workspace, const Listing *listing, FILE *out)
{
    enum { PARTS_PER_JOB = 8 };
    const TableDef *def = listing->def;
    Sorting sorting = listing->sorting;
    if (!sorting.column)
        sorting.column = table_column(def, listing->top && def->top ? def->top : def->order);
    size_t part_count = (size_t)parallel_jobs() * PARTS_PER_JOB;
    Run run = {.workspace = workspace,
               .listing = listing,
               .sorting = sorting,
               .parts = NEW(Part, part_count),
               .part_count = part_count,
               .writer = {.out = out,
                          .format = listing->format,
                          .fit = FIT_WIDEST,
                          .keys = listing->columns},
               .complete = true};
    bool each_rank = is_per_rank(def) && listing->scope.rank == NONE;
    bool drained = is_per_rank(def) && !each_rank && is_drained(&run, listing->scope.rank);
    if ((each_rank || drained) && (listing->top || listing->sorting.column)) {
        run.merged = NEW(Table, 1);
        *run.merged =
            (Table){.def = def, .workspace = workspace, .job = workspace->job, .frozen = true};
    }
    if (each_rank) {
        run_each_rank(&run);
    } else if (drained) {
        run_drained(&run, listing->scope);
    } else {
        run.parts->scope = listing->scope;
        run_parts(&run, 1);
    }
    if (run.merged) {
        Indices rows = choose_rows(run.merged, sorting, "", listing->top);
        writer_rows(&run.writer, run.merged, rows.items, rows.count);
        VEC_FREE(rows);
        table_free(run.merged);
    }
    writer_finish(&run.writer);
    if (run.closing_note) {
        fputs("\n", out);
        print_line(out, str_text(run.closing_note));
    }
    free(run.parts);
    return run.complete;
}
