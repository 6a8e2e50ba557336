/* Communication ops, one by one and summed by group. */
#include "analysis/job/phases.h"
#include "base/key_index.h"
#include "ui/tables/tables.h"

#include <math.h>

enum {
    ELAPSED,
    PEER_WAIT,
    TRANSFER,
    LIKE_TRANSFER,
    OVER_LIKE,
    EXPOSED,
    TRANSIT,
    WAIT,
    SYNC,
    IDLE,
    BYTES,
    SERVER_BYTES,
    NETWORK_BYTES,
    SERVER_TIME,
    NETWORK_TIME,
    AMOUNTS,
    WAIT_RATIO = AMOUNTS,
    SYNC_RATIO,
    SERVER_SPEED,
    NETWORK_SPEED
};

static int64_t amount_of(const Job *job, OpRef ref, size_t amount)
{
    const CommOp *op = job_op(job, ref);
    int64_t elapsed = op->end - op->start;
    uint32_t route =
        amount == LIKE_TRANSFER || amount == OVER_LIKE ? job_exchange(job, ref)->route : NONE;
    int64_t like = route == NONE ? UNKNOWN : job->routes.items[route].like;
    switch (amount) {
    case ELAPSED: return elapsed;
    case PEER_WAIT: return op_peer_wait(job, ref);
    case TRANSFER: return elapsed - op_peer_wait(job, ref);
    case LIKE_TRANSFER: return like;
    case OVER_LIKE: return is_known(like) ? job_exchange(job, ref)->transfer - like : UNKNOWN;
    case EXPOSED: return expand(op->exposed);
    case TRANSIT: return expand(op->transit);
    case WAIT: return expand(op->wait);
    case SYNC: return expand(op->sync);
    case IDLE:
        return is_known(expand(op->transit)) && is_known(expand(op->wait))
                   ? elapsed - expand(op->transit) - expand(op->wait)
                   : UNKNOWN;
    case BYTES: return op->bytes;
    case SERVER_BYTES:
    case NETWORK_BYTES:
        return is_known(expand(op->transit)) ? expand(op->moved[amount - SERVER_BYTES]) : UNKNOWN;
    default: return (int64_t)op->moving[amount - SERVER_TIME];
    }
}

/* As the profiler defines them: 0 where there is neither part. */
static double share_beside_transit(int64_t part, int64_t transit)
{
    if (!is_known(part) || !is_known(transit))
        return NAN;
    return part + transit ? ratio_of(part, part + transit) : 0;
}

typedef struct {
    Place place;
    int64_t count;
    int64_t sums[AMOUNTS];
    bool is_bound; /* some wait is only a lower bound */
    /* Only in `communicators`. */
    int64_t samples;         /* the chosen steps of all its members */
    int64_t late, late_wait; /* the id of the rank that they wait for most, and for how long */
    uint32_t last_rank;      /* of the last op that was added */
} GroupRow;

static int64_t amount_in_row(const Table *table, const void *row, size_t amount)
{
    return table->def == &comm_table ? amount_of(table->job, *(const OpRef *)row, amount)
                                     : ((const GroupRow *)row)->sums[amount];
}

static Value get_amount(const Table *table, const void *row, size_t amount)
{
    if (amount == PEER_WAIT)
        return (Value){.number = amount_in_row(table, row, amount),
                       .at_least =
                           table->def == &comm_table
                               ? job_exchange(table->job, *(const OpRef *)row)->split == WAIT_BOUND
                               : ((const GroupRow *)row)->is_bound};
    if (amount < AMOUNTS)
        return number_value(amount_in_row(table, row, amount));
    if (amount <= SYNC_RATIO)
        return real_value(
            share_beside_transit(amount_in_row(table, row, amount == WAIT_RATIO ? WAIT : SYNC),
                                 amount_in_row(table, row, TRANSIT)));
    size_t fabric = amount - SERVER_SPEED;
    return real_value(ratio_of(amount_in_row(table, row, SERVER_BYTES + fabric),
                               amount_in_row(table, row, SERVER_TIME + fabric)));
}

