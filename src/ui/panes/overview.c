/* The first screen: the job in a few lines, above its ranks or their tree. */
#include "analysis/blame/wording.h"
#include "ui/panes/app.h"
#include "ui/panes/pane_list.h"
#include "ui/tables/rank_tree.h"

/* The frame shows the first straggler's headline. This is the rest of the verdict. */
static void draw_verdict_details(const Workspace *workspace, Rect *area)
{
    const Verdict *verdict = workspace->verdict;
    bool is_tall = area->height > 26;
    size_t shown = min_size(verdict->stragglers.count, is_tall ? 4 : 2);
    Text text = {0};
    for (size_t i = 0; i < shown; i++) {
        if (i) {
            straggler_headline(workspace->job, &verdict->stragglers.items[i], &text);
            draw_text(area->y, 1, 1, STYLE_HIGH, glyph(GLYPH_UP));
            draw_paragraph(area, 2, 3, STYLE_BOLD, text.bytes);
            text_clear(&text);
        }
        if (shown == 1 || is_tall)
            workspace_explain(workspace, i, &text);
        if (i + 1 == shown && shown < verdict->stragglers.count)
            text_addf(&text, " Type :stragglers for %zu more.", verdict->stragglers.count - shown);
        draw_paragraph(area, shown == 1 ? 3 : 2, 3, STYLE_PLAIN, text_string(&text));
        text_clear(&text);
    }
    workspace_diff_text(workspace, &text);
    draw_paragraph(area, 2, 3, STYLE_ACCENT, text_string(&text));
    text_clear(&text);
    workspace_caveat_text(workspace, true, &text);
    draw_paragraph(area, 2, 3, STYLE_WAIT, text_string(&text));
    text_free(&text);
}

/* Steps share a cell if there are many, and the longest shows. The scale is at least 20% of a step.
 */
static int draw_trend(const Job *job, int y, int x)
{
    enum { MOST_CELLS = 12, RANKS_SAMPLED = 16 };
    size_t cells = min_size(job->step_ids.count, MOST_CELLS);
    if (cells < 2)
        return 0;
    int64_t *sums = NEW(int64_t, 2 * job->step_ids.count);
    int64_t *counts = sums + job->step_ids.count;
    for (size_t i = 0; i < job->ranks.count; i += job->ranks.count / RANKS_SAMPLED + 1) {
        for (size_t own = 0; own < job->ranks.items[i].digest->steps.count; own++) {
            const RankStep *step = job_step(job, &job->ranks.items[i], own);
            if (step->step_index != NONE && is_known(step->time.of[METRIC_STEP])) {
                sums[step->step_index] += step->time.of[METRIC_STEP];
                counts[step->step_index]++;
            }
        }
    }
    int64_t longest[MOST_CELLS] = {0};
    Span range = {INT64_MAX, 0};
    for (size_t i = 0; i < job->step_ids.count; i++) {
        int64_t *cell = &longest[i * cells / job->step_ids.count];
        if (counts[i]) {
            *cell = max64(*cell, sums[i] / counts[i]);
            range = (Span){min64(range.start, sums[i] / counts[i]), max64(range.end, *cell)};
        }
    }
    free(sums);
    float levels[MOST_CELLS];
    for (size_t i = 0; i < cells; i++)
        levels[i] = longest[i]
                        ? (float)ratio_of(longest[i] - range.start,
                                          max64(range.end - range.start, step_share(job, 0.2)))
                        : NAN;
    draw_sparks(y, x + 1, (int)cells, levels);
    return (int)cells + 1;
}

static int draw_figure(Rect line, int x, const char *name, const char *value)
{
    x += draw_text(line.y, x, line.width, STYLE_DIM, name) + 1;
    return x + draw_text(line.y, x, line.width - x, *value ? STYLE_BOLD : STYLE_DIM,
                         *value ? value : "unknown");
}

static void draw_figures(const Workspace *workspace, Rect line)
{
    const Job *job = workspace->job;
    const JobMath *math = &workspace->efficiency->math;
    int x = draw_figure(
        line, 1, job->step_ids.count && is_known(job->step_ids.items[0]) ? "Step" : "Capture",
        duration_text(job->step_time).text);
    x += draw_trend(job, line.y, x);
    Text text = {0};
    const char *bound = math_is_partial(&math->math) ? "+" : "";
    if (!isnan(math_utilisation(&math->math, math->time)))
        text_addf(&text, "%s%s of peak",
                  percent_text(math_utilisation(&math->math, math->time)).text, bound);
    else if (!isnan(math_tflops(&math->math, math->time)))
        text_addf(&text, "%s%s TFLOP/s", real_text(math_tflops(&math->math, math->time)).text,
                  bound);
    x = draw_figure(line, x + 3, "FLOPs", text_string(&text));
    text_clear(&text);
    if (workspace->findings) /* the rules read the memory records */
        job_memory_describe(job, &text);
    draw_figure(line, x + 3, "Memory",
                workspace->findings ? text_string(&text) : glyph(GLYPH_ELLIPSIS));
    text_free(&text);
}

typedef struct {
    const char *name;
    Style style;
    Glyph glyph;
    int64_t time;
} BarPart;

