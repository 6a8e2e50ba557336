/* Draws the timeline's lanes. The cost is one look-up per cell and device, whatever the zoom. */
#include "ui/panes/lanes.h"

#include <math.h>
#include <stdio.h>

enum { LABEL_WIDTH = 15, LEAST_ROWS = 5, LEAST_NAME = 4 };

typedef LaneState Edge[MAX_LANES];

/* A coverage sampled at the edges of the cells. */
typedef struct {
    const View *view;
    Rect *area;
    int cells;
    int64_t shift;
    Edge *edges;
    const Device *device; /* NULL for the host */
} Strip;

static int64_t edge_time(const Strip *strip, int cell)
{
    const Timeline *timeline = strip->view->state;
    return timeline->from + strip->shift +
           (int64_t)((double)strip->view->spec.span * cell / strip->cells);
}

static void sample(Strip *strip, const Coverage *coverage, const Device *device)
{
    strip->device = device;
    strip->shift = device ? device->shift : 0;
    for (int cell = 0; cell <= strip->cells; cell++)
        coverage_at(coverage, edge_time(strip, cell), strip->edges[cell]);
}

static int64_t busy_in(const Strip *strip, int cell, size_t lane)
{
    return strip->edges[cell + 1][lane].busy - strip->edges[cell][lane].busy;
}

static int begin_lane(const Strip *strip, int style, const char *label)
{
    int y = take_top(strip->area, 1).y;
    draw_text(y, 1, LABEL_WIDTH - 2, style, label);
    return y;
}

static void draw_level(const Strip *strip, int y, int cell, int style, int64_t busy)
{
    /* The microseconds between queued kernels would draw an unbroken line. */
    double share = ratio_of(busy, edge_time(strip, cell + 1) - edge_time(strip, cell));
    draw_text(y, LABEL_WIDTH + cell, 1, style, glyph_level(share < 0.04 ? 0 : share));
}

/* Marks the end of each event that fills a cell, and writes its name if it fills enough. */
static void draw_names(const Strip *strip, int y, size_t lane, int style)
{
    const HostCalls *host = ((const Timeline *)strip->view->state)->slice.host;
    for (int first = 0, end = 0; first < strip->cells; first = end + 1) {
        uint32_t owner = strip->edges[first][lane].owner;
        for (end = first; end < strip->cells && strip->edges[end + 1][lane].owner == owner;)
            end++;
        if (owner != NONE && end > first && end < strip->cells &&
            strip->edges[end + 1][lane].owner != NONE)
            draw_text(y, LABEL_WIDTH + end, 1, style, glyph(GLYPH_EDGE));
        if (owner == NONE || end - first < LEAST_NAME)
            continue;
        const DeviceTrace *own = strip->device ? strip->device->trace : NULL;
        const char *name =
            str_text(own ? op_label(own, &own->ops.items[owner]) : host->calls.items[owner].name);
        const char *prefix = own ? own->profile->platform->words.comm_prefix : "";
        draw_text(y, LABEL_WIDTH + first, end - first, style | STYLE_INVERSE,
                  name + (starts_with(name, prefix) ? strlen(prefix) : 0));
    }
}

static void draw_lane(const Strip *strip, size_t lane, int style, const char *label)
{
    int y = begin_lane(strip, STYLE_PLAIN, label);
    Span read = ((const Timeline *)strip->view->state)->slice.needed;
    for (int cell = 0; cell < strip->cells; cell++) {
        int64_t middle = edge_time(strip, cell) / 2 + edge_time(strip, cell + 1) / 2;
        if (strip->device || (middle >= read.start && middle < read.end))
            draw_level(strip, y, cell, style, busy_in(strip, cell, lane));
        else /* the host's calls are not read there */
            draw_text(y, LABEL_WIDTH + cell, 1, STYLE_DIM, "?");
    }
    draw_names(strip, y, lane, style);
}

