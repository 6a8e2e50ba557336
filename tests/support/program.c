#include "support/program.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <utf8proc.h>

enum { PATIENCE_SECONDS = 60 };

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void set_up_environment(void)
{
    static bool done;
    if (done)
        return;
    done = true;
    setenv("XDG_CACHE_HOME", scratch_folder(), true);
    setenv("RANKSCOPE", PROGRAM, true);
    setenv("TERM", "xterm-256color", true);
    setenv("LC_ALL", "C.UTF-8", true);
    unsetenv("NO_COLOR");
}

static _Noreturn void become(const char *program, const char *const *words)
{
    for (; *words && **words >= 'A' && **words <= 'Z' && strchr(*words, '='); words++) {
        if (ends_with(*words, "="))
            unsetenv(textf("%.*s", (int)strlen(*words) - 1, *words));
        else
            putenv(xstrdup(*words));
    }
    VEC(char *) arguments = {0};
    VEC_PUSH(arguments, xstrdup(program));
    for (; *words; words++)
        VEC_PUSH(arguments, xstrdup(*words));
    VEC_PUSH(arguments, NULL);
    execv(program, arguments.items);
    _exit(127);
}

static int status_of(int raw)
{
    return WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
}

static void check_no_sanitizer_report(const char *text)
{
    const char *report = strstr(text, "runtime error");
    report = report ? report : strstr(text, "Sanitizer");
    if (report) {
        fprintf(stderr, "%.6000s\n", report - min64(200, report - text));
        fail();
    }
}

static Output run_captured(const char *program, const char *const *words)
{
    static const char *folder;
    set_up_environment();
    folder = folder ? folder : scratch_folder();
    const char *paths[] = {"/dev/null", textf("%s/out", folder), textf("%s/err", folder)};
    pid_t child = fork();
    if (!child) {
        for (int file = 0; file < 3; file++)
            dup2(open(paths[file],
                      file ? O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC : O_RDONLY | O_CLOEXEC, 0600),
                 file);
        alarm(PATIENCE_SECONDS);
        become(program, words);
    }
    int raw = 0;
    waitpid(child, &raw, 0);
    Output output = {status_of(raw), read_file(paths[1]), read_file(paths[2])};
    check_no_sanitizer_report(output.err);
    return output;
}

Output run_words(const char *const *words)
{
    return run_captured(PROGRAM, words);
}

Output run_shell(const char *command)
{
    return run_captured("/bin/sh", WORDS("-c", command));
}

const char *shell(const char *command)
{
    Output output = run_shell(command);
    assert_int_equal(output.status, 0);
    return output.out;
}

json_t *rows_in(const char *json)
{
    static json_t *kept;
    json_error_t error;
    json_t *rows = json_loads(json, 0, &error);
    if (!json_is_array(rows))
        fail_msg("no rows in %.200s: %s", json, rows ? "not an array" : error.text);
    kept = kept ? kept : json_array();
    json_array_append_new(kept, rows);
    return rows;
}

json_t *table_words(const char *const *words)
{
    const char *all[32] = {"table", "--format", "json"};
    for (size_t i = 0; words[i]; i++)
        all[3 + i] = words[i];
    Output output = run_words(all);
    if (output.status && output.status != 3)
        fail_msg("table %s: status %d, %s", words[0], output.status, output.err);
    return rows_in(output.out);
}

static const json_t *cell(const json_t *rows, size_t row, const char *key)
{
    const json_t *value = json_object_get(json_array_get(rows, row), key);
    if (!value)
        fail_msg("there is no row %zd with %s among %zu", row, key, json_array_size(rows));
    return value;
}

double number_at(const json_t *rows, size_t row, const char *key)
{
    if (!json_is_number(cell(rows, row, key)))
        fail_msg("%s of row %zu is no number", key, row);
    return json_number_value(cell(rows, row, key));
}

const char *text_at(const json_t *rows, size_t row, const char *key)
{
    const char *text = json_string_value(cell(rows, row, key));
    return text ? text : "(no text)";
}

bool is_null_at(const json_t *rows, size_t row, const char *key)
{
    return json_is_null(cell(rows, row, key));
}

const char *json_at(const json_t *rows, size_t row, const char *key)
{
    char *dumped = json_dumps(cell(rows, row, key), JSON_COMPACT | JSON_ENCODE_ANY);
    const char *text = textf("%s", dumped);
    free(dumped);
    return text;
}

double sum_of(const json_t *rows, const char *key)
{
    double sum = 0;
    for (size_t row = 0; row < json_array_size(rows); row++)
        sum += json_number_value(cell(rows, row, key));
    return sum;
}

size_t row_with(const json_t *rows, const char *key, const char *text)
{
    for (size_t row = 0; row < json_array_size(rows); row++)
        if (!strcmp(text_at(rows, row, key), text))
            return row;
    return SIZE_MAX;
}

