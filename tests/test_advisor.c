/* How findings are merged, costed and ranked; and the views that explain a culprit. */
#include "support/fixture.h"
#include "support/program.h"

static const char *detailed_job(SimFault fault, SimTruth *truth)
{
    SimOptions options = small_job(2, 2, 2);
    options.fault = fault;
    options.framework = options.stacks = options.counters = options.memory = true;
    return simulate(options, truth);
}

static void a_job_with_no_fault_has_no_alarm(void **state)
{
    (void)state;
    for (int hidden = 0; hidden < 2; hidden++) {
        json_t *findings =
            table("findings", detailed_job(hidden ? FAULT_HIDDEN_PAUSE : FAULT_NONE, NULL));
        assert_true(json_array_size(findings) > 0);
        for (size_t row = 0; row < json_array_size(findings); row++)
            if (strcmp(text_at(findings, row, "priority"), "low") != 0)
                assert_has("exposed-communication pipeline-bubble", text_at(findings, row, "rule"));
    }
}

static void the_verdicts_cause_is_billed_once_and_to_the_culprit(void **state)
{
    (void)state;
    static const struct {
        SimFault fault;
        const char *rule, *words;
    } causes[] = {{FAULT_GC, "python-gc", "garbage collection"},
                  {FAULT_DATALOADER, "slow-dataloader", "data loader"},
                  {FAULT_THROTTLE, "core-throttle", "clock"},
                  {FAULT_SLOW_LAUNCH, "launch-bound", "launches"}};
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        SimTruth truth;
        const char *job = detailed_job(causes[i].fault, &truth);
        json_t *findings = table("findings", job);
        size_t row = row_with(findings, "rule", causes[i].rule);
        assert_string_equal(json_at(findings, row, "ranks"),
                            textf("[%d]", truth.culprits->ranks[0]));
        assert_near(number_at(findings, row, "cost_us") * 1000, truth.saving_ns,
                    0.2 * (double)truth.saving_ns);
        assert_int_equal(row_with(findings, "rule", "straggler"), SIZE_MAX);
        assert_int_equal(row_with(findings, "rule", "silent-stall"), SIZE_MAX);
        const char *report = run("report", job).out;
        assert_has(textf("%.*s", (int)(strstr(report, "\n\n") - report), report), causes[i].words);
        sim_truth_free(&truth);
    }
}

static void priority_follows_the_share_of_the_step(void **state)
{
    (void)state;
    static const struct {
        double length;
        const char *priority;
    } levels[] = {{2900, "low"}, {3000, "medium"}, {4900, "medium"}, {5000, "high"}};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        const char *job = scratch_folder();
        Fixture *rank = fixture_open(job, 0);
        for (int step = 0; step < 10; step++) { /* ten steps must not make it ten times worse */
            add_step(rank, step, 100000 * step, 100000 * step + 100000);
            add_kernel(rank, 100000 * step + 2, levels[i].length, .engine = "AI_CPU");
            add_kernel(rank, 100000 * step + 2 + levels[i].length, 99990 - levels[i].length,
                       .launch = 100000 * step + 1);
        }
        fixture_close(rank);
        assert_string_equal(text_at(table("findings", job), 0, "priority"), levels[i].priority);
    }
}

static void a_kernel_that_other_work_hides_costs_nothing(void **state)
{
    (void)state;
    for (int behind_comm = 0; behind_comm < 2; behind_comm++) {
        const char *job = scratch_folder();
        Fixture *rank = fixture_open(job, 0);
        if (behind_comm)
            add_comm(rank, 10, 90000);
        else
            add_kernel(rank, 10, 90000);
        for (int i = 0; i < 50; i++)
            add_kernel(rank, 100 + 1000 * i, 1000, .engine = "AI_CPU", .type = "NonZero",
                       .stream = 3, .launch = 9);
        add_kernel(rank, 90010, 5000, .launch = 9);
        fixture_close(rank);
        json_t *findings = table("findings", job);
        assert_near(number_at(findings, row_with(findings, "rule", "aicpu-fallback"), "cost_us"), 0,
                    1);
    }
}

static void one_finding_covers_all_ranks_and_cites_its_ops(void **state)
{
    (void)state;
    SimOptions options = small_job(2, 1, 2);
    options.blemishes = options.framework = options.stacks = true;
    const char *job = simulate(options, NULL);
    json_t *findings = table("findings", job, "--filter", "rule:aicpu");
    assert_int_equal(json_array_size(findings), 1);
    assert_string_equal(json_at(findings, 0, "ranks"), "[0,1,2,3]");
    assert_has(text_at(findings, 0, "advice"), ".py(");
    json_t *evidence = table("ops", job, "--finding", "aicpu-fallback");
    assert_near(sum_of(evidence, "duration_us"),
                sum_of(table("op-types", job, "--filter", "IndexPut"), "total_us"), 0.01);
}

