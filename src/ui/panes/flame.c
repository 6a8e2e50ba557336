/* The flame pane: one thread's calls over time, below what the device did meanwhile. */
#include "ui/panes/app.h"
#include "ui/panes/pane_list.h"

enum { LABEL_WIDTH = 10, LEAST_ROWS = 4, NARROWEST = 1000 };

typedef struct {
    Span window;
    size_t first_op, end_op; /* those that may touch it */
} Flame;

static const FlameRow *call_at(const View *view, size_t row)
{
    return table_row(view->table, row);
}

/* In a range, the innermost call that fills most of it; else the one that fills the largest part.
 */
static size_t telling_row(const View *view, Span window)
{
    size_t best = 0;
    int64_t best_score = 0;
    for (size_t row = 0; row < view->table->count; row++) {
        const FlameRow *call = call_at(view, row);
        int64_t shared =
            shared_length(window.start, window.end, call->start, call->start + call->length);
        /* A call that is far longer than the range, such as the step, says little about it. */
        int64_t score = shared - (call->length - shared) / 8;
        if (score >= best_score - best_score / 16 &&
            (score > best_score || call->thread == call_at(view, best)->thread)) {
            best = row;
            best_score = max64(best_score, score);
        }
    }
    return best;
}

static bool prepare(View *view, Progress *progress, Error *error)
{
    (void)progress, (void)error;
    const DeviceTrace *trace = view->table->trace;
    Flame *flame = view->state = NEW(Flame, 1);
    Span *window = &flame->window;
    *window = view->spec.scope.period;
    for (size_t row = 0; !view->spec.scope.period.end && row < view->table->count; row++)
        *window =
            (Span){call_at(view, 0)->start,
                   max64(window->end, call_at(view, row)->start + call_at(view, row)->length)};
    window->end = max64(window->end, window->start + 1);
    while (flame->first_op < trace->ops.count &&
           trace->ops.items[flame->first_op].end <= window->start)
        flame->first_op++;
    flame->end_op = VEC_FIRST_FROM(trace->ops, start, window->end);
    if (view->spec.scope.period.end && !view->spec.keeps_cursor)
        view->spec.cursor = telling_row(view, *window);
    return true;
}

/* The cells [start, end) of some time; at least one. */
static Span cells_of(const Flame *flame, int cells, int64_t start, int64_t end)
{
    double scale = ratio_of(cells, flame->window.end - flame->window.start);
    int64_t first = clamp64((int64_t)((double)(start - flame->window.start) * scale), 0, cells - 1);
    return (Span){first,
                  clamp64(rounded((double)(end - flame->window.start) * scale), first + 1, cells)};
}

static void draw_device(const View *view, int y, int cells)
{
    const Flame *flame = view->state;
    draw_text(y, 1, LABEL_WIDTH, STYLE_PLAIN, "Device");
    draw_fill(y, LABEL_WIDTH, cells, STYLE_DIM, glyph(GLYPH_IDLE));
    int64_t drawn = 0;
    for (size_t i = flame->first_op; i < flame->end_op; i++) {
        const Op *op = &view->table->trace->ops.items[i];
        Span at = cells_of(flame, cells, op->start, op->end);
        if (op->kind == OP_MEMCPY || op->end <= flame->window.start || at.end <= drawn)
            continue;
        bool computes = op->kind == OP_COMPUTE;
        at.start = max64(at.start, drawn);
        draw_fill(y, LABEL_WIDTH + (int)at.start, (int)(at.end - at.start),
                  computes ? STYLE_COMPUTE : STYLE_TRANSFER,
                  glyph(computes ? GLYPH_COMPUTE : GLYPH_TRANSFER));
        drawn = at.end;
    }
    if (!drawn)
        draw_text(y, LABEL_WIDTH + cells / 2 - 3, cells, STYLE_DIM, " idle ");
}

