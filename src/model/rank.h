/* Who a rank is, and what its capture holds. A "rank" is one device of one file. */
#ifndef RANKSCOPE_MODEL_RANK_H
#define RANKSCOPE_MODEL_RANK_H

#include "base/intern.h"
#include "base/numbers.h"
#include "model/chip.h"
#include "model/platform_id.h"

/* What a capture may or may not have recorded. */
typedef enum {
    HAS_OPS = 1 << 0,
    HAS_COPIES = 1 << 1,
    HAS_KERNEL_INFO = 1 << 2, /* types and shapes */
    HAS_SHAPE_STATE = 1 << 3,
    HAS_COUNTERS = 1 << 4,
    HAS_COMM = 1 << 5,
    HAS_COMM_TASKS = 1 << 6,
    HAS_RUNTIME_CALLS = 1 << 7,
    HAS_FRAMEWORK = 1 << 8,
    HAS_STACKS = 1 << 9,
    HAS_MODULES = 1 << 10,
    HAS_GC = 1 << 11,
    HAS_MEMORY = 1 << 12,
    HAS_CLOCK = 1 << 13,
    HAS_ENVIRONMENT = 1 << 14,
    HAS_STEPS = 1 << 15,
    HAS_FRAMEWORK_SHAPES = 1 << 16,
    HAS_ENGINES = 1 << 17,
    HAS_BLOCKS = 1 << 18,
} Content;

/* What a capture shows of the job's software, so that advice can fit it. */
typedef enum {
    USES_MEGATRON = 1 << 0,
    USES_DDP = 1 << 1, /* PyTorch's */
    USES_VLLM = 1 << 2,
    USES_GRAPHS = 1 << 3,        /* it replays recorded kernels */
    USES_SET_ALLOCATOR = 1 << 4, /* the allocator's options are not the default */
} Trait;

typedef enum { STEPS_BY_PROFILER, STEPS_BY_USER, STEPS_INFERRED } StepSource;

typedef struct {
    int32_t rank;       /* -1 if the file does not say */
    int32_t device;     /* -1 likewise */
    int32_t world_size; /* 0 likewise */
    int32_t level;      /* profiler level, or -1 */
    int32_t stages;     /* of the pipeline, as the job's arguments state it; 0 if unknown */
    int64_t started;    /* when the profiler began to record, or UNKNOWN */
    ChipLimits limits;
    Str host, host_id, chip, schema;
    Str worker;          /* from its folder's name: the host, unless the user chose another word */
    Str remarks;         /* what was odd about the file */
    uint32_t content;    /* Content bits */
    uint32_t traits;     /* Trait bits */
    uint8_t platform;    /* PlatformId */
    uint8_t files;       /* which of a capture's files were read, as the platform numbers them */
    uint8_t producer;    /* the profiler, as the platform numbers them */
    uint8_t step_source; /* StepSource */
    bool simulated;
    bool has_memory_records; /* which only a read from DEPTH_MEMORY on takes */
} Identity;

/* What is known of when the host ran a step. */
typedef enum {
    STEP_MARKED,     /* its start and end; or it is unmarked work */
    STEP_START_ONLY, /* `end` is that of its last op */
    STEP_OF_OPS,     /* nothing: its span is that of its ops */
} StepTiming;

typedef struct {
    int64_t id;         /* UNKNOWN for work that no step marker covers */
    int64_t start, end; /* on the host; for unmarked work, its span on the device */
    uint64_t timing;    /* StepTiming */
} Step;

#endif
