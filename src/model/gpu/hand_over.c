#include "model/gpu/hand_over.h"

#include "base/sort.h"
#include "model/gpu/flops.h"
#include "model/gpu/markers.h"
#include "model/gpu/names.h"
#include "model/read/common_names.h"

typedef struct {
    uint32_t kernel; /* its index in the builder */
    OpMath math;     /* of the whole op that launches it */
} KnownKernel;

/* A launch by an op whose FLOPs are known. */
typedef struct {
    int64_t call, duration;
    uint32_t key;
} MathLaunch;

typedef struct {
    GpuProcess *process;
    Builder *builder;
    Launches launches;
    IdMap sorts;   /* a kernel's name to its KernelSort */
    IdMap streams; /* to the id of the group of their collectives */
    KeyIndex collective_keys;
    VEC(const char *) collective_names; /* per key */
    KeyIndex kernel_keys;
    VEC(KnownKernel) kernels; /* per key */
    VEC(MathLaunch) math_launches;
} Handover;

static KernelSort sort_of(Handover *handover, const GpuOp *op)
{
    if (!id_map_find(&handover->sorts, op->name))
        id_map_put(&handover->sorts, op->name,
                   op->copies ? SORT_LOCAL : gpu_kernel_sort(str_text(op->name)));
    return (KernelSort)id_map_get(&handover->sorts, op->name);
}

static CommNote note_of(const Handover *handover, const GpuOp *op)
{
    const GpuProcess *process = handover->process;
    const Launch *launch = launch_of(&handover->launches, op->correlation);
    CommNote note = op->note == NONE ? (CommNote){0} : VEC_AT(process->notes, op->note);
    if (launch && launch->note != NONE && !launch->replays)
        note_complete(&note, &VEC_AT(process->notes, launch->note));
    return note;
}

/* A collective that names no group belongs to the one that others on its stream name. Else each
 * stream is a group. Their numbers differ between ranks, so they are known by their order. */
static void find_groups_of_streams(Handover *handover)
{
    VEC(SortKey) unnamed = {0};
    IdMap seen = {0};
    VEC_EACH (op, handover->process->ops) {
        if (sort_of(handover, op) != SORT_LIBRARY)
            continue;
        Str group = note_of(handover, op).group;
        if (group && !id_map_find(&handover->streams, op->stream))
            id_map_put(&handover->streams, op->stream, group);
        if (!id_map_find(&seen, op->stream)) {
            id_map_put(&seen, op->stream, 1);
            VEC_PUSH(unnamed, (SortKey){.key = op->stream});
        }
    }
    sort_keys(unnamed.items, unnamed.count);
    int count = 0;
    VEC_EACH (stream, unnamed)
        if (!id_map_find(&handover->streams, stream->key))
            id_map_put(&handover->streams, stream->key,
                       intern_format("(unnamed, stream %d)", ++count));
    VEC_FREE(unnamed);
    id_map_free(&seen);
}

static int32_t index_in(Str members, int32_t rank)
{
    RankList ranks = {0};
    members_parse(members, &ranks);
    int32_t index = (int32_t)ranks.count - 1;
    while (index >= 0 && ranks.items[index] != rank)
        index--;
    VEC_FREE(ranks);
    return index;
}

static uint32_t group_for(Handover *handover, Str id)
{
    Builder *builder = handover->builder;
    size_t count = builder_group_count(builder);
    uint32_t index = builder_group(builder, str_text(id));
    if (index < count)
        return index;
    const GpuGroup *group = gpu_group(handover->process, id);
    Membership *membership = builder_group_at(builder, index);
    int32_t listed =
        group->members ? index_in(group->members, builder_identity(builder)->rank) : -1;
    membership->members = listed < 0 ? 0 : group->members;
    membership->own_index = listed < 0 ? group->own_index : listed;
    gpu_group_role(str_text(group->label), membership, builder_identity(builder));
    builder_group_size(builder, index, group->size);
    return index;
}

static const char *collective_name(Handover *handover, Str called, Str kernel)
{
    Str key[] = {called, kernel};
    uint32_t index = key_index_add(&handover->collective_keys, key, sizeof key);
    if (index == handover->collective_names.count)
        VEC_PUSH(handover->collective_names,
                 gpu_collective_name(str_text(called), str_text(kernel)));
    return handover->collective_names.items[index];
}

