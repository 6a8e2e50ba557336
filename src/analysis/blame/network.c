/* Transfers that are slow with nobody late, and the ranks whose links they use. */
#include "analysis/blame/blame.h"
#include "analysis/blame/links.h"
#include "base/key_index.h"
#include "base/union_find.h"

#include <math.h>

static const double slow_factor = 1.3;

/* Exchanges of one kind and size, among as many ranks on as many hosts, should take as long. */
typedef struct {
    int64_t bytes;
    uint32_t kind, members, hosts, uses_network;
} Likeness;

/* The exchanges of one likeness among one set of ranks. */
typedef struct {
    Likeness likeness;
    uint32_t group, first_rank, last_rank, unused;
} RouteKey;

typedef struct {
    RouteKey key;
    int64_t class;    /* numbers the likeness */
    uint32_t example; /* a match */
    int64_t count, total, least;
    int64_t usual; /* transfer time of its class; UNKNOWN unless this route is slow */
} Route;

typedef struct {
    const Job *job;
    KeyIndex keys, classes;
    VEC(Route) routes;
    uint32_t *route_of;   /* per match, or NONE */
    uint32_t *host_spans; /* per group */
    bool *slow_groups;
    Suspect suspect;
    double worst_factor;
    int64_t worst_excess;
} Network;

static uint32_t *count_hosts(const Job *job)
{
    uint32_t *spans = NEW(uint32_t, job->groups.count);
    uint32_t *last_group = NEW(uint32_t, job->hosts.count);
    for (uint32_t group = 0; group < job->groups.count; group++) {
        VEC_EACH (rank, job->groups.items[group].loaded) {
            uint32_t *seen = &last_group[job->ranks.items[*rank].host];
            spans[group] += *seen != group + 1;
            *seen = group + 1;
        }
    }
    free(last_group);
    return spans;
}

/* False if the match's transfer may hold a wait, or its size is unknown. */
static bool route_key(const Network *network, const Match *match, RouteKey *key)
{
    const Job *job = network->job;
    if (match->count < 2 || !match_is_whole(job, match))
        return false;
    OpRef first = match_members(job, match)[0];
    OpRef last = match_members(job, match)[match->count - 1];
    const CommOp *op = job_op(job, first);
    CommKind kind = job_site(job, first)->kind;
    uint32_t group = (uint32_t)(job_op_group(job, first) - job->groups.items);
    bool pair = is_point_to_point(kind);
    uint32_t hosts =
        pair ? 1U + (job->ranks.items[first.rank].host != job->ranks.items[last.rank].host)
             : network->host_spans[group];
    int64_t bytes = max64(message_size(op), message_size(job_op(job, last)));
    bool uses_network =
        hosts > 1 || op->moved[FABRIC_NETWORK] || job_op(job, last)->moved[FABRIC_NETWORK];
    *key = (RouteKey){
        {bytes, kind == COMM_RECEIVE ? COMM_SEND : kind, match->count, hosts, uses_network},
        group,
        (uint32_t)min64(first.rank, last.rank),
        (uint32_t)max64(first.rank, last.rank),
        0};
    /* The sizes of an all-to-all differ by member, and its count tells only one. */
    return (bytes > 0 || pair) && kind != COMM_ALL_TO_ALL &&
           job_step(job, &job->ranks.items[first.rank], op->step)->slot != NONE;
}

static void find_routes(Network *network)
{
    const Job *job = network->job;
    uint32_t index = NONE;
    for (uint32_t i = 0; i < job->matches.count; i++) {
        const Match *match = &job->matches.items[i];
        RouteKey key;
        network->route_of[i] = NONE;
        if (!route_key(network, match, &key))
            continue;
        if (index == NONE || memcmp(&key, &network->routes.items[index].key, sizeof key) != 0)
            index = key_index_add(&network->keys, &key, sizeof key);
        if (index == network->routes.count) {
            uint32_t class = key_index_add(&network->classes, &key.likeness, sizeof key.likeness);
            VEC_PUSH(network->routes, (Route){key, class, i, 0, 0, INT64_MAX, UNKNOWN});
        }
        Route *route = &network->routes.items[index];
        route->count++;
        route->total += match->transfer;
        route->least = min64(route->least, match->transfer);
        network->route_of[i] = index;
    }
}

