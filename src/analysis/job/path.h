/* The critical path, op by op. */
#ifndef RANKSCOPE_ANALYSIS_JOB_PATH_H
#define RANKSCOPE_ANALYSIS_JOB_PATH_H

#include "analysis/job/job.h"

typedef enum {
    PATH_CORE,
    PATH_DEVICE_CPU,
    PATH_COMMUNICATION,
    PATH_GAP,
    PATH_WORK,
    PATH_CLASSES
} PathClass;

typedef struct {
    int64_t start, length; /* on the rank's own clock */
    int64_t serial;        /* the part in which no other op ran; UNKNOWN for a gap */
    uint32_t rank, step;
    uint32_t op;   /* index in the trace; for a gap the op that ends it; or NONE */
    Str name;      /* of the op, or the gap's cause */
    uint8_t class; /* PathClass; PATH_WORK is the time between ops of a summary */
    bool collective;
} Segment;

typedef VEC(Segment) Path;

/* Appends the chain of ops and gaps that sets the length of each chosen step of one rank. A
 * step's segments add up to its device span. Gaps get their causes only from DEPTH_HOST on, since
 * reading the host's calls takes most of the time. */
bool path_of_rank(const DeviceTrace *trace, uint32_t rank, const Selection *steps, Depth depth,
                  Progress *progress, Path *path, Error *error);

/* Lends out ranks' traces, on any thread. */
typedef struct {
    const DeviceTrace *(*acquire)(void *owner, const Rank *rank, Depth depth, Progress *progress,
                                  Error *error);
    void (*release)(void *owner, const DeviceTrace *trace); /* accepts NULL */
    void *owner;
} TraceLender;

/* Appends the job's path, reading the ranks that it crosses. */
bool path_of_job(const Job *job, TraceLender traces, const Selection *steps, Depth depth,
                 Progress *progress, Path *path, Error *error);

const char *path_class_name(const Platform *platform, PathClass class);

#endif
