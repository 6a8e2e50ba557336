/* The kernel workbench: a row for each type and shapes. */
#include "ui/tables/tables.h"
#include "workspace/kernel_reading.h"

#include <math.h>

static WorkbenchRow row_of(const Job *job, const KernelRow *own, int64_t whole)
{
    const Kernel *kernel = &own->example;
    double time = own->helps ? 0 : (double)own->total; /* their share of the FLOPs is nominal */
    WorkbenchRow row = {
        .place = {own->rank, NONE, NONE, NONE},
        .type = own->helps ? intern_format("%s (helpers)", str_text(own->type)) : own->type,
        .label = own->type,
        .shapes = own->shapes,
        .name = own->name,
        .dtypes = kernel->in.dtypes,
        .core = intern(job_platform(job)->words.engines[kernel->engine]),
        .total = rounded((double)own->total / own->steps),
        .p50 = own->p50,
        .p99 = own->p99,
        .max = own->max,
        .blocks = kernel->blocks ? kernel->blocks : UNKNOWN,
        .ranks = own->ranks,
        .count = (double)own->count / own->steps,
        .share = own->waits ? (double)NAN : ratio_of(own->total, whole),
        .tflops = math_tflops(&own->math, time),
        .utilisation = math_utilisation(&own->math, time),
        .speed = own->bytes > 0 && !own->helps ? own->bytes / own->timed : (double)NAN,
        .facts = kernel_row_describe(job, own)};
    row.limit = kernel_limit(kernel, &row.busy);
    return row;
}

static Str note_of(const Table *table, size_t with_ops, const RankList *read)
{
    Text note = {0};
    if (!table->count)
        return intern(job_has(table->job, HAS_OPS) ? "No kernel ran here."
                                                   : job_content_advice(table->job, HAS_OPS));
    text_addf(&note, "Count and total are %s%s. Communication is left out.",
              is_known(table->job->step_ids.items[0]) ? "per step" : "for the whole capture",
              with_ops > 1 ? ", on each rank that runs the kernel" : "");
    if (read->count < with_ops)
        text_addf(&note, " Percentiles, cores and pipes are from %zu of the ranks.", read->count);
    return text_finish(&note);
}

static bool build_kernels(Table *table, Error *error)
{
    KernelRows all = {.job = table->job, .steps = table->scope.one_step ? &table->steps : NULL};
    Indices ranks = {0};
    RankList read = {0};
    for (uint32_t rank = 0; rank < table->job->ranks.count; rank++)
        if (table_has_rank(table, rank) && digest_op_count(job_digest(table->job, rank)))
            VEC_PUSH(ranks, rank);
    bool ok = kernel_rows_read(&all, &ranks, table->workspace->trace_cache, &read, table->progress,
                               error);
    int64_t whole = 0;
    VEC_EACH (row, all.rows)
        whole += row->waits ? 0 : row->total;
    VEC_EACH (row, all.rows) {
        WorkbenchRow added = row_of(table->job, row, whole);
        table_add(table, &added);
    }
    table->note = note_of(table, ranks.count, &read);
    VEC_FREE(all.rows);
    VEC_FREE(ranks);
    VEC_FREE(read);
    return ok;
}

static void describe_kernel(const Table *table, const void *row, Text *text)
{
    (void)table;
    const WorkbenchRow *own = row;
    text_addf(text, "%s.%s%s", str_text(own->facts), own->name == own->type ? "" : " Kernel: ",
              own->name == own->type ? "" : str_text(own->name));
}

#define FIELD(name) offsetof(WorkbenchRow, name)