/* The only route between two hosts has no like, but no sound network is this much slower than a
 * host's own links. Gives what a sound one would take, or UNKNOWN if the route may be sound. */
static int64_t in_host_transfer(const Network *network, const Route *route)
{
    enum { SOUND_FACTOR = 2, UNSOUND_FACTOR = 8 };
    Likeness in_host = route->key.likeness;
    in_host.hosts = 1;
    in_host.uses_network = false;
    uint32_t class = route->key.likeness.uses_network && in_host.bytes >= 1 << 20
                         ? key_index_find(&network->classes, &in_host, sizeof in_host)
                         : NONE;
    for (size_t i = 0; class != NONE && i < network->routes.count; i++) {
        const Route *other = &network->routes.items[i];
        if (other->class == class)
            return route->least > UNSOUND_FACTOR * (other->total / other->count)
                       ? SOUND_FACTOR * (other->total / other->count)
                       : UNKNOWN;
    }
    return UNKNOWN;
}

/* A route with no like is judged against its own best, if all its members are surely loaded. */
static int64_t usual_transfer(const Network *network, const SortKey *order, size_t count)
{
    const Route *first = &network->routes.items[order->index];
    if (count == 1 && known(in_host_transfer(network, first)))
        return in_host_transfer(network, first);
    if (count == 1) {
        bool judged = first->count >= 3 && first->key.likeness.bytes &&
                      network->job->matches.items[first->example].split == SPLIT_EXACT;
        return judged && first->total > 2 * first->least * first->count ? first->least : UNKNOWN;
    }
    int64_t *means = NEW(int64_t, count);
    for (size_t i = 0; i < count; i++)
        means[i] = network->routes.items[order[i].index].total /
                   network->routes.items[order[i].index].count;
    int64_t usual = select_nth(means, count, (count - 1) / 3);
    free(means);
    return usual;
}

static void judge_routes(Network *network)
{
    const Job *job = network->job;
    size_t count = network->routes.count;
    SortKey *order = NEW(SortKey, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (SortKey){network->routes.items[i].class, i};
    sort_keys(order, count);
    int64_t least_excess = step_share(job, 0.002) * (int64_t)job->step_ids.count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        end = FIRST_FROM(order, count, key, order[first].key + 1);
        int64_t usual = usual_transfer(network, order + first, end - first);
        for (size_t i = first; known(usual) && i < end; i++) {
            Route *route = &network->routes.items[order[i].index];
            int64_t excess = route->total - usual * route->count;
            if (excess < least_excess || ratio_of(route->total, usual * route->count) < slow_factor)
                continue;
            route->usual = usual;
            network->slow_groups[route->key.group] = true;
            network->suspect.bound += excess / (int64_t)job->step_ids.count;
            if (excess > network->worst_excess) {
                network->worst_excess = excess;
                network->worst_factor = ratio_of(route->total, usual * route->count);
                network->suspect.verdict.rank = route->key.first_rank;
            }
        }
    }
    free(order);
    for (size_t i = 0; i < job->matches.count; i++) {
        const Route *route =
            network->route_of[i] == NONE ? NULL : &network->routes.items[network->route_of[i]];
        if (route && known(route->usual))
            network->suspect.transfers.matches[i] =
                (float)max64(0, job->matches.items[i].transfer - route->usual);
    }
}

/* Keeps the slow links that cost something, and fixes those of groups that have no like. */
static void judge_links(Network *network, LinkUses *links)
{
    const Job *job = network->job;
    int64_t steps = (int64_t)job->step_ids.count;
    size_t kept = 0;
    VEC_EACH (use, *links) {
        if (!link_is_slow(use) || (double)use->time - (double)use->bytes / use->usual <
                                      (double)(step_share(job, 0.002) * steps))
            continue;
        if (!network->slow_groups[use->group])
            network->suspect.bound +=
                link_fix(job, use, network->suspect.transfers.matches) / steps;
        links->items[kept++] = *use;
    }
    links->count = kept;
}

