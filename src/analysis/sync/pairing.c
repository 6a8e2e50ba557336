#include "analysis/sync/pairing.h"

#include "analysis/sync/sync.h"

int32_t op_peer(const Job *job, OpRef ref)
{
    const Group *group = job_op_group(job, ref);
    const CommOp *op = job_op(job, ref);
    if (op->peer == PEER_UNKNOWN && group->members.count == 2)
        return member_id(group, group->members.items[0] == job->ranks.items[ref.rank].id);
    return member_id(group, op->peer);
}

static void add_pair(Job *job, OpRef a, OpRef b)
{
    VEC_PUSH(job->members, a);
    VEC_PUSH(job->members, b);
    match_add(job, 2)->paired = true;
}

static bool is_matched(const Job *job, OpRef ref)
{
    return *job_match_slot(job, ref) != NONE;
}

/* Replaces `chosen` by a member's ops of one kind that go to one peer. False if some op of the
 * member has no single peer, since counting is then unsafe. */
static bool choose_ops(const Job *job, const Sequence *member, int32_t peer, CommKind kind,
                       Sequence *chosen)
{
    chosen->rank = member->rank;
    chosen->ops.count = 0;
    VEC_EACH (numbered, member->ops) {
        OpRef ref = {member->rank, numbered->op};
        if (job_site(job, ref)->kind != kind)
            continue;
        if (job_op(job, ref)->peer == PEER_SEVERAL)
            return false;
        if (op_peer(job, ref) == peer)
            VEC_PUSH(chosen->ops, *numbered);
    }
    sequence_number_by_position(chosen);
    return chosen->ops.count;
}

static void pair_sequences(Job *job, const Sequence *first, const Sequence *second,
                           ClockLinks *links)
{
    Alignment alignment = sequence_align(job, first, second);
    bool together = alignment.samples && alignment.error < 250 * MICROSECOND;
    if (!together && first->ops.count != second->ops.count)
        return;
    /* A buffered send ends before its receive, and then only the order can be trusted. */
    if (together)
        clock_links_add(links, first->rank, second->rank, &alignment);
    else
        alignment.shift = 0;
    for (int64_t i = max64(0, -alignment.shift);
         i < (int64_t)first->ops.count && i + alignment.shift < (int64_t)second->ops.count; i++)
        add_pair(job, (OpRef){first->rank, first->ops.items[i].op},
                 (OpRef){second->rank, second->ops.items[i + alignment.shift].op});
}

static const Sequence *member_with_id(const Job *job, const Group *group, const Sequence *members,
                                      int32_t id)
{
    uint32_t rank = job_find_rank(job, id);
    for (size_t i = 0; i < group->loaded.count; i++)
        if (members[i].rank == rank)
            return &members[i];
    return NULL;
}

void pair_by_order(Job *job, const Group *group, const Sequence *members, ClockLinks *links)
{
    static const CommKind sides[][2] = {{COMM_SEND, COMM_RECEIVE},
                                        {COMM_RECEIVE, COMM_SEND},
                                        {COMM_SEND_RECEIVE, COMM_SEND_RECEIVE}};
    Sequence first = {0};
    Sequence second = {0};
    RankList peers = {0};
    for (const Sequence *member = members; member < members + group->loaded.count; member++) {
        int32_t id = job->ranks.items[member->rank].id;
        peers.count = 0;
        VEC_EACH (numbered, member->ops) {
            int32_t peer = op_peer(job, (OpRef){member->rank, numbered->op});
            if (peer > id && (!peers.count || VEC_LAST(peers) != peer))
                VEC_PUSH(peers, peer);
        }
        rank_list_normalise(&peers);
        VEC_EACH (peer, peers) {
            const Sequence *other = member_with_id(job, group, members, *peer);
            bool is_first_device = job_find_rank(job, id) == member->rank;
            for (size_t i = 0; other && is_first_device && i < COUNT_OF(sides); i++)
                if (choose_ops(job, member, *peer, sides[i][0], &first) &&
                    choose_ops(job, other, id, sides[i][1], &second))
                    pair_sequences(job, &first, &second, links);
        }
    }
    VEC_FREE(first.ops);
    VEC_FREE(second.ops);
    VEC_FREE(peers);
}