static void draw_overlap_lanes(const Strip *strip)
{
    draw_lane(strip, COVER_COMPUTING, STYLE_COMPUTE, "Computing");
    draw_lane(strip, COVER_COMMUNICATION, STYLE_TRANSFER, "Communication");
    int exposed = begin_lane(strip, STYLE_PLAIN, "  exposed");
    int idle = begin_lane(strip, STYLE_PLAIN, "Free");
    for (int cell = 0; cell < strip->cells; cell++) {
        Span extent = strip->device->extent;
        int64_t busy = busy_in(strip, cell, COVER_BUSY);
        draw_level(strip, exposed, cell, STYLE_WAIT, busy - busy_in(strip, cell, COVER_COMPUTING));
        draw_level(strip, idle, cell, STYLE_DIM,
                   shared_length(extent.start, extent.end, edge_time(strip, cell),
                                 edge_time(strip, cell + 1)) -
                       busy);
    }
}

static void draw_path(const Strip *strip, const Path *path)
{
    static const struct {
        Style style;
        Glyph glyph;
    } looks[PATH_CLASSES] = {{STYLE_COMPUTE, GLYPH_COMPUTE},
                             {STYLE_HIGH, GLYPH_LOST},
                             {STYLE_TRANSFER, GLYPH_TRANSFER},
                             {STYLE_WAIT, GLYPH_IDLE},
                             {STYLE_DIM, GLYPH_IDLE}};
    int y = begin_lane(strip, STYLE_ACCENT, "Critical path");
    int legend = take_top(strip->area, 1).y;
    int x = LABEL_WIDTH;
    for (PathClass class = 0; class < PATH_WORK; class ++) {
        x += draw_text(legend, x, 1, (int)looks[class].style, glyph(looks[class].glyph)) + 1;
        x += draw_text(legend, x, strip->cells, STYLE_DIM,
                       path_class_name(job_platform(view_job(strip->view)), class)) +
             2;
    }
    for (int cell = 0; cell < strip->cells; cell++) {
        int64_t middle =
            edge_time(strip, cell) + (edge_time(strip, cell + 1) - edge_time(strip, cell)) / 2;
        size_t after = VEC_FIRST_FROM(*path, start, middle + 1);
        const Segment *segment = after ? &path->items[after - 1] : NULL;
        if (segment && middle < segment->start + segment->length)
            draw_text(y, LABEL_WIDTH + cell, 1, (int)looks[segment->class].style,
                      glyph(looks[segment->class].glyph));
    }
}

static void draw_stacked(Strip *strip, const Device *device)
{
    Label label;
    sample(strip, &device->coverage, device);
    snprintf(label.text, sizeof label.text, "Rank %d%s",
             table_rank(strip->view->table, device->rank)->id, device->aligned ? "" : " ?clock");
    draw_lane(strip, COVER_COMPUTING, STYLE_COMPUTE, label.text);
    draw_lane(strip, COVER_COMMUNICATION, STYLE_TRANSFER, "  comm");
}

