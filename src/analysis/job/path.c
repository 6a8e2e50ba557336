#include "analysis/job/path.h"

#include "analysis/rank/gaps.h"
#include "analysis/rank/overlap.h"

/* Tasks that follow each other may seem to overlap by this much. */
#define STAMP_ERROR MICROSECOND

const char *path_class_name(const Platform *platform, PathClass class)
{
    const char *names[PATH_CLASSES] = {[PATH_CORE] = platform->words.core,
                                       [PATH_DEVICE_CPU] = platform->words.device_cpu,
                                       [PATH_COMMUNICATION] = "communication",
                                       [PATH_GAP] = "gap",
                                       [PATH_WORK] = "between ops"};
    return names[class];
}

typedef struct {
    const DeviceTrace *trace;
    uint32_t rank;
    int64_t *serial;
    VEC(SortKey) starts, ends; /* of the ops that the path may use */
} Finder;

static void finder_free(Finder *finder)
{
    free(finder->serial);
    VEC_FREE(finder->starts);
    VEC_FREE(finder->ends);
}

/* Ops must be offered in order of start. */
static void offer(Finder *finder, uint32_t index)
{
    const Op *op = &finder->trace->ops.items[index];
    if (op->kind == OP_COMPUTE)
        VEC_PUSH(finder->starts, (SortKey){op->start, index});
    VEC_PUSH(finder->ends, (SortKey){op->end, index});
}

static Segment comm_segment(const Communication *comm, const CommOp *op, Segment segment)
{
    Text name = {0};
    comm_op_name(comm, op, &name);
    segment.name = text_finish(&name);
    segment.class = PATH_COMMUNICATION;
    segment.collective = !is_point_to_point(op_class_of(comm, op)->kind);
    return segment;
}

static Segment op_segment(const Finder *finder, uint32_t index, uint32_t step, int64_t start,
                          int64_t end)
{
    const Op *op = &finder->trace->ops.items[index];
    Segment segment = {.start = start,
                       .length = end - start,
                       .serial = min64(finder->serial[index], end - start),
                       .rank = finder->rank,
                       .step = step,
                       .op = index};
    const Kernel *kernel = op_kernel(finder->trace, op);
    if (!kernel)
        return comm_segment(&finder->trace->comm, op_comm(finder->trace, op), segment);
    segment.name = kernel->name;
    segment.class = kernel->engine == ENGINE_CPU ? PATH_DEVICE_CPU : PATH_CORE;
    return segment;
}

/* What the op that starts at `time` followed: the op that ended last before it, unless that left
 * a gap in which a kernel was running. `*ended` only moves down. */
static uint32_t predecessor(const Finder *finder, size_t *ended, int64_t time)
{
    const Op *ops = finder->trace->ops.items;
    while (*ended && (finder->ends.items[*ended - 1].key > time + STAMP_ERROR ||
                      ops[finder->ends.items[*ended - 1].index].start >= time))
        --*ended;
    uint32_t last = *ended ? (uint32_t)finder->ends.items[*ended - 1].index : NONE;
    if (last != NONE && ops[last].end >= time - 20 * STAMP_ERROR)
        return last;
    size_t begun = VEC_FIRST_FROM(finder->starts, key, time);
    uint32_t running = begun ? (uint32_t)finder->starts.items[begun - 1].index : NONE;
    return running != NONE && ops[running].end > time ? running : last;
}

/* The gaps on one rank's part of a path. */
typedef struct {
    GapFinder finder;
    VEC(struct Unnamed {
        int64_t end;
        Segment *segment;
    })
    gaps;
    Str names[GAP_MIXED + 1];
} Naming;

static void note_gaps(Naming *naming, Path *path, size_t first)
{
    for (size_t i = first; i < path->count; i++) {
        Segment *segment = &path->items[i];
        if (segment->class == PATH_GAP)
            VEC_PUSH(naming->gaps, (struct Unnamed){segment->start + segment->length, segment});
    }
}

