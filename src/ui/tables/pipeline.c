/* The forward and backward passes of each pipeline stage. */
#include "ui/tables/tables.h"

static bool build_pipeline(Table *table, Error *error)
{
    (void)error;
    Pipeline pipeline = pipeline_find(table->job);
    VEC_EACH (pass, pipeline.passes)
        if (table_has_rank(table, pass->rank) && table_has_step(table, pass->rank, pass->step))
            table_add(table, pass);
    Text note = {0};
    pipeline_describe(table->job, &pipeline, &note);
    table->note = text_finish(&note);
    VEC_FREE(pipeline.passes);
    return true;
}

static Place place_pass(const Table *table, const void *row)
{
    (void)table;
    const PipelinePass *pass = row;
    return (Place){.rank = pass->rank, .step = pass->step, .op = NONE, .comm_op = NONE};
}

enum { STAGE, PHASE, MICROBATCH, CHUNK, START, DURATION, WAIT, ESTIMATED };

static Value get_pass(const Table *table, const void *row, size_t field)
{
    const PipelinePass *pass = row;
    bool follows = row != table->rows && pass[-1].rank == pass->rank && pass[-1].step == pass->step;
    switch (field) {
    case STAGE: return number_value(table_rank(table, pass->rank)->stage);
    case PHASE: return str_value(intern(pass->backward ? "backward" : "forward"));
    case MICROBATCH: return (Value){.number = pass->microbatch + 1, .guessed = pass->estimated};
    case CHUNK: return number_value(pass->chunk);
    case START: return stamp_value(table, pass->rank, pass->span.start);
    case DURATION: return number_value(pass->span.end - pass->span.start);
    case WAIT: return number_value(follows ? pass->span.start - pass[-1].span.end : UNKNOWN);
    default: return number_value(pass->estimated);
    }
}

static const Column columns[] = {
    RANK_COLUMN,
    {.key = "stage",
     .title = "Stage",
     .type = TYPE_ID,
     .fit = FIT_ALWAYS,
     .help = "Pipeline stage, from 0.",
     .argument = STAGE,
     .get = get_pass},
    STEP_COLUMN,
    {.key = "phase",
     .title = "Phase",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "forward or backward.",
     .argument = PHASE,
     .get = get_pass},
    {.key = "microbatch",
     .title = "Micro-batch",
     .type = TYPE_ID,
     .fit = FIT_ALWAYS,
     .help = "Its number in the step, from 1.",
     .argument = MICROBATCH,
     .get = get_pass},
    {.key = "chunk",
     .title = "Chunk",
     .type = TYPE_ID,
     .fit = FIT_WIDE,
     .help = "The part of the model, from 0, where a stage has several.",
     .argument = CHUNK,
     .get = get_pass},
    START_COLUMN(FIT_80, START, get_pass),
    {.key = "duration_us",
     .title = "Duration",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "From its first kernel to its last.",
     .argument = DURATION,
     .get = get_pass},
    {.key = "wait_before_us",
     .title = "Wait before",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "Since the end of the pass before it in the step.",
     .argument = WAIT,
     .get = get_pass},
    {.key = "estimated",
     .title = "Estimated",
     .type = TYPE_FLAG,
     .fit = FIT_SCRIPTS,
     .help =
         "No kernel's name tells its direction, so it was placed by the sends and receives alone.",
     .argument = ESTIMATED,
     .get = get_pass},
};

const TableDef pipeline_table = {
    .name = "pipeline",
    .title = "Pipeline",
    .help = "The forward and backward passes of each stage, and the schedule that they follow",
    COLUMNS(columns),
    .row_size = sizeof(PipelinePass),
    .origin = FROM_JOB,
    .build = build_pipeline,
    .place = place_pass,
    .top = "duration_us"};
