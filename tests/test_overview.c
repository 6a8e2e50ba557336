/* The first screen, the frame around every pane, and the ways from there to a cause. */
#include "support/fixture.h"
#include "support/program.h"

static const char *small, *large;
static int small_culprit, large_culprit;

static const char *simulate_fault(SimOptions options, SimFault fault, int *culprit)
{
    options.fault = fault;
    SimTruth truth;
    const char *job = simulate(options, &truth);
    *culprit = truth.culprits->ranks[0];
    sim_truth_free(&truth);
    return job;
}

static int set_up(void **state)
{
    (void)state;
    SimOptions options = sim_default_options();
    options.layers = options.steps = options.dp = 2;
    small = simulate_fault(options, FAULT_GC, &small_culprit);
    large = simulate_fault(small_job(4, 2, 8), FAULT_SLOW_DEVICE, &large_culprit);
    return 0;
}

static Terminal *open_job(const char *job)
{
    Terminal *terminal = terminal_start(100, 30, WORDS(job));
    terminal_expect(terminal, "HIGH");
    return terminal;
}

/* The first lines of a screen, from the second on. */
static const char *below_title(const char *screen, int lines)
{
    const char *start = strchr(screen, '\n');
    const char *end = start;
    while (lines--)
        end = strchr(end + 1, '\n');
    return textf("%.*s", (int)(end - start), start);
}

static void a_large_job_opens_as_a_tree_at_the_culprit(void **state)
{
    (void)state;
    Terminal *terminal = open_job(large);
    const char *screen = terminal_expect(terminal, textf("▸      rank %d ", large_culprit));
    assert_has(screen, textf("- node%03d ", large_culprit / 8));
    assert_has(screen, "+ 7 other ranks agree");
    assert_has(screen, "+ 3 other hosts agree");
    assert_has(screen, textf("+ stage %d ", large_culprit < 32));
    press(terminal, "\r", textf("rank %d › Steps", large_culprit));
    press(terminal, KEY_BACK "j\r", "- 7 other ranks agree");
    press(terminal, "z", "/64");
    press(terminal, "z", "other hosts agree");
    press(terminal, "fnode001\r", "/8 of 64");
    quit(terminal);
}

static void a_healthy_large_job_is_a_few_folded_rows(void **state)
{
    (void)state;
    Terminal *terminal = open_job(simulate(small_job(4, 2, 8), NULL));
    assert_lacks(terminal_expect(terminal, "+ stage 1"), "node00");
    assert_lacks(terminal_text(terminal), "stragglers");
    quit(terminal);
}

static void the_frame_stays_and_the_tab_is_lit(void **state)
{
    (void)state;
    static const char *const cases[][3] = {{"2", "› Heat map", "Heat map  3"},
                                           {"3", "› Kernels", "Kernels  4"},
                                           {"\r", "› Ops", "Kernels  4"},
                                           {"6", "› Findings", "Findings  7"},
                                           {"1t", "› Timeline", "Overview  2"},
                                           {"3", "all ranks › Kernels", "Kernels  4"},
                                           {"L", "› Links", "More"}};
    Terminal *terminal = terminal_start(200, 40, WORDS(small));
    const char *frame = below_title(terminal_expect(terminal, "HIGH"), 2);
    assert_has(frame, "Straggler");
    assert_has(frame, "1 Overview");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        press(terminal, cases[i][0], cases[i][1]);
        terminal_settle(terminal);
        assert_string_equal(below_title(terminal_text(terminal), 2), frame);
        assert_true(terminal_cell_of(terminal, cases[i][2]).attrs.reverse);
        assert_false(terminal_cell_of(terminal, "Files  8").attrs.reverse);
    }
    quit(terminal);
}

static void the_palette_completes_and_opens_by_name(void **state)
{
    (void)state;
    Terminal *terminal = open_job(small);
    press(terminal, ":host", "hosts  host-calls");
    press(terminal, "-\t", "Go to: host-calls");
    press(terminal, "\r", "› Host calls");
    press(terminal, ":3\r", "rank 3 › Steps");
    press(terminal, ":rank 5 step 11\r", "rank 5 › step 11 › Ops");
    press(terminal, ":timeline rank 1\r", "rank 1 › step 10 › Timeline");
    press(terminal, ":rank 99\r", "There is no rank 99");
    press(terminal, ":step 3\r", "There is no step 3");
    press(terminal, ":capture 2\r", "There is no capture 2");
    press(terminal, ":zzz\r", "There is no pane 'zzz'");
    press(terminal, ":over\r", "Delays others▼");
    quit(terminal);
}

