#include "ui/tables/rank_tree.h"

typedef enum { BY_STAGE, BY_HOST, BY_RANK } Level;

/* Ranks that lie together in the tree's order. */
typedef struct {
    const uint32_t *ranks;
    size_t count;
    int64_t order; /* among its siblings */
} Branch;

typedef VEC(Branch) Branches;

static int64_t key_at(const Job *job, uint32_t rank, Level level)
{
    const Rank *own = &job->ranks.items[rank];
    return level == BY_STAGE ? own->stage : level == BY_HOST ? own->host : rank;
}

static int64_t figure_of(const Job *job, uint32_t rank, Metric metric)
{
    return job->ranks.items[rank].mean.of[metric];
}

static int64_t median_in(const Job *job, Branch branch, Metric metric)
{
    VEC(int64_t) values = {0};
    for (size_t i = 0; i < branch.count; i++)
        if (is_known(figure_of(job, branch.ranks[i], metric)))
            VEC_PUSH(values, figure_of(job, branch.ranks[i], metric));
    int64_t middle = median(values.items, values.count);
    VEC_FREE(values);
    return middle;
}

static int64_t most_in(const Job *job, Branch branch, Metric metric)
{
    int64_t most = UNKNOWN;
    for (size_t i = 0; i < branch.count; i++)
        most = max64(most, figure_of(job, branch.ranks[i], metric));
    return most;
}

typedef struct {
    Table *table;
    bool *is_named; /* per rank, by the verdict */
    uint32_t culprit;
    Span scale; /* of the sparks */
} Tree;

static size_t named_in(const Tree *tree, Branch branch)
{
    size_t count = 0;
    for (size_t i = 0; i < branch.count; i++)
        count += tree->is_named[branch.ranks[i]];
    return count;
}

static uint32_t worst_in(const Tree *tree, Branch branch)
{
    const Job *job = tree->table->job;
    uint32_t worst = branch.ranks[0];
    for (size_t i = 0; i < branch.count && worst != tree->culprit; i++)
        if (branch.ranks[i] == tree->culprit ||
            figure_of(job, branch.ranks[i], METRIC_DELAY) > figure_of(job, worst, METRIC_DELAY))
            worst = branch.ranks[i];
    return worst;
}

static uint32_t add_row(const Tree *tree, Branch branch, Str name, uint32_t parent)
{
    Table *table = tree->table;
    const Job *job = table->job;
    TreeRow row = {.place = {worst_in(tree, branch), NONE, NONE, NONE},
                   .name = name,
                   .parent = parent,
                   .depth = parent == NONE
                                ? 0
                                : (uint8_t)(((const TreeRow *)table_row(table, parent))->depth + 1),
                   .rank_count = (int64_t)branch.count,
                   .delay = most_in(job, branch, METRIC_DELAY),
                   .compute = median_in(job, branch, METRIC_COMPUTING),
                   .most_compute = most_in(job, branch, METRIC_COMPUTING),
                   .wait = median_in(job, branch, METRIC_EXPOSED_WAIT),
                   .idle = most_in(job, branch, METRIC_IDLE),
                   .spark_count = min64((int64_t)branch.count, TREE_SPARKS)};
    for (size_t i = 0, count = (size_t)row.spark_count; i < count; i++) {
        size_t first = i * branch.count / count;
        int64_t most = most_in(job,
                               (Branch){.ranks = branch.ranks + first,
                                        .count = (i + 1) * branch.count / count - first},
                               METRIC_COMPUTING);
        row.sparks[i] = is_known(most) ? (float)ratio_of(most - tree->scale.start,
                                                         tree->scale.end - tree->scale.start)
                                       : NAN;
    }
    table_add(table, &row);
    return (uint32_t)table->count - 1;
}

static Str name_of(const Job *job, uint32_t index, Level level)
{
    const Rank *rank = &job->ranks.items[index];
    Str host = job->hosts.items[rank->host].name;
    if (level == BY_HOST)
        return host ? host : intern("host unknown");
    return level == BY_STAGE ? intern_format("stage %u", rank->stage)
                             : intern_format("rank %d%s", rank->id, rank->id_guessed ? "?" : "");
}

