/* The simulator is the oracle of other tests, so these read its files with plain SQL. */
#include "base/memory.h"
#include "demo/simulator.h"

#include <ftw.h>
#include <glob.h>
#include <setjmp.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void discard(char *folder)
{
    assert_int_equal(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    free(folder);
}

/* Twelve ranks on two hosts, with only the device tables. */
static SimOptions small_job(SimFault fault)
{
    return (SimOptions){.tp = 2,
                        .pp = 2,
                        .dp = 3,
                        .layers = 2,
                        .microbatches = 3,
                        .steps = 2,
                        .level = 1,
                        .seed = 7,
                        .fault = fault};
}

/* Returns a new folder, for discard(). */
static char *simulate(const SimOptions *options, SimTruth *truth)
{
    const char *parent = getenv("TMPDIR");
    char *folder = xformat("%s/simulator-XXXXXX", parent && *parent ? parent : "/tmp");
    assert_non_null(mkdtemp(folder));
    Error error;
    if (!sim_write(options, folder, truth, &error))
        fail_msg("%s", error.message);
    return folder;
}

static char *database_path(const char *folder, int rank)
{
    char *pattern = xformat("%s/node*_ascend_pt/*/ascend_pytorch_profiler_%d.db", folder, rank);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    char *path = xstrdup(found.gl_pathv[0]);
    globfree(&found);
    free(pattern);
    return path;
}

/* The integer that `sql` selects from a rank's database, with another's attached as `other`. */
static int64_t query_pair(const char *folder, int rank, const char *other_folder, int other_rank,
                          const char *sql)
{
    char *path = database_path(folder, rank);
    char *other_path = database_path(other_folder, other_rank);
    char *attach = sqlite3_mprintf("ATTACH %Q AS other", other_path);
    sqlite3 *db = NULL;
    sqlite3_stmt *statement = NULL;
    assert_int_equal(sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, attach, NULL, NULL, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &statement, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
    assert_int_equal(sqlite3_column_type(statement, 0), SQLITE_INTEGER);
    int64_t value = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    sqlite3_close(db);
    sqlite3_free(attach);
    free(other_path);
    free(path);
    return value;
}

static int64_t query(const char *folder, int rank, const char *sql)
{
    return query_pair(folder, rank, folder, rank, sql);
}

static void assert_between(int64_t value, int64_t least, int64_t most)
{
    if (value < least || value > most)
        fail_msg("%lld is not from %lld to %lld", (long long)value, (long long)least,
                 (long long)most);
}

static void the_seed_alone_decides_the_times(void **state)
{
    (void)state;
    const char *differing = "SELECT count(*) FROM (SELECT startNs, endNs FROM TASK EXCEPT SELECT "
                            "startNs, endNs FROM other.TASK)";
    SimOptions options = small_job(FAULT_TWO);
    char *first = simulate(&options, NULL);
    options.counters = options.framework = options.stacks = options.memory = options.summary = true;
    char *again = simulate(&options, NULL);
    options.seed++;
    char *reseeded = simulate(&options, NULL);
    assert_int_equal(query_pair(first, 9, again, 9, differing), 0);
    assert_true(query_pair(first, 9, reseeded, 9, differing) > 0);
    discard(first);
    discard(again);
    discard(reseeded);
}

#define MATCHED_OPS                                                                                \
    " FROM COMMUNICATION_OP a JOIN STRING_IDS a_name ON a_name.id = a.opName JOIN "                \
    "other.STRING_IDS b_name ON b_name.value = a_name.value JOIN other.COMMUNICATION_OP b ON "     \
    "b.opName = b_name.id"

static void members_of_a_collective_end_together(void **state)
{
    (void)state;
    SimOptions options = small_job(FAULT_SLOW_DEVICE);
    SimTruth truth;
    char *folder = simulate(&options, &truth);
    int slow = truth.culprits[0].ranks[0];
    int partner = slow ^ 1;
    assert_between(
        query_pair(folder, slow, folder, partner, "SELECT max(abs(a.endNs - b.endNs))" MATCHED_OPS),
        0, 5000);
    assert_true(query_pair(folder, slow, folder, partner,
                           "SELECT max(a.startNs - b.startNs)" MATCHED_OPS) > 100000);
    sim_truth_free(&truth);
    discard(folder);
}

static void the_longest_wait_names_the_late_member(void **state)
{
    (void)state;
    SimOptions options = small_job(FAULT_DATALOADER);
    options.tp = 8;
    options.pp = options.dp = 1;
    SimTruth truth;
    char *folder = simulate(&options, &truth);
    int late = truth.culprits[0].ranks[0];
    for (int rank = 0; rank < options.tp; rank++)
        if (rank != late)
            assert_int_equal(query(folder, rank,
                                   "SELECT dstRank FROM COMMUNICATION_TASK_INFO JOIN TASK USING "
                                   "(globalTaskId) ORDER BY endNs - startNs DESC"),
                             late);
    sim_truth_free(&truth);
    discard(folder);
}

static void skew_only_shifts_a_host(void **state)
{
    (void)state;
    SimOptions options = small_job(FAULT_GC);
    char *plain = simulate(&options, NULL);
    options.clock_skew_ns = 60000000000;
    char *skewed = simulate(&options, NULL);
#define SAME_TASKS " FROM TASK a JOIN other.TASK b USING (globalTaskId)"
    assert_int_equal(
        query_pair(plain, 9, skewed, 9, "SELECT count(DISTINCT a.endNs - b.endNs)" SAME_TASKS), 1);
    assert_between(query_pair(plain, 9, skewed, 9, "SELECT abs(a.endNs - b.endNs)" SAME_TASKS),
                   options.clock_skew_ns / 2, options.clock_skew_ns);
    discard(plain);
    discard(skewed);
}

static void each_fault_has_its_culprits_and_cost(void **state)
{
    (void)state;
    for (SimFault fault = 0; fault < FAULT_COUNT; fault++) {
        SimOptions options = small_job(fault);
        options.batch_send_recv = fault % 2;
        options.ep = fault == FAULT_UNEVEN_EXPERTS ? 3 : 0;
        if (fault == FAULT_MANY)
            continue; /* too many for this layout, and tested alone */
        SimTruth truth;
        char *folder = simulate(&options, &truth);
        bool harmless = fault == FAULT_NONE || fault == FAULT_HIDDEN_PAUSE;
        assert_int_equal(truth.culprit_count, harmless ? 0 : fault == FAULT_TWO ? 2 : 1);
        assert_between(1000 * truth.saving_ns / truth.step_ns, harmless ? 0 : 50,
                       harmless ? 0 : 300);
        int64_t written_ns =
            query(folder, 0, "SELECT sum(endNs - startNs) / count(*) FROM STEP_TIME");
        assert_between(written_ns, truth.step_ns * 99 / 100, truth.step_ns * 101 / 100);
        sim_truth_free(&truth);
        discard(folder);
    }
}

static void a_hidden_pause_is_long(void **state)
{
    (void)state;
    SimOptions options = small_job(FAULT_HIDDEN_PAUSE);
    options.tp = options.pp = options.dp = 1;
    SimTruth truth;
    char *folder = simulate(&options, &truth);
    assert_true(query(folder, 0, "SELECT min(endNs - startNs) FROM GC_RECORD") >
                truth.step_ns / 20);
    assert_int_equal(truth.saving_ns, 0);
    discard(folder);
}

static void every_kernel_leads_to_one_pytorch_op(void **state)
{
    (void)state;
    SimOptions options = small_job(FAULT_NONE);
    options.framework = options.stacks = options.old_schema = true;
    char *folder = simulate(&options, NULL);
    assert_int_equal(query(folder, 0,
                           "SELECT count(*) FROM TASK t JOIN COMPUTE_TASK_INFO USING "
                           "(globalTaskId) JOIN CONNECTION_IDS c ON c.connectionId = "
                           "t.connectionId JOIN PYTORCH_API p ON p.connectionId = c.id"),
                     query(folder, 0, "SELECT count(*) FROM COMPUTE_TASK_INFO"));
    discard(folder);
}

static void bad_requests_are_refused(void **state)
{
    (void)state;
    Error error;
    SimOptions options = small_job(FAULT_HEAVY_STAGE);
    char *folder = simulate(&options, NULL);
    assert_false(sim_write(&options, folder, NULL, &error));
    assert_non_null(strstr(error.message, "is not empty"));
    discard(folder);
    options.pp = 1;
    assert_false(sim_check(&options, &error));
    assert_string_equal(error.message, "the fault heavy-stage needs pp of 2 or more");
    options.steps = 0;
    assert_false(sim_check(&options, &error));
    assert_non_null(strstr(error.message, "steps must be"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_seed_alone_decides_the_times),
        cmocka_unit_test(members_of_a_collective_end_together),
        cmocka_unit_test(the_longest_wait_names_the_late_member),
        cmocka_unit_test(skew_only_shifts_a_host),
        cmocka_unit_test(each_fault_has_its_culprits_and_cost),
        cmocka_unit_test(a_hidden_pause_is_long),
        cmocka_unit_test(every_kernel_leads_to_one_pytorch_op),
        cmocka_unit_test(bad_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
