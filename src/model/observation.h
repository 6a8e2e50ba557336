/* What the advisor's rules saw on one rank, before ranks are merged and costs are replayed. */
#ifndef RANKSCOPE_MODEL_OBSERVATION_H
#define RANKSCOPE_MODEL_OBSERVATION_H

#include "base/intern.h"
#include "base/memory.h"

enum { PLACED_SAVINGS = 12 };

/* Where in a rank's line of work some time lies. */
typedef enum { WORK_COMPUTE, WORK_OVERLAPPED_COMPUTE, WORK_IDLE, WORK_KINDS } WorkKind;

/* Time that a fix takes out of a rank's line of work, over all its steps. The largest parts keep
 * their place, since a pause in a bubble saves nothing; the rest is spread over work of its kind.
 */
typedef struct {
    struct {
        int64_t time, length;
        WorkKind kind;
    } placed[PLACED_SAVINGS];
    int64_t spread[WORK_KINDS];
    int64_t exchanges; /* in ops that hold every rank, which needs no replay */
    int64_t total;     /* of all the above */
    bool estimated;    /* else the cost is unknown */
} Saving;

typedef struct {
    uint32_t trace; /* index of the device in its file */
    uint32_t rule;  /* index in the registry */
    Str subject;    /* observations of one rule and subject are one finding */
    Str summary, advice;
    Saving saving;
    bool has_ops; /* it cites some */
    /* Of a stall: what causes it, or 0; and its gaps of a millisecond or more. */
    Str stall;
    int64_t long_gaps, longest_gap;
} Observation;

typedef struct {
    VEC(Observation) observations;
    VEC(uint32_t) contents; /* per device: its Content bits after a full read */
} Observations;

#endif
