/* The ways in which real captures fall short, done to a simulated one. */
#ifndef TESTS_SUPPORT_DAMAGE_H
#define TESTS_SUPPORT_DAMAGE_H

#include "support/scratch.h"

typedef enum {
    DAMAGE_NO_MARKERS,
    DAMAGE_NULL_STEP_IDS,
    DAMAGE_SHIFTED_STEP_IDS,
    DAMAGE_REPEATED_STEP_IDS,
    DAMAGE_EMPTY_MARKERS, /* they lie before all ops */
    DAMAGE_NO_LAST_STEP,
    DAMAGE_NO_FIRST_STEP,
    DAMAGE_NO_COMMUNICATION,
    DAMAGE_LOST_COMMUNICATION, /* one op in seven */
    DAMAGE_NO_COMMUNICATION_TASKS,
    DAMAGE_NO_KERNEL_INFO,
    DAMAGE_NO_LAUNCHES,
    DAMAGE_NO_GROUP_NAMES,
    DAMAGE_NO_METADATA,
    DAMAGE_SHIFTED_COUNTERS,
    DAMAGE_NO_RANK,
    DAMAGE_COUNT
} Damage;

const char *damage_name(Damage damage);
/* Does nothing if the rank is gone. */
void damage_rank(const char *job, int rank, Damage damage);
bool has_rank_folder(const char *job, int rank);
void shift_clock(const char *job, int rank, int64_t nanoseconds);

#endif
