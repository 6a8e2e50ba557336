/* Which of a table's rows a filter or a search finds. */
#ifndef RANKSCOPE_UI_TABLES_QUERY_H
#define RANKSCOPE_UI_TABLES_QUERY_H

#include "ui/tables/table.h"

/* Words that must all be found in a row, whatever their case. A word is sought in every text and
 * id; "key:word" only in the columns whose key starts with "key". If there are none, or the
 * colon is written "\:", the whole is a word. "key>5ms" compares a number, as do <, >=, <= and =.
 */
typedef struct Query Query;

/* Fails, and lists the keys, if a word has the form of a key that no column fits: lower-case
 * letters or underscores, one colon, and more after it; or such a key compared with a number. */
bool query_check(const TableDef *def, const char *words, Error *error);
/* Words that find the same rows and pass that check. */
Str query_spelling(const TableDef *def, const char *words);

Query *query_new(const Table *table, const char *words);
bool query_matches(Query *query, size_t row);
void query_free(Query *query);

/* The rows that are not hidden and match the words, in the same order. */
Indices rows_filtered(const Table *table, const Indices *rows, const char *words);

#endif
