/* The explorer, driven through an emulated terminal. */
#include "support/fixture.h"
#include "support/program.h"
#include "ui/tables/catalogue.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *job;
static int culprit;

static int set_up(void **state)
{
    (void)state;
    SimOptions options = sim_default_options();
    options.layers = options.steps = 2;
    SimTruth truth;
    job = simulate(options, &truth);
    culprit = truth.culprits->ranks[0];
    sim_truth_free(&truth);
    return 0;
}

static Terminal *open_words(const char *const *words)
{
    Terminal *terminal = terminal_start(80, 24, words);
    terminal_expect(terminal, "HIGH");
    return terminal;
}

#define open_job(...) open_words(WORDS(__VA_ARGS__))

static void enter_leads_from_the_verdict_to_a_python_line(void **state)
{
    (void)state;
    Terminal *terminal = open_job(job);
    const char *screen = terminal_expect(terminal, textf("Rank %d (node00", culprit));
    assert_has(screen, "SIMULATED");
    assert_has(screen, textf("▸%4d  node00", culprit));
    press(terminal, "\r", textf("rank %d › Steps", culprit));
    press(terminal, "j\r", "step 11 › Ops");
    screen = press(terminal, "/MatMul\r\r", "TFLOP/s");
    assert_has(screen, ".py(");
    press(terminal, KEY_LEFT_ARROW KEY_BACK, "2/2");
    press(terminal, "\033", "1/16");
    press(terminal, "v", "slower at the same shape");
    quit(terminal);
}

