/* Transfers that are slow with nobody late, and the ranks whose links they use. */
#include "analysis/blame/suspect.h"
#include "analysis/blame/thresholds.h"
#include "analysis/job/links.h"
#include "analysis/job/phases.h"
#include "base/key_index.h"
#include "base/union_find.h"

#include <math.h>

/* Smaller messages measure latency, not speed. */
enum { LARGE_MESSAGE = 1 << 20 };

typedef struct {
    int64_t usual;  /* what its transfer should take; UNKNOWN unless it is slow */
    bool is_proven; /* else it is only slower than one would expect */
} Judgement;

typedef struct {
    const Job *job;
    Judgement *judgements; /* per route */
    bool *slow_groups;
    Suspect suspect;
    uint32_t worst; /* a route, or NONE */
} Network;

static OpRef route_op(const Job *job, const Route *route)
{
    return *exchange_members(job, &job->exchanges.items[route->example]);
}

static size_t route_group(const Job *job, const Route *route)
{
    return (size_t)(job_op_group(job, route_op(job, route)) - job->groups.items);
}

static int64_t mean_transfer(const Route *route)
{
    return route->total / route->count;
}

/* What each link of a route must carry in one exchange. */
static double bytes_on_a_link(const Job *job, const Route *route)
{
    double members = job->exchanges.items[route->example].count;
    switch (job_op_class(job, route_op(job, route))->kind) {
    case COMM_ALL_REDUCE: return (double)route->bytes * 2 * (members - 1) / members;
    case COMM_ALL_GATHER:
    case COMM_REDUCE_SCATTER: return (double)route->bytes * (members - 1);
    default: return (double)route->bytes;
    }
}

/* The typical transfer decides, since a member that leaves late lengthens one now and then. Spikes
 * count once they outweigh all the rest. */
static bool is_slower(const Route *route, int64_t usual, double factor)
{
    return ratio_of(route->typical, usual) > factor ||
           ratio_of(mean_transfer(route), usual) > factor * UNLIKE_FACTOR;
}

/* A route with no like is slow for sure if it has spikes, or if it crosses hosts and is far slower
 * than inside one. Else only a plausible speed can be asked of it. */
static Judgement judge_alone(const Job *job, const Route *route)
{
    if (is_slower(route, route->typical, SLOW_FACTOR))
        return (Judgement){.usual = route->typical, .is_proven = true};
    if (route->bytes < LARGE_MESSAGE)
        return (Judgement){.usual = UNKNOWN};
    if (is_known(route->in_host) && is_slower(route, LIKE_FACTOR * route->in_host, UNLIKE_FACTOR))
        return (Judgement){.usual = LIKE_FACTOR * route->in_host, .is_proven = true};
    int64_t plausible = rounded(bytes_on_a_link(job, route) / PLAUSIBLE_SPEED);
    return (Judgement){.usual = route->typical > plausible ? plausible : UNKNOWN};
}

/* `order` lists the routes of one likeness. The gradients of two stages are not the same tensors
 * and do not travel at the same moment, so between stages only a wide gap proves anything, unless
 * all the others agree closely. */
static void judge_likeness(Network *network, const SortKey *order, size_t count)
{
    const Job *job = network->job;
    Readings all = {0};
    Readings *by_stage = NEW(Readings, job->stage_count);
    for (size_t i = 0; i < count; i++) {
        const Route *route = &job->routes.items[order[i].index];
        Reading reading = {(int64_t)i, route->typical};
        VEC_PUSH(all, reading);
        VEC_PUSH(by_stage[job->ranks.items[route_op(job, route).rank].stage], reading);
    }
    int64_t usual = baseline_of(&all).usual;
    size_t agreeing = 0;
    for (size_t i = 0; i < count; i++)
        agreeing +=
            ratio_of(abs64(job->routes.items[order[i].index].typical - usual), usual) < ROUGH_SHARE;
    int64_t *in_stage = NEW(int64_t, job->stage_count);
    for (size_t stage = 0; stage < job->stage_count; stage++) {
        in_stage[stage] = baseline_of(&by_stage[stage]).usual;
        VEC_FREE(by_stage[stage]);
    }
    for (size_t i = 0; i < count; i++) {
        const Route *route = &job->routes.items[order[i].index];
        OpRef op = route_op(job, route);
        Judgement judgement = {
            .usual = is_slower(route, usual, SLOW_FACTOR) ? usual : UNKNOWN,
            .is_proven =
                job_op_group(job, op)->role != ROLE_DP ||
                is_slower(route, usual,
                          agreeing > 1 && agreeing + 1 == count ? SLOW_FACTOR : UNLIKE_FACTOR) ||
                is_slower(route, in_stage[job->ranks.items[op.rank].stage], SLOW_FACTOR)};
        judgement = count == 1 ? judge_alone(job, route) : judgement;
        judgement.is_proven &= !job_op_class(job, op)->uneven;
        network->judgements[order[i].index] = judgement;
    }
    free(in_stage);
    free(by_stage);
    VEC_FREE(all);
}

