/* Within a host an all-reduce is a mesh, of which at most MESH_PLANES links are recorded. Across
 * hosts it is a ring, with the rounds of each half merged into one task. */
#include "demo/network.h"

#include "demo/faults.h"

enum {
    MESH_PLANES = 3,
    SHORT_TASK_NS = 700,
    HANDSHAKE_NS = 6000, /* from the last arrival to the first byte */
    CLOSING_NS = 5000,
    HCCS_LATENCY_NS = 4000,
    RDMA_LATENCY_NS = 15000,
};
static const double HCCS_BYTES_PER_NS = 20;
static const double RDMA_BYTES_PER_NS = 22;

/* What one member sends: `pieces` times `bytes` to each of its next `planes` neighbours. */
typedef struct {
    int planes, pieces;
    int64_t bytes;
} Traffic;

Party sim_party(const SimOptions *options, int rank, const Call *call)
{
    int index = sim_group_index(options, call->role, rank);
    Party party = {.options = options,
                   .role = call->role,
                   .rank = rank,
                   .size = sim_group_size(options, call->role)};
    if (call->role == ROLE_PP) {
        party.first_index = call->direction > 0 ? index : index - 1;
        party.size = 2;
    }
    party.position = index - party.first_index;
    return party;
}

int sim_party_member(const Party *party, int position)
{
    int index = party->first_index + (position + party->size) % party->size;
    return sim_group_member(party->options, party->role, party->rank, index);
}

bool sim_party_spans_hosts(const Party *party)
{
    return sim_host_of(sim_party_member(party, 0)) != sim_host_of(sim_party_member(party, -1));
}

static int neighbour(const Party *party, int distance)
{
    return sim_party_member(party, party->position + distance);
}

int64_t sim_element_count(const RankRun *run, const Call *call)
{
    switch (call->role) {
    case ROLE_MODEL: return 1;
    case ROLE_DP: return sim_layer_parameters(run->size);
    default: return run->size->sequence * run->size->hidden;
    }
}

int sim_rdma_tail_length(const Call *call)
{
    return call->role == ROLE_PP ? 2 : 4;
}

static Traffic traffic_of(const Job *job, const Party *party, const Call *call)
{
    int64_t bytes = sim_element_count(&job->ranks[party->rank], call) * BF16_BYTES;
    if (call->role == ROLE_PP)
        return (Traffic){.planes = call->sends, .pieces = 1, .bytes = bytes};
    if (call->role == ROLE_MODEL)
        return (Traffic){.planes = 1, .pieces = 2, .bytes = sizeof(float)};
    int peers = party->size - 1;
    if (sim_party_spans_hosts(party))
        return (Traffic){.planes = 1, .pieces = 2, .bytes = bytes / party->size * peers};
    return (Traffic){.planes = peers < MESH_PLANES ? peers : MESH_PLANES,
                     .pieces = 2,
                     .bytes = bytes / party->size};
}

static int64_t piece_ns(const Job *job, int rank, int peer, int64_t bytes, double pace)
{
    bool local = sim_host_of(rank) == sim_host_of(peer);
    double wire_ns = (double)bytes / (local ? HCCS_BYTES_PER_NS : RDMA_BYTES_PER_NS);
    return (local ? HCCS_LATENCY_NS : RDMA_LATENCY_NS) +
           (int64_t)(wire_ns * pace * sim_link_factor(&job->scenario, rank, peer));
}

int64_t sim_transfer_ns(const Job *job, int rank, const Call *call, double pace)
{
    Party party = sim_party(&job->scenario.options, rank, call);
    Traffic traffic = traffic_of(job, &party, call);
    int64_t slowest = 0;
    for (int plane = 0; plane < traffic.planes; plane++) {
        int64_t piece = piece_ns(job, rank, neighbour(&party, plane + 1), traffic.bytes, pace);
        slowest = piece > slowest ? piece : slowest;
    }
    return HANDSHAKE_NS + slowest * traffic.pieces + CLOSING_NS;
}

/* Appends tasks to one plane, back to back. */
typedef struct {
    CommTasks *tasks;
    int plane;
    int64_t now;
} Lane;