/* The first slice that holds all of a gap's calls names it. */
static void name_gaps_in(void *context, const Slice *slice)
{
    Naming *naming = context;
    gap_finder_enter(&naming->finder, slice);
    size_t end = VEC_FIRST_FROM(naming->gaps, end, slice->needed.end);
    for (size_t i = VEC_FIRST_FROM(naming->gaps, end, slice->needed.start); i < end; i++) {
        Segment *segment = naming->gaps.items[i].segment;
        if (segment->name)
            continue;
        Gap gap;
        gap_explain(&naming->finder, (Span){segment->start, segment->start + segment->length},
                    segment->op, &gap);
        segment->name = naming->names[gap_main_cause(&gap)];
    }
}

static bool name_gaps(Naming *naming, const DeviceTrace *trace, const Selection *steps,
                      Progress *progress, Error *error)
{
    for (GapCause cause = 0; cause <= GAP_MIXED; cause++)
        naming->names[cause] = intern(gap_cause_name(cause));
    VEC_SORT_BY(naming->gaps, end);
    naming->finder = gap_finder_new(trace);
    bool ok = !naming->gaps.count ||
              slices_each(trace, steps, CALLS_TIMED, name_gaps_in, naming, progress, error);
    gap_finder_free(&naming->finder);
    VEC_FREE(naming->gaps);
    return ok;
}

/* Fills a window exactly. `follower` is the op that starts at its end, or NONE. */
static void walk_back(Finder *finder, Span window, uint32_t step, uint32_t follower, Path *path)
{
    size_t before = path->count;
    size_t ended = VEC_FIRST_FROM(finder->ends, key, window.end + STAMP_ERROR + 1);
    for (int64_t time = window.end; time > window.start;) {
        uint32_t index = predecessor(finder, &ended, time);
        const Op *op = index == NONE ? NULL : &finder->trace->ops.items[index];
        int64_t end = clamp64(op ? op->end : window.start, window.start, time);
        if (end < time)
            VEC_PUSH(*path, (Segment){.start = end,
                                      .length = time - end,
                                      .serial = UNKNOWN,
                                      .rank = finder->rank,
                                      .step = step,
                                      .op = follower,
                                      .class = PATH_GAP});
        time = op ? max64(op->start, window.start) : window.start;
        if (time < end)
            VEC_PUSH(*path, op_segment(finder, index, step, time, end));
        follower = index;
    }
    for (size_t low = before, high = path->count; low + 1 < high; low++) {
        Segment held = path->items[low];
        path->items[low] = path->items[--high];
        path->items[high] = held;
    }
}

bool path_of_rank(const DeviceTrace *trace, uint32_t rank, const Selection *steps, Depth depth,
                  Progress *progress, Path *path, Error *error)
{
    Finder finder = {.trace = trace, .rank = rank, .serial = serial_times(trace, true)};
    StepOps index = trace->by_step;
    size_t first = path->count;
    for (uint32_t step = 0; step < trace->steps.count; step++) {
        if (!selection_has(steps, trace->steps.items[step].id))
            continue;
        finder.starts.count = finder.ends.count = 0;
        int64_t start = INT64_MAX;
        for (size_t i = index.first[step]; i < index.first[step + 1]; i++) {
            if (trace->ops.items[index.ops[i]].kind != OP_MEMCPY) {
                offer(&finder, index.ops[i]);
                start = min64(start, trace->ops.items[index.ops[i]].start);
            }
        }
        VEC_SORT_BY(finder.ends, key);
        if (finder.ends.count)
            walk_back(&finder, (Span){start, VEC_LAST(finder.ends).key}, step, NONE, path);
    }
    finder_free(&finder);
    Naming naming = {0};
    if (depth >= DEPTH_HOST)
        note_gaps(&naming, path, first);
    return name_gaps(&naming, trace, steps, progress, error);
}

typedef struct {
    const Job *job;
    TraceLender traces;
    const Selection *steps;
    Depth depth;
    Progress *progress;
    Indices *spans; /* per rank: its positions in Job.path */
    Path *parts;    /* per position */
    Error *error;
    atomic_bool failed;
} Expansion;

