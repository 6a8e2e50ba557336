#include "analysis/gaps.h"

/* The device itself may take this long between two queued tasks, when it is being profiled. */
#define LONGEST_DISPATCH (200 * MICROSECOND)
/* A longer gap is put down to launching only if the host kept making calls. */
#define LONGEST_LAUNCH (10 * MILLISECOND)
/* A sync returns within this of the device running dry. */
#define SYNC_LAG (50 * MICROSECOND)

enum { MOST_ACTIVE = 64, CALLS_SEARCHED = 256 };

const char *gap_cause_name(GapCause cause)
{
    static const char *const names[] = {"gc",          "data-loader",  "compilation",  "allocation",
                                        "stream-sync", "launch-bound", "device-event", "memcpy",
                                        "dispatch",    "unexplained"};
    return names[cause];
}

static GapCause cause_of_role(CallRole role)
{
    switch (role) {
    case CALL_GC: return GAP_GC;
    case CALL_DATALOADER: return GAP_DATALOADER;
    case CALL_COMPILE: return GAP_COMPILE;
    case CALL_ALLOCATE: return GAP_ALLOCATE;
    case CALL_SYNC:
    case CALL_READ_BACK: return GAP_SYNC;
    default: return GAP_UNEXPLAINED;
    }
}

/* How much of a gap the calls of one cause cover. */
typedef struct {
    int64_t length, reach, longest;
    uint32_t call;
} Cover;

static void add_cover(Cover *cover, const Host *host, uint32_t index, Span gap)
{
    const HostCall *call = &host->calls.items[index];
    int64_t shared = shared_length(call->start, call->end, gap.start, gap.end);
    if (cause_of_role(call->role) ==
        GAP_SYNC) /* it is the return of a sync that leaves the queue empty */
        shared =
            call->start <= gap.start + SYNC_LAG && call->end >= gap.start && call->end <= gap.end
                ? shared + 1
                : 0;
    cover->length +=
        shared ? shared_length(max64(call->start, cover->reach), call->end, gap.start, gap.end) : 0;
    cover->reach = max64(cover->reach, call->end);
    if (shared > cover->longest) {
        cover->longest = shared;
        cover->call = index;
    }
}

static void find_covers(GapSweep *sweep, Span gap, Cover covers[GAP_LAUNCH])
{
    const Host *host = &sweep->trace->profile->host;
    size_t kept = 0;
    VEC_EACH (index, sweep->active) {
        add_cover(&covers[cause_of_role(host->calls.items[*index].role)], host, *index, gap);
        if (host->calls.items[*index].end > gap.end)
            sweep->active.items[kept++] = *index;
    }
    sweep->active.count = kept;
    for (; sweep->next_call < host->calls.count &&
           host->calls.items[sweep->next_call].start < gap.end;
         sweep->next_call++) {
        const HostCall *call = &host->calls.items[sweep->next_call];
        if (call->role <= CALL_STEP || cause_of_role(call->role) == GAP_UNEXPLAINED)
            continue;
        add_cover(&covers[cause_of_role(call->role)], host, (uint32_t)sweep->next_call, gap);
        if (call->end > gap.end && sweep->active.count < MOST_ACTIVE)
            VEC_PUSH(sweep->active, (uint32_t)sweep->next_call);
    }
}

/* The shortest call that spans the middle half of the gap. */
static uint32_t enclosing_call(const Host *host, const Gap *gap)
{
    int64_t quarter = (gap->end - gap->start) / 4;
    size_t after = VEC_FIRST_FROM(host->calls, start, gap->start + quarter + 1);
    const HostCall *best = NULL;
    for (size_t i = after - min_size(after, CALLS_SEARCHED); i < after; i++) {
        const HostCall *call = &host->calls.items[i];
        while (call && call->end < gap->end - quarter)
            call = host_call(host, call->parent);
        if (call && call->role != CALL_STEP &&
            (!best || call->end - call->start < best->end - best->start))
            best = call;
    }
    return best ? (uint32_t)(best - host->calls.items) : NONE;
}

static bool host_was_busy(const Host *host, const Gap *gap)
{
    size_t calls = VEC_FIRST_FROM(host->calls, start, gap->end) -
                   VEC_FIRST_FROM(host->calls, start, gap->start);
    const HostCall *cover = host_call(host, gap->call);
    bool in_one_launch = cover && (cover->role == CALL_LAUNCH || cover->layer == LAYER_QUEUE);
    /* A stall ends in a burst of calls, so they must also fall in its middle. */
    size_t middle =
        VEC_FIRST_FROM(host->calls, start, gap->start + (gap->end - gap->start) * 3 / 4) -
        VEC_FIRST_FROM(host->calls, start, gap->start + (gap->end - gap->start) / 4);
    return in_one_launch || (middle && (int64_t)calls * MILLISECOND >= gap->end - gap->start);
}

