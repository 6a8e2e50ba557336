#include "ui/tables/order.h"

#include "ui/choices.h"

bool sorting_descends(Sorting sorting)
{
    return (type_is(sorting.column->type, IS_AMOUNT) || sorting.column->type == TYPE_PRIORITY) !=
           sorting.reversed;
}

bool sorting_parse(const TableDef *def, const char *text, Sorting *sorting)
{
    *sorting = (Sorting){table_column(def, text + (*text == '-')), *text == '-'};
    return sorting->column || !strcmp(text, "none");
}

static bool refuse_column(const TableDef *def, const char *text, Error *error)
{
    Names keys = {0};
    for (size_t i = 0; i < def->column_count; i++)
        if (column_is_printed(&def->columns[i]))
            VEC_PUSH(keys, intern(def->columns[i].key));
    error_set(error, "the table %s has no column '%.200s'", def->name, text);
    return offer_choices(error, &keys);
}

bool sorting_check(const TableDef *def, const char *text, Error *error)
{
    Sorting sorting;
    return sorting_parse(def, text, &sorting) || refuse_column(def, text, error);
}

bool columns_parse(const TableDef *def, const char *text, Columns *columns, Error *error)
{
    char *copy = xstrdup(text);
    bool ok = true;
    for (char *rest = copy; ok && rest;) {
        const char *key = strsep(&rest, ",");
        const Column *column = table_column(def, key);
        ok = (column && column_is_printed(column)) || refuse_column(def, key, error);
        VEC_EACH (earlier, *columns)
            ok =
                ok && (*earlier != column || error_set(error, "the column %s is named twice", key));
        VEC_PUSH(*columns, column);
    }
    free(copy);
    return ok;
}

static int compare_texts(const void *a, const void *b)
{
    return strverscmp(str_text(*(const Str *)a), str_text(*(const Str *)b));
}

enum { COUNTER_BITS = 31 };

/* Replaces the string id in each key's high bits by that string's place in the alphabet. */
static void rank_texts(SortKey *keys, size_t count)
{
    IdMap places = {0};
    VEC(Str) texts = {0};
    for (size_t i = 0; i < count; i++) {
        if (!id_map_find(&places, keys[i].key >> COUNTER_BITS)) {
            id_map_put(&places, keys[i].key >> COUNTER_BITS, 0);
            VEC_PUSH(texts, (Str)(keys[i].key >> COUNTER_BITS));
        }
    }
    if (texts.count)
        qsort(texts.items, texts.count, sizeof(Str), compare_texts);
    for (size_t i = 0; i < texts.count; i++)
        *id_map_find(&places, texts.items[i]) = (int64_t)i;
    for (size_t i = 0; i < count; i++)
        keys[i].key = *id_map_find(&places, keys[i].key >> COUNTER_BITS) << COUNTER_BITS |
                      (keys[i].key & INT32_MAX);
    id_map_free(&places);
    VEC_FREE(texts);
}

static int64_t key_of(ValueType type, const Value *value)
{
    if (type == TYPE_TEXT)
        return (int64_t)value->text << COUNTER_BITS |
               (value->numbered ? (value->counter + 1) & INT32_MAX : 0);
    if (type == TYPE_NAMES)
        return (int64_t)value->names->count;
    if (type == TYPE_RANKS)
        return value->ranks->count ? value->ranks->items[0] : 0;
    if (type == TYPE_STAMP)
        return value->number - value->since;
    if (!type_is(type, HOLDS_REAL))
        return value->number;
    int64_t bits = 0; /* doubles of one sign order as their bits do */
    memcpy(&bits, &value->real, sizeof bits);
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

Indices rows_sorted(const Table *table, Sorting sorting)
{
    Indices rows = {NEW(uint32_t, table->count), table->count, table->count};
    const Column *column = sorting.column;
    SortKey *keys = column ? NEW(SortKey, table->count) : NULL;
    size_t count = 0;
    size_t unknown = 0;
    for (uint32_t i = 0; i < table->count; i++) {
        Value value = column ? table_value(table, i, column) : (Value){0};
        if (column && value_is_known(column->type, &value))
            keys[count++] = (SortKey){key_of(column->type, &value), i};
        else
            rows.items[unknown++] = i;
    }
    if (count) {
        memmove(rows.items + count, rows.items, unknown * sizeof *rows.items);
        if (column->type == TYPE_TEXT)
            rank_texts(keys, count);
        for (size_t i = sorting_descends(sorting) ? count : 0; i--;)
            keys[i].key = -keys[i].key;
        sort_keys(keys, count);
        for (size_t i = 0; i < count; i++)
            rows.items[i] = (uint32_t)keys[i].index;
    }
    free(keys);
    return rows;
}
