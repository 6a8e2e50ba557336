#include "model/read/database.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/limits.h"
#include "model/read/archive.h"
#include "model/read/readonly_vfs.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROWS_BETWEEN_CHECKS = 4096, LEAST_ROW_BYTES = 4 };

struct Database {
    sqlite3 *connection;
    const char *path;
    const Progress *progress;
    Error *error;
    bool failed;
    size_t most_rows; /* that the file has room for: pages that link in a lattice give more */
    /* The scan in progress. */
    RowFilter *filter; /* or NULL */
    RowHandler *handler;
    void *context;
    size_t rows;
};

void database_refuse(Database *database, const char *reason)
{
    if (!database->failed)
        error_set(database->error, "%s", reason);
    database->failed = true;
}

bool database_failed(const Database *database)
{
    return database->failed;
}

static bool explain_other_format(Database *database)
{
    char *advice = archive_advice(database->path);
    error_set(database->error, "%s",
              advice ? advice : "not a SQLite database; copy or export it again");
    free(advice);
    return false;
}

static bool check(Database *database, int result)
{
    if (result == SQLITE_OK || database->failed)
        return !database->failed;
    database->failed = true;
    const char *cause = sqlite3_errmsg(database->connection);
    switch (result & 0xff) {
    case SQLITE_NOMEM: out_of_memory();
    case SQLITE_NOTADB: return explain_other_format(database);
    case SQLITE_CORRUPT:
        return error_set(database->error, "truncated or corrupt (%s); copy or export it again",
                         cause);
    case SQLITE_TOOBIG:
        return error_set(database->error, "holds a string above the limit of %d MiB",
                         MAX_STRING_BYTES >> 20);
    default: return error_set(database->error, "cannot be read (%s)", cause);
    }
}

/* Rows arrive through an aggregate function, which spares SQLite a return to us for each one. */
/* False if the scan must stop. */
static bool count_row(Database *database, sqlite3_context *call)
{
    if (++database->rows % ROWS_BETWEEN_CHECKS == 0) {
        if (is_cancelled(database->progress))
            database_refuse(database, "cancelled");
        else if (database->rows > MAX_TABLE_ROWS)
            database_refuse(database, "a table is above the limit of 1,000,000,000 rows");
        else if (database->rows > database->most_rows)
            database_refuse(database, "corrupt (more rows than fit in it); copy it again");
    }
    if (database->failed)
        sqlite3_result_error(call, "stopped", -1);
    return !database->failed;
}

static void take_row(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    Database *database = sqlite3_user_data(call);
    if (database->filter || count_row(database, call))
        database->handler(database->context, values);
}

static void filter_row(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    Database *database = sqlite3_user_data(call);
    if (count_row(database, call))
        sqlite3_result_int(call, database->filter(database->context, values));
}

static void end_rows(sqlite3_context *call)
{
    (void)call;
}

/* Our statements name no view and no other function, so any other request comes from the file. */
static int authorise(void *context, int action, const char *first, const char *second,
                     const char *schema, const char *view)
{
    (void)context, (void)first, (void)schema;
    bool ours = action == SQLITE_SELECT || action == SQLITE_READ ||
                (action == SQLITE_FUNCTION &&
                 (!strcmp(second, "take_row") || !strcmp(second, "filter_row")));
    return ours && !view ? SQLITE_OK : SQLITE_DENY;
}

/* The defences of https://sqlite.org/security.html, as far as this SQLite has them. */
static bool defend(Database *database, bool has_log)
{
    sqlite3 *connection = database->connection;
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
#if SQLITE_VERSION_NUMBER >= 3031000
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_drop_modules(connection, NULL);
#endif
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, MAX_STRING_BYTES);
    sqlite3_limit(connection, SQLITE_LIMIT_SQL_LENGTH, 100000);
    sqlite3_limit(connection, SQLITE_LIMIT_EXPR_DEPTH, 20);
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    /* In exclusive mode the log's index lives on the heap, not in a -shm file
     * (https://sqlite.org/wal.html#noshm); our file layer takes no real lock. */
    if (has_log && !check(database, sqlite3_exec(connection, "PRAGMA locking_mode=EXCLUSIVE", NULL,
                                                 NULL, NULL)))
        return false;
    /* The transaction keeps SQLite from checking the file's header again for each scan. */
    const char *settings =
        "PRAGMA cell_size_check=ON; PRAGMA mmap_size=0; PRAGMA cache_size=16; BEGIN";
    return check(database, sqlite3_exec(connection, settings, NULL, NULL, NULL)) &&
           check(database, sqlite3_create_function(connection, "take_row", -1, SQLITE_UTF8,
                                                   database, NULL, take_row, end_rows)) &&
           check(database, sqlite3_create_function(connection, "filter_row", -1, SQLITE_UTF8,
                                                   database, filter_row, NULL, NULL)) &&
           check(database, sqlite3_set_authorizer(connection, authorise, NULL));
}

/* A file that cannot be looked at may still be there, and hold part of the data. */
static bool measure_side_file(const char *path, const char *suffix, int64_t *size, Error *error)
{
    char *side = xformat("%s%s", path, suffix);
    struct stat status;
    int problem = stat(side, &status) ? errno : 0;
    free(side);
    *size = problem || !S_ISREG(status.st_mode) ? 0 : status.st_size;
    return !problem || problem == ENOENT || problem == ENAMETOOLONG ||
           error_set(error, "cannot look for its %s file: %s", suffix, strerror(problem));
}

