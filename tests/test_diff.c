/* `rankscope diff`, and the saved reports that it reads. */
#include "support/fixture.h"
#include "support/program.h"

/* One rank whose steps have these lengths in milliseconds. */
static const char *job_of(const double *lengths, size_t count)
{
    const char *job = scratch_folder();
    Fixture *rank = fixture_open(job, 0);
    double now = 100;
    for (int step = 0; step < (int)count; now += lengths[step++] * 1000) {
        add_step(rank, step, now, now + lengths[step] * 1000);
        add_kernel(rank, now + 10, 40000, .type = "Add");
        add_kernel(rank, now + 40010, lengths[step] * 1000 - 40020, .type = "Mul");
    }
    fixture_close(rank);
    return job;
}

#define steps(...) job_of((const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

static int gate(const char *old, const char *new)
{
    return run("diff", old, new, "--max-regression", "3").status;
}

static json_t *diff_of(const char *old, const char *new)
{
    return rows_in(textf("[%s]", run("diff", old, new, "--format", "json").out));
}

static json_t *list_in(const json_t *diff, const char *key)
{
    return json_object_get(json_array_get(diff, 0), key);
}

static void the_gate_needs_both_the_limit_and_the_noise_passed(void **state)
{
    (void)state;
    const char *steady = steps(100, 101, 99, 100);
    assert_int_equal(gate(steady, steady), 0);
    assert_int_equal(gate(steady, steps(150, 149, 151, 150)), 4);
    assert_int_equal(gate(steady, steps(105, 105, 106)), 4);
    assert_int_equal(gate(steady, steps(102, 103, 101, 102)), 0);
    assert_int_equal(gate(steady, steps(70, 71, 70, 70)), 0);
    assert_int_equal(gate(steady, steps(80, 130, 90, 120)), 0);
    assert_int_equal(gate(steps(100), steps(150)), 4);
    /* A slow first step in both runs hides nothing. */
    assert_int_equal(gate(steps(190, 100, 100, 100), steps(200, 110, 111, 110)), 4);
    assert_int_equal(run("diff", steady, steps(150, 150)).status, 0);

    json_t *diff = diff_of(steady, steps(150, 149, 151, 150));
    assert_near(number_at(diff, 0, "old_step_us"), 100000, 1);
    assert_near(number_at(diff, 0, "change"), 0.5, 1e-4);
    assert_string_equal(json_at(diff, 0, "regressed"), "true");
    assert_near(sum_of(list_in(diff, "parts"), "delta_us"), 50000, 1);
    assert_string_equal(text_at(list_in(diff, "op_types"), 0, "type"), "Mul");
    assert_near(number_at(list_in(diff, "op_types"), 0, "delta_us"), 50000, 1);
}

static const char *calls_of(const char *type, const char *shapes, int count, double length)
{
    const char *job = scratch_folder();
    Fixture *rank = fixture_open(job, 0);
    for (int i = 0; i < count; i++)
        add_kernel(rank, 10 + i * 1000, length + i % 2, .type = type, .shapes = shapes,
                   .blocks = count, .pipes = "aiv_vec_ratio=0.3 aiv_mte2_ratio=0.9");
    fixture_close(rank);
    return job;
}

static void two_captures_of_one_kernel_compare_call_for_call(void **state)
{
    (void)state;
    const char *old = calls_of("AddV1", "64,64", 40, 99.5);
    const char *new = calls_of("AddCustom", "64,64", 10, 149.5);
    Output output = run("diff", old, new, "--max-regression", "3");
    assert_int_equal(output.status, 4);
    assert_has(output.out, "A call takes 150 us, against 100 us before: 50% slower.");
    assert_has(output.out, "10 blocks");
    json_t *rows = table("compare", new, "--baseline", old);
    assert_int_equal(json_array_size(rows), 1);
    assert_near(number_at(rows, 0, "slower_us"), 50, 0.001);
}