typedef struct {
    Str roles[ROLE_COUNT], splits[WAIT_BOUND + 1];
} Words;

enum { NAME, START, GROUP, ROLE, ROLE_INFERRED, SIZE, WAITED_FOR, SPLIT };

static Value get_about(const Table *table, const void *row, size_t field)
{
    const Job *job = table->job;
    const Words *words = table->extra;
    Place place = table->def->place(table, row);
    OpRef ref = {place.rank, place.comm_op};
    switch (field) {
    case NAME: return comm_name_value(&table_rank(table, ref.rank)->digest->comm, job_op(job, ref));
    case START: return stamp_value(table, ref.rank, job_op(job, ref)->start);
    case GROUP: return str_value(job_op_group(job, ref)->name);
    case ROLE: return str_value(words->roles[job_op_group(job, ref)->role]);
    case ROLE_INFERRED: return number_value(job_op_group(job, ref)->role_inferred);
    case SIZE:
        return number_value(job_op_group(job, ref)->presence == MEMBERS_UNVERIFIED
                                ? UNKNOWN
                                : (int64_t)job_op_group(job, ref)->members.count);
    case WAITED_FOR: return id_value(op_waited_for(job, ref));
    default: return str_value(words->splits[job_exchange(job, ref)->split]);
    }
}

static int64_t chosen_steps(const Table *table, uint32_t rank)
{
    int64_t count = 0;
    for (uint32_t step = 0; step < table_rank(table, rank)->digest->steps.count; step++)
        count += table_has_step(table, rank, step);
    return count;
}

/* Calls back with each op in the table's scope, and sums up the exposed time in the note. */
static void each_op(Table *table, void (*take)(Table *table, OpRef ref, void *context),
                    void *context)
{
    const Job *job = table->job;
    Words *words = table->extra = NEW(Words, 1);
    *words = (Words){.splits = {[WAIT_EXACT] = intern("exact"),
                                [WAIT_BY_TASKS] = intern("tasks"),
                                [WAIT_BOUND] = intern("bound")}};
    for (GroupRole role = 0; role < ROLE_COUNT; role++)
        words->roles[role] = intern(role_name(role));
    int64_t exposed[ROLE_COUNT] = {0};
    int64_t steps = 0;
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        const Digest *digest = table_rank(table, rank)->digest;
        if (!table_has_rank(table, rank))
            continue;
        steps += chosen_steps(table, rank);
        for (OpRef ref = {rank, 0}; ref.op < digest->comm.ops.count; ref.op++) {
            const Group *group = job_op_group(job, ref);
            if (table_has_step(table, rank, job_op(job, ref)->step) &&
                (!table->scope.group || table->scope.group == group->name)) {
                take(table, ref, context);
                exposed[group->role] += max64(0, expand(job_op(job, ref)->exposed));
            }
        }
    }
    Text note = {0};
    for (GroupRole role = 0; role < ROLE_COUNT; role++)
        if (exposed[role])
            text_addf(&note, "%s%s %s",
                      note.length ? ", " : "Exposed per rank and step: ", role_name(role),
                      duration_text(exposed[role] / steps).text);
    text_add(&note, note.length ? ". " : "");
    if (!isnan(job->matched_share))
        text_addf(&note, "%s of ops matched across ranks.", percent_text(job->matched_share).text);
    table->note =
        table->count ? text_finish(&note) : intern(job_content_advice(job, HAS_OPS | HAS_COMM));
    text_free(&note);
}

static void take_op(Table *table, OpRef ref, void *context)
{
    (void)context;
    table_add(table, &ref);
}

static bool build_comm(Table *table, Error *error)
{
    (void)error;
    each_op(table, take_op, NULL);
    return true;
}

static Place place_comm(const Table *table, const void *row)
{
    const OpRef *ref = row;
    return (Place){
        .rank = ref->rank, .step = job_op(table->job, *ref)->step, .op = NONE, .comm_op = ref->op};
}

