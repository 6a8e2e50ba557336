/* How evenly a mixture of experts loads its ranks, layer by layer. */
#ifndef RANKSCOPE_ANALYSIS_TUNING_EXPERTS_H
#define RANKSCOPE_ANALYSIS_TUNING_EXPERTS_H

#include "analysis/job/job.h"

/* Times are nanoseconds in grouped matmuls, over all passes of the step. */
typedef struct {
    uint32_t rank, step, layer;
    int64_t load;
    int64_t mean; /* of the ranks that share the layer's experts; UNKNOWN if it is alone */
    bool is_hottest;
} ExpertLoad;

typedef struct {
    VEC(ExpertLoad) loads; /* by rank, step and layer; for the caller to free */
    size_t layer_count;    /* the most of any rank */
    double imbalance;      /* the hottest ranks' loads over the means; NAN if nothing compares */
    uint32_t hot_rank;     /* that is hottest most often, */
    size_t hot_count, hot_chances; /* and in how many of its layers and steps */
    bool is_fixed;                 /* more often than a rank that moves would be */
} ExpertBalance;

ExpertBalance expert_balance(const Job *job);
/* A few sentences; or why there are no loads. */
void expert_balance_describe(const Job *job, const ExpertBalance *balance, Text *text);

#endif
