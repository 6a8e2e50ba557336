#include "ui/tables/query.h"

#include "ui/choices.h"

#include <ctype.h>
#include <math.h>

#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyz_0123456789"

typedef struct {
    const char *text;
    int64_t number;   /* if it is one, else UNKNOWN */
    bool fits_suffix; /* it could match the counters that end a communication op's name */
    VEC(const Column *) columns;
    IdMap found;            /* string id to whether it holds the word */
    const Column *compared; /* for "key>5", and then the rest is unused */
    double bound;           /* in the unit of its values */
    bool takes_less, takes_equal, takes_more;
} Word;

struct Query {
    const Table *table;
    char *text;
    VEC(Word) words;
    Text scratch;
};

static bool is_searchable(ValueType type)
{
    return type_is(type, IS_WORDS | IS_ID);
}

/* A word without a key is not sought in a column that the user cannot see. */
static void choose_columns(const TableDef *def, const char *key, size_t key_length, bool in_pane,
                           Word *word)
{
    for (const Column *column = def->columns; column < def->columns + def->column_count; column++) {
        bool wanted = key_length
                          ? !strncmp(column->key, key, key_length)
                          : column->fit != FIT_SCRIPTS && (in_pane || !column->only_in_panes);
        if (wanted && is_searchable(column->type) &&
            (type_is(column->type, IS_WORDS) || is_known(word->number)))
            VEC_PUSH(word->columns, column);
    }
}

static Word word_for(const char *text)
{
    char *end = NULL;
    int64_t number = strtoll(text, &end, 10);
    size_t length = strlen(text);
    return (Word){.text = text,
                  .number = end > text && !*end ? number : UNKNOWN,
                  .fits_suffix = length && (isdigit((unsigned char)text[length - 1]) ||
                                            text[length - 1] == '_'),
                  .columns = {0}};
}

/* It has no columns unless the text is "key:word", and a column of that key could hold the word. */
static Word keyed_word(const TableDef *def, const char *text)
{
    const char *colon = strchr(text, ':');
    Word word = word_for(colon ? colon + 1 : text);
    if (colon && colon > text)
        choose_columns(def, text, (size_t)(colon - text), false, &word);
    return word;
}

/* What one of a unit is among a type's values; NAN if it is not a unit of that type. With no unit,
 * a number is as JSON has it. */