static void v_opens_what_proves_each_kind_of_verdict(void **state)
{
    (void)state;
    static const struct {
        SimFault fault;
        int level;
        const char *pane;
    } cases[] = {{FAULT_GC, 1, "Idle by cause: gc"},
                 {FAULT_UNEVEN_SEQUENCES, 1, "by rank and step"},
                 {FAULT_SLOW_LINK, 1, "› Links"},
                 {FAULT_SLOW_LINK, 0, "Over usual"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SimOptions options = small_job(4, 1, 4);
        options.steps = 3;
        options.fault = cases[i].fault;
        options.level = cases[i].level;
        Terminal *terminal = open_job(simulate(options, NULL));
        press(terminal, "v", cases[i].pane);
        quit(terminal);
    }
}

static void findings_are_coloured_and_open_their_evidence(void **state)
{
    (void)state;
    Terminal *terminal = open_job(job);
    press(terminal, "6G", "LOW");
    press(terminal, "k", "LOW");
    assert_int_equal(terminal_cell_of(terminal, "HIGH").fg.indexed.idx, 196);
    assert_int_equal(terminal_cell_of(terminal, "LOW").fg.indexed.idx, 35);
    assert_lacks(press(terminal, "p", "priority:high"), "LOW");
    assert_lacks(press(terminal, "\033", "LOW"), "priority:high");
    assert_lacks(press(terminal, "fAI CPU\r\r", "aclnnIndexPut"), "MatMul");
    press(terminal, "\r", "aicpu-fallback");
    quit(terminal);
}

static void sorting_filtering_and_help_work_on_any_column(void **state)
{
    (void)state;
    Terminal *terminal = open_job(job);
    press(terminal, "ss", "Compute▼");
    press(terminal, "S", "Compute▲");
    assert_lacks(strstr(press(terminal, "fnode000", "/8 of 16"), "Host"), "node001");
    press(terminal, "\r?", "Keys of this pane");
    press(terminal, "/computing\r", "Time in which a kernel runs.");
    press(terminal, "q", "/8 of 16");
    quit(terminal);
}

static void w_follows_waits_to_the_culprit_and_back_retraces(void **state)
{
    (void)state;
    int victim = culprit ^ 3; /* in another replica, and not its data-parallel peer */
    Terminal *terminal = terminal_start(100, 30,
                                        WORDS(job, "--pane", "comm", "--at", textf("%d:11", victim),
                                              "--filter", "role:dp", "--sort", "peer_wait_us"));
    terminal_expect(terminal, "hcom_allReduce");
    press(terminal, "w", textf("for this op of rank %d.", culprit ^ 1));
    press(terminal, "w", "had earlier waited");
    press(terminal, KEY_BACK KEY_BACK, textf("rank %d › step 11", victim));
    quit(terminal);
    terminal = terminal_start(
        100, 30,
        WORDS(job, "--pane", "comm", "--at", textf("%d:11", culprit ^ 1), "--filter", "role:tp"));
    press(terminal, "jww", textf("Rank %d arrived last, and is the verdict's culprit", culprit));
    quit(terminal);
}

static void the_timeline_zooms_stacks_and_is_reopened_by_its_command(void **state)
{
    (void)state;
    Terminal *terminal = terminal_start(200, 50, WORDS(job));
    assert_has(press(terminal, "t", "Stream 4"), "Host backward");
    press(terminal, "/FlashAttention\rz", "FlashAttentionScore█");
    press(terminal, "pr0\r", "Rank 0");
    terminal_settle(terminal);
    const char *before = terminal_expect(terminal, "Critical path");
    press(terminal, "y", "--pane timeline");
    const char *line = strstr(strstr(quit(terminal), "\033[?1049l"), "rankscope /");
    const char *words[32] = {0};
    size_t count = 0;
    for (line = strchr(line, ' '); *line == ' '; line += 1 + strcspn(line + 1, " \r"))
        words[count++] = textf("%.*s", (int)strcspn(line + 1, " \r"), line + 1);
    terminal = terminal_start(200, 50, words);
    const char *after = terminal_expect(terminal, "Critical path");
    assert_memory_equal(after, before, (size_t)(strstr(before, "Duration") - before));
    quit(terminal);
}

static void one_hot_rank_shows_in_a_folded_heat_map(void **state)
{
    (void)state;
    const char *wide = scratch_folder();
    for (int id = 0; id < 200; id++) {
        Fixture *rank = fixture_open(wide, id);
        add_kernel(rank, 10, id == 137 ? 900 : 500);
        fixture_close(rank);
    }
    Terminal *terminal =
        terminal_start(40, 12, WORDS(wide, "--pane", "heatmap", "--figure", "computing_us"));
    terminal_expect(terminal, "900 us  rank 137");
    const char *screen = press(terminal, "h", "500 us  rank 12");
    assert_has(screen, "▁▸█▁");
    press(terminal, "l\r", "rank 137 ");
    quit(terminal);
}

static void an_export_asks_before_it_overwrites(void **state)
{
    (void)state;
    const char *path = textf("%s/out.csv", scratch_folder());
    Terminal *terminal = open_job(job);
    press(terminal, textf("e%s\r", path), "Wrote");
    assert_string_equal(read_file(path), run("table", "ranks", job, "--format", "csv").out);
    write_file(path, "mine");
    press(terminal, textf("e%s\r", path), "Overwrite?");
    press(terminal, "n", "Nothing was written");
    assert_string_equal(read_file(path), "mine");
    press(terminal, "e/dev/full\r", "End the name with");
    press(terminal, textf("e%s/x.csv\r", rank_folder(job, 0)), "never writes");
    quit(terminal);
}

static void another_capture_opens_from_the_capture_pane(void **state)
{
    (void)state;
    SimOptions options = small_job(1, 1, 2);
    const char *older = simulate(options, NULL);
    for (int id = 0; id < 2; id++)
        run_sql(
            rank_database(older, id),
            "UPDATE STEP_TIME SET id = id - 8, startNs = startNs - 3600e9, endNs = endNs - 3600e9; "
            "UPDATE TASK SET startNs = startNs - 3600000000000, endNs = endNs - 3600000000000;"
            "DELETE FROM COMMUNICATION_OP");
    Terminal *terminal = terminal_start(120, 30, WORDS(job, older));
    terminal_expect(terminal, "the newest capture, 1 of 2");
    press(terminal, "7G\r", "steps 2-3");
    quit(terminal);
}

static void odd_terminals_still_draw(void **state)
{
    (void)state;
    /* ncurses leaks a block for each terminal name that it does not know. */
    static const char may_leak[] = "LSAN_OPTIONS=detect_leaks=0";
    static const struct {
        const char *first, *second;
        bool unicode, colour;
    } settings[] = {{"TERM=xterm-ghostty", may_leak, true, true},
                    {"TERM=screen", "X=1", true, true},
                    {"TERM=vt100", "X=1", true, false},
                    {"TERM=", may_leak, true, true},
                    {"LC_ALL=C", "X=1", false, true},
                    {"LC_ALL=zz_ZZ.UTF-8", "X=1", true, true},
                    {"NO_COLOR=1", "LINES=3", true, false}};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        Terminal *terminal = open_job(settings[i].first, settings[i].second, job);
        const char *screen = press(terminal, "j", "2/16");
        assert_int_equal(!!strstr(screen, "█"), settings[i].unicode);
        assert_int_equal(!!strstr(screen, "####"), !settings[i].unicode);
        VTermScreenCell cell = terminal_cell_of(terminal, "HIGH");
        assert_int_equal(!VTERM_COLOR_IS_DEFAULT_FG(&cell.fg), settings[i].colour);
        assert_true(VTERM_COLOR_IS_DEFAULT_BG(&cell.bg));
        quit(terminal);
    }
    const char *received = NULL;
    assert_int_equal(terminal_finish(terminal_start(80, 24, WORDS("TERM=dumb", job)), &received),
                     0);
    assert_has(received, "Time by rank");
}

