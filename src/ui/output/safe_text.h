/* Text from a file, made harmless for a terminal and for each format. Input is taken as UTF-8
 * whatever the locale. */
#ifndef RANKSCOPE_UI_OUTPUT_SAFE_TEXT_H
#define RANKSCOPE_UI_OUTPUT_SAFE_TEXT_H

#include "base/text.h"

#include <stdio.h>

/* Adds the text with control characters, invisible ones and invalid bytes spelled as escapes;
 * with `ascii`, all that is not ASCII too. Returns its width in cells. */
int safe_add(Text *out, const char *text, bool ascii);
/* How many bytes of safe text fit in `cells`; sets `*used` to their width. */
size_t safe_prefix(const char *safe, int cells, int *used);
/* The length of the first line when safe text is wrapped at spaces. */
size_t safe_wrap(const char *safe, int cells);

/* Quotes as RFC 4180 asks, and keeps a spreadsheet from taking the cell for a formula. */
void csv_add(Text *out, const char *text);
/* Adds a quoted string of ASCII. */
void json_add(Text *out, const char *text);
/* Adds an array of such strings. */
void json_add_list(Text *out, const Str *texts, size_t count);

/* Each adds safe text that the format shows as it is. */
void markdown_add(Text *out, const char *text);
void html_add(Text *out, const char *text);

void print_line(FILE *out, const char *text);
/* The first line starts with `lead`, and the rest under its end. Nothing for an empty text. */
void print_wrapped(FILE *out, const char *lead, const char *text, int width);
/* Prints "rankscope: " and the message on stderr. */
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

#endif