static int64_t route_excess(const Network *network, size_t index)
{
    const Route *route = &network->job->routes.items[index];
    const Judgement *judgement = &network->judgements[index];
    return is_known(judgement->usual) && judgement->is_proven
               ? route->total - judgement->usual * route->count
               : 0;
}

static void judge_routes(Network *network)
{
    const Job *job = network->job;
    size_t count = job->routes.count;
    SortKey *order = NEW(SortKey, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (SortKey){job->routes.items[i].route_class, i};
    sort_keys(order, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        end = FIRST_FROM(order, count, key, order[first].key + 1);
        judge_likeness(network, order + first, end - first);
    }
    free(order);
    int64_t *by_group = NEW(int64_t, job->groups.count);
    for (size_t i = 0; i < count; i++)
        by_group[route_group(job, &job->routes.items[i])] +=
            route_excess(network, i) / (int64_t)job->step_ids.count;
    for (uint32_t i = 0; i < count; i++) {
        size_t group = route_group(job, &job->routes.items[i]);
        network->slow_groups[group] = by_group[group] >= step_share(job, CANDIDATE_SHARE);
        if (!network->slow_groups[group] && network->judgements[i].is_proven)
            network->judgements[i].usual = UNKNOWN;
        if (route_excess(network, i) >
            (network->worst == NONE ? 0 : route_excess(network, network->worst)))
            network->worst = i;
    }
    free(by_group);
}

static double slowness(const LinkUse *use)
{
    return use->usual / link_speed(use);
}

/* Keeps the slow links that cost something, and fixes those whose routes proved nothing. The rest
 * of a ring is slowed by its slowest link, so only the slowest of a group are kept. */
static void judge_links(Network *network, LinkUses *links)
{
    const Job *job = network->job;
    double min = (double)step_share(job, CANDIDATE_SHARE) * (double)job->step_ids.count;
    size_t kept = 0;
    double *worst = NEW(double, job->groups.count);
    /* An RDMA time includes the wait for the ring. One slow link inside a host explains those. */
    struct {
        size_t all, slow;
    } *inner = xcalloc(job->groups.count, sizeof *inner);
    VEC_EACH (use, *links) {
        inner[use->group].all += use->link != LINK_RDMA;
        inner[use->group].slow += use->link != LINK_RDMA && link_is_slow(use);
    }
    VEC_EACH (use, *links) {
        size_t slow = inner[use->group].slow;
        if (use->link == LINK_RDMA && slow && slow <= 2 && slow < inner[use->group].all)
            use->usual = NAN;
        worst[use->group] = fmax(worst[use->group], slowness(use));
    }
    free(inner);
    VEC_EACH (use, *links) {
        const Group *group = &job->groups.items[use->group];
        /* A member that is not seen may have been late, which holds the ring up too. */
        if (!link_is_slow(use) ||
            (slowness(use) < UNLIKE_FACTOR &&
             (group->presence != MEMBERS_LOADED || group_has_losses(job, group))))
            continue;
        if (slowness(use) - 1 < MOST_SHARE * (worst[use->group] - 1) ||
            (double)(use->time - use->early) - (double)use->bytes / use->usual < min)
            continue;
        if (!network->slow_groups[use->group])
            link_fix(job, use, network->suspect.transfers);
        links->items[kept++] = *use;
    }
    links->count = kept;
    free(worst);
}

/* Names the ends of the slow links; or only the rank that several of them share. */
static void locate_by_links(const Job *job, const LinkUses *links, Straggler *culprit)
{
    const LinkUse *worst = links->items;
    VEC_EACH (use, *links) {
        VEC_PUSH(culprit->ranks, job->ranks.items[use->rank].id);
        if (use->peer >= 0)
            VEC_PUSH(culprit->ranks, use->peer);
        worst = use->time > worst->time ? use : worst;
    }
    rank_list_normalise(&culprit->ranks);
    int32_t ends[] = {job->ranks.items[worst->rank].id, worst->peer};
    for (size_t i = 0; culprit->ranks.count > 2 && i < COUNT_OF(ends); i++) {
        bool shared = true;
        VEC_EACH (use, *links)
            shared &= job->ranks.items[use->rank].id == ends[i] || use->peer == ends[i];
        if (shared) {
            culprit->ranks.items[0] = ends[i];
            culprit->ranks.count = 1;
        }
    }
    culprit->rank = worst->rank;
    culprit->proof = PROOF_LINKS;
    culprit->reason =
        intern_format("%s transfers run at %.1f GB/s, but similar links reach %.1f",
                      job_platform(job)->words.links[worst->link], link_speed(worst), worst->usual);
}

/* Without link data: the ranks that overlapping slow routes all share, or else all of theirs. */
static void locate_by_routes(const Network *network, Straggler *culprit)
{
    const Job *job = network->job;
    size_t count = job->ranks.count;
    uint32_t *sets = sets_new(count);
    uint32_t *routes_of = NEW(uint32_t, count);
    uint32_t *max = NEW(uint32_t, count); /* per set */
    for (size_t index = 0; index < job->routes.count; index++) {
        const Exchange *exchange = &job->exchanges.items[job->routes.items[index].example];
        const OpRef *members = exchange_members(job, exchange);
        bool matters =
            route_excess(network, index) * SPREADS >= route_excess(network, network->worst);
        for (uint32_t i = 0; matters && i < exchange->count + exchange->partners; i++) {
            sets_join(sets, members->rank, members[i].rank);
            routes_of[members[i].rank]++;
        }
    }
    for (uint32_t rank = 0; rank < count; rank++)
        max[sets_root(sets, rank)] = (uint32_t)max64(max[sets_root(sets, rank)], routes_of[rank]);
    for (uint32_t rank = 0; rank < count; rank++)
        if (routes_of[rank] && routes_of[rank] == max[sets_root(sets, rank)])
            VEC_PUSH(culprit->ranks, job->ranks.items[rank].id);
    free(sets);
    free(routes_of);
    free(max);
    const Route *worst = &job->routes.items[network->worst];
    culprit->rank = route_op(job, worst).rank;
    culprit->proof = PROOF_GROUPS;
    culprit->reason =
        intern_format("transfers take %.1fx as long as similar ones, although no rank is late",
                      ratio_of(mean_transfer(worst), network->judgements[network->worst].usual));
    if (culprit->ranks.count > 2 && !job_has(job, HAS_COMM_TASKS) &&
        job_platform(job)->words.detailed_level)
        culprit->detail = intern_format("A %s capture would name the two ends of the link.",
                                        job_platform(job)->words.detailed_level);
}

/* `judged` marks the groups whose links could be compared with others. */
static void note_transfers(Network *network, const bool *judged, float *doubtful)
{
    const Job *job = network->job;
    for (size_t i = 0; i < job->exchanges.count; i++) {
        const Exchange *exchange = &job->exchanges.items[i];
        const Judgement *judgement =
            exchange->route == NONE ? NULL : &network->judgements[exchange->route];
        if (!judgement || !is_known(judgement->usual))
            continue;
        float excess = (float)max64(0, exchange->transfer - judgement->usual);
        if (judgement->is_proven)
            network->suspect.transfers[i] = excess;
        else if (!judged[route_group(job, &job->routes.items[exchange->route])])
            doubtful[i] = excess;
    }
}

LinkUses suspect_of_network(const Job *job, Suspects *suspects, float *doubtful)
{
    Network network = {.job = job,
                       .judgements = NEW(Judgement, job->routes.count),
                       .slow_groups = NEW(bool, job->groups.count),
                       .suspect = suspect_new(job),
                       .worst = NONE};
    Suspect *suspect = &network.suspect;
    suspect->transfers = NEW(float, job->exchanges.count);
    suspect->culprit.cause = CAUSE_NETWORK;
    suspect->culprit.pattern = PATTERN_LINK;
    judge_routes(&network);
    LinkUses links = links_measure(job, NULL);
    bool *judged = NEW(bool, job->groups.count);
    size_t in_slow_groups = 0;
    VEC_EACH (use, links) {
        in_slow_groups += network.slow_groups[use->group];
        judged[use->group] |= !isnan(use->usual);
    }
    note_transfers(&network, judged, doubtful);
    judge_links(&network, &links);
    for (size_t i = 0; i < job->exchanges.count; i++) {
        if (suspect->transfers[i] > 0) {
            suspect->amounts[job->exchanges.items[i].step_index] += (int64_t)suspect->transfers[i];
            suspect->bound += (int64_t)suspect->transfers[i] / (int64_t)job->step_ids.count;
        }
    }
    /* If every link of the slow groups is slow, the links say no more than the groups do. */
    if (links.count && (network.worst == NONE || links.count < in_slow_groups || links.count <= 2))
        locate_by_links(job, &links, &suspect->culprit);
    else if (network.worst != NONE)
        locate_by_routes(&network, &suspect->culprit);
    if (suspect->culprit.ranks.count && suspect->bound >= step_share(job, NAMED_SHARE))
        VEC_PUSH(*suspects, *suspect);
    else
        suspect_free(suspect);
    free(judged);
    free(network.judgements);
    free(network.slow_groups);
    VEC_TRIM(links);
    return links;
}
