/* The panes that are a table's rows, and where Enter leads from each. */
#include "analysis/job/path.h"
#include "ui/panes/app.h"
#include "ui/panes/pane_list.h"

#include <stdio.h>

void open_steps(App *app, View *view)
{
    (void)view;
    app_show(app, PANE_STEPS);
}

/* A summary has communication ops, and no others. */
static void open_ops(App *app, View *view)
{
    bool has_ops =
        table_rank(view->table, view_place(view).rank)->digest->identity.content & HAS_OPS;
    app_show(app, has_ops ? PANE_OPS : PANE_COMM);
    if (!has_ops)
        app_say(app, "%s", job_content_advice(view_job(view), HAS_OPS));
}

static void open_op(App *app, View *view)
{
    Place place = view_place(view);
    if (place.op != NONE || place.comm_op != NONE)
        app_show(app, PANE_OP);
}

static void open_ops_of_type(App *app, const View *view, Str type)
{
    ViewSpec spec = app_spec(app, PANE_OPS, view_row_scope(view));
    spec.scope.type = type;
    spec.sorting.column = table_column(&ops_table, "duration_us");
    app_open(app, spec, OPEN_ABOVE);
}

static void open_op_type(App *app, View *view)
{
    open_ops_of_type(app, view, ((const OpTypeRow *)view_row(view))->sums.label);
}

static void open_group(App *app, View *view)
{
    ViewSpec spec = app_spec(app, PANE_COMM, view_row_scope(view));
    Place place = view_place(view);
    spec.scope.group = job_op_group(view_job(view), (OpRef){place.rank, place.comm_op})->name;
    spec.sorting.column = table_column(&comm_table, "peer_wait_us");
    app_open(app, spec, OPEN_ABOVE);
}

static void open_communicator(App *app, View *view)
{
    Place place = view_place(view);
    ViewSpec spec = app_spec(app, PANE_GROUPS, view->spec.scope);
    spec.scope.group = job_op_group(view_job(view), (OpRef){place.rank, place.comm_op})->name;
    app_open(app, spec, OPEN_ABOVE);
}

static void open_path_rank(App *app, View *view)
{
    ViewSpec spec = app_spec(app, PANE_PATH, view->spec.scope);
    spec.seek = view_place(view);
    app_open(app, spec, OPEN_ABOVE);
}

static void open_gap(App *app, View *view)
{
    if (!app_show_gap(app, gap_row_span(view_row(view))))
        open_op(app, view);
}

static void open_segment(App *app, View *view)
{
    const Segment *segment = view_row(view);
    if (segment->class != PATH_GAP ||
        !app_show_gap(app, (Span){segment->start, segment->start + segment->length}))
        open_op(app, view);
}

/* The cursor starts on the first step in which the rank causes much of its largest delay. */
static bool seek_delay(View *view, Progress *progress, Error *error)
{
    (void)progress, (void)error;
    const Column *delay = table_column(&steps_table, "delay_us");
    int64_t least = max64(1, step_share(view_job(view), 0.02));
    for (size_t row = 0; view_chooses_row(view) && row < view->table->count; row++) {
        int64_t own = table_value(view->table, row, delay).number;
        if (is_known(own) && own >= least) {
            least = 2 * own;
            view->spec.cursor = row;
        }
    }
    return true;
}

/* The cursor starts on the op that ends a long pause, if there is one. */
static bool seek_pause(View *view, Progress *progress, Error *error)
{
    (void)progress, (void)error;
    const Column *gap = table_column(&ops_table, "gap_before_us");
    int64_t longest = step_share(view_job(view), LONG_PAUSE);
    for (size_t row = 0;
         view_chooses_row(view) && view->spec.scope.one_step && row < view->table->count; row++) {
        int64_t own = table_value(view->table, row, gap).number;
        if (is_known(own) && own > longest) {
            longest = own;
            view->spec.cursor = row;
        }
    }
    return true;
}

#define COMM_DETAILS "split size transit_us wait_us sync_us idle_us wait_ratio sync_ratio"

const Pane steps_pane = {.id = PANE_STEPS,
                         .table = &steps_table,
                         .shows_findings = true,
                         .details = STEP_DETAILS,
                         .prepare = seek_delay,
                         .open = open_ops};
const Pane ops_pane = {.id = PANE_OPS, .table = &ops_table, .prepare = seek_pause, .open = open_op};
const Pane op_types_pane = {.id = PANE_OP_TYPES, .table = &op_types_table, .open = open_op_type};
const Pane comm_pane = {
    .id = PANE_COMM, .table = &comm_table, .details = COMM_DETAILS, .open = open_op};
const Pane groups_pane = {.id = PANE_GROUPS,
                          .table = &groups_table,
                          .order = "peer_wait_us",
                          .details = COMM_DETAILS,
                          .open = open_group};
const Pane communicators_pane = {.id = PANE_COMMUNICATORS,
                                 .table = &communicators_table,
                                 .details = COMM_DETAILS,
                                 .open = open_communicator};
