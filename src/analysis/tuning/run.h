/* What is needed of a run to compare it with another. It is small enough to keep. Times are
 * nanoseconds a step, on the mean rank. */
#ifndef RANKSCOPE_ANALYSIS_TUNING_RUN_H
#define RANKSCOPE_ANALYSIS_TUNING_RUN_H

#include "analysis/tuning/efficiency.h"

typedef struct {
    Str name;
    double time, count;
    double wait; /* the part of its time spent waiting for other ranks */
} RunItem;

typedef VEC(RunItem) RunItems;

typedef struct {
    Str name; /* as finding_name gives it */
    Str summary;
    double cost; /* NAN if unknown */
} RunFinding;

/* How long a step or a call takes. */
typedef struct {
    double count, mean, deviation; /* the last is NAN for a single one */
    VEC(double) values;            /* each, unless there are too many */
} Timing;

typedef struct {
    Str platform, chip, layout;
    bool has_steps;
    Timing steps;     /* or the whole capture */
    Timing calls;     /* of its lone kernel, if it has one */
    Str kernel;       /* its label, or 0 */
    Str kernel_facts; /* for the caller to fill in, since they need the trace; or 0 */
    double kernel_count;
    bool has_types;
    RunItems parts, op_types, families;
    VEC(RunFinding) findings;
    Names rules_run;    /* that had their data */
    double peak_memory; /* bytes, or NAN */
} RunSummary;

/* `findings` is NULL if the rules have not run. */
RunSummary run_summarise(const Job *job, const Verdict *verdict, const Findings *findings);
void run_summary_free(RunSummary *run);

#endif
