#include "analysis/rank/host_stats.h"

#include "base/key_index.h"
#include "base/sort.h"

typedef struct {
    const Selection *steps;
    CallStatsList *list;
    IdMap rows[LAYER_COUNT]; /* by name */
} Counter;

static uint32_t row_for(Counter *counter, const HostCall *call)
{
    uint32_t row = id_map_index(&counter->rows[call->layer], call->name);
    if (row != NONE)
        return row;
    id_map_put(&counter->rows[call->layer], call->name, (int64_t)counter->list->count);
    VEC_PUSH(*counter->list, (CallStats){.name = call->name, .layer = call->layer});
    return (uint32_t)counter->list->count - 1;
}

/* A call's parent may belong to an earlier slice. */
static void count_calls(void *context, const Slice *slice)
{
    Counter *counter = context;
    const HostCalls *host = slice->host;
    uint32_t *row_of = NEW(uint32_t, host->calls.count);
    for (size_t i = 0; i < host->calls.count; i++) {
        const HostCall *call = &host->calls.items[i];
        int64_t length = call->end - call->start;
        row_of[i] = trace_selects_time(slice->trace, counter->steps, call->start)
                        ? row_for(counter, call)
                        : NONE;
        if (!slice_owns(slice, call))
            continue;
        if (call->parent != NONE && row_of[call->parent] != NONE)
            counter->list->items[row_of[call->parent]].self -= length;
        if (row_of[i] == NONE)
            continue;
        CallStats *stats = &counter->list->items[row_of[i]];
        stats->count++;
        stats->total += length;
        stats->self += length;
        stats->max = max64(stats->max, length);
    }
    free(row_of);
}

Str *host_thread_names(const HostCalls *host)
{
    enum { MAIN, BACKWARD, LAUNCH, ROLES };
    static const char *const words[ROLES] = {"main", "backward", "launch"};
    struct {
        size_t steps, framework, backward, launches;
    } *counts = xcalloc(host->threads.count + 1, sizeof *counts);
    VEC_EACH (call, host->calls) {
        counts[call->thread].steps += call->role == CALL_STEP || call->role == CALL_OPTIMIZER;
        counts[call->thread].framework += call->layer == LAYER_FRAMEWORK;
        counts[call->thread].backward += call->backward;
        counts[call->thread].launches += call->role == CALL_LAUNCH;
    }
    Str *names = NEW(Str, host->threads.count);
    bool is_taken[ROLES + 1] = {false};
    for (size_t i = 0; i < host->threads.count; i++) {
        size_t role = counts[i].steps                              ? MAIN
                      : counts[i].backward                         ? BACKWARD
                      : counts[i].launches && !counts[i].framework ? LAUNCH
                                                                   : ROLES;
        names[i] = role == ROLES || is_taken[role]
                       ? intern_format("%lld", (long long)host->threads.items[i])
                       : intern(words[role]);
        is_taken[role] = true;
    }
    free(counts);
    return names;
}

bool host_call_stats(const DeviceTrace *trace, const Selection *steps, CallStatsList *list,
                     Progress *progress, Error *error)
{
    Counter counter = {.steps = steps, .list = list};
    bool ok = slices_each(trace, steps, CALLS_TIMED, count_calls, &counter, progress, error);
    VEC_EACH (stats, *list) /* children that overlap each other can exceed their parent */
        stats->self = max64(0, stats->self);
    for (size_t layer = 0; layer < LAYER_COUNT; layer++)
        id_map_free(&counter.rows[layer]);
    return ok;
}

typedef struct {
    const Selection *steps;
    ModuleTree nodes;
    KeyIndex keys;
    bool has_modules;
    /* Of the slice. */
    const HostCalls *host;
    uint32_t *node_of;   /* per call: the node of the nearest module or range around it, or NONE */
    VEC(SortKey) ranges; /* by start */
} TreeBuilder;

static uint32_t node_for(TreeBuilder *builder, uint32_t parent, Str name, bool is_range)
{
    uint32_t key[] = {parent, name, is_range};
    uint32_t node = key_index_add(&builder->keys, key, sizeof key);
    if (node == builder->nodes.count) {
        uint32_t depth = parent == NONE ? 0 : builder->nodes.items[parent].depth + 1;
        VEC_PUSH(
            builder->nodes,
            (ModuleNode){.name = name, .parent = parent, .depth = depth, .is_range = is_range});
    }
    return node;
}