/* `late_until` is when the host had issued the op that ends the gap, or UNKNOWN. */
static void blame_host(GapSweep *sweep, Gap *gap, int64_t late_until)
{
    const Host *host = &sweep->trace->profile->host;
    Span late = {gap->start, known(late_until) ? late_until : gap->end};
    Cover covers[GAP_LAUNCH] = {0};
    find_covers(sweep, late, covers);
    /* A collection inside a fetch is the cause of both, so a later cause must cover clearly more.
     */
    GapCause best = GAP_GC;
    for (GapCause cause = GAP_DATALOADER; cause < GAP_SYNC; cause++)
        best = covers[cause].length > covers[best].length * 3 / 2 ? cause : best;
    if (covers[best].length * 3 >= late.end - late.start && covers[best].length) {
        *gap = (Gap){
            gap->start,    gap->end,    gap->next, covers[best].call, (float)covers[best].length,
            (uint8_t)best, gap->leading};
        return;
    }
    bool is_long = gap->end - gap->start >= LONGEST_LAUNCH;
    gap->call = is_long ? enclosing_call(host, gap) : NONE;
    if (is_long && !host_was_busy(host, gap))
        return;
    if (covers[GAP_SYNC].longest) {
        gap->cause = GAP_SYNC;
        gap->call = covers[GAP_SYNC].call;
    } else if (known(late_until)) {
        gap->cause = GAP_LAUNCH;
        if (gap->call == NONE)
            gap->call =
                id_map_index(&host->framework_calls, sweep->trace->ops.items[gap->next].connection);
    }
}

/* Whether the device itself accounts for the gap. */
static bool blame_device(GapSweep *sweep, Gap *gap)
{
    const Trace *trace = sweep->trace;
    int64_t length = gap->end - gap->start;
    int64_t waited = max64(0, min64(sweep->waits_until, gap->end) - gap->start);
    for (; sweep->next_wait < trace->event_waits.count &&
           trace->event_waits.items[sweep->next_wait].start < gap->end;
         sweep->next_wait++) {
        const Span *wait = &trace->event_waits.items[sweep->next_wait];
        waited = max64(waited, shared_length(wait->start, wait->end, gap->start, gap->end));
        sweep->waits_until = max64(sweep->waits_until, wait->end);
    }
    int64_t copied = max64(0, min64(sweep->copies_until, gap->end) - gap->start);
    for (; sweep->next_op < trace->ops.count && trace->ops.items[sweep->next_op].start < gap->end;
         sweep->next_op++) {
        const Op *op = &trace->ops.items[sweep->next_op];
        if (op->kind == OP_MEMCPY) {
            copied += shared_length(op->start, op->end, gap->start, gap->end);
            sweep->copies_until = max64(sweep->copies_until, op->end);
        }
    }
    if (copied * 2 >= length)
        gap->cause = GAP_MEMCPY;
    else if (waited * 2 >= length)
        gap->cause = GAP_EVENT;
    else if (length <= LONGEST_DISPATCH)
        gap->cause = GAP_DISPATCH;
    return gap->cause != GAP_UNEXPLAINED;
}

static int64_t issued_at(const Trace *trace, uint32_t index)
{
    const Op *op = index == NONE ? NULL : &trace->ops.items[index];
    if (!op || !known(op->launch))
        return UNKNOWN;
    const Host *host = &trace->profile->host;
    const HostCall *call = host_call(host, id_map_index(&host->launch_calls, op->connection));
    return min64(op->start, call ? call->end : op->launch);
}

void gap_explain(GapSweep *sweep, Gap *gap)
{
    int64_t length = gap->end - gap->start;
    gap->cause = GAP_UNEXPLAINED;
    gap->call = NONE;
    gap->explained = (float)length;
    int64_t issued = issued_at(sweep->trace, gap->next);
    if (known(issued) && (issued - gap->start) * 2 > length)
        blame_host(sweep, gap, min64(issued, gap->end));
    else if (!blame_device(sweep, gap) && !known(issued))
        blame_host(sweep, gap, UNKNOWN);
}

void gap_sweep_free(GapSweep *sweep)
{
    VEC_FREE(sweep->active);
}

void gaps_each(const Trace *trace, void (*take)(void *context, const Gap *gap), void *context)
{
    GapSweep sweep = {.trace = trace};
    int64_t busy_until = UNKNOWN;
    uint32_t step = NONE;
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const Op *op = &trace->ops.items[i];
        if (op->kind == OP_MEMCPY)
            continue;
        const Step *marks = &trace->steps.items[op->step];
        if (!known(busy_until))
            busy_until = known(marks->id) ? marks->start : op->start;
        bool leading = step == NONE || op->step > step;
        step = leading ? op->step : step;
        if (op->start > busy_until) {
            Gap gap = {.start = busy_until, .end = op->start, .next = i, .leading = leading};
            gap_explain(&sweep, &gap);
            take(context, &gap);
        }
        busy_until = max64(busy_until, op->end);
    }
    gap_sweep_free(&sweep);
}
