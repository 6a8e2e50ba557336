/* A rule looks either at one rank's detail or at the whole job. */
#ifndef RANKSCOPE_ANALYSIS_ADVISOR_RULE_H
#define RANKSCOPE_ANALYSIS_ADVISOR_RULE_H

#include "model/platform.h"

typedef struct RankCheck RankCheck;
typedef struct Tally Tally;
typedef struct JobCheck JobCheck;

typedef struct {
    const char *id;
    uint32_t platforms;  /* bits (1 << PlatformId) where it applies; 0 for all */
    uint32_t needs;      /* Content bits */
    const char *trigger; /* its thresholds, for users */
    const char *cost;    /* what it takes a fix to save */
    /* A rank rule sets these two. `describe` gives the summary, or 0 for no finding. */
    void (*check_rank)(RankCheck *check);
    Str (*describe)(Tally *tally);
    /* A job rule sets this. */
    void (*check_job)(JobCheck *check);
    bool of_schedule; /* its cost is the pipeline's bubble, which other fixes change */
    bool stall;       /* it bills idle time, so it can be the cause of a host straggler */
    bool of_device;   /* or instead of a device straggler */
} Rule;

static inline bool rule_applies(const Rule *rule, PlatformId platform)
{
    return !rule->platforms || rule->platforms & 1U << platform;
}

#endif