static void wide_and_hostile_names_keep_their_columns(void **state)
{
    (void)state;
    const char *own = scratch_folder();
    Fixture *rank = fixture_open(own, 0);
    add_kernel(rank, 10, 300, .type = "\xe7\x9f\xa9\xe9\x98\xb5\xe4\xb9\x98");
    add_kernel(rank, 400, 200, .type = "\033]0;title\007\r\nx");
    fixture_close(rank);
    Terminal *terminal = terminal_start(80, 24, WORDS(own, "--pane", "op-types"));
    const char *screen = terminal_expect(terminal, "\\x1b]0;title\\x07\\x0d\\x0ax      1  200 us");
    assert_has(screen, "\xe4\xb9\x98                         1  300 us");
    assert_lacks(quit(terminal), "\033]0;");
}

static void an_idle_screen_is_silent_and_a_move_is_small(void **state)
{
    (void)state;
    Terminal *terminal = terminal_start(200, 50, WORDS(job, "--pane", "ops"));
    terminal_settle(terminal);
    assert_false(terminal_read(terminal, 500));
    for (int row = 2; row < 60; row++) {
        size_t before = terminal->received.length;
        press(terminal, KEY_DOWN_ARROW, textf(" %d/", row));
        assert_in_range(terminal->received.length - before, 1, 1023);
    }
    quit(terminal);
}

static void signals_and_a_lost_terminal_end_it_cleanly(void **state)
{
    (void)state;
    const char *received = NULL;
    Terminal *terminal = open_job(job);
    terminal_type(terminal, "\003");
    assert_int_equal(terminal_finish(terminal, &received), 130);
    assert_has(received, "\033[?1049l");

    signal(SIGHUP, SIG_IGN); /* as under nohup */
    terminal = open_job(job);
    signal(SIGHUP, SIG_DFL);
    close(terminal->master);
    terminal->master = -1;
    assert_int_equal(terminal_finish(terminal, NULL), 128 + SIGHUP);

    assert_int_equal(terminal_finish(terminal_start(80, 24, WORDS("/no/such/folder")), &received),
                     1);
    assert_has(received, "No such file");
}

static void the_mouse_works_when_asked_for(void **state)
{
    (void)state;
    Terminal *terminal = open_job(job, "--mouse");
    press(terminal, "\033[<0;10;12M\033[<0;10;12m", "3/16");
    press(terminal, "\033[<0;14;4M\033[<0;14;4m", "by rank and step");
    quit(terminal);
}