#define AMOUNT(name, heading, kind, when, amount, meaning)                                         \
    {                                                                                              \
        .key = (name), .title = (heading), .type = (kind), .fit = (when), .help = (meaning),       \
        .argument = (amount), .get = get_amount                                                    \
    }
#define GROUP_COLUMNS(when)                                                                        \
    {.key = "role",                                                                                \
     .title = "Role",                                                                              \
     .type = TYPE_TEXT,                                                                            \
     .fit = FIT_80,                                                                                \
     .help = "The group's parallel dimension: tp, pp, dp, ep, cp, mp (across stages), world or "   \
             "other.",                                                                             \
     .argument = ROLE,                                                                             \
     .get = get_about},                                                                            \
        {.key = "role_inferred",                                                                   \
         .title = "Inferred",                                                                      \
         .type = TYPE_FLAG,                                                                        \
         .fit = FIT_SCRIPTS,                                                                       \
         .help = "Whether the role comes from the traffic, not from metadata.",                    \
         .argument = ROLE_INFERRED,                                                                \
         .get = get_about},                                                                        \
        {.key = "size",                                                                            \
         .title = "Size",                                                                          \
         .type = TYPE_COUNT,                                                                       \
         .fit = FIT_WIDEST,                                                                        \
         .help = "Members of the group; without metadata, at least this many.",                    \
         .argument = SIZE,                                                                         \
         .get = get_about},                                                                        \
    {                                                                                              \
        .key = "group", .title = "Group", .type = TYPE_TEXT, .fit = (when),                        \
        .help = "The communicator's name.", .argument = GROUP, .get = get_about, .keeps_end = true \
    }
#define TIME_COLUMNS                                                                               \
    AMOUNT("elapsed_us", "Elapsed", TYPE_TIME, FIT_80, ELAPSED,                                    \
           "From start to end, waiting included."),                                                \
        AMOUNT("peer_wait_us", "Peer wait", TYPE_TIME, FIT_ALWAYS, PEER_WAIT,                      \
               "Waiting for the last member to arrive."),                                          \
        AMOUNT("transfer_us", "Transfer", TYPE_TIME, FIT_80, TRANSFER,                             \
               "The rest: the time of the member that arrived last.")
#define TASK_COLUMNS(when)                                                                         \
    AMOUNT("exposed_us", "Exposed", TYPE_TIME, when, EXPOSED,                                      \
           "The part that no kernel overlaps; from a summary, the step's share."),                 \
        AMOUNT("bytes", "Bytes", TYPE_BYTES, FIT_WIDE, BYTES,                                      \
               "Payload: element count times element size."),                                      \
        AMOUNT("sdma_gb_per_s", "In-host GB/s", TYPE_REAL, FIT_WIDE, SERVER_SPEED,                 \
               "Bytes over summed task time on links inside a server."),                           \
        AMOUNT("rdma_gb_per_s", "Network GB/s", TYPE_REAL, FIT_WIDE, NETWORK_SPEED,                \
               "The same between servers."),                                                       \
        AMOUNT("sdma_bytes", "In-host bytes", TYPE_BYTES, FIT_SCRIPTS, SERVER_BYTES,               \
               "Bytes moved inside the server."),                                                  \
        AMOUNT("rdma_bytes", "Network bytes", TYPE_BYTES, FIT_SCRIPTS, NETWORK_BYTES,              \
               "Bytes moved between servers."),                                                    \
        AMOUNT("transit_us", "Transit", TYPE_TIME, FIT_WIDEST, TRANSIT,                            \
               "Time in which a task moves data, on any plane."),                                  \
        AMOUNT("wait_us", "Wait", TYPE_TIME, FIT_WIDEST, WAIT,                                     \
               "Time in which tasks only wait for a signal."),                                     \
        AMOUNT("sync_us", "Sync", TYPE_TIME, FIT_WIDEST, SYNC,                                     \
               "The part of Wait before the first transfer."),                                     \
        AMOUNT("idle_us", "Idle", TYPE_TIME, FIT_WIDEST, IDLE, "Elapsed less Transit and Wait."),  \
        AMOUNT("wait_ratio", "Wait%", TYPE_RATIO, FIT_WIDEST, WAIT_RATIO,                          \
               "Wait / (Wait + Transit)."),                                                        \
        AMOUNT("sync_ratio", "Sync%", TYPE_RATIO, FIT_WIDEST, SYNC_RATIO,                          \
               "Sync / (Sync + Transit).")

