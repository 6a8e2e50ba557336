/* Profiler databases written row by row, for cases whose right answer is plain from the rows.
 * Times are microseconds after FIXTURE_EPOCH. */
#ifndef TESTS_SUPPORT_FIXTURE_H
#define TESTS_SUPPORT_FIXTURE_H

#include "base/key_index.h"
#include "support/scratch.h"

#define FIXTURE_EPOCH INT64_C(1750000000000000000)

typedef struct {
    const char *path;
    int rank;
    int64_t skew; /* nanoseconds added to every time */
    Text sql;
    KeyIndex strings;
    int64_t last_id;
} Fixture;

/* The DB of one rank, in the torch_npu layout under `job`, on device rank % 8 of host rank / 8. */
Fixture *fixture_open(const char *job, int rank);
/* Writes the DB, frees the fixture, and gives its path. */
const char *fixture_close(Fixture *fixture);
__attribute__((format(printf, 2, 3))) void fixture_sql(Fixture *fixture, const char *format, ...);
long long fixture_string(Fixture *fixture, const char *text);
long long fixture_time(const Fixture *fixture, double microseconds);

void add_step(Fixture *fixture, int id, double start, double end);

/* A launch of 0 means just before its start, and a negative one that none was recorded. */
typedef struct {
    double start, length, launch;
    const char *type;   /* "Add" by default */
    const char *name;   /* the type by default */
    const char *engine; /* "AI_VECTOR_CORE" by default */
    const char *shapes, *dtypes, *state;
    int blocks, stream, device;
    const char *pipes; /* "aiv_vec_ratio=0.3 aiv_mte2_ratio=0.5" */
    const char *op;    /* a framework op around its launch */
} KernelRow;

/* Each returns the id of its task or op, which is also its connection id. */
long long add_kernel_row(Fixture *fixture, KernelRow row);
#define add_kernel(fixture, ...) add_kernel_row((fixture), (KernelRow){__VA_ARGS__})
/* A task that no info table describes. */
long long add_task(Fixture *fixture, const char *type, double start, double length, double launch);

typedef struct {
    double start, length, launch;
    const char *kind;  /* "allReduce" by default */
    const char *group; /* "group_name_0" by default */
    int counter;
    long long bytes; /* 4 MiB by default */
    bool retry;
} CommRow;

long long add_comm_row(Fixture *fixture, CommRow row);
#define add_comm(fixture, ...) add_comm_row((fixture), (CommRow){__VA_ARGS__})
/* `type` is "Notify_Wait", "Memcpy" (over HCCS) or "RDMASend"; `own` and `peer` are group indices.
 */
void add_comm_task(Fixture *fixture, long long op, const char *type, double start, double length,
                   int own, int peer, long long bytes);

void add_runtime_call(Fixture *fixture, const char *name, double start, double length);
void add_framework_call(Fixture *fixture, const char *name, double start, double length);
/* `members` is a JSON array. Call it at most once. */
void add_group(Fixture *fixture, const char *name, const char *label, const char *members);

#endif
