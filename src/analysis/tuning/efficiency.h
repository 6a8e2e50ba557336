/* From the chip's peak to the step as it ran: parts that add up to the step, and what fixes
 * would make of it. */
#ifndef RANKSCOPE_ANALYSIS_TUNING_EFFICIENCY_H
#define RANKSCOPE_ANALYSIS_TUNING_EFFICIENCY_H

#include "analysis/advisor/advisor.h"
#include "analysis/tuning/utilisation.h"

typedef enum {
    PART_MATH_AT_PEAK,
    PART_SLOW_MATH,
    PART_MATH, /* instead of those two, where the peak is unknown */
    PART_OTHER_KERNELS,
    PART_KERNELS, /* instead of all those, where FLOPs are unknown */
    PART_TRANSFER,
    PART_BUBBLE,
    PART_STRAGGLERS,
    PART_HOST,
    PART_UNKNOWN, /* the whole step, if the capture has no time split */
} PartKind;

typedef struct {
    PartKind kind;
    Str name;
    int64_t time; /* nanoseconds a step, on the mean rank */
} StepPart;

typedef struct {
    VEC(StepPart) parts; /* they add up to the job's step time; none is 0 */
    JobMath math;
} Efficiency;

/* The caller frees `parts`. */
Efficiency efficiency_find(const Job *job, const Verdict *verdict);
const char *part_meaning(PartKind kind);

static inline bool part_is_compute(PartKind kind)
{
    return kind == PART_MATH_AT_PEAK || kind == PART_SLOW_MATH || kind == PART_MATH ||
           kind == PART_OTHER_KERNELS || kind == PART_KERNELS;
}

/* A choice among the first 64 findings, a bit for each. */
typedef uint64_t FindingSet;

enum { CHOOSABLE_FINDINGS = 64 };

typedef struct {
    size_t count; /* of the findings */
    int64_t step_time, saving;
    double card_hours; /* a day, that the same work would leave free */
} Prospect;

/* The three costliest findings, as far as their cost is known. */
FindingSet top_findings(const Findings *findings);
Prospect prospect_of(const Job *job, const Verdict *verdict, const Findings *findings,
                     FindingSet fixed);
/* Completes "With ... fixed, ". */
void prospect_describe(const Job *job, const Prospect *prospect, Text *text);
/* A whole sentence on the top findings; nothing if there are none. */
void top_findings_describe(const Job *job, const Prospect *prospect, Text *text);

#endif
