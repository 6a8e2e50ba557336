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
    capture_table, kernels_table, efficiency_table, pipeline_table, experts_table, flame_table,
    communicators_table, path_ranks_table;
/* These list a workspace's diff. */
extern const TableDef diff_parts_table, diff_ops_table, diff_findings_table;

/* The column of `steps` that holds a figure. */
const Column *figure_column(Figure figure);
Value figure_value(const Job *job, RankStepRef own, Figure figure);
/* What a heat map opens on: the delay if a rank causes one, else compute time. */
Metric telling_metric(const Workspace *workspace);
/* A heat map's scale spans at least this share of a step, so that noise does not glow. */
#define LEAST_HEAT_RANGE 0.02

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
    Str path;
    bool folded, repeats;
    double share;
} ModuleRow;

typedef struct {
    int64_t start, length;
    Str name, source, thread;
    uint32_t depth; /* how many calls of its thread enclose it */
    uint8_t layer;  /* HostLayer */
} FlameRow;

/* The time that a row of `gaps` covers. */
Span gap_row_span(const void *row);
/* The idle time that a row of the op's sheet is about; else it ends at 0. */
Span fact_row_gap(const void *row);

/* Between queued kernels the device pauses for a microsecond or two. */
static inline Weight gap_weight(int64_t length)
{
    return length < 10 * MICROSECOND ? WEIGHT_MINOR : WEIGHT_NORMAL;
}

typedef struct {
    Place place;
    const CaptureFile *file;
    Str detail;
} CaptureRow;

#endif
