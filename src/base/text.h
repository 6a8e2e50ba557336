/* Building text, and numbers as people read them. */
#ifndef RANKSCOPE_BASE_TEXT_H
#define RANKSCOPE_BASE_TEXT_H

#include "base/intern.h"
#include "base/memory.h"

#include <stdarg.h>
#include <stdbool.h>

/* A growing string that is always terminated. All zero is empty. */
typedef struct {
    char *bytes;
    size_t length, capacity;
} Text;

typedef VEC(Str) Names;

void text_add_bytes(Text *text, const char *bytes, size_t length);
void text_add(Text *text, const char *string);
__attribute__((format(printf, 2, 3))) void text_addf(Text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_vaddf(Text *text, const char *format,
                                                      va_list arguments);
void text_add_integer(Text *text, int64_t value);
/* Adds the separator unless the text is empty. */
void text_separate(Text *text, const char *separator);
/* Adds one word that a shell reads back as `word`. Bytes that a terminal would not show are spelled
 * within $'...', which bash and zsh know. */
void text_add_shell_word(Text *text, const char *word);
/* The same, with all that is not ASCII spelled so too. */
void text_add_ascii_shell_word(Text *text, const char *word);
/* Adds ascending numbers as "0-3,8", ending in "..." after `most_runs` runs. */
void text_add_ranges(Text *text, const int32_t *numbers, size_t count, size_t most_runs);
const char *text_string(const Text *text);
void text_clear(Text *text);
void text_free(Text *text);
/* Interns the text and frees it. */
Str text_finish(Text *text);

bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
/* "s" unless the count is 1. */
const char *plural(size_t count);

/* Returned by value, so `duration_text(ns).text` can be an argument. Unknown is "-". */
typedef struct {
    char text[32];
} Label;

Label duration_text(int64_t nanoseconds); /* three significant digits: "1.25 ms" */
Label bytes_text(int64_t bytes);
/* Nanoseconds since 1970 as a date and time. Empty for a clock that counts from anything else. */
Label utc_text(int64_t nanoseconds);
Label percent_text(double fraction);
Label real_text(double value); /* a whole number as it is, else three digits or more */

#endif