static void hand_over_collective(Handover *handover, const GpuOp *op, Span span)
{
    CommRecord record = COMM_RECORD;
    record.span = span;
    record.device = op->device;
    record.stream = op->stream;
    record.connection = op->correlation;
    if (sort_of(handover, op) == SORT_LIBRARY) {
        CommNote note = note_of(handover, op);
        record.name = collective_name(handover, note.name, op->name);
        record.bytes = note.bytes > 0 ? note.bytes : UNKNOWN;
        record.dtype = note.dtype;
        record.group = group_for(
            handover, note.group ? note.group : (Str)id_map_get(&handover->streams, op->stream));
    } else {
        bool of_experts = sort_of(handover, op) == SORT_EXPERT_EXCHANGE;
        Str id = intern(of_experts ? "expert dispatch kernels" : "all-reduce kernels");
        gpu_group(handover->process, id)->label = intern(of_experts ? "ep" : "");
        record.name = str_text(gpu_short_name(str_text(op->name)));
        record.group = group_for(handover, id);
    }
    builder_comm_op(handover->builder, &record);
}

static KnownKernel describe_kernel(Handover *handover, const GpuOp *op, const Launch *launch,
                                   const GpuCall *call)
{
    const char *name = str_text(op->name);
    Kernel kernel = {.name = op->name,
                     .type = call->name ? call->name : gpu_short_name(name),
                     .in = {.shapes = call->shapes, .dtypes = call->dtypes},
                     .blocks = op->blocks};
    if (op->copies)
        return (KnownKernel){.kernel = builder_kernel(handover->builder, &kernel)};
    OpMath math = gpu_op_math(call);
    kernel.family = (uint8_t)(launch->optimizes  ? KERNEL_OPTIMIZER
                              : launch->converts ? KERNEL_CONVERSION
                                                 : gpu_kernel_family(name, str_text(call->name)));
    if (is_math_family(kernel.family) || math.flops > 0)
        kernel.precision = (uint16_t)gpu_precision(name, str_text(math.dtype));
    if (kernel.family != KERNEL_OPTIMIZER)
        kernel.backward =
            (uint16_t)(launch->backward ? BACKWARD_EXACT
                                        : classify_backward(str_text(gpu_short_name(name))));
    return (KnownKernel){builder_kernel(handover->builder, &kernel), math};
}

static uint32_t kernel_for(Handover *handover, const GpuOp *op, const Launch *launch)
{
    static const Launch no_launch = {.op = NONE};
    static const GpuCall no_call;
    launch = launch ? launch : &no_launch;
    const GpuCall *call = launch->op != NONE && !launch->replays && !op->copies
                              ? &handover->process->calls.items[launch->op]
                              : &no_call;
    uint32_t key[] = {
        op->name,
        call->name,
        call->shapes,
        call->dtypes,
        call->arguments,
        (uint32_t)op->blocks,
        (uint32_t)(launch->optimizes | launch->converts << 1 | launch->backward << 2)};
    uint32_t index = key_index_add(&handover->kernel_keys, key, sizeof key);
    if (index == handover->kernels.count)
        VEC_PUSH(handover->kernels, describe_kernel(handover, op, launch, call));
    if (handover->kernels.items[index].math.flops > 0)
        VEC_PUSH(handover->math_launches,
                 (MathLaunch){.call = launch->op,
                              .duration = max64(1, op->span.end - op->span.start),
                              .key = index});
    return handover->kernels.items[index].kernel;
}

static Kernel *kernel_of(const Handover *handover, const MathLaunch *launch)
{
    return builder_kernel_at(handover->builder, handover->kernels.items[launch->key].kernel);
}

/* An op's FLOPs go to its math kernels, by their time; if it has none by name, to all. */
static void share_out_call(const Handover *handover, const MathLaunch *first, const MathLaunch *end)
{
    int64_t times[2] = {0}; /* of the other kernels, and of the math kernels */
    for (const MathLaunch *launch = first; launch < end; launch++)
        times[is_math_family(kernel_of(handover, launch)->family)] += launch->duration;
    for (const MathLaunch *launch = first; launch < end; launch++) {
        Kernel *kernel = kernel_of(handover, launch);
        bool is_math = is_math_family(kernel->family);
        double share = is_math || !times[true] ? ratio_of(launch->duration, times[is_math]) : 0;
        kernel->flops += share * handover->kernels.items[launch->key].math.flops;
        kernel->bytes += share * handover->kernels.items[launch->key].math.bytes;
    }
}