static void draw_call(const FlameRow *call, int y, Span at, bool selected)
{
    int width = (int)(at.end - at.start);
    int x = LABEL_WIDTH + (int)at.start;
    int style = selected                         ? STYLE_HIGH
                : call->layer == LAYER_GC        ? STYLE_WAIT
                : call->layer == LAYER_RUNTIME   ? STYLE_TRANSFER
                : call->layer == LAYER_FRAMEWORK ? STYLE_COMPUTE
                                                 : STYLE_HOST;
    draw_fill(y, x, width - 1, style | STYLE_INVERSE, " ");
    draw_text(y, x + width - 1, 1, style, glyph(selected ? GLYPH_BACK_POINTER : GLYPH_EDGE));
    if (width > 3)
        draw_text(y, x, width - 1, style | STYLE_INVERSE, str_text(call->name));
}

static void draw_flame(View *view, Rect *area)
{
    const Flame *flame = view->state;
    const FlameRow *selected = view_row(view);
    int cells = area->width - LABEL_WIDTH - 1;
    int64_t room = area->height - max64(LEAST_ROWS, area->height / 3) - 2;
    if (!selected || cells < 2 || room < 1)
        return;
    int64_t depths = 0;
    for (size_t row = 0; row < view->table->count; row++)
        depths = max64(depths, call_at(view, row)->depth + 1);
    draw_device(view, take_top(area, 1).y, cells);
    Rect chart = take_top(area, (int)min64(room, depths));
    int64_t top = clamp64((int64_t)selected->depth + 1 - chart.height * 2 / 3, 0,
                          min64(selected->depth, depths - chart.height));
    int64_t *drawn = NEW(int64_t, (size_t)chart.height); /* per line, the first free cell */
    draw_text(chart.y, 1, LABEL_WIDTH - 2, STYLE_PLAIN, str_text(selected->thread));
    for (size_t row = 0; row < view->table->count; row++) {
        const FlameRow *call = call_at(view, row);
        int64_t line = call->depth - top;
        if (call->thread != selected->thread || line < 0 || line >= chart.height)
            continue;
        Span at = cells_of(flame, cells, call->start, call->start + call->length);
        if (at.end > drawn[line])
            draw_call(call, chart.y + (int)line, (Span){max64(at.start, drawn[line]), at.end},
                      false);
        drawn[line] = max64(drawn[line], at.end);
    }
    free(drawn);
    draw_call(selected, chart.y + (int)(selected->depth - top),
              cells_of(flame, cells, selected->start, selected->start + selected->length), true);
    draw_rule(take_top(area, 1),
              str_text(intern_format("%s across, on the selected call's thread",
                                     duration_text(flame->window.end - flame->window.start).text)));
}

static void show_range(App *app, const View *view, int64_t middle, int64_t length)
{
    const DeviceTrace *trace = view->table->trace;
    ViewSpec spec = app_spec(app, PANE_FLAME, view->spec.scope);
    length = clamp64(length, NARROWEST,
                     max64(NARROWEST, VEC_LAST(trace->steps).end - trace->steps.items->start));
    spec.scope.period.start = max64(0, middle - length / 2);
    spec.scope.period.end = spec.scope.period.start + length;
    app_open(app, spec, OPEN_INSTEAD);
}

static bool act(App *app, View *view, Action action)
{
    Span window = ((const Flame *)view->state)->window;
    const FlameRow *call = view_row(view);
    int64_t length = window.end - window.start;
    if (action == ACT_ZOOM_OUT && (call || view->spec.scope.period.end))
        show_range(app, view, window.start + length / 2, length * 2);
    else if (action == ACT_ZOOM_IN && call)
        show_range(app, view, clamp64(call->start + call->length / 2, window.start, window.end),
                   length / 2);
    return action == ACT_ZOOM_IN || action == ACT_ZOOM_OUT;
}

static void open_call(App *app, View *view)
{
    const FlameRow *call = view_row(view);
    show_range(app, view, call->start + call->length / 2, call->length);
}

const Pane flame_pane = {.id = PANE_FLAME,
                         .table = &flame_table,
                         .needs_step = true,
                         .prepare = prepare,
                         .draw_top = draw_flame,
                         .act = act,
                         .open = open_call};
