/* Memory and the clock as charts over time. */
#include "ui/panes/app.h"
#include "ui/panes/list.h"
#include "ui/panes/pane_list.h"

#include <stdio.h>

enum { BUCKETS = 2048, AXIS_WIDTH = 10 };

/* The series is reduced once, so that drawing does not depend on its length. */
typedef struct {
    Span span;
    int64_t top;
    int64_t area[BUCKETS], line[BUCKETS]; /* the main series, and the one above it */
    size_t filled;
    int64_t last_area, last_line;
    int64_t marks[2];  /* lines across it: the limit and the peers; UNKNOWN for none */
    View *holders;     /* of the memory at the peak */
    bool keeps_lowest; /* of a bucket's values; else the highest */
} Chart;

static Chart *chart_new(View *view)
{
    const DeviceTrace *trace = view->table->trace;
    const Rank *rank = table_rank(view->table, view->spec.scope.rank);
    Chart *chart = view->state = NEW(Chart, 1);
    chart->span =
        (Span){trace->steps.items->start,
               max64(VEC_LAST(trace->steps).end, VEC_LAST(rank->digest->steps).device_end)};
    chart->span.end = max64(chart->span.end, chart->span.start + 1);
    chart->last_area = chart->last_line = chart->marks[0] = chart->marks[1] = UNKNOWN;
    return chart;
}

/* Samples come in order of time, and each holds until the next. */
static void chart_add(Chart *chart, int64_t time, int64_t area, int64_t line)
{
    double share = ratio_of(time - chart->span.start, chart->span.end - chart->span.start);
    size_t bucket = share <= 0 ? 0 : share >= 1 ? BUCKETS - 1 : (size_t)(share * BUCKETS);
    for (; chart->filled <= bucket; chart->filled++) {
        chart->area[chart->filled] = chart->last_area;
        chart->line[chart->filled] = chart->last_line;
    }
    if (share < 1) {
        bool replaces = share <= 0 || !is_known(chart->area[bucket]) ||
                        (area < chart->area[bucket]) == chart->keeps_lowest;
        chart->area[bucket] = replaces ? area : chart->area[bucket];
        chart->line[bucket] = max64(chart->line[bucket], line);
        chart->top = max64(chart->top, max64(area, line));
        chart->last_area = area;
        chart->last_line = line;
    }
}

static int line_of(const Chart *chart, Rect plot, int64_t value)
{
    return plot.y + plot.height - 1 -
           (int)clamp64(rounded(ratio_of(value, max64(1, chart->top)) * (plot.height - 1)), 0,
                        plot.height - 1);
}

static void draw_column(const Chart *chart, Rect plot, int x)
{
    int64_t area = UNKNOWN;
    int64_t line = UNKNOWN;
    int first = x * BUCKETS / plot.width;
    for (int i = first; i == first || i < (x + 1) * BUCKETS / plot.width; i++) {
        area = chart->keeps_lowest && is_known(area) ? min64(area, chart->area[i])
                                                     : max64(area, chart->area[i]);
        line = max64(line, chart->line[i]);
    }
    if (is_known(line))
        draw_text(line_of(chart, plot, line), plot.x + x, 1, STYLE_WAIT, glyph(GLYPH_RULE));
    if (is_known(area))
        draw_text(line_of(chart, plot, area), plot.x + x, 1, STYLE_COMPUTE, glyph(GLYPH_CURVE));
}

typedef struct {
    Label (*label)(int64_t);
    int64_t unit; /* ticks are 1, 2 or 5 times this, times a power of ten */
    const char *marks[2];
} Axis;

static void draw_scale(const Chart *chart, Rect plot, const Axis *axis)
{
    int64_t tick = axis->unit;
    for (int i = 0; tick * max64(1, plot.height / 2) < chart->top; i++)
        tick = i % 3 == 1 ? tick * 5 / 2 : tick * 2;
    for (int64_t value = 0; value <= chart->top; value += tick)
        draw_right(line_of(chart, plot, value), 0, AXIS_WIDTH - 1, STYLE_DIM,
                   axis->label(value).text);
    for (size_t i = 0; i < COUNT_OF(chart->marks); i++)
        if (is_known(chart->marks[i]))
            draw_fill(line_of(chart, plot, chart->marks[i]), plot.x, plot.width,
                      i ? STYLE_DIM : STYLE_HIGH, glyph(i ? GLYPH_IDLE : GLYPH_DOUBLE_RULE));
}

static void draw_legend(const Chart *chart, Rect line, const char *const series[2],
                        const Axis *axis)
{
    static const struct {
        Style style;
        Glyph glyph;
    } looks[] = {{STYLE_COMPUTE, GLYPH_CURVE},
                 {STYLE_WAIT, GLYPH_RULE},
                 {STYLE_HIGH, GLYPH_DOUBLE_RULE},
                 {STYLE_DIM, GLYPH_IDLE}};
    int x = 1;
    for (size_t i = 0; i < COUNT_OF(looks); i++) {
        if (i < 2 ? !series[i] : !is_known(chart->marks[i - 2]))
            continue;
        x += draw_text(line.y, x, 1, (int)looks[i].style, glyph(looks[i].glyph));
        x += draw_text(line.y, x, line.width - x, STYLE_PLAIN,
                       str_text(i < 2 ? intern_format(" %s  ", series[i])
                                      : intern_format(" %s %s  ", axis->marks[i - 2],
                                                      axis->label(chart->marks[i - 2]).text)));
    }
}

