/* Lining up two ranks' ops of one group. Counters start with each rank's capture, so equal
 * numbers need not be the same exchange; the right shift is the one under which ends coincide. */
#ifndef RANKSCOPE_ANALYSIS_SYNC_SEQUENCE_H
#define RANKSCOPE_ANALYSIS_SYNC_SEQUENCE_H

#include "analysis/job.h"

typedef struct {
    uint32_t op;
    int32_t number; /* rises strictly along the sequence */
} Numbered;

typedef struct {
    uint32_t rank;
    VEC(Numbered) ops; /* by start */
} Sequence;

typedef struct {
    int64_t shift;  /* the second's number less the first's, for one exchange */
    int64_t offset; /* the second's clock less the first's */
    int64_t error;  /* typical distance between matched ends, once the offset is removed */
    size_t samples; /* 0 if the sequences do not line up */
} Alignment;

/* Counters start again in a replayed graph, and positions must then serve as numbers. */
bool sequence_rises(const Sequence *sequence);
void sequence_number_by_position(Sequence *sequence);
Alignment sequence_align(const Job *job, const Sequence *first, const Sequence *second);
/* For ops whose partners are unknown: the offset under which most ends coincide. */
Alignment sequence_vote(const Job *job, const Sequence *first, const Sequence *second);
/* Whether ops of these kinds can be two sides of one exchange. */
bool kinds_fit(CommKind a, CommKind b);

#endif
