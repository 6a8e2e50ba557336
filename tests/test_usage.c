/* Nothing on a command line is silently ignored, and the demo leaves nothing behind. */
#include "support/fixture.h"
#include "support/program.h"

#include <glob.h>
#include <signal.h>
#include <unistd.h>

static const char *job;

static int set_up(void **state)
{
    (void)state;
    SimOptions options = sim_default_options();
    options.dp = options.layers = options.steps = 2;
    job = simulate(options, NULL);
    setenv("JOB", job, true);
    return 0;
}

static Output run_line(const char *line)
{
    return run_shell(textf("cd %s && $RANKSCOPE %s", scratch_folder(), line));
}

/* Each case is a command line and a part of its message. */
static void assert_refused(const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Output output = run_line(cases[i][0]);
        assert_has(output.err, cases[i][1]);
        assert_int_equal(output.status, 2);
        assert_string_equal(output.out, "");
    }
}

static void a_misplaced_option_says_where_it_applies(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"table comm $JOB --type Add", "--type does not apply to `table comm`; it applies to the "
                                       "explorer's --pane ops, `table ops` ("},
        {"report $JOB --filter x", "it applies to the explorer, `table NAME` ("},
        {"report $JOB --sort rank", "--sort does not apply to `report`"},
        {"trace $JOB --baseline $JOB",
         "the explorer, `report`, `table compare`, `table op-types` ("},
        {"table ranks $JOB --baseline $JOB", "--baseline does not apply to `table ranks`"},
        {"trace $JOB --format json", "it applies to `report`, `table NAME`, `diff` ("},
        {"trace $JOB --top 1", "--top does not apply to `trace`"},
        {"index $JOB --rank 0", "the explorer, `report`, `table NAME`, `trace` ("},
        {"index $JOB --fail-on low", "--fail-on does not apply to `index`"},
        {"report $JOB --shard 0/2", "it applies to `index` ("},
        {"table steps $JOB --figure step_us", "`table heatmap`"},
        {"table ops $JOB --op 1", "`table op` ("},
        {"table ranks $JOB --against peers", "`table compare`"},
        {"table findings $JOB --finding gc", "`table ops`"},
        {"table links $JOB --group g", "`table comm`, `table groups`"},
        {"table ops $JOB --pane ops", "it applies to the explorer ("},
        {"table ops $JOB --at 0", "it applies to the explorer ("},
        {"report $JOB --row 2", "it applies to the explorer ("},
        {"table timeline $JOB --path", "it applies to the explorer's --pane timeline ("},
        {"$JOB --pane ops --span 9", "does not apply to the explorer's --pane ops"},
        {"$JOB --layout hosts", "it applies to the explorer's --pane heatmap ("},
        {"table --format json", "does not apply to the list of tables"},
        {"table rules --step 1", "does not apply to `table rules` without a path"},
        {"demo --write new --rank 0", "does not apply to `demo --write`"},
        {"demo --format csv --filter x", "--filter does not apply to `report`"},
        {"$JOB --sort rank", "needs a terminal, and --sort does not apply to `report`"},
        {"$JOB --sort rank", "needs a terminal, and --sort does not apply to `report`"},
        {"$JOB --pane ops --row 3", "needs a terminal, and --row does not apply to `table ops`"},
        {"$JOB --pane timeline --sort gap_before_us", "timeline has no column 'gap_before_us'"},
    };
    assert_refused(cases, COUNT_OF(cases));
}

static void options_that_apply_are_taken(void **state)
{
    (void)state;
    const char *const *commands =
        WORDS("$JOB", "report $JOB", "table", "table rules", "table ops $JOB", "index $JOB",
              "trace $JOB --rank 0 --step 11 --capture 1", "demo --dp 2 --layers 1 --write new",
              "table rules --format csv --top 2 --sort rule --filter rule:gc",
              "table op-types $JOB --baseline $JOB --top 10", "$JOB --pane compare --baseline $JOB",
              "table compare $JOB --baseline $JOB --against baseline");
    for (; *commands; commands++) {
        Output output =
            run_line(textf("%s --jobs 2 --cache-dir cache --ascii --no-color --mouse", *commands));
        assert_string_equal(output.err, "");
        assert_int_equal(output.status, 0);
    }
    assert_string_equal(run(job, "--pane", "ops", "--at", "1:11", "--top", "2").out,
                        run("table", "ops", job, "--rank", "1", "--step", "11", "--top", "2").out);
    const char *received = NULL;
    assert_int_equal(terminal_finish(terminal_start(80, 24, WORDS(job, "--top", "2")), &received),
                     0);
    assert_has(received, "the 2 of 8 ranks");
}

