/* The timeline pane: its data, and moving about in it. */
#include "ui/panes/app.h"
#include "ui/panes/lanes.h"
#include "ui/panes/pane_list.h"

enum { NARROWEST_SPAN = 200 }; /* nanoseconds */

static uint32_t device_lanes(const void *context, const void *record)
{
    const Device *device = context;
    const Op *op = record;
    uint32_t lanes = op->kind == OP_MEMCPY
                         ? 0
                         : 1U << COVER_BUSY | 1U << (op->kind == OP_COMPUTE ? COVER_COMPUTING
                                                                            : COVER_COMMUNICATION);
    for (size_t i = 0; i < device->stream_count; i++)
        if (device->streams[i] == op->stream)
            return lanes | 1U << (COVER_STREAMS + i);
    return lanes;
}

static uint32_t thread_lanes(const void *context, const void *record)
{
    const Timeline *timeline = context;
    const HostCall *call = record;
    for (size_t i = 0; host_call_is_work(call) && i < timeline->thread_count; i++)
        if (timeline->threads[i] == call->thread)
            return 1U << i;
    return 0;
}

/* The busiest streams. */
static void choose_streams(Device *device)
{
    typedef struct {
        int64_t order, communicating; /* minus its time; the part of it in communication */
        int32_t id;
    } Stream;
    IdMap places = {0};
    VEC(Stream) streams = {0};
    VEC_EACH (op, device->trace->ops) {
        if (!id_map_find(&places, op->stream)) {
            id_map_put(&places, op->stream, (int64_t)streams.count);
            VEC_PUSH(streams, (Stream){.id = op->stream});
        }
        Stream *stream = &streams.items[id_map_get(&places, op->stream)];
        stream->order -= op_duration(op);
        stream->communicating += op->kind == OP_COMMUNICATION ? op_duration(op) : 0;
    }
    VEC_SORT_BY(streams, order);
    device->stream_count = min_size(streams.count, MOST_STREAMS);
    for (size_t i = 0; i < device->stream_count; i++) {
        device->streams[i] = streams.items[i].id;
        device->communicates[i] = streams.items[i].communicating > -streams.items[i].order / 2;
    }
    id_map_free(&places);
    VEC_FREE(streams);
}

static void choose_threads(Timeline *timeline)
{
    const HostCalls *host = timeline->slice.host;
    SortKey *threads = NEW(SortKey, host->threads.count);
    VEC_EACH (call, host->calls)
        threads[call->thread] = (SortKey){
            threads[call->thread].key - (host_call_is_work(call) ? call->end - call->start : 0),
            call->thread};
    sort_keys(threads, host->threads.count);
    for (size_t i = 0; i < min_size(host->threads.count, MOST_THREADS) && threads[i].key < 0; i++)
        timeline->threads[timeline->thread_count++] = (uint16_t)threads[i].index;
    free(threads);
    timeline->thread_names = host_thread_names(host);
    timeline->host = coverage_build((Events){.records = host->calls.items,
                                             .count = host->calls.count,
                                             .size = sizeof(HostCall),
                                             .lanes = timeline->thread_count,
                                             .lanes_of = thread_lanes,
                                             .context = timeline});
}

static bool add_device(View *view, uint32_t index, Depth depth, Progress *progress, Error *error)
{
    Timeline *timeline = view->state;
    const Rank *rank = table_rank(view->table, index);
    const Rank *own = table_rank(view->table, view->spec.scope.rank);
    const DeviceTrace *trace =
        trace_cache_acquire(view->workspace->trace_cache, rank, depth, progress, error);
    if (!trace)
        return false;
    Device *device = &timeline->devices[timeline->device_count++];
    *device = (Device){.trace = trace,
                       .rank = index,
                       .aligned = rank->clock_domain == own->clock_domain,
                       .extent = {INT64_MAX, INT64_MIN}};
    device->shift = device->aligned ? rank->clock_offset - own->clock_offset : 0;
    VEC_EACH (step, rank->digest->steps)
        if (is_known(step->device_start))
            device->extent = (Span){min64(device->extent.start, step->device_start),
                                    max64(device->extent.end, step->device_end)};
    if (rank == own)
        choose_streams(device);
    device->coverage = coverage_build((Events){.records = trace->ops.items,
                                               .count = trace->ops.count,
                                               .size = sizeof(Op),
                                               .lanes = COVER_STREAMS + device->stream_count,
                                               .lanes_of = device_lanes,
                                               .context = device});
    return true;
}

static Span step_extent(const View *view, uint32_t index)
{
    const StepDigest *step =
        &table_rank(view->table, view->spec.scope.rank)->digest->steps.items[index];
    return (Span){step->step.start, max64(max64(step->step.end, step->device_end),
                                          step->step.start + NARROWEST_SPAN)};
}

