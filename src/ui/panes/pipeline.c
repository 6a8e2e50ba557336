/* The pipeline chart: a line for each stage, and a numbered block for each pass. */
#include "ui/panes/app.h"
#include "ui/panes/pane_list.h"
#include "ui/tables/pass_chart.h"

#include <stdio.h>

enum { LABEL_WIDTH = 10, LEAST_BLOCK = 2 };

static const PipelinePass *pass_at(const View *view, size_t row)
{
    return table_row(view->table, row);
}

/* The chart needs its rows whole and in order, so that the cursor is a row of the table. */
static bool prepare(View *view, Progress *progress, Error *error)
{
    (void)progress, (void)error;
    ViewSpec *spec = &view->spec;
    spec->sorting = (Sorting){0};
    *spec->filter = '\0';
    if (spec->keeps_cursor)
        return true;
    Scope origin = spec->origin;
    uint32_t step = origin.rank != NONE && origin.one_step
                        ? rank_find_step(table_rank(view->table, origin.rank), origin.step)
                        : NONE;
    size_t row = first_pass_of(view->table, (RankStepRef){origin.rank, step});
    spec->cursor = row < view->table->count ? row : first_pass_to_show(view->table);
    return true;
}

/* The part of the chart on screen. */
typedef struct {
    Span span;
    int cells;
} Window;

static int cell_of(Window window, int64_t time)
{
    return (int)clamp64(
        rounded(ratio_of(time - window.span.start, window.span.end - window.span.start) *
                window.cells),
        0, window.cells);
}

/* All of it if each pass gets room for its number; else the part around the cursor. */
static Window window_of(const View *view, const PassChart *chart, int cells)
{
    const PipelinePass *selected = view_row(view);
    const ChartStage *stage = &chart->stages[table_rank(view->table, selected->rank)->stage];
    int64_t forward = 0;
    int64_t count = 0;
    for (size_t row = stage->first; row < stage->end; row++) {
        forward += pass_at(view, row)->backward
                       ? 0
                       : pass_at(view, row)->span.end - pass_at(view, row)->span.start;
        count += !pass_at(view, row)->backward;
    }
    int64_t whole = chart->span.end - chart->span.start;
    int64_t length = count && forward
                         ? clamp64(forward / count * cells / (LEAST_BLOCK + (count > 9)), 1, whole)
                         : whole;
    length = length * 4 >= whole * 3 ? whole : length;
    /* It moves by halves, so that the blocks keep still under the cursor. */
    int64_t half = max64(1, length / 2);
    int64_t from =
        (selected->span.start + stage->shift - chart->span.start - half / 2) / half * half;
    from = chart->span.start + clamp64(from, 0, whole - length);
    return (Window){{from, from + length}, cells};
}

static void draw_pass(const View *view, size_t row, Window window, int64_t shift, int y)
{
    const PipelinePass *pass = pass_at(view, row);
    if (pass->span.end + shift <= window.span.start || pass->span.start + shift >= window.span.end)
        return;
    int from = (int)min64(cell_of(window, pass->span.start + shift), window.cells - 1);
    int width = (int)max64(1, cell_of(window, pass->span.end + shift) - from);
    int style = row == view->spec.cursor ? STYLE_HIGH : pass->backward ? STYLE_HOST : STYLE_COMPUTE;
    /* Neighbours differ, so that their edge shows; the selected one does without colour too. */
    style |= row == view->spec.cursor || pass->microbatch % 2 == 0 ? STYLE_INVERSE : 0;
    Label label;
    int length = snprintf(label.text, sizeof label.text, "%c%u%s", pass->backward ? 'B' : 'F',
                          pass->microbatch + 1, pass->estimated ? "?" : "");
    label.text[width < length ? 1 + (pass->estimated && width == length - 1) * (length - 2)
                              : length] = '\0';
    draw_fill(y, LABEL_WIDTH + from, width, style,
              glyph(pass->backward ? GLYPH_RULE : GLYPH_DOUBLE_RULE));
    draw_text(y, LABEL_WIDTH + from, width, style, label.text);
    if (row == view->spec.cursor)
        draw_text(y, LABEL_WIDTH + from + width - 1, width > length, style,
                  glyph(GLYPH_BACK_POINTER));
}

static void draw_stage(const View *view, const ChartStage *stage, size_t number, Window window,
                       int y)
{
    bool is_selected = stage->first <= view->spec.cursor && view->spec.cursor < stage->end;
    draw_text(y, 0, is_selected, STYLE_ACCENT, glyph(GLYPH_POINTER));
    draw_text(y, 1, LABEL_WIDTH - 1, is_selected ? STYLE_ACCENT : STYLE_PLAIN,
              str_text(intern_format("stage %zu", number)));
    if (stage->rank == NONE) {
        draw_text(y, LABEL_WIDTH, window.cells, STYLE_DIM, "not in the capture");
        return;
    }
    draw_fill(y, LABEL_WIDTH, window.cells, STYLE_DIM, glyph(GLYPH_IDLE));
    for (size_t row = stage->first; row < stage->end; row++)
        draw_pass(view, row, window, stage->shift, y);
    if (is_selected)
        draw_pass(view, view->spec.cursor, window, stage->shift, y);
}

