#include "model/gpu/nesting.h"

#include "base/hash.h"
#include "base/sort.h"
#include "model/gpu/names.h"
#include "model/read/common_names.h"

/* Deeper spans are taken as siblings, which bounds the work for each. */
enum { MOST_OPEN = 512, MOST_AT_ONCE = 64 };

/* A span that has not ended, with what it and those around it say. */
typedef struct {
    int64_t end;
    uint64_t frames; /* a hash of the Python frames so far; 0 if there are none */
    uint32_t call, op;
    CommNote note;
    bool optimizes, converts, backward;
} OpenSpan;

typedef struct {
    VEC(OpenSpan) open;
    /* Grouped calls launch their one kernel after they have all returned. */
    CommNote pending;
    int sends, receives;
} Thread;

/* What a name means, which is worked out once for each. */
typedef struct {
    uint8_t role; /* CallRole */
    bool backward, converts, replays;
} Meaning;

typedef struct {
    GpuProcess *process;
    Builder *builder;
    bool wants_calls;
    Launches launches;
    KeyIndex thread_ids, stacks;
    VEC(Thread) threads;
    int64_t last_thread_id;
    uint32_t last_thread;
    IdMap meaning_of_name[LAYER_COUNT];
    VEC(Meaning) meanings;
    IdMap comm_kinds; /* by name */
} Sweep;

void note_complete(CommNote *note, const CommNote *other)
{
    note->name = note->name ? note->name : other->name;
    note->group = note->group ? note->group : other->group;
    note->dtype = note->dtype ? note->dtype : other->dtype;
    note->bytes = note->bytes ? note->bytes : other->bytes;
}

static Meaning meaning_of_call(Sweep *sweep, Str id, HostLayer layer)
{
    uint32_t index = id_map_index(&sweep->meaning_of_name[layer], id);
    if (index != NONE)
        return sweep->meanings.items[index];
    const char *name = str_text(id);
    for (const TraitSign *sign = trait_signs; sign->text; sign++)
        builder_identity(sweep->builder)->traits |= strstr(name, sign->text) ? sign->trait : 0;
    id_map_put(&sweep->meaning_of_name[layer], id, (int64_t)sweep->meanings.count);
    VEC_PUSH(sweep->meanings, (Meaning){.role = (uint8_t)gpu_call_role(name, layer),
                                        .backward = strstr(name, "Backward"),
                                        .converts = !strcmp(name, "aten::_to_copy"),
                                        .replays = strstr(name, "GraphLaunch")});
    return VEC_LAST(sweep->meanings);
}

/* The thread, without the spans that are over at a moment. */
static Thread *thread_at(Sweep *sweep, int64_t id, int64_t time)
{
    if (!sweep->threads.count || id != sweep->last_thread_id)
        sweep->last_thread = key_index_add(&sweep->thread_ids, &id, sizeof id);
    sweep->last_thread_id = id;
    if (sweep->last_thread == sweep->threads.count)
        VEC_PUSH(sweep->threads, (Thread){0});
    Thread *thread = &sweep->threads.items[sweep->last_thread];
    while (thread->open.count && VEC_LAST(thread->open).end <= time)
        thread->open.count--;
    return thread;
}

static OpenSpan innermost(const Thread *thread)
{
    return thread->open.count ? VEC_LAST(thread->open) : (OpenSpan){.op = NONE};
}

static CommKind comm_kind_of(Sweep *sweep, Str name)
{
    if (!id_map_find(&sweep->comm_kinds, name))
        id_map_put(&sweep->comm_kinds, name, classify_comm_kind(str_text(name)));
    return (CommKind)id_map_get(&sweep->comm_kinds, name);
}

/* Several sends and receives in one launch are an all-to-all if there are as many of each. */
static CommNote note_of_launch(Sweep *sweep, Thread *thread)
{
    CommNote note = innermost(thread).note;
    CommKind kind = comm_kind_of(sweep, note.name);
    bool names_more = kind != COMM_OTHER && !is_point_to_point(kind);
    if (!names_more && thread->sends && thread->receives)
        note.name = intern(thread->sends == thread->receives && thread->sends > 2 ? "all_to_all"
                                                                                  : "sendrecv");
    else if (!names_more && thread->pending.name)
        note.name = thread->pending.name;
    note_complete(&note, &thread->pending);
    thread->pending = (CommNote){0};
    thread->sends = thread->receives = 0;
    return note;
}

