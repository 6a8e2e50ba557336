/* What leaves the explorer: files that replace nothing by accident, and command lines that work. */
#include "support/program.h"
#include "ui/output/replacement.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *job;

static int set_up(void **state)
{
    (void)state;
    SimOptions options = sim_default_options();
    options.dp = options.layers = options.steps = 2;
    job = simulate(options, NULL);
    return 0;
}

static Terminal *open_words(const char *const *words)
{
    Terminal *terminal = terminal_start(250, 40, words);
    terminal_settle(terminal);
    return terminal;
}

#define open_job(...) open_words(WORDS(__VA_ARGS__))

/* Waits for the prompt first, so that the last message cannot pass for the answer. */
static void export_to(Terminal *terminal, const char *folder, const char *name, const char *answer)
{
    press(terminal, "e", "Export to");
    press(terminal, textf("%s/%s\r", folder, name), answer);
}

static const char *shell_in(const char *folder, const char *command)
{
    Output output = run_shell(textf("cd %s && %s", folder, command));
    assert_string_equal(output.err, "");
    assert_int_equal(output.status, 0);
    return output.out;
}

static void the_extension_chooses_the_format_or_is_refused(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    Terminal *terminal = open_job(job);
    for (const char *const *name = WORDS("out.pdf", "b.xlsx", "csv"); *name; name++)
        export_to(terminal, folder, *name,
                  "one of .csv .json .txt .trace.json, or the report as .md .html");
    assert_string_equal(shell_in(folder, "ls -A"), "");
    export_to(terminal, folder, "B.JSON", "Wrote");
    export_to(terminal, folder, "C.Txt", "Wrote");
    export_to(terminal, folder, "D.Trace.JSON", "Wrote");
    export_to(terminal, folder, "e.md", "Wrote");
    export_to(terminal, folder, "f.html", "Wrote");
    quit(terminal);
    assert_string_equal(shell_in(folder, "cat e.md"),
                        run("report", job, "--format", "markdown").out);
    assert_string_equal(shell_in(folder, "cat f.html"), run("report", job, "--format", "html").out);
    assert_string_equal(shell_in(folder, "cat B.JSON"),
                        run("table", "ranks", job, "--format", "json").out);
    assert_string_equal(shell_in(folder, "cat C.Txt"), run("table", "ranks", job).out);
    assert_has(shell_in(folder, "head -c 99 D.Trace.JSON"), "traceEvents");
}

static void permissions_and_links_are_kept(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    shell_in(folder, "mkdir sub && echo old > sub/old && chmod 604 sub/old && "
                     "ln -s old sub/hop && ln -s sub/hop link.csv && ln -s sub/new dangling.csv");
    mode_t usual = umask(027);
    Terminal *terminal = open_job(job);
    umask(usual);
    export_to(terminal, folder, "link.csv", "Overwrite?");
    press(terminal, "y", "Wrote");
    export_to(terminal, folder, "dangling.csv", "Wrote");
    quit(terminal);
    assert_string_equal(shell_in(folder, "find . ! -type d -printf '%p %y %m\\n' | sort"),
                        "./dangling.csv l 777\n./link.csv l 777\n./sub/hop l 777\n"
                        "./sub/new f 640\n./sub/old f 604\n");
    const char *rows = run("table", "ranks", job, "--format", "csv").out;
    assert_string_equal(shell_in(folder, "cat sub/old"), rows);
    assert_string_equal(shell_in(folder, "cat sub/new"), rows);
}

static void only_a_regular_file_is_written(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    shell_in(folder, "mkdir folder.csv && mkfifo pipe.csv && ln -s pipe.csv link.csv && "
                     "ln -s loop.csv loop.csv");
    Terminal *terminal = open_job(job);
    for (const char *const *name = WORDS("folder.csv", "pipe.csv", "link.csv"); *name; name++)
        export_to(terminal, folder, *name, "no regular file");
    export_to(terminal, folder, "loop.csv", "Too many levels");
    export_to(terminal, folder, "missing/x.csv", "No such file");
    quit(terminal);
    assert_string_equal(shell_in(folder, "find . -type f"), "");
}