Terminal *terminal_start(int columns, int rows, const char *const *words)
{
    set_up_environment();
    Terminal *terminal = NEW(Terminal, 1);
    terminal->emulator = vterm_new(rows, columns);
    vterm_set_utf8(terminal->emulator, true);
    terminal->screen = vterm_obtain_screen(terminal->emulator);
    vterm_screen_enable_altscreen(terminal->screen, true);
    vterm_screen_reset(terminal->screen, true);
    terminal->pid = forkpty(
        &terminal->master, NULL, NULL,
        &(struct winsize){.ws_row = (unsigned short)rows, .ws_col = (unsigned short)columns});
    assert_true(terminal->pid >= 0);
    if (!terminal->pid)
        become(PROGRAM, words);
    fcntl(terminal->master, F_SETFD, FD_CLOEXEC);
    return terminal;
}

void terminal_type(Terminal *terminal, const char *keys)
{
    assert_int_equal(write(terminal->master, keys, strlen(keys)), strlen(keys));
}

bool terminal_read(Terminal *terminal, int milliseconds)
{
    char block[1 << 16];
    bool ready = poll(&(struct pollfd){terminal->master, POLLIN, 0}, 1, milliseconds) > 0;
    ssize_t length = ready ? read(terminal->master, block, sizeof block) : 0;
    if (length > 0) {
        text_add_bytes(&terminal->received, block, (size_t)length);
        vterm_input_write(terminal->emulator, block, (size_t)length);
    }
    return length > 0;
}

static bool shows_progress(const Terminal *terminal)
{
    const char *text = terminal_text(terminal);
    return strstr(text, "Esc cancels") || strstr(text, "rules are running") ||
           strstr(text, "still running");
}

void terminal_settle(Terminal *terminal)
{
    double deadline = seconds_now() + PATIENCE_SECONDS;
    while (
        (terminal_read(terminal, 150) || !terminal->received.length || shows_progress(terminal)) &&
        seconds_now() < deadline)
        continue;
}

const char *terminal_text(const Terminal *terminal)
{
    int rows = 0;
    int columns = 0;
    vterm_get_size(terminal->emulator, &rows, &columns);
    Text text = {0};
    for (int row = 0; row < rows; row++) {
        char line[4096];
        size_t length = vterm_screen_get_text(terminal->screen, line, sizeof line,
                                              (VTermRect){row, row + 1, 0, columns});
        while (length && line[length - 1] == ' ') /* erased and blank cells look alike */
            length--;
        text_add_bytes(&text, line, length);
        text_add(&text, "\n");
    }
    return str_text(text_finish(&text));
}

const char *terminal_expect(Terminal *terminal, const char *text)
{
    double deadline = seconds_now() + PATIENCE_SECONDS / 3.0;
    while (!strstr(terminal_text(terminal), text) && seconds_now() < deadline)
        terminal_read(terminal, 20);
    while (terminal_read(terminal, 5)) /* the rest of the frame */
        continue;
    assert_has(terminal_text(terminal), text);
    return terminal_text(terminal);
}

VTermScreenCell terminal_cell_of(const Terminal *terminal, const char *text)
{
    const char *screen = terminal_text(terminal);
    assert_has(screen, text);
    VTermPos position = {0, 0};
    for (const char *at = screen, *end = strstr(screen, text); at < end;) {
        int32_t code = 0;
        at += utf8proc_iterate((const uint8_t *)at, -1, &code);
        position = code == '\n' ? (VTermPos){position.row + 1, 0}
                                : (VTermPos){position.row, position.col + utf8proc_charwidth(code)};
    }
    VTermScreenCell found;
    vterm_screen_get_cell(terminal->screen, position, &found);
    return found;
}

void terminal_resize(Terminal *terminal, int columns, int rows)
{
    /* The emulator only grows: shrinking it under output meant for the old size crashes it. */
    int old_rows = 0;
    int old_columns = 0;
    vterm_get_size(terminal->emulator, &old_rows, &old_columns);
    vterm_set_size(terminal->emulator, (int)max64(rows, old_rows),
                   (int)max64(columns, old_columns));
    ioctl(terminal->master, TIOCSWINSZ,
          &(struct winsize){.ws_row = (unsigned short)rows, .ws_col = (unsigned short)columns});
}

int terminal_finish(Terminal *terminal, const char **received)
{
    int raw = 0;
    double deadline = seconds_now() + PATIENCE_SECONDS;
    while (!waitpid(terminal->pid, &raw, WNOHANG)) {
        if (!terminal_read(terminal, 5))
            usleep(1000);
        if (seconds_now() > deadline)
            kill(terminal->pid, SIGKILL);
    }
    while (terminal_read(terminal, 0))
        continue;
    const char *all = str_text(text_finish(&terminal->received));
    if (received)
        *received = all;
    check_no_sanitizer_report(all);
    if (terminal->master >= 0)
        close(terminal->master);
    vterm_free(terminal->emulator);
    free(terminal);
    return status_of(raw);
}

const char *press(Terminal *terminal, const char *keys, const char *expected)
{
    terminal_type(terminal, keys);
    return terminal_expect(terminal, expected);
}

const char *quit(Terminal *terminal)
{
    static const char *received;
    terminal_type(terminal, "q");
    assert_int_equal(terminal_finish(terminal, &received), 0);
    return received;
}
