/* Which files form one job. */
#include "support/damage.h"
#include "support/program.h"

#include <stdio.h>

/* Moves a simulated job's ranks into `into`, as another job: with its own groups, and with its
 * hosts, devices and clock moved by these amounts. */
typedef struct {
    const char *name;
    int hosts, devices;
    int64_t later;
    int only_rank; /* -1 for all */
} Move;

static void move_job(SimOptions options, const char *into, Move move)
{
    const char *job = simulate(options, NULL);
    for (int rank = 0; rank < sim_world_size(&options); rank++) {
        if (move.only_rank >= 0 && rank != move.only_rank)
            continue;
        shift_clock(job, rank, move.later);
        run_sql(rank_database(job, rank),
                textf("UPDATE HOST_INFO SET hostUid = '%1$d', hostName = 'host%2$d';"
                      "UPDATE TASK SET deviceId = deviceId + %3$d;"
                      "UPDATE COMMUNICATION_OP SET deviceId = deviceId + %3$d;"
                      "UPDATE NPU_INFO SET id = id + %3$d;"
                      "UPDATE RANK_DEVICE_MAP SET deviceId = deviceId + %3$d",
                      rank / 8 + move.hosts, rank / 8 + move.hosts, move.devices));
        assert_int_equal(
            rename(rank_folder(job, rank), textf("%s/%s_%d_ascend_pt", into, move.name, rank)), 0);
    }
}

static void assert_capture(const char *folder, int capture, size_t ranks, size_t stragglers)
{
    const char *number = textf("%d", capture);
    assert_int_equal(json_array_size(table("ranks", folder, "--capture", number)), ranks);
    assert_int_equal(json_array_size(table("stragglers", folder, "--capture", number)), stragglers);
}

static void two_jobs_at_once_on_skewed_hosts_stay_apart(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    SimOptions options = small_job(4, 1, 4);
    options.clock_skew_ns = 50 * MILLISECOND;
    for (int job = 0; job < 2; job++, options.seed++)
        move_job(options, folder, (Move){job ? "b" : "a", .hosts = 2 * job, .only_rank = -1});
    for (int capture = 1; capture <= 2; capture++) {
        assert_capture(folder, capture, 16, 0);
        json_t *hosts = table("hosts", folder, "--capture", textf("%d", capture), "--sort", "host");
        assert_int_equal(text_at(hosts, 0, "host")[4] / 2, text_at(hosts, 1, "host")[4] / 2);
    }
}

static void a_rank_of_a_later_run_is_not_merged(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    SimOptions options = small_job(2, 1, 2);
    move_job(options, folder, (Move){"first", .only_rank = -1});
    remove_tree(textf("%s/first_2_ascend_pt", folder));
    options.seed++;
    move_job(options, folder, (Move){"second", .later = 3600 * SECOND, .only_rank = 2});
    assert_capture(folder, 1, 1, 0);
    assert_capture(folder, 2, 3, 0);
}

/* Prefill and decode instances, or replicas: both have ranks 0-1 and the same group names. */
static void instances_on_one_host_open_apart(void **state)
{
    (void)state;
    static const int64_t gaps[] = {0, 5 * MILLISECOND};
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        const char *folder = scratch_folder();
        SimOptions options = small_job(2, 1, 1);
        options.serving = true;
        move_job(options, folder, (Move){"a", .only_rank = -1});
        options.seed++;
        options.fault = FAULT_SLOW_DEVICE;
        move_job(options, folder, (Move){"b", .devices = 2, .later = gaps[i], .only_rank = -1});
        /* By their start times alone, the workers would pair crosswise. */
        run_sql(
            textf("%s/a_1_ascend_pt/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_1.db", folder),
            "UPDATE SESSION_TIME_INFO SET startTimeNs = startTimeNs + 1000000");
        size_t faulty = 0;
        for (int capture = 1; capture <= 2; capture++) {
            json_t *ranks = table("ranks", folder, "--capture", textf("%d", capture));
            bool is_second = sum_of(ranks, "device") > 1;
            assert_near(sum_of(ranks, "device"), is_second ? 5 : 1, 0);
            assert_capture(folder, capture, 2, is_second);
            faulty += is_second;
        }
        assert_int_equal(faulty, 1);
        assert_has(run("report", folder).out, "The others (--capture N)");
    }
}

static void a_wrong_rank_in_the_db_is_corrected(void **state)
{
    (void)state;
    static const char *const wrong_ranks[] = {"0", "deviceId"};
    for (size_t i = 0; i < COUNT_OF(wrong_ranks); i++) {
        SimOptions options = small_job(2, 1, 8);
        options.fault = FAULT_SLOW_DEVICE;
        const char *job = simulate(options, NULL);
        const char *clean = run("table", "stragglers", job, "--format", "csv").out;
        for (int rank = 0; rank < 16; rank++)
            run_sql(rank_database(job, rank),
                    textf("UPDATE RANK_DEVICE_MAP SET rankId = %s", wrong_ranks[i]));
        assert_capture(job, 1, 16, 1);
        assert_string_equal(run("table", "stragglers", job, "--format", "csv").out, clean);
    }
}

static void main_and_summary_dbs_of_one_host_are_one_host(void **state)
{
    (void)state;
    SimOptions options = small_job(2, 1, 2);
    options.summary = true;
    const char *job = simulate(options, NULL);
    remove_tree(rank_database(job, 1));
    remove_tree(rank_database(job, 2));
    assert_int_equal(json_array_size(table("hosts", job)), 1);
    assert_capture(job, 1, 4, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_jobs_at_once_on_skewed_hosts_stay_apart),
        cmocka_unit_test(a_rank_of_a_later_run_is_not_merged),
        cmocka_unit_test(instances_on_one_host_open_apart),
        cmocka_unit_test(a_wrong_rank_in_the_db_is_corrected),
        cmocka_unit_test(main_and_summary_dbs_of_one_host_are_one_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
