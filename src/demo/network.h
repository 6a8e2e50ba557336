/* Communication ops: who takes part, how long their data takes, and the tasks they consist of. */
#ifndef RANKSCOPE_DEMO_NETWORK_H
#define RANKSCOPE_DEMO_NETWORK_H

#include "demo/job.h"

/* The ranks that meet in one op: a whole group, or two neighbouring stages. */
typedef struct {
    const SimOptions *options;
    Role role;
    int rank, position; /* of the member that asked */
    int first_index;    /* in the group */
    int size;
} Party;

typedef enum {
    TASK_RECORD,
    TASK_WAIT,
    TASK_REDUCE,
    TASK_MEMCPY,
    TASK_RDMA_PAYLOAD,
    TASK_RDMA_NOTIFY,
} CommTaskKind;

/* What a notification tells its peer. */
typedef enum { SIGNAL_NONE, SIGNAL_READY, SIGNAL_ARRIVED, SIGNAL_DATA, SIGNAL_DONE } Signal;

typedef struct {
    CommTaskKind kind;
    Signal signal;
    int plane; /* 0 is the master; each plane's tasks are listed in time order */
    int peer;  /* global rank */
    int64_t bytes;
    Span span;
} CommTask;

typedef VEC(CommTask) CommTasks;

Party sim_party(const SimOptions *options, int rank, const Call *call);
/* Positions wrap around. */
int sim_party_member(const Party *party, int position);
bool sim_party_spans_hosts(const Party *party);

int64_t sim_element_count(const RankRun *run, const Call *call);
/* From the arrival of the last member until this rank has sent its data. */
int64_t sim_transfer_ns(const Job *job, int rank, const Call *call, double pace);
/* Replaces the contents of `tasks` with those of one finished op. */
void sim_comm_tasks(const Job *job, int rank, const Call *call, Span span, const Meeting *meeting,
                    CommTasks *tasks);
/* The tasks after an RDMA payload that the vendor counts as part of the transfer. */
int sim_rdma_tail_length(const Call *call);

#endif
