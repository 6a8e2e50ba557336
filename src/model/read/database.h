/* Reading a stranger's SQLite file: no writes, locks or side files, and none of its code runs. */
#ifndef RANKSCOPE_MODEL_READ_DATABASE_H
#define RANKSCOPE_MODEL_READ_DATABASE_H

#include "base/error.h"
#include "base/numbers.h"
#include "base/parallel.h"
#include "base/selection.h"

#include <sqlite3.h>

typedef struct Database Database;
typedef sqlite3_value *const *Row;
typedef void RowHandler(void *context, Row row);
/* Whether the row's other columns are wanted. */
typedef bool RowFilter(void *context, Row row);

/* NULL on failure. The first failure of any later call also goes to `error`. `path` must outlive
 * the database. */
Database *database_open(const char *path, const Progress *progress, Error *error);
/* False if anything failed since the file was opened. */
bool database_close(Database *database);
bool database_failed(const Database *database);
/* Stops the scan in progress and fails every later one. */
void database_refuse(Database *database, const char *reason);

bool database_has_table(Database *database, const char *table);
bool database_has_row_ids(Database *database, const char *table);
/* Without reading the rows. 0 if there is none, or if they have no ids. */
int64_t database_last_row_id(Database *database, const char *table);

/* Calls the handler with each row, and returns how many there were; an absent table has none.
 * `columns` holds names separated by spaces. "a|b" is the first of those that exists, and a column
 * that is absent reads as NULL. In a long table, name first the column that is stored last: SQLite
 * then decodes each row's header in one go, which saves an eighth of its time. */
size_t database_scan(Database *database, const char *table, const char *columns,
                     RowHandler *handler, void *context);

/* The same for the rows whose ids lie in a range. */
size_t database_scan_rows(Database *database, const char *table, const char *columns, Range rows,
                          RowHandler *handler, void *context);

/* The same in two parts. The filter gets the `first` columns of each row, and only if it returns
 * true does the handler then get the `rest`. SQLite's time goes with the columns that it decodes.
 */
void database_scan_lazily(Database *database, const char *table, const char *first,
                          RowFilter *filter, const char *rest, RowHandler *handler, void *context);

/* `otherwise` if the value is NULL. */
static inline int64_t integer_or(sqlite3_value *value, int64_t otherwise)
{
    int64_t number = sqlite3_value_int64(value);
    return number || sqlite3_value_type(value) != SQLITE_NULL ? number : otherwise;
}

/* "" if the value is NULL. The text lasts until the handler returns. */
static inline const char *text_of(sqlite3_value *value)
{
    const unsigned char *text = sqlite3_value_text(value);
    return text ? (const char *)text : "";
}

#endif