static const Column comm_columns[] = {
    RANK_COLUMN,
    STEP_COLUMN,
    START_COLUMN(FIT_WIDE, START, get_about),
    {.key = "name",
     .title = "Op",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "Name of the communication op.",
     .argument = NAME,
     .get = get_about},
    TIME_COLUMNS,
    {.key = "waited_for",
     .title = "Waits for",
     .type = TYPE_ID,
     .fit = FIT_ALWAYS,
     .help = "The rank that it waited for.",
     .argument = WAITED_FOR,
     .get = get_about},
    {.key = "split",
     .title = "Method",
     .type = TYPE_TEXT,
     .fit = FIT_80,
     .help =
         "How wait and transfer were told apart: exact (all members loaded), tasks (its own wait "
         "tasks), or bound (members may be missing, so the wait is at least this).",
     .argument = SPLIT,
     .get = get_about},
    GROUP_COLUMNS(FIT_WIDEST),
    TASK_COLUMNS(FIT_WIDE),
};

const TableDef comm_table = {.name = "comm",
                             .title = "Comm ops",
                             .help =
                                 "Each communication op: whom it waited for, and how fast it moved",
                             COLUMNS(comm_columns),
                             .row_size = sizeof(OpRef),
                             .origin = FROM_JOB,
                             .build = build_comm,
                             .place = place_comm,
                             .top = "elapsed_us"};

/* An index one past the last row adds a row. */
static GroupRow *add_to_row(Table *table, uint32_t index, OpRef ref)
{
    if (index == table->count) {
        GroupRow *added = table_add(table, &(GroupRow){.place = place_comm(table, &ref)});
        for (size_t amount = 0; amount < AMOUNTS; amount++)
            added->sums[amount] = UNKNOWN;
    }
    GroupRow *row = (GroupRow *)(void *)table->rows + index;
    row->count++;
    row->is_bound |= job_exchange(table->job, ref)->split == WAIT_BOUND;
    for (size_t amount = 0; amount < AMOUNTS; amount++)
        add_known(&row->sums[amount], amount_of(table->job, ref, amount));
    return row;
}

static void take_into_group(Table *table, OpRef ref, void *keys)
{
    uint32_t key[] = {ref.rank, job_op(table->job, ref)->step,
                      job_op_class(table->job, ref)->group};
    add_to_row(table, key_index_add(keys, key, sizeof key), ref);
}

static bool build_groups(Table *table, Error *error)
{
    (void)error;
    KeyIndex keys = {0};
    each_op(table, take_into_group, &keys);
    key_index_free(&keys);
    return true;
}

static const Column group_columns[] = {
    RANK_COLUMN,
    STEP_COLUMN,
    GROUP_COLUMNS(FIT_WIDE),
    {.key = "count",
     .title = "Ops",
     .type = TYPE_COUNT,
     .fit = FIT_80,
     .help = "Communication ops of this group in the step.",
     .argument = offsetof(GroupRow, count)},
    TIME_COLUMNS,
    TASK_COLUMNS(FIT_80),
    AMOUNT("like_transfer_us", "Usual", TYPE_TIME, FIT_WIDE, LIKE_TRANSFER,
           "What its transfers take at the median of the job's exchanges of their kind, size and "
           "reach."),
    AMOUNT("over_like_us", "Over usual", TYPE_DELTA, FIT_WIDE, OVER_LIKE,
           "How much longer than that they take."),
};

const TableDef groups_table = {.name = "groups",
                               .title = "Comm by rank",
                               .help = "Communication summed by rank, step and group",
                               COLUMNS(group_columns),
                               .row_size = sizeof(GroupRow),
                               .origin = FROM_JOB,
                               .build = build_groups,
                               .place = place_first,
                               .top = "elapsed_us"};

