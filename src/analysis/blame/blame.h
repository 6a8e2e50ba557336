/* Finding the stragglers. Suspects are ranks that work longer than their peers, links slower
 * than their like, and unloaded ranks that others wait for. A suspect is a culprit only if a
 * replay of the job with it made normal is shorter. */
#ifndef RANKSCOPE_ANALYSIS_BLAME_BLAME_H
#define RANKSCOPE_ANALYSIS_BLAME_BLAME_H

#include "analysis/blame/replay.h"

/* Fills the job's replay order, critical path, stragglers and delays. */
void blame(Job *job);

/* No one is named for less than this share of the step. */
#define LEAST_CULPRIT_SHARE 0.02

static inline int64_t step_share(const Job *job, double share)
{
    return rounded((double)job->step_time * share);
}

enum { NORMAL_RANKS = 5 };

/* What is normal for one stage in one step. */
typedef struct {
    int64_t compute, idle;
    int64_t compute_margin, idle_margin; /* an excess below these is noise */
    Sample examples[NORMAL_RANKS];       /* ranks whose work is normal, the most typical first */
    size_t example_count;
    bool all_differ;    /* none is normal in both compute and idle time */
    uint32_t runner_up; /* the second most typical rank, or NONE */
} Normal;

typedef struct {
    Normal *of; /* per stage and step slot */
    size_t slots;
} Normals;

/* Also sets each RankStep.excess. The caller frees `of`. */
Normals normals_find(Job *job);

static inline const Normal *normal_of(const Normals *normals, uint32_t stage, uint32_t slot)
{
    return &normals->of[stage * normals->slots + slot];
}

/* Makes one step of a rank like its peers'. */
void fix_like_peers(const Job *job, const Normals *normals, Sample own, Fix *fix);
/* Shrinks the rank's messages that are larger than a normal rank's. */
void fix_message_sizes(const Job *job, uint32_t rank, uint32_t normal_rank, Fix *fix);
/* The op of another rank of its stage that does the same job, or NULL. */
const CommOp *counterpart_of(const Job *job, OpRef ref, uint32_t other_rank);

typedef enum { SUSPECT_RANKS, SUSPECT_STAGE, SUSPECT_NETWORK } SuspectKind;

typedef struct {
    SuspectKind kind;
    Straggler verdict; /* its ranks, pattern and evidence so far */
    Indices members;   /* ranks to be made like their peers */
    Indices staged;    /* ranks to be made like a normal stage */
    bool idle;         /* their excess is idle time rather than compute */
    uint64_t steps;    /* bit (slot % 64) of each step in which they stand out */
    int64_t peak;      /* the largest excess of a member in a step */
    int64_t bound;     /* the most that fixing them could save a step */
    Fix transfers;     /* of a network suspect */
} Suspect;

typedef VEC(Suspect) Suspects;

void suspects_of_work(const Job *job, const Normals *normals, Suspects *suspects);
void suspect_of_network(const Job *job, Suspects *suspects);
/* Adds to a fix what makes the suspect normal. */
void suspect_fix(const Job *job, const Normals *normals, const Suspect *suspect, Fix *fix);
/* Moves the other suspect into the first, and leaves it empty. */
void suspect_absorb(Suspect *suspect, Suspect *other, Pattern pattern);
void suspect_free(Suspect *suspect);
/* Sets the cause, reason and detail of ranks that work too long. */
void suspect_explain(const Job *job, Suspect *suspect);

/* Sets Match.outside; false if no rank is missing. */
bool outside_waits_find(Job *job);
/* An unloaded rank may be late only because it waits for a suspect, so a replay has it on time.
 * In a pipeline with a suspect, that means as on time as in other pipelines. Any other pipeline
 * with a hole cannot follow the replay, and is let go: the whole ones set the pace. */
void outside_waits_fix(const Job *job, const bool *watched_replicas, Fix *fix);
/* Adds the unloaded ranks that the job waits for, beyond what loaded culprits explain. */
void outside_culprits_add(Job *job);

/* Per match, for the caller to free: the part of its "transfer" by which it outlasts a larger op
 * of its group. Where members may be missing, that is the only sign of a wait for them. */
float *outside_doubts(const Job *job);
/* Exposed time in such doubt per step, on the rank where it is most. */
int64_t outside_doubted_wait(const Job *job);

void job_path_find(Job *job);

#endif