/* Totals have no pane of their own. */
static const TableDef *shown_for(const TableDef *def)
{
    return def == &path_totals_table   ? &path_ranks_table
           : def == &gap_causes_table  ? &gaps_table
           : def == &memory_peak_table ? &memory_table
                                       : def;
}

/* Each pane is opened, then given seeded keys at seeded sizes. Export and quit are left out. */
static void random_keys_and_sizes_crash_no_pane(void **state)
{
    (void)state;
    static const char *const keys[] = {"\r",    "\r",
                                       "\r",    KEY_BACK,
                                       "j",     "j",
                                       "k",     "l",
                                       "h",     "G",
                                       "g",     " ",
                                       "\t",    "s",
                                       "S",     "/a\r",
                                       "n",     "N",
                                       "fzz\r", "f\025\r",
                                       "f1\r",  "v",
                                       "w",     "w",
                                       "t",     "c",
                                       "b",     "i",
                                       "o",     "a",
                                       "m",     "M",
                                       "F",     "C",
                                       "L",     "y",
                                       "?",     "+",
                                       "+",     "-",
                                       "z",     "p",
                                       "r\r",   "r1\r",
                                       "0",     "1",
                                       "2",     "3",
                                       "4",     "5",
                                       "6",     "7",
                                       "8",     ".",
                                       "x",     ":fl\t\r",
                                       ":1\r",  ":rank 1 step 10\r",
                                       ":op-\r"};
    SimOptions options = small_job(2, 2, 1);
    options.level = 0;
    options.summary = true;
    const char *sparse = simulate(options, NULL);
    remove_tree(rank_database(sparse, 0));
    write_file(rank_database(sparse, 3), "");
    uint64_t random = 1;
    for (const TableDef *const *def = all_tables; *def; def++) {
        for (int full = 0; full < 2; full++) {
            Terminal *terminal =
                terminal_start(200, 50, WORDS(full ? job : sparse, "--pane", (*def)->name));
            terminal_expect(terminal, *def == &ranks_table ? "all ranks"
                                                           : textf("› %s", shown_for(*def)->title));
            for (int i = 0; i < 60; i++) {
                if (!random_below(&random, 6))
                    terminal_resize(terminal, 1 + (int)random_below(&random, i % 2 ? 200 : 20),
                                    1 + (int)random_below(&random, i % 3 ? 50 : 6));
                terminal_type(terminal, keys[random_below(&random, COUNT_OF(keys))]);
                terminal_read(terminal, 3);
            }
            terminal_resize(terminal, 200, 50);
            press(terminal, "\r1fend\r", "filter: ");
            terminal_type(terminal, "q");
            assert_int_equal(terminal_finish(terminal, NULL), full ? 0 : 3);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(enter_leads_from_the_verdict_to_a_python_line),
        cmocka_unit_test(v_opens_what_proves_each_kind_of_verdict),
        cmocka_unit_test(findings_are_coloured_and_open_their_evidence),
        cmocka_unit_test(sorting_filtering_and_help_work_on_any_column),
        cmocka_unit_test(w_follows_waits_to_the_culprit_and_back_retraces),
        cmocka_unit_test(the_timeline_zooms_stacks_and_is_reopened_by_its_command),
        cmocka_unit_test(one_hot_rank_shows_in_a_folded_heat_map),
        cmocka_unit_test(an_export_asks_before_it_overwrites),
        cmocka_unit_test(another_capture_opens_from_the_capture_pane),
        cmocka_unit_test(odd_terminals_still_draw),
        cmocka_unit_test(wide_and_hostile_names_keep_their_columns),
        cmocka_unit_test(an_idle_screen_is_silent_and_a_move_is_small),
        cmocka_unit_test(signals_and_a_lost_terminal_end_it_cleanly),
        cmocka_unit_test(the_mouse_works_when_asked_for),
        cmocka_unit_test(random_keys_and_sizes_crash_no_pane),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
