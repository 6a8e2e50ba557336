/* The heat map of ranks. */
#include "ui/panes/app.h"
#include "ui/panes/grid.h"
#include "ui/panes/pane_list.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

enum { LABEL_WIDTH = 11, VALUE_WIDTH = 7 };

typedef struct {
    size_t row, column;
} Position;

/* The cursor is a row of the table, so it keeps its rank when the layout or the folding changes. */
typedef struct {
    Grid grid;          /* as last drawn */
    Rect filled_for;    /* the area, */
    size_t rows_filled; /* the number of rows, */
    bool had_findings;  /* and whether the memory peaks had come */
    double coolest, hottest;
    bool knows_devices; /* the ranks of each host have distinct device numbers */
    size_t rows, columns;
    uint32_t *column_ranks; /* a rank in each column, for its label */
    Position positions[];   /* per rank; `row` is unused when rows are steps */
} Heat;

static void release_heat(View *view)
{
    Heat *heat = view->state;
    grid_free(&heat->grid);
    free(heat->column_ranks);
}

/* Heat is what is worse, so it is a figure's negative where more is better. */
static double heat_sign(const View *view)
{
    Figure figure = view->spec.scope.figure;
    return figure == FIGURE_TFLOPS || figure == FIGURE_UTILISATION || figure == METRIC_OVERLAPPED
               ? -1
               : 1;
}

/* NAN if it is unknown. */
static double heat_of(const View *view, uint32_t entry)
{
    Place place = table_place(view->table, view->rows.items[entry]);
    Figure figure = view->spec.scope.figure;
    Value value = figure_value(
        view_job(view),
        (RankStepRef){place.rank, view->spec.layout == LAYOUT_STEPS ? place.step : NONE}, figure);
    return heat_sign(view) * (type_is(figure_column(figure)->type, HOLDS_REAL)
                                  ? value.real
                                  : ratio_of(value.number, 1));
}

static Label heat_text(const View *view, double heat)
{
    heat = fabs(heat);
    switch (figure_column(view->spec.scope.figure)->type) {
    case TYPE_REAL: return real_text(heat);
    case TYPE_RATIO: return percent_text(heat);
    case TYPE_BYTES: return bytes_text(rounded(heat));
    default: return duration_text(rounded(heat));
    }
}

static bool has_distinct_devices(const Job *job)
{
    VEC_EACH (host, job->hosts) {
        uint64_t seen = 0;
        VEC_EACH (rank, host->ranks) {
            int32_t device = job_digest(job, *rank)->identity.device;
            if (device < 0 || device >= 64 || seen >> device & 1)
                return false;
            seen |= UINT64_C(1) << device;
        }
    }
    return true;
}

static bool lay_out_ranks(View *view, Progress *progress, Error *error)
{
    (void)progress, (void)error;
    const Job *job = view_job(view);
    Heat *heat = view->state = xcalloc(1, sizeof *heat + job->ranks.count * sizeof(Position));
    /* A delay that moves between ranks shows only if each step has its own row. */
    const Verdict *verdict = view->workspace->verdict;
    bool moves = verdict->stragglers.count && verdict->stragglers.items->proof == PROOF_SPREAD &&
                 job->step_ids.count > 1;
    if (view->spec.layout < 0)
        view->spec.layout = job->ranks.count > MOST_RANKS_LISTED && job->hosts.count > 1 && !moves
                                ? LAYOUT_HOSTS
                                : LAYOUT_STEPS;
    heat->knows_devices = has_distinct_devices(job);
    size_t *counts = NEW(size_t, job->hosts.count + job->stage_count);
    heat->column_ranks = NEW(uint32_t, job->ranks.count);
    for (uint32_t i = 0; i < job->ranks.count; i++) {
        const Rank *rank = &job->ranks.items[i];
        if (!table_has_rank(view->table, i))
            continue;
        Position at = {job->step_ids.count - 1, heat->columns};
        if (view->spec.layout == LAYOUT_HOSTS)
            at = (Position){heat->knows_devices ? (size_t)rank->digest->identity.device
                                                : counts[rank->host]++,
                            rank->host};
        else if (view->spec.layout == LAYOUT_STAGES)
            at = (Position){rank->stage, counts[rank->stage]++};
        heat->positions[i] = at;
        heat->column_ranks[at.column] = i;
        heat->rows = at.row >= heat->rows ? at.row + 1 : heat->rows;
        heat->columns = at.column >= heat->columns ? at.column + 1 : heat->columns;
    }
    free(counts);
    /* The cursor starts on the hottest cell. */
    double hottest = -INFINITY;
    const Column *column = table_column(&heatmap_table, "value_us");
    for (size_t row = 0; !view->spec.keeps_cursor && row < view->table->count; row++) {
        double value = heat_sign(view) * ratio_of(table_value(view->table, row, column).number, 1);
        view->spec.cursor = value > hottest ? row : view->spec.cursor;
        hottest = fmax(hottest, value);
    }
    return true;
}