const Pane hosts_pane = {
    .id = PANE_HOSTS, .table = &hosts_table, .whole_job = true, .open = open_steps};
const Pane path_pane = {.id = PANE_PATH, .table = &path_table, .open = open_segment};
const Pane path_ranks_pane = {.id = PANE_PATH_RANKS,
                              .table = &path_ranks_table,
                              .totals = &path_totals_table,
                              .open = open_path_rank};
const Pane gaps_pane = {.id = PANE_GAPS,
                        .table = &gaps_table,
                        .totals = &gap_causes_table,
                        .order = "duration_us",
                        .open = open_gap};
const Pane host_calls_pane = {.id = PANE_HOST_CALLS, .table = &host_calls_table};
const Pane rules_pane = {
    .id = PANE_RULES, .table = &rules_table, .order = "outcome", .whole_job = true};

static Str selected_text(const View *view, const char *key)
{
    return table_value(view->table, view->rows.items[view->spec.cursor],
                       table_column(view->table->def, key))
        .text;
}

static void open_kernel(App *app, View *view)
{
    ViewSpec spec = app_spec(app, PANE_OPS, view_row_scope(view));
    spec.scope.type = ((const WorkbenchRow *)view_row(view))->label;
    spec.scope.shapes = ((const WorkbenchRow *)view_row(view))->shapes;
    spec.sorting.column = table_column(&ops_table, "duration_us");
    app_open(app, spec, OPEN_ABOVE);
}

const Pane kernels_pane = {.id = PANE_KERNELS, .table = &kernels_table, .open = open_kernel};

static void open_part(App *app, View *view)
{
    static const PaneId panes[] = {[PART_MATH_AT_PEAK] = PANE_KERNELS,
                                   [PART_SLOW_MATH] = PANE_KERNELS,
                                   [PART_MATH] = PANE_KERNELS,
                                   [PART_OTHER_KERNELS] = PANE_KERNELS,
                                   [PART_KERNELS] = PANE_KERNELS,
                                   [PART_TRANSFER] = PANE_COMMUNICATORS,
                                   [PART_BUBBLE] = PANE_PIPELINE,
                                   [PART_STRAGGLERS] = PANE_HEATMAP,
                                   [PART_HOST] = PANE_GAPS,
                                   [PART_UNKNOWN] = PANE_CAPTURE};
    app_show(app, panes[((const PartRow *)view_row(view))->kind]);
}

const Pane efficiency_pane = {
    .id = PANE_EFFICIENCY, .table = &efficiency_table, .whole_job = true, .open = open_part};

static void open_difference(App *app, View *view)
{
    Str why = selected_text(view, "name");
    if (selected_text(view, "part") != intern("split"))
        open_ops_of_type(app, view, why);
    else if (why == intern("Free") || why == intern("Preparing"))
        app_show(app, PANE_GAPS);
    else
        app_show(app, starts_with(str_text(why), "Exposed") ? PANE_COMMUNICATORS : PANE_KERNELS);
}

static void compare_with_rank(App *app, const char *text)
{
    ViewSpec spec = app_view(app)->spec;
    uint32_t rank = rank_named(app->workspace->job, text);
    if (rank == NONE) {
        app_say(app, "There is no rank '%s' in this capture.", text);
        return;
    }
    spec.scope.against = AGAINST_RANK;
    spec.scope.other_rank = app->workspace->job->ranks.items[rank].id;
    app_open(app, spec, OPEN_INSTEAD);
}

static bool act_on_compare(App *app, View *view, Action action)
{
    if (action == ACT_RANK)
        app->prompt = (Prompt){.label = "Compare against rank", .accept = compare_with_rank};
    if (action != ACT_CYCLE)
        return action == ACT_RANK;
    ViewSpec spec = view->spec;
    Against present = view->table->scope.against;
    if (present != AGAINST_STEPS && present != AGAINST_BASELINE && spec.scope.one_step)
        spec.scope.against = AGAINST_STEPS;
    else
        spec.scope.against = present != AGAINST_BASELINE && app->workspace->baseline
                                 ? AGAINST_BASELINE
                                 : AGAINST_PEERS;
    app_open(app, spec, OPEN_INSTEAD);
    return true;
}

/* The cursor starts on the part of the step that grew most, or on an op type that is a quarter of
 * that. */
static bool seek_cause(View *view, Progress *progress, Error *error)
{
    (void)progress, (void)error;
    const Table *table = view->table;
    int64_t best = 0;
    Str kind = 0; /* of the ops in that part */
    for (size_t row = 1; view_chooses_row(view) && row < table->count; row++) {
        int64_t delta = table_value(table, row, table_column(table->def, "delta_us")).number;
        Str part = table_value(table, row, table_column(table->def, "part")).text;
        Str name = table_value(table, row, table_column(table->def, "name")).text;
        int64_t score = part == intern("split") ? delta : part == kind ? 4 * delta : 0;
        if (table_weight(table, row) != WEIGHT_NORMAL || score <= best)
            continue;
        best = score;
        view->spec.cursor = row;
        if (part == intern("split"))
            kind = name == intern("Computing")              ? intern(op_kind_name(OP_COMPUTE))
                   : starts_with(str_text(name), "Exposed") ? intern(op_kind_name(OP_COMMUNICATION))
                                                            : 0;
    }
    return true;
}

