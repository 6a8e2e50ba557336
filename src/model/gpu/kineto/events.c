/* The events of a trace, by category. Their order means nothing. */
#include "base/decimal.h"
#include "model/gpu/flops.h"
#include "model/gpu/kineto/state.h"
#include "model/gpu/names.h"
#include "model/read/common_names.h"

enum {
    ARGUMENT_CORRELATION = EVENT_FIRST_ARGUMENT,
    ARGUMENT_DEVICE,
    ARGUMENT_STREAM,
    ARGUMENT_GRID,
    ARGUMENT_SHAPES,
    ARGUMENT_DTYPES,
    ARGUMENT_VALUES,
    /* Of a collective. */
    ARGUMENT_COLLECTIVE,
    ARGUMENT_IN_COUNT,
    ARGUMENT_OUT_COUNT,
    ARGUMENT_DTYPE,
    ARGUMENT_GROUP,
    ARGUMENT_GROUP_LABEL,
    ARGUMENT_GROUP_RANKS,
    ARGUMENT_GROUP_SIZE,
    /* Wanted only with the memory records and the host's calls. */
    FIRST_HOST_ARGUMENT,
    ARGUMENT_SEQUENCE = FIRST_HOST_ARGUMENT,
    ARGUMENT_STACK,
    ARGUMENT_BYTES,
    ARGUMENT_ADDRESS,
    ARGUMENT_ALLOCATED,
    ARGUMENT_RESERVED,
    ARGUMENT_MEMORY_DEVICE,
    ARGUMENT_MEMORY_KIND,
    FIELD_COUNT
};

static const char *const argument_names[FIELD_COUNT] = {
    [ARGUMENT_CORRELATION] = "correlation",
    [ARGUMENT_DEVICE] = "device",
    [ARGUMENT_STREAM] = "stream",
    [ARGUMENT_GRID] = "grid",
    [ARGUMENT_SHAPES] = "Input Dims",
    [ARGUMENT_DTYPES] = "Input type",
    [ARGUMENT_VALUES] = "Concrete Inputs",
    [ARGUMENT_COLLECTIVE] = "Collective name",
    [ARGUMENT_IN_COUNT] = "In msg nelems",
    [ARGUMENT_OUT_COUNT] = "Out msg nelems",
    [ARGUMENT_DTYPE] = "dtype",
    [ARGUMENT_GROUP] = "Process Group Name",
    [ARGUMENT_GROUP_LABEL] = "Process Group Description",
    [ARGUMENT_GROUP_RANKS] = "Process Group Ranks",
    [ARGUMENT_GROUP_SIZE] = "Group size",
    [ARGUMENT_SEQUENCE] = "Sequence number",
    [ARGUMENT_STACK] = "Call stack",
    [ARGUMENT_BYTES] = "Bytes",
    [ARGUMENT_ADDRESS] = "Addr",
    [ARGUMENT_ALLOCATED] = "Total Allocated",
    [ARGUMENT_RESERVED] = "Total Reserved",
    [ARGUMENT_MEMORY_DEVICE] = "Device Id",
    [ARGUMENT_MEMORY_KIND] = "Device Type",
};

static int64_t number_in(const TraceEvent *event, unsigned field)
{
    return decimal_scaled(event_text(event, field), 0);
}

static uint32_t correlation_of(const TraceEvent *event)
{
    int64_t id = number_in(event, ARGUMENT_CORRELATION);
    return id > 0 ? (uint32_t)id : NONE;
}

static int64_t thread_of(const TraceEvent *event)
{
    int64_t id = number_in(event, EVENT_THREAD);
    return is_known(id) ? id : 0;
}

static Str group_of(KinetoReader *reader, const TraceEvent *event)
{
    const char *name = event_text(event, ARGUMENT_GROUP);
    const char *ranks = event_text(event, ARGUMENT_GROUP_RANKS);
    if (!*name && !*ranks)
        return 0;
    GpuGroup *group = kineto_group(reader, *name ? name : ranks);
    if (!group->size)
        group->size = small_number(event_text(event, ARGUMENT_GROUP_SIZE));
    if (!group->label)
        group->label = intern(event_text(event, ARGUMENT_GROUP_LABEL));
    if (!group->members && !strstr(ranks, "...") && strpbrk(ranks, "0123456789"))
        group->members = intern(ranks);
    return group->id;
}

