/* Waiting for ranks that are not in the capture. Their work cannot be replayed, so they are
 * judged by how long loaded ranks sat idle for them. */
#include "analysis/blame/blame.h"
#include "analysis/sync/sync.h"

/* One side's waits alone always add up to something, so the bar is higher than for loaded ranks. */
static const double least_share = 0.05;

enum { PEERS_TRIED = 64, MOST_CANDIDATES = 8 };

/* Waiting between stages is partly the schedule's bubble. */
static bool spans_stages(const Job *job, OpRef ref)
{
    return is_point_to_point(job_site(job, ref)->kind) ||
           group_spans_stages(job, job_op_group(job, ref));
}

/* What the op takes on peers whose counterparts are all loaded, or UNKNOWN. */
static int64_t usual_length(const Job *job, OpRef ref)
{
    const Indices *stage = &job->stages[job->ranks.items[ref.rank].stage];
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < min_size(stage->count, PEERS_TRIED); i++) {
        OpRef peer = {stage->items[i], ref.op};
        const CommOp *other = counterpart_of(job, ref, peer.rank);
        if (other && match_is_whole(job, job_match(job, peer)) &&
            other->bytes == job_op(job, ref)->bytes)
            least = min64(least, spans_stages(job, ref) ? other->end - other->start
                                                        : job_match(job, peer)->transfer);
    }
    return least == INT64_MAX ? UNKNOWN : least;
}

/* The loaded member that arrived last, if the match lacks members; else rank NONE. */
static OpRef last_of_partial(const Job *job, const Match *match)
{
    OpRef last = *match_members(job, match);
    if (match->split == SPLIT_EXACT || job_op_group(job, last)->presence != MEMBERS_MISSING ||
        (match->paired && is_point_to_point(job_site(job, last)->kind)))
        return (OpRef){NONE, NONE};
    for (uint32_t i = 1; i < match->count; i++)
        if (op_peer_wait(job, match_members(job, match)[i]) < op_peer_wait(job, last))
            last = match_members(job, match)[i];
    return last;
}

static int64_t outside_wait(const Job *job, const Match *match, float doubt)
{
    OpRef last = last_of_partial(job, match);
    if (last.rank == NONE)
        return 0;
    const CommOp *op = job_op(job, last);
    if (match->split == SPLIT_TASKS && !spans_stages(job, last)) {
        /* The steps of a ring wait too, but between transfers, and for less than all of them. */
        bool unloaded = match->late.rank == NONE && job_find_rank(job, match->absent) == NONE;
        bool for_arrival =
            op->longest_wait > (float)op->transit || (float)op->sync >= 0.9F * op->longest_wait;
        return unloaded && for_arrival ? (int64_t)op->longest_wait : 0;
    }
    int64_t usual = usual_length(job, last);
    return known(usual) ? max64(0, op->end - op->start - usual) : (int64_t)doubt;
}

bool outside_waits_find(Job *job)
{
    if (!job->missing.count)
        return false;
    float *doubts = outside_doubts(job);
    for (size_t i = 0; i < job->matches.count; i++)
        job->matches.items[i].outside = (float)outside_wait(job, &job->matches.items[i], doubts[i]);
    free(doubts);
    return true;
}

void outside_waits_fix(const Job *job, const bool *watched_replicas, Fix *fix)
{
    for (size_t i = 0; i < job->matches.count; i++) {
        const Match *match = &job->matches.items[i];
        OpRef last = last_of_partial(job, match);
        if (last.rank == NONE)
            continue;
        const CommOp *op = job_op(job, last);
        bool watched = watched_replicas[job->ranks.items[last.rank].replica] &&
                       job_op_group(job, last)->role != ROLE_WORLD;
        bool lets_go = !watched && spans_stages(job, last);
        fix->matches[i] +=
            lets_go ? (float)(op->end - op->start - max64(0, op->transit)) : match->outside;
    }
}

typedef struct {
    int64_t own;  /* the wait for it of the rank being summed */
    int64_t most; /* the longest such sum, per step */
    uint32_t waiter;
} Awaited;

static void charge(const Job *job, OpRef ref, Awaited *awaited, RankList *charged)
{
    const Match *match = job_match(job, ref);
    const CommOp *op = job_op(job, ref);
    if (match->outside <= 0 || spans_stages(job, ref) ||
        job_step(job, &job->ranks.items[ref.rank], op->step)->slot == NONE)
        return;
    int64_t exposed = match->split == SPLIT_TASKS ? op_exposed_wait(job, ref) : op->exposed;
    int64_t wait = min64((int64_t)match->outside, known(exposed) ? exposed : INT64_MAX);
    const Group *group = job_op_group(job, ref);
    RankList candidates =
        match->absent >= 0 ? (RankList){&(int32_t){match->absent}, 1, 1} : group->members;
    if (match->absent < 0 && VEC_LAST(group->members) < 0) /* it is not known who else belongs */
        candidates = job->missing;
    if (match->absent < 0 && candidates.count > group->loaded.count + MOST_CANDIDATES)
        return;
    for (size_t i = 0; i < candidates.count; i++) {
        int32_t id = candidates.items[i];
        if (!rank_list_has(&job->missing, id) || wait <= 0)
            continue;
        if (!awaited[id].own)
            VEC_PUSH(*charged, id);
        awaited[id].own += wait;
    }
}