const Pane compare_pane = {.id = PANE_COMPARE,
                           .table = &compare_table,
                           .details = "part",
                           .prepare = seek_cause,
                           .act = act_on_compare,
                           .open = open_difference};

static void fold(App *app, View *view)
{
    (void)app;
    ModuleRow *row = (ModuleRow *)(void *)view->table->rows + view->rows.items[view->spec.cursor];
    row->folded = !row->folded;
    view_filter(view);
}

/* A deep model starts with its first levels open. */
static bool fold_deep_levels(View *view, Progress *progress, Error *error)
{
    enum { OPEN_LEVELS = 2 };
    (void)progress, (void)error;
    ModuleRow *rows = (ModuleRow *)(void *)view->table->rows;
    for (size_t i = 0; i < view->table->count; i++)
        rows[i].folded = rows[i].node.depth >= OPEN_LEVELS;
    return true;
}

const Pane modules_pane = {
    .id = PANE_MODULES, .table = &modules_table, .prepare = fold_deep_levels, .open = fold};

static void open_straggler(App *app, View *view)
{
    app_show_evidence(app, *(const uint32_t *)view_row(view));
}

const Pane stragglers_pane = {
    .id = PANE_STRAGGLERS, .table = &stragglers_table, .whole_job = true, .open = open_straggler};

/* Findings that cite no ops show their evidence in the pane that suits what their rule reads. */
static void open_finding(App *app, View *view)
{
    uint32_t index = *(const uint32_t *)view_row(view);
    const Finding *finding = &app->workspace->findings->list.items[index];
    const Rule *rule = rule_at(finding->rule);
    ViewSpec spec = app_spec(app, PANE_OPS, view_row_scope(view));
    bool has_ops = table_rank(view->table, spec.scope.rank)->digest->identity.content & HAS_OPS;
    if (finding->ranks.count > 1 && view->spec.scope.rank == NONE && !rule->of_schedule)
        app_say(app, "%zu ranks have this finding. It is largest on rank %d, shown here.",
                finding->ranks.count, table_rank(view->table, spec.scope.rank)->id);
    if (rule->of_schedule) {
        app_show(app, PANE_PIPELINE);
    } else if (rule->needs & HAS_MEMORY) {
        app_show(app, PANE_MEMORY);
    } else if (finding->straggler != NONE && !rule->check_rank) {
        app_show_evidence(app, finding->straggler);
    } else if (rule->check_job && !finding->exchanges) {
        spec = app_spec(app, rule->needs & HAS_CLOCK ? PANE_CLOCK : PANE_COMPARE, spec.scope);
        spec.scope.against = finding->step == NONE ? AGAINST_PEERS : AGAINST_STEPS;
        app_open(app, spec, OPEN_ABOVE);
    } else if (!has_ops || !finding->has_ops) {
        app_show(app, has_ops ? PANE_GAPS : PANE_GROUPS);
    } else {
        spec.scope.finding = index;
        spec.sorting.column =
            table_column(&ops_table, rule->stall ? "gap_before_us" : "duration_us");
        app_open(app, spec, OPEN_ABOVE);
    }
}

static void toggle_finding(App *app, const View *view)
{
    uint32_t index = *(const uint32_t *)view_row(view);
    if (index >= CHOOSABLE_FINDINGS ||
        !is_known(app->workspace->findings->list.items[index].cost)) {
        app_say(app, "This finding has no cost that can be replayed.");
        return;
    }
    ViewSpec spec = view->spec;
    spec.scope.fixed ^= UINT64_C(1) << index;
    app_open(app, spec, OPEN_INSTEAD);
}

static bool act_on_findings(App *app, View *view, Action action)
{
    static const char *const filters[] = {"", "priority:high", "priority:medium", "priority:low"};
    if (action == ACT_TOGGLE && view_row(view))
        toggle_finding(app, view);
    if (action != ACT_CYCLE)
        return action == ACT_TOGGLE;
    size_t present = COUNT_OF(filters) - 1;
    while (present && strcmp(view->spec.filter, filters[present]) != 0)
        present--;
    snprintf(view->spec.filter, sizeof view->spec.filter, "%s",
             filters[(present + 1) % COUNT_OF(filters)]);
    view_filter(view);
    return true;
}

const Pane findings_pane = {
    .id = PANE_FINDINGS, .table = &findings_table, .act = act_on_findings, .open = open_finding};

static void open_file(App *app, View *view)
{
    const CaptureRow *row = view_row(view);
    if (row->place.rank != NONE)
        app_show(app, PANE_STEPS);
    else if (row->file->capture != NONE)
        app_switch_capture(app, row->file->capture);
}

const Pane capture_pane = {.id = PANE_CAPTURE,
                           .table = &capture_table,
                           .details = "path",
                           .whole_job = true,
                           .open = open_file};
