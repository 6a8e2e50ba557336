/* The terminal: starting curses wherever it can be started, and waiting without spinning. */
#ifndef RANKSCOPE_UI_PANES_TERMINAL_H
#define RANKSCOPE_UI_PANES_TERMINAL_H

#include <stdbool.h>

typedef struct {
    bool ascii, no_colour, mouse;
} TerminalOptions;

/* False if the terminal cannot place its cursor. Sets `options->ascii` without a UTF-8 locale. */
bool terminal_open(TerminalOptions *options);
void terminal_close(void);

/* Offers text to the terminal's clipboard, by OSC 52. A terminal may ignore it. */
void terminal_copy(const char *text);

/* Sleeps until input, a resize or a wake-up comes, or for `milliseconds` unless that is negative.
 */
void terminal_wait(int milliseconds);
/* Ends a wait early; for other threads. */
void terminal_wake(void);
/* The next key, as curses numbers it, or a byte of text; -1 if none is waiting. */
int terminal_key(void);
/* The signal that asks the program to end, or 0. A lost terminal counts as SIGHUP. */
int terminal_ending_signal(void);

#endif
