/* From records in any order to a profile that has the invariants of builder.h. */
#include "model/profile_check.h"
#include "model/read/builder.h"
#include "model/read/builder_state.h"
#include "model/read/steps.h"

/* Drops a step that was written twice, and makes the ids of the others rise. */
static void tidy_steps(Builder *builder)
{
    VEC_SORT_BY(builder->steps, start);
    size_t kept = 0;
    size_t renumbered = 0;
    VEC_EACH (step, builder->steps) {
        const Step *last = kept ? &builder->steps.items[kept - 1] : NULL;
        if (last && step->start < last->start + (last->end - last->start + 1) / 2)
            continue;
        if (!is_known(step->id) || (last && step->id <= last->id)) {
            step->id = last ? last->id + 1 : 0;
            renumbered++;
        }
        builder->steps.items[kept++] = *step;
    }
    builder->steps.count = kept;
    if (renumbered)
        builder_remark(builder, "%zu step%s numbered by order, for a missing or repeated id",
                       renumbered, plural(renumbered));
}

static void drop_strays(Builder *builder, DeviceTrace *trace)
{
    if (!trace->ops.count)
        return;
    int64_t middle = trace->ops.items[trace->ops.count / 2].start;
    size_t first = VEC_FIRST_FROM(trace->ops, start, middle - FARTHEST_FROM_MIDDLE);
    size_t count = VEC_FIRST_FROM(trace->ops, start, middle + FARTHEST_FROM_MIDDLE) - first;
    builder->bad_times += trace->ops.count - count;
    if (first)
        memmove(trace->ops.items, trace->ops.items + first, count * sizeof(Op));
    trace->ops.count = count;
}

static void resolve_launches(const Builder *builder, DeviceTrace *trace)
{
    VEC_EACH (op, trace->ops) {
        bool has_own =
            op->connection != NONE && !id_map_find(&builder->recorded_launches, op->connection);
        int64_t launch = has_own ? id_map_get(&builder->launches, op->connection) : UNKNOWN;
        op->launch = launch < op->start + LAUNCH_SKEW ? launch : UNKNOWN;
    }
}

/* A device that only waited for events has no rank's worth of data. */
static void drop_idle_devices(Profile *profile)
{
    size_t kept = 0;
    VEC_EACH (trace, profile->traces) {
        if (trace->ops.count)
            profile->traces.items[kept++] = *trace;
        else
            trace_free(trace);
    }
    profile->traces.count = kept;
}

static void note_kernel_content(Builder *builder)
{
    VEC_EACH (kernel, builder->profile->kernels)
        builder->identity.content |=
            (kernel->type && kernel->in.shapes ? HAS_KERNEL_INFO : 0) |
            (kernel->blocks ? HAS_BLOCKS : 0) | (kernel->shape_state ? HAS_SHAPE_STATE : 0) |
            (kernel->engine != ENGINE_UNKNOWN && kernel->engine != ENGINE_OTHER ? HAS_ENGINES : 0);
}

static void finish_ops(Builder *builder)
{
    Profile *profile = builder->profile;
    if (!builder->op_starts.count)
        tidy_steps(builder);
    VEC_EACH (trace, profile->traces) {
        VEC_SORT_BY(trace->ops, start);
        VEC_SORT_BY(trace->event_waits, start);
        drop_strays(builder, trace);
    }
    place_comm_ops(builder);
    VEC_EACH (trace, profile->traces) {
        resolve_launches(builder, trace);
        VEC_EACH (step, builder->steps)
            VEC_PUSH(trace->steps, *step);
        steps_assign(trace, builder->op_starts.items);
    }
    id_map_free(&builder->launches);
    split_comm_ops(builder);
    drop_idle_devices(profile);
    note_kernel_content(builder);
}

/* A summary has no times but those of its communication ops, so these bound its steps. */
static void finish_summary(Builder *builder)
{
    if (builder->profile->traces.count > 1) {
        builder_remark(
            builder,
            "communication ops were left out: the summary does not say which device ran each");
        builder->comm.ops.count = builder->links.count = 0;
    }
    if (!builder->comm.ops.count)
        return;
    place_comm_ops(builder);
    DeviceTrace *trace = builder->profile->traces.items;
    VEC_EACH (op, trace->comm.ops) {
        Step *step = &VEC_AT(trace->steps, op->step);
        step->start = is_known(step->start) ? step->start : op->start;
        step->end = max64(step->end, op->end);
    }
}

