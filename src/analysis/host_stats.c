#include "analysis/host_stats.h"

#include "base/key_index.h"
#include "base/sort.h"

CallStatsList host_call_stats(const Trace *trace, const Selection *steps)
{
    const Host *host = &trace->profile->host;
    CallStatsList list = {0};
    KeyIndex keys = {0};
    uint32_t *row_of = NEW(uint32_t, host->calls.count);
    for (size_t i = 0; i < host->calls.count; i++) {
        const HostCall *call = &host->calls.items[i];
        int64_t length = call->end - call->start;
        if (call->parent != NONE && row_of[call->parent] != NONE)
            list.items[row_of[call->parent]].self -= length;
        row_of[i] = NONE;
        if (!trace_selects_time(trace, steps, call->start))
            continue;
        CallStats key = {.name = call->name, .layer = call->layer};
        row_of[i] = key_index_add(&keys, &key, offsetof(CallStats, count));
        if (row_of[i] == list.count)
            VEC_PUSH(list, key);
        CallStats *stats = &list.items[row_of[i]];
        *stats = (CallStats){call->name,           call->layer,
                             stats->count + 1,     stats->total + length,
                             stats->self + length, max64(stats->most, length)};
    }
    VEC_EACH (stats, list) /* children that overlap each other can exceed their parent */
        stats->self = max64(0, stats->self);
    free(row_of);
    key_index_free(&keys);
    return list;
}

typedef struct {
    const Host *host;
    ModuleTree nodes;
    KeyIndex keys;
    uint32_t *node_of;   /* per call: the node of the nearest module or range around it, or NONE */
    VEC(SortKey) ranges; /* by start */
} Builder;

static uint32_t node_for(Builder *builder, uint32_t parent, Str name, bool is_range)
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

static void place_calls(Builder *builder)
{
    static const char module_prefix[] = "nn.Module: ";
    for (size_t i = 0; i < builder->host->calls.count; i++) {
        const HostCall *call = &builder->host->calls.items[i];
        uint32_t node = call->parent == NONE ? NONE : builder->node_of[call->parent];
        if (call->layer == LAYER_MODULE)
            node = node_for(builder, node, intern(str_text(call->name) + strlen(module_prefix)),
                            false);
        if (call->layer == LAYER_RANGE) {
            node = node_for(builder, node, call->name, true);
            VEC_PUSH(builder->ranges, (SortKey){call->start, i});
        }
        builder->node_of[i] = node;
    }
}

static uint32_t range_at(const Builder *builder, int64_t time)
{
    size_t after = VEC_FIRST_FROM(builder->ranges, key, time + 1);
    uint32_t call = after ? (uint32_t)builder->ranges.items[after - 1].index : NONE;
    while (call != NONE && builder->host->calls.items[call].end < time)
        call = builder->host->calls.items[call].parent;
    return call == NONE ? NONE : builder->node_of[call];
}

static void charge(Builder *builder, uint32_t node, int64_t length, bool backward)
{
    if (node != NONE)
        builder->nodes.items[node].self += length;
    for (; node != NONE; node = builder->nodes.items[node].parent) {
        builder->nodes.items[node].ops++;
        builder->nodes.items[node].total += length;
        builder->nodes.items[node].backward += backward ? length : 0;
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

ModuleTree module_tree(const Trace *trace, const Selection *steps)
{
    const Host *host = &trace->profile->host;
    Builder builder = {.host = host, .node_of = NEW(uint32_t, host->calls.count)};
    place_calls(&builder);
    bool has_modules = false;
    VEC_EACH (node, builder.nodes)
        has_modules |= !node->is_range;
    uint32_t outside =
        has_modules ? node_for(&builder, NONE, intern("(outside any module)"), false) : NONE;
    VEC_EACH (op, trace->ops) {
        if (op->kind == OP_MEMCPY || !selection_has(steps, trace->steps.items[op->step].id))
            continue;
        const HostCall *call = op_framework_call(trace, op);
        const HostCall *forward = host_forward_of(host, call);
        uint32_t module = forward ? builder.node_of[forward - host->calls.items] : NONE;
        charge(&builder, module == NONE ? outside : module, op_duration(op), forward != call);
        if (call || known(op->launch))
            charge(&builder, range_at(&builder, call ? call->start : op->launch), op_duration(op),
                   forward != call);
    }
    ModuleTree tree = in_tree_order(&builder.nodes);
    VEC_FREE(builder.nodes);
    VEC_FREE(builder.ranges);
    key_index_free(&builder.keys);
    free(builder.node_of);
    return tree;
}
