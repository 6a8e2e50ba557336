/* The step, from math at the chip's peak to idle time. */
#include "ui/tables/tables.h"

static bool build_efficiency(Table *table, Error *error)
{
    (void)error;
    const Job *job = table->job;
    const Efficiency *efficiency = workspace_efficiency(table->workspace);
    VEC_EACH (part, efficiency->parts)
        table_add(table, &(PartRow){.kind = part->kind,
                                    .name = part->name,
                                    .meaning = intern(part_meaning(part->kind)),
                                    .time = part->time,
                                    .share = ratio_of(part->time, job->step_time)});
    Text note = {0};
    job_math_describe(job, &efficiency->math, &note);
    table->note = text_finish(&note);
    return true;
}

#define FIELD(name) offsetof(PartRow, name)

static const Column columns[] = {
    {.key = "part",
     .title = "Part",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "The parts add up to the job's step.",
     .argument = FIELD(name)},
    {.key = "time_us",
     .title = "Time",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "In a step, on the mean rank of the whole job.",
     .argument = FIELD(time)},
    {.key = "share",
     .title = "Share",
     .type = TYPE_RATIO,
     .fit = FIT_ALWAYS,
     .help = "Of the step.",
     .argument = FIELD(share)},
    {.key = "meaning",
     .title = "What it is",
     .type = TYPE_TEXT,
     .fit = FIT_80,
     .help = "The part in words.",
     .argument = FIELD(meaning)},
    {.key = "bar",
     .title = "",
     .type = TYPE_BAR,
     .fit = FIT_WIDE,
     .help = "The share.",
     .argument = FIELD(share)},
};

const TableDef efficiency_table = {
    .name = "efficiency",
    .title = "Efficiency",
    .help = "Where the step goes, from math at the chip's peak to idle time",
    COLUMNS(columns),
    .row_size = sizeof(PartRow),
    .origin = FROM_JOB,
    .build = build_efficiency,
    .top = "time_us"};