static void an_unknown_value_lists_the_choices(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"table ranks $JOB --filter bogus:3", "choose from: rank:NUMBER, host:WORD"},
        {"table links $JOB --filter 'hccs from:0'", "src:NUMBER, dst:NUMBER"},
        {"table ranks $JOB --filter rank:x", "as plain text it is 'rank\\:x'"},
        {"table ops $JOB --filter duration_us:5", "cannot be filtered by 'duration_us:5'"},
        {"table ranks $JOB --sort x", "choose from: rank, host"},
        {"table heatmap $JOB --figure x", "computing_us"},
        {"$JOB --pane x", "no pane 'x'; choose from: stragglers, findings"},
        {"table x $JOB", "no table 'x'; choose from: stragglers, findings"},
        {"table ops $JOB --finding x", "aicpu-fallback"},
        {"table ops $JOB --type x", "FlashAttentionScore"},
        {"table ops $JOB --type ''", "no op type ''"},
        {"table comm $JOB --group x", "no group 'x' here; choose from: "},
        {"table compare $JOB --against 99",
         "--against: no such rank in this capture; it has ranks 0-7"},
        {"table compare $JOB --against baseline", "needs --baseline PATH"},
        {"table op $JOB --op 999999", "there is no op 999999; choose from 0 to "},
        {"report $JOB --capture 2", "these paths hold 1"},
        {"$JOB --pane ops --at 0:99", "--at: no such step in this capture; it has 10 to 11"},
        {"$JOB --pane ops --at 1.7", "rank 1 has no device 7; choose from: 1"},
        {"$JOB --pane ops --at 99", "--at: no such rank"},
        {"$JOB --pane ops --at 0 --rank 90-99", "--rank: no such rank"},
        {"trace $JOB --step 1-9,12", "--step: no such step in this capture; it has 10 to 11"},
        {"$JOB --pane timeline --stack 0-7", "--stack takes at most 4 ranks"},
        {"$JOB --filter $(printf %0200d 0)", "at most 127 bytes"},
    };
    assert_refused(cases, COUNT_OF(cases));
    size_t ops = json_array_size(table("ops", job, "--rank", "0"));
    assert_true(json_array_size(table("op", job, "--rank", "0", "--op", textf("%zu", ops - 1))));
    assert_int_equal(run("table", "op", job, "--rank", "0", "--op", textf("%zu", ops)).status, 2);
}

static void the_explorer_fails_as_a_table_does(void **state)
{
    (void)state;
    const struct {
        const char *const *words;
        int status;
        const char *message;
    } cases[] = {{WORDS(job, "--pane", "timeline", "--stack", "1,99"), 2, "it has ranks 0-7"},
                 {WORDS(job, "--capture", "2"), 2, "these paths hold 1"},
                 {WORDS(job, "--baseline", scratch_folder()), 1, "baseline cannot be read"},
                 {WORDS("TERM=dumb", job, "--row", "2"), 2, "needs a terminal"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *received = NULL;
        assert_int_equal(terminal_finish(terminal_start(80, 24, cases[i].words), &received),
                         cases[i].status);
        assert_has(received, cases[i].message);
    }
}

static void text_with_a_colon_can_be_sought(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"aten::item", "aten::item"}, {"nn.Module: x", "nn.Module:"}, {"10.0.0.1:6000", "0.1:6000"},
        {"npu:0", "npu\\:0"},         {"rank:7", "rank\\:7"},         {"a:b", "type:a:b"}};
    const char *own = scratch_folder();
    Fixture *rank = fixture_open(own, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        add_kernel(rank, 10 + 20 * (double)i, 10, .type = cases[i][0]);
    fixture_close(rank);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *rows = table("ops", own, "--filter", cases[i][1]);
        assert_int_equal(json_array_size(rows), 1);
        assert_string_equal(text_at(rows, 0, "type"), cases[i][0]);
    }
}

