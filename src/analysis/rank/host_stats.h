/* Where the host's time goes, and which part of the model the device's time belongs to. */
#ifndef RANKSCOPE_ANALYSIS_RANK_HOST_STATS_H
#define RANKSCOPE_ANALYSIS_RANK_HOST_STATS_H

#include "base/selection.h"
#include "model/slice.h"

typedef struct {
    Str name;
    uint32_t layer; /* HostLayer */
    int64_t count, total, self, max;
} CallStats;

typedef VEC(CallStats) CallStatsList;

/* Calls that start in the chosen steps, by layer and name. Free the list whatever the outcome. */
bool host_call_stats(const DeviceTrace *trace, const Selection *steps, CallStatsList *list,
                     Progress *progress, Error *error);

/* A word for each thread, from what it does: "main", "backward" or "launch"; else its id. The
 * caller frees the array. */
Str *host_thread_names(const HostCalls *host);

typedef struct {
    Str name;
    uint32_t parent; /* or NONE */
    uint32_t depth;
    bool is_range, has_children;
    int64_t ops, total, self, backward;      /* device time; all but `self` include the children */
    double flops[PRECISION_COUNT];           /* of its kernels, */
    int64_t formula_time, unknown_math_time; /* and their time, as in a MathSum */
} ModuleNode;

typedef VEC(ModuleNode) ModuleTree;

/* Device time by the module, and again by the marked range, that launched it. Each node is
 * followed by its children, costliest first. A backward op counts under its forward module. */
bool module_tree(const DeviceTrace *trace, const Selection *steps, ModuleTree *tree,
                 Progress *progress, Error *error);

#endif
