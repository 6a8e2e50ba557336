/* How ranks synchronise: groups, matched ops, clocks and waits. job_build runs these in order. */
#ifndef RANKSCOPE_ANALYSIS_SYNC_SYNC_H
#define RANKSCOPE_ANALYSIS_SYNC_SYNC_H

#include "analysis/job.h"

/* Groups, their members, and the ranks that are missing. */
void groups_find(Job *job);
/* Each rank's stage and replica, and the roles that no metadata gives. */
void layout_find(Job *job);
/* Matches and clock offsets. */
void matches_find(Job *job);
/* Each match's transfer and last arriver, and the step figures that follow. */
void waits_split(Job *job);

/* For a match of `count` ops that the caller has appended to Job.members. */
Match *match_add(Job *job, size_t count);

static inline int64_t op_peer_wait(const Job *job, OpRef ref)
{
    const CommOp *op = job_op(job, ref);
    return max64(0, op->end - op->start - job_match(job, ref)->transfer);
}

/* The part of its peer wait during which the rank did not compute, or UNKNOWN. */
int64_t op_exposed_wait(const Job *job, OpRef ref);
/* The id of the rank that it waited for, or -1. */
int32_t op_waited_for(const Job *job, OpRef ref);

/* The op to look at next when asking whom this one waited for. If it arrived last itself, that is
 * the releaser of its rank's longest wait since the group last met. Rank NONE if there is none. */
OpRef op_follow_wait(const Job *job, OpRef ref, OpRef *waiter);

#endif