static void share_out_math(Handover *handover)
{
    VEC_SORT_BY(handover->math_launches, call);
    const MathLaunch *launches = handover->math_launches.items;
    size_t count = handover->math_launches.count;
    size_t *counts = NEW(size_t, handover->kernels.count); /* per kernel of the builder */
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && launches[end].call == launches[first].call; end++)
            counts[handover->kernels.items[launches[end].key].kernel]++;
        share_out_call(handover, launches + first, launches + end);
    }
    for (uint32_t i = 0; i < handover->kernels.count; i++) {
        if (counts[i]) {
            builder_kernel_at(handover->builder, i)->flops /= (double)counts[i];
            builder_kernel_at(handover->builder, i)->bytes /= (double)counts[i];
        }
    }
    free(counts);
}

static void hand_over_ops(Handover *handover)
{
    int64_t origin = handover->process->origin;
    VEC_EACH (op, handover->process->ops) {
        const Launch *launch = launch_of(&handover->launches, op->correlation);
        Span span = {op->span.start + origin, op->span.end + origin};
        if (sort_of(handover, op) != SORT_LOCAL)
            hand_over_collective(handover, op, span);
        else
            builder_op(handover->builder,
                       &(OpRecord){.span = span,
                                   .device = op->device,
                                   .stream = op->stream,
                                   .kernel = kernel_for(handover, op, launch),
                                   .connection = op->correlation,
                                   .task = NONE,
                                   .kind = op->copies ? OP_MEMCPY : OP_COMPUTE,
                                   .replayed = op->replayed || (launch && launch->replays)});
    }
}

/* A release is paired with the latest allocation at its address. */
static void hand_over_memory(const Handover *handover)
{
    const GpuProcess *process = handover->process;
    IdMap live = {0}; /* address to the index of its event, or -1 */
    int64_t *ends = NEW(int64_t, process->memory.count);
    for (size_t i = 0; i < process->memory.count; i++) {
        const GpuMemoryEvent *event = &process->memory.items[i];
        int64_t *earlier = id_map_find(&live, event->address);
        ends[i] = UNKNOWN;
        if (earlier && *earlier >= 0)
            ends[*earlier] = event->time + process->origin;
        if (earlier)
            *earlier = event->bytes > 0 ? (int64_t)i : -1;
        else if (event->bytes > 0)
            id_map_put(&live, event->address, (int64_t)i);
    }
    for (size_t i = 0; i < process->memory.count; i++) {
        const GpuMemoryEvent *event = &process->memory.items[i];
        int64_t time = event->time + process->origin;
        builder_memory(handover->builder, event->device,
                       (MemorySample){time, event->allocated, event->reserved});
        if (event->bytes > 0)
            builder_allocation(handover->builder, event->device,
                               (Allocation){.start = time,
                                            .end = ends[i],
                                            .bytes = event->bytes,
                                            .op = VEC_AT(handover->launches.memory_ops, i)});
    }
    id_map_free(&live);
    free(ends);
}

void gpu_hand_over(GpuProcess *process, Str step_marker, Builder *builder)
{
    Handover handover = {.process = process, .builder = builder};
    handover.launches = find_launches(process, builder);
    builder_identity(builder)->content |=
        HAS_OPS | HAS_COPIES | (handover.launches.list.count ? HAS_RUNTIME_CALLS : 0);
    find_groups_of_streams(&handover);
    hand_over_ops(&handover);
    share_out_math(&handover);
    hand_over_steps(process, &handover.launches, step_marker, builder);
    hand_over_memory(&handover);
    launches_free(&handover.launches);
    id_map_free(&handover.sorts);
    id_map_free(&handover.streams);
    key_index_free(&handover.collective_keys);
    VEC_FREE(handover.collective_names);
    key_index_free(&handover.kernel_keys);
    VEC_FREE(handover.kernels);
    VEC_FREE(handover.math_launches);
}
