/* Pairing sends with receives, which share neither a name nor a counter. */
#ifndef RANKSCOPE_ANALYSIS_SYNC_PAIRING_H
#define RANKSCOPE_ANALYSIS_SYNC_PAIRING_H

#include "analysis/sync/clocks.h"

/* Each function takes the group's point-to-point ops, as one sequence per loaded member. */

/* Where ops name their peer: the nth send to it meets its nth receive. Needs no clock. */
void pair_by_order(Job *job, const Group *group, const Sequence *members, ClockLinks *links);
/* Links the clocks of neighbours that nothing has aligned so far. */
void link_by_vote(const Job *job, const Group *group, const Sequence *members, ClockLinks *links);
/* Pairs what is left by ends that coincide on the aligned clocks. */
void pair_by_time(Job *job, const Group *group, const Sequence *members);
/* The id of the op's only peer, or -1. */
int32_t op_peer(const Job *job, OpRef ref);

#endif