static void no_name_leads_into_a_profile(void **state)
{
    (void)state;
    SimOptions options = small_job(1, 1, 2);
    options.summary = options.metadata = true;
    const char *folder = scratch_folder();
    const char *own = simulate(options, NULL);
    const char *baseline = simulate(options, NULL);
    const char *database = rank_database(own, 0);
    const char *opened = rank_folder(own, 0);
    const char *unopened = rank_folder(own, 1);
    shell_in(folder,
             textf("ln -s %s db.csv && ln -s %s-wal log.csv && ln %s hard.csv && ln -s %s linked",
                   database, database, database, opened));
    shell_in(folder,
             textf("ln %s/*/analysis.db summary.csv && ln %s/profiler_info_0.json side.json "
                   "&& mkdir -p linked/FRAMEWORK/deep linked/notes",
                   opened, opened));
    shell_in(folder, textf("ln -s %s base.csv && ln %s hard-base.csv && ln -s %s unopened",
                           rank_database(baseline, 1), rank_database(baseline, 0), unopened));
    shell_in(folder,
             "echo raw > linked/FRAMEWORK/deep/raw && ln linked/FRAMEWORK/deep/raw raw.txt");
    const char *survey = textf("find %s %s . -printf '%%p %%i %%s %%T@\\n'", own, baseline);
    const char *before = shell_in(folder, survey);
    Terminal *terminal = open_job(opened, "--baseline", baseline);
    const char *const *names =
        WORDS("db.csv", "log.csv", "hard.csv", "summary.csv", "side.json", "raw.txt", "base.csv",
              "hard-base.csv", "linked/new.csv", "linked/profiler_metadata.json",
              "linked/FRAMEWORK/deep/new.csv", "linked/notes/new.csv",
              "unopened/profiler_info_1.json", "unopened/ASCEND_PROFILER_OUTPUT/new.csv");
    for (; *names; names++)
        export_to(terminal, folder, *names, "never writes");
    assert_string_equal(shell_in(folder, survey), before);
    export_to(terminal, own, "between-ranks.csv", "Wrote");
    quit(terminal);
}

static void a_lone_database_guards_only_its_own_folder(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    shell_in(folder, textf("mkdir store store/out view && cp %s store/a.db && "
                           "ln -s ../store/a.db view/a.db && ln -s store/a.db-wal log.csv",
                           rank_database(job, 0)));
    Terminal *terminal = open_job(textf("%s/view/a.db", folder));
    export_to(terminal, folder, "view/x.csv", "never writes");
    export_to(terminal, folder, "log.csv", "never writes");
    export_to(terminal, folder, "store/out/x.csv", "Wrote");
    quit(terminal);
}

static void a_failed_export_keeps_the_old_file(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    shell_in(folder, "echo mine > old.csv");
    Terminal *terminal = open_job(job, "--pane", "ops");
    assert_int_equal(prlimit(terminal->pid, RLIMIT_FSIZE, &(struct rlimit){999, 999}, NULL), 0);
    export_to(terminal, folder, "old.csv", "Overwrite?");
    press(terminal, "y", "File too large");
    export_to(terminal, folder, "new.trace.json", "File too large");
    quit(terminal);
    assert_string_equal(shell_in(folder, "ls -A; cat old.csv"), "old.csv\nmine\n");
}

static void a_full_disk_or_a_newcomer_fails_a_replacement(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    const char *path = textf("%s/out.csv", folder);
    Target target;
    Replacement file;
    Error error;
    assert_true(target_find(path, &target, &error) && replacement_open(&target, &file, &error));
    write_file(path, "mine\n");
    assert_false(replacement_commit(&file, &error));
    assert_has(error.message, "File exists");

    assert_true(target_find(path, &target, &error) && replacement_open(&target, &file, &error));
    int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    assert_true(full >= 0 && dup2(full, fileno(file.out)) >= 0 && !close(full));
    fputs("new", file.out);
    assert_false(replacement_commit(&file, &error));
    assert_has(error.message, "No space left");
    assert_string_equal(shell_in(folder, "ls -A; cat out.csv"), "out.csv\nmine\n");
}

static void an_interrupted_export_keeps_the_old_file(void **state)
{
    (void)state;
    SimOptions options = small_job(1, 1, 2);
    options.layers = options.microbatches = options.steps = 16;
    const char *large = simulate(options, NULL);
    const char *folder = scratch_folder();
    shell_in(folder, "echo mine > old.trace.json");
    Terminal *terminal = open_job(large, "--pane", "op-types");
    export_to(terminal, folder, "old.trace.json", "Overwrite?");
    terminal_type(terminal, "y");
    const char *temporary = textf("%s/.rankscope-%d-0", folder, terminal->pid);
    for (double deadline = seconds_now() + 20; access(temporary, F_OK);)
        assert_true(seconds_now() < deadline);
    kill(terminal->pid, SIGTERM);
    assert_int_equal(terminal_finish(terminal, NULL), 128 + SIGTERM);
    assert_string_equal(shell_in(folder, "ls -A; head -c 9 old.*"), "old.trace.json\nmine\n");
}