static void append(Lane *lane, CommTask task, int64_t end)
{
    task.plane = lane->plane;
    task.span = (Span){lane->now, end > lane->now ? end : lane->now + 20};
    lane->now = task.span.end;
    VEC_PUSH(*lane->tasks, task);
}

static void notify(Lane *lane, CommTaskKind kind, int peer, Signal signal)
{
    append(lane, (CommTask){.kind = kind, .peer = peer, .signal = signal},
           lane->now + SHORT_TASK_NS);
}

static void wait_until(Lane *lane, int peer, Signal signal, int64_t end)
{
    append(lane, (CommTask){.kind = TASK_WAIT, .peer = peer, .signal = signal}, end);
}

/* An RDMASend only rings a doorbell. The transfer's time shows in the wait that follows it. */
static void send_over_rdma(Lane *lane, const Call *call, const Traffic *traffic, int peer,
                           int64_t end)
{
    CommTask payload = {.kind = TASK_RDMA_PAYLOAD, .peer = peer, .bytes = traffic->bytes};
    for (int piece = 0; piece < traffic->pieces; piece++)
        append(lane, payload, lane->now + SHORT_TASK_NS);
    for (int pairs_left = sim_rdma_tail_length(call) / 2 - 1; pairs_left >= 0; pairs_left--) {
        notify(lane, TASK_RDMA_NOTIFY, peer, SIGNAL_DATA);
        wait_until(lane, peer, SIGNAL_DATA, end - (int64_t)pairs_left * 3 * SHORT_TASK_NS);
    }
}

static void send_over_hccs(Lane *lane, const Traffic *traffic, int peer, int64_t piece_duration)
{
    for (int left = traffic->pieces; left > 0; left--) {
        CommTask task = {
            .kind = left > 1 ? TASK_REDUCE : TASK_MEMCPY, .peer = peer, .bytes = traffic->bytes};
        append(lane, task, lane->now + piece_duration);
    }
}

/* Members that are not next to the last one in the ring wait for it on a side plane. */
static void meet_last_member(const Party *party, const Meeting *meeting, int64_t start,
                             CommTasks *tasks)
{
    Lane side = {.tasks = tasks, .plane = MESH_PLANES, .now = start};
    if (party->rank == meeting->last_rank) {
        for (int distance = 2; distance < party->size; distance++) {
            side.now = start; /* a large group's records would outlast the op, so they overlap */
            side.plane = MESH_PLANES + (distance - 2) % SIM_DEVICES_PER_HOST;
            notify(&side, TASK_RECORD, neighbour(party, distance), SIGNAL_ARRIVED);
        }
    } else if (neighbour(party, -1) != meeting->last_rank) {
        wait_until(&side, meeting->last_rank, SIGNAL_ARRIVED,
                   meeting->last_arrival + HANDSHAKE_NS / 2);
    }
}

void sim_comm_tasks(const Job *job, int rank, const Call *call, Span span, const Meeting *meeting,
                    CommTasks *tasks)
{
    Party party = sim_party(&job->scenario.options, rank, call);
    Traffic traffic = traffic_of(job, &party, call);
    int previous = neighbour(&party, -1);
    int next = neighbour(&party, 1);
    tasks->count = 0;

    Lane master = {.tasks = tasks, .now = span.start};
    notify(&master, TASK_RECORD, next, SIGNAL_READY);
    wait_until(&master, previous, SIGNAL_READY, meeting->previous_arrival + HANDSHAKE_NS / 2);
    meet_last_member(&party, meeting, span.start, tasks);

    for (int plane = 0; plane < traffic.planes; plane++) {
        Lane lane = {.tasks = tasks, .plane = plane, .now = meeting->last_arrival + HANDSHAKE_NS};
        int peer = neighbour(&party, plane + 1);
        int64_t piece = piece_ns(job, rank, peer, traffic.bytes, meeting->pace);
        if (sim_host_of(rank) == sim_host_of(peer))
            send_over_hccs(&lane, &traffic, peer, piece);
        else
            send_over_rdma(&lane, call, &traffic, peer, lane.now + piece * traffic.pieces);
        if (plane == 0)
            master = lane;
    }
    wait_until(&master, previous, SIGNAL_DONE, span.end - SHORT_TASK_NS);
    notify(&master, TASK_RECORD, next, SIGNAL_DONE);
}