/* A branch agrees with its siblings if each of its ranks is near their median, and the verdict does
 * not single it out. */
static bool agrees(const Tree *tree, Branch branch, const Breakdown *usual, bool mostly_named)
{
    static const Metric metrics[] = {METRIC_COMPUTING, METRIC_IDLE, METRIC_DELAY};
    const Job *job = tree->table->job;
    for (size_t i = 0; i < branch.count; i++) {
        for (size_t j = 0; j < COUNT_OF(metrics); j++) {
            int64_t own = figure_of(job, branch.ranks[i], metrics[j]);
            int64_t other = usual->of[metrics[j]];
            if (is_known(own) != is_known(other) ||
                (is_known(own) && abs64(own - other) > step_share(job, 0.02)))
                return false;
        }
    }
    return named_in(tree, branch) == (mostly_named ? branch.count : 0);
}

static void add_children(const Tree *tree, Branch whole, Level level, uint32_t parent);

static void add_branches(const Tree *tree, Branches *branches, Level level, uint32_t parent)
{
    VEC_SORT_BY(*branches, order);
    VEC_EACH (branch, *branches) {
        uint32_t row =
            add_row(tree, *branch, name_of(tree->table->job, *branch->ranks, level), parent);
        ((TreeRow *)(void *)tree->table->rows)[row].is_rank = level == BY_RANK;
        if (level != BY_RANK)
            add_children(tree, *branch, level + 1, row);
    }
    VEC_FREE(*branches);
}

static void add_children(const Tree *tree, Branch whole, Level level, uint32_t parent)
{
    const Job *job = tree->table->job;
    while (level != BY_RANK && (level == BY_STAGE ? job->stage_count : job->hosts.count) < 2)
        level++;
    Breakdown usual = {.of = {[METRIC_COMPUTING] = median_in(job, whole, METRIC_COMPUTING),
                              [METRIC_IDLE] = median_in(job, whole, METRIC_IDLE),
                              [METRIC_DELAY] = median_in(job, whole, METRIC_DELAY)}};
    bool mostly_named = named_in(tree, whole) * 2 > whole.count;
    Branches apart = {0};
    Branches alike = {0};
    Indices alike_ranks = {0};
    for (size_t first = 0, end = 0; first < whole.count; first = end) {
        while (end < whole.count &&
               key_at(job, whole.ranks[end], level) == key_at(job, whole.ranks[first], level))
            end++;
        Branch branch = {.ranks = whole.ranks + first, .count = end - first};
        if (level != BY_STAGE && agrees(tree, branch, &usual, mostly_named)) {
            VEC_PUSH(alike, branch);
            for (size_t i = first; i < end; i++)
                VEC_PUSH(alike_ranks, whole.ranks[i]);
        } else {
            int64_t delay = most_in(job, branch, METRIC_DELAY);
            branch.order = delay > step_share(job, 0.005) ? -delay : 0;
            VEC_PUSH(apart, branch);
        }
    }
    bool folds = alike.count > 1 && (apart.count || parent == NONE);
    Str name = intern_format("%zu %s%ss agree", alike.count, apart.count ? "other " : "",
                             level == BY_HOST ? "host" : "rank");
    add_branches(tree, &apart, level, parent);
    add_branches(tree, &alike, level,
                 folds ? add_row(tree,
                                 (Branch){.ranks = alike_ranks.items, .count = alike_ranks.count},
                                 name, parent)
                       : parent);
    VEC_FREE(alike_ranks);
}