typedef struct {
    IdMap rows;  /* by the group's index */
    IdMap waits; /* by the row in the high bits, and the id of the rank waited for */
} GroupSums;

static void take_into_communicator(Table *table, OpRef ref, void *context)
{
    GroupSums *sums = context;
    const Job *job = table->job;
    int64_t group = job_op_group(job, ref) - job->groups.items;
    if (!id_map_find(&sums->rows, group))
        id_map_put(&sums->rows, group, (int64_t)table->count);
    uint32_t index = id_map_index(&sums->rows, group);
    GroupRow *row = add_to_row(table, index, ref);
    if (!row->samples || ref.rank != row->last_rank)
        row->samples += chosen_steps(table, ref.rank);
    row->last_rank = ref.rank;
    int32_t late = op_waited_for(job, ref);
    int64_t key = (int64_t)index << 32 | (uint32_t)late;
    if (late < 0)
        return;
    if (!id_map_find(&sums->waits, key))
        id_map_put(&sums->waits, key, 0);
    int64_t *wait = id_map_find(&sums->waits, key);
    *wait += op_peer_wait(job, ref);
    if (*wait > row->late_wait) {
        row->late = late;
        row->late_wait = *wait;
    }
}

static bool build_communicators(Table *table, Error *error)
{
    (void)error;
    GroupSums sums = {0};
    each_op(table, take_into_communicator, &sums);
    GroupRow *rows = (GroupRow *)(void *)table->rows;
    for (GroupRow *row = rows; rows && row < rows + table->count; row++) {
        row->late =
            row->late_wait > row->samples * step_share(table->job, 0.001) ? row->late : UNKNOWN;
        for (size_t amount = 0; amount < AMOUNTS; amount++)
            row->sums[amount] /= is_known(row->sums[amount]) ? row->samples : 1;
    }
    id_map_free(&sums.rows);
    id_map_free(&sums.waits);
    return true;
}

static Value get_members(const Table *table, const void *row, size_t argument)
{
    (void)argument;
    Place place = ((const GroupRow *)row)->place;
    const RankList *members =
        &job_op_group(table->job, (OpRef){place.rank, place.comm_op})->members;
    VEC_EACH (member, *members)
        if (*member < 0)
            return unknown_value(TYPE_RANKS);
    return (Value){.ranks = members};
}

static Value get_ops_per_step(const Table *table, const void *row, size_t argument)
{
    (void)table, (void)argument;
    return real_value(ratio_of(((const GroupRow *)row)->count, ((const GroupRow *)row)->samples));
}

static const Column communicator_columns[] = {
    GROUP_COLUMNS(FIT_WIDE),
    {.key = "ranks",
     .title = "Ranks",
     .type = TYPE_RANKS,
     .fit = FIT_ALWAYS,
     .help = "Its members, if all are known.",
     .get = get_members},
    {.key = "count",
     .title = "Ops",
     .type = TYPE_REAL,
     .fit = FIT_WIDE,
     .help = "Its ops in a step.",
     .get = get_ops_per_step},
    TIME_COLUMNS,
    {.key = "waited_for",
     .title = "Waits for",
     .type = TYPE_ID,
     .fit = FIT_80,
     .help = "The rank that its members wait for most, if that is over 0.1% of the step.",
     .argument = offsetof(GroupRow, late)},
    TASK_COLUMNS(FIT_80),
    AMOUNT("over_like_us", "Over usual", TYPE_DELTA, FIT_WIDE, OVER_LIKE,
           "How much longer its transfers take than the job's others of their kind and size."),
};

const TableDef communicators_table = {
    .name = "communicators",
    .title = "Comm",
    .help = "Each communication group, with times per step on its mean member",
    COLUMNS(communicator_columns),
    .row_size = sizeof(GroupRow),
    .origin = FROM_JOB,
    .build = build_communicators,
    .place = place_first,
    .order = "elapsed_us"};
