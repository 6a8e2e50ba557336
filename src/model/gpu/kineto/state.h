/* What the parts of the Kineto reader share. */
#ifndef RANKSCOPE_MODEL_GPU_KINETO_STATE_H
#define RANKSCOPE_MODEL_GPU_KINETO_STATE_H

#include "model/gpu/process.h"
#include "model/read/trace_json.h"

typedef struct {
    Str name;
    int32_t cores;
    int64_t memory_bytes;
} KinetoChip;

typedef struct {
    GpuProcess process;
    bool wants_memory, wants_frames; /* of Python */
    bool is_rocm, is_simulated, has_memory_records;
    int32_t rank, world_size; /* -1 if unknown */
    int64_t started;          /* when the profiler did, or UNKNOWN */
    Str host;
    VEC(KinetoChip) chips; /* every GPU that the process could see */

    /* The objects of the top-level keys that are being read. */
    KinetoChip chip;
    GpuGroup group;
    Text group_ranks;
} KinetoReader;

/* events.c */
/* `lost` counts the places where the JSON was invalid. */
bool kineto_read_events(KinetoReader *reader, const char *path, const Progress *progress,
                        size_t *lost, Error *error);

/* settings.c */
void kineto_take_setting(void *context, const char *section, const char *key, const char *text);
/* The group that PyTorch knows by this name. */
GpuGroup *kineto_group(KinetoReader *reader, const char *name);

#endif