static Awaited *sum_waits(const Job *job)
{
    Awaited *awaited = NEW(Awaited, (size_t)VEC_LAST(job->missing) + 1);
    RankList charged = {0};
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        charged.count = 0;
        for (OpRef ref = {rank, 0}; ref.op < job->ranks.items[rank].digest->comm.ops.count;
             ref.op++)
            charge(job, ref, awaited, &charged);
        VEC_EACH (id, charged) {
            int64_t per_step = awaited[*id].own / (int64_t)job->step_ids.count;
            awaited[*id].own = 0;
            if (per_step > awaited[*id].most)
                awaited[*id] = (Awaited){0, per_step, rank};
        }
    }
    VEC_FREE(charged);
    return awaited;
}

void outside_culprits_add(Job *job)
{
    Awaited *awaited = sum_waits(job);
    const Awaited *worst = awaited;
    VEC_EACH (id, job->missing)
        worst = awaited[*id].most > worst->most ? &awaited[*id] : worst;
    /* An unloaded rank that waits for a loaded culprit is late by what that culprit costs. */
    int64_t explained = 0;
    VEC_EACH (straggler, job->stragglers)
        explained += straggler->saving;
    int64_t saving = worst->most - explained;
    if (job->stage_count > 1 && saving >= step_share(job, least_share)) { /* bubbles absorb some */
        Fix fix = fix_new(job);
        for (size_t i = 0; i < job->matches.count; i++)
            fix.matches[i] = job->matches.items[i].outside;
        saving = min64(saving, replay_saving(job, &fix));
        fix_free(&fix);
    }
    if (saving >= step_share(job, least_share) && saving > explained) {
        Straggler straggler = {.saving = saving,
                               .saving_alone = saving,
                               .rank = worst->waiter,
                               .step = NONE,
                               .normal_rank = NONE};
        VEC_EACH (id, job->missing)
            if (awaited[*id].most - explained > (worst->most - explained) / 2)
                VEC_PUSH(straggler.ranks, *id);
        straggler.pattern = straggler.ranks.count > 1 ? PATTERN_RANKS : PATTERN_RANK;
        straggler.reason = intern_format("the others wait for %s, cause unknown",
                                         straggler.ranks.count > 1 ? "them" : "it");
        straggler.detail = intern(
            "Add the missing profile to see why; it may be waiting for another rank in turn.");
        VEC_PUSH(job->stragglers, straggler);
    }
    free(awaited);
}

static void add_doubts(const Job *job, uint32_t rank, float *doubts)
{
    typedef struct {
        int64_t bytes, transfer;
    } Largest;
    const Communication *comm = &job->ranks.items[rank].digest->comm;
    Largest *largest = NEW(Largest, comm->sites.count);
    for (OpRef ref = {rank, 0}; ref.op < comm->ops.count; ref.op++) {
        Largest own = {job_op(job, ref)->bytes, job_match(job, ref)->transfer};
        Largest *best = &largest[job_op(job, ref)->site];
        if (own.bytes > best->bytes || (own.bytes == best->bytes && own.transfer < best->transfer))
            *best = own;
    }
    for (OpRef ref = {rank, 0}; ref.op < comm->ops.count; ref.op++) {
        const Match *match = job_match(job, ref);
        const Largest *best = &largest[job_op(job, ref)->site];
        if (match->split == SPLIT_BOUND && best->bytes && match->transfer > 2 * best->transfer &&
            !is_point_to_point(job_site(job, ref)->kind))
            doubts[*job_match_slot(job, ref)] = (float)(match->transfer - best->transfer);
    }
    free(largest);
}

float *outside_doubts(const Job *job)
{
    float *doubts = NEW(float, job->matches.count);
    bool any = false;
    VEC_EACH (match, job->matches)
        any |= match->split == SPLIT_BOUND;
    for (uint32_t rank = 0; any && rank < job->ranks.count; rank++)
        add_doubts(job, rank, doubts);
    return doubts;
}

int64_t outside_doubted_wait(const Job *job)
{
    float *doubts = outside_doubts(job);
    int64_t most = 0;
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        int64_t sum = 0;
        for (OpRef ref = {rank, 0}; ref.op < job->ranks.items[rank].digest->comm.ops.count;
             ref.op++)
            sum += min64((int64_t)doubts[*job_match_slot(job, ref)],
                         max64(0, job_op(job, ref)->exposed));
        most = max64(most, sum / (int64_t)job->ranks.items[rank].digest->steps.count);
    }
    free(doubts);
    return most;
}