static void draw_selection(const View *view, const PassChart *chart, Rect line)
{
    const PipelinePass *pass = view_row(view);
    const Rank *rank = table_rank(view->table, pass->rank);
    int64_t step = rank->digest->steps.items[pass->step].step.id;
    int64_t wait =
        table_value(view->table, view->spec.cursor, table_column(&pipeline_table, "wait_before_us"))
            .number;
    Text text = {0};
    text_addf(&text, "Rank %d", rank->id);
    if (is_known(step))
        text_addf(&text, ", step %lld", (long long)step);
    text_addf(&text, ": %s pass of micro-batch %u", pass->backward ? "backward" : "forward",
              pass->microbatch + 1);
    if (pass->chunk)
        text_addf(&text, " in chunk %u", pass->chunk);
    text_addf(&text, " takes %s", duration_text(pass->span.end - pass->span.start).text);
    if (wait >= MILLISECOND / 10)
        text_addf(&text, ", after a wait of %s", duration_text(wait).text);
    text_add(&text, chart->is_aligned ? "." : ". The stages' clocks are not aligned.");
    draw_text(line.y, 1, line.width - 2, STYLE_BOLD, text.bytes);
    text_free(&text);
}

static void draw_chart(View *view, Rect *area)
{
    size_t stages = view_job(view)->stage_count;
    if (area->width <= 2 * LABEL_WIDTH || area->height < 1)
        return;
    PassChart chart = pass_chart_around(view->table, view->spec.cursor);
    Window window = window_of(view, &chart, area->width - LABEL_WIDTH - 1);
    size_t room = (size_t)max64(1, area->height - 3);
    size_t own = table_rank(view->table, view_place(view).rank)->stage;
    bool is_roomy = 2 * stages <= room;
    for (size_t stage = own / room * room; stage < min_size(stages, own / room * room + room);
         stage++) {
        take_top(area, is_roomy);
        draw_stage(view, &chart.stages[stage], stage, window, take_top(area, 1).y);
    }
    int y = take_top(area, 1).y;
    draw_text(y, LABEL_WIDTH, window.cells, STYLE_DIM,
              duration_text(window.span.start - chart.span.start).text);
    draw_right(
        y, LABEL_WIDTH + LABEL_WIDTH, window.cells - LABEL_WIDTH, STYLE_DIM,
        str_text(intern_format("F forward  B backward  %s waiting     %s%s", glyph(GLYPH_IDLE),
                               duration_text(window.span.end - chart.span.start).text,
                               window.span.end < chart.span.end ? glyph(GLYPH_ELLIPSIS) : "")));
    take_top(area, area->height > 1);
    draw_selection(view, &chart, take_top(area, 1));
    free(chart.stages);
}

/* To the pass of the next loaded stage that starts nearest in time. */
static void change_stage(View *view, const PassChart *chart, size_t stage, int direction)
{
    int64_t time = pass_at(view, view->spec.cursor)->span.start + chart->stages[stage].shift;
    do
        stage += (size_t)direction;
    while (stage < view_job(view)->stage_count && chart->stages[stage].rank == NONE);
    if (stage >= view_job(view)->stage_count)
        return;
    const ChartStage *other = &chart->stages[stage];
    view->spec.cursor = other->first;
    for (size_t row = other->first; row < other->end; row++)
        if (abs64(pass_at(view, row)->span.start + other->shift - time) <
            abs64(pass_at(view, view->spec.cursor)->span.start + other->shift - time))
            view->spec.cursor = row;
}

static void show_rank(App *app, const char *text)
{
    View *view = app_view(app);
    size_t row = first_pass_of(view->table, (RankStepRef){rank_named(view_job(view), text), NONE});
    if (row < view->table->count)
        view->spec.cursor = row;
    else
        app_say(app, "There is no pass of a rank '%s' here.", text);
}

static bool act(App *app, View *view, Action action)
{
    if (!view->rows.count)
        return false;
    uint32_t rank = view_place(view).rank;
    size_t number = table_rank(view->table, rank)->stage;
    PassChart chart = pass_chart_around(view->table, view->spec.cursor);
    ChartStage stage = chart.stages[number];
    size_t *cursor = &view->spec.cursor;
    bool taken = true;
    switch (action) {
    case ACT_LEFT: *cursor -= *cursor > stage.first; break;
    case ACT_RIGHT: *cursor += *cursor + 1 < stage.end; break;
    case ACT_FIRST: *cursor = stage.first; break;
    case ACT_LAST: *cursor = stage.end ? stage.end - 1 : *cursor; break;
    case ACT_UP: change_stage(view, &chart, number, -1); break;
    case ACT_DOWN: change_stage(view, &chart, number, 1); break;
    case ACT_CYCLE:
        *cursor = stage.end < view->table->count && pass_at(view, stage.end)->rank == rank
                      ? stage.end
                      : first_pass_of(view->table, (RankStepRef){rank, NONE});
        break;
    case ACT_RANK:
        app->prompt = (Prompt){.label = "Show the pipeline of rank", .accept = show_rank};
        break;
    default: taken = action == ACT_REVERSE || action == ACT_FILTER;
    }
    free(chart.stages);
    return taken;
}

static void open_pass(App *app, View *view)
{
    const PipelinePass *pass = view_row(view);
    if (!(job_digest(view_job(view), pass->rank)->identity.content & HAS_OPS)) {
        app_say(app, "%s", job_content_advice(view_job(view), HAS_OPS));
        return;
    }
    ViewSpec spec = app_spec(app, PANE_OPS, view_row_scope(view));
    spec.scope.period = pass->span;
    app_open(app, spec, OPEN_ABOVE);
}

const Pane pipeline_pane = {.id = PANE_PIPELINE,
                            .table = &pipeline_table,
                            .is_map = true,
                            .whole_job = true,
                            .prepare = prepare,
                            .draw_top = draw_chart,
                            .act = act,
                            .open = open_pass};
