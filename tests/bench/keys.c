/* keys COLUMNS ROWS ARGUMENT...: times the first frame, and opening and using each pane. A time
 * runs from the key to the last byte of the screen that answers it. A pane that takes longer than a
 * frame to open first answers with its progress. Prints a Markdown table. */
#include "support/program.h"

#include <stdio.h>

enum { QUIET_MILLISECONDS = 40, PATIENCE_MILLISECONDS = 3000 };

typedef struct {
    double milliseconds, first_milliseconds;
    size_t bytes;
} Answer;

static Answer time_keys(Terminal *terminal, const char *keys, int patience)
{
    size_t before = terminal->received.length;
    double start = seconds_now();
    double first = start;
    double last = start;
    terminal_type(terminal, keys);
    for (int wait = patience;; wait = QUIET_MILLISECONDS) {
        if (terminal_read(terminal, wait)) {
            last = seconds_now();
            first = first > start ? first : last;
        } else if (!strstr(terminal_text(terminal), "Esc cancels")) {
            return (Answer){(last - start) * 1000, (first - start) * 1000,
                            terminal->received.length - before};
        }
    }
}

/* The slowest and largest answer to any of the keys, one at a time. */
static Answer time_each(Terminal *terminal, const char *keys, int patience)
{
    Answer worst = {0};
    for (; *keys; keys++) {
        Answer answer = time_keys(terminal, (char[]){*keys, '\0'}, patience);
        worst.milliseconds =
            answer.milliseconds > worst.milliseconds ? answer.milliseconds : worst.milliseconds;
        worst.bytes = answer.bytes > worst.bytes ? answer.bytes : worst.bytes;
    }
    return worst;
}

static void time_pane(Terminal *terminal, const char *name, const char *keys)
{
    Answer open = time_keys(terminal, keys, PATIENCE_MILLISECONDS);
    Answer move = time_each(terminal, "jjjk", QUIET_MILLISECONDS);
    Answer jump = time_each(terminal, strcmp(name, "timeline") ? "\006Gg" : "\006Gg++llh--zzz",
                            QUIET_MILLISECONDS);
    Answer sort = time_each(terminal, "ssssssS", PATIENCE_MILLISECONDS / 10);
    bool is_map = !strcmp(name, "heatmap") || !strcmp(name, "pipeline"); /* and has no filter */
    Answer filter = time_each(terminal, is_map ? "" : "fma1\025\r", PATIENCE_MILLISECONDS / 10);
    printf("| %s | %.0f | %.0f | %.1f | %zu | %.1f | %.0f | %.0f |\n", name,
           open.first_milliseconds, open.milliseconds, move.milliseconds, move.bytes,
           jump.milliseconds, sort.milliseconds, filter.milliseconds);
    terminal_settle(terminal);
    time_keys(terminal, "1", PATIENCE_MILLISECONDS);
}

int main(int argc, char **argv)
{
    static const char *const panes[][2] = {{"overview", "1"},
                                           {"ranks", "z"},
                                           {"steps", "\r"},
                                           {"ops", "o"},
                                           {"op", "o\r"},
                                           {"timeline", "t"},
                                           {"heatmap", "2"},
                                           {"kernels", "3"},
                                           {"pipeline", "8"},
                                           {"communicators", "4"},
                                           {"groups", "4\r"},
                                           {"comm", "C"},
                                           {"links", "L"},
                                           {"path-ranks", "5"},
                                           {"critical-path", "5\r"},
                                           {"flame", "i\r"},
                                           {"efficiency", ":eff\r"},
                                           {"findings", "6"},
                                           {"capture", "7"},
                                           {"compare", "c"},
                                           {"gaps", "i"},
                                           {"host-calls", "a"},
                                           {"modules", "m"},
                                           {"memory", "M"},
                                           {"clock", "F"}};
    if (argc < 4)
        return 2;
    double start = seconds_now();
    Terminal *terminal =
        terminal_start((int)strtol(argv[1], NULL, 10), (int)strtol(argv[2], NULL, 10),
                       (const char *const *)argv + 3);
    terminal_expect(terminal, "rankscope");
    double first_frame = seconds_now() - start;
    while (!strstr(terminal_text(terminal), "? help"))
        terminal_read(terminal, 100);
    double verdict = seconds_now() - start;
    while (strstr(terminal_text(terminal), "The rules are running"))
        terminal_read(terminal, 100);
    printf("First frame %.0f ms, verdict %.0f ms, findings %.0f ms.\n\n", first_frame * 1000,
           verdict * 1000, (seconds_now() - start) * 1000);
    terminal_settle(terminal);
    puts("| Pane | First answer, ms | Open, ms | Move, ms | Move, bytes | Page, jump or zoom, ms | "
         "Sort, ms | Filter, "
         "ms |\n|---|---|---|---|---|---|---|---|");
    for (size_t i = 0; i < COUNT_OF(panes); i++)
        time_pane(terminal, panes[i][0], panes[i][1]);
    const char *peak = strstr(read_file(textf("/proc/%d/status", terminal->pid)), "VmHWM:");
    printf("\nPeak memory %ld MiB.\n", strtol(peak + strlen("VmHWM:"), NULL, 10) / 1024);
    terminal_type(terminal, "q");
    return terminal_finish(terminal, NULL);
}
