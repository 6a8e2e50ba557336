/* One process of a GPU job, as either profiler records it: spans on the host's threads, and ops on
 * the device that a correlation id ties to their launch. A reader fills this in any order. What an
 * op is for, and where steps begin, follows from how the host's spans nest. */
#ifndef RANKSCOPE_MODEL_GPU_PROCESS_H
#define RANKSCOPE_MODEL_GPU_PROCESS_H

#include "model/read/builder.h"

/* What a call or a kernel says of a collective. A field that it does not give is 0. */
typedef struct {
    Str name;  /* such as "allreduce" */
    Str group; /* the id of a GpuGroup */
    Str dtype;
    int64_t bytes;
} CommNote;

typedef struct {
    Str id;            /* the same on every member */
    Str label;         /* the job's own word for it, or 0 */
    Str members;       /* as in a Membership, or 0 */
    int32_t size;      /* 0 if unknown */
    int32_t own_index; /* -1 likewise */
} GpuGroup;

typedef struct {
    Span span;
    int64_t thread;
    Str name;
    Str shapes, dtypes; /* of a framework op's inputs */
    Str arguments;      /* the values of its scalar inputs, where a formula needs them */
    Str stack;          /* frames joined by ';', innermost first; only in old traces */
    uint32_t note;      /* index into GpuProcess.notes, or NONE */
    int32_t sequence;   /* as in a HostCall */
    uint8_t layer;      /* HostLayer */
} GpuCall;

#define GPU_CALL ((GpuCall){.note = NONE, .sequence = -1})

typedef struct {
    Span span;
    int64_t thread;
    Str name;
    uint32_t correlation; /* or NONE */
} RuntimeCall;

typedef struct {
    Span span;
    Str name;
    uint32_t correlation, note; /* each may be NONE */
    int32_t device, stream;
    int32_t blocks; /* 0 if unknown */
    bool copies;    /* or sets memory */
    bool replayed;
} GpuOp;

/* A block was allocated, or with negative bytes released. */
typedef struct {
    int64_t time, thread, address, bytes;
    int64_t allocated, reserved; /* the totals after it, or -1 */
    int32_t device;
} GpuMemoryEvent;

typedef struct {
    int64_t origin; /* is added to every time */
    /* Each list comes nearly in order of start, so that keeping them apart spares a large sort. */
    VEC(GpuCall) calls;
    VEC(RuntimeCall) runtime;
    VEC(GpuOp) ops;
    VEC(CommNote) notes;
    VEC(GpuGroup) groups;
    VEC(GpuMemoryEvent) memory;
    KeyIndex group_ids; /* private */
} GpuProcess;

/* The group with this id, which is added if it is new. The pointer lasts until the next is. */
GpuGroup *gpu_group(GpuProcess *process, Str id);
uint32_t gpu_add_note(GpuProcess *process, CommNote note);
void gpu_process_free(GpuProcess *process);

#endif