static void place_link_totals(Builder *builder, DeviceTrace *trace)
{
    KeyIndex ids = {0};
    Indices steps = {0};
    for (uint32_t step = 0; step < trace->steps.count; step++)
        if (key_index_add(&ids, &trace->steps.items[step].id, sizeof(int64_t)) == steps.count)
            VEC_PUSH(steps, step);
    VEC_EACH (link, builder->links) {
        uint32_t entry = key_index_find(&ids, &link->step_id, sizeof link->step_id);
        if (entry >= steps.count || !trace->comm.ops.count)
            continue;
        link->total.step = steps.items[entry];
        VEC_PUSH(trace->comm.links, link->total);
        builder->identity.content |= HAS_COMM_TASKS;
    }
    key_index_free(&ids);
    VEC_FREE(steps);
}

static void identify(const Builder *builder, DeviceTrace *trace)
{
    Identity *identity = &trace->identity;
    int32_t device = identity->device;
    *identity = builder->identity;
    if (device >= 0)
        identity->device = device;
    else if (builder->mapped_devices.count == 1)
        identity->device = builder->mapped_devices.items->device;
    VEC_EACH (step, trace->steps)
        identity->content |= is_known(step->id) ? HAS_STEPS : 0;
    VEC_EACH (mapped, builder->mapped_devices)
        if (mapped->device == identity->device && mapped->rank >= 0)
            identity->rank = mapped->rank;
    VEC_EACH (described, builder->described_devices) {
        /* A summary names no device, but the raw data may describe only one. */
        if (described->device != identity->device &&
            (identity->device >= 0 || builder->described_devices.count > 1))
            continue;
        if (identity->rank < 0) {
            identity->rank = described->rank;
            identity->device = described->device;
        }
        identity->limits = described->limits;
        memcpy(trace->cores, described->cores, sizeof trace->cores);
    }
}

static int compare_devices(const void *a, const void *b)
{
    int32_t first = ((const DeviceTrace *)a)->identity.device;
    int32_t second = ((const DeviceTrace *)b)->identity.device;
    return (first > second) - (first < second);
}

static Profile *finish_process(Builder *builder, Error *error)
{
    Profile *profile = builder->profile;
    builder->muted = false;
    if (!builder->refusal)
        (is_summary(builder) ? finish_summary : finish_ops)(builder);
    if (builder->refusal || !profile->traces.count) {
        error_set(error, "%s",
                  builder->refusal ? builder->refusal
                                   : profile->platform->how_to_get_work(&builder->identity));
        return NULL;
    }
    place_link_totals(builder, profile->traces.items);
    place_samples(builder);
    calls_finish(&builder->calls);
    if (builder->bad_times)
        builder_remark(builder, "%zu row%s left out for a zero, missing or impossible time",
                       builder->bad_times, plural(builder->bad_times));
    builder->identity.remarks = intern(text_string(&builder->remarks));
    builder->identity.content |= builder->calls.content | profile->host_index.content |
                                 (builder->comm.ops.count ? HAS_COMM : 0);
    qsort(profile->traces.items, profile->traces.count, sizeof(DeviceTrace), compare_devices);
    VEC_EACH (trace, profile->traces) {
        identify(builder, trace);
        steps_index(trace);
    }
    profile_check(profile);
    builder->profile = NULL;
    return profile;
}

typedef struct {
    Builder *builder;
    Profile *profile;
    Error error;
} Finishing;

static void finish_one(void *all, size_t index)
{
    Finishing *own = (Finishing *)all + index;
    own->profile = finish_process(own->builder, &own->error);
}

Profile *builder_finish(Builder *builder, Error *error)
{
    VEC(Finishing) all = {0};
    for (; builder; builder = builder->next)
        VEC_PUSH(all, (Finishing){.builder = builder});
    parallel_for(all.count, finish_one, all.items);
    Profile *first = NULL;
    Profile **end = &first;
    uint32_t count = 0;
    bool refused = false;
    VEC_EACH (own, all) {
        if (!own->profile) { /* it was refused, or did no work */
            *error = refused ? *error : own->error;
            refused = refused || own->builder->refusal;
            continue;
        }
        VEC_EACH (trace, own->profile->traces)
            trace->index = count++;
        *end = own->profile;
        end = &own->profile->next;
    }
    VEC_FREE(all);
    if (refused)
        profile_free(first);
    return refused ? NULL : first;
}
