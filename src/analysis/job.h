/* One capture seen as a whole: its ranks, how they wait for each other, and who is to blame.
 * It is built from digests alone, and is read-only afterwards. Ranks are referred to by their
 * index in Job.ranks, except in a RankList, which holds the ids that users know. */
#ifndef RANKSCOPE_ANALYSIS_JOB_H
#define RANKSCOPE_ANALYSIS_JOB_H

#include "analysis/blame/straggler.h"
#include "base/selection.h"
#include "base/sort.h"
#include "model/capture.h"

typedef struct {
    const Digest *digest;
    const File *file;
    uint32_t trace; /* index of its device in the file */
    int32_t id;
    bool id_guessed;
    uint32_t host;    /* index into Job.hosts */
    uint32_t stage;   /* pipeline stage; ranks of one stage are peers */
    uint32_t replica; /* data-parallel replica */
    uint32_t first_step, first_op, first_beat,
        first_group;       /* where its part of the job's arrays starts */
    bool steps_shifted;    /* it has its peers' ops, but its launches lag into other steps */
    bool waits_are_bounds; /* some op of it has SPLIT_BOUND */
    uint32_t clock;        /* ranks with the same value are aligned with each other */
    int64_t clock_offset, clock_error; /* aligned time is the rank's own time minus the offset */
    Breakdown mean;                    /* over its counted steps */
} Rank;

typedef struct {
    Breakdown time;
    uint32_t slot; /* index into Job.step_ids if the step is counted and selected, else NONE */
    int64_t compute, idle; /* of its line of work */
    int64_t excess;        /* of that work over its peers' */
} RankStep;

typedef struct {
    Str name;
    Indices ranks;
} HostMachine;

typedef enum { MEMBERS_LOADED, MEMBERS_UNVERIFIED, MEMBERS_MISSING } Presence;

typedef struct {
    Str name;
    GroupRole role;
    bool role_inferred, members_inferred;
    RankList members; /* in group order; -1 where unknown */
    Indices loaded;
    Presence presence;
    bool presumed_whole; /* unverified, but as large as any group of its role */
    bool has_point_to_point, has_all_to_all;
    size_t op_count, blocking_count; /* over all loaded members */
} Group;

typedef struct {
    uint32_t rank, op;
} OpRef;

/* How an op was split into peer wait and transfer. */
typedef enum {
    SPLIT_EXACT, /* all members are loaded */
    SPLIT_TASKS, /* by its own wait tasks */
    SPLIT_BOUND, /* members may be missing: the wait is at least this */
} Split;

/* One exchange, as the ops that took part in it. Every op belongs to exactly one. */
typedef struct {
    uint32_t first, count; /* in Job.members */
    int64_t transfer;      /* each op's duration less this is its peer wait */
    OpRef late;            /* the op that arrived last, or rank NONE; it need not be a member */
    int32_t absent;        /* id of the unloaded rank that all members waited for, or -1 */
    float outside;         /* how long they waited for unloaded ranks */
    uint8_t split;         /* Split */
    bool paired;           /* its counterpart on another rank was found */
} Match;

/* A stretch of the job's critical path on one rank, on that rank's clock. */
typedef struct {
    uint32_t rank, step;
    uint32_t op; /* the communication op, or NONE for the rank's own work */
    int64_t start, end;
} PathSpan;

typedef struct Job {
    VEC(Rank) ranks; /* by id, then device */
    VEC(HostMachine) hosts;
    VEC(int64_t) step_ids; /* ascending; UNKNOWN alone where the capture marks none */
    VEC(RankStep) steps;   /* per rank and step */
    int64_t step_time;     /* mean length of a step, or UNKNOWN */
    size_t op_count, beat_count;
    size_t stage_count, replica_count;
    RankList missing; /* ids that are known to exist but are not loaded */

    VEC(Group) groups;
    Indices group_of; /* per rank and Membership */
    VEC(Match) matches;
    VEC(OpRef) members;
    uint32_t *match_of;   /* per rank and communication op */
    Indices *stages;      /* the ranks of each stage */
    Indices replay_order; /* of matches: each after those that it depends on */
    double matched_share; /* of the ops that have a loaded counterpart; NAN if none has */
    double replay_error;  /* share of the capture's length; NAN if unknown */

    VEC(PathSpan) path;    /* in order */
    Stragglers stragglers; /* costliest first */
    int64_t doubted_wait;  /* per step: what may be a wait for unloaded ranks; 0 with a straggler */
} Job;

/* `steps` may be NULL. The files must outlive the job. */
Job *job_build(const File *files, size_t file_count, uint32_t capture, const Selection *steps);
/* Ranks and their own figures only, from the files read so far; safe while others are read. */
Job *job_preview(const File *files, size_t file_count);
void job_free(Job *job);

/* Index of the first rank with this id, or NONE. */
uint32_t job_find_rank(const Job *job, int32_t id);
/* The causes for which the verdict names a rank, as bits (1 << Cause); 0 if it is not named. */
unsigned job_causes_of(const Job *job, const Rank *rank);
/* Index of a rank's step with this id, or NONE. */
uint32_t rank_find_step(const Rank *rank, int64_t id);
/* Whether every rank has these Content bits. */
bool job_has(const Job *job, uint32_t content);

static inline uint32_t rank_index(const Job *job, const Rank *rank)
{
    return (uint32_t)(rank - job->ranks.items);
}

static inline RankStep *job_step(const Job *job, const Rank *rank, size_t step)
{
    return &job->steps.items[rank->first_step + step];
}

static inline const CommOp *job_op(const Job *job, OpRef ref)
{
    return &job->ranks.items[ref.rank].digest->comm.ops.items[ref.op];
}

static inline const CommSite *job_site(const Job *job, OpRef ref)
{
    return site_of(&job->ranks.items[ref.rank].digest->comm, job_op(job, ref));
}

static inline Group *job_group(const Job *job, uint32_t rank, uint32_t membership)
{
    return &job->groups.items[job->group_of.items[job->ranks.items[rank].first_group + membership]];
}

static inline Group *job_op_group(const Job *job, OpRef ref)
{
    return job_group(job, ref.rank, job_site(job, ref)->group);
}

static inline uint32_t *job_match_slot(const Job *job, OpRef ref)
{
    return &job->match_of[job->ranks.items[ref.rank].first_op + ref.op];
}

static inline Match *job_match(const Job *job, OpRef ref)
{
    return &job->matches.items[*job_match_slot(job, ref)];
}

static inline const OpRef *match_members(const Job *job, const Match *match)
{
    return &job->members.items[match->first];
}

static inline bool group_spans_stages(const Job *job, const Group *group)
{
    return job->stage_count > 1 &&
           (group->role == ROLE_PP || group->role == ROLE_MODEL || group->role == ROLE_WORLD);
}

/* Whether all of its ops are loaded, as far as anything tells. */
static inline bool match_is_whole(const Job *job, const Match *match)
{
    if (match->split != SPLIT_BOUND)
        return match->split == SPLIT_EXACT;
    const Group *group = job_op_group(job, *match_members(job, match));
    return group->presumed_whole && match->count == group->loaded.count;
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

#endif