static void a_mistyped_command_is_not_taken_for_a_path(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"reprot $JOB", "choose from: report, table, diff, trace, index, demo, help"},
        {"tabel", "no command or path 'tabel'"},
        {"Dmeo", "no command or path"},
        {"version", "no command or path"},
        {"analyse $JOB", "no command or path"},
        {"op-types $JOB", "`table` takes that name"}};
    assert_refused(cases, COUNT_OF(cases));
    for (const char *const *path = WORDS("profiles", "train", "trace2", "./reprot"); *path; path++)
        assert_int_equal(run_line(*path).status, 1);
    assert_int_equal(run_line("run1 $JOB").status, 3);
    assert_int_equal(
        run_shell(textf("cd %s && ln -s $JOB traces && $RANKSCOPE traces", scratch_folder()))
            .status,
        0);
    assert_int_equal(run("help").status, 0);
    assert_string_equal(run("help").out, run("--help").out);
}

static void wait_for_file(const char *pattern)
{
    glob_t found;
    for (double deadline = seconds_now() + 60; glob(pattern, 0, NULL, &found); usleep(1000))
        assert_true(seconds_now() < deadline);
    globfree(&found);
}

static void a_signal_leaves_nothing_of_the_demo(void **state)
{
    (void)state;
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    const char *temporary = scratch_folder();
    const char *setting = textf("TMPDIR=%s", temporary);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        signal(signals[i], SIG_DFL);
        Terminal *terminal = terminal_start(80, 24, WORDS(setting, "demo", "--dp", "16"));
        wait_for_file(textf("%s/*/demo/*/*", temporary));
        if (signals[i] == SIGINT)
            terminal_type(terminal, "\003");
        else
            kill(terminal->pid, signals[i]);
        assert_int_equal(terminal_finish(terminal, NULL), 128 + signals[i]);

        /* The rows are more than a terminal takes unread, so it is still printing. */
        terminal = terminal_start(
            80, 24, WORDS(setting, "demo", "--dp", "2", "--pane", "ops", "--format", "csv"));
        assert_true(terminal_read(terminal, 60000));
        kill(terminal->pid, signals[i]);
        assert_int_equal(terminal_finish(terminal, NULL), 128 + signals[i]);
        assert_string_equal(run_shell(textf("ls -A %s", temporary)).out, "");
    }
    Terminal *terminal = terminal_start(80, 24, WORDS(setting, "demo", "--dp", "2"));
    terminal_expect(terminal, "SIMULATED");
    close(terminal->master);
    terminal->master = -1;
    assert_int_equal(terminal_finish(terminal, NULL), 128 + SIGHUP);
    assert_string_equal(run_shell(textf("ls -A %s", temporary)).out, "");
}

static void the_demo_spares_what_is_there(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    const char *hidden = textf("%s/.mine", folder);
    write_file(hidden, "mine");
    assert_has(run("demo", "--write", folder).err, "is not empty");
    assert_int_equal(run("demo", "--write", hidden).status, 1);
    assert_string_equal(run_shell(textf("ls -A %s; cat %s", folder, hidden)).out, ".mine\nmine");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_misplaced_option_says_where_it_applies),
        cmocka_unit_test(options_that_apply_are_taken),
        cmocka_unit_test(an_unknown_value_lists_the_choices),
        cmocka_unit_test(the_explorer_fails_as_a_table_does),
        cmocka_unit_test(text_with_a_colon_can_be_sought),
        cmocka_unit_test(a_mistyped_command_is_not_taken_for_a_path),
        cmocka_unit_test(a_signal_leaves_nothing_of_the_demo),
        cmocka_unit_test(the_demo_spares_what_is_there),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
