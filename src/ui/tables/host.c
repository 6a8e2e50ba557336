/* Host calls by name, and device time by module. */
#include "ui/tables/tables.h"

#include <ctype.h>

static Place place_rank(const Table *table, const void *row)
{
    (void)row;
    return (Place){.rank = table->scope.rank, .step = NONE, .op = NONE, .comm_op = NONE};
}

/* What the pane sets a rank's rows beside: the time of each on one peer. */
typedef struct {
    IdMap times;     /* by the row's key */
    int64_t longest; /* of the rank's own, which fills a bar */
} Peer;

static void release_peer(Table *table)
{
    id_map_free(&((Peer *)table->extra)->times);
}

/* The trace of the nearest rank of its stage that the verdict does not name, to be released. It is
 * NULL outside a pane, and for a rank so large that a second read would be felt. */
static const DeviceTrace *acquire_peer(Table *table, Text *note)
{
    const Job *job = table->job;
    uint32_t own = table->scope.rank;
    uint32_t peer = NONE;
    table->extra = NEW(Peer, 1);
    if (!table->scope.is_for_pane)
        return NULL;
    size_t steps = 0;
    for (uint32_t step = 0; step < table->trace->steps.count; step++)
        steps += table_has_step(table, own, step) && is_known(table->trace->steps.items[step].id);
    if (steps)
        text_addf(note, "Times are totals of %zu step%s. ", steps, plural(steps));
    else
        text_add(note, "Times are totals of the whole capture. ");
    VEC_EACH (other, job->stages[table_rank(table, own)->stage])
        if (*other != own &&
            !verdict_causes_of(table->workspace->verdict, table_rank(table, *other)) &&
            job_digest(job, *other)->steps.count == table->trace->steps.count &&
            (peer == NONE || abs64((int64_t)*other - own) < abs64((int64_t)peer - own)))
            peer = *other;
    if (peer == NONE || table->trace->ops.count > SMALL_FILE_OPS)
        return NULL;
    const DeviceTrace *trace =
        trace_cache_acquire(table->workspace->trace_cache, table_rank(table, peer), DEPTH_HOST,
                            table->progress, &(Error){0});
    if (trace)
        text_addf(note, "The peer is rank %d. ", table_rank(table, peer)->id);
    return trace;
}

static Value peer_time(const Table *table, int64_t key)
{
    return number_value(id_map_get(&((const Peer *)table->extra)->times, key));
}

static int64_t call_key(const CallStats *stats)
{
    return (int64_t)stats->name * LAYER_COUNT + stats->layer;
}

static bool build_calls(Table *table, Error *error)
{
    CallStatsList list = {0};
    bool ok = host_call_stats(table->trace, &table->steps, &list, table->progress, error);
    table->rows = (char *)list.items;
    table->count = table->capacity = list.count;
    uint32_t lacking = (HAS_RUNTIME_CALLS | HAS_FRAMEWORK) & ~table->trace->identity.content;
    Text note = {0};
    const DeviceTrace *peer = acquire_peer(table, &note);
    CallStatsList others = {0};
    if (peer && host_call_stats(peer, &table->steps, &others, table->progress, &(Error){0}))
        VEC_EACH (stats, others)
            id_map_put(&((Peer *)table->extra)->times, call_key(stats), stats->self);
    VEC_FREE(others);
    trace_cache_release(table->workspace->trace_cache, peer);
    VEC_EACH (stats, list)
        ((Peer *)table->extra)->longest = max64(((Peer *)table->extra)->longest, stats->self);
    text_add(&note, lacking ? content_advice(&table->trace->identity, lacking) : "");
    table->note = table->count || lacking ? text_finish(&note) : 0;
    text_free(&note);
    return ok;
}

enum { LAYER, MEAN, ON_PEER, BAR };

static Value get_call(const Table *table, const void *row, size_t field)
{
    const CallStats *stats = row;
    if (field == ON_PEER)
        return peer_time(table, call_key(stats));
    if (field == BAR)
        return real_value(ratio_of(stats->self, ((const Peer *)table->extra)->longest));
    return field == LAYER ? str_value(intern(job_platform(table->job)->words.layers[stats->layer]))
                          : number_value(stats->total / stats->count);
}