static void enter_leads_from_the_verdict_to_the_call_that_pauses(void **state)
{
    (void)state;
    Terminal *terminal = open_job(small);
    press(terminal, "\r\r\r", "▸Idle before");
    const char *screen = press(terminal, "\r", "› Flame");
    assert_has(screen, textf("rank %d ›", small_culprit));
    const char *row = strstr(terminal_expect(terminal, "across"), "\n▸");
    assert_has(textf("%.*s", (int)strcspn(row + 1, "\n"), row + 1), " gc ");
    press(terminal, "1i\r", "› Flame");
    press(terminal, "5\r", "› Path ops");
    press(terminal, "fname:gc\r\r", "› Flame");
    assert_has(terminal_expect(terminal, "across"), textf("rank %d ›", small_culprit));
    quit(terminal);
}

static void the_cursor_enters_the_findings_below_the_ranks(void **state)
{
    (void)state;
    Terminal *terminal = open_job(small);
    press(terminal, "Gjj", "▸HIGH");
    assert_has(press(terminal, "\r", "› Findings"), " 2/");
    quit(terminal);
}

static void minor_things_are_hidden_until_asked_for(void **state)
{
    (void)state;
    json_t *findings = table("findings", small);
    size_t minor = 0;
    for (size_t row = 0; row < json_array_size(findings); row++)
        minor += !is_null_at(findings, row, "share") && number_at(findings, row, "share") < 0.005;
    assert_true(minor > 0);
    Terminal *terminal = terminal_start(200, 40, WORDS(small));
    assert_lacks(terminal_expect(terminal, "HIGH"), "Preparing");
    press(terminal, "6",
          textf(". shows %zu more  1/%zu", minor, json_array_size(findings) - minor));
    press(terminal, ".", textf(" 1/%zu", json_array_size(findings)));
    press(terminal, "1", "Preparing");
    quit(terminal);
}

static void a_range_is_measured_on_the_timeline(void **state)
{
    (void)state;
    const char *job = scratch_folder();
    Fixture *rank = fixture_open(job, 0);
    add_step(rank, 1, 0, 1000);
    add_kernel(rank, 100, 200);
    add_comm(rank, 350, 100);
    add_kernel(rank, 500, 300);
    fixture_close(rank);
    Terminal *terminal = terminal_start(100, 30, WORDS(job, "--pane", "timeline"));
    press(terminal, "gxjj", "700 us: compute 500 us, exposed 100 us, free 100 us");
    quit(terminal);
}

static void a_device_that_is_busy_with_the_step_before_is_not_idle(void **state)
{
    (void)state;
    const char *job = scratch_folder();
    Fixture *rank = fixture_open(job, 0);
    add_step(rank, 1, 0, 1000);
    add_step(rank, 2, 1000, 2000);
    add_kernel(rank, 10, 5000);
    add_kernel(rank, 5310, 4000, .launch = 1010);
    fixture_close(rank);
    assert_near(number_at(table("steps", job), 1, "preparing_us"), 4310, 0);
    assert_string_equal(run("table", "heatmap", job, "--figure", "idle_us", "--step", "2",
                            "--columns", "value_us", "--format", "csv")
                            .out,
                        "value_us\n300.000\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_job_opens_as_a_tree_at_the_culprit),
        cmocka_unit_test(a_healthy_large_job_is_a_few_folded_rows),
        cmocka_unit_test(the_frame_stays_and_the_tab_is_lit),
        cmocka_unit_test(the_palette_completes_and_opens_by_name),
        cmocka_unit_test(enter_leads_from_the_verdict_to_the_call_that_pauses),
        cmocka_unit_test(the_cursor_enters_the_findings_below_the_ranks),
        cmocka_unit_test(minor_things_are_hidden_until_asked_for),
        cmocka_unit_test(a_range_is_measured_on_the_timeline),
        cmocka_unit_test(a_device_that_is_busy_with_the_step_before_is_not_idle),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
