/* One capture seen as a whole: its ranks, and how they wait for each other. analyse.c builds it
 * from digests alone; all other code only reads it. Ranks are referred to by their index in
 * Job.ranks, except in a RankList, which holds the ids that users know. */
#ifndef RANKSCOPE_ANALYSIS_JOB_JOB_H
#define RANKSCOPE_ANALYSIS_JOB_JOB_H

#include "analysis/job/capture_file.h"
#include "base/selection.h"
#include "base/sort.h"
#include "model/platforms.h"
#include "model/profile.h"

typedef struct {
    const Digest *digest;
    const CaptureFile *file;
    uint32_t trace_index; /* index of its device in the file */
    int32_t id;
    bool id_guessed;
    uint32_t host;    /* index into Job.hosts */
    uint32_t stage;   /* pipeline stage; ranks of one stage are peers */
    uint32_t replica; /* data-parallel replica */
    /* Where its parts of the job's arrays start. */
    uint32_t first_step, first_op, first_beat, first_group, first_pause;
    bool steps_borrowed;   /* its markers are missing or disagree, so its peers' stand in */
    bool waits_are_bounds; /* some op of it has WAIT_BOUND */
    bool lost_ops;         /* its file lacks communication ops that it must have run */
    uint32_t clock_domain; /* ranks with the same value are aligned with each other */
    int64_t clock_offset, clock_error; /* aligned time is the rank's own time minus the offset */
    Breakdown mean;                    /* per step of the job */
} Rank;

typedef struct {
    uint32_t rank;
    uint32_t step; /* of that rank; NONE for the mean of its steps */
} RankStepRef;

/* One of a rank's own steps. */
typedef struct {
    Breakdown time;
    uint32_t step_index; /* index into Job.step_ids, or NONE if the step takes no part */
    float weight; /* how many of the job's steps it holds: 1 unless the rank's are borrowed */
} RankStep;

/* The beats [first, end) of a rank that lie in one of the job's steps. */
typedef struct {
    uint32_t first, end;
} Stretch;

typedef struct {
    Str name;
    bool known; /* else it stands for all ranks whose files name no host */
    Indices ranks;
} Machine;

typedef enum { MEMBERS_LOADED, MEMBERS_UNVERIFIED, MEMBERS_MISSING } Presence;

typedef struct {
    Str name;
    GroupRole role;
    bool role_inferred, compound;
    bool listed;      /* the metadata names its members */
    bool size_exact;  /* else it may have more members than `members` has places */
    RankList members; /* in group order; -1 where unknown */
    Indices loaded;
    Presence presence;
    bool presumed_whole; /* unverified, but as large as any group of its role */
    bool has_point_to_point, has_all_to_all, has_collectives;
    size_t op_count, blocking_count; /* over all loaded members */
} Group;

typedef struct {
    uint32_t rank, op;
} OpRef;

/* How an op was split into peer wait and transfer. */
typedef enum {
    WAIT_EXACT,    /* all members are loaded */
    WAIT_BY_TASKS, /* by its own wait tasks */
    WAIT_BOUND,    /* members may be missing: the wait is at least this */
} WaitMethod;

/* One exchange, as the ops that took part in it. Every op belongs to exactly one.
 * Ops that meet but do not end together, such as a batch with two peers, are each an exchange of
 * their own. The ops that had to begin before such an exchange could end are its partners. */
typedef struct {
    uint32_t first, count; /* in Job.members, where its partners follow */
    int64_t transfer;      /* from the last arrival until the first member leaves */
    OpRef late;            /* the member or partner that arrived last, or rank NONE */
    int32_t absent;        /* id of the unloaded rank that all members waited for, or -1 */
    uint32_t step_index;   /* the job's step that it lies in, or NONE */
    uint32_t route;        /* index into Job.routes; NONE if its transfer may hold a wait */
    float unloaded_wait;   /* how long its members probably waited for an op that is not loaded */
    uint8_t partners;
    uint8_t split; /* WaitMethod */
    bool paired;   /* its counterpart on another rank was found */
} Exchange;

/* The exchanges of one kind and size among one set of ranks. */
typedef struct {
    uint32_t example;     /* an exchange */
    uint32_t route_class; /* the same for routes that should be equally fast */
    int64_t bytes;        /* of one exchange; 0 if unknown */
    int64_t count, total; /* of its transfers */
    /* Medians: of its own transfers, of its class, and, if it crosses hosts, of like exchanges
     * inside one. The last may be UNKNOWN. */
    int64_t typical, like, in_host;
} Route;

