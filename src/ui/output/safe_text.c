#include "ui/output/safe_text.h"

#include "base/memory.h"

#include <ctype.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <utf8proc.h>

/* The length of the next character; `*code` is negative if the byte starts no valid one. */
static size_t decode(const char *text, int32_t *code)
{
    utf8proc_ssize_t length =
        utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), code);
    return length > 0 ? (size_t)length : 1;
}

static size_t printable_run(const char *text)
{
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~')
        length++;
    return length;
}

static bool is_visible(int32_t code)
{
    utf8proc_category_t category = utf8proc_category(code);
    return category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZL;
}

int safe_add(Text *out, const char *text, bool ascii)
{
    int cells = 0;
    for (;;) {
        size_t length = printable_run(text);
        text_add_bytes(out, text, length);
        cells += (int)length;
        text += length;
        if (!*text)
            return cells;
        int32_t code = 0;
        length = decode(text, &code);
        size_t before = out->length;
        if (code < 0x80)
            text_addf(out, "\\x%02x", (unsigned char)*text);
        else if (ascii || !is_visible(code))
            text_addf(out, "\\u%04x", (unsigned)code);
        cells += out->length > before ? (int)(out->length - before) : utf8proc_charwidth(code);
        if (out->length == before)
            text_add_bytes(out, text, length);
        text += length;
    }
}

size_t safe_prefix(const char *safe, int cells, int *used)
{
    size_t length = 0;
    for (*used = 0; safe[length];) {
        int32_t code = 0;
        size_t next = decode(safe + length, &code);
        if (*used + utf8proc_charwidth(code) > cells)
            break;
        *used += utf8proc_charwidth(code);
        length += next;
    }
    return length;
}

size_t safe_wrap(const char *safe, int cells)
{
    int used = 0;
    size_t length = safe_prefix(safe, cells < 2 ? 2 : cells, &used);
    size_t space = length;
    while (safe[length] && space && safe[space] != ' ')
        space--;
    return space ? space : length;
}

void csv_add(Text *out, const char *text)
{
    bool quoted = text[strcspn(text, ",\";")];
    const char *first = text + strspn(text, " ");
    text_add(out, quoted ? "\"" : "");
    text_add(out, *first && strchr("=+-@", *first) ? "'" : "");
    if (!strchr(text, '"')) {
        safe_add(out, text, false);
    } else {
        Text safe = {0};
        safe_add(&safe, text, false);
        for (const char *at = safe.bytes; *at; at++)
            text_add_bytes(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
        text_free(&safe);
    }
    text_add(out, quoted ? "\"" : "");
}

static int take_json(const char *bytes, size_t length, void *out)
{
    text_add_bytes(out, bytes, length);
    return 0;
}

void json_add(Text *out, const char *text)
{
    /* jansson takes only valid UTF-8, and passes DEL through. */
    Text valid = {0};
    while (*text) {
        int32_t code = 0;
        size_t length = decode(text, &code);
        if (code < 0 || code == 0x7f)
            text_add(&valid, "\xEF\xBF\xBD");
        else
            text_add_bytes(&valid, text, length);
        text += length;
    }
    json_t *string = json_string(text_string(&valid));
    if (!string || json_dump_callback(string, take_json, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII))
        out_of_memory();
    json_decref(string);
    text_free(&valid);
}

void json_add_list(Text *out, const Str *texts, size_t count)
{
    text_add(out, "[");
    for (size_t i = 0; i < count; i++) {
        text_add(out, i ? "," : "");
        json_add(out, str_text(texts[i]));
    }
    text_add(out, "]");
}

void html_add(Text *out, const char *text)
{
    Text safe = {0};
    safe_add(&safe, text, false);
    for (const char *at = text_string(&safe); *at; at++)
        if (strchr("&<>\"'", *at))
            text_addf(out, "&#%d;", *at);
        else
            text_add_bytes(out, at, 1);
    text_free(&safe);
}

/* A code span keeps anything as text: markup, and also what a forge makes into links or mentions.
 */
static void add_code_span(Text *out, const char *word, size_t length)
{
    size_t fence = 1;
    for (size_t i = 0; i < length; i++)
        fence += word[i] == '`';
    for (size_t side = 0; side < 2; side++) {
        text_add(out, side && fence > 1 ? " " : "");
        for (size_t i = 0; i < fence; i++)
            text_add(out, "`");
        text_add(out, !side && fence > 1 ? " " : "");
        for (size_t i = 0; !side && i < length; i++)
            text_addf(out, "%s%c", word[i] == '|' ? "\\" : "", word[i]);
    }
}

static bool is_plain_word(const char *word, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        bool is_inner =
            i && isalnum((unsigned char)word[i - 1]) && isalnum((unsigned char)word[i + 1]);
        if (is_inner && word[i] == ':' && isdigit((unsigned char)word[i - 1]) &&
            isdigit((unsigned char)word[i + 1]))
            continue; /* a time of day */
        if (strchr("`*[]<>&|\\#@~$", word[i])
                ? word[i] != '<' || !isdigit((unsigned char)word[i + 1])
                : (word[i] == '_' && !is_inner) || (word[i] == ':' && i + 1 < length) ||
                      !strncasecmp(word + i, "www.", 4))
            return false;
    }
    return true;
}

void markdown_add(Text *out, const char *text)
{
    Text safe = {0};
    safe_add(&safe, text, false);
    for (const char *at = text_string(&safe); *at;) {
        size_t length = *at == ' ' ? 1 : strcspn(at, " ");
        (is_plain_word(at, length) ? text_add_bytes : add_code_span)(out, at, length);
        at += length;
    }
    text_free(&safe);
}

void print_wrapped(FILE *out, const char *lead, const char *text, int width)
{
    Text safe = {0};
    safe_add(&safe, text, false);
    int indent = (int)strlen(lead);
    for (const char *at = text_string(&safe); *at; at += strspn(at, " "), lead = "") {
        size_t length = safe_wrap(at, width - indent);
        fprintf(out, "%-*s%.*s\n", indent, lead, (int)length, at);
        at += length;
    }
    text_free(&safe);
}

void print_line(FILE *out, const char *text)
{
    Text safe = {0};
    safe_add(&safe, text, false);
    fprintf(out, "%s\n", text_string(&safe));
    text_free(&safe);
}

void complain(const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fputs("rankscope: ", stderr);
    print_line(stderr, message);
}