static const Column call_columns[] = {
    RANK_COLUMN,
    {.key = "layer",
     .title = "Layer",
     .type = TYPE_TEXT,
     .fit = FIT_80,
     .help = "The device's runtime, the framework, its task queue, Python, a module, a marked "
             "range or GC.",
     .argument = LAYER,
     .get = get_call},
    {.key = "count",
     .title = "Calls",
     .type = TYPE_COUNT,
     .fit = FIT_80,
     .help = "Calls that start in the chosen steps.",
     .argument = offsetof(CallStats, count)},
    {.key = "self_us",
     .title = "Self",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Their time outside the calls that they contain. Runtime calls nest only among "
             "themselves.",
     .argument = offsetof(CallStats, self)},
    {.key = "peer_us",
     .title = "On peer",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "The same on the peer.",
     .argument = ON_PEER,
     .get = get_call,
     .only_in_panes = true},
    {.key = "total_us",
     .title = "Total",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "Their summed time.",
     .argument = offsetof(CallStats, total)},
    {.key = "mean_us",
     .title = "Mean",
     .type = TYPE_TIME,
     .fit = FIT_WIDE,
     .help = "Mean time of one.",
     .argument = MEAN,
     .get = get_call},
    {.key = "max_us",
     .title = "Max",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "The longest.",
     .argument = offsetof(CallStats, max)},
    {.key = "name",
     .title = "Call",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "Its name.",
     .argument = offsetof(CallStats, name)},
    {.key = "bar",
     .title = "",
     .type = TYPE_BAR,
     .fit = FIT_WIDE,
     .help = "The self time.",
     .argument = BAR,
     .get = get_call},
};

const TableDef host_calls_table = {.name = "host-calls",
                                   .title = "Host calls",
                                   .help = "Runtime and framework calls by self time",
                                   COLUMNS(call_columns),
                                   .row_size = sizeof(CallStats),
                                   .origin = FROM_DETAIL,
                                   .needs = HAS_OPS,
                                   .build = build_calls,
                                   .place = place_rank,
                                   .release = release_peer,
                                   .order = "self_us"};

/* Each node's names from the root down, as one id. The caller frees the array. */
static Str *module_paths(const ModuleTree *tree)
{
    Str *paths = NEW(Str, tree->count);
    VEC_EACH (node, *tree)
        paths[node - tree->items] =
            node->parent == NONE
                ? node->name
                : intern_format("%s/%s", str_text(paths[node->parent]), str_text(node->name));
    return paths;
}

static void add_peer_modules(Table *table)
{
    Text note = {0};
    const DeviceTrace *peer = acquire_peer(table, &note);
    ModuleTree tree = {0};
    if (peer && module_tree(peer, &table->steps, &tree, table->progress, &(Error){0})) {
        Str *paths = module_paths(&tree);
        IdMap *times = &((Peer *)table->extra)->times;
        for (size_t i = 0; i < tree.count; i++)
            if (!id_map_find(times, paths[i]))
                id_map_put(times, paths[i], tree.items[i].total);
        free(paths);
    }
    VEC_FREE(tree);
    trace_cache_release(table->workspace->trace_cache, peer);
    table->note = table->count ? text_finish(&note) : 0;
    text_free(&note);
}

/* Siblings come costliest first. One repeats the first of its kind if only their numbers differ,
 * and it takes about as long; so does all that is in it. */
static void mark_repeats(Table *table)
{
    ModuleRow *rows = (ModuleRow *)(void *)table->rows;
    IdMap firsts = {0};
    for (size_t i = 0; i < table->count; i++) {
        const ModuleNode *node = &rows[i].node;
        const char *name = str_text(node->name);
        int length = (int)strlen(name);
        while (length && isdigit((unsigned char)name[length - 1]))
            length--;
        int64_t kind = (int64_t)(node->parent + 1) << 32 | intern_format("%.*s", length, name);
        int64_t first = id_map_get(&firsts, kind);
        if (!is_known(first))
            id_map_put(&firsts, kind, node->total);
        rows[i].repeats = (node->parent != NONE && rows[node->parent].repeats) ||
                          (is_known(first) && node->total > first - first / 10);
    }
    id_map_free(&firsts);
}

static Weight weigh_module(const Table *table, const void *row)
{
    (void)table;
    return ((const ModuleRow *)row)->repeats ? WEIGHT_MINOR : WEIGHT_NORMAL;
}

static bool build_modules(Table *table, Error *error)
{
    ModuleTree tree = {0};
    bool ok = module_tree(table->trace, &table->steps, &tree, table->progress, error);
    int64_t totals[2] = {0}; /* of the modules, and of the ranges */
    VEC_EACH (node, tree)
        totals[node->is_range] += node->self;
    Str *paths = module_paths(&tree);
    VEC_EACH (node, tree)
        table_add(table, &(ModuleRow){.node = *node,
                                      .path = paths[node - tree.items],
                                      .share = ratio_of(node->total, max64(totals[0], totals[1]))});
    free(paths);
    VEC_FREE(tree);
    mark_repeats(table);
    add_peer_modules(table);
    return ok;
}

static const ModuleRow *parent_of(const Table *table, const ModuleRow *row)
{
    return row->node.parent == NONE ? NULL : table_row(table, row->node.parent);
}

