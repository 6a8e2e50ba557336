/* Bandwidth between pairs of ranks, and which links are slow. */
#ifndef RANKSCOPE_ANALYSIS_BLAME_LINKS_H
#define RANKSCOPE_ANALYSIS_BLAME_LINKS_H

#include "analysis/job.h"

/* What one rank moved to or from one peer in one group, over the counted steps. */
typedef struct {
    uint32_t rank, group;
    int32_t peer;  /* id, or -1 */
    uint32_t link; /* LinkType */
    int64_t bytes, time, transfers;
    double usual; /* bytes per nanosecond of links of its type and message size; NAN if too few */
} LinkUse;

typedef VEC(LinkUse) LinkUses;

/* Ordered by rank. `steps` narrows the steps further, and may be NULL. */
LinkUses links_measure(const Job *job, const Selection *steps);

static inline double link_speed(const LinkUse *use)
{
    return ratio_of(use->bytes, use->time);
}

static inline bool link_is_slow(const LinkUse *use)
{
    return link_speed(use) < 0.7 * use->usual;
}

/* Takes off the transfers of the link's group what the slow link added to them. `gains` is per
 * match; returns the sum taken off. */
int64_t link_fix(const Job *job, const LinkUse *use, float *gains);

#endif
