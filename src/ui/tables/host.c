/* Host calls by name, and device time by module. */
#include "ui/tables/tables.h"

static Place place_rank(const Table *table, const void *row)
{
    (void)row;
    return (Place){.rank = table->scope.rank, .step = NONE, .op = NONE, .comm_op = NONE};
}

static bool build_calls(Table *table, Error *error)
{
    CallStatsList list = {0};
    bool ok = host_call_stats(table->trace, &table->steps, &list, table->progress, error);
    table->rows = (char *)list.items;
    table->count = table->capacity = list.count;
    uint32_t lacking = (HAS_RUNTIME_CALLS | HAS_FRAMEWORK) & ~table->trace->identity.content;
    table->note = lacking ? intern(content_advice(&table->trace->identity, lacking)) : 0;
    return ok;
}

enum { LAYER, MEAN };

static Value get_call(const Table *table, const void *row, size_t field)
{
    const CallStats *stats = row;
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
                                   .order = "self_us"};

static bool build_modules(Table *table, Error *error)
{
    ModuleTree tree = {0};
    bool ok = module_tree(table->trace, &table->steps, &tree, table->progress, error);
    int64_t totals[2] = {0}; /* of the modules, and of the ranges */
    VEC_EACH (node, tree)
        totals[node->is_range] += node->self;
    VEC_EACH (node, tree)
        table_add(table, &(ModuleRow){.node = *node,
                                      .share = ratio_of(node->total, max64(totals[0], totals[1]))});
    VEC_FREE(tree);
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

enum { NAME, PATH, SOURCE, DEPTH, TFLOPS, UTILISATION };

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

static void add_path(const Table *table, const ModuleRow *row, Text *path)
{
    if (parent_of(table, row))
        add_path(table, parent_of(table, row), path);
    text_separate(path, "/");
    text_add(path, str_text(row->node.name));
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
    Text path = {0};
    add_path(table, module, &path);
    return str_value(text_finish(&path));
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
    {.key = "self_us",
     .title = "Self",
     .type = TYPE_TIME,
     .fit = FIT_80,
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
                                .is_hidden = is_folded_away};
