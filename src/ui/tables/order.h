/* Which of a table's rows are shown, and in what order. */
#ifndef RANKSCOPE_UI_TABLES_ORDER_H
#define RANKSCOPE_UI_TABLES_ORDER_H

#include "ui/tables/table.h"

typedef struct {
    const Column *column; /* NULL for the order of building */
    bool reversed;        /* from the column's own direction */
} Sorting;

/* Amounts and priorities go from largest to smallest, all else the other way. */
bool sorting_descends(Sorting sorting);
/* Reads "key", "-key" (reversed) or "none"; false if the table has no such column. */
bool sorting_parse(const TableDef *def, const char *text, Sorting *sorting);

/* All row indices, sorted. Unknown values go last either way, and ties keep their order. */
Indices rows_sorted(const Table *table, Sorting sorting);

/* Words that must all be found in a row, whatever their case. A word is sought in every text and
 * id; "key:word" only in the columns whose key starts with "key". */
typedef struct Query Query;

Query *query_new(const Table *table, const char *words);
bool query_matches(Query *query, size_t row);
void query_free(Query *query);

/* The rows that are not hidden and match the words, in the same order. */
Indices rows_filtered(const Table *table, const Indices *rows, const char *words);

#endif
