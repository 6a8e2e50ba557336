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
    bool complete;
} Run;

static Indices choose_rows(const Table *table, Sorting sorting, const char *filter, size_t top)
{
    Indices sorted = rows_sorted(table, sorting);
    Indices rows = rows_filtered(table, &sorted, filter);
    VEC_FREE(sorted);
    rows.count = top ? min_size(top, rows.count) : rows.count;
    return rows;
}

static void build_part(void *context, size_t index)
{
    const Run *run = context;
    Part *part = &run->parts[index];
    part->table = table_build(run->listing->def, run->workspace, run->workspace->job, part->scope,
                              NULL, &part->error);
    if (part->table)
        part->rows =
            choose_rows(part->table, run->sorting, run->listing->filter, run->listing->top);
}

static void freeze_rows(Table *merged, const Part *part)
{
    VEC_EACH (row, part->rows) {
        Value *values = table_add(merged, NULL);
        for (size_t i = 0; i < merged->def->column_count; i++)
            values[i] = table_value(part->table, *row, &merged->def->columns[i]);
    }
}

/* Totals are for people; why a table is empty is for everyone. */
static void tell_note(Run *run, const Table *table)
{
    if (!table->note || table->note == run->last_note)
        return;
    run->last_note = table->note;
    if (!table->count)
        complain("%s", str_text(table->note));
    else if (run->listing->format == FORMAT_TEXT &&
             (!is_per_rank(table->def) || run->listing->scope.rank != NONE))
        run->closing_note = table->note;
}

static void run_parts(Run *run, size_t count)
{
    parallel_for(count, build_part, run);
    for (Part *part = run->parts; part < run->parts + count; part++) {
        if (!part->table) {
            complain("%s", part->error.message);
            run->complete = false;
            continue;
        }
        if (run->merged)
            freeze_rows(run->merged, part);
        else
            writer_rows(&run->writer, part->table, part->rows.items, part->rows.count);
        tell_note(run, part->table);
        VEC_FREE(part->rows);
        table_free(part->table);
    }
}

static void run_each_rank(Run *run)
{
    enum { OPS_IN_FLIGHT = 50000 }; /* small ranks go in larger batches, to keep the threads busy */
    const Job *job = run->workspace->job;
    size_t count = 0;
    int64_t ops = 0;
    for (uint32_t rank = 0; rank < job->ranks.count && !ferror(run->writer.out); rank++) {
        if (selection_has(&run->workspace->options.ranks, job->ranks.items[rank].id)) {
            run->parts[count].scope = run->listing->scope;
            run->parts[count++].scope.rank = rank;
            ops += digest_op_count(job->ranks.items[rank].digest);
        }
        bool full = count == run->part_count ||
                    (count % (size_t)parallel_jobs() == 0 && ops > OPS_IN_FLIGHT);
        if (full || rank + 1 == job->ranks.count) {
            run_parts(run, count);
            details_drop_unused(run->workspace->details);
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
    Run run = {workspace,       listing,
               sorting,         NEW(Part, part_count),
               part_count,      .writer = {out, listing->format, FIT_WIDEST, .widths = NULL},
               .complete = true};
    if (is_per_rank(def) && listing->scope.rank == NONE) {
        if (listing->top || listing->sorting.column) {
            run.merged = NEW(Table, 1);
            *run.merged =
                (Table){.def = def, .workspace = workspace, .job = workspace->job, .frozen = true};
        }
        run_each_rank(&run);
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