/* False for work outside the marked steps. */
static bool position_of(const View *view, size_t entry, Position *at)
{
    Place place = table_place(view->table, view->rows.items[entry]);
    uint32_t step_index =
        job_step(view_job(view), table_rank(view->table, place.rank), place.step)->step_index;
    *at = ((const Heat *)view->state)->positions[place.rank];
    if (view->spec.layout == LAYOUT_STEPS)
        at->row = step_index == NONE ? 0 : step_index;
    return step_index != NONE;
}

static Label heat_row_label(const void *context, size_t row)
{
    const View *view = context;
    Label label = {"whole"};
    int64_t number =
        view->spec.layout == LAYOUT_STEPS ? view_job(view)->step_ids.items[row] : (int64_t)row;
    const char *const words[] = {[LAYOUT_STEPS] = "step",
                                 [LAYOUT_HOSTS] =
                                     ((const Heat *)view->state)->knows_devices ? "device" : "no.",
                                 [LAYOUT_STAGES] = "stage"};
    if (is_known(number))
        snprintf(label.text, sizeof label.text, "%s %lld",
                 number > 999 ? "" : words[view->spec.layout], (long long)number);
    return label;
}

static Label heat_column_label(const void *context, size_t column)
{
    const View *view = context;
    const Rank *rank = table_rank(view->table, ((const Heat *)view->state)->column_ranks[column]);
    Str host = view->table->job->hosts.items[rank->host].name;
    Label label;
    if (view->spec.layout == LAYOUT_HOSTS)
        snprintf(label.text, sizeof label.text, "%.*s",
                 host ? (int)min64(24, isdigit((unsigned char)*str_text(host))
                                           ? 24
                                           : (int64_t)strcspn(str_text(host), "."))
                      : 1,
                 host ? str_text(host) : "-");
    else if (view->spec.layout == LAYOUT_STAGES)
        snprintf(label.text, sizeof label.text, "dp%u", rank->replica);
    else
        snprintf(label.text, sizeof label.text, "%d", rank->id);
    return label;
}

static Label heat_entry_label(const void *context, uint32_t entry)
{
    return heat_text(context, heat_of(context, entry));
}

static void draw_selection(const View *view, Rect line)
{
    const Grid *grid = &((const Heat *)view->state)->grid;
    Place place = table_place(view->table, view->rows.items[view->spec.cursor]);
    const Rank *rank = table_rank(view->table, place.rank);
    const Identity *identity = &rank->digest->identity;
    Str host = view->table->job->hosts.items[rank->host].name;
    Text text = {0};
    text_addf(&text, "%s  rank %d (%s, device %d, stage %u)",
              heat_text(view, heat_of(view, (uint32_t)view->spec.cursor)).text, rank->id,
              host ? str_text(host) : "host unknown", identity->device, rank->stage);
    int64_t step = rank->digest->steps.items[place.step].step.id;
    if (view->spec.layout == LAYOUT_STEPS && is_known(step))
        text_addf(&text, ", step %lld", (long long)step);
    if (grid->row_fold * grid->column_fold > 1)
        text_addf(&text, "; the worst of %d in this cell", grid->row_fold * grid->column_fold);
    draw_text(line.y, 1, line.width - 2, STYLE_BOLD, text.bytes);
    text_free(&text);
}

