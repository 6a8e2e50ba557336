/* Turns one rank of a finished job into the profiler's files. */
#ifndef RANKSCOPE_DEMO_WRITER_H
#define RANKSCOPE_DEMO_WRITER_H

#include "demo/comm_tasks.h"
#include "demo/database.h"
#include "demo/habits.h"
#include "demo/workload.h"

#include <jansson.h>

#define U32_UNSET INT64_C(4294967295)

/* Each producer numbers its strings from its own base. */
typedef enum { STRINGS_CANN, STRINGS_TORCH, STRINGS_MEMORY, STRING_RANGES } StringRange;
typedef enum { THREAD_MAIN, THREAD_LAUNCH, THREAD_AUTOGRAD } Thread;

enum { COUNTER_COUNT = 28, OP_NAME_SIZE = 64 };

/* The string ids of a kernel's rows, looked up again only when its shapes change. */
typedef struct {
    const SimKernel *kernel;
    int64_t name, acl_call, task_type, engine, op_type;
    int64_t input_formats, input_dtypes, input_shapes;
    int64_t output_formats, output_dtypes, output_shapes;
    int64_t absent, state, hf32;
} KernelStrings;

typedef struct {
    const SimJob *job;
    const SimOptions *options;
    const RankRun *run;
    int rank, device, pid;
    int first_step; /* that is recorded */
    SimHostClock clock;
    GroupName groups[ROLE_COUNT];
    Database *db;

    json_t *string_ids[STRING_RANGES]; /* text to id */
    int64_t string_counts[STRING_RANGES];
    KernelStrings kernel_strings[K_COUNT];
    int64_t counter_names[COUNTER_COUNT]; /* 0 until first used */
    int64_t launch_name;

    /* Ids handed out so far. */
    int64_t tasks, comm_ops, group_ops[ROLE_COUNT];
    int64_t torch_links, call_chains, markers;
    SimCommTasks comm_tasks; /* scratch */
} SimWriter;

bool sim_write_rank(const SimJob *job, int rank, const char *folder, Error *error);

/* Shared by the parts of the writer. */
int64_t sim_intern(SimWriter *writer, StringRange range, const char *text);
__attribute__((format(printf, 3, 4))) int64_t
sim_intern_format(SimWriter *writer, StringRange range, const char *format, ...);
/* For a text that occurs once. */
int64_t sim_add_string(SimWriter *writer, StringRange range, const char *text);
/* The `item`, `count` times, with `separator` between. The caller frees it. */
char *sim_repeat(const char *item, int count, const char *separator);
int64_t sim_thread_id(const SimWriter *writer, Thread thread);
/* The CANN connection id that a call's tasks carry. One past the last call is the read-back. */
int64_t sim_connection_id(const SimWriter *writer, int step, size_t call);
/* A true time on the host's clock. */
int64_t sim_stamp(const SimWriter *writer, int64_t time);
SimCommOp sim_comm_op(const SimWriter *writer, const StepTimes *times, const Call *call);
/* Like "allReduce". */
const char *sim_comm_kind(const Call *call);
/* `ordinal` counts this rank's ops in the group. */
void sim_comm_op_name(const SimWriter *writer, const Call *call, int64_t ordinal,
                      char name[OP_NAME_SIZE]);

/* The parts. */
void sim_write_device_step(SimWriter *writer, int step);
void sim_write_counters(SimWriter *writer, const SimKernel *kernel, int64_t task,
                        int64_t duration_ns);
void sim_write_framework_step(SimWriter *writer, int step);
void sim_write_memory(SimWriter *writer);
/* Into analysis.db, which must be the open database. */
void sim_write_summary(SimWriter *writer);
/* New references. */
json_t *sim_profiler_info(const SimWriter *writer, SimSpan session);
json_t *sim_device_info(const SimWriter *writer);
json_t *sim_profiler_metadata(const SimWriter *writer);

/* Span arguments for a row: on the host's clock, and `margin` ns inside each end. */
#define STAMPS(writer, span, margin)                                                               \
    sim_stamp(writer, (span).start + (margin)), sim_stamp(writer, (span).end - (margin))

#endif
