/* One pipeline in one step, out of the rows of the table `pipeline`: a rank for each stage. */
#ifndef RANKSCOPE_UI_TABLES_PASS_CHART_H
#define RANKSCOPE_UI_TABLES_PASS_CHART_H

#include "ui/tables/tables.h"

typedef struct {
    uint32_t rank;     /* NONE if the table has no pass of that stage */
    size_t first, end; /* its rows */
    int64_t shift;     /* takes its times to the chart's */
} ChartStage;

typedef struct {
    ChartStage *stages; /* one for each of the job's; for the caller to free */
    Span span;          /* of all passes, in the chart's time */
    bool is_aligned;    /* else some stage's clock is not known against the others' */
} PassChart;

/* The pipeline that runs a row's pass. */
PassChart pass_chart_around(const Table *table, size_t row);
/* The first row of a rank, in a step of it or, for NONE, in any; the count of rows if it has none.
 */
size_t first_pass_of(const Table *table, RankStepRef own);
/* A row to start from: of the verdict's culprit, or else the first. */
size_t first_pass_to_show(const Table *table);

#endif
