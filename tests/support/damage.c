#include "support/damage.h"

#include <glob.h>

/* Deletes what ran on the device or the host at times for which `test` holds. */
#define DELETE_WHERE(test)                                                                         \
    "DELETE FROM TASK WHERE startNs " test ";"                                                     \
    "DELETE FROM COMMUNICATION_OP WHERE startNs " test ";"                                         \
    "DELETE FROM CANN_API WHERE startNs " test ";"                                                 \
    "DELETE FROM STEP_TIME WHERE startNs " test ";"

/* Not every simulated job has these. */
#define ADD_TABLES                                                                                 \
    "CREATE TABLE IF NOT EXISTS STEP_TIME(id, startNs, endNs);"                                    \
    "CREATE TABLE IF NOT EXISTS GC_RECORD(startNs, endNs, globalTid);"

static const struct {
    const char *name, *sql;
} damages[DAMAGE_COUNT] = {
    [DAMAGE_NO_MARKERS] = {"no markers", "DELETE FROM STEP_TIME"},
    [DAMAGE_NULL_STEP_IDS] = {"null step ids", "UPDATE STEP_TIME SET id = NULL"},
    [DAMAGE_SHIFTED_STEP_IDS] = {"shifted step ids", "UPDATE STEP_TIME SET id = id + 1"},
    [DAMAGE_REPEATED_STEP_IDS] = {"repeated step ids", "UPDATE STEP_TIME SET id = 10"},
    [DAMAGE_EMPTY_MARKERS] = {"empty markers", "UPDATE STEP_TIME SET startNs = startNs - "
                                               "60000000000, endNs = endNs - 60000000000"},
    [DAMAGE_NO_LAST_STEP] = {"no last step",
                             "CREATE TEMP TABLE cut AS SELECT max(startNs) FROM STEP_TIME HAVING "
                             "count(*) > 1;" DELETE_WHERE(">= (SELECT * FROM cut)")},
    [DAMAGE_NO_FIRST_STEP] = {"no first step",
                              "CREATE TEMP TABLE cut AS SELECT min(endNs) FROM STEP_TIME HAVING "
                              "count(*) > 1;" DELETE_WHERE("< (SELECT * FROM cut)")},
    [DAMAGE_NO_COMMUNICATION] = {"no communication", "DELETE FROM COMMUNICATION_OP"},
    [DAMAGE_LOST_COMMUNICATION] = {"lost communication",
                                   "DELETE FROM COMMUNICATION_OP WHERE opId % 7 = 3"},
    [DAMAGE_NO_COMMUNICATION_TASKS] = {"no communication tasks",
                                       "DROP TABLE IF EXISTS COMMUNICATION_TASK_INFO"},
    [DAMAGE_NO_KERNEL_INFO] = {"no kernel info", "DELETE FROM COMPUTE_TASK_INFO"},
    [DAMAGE_NO_LAUNCHES] = {"no launches", "DELETE FROM CANN_API"},
    [DAMAGE_NO_GROUP_NAMES] = {"no group names", "UPDATE COMMUNICATION_OP SET groupName = NULL"},
    [DAMAGE_NO_METADATA] = {"no metadata", "DELETE FROM META_DATA WHERE name IN "
                                           "('distributed_args', 'parallel_group_info')"},
    /* hcom_allReduce__909_12_1 becomes hcom_allReduce__909_1012_1. */
    [DAMAGE_SHIFTED_COUNTERS] =
        {"shifted counters",
         "UPDATE STRING_IDS SET value = substr(value, 1, instr(value, '__') + 5) || "
         "(1000 + CAST(substr(value, instr(value, '__') + 6) AS INTEGER)) || '_1' "
         "WHERE value GLOB 'hcom_*__[0-9][0-9][0-9]_*'"},
    [DAMAGE_NO_RANK] = {"no rank", NULL},
};

const char *damage_name(Damage damage)
{
    return damages[damage].name;
}

bool has_rank_folder(const char *job, int rank)
{
    glob_t found;
    bool exists = !glob(textf("%s/*/profiler_info_%d.json", job, rank), 0, NULL, &found);
    globfree(&found);
    return exists;
}

void damage_rank(const char *job, int rank, Damage damage)
{
    if (!has_rank_folder(job, rank))
        return;
    if (damage == DAMAGE_NO_METADATA)
        remove_tree(textf("%s/profiler_metadata.json", rank_folder(job, rank)));
    if (damage == DAMAGE_NO_RANK)
        remove_tree(rank_folder(job, rank));
    else
        run_sql(rank_database(job, rank), textf(ADD_TABLES "%s", damages[damage].sql));
}

void shift_clock(const char *job, int rank, int64_t nanoseconds)
{
    static const char *const tables[] = {"TASK", "COMMUNICATION_OP", "CANN_API", "STEP_TIME",
                                         "GC_RECORD"};
    const char *path = rank_database(job, rank);
    long long shift = nanoseconds;
    run_sql(path, ADD_TABLES);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        run_sql(path, textf("UPDATE %s SET startNs = startNs + %lld, endNs = endNs + %lld",
                            tables[i], shift, shift));
    run_sql(path, textf("UPDATE AICORE_FREQ SET timestampNs = timestampNs + %lld;"
                        "UPDATE SESSION_TIME_INFO SET startTimeNs = startTimeNs + %lld, "
                        "endTimeNs = endTimeNs + %lld",
                        shift, shift, shift));
}
