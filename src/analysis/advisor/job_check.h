/* What a job rule works with. */
#ifndef RANKSCOPE_ANALYSIS_ADVISOR_JOB_CHECK_H
#define RANKSCOPE_ANALYSIS_ADVISOR_JOB_CHECK_H

#include "analysis/advisor/finding.h"
#include "analysis/advisor/rule.h"
#include "analysis/blame/verdict.h"
#include "model/remedy.h"

/* A finding whose cost and advice are still to be worked out. */
typedef struct {
    Finding finding;
    Remedy remedy;
    Str replacement, line; /* as in a RankFinding */
    int64_t named;         /* the time a step that its summary gives, or UNKNOWN */
    int64_t min;           /* it is dropped if it costs less */
    bool *involved;        /* per rank; NULL until pending_add_members */
} PendingFinding;

struct JobCheck {
    const Job *job;
    const Verdict *verdict;
    const WhatIf *mended;  /* the verdict's mending, or NULL if it has none */
    int64_t mended_saving; /* by that */
    uint32_t rule;
    float *unbilled; /* per exchange: its transfer time that no rule has taken */
    VEC(PendingFinding) pending_findings;
    int64_t *stalled; /* per job step: the longest stall that a rank rule placed there */
};

/* An empty pending finding for the running rule, with an unknown cost. */
PendingFinding pending_new(const JobCheck *check);
/* Bills up to `time` of an exchange's transfer, and cites the exchange. Returns what was billed. */
int64_t bill_transfer(JobCheck *check, PendingFinding *pending, uint32_t exchange, double time);
/* Adds the exchange's members to the pending finding's ranks. */
void pending_add_members(const JobCheck *check, PendingFinding *pending, const Exchange *exchange);
/* Hands the pending finding over. If it accounts for a straggler with this cause, which takes
 * `amount` nanoseconds a step, it takes that straggler's place and cost. */
void pending_submit(JobCheck *check, PendingFinding *pending, Cause cause, int64_t amount);
void pending_free(PendingFinding *pending);
bool straggler_is_explained(const JobCheck *check, size_t straggler);

#endif