static void add_launch(Sweep *sweep, Thread *thread, const RuntimeCall *call, Meaning meaning)
{
    Launches *launches = &sweep->launches;
    if (call->correlation != launches->list.count) /* it has none, or that of an earlier call */
        return;
    OpenSpan around = innermost(thread);
    CommNote note = meaning.role == CALL_LAUNCH ? note_of_launch(sweep, thread) : (CommNote){0};
    VEC_PUSH(launches->list, (Launch){.time = call->span.start,
                                      .op = around.op,
                                      .note = note.name ? gpu_add_note(sweep->process, note) : NONE,
                                      .optimizes = around.optimizes,
                                      .converts = around.converts,
                                      .backward = around.backward,
                                      .replays = meaning.replays});
    builder_launch(sweep->builder, call->correlation, call->span.start + sweep->process->origin);
}

static void add_pending(Sweep *sweep, Thread *thread, const CommNote *note)
{
    CommKind kind = comm_kind_of(sweep, note->name);
    /* The framework and the library may each record the same call, one inside the other. */
    bool is_repeat = kind == comm_kind_of(sweep, innermost(thread).note.name);
    thread->sends += kind == COMM_SEND && !is_repeat;
    thread->receives += kind == COMM_RECEIVE && !is_repeat;
    CommNote latest = *note;
    note_complete(&latest, &thread->pending);
    thread->pending = latest;
}

static void open_span(Sweep *sweep, Thread *thread, uint32_t index, Meaning meaning)
{
    const GpuCall *call = &sweep->process->calls.items[index];
    OpenSpan span = innermost(thread);
    span.end = call->span.end;
    span.call = index;
    span.optimizes |= meaning.role == CALL_OPTIMIZER;
    span.converts |= meaning.converts;
    span.backward |= meaning.backward && call->layer == LAYER_FRAMEWORK;
    if (call->layer == LAYER_FRAMEWORK && meaning.role != CALL_STEP)
        span.op = index;
    if (call->layer == LAYER_PYTHON)
        span.frames = XXH3_64bits_withSeed(&call->name, sizeof call->name, span.frames) | 1;
    if (call->note != NONE) {
        const CommNote *note = &VEC_AT(sweep->process->notes, call->note);
        add_pending(sweep, thread, note);
        note_complete(&span.note, note);
    }
    if (thread->open.count < MOST_OPEN)
        VEC_PUSH(thread->open, span);
}

/* The id of a framework op's Python stack, or NONE. Equal stacks share one. */
static uint32_t stack_of(Sweep *sweep, const Thread *thread, const GpuCall *call)
{
    uint64_t key = call->stack ? (uint64_t)call->stack << 1 : innermost(thread).frames;
    uint32_t count = sweep->stacks.count;
    uint32_t stack = key ? key_index_add(&sweep->stacks, &key, sizeof key) : NONE;
    if (stack != count)
        return stack;
    CallsBuilder *calls = builder_calls(sweep->builder);
    calls_add_frames(calls, stack, str_text(call->stack));
    int64_t depth = 0;
    for (size_t i = thread->open.count; !call->stack && i--;) {
        const GpuCall *frame = &sweep->process->calls.items[thread->open.items[i].call];
        if (frame->layer == LAYER_PYTHON)
            calls_add_frame(calls, stack, depth++, frame->name);
    }
    return stack;
}

static void add_call(Sweep *sweep, const Thread *thread, uint32_t index, Meaning meaning)
{
    const GpuCall *call = &sweep->process->calls.items[index];
    int64_t origin = sweep->process->origin;
    uint32_t stack = call->layer == LAYER_FRAMEWORK ? stack_of(sweep, thread, call) : NONE;
    HostCall *added = calls_add(builder_calls(sweep->builder),
                                (Span){call->span.start + origin, call->span.end + origin},
                                call->thread, call->layer, call->name);
    if (!added)
        return;
    added->role = meaning.role;
    added->shapes = call->shapes;
    added->stack = stack;
    added->sequence = call->sequence;
    added->backward = meaning.backward;
    added->link = call->layer == LAYER_FRAMEWORK ? index : NONE;
}

static void add_runtime_call(Sweep *sweep, const RuntimeCall *call, Meaning meaning)
{
    int64_t origin = sweep->process->origin;
    HostCall *added = calls_add(builder_calls(sweep->builder),
                                (Span){call->span.start + origin, call->span.end + origin},
                                call->thread, LAYER_RUNTIME, call->name);
    if (!added)
        return;
    added->role = meaning.role;
    added->link = call->correlation;
}

/* Whole microseconds make many spans start together. The longer is then the outer. */
static bool is_outside(Span span, Span other)
{
    return span.start != other.start ? span.start < other.start : span.end > other.end;
}

