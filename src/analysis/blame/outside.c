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
    GroupRole role = job_op_group(job, ref)->role;
    return is_point_to_point(job_site(job, ref)->kind) || (job->stage_count > 1 && (role == ROLE_MODEL || role == ROLE_WORLD));
}

/* What the op takes on peers whose counterparts are all loaded, or UNKNOWN. */
static int64_t usual_length(const Job *job, OpRef ref)
{
    const Indices *stage = &job->stages[job->ranks.items[ref.rank].stage];
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < min_size(stage->count, PEERS_TRIED); i++) {
        const CommOp *other = counterpart_of(job, ref, stage->items[i]);
        const Match *match = other ? job_match(job, (OpRef){stage->items[i], ref.op}) : NULL;
        if (match && match->split == SPLIT_EXACT && other->bytes == job_op(job, ref)->bytes)
            least = min64(least, spans_stages(job, ref) ? other->end - other->start : match->transfer);
    }
    return least == INT64_MAX ? UNKNOWN : least;
}

static int64_t outside_wait(const Job *job, const Match *match)
{
    OpRef last = *match_members(job, match);
    if (match->split == SPLIT_EXACT || job_op_group(job, last)->presence != MEMBERS_MISSING)
        return 0;
    for (uint32_t i = 1; i < match->count; i++)
        if (op_peer_wait(job, match_members(job, match)[i]) < op_peer_wait(job, last))
            last = match_members(job, match)[i];
    const CommOp *op = job_op(job, last);
    if (match->split == SPLIT_TASKS && !spans_stages(job, last)) {
        /* The steps of a ring wait too, but none for longer than the whole transfer. */
        bool unloaded = match->late.rank == NONE && job_find_rank(job, match->absent) == NONE;
        return unloaded && op->longest_wait > (float)op->transit ? (int64_t)op->longest_wait : 0;
    }
    int64_t usual = usual_length(job, last);
    return known(usual) && op->end - op->start > usual + usual / 2 ? op->end - op->start - usual : 0;
}

bool outside_waits_find(Job *job)
{
    bool any = false;
    VEC_EACH (match, job->matches) {
        match->outside = job->missing.count ? (float)outside_wait(job, match) : 0;
        any |= match->outside > 0;
    }
    return any;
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
    if (match->outside <= 0 || spans_stages(job, ref) || job_step(job, &job->ranks.items[ref.rank], op->step)->slot == NONE)
        return;
    int64_t exposed = match->split == SPLIT_TASKS ? op_exposed_wait(job, ref) : op->exposed;
    int64_t wait = min64((int64_t)match->outside, known(exposed) ? exposed : INT64_MAX);
    const Group *group = job_op_group(job, ref);
    bool named = match->absent >= 0;
    if (!named && group->members.count - group->loaded.count > MOST_CANDIDATES)
        return;
    for (size_t i = 0; i < (named ? 1 : group->members.count); i++) {
        int32_t id = named ? match->absent : group->members.items[i];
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
        for (OpRef ref = {rank, 0}; ref.op < job->ranks.items[rank].digest->comm.ops.count; ref.op++)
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
    if (saving >= step_share(job, least_share) && saving > explained) {
        Straggler straggler = {.saving = saving, .saving_alone = saving, .rank = worst->waiter, .step = NONE, .normal_rank = NONE};
        VEC_EACH (id, job->missing)
            if (awaited[*id].most - explained > saving / 2)
                VEC_PUSH(straggler.ranks, *id);
        straggler.pattern = straggler.ranks.count > 1 ? PATTERN_RANKS : PATTERN_RANK;
        straggler.reason = intern_format("the others wait for %s, cause unknown", straggler.ranks.count > 1 ? "them" : "it");
        straggler.detail = intern("Add the missing profile to see why; it may be waiting for another rank in turn.");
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
