/* What changed since the baseline: parts of the step, op types and findings. */
#include "ui/tables/tables.h"

static bool build_changes(Table *table, Error *error)
{
    (void)error;
    const RunDiff *diff = table->workspace->diff;
    const ItemChanges *changes = table->def == &diff_parts_table ? &diff->parts : &diff->op_types;
    VEC_EACH (change, *changes)
        table_add(table, change);
    return true;
}

static Value get_role(const Table *table, const void *row, size_t argument)
{
    (void)table, (void)argument;
    return str_value(intern(((const ItemChange *)row)->is_consequence
                                ? "a consequence: waiting for other ranks"
                                : " "));
}

/* Scripts have the flag. */
static bool has_words(const Table *table, const Column *column)
{
    return column->get != get_role || table->scope.is_for_people;
}

#define CHANGE_COLUMNS                                                                             \
    {.key = "old_us",                                                                              \
     .title = "Old",                                                                               \
     .type = TYPE_TIME,                                                                            \
     .fit = FIT_ALWAYS,                                                                            \
     .help = "In a step of the old run, on the mean rank.",                                        \
     .argument = offsetof(ItemChange, old_time)},                                                  \
        {.key = "new_us",                                                                          \
         .title = "New",                                                                           \
         .type = TYPE_TIME,                                                                        \
         .fit = FIT_ALWAYS,                                                                        \
         .help = "The same in the new run.",                                                       \
         .argument = offsetof(ItemChange, new_time)},                                              \
        {.key = "delta_us",                                                                        \
         .title = "Change",                                                                        \
         .type = TYPE_DELTA,                                                                       \
         .fit = FIT_ALWAYS,                                                                        \
         .help = "New less old.",                                                                  \
         .argument = offsetof(ItemChange, delta)},                                                 \
    {                                                                                              \
        .key = "consequence", .title = "Consequence", .type = TYPE_FLAG, .fit = FIT_SCRIPTS,       \
        .help = "Most of the change is waiting for other ranks, so its cause lies elsewhere.",     \
        .argument = offsetof(ItemChange, is_consequence)                                           \
    }
#define ROLE_COLUMN                                                                                \
    {                                                                                              \
        .key = "note", .title = "", .type = TYPE_TEXT, .fit = FIT_80,                              \
        .help = "Whether it is a consequence, in words.", .get = get_role                          \
    }

static const Column part_columns[] = {{.key = "part",
                                       .title = "Part",
                                       .type = TYPE_TEXT,
                                       .fit = FIT_ALWAYS,
                                       .help = "Of the step.",
                                       .argument = offsetof(ItemChange, name)},
                                      CHANGE_COLUMNS,
                                      ROLE_COLUMN};

static const Column op_columns[] = {
    {.key = "type",
     .title = "Op type",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "Or the family, where the runs name their ops differently.",
     .argument = offsetof(ItemChange, name)},
    CHANGE_COLUMNS,
    {.key = "old_count",
     .title = "Old calls",
     .type = TYPE_REAL,
     .fit = FIT_80,
     .help = "In a step of the old run, on the mean rank.",
     .argument = offsetof(ItemChange, old_count)},
    {.key = "new_count",
     .title = "New calls",
     .type = TYPE_REAL,
     .fit = FIT_80,
     .help = "The same in the new run.",
     .argument = offsetof(ItemChange, new_count)},
    ROLE_COLUMN};

const TableDef diff_parts_table = {.name = "parts",
                                   .title = "Parts of the step",
                                   .help = "How each part of the step changed",
                                   COLUMNS(part_columns),
                                   .row_size = sizeof(ItemChange),
                                   .origin = FROM_JOB,
                                   .build = build_changes,
                                   .applies = has_words};
const TableDef diff_ops_table = {.name = "op_types",
                                 .title = "Op types",
                                 .help = "How the time of each op type changed",
                                 COLUMNS(op_columns),
                                 .row_size = sizeof(ItemChange),
                                 .origin = FROM_JOB,
                                 .build = build_changes,
                                 .applies = has_words};

static bool build_findings(Table *table, Error *error)
{
    (void)error;
    VEC_EACH (change, table->workspace->diff->findings)
        table_add(table, change);
    return true;
}

static const Column finding_columns[] = {
    {.key = "status",
     .title = "Status",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "new, worse or fixed.",
     .argument = offsetof(FindingChange, status)},
    {.key = "rule",
     .title = "Rule",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "Its rule, and after a colon what it is about.",
     .argument = offsetof(FindingChange, name)},
    {.key = "old_cost_us",
     .title = "Old",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Its cost in the old run.",
     .argument = offsetof(FindingChange, old_cost)},
    {.key = "new_cost_us",
     .title = "New",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Its cost in the new run.",
     .argument = offsetof(FindingChange, new_cost)},
    {.key = "summary",
     .title = "Finding",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "What was seen.",
     .argument = offsetof(FindingChange, summary)},
};

const TableDef diff_findings_table = {.name = "findings",
                                      .title = "Findings that are new, worse or fixed",
                                      .help = "How the findings changed",
                                      COLUMNS(finding_columns),
                                      .row_size = sizeof(FindingChange),
                                      .origin = FROM_JOB,
                                      .build = build_findings};
