/* The one meaning of "usual", for ranks, stages, routes and launch pace. */
#ifndef RANKSCOPE_ANALYSIS_BLAME_BASELINE_H
#define RANKSCOPE_ANALYSIS_BLAME_BASELINE_H

#include "base/memory.h"
#include "base/numbers.h"

/* A time, where less is better. */
typedef struct {
    int64_t host, value;
} Reading;

typedef VEC(Reading) Readings;

typedef struct {
    int64_t usual;  /* UNKNOWN if there were no readings */
    int64_t spread; /* of the healthy readings: about one standard deviation */
} Baseline;

/* Empties the readings, and keeps their memory. */
Baseline baseline_of(Readings *readings);
/* The excess that is within noise, which is at least `share` of the usual value. */
int64_t baseline_margin(Baseline baseline, double share);

#endif
