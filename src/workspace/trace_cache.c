#include "workspace/trace_cache.h"

#include "model/read/readers.h"

typedef struct {
    const CaptureFile *file;
    Profile *profile;
    size_t users, bytes;
} KeptProfile;

struct TraceCache {
    pthread_mutex_t lock;
    VEC(KeptProfile) entries; /* least recently used first */
    size_t budget;
};

TraceCache *trace_cache_new(size_t budget)
{
    TraceCache *trace_cache = NEW(TraceCache, 1);
    pthread_mutex_init(&trace_cache->lock, NULL);
    trace_cache->budget = budget;
    return trace_cache;
}

void trace_cache_free(TraceCache *trace_cache)
{
    if (!trace_cache)
        return;
    VEC_EACH (entry, trace_cache->entries)
        profile_free(entry->profile);
    VEC_FREE(trace_cache->entries);
    pthread_mutex_destroy(&trace_cache->lock);
    free(trace_cache);
}

static size_t size_of(const Profile *profile)
{
    size_t bytes = profile->host.calls.count * sizeof(HostCall) +
                   profile->host.frames.count * sizeof(StackFrame) +
                   profile->pipes.count * sizeof(Pipes) + profile->kernels.count * sizeof(Kernel);
    VEC_EACH (trace, profile->traces)
        bytes += trace->ops.count * sizeof(Op) + trace->comm.ops.count * sizeof(CommOp) +
                 trace->comm_tasks.count * sizeof(CommTask) +
                 trace->memory.count * sizeof(MemorySample);
    return bytes + (profile->next ? size_of(profile->next) : 0);
}

static KeptProfile take_out(TraceCache *trace_cache, KeptProfile *entry)
{
    KeptProfile taken = *entry;
    memmove(entry, entry + 1, (size_t)(&VEC_LAST(trace_cache->entries) - entry) * sizeof *entry);
    trace_cache->entries.count--;
    return taken;
}

/* Drops unused entries, oldest first, down to the budget; and every unused one of `replaced`. */
static void evict(TraceCache *trace_cache, size_t budget, const CaptureFile *replaced)
{
    size_t bytes = 0;
    for (size_t i = trace_cache->entries.count; i--;) {
        KeptProfile *entry = &trace_cache->entries.items[i];
        bytes += entry->users ? 0 : entry->bytes;
        if (!entry->users && (bytes > budget || entry->file == replaced))
            profile_free(take_out(trace_cache, entry).profile);
    }
}

static Profile *find_kept(TraceCache *trace_cache, const CaptureFile *file, Depth depth)
{
    for (size_t i = trace_cache->entries.count; i--;) {
        if (trace_cache->entries.items[i].file == file &&
            trace_cache->entries.items[i].profile->depth >= depth) {
            KeptProfile entry = take_out(trace_cache, &trace_cache->entries.items[i]);
            entry.users++;
            VEC_PUSH(trace_cache->entries, entry);
            return entry.profile;
        }
    }
    evict(trace_cache, trace_cache->budget, file);
    return NULL;
}

bool profile_fits(const Profile *profile, const CaptureFile *file, Error *error)
{
    bool fits = !profile_trace(profile, file->digests.count);
    for (size_t i = 0; fits && i < file->digests.count; i++) {
        const DeviceTrace *trace = profile_trace(profile, i);
        const Digest *digest = &file->digests.items[i];
        fits = trace && (int64_t)trace->ops.count == digest_op_count(digest) &&
               trace->steps.count == digest->steps.count &&
               trace->comm.ops.count == digest->comm.ops.count;
    }
    return fits || error_set(error, "%s",
                             profile->shortfall ? str_text(profile->shortfall)
                                                : "changed since it was opened; open it again");
}

static Profile *read_profile(const CaptureFile *file, Depth depth, Progress *progress, Error *error)
{
    ReadRequest request = {.depth = depth,
                           .fingerprint = file->fingerprint,
                           .progress = progress,
                           .host_index =
                               file->rules_have_run ? &file->rank_findings.host_index : NULL};
    Profile *profile = NULL;
    Error cause;
    if (profile_read(file->source, &request, &profile, &cause) == READ_OK &&
        profile_fits(profile, file, &cause))
        return profile;
    profile_free(profile);
    error_set(error, "%s: %s", file->source->path, cause.message);
    return NULL;
}

const DeviceTrace *trace_cache_acquire(TraceCache *trace_cache, const Rank *rank, Depth depth,
                                       Progress *progress, Error *error)
{
    pthread_mutex_lock(&trace_cache->lock);
    Profile *profile = find_kept(trace_cache, rank->file, depth);
    pthread_mutex_unlock(&trace_cache->lock);
    if (!profile) {
        profile = read_profile(rank->file, depth, progress, error);
        if (!profile)
            return NULL;
        pthread_mutex_lock(&trace_cache->lock);
        VEC_PUSH(trace_cache->entries, (KeptProfile){.file = rank->file,
                                                     .profile = profile,
                                                     .users = 1,
                                                     .bytes = size_of(profile)});
        pthread_mutex_unlock(&trace_cache->lock);
    }
    return profile_trace(profile, rank->trace_index);
}

void trace_cache_release(TraceCache *trace_cache, const DeviceTrace *trace)
{
    pthread_mutex_lock(&trace_cache->lock);
    VEC_EACH (entry, trace_cache->entries)
        entry->users -= trace && profile_trace(entry->profile, trace->index) == trace;
    pthread_mutex_unlock(&trace_cache->lock);
}

static const DeviceTrace *lend(void *trace_cache, const Rank *rank, Depth depth, Progress *progress,
                               Error *error)
{
    return trace_cache_acquire(trace_cache, rank, depth, progress, error);
}

static void take_back(void *trace_cache, const DeviceTrace *trace)
{
    trace_cache_release(trace_cache, trace);
}

TraceLender trace_cache_lender(TraceCache *trace_cache)
{
    return (TraceLender){.acquire = lend, .release = take_back, .owner = trace_cache};
}

void trace_cache_drop_unused(TraceCache *trace_cache)
{
    pthread_mutex_lock(&trace_cache->lock);
    evict(trace_cache, 0, NULL);
    pthread_mutex_unlock(&trace_cache->lock);
}

typedef struct {
    const StepDigest *first, *last; /* NULL if no step is chosen */
} StepRun;

static StepRun chosen_run(const Rank *rank, const Selection *steps)
{
    StepRun run = {0};
    VEC_EACH (step, rank->digest->steps)
        if (selection_has(steps, step->step.id))
            run = (StepRun){run.first ? run.first : step, step};
    return run;
}

bool steps_fit(const Rank *rank, const Selection *steps, int most_ops, Error *error)
{
    StepRun run = chosen_run(rank, steps);
    int64_t ops = 0;
    for (const StepDigest *step = run.first; step && step <= run.last; step++)
        ops += max64(0, step->op_count);
    return run.first == run.last || ops <= most_ops ||
           error_set(
               error,
               "rank %d has %lld ops in these steps, and this view takes at most %d at a time; "
               "choose fewer steps (--step, or Enter on a rank)",
               rank->id, (long long)ops, most_ops);
}
