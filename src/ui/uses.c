#include "ui/uses.h"

#include "ui/tables/tables.h"

enum {
    TABLES = USE_TABLE | USE_PRINTED_PANE,
    VIEWS = TABLES | USE_EXPLORER,
    ANALYSES = VIEWS | USE_REPORT | USE_TRACE,
};

typedef struct {
    const char *option;
    unsigned always;      /* Use bits */
    unsigned with_tables; /* and those in which it needs one of these tables */
    const TableDef *tables[2];
} Reach;

/* Options that are not listed, such as --jobs, are harmless everywhere. */
static const Reach reaches[] = {
    {.option = "rank", .always = ANALYSES},
    {.option = "step", .always = ANALYSES | USE_DIFF},
    {.option = "step-marker", .always = ANALYSES | USE_INDEX | USE_DIFF},
    {.option = "capture", .always = ANALYSES},
    {.option = "baseline",
     .always = USE_EXPLORER | USE_REPORT,
     .with_tables = TABLES,
     .tables = {&compare_table, &op_types_table}},
    {.option = "format", .always = USE_DIFF | USE_REPORT | TABLES | USE_BARE_TABLE},
    {.option = "top", .always = USE_DIFF | USE_REPORT | TABLES | USE_BARE_TABLE},
    {.option = "columns", .always = TABLES | USE_BARE_TABLE},
    {.option = "sort", .always = VIEWS | USE_BARE_TABLE},
    {.option = "filter", .always = VIEWS | USE_BARE_TABLE},
    {.option = "fail-on", .always = USE_REPORT | TABLES | USE_TRACE},
    {.option = "max-regression", .always = USE_DIFF},
    {.option = "peak-tflops", .always = VIEWS | USE_REPORT},
    {.option = "shapes", .with_tables = VIEWS, .tables = {&ops_table}},
    {.option = "between", .with_tables = VIEWS, .tables = {&ops_table, &flame_table}},
    {.option = "op", .with_tables = VIEWS, .tables = {&op_table}},
    {.option = "type", .with_tables = VIEWS, .tables = {&ops_table}},
    {.option = "group", .with_tables = VIEWS, .tables = {&comm_table, &groups_table}},
    {.option = "finding", .with_tables = VIEWS, .tables = {&ops_table}},
    {.option = "against", .with_tables = VIEWS, .tables = {&compare_table}},
    {.option = "figure", .with_tables = VIEWS, .tables = {&heatmap_table}},
    {.option = "shard", .always = USE_INDEX},
    {.option = "pane", .always = USE_EXPLORER | USE_PRINTED_PANE},
    {.option = "at", .always = USE_EXPLORER | USE_PRINTED_PANE},
    {.option = "details", .always = USE_EXPLORER},
    {.option = "row", .always = USE_EXPLORER},
    {.option = "span", .with_tables = USE_EXPLORER, .tables = {&timeline_table}},
    {.option = "stack", .with_tables = USE_EXPLORER, .tables = {&timeline_table}},
    {.option = "path", .with_tables = USE_EXPLORER, .tables = {&timeline_table}},
    {.option = "layout", .with_tables = USE_EXPLORER, .tables = {&heatmap_table}},
};

static const Reach *reach_of(const char *option)
{
    for (size_t i = 0; i < COUNT_OF(reaches); i++)
        if (!strcmp(reaches[i].option, option))
            return &reaches[i];
    return NULL;
}

bool option_applies(const char *option, Use use, const TableDef *table)
{
    const Reach *reach = reach_of(option);
    return !reach || reach->always & use ||
           (reach->with_tables & use && table &&
            (table == reach->tables[0] || table == reach->tables[1]));
}

/* With no table, a use stands for all of them. */
static void add_use(Text *text, Use use, const TableDef *table)
{
    const char *name = table ? table->name : "NAME";
    text_separate(text, ", ");
    switch (use) {
    case USE_EXPLORER:
        text_addf(text, "the explorer%s%s", table ? "'s --pane " : "", table ? name : "");
        break;
    case USE_REPORT: text_add(text, "`report`"); break;
    case USE_TABLE:
    case USE_PRINTED_PANE: text_addf(text, "`table %s`", name); break;
    case USE_TRACE: text_add(text, "`trace`"); break;
    case USE_DIFF: text_add(text, "`diff`"); break;
    case USE_INDEX: text_add(text, "`index`"); break;
    case USE_DEMO_FILES: text_add(text, "`demo --write`"); break;
    case USE_BARE_TABLE: text_addf(text, "`table %s` without a path", name); break;
    case USE_TABLE_NAMES: text_add(text, "the list of tables"); break;
    }
}

bool option_check(const char *option, Use use, const TableDef *table, Error *error)
{
    if (option_applies(option, use, table))
        return true;
    const Reach *reach = reach_of(option);
    Text here = {0};
    Text there = {0};
    add_use(&here, use, table);
    /* The later uses are forms of these. */
    for (unsigned other = 1; other <= USE_INDEX; other <<= 1) {
        if (reach->always & other)
            add_use(&there, (Use)other, NULL);
        for (size_t i = 0; reach->with_tables & other && i < COUNT_OF(reach->tables); i++)
            if (reach->tables[i])
                add_use(&there, (Use)other, reach->tables[i]);
    }
    error_set(error, "--%s does not apply to %s; it applies to %s", option, here.bytes,
              there.bytes);
    text_free(&here);
    text_free(&there);
    return false;
}
