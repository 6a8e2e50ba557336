/* The tasks that communication ops expand into. Their times are in another table. */
#include "model/ascend/reader.h"

#include "base/sort.h"
#include "model/ascend/spelling.h"
#include "model/limits.h"

enum {
    INFO_ID,
    INFO_TYPE,
    INFO_PLANE,
    INFO_RDMA,
    INFO_SOURCE,
    INFO_PEER,
    INFO_TRANSPORT,
    INFO_SIZE,
    INFO_LINK,
    INFO_OP
};

typedef struct {
    Reader *reader;
    uint8_t link_of[ENUM_VALUES]; /* LinkType */
    bool is_payload[ENUM_VALUES], is_sdma[ENUM_VALUES];
} InfoScan;

static bool flag_of(const bool flags[ENUM_VALUES], sqlite3_value *id)
{
    int32_t value = small_id(id);
    return value >= 0 && value < ENUM_VALUES && flags[value];
}

/* Only a task that carries data to a peer keeps a link other than LINK_LOCAL. */
static void describe_transfer(const InfoScan *scan, Row row, CommTask *task)
{
    if (task->kind == TASK_SEND && flag_of(scan->is_payload, row[INFO_RDMA])) {
        task->link = LINK_RDMA;
    } else if (task->kind == TASK_COPY && flag_of(scan->is_sdma, row[INFO_TRANSPORT])) {
        int32_t link = small_id(row[INFO_LINK]);
        task->link = link >= 0 && link < ENUM_VALUES ? scan->link_of[link] : LINK_SDMA;
    }
    int64_t bytes = integer_or(row[INFO_SIZE], -1);
    task->bytes = bytes >= 0 && bytes < INT64_C(1) << 48 ? bytes : UNKNOWN;
}

static void index_task(Reader *reader, int64_t id, uint32_t task)
{
    int64_t *entry = id_map_find(&reader->tasks, id);
    if (!entry) {
        id_map_put(&reader->tasks, id, (int64_t)task << ENTRY_BITS | ENTRY_COMM);
        return;
    }
    if (!(*entry & ENTRY_REPEATS))
        VEC_PUSH(reader->shared_tasks, (TaskReference){id, (uint32_t)(*entry >> ENTRY_BITS)});
    *entry |= ENTRY_REPEATS;
    VEC_PUSH(reader->shared_tasks, (TaskReference){id, task});
}

static void take_info(void *context, Row row)
{
    const InfoScan *scan = context;
    Reader *reader = scan->reader;
    FileString *type = strings_at(&reader->strings, row[INFO_TYPE]);
    if (type->memo == NONE)
        type->memo = spelling_comm_task(string_text(&reader->strings, type));
    CommTask task = {.bytes = UNKNOWN,
                     .op = id_map_index(&reader->comm_by_id, sqlite3_value_int64(row[INFO_OP])),
                     .peer = small_id(row[INFO_PEER]),
                     .plane = small_id(row[INFO_PLANE]),
                     .kind = (uint8_t)type->memo,
                     .link = LINK_LOCAL};
    if (task.kind == TASK_COPY || task.kind == TASK_SEND)
        describe_transfer(scan, row, &task);
    if (task.op != NONE && task.kind != TASK_OTHER) {
        CommOrigin *origin = &reader->origins.items[task.op];
        if (origin->own_index < 0)
            origin->own_index = small_id(row[INFO_SOURCE]);
        if (task.peer == origin->own_index || task.peer > MAX_RANK_ID)
            task.peer = PEER_UNKNOWN;
        reader->identity.content |= HAS_COMM_TASKS;
    }
    index_task(reader, sqlite3_value_int64(row[INFO_ID]), (uint32_t)reader->comm_tasks.count);
    VEC_PUSH(reader->comm_tasks, task);
}

static void flag_values(Reader *reader, const char *table, const char *name,
                        bool flags[ENUM_VALUES])
{
    Str names[ENUM_VALUES];
    read_enum(reader, table, names);
    for (size_t i = 0; i < ENUM_VALUES; i++)
        flags[i] = !strcmp(str_text(names[i]), name);
}

void read_comm_tasks(Reader *reader)
{
    if (!database_has_table(reader->database, "COMMUNICATION_TASK_INFO"))
        return;
    InfoScan scan = {.reader = reader};
    Str links[ENUM_VALUES];
    read_enum(reader, "ENUM_HCCL_LINK_TYPE", links);
    for (size_t i = 0; i < ENUM_VALUES; i++)
        scan.link_of[i] = (uint8_t)(links[i] ? spelling_link(str_text(links[i])) : LINK_SDMA);
    flag_values(reader, "ENUM_HCCL_RDMA_TYPE", "RDMA_SEND_PAYLOAD", scan.is_payload);
    flag_values(reader, "ENUM_HCCL_TRANSPORT_TYPE", "SDMA", scan.is_sdma);
    strings_forget(&reader->strings);
    database_scan(
        reader->database, "COMMUNICATION_TASK_INFO",
        "globalTaskId taskType planeId rdmaType srcRank dstRank transportType size linkType opId",
        take_info, &scan);
}

void time_comm_task(Reader *reader, CommTask *task, const Execution *execution)
{
    if (task->op == NONE)
        return;
    const CommOp *op = &reader->comm.ops.items[task->op];
    if (task->start && (execution->start > op->end || execution->end < op->start))
        return;
    task->start = execution->start;
    task->end = execution->end;
    place_comm_op(reader, task->op, execution);
}

/* In a replayed graph each op takes, of the runs of its task, the one within its own span. */
void place_comm_tasks(Reader *reader)
{
    VEC_SORT_BY(reader->executions, start);
    VEC_SORT_BY(reader->executions, id);
    VEC_EACH (shared, reader->shared_tasks) {
        CommTask *task = &reader->comm_tasks.items[shared->task];
        size_t first = VEC_FIRST_FROM(reader->executions, id, shared->id);
        size_t end = VEC_FIRST_FROM(reader->executions, id, shared->id + 1);
        if (task->op == NONE || first >= end)
            continue;
        const CommOp *op = &reader->comm.ops.items[task->op];
        const Execution *runs = reader->executions.items + first;
        size_t at = FIRST_FROM(runs, end - first, end, op->start);
        if (at < end - first && runs[at].start <= op->end)
            time_comm_task(reader, task, &runs[at]);
    }
}