static void place_calls(TreeBuilder *builder)
{
    for (size_t i = 0; i < builder->host->calls.count; i++) {
        const HostCall *call = &builder->host->calls.items[i];
        uint32_t node = call->parent == NONE ? NONE : builder->node_of[call->parent];
        if (call->layer == LAYER_MODULE)
            node = node_for(builder, node, intern(str_text(call->name) + strlen(MODULE_PREFIX)),
                            false);
        builder->has_modules |= call->layer == LAYER_MODULE;
        if (call->layer == LAYER_RANGE) {
            node = node_for(builder, node, call->name, true);
            VEC_PUSH(builder->ranges, (SortKey){call->start, i});
        }
        builder->node_of[i] = node;
    }
}

static uint32_t range_at(const TreeBuilder *builder, int64_t time)
{
    size_t after = VEC_FIRST_FROM(builder->ranges, key, time + 1);
    uint32_t call = after ? (uint32_t)builder->ranges.items[after - 1].index : NONE;
    while (call != NONE && builder->host->calls.items[call].end < time)
        call = builder->host->calls.items[call].parent;
    return call == NONE ? NONE : builder->node_of[call];
}

static void charge(TreeBuilder *builder, uint32_t node, const DeviceTrace *trace, const Op *op,
                   bool backward)
{
    int64_t length = op_duration(op);
    const Kernel *kernel = op->kind == OP_COMPUTE ? op_kernel(trace, op) : &(Kernel){0};
    if (node != NONE)
        builder->nodes.items[node].self += length;
    for (; node != NONE; node = builder->nodes.items[node].parent) {
        builder->nodes.items[node].ops++;
        builder->nodes.items[node].total += length;
        builder->nodes.items[node].backward += backward ? length : 0;
        builder->nodes.items[node].flops[kernel->precision] += kernel->flops;
        if (kernel->flops > 0)
            builder->nodes.items[node].formula_time += length;
        else if (is_math_family(kernel->family))
            builder->nodes.items[node].unknown_math_time += length;
    }
}

/* `order` lists the nodes by parent, costliest first; the depth is bounded by that of calls. */
static void add_children(const ModuleTree *nodes, const SortKey *order, uint32_t parent,
                         uint32_t placed, ModuleTree *tree)
{
    for (size_t i = FIRST_FROM(order, nodes->count, key, parent);
         i < nodes->count && order[i].key == parent; i++) {
        ModuleNode node = nodes->items[order[i].index];
        if (!node.ops)
            continue;
        node.parent = placed;
        if (placed != NONE)
            tree->items[placed].has_children = true;
        VEC_PUSH(*tree, node);
        add_children(nodes, order, (uint32_t)order[i].index, (uint32_t)tree->count - 1, tree);
    }
}

static ModuleTree in_tree_order(const ModuleTree *nodes)
{
    SortKey *order = NEW(SortKey, nodes->count);
    for (size_t i = 0; i < nodes->count; i++)
        order[i] =
            (SortKey){(nodes->items[i].is_range ? INT64_MAX / 2 : 0) - nodes->items[i].total, i};
    sort_keys(order, nodes->count);
    for (size_t i = 0; i < nodes->count; i++)
        order[i].key = nodes->items[order[i].index].parent;
    sort_keys(order, nodes->count);
    ModuleTree tree = {0};
    add_children(nodes, order, NONE, NONE, &tree);
    free(order);
    return tree;
}

/* The first node is for ops outside any module. */
static void charge_ops(void *context, const Slice *slice)
{
    TreeBuilder *builder = context;
    const DeviceTrace *trace = slice->trace;
    const HostCalls *host = builder->host = slice->host;
    builder->node_of = NEW(uint32_t, host->calls.count);
    builder->ranges.count = 0;
    place_calls(builder);
    for (size_t position = slice->first; position < slice->end; position++) {
        const Op *op = &trace->ops.items[trace->by_step.ops[position]];
        if (op->kind == OP_MEMCPY ||
            !selection_has(builder->steps, trace->steps.items[op->step].id))
            continue;
        const HostCall *call = op_framework_call(host, op);
        const HostCall *forward = host_forward_of(host, call);
        uint32_t module = forward ? builder->node_of[forward - host->calls.items] : NONE;
        charge(builder, module == NONE ? 0 : module, trace, op, forward != call);
        if (call || is_known(op->launch))
            charge(builder, range_at(builder, call ? call->start : op->launch), trace, op,
                   forward != call);
    }
    free(builder->node_of);
}

bool module_tree(const DeviceTrace *trace, const Selection *steps, ModuleTree *tree,
                 Progress *progress, Error *error)
{
    TreeBuilder builder = {.steps = steps};
    node_for(&builder, NONE, intern("(outside any module)"), false);
    bool ok = slices_each(trace, steps, CALLS_WHOLE, charge_ops, &builder, progress, error);
    builder.nodes.items->ops *= builder.has_modules;
    *tree = in_tree_order(&builder.nodes);
    VEC_FREE(builder.nodes);
    VEC_FREE(builder.ranges);
    key_index_free(&builder.keys);
    return ok;
}