static void fill_grid(const View *view, Rect area)
{
    Heat *heat = view->state;
    bool has_findings = view->workspace->findings;
    if (heat->grid.cells && !memcmp(&area, &heat->filled_for, sizeof area) &&
        heat->rows_filled == view->rows.count && heat->had_findings == has_findings &&
        !view->spec.sorting.column && !*view->spec.filter)
        return;
    grid_free(&heat->grid);
    heat->grid = grid_fit(area, LABEL_WIDTH, heat->rows, heat->columns);
    heat->filled_for = area;
    heat->rows_filled = view->rows.count;
    heat->had_findings = has_findings;
    heat->coolest = heat->hottest = NAN;
    for (uint32_t entry = 0; entry < view->rows.count; entry++) {
        double value = heat_of(view, entry);
        Position at;
        if (!position_of(view, entry, &at))
            continue;
        grid_put(&heat->grid, at.row, at.column, value, entry);
        heat->coolest = fmin(heat->coolest, value);
        heat->hottest = fmax(heat->hottest, value);
    }
    double usual = view->spec.scope.figure < METRIC_COUNT ? (double)view_job(view)->step_time
                                                          : fabs(heat->hottest);
    heat->hottest = fmax(heat->hottest, heat->coolest + usual * LEAST_HEAT_RANGE);
}

static void draw_heat(View *view, Rect *area)
{
    static const char *const layouts[] = {[LAYOUT_STEPS] = "by rank and step",
                                          [LAYOUT_HOSTS] = "by host and device",
                                          [LAYOUT_STAGES] = "by stage and replica"};
    Heat *heat = view->state;
    Rect legend = take_top(area, 1);
    Rect footer = take_bottom(area, 1);
    if (!view->rows.count)
        return;
    fill_grid(view, *area);
    double coolest = heat->coolest;
    double hottest = heat->hottest;
    Position at;
    position_of(view, view->spec.cursor, &at);
    GridLook look = {.coolest = coolest,
                     .hottest = hottest,
                     .cursor_row = (int)at.row / heat->grid.row_fold,
                     .cursor_column = (int)at.column / heat->grid.column_fold,
                     .label_width = VALUE_WIDTH,
                     .row_label = heat_row_label,
                     .column_label = heat_column_label,
                     .entry_label = heat_entry_label,
                     .context = view};
    grid_draw(&heat->grid, &look);
    int x = 1 +
            draw_text(legend.y, 1, legend.width, STYLE_ACCENT,
                      figure_column(view->spec.scope.figure)->title) +
            2;
    x += grid_draw_legend(legend.y, x, legend.width - x, heat_text(view, coolest).text,
                          heat_text(view, hottest).text) +
         2;
    draw_text(legend.y, x, legend.width - x, STYLE_DIM, layouts[view->spec.layout]);
    draw_selection(view, footer);
}

static bool act_on_heat(App *app, View *view, Action action)
{
    ViewSpec spec = view->spec;
    spec.keeps_cursor = action == ACT_LAYOUT;
    Position at;
    if (view->rows.count) {
        position_of(view, view->spec.cursor, &at);
        if (grid_move(&((const Heat *)view->state)->grid, at.row, at.column, action, view))
            return true;
    }
    switch (action) {
    case ACT_LAYOUT: spec.layout = (spec.layout + 1) % LAYOUT_COUNT; break;
    case ACT_CYCLE: spec.scope.figure = (spec.scope.figure + 1) % FIGURE_COUNT; break;
    case ACT_CYCLE_BACK:
        spec.scope.figure = (spec.scope.figure + FIGURE_COUNT - 1) % FIGURE_COUNT;
        break;
    default: return false;
    }
    app_open(app, spec, OPEN_INSTEAD);
    return true;
}

static Place heat_place(const View *view)
{
    Place place =
        view->rows.count ? table_place(view->table, view->rows.items[view->spec.cursor]) : NOWHERE;
    place.step = view->spec.layout == LAYOUT_STEPS ? place.step : NONE;
    return place;
}

static void open_cell(App *app, View *view)
{
    (*app->panes)[view->spec.layout == LAYOUT_STEPS ? PANE_STEPS : PANE_RANKS]->open(app, view);
}

const Pane heatmap_pane = {.id = PANE_HEATMAP,
                           .table = &heatmap_table,
                           .is_map = true,
                           .whole_job = true,
                           .prepare = lay_out_ranks,
                           .release = release_heat,
                           .draw_top = draw_heat,
                           .act = act_on_heat,
                           .open = open_cell,
                           .place = heat_place};