static void show_span(View *view, Span span)
{
    ((Timeline *)view->state)->from = span.start;
    view->spec.span = max64(NARROWEST_SPAN, span.end - span.start);
}

/* Opens on the sought op, else on the scope's step, else on the first. */
static uint32_t first_op(View *view)
{
    const DeviceTrace *trace = view->table->trace;
    ViewSpec *spec = &view->spec;
    if (spec->seek.rank != NONE)
        return spec->seek.op != NONE ? spec->seek.op
                                     : trace_find_comm_op(trace, spec->seek.comm_op);
    if (spec->keeps_cursor)
        return (uint32_t)min_size(spec->cursor, trace->ops.count - 1);
    uint32_t step = spec->scope.one_step ? rank_find_step(table_rank(view->table, spec->scope.rank),
                                                          spec->scope.step)
                                         : NONE;
    uint32_t op = 0;
    while (step != NONE && op + 1 < trace->ops.count && trace->ops.items[op].step != step)
        op++;
    spec->seek = (Place){.rank = spec->scope.rank, .step = NONE, .op = op, .comm_op = NONE};
    return op;
}

static bool prepare(View *view, Progress *progress, Error *error)
{
    if (!view->table->count)
        return true;
    const Job *job = view_job(view);
    ViewSpec *spec = &view->spec;
    Timeline *timeline = view->state = NEW(Timeline, 1);
    const DeviceTrace *trace = view->table->trace;
    const Op *op = &trace->ops.items[min_size(first_op(view), trace->ops.count - 1)];
    if (!add_device(view, spec->scope.rank, DEPTH_HOST, progress, error) ||
        !slice_around(timeline->devices->trace, (uint32_t)(op - trace->ops.items), &timeline->slice,
                      progress, error))
        return false;
    for (size_t i = 0; i < spec->stacked_count; i++)
        if (!add_device(view, job_find_rank(job, spec->stacked[i]), DEPTH_OPS, progress, error))
            return false;
    choose_threads(timeline);
    if (spec->with_path) { /* of every step, unless the rank is huge */
        int64_t id = trace->steps.items[op->step].id;
        if (!path_of_rank(timeline->devices->trace, spec->scope.rank,
                          trace->ops.count > SMALL_FILE_OPS ? &(Selection){&(Range){id, id}, 1, 1}
                                                            : NULL,
                          DEPTH_OPS, progress, &timeline->path, error))
            return false;
        VEC_SORT_BY(timeline->path, start);
    }
    timeline->extent = (Span){step_extent(view, 0).start,
                              max64(step_extent(view, (uint32_t)trace->steps.count - 1).end,
                                    timeline->devices->extent.end)};
    Span step = step_extent(view, op->step);
    int64_t from = op->start - max64(spec->span / 8, (spec->span - op_duration(op)) / 2);
    bool zoomed = spec->span && spec->span != step.end - step.start;
    show_span(view, zoomed ? (Span){from, from + spec->span} : step);
    timeline->followed = NONE;
    return true;
}

static void release(View *view)
{
    Timeline *timeline = view->state;
    for (size_t i = 0; i < timeline->device_count; i++) {
        coverage_free(&timeline->devices[i].coverage);
        trace_cache_release(view->workspace->trace_cache, timeline->devices[i].trace);
    }
    coverage_free(&timeline->host);
    slice_free(&timeline->slice);
    free(timeline->thread_names);
    VEC_FREE(timeline->path);
}

/* The selected op keeps its place on screen. */
static void zoom(View *view, int64_t span)
{
    Timeline *timeline = view->state;
    span = clamp64(span, NARROWEST_SPAN, timeline->extent.end - timeline->extent.start);
    int64_t anchor =
        clamp64(timeline_selected(view)->start, timeline->from, timeline->from + view->spec.span);
    timeline->from =
        anchor - rounded(ratio_of(anchor - timeline->from, view->spec.span) * (double)span);
    view->spec.span = span;
}

static void fit(View *view)
{
    Timeline *timeline = view->state;
    const Op *op = timeline_selected(view);
    int64_t margin = max64(op_duration(op), NARROWEST_SPAN) / 2;
    Span spans[] = {
        {op->start - margin, op->end + margin}, step_extent(view, op->step), timeline->extent};
    show_span(view, spans[timeline->fitted]);
    timeline->fitted = (timeline->fitted + 1) % (int)COUNT_OF(spans);
}

/* Selects the shown op that starts nearest after a time. */
static void select_at(View *view, int64_t time)
{
    const DeviceTrace *trace = view->table->trace;
    size_t index = min_size(VEC_FIRST_FROM(trace->ops, start, time), trace->ops.count - 1);
    size_t best = view->spec.cursor;
    if (index < view->rows.count && view->rows.items[index] == index) {
        best = index;
    } else { /* sorted or filtered */
        for (size_t i = 0; i < view->rows.count; i++)
            if (abs64(view->rows.items[i] - (int64_t)index) <
                abs64(view->rows.items[best] - (int64_t)index))
                best = i;
    }
    view->spec.cursor = best;
    ((Timeline *)view->state)->followed = view->rows.items[best];
}

