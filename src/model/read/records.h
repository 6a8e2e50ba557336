/* What a reader hands to a Builder. Times are nanoseconds on the file's own clock, and a device
 * or stream is -1 where the file does not say. */
#ifndef RANKSCOPE_MODEL_READ_RECORDS_H
#define RANKSCOPE_MODEL_READ_RECORDS_H

#include "model/profile.h"

typedef struct {
    Span span;
    int32_t device, stream;
    uint32_t kernel;     /* from builder_kernel */
    uint32_t connection; /* the id of its launch call, or NONE */
    uint32_t task;       /* the id under which its counters come, or NONE */
    OpKind kind;         /* OP_COMPUTE or OP_MEMCPY */
    bool replayed;       /* from a recorded graph */
} OpRecord;

typedef struct {
    const char *name; /* is copied */
    Span span;
    int64_t bytes;   /* of its payload, or UNKNOWN */
    int64_t step_id; /* counts only in a summary, which has no other way to tell; or UNKNOWN */
    int32_t device, stream;
    uint32_t group;      /* from builder_group */
    uint32_t connection; /* as in an OpRecord */
    Str dtype;
    bool retried;
} CommRecord;

#define COMM_RECORD                                                                                \
    ((CommRecord){                                                                                 \
        .bytes = UNKNOWN, .step_id = UNKNOWN, .device = -1, .stream = -1, .connection = NONE})

typedef struct {
    int32_t device;
    int32_t rank;              /* -1 if unknown */
    int32_t cores[CORE_COUNT]; /* 0 likewise */
    ChipLimits limits;
} DeviceRecord;

#endif