static bool build_tree(Table *table, Error *error)
{
    (void)error;
    const Job *job = table->job;
    const Verdict *verdict = table->workspace->verdict;
    Tree tree = {.table = table,
                 .is_named = NEW(bool, job->ranks.count),
                 .culprit = verdict->stragglers.count ? verdict->stragglers.items->rank : NONE,
                 .scale = {INT64_MAX, 0}};
    VEC(SortKey) keys = {0};
    for (uint32_t i = 0; i < job->ranks.count; i++) {
        int64_t compute = figure_of(job, i, METRIC_COMPUTING);
        tree.is_named[i] = verdict_causes_of(verdict, table_rank(table, i));
        tree.scale = is_known(compute)
                         ? (Span){min64(tree.scale.start, compute), max64(tree.scale.end, compute)}
                         : tree.scale;
        if (table_has_rank(table, i))
            VEC_PUSH(keys, (SortKey){key_at(job, i, BY_STAGE) << 32 | key_at(job, i, BY_HOST), i});
    }
    tree.scale.start = min64(tree.scale.start, tree.scale.end);
    tree.scale.end = max64(tree.scale.end, tree.scale.start + max64(1, step_share(job, 0.05)));
    VEC_SORT_BY(keys, key);
    Indices ranks = {0};
    VEC_EACH (key, keys)
        VEC_PUSH(ranks, (uint32_t)key->index);
    if (ranks.count)
        add_children(&tree, (Branch){.ranks = ranks.items, .count = ranks.count}, BY_STAGE, NONE);
    TreeRow *rows = (TreeRow *)(void *)table->rows;
    for (size_t i = 0; i < table->count; i++)
        rows[i].is_open =
            rows[i].place.rank == tree.culprit || (!i && rows->rank_count == (int64_t)ranks.count);
    VEC_FREE(ranks);
    VEC_FREE(keys);
    free(tree.is_named);
    return true;
}

static bool is_folded_away(const Table *table, const void *row)
{
    uint32_t parent = ((const TreeRow *)row)->parent;
    const TreeRow *above = parent == NONE ? NULL : table_row(table, parent);
    return above && (!above->is_open || is_folded_away(table, above));
}

static Value get_name(const Table *table, const void *row, size_t argument)
{
    (void)table, (void)argument;
    const TreeRow *own = row;
    return (Value){.text = own->name,
                   .indent = (uint8_t)(own->depth + 1),
                   .marker = (char)(own->is_rank   ? '\0'
                                    : own->is_open ? '-'
                                                   : '+')};
}

static Value get_sparks(const Table *table, const void *row, size_t argument)
{
    (void)table, (void)argument;
    return (Value){.number = ((const TreeRow *)row)->spark_count,
                   .levels = ((const TreeRow *)row)->sparks};
}

static const Column columns[] = {
    {.key = "name",
     .title = "Stage, host, rank",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help =
         "Hosts or ranks agree if their compute, idle time and delay are within 2% of the step.",
     .get = get_name},
    {.key = "rank_count",
     .title = "Ranks",
     .type = TYPE_COUNT,
     .fit = FIT_WIDE,
     .help = "How many ranks it holds.",
     .argument = offsetof(TreeRow, rank_count)},
    {.key = "delay_us",
     .title = "Delays others",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "The most step time that one of them costs the job.",
     .argument = offsetof(TreeRow, delay)},
    {.key = "computing_us",
     .title = "Compute",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "Kernel time per step, on its median rank.",
     .argument = offsetof(TreeRow, compute)},
    {.key = "max_computing_us",
     .title = "Max",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "The same on its slowest rank.",
     .argument = offsetof(TreeRow, most_compute)},
    {.key = "exposed_wait_us",
     .title = "Wait",
     .type = TYPE_TIME,
     .fit = FIT_WIDE,
     .help = "Waiting for peers that no kernel hides, on its median rank.",
     .argument = offsetof(TreeRow, wait)},
    {.key = "max_idle_us",
     .title = "Max idle",
     .type = TYPE_TIME,
     .fit = FIT_WIDE,
     .help = "The longest time without work on one of its ranks.",
     .argument = offsetof(TreeRow, idle)},
    {.key = "sparks",
     .title = "Compute by rank",
     .type = TYPE_SPARK,
     .fit = FIT_80,
     .help =
         "Compute time from its first rank to its last, between the least and the most in the job.",
     .get = get_sparks},
};

const TableDef rank_tree_table = {
    .name = "overview",
    .title = "Overview",
    .help = "The job by stage, host and rank, with those that agree in one row",
    COLUMNS(columns),
    .row_size = sizeof(TreeRow),
    .origin = FROM_JOB,
    .build = build_tree,
    .place = place_first,
    .is_hidden = is_folded_away};
