/* Splits each exchange into waiting and transfer. Members leave together, so the shortest op
 * arrived last and its length is the transfer: this needs no shared clock. */
#include "analysis/sync/pairing.h"
#include "analysis/sync/sync.h"

/* Clocks drift during a capture, so a collective is doubted only beyond this. */
#define COLLECTIVE_ALLOWANCE (2 * MILLISECOND)

static int64_t aligned_start(const Job *job, OpRef ref)
{
    return job_aligned(job, ref.rank, job_op(job, ref)->start);
}

static int64_t aligned_end(const Job *job, OpRef ref)
{
    return job_aligned(job, ref.rank, job_op(job, ref)->end);
}

static bool synchronises(CommKind kind)
{
    return kind == COMM_ALL_REDUCE || kind == COMM_ALL_GATHER || kind == COMM_REDUCE_SCATTER;
}

/* Takes the shortest member as the last arriver. False if the members cannot have left together:
 * one ended before that one began, or is another kind of op. */
static bool find_last_arriver(const Job *job, Match *match)
{
    const OpRef *members = match_members(job, match);
    CommKind kind = job_site(job, members[0])->kind;
    OpRef first_out = members[0];
    int64_t first_end = INT64_MAX;
    int64_t last_start = INT64_MIN;
    match->transfer = INT64_MAX;
    for (const OpRef *member = members; member < members + match->count; member++) {
        const CommOp *op = job_op(job, *member);
        if (member > members && !kinds_fit(kind, job_site(job, *member)->kind))
            return false;
        if (op->end - op->start < match->transfer) {
            match->transfer = op->end - op->start;
            match->late = *member;
        }
        if (job->ranks.items[member->rank].clock != job->ranks.items[members->rank].clock)
            continue;
        last_start = max64(last_start, job_aligned(job, member->rank, op->start));
        if (job_aligned(job, member->rank, op->end) < first_end) {
            first_end = job_aligned(job, member->rank, op->end);
            first_out = *member;
        }
    }
    return last_start - first_end <= clock_tolerance(job, first_out.rank, match->late.rank) +
                                         (synchronises(kind) ? COLLECTIVE_ALLOWANCE : 0);
}

/* Gives each member a match of its own. A collective that must synchronise was matched wrongly.
 * In any other exchange, an op waited for the last one that began before it ended. */
static void dissolve(Job *job, size_t index)
{
    Match whole = job->matches.items[index];
    SortKey *starts = NEW(SortKey, whole.count);
    for (uint32_t i = 0; i < whole.count; i++)
        starts[i] =
            (SortKey){aligned_start(job, job->members.items[whole.first + i]), whole.first + i};
    sort_keys(starts, whole.count);
    for (uint32_t i = 0; i < whole.count; i++) {
        OpRef ref = job->members.items[whole.first + i];
        CommKind kind = job_site(job, ref)->kind;
        Match alone = {.first = whole.first + i,
                       .count = 1,
                       .late.rank = NONE,
                       .absent = -1,
                       .paired = !synchronises(kind)};
        size_t begun = FIRST_FROM(starts, whole.count, key, aligned_end(job, ref));
        if (begun && starts[begun - 1].index == alone.first)
            begun--;
        if (alone.paired && begun && kind != COMM_SEND)
            alone.late = job->members.items[starts[begun - 1].index];
        if (i) {
            *job_match_slot(job, ref) = (uint32_t)job->matches.count;
            VEC_PUSH(job->matches, alone);
        } else {
            job->matches.items[index] = alone;
        }
    }
    free(starts);
}

/* With members missing, the last loaded arriver's own tasks say whether it waited too. */
static void split_by_tasks(const Job *job, Match *match, const Group *group)
{
    const CommOp *op = job_op(job, match->late);
    if (!known(op->wait) || (!op->wait && !op->transit)) {
        match->split = SPLIT_BOUND;
        return;
    }
    match->split = SPLIT_TASKS;
    int32_t awaited = member_id(group, op->awaited);
    bool among_members = false;
    for (uint32_t i = 0; i < match->count; i++)
        among_members |= job->ranks.items[match_members(job, match)[i].rank].id == awaited;
    if (!among_members) {
        match->transfer = max64(0, match->transfer - op->wait);
        match->absent = awaited;
        match->late.rank = NONE;
    }
}

