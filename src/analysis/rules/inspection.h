/* What a rank rule works with. It bills time to a draft, then reports the draft. */
#ifndef RANKSCOPE_ANALYSIS_RULES_INSPECTION_H
#define RANKSCOPE_ANALYSIS_RULES_INSPECTION_H

#include "analysis/gaps.h"
#include "analysis/rules/rules.h"

typedef struct {
    Saving saving;
    size_t smallest;   /* of the placed savings */
    int64_t count;     /* of what was billed */
    int64_t long_gaps; /* those of a millisecond or more */
    int64_t largest;   /* the largest amount billed, and its op and call, or NONE */
    uint32_t op, call;
    Str stall;   /* what leaves the device idle, or 0 */
    Indices ops; /* kept only when evidence is wanted */
} Draft;

typedef struct {
    int64_t count, total;
} KernelUse;

struct Inspection {
    const Trace *trace;
    const Kernel *kernels;
    KernelUse *uses; /* per kernel, in counted steps */
    size_t kernel_count;
    int64_t kernel_time;
    int64_t steps, length;  /* how many steps count, and their summed length */
    Draft gaps[GAP_CAUSES]; /* all idle time, billed by cause */
    int64_t starved;        /* the part of it that a faster host would remove */

    /* Private. */
    int64_t *unbilled; /* per op: its serial time that no rule has taken */
    bool *overlapped;  /* per op: it runs beside communication */
    uint32_t rule;
    Observations *observations;
    EvidenceList *evidence;
};

#define DRAFT ((Draft){.op = NONE, .call = NONE})

/* Shorter kernels are all start-up time, which no tuning removes. */
#define LEAST_KERNEL (20 * MICROSECOND)

/* Bills a share of what is left of a kernel launch. A share of 0 only cites it. */
void bill_op(Inspection *inspection, Draft *draft, size_t op, double share);
/* Bills every launch of each kernel by its share, and skips kernels whose share is NAN. Returns
 * the kernel that was billed most, or NULL if none was cited. */
const Kernel *bill_kernels(Inspection *inspection, Draft *draft,
                           double (*share_of)(const void *context, const Kernel *kernel,
                                              KernelUse use),
                           const void *context);
/* Moves all of another draft into this one. */
void draft_absorb(Draft *draft, Draft *other);
/* Turns the draft into an observation, and empties it. The source line of its costliest op or
 * call, if that is known, is added to the advice. */
void report(Inspection *inspection, Draft *draft, Str subject, Str summary, const char *advice);

Label per_step(const Inspection *inspection, int64_t time);
/* "96 calls a step" and the like. */
Label count_per_step(const Inspection *inspection, int64_t count, const char *noun);

extern const Rule rule_python_gc, rule_slow_dataloader, rule_op_compile, rule_device_alloc,
    rule_sync_every_launch, rule_blocking_sync, rule_launch_bound, rule_silent_stall,
    rule_aicpu_fallback, rule_layout_conversion, rule_dynamic_shape, rule_block_dim,
    rule_cube_efficiency, rule_attention_efficiency, rule_vector_efficiency, rule_no_pipe_bound,
    rule_affinity_api, rule_fusible_run, rule_affinity_optimizer, rule_sync_batchnorm,
    rule_env_settings, rule_profiler_overhead, rule_memory_growth, rule_memory_fragmentation;

#endif
