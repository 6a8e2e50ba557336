#include "ui/tables/catalogue.h"

const TableDef *const all_tables[] = {
    &stragglers_table,    &findings_table,    &efficiency_table,
    &kernels_table,       &pipeline_table,    &experts_table,
    &ranks_table,         &steps_table,       &heatmap_table,
    &ops_table,           &op_types_table,    &op_table,
    &timeline_table,      &compare_table,     &comm_table,
    &communicators_table, &groups_table,      &links_table,
    &hosts_table,         &path_table,        &path_totals_table,
    &path_ranks_table,    &gaps_table,        &gap_causes_table,
    &host_calls_table,    &flame_table,       &modules_table,
    &memory_table,        &memory_peak_table, &clock_table,
    &rules_table,         &capture_table,     NULL,
};

const TableDef *table_named(const char *name)
{
    const TableDef *const *def = all_tables;
    while (*def && strcmp((*def)->name, name) != 0)
        def++;
    return *def;
}
