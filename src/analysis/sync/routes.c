/* Exchanges of one kind and size, among as many ranks on as many hosts, should take equally long
 * once their last member has arrived. */
#include "analysis/sync/sync.h"
#include "base/key_index.h"

typedef struct {
    int64_t bytes;
    uint32_t kind, members, hosts, uses_network;
} Likeness;

typedef struct {
    Likeness likeness;
    uint32_t group, first_rank, last_rank, unused;
} RouteKey;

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

/* False if the match's transfer may hold a wait, or if nothing says how long it should take. */
static bool route_key(const Job *job, const uint32_t *host_spans, const Match *match, RouteKey *key)
{
    if (match->slot == NONE || !match->paired || !match_is_whole(job, match))
        return false;
    OpRef first = match_members(job, match)[0];
    OpRef last = match_members(job, match)[match->count + match->partners - 1];
    if (match->partners && match->late.rank != first.rank)
        last = match->late;
    const CommOp *op = job_op(job, first);
    CommKind kind = job_site(job, first)->kind;
    uint32_t group = (uint32_t)(job_op_group(job, first) - job->groups.items);
    bool pair = is_point_to_point(kind);
    uint32_t hosts = pair ? 1U + (job->ranks.items[first.rank].host != job->ranks.items[last.rank].host) : host_spans[group];
    int64_t bytes = max64(message_size(op), message_size(job_op(job, last)));
    bool uses_network = hosts > 1 || op->moved[FABRIC_NETWORK] || job_op(job, last)->moved[FABRIC_NETWORK];
    *key = (RouteKey){.likeness = {.bytes = bytes, .kind = kind == COMM_RECEIVE ? COMM_SEND : kind, .members = match->count, .hosts = hosts, .uses_network = uses_network},
                      .group = group,
                      .first_rank = (uint32_t)min64(first.rank, last.rank),
                      .last_rank = (uint32_t)max64(first.rank, last.rank)};
    return (bytes > 0 || pair) && !job_site(job, first)->uneven && (kind != COMM_ALL_TO_ALL || op->bytes == job_op(job, last)->bytes);
}

static void find_like_transfers(Job *job, size_t likenesses)
{
    size_t *ends = NEW(size_t, likenesses + 1);
    VEC_EACH (route, job->routes)
        ends[route->likeness + 1] += (size_t)route->count;
    for (size_t i = 0; i < likenesses; i++)
        ends[i + 1] += ends[i];
    int64_t *transfers = NEW(int64_t, ends[likenesses]);
    VEC_EACH (match, job->matches)
        if (match->route != NONE)
            transfers[ends[job->routes.items[match->route].likeness]++] = match->transfer;
    for (size_t i = 0, first = 0; i < likenesses; first = ends[i++])
        VEC_PUSH(job->like_transfers, median(transfers + first, ends[i] - first));
    free(transfers);
    free(ends);
}

void routes_find(Job *job)
{
    uint32_t *host_spans = count_hosts(job);
    KeyIndex routes = {0};
    KeyIndex likenesses = {0};
    VEC(RouteKey) keys = {0};
    uint32_t index = NONE;
    for (uint32_t i = 0; i < job->matches.count; i++) {
        Match *match = &job->matches.items[i];
        RouteKey key;
        if (!route_key(job, host_spans, match, &key))
            continue;
        if (index >= keys.count || memcmp(&key, &keys.items[index], sizeof key) != 0)
            index = key_index_add(&routes, &key, sizeof key);
        if (index == job->routes.count) {
            VEC_PUSH(keys, key);
            VEC_PUSH(job->routes, (Route){.example = i, .likeness = key_index_add(&likenesses, &key.likeness, sizeof key.likeness), .bytes = key.likeness.bytes, .least = INT64_MAX});
        }
        Route *route = &job->routes.items[index];
        route->count++;
        route->total += match->transfer;
        route->least = min64(route->least, match->transfer);
        match->route = index;
    }
    for (size_t i = 0; i < keys.count; i++) {
        Likeness in_host = keys.items[i].likeness;
        in_host.hosts = 1;
        in_host.uses_network = false;
        job->routes.items[i].in_host = keys.items[i].likeness.uses_network ? key_index_find(&likenesses, &in_host, sizeof in_host) : NONE;
    }
    find_like_transfers(job, likenesses.count);
    key_index_free(&routes);
    key_index_free(&likenesses);
    VEC_FREE(keys);
    free(host_spans);
}
