/* The order of a table's rows and columns. */
#ifndef RANKSCOPE_UI_TABLES_ORDER_H
#define RANKSCOPE_UI_TABLES_ORDER_H

#include "ui/tables/table.h"

typedef VEC(const Column *) Columns;

typedef struct {
    const Column *column; /* NULL for the order of building */
    bool reversed;        /* from the column's own direction */
} Sorting;

/* Amounts and priorities go from largest to smallest, all else the other way. */
bool sorting_descends(Sorting sorting);
/* Reads "key", "-key" (reversed) or "none"; false if the table has no such column. */
bool sorting_parse(const TableDef *def, const char *text, Sorting *sorting);
/* The same test, with an error that lists the columns. */
bool sorting_check(const TableDef *def, const char *text, Error *error);

/* All row indices, sorted. Unknown values go last either way, and ties keep their order. */
Indices rows_sorted(const Table *table, Sorting sorting);

/* Appends the columns that "key,key" names. Fails, and lists the keys, on any other word. */
bool columns_parse(const TableDef *def, const char *text, Columns *columns, Error *error);

#endif
