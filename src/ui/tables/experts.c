/* The load of a mixture's experts, by rank and layer. */
#include "ui/tables/tables.h"

static bool build_experts(Table *table, Error *error)
{
    (void)error;
    ExpertBalance balance = expert_balance(table->job);
    VEC_EACH (load, balance.loads)
        if (table_has_rank(table, load->rank) && table_has_step(table, load->rank, load->step))
            table_add(table, load);
    Text note = {0};
    expert_balance_describe(table->job, &balance, &note);
    table->note = text_finish(&note);
    VEC_FREE(balance.loads);
    return true;
}

static Place place_load(const Table *table, const void *row)
{
    (void)table;
    const ExpertLoad *load = row;
    return (Place){.rank = load->rank, .step = load->step, .op = NONE, .comm_op = NONE};
}

enum { LAYER, RELATIVE, HOTTEST };

static Value get_load(const Table *table, const void *row, size_t field)
{
    (void)table;
    const ExpertLoad *load = row;
    if (field == RELATIVE)
        return real_value(ratio_of(load->load, load->mean));
    return number_value(field == LAYER         ? (int64_t)load->layer
                        : is_known(load->mean) ? (int64_t)load->is_hottest
                                               : UNKNOWN);
}

static const Column columns[] = {
    RANK_COLUMN,
    STEP_COLUMN,
    {.key = "layer",
     .title = "Layer",
     .type = TYPE_ID,
     .fit = FIT_ALWAYS,
     .help = "Among the rank's layers of experts, from 0.",
     .argument = LAYER,
     .get = get_load},
    {.key = "load_us",
     .title = "Load",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Time in the layer's grouped matmuls, over all passes of the step.",
     .argument = offsetof(ExpertLoad, load)},
    {.key = "mean_us",
     .title = "Mean",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "The same on the mean rank of those that share the layer's experts.",
     .argument = offsetof(ExpertLoad, mean)},
    {.key = "relative",
     .title = "Of mean",
     .type = TYPE_REAL,
     .fit = FIT_ALWAYS,
     .help = "Load over mean.",
     .argument = RELATIVE,
     .get = get_load},
    {.key = "hottest",
     .title = "Hottest",
     .type = TYPE_FLAG,
     .fit = FIT_80,
     .help = "Whether it has the highest load of those ranks.",
     .argument = HOTTEST,
     .get = get_load},
};

const TableDef experts_table = {
    .name = "experts",
    .title = "Experts",
    .help = "The load of a mixture's experts by rank and layer, and whether the hot rank moves",
    COLUMNS(columns),
    .row_size = sizeof(ExpertLoad),
    .origin = FROM_JOB,
    .build = build_experts,
    .place = place_load,
    .top = "relative"};