/* Pauses that ended at one moment on all members of some groups: they met on the host. */
typedef struct {
    uint32_t first, count; /* in Job.arrivals */
    uint32_t step_index;
    int64_t shared; /* the part of the pause that even the last arriver had */
    bool is_rest;   /* a job without steps had nothing to do */
} Barrier;

typedef struct {
    uint32_t rank, pause;
    int64_t wait; /* for the last arriver */
    bool stays;   /* it released the others, but its own pause went on */
} Arrival;

/* A stretch of the job's critical path on one rank, on that rank's clock. */
typedef struct {
    uint32_t rank, step;
    uint32_t op; /* the communication op, or NONE for the rank's own work */
    int64_t start, end;
} PathSpan;

/* The job reduced to what a replay needs; see script.h. */
typedef struct {
    struct Stop *stops;         /* per beat of the job */
    struct Entrance *entrances; /* per entry of Job.members, then of Job.arrivals */
    Indices order;              /* the meetings, each after those that it depends on */
} Script;

typedef struct Job {
    /* Filled by job_new. */
    VEC(Rank) ranks; /* by id, then device */
    VEC(Machine) hosts;
    bool hosts_inferred; /* from the folders' names */
    VEC(RankStep) steps; /* per rank and step */
    size_t op_count, beat_count, pause_count;
    int32_t usual_megahertz; /* by usual_clock_find; 0 if unknown */
    double peak_tflops;      /* the user's word on every chip and dtype, or 0 */

    /* By groups_find and layout_find. */
    VEC(Group) groups;
    Indices group_of; /* per rank and Membership */
    RankList missing; /* ids that are known to exist but are not loaded */
    bool size_exact;  /* no rank exists beyond the loaded and the missing ones */
    Indices *stages;  /* the ranks of each stage */
    size_t stage_count, replica_count;

    /* By exchanges_find and waits_split. */
    VEC(Exchange) exchanges;
    VEC(OpRef) members;
    uint32_t *exchange_of; /* per rank and communication op */
    int64_t *waits;        /* likewise: how long it waited for a peer */

    /* By window_find. */
    VEC(int64_t) step_ids; /* those that can be compared, ascending; UNKNOWN if none is marked */
    Stretch *stretches;    /* per rank and job step */
    int64_t step_time;     /* mean length of a step, or UNKNOWN */
    struct {
        RankList steps;    /* that were asked for, but which some rank lacks */
        uint32_t lacking;  /* such a rank, or NONE */
        int64_t step_time; /* their mean length */
        uint32_t starter;  /* the rank whose record begins last, or NONE */
        int64_t lateness;  /* how long others had been at work by then */
    } left_out;

    /* By losses_find, barriers_find, routes_find, script_write and job_path_find. */
    double matched_share; /* of the ops that should have a loaded counterpart; NAN if none should */
    VEC(Barrier) barriers;
    VEC(Arrival) arrivals;
    uint32_t *barrier_of; /* per rank and pause: the barrier that ends it, or NONE */
    int64_t *pause_waits; /* likewise: Arrival.wait */
    VEC(Route) routes;
    Script script;      /* for replays */
    VEC(PathSpan) path; /* in order */
} Job;

/* The ranks of a capture and their own figures, with steps taken by id. A `capture` of NONE takes
 * all files read so far, which is safe while others are read. `steps` may be NULL. The files must
 * outlive the job. */
Job *job_new(const CaptureFile *files, size_t file_count, uint32_t capture, const Selection *steps);
/* Sets each rank's means from its steps. */
void job_take_means(Job *job);
void job_free(Job *job);

/* Index of the first rank with this id, or NONE. */
uint32_t job_find_rank(const Job *job, int32_t id);
/* Index of a rank's step with this id, or NONE. */
uint32_t rank_find_step(const Rank *rank, int64_t id);
/* Whether every rank has these Content bits. */
bool job_has(const Job *job, uint32_t content);

/* How many of the job's steps the rank's chosen steps hold. */
double rank_step_count(const Job *job, const Rank *rank);
/* Its identity, with all that the rules' full read of it has found, once they have run. */
Identity rank_identity(const Rank *rank);
/* As content_advice, for the first rank that lacks some of these Content bits. */
const char *job_content_advice(const Job *job, uint32_t content);

/* A lone file that names no rank is no job whose ranks could be guessed. */
static inline bool job_has_rank_ids(const Job *job)
{
    return job->ranks.count != 1 || !job->ranks.items->id_guessed;
}

static inline bool job_is_one_device(const Job *job)
{
    return job->ranks.count == 1 && !job->op_count && job_has(job, HAS_OPS);
}