void link_by_vote(const Job *job, const Group *group, const Sequence *members, ClockLinks *links)
{
    for (size_t i = 1; i < group->loaded.count; i++) {
        uint32_t from = members[i - 1].rank;
        uint32_t to = members[i].rank;
        if (job->ranks.items[from].clock != job->ranks.items[to].clock) {
            Alignment alignment = sequence_vote(job, &members[i - 1], &members[i]);
            clock_links_add(links, from, to, &alignment);
        }
    }
}

typedef struct {
    int64_t start, end; /* aligned */
    OpRef ref;
    size_t member;
} Ending;

static bool may_meet(const Job *job, const Group *group, const Ending *a, const Ending *b)
{
    const Rank *one = &job->ranks.items[a->ref.rank];
    const Rank *other = &job->ranks.items[b->ref.rank];
    if (one == other || one->clock != other->clock ||
        !kinds_fit(job_site(job, a->ref)->kind, job_site(job, b->ref)->kind))
        return false;
    int32_t peer = op_peer(job, a->ref);
    int32_t other_peer = op_peer(job, b->ref);
    if (peer >= 0 || other_peer >= 0)
        return (peer < 0 || peer == other->id) && (other_peer < 0 || other_peer == one->id);
    /* Stages talk to their neighbours, and the last to the first when they are interleaved. */
    size_t apart = a->member > b->member ? a->member - b->member : b->member - a->member;
    return apart == 1 || apart == group->loaded.count - 1;
}

/* Pairs ends that are at most `reach` apart, or within the clocks' tolerance if that is UNKNOWN. */
static void pair_endings(Job *job, const Group *group, const Ending *endings, size_t count,
                         int64_t reach)
{
    enum { LOOK_AHEAD = 16 };
    for (size_t i = 0; i < count; i++) {
        const Ending *own = &endings[i];
        for (size_t j = i + 1; j < min_size(count, i + LOOK_AHEAD) && !is_matched(job, own->ref);
             j++) {
            int64_t allowed =
                known(reach) ? reach : clock_tolerance(job, own->ref.rank, endings[j].ref.rank);
            if (endings[j].end - own->end <= allowed && !is_matched(job, endings[j].ref) &&
                may_meet(job, group, own, &endings[j]))
                add_pair(job, own->ref, endings[j].ref);
        }
    }
}

/* A batch with two peers ends with the later of them. The other's op ends inside the batch, and
 * was released by its start. */
static void attach_to_batches(Job *job, const Group *group, const Ending *endings, size_t count)
{
    enum { LOOK_AHEAD = 64 };
    for (size_t i = 0; i < count; i++) {
        const Ending *own = &endings[i];
        const Ending *batch = NULL;
        for (size_t j = i + 1; !is_matched(job, own->ref) && j < min_size(count, i + LOOK_AHEAD);
             j++) {
            const Ending *other = &endings[j];
            if (job_site(job, other->ref)->kind == COMM_SEND_RECEIVE && other->start < own->end &&
                (!batch || other->start > batch->start) && may_meet(job, group, own, other))
                batch = other;
        }
        if (batch) {
            VEC_PUSH(job->members, own->ref);
            Match *match = match_add(job, 1);
            match->late = batch->ref;
            match->paired = true;
        }
    }
}

void pair_by_time(Job *job, const Group *group, const Sequence *members)
{
    VEC(Ending) endings = {0};
    for (size_t i = 0; i < group->loaded.count; i++) {
        VEC_EACH (numbered, members[i].ops) {
            OpRef ref = {members[i].rank, numbered->op};
            const CommOp *op = job_op(job, ref);
            if (!is_matched(job, ref))
                VEC_PUSH(endings, (Ending){job_aligned(job, ref.rank, op->start),
                                           job_aligned(job, ref.rank, op->end), ref, i});
        }
    }
    VEC_SORT_BY(endings, end);
    /* The closest ends first: other stages may finish an exchange of their own at nearly that time.
     */
    pair_endings(job, group, endings.items, endings.count, 25 * MICROSECOND);
    pair_endings(job, group, endings.items, endings.count, UNKNOWN);
    attach_to_batches(job, group, endings.items, endings.count);
    VEC_FREE(endings);
}