static bool is_folded_away(const Table *table, const void *row)
{
    const ModuleRow *parent = parent_of(table, row);
    while (parent && !parent->folded)
        parent = parent_of(table, parent);
    return parent;
}

enum { NAME, PATH, PEER_TOTAL, SOURCE, DEPTH, TFLOPS, UTILISATION };

static Value get_rate(const Table *table, const void *row, size_t field)
{
    const ModuleNode *node = &((const ModuleRow *)row)->node;
    MathSum math = {.formula_time = (double)node->formula_time,
                    .unknown_math_time = (double)node->unknown_math_time};
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++)
        math_add_flops(&math, table->job, table_rank(table, table->scope.rank), precision,
                       node->flops[precision]);
    return (Value){
        .real = (field == TFLOPS ? math_tflops : math_utilisation)(&math, (double)node->total),
        .at_least = math_is_partial(&math)};
}

static Value get_module(const Table *table, const void *row, size_t field)
{
    const ModuleRow *module = row;
    if (field == DEPTH)
        return number_value(module->node.depth);
    if (field == SOURCE)
        return str_value(
            intern(job_platform(table->job)
                       ->words.layers[module->node.is_range ? LAYER_RANGE : LAYER_MODULE]));
    if (field == NAME)
        return (Value){.text = module->node.name,
                       .indent = (uint8_t)min64(module->node.depth + 1, 40),
                       .marker = (char)(!module->node.has_children ? '\0'
                                        : module->folded           ? '+'
                                                                   : '-')};
    return field == PATH ? str_value(module->path) : peer_time(table, module->path);
}

#define NODE(field) offsetof(ModuleRow, node) + offsetof(ModuleNode, field)

static const Column module_columns[] = {
    RANK_COLUMN,
    {.key = "name",
     .title = "Module or range",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "The module or marked range in which the ops were launched.",
     .argument = NAME,
     .get = get_module},
    {.key = "path",
     .title = "Path",
     .type = TYPE_TEXT,
     .fit = FIT_SCRIPTS,
     .help = "Its ancestors and itself, joined by /.",
     .argument = PATH,
     .get = get_module},
    {.key = "depth",
     .title = "Depth",
     .type = TYPE_COUNT,
     .fit = FIT_SCRIPTS,
     .help = "Its number of ancestors.",
     .argument = DEPTH,
     .get = get_module},
    {.key = "source",
     .title = "Source",
     .type = TYPE_TEXT,
     .fit = FIT_WIDE,
     .help = "Modules and marked ranges are two separate trees over the same ops.",
     .argument = SOURCE,
     .get = get_module},
    {.key = "count",
     .title = "Ops",
     .type = TYPE_COUNT,
     .fit = FIT_80,
     .help = "Kernels and communication ops launched in it.",
     .argument = NODE(ops)},
    {.key = "total_us",
     .title = "Device time",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Their summed time. A backward op counts under its forward module.",
     .argument = NODE(total)},
    {.key = "peer_us",
     .title = "On peer",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "The same on the peer.",
     .argument = PEER_TOTAL,
     .get = get_module,
     .only_in_panes = true},
    {.key = "self_us",
     .title = "Self",
     .type = TYPE_TIME,
     .fit = FIT_WIDE,
     .help = "The part outside its children.",
     .argument = NODE(self)},
    {.key = "backward_us",
     .title = "Backward",
     .type = TYPE_TIME,
     .fit = FIT_WIDE,
     .help = "The part in backward ops.",
     .argument = NODE(backward)},
    {.key = "tflops",
     .title = "TFLOP/s",
     .type = TYPE_REAL,
     .fit = FIT_WIDE,
     .help = "FLOPs of its kernels, over its device time.",
     .argument = TFLOPS,
     .get = get_rate},
    {.key = "flops_utilization",
     .title = "Of peak",
     .type = TYPE_RATIO,
     .fit = FIT_WIDE,
     .help = "That rate against the chip's peak.",
     .argument = UTILISATION,
     .get = get_rate},
    {.key = "bar",
     .title = "",
     .type = TYPE_BAR,
     .fit = FIT_80,
     .help = "Share of the device time.",
     .argument = offsetof(ModuleRow, share)},
};

const TableDef modules_table = {.name = "modules",
                                .title = "Modules",
                                .help = "Device time by module and by marked range, as a tree",
                                COLUMNS(module_columns),
                                .row_size = sizeof(ModuleRow),
                                .origin = FROM_DETAIL,
                                .needs = HAS_OPS | HAS_MODULES,
                                .build = build_modules,
                                .place = place_rank,
                                .top = "total_us",
                                .weight = weigh_module,
                                .release = release_peer,
                                .is_hidden = is_folded_away};