/* An immutable file is read with no look at side files, so it is right only without a log. */
static char *uri_of(const char *path, bool has_log)
{
    Text uri = {0};
    text_add(&uri, *path == '/' ? "file://" : "file:./");
    for (const char *at = path; *at; at++) {
        if (strchr("?#%", *at))
            text_addf(&uri, "%%%02X", (unsigned)*at);
        else
            text_add_bytes(&uri, at, 1);
    }
    text_add(&uri, has_log ? "?mode=ro" : "?immutable=1");
    return uri.bytes;
}

/* Gives the bytes of the file and of its pending log. */
static bool inspect(const char *path, int64_t *size, int64_t *log_size, Error *error)
{
    struct stat status;
    if (lstat(path, &status))
        return error_set(error, "%s", strerror(errno));
    if (S_ISLNK(status.st_mode)) { /* SQLite looks for side files beside the link's target */
        char *target = realpath(path, NULL);
        bool ok =
            target ? inspect(target, size, log_size, error) : error_set(error, "broken link: %m");
        free(target);
        return ok;
    }
    if (!S_ISREG(status.st_mode))
        return error_set(error, "not a regular file");
    if (!status.st_size)
        return error_set(error,
                         "empty file (0 bytes); wait for the export to finish, or copy it again");
    int64_t journal_size = 0;
    if (!measure_side_file(path, "-journal", &journal_size, error))
        return false;
    if (journal_size)
        return error_set(error,
                         "still being written, or its writer was killed (a -journal file lies "
                         "beside it); wait, or export it again");
    *size = status.st_size;
    return measure_side_file(path, "-wal", log_size, error);
}

Database *database_open(const char *path, const Progress *progress, Error *error)
{
    int64_t size = 0;
    int64_t log_size = 0;
    if (!inspect(path, &size, &log_size, error))
        return NULL;
    Database *database = NEW(Database, 1);
    *database = (Database){.path = path,
                           .progress = progress,
                           .error = error,
                           .most_rows = (size_t)(size + log_size) / LEAST_ROW_BYTES};
    char *uri = uri_of(path, log_size > 0);
    int result = sqlite3_open_v2(uri, &database->connection,
                                 SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
                                 readonly_vfs());
    free(uri);
    if (result == SQLITE_CANTOPEN)
        database_refuse(database, strerror(sqlite3_system_errno(database->connection)));
    if (check(database, result) && defend(database, log_size > 0))
        return database;
    database_close(database);
    return NULL;
}

bool database_close(Database *database)
{
    bool ok = !database->failed;
    sqlite3_close(database->connection);
    free(database);
    return ok;
}

/* SQLite answers this for tables only, so a view counts as absent. */
static bool database_has_column(Database *database, const char *table, const char *column)
{
    int result = sqlite3_table_column_metadata(database->connection, "main", table, column, NULL,
                                               NULL, NULL, NULL, NULL);
    return result != SQLITE_ERROR && check(database, result);
}

bool database_has_table(Database *database, const char *table)
{
    return database_has_column(database, table, NULL);
}

bool database_has_row_ids(Database *database, const char *table)
{
    return database_has_column(database, table, "rowid");
}

static void add_column(Database *database, const char *table, char *spellings, Text *sql)
{
    for (const char *name = strsep(&spellings, "|"); name; name = strsep(&spellings, "|")) {
        if (database_has_column(database, table, name)) {
            text_add(sql, "\"");
            text_add(sql, name);
            text_add(sql, "\"");
            return;
        }
    }
    text_add(sql, "NULL");
}

static void add_call(Database *database, const char *function, const char *table,
                     const char *columns, Text *sql)
{
    text_addf(sql, "%s(", function);
    char *names = xstrdup(columns);
    for (char *rest = names; rest;) {
        add_column(database, table, strsep(&rest, " "), sql);
        text_add(sql, rest ? "," : ")");
    }
    free(names);
}

/* `condition` is SQL, or empty. */
static size_t scan(Database *database, const char *table, const char *columns,
                   const char *condition, RowHandler *handler, void *context)
{
    if (!database_has_table(database, table))
        return 0;
    Text sql = {0};
    add_call(database, "SELECT take_row", table, columns, &sql);
    text_addf(&sql, " FROM \"%s\" NOT INDEXED%s%s", table, *condition ? " WHERE " : "", condition);
    database->handler = handler;
    database->context = context;
    database->rows = 0;
    check(database, sqlite3_exec(database->connection, sql.bytes, NULL, NULL, NULL));
    text_free(&sql);
    return database->rows;
}

size_t database_scan(Database *database, const char *table, const char *columns,
                     RowHandler *handler, void *context)
{
    return scan(database, table, columns, "", handler, context);
}

size_t database_scan_rows(Database *database, const char *table, const char *columns, Range rows,
                          RowHandler *handler, void *context)
{
    char *condition =
        xformat("rowid BETWEEN %lld AND %lld", (long long)rows.first, (long long)rows.last);
    size_t count = scan(database, table, columns, condition, handler, context);
    free(condition);
    return count;
}

static void take_row_id(void *context, Row row)
{
    *(int64_t *)context = sqlite3_value_int64(row[0]);
}

int64_t database_last_row_id(Database *database, const char *table)
{
    int64_t last = 0;
    char *condition =
        xformat("rowid = (SELECT rowid FROM \"%s\" ORDER BY rowid DESC LIMIT 1)", table);
    if (database_has_row_ids(database, table))
        scan(database, table, "rowid", condition, take_row_id, &last);
    free(condition);
    return last;
}

void database_scan_lazily(Database *database, const char *table, const char *first,
                          RowFilter *filter, const char *rest, RowHandler *handler, void *context)
{
    Text condition = {0};
    add_call(database, "filter_row", table, first, &condition);
    database->filter = filter;
    scan(database, table, rest, condition.bytes, handler, context);
    database->filter = NULL;
    text_free(&condition);
}