/* NONE if the event has no arguments of a collective. */
static uint32_t note_of(KinetoReader *reader, const TraceEvent *event)
{
    const char *name = event_text(event, ARGUMENT_COLLECTIVE);
    if (!*name || !strcmp(name, "wait"))
        return NONE;
    const char *dtype = event_text(event, ARGUMENT_DTYPE);
    int64_t count =
        max64(number_in(event, ARGUMENT_IN_COUNT), number_in(event, ARGUMENT_OUT_COUNT));
    return gpu_add_note(
        &reader->process,
        (CommNote){.name = intern(name),
                   .group = group_of(reader, event),
                   .dtype = gpu_dtype_bytes(dtype) ? intern(dtype) : 0,
                   .bytes = clamp64(count, 0, INT64_C(1) << 48) * gpu_dtype_bytes(dtype)});
}

static int32_t blocks_of(const char *grid)
{
    int64_t blocks = *grid != '\0';
    for (char *at = (char *)grid; *at; at += strcspn(at, ";"), at += *at == ';')
        blocks = min64(blocks * clamp64(strtoll(at, &at, 10), 0, INT32_MAX), INT32_MAX);
    return (int32_t)blocks;
}

static void take_op(KinetoReader *reader, const TraceEvent *event, bool copies)
{
    int32_t device = small_number(event_text(event, ARGUMENT_DEVICE));
    int32_t stream = small_number(event_text(event, ARGUMENT_STREAM));
    const char *name = event_text(event, EVENT_NAME);
    VEC_PUSH(reader->process.ops,
             (GpuOp){.span = event_span(event),
                     .name = intern(*name ? name : "(unnamed)"),
                     .correlation = correlation_of(event),
                     .note = note_of(reader, event),
                     .device = device < 0 ? small_number(event_text(event, EVENT_PROCESS)) : device,
                     .stream = stream < 0 ? small_number(event_text(event, EVENT_THREAD)) : stream,
                     .blocks = copies ? 0 : blocks_of(event_text(event, ARGUMENT_GRID)),
                     .copies = copies});
}

static GpuCall *add_call(KinetoReader *reader, const TraceEvent *event, HostLayer layer, Str name)
{
    GpuCall call = GPU_CALL;
    call.span = event_span(event);
    call.thread = thread_of(event);
    call.layer = (uint8_t)layer;
    call.name = name;
    VEC_PUSH(reader->process.calls, call);
    return &VEC_LAST(reader->process.calls);
}

static void take_framework_call(KinetoReader *reader, const TraceEvent *event, bool is_annotation)
{
    const char *name = event_text(event, EVENT_NAME);
    const char *shapes = event_text(event, ARGUMENT_SHAPES);
    bool is_users = is_annotation && !gpu_is_framework_range(name);
    GpuCall *call = add_call(reader, event, is_users ? LAYER_RANGE : LAYER_FRAMEWORK, intern(name));
    if (shapes[strspn(shapes, ";")]) {
        call->shapes = intern(shapes);
        call->dtypes = intern(event_text(event, ARGUMENT_DTYPES));
        call->arguments =
            gpu_needs_arguments(name) ? intern(event_text(event, ARGUMENT_VALUES)) : 0;
    }
    call->sequence = small_number(event_text(event, ARGUMENT_SEQUENCE));
    call->stack = intern(event_text(event, ARGUMENT_STACK));
    call->note = starts_with(name, COLLECTIVE_PREFIX)
                     ? gpu_add_note(&reader->process, (CommNote){.name = call->name})
                     : note_of(reader, event);
}

