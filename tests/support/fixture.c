#include "support/fixture.h"

#include <stdio.h>
#include <sys/stat.h>

static const char schema[] =
    "PRAGMA synchronous=OFF; BEGIN;"
    "CREATE TABLE STRING_IDS(id INTEGER PRIMARY KEY, value TEXT);"
    "CREATE TABLE META_DATA(name TEXT, value TEXT);"
    "CREATE TABLE HOST_INFO(hostUid TEXT, hostName TEXT);"
    "CREATE TABLE NPU_INFO(id INTEGER, name TEXT);"
    "CREATE TABLE RANK_DEVICE_MAP(rankId INTEGER, deviceId INTEGER);"
    "CREATE TABLE STEP_TIME(id INTEGER, startNs INTEGER, endNs INTEGER);"
    "CREATE TABLE TASK(startNs, endNs, deviceId, connectionId, globalTaskId, taskType, streamId, "
    "modelId);"
    "CREATE TABLE COMPUTE_TASK_INFO(name, globalTaskId INTEGER PRIMARY KEY, blockNum, taskType, "
    "opType, inputShapes, inputDataTypes, opState);"
    "CREATE TABLE TASK_PMU_INFO(globalTaskId, name, value);"
    "CREATE TABLE CANN_API(startNs, endNs, type, globalTid, connectionId INTEGER PRIMARY KEY, "
    "name);"
    "CREATE TABLE PYTORCH_API(startNs TEXT, endNs TEXT, globalTid, connectionId, name, type, "
    "callchainId, inputShapes);"
    "CREATE TABLE CONNECTION_IDS(id, connectionId);"
    "CREATE TABLE COMMUNICATION_OP(opName, startNs, endNs, connectionId, groupName, opId INTEGER "
    "PRIMARY KEY, retry, dataType, count);"
    "CREATE TABLE COMMUNICATION_TASK_INFO(globalTaskId, taskType, planeId, rdmaType, srcRank, "
    "dstRank, transportType, size, linkType, opId);"
    "CREATE TABLE GC_RECORD(startNs, endNs, globalTid);"
    "CREATE TABLE AICORE_FREQ(deviceId, timestampNs, freq);"
    "CREATE TABLE MEMORY_RECORD(component, timestamp, totalAllocated, totalReserved, deviceId);"
    "CREATE TABLE ENUM_HCCL_DATA_TYPE AS SELECT 0 id, 'INT8' name;"
    "CREATE TABLE ENUM_HCCL_LINK_TYPE AS SELECT 1 id, 'HCCS' name;"
    "CREATE TABLE ENUM_HCCL_TRANSPORT_TYPE AS SELECT 0 id, 'SDMA' name;"
    "CREATE TABLE ENUM_HCCL_RDMA_TYPE AS SELECT 1 id, 'RDMA_SEND_PAYLOAD' name;";

enum { PYTHON_THREAD = 100, FRAMEWORK_IDS = 500000 };