/* Ends the explorer, and gives the command line that it leaves on the terminal. */
static const char *share(Terminal *terminal)
{
    terminal_type(terminal, "y");
    const char *screen = terminal_expect(terminal, "\n rankscope ");
    const char *line = strstr(strstr(quit(terminal), "\033[?1049l"), "rankscope ");
    line = textf("%.*s", (int)strcspn(line, "\r"), line);
    assert_has(screen, line);
    return line;
}

static Output paste(const char *shell, const char *line, const char *more)
{
    const char *script = textf("%s/script", scratch_folder());
    write_file(script, textf("\"$RANKSCOPE\"%s %s\n", strchr(line, ' '), more));
    return run_shell(textf("%s %s", shell, script));
}

static void the_shared_line_survives_any_path(void **state)
{
    (void)state;
    const char *expected = run("table", "steps", job, "--format", "csv").out;
    const char *const *names = WORDS("\xd0\xd4\xc4\xdc", "a\tb\nc", "it's\\\001f !$x",
                                     "\xe6\x80\xa7\xe8\x83\xbd", "a\xe2\x80\x8b");
    bool has_zsh = !run_shell("command -v zsh").status;
    for (; *names; names++) {
        const char *folder = scratch_folder();
        const char *path = textf("%s/%s", folder, *names);
        assert_int_equal(mkdir(path, 0700) || symlink(job, textf("%s/job", path)), 0);
        for (const char *const *locale = WORDS("LC_ALL=C.UTF-8", "LC_ALL=C"); *locale; locale++) {
            const char *line = share(open_job(*locale, path, "--pane", "steps"));
            assert_string_equal(paste("bash", line, "--format csv").out, expected);
            if (has_zsh)
                assert_string_equal(paste("zsh -f", line, "--format csv").out, expected);
        }
    }
}

/* Opens the explorer on the line, which shares the same line again only if it was taken whole. */
static void assert_reopens(const char *line)
{
    const char *words[32] = {0};
    size_t count = 0;
    const char *script = textf("%s/script", scratch_folder());
    write_file(script, textf("printf '%%s\\n'%s", strchr(line, ' ')));
    for (const char *at = run_shell(textf("bash %s", script)).out; *at; at = strchr(at, '\n') + 1)
        words[count++] = textf("%.*s", (int)strcspn(at, "\n"), at);
    assert_string_equal(share(open_words(words)), line);
}

static const char *line_after(const char *keys)
{
    Terminal *terminal = open_job(job);
    terminal_type(terminal, keys);
    terminal_settle(terminal);
    return share(terminal);
}

static void the_shared_line_has_no_option_that_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"3\r", " --type "},
                                           {"4\r", " --group "},
                                           {"\r\r\r", " --op "},
                                           {"2sz", " --layout hosts"},
                                           {"cr1\r", " --against 1"},
                                           {"tpr1,2\r", " --stack "},
                                           {"6faicpu\r\r", " --finding aicpu"},
                                           {"6fthrottl\r\r", " --pane "},
                                           {"fbogus:3 rank:1\r", " --filter 'bogus\\:3 rank:1'"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *line = line_after(cases[i][0]);
        assert_has(line, cases[i][1]);
        assert_reopens(line);
    }
    assert_lacks(line_after("b"), "--against");
    assert_reopens(share(open_job(job, "--baseline", job)));
    SimOptions options = small_job(1, 1, 2);
    options.summary = true;
    const char *sparse = simulate(options, NULL);
    remove_tree(rank_database(sparse, 0));
    assert_reopens(share(open_job(sparse, "--pane", "timeline", "--at", "0")));
}

static void the_shared_line_goes_to_the_clipboard(void **state)
{
    (void)state;
    Terminal *terminal = open_job(job);
    press(terminal, "3y", "--pane kernels");
    const char *start = strstr(quit(terminal), "\033]52;c;");
    assert_non_null(start);
    start += strlen("\033]52;c;");
    assert_string_equal(shell(textf("echo %.*s | base64 -d", (int)strcspn(start, "\a"), start)),
                        textf("rankscope %s --pane kernels", job));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_extension_chooses_the_format_or_is_refused),
        cmocka_unit_test(permissions_and_links_are_kept),
        cmocka_unit_test(only_a_regular_file_is_written),
        cmocka_unit_test(no_name_leads_into_a_profile),
        cmocka_unit_test(a_lone_database_guards_only_its_own_folder),
        cmocka_unit_test(a_failed_export_keeps_the_old_file),
        cmocka_unit_test(a_full_disk_or_a_newcomer_fails_a_replacement),
        cmocka_unit_test(an_interrupted_export_keeps_the_old_file),
        cmocka_unit_test(the_shared_line_survives_any_path),
        cmocka_unit_test(the_shared_line_has_no_option_that_is_refused),
        cmocka_unit_test(the_shared_line_goes_to_the_clipboard),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
