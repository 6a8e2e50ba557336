/* How one run differs from another. Times are nanoseconds per unit. */
#ifndef RANKSCOPE_ANALYSIS_TUNING_DIFF_H
#define RANKSCOPE_ANALYSIS_TUNING_DIFF_H

#include "analysis/tuning/run.h"

/* The share of a step beyond which a run has regressed, unless the user gives another. */
#define USUAL_REGRESSION 0.02

typedef enum {
    UNIT_STEP,
    UNIT_CALL,   /* of a lone kernel */
    UNIT_CAPTURE /* the same work, with no steps */
} DiffUnit;

typedef struct {
    Str name;
    int64_t old_time, new_time, delta;
    double old_count, new_count;
    int64_t is_consequence; /* most of the change is waiting for other ranks */
} ItemChange;

typedef VEC(ItemChange) ItemChanges;

typedef struct {
    Str name, status, summary;
    int64_t old_cost, new_cost; /* UNKNOWN if absent or unknown */
} FindingChange;

typedef struct {
    DiffUnit unit;
    int64_t old_time, new_time;
    double change;
    int64_t noise; /* a smaller difference may be chance; UNKNOWN if neither run has two units */
    ItemChanges parts,
        op_types; /* causes first, and the largest of them in the change's direction */
    VEC(FindingChange) findings;
    Names notes; /* sentences on memory, layout and kernels */
} RunDiff;

/* False if the runs cannot be compared. Free the result whatever the outcome. */
bool run_diff(const RunSummary *old, const RunSummary *new, RunDiff *diff, Error *error);
void run_diff_free(RunDiff *diff);

/* Whether it is slower by more than this share, and by more than the noise. */
bool diff_regressed(const RunDiff *diff, double limit);
const char *diff_unit_name(DiffUnit unit);
/* One or two sentences: the change, and the part behind it. */
void diff_headline(const RunDiff *diff, Text *text);

#endif