void fixture_sql(Fixture *fixture, const char *format, ...)
{
    char statement[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(statement, sizeof statement, format, arguments);
    va_end(arguments);
    text_addf(&fixture->sql, "%s;\n", statement);
}

Fixture *fixture_open(const char *job, int rank)
{
    const char *folder = textf("%s/host_%d_20260101000000000_ascend_pt", job, rank);
    mkdir(folder, S_IRWXU);
    mkdir(textf("%s/ASCEND_PROFILER_OUTPUT", folder), S_IRWXU);
    write_file(textf("%s/profiler_info_%d.json", folder, rank), "{}");
    Fixture *fixture = NEW(Fixture, 1);
    *fixture = (Fixture){
        .path = textf("%s/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_%d.db", folder, rank),
        .rank = rank};
    text_add(&fixture->sql, schema);
    fixture_sql(fixture, "INSERT INTO HOST_INFO VALUES('%d', 'host%d')", 1000 + rank / 8, rank / 8);
    fixture_sql(fixture, "INSERT INTO NPU_INFO VALUES(%d, 'Ascend910B')", rank % 8);
    fixture_sql(fixture, "INSERT INTO RANK_DEVICE_MAP VALUES(%d, %d)", rank, rank % 8);
    return fixture;
}

const char *fixture_close(Fixture *fixture)
{
    const char *path = fixture->path;
    text_add(&fixture->sql, "COMMIT");
    run_sql(path, fixture->sql.bytes);
    text_free(&fixture->sql);
    key_index_free(&fixture->strings);
    free(fixture);
    return path;
}

long long fixture_string(Fixture *fixture, const char *text)
{
    uint32_t before = fixture->strings.count;
    uint32_t id = key_index_add(&fixture->strings, text, strlen(text));
    if (id == before) {
        text_addf(&fixture->sql, "INSERT INTO STRING_IDS VALUES(%u, CAST(x'", id);
        for (const char *at = text; *at; at++)
            text_addf(&fixture->sql, "%02x", (unsigned char)*at);
        text_add(&fixture->sql, "' AS TEXT));\n");
    }
    return id;
}

long long fixture_time(const Fixture *fixture, double microseconds)
{
    return FIXTURE_EPOCH + fixture->skew + rounded(microseconds * 1000);
}

/* "start, end" for an INSERT. */
static const char *span(const Fixture *fixture, double start, double length)
{
    return textf("%lld, %lld", fixture_time(fixture, start), fixture_time(fixture, start + length));
}

static long long string_or(Fixture *fixture, const char *text, const char *otherwise)
{
    return fixture_string(fixture, text ? text : otherwise);
}

void add_step(Fixture *fixture, int id, double start, double end)
{
    fixture_sql(fixture, "INSERT INTO STEP_TIME VALUES(%d, %s)", id,
                span(fixture, start, end - start));
}

static long long add_call(Fixture *fixture, const char *name, double start, double length)
{
    long long id = ++fixture->last_id;
    fixture_sql(fixture, "INSERT INTO CANN_API VALUES(%s, 10000, %d, %lld, %lld)",
                span(fixture, start, length), PYTHON_THREAD, id, fixture_string(fixture, name));
    return id;
}

void add_runtime_call(Fixture *fixture, const char *name, double start, double length)
{
    add_call(fixture, name, start, length);
}

static long long add_launch(Fixture *fixture, double start, double launch)
{
    return launch < 0 ? ++fixture->last_id
                      : add_call(fixture, "launch", launch > 0 ? launch : start - 2, 1);
}

static void add_task_row(Fixture *fixture, long long id, const char *type, const char *times,
                         int device, int stream)
{
    fixture_sql(fixture, "INSERT INTO TASK VALUES(%s, %d, %lld, %lld, %lld, %d, 4294967295)", times,
                device ? device : fixture->rank % 8, id, id, fixture_string(fixture, type), stream);
}

long long add_task(Fixture *fixture, const char *type, double start, double length, double launch)
{
    long long id = add_launch(fixture, start, launch);
    add_task_row(fixture, id, type, span(fixture, start, length), 0, 0);
    return id;
}

static void add_linked_call(Fixture *fixture, const char *name, double start, double length,
                            long long link)
{
    fixture_sql(fixture, "INSERT INTO PYTORCH_API VALUES(%s, %d, %lld, %lld, 50001, NULL, NULL)",
                span(fixture, start, length), PYTHON_THREAD, link, fixture_string(fixture, name));
}

void add_framework_call(Fixture *fixture, const char *name, double start, double length)
{
    add_linked_call(fixture, name, start, length, -1);
}

long long add_kernel_row(Fixture *fixture, KernelRow row)
{
    long long id = add_launch(fixture, row.start, row.launch);
    const char *type = row.type ? row.type : "Add";
    add_task_row(fixture, id, "KERNEL_AIVEC", span(fixture, row.start, row.length), row.device,
                 row.stream);
    fixture_sql(
        fixture,
        "INSERT INTO COMPUTE_TASK_INFO VALUES(%lld, %lld, %d, %lld, %lld, %lld, %lld, %lld)",
        string_or(fixture, row.name, type), id, row.blocks,
        string_or(fixture, row.engine, "AI_VECTOR_CORE"), fixture_string(fixture, type),
        string_or(fixture, row.shapes, "\"1024,1024\""), string_or(fixture, row.dtypes, "FLOAT16"),
        string_or(fixture, row.state, "N/A"));
    for (const char *at = row.pipes; at; at = strchr(at, ' ') ? strchr(at, ' ') + 1 : NULL)
        fixture_sql(fixture, "INSERT INTO TASK_PMU_INFO VALUES(%lld, %lld, %f)", id,
                    fixture_string(fixture, textf("%.*s", (int)strcspn(at, "="), at)),
                    strtod(strchr(at, '=') + 1, NULL));
    if (row.op) {
        add_linked_call(fixture, row.op, (row.launch > 0 ? row.launch : row.start - 2) - 0.5, 1.6,
                        FRAMEWORK_IDS + id);
        fixture_sql(fixture, "INSERT INTO CONNECTION_IDS VALUES(%lld, %lld)", FRAMEWORK_IDS + id,
                    id);
    }
    return id;
}

long long add_comm_row(Fixture *fixture, CommRow row)
{
    long long id = add_launch(fixture, row.start, row.launch);
    fixture_sql(
        fixture, "INSERT INTO COMMUNICATION_OP VALUES(%lld, %s, %lld, %lld, %lld, %d, 0, %lld)",
        fixture_string(fixture,
                       textf("hcom_%s__123_%d_1", row.kind ? row.kind : "allReduce", row.counter)),
        span(fixture, row.start, row.length), id, string_or(fixture, row.group, "group_name_0"), id,
        row.retry, row.bytes ? row.bytes : 4 << 20);
    return id;
}

void add_comm_task(Fixture *fixture, long long op, const char *type, double start, double length,
                   int own, int peer, long long bytes)
{
    long long id = ++fixture->last_id;
    add_task_row(fixture, id, "SDMA", span(fixture, start, length), 0, 4);
    fixture_sql(
        fixture,
        "INSERT INTO COMMUNICATION_TASK_INFO VALUES(%lld, %lld, %d, 1, %d, %d, 0, %lld, 1, %lld)",
        id, fixture_string(fixture, type), peer, own, peer, bytes, op);
}

void add_group(Fixture *fixture, const char *name, const char *label, const char *members)
{
    fixture_sql(fixture,
                "INSERT INTO META_DATA VALUES('parallel_group_info', '{\"%s\": {\"group_name\": "
                "\"%s\", \"global_ranks\": %s}}')",
                name, label, members);
}
