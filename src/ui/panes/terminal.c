#include "ui/panes/terminal.h"

#include "base/text.h"
#include "fallback_terminfo.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <resolv.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGILL};

static SCREEN *screen;
static int wake_up = -1;
static volatile sig_atomic_t ending_signal;
static sigset_t usual_mask;
static struct termios usual_modes;
static char leave_sequence[256];

static void note_signal(int number)
{
    ending_signal = number;
}

/* For a crash or a failed allocation, on any thread, where curses must not be called. */
static void restore_without_curses(void)
{
    if (write(STDOUT_FILENO, leave_sequence, strlen(leave_sequence)) >= 0)
        tcsetattr(STDIN_FILENO, TCSANOW, &usual_modes);
}

static void die_cleanly(int number)
{
    restore_without_curses();
    raise(number);
}

static void prepare_leave_sequence(void)
{
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    size_t length = (size_t)snprintf(leave_sequence, sizeof leave_sequence, "%s",
                                     has_mouse() ? "\033[?1000l" : "");
    for (size_t i = 0; i < COUNT_OF(capabilities) && length < sizeof leave_sequence; i++) {
        const char *sequence = tigetstr(capabilities[i]);
        if (sequence && !strchr(sequence, '$'))
            length += (size_t)snprintf(leave_sequence + length, sizeof leave_sequence - length,
                                       "%s", sequence);
    }
}

/* These signals are let in only during terminal_wait, so none is missed before it. */
static void catch_signals(void)
{
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGWINCH);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        sigaddset(&held, ending_signals[i]);
        sigaction(ending_signals[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    }
    pthread_sigmask(SIG_BLOCK, &held, &usual_mask);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        struct sigaction before;
        if (!sigaction(fatal_signals[i], NULL, &before) && before.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i],
                      &(struct sigaction){.sa_handler = die_cleanly, .sa_flags = (int)SA_RESETHAND},
                      NULL);
    }
}

/* SSH forwards locales that the host may lack; the terminal still speaks UTF-8 then. */
static bool use_utf8(void)
{
    if (!setlocale(LC_CTYPE, "")) {
        static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
        const char *asked = NULL;
        for (size_t i = 0; i < COUNT_OF(variables) && !(asked && *asked); i++)
            asked = getenv(variables[i]);
        if (asked && (strcasestr(asked, "UTF-8") || strcasestr(asked, "UTF8")))
            setlocale(LC_CTYPE, "C.UTF-8");
    }
    return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

static SCREEN *start_curses(void)
{
    SCREEN *started = newterm(NULL, stdout, stdin);
    if (!started)
        started = newterm("xterm-256color", stdout, stdin);
    if (!started && !setenv("TERMINFO", FALLBACK_TERMINFO, true))
        started = newterm("rankscope", stdout, stdin);
    return started;
}

bool terminal_open(TerminalOptions *options)
{
    const char *name = getenv("TERM");
    if ((name && !strcmp(name, "dumb")) || tcgetattr(STDIN_FILENO, &usual_modes))
        return false;
    options->ascii |= !use_utf8();
    /* Exported sizes would outlast a resize. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    catch_signals();
    screen = start_curses();
    if (!screen || !tigetstr("cup")) {
        terminal_close();
        return false;
    }
    cbreak();
    noecho();
    nonl();
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    idlok(stdscr, TRUE);
    curs_set(0);
    if (!getenv("ESCDELAY"))
        set_escdelay(100);
    if (options->mouse) {
        mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
        mouseinterval(0);
    }
    wake_up = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    prepare_leave_sequence();
    set_out_of_memory_hook(restore_without_curses);
    return true;
}

void terminal_close(void)
{
    set_out_of_memory_hook(NULL);
    if (screen) {
        endwin();
        delscreen(screen);
    }
    screen = NULL;
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        signal(ending_signals[i], SIG_DFL);
    pthread_sigmask(SIG_SETMASK, &usual_mask, NULL);
}

void terminal_copy(const char *text)
{
    /* The Linux console and real VT terminals would print the sequence. */
    if (starts_with(termname(), "linux") || starts_with(termname(), "vt"))
        return;
    size_t size = strlen(text) * 4 / 3 + 5;
    char *encoded = NEW(char, size);
    if (b64_ntop((const unsigned char *)text, strlen(text), encoded, size) >= 0)
        printf("\033]52;c;%s\a", encoded);
    fflush(stdout);
    free(encoded);
}

void terminal_wait(int milliseconds)
{
    struct pollfd watched[] = {{STDIN_FILENO, POLLIN, 0}, {wake_up, POLLIN, 0}};
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    if (ppoll(watched, COUNT_OF(watched), milliseconds < 0 ? NULL : &limit, &usual_mask) <= 0)
        return;
    /* A lost terminal is forever readable and gives nothing. */
    int waiting = 0;
    if (watched[0].revents &&
        (watched[0].revents != POLLIN || ioctl(STDIN_FILENO, FIONREAD, &waiting) || !waiting))
        ending_signal = SIGHUP;
    eventfd_t count = 0;
    eventfd_read(wake_up, &count);
}

void terminal_wake(void)
{
    eventfd_write(wake_up, 1);
}

int terminal_key(void)
{
    return ending_signal ? ERR : getch();
}

int terminal_ending_signal(void)
{
    return ending_signal;
}