static void runs_that_cannot_be_compared_never_pass(void **state)
{
    (void)state;
    const char *marked = steps(100, 100);
    SimOptions serving = small_job(1, 1, 2);
    serving.serving = true;
    const char *short_run = simulate(serving, NULL);
    serving.steps = 5;
    const char *saved = textf("%s/saved.json", scratch_folder());
    const char *const cases[][4] = {
        {marked, short_run, "only the old run has steps"},
        {short_run, simulate(serving, NULL), "do not hold the same work"},
        {marked, simulate(small_job(1, 1, 2), NULL), "different programs"},
        {saved, marked, "save `report --format json` again",
         "{\"verdict\":\"Healthy\",\"ranks\":[]}"},
        {saved, marked, "upgrade rankscope", "{\"verdict\":\"\",\"run\":{\"version\":2}}"},
        {saved, marked, "cut short", "{\"verdict\":\"\",\"run\":{\"vers"},
        {saved, marked, "no step that holds any work",
         "{\"verdict\":\"\",\"run\":{\"version\":1}}"},
        {"/no/such/run", marked, "No such file"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (cases[i][3])
            write_file(saved, cases[i][3]);
        Output output = run("diff", cases[i][0], cases[i][1], "--max-regression", "3");
        assert_in_range(output.status, 1, 2);
        assert_string_equal(output.out, "");
        assert_has(output.err, cases[i][2]);
    }
    assert_int_equal(gate(short_run, short_run), 0);
    assert_int_equal(run("diff", marked).status, 2);
    assert_int_equal(run("diff", marked, marked, "--max-regression", "much").status, 2);
}

static void a_straggler_is_the_cause_and_waiting_its_consequence(void **state)
{
    (void)state;
    SimOptions options = small_job(2, 2, 2);
    options.memory = true;
    const char *healthy = simulate(options, NULL);
    options.fault = FAULT_GC;
    options.framework = true;
    const char *slow = simulate(options, NULL);
    json_t *diff = diff_of(healthy, slow);
    json_t *parts = list_in(diff, "parts");
    assert_string_equal(text_at(parts, 0, "part"), "host");
    assert_string_equal(json_at(parts, row_with(parts, "part", "stragglers"), "consequence"),
                        "true");
    json_t *findings = list_in(diff, "findings");
    assert_string_equal(text_at(findings, row_with(findings, "rule", "python-gc"), "status"),
                        "new");
    findings = list_in(diff_of(slow, healthy), "findings");
    assert_string_equal(text_at(findings, row_with(findings, "rule", "python-gc"), "status"),
                        "fixed");

    const char *saved = textf("%s/old.json", scratch_folder());
    write_file(saved, run("report", healthy, "--format", "json", "--top", "1").out);
    assert_string_equal(run("diff", saved, slow).out, run("diff", healthy, slow).out);
    assert_has(run("report", slow, "--baseline", saved).out, "The finding python-gc is new.");
    Terminal *terminal = terminal_start(100, 30, WORDS(slow, "--baseline", healthy));
    assert_has(terminal_expect(terminal, "Baseline: A step takes"), "slower");
    terminal_type(terminal, "q");
    assert_int_equal(terminal_finish(terminal, NULL), 0);

    options.dp = 4;
    options.layers = 4;
    Output changed = run("diff", saved, simulate(options, NULL));
    assert_has(changed.out,
               "The layout changed from 8 ranks, tp2 pp2 dp2 to 16 ranks, tp2 pp2 dp4.");
    assert_has(changed.out, "Peak memory changed from");
}

/* Never remake these files: they stand for the reports that users have kept. Add one for each new
 * version of the format. */
static void a_report_saved_in_format_1_still_opens_whole(void **state)
{
    (void)state;
    const char *saved = PROJECT_FOLDER "/tests/saved/report-format-1.json";
    SimOptions options = small_job(1, 2, 1);
    options.memory = true;
    options.layers = 1;
    json_t *diff = diff_of(saved, simulate(options, NULL));
    json_t *parts = list_in(diff, "parts");
    json_t *types = list_in(diff, "op_types");
    json_t *findings = list_in(diff, "findings");
    assert_near(number_at(diff, 0, "old_step_us"), 135307.184, 0);
    assert_near(sum_of(parts, "old_us"), 135307.184, 0.01);
    assert_near(number_at(types, row_with(types, "type", "MatMulV2"), "old_us"), 53816.118, 0);
    assert_near(number_at(findings, row_with(findings, "rule", "core-throttle"), "old_cost_us"),
                18365.828, 0);
    assert_has(json_at(diff, 0, "notes"), "from 4 ranks, pp2 dp2 to");
    assert_has(json_at(diff, 0, "notes"), "Peak memory changed from");
    assert_false(is_null_at(diff, 0, "noise_us"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gate_needs_both_the_limit_and_the_noise_passed),
        cmocka_unit_test(two_captures_of_one_kernel_compare_call_for_call),
        cmocka_unit_test(runs_that_cannot_be_compared_never_pass),
        cmocka_unit_test(a_straggler_is_the_cause_and_waiting_its_consequence),
        cmocka_unit_test(a_report_saved_in_format_1_still_opens_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