/* Ticks fall on round times from the capture's start, and the selected op is marked among them. */
static void draw_axis(const Strip *strip, const Op *selected)
{
    enum { CELLS_PER_TICK = 14 };
    const Timeline *timeline = strip->view->state;
    int64_t span = strip->view->spec.span;
    int64_t tick = 1;
    for (int i = 0; tick * strip->cells < span * CELLS_PER_TICK; i++)
        tick = i % 3 == 1 ? tick * 5 / 2 : tick * 2;
    int y = begin_lane(
        strip, STYLE_DIM,
        str_text(intern_format("cell %s", duration_text(max64(1, span / strip->cells)).text)));
    draw_fill(y, LABEL_WIDTH, strip->cells, STYLE_DIM, glyph(GLYPH_RULE));
    int first = -1; /* the cells of the selected op */
    int last = -2;
    if (selected && selected->end >= timeline->from && selected->start <= timeline->from + span) {
        first = (int)(fmax(0, ratio_of(selected->start - timeline->from, span)) *
                      (strip->cells - 0.001));
        last =
            (int)(fmin(1, ratio_of(selected->end - timeline->from, span)) * (strip->cells - 0.001));
    }
    int decimals = (int)clamp64(6 - (int)log10((double)tick), 0, 6);
    for (int64_t time = (timeline->from - timeline->extent.start + tick - 1) / tick * tick;
         time < timeline->from - timeline->extent.start + span; time += tick) {
        Label label;
        snprintf(label.text, sizeof label.text, "%s%.*f ms", glyph(GLYPH_TICK), decimals,
                 (double)time / (double)MILLISECOND);
        int cell =
            (int)(ratio_of(time + timeline->extent.start - timeline->from, span) * strip->cells);
        int end = cell + text_width(label.text);
        if (cell >= 0 && end <= strip->cells && (end <= first || cell > last))
            draw_text(y, LABEL_WIDTH + cell, strip->cells, STYLE_DIM, label.text);
    }
    draw_fill(y, LABEL_WIDTH + first, last - first + 1, STYLE_ACCENT, glyph(GLYPH_UP));
}

/* When the list's cursor has moved to another op, the window follows if that is out of sight. */
static void follow_cursor(View *view, const Op *selected)
{
    Timeline *timeline = view->state;
    int64_t span = view->spec.span;
    if (selected && timeline->followed != *(const uint32_t *)view_row(view)) {
        timeline->followed = *(const uint32_t *)view_row(view);
        timeline->pointer = selected->start;
        if (selected->start < timeline->from || selected->start >= timeline->from + span)
            timeline->from = selected->start - span / 4;
    }
    timeline->from = clamp64(timeline->from, timeline->extent.start, timeline->extent.end - span);
}

const Op *timeline_selected(const View *view)
{
    return view->rows.count ? &view->table->trace->ops.items[*(const uint32_t *)view_row(view)]
                            : NULL;
}

/* The whole capture, with the part on screen lit and a tick at each step. */
static void draw_overview_strip(const Strip *strip)
{
    const Timeline *timeline = strip->view->state;
    Span whole = timeline->extent;
    double scale = ratio_of(strip->cells, whole.end - whole.start);
    int y =
        begin_lane(strip, STYLE_DIM,
                   str_text(intern_format("all %s", duration_text(whole.end - whole.start).text)));
    int first = (int)clamp64((int64_t)((double)(timeline->from - whole.start) * scale), 0,
                             strip->cells - 1);
    int width =
        (int)clamp64(rounded((double)strip->view->spec.span * scale), 1, strip->cells - first);
    draw_fill(y, LABEL_WIDTH, strip->cells, STYLE_DIM, glyph(GLYPH_RULE));
    draw_fill(y, LABEL_WIDTH + first, width, STYLE_BRAND, glyph(GLYPH_DOUBLE_RULE));
    int free_from = 0;
    VEC_EACH (step, timeline->devices->trace->steps) {
        int cell = (int)((double)(step->start - whole.start) * scale);
        if (!is_known(step->id) || cell < free_from || cell + 6 > strip->cells)
            continue;
        const char *label = str_text(intern_format("%lld", (long long)step->id));
        free_from =
            cell + 8 +
            draw_text(y, LABEL_WIDTH + cell, strip->cells - cell,
                      cell >= first && cell < first + width ? STYLE_BRAND : STYLE_DIM, label);
    }
}