static void take_frame(KinetoReader *reader, const TraceEvent *event)
{
    const char *name = event_text(event, EVENT_NAME);
    const char *address = *name == '<' ? strstr(name, " at 0x") : NULL;
    if (!strcmp(name, "Python GC"))
        add_call(reader, event, LAYER_GC, intern(COLLECTION_NAME));
    else if (address) /* of a built-in method's object, which would make each name new */
        add_call(reader, event, LAYER_PYTHON, intern_format("%.*s>", (int)(address - name), name));
    else
        add_call(reader, event, starts_with(name, MODULE_PREFIX) ? LAYER_MODULE : LAYER_PYTHON,
                 intern(name));
}

static void take_memory(KinetoReader *reader, const TraceEvent *event)
{
    enum { ON_GPU = 1 };
    int64_t bytes = number_in(event, ARGUMENT_BYTES);
    if (number_in(event, ARGUMENT_MEMORY_KIND) == ON_GPU && is_known(bytes) &&
        is_known(number_in(event, ARGUMENT_ADDRESS)))
        VEC_PUSH(
            reader->process.memory,
            (GpuMemoryEvent){.time = max64(0, nanoseconds_of_us(event_text(event, EVENT_TIME))),
                             .thread = thread_of(event),
                             .address = number_in(event, ARGUMENT_ADDRESS),
                             .bytes = bytes,
                             .allocated = max64(-1, number_in(event, ARGUMENT_ALLOCATED)),
                             .reserved = max64(-1, number_in(event, ARGUMENT_RESERVED)),
                             .device = small_number(event_text(event, ARGUMENT_MEMORY_DEVICE))});
}

/* The second spellings are those of 2021. */
static bool is_either(const char *category, const char *one, const char *other)
{
    return (*category == *one && !strcmp(category, one)) ||
           (*category == *other && !strcmp(category, other));
}

static void take_event(void *context, const TraceEvent *event)
{
    KinetoReader *reader = context;
    const char *category = event_text(event, EVENT_CATEGORY);
    const char *name = event_text(event, EVENT_NAME);
    char phase = *event_text(event, EVENT_PHASE);
    if (phase == 'i' && !strcmp(name, "[memory]")) {
        reader->has_memory_records = true;
        if (reader->wants_memory)
            take_memory(reader, event);
    }
    if (phase != 'X')
        return;
    if (!strcmp(category, "python_function")) {
        if (reader->wants_frames)
            take_frame(reader, event);
    } else if (is_either(category, "cpu_op", "Operator") || !strcmp(category, "user_annotation")) {
        take_framework_call(reader, event, *category == 'u');
    } else if (is_either(category, "cuda_runtime", "Runtime") || !strcmp(category, "cuda_driver")) {
        VEC_PUSH(reader->process.runtime, (RuntimeCall){.span = event_span(event),
                                                        .thread = thread_of(event),
                                                        .name = intern(name),
                                                        .correlation = correlation_of(event)});
        reader->is_rocm |= starts_with(name, "hip");
    } else if (is_either(category, "kernel", "Kernel")) {
        take_op(reader, event, false);
    } else if (is_either(category, "gpu_memcpy", "Memcpy") ||
               is_either(category, "gpu_memset", "Memset")) {
        take_op(reader, event, true);
    } else if (!strcmp(category, "Trace") && starts_with(name, "PyTorch Profiler")) {
        reader->started = event_span(event).end ? event_span(event).start : UNKNOWN;
    }
}

bool kineto_read_events(KinetoReader *reader, const char *path, const Progress *progress,
                        size_t *lost, Error *error)
{
    static const char *const sections[] = {"distributedInfo", "deviceProperties",
                                           "baseTimeNanoseconds", "host_name", NULL};
    TraceScan scan = {.arguments = argument_names,
                      .field_count = reader->wants_memory ? FIELD_COUNT : FIRST_HOST_ARGUMENT,
                      .handler = take_event,
                      .setting = kineto_take_setting,
                      .sections = sections,
                      .lost = lost,
                      .context = reader};
    return trace_scan(path, &scan, progress, error);
}