static void sort_calls(GpuProcess *process)
{
    VEC_SORT_BY(process->calls, span.start);
    GpuCall *calls = process->calls.items;
    for (size_t i = 1; i < process->calls.count; i++) {
        for (size_t at = i;
             at && i - at < MOST_AT_ONCE && is_outside(calls[at].span, calls[at - 1].span); at--) {
            GpuCall moved = calls[at];
            calls[at] = calls[at - 1];
            calls[at - 1] = moved;
        }
    }
}

/* A profiler's ids are sparse. They become 0, 1, 2... in order of time, to index the launches. */
static void renumber_correlations(GpuProcess *process)
{
    VEC(SortKey) ids = {0}; /* an old id, and the position of a call that has it */
    VEC_EACH (call, process->runtime)
        if (call->correlation != NONE)
            VEC_PUSH(ids, (SortKey){call->correlation, (size_t)(call - process->runtime.items)});
    VEC_SORT_BY(ids, key);
    RuntimeCall *calls = process->runtime.items;
    for (size_t i = 0, first = 0; i < ids.count; i++) {
        first = ids.items[i].key == ids.items[first].key ? first : i;
        calls[ids.items[i].index].correlation = (uint32_t)ids.items[first].index;
    }
    for (uint32_t i = 0, count = 0; i < process->runtime.count; i++)
        if (calls[i].correlation != NONE)
            calls[i].correlation =
                calls[i].correlation == i ? count++ : calls[calls[i].correlation].correlation;
    VEC_EACH (op, process->ops) {
        size_t at = VEC_FIRST_FROM(ids, key, op->correlation);
        op->correlation = at < ids.count && ids.items[at].key == op->correlation
                              ? calls[ids.items[at].index].correlation
                              : NONE;
    }
    VEC_FREE(ids);
}

static void name_memory_events_before(Sweep *sweep, int64_t time)
{
    const GpuProcess *process = sweep->process;
    for (size_t i = sweep->launches.memory_ops.count;
         i < process->memory.count && process->memory.items[i].time < time; i++) {
        const GpuMemoryEvent *event = &process->memory.items[i];
        uint32_t op = innermost(thread_at(sweep, event->thread, event->time)).op;
        VEC_PUSH(sweep->launches.memory_ops, op == NONE ? 0 : process->calls.items[op].name);
    }
}

static void link_launches(const Sweep *sweep)
{
    VEC_EACH (op, sweep->process->ops) {
        const Launch *launch = launch_of(&sweep->launches, op->correlation);
        if (launch && launch->op != NONE)
            calls_link(builder_calls(sweep->builder), launch->op, op->correlation);
    }
}

static void take_call(Sweep *sweep, uint32_t index)
{
    const GpuCall *call = &sweep->process->calls.items[index];
    name_memory_events_before(sweep, call->span.start);
    Thread *thread = thread_at(sweep, call->thread, call->span.start);
    Meaning meaning = meaning_of_call(sweep, call->name, call->layer);
    if (sweep->wants_calls)
        add_call(sweep, thread, index, meaning);
    open_span(sweep, thread, index, meaning);
}

static void take_runtime_call(Sweep *sweep, const RuntimeCall *call)
{
    name_memory_events_before(sweep, call->span.start);
    Meaning meaning = meaning_of_call(sweep, call->name, LAYER_RUNTIME);
    if (sweep->wants_calls)
        add_runtime_call(sweep, call, meaning);
    add_launch(sweep, thread_at(sweep, call->thread, call->span.start), call, meaning);
}

Launches find_launches(GpuProcess *process, Builder *builder)
{
    Sweep sweep = {
        .process = process, .builder = builder, .wants_calls = builder_wants(builder, DEPTH_HOST)};
    sort_calls(process);
    VEC_SORT_BY(process->runtime, span.start);
    VEC_SORT_BY(process->memory, time);
    renumber_correlations(process);
    uint32_t next = 0;
    VEC_EACH (call, process->runtime) {
        while (next < process->calls.count &&
               !is_outside(call->span, process->calls.items[next].span))
            take_call(&sweep, next++);
        take_runtime_call(&sweep, call);
    }
    while (next < process->calls.count)
        take_call(&sweep, next++);
    name_memory_events_before(&sweep, INT64_MAX);
    if (sweep.wants_calls)
        link_launches(&sweep);
    VEC_EACH (thread, sweep.threads)
        VEC_FREE(thread->open);
    VEC_FREE(sweep.threads);
    key_index_free(&sweep.thread_ids);
    key_index_free(&sweep.stacks);
    for (size_t layer = 0; layer < LAYER_COUNT; layer++)
        id_map_free(&sweep.meaning_of_name[layer]);
    VEC_FREE(sweep.meanings);
    id_map_free(&sweep.comm_kinds);
    return sweep.launches;
}

void launches_free(Launches *launches)
{
    VEC_FREE(launches->list);
    VEC_FREE(launches->memory_ops);
}
