/* Every table. */
#ifndef RANKSCOPE_UI_TABLES_TABLES_H
#define RANKSCOPE_UI_TABLES_TABLES_H

#include "analysis/job/type_totals.h"
#include "analysis/rank/host_stats.h"
#include "analysis/tuning/experts.h"
#include "analysis/tuning/pipeline.h"
#include "ui/tables/table.h"

extern const TableDef ranks_table, steps_table, heatmap_table, ops_table, op_types_table, op_table,
    timeline_table, comm_table, groups_table, links_table, hosts_table, path_table,
    path_totals_table, gaps_table, gap_causes_table, compare_table, host_calls_table, modules_table,
    memory_table, memory_peak_table, clock_table, stragglers_table, findings_table, rules_table,
    capture_table, kernels_table, efficiency_table, pipeline_table, experts_table;
/* These list a workspace's diff. */
extern const TableDef diff_parts_table, diff_ops_table, diff_findings_table;

/* The column of `steps` that holds a figure. */
const Column *figure_column(Figure figure);
Value figure_value(const Job *job, RankStepRef own, Figure figure);

/* Rows that panes act on. Those of `ops` are indices into the trace, those of `findings` and
 * `stragglers` indices into their lists, all as uint32_t. */
typedef struct {
    Place place; /* the rank that spends most on it */
    TypeTotal sums;
    double share;
} OpTypeRow;

/* Those of `pipeline` are PipelinePass, and those of `experts` ExpertLoad. */

typedef struct {
    Place place;
    Str label; /* the type, as --type takes it */
    Str type, shapes, name, dtypes, core, limit;
    int64_t total, p50, p99, max, blocks, ranks;
    double count, share, tflops, utilisation, speed, busy;
    Str facts;
} WorkbenchRow;

typedef struct {
    PartKind kind;
    Str name, meaning;
    int64_t time;
    double share;
} PartRow;

typedef struct {
    Place place;
    Str link;
    int64_t source, destination, bytes, time;
    double relative; /* its speed as a share of like links', or NAN */
} LinkRow;

typedef struct {
    ModuleNode node;
    bool folded;
    double share;
} ModuleRow;

typedef struct {
    Place place;
    const CaptureFile *file;
} CaptureRow;

#endif