static void split_match(const Job *job, Match *match)
{
    OpRef own = *match_members(job, match);
    const Group *group = job_op_group(job, own);
    if (match->count == 1) {
        int64_t released = match->late.rank == NONE ? UNKNOWN : aligned_start(job, match->late);
        match->transfer = aligned_end(job, own) -
                          min64(aligned_end(job, own), max64(aligned_start(job, own), released));
        if (match->late.rank == NONE)
            match->late = own;
    }
    if (is_point_to_point(job_site(job, own)->kind) || match->count == 1) {
        if (!match->paired && (group->members.count != 1 || group->presence != MEMBERS_LOADED))
            split_by_tasks(job, match, group);
    } else if (match->count < group->loaded.count || group->presence != MEMBERS_LOADED) {
        split_by_tasks(job, match, group);
    }
}

int64_t op_exposed_wait(const Job *job, OpRef ref)
{
    /* The wait comes first and the transfer last, and so does whatever holds the rank. */
    const CommOp *op = job_op(job, ref);
    int64_t wait = op_peer_wait(job, ref);
    int64_t transfer = op->end - op->start - wait;
    return known(op->exposed)
               ? clamp64(op->exposed - min64(transfer, op->end - op->held_from), 0, wait)
               : UNKNOWN;
}

int32_t op_waited_for(const Job *job, OpRef ref)
{
    const Match *match = job_match(job, ref);
    if (!op_peer_wait(job, ref) || match->late.rank == ref.rank)
        return -1;
    return match->late.rank == NONE ? match->absent : job->ranks.items[match->late.rank].id;
}

OpRef op_follow_wait(const Job *job, OpRef ref, OpRef *waiter)
{
    *waiter = ref;
    if (!op_peer_wait(job, ref)) {
        const Group *group = job_op_group(job, ref);
        for (OpRef earlier = ref; earlier.op-- && job_op_group(job, earlier) != group;)
            if (op_peer_wait(job, earlier) > op_peer_wait(job, *waiter))
                *waiter = earlier;
    }
    return op_waited_for(job, *waiter) < 0 ? (OpRef){NONE, NONE} : job_match(job, *waiter)->late;
}

static void total_rank(void *context, size_t index)
{
    const Job *job = context;
    Rank *rank = &job->ranks.items[index];
    const Digest *digest = rank->digest;
    for (size_t i = 0; i < digest->steps.count; i++) {
        int64_t *figure = job_step(job, rank, i)->time.of;
        if ((digest->identity.content & (HAS_OPS | HAS_COMM)) || !figure[FIGURE_COMMUNICATION])
            figure[FIGURE_PEER_WAIT] = figure[FIGURE_TRANSFER] = 0;
        if (known(figure[FIGURE_EXPOSED]))
            figure[FIGURE_EXPOSED_WAIT] = figure[FIGURE_PEER_WAIT];
    }
    for (OpRef ref = {(uint32_t)index, 0}; ref.op < digest->comm.ops.count; ref.op++) {
        const CommOp *op = job_op(job, ref);
        int64_t *figure = job_step(job, rank, op->step)->time.of;
        int64_t wait = op_peer_wait(job, ref);
        rank->waits_are_bounds |= job_match(job, ref)->split == SPLIT_BOUND;
        figure[FIGURE_PEER_WAIT] += wait;
        figure[FIGURE_TRANSFER] += op->end - op->start - wait;
        add_known(&figure[FIGURE_EXPOSED_WAIT], op_exposed_wait(job, ref));
    }
}

static bool has_loaded_counterpart(const Job *job, OpRef ref)
{
    int32_t peer = is_point_to_point(job_site(job, ref)->kind) ? op_peer(job, ref) : -1;
    return job_op_group(job, ref)->loaded.count > 1 &&
           (peer < 0 || job_find_rank(job, peer) != NONE);
}

void waits_split(Job *job)
{
    int64_t paired = 0;
    int64_t expected = 0;
    for (size_t i = 0; i < job->matches.count; i++) {
        if (job->matches.items[i].count > 1 && !find_last_arriver(job, &job->matches.items[i]))
            dissolve(job, i);
        Match *match = &job->matches.items[i];
        split_match(job, match);
        paired += match->paired ? match->count : 0;
        expected += match->paired || has_loaded_counterpart(job, *match_members(job, match))
                        ? match->count
                        : 0;
    }
    job->matched_share = ratio_of(paired, expected);
    parallel_for(job->ranks.count, total_rank, job);
}
