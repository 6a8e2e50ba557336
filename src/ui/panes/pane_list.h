/* Every pane. Each shows the table of the same name. */
#ifndef RANKSCOPE_UI_PANES_PANE_LIST_H
#define RANKSCOPE_UI_PANES_PANE_LIST_H

#include "ui/panes/view.h"
#include "ui/tables/tables.h"

extern const Pane ranks_pane, steps_pane, heatmap_pane, ops_pane, op_types_pane, op_pane,
    timeline_pane, comm_pane, groups_pane, links_pane, hosts_pane, path_pane, path_ranks_pane,
    gaps_pane, flame_pane, compare_pane, host_calls_pane, modules_pane, memory_pane,
    communicators_pane, tree_pane, clock_pane, stragglers_pane, findings_pane, rules_pane,
    capture_pane, kernels_pane, efficiency_pane, pipeline_pane, experts_pane, help_pane, menu_pane;

/* A job with more ranks opens on their tree, and its heat map by host. */
enum { MOST_RANKS_LISTED = 32 };

#define STEP_DETAILS                                                                               \
    "free_us preparing_us communication_us overlapped_us peer_wait_us transfer_us bubble_us "      \
    "stage_us memcpy_us memcpy_exposed_us stage_wait_us"

/* Enter on a row that stands for a rank. */
void open_steps(App *app, View *view);

/* What the first screen shows above its rows. The workspace must have its efficiency. */
void draw_overview(const Workspace *workspace, Rect *area);

typedef enum { LAYOUT_STEPS, LAYOUT_HOSTS, LAYOUT_STAGES, LAYOUT_COUNT } HeatLayout;

/* Sets the ranks that a timeline stacks below its own, as far as they are loaded. */
void stack_ranks(const Job *job, const Selection *ranks, ViewSpec *spec);

#endif
