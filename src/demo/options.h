/* What kind of job to simulate. */
#ifndef RANKSCOPE_DEMO_OPTIONS_H
#define RANKSCOPE_DEMO_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

enum { SIM_DEVICES_PER_HOST = 8, SIM_FIRST_STEP = 10, SIM_MAX_CULPRITS = 10 };
/* FAULT_MANY needs this many ranks, so that most are healthy. */
enum { SIM_RANKS_FOR_MANY = 24 };

typedef enum {
    FAULT_NONE,
    FAULT_SLOW_DEVICE,      /* one rank's kernels are slower, at the normal clock */
    FAULT_THROTTLE,         /* one rank's AI Core clock is low */
    FAULT_SLOW_HOST,        /* the CPU is slow for every rank of one machine */
    FAULT_GC,               /* one rank collects garbage early in every step */
    FAULT_DATALOADER,       /* one rank waits for its batch */
    FAULT_SLOW_LAUNCH,      /* one rank's launch thread is slow */
    FAULT_LONG_SEQUENCES,   /* one data-parallel replica has longer sequences */
    FAULT_HEAVY_STAGE,      /* the last pipeline stage has a large output layer */
    FAULT_SLOW_LINK,        /* transfers between two ranks are slow */
    FAULT_TWO,              /* a device fault on one rank and a host fault on another */
    FAULT_HIDDEN_PAUSE,     /* a long collection behind queued work, which costs nothing */
    FAULT_WANDERING,        /* a collection on a different rank each step */
    FAULT_UNEVEN_SEQUENCES, /* a random length for each replica, step and micro-batch */
    FAULT_UNEVEN_EXPERTS,   /* a random share of its ep group's tokens for each rank and layer */
    FAULT_MANY,             /* ten ranks, each with a slow device or a pause on the host */
    FAULT_COUNT
} SimFault;

/* Neither is a fault, and the truth is that of the same job without it. */
typedef enum {
    LATE_START_NONE,
    LATE_START_PROFILER, /* one rank's takes seconds to start, and the others wait for that rank */
    LATE_START_RECORD,   /* one rank's files lack the first step */
    LATE_START_COUNT
} SimLateStart;

/* In percent of a healthy step. */
typedef struct {
    int min, max;
} SimCostRange;

/* Ranks are numbered with tp varying fastest, then cp, then dp, then pp. */
typedef struct {
    int tp, pp, dp;
    int layers; /* per pipeline stage */
    int microbatches;
    int steps;
    int level; /* profiler level, 0 to 2 */
    uint64_t seed;
    SimFault fault;
    SimCostRange cost; /* of each culprit; all zero for 8 to 30, or 10 to 16 if there are several */
    int64_t clock_skew_ns; /* each host but the first is off by 0.5 to 1 times this, either way */
    bool batch_send_recv;  /* pipeline traffic is batchSendRecv, not send and receive */
    bool blemishes;        /* ordinary inefficiencies on all ranks, for the advisor to find */

    /* The job's shape. For the sizes, 0 means 1. */
    int chunks;   /* virtual stages per pipeline stage; several are interleaved */
    int cp;       /* ring attention, in two-rank groups that the metadata leaves out */
    int ep;       /* a mixture of experts, spread over this many of the cp x dp ranks */
    bool fsdp;    /* weights are sharded over cp x dp, and gathered one layer ahead */
    bool gpipe;   /* all forward passes come before the first backward one */
    bool serving; /* forward passes only, and no step markers */

    /* Habits of real jobs. */
    int64_t leave_spread_ns; /* in some ops, one member leaves up to this long after the rest */
    int clock_drift_ppm;     /* spread over the hosts as the skew is */
    bool ring_order;   /* collectives across hosts have the rounds and task order of HCCL's ring */
    bool heavy_tails;  /* a few kernels and host calls take several times as long */
    bool host_barrier; /* late in each step, all ranks drain their device and meet over Gloo */
    SimLateStart late_start;

    /* What is written. None of these changes a time. */
    bool old_schema;  /* the schema of January 2025 */
    bool counters;    /* pipe utilisation; needs level 1 */
    bool framework;   /* PyTorch ops and the task queue */
    bool stacks;      /* Python frames, call chains and MSTX ranges; needs `framework` */
    bool memory;      /* allocations */
    bool metadata;    /* groups and parallel sizes */
    bool device_info; /* the chip's cores and clock, in the raw data's folder */
    bool summary;     /* analysis.db */
    bool text;        /* the text export instead of the DBs; not with `old_schema` */
    bool kineto;      /* likewise, a PyTorch trace of a GPU, and nothing else */
} SimOptions;

static inline int sim_world_size(const SimOptions *options)
{
    return options->tp * (options->cp > 1 ? options->cp : 1) * options->dp * options->pp;
}

#endif
