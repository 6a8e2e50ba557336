#include "workspace/kernel_reading.h"

/* More ranks add little to a percentile, and each takes a read of its file. */
enum { MOST_RANKS = 16, ENOUGH_OPS = 250000 };

typedef struct {
    KernelRows *rows;
    TraceCache *traces;
    Progress *progress;
    Indices ranks;
    pthread_mutex_t lock; /* of the rows and of what follows */
    bool ok;
    Error *error;
} Reading;

static void read_rank(void *context, size_t index)
{
    Reading *reading = context;
    uint32_t rank = reading->ranks.items[index];
    Error error;
    const DeviceTrace *trace =
        trace_cache_acquire(reading->traces, &reading->rows->job->ranks.items[rank], DEPTH_COUNTERS,
                            reading->progress, &error);
    pthread_mutex_lock(&reading->lock);
    if (trace)
        kernel_rows_add_trace(reading->rows, rank, trace);
    else
        reading->ok = error_set(reading->error, "%s", error.message);
    pthread_mutex_unlock(&reading->lock);
    trace_cache_release(reading->traces, trace);
}

bool kernel_rows_read(KernelRows *rows, const Indices *ranks, TraceCache *traces, RankList *read,
                      Progress *progress, Error *error)
{
    const Job *job = rows->job;
    Indices with_ops = {0};
    int64_t most_ops = 1;
    kernel_rows_begin(rows, ranks);
    VEC_EACH (rank, *ranks) {
        if (digest_op_count(job_digest(job, *rank)))
            VEC_PUSH(with_ops, *rank);
        most_ops = max64(most_ops, digest_op_count(job_digest(job, *rank)));
    }
    /* Ranks of one stage are neighbours, so an even spread meets every stage. */
    size_t count = min_size(min_size(with_ops.count, MOST_RANKS),
                            (size_t)max64(ENOUGH_OPS / most_ops, (int64_t)job->stage_count));
    Reading reading = {.rows = rows,
                       .traces = traces,
                       .progress = progress,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .ok = true,
                       .error = error};
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(reading.ranks, with_ops.items[(2 * i + 1) * with_ops.count / (2 * count)]);
        VEC_PUSH(*read, job->ranks.items[VEC_LAST(reading.ranks)].id);
    }
    parallel_for(count, read_rank, &reading);
    kernel_rows_finish(rows);
    VEC_FREE(reading.ranks);
    VEC_FREE(with_ops);
    return reading.ok;
}
