/* Splits each communication op by its own tasks, over all of its planes. */
#include "base/sort.h"
#include "model/limits.h"
#include "model/read/builder_state.h"

#include <math.h>

static bool rings_doorbell(const CommTask *task)
{
    return task->kind == TASK_SEND && task->link == LINK_RDMA;
}

typedef struct {
    int64_t start, end;
    int32_t peer;
    bool is_transfer; /* else a wait */
} Piece;

typedef struct {
    const Platform *platform;
    VEC(Piece) pieces;
    KeyIndex links; /* of one trace */
    uint32_t recent_links[16];
    Communication *comm;
    CommOp *op;
    int64_t moved[FABRIC_COUNT];
    float unaligned; /* its time in odd-sized copies */
} Splitter;

static LinkTotal *link_total(Splitter *splitter, const CommTask *task)
{
    LinkTotal key = {.step = splitter->op->step,
                     .group = op_class_of(splitter->comm, splitter->op)->group,
                     .peer = task->peer,
                     .link = task->link};
    const size_t size = offsetof(LinkTotal, bytes);
    uint32_t *recent = &splitter->recent_links[(key.group * 7 + (uint32_t)key.peer) %
                                               COUNT_OF(splitter->recent_links)];
    if (*recent >= splitter->comm->links.count ||
        memcmp(&splitter->comm->links.items[*recent], &key, size) != 0) {
        *recent = key_index_add(&splitter->links, &key, size);
        if (*recent == splitter->comm->links.count)
            VEC_PUSH(splitter->comm->links, key);
    }
    return &splitter->comm->links.items[*recent];
}

static void add_transfer(Splitter *splitter, const CommTask *first, int64_t end, int64_t bytes)
{
    VEC_PUSH(splitter->pieces,
             (Piece){.start = first->start, .end = end, .peer = first->peer, .is_transfer = true});
    if (!is_known(bytes))
        return;
    LinkTotal *total = link_total(splitter, first);
    total->bytes += bytes;
    total->time += end - first->start;
    total->transfers++;
    splitter->moved[fabric_of(first->link)] += bytes;
    splitter->op->moving[fabric_of(first->link)] += (float)(end - first->start);
    int64_t alignment = splitter->platform->copy_alignment;
    if (is_copy_link(first->link) && bytes > alignment && bytes % alignment)
        splitter->unaligned += (float)(end - first->start);
}

/* Takes a run of sends and the tasks that complete it; returns how many tasks that is. */
static size_t add_rdma_run(Splitter *splitter, const CommTask *tasks, size_t count)
{
    size_t sends = 0;
    int64_t bytes = UNKNOWN;
    for (; sends < count && rings_doorbell(&tasks[sends]) && tasks[sends].plane == tasks->plane;
         sends++)
        add_known(&bytes, tasks[sends].bytes);
    bool paired = is_point_to_point(op_class_of(splitter->comm, splitter->op)->kind);
    size_t length = sends + (paired ? splitter->platform->tasks_after_paired_send
                                    : splitter->platform->tasks_after_send);
    if (length > count || tasks[length - 1].plane != tasks->plane)
        return sends;
    add_transfer(splitter, tasks, max64(tasks->start, tasks[length - 1].end), bytes);
    return length;
}

static int compare_by_plane(const void *a, const void *b)
{
    const CommTask *first = a;
    const CommTask *second = b;
    if (first->plane != second->plane)
        return first->plane < second->plane ? -1 : 1;
    if (first->start != second->start)
        return first->start < second->start ? -1 : 1;
    return (first->end > second->end) - (first->end < second->end);
}

static void note_peers(Splitter *splitter, CommTask *tasks, size_t count)
{
    CommOp *op = splitter->op;
    Membership *group = &splitter->comm->groups.items[op_class_of(splitter->comm, op)->group];
    bool has_rdma = false;
    bool by_plane = true;
    int32_t own_index = -1;
    for (size_t i = 0; i < count; i++) {
        if (own_index < 0 && tasks[i].kind != TASK_OTHER && tasks[i].own_index >= 0)
            own_index = group->own_index = tasks[i].own_index;
        if (tasks[i].peer == own_index && tasks[i].kind != TASK_OTHER)
            tasks[i].peer = PEER_UNKNOWN;
        has_rdma |= rings_doorbell(&tasks[i]);
        by_plane &= !i || compare_by_plane(&tasks[i - 1], &tasks[i]) <= 0;
        if (tasks[i].peer < 0)
            continue;
        op->peer =
            op->peer == PEER_UNKNOWN || op->peer == tasks[i].peer ? tasks[i].peer : PEER_SEVERAL;
        if (!group->size_exact && tasks[i].peer >= group->known_size)
            group->known_size = tasks[i].peer + 1;
    }
    if (has_rdma && !by_plane)
        qsort(tasks, count, sizeof *tasks, compare_by_plane);
}

