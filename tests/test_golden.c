/* Whole outputs and screens of seeded demo jobs, against the files in tests/golden. After a change
 * that is meant to alter them, run scripts/golden and read the difference. */
#include "support/program.h"
#include "ui/tables/catalogue.h"

#include <unistd.h>

static const struct GoldenJob {
    const char *name, *options;
    bool has_every_pane;
} jobs[] = {
    {"throttle", "--dp 2 --layers 2 --steps 2", true},
    {"slow-link", "--tp 4 --pp 1 --dp 4 --layers 2 --steps 2 --fault slow-link"},
    {"level0-gc", "--tp 1 --dp 3 --layers 2 --steps 3 --level 0 --fault gc"},
    {"healthy", "--tp 1 --pp 1 --dp 4 --layers 2 --steps 3 --fault none"},
};

static void compare_or_remake(const char *name, Text *actual)
{
    const char *path = textf("%s/tests/golden/%s.txt", PROJECT_FOLDER, name);
    if (getenv("REMAKE_GOLDEN"))
        write_file(path, text_string(actual));
    write_file("actual.txt", text_string(actual));
    text_free(actual);
    Output difference = run_shell(textf("diff %s actual.txt | head -40", path));
    if (*difference.out || *difference.err)
        fail_msg("%s differs:\n%s%s", path, difference.out, difference.err);
}

/* A report gives the full path, whose folder differs from run to run. */
static void add_output(Text *all, const char *job, const char *words)
{
    Output output =
        run_shell(textf("$RANKSCOPE %s %s >out && sed \"s|$(pwd -P)|.|g\" out", words, job));
    assert_int_equal(output.status, 0);
    text_addf(all, "$ rankscope %s\n%s%s\n", words, output.out, output.err);
}

static void add_screens(Text *all, const char *job, int columns, int rows, const char *const *keys)
{
    Terminal *terminal = terminal_start(columns, rows, WORDS(job));
    terminal_type(terminal, "6");
    terminal_expect(terminal, "lacked data");
    for (; *keys; keys++) {
        terminal_type(terminal, textf("1%s?", *keys));
        terminal_expect(terminal, "Help");
        terminal_type(terminal, "q");
        while (strstr(terminal_text(terminal), "Help"))
            terminal_read(terminal, 100);
        terminal_settle(terminal);
        text_addf(all, "Keys '%.*s', and Enter %zu times, at %dx%d:\n%s\n",
                  (int)strcspn(*keys, "\r"), *keys, strlen(*keys) - strcspn(*keys, "\r"), columns,
                  rows, terminal_text(terminal));
    }
    terminal_type(terminal, "q");
    assert_int_equal(terminal_finish(terminal, NULL), 0);
}

static void output_is_as_recorded(void **state)
{
    const struct GoldenJob *job = *state;
    assert_int_equal(
        run_shell(textf("$RANKSCOPE demo --write %s %s", job->name, job->options)).status, 0);
    Text all = {0};
    add_output(&all, job->name, "report");
    add_output(&all, job->name, "report --format json --top 2");
    if (job->has_every_pane)
        add_output(&all, job->name, "report --format markdown");
    compare_or_remake(textf("%s-report", job->name), &all);
    for (const TableDef *const *def = all_tables; job->has_every_pane && *def; def++) {
        add_output(&all, job->name, textf("table %s --top 8", (*def)->name));
        add_output(&all, job->name, textf("table %s --top 2 --format json", (*def)->name));
    }
    if (job->has_every_pane) {
        compare_or_remake(textf("%s-tables", job->name), &all);
        add_screens(&all, job->name, 120, 30,
                    WORDS("", "\r", "\r\r", "\r\r\r", "2", "3", "4", "5", "6", "7", "L", "t", "i",
                          "i\r", "M"));
    }
    add_screens(&all, job->name, 80, 24, WORDS("", "v"));
    compare_or_remake(textf("%s-screens", job->name), &all);
}

int main(void)
{
    if (chdir(scratch_folder())) /* so that the paths shown are always the same */
        return 1;
    struct CMUnitTest tests[COUNT_OF(jobs)];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        tests[i] = (struct CMUnitTest){.name = jobs[i].name,
                                       .test_func = output_is_as_recorded,
                                       .initial_state = (void *)&jobs[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