/* Moves the cursor a few cells, and the window with it near an edge. */
static void pan(View *view, int direction)
{
    enum { PRESSES_ACROSS = 16 };
    Timeline *timeline = view->state;
    int64_t stride = view->spec.span / PRESSES_ACROSS;
    int64_t time = clamp64(timeline->pointer + direction * stride, timeline->extent.start,
                           timeline->extent.end);
    timeline->from = clamp64(timeline->from, time + stride - view->spec.span, time - stride);
    timeline->pointer = time;
    select_at(view, time);
}

static ViewSpec respec(const View *view)
{
    ViewSpec spec = view->spec;
    spec.seek = view_place(view);
    return spec;
}

void stack_ranks(const Job *job, const Selection *ranks, ViewSpec *spec)
{
    spec->stacked_count = 0;
    VEC_EACH (rank, job->ranks)
        if (ranks->count && selection_has(ranks, rank->id) &&
            rank_index(job, rank) != spec->scope.rank && spec->stacked_count < MOST_STACKED)
            spec->stacked[spec->stacked_count++] = rank->id;
}

static void accept_stack(App *app, const char *text)
{
    ViewSpec spec = respec(app_view(app));
    Selection ranks = {0};
    bool valid = !*text || selection_parse(text, &ranks);
    stack_ranks(app->workspace->job, &ranks, &spec);
    if (valid && (!*text || spec.stacked_count))
        app_open(app, spec, OPEN_INSTEAD);
    else
        app_say(app, "No other loaded rank is among '%s'. Write them as 0-3,8.", text);
    VEC_FREE(ranks);
}

/* Offers the other members of the selected exchange, or else the next rank. */
static void ask_for_stack(App *app, const View *view)
{
    const Job *job = view_job(view);
    Place place = view_place(view);
    const Exchange *exchange =
        place.comm_op == NONE ? NULL : job_exchange(job, (OpRef){place.rank, place.comm_op});
    Text offer = {0};
    if (exchange && exchange->late.rank != NONE && exchange->late.rank != place.rank)
        text_addf(&offer, "%d", job->ranks.items[exchange->late.rank].id);
    else if (job->ranks.count > 1)
        text_addf(&offer, "%d", job->ranks.items[(place.rank + 1) % job->ranks.count].id);
    app->prompt = (Prompt){.label = "Stack ranks (up to 4, as 0-3,8; empty for none)",
                           .replaceable = true,
                           .accept = accept_stack};
    memcpy(app->prompt.text, text_string(&offer), offer.length);
    text_free(&offer);
}

static void toggle_mark(View *view)
{
    Timeline *timeline = view->state;
    const Op *op = timeline_selected(view);
    timeline->mark = timeline->mark.end ? (Span){0} : (Span){op->start, op->end};
}

static bool act(App *app, View *view, Action action)
{
    if (!view->rows.count)
        return false;
    ViewSpec spec = respec(view);
    if (action != ACT_ZOOM_FIT)
        ((Timeline *)view->state)->fitted = 0;
    switch (action) {
    case ACT_ZOOM_IN: zoom(view, view->spec.span / 2); break;
    case ACT_ZOOM_OUT: zoom(view, view->spec.span * 2); break;
    case ACT_ZOOM_FIT: fit(view); break;
    case ACT_LEFT: pan(view, -1); break;
    case ACT_RIGHT: pan(view, 1); break;
    case ACT_MARK: toggle_mark(view); break;
    case ACT_RANK: ask_for_stack(app, view); break;
    case ACT_PATH:
        spec.with_path = !spec.with_path;
        app_open(app, spec, OPEN_INSTEAD);
        break;
    default: return false;
    }
    return true;
}

/* The cursor has left the part of a large rank whose host calls are read. */
static bool has_left_slice(const View *view, ViewSpec *spec)
{
    const Timeline *timeline = view->state;
    const Op *op = timeline ? timeline_selected(view) : NULL;
    if (!op ||
        (op->start >= timeline->slice.needed.start && op->start < timeline->slice.needed.end))
        return false;
    *spec = respec(view);
    return true;
}

static void open_op(App *app, View *view)
{
    (void)view;
    app_show(app, PANE_OP);
}

const Pane timeline_pane = {.id = PANE_TIMELINE,
                            .table = &timeline_table,
                            .list = &ops_table,
                            .prepare = prepare,
                            .release = release,
                            .draw_top = timeline_draw,
                            .act = act,
                            .open = open_op,
                            .has_moved_on = has_left_slice};
