#include "analysis/blame/links.h"

#include "analysis/sync/pairing.h"
#include "base/key_index.h"

#include <math.h>

/* Smaller transfers measure latency, not bandwidth. */
enum { LEAST_TRANSFER_BYTES = 64 << 10, LEAST_LINKS = 3 };

static void add_rank_links(const Job *job, uint32_t index, const Selection *steps, LinkUses *uses)
{
    const Rank *rank = &job->ranks.items[index];
    size_t before = uses->count;
    KeyIndex keys = {0};
    VEC_EACH (total, rank->digest->comm.links) {
        if (job_step(job, rank, total->step)->slot == NONE ||
            !selection_has(steps, rank->digest->steps.items[total->step].step.id))
            continue;
        const Group *group = job_group(job, index, total->group);
        LinkUse key = {index, (uint32_t)(group - job->groups.items), member_id(group, total->peer),
                       total->link, .usual = NAN};
        size_t at = before + key_index_add(&keys, &key, offsetof(LinkUse, bytes));
        if (at == uses->count)
            VEC_PUSH(*uses, key);
        uses->items[at].bytes += total->bytes;
        uses->items[at].time += total->time;
        uses->items[at].transfers += total->transfers;
    }
    key_index_free(&keys);
}

/* Links are alike if they have one type and carry messages within a factor of two. A collective
 * moves at the pace of its slowest hop, so those that also use the network are a class apart. */
static int64_t class_of(const LinkUse *use, bool paced_by_network)
{
    int64_t size = use->bytes / max64(1, use->transfers);
    return size < LEAST_TRANSFER_BYTES || use->time <= 0
               ? -1
               : ((int64_t)use->link * 2 + paced_by_network) * 64 + ilogb((double)size);
}

LinkUses links_measure(const Job *job, const Selection *steps)
{
    enum { SPEED_SCALE = 1000000 };
    LinkUses uses = {0};
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        add_rank_links(job, rank, steps, &uses);
    SortKey *order = NEW(SortKey, uses.count);
    int64_t *speeds = NEW(int64_t, uses.count);
    bool *networked = NEW(bool, job->groups.count);
    VEC_EACH (use, uses)
        networked[use->group] |=
            use->link == LINK_RDMA && job->groups.items[use->group].role != ROLE_PP;
    for (size_t i = 0; i < uses.count; i++) {
        const LinkUse *use = &uses.items[i];
        order[i] = (SortKey){class_of(use, use->link != LINK_RDMA && networked[use->group]), i};
    }
    free(networked);
    sort_keys(order, uses.count);
    for (size_t first = FIRST_FROM(order, uses.count, key, 0), count = 0; first < uses.count;
         first += count) {
        for (count = 0; first + count < uses.count && order[first + count].key == order[first].key;
             count++)
            speeds[count] =
                rounded(link_speed(&uses.items[order[first + count].index]) * SPEED_SCALE);
        double usual = (double)select_nth(speeds, count, count / 2) / SPEED_SCALE;
        for (size_t i = 0; count >= LEAST_LINKS && i < count; i++)
            uses.items[order[first + i].index].usual = usual;
    }
    free(order);
    free(speeds);
    return uses;
}

static bool uses_link(const Job *job, const LinkUse *use, OpRef ref)
{
    const CommOp *op = job_op(job, ref);
    return job_op_group(job, ref) == &job->groups.items[use->group] &&
           job_step(job, &job->ranks.items[ref.rank], op->step)->slot != NONE &&
           op->moved[fabric_of(use->link)] > 0 &&
           (op->peer == PEER_SEVERAL || op_peer(job, ref) == use->peer);
}

int64_t link_fix(const Job *job, const LinkUse *use, float *gains)
{
    size_t count = job->ranks.items[use->rank].digest->comm.ops.count;
    int64_t transfers = 0;
    for (OpRef ref = {use->rank, 0}; ref.op < count; ref.op++)
        transfers += uses_link(job, use, ref) ? job_match(job, ref)->transfer : 0;
    double share = (1 - link_speed(use) / use->usual) * fmin(1, ratio_of(use->time, transfers));
    for (OpRef ref = {use->rank, 0}; ref.op < count; ref.op++) {
        float *gain = &gains[*job_match_slot(job, ref)];
        if (uses_link(job, use, ref))
            *gain = fmaxf(*gain, (float)(share * (double)job_match(job, ref)->transfer));
    }
    return rounded(share * (double)transfers);
}
