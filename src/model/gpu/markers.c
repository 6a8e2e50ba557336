#include "model/gpu/markers.h"

#include "base/decimal.h"
#include "base/sort.h"
#include "model/read/common_names.h"

#include <ctype.h>
#include <fnmatch.h>

typedef enum {
    MARK_NONE,
    MARK_CHOSEN,
    MARK_PROFILER,
    MARK_NUMBERED,
    MARK_ITERATION, /* of a server */
    MARK_OPTIMIZER,
    MARK_KINDS
} MarkKind;

typedef struct {
    Span span;
    int64_t number; /* at the end of its name, or UNKNOWN */
    Str name;
} Mark;

typedef VEC(Mark) Marks;

static size_t stem_length(const char *name)
{
    size_t length = strlen(name);
    while (length && isdigit((unsigned char)name[length - 1]))
        length--;
    return length;
}

/* Such as "step 3", "Batch_3" or "train_iteration#3", but not "microbatch 3". */
static bool is_numbered_step(const char *name)
{
    static const char *const words[] = {"step", "batch", "iter", "iteration"};
    size_t end = stem_length(name);
    if (!name[end] || strcasestr(name, "micro"))
        return false;
    while (end && !isalpha((unsigned char)name[end - 1]))
        end--;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (end >= strlen(words[i]) &&
            !strncasecmp(name + end - strlen(words[i]), words[i], strlen(words[i])))
            return true;
    return false;
}

static MarkKind kind_of(const char *name, Str pattern)
{
    if (pattern && !fnmatch(str_text(pattern), name, 0))
        return MARK_CHOSEN;
    return starts_with(name, STEP_MARKER)         ? MARK_PROFILER
           : is_numbered_step(name)               ? MARK_NUMBERED
           : starts_with(name, "execute_")        ? MARK_ITERATION
           : starts_with(name, "Optimizer.step#") ? MARK_OPTIMIZER
                                                  : MARK_NONE;
}

/* Of two optimizers or two series of numbers, only the first marks steps. */
static bool continues(const Marks *marks, const Mark *mark, MarkKind kind)
{
    if (!marks->count)
        return true;
    const Mark *last = &VEC_LAST(*marks);
    size_t stem = stem_length(str_text(last->name));
    return kind == MARK_PROFILER ||
           (mark->span.start >= last->span.end &&
            (kind != MARK_OPTIMIZER || mark->name == last->name) &&
            (kind != MARK_NUMBERED ||
             (stem == stem_length(str_text(mark->name)) &&
              !strncmp(str_text(mark->name), str_text(last->name), stem))));
}

static void find_marks(const GpuProcess *process, Str pattern, Marks *marks)
{
    IdMap kinds = {0};
    VEC_EACH (call, process->calls) {
        if (call->layer != LAYER_FRAMEWORK && call->layer != LAYER_RANGE)
            continue;
        const char *name = str_text(call->name);
        if (!id_map_find(&kinds, call->name))
            id_map_put(&kinds, call->name, kind_of(name, pattern));
        MarkKind kind = (MarkKind)id_map_get(&kinds, call->name);
        if (kind == MARK_NONE)
            continue;
        Mark mark = {.span = call->span,
                     .number = kind == MARK_ITERATION || kind == MARK_OPTIMIZER
                                   ? UNKNOWN
                                   : decimal_scaled(name + stem_length(name), 0),
                     .name = call->name};
        if (continues(&marks[kind], &mark, kind))
            VEC_PUSH(marks[kind], mark);
    }
    id_map_free(&kinds);
}

static int64_t first_moment(const GpuProcess *process)
{
    return min64(process->calls.items->span.start,
                 process->runtime.count ? process->runtime.items->span.start : INT64_MAX);
}

/* What lies between two ranges, such as loading a batch, is part of a step too. An optimizer ends
 * its step, and any other range begins it. */
static void stretch(const GpuProcess *process, Marks *marks, MarkKind kind)
{
    for (size_t i = 0; i < marks->count; i++) {
        Span *span = &marks->items[i].span;
        if (kind == MARK_OPTIMIZER)
            span->start = i ? marks->items[i - 1].span.end : first_moment(process);
        else if (i + 1 < marks->count)
            span->end = marks->items[i + 1].span.start;
    }
}

static bool has_rising_numbers(const Marks *marks)
{
    for (size_t i = 0; i < marks->count; i++)
        if (marks->items[i].number < (i ? marks->items[i - 1].number + 1 : 0))
            return false;
    return true;
}

/* The launch times of the device's ops, sorted. */
static Spans times_of_work(const GpuProcess *process, const Launches *launches)
{
    Spans times = {0};
    VEC_EACH (op, process->ops) {
        const Launch *launch = launch_of(launches, op->correlation);
        if (launch)
            VEC_PUSH(times, (Span){launch->time, launch->time});
    }
    VEC_SORT_BY(times, start);
    return times;
}

/* A server also turns its loop when it has no request. Such a turn is no step. */
static void drop_idle_turns(const GpuProcess *process, const Launches *launches, Marks *marks)
{
    Spans work = times_of_work(process, launches);
    size_t kept = 0;
    VEC_EACH (mark, *marks)
        if (VEC_FIRST_FROM(work, start, mark->span.start) <
            VEC_FIRST_FROM(work, start, mark->span.end))
            marks->items[kept++] = *mark;
    marks->count = kept;
    VEC_FREE(work);
}

void hand_over_steps(const GpuProcess *process, const Launches *launches, Str pattern,
                     Builder *builder)
{
    static const size_t least[MARK_KINDS] = {[MARK_CHOSEN] = 1,
                                             [MARK_PROFILER] = 1,
                                             [MARK_NUMBERED] = 2,
                                             [MARK_ITERATION] = 1,
                                             [MARK_OPTIMIZER] = 2};
    Marks all[MARK_KINDS] = {0};
    find_marks(process, pattern, all);
    MarkKind kind = MARK_CHOSEN; /* the best comes first */
    while (kind < MARK_KINDS && all[kind].count < least[kind])
        kind++;
    Marks *marks = &all[kind < MARK_KINDS ? kind : MARK_NONE];
    if (kind != MARK_PROFILER)
        stretch(process, marks, kind);
    if (kind == MARK_ITERATION)
        drop_idle_turns(process, launches, marks);
    bool is_numbered = kind == MARK_PROFILER || has_rising_numbers(marks);
    VEC_EACH (mark, *marks)
        builder_step(builder, is_numbered ? mark->number : mark - marks->items + 1,
                     (Span){mark->span.start + process->origin, mark->span.end + process->origin});
    if (kind == MARK_CHOSEN)
        builder_identity(builder)->step_source = STEPS_BY_USER;
    if (marks->count && kind > MARK_PROFILER) {
        builder_identity(builder)->step_source = STEPS_INFERRED;
        builder_remark(builder, "its steps are inferred from ranges such as '%.40s'",
                       str_text(marks->items->name));
    }
    for (size_t i = 0; i < MARK_KINDS; i++)
        VEC_FREE(all[i]);
}