static inline const Platform *job_platform(const Job *job)
{
    return platform_of(job->ranks.count ? job->ranks.items->digest->identity.platform : 0);
}

static inline uint32_t rank_index(const Job *job, const Rank *rank)
{
    return (uint32_t)(rank - job->ranks.items);
}

static inline const Digest *job_digest(const Job *job, uint32_t rank)
{
    return job->ranks.items[rank].digest;
}

static inline int64_t step_share(const Job *job, double share)
{
    return rounded((double)job->step_time * share);
}

static inline Stretch job_stretch(const Job *job, uint32_t rank, size_t step_index)
{
    return job->stretches[rank * job->step_ids.count + step_index];
}

static inline int64_t stretch_length(const Digest *digest, Stretch stretch)
{
    return stretch.first < stretch.end
               ? beat_start(digest, stretch.end) - beat_start(digest, stretch.first)
               : 0;
}

static inline bool on_one_host(const Job *job, uint32_t a, uint32_t b)
{
    uint32_t host = job->ranks.items[a].host;
    return host == job->ranks.items[b].host && job->hosts.items[host].known;
}

static inline RankStep *job_step(const Job *job, const Rank *rank, size_t step)
{
    return &job->steps.items[rank->first_step + step];
}

static inline const CommOp *job_op(const Job *job, OpRef ref)
{
    return &job->ranks.items[ref.rank].digest->comm.ops.items[ref.op];
}

static inline const CommOpClass *job_op_class(const Job *job, OpRef ref)
{
    return op_class_of(&job->ranks.items[ref.rank].digest->comm, job_op(job, ref));
}

static inline Group *job_group(const Job *job, uint32_t rank, uint32_t membership)
{
    return &job->groups.items[job->group_of.items[job->ranks.items[rank].first_group + membership]];
}

static inline Group *job_op_group(const Job *job, OpRef ref)
{
    return job_group(job, ref.rank, job_op_class(job, ref)->group);
}

/* The whole message. An op gives only its own shard of a gather or a scatter. */
static inline int64_t job_message_size(const Job *job, OpRef ref)
{
    const CommOp *op = job_op(job, ref);
    CommKind kind = job_op_class(job, ref)->kind;
    bool is_shard = op->bytes > 0 && (kind == COMM_ALL_GATHER || kind == COMM_REDUCE_SCATTER);
    return message_size(op) *
           (is_shard ? max64(1, (int64_t)job_op_group(job, ref)->members.count) : 1);
}

static inline uint32_t *job_exchange_entry(const Job *job, OpRef ref)
{
    return &job->exchange_of[job->ranks.items[ref.rank].first_op + ref.op];
}

static inline Exchange *job_exchange(const Job *job, OpRef ref)
{
    return &job->exchanges.items[*job_exchange_entry(job, ref)];
}

static inline const OpRef *exchange_members(const Job *job, const Exchange *exchange)
{
    return &job->members.items[exchange->first];
}

static inline bool group_spans_stages(const Job *job, const Group *group)
{
    return job->stage_count > 1 && (group->role == ROLE_PP || group->role == ROLE_MODEL ||
                                    group->role == ROLE_EMBEDDING || group->role == ROLE_WORLD);
}

/* Whether all of its ops are loaded, as far as anything tells. */
static inline bool exchange_is_whole(const Job *job, const Exchange *exchange)
{
    if (exchange->split != WAIT_BOUND)
        return exchange->split == WAIT_EXACT;
    const Group *group = job_op_group(job, *exchange_members(job, exchange));
    return group->presumed_whole && exchange->paired && exchange->count == group->loaded.count;
}

static inline int64_t job_aligned(const Job *job, uint32_t rank, int64_t time)
{
    return time - job->ranks.items[rank].clock_offset;
}

/* The id of a group's member, or -1. */
static inline int32_t member_id(const Group *group, int32_t index)
{
    return index >= 0 && (size_t)index < group->members.count ? group->members.items[index] : -1;
}

/* No rank is missing, and every op in the counted steps has all its partners. */
static inline bool job_is_fully_matched(const Job *job)
{
    return job->matched_share >= 1 && !job->missing.count;
}

static inline bool job_has_steps_from(const Job *job, StepSource source)
{
    VEC_EACH (rank, job->ranks)
        if (rank->digest->identity.step_source == source)
            return true;
    return false;
}

static inline bool rank_has_kernels(const Rank *rank)
{
    VEC_EACH (step, rank->digest->steps)
        if (step->time.of[METRIC_COMPUTING])
            return true;
    return false;
}

#endif
