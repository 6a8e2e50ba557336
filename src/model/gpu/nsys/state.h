/* What the parts of the Nsight Systems reader share. An export also holds the job's environment and
 * output, which may have secrets. So only the strings that events use are read, and of the
 * environment only a few numbers. */
#ifndef RANKSCOPE_MODEL_GPU_NSYS_STATE_H
#define RANKSCOPE_MODEL_GPU_NSYS_STATE_H

#include "model/gpu/process.h"
#include "model/read/database.h"
#include "model/read/source.h"

/* The layer of a range whose name is not known yet. */
enum { LAYER_UNNAMED_RANGE = LAYER_COUNT };

typedef struct {
    GpuProcess events;
    int64_t pid;
    int32_t rank, world_size; /* -1 and 0 if unknown */
    bool has_torch_ranges;
    /* Until the strings are read, these ops have the id of a string as their name. So has every
     * unnamed range. */
    size_t kernel_count;
    size_t next_runtime; /* the first runtime call since the latest range began */
} NsysProcess;

/* Where a field lies in the payloads of one schema. */
typedef struct {
    int64_t schema, offset;
    uint32_t field;
} PayloadEntry;

typedef struct {
    Database *database;
    const char *path;
    const Progress *progress;
    VEC(NsysProcess) processes;
    IdMap strings;        /* of each id that is used: its Str, or 0 until that is read */
    bool has_new_strings; /* ids were noted since they were last read */
    VEC(PayloadEntry) payload_entries;
    bool wants_only_ops; /* so host calls that start no work on the device are left out */
    Text scratch;
} NsysReader;

/* Bits 24 to 47 of a global process or thread id. */
static inline int64_t pid_in(int64_t global_id)
{
    return global_id >> 24 & 0xffffff;
}

/* processes.c */
/* NULL if it has no work on a GPU. */
NsysProcess *nsys_process(NsysReader *reader, int64_t global_id);
/* Notes that a string is used. */
void nsys_use_string(NsysReader *reader, Str id);
/* The same, and gives its id to stand in for it. */
Str nsys_string_id(NsysReader *reader, sqlite3_value *id);
/* Reads the strings that were noted since the last call. */
void read_new_strings(NsysReader *reader);
Str string_at(const NsysReader *reader, Str id);

/* activities.c */
/* The ops, which make the processes known. */
void read_gpu_ops(NsysReader *reader);

/* runtime.c */
/* After the ops. The calls get their names, and are sorted by start. */
void read_runtime_calls(NsysReader *reader);

/* nvtx.c */
/* After the runtime's calls. */
void read_ranges(NsysReader *reader);
/* Sets a range's name, layer and what else its text says. */
void name_range(NsysReader *reader, NsysProcess *process, GpuCall *call, const char *text);

/* identity.c */
/* Begins a builder for each process, and hands it over. */
void hand_over_processes(NsysReader *reader, const Source *source, Builder *builder);

#endif