static double unit_size(ValueType type, const char *unit)
{
    static const struct {
        ValueType type;
        const char *name;
        double size;
    } units[] = {{TYPE_TIME, "", 1e3},        {TYPE_TIME, "ns", 1},
                 {TYPE_TIME, "us", 1e3},      {TYPE_TIME, "ms", 1e6},
                 {TYPE_TIME, "s", 1e9},       {TYPE_RATIO, "%", 0.01},
                 {TYPE_BYTES, "B", 1},        {TYPE_BYTES, "KiB", 0x1p10},
                 {TYPE_BYTES, "MiB", 0x1p20}, {TYPE_BYTES, "GiB", 0x1p30}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (units[i].type == (type == TYPE_DELTA ? TYPE_TIME : type) &&
            !strcasecmp(unit, units[i].name))
            return units[i].size;
    return *unit ? NAN : 1;
}

static bool is_comparable(const Column *column)
{
    return column_is_printed(column) && !type_is(column->type, HOLDS_TEXT | IS_LIST);
}

/* A key may leave out its unit, as "duration" for "duration_us". */
static const Column *compared_column(const TableDef *def, const char *key, size_t length)
{
    static const char *const endings[] = {"", "_us", "_ns", "_bytes"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const Column *column =
            table_column(def, str_text(intern_format("%.*s%s", (int)length, key, endings[i])));
        if (column && is_comparable(column))
            return column;
    }
    return NULL;
}

/* Whether the text has the form of a comparison. `compared` is set only if the table can make it.
 */
static bool parse_comparison(const TableDef *def, const char *text, Word *word)
{
    size_t length = strspn(text, KEY_LETTERS);
    const char *sign = text + length;
    *word = (Word){.takes_less = *sign == '<', .takes_more = *sign == '>'};
    sign += word->takes_less || word->takes_more;
    word->takes_equal = *sign == '=';
    sign += word->takes_equal;
    char *unit = NULL;
    word->bound = strtod(sign, &unit);
    if (!length || sign == text + length || unit == sign || !isfinite(word->bound) ||
        unit[strspn(unit, "nusmBKMGTibkg%")])
        return false;
    const Column *column = compared_column(def, text, length);
    word->bound *= column ? unit_size(column->type, unit) : NAN;
    word->compared = isnan(word->bound) ? NULL : column;
    return true;
}

static void unescape_signs(char *text)
{
    for (char *at = strchr(text, '\\'); at; at = strchr(at + 1, '\\'))
        if (at[1] && strchr(":<>=", at[1]))
            memmove(at, at + 1, strlen(at));
}

Query *query_new(const Table *table, const char *words)
{
    Query *query = NEW(Query, 1);
    *query = (Query){.table = table, .text = xstrdup(words)};
    char *rest = NULL;
    for (char *text = strtok_r(query->text, " ", &rest); text; text = strtok_r(NULL, " ", &rest)) {
        Word word;
        if (!parse_comparison(table->def, text, &word) || !word.compared)
            word = keyed_word(table->def, text);
        if (!word.compared && !word.columns.count) { /* no key, as in "aten::item" */
            unescape_signs(text);
            word = word_for(text);
            choose_columns(table->def, "", 0, table->scope.is_for_pane, &word);
        }
        VEC_PUSH(query->words, word);
    }
    return query;
}

/* The length of the key if a word looks like "key:word" or "key>5" but no column fits it, else 0.
 */
static size_t false_key_length(const TableDef *def, const char *text)
{
    Word comparison;
    if (parse_comparison(def, text, &comparison))
        return comparison.compared ? 0 : strspn(text, KEY_LETTERS);
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz_");
    Word word = keyed_word(def, text);
    bool is_false = !word.columns.count && text[length] == ':' && !strchr(":", text[length + 1]);
    VEC_FREE(word.columns);
    return is_false ? length : 0;
}

static bool refuse_key(const TableDef *def, const char *text, int length, Error *error)
{
    Names keys = {0};
    for (const Column *column = def->columns; column < def->columns + def->column_count; column++)
        if (text[length] != ':' && is_comparable(column))
            VEC_PUSH(keys, intern_format("%s%cNUMBER", column->key, text[length]));
        else if (text[length] == ':' && is_searchable(column->type))
            VEC_PUSH(keys, intern_format("%s:%s", column->key,
                                         type_is(column->type, IS_WORDS) ? "WORD" : "NUMBER"));
    error_set(error,
              "the table %s cannot be filtered by '%.100s' (as plain text it is '%.*s\\%.100s')",
              def->name, text, length, text, text + length);
    return offer_choices(error, &keys);
}

bool query_check(const TableDef *def, const char *words, Error *error)
{
    char *copy = xstrdup(words);
    char *rest = NULL;
    char *text = strtok_r(copy, " ", &rest);
    while (text && !false_key_length(def, text))
        text = strtok_r(NULL, " ", &rest);
    bool ok = !text || refuse_key(def, text, (int)false_key_length(def, text), error);
    free(copy);
    return ok;
}

Str query_spelling(const TableDef *def, const char *words)
{
    char *copy = xstrdup(words);
    char *rest = NULL;
    Text spelling = {0};
    for (char *text = strtok_r(copy, " ", &rest); text; text = strtok_r(NULL, " ", &rest)) {
        size_t length = false_key_length(def, text);
        text_separate(&spelling, " ");
        text_addf(&spelling, "%.*s%s%s", (int)length, text, length ? "\\" : "", text + length);
    }
    free(copy);
    return text_finish(&spelling);
}

static bool text_has(Query *query, Word *word, const Value *value)
{
    int64_t found = id_map_get(&word->found, value->text);
    if (!is_known(found)) {
        found = strcasestr(str_text(value->text), word->text) != NULL;
        id_map_put(&word->found, value->text, found);
    }
    if (found || !value->numbered || !word->fits_suffix)
        return found;
    text_clear(&query->scratch);
    value_show(TYPE_TEXT, value, &query->scratch);
    return strcasestr(query->scratch.bytes, word->text);
}

static bool value_has(Query *query, Word *word, ValueType type, const Value *value)
{
    bool found = false;
    switch (type) {
    case TYPE_TEXT:
    case TYPE_PRIORITY: return text_has(query, word, value);
    case TYPE_NAMES:
        VEC_EACH (name, *value->names)
            found |= text_has(query, word, &(Value){.text = *name});
        return found;
    case TYPE_RANKS:
        for (size_t i = 0; value->ranks && i < value->ranks->count; i++)
            found |= value->ranks->items[i] == word->number;
        return found;
    default: return value->number == word->number;
    }
}

/* An unknown value passes no comparison. */
static bool passes(const Word *word, const Value *value)
{
    ValueType type = word->compared->type;
    long double number = type_is(type, HOLDS_REAL) ? value->real : (long double)value->number;
    long double bound = type_is(type, HAS_UNIT) ? round(word->bound) : word->bound;
    return value_is_known(type, value) && (number < bound   ? word->takes_less
                                           : number > bound ? word->takes_more
                                                            : word->takes_equal);
}

static bool row_has(Query *query, Word *word, size_t row)
{
    if (word->compared) {
        Value value = table_value(query->table, row, word->compared);
        return passes(word, &value);
    }
    VEC_EACH (column, word->columns) {
        Value value = table_value(query->table, row, *column);
        if (value_has(query, word, (*column)->type, &value))
            return true;
    }
    return false;
}

bool query_matches(Query *query, size_t row)
{
    VEC_EACH (word, query->words)
        if (!row_has(query, word, row))
            return false;
    return true;
}

void query_free(Query *query)
{
    VEC_EACH (word, query->words) {
        VEC_FREE(word->columns);
        id_map_free(&word->found);
    }
    VEC_FREE(query->words);
    text_free(&query->scratch);
    free(query->text);
    free(query);
}

Indices rows_filtered(const Table *table, const Indices *rows, const char *words)
{
    /* Rows are tested in the order that they lie in memory, which is several times faster. */
    bool *kept = NEW(bool, table->count);
    Query *query = query_new(table, words);
    for (size_t row = 0; row < table->count; row++)
        kept[row] = *words ? query_matches(query, row)
                           : table->frozen || !table->def->is_hidden ||
                                 !table->def->is_hidden(table, table_row(table, row));
    Indices shown = {NEW(uint32_t, rows->count), 0, rows->count};
    VEC_EACH (row, *rows)
        if (kept[*row])
            shown.items[shown.count++] = *row;
    query_free(query);
    free(kept);
    return shown;
}
