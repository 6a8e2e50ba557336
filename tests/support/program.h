/* Running the real program: with its output captured, or in an emulated terminal. */
#ifndef TESTS_SUPPORT_PROGRAM_H
#define TESTS_SUPPORT_PROGRAM_H

#include "support/scratch.h"

#include <jansson.h>
#include <sys/types.h>
#include <vterm.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    int status; /* 128 + the signal, if one killed it */
    const char *out, *err;
} Output;

/* In `words`, leading NAME=VALUE entries set the environment, and an empty value unsets. Each test
 * program has a cache folder of its own. */
Output run_words(const char *const *words);
#define run(...) run_words(WORDS(__VA_ARGS__))
/* A shell command in which $RANKSCOPE is the program. */
Output run_shell(const char *command);
/* The same; it must succeed. Gives its output. */
const char *shell(const char *command);

/* The rows of a table in JSON. They last until exit. */
json_t *rows_in(const char *json);
/* The rows of `rankscope table ... --format json`, which must succeed. */
json_t *table_words(const char *const *words);
#define table(...) table_words(WORDS(__VA_ARGS__))
/* A number of a row; fails if it is null or absent. */
double number_at(const json_t *rows, size_t row, const char *key);
const char *text_at(const json_t *rows, size_t row, const char *key);
bool is_null_at(const json_t *rows, size_t row, const char *key);
/* As compact JSON. */
const char *json_at(const json_t *rows, size_t row, const char *key);
double sum_of(const json_t *rows, const char *key);
/* The first row with this text, or SIZE_MAX. */
size_t row_with(const json_t *rows, const char *key, const char *text);

typedef struct {
    pid_t pid;
    int master; /* -1 once hung up */
    VTerm *emulator;
    VTermScreen *screen;
    Text received; /* every byte that the program sent */
} Terminal;

#define KEY_UP_ARROW "\033OA"
#define KEY_DOWN_ARROW "\033OB"
#define KEY_RIGHT_ARROW "\033OC"
#define KEY_LEFT_ARROW "\033OD"
#define KEY_BACK "\177"

Terminal *terminal_start(int columns, int rows, const char *const *words);
void terminal_type(Terminal *terminal, const char *keys);
/* Takes output for at most this long; false if none came. */
bool terminal_read(Terminal *terminal, int milliseconds);
/* Takes output until it pauses and no progress is shown. */
void terminal_settle(Terminal *terminal);
const char *terminal_text(const Terminal *terminal);
/* Fails unless the text is on screen within a generous time. Returns the screen. */
const char *terminal_expect(Terminal *terminal, const char *text);
/* The cell where some text starts; fails if it is not on screen. */
VTermScreenCell terminal_cell_of(const Terminal *terminal, const char *text);
void terminal_resize(Terminal *terminal, int columns, int rows);
/* Waits for the program to end, frees the terminal, and gives the status. `received` may be NULL.
 */
int terminal_finish(Terminal *terminal, const char **received);

/* Types keys, then expects a text. */
const char *press(Terminal *terminal, const char *keys, const char *expected);
/* The program must end with status 0. Gives all that it sent. */
const char *quit(Terminal *terminal);

double seconds_now(void);

#endif
