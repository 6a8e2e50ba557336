/* What scripts choose from a table, and the tables that sum up others. */
#include "support/fixture.h"
#include "support/program.h"
#include "ui/tables/catalogue.h"

static const char *kernels, *job;
static int culprit;

static int set_up(void **state)
{
    (void)state;
    Fixture *rank = fixture_open(kernels = scratch_folder(), 0);
    add_step(rank, 1, 0, 10000);
    add_kernel(rank, 100, 50, .type = "Small", .op = "aten::small");
    add_kernel(rank, 1000, 2000, .type = "Middle");
    add_kernel(rank, 4000, 5000, .type = "k<4");
    add_framework_call(rank, "outer", 3000, 900);
    add_framework_call(rank, "inner", 3100, 500);
    fixture_close(rank);
    SimOptions options = small_job(2, 1, 3);
    options.fault = FAULT_SLOW_DEVICE;
    SimTruth truth;
    job = simulate(options, &truth);
    culprit = truth.culprits->ranks[0];
    sim_truth_free(&truth);
    return 0;
}

static void columns_come_in_the_order_given(void **state)
{
    (void)state;
    assert_string_equal(run("table", "ops", kernels, "--columns", "duration_us,type", "--format",
                            "csv", "--top", "1")
                            .out,
                        "duration_us,type\n5000.000,k<4\n");
    assert_int_equal(
        json_object_size(json_array_get(table("ops", kernels, "--columns", "type"), 0)), 1);
    Output wrong = run("table", "ops", kernels, "--columns", "type,colour");
    assert_int_equal(wrong.status, 2);
    assert_has(wrong.err, "colour");
    assert_has(wrong.err, "duration_us");
}

static void numbers_are_compared_in_any_unit(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"duration_us>2000", "k<4\n"},
                                           {"duration>=2ms", "Middle\nk<4\n"},
                                           {"duration<0.002s", "Small\n"},
                                           {"duration=50000ns", "Small\n"},
                                           {"duration>50 duration<5ms", "Middle\n"},
                                           {"duration>50 middle", "Middle\n"},
                                           {"peer_wait<1s", ""}, /* unknown is not 0 */
                                           {"k\\<4", "k<4\n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(run("table", "ops", kernels, "--filter", cases[i][0], "--columns",
                                "type", "--format", "csv")
                                .out,
                            textf("type\n%s", cases[i][1]));
    for (const char *const *wrong = WORDS("k<4", "duration>2GiB", "type>1"); *wrong; wrong++) {
        Output output = run("table", "ops", kernels, "--filter", *wrong);
        assert_int_equal(output.status, 2);
        assert_has(output.err, "duration_us");
    }
}

static void a_table_explains_each_key_that_it_prints(void **state)
{
    (void)state;
    for (const TableDef *const *def = all_tables; *def; def++) {
        const char *help = run("table", (*def)->name, "--help").out;
        const char *header = run("table", (*def)->name, job, "--format", "csv", "--top", "1").out;
        assert_true(strcspn(header, "\n") > 0);
        for (const char *key = header; key == header || key[-1] == ',';
             key += strcspn(key, ",\n") + 1)
            assert_has(help, textf("\n  %.*s ", (int)strcspn(key, ",\n"), key));
    }
}

static void the_help_fits_two_screens(void **state)
{
    (void)state;
    assert_string_equal(shell("$RANKSCOPE --help | awk 'length > 80 || NR > 48'"), "");
    assert_lacks(run("--help").out, "--microbatches");
    assert_lacks(run("--help").out, "--span");
    assert_has(run("demo", "--help").out, "--microbatches");
    assert_has(run("help", "view").out, "--span");
}

static void a_communicator_is_the_mean_of_its_members_and_steps(void **state)
{
    (void)state;
    json_t *rows = table("communicators", job);
    assert_int_equal(json_array_size(table("communicators", job, "--filter", "role:tp")), 3);
    for (size_t row = 0; row < json_array_size(rows); row++) {
        json_t *parts = table("groups", job, "--group", text_at(rows, row, "group"));
        for (const char *const *key = WORDS("elapsed_us", "peer_wait_us", "transfer_us"); *key;
             key++)
            assert_near(number_at(rows, row, *key),
                        sum_of(parts, *key) / (double)json_array_size(parts), 0.01);
    }
}

static void the_path_by_rank_adds_up_and_starts_with_the_culprit(void **state)
{
    (void)state;
    json_t *ranks = table("path-ranks", job);
    assert_int_equal(number_at(ranks, 0, "rank"), culprit);
    assert_near(sum_of(ranks, "on_path_us"), sum_of(table("critical-path", job), "on_path_us"),
                0.1);
    assert_near(
        number_at(ranks, 0, "on_path_us"),
        sum_of(table("critical-path", job, "--filter", textf("rank:%d", culprit)), "on_path_us"),
        0.1);
}

static void the_flame_table_nests_the_calls_of_a_range(void **state)
{
    (void)state;
    json_t *calls = table(
        "flame", kernels, "--between",
        textf("%lld-%lld", (long long)FIXTURE_EPOCH + 3200000, (long long)FIXTURE_EPOCH + 3300000));
    assert_int_equal(json_array_size(calls), 2);
    assert_string_equal(text_at(calls, 1, "name"), "inner");
    assert_near(number_at(calls, 1, "duration_us"), 500, 0);
    assert_near(number_at(calls, 1, "depth"), number_at(calls, 0, "depth") + 1, 0);
}

static void a_rank_without_its_peers_has_no_delay_and_only_a_least_wait(void **state)
{
    (void)state;
    const char *alone = scratch_folder();
    Fixture *rank = fixture_open(alone, 0);
    add_group(rank, "group_name_0", "dp", "[0,1]");
    for (int step = 0; step < 2; step++) {
        add_step(rank, step, step * 1000, step * 1000 + 1000);
        add_kernel(rank, step * 1000 + 100, 300);
    }
    add_comm(rank, 500, 400);
    fixture_close(rank);
    assert_true(is_null_at(table("ranks", alone), 0, "delay_us"));
    assert_near(number_at(table("communicators", alone), 0, "elapsed_us"), 200, 0);
    assert_has(run("table", "communicators", alone).out, " 0+ ");
}

static void a_filter_finds_nothing_in_a_column_that_only_panes_show(void **state)
{
    (void)state;
    const char *two_hosts = simulate(small_job(4, 1, 4), NULL);
    json_t *links = table("links", two_hosts, "--filter", "node001");
    assert_true(json_array_size(links) > 0);
    assert_int_equal(row_with(links, "host", "node000"), SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_come_in_the_order_given),
        cmocka_unit_test(numbers_are_compared_in_any_unit),
        cmocka_unit_test(a_table_explains_each_key_that_it_prints),
        cmocka_unit_test(the_help_fits_two_screens),
        cmocka_unit_test(a_communicator_is_the_mean_of_its_members_and_steps),
        cmocka_unit_test(the_path_by_rank_adds_up_and_starts_with_the_culprit),
        cmocka_unit_test(the_flame_table_nests_the_calls_of_a_range),
        cmocka_unit_test(a_rank_without_its_peers_has_no_delay_and_only_a_least_wait),
        cmocka_unit_test(a_filter_finds_nothing_in_a_column_that_only_panes_show),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