static const Column columns[] = {
    {.key = "type",
     .title = "Type",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "Op type, or the kernel's name where the type is unknown.",
     .argument = FIELD(type)},
    {.key = "shapes",
     .title = "Shapes",
     .type = TYPE_TEXT,
     .fit = FIT_80,
     .help = "Input shapes, if the capture records them.",
     .argument = FIELD(shapes)},
    {.key = "count",
     .title = "Count",
     .type = TYPE_REAL,
     .fit = FIT_WIDE,
     .help = "Launches in a step, on each rank that runs it.",
     .argument = FIELD(count)},
    {.key = "total_us",
     .title = "Total",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Their summed time.",
     .argument = FIELD(total)},
    {.key = "share",
     .title = "Share",
     .type = TYPE_RATIO,
     .fit = FIT_80,
     .help = "Of the kernel time of all chosen ranks. A kernel that waits for other ranks inside "
             "has none.",
     .argument = FIELD(share)},
    {.key = "p50_us",
     .title = "p50",
     .type = TYPE_TIME,
     .fit = FIT_WIDE,
     .help = "Half of the launches take this long or less.",
     .argument = FIELD(p50)},
    {.key = "p99_us",
     .title = "p99",
     .type = TYPE_TIME,
     .fit = FIT_WIDE,
     .help = "99% of the launches take this long or less.",
     .argument = FIELD(p99)},
    {.key = "tflops",
     .title = "TFLOP/s",
     .type = TYPE_REAL,
     .fit = FIT_80,
     .help = "FLOPs from its shapes, over its time.",
     .argument = FIELD(tflops)},
    {.key = "flops_utilization",
     .title = "Of peak",
     .type = TYPE_RATIO,
     .fit = FIT_WIDE,
     .help = "That rate against the chip's peak for its dtype.",
     .argument = FIELD(utilisation)},
    {.key = "gb_per_s",
     .title = "GB/s",
     .type = TYPE_REAL,
     .fit = FIT_WIDE,
     .help = "The size of its inputs and outputs, over its time. A cache may serve some of them.",
     .argument = FIELD(speed)},
    {.key = "core",
     .title = "Core",
     .type = TYPE_TEXT,
     .fit = FIT_WIDEST,
     .help = "The type of core that runs it.",
     .argument = FIELD(core)},
    {.key = "limit",
     .title = "Limit",
     .type = TYPE_TEXT,
     .fit = FIT_WIDE,
     .help = "Its busiest pipe, if the capture has counters.",
     .argument = FIELD(limit)},
    {.key = "limit_share",
     .title = "Busy",
     .type = TYPE_RATIO,
     .fit = FIT_WIDE,
     .help = "How busy that pipe is. Far below 100%, no pipe is the limit.",
     .argument = FIELD(busy)},
    {.key = "blocks",
     .title = "Blocks",
     .type = TYPE_COUNT,
     .fit = FIT_WIDEST,
     .help = "The blocks that it is split into.",
     .argument = FIELD(blocks)},
    {.key = "max_us",
     .title = "Max",
     .type = TYPE_TIME,
     .fit = FIT_WIDEST,
     .help = "Its longest launch on any chosen rank.",
     .argument = FIELD(max)},
    {.key = "rank_count",
     .title = "Ranks",
     .type = TYPE_COUNT,
     .fit = FIT_WIDEST,
     .help = "The ranks that run it.",
     .argument = FIELD(ranks)},
    {.key = "dtypes",
     .title = "Dtypes",
     .type = TYPE_TEXT,
     .fit = FIT_SCRIPTS,
     .help = "Of its inputs.",
     .argument = FIELD(dtypes)},
    {.key = "name",
     .title = "Kernel",
     .type = TYPE_TEXT,
     .fit = FIT_SCRIPTS,
     .help = "The name of the kernel in its longest launch.",
     .argument = FIELD(name)},
    {.key = "bar",
     .title = "",
     .type = TYPE_BAR,
     .fit = FIT_WIDEST,
     .help = "The share.",
     .argument = FIELD(share)},
};

const TableDef kernels_table = {
    .name = "kernels",
    .title = "Kernels",
    .help = "Kernels by type and shapes, with percentiles, TFLOP/s and the limiting pipe",
    COLUMNS(columns),
    .row_size = sizeof(WorkbenchRow),
    .origin = FROM_JOB,
    .build = build_kernels,
    .place = place_first,
    .order = "share",
    .describe = describe_kernel};