/* Names the ends of the slow links; or only the rank that several of them share. */
static void locate_by_links(const Job *job, const LinkUses *links, Straggler *verdict)
{
    const LinkUse *worst = links->items;
    VEC_EACH (use, *links) {
        VEC_PUSH(verdict->ranks, job->ranks.items[use->rank].id);
        if (use->peer >= 0)
            VEC_PUSH(verdict->ranks, use->peer);
        worst = use->time > worst->time ? use : worst;
    }
    rank_list_normalise(&verdict->ranks);
    int32_t ends[] = {job->ranks.items[worst->rank].id, worst->peer};
    for (size_t i = 0; verdict->ranks.count > 2 && i < COUNT_OF(ends); i++) {
        bool shared = true;
        VEC_EACH (use, *links)
            shared &= job->ranks.items[use->rank].id == ends[i] || use->peer == ends[i];
        if (shared) {
            verdict->ranks.items[0] = ends[i];
            verdict->ranks.count = 1;
        }
    }
    verdict->rank = worst->rank;
    verdict->reason = intern_format("%s transfers run at %.1f GB/s, where like links reach %.1f",
                                    link_name(worst->link), link_speed(worst), worst->usual);
}

/* Without link data: the ranks that overlapping slow routes all share, or else all of theirs. */
static void locate_by_routes(const Network *network, Straggler *verdict)
{
    const Job *job = network->job;
    size_t count = job->ranks.count;
    uint32_t *sets = sets_new(count);
    uint32_t *routes_of = NEW(uint32_t, count);
    uint32_t *most = NEW(uint32_t, count); /* per set */
    VEC_EACH (route, network->routes) {
        const Match *match = &job->matches.items[route->example];
        for (uint32_t i = 0; known(route->usual) && i < match->count; i++) {
            sets_join(sets, route->key.first_rank, match_members(job, match)[i].rank);
            routes_of[match_members(job, match)[i].rank]++;
        }
    }
    for (uint32_t rank = 0; rank < count; rank++)
        most[sets_root(sets, rank)] = (uint32_t)max64(most[sets_root(sets, rank)], routes_of[rank]);
    for (uint32_t rank = 0; rank < count; rank++)
        if (routes_of[rank] && routes_of[rank] == most[sets_root(sets, rank)])
            VEC_PUSH(verdict->ranks, job->ranks.items[rank].id);
    rank_list_normalise(&verdict->ranks);
    free(sets);
    free(routes_of);
    free(most);
    verdict->reason = intern_format("transfers take %.1fx as long as like ones, with nobody late",
                                    network->worst_factor);
    if (verdict->ranks.count > 2 && !job_has(job, HAS_COMM_TASKS))
        verdict->detail = intern("A Level1 capture would name the two ends of the link.");
}

/* If every link of the slow groups is slow, the links say no more than the groups do. */
static bool links_single_out(const Network *network, const LinkUses *slow, size_t in_slow_groups)
{
    return slow->count &&
           (!network->worst_excess || slow->count < in_slow_groups || slow->count <= 2);
}

void suspect_of_network(const Job *job, Suspects *suspects)
{
    Network network = {.job = job,
                       .route_of = NEW(uint32_t, job->matches.count),
                       .host_spans = count_hosts(job),
                       .slow_groups = NEW(bool, job->groups.count),
                       .suspect = {.kind = SUSPECT_NETWORK,
                                   .transfers.matches = NEW(float, job->matches.count),
                                   .verdict = {.cause = CAUSE_NETWORK,
                                               .pattern = PATTERN_LINK,
                                               .step = NONE,
                                               .normal_rank = NONE}}};
    find_routes(&network);
    judge_routes(&network);
    LinkUses links = links_measure(job, NULL);
    size_t in_slow_groups = 0;
    VEC_EACH (use, links)
        in_slow_groups += network.slow_groups[use->group];
    judge_links(&network, &links);
    if (links_single_out(&network, &links, in_slow_groups))
        locate_by_links(job, &links, &network.suspect.verdict);
    else
        locate_by_routes(&network, &network.suspect.verdict);
    VEC_PUSH(*suspects, network.suspect);
    VEC_FREE(links);
    key_index_free(&network.keys);
    key_index_free(&network.classes);
    VEC_FREE(network.routes);
    free(network.route_of);
    free(network.host_spans);
    free(network.slow_groups);
}