/* From the marked op to the selected one, both included. */
static void draw_measure(const Strip *strip, const Op *selected)
{
    const Timeline *timeline = strip->view->state;
    Span range = {min64(timeline->mark.start, selected->start),
                  max64(timeline->mark.end, selected->end)};
    Edge before;
    Edge after;
    coverage_at(&timeline->devices->coverage, range.start, before);
    coverage_at(&timeline->devices->coverage, range.end, after);
    int64_t busy = after[COVER_BUSY].busy - before[COVER_BUSY].busy;
    int64_t compute = after[COVER_COMPUTING].busy - before[COVER_COMPUTING].busy;
    int y = begin_lane(strip, STYLE_ACCENT, "Measured");
    draw_text(
        y, LABEL_WIDTH, strip->cells, STYLE_BOLD,
        str_text(intern_format("%s: compute %s, exposed %s, free %s",
                               duration_text(range.end - range.start).text,
                               duration_text(compute).text, duration_text(busy - compute).text,
                               duration_text(range.end - range.start - busy).text)));
}

static bool is_in_use(const Strip *strip, size_t lane)
{
    return strip->edges[strip->cells][lane].busy > strip->edges[0][lane].busy;
}

/* The busiest streams that run in the window, by id. A lone stream of its kind would only repeat
 * the lane of that kind. */
static void draw_streams(const Strip *strip, const Device *device, int64_t room)
{
    size_t of_kind[2] = {0};
    for (size_t i = 0; i < device->stream_count; i++)
        of_kind[device->communicates[i]] += is_in_use(strip, COVER_STREAMS + i);
    SortKey shown[MOST_STREAMS];
    size_t count = 0;
    for (size_t i = 0; i < device->stream_count && (int64_t)count < room; i++)
        if (is_in_use(strip, COVER_STREAMS + i) && of_kind[device->communicates[i]] > 1)
            shown[count++] = (SortKey){device->streams[i], i};
    sort_keys(shown, count);
    for (const SortKey *stream = shown; stream < shown + count; stream++)
        draw_lane(strip, COVER_STREAMS + stream->index,
                  device->communicates[stream->index] ? STYLE_TRANSFER : STYLE_COMPUTE,
                  stream->key < 0 ? "Stream ?"
                                  : str_text(intern_format("Stream %lld", (long long)stream->key)));
}

void timeline_draw(View *view, Rect *area)
{
    const Timeline *timeline = view->state;
    const Device *own = timeline->devices;
    const Op *selected = timeline_selected(view);
    follow_cursor(view, selected);
    Strip strip = {.view = view, .area = area, .cells = area->width - LABEL_WIDTH - 1};
    if (strip.cells < 2)
        return;
    strip.edges = NEW(Edge, (size_t)strip.cells + 1);
    /* Streams and threads share the lines that the fixed lanes and the list leave. */
    int64_t spare = area->height - max64(LEAST_ROWS + 1, area->height / 3) - 5 -
                    2 * (int64_t)view->spec.with_path - 1 - !!timeline->mark.end -
                    2 * (int64_t)(timeline->device_count - 1);
    int64_t threads = clamp64(max64(spare / 3, spare - (int64_t)own->stream_count), 0,
                              (int64_t)timeline->thread_count);
    int64_t streams = clamp64(spare - threads, 0, (int64_t)own->stream_count);
    draw_overview_strip(&strip);
    sample(&strip, &own->coverage, own);
    draw_overlap_lanes(&strip);
    if (view->spec.with_path)
        draw_path(&strip, &timeline->path);
    draw_streams(&strip, own, streams);
    sample(&strip, &timeline->host, NULL);
    for (size_t i = 0; i < timeline->thread_count && threads; i++) {
        if (i && !is_in_use(&strip, i))
            continue;
        draw_lane(&strip, i, STYLE_HOST,
                  str_text(intern_format("Host %s",
                                         str_text(timeline->thread_names[timeline->threads[i]]))));
        threads--;
    }
    for (size_t i = 1; i < timeline->device_count; i++)
        draw_stacked(&strip, &timeline->devices[i]);
    draw_axis(&strip, selected);
    if (timeline->mark.end && selected)
        draw_measure(&strip, selected);
    free(strip.edges);
}