static void gaps_get_their_causes(void **state)
{
    (void)state;
    const char *job = scratch_folder();
    Fixture *rank = fixture_open(job, 0);
    add_kernel(rank, 10, 100);
    add_kernel(rank, 115, 100, .launch = 20);
    add_task(rank, "EVENT_WAIT", 215, 1000, 21);
    add_kernel(rank, 1215, 100, .launch = 22);
    add_task(rank, "MEMCPY_ASYNC", 1315, 900, 23);
    add_kernel(rank, 2315, 100, .launch = 24);
    add_kernel(rank, 2715, 100);
    add_task(rank, "EVENT_RECORD", 30000, 1, 0); /* must not hide the stall around it */
    add_framework_call(rank, "save_checkpoint", 2800, 50000);
    add_kernel(rank, 52815, 100);
    fixture_close(rank);
    static const char *const causes[] = {"dispatch", "device-event", "memcpy", "launch-bound",
                                         "unexplained"};
    json_t *gaps = table("gaps", job);
    assert_int_equal(json_array_size(gaps), COUNT_OF(causes));
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        assert_string_equal(text_at(gaps, i, "cause"), causes[i]);
    assert_string_equal(text_at(gaps, 4, "call"), "save_checkpoint");
    assert_near(sum_of(table("gap-causes", job), "total_us"),
                number_at(table("steps", job), 0, "free_us"), 0);
}

/* `changed` gives one op more calls, one another shape, and one a slower run. */
static void add_mix(Fixture *rank, int step, bool changed)
{
    double start = 10000 * step;
    add_step(rank, step, start, start + 10000);
    for (int i = 0; i < (changed ? 3 : 1); i++)
        add_kernel(rank, start + 10 + 100 * i, 100, .type = "More");
    add_kernel(rank, start + 1000, changed ? 900 : 500, .type = "Bigger",
               .shapes = changed ? "\"9\"" : "\"5\"");
    add_kernel(rank, start + 2000, changed ? 800 : 500, .type = "Slower");
    add_kernel(rank, start + 3000, changed ? 505 : 500, .type = "Same");
}

static const char *mixed_job(int ranks, int first_step, int steps, int changed_rank,
                             int changed_step)
{
    const char *job = scratch_folder();
    for (int id = 0; id < ranks; id++) {
        Fixture *rank = fixture_open(job, id);
        for (int step = first_step; step < first_step + steps; step++)
            add_mix(rank, step, id == changed_rank && step == changed_step);
        fixture_close(rank);
    }
    return job;
}

static void assert_explained(json_t *rows)
{
    static const struct {
        const char *name, *why;
        double delta;
    } deltas[] = {{"More", "more calls", 200},
                  {"Bigger", "other shapes", 400},
                  {"Slower", "slower at the same shape", 300},
                  {"Same", "within noise", 5}};
    for (size_t i = 0; i < COUNT_OF(deltas); i++) {
        assert_string_equal(text_at(rows, row_with(rows, "name", deltas[i].name), "why"),
                            deltas[i].why);
        assert_near(number_at(rows, row_with(rows, "name", deltas[i].name), "delta_us"),
                    deltas[i].delta, 0);
    }
}

static void one_comparison_serves_peers_steps_and_baselines(void **state)
{
    (void)state;
    const char *job = mixed_job(4, 0, 3, 2, 1);
    assert_explained(table("compare", job, "--rank", "2", "--step", "1"));
    assert_explained(table("compare", job, "--rank", "2", "--step", "1", "--against", "0"));
    assert_explained(table("compare", job, "--rank", "2", "--step", "1", "--against", "steps"));
    const char *changed = mixed_job(1, 7, 1, 0, 7);
    const char *baseline = mixed_job(3, 50, 2, -1, -1);
    assert_explained(table("compare", changed, "--baseline", baseline));
    json_t *types = table("op-types", changed, "--baseline", baseline);
    assert_near(number_at(types, row_with(types, "type", "Slower"), "baseline_us"), 500, 0);
    assert_near(number_at(types, row_with(types, "type", "Slower"), "delta_us"), 300, 0);
}

static void self_time_leaves_out_nested_calls(void **state)
{
    (void)state;
    const char *job = scratch_folder();
    Fixture *rank = fixture_open(job, 0);
    add_kernel(rank, 10, 10);
    add_framework_call(rank, "inner", 100, 30);
    add_framework_call(rank, "outer", 100, 100);
    add_framework_call(rank, "inner", 150, 20);
    fixture_close(rank);
    json_t *calls = table("host-calls", job);
    assert_near(number_at(calls, row_with(calls, "name", "outer"), "self_us"), 50, 0);
    assert_near(number_at(calls, row_with(calls, "name", "inner"), "count"), 2, 0);
}

static void modules_share_out_all_device_time(void **state)
{
    (void)state;
    const char *job = detailed_job(FAULT_NONE, NULL);
    json_t *modules = table("modules", job, "--rank", "0", "--filter", "source:module");
    double device = sum_of(table("ops", job, "--rank", "0"), "duration_us") -
                    sum_of(table("steps", job, "--rank", "0"), "memcpy_us");
    assert_near(sum_of(modules, "self_us"), device, 0.01);
    assert_true(number_at(modules, row_with(modules, "name", "FlashAttention_0"), "backward_us") >
                0);
    assert_true(number_at(table("modules", job, "--rank", "0", "--filter", "source:mstx backward"),
                          0, "total_us") > device / 4);
    assert_true(sum_of(table("memory-peak", job, "--rank", "0"), "bytes") > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_with_no_fault_has_no_alarm),
        cmocka_unit_test(the_verdicts_cause_is_billed_once_and_to_the_culprit),
        cmocka_unit_test(priority_follows_the_share_of_the_step),
        cmocka_unit_test(a_kernel_that_other_work_hides_costs_nothing),
        cmocka_unit_test(one_finding_covers_all_ranks_and_cites_its_ops),
        cmocka_unit_test(gaps_get_their_causes),
        cmocka_unit_test(one_comparison_serves_peers_steps_and_baselines),
        cmocka_unit_test(self_time_leaves_out_nested_calls),
        cmocka_unit_test(modules_share_out_all_device_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