static BarPart bar_part(const StepPart *part, bool is_wide, bool has_straggler)
{
    switch (part->kind) {
    case PART_TRANSFER:
        return (BarPart){is_wide ? str_text(part->name) : "transfer", STYLE_TRANSFER,
                         GLYPH_TRANSFER, part->time};
    case PART_BUBBLE: return (BarPart){"bubble", STYLE_WAIT, GLYPH_WAIT, part->time};
    case PART_STRAGGLERS:
        return (BarPart){has_straggler ? "stragglers" : "waiting",
                         has_straggler ? STYLE_HIGH : STYLE_WAIT, GLYPH_LOST, part->time};
    case PART_HOST: return (BarPart){"host", STYLE_DIM, GLYPH_IDLE, part->time};
    case PART_UNKNOWN: return (BarPart){"unknown", STYLE_DIM, GLYPH_IDLE, part->time};
    default: return (BarPart){"compute", STYLE_COMPUTE, GLYPH_COMPUTE, part->time};
    }
}

static void draw_step_bar(const Workspace *workspace, Rect *area)
{
    VEC(BarPart) parts = {0};
    VEC_EACH (step_part, workspace->efficiency->parts) {
        BarPart part =
            bar_part(step_part, area->width >= 120, workspace->verdict->stragglers.count);
        if (parts.count && !strcmp(VEC_LAST(parts).name, part.name))
            VEC_LAST(parts).time += part.time;
        else
            VEC_PUSH(parts, part);
    }
    Rect bar = take_top(area, 1);
    Rect legend = take_top(area, 1);
    int64_t step = workspace->job->step_time;
    int64_t sum = 0;
    int from = 0;
    int x = 1;
    VEC_EACH (part, parts) {
        sum += part->time;
        int to = (int)clamp64(rounded(ratio_of(sum, step) * (bar.width - 2)), from, bar.width - 2);
        draw_fill(bar.y, 1 + from, to - from, (int)part->style, glyph(part->glyph));
        from = to;
        if (part->time * 200 < step)
            continue;
        x += draw_text(legend.y, x, 1, (int)part->style, glyph(part->glyph));
        x += draw_text(legend.y, x, legend.width - x, STYLE_PLAIN,
                       str_text(intern_format(" %s %s  ", part->name,
                                              percent_text(ratio_of(part->time, step)).text)));
    }
    VEC_FREE(parts);
}

void draw_overview(const Workspace *workspace, Rect *area)
{
    enum { LEAST_HEIGHT = 11 };
    draw_verdict_details(workspace, area);
    if (area->height < LEAST_HEIGHT)
        return;
    draw_figures(workspace, take_top(area, 1));
    draw_step_bar(workspace, area);
    take_top(area, area->height > 2 * LEAST_HEIGHT);
}

static bool act_on_ranks(App *app, View *view, Action action)
{
    (void)view;
    if (action == ACT_LAYOUT)
        app_open(app, app_spec(app, PANE_TREE, WHOLE_JOB), OPEN_INSTEAD);
    return action == ACT_LAYOUT;
}

const Pane ranks_pane = {.id = PANE_RANKS,
                         .table = &ranks_table,
                         .whole_job = true,
                         .shows_findings = true,
                         .details = STEP_DETAILS,
                         .act = act_on_ranks,
                         .open = open_steps};

/* The cursor starts on the culprit. */
static bool seek_culprit(View *view, Progress *progress, Error *error)
{
    (void)progress, (void)error;
    const Verdict *verdict = view->workspace->verdict;
    for (size_t i = 0, position = 0; i < view->table->count && verdict->stragglers.count; i++) {
        const TreeRow *row = table_row(view->table, i);
        if (row->is_rank && row->place.rank == verdict->stragglers.items->rank &&
            !view->spec.keeps_cursor)
            view->spec.cursor = position;
        position += !rank_tree_table.is_hidden(view->table, row);
    }
    return true;
}

static void open_branch(App *app, View *view)
{
    TreeRow *row = (TreeRow *)(void *)view->table->rows + view->rows.items[view->spec.cursor];
    if (row->is_rank) {
        app_show(app, PANE_STEPS);
        return;
    }
    row->is_open = !row->is_open;
    view_filter(view);
}

/* Sorting, filtering and searching are for the plain list, which then takes the key. */
static bool act_on_tree(App *app, View *view, Action action)
{
    int code = action == ACT_SORT      ? 's'
               : action == ACT_REVERSE ? 'S'
               : action == ACT_FILTER  ? 'f'
               : action == ACT_SEARCH  ? '/'
                                       : 0;
    if (!code && action != ACT_LAYOUT)
        return false;
    ViewSpec spec = app_spec(app, PANE_RANKS, WHOLE_JOB);
    spec.seek = code ? NOWHERE : view_place(view);
    app_open(app, spec, OPEN_INSTEAD);
    if (code) {
        VEC_PUSH(app->typeahead, code);
        memmove(app->typeahead.items + 1, app->typeahead.items,
                (app->typeahead.count - 1) * sizeof code);
        *app->typeahead.items = code;
    }
    return true;
}

const Pane tree_pane = {.id = PANE_TREE,
                        .table = &rank_tree_table,
                        .whole_job = true,
                        .shows_findings = true,
                        .prepare = seek_culprit,
                        .act = act_on_tree,
                        .open = open_branch};