/* Transit is the union of the transfers, wait the union of the waits outside it, and sync the
 * part of wait before the first transfer. */
static void measure_pieces(Splitter *splitter)
{
    CommOp *op = splitter->op;
    Piece *pieces = splitter->pieces.items;
    size_t count = splitter->pieces.count;
    SORT_BY(pieces, count, start);
    int64_t busy = 0;
    int64_t busy_until = op->start;
    int64_t transit_until = op->start;
    int64_t transit = 0;
    int64_t sync = UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        const Piece *piece = &pieces[i];
        int64_t start = clamp64(piece->start, op->start, op->end);
        int64_t end = min64(piece->end, op->end);
        if (piece->is_transfer) {
            if (!is_known(sync))
                sync = busy - max64(0, busy_until - start);
            transit += max64(0, end - max64(start, transit_until));
            transit_until = max64(transit_until, end);
        } else if ((float)(end - start) > op->longest_wait && piece->peer >= 0) {
            op->longest_wait = (float)(end - start);
            op->awaited = piece->peer & MAX_RANK_ID;
        }
        busy += max64(0, end - max64(start, busy_until));
        busy_until = max64(busy_until, end);
    }
    op->transit = compact(transit);
    op->wait = compact(busy - transit);
    op->sync = is_known(sync) ? compact(sync) : op->wait;
}

static void split_op(Splitter *splitter, CommTask *tasks, size_t count)
{
    note_peers(splitter, tasks, count);
    splitter->pieces.count = 0;
    splitter->unaligned = 0;
    memset(splitter->moved, 0, sizeof splitter->moved);
    bool described = false;
    for (size_t i = 0; i < count;) {
        const CommTask *task = &tasks[i];
        described |= task->kind != TASK_OTHER;
        if (rings_doorbell(task)) {
            i += add_rdma_run(splitter, task, count - i);
            continue;
        }
        if (task->link != LINK_LOCAL)
            add_transfer(splitter, task, task->end, task->bytes);
        else if (task->kind == TASK_WAIT)
            VEC_PUSH(splitter->pieces,
                     (Piece){.start = task->start, .end = task->end, .peer = task->peer});
        i++;
    }
    for (Fabric fabric = 0; fabric < FABRIC_COUNT; fabric++)
        splitter->op->moved[fabric] = compact(splitter->moved[fabric]);
    if (splitter->unaligned > 0)
        splitter->op->unaligned_percent =
            (uint32_t)ceilf(
                fminf(100, 100 * splitter->unaligned / splitter->op->moving[FABRIC_SERVER])) &
            127;
    if (described)
        measure_pieces(splitter);
}

/* Moves the timed tasks of one trace to it, ordered by op. Gives the end of each op's tasks. */
static size_t *gather_tasks(const struct Builder *builder, uint32_t index)
{
    DeviceTrace *trace = &builder->profile->traces.items[index];
    size_t *next = NEW(size_t, trace->comm.ops.count + 1);
    for (int pass = 0; pass < 2; pass++) {
        VEC_EACH (task, builder->comm_tasks) {
            const CommOrigin *origin =
                task->start && task->op != NONE ? &VEC_AT(builder->origins, task->op) : NULL;
            if (!origin || origin->trace != index)
                continue;
            if (pass == 0) {
                next[origin->position + 1]++;
            } else {
                CommTask *placed = &trace->comm_tasks.items[next[origin->position]++];
                *placed = *task;
                placed->op = origin->position;
            }
        }
        for (size_t op = 0; pass == 0 && op < trace->comm.ops.count; op++)
            next[op + 1] += next[op];
        trace->comm_tasks.count = next[trace->comm.ops.count];
        VEC_RESERVE(trace->comm_tasks, trace->comm_tasks.count + 1);
    }
    return next;
}

void split_comm_ops(struct Builder *builder)
{
    bool any_described = false;
    VEC_EACH (task, builder->comm_tasks)
        any_described |= task->op != NONE && task->kind != TASK_OTHER;
    if (!any_described)
        return;
    builder->identity.content |= HAS_COMM_TASKS;
    for (uint32_t index = 0; index < builder->profile->traces.count; index++) {
        DeviceTrace *trace = &builder->profile->traces.items[index];
        size_t *ends = gather_tasks(builder, index);
        Splitter splitter = {.platform = builder->profile->platform, .comm = &trace->comm};
        for (size_t op = 0, first = 0; op < trace->comm.ops.count; first = ends[op++]) {
            splitter.op = &trace->comm.ops.items[op];
            split_op(&splitter, trace->comm_tasks.items + first, ends[op] - first);
        }
        VEC_FREE(splitter.pieces);
        key_index_free(&splitter.links);
        free(ends);
        if (builder->profile->depth < DEPTH_HOST)
            VEC_FREE(trace->comm_tasks);
    }
}