static void draw_chart(const View *view, Rect *area, const char *const series[2], const Axis *axis)
{
    const Chart *chart = view->state;
    int64_t height = area->height - min64((int64_t)view->table->count + 1, area->height / 3) - 2;
    if (height < 2 || area->width < 2 * AXIS_WIDTH)
        return;
    draw_legend(chart, take_top(area, 1), series, axis);
    Rect plot = take_top(area, (int)min64(height, 16));
    plot = (Rect){
        .y = plot.y, .x = AXIS_WIDTH, .height = plot.height, .width = plot.width - AXIS_WIDTH - 1};
    draw_scale(chart, plot, axis);
    for (int x = 0; x < plot.width; x++)
        draw_column(chart, plot, x);
    int y = take_top(area, 1).y;
    draw_fill(y, plot.x, plot.width, STYLE_DIM, glyph(GLYPH_RULE));
    int free_from = 0;
    VEC_EACH (step, view->table->trace->steps) {
        int x =
            (int)(ratio_of(step->start - chart->span.start, chart->span.end - chart->span.start) *
                  plot.width);
        if (x >= free_from && is_known(step->id))
            free_from = x + 2 +
                        draw_text(y, plot.x + x, plot.width - x, STYLE_DIM,
                                  str_text(intern_format("%sstep %lld", glyph(GLYPH_TICK),
                                                         (long long)step->id)));
    }
}

/* The median of the peaks of the other ranks of its stage. */
static int64_t peak_of_peers(const View *view)
{
    const Job *job = view_job(view);
    uint32_t own = view->spec.scope.rank;
    VEC(int64_t) peaks = {0};
    VEC_EACH (peer, job->stages[job->ranks.items[own].stage]) {
        int64_t peak = rank_peak_memory(job, (RankStepRef){*peer, NONE});
        if (*peer != own && is_known(peak))
            VEC_PUSH(peaks, peak);
    }
    int64_t middle = median(peaks.items, peaks.count);
    VEC_FREE(peaks);
    return middle;
}

static bool prepare_memory(View *view, Progress *progress, Error *error)
{
    static const Pane holders_pane = {.table = &memory_peak_table};
    Chart *chart = chart_new(view);
    VEC_EACH (sample, view->table->trace->memory)
        chart_add(chart, sample->time, sample->allocated, sample->reserved);
    chart_add(chart, chart->span.end, 0, 0);
    chart->marks[0] = rank_memory_capacity(table_rank(view->table, view->spec.scope.rank));
    chart->marks[1] = view->had_findings ? peak_of_peers(view) : UNKNOWN;
    /* With no capacity, room at the top keeps the chart from looking full. */
    chart->top = max64(max64(chart->top, chart->marks[1]) / 4 * (is_known(chart->marks[0]) ? 4 : 5),
                       chart->marks[0]);
    ViewSpec spec = view_spec(&holders_pane, view->spec.scope);
    chart->holders =
        view_build(view->workspace, view->panes, view_job(view), &spec, progress, error);
    if (chart->holders)
        chart->holders->is_inset = true;
    return chart->holders;
}

static void release_memory(View *view)
{
    view_free(((Chart *)view->state)->holders);
}

static void draw_memory(View *view, Rect *area)
{
    const Chart *chart = view->state;
    Rect below = take_bottom(
        area, chart->holders->rows.count && area->height > 15
                  ? (int)min64((int64_t)chart->holders->rows.count + 2, area->height / 3)
                  : 0);
    draw_rule(take_top(&below, 1), str_text(chart->holders->table->note));
    if (below.height)
        list_draw(chart->holders, below);
    draw_chart(
        view, area, (const char *const[]){"allocated", "reserved"},
        &(Axis){bytes_text, chart->top >> 32 ? 1 << 30 : 1 << 20, {"capacity", "peak of peers"}});
}

const Pane memory_pane = {.id = PANE_MEMORY,
                          .table = &memory_table,
                          .totals = &memory_peak_table,
                          .prepare = prepare_memory,
                          .release = release_memory,
                          .draw_top = draw_memory};

static bool prepare_clock(View *view, Progress *progress, Error *error)
{
    (void)progress, (void)error;
    Chart *chart = chart_new(view);
    chart->keeps_lowest = true;
    /* The scale is the job's, so that a clock that is always low looks low. */
    VEC_EACH (rank, view_job(view)->ranks)
        chart->top = max64(chart->top, rank->digest->peak_megahertz);
    VEC_EACH (sample, view->table->trace->frequency)
        chart_add(chart, sample->time, sample->megahertz, UNKNOWN);
    chart_add(chart, chart->span.end, 0, 0);
    chart->marks[1] = view_job(view)->usual_megahertz ? view_job(view)->usual_megahertz : UNKNOWN;
    return true;
}

static Label megahertz_text(int64_t megahertz)
{
    Label label;
    snprintf(label.text, sizeof label.text, "%lld MHz", (long long)megahertz);
    return label;
}

static void draw_clock(View *view, Rect *area)
{
    draw_chart(view, area, (const char *const[]){"this rank", NULL},
               &(Axis){megahertz_text, 100, {NULL, "usual in this job"}});
}

const Pane clock_pane = {
    .id = PANE_CLOCK, .table = &clock_table, .prepare = prepare_clock, .draw_top = draw_clock};
