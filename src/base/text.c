#include "base/text.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <utf8proc.h>

static void reserve(Text *text, size_t more)
{
    if (text->length + more >= text->capacity)
        text->bytes = vec_grow(text->bytes, &text->capacity, text->length + more + 64, 1);
}

void text_add_bytes(Text *text, const char *bytes, size_t length)
{
    reserve(text, length);
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_add(Text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_vaddf(Text *text, const char *format, va_list arguments)
{
    for (size_t room = 0;;) {
        reserve(text, room);
        va_list copy;
        va_copy(copy, arguments);
        int length =
            vsnprintf(text->bytes + text->length, text->capacity - text->length, format, copy);
        va_end(copy);
        room = length < 0 ? 0 : (size_t)length;
        if (text->length + room < text->capacity) {
            text->length += room;
            return;
        }
    }
}

void text_addf(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(text, format, arguments);
    va_end(arguments);
}

void text_add_integer(Text *text, int64_t value)
{
    char digits[24];
    char *first = digits + sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--first = '-';
    text_add_bytes(text, first, (size_t)(digits + sizeof digits - first));
}

void text_separate(Text *text, const char *separator)
{
    if (text->length)
        text_add(text, separator);
}

/* The length of the first character if a terminal shows it as it is, else 0. */
static size_t shown_length(const char *text, bool ascii)
{
    int32_t code = 0;
    utf8proc_ssize_t length =
        utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), &code);
    if (length <= 0 || (ascii && length > 1))
        return 0;
    utf8proc_category_t category = utf8proc_category(code);
    return category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZL ? (size_t)length : 0;
}

static void add_escaped_word(Text *text, const char *word, bool ascii)
{
    text_add(text, "$'");
    while (*word) {
        /* An interactive bash would take \' for the end of the quotes when it looks for a "!". */
        size_t length = strchr("'\\", *word) ? 0 : shown_length(word, ascii);
        if (length)
            text_add_bytes(text, word, length);
        else
            text_addf(text, "\\x%02x", (unsigned char)*word);
        word += length ? length : 1;
    }
    text_add(text, "'");
}

static void add_shell_word(Text *text, const char *word, bool ascii)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@";
    if (*word && !word[strspn(word, plain)]) {
        text_add(text, word);
        return;
    }
    for (const char *at = word; *at; at += shown_length(at, ascii)) {
        if (!shown_length(at, ascii)) {
            add_escaped_word(text, word, ascii);
            return;
        }
    }
    text_add(text, "'");
    for (; *word; word++) {
        if (*word == '\'')
            text_add(text, "'\\''");
        else
            text_add_bytes(text, word, 1);
    }
    text_add(text, "'");
}

void text_add_shell_word(Text *text, const char *word)
{
    add_shell_word(text, word, false);
}

void text_add_ascii_shell_word(Text *text, const char *word)
{
    add_shell_word(text, word, true);
}

void text_add_ranges(Text *text, const int32_t *numbers, size_t count, size_t most_runs)
{
    for (size_t first = 0, runs = 0; first < count; runs++) {
        if (runs == most_runs) {
            text_add(text, ",...");
            return;
        }
        size_t last = first;
        while (last + 1 < count && numbers[last + 1] - numbers[last] <= 1)
            last++;
        text_addf(text, "%s%d", runs ? "," : "", numbers[first]);
        if (numbers[last] != numbers[first])
            text_addf(text, "-%d", numbers[last]);
        first = last + 1;
    }
}

const char *text_string(const Text *text)
{
    return text->length ? text->bytes : "";
}

void text_clear(Text *text)
{
    text->length = 0;
}

void text_free(Text *text)
{
    free(text->bytes);
    *text = (Text){0};
}

Str text_finish(Text *text)
{
    Str id = intern_bytes(text->bytes, text->length);
    text_free(text);
    return id;
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t wanted = strlen(suffix);
    return length >= wanted && strcmp(string + length - wanted, suffix) == 0;
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static Label scaled_text(int64_t amount, double step, const char *const units[4])
{
    Label label = {"-"};
    if (!is_known(amount))
        return label;
    double value = (double)amount;
    size_t unit = 0;
    for (; unit < 3 && fabs(value) >= 999.5; unit++)
        value /= step;
    int decimals = !unit || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    snprintf(label.text, sizeof label.text, "%.*f%s", decimals, value, amount ? units[unit] : "");
    return label;
}

Label duration_text(int64_t nanoseconds)
{
    return scaled_text(nanoseconds, 1000, (const char *const[]){" ns", " us", " ms", " s"});
}

Label bytes_text(int64_t bytes)
{
    return scaled_text(bytes, 1024, (const char *const[]){" B", " KiB", " MiB", " GiB"});
}

Label utc_text(int64_t nanoseconds)
{
    enum { YEAR_2015 = 1420070400 }; /* older than any profiler that is read */
    Label label = {""};
    struct tm parts;
    if (nanoseconds / SECOND >= YEAR_2015 && gmtime_r(&(time_t){nanoseconds / SECOND}, &parts))
        strftime(label.text, sizeof label.text, "%F %T UTC", &parts);
    return label;
}

Label percent_text(double fraction)
{
    Label label = {"-"};
    if (fraction > 0 && fraction < 0.0005)
        return (Label){"<0.1%"};
    if (fabs(fraction) < 1e9)
        snprintf(label.text, sizeof label.text, "%.*f%%", fraction != 0 && fabs(fraction) < 0.0995,
                 fraction * 100);
    return label;
}

Label real_text(double value)
{
    Label label = {"-"};
    double size = fabs(value);
    if (size < 0.01)
        snprintf(label.text, sizeof label.text, "%.2g", value);
    else if (size < 1e18)
        snprintf(label.text, sizeof label.text, "%.*f",
                 fabs(value - rint(value)) < 1e-9 || size >= 100 ? 0
                 : size >= 10                                    ? 1
                 : size >= 1                                     ? 2
                                                                 : 3,
                 value);
    return label;
}