static uint32_t op_starting_at(const DeviceTrace *trace, int64_t time)
{
    size_t index = VEC_FIRST_FROM(trace->ops, start, time);
    return index < trace->ops.count && trace->ops.items[index].start == time ? (uint32_t)index
                                                                             : NONE;
}

static void expand_span(Finder *finder, const Digest *digest, const PathSpan *span, Path *part)
{
    const DeviceTrace *trace = finder->trace;
    Segment plain = {.start = span->start,
                     .length = span->end - span->start,
                     .serial = UNKNOWN,
                     .rank = span->rank,
                     .step = span->step,
                     .op = NONE,
                     .class = PATH_WORK};
    if (span->op != NONE) {
        const CommOp *op = &digest->comm.ops.items[span->op];
        uint32_t index = trace ? trace_find_comm_op(trace, span->op) : NONE;
        VEC_PUSH(*part, index == NONE
                            ? comm_segment(&digest->comm, op, plain)
                            : op_segment(finder, index, span->step, span->start, span->end));
    } else if (trace) {
        walk_back(finder, (Span){span->start, span->end}, span->step,
                  op_starting_at(trace, span->end), part);
    } else {
        plain.name = intern("compute and idle time");
        VEC_PUSH(*part, plain);
    }
}

static bool expand_spans(Expansion *expansion, uint32_t index, Error *error)
{
    const Rank *rank = &expansion->job->ranks.items[index];
    Finder finder = {.rank = index};
    if (rank->digest->identity.content & HAS_OPS) {
        finder.trace = expansion->traces.acquire(expansion->traces.owner, rank, expansion->depth,
                                                 expansion->progress, error);
        if (!finder.trace)
            return false;
        finder.serial = serial_times(finder.trace, true);
        for (uint32_t i = 0; i < finder.trace->ops.count; i++)
            if (finder.trace->ops.items[i].kind == OP_COMPUTE)
                offer(&finder, i);
        VEC_SORT_BY(finder.ends, key);
    }
    Naming naming = {0};
    VEC_EACH (position, expansion->spans[index]) {
        Path *part = &expansion->parts[*position];
        expand_span(&finder, rank->digest, &expansion->job->path.items[*position], part);
        if (expansion->depth >= DEPTH_HOST)
            note_gaps(&naming, part, 0);
    }
    bool ok = !finder.trace ||
              name_gaps(&naming, finder.trace, expansion->steps, expansion->progress, error);
    expansion->traces.release(expansion->traces.owner, finder.trace);
    finder_free(&finder);
    return ok;
}

static void expand_rank(void *context, size_t index)
{
    Expansion *expansion = context;
    Error error;
    if (expansion->spans[index].count && !expansion->failed &&
        !expand_spans(expansion, (uint32_t)index, &error) &&
        !atomic_exchange(&expansion->failed, true))
        *expansion->error = error;
}

bool path_of_job(const Job *job, TraceLender traces, const Selection *steps, Depth depth,
                 Progress *progress, Path *path, Error *error)
{
    Expansion expansion = {.job = job,
                           .traces = traces,
                           .steps = steps,
                           .depth = depth,
                           .progress = progress,
                           .spans = NEW(Indices, job->ranks.count),
                           .parts = NEW(Path, job->path.count),
                           .error = error};
    for (uint32_t i = 0; i < job->path.count; i++) {
        const PathSpan *span = &job->path.items[i];
        if (selection_has(steps,
                          job->ranks.items[span->rank].digest->steps.items[span->step].step.id))
            VEC_PUSH(expansion.spans[span->rank], i);
    }
    parallel_for(job->ranks.count, expand_rank, &expansion);
    for (size_t i = 0; i < job->path.count; i++) {
        VEC_EACH (segment, expansion.parts[i])
            VEC_PUSH(*path, *segment);
        VEC_FREE(expansion.parts[i]);
    }
    for (size_t i = 0; i < job->ranks.count; i++)
        VEC_FREE(expansion.spans[i]);
    free(expansion.spans);
    free(expansion.parts);
    return !expansion.failed;
}
