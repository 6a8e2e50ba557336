/* The detail of one file: every op of each device, and what the host did. It is read on demand
 * and is read-only afterwards. Times are nanoseconds on the file's own clock. */
#ifndef RANKSCOPE_MODEL_PROFILE_H
#define RANKSCOPE_MODEL_PROFILE_H

#include "base/error.h"
#include "base/parallel.h"
#include "base/selection.h"
#include "model/breakdown.h"
#include "model/platform.h"

/* A task can seem to start a few microseconds before its launch, but never this much. */
#define LAUNCH_SKEW MILLISECOND

typedef enum { OP_COMPUTE, OP_COMMUNICATION, OP_MEMCPY } OpKind;

typedef struct {
    int64_t start, end;
    int64_t launch;      /* start of the host call that issued it, or UNKNOWN */
    uint32_t info;       /* index of its CommOp if it communicates, else of its Kernel */
    uint32_t connection; /* id of that host call, or NONE */
    uint32_t task;       /* id of its counters, or NONE */
    uint32_t step;       /* index into DeviceTrace.steps */
    int32_t stream;      /* -1 if unknown */
    uint8_t kind;        /* OpKind */
    bool replayed;       /* it is part of a recorded graph, and has no launch of its own */
} Op;

typedef struct {
    int64_t time;
    int32_t megahertz;
} ClockSample;

typedef struct {
    int64_t time, allocated, reserved; /* bytes */
} MemorySample;

typedef struct {
    int64_t start, end; /* end is UNKNOWN if it was never released */
    int64_t bytes;
    Str op;
} Allocation;

/* A trace's ops grouped by step, each step's in order of start. */
typedef struct {
    uint32_t *ops;
    size_t *first; /* per step, and one more */
} StepOps;

typedef struct Profile Profile;

/* What a reader leaves behind in order to read the host's calls of a large file later. */
typedef struct HostFile {
    /* Fills an empty HostCalls with the calls that touch a period. It may run on several threads.
     */
    bool (*read)(const Profile *profile, Span period, CallDetail detail, HostCalls *host,
                 const Progress *progress, Error *error);
    void (*free)(struct HostFile *file);
} HostFile;

/* One device's part of a profile. */
typedef struct {
    const Profile *profile;
    uint32_t index; /* among all traces of its file */
    Identity identity;
    VEC(Step) steps;          /* by start; never empty */
    VEC(Breakdown) summaries; /* per step, only where the file holds no ops */
    VEC(Op) ops;              /* by start; the same at every depth */
    StepOps by_step;
    Communication comm;
    VEC(ClockSample) frequency; /* by time */
    VEC(MemorySample) memory;   /* by time */
    /* The rest is read from DEPTH_HOST on. */
    VEC(CommTask) comm_tasks; /* by op */
    Spans event_waits;        /* by start */
    VEC(Allocation) allocations;
    int32_t cores[CORE_COUNT]; /* 0 if the capture does not say */
} DeviceTrace;

typedef struct {
    Str name, value;
} Setting;

/* Each includes those before it. */
typedef enum {
    DEPTH_OPS,
    DEPTH_MEMORY,         /* and the memory samples */
    DEPTH_HOST,           /* and all else but the counters */
    DEPTH_COUNTERS,       /* as each kernel's mean */
    DEPTH_LAUNCH_COUNTERS /* and of each launch */
} Depth;

/* The host's calls are read with the rest of a file of at most this many ops. */
enum { SMALL_FILE_OPS = 150000 };

struct Profile {
    const Platform *platform;
    Depth depth;
    Str shortfall;           /* a file of the source that could not be read, and why; or 0 */
    VEC(DeviceTrace) traces; /* by device */
    Profile *next;           /* of the file's next process, or NULL; it is owned */
    VEC(Kernel) kernels;
    VEC(Setting) environment;
    /* For slice.h, through which all other code reaches the host's calls. */
    HostCalls host;      /* of a small file */
    HostFile *host_file; /* of a large one; else NULL */
    HostIndex host_index;
    VEC(Pipes) pipes; /* of single launches */
    IdMap task_pipes; /* Op.task to index of those */
};

void profile_free(Profile *profile);
/* The trace with this index, in this profile or a next one; NULL if there are fewer. */
const DeviceTrace *profile_trace(const Profile *profile, size_t index);
void trace_free(DeviceTrace *trace);

static inline int64_t op_duration(const Op *op)
{
    return op->end - op->start;
}

/* NULL for a communication op. */
static inline const Kernel *op_kernel(const DeviceTrace *trace, const Op *op)
{
    return op->kind == OP_COMMUNICATION ? NULL : &trace->profile->kernels.items[op->info];
}

/* NULL for any other op. */
static inline const CommOp *op_comm(const DeviceTrace *trace, const Op *op)
{
    return op->kind == OP_COMMUNICATION ? &trace->comm.ops.items[op->info] : NULL;
}

void op_name(const DeviceTrace *trace, const Op *op, Text *name);
/* 0 if unknown. */
Str op_type(const DeviceTrace *trace, const Op *op);
/* Its type, or its name where the type is unknown. */
Str op_label(const DeviceTrace *trace, const Op *op);
const char *op_kind_name(OpKind kind);
/* The innermost framework op that issued it; NULL if that was not recorded or read. */
const HostCall *op_framework_call(const HostCalls *host, const Op *op);
/* The index of the op that stands for a communication op, or of its fused kernel; or NONE. */
uint32_t trace_find_comm_op(const DeviceTrace *trace, uint32_t comm_op);
/* Whether a moment on the host lies in one of the chosen steps, or none are chosen. */
bool trace_selects_time(const DeviceTrace *trace, const Selection *steps, int64_t time);
/* The cores' clock at a moment; 0 if unknown. */
int32_t trace_megahertz_at(const DeviceTrace *trace, int64_t time);

#endif
