/* Every pane. Each shows the table of the same name. */
#ifndef RANKSCOPE_UI_PANES_PANE_LIST_H
#define RANKSCOPE_UI_PANES_PANE_LIST_H

#include "ui/panes/view.h"
#include "ui/tables/tables.h"

extern const Pane ranks_pane, steps_pane, heatmap_pane, ops_pane, op_types_pane, op_pane,
    timeline_pane, comm_pane, groups_pane, links_pane, hosts_pane, path_pane, path_totals_pane,
    gaps_pane, gap_causes_pane, compare_pane, host_calls_pane, modules_pane, memory_pane,
    memory_peak_pane, clock_pane, stragglers_pane, findings_pane, rules_pane, capture_pane,
    kernels_pane, efficiency_pane, pipeline_pane, experts_pane, help_pane, menu_pane;
typedef enum { LAYOUT_STEPS, LAYOUT_HOSTS, LAYOUT_STAGES, LAYOUT_COUNT } HeatLayout;

/* Sets the ranks that a timeline stacks below its own, as far as they are loaded. */
void stack_ranks(const Job *job, const Selection *ranks, ViewSpec *spec);

#endif
