/* libFuzzer target. Each input is a list of changes to a small simulated job: to cells, tables
 * and bytes of one rank's DB, and to its JSON; to the text export of another, or to a GPU's trace.
 * The job is then read, analysed and printed in every table. The input is also given, as text, to
 * each parser. */
#include "base/decimal.h"
#include "demo/simulator.h"
#include "model/ascend/names.h"
#include "model/read/common_names.h"
#include "support/nsight.h"
#include "ui/output/chrome_trace.h"
#include "ui/output/report.h"
#include "ui/output/safe_text.h"
#include "ui/tables/catalogue.h"

#include <glob.h>
#include <sqlite3.h>
#include <unistd.h>

/* The trace and the kernel CSV are there twice, to be chosen more often. */
static const char *const text_files[] = {
    "trace_view.json",           "trace_view.json",     "kernel_details.csv",
    "kernel_details.csv",        "step_trace_time.csv", "communication.json",
    "communication_matrix.json", "memory_record.csv",   "operator_memory.csv"};

enum {
    MAIN_DB,
    METADATA,
    SUMMARY_DB,
    NSIGHT_DB,
    KINETO_TRACE,
    FIRST_TEXT,
    VICTIMS = FIRST_TEXT + COUNT_OF(text_files),
    CHANGE_BYTES = 8
};

static const char *job, *gpu_job;
static struct {
    const char *path;
    Text clean;
} victims[VICTIMS];

static const char *find(const char *pattern)
{
    glob_t found;
    if (glob(str_text(intern_format("%s/*/%s", job, pattern)), 0, NULL, &found))
        abort();
    const char *path = str_text(intern(found.gl_pathv[0]));
    globfree(&found);
    return path;
}

static void replace_by_text(SimOptions options, int rank)
{
    const char *other = str_text(intern_format("%s/text", getenv("TMPDIR")));
    const char *db = find(str_text(intern_format("*/ascend_pytorch_profiler_%d.db", rank)));
    int length = (int)(strrchr(db, '/') - db);
    Error error;
    options.text = true;
    if (!sim_write(&options, other, NULL, &error) || unlink(db))
        abort();
    for (size_t i = 0; i < COUNT_OF(text_files); i++) {
        const char *path = str_text(intern_format("%.*s/%s", length, db, text_files[i]));
        (void)rename(str_text(intern_format("%s%s", other, path + strlen(job))), path);
        victims[FIRST_TEXT + i].path = path;
    }
    unlink(str_text(intern_format("%.*s/analysis.db", length, db)));
}

/* Two ranks of PyTorch's traces, and an export of Nsight Systems with two processes. */
static void write_gpu_jobs(SimOptions options)
{
    gpu_job = str_text(intern_format("%s/gpu", getenv("TMPDIR")));
    options.kineto = true;
    options.pp = 1;
    Error error;
    glob_t found;
    if (!sim_write(&options, gpu_job, NULL, &error) ||
        glob(str_text(intern_format("%s/*.json", gpu_job)), 0, NULL, &found))
        abort();
    victims[KINETO_TRACE].path = str_text(intern(found.gl_pathv[0]));
    globfree(&found);
    victims[NSIGHT_DB].path = str_text(intern_format("%s/node.sqlite", getenv("TMPDIR")));
    sqlite3 *database = NULL;
    if (sqlite3_open(victims[NSIGHT_DB].path, &database) ||
        sqlite3_exec(database, NSIGHT_EXPORT, NULL, NULL, NULL))
        abort();
    sqlite3_close(database);
}

/* Rank 0's DB is changed, rank 1 is a text export, and rank 3 has only its summary. */
static void set_up(void)
{
    SimOptions options = sim_default_options();
    options.tp = options.layers = 1;
    options.dp = options.microbatches = options.steps = 2;
    job = str_text(intern_format("%s/job", getenv("TMPDIR")));
    Error error;
    if (!sim_write(&options, job, NULL, &error))
        abort();
    replace_by_text(options, 1);
    write_gpu_jobs(options);
    const char *summarised = find("*/ascend_pytorch_profiler_3.db");
    unlink(summarised);
    victims[MAIN_DB].path = find("*/ascend_pytorch_profiler_0.db");
    victims[METADATA].path = find("profiler_metadata.json");
    victims[SUMMARY_DB].path = str_text(intern_format(
        "%.*s/analysis.db", (int)(strrchr(summarised, '/') - summarised), summarised));
    for (size_t i = 0; i < VICTIMS; i++) {
        FILE *file = fopen(victims[i].path, "r");
        for (int byte = 0; file && (byte = getc(file)) != EOF;)
            text_add_bytes(&victims[i].clean, &(char){(char)byte}, 1);
        if (!file || fclose(file))
            abort();
    }
}

static void write_at(const char *path, const char *mode, size_t offset, const void *bytes,
                     size_t length)
{
    FILE *file = fopen(path, mode);
    if (!file || fseek(file, (long)offset, SEEK_SET) || fwrite(bytes, 1, length, file) != length ||
        fclose(file))
        abort();
}

static const char *pick(sqlite3 *database, const char *from, unsigned choice)
{
    sqlite3_stmt *query = NULL;
    char *sql = xformat("SELECT name FROM %s LIMIT 1 OFFSET %u %% (SELECT count(*) FROM %s)", from,
                        choice, from);
    sqlite3_prepare_v2(database, sql, -1, &query, NULL);
    const char *name = str_text(sqlite3_step(query) == SQLITE_ROW
                                    ? intern((const char *)sqlite3_column_text(query, 0))
                                    : 0);
    sqlite3_finalize(query);
    free(sql);
    return name;
}

static void change_rows(const char *path, const uint8_t *change)
{
    static const char *const values[] = {"NULL",
                                         "0",
                                         "-1",
                                         "1",
                                         "4294967295",
                                         "9223372036854775807",
                                         "-9223372036854775807 - 1",
                                         "1e308",
                                         "'x'",
                                         "''",
                                         "x'ff1b'",
                                         "$ + 1",
                                         "$ - 1",
                                         "$ * 2",
                                         "$ + 1000000",
                                         "$ - 1000000",
                                         "$ + 80000000000000",
                                         "$ % 7",
                                         "-$",
                                         "$ || $",
                                         "rowid",
                                         "2147483646",
                                         "1048575"};
    sqlite3 *database = NULL;
    sqlite3_open(path, &database);
    const char *table =
        pick(database, "(SELECT name FROM sqlite_master WHERE type = 'table')", change[1]);
    const char *column =
        pick(database, str_text(intern_format("pragma_table_info('%s')", table)), change[2]);
    Text sql = {0};
    text_add(&sql, "PRAGMA synchronous=OFF; PRAGMA journal_mode=OFF;");
    if (change[6] < 200) {
        text_addf(&sql, "UPDATE OR IGNORE %s SET %s = ", table, column);
        for (const char *at = values[change[3] % COUNT_OF(values)]; *at; at++)
            text_add_bytes(&sql, *at == '$' ? column : at, *at == '$' ? strlen(column) : 1);
    } else {
        text_addf(&sql,
                  change[6] < 230 ? "DELETE FROM %1$s"
                                  : "INSERT OR IGNORE INTO %1$s SELECT * FROM %1$s",
                  table);
    }
    text_addf(&sql, " WHERE (rowid + %d) %% %d = 0", change[4], 1 << change[5] % 8);
    if (change[6] >= 250)
        text_addf(&sql, "; DROP TABLE %s", table);
    sqlite3_exec(database, sql.bytes, NULL, NULL, NULL);
    sqlite3_close(database);
    text_free(&sql);
}

/* Cuts the file, or overwrites some bytes, or replaces the next number. */
static void change_text(size_t victim, const uint8_t *change)
{
    static const char *const numbers[] = {
        "0",  "-1", "4294967295", "9223372036854775807",  "1e308",      "1e15", "", "N/A", "null",
        "[]", "{}", "2147483646", "1783000000000000.001", "86400000000"};
    const char *path = victims[victim].path;
    const char *clean = text_string(&victims[victim].clean);
    size_t length = victims[victim].clean.length;
    size_t at = (size_t)(change[1] << 16 | change[2] << 8 | change[3]) % length;
    if (change[6] < 40) {
        write_at(path, "w", 0, clean, change[6] < 10 ? 0 : at);
    } else if (change[6] < 90) {
        write_at(path, "r+", at, change + 4, 2);
    } else {
        at += strcspn(clean + at, "0123456789");
        const char *rest = clean + at + strspn(clean + at, "0123456789.");
        char *text =
            xformat("%.*s%s%s", (int)at, clean, numbers[change[4] % COUNT_OF(numbers)], rest);
        write_at(path, "w", 0, text, strlen(text));
        free(text);
    }
}

static void apply(const uint8_t *change)
{
    if (change[0] % 16 >= 10) {
        change_text(FIRST_TEXT + change[7] % COUNT_OF(text_files), change);
        return;
    }
    size_t victim = change[0] % 8 == 0 ? METADATA : change[0] % 8 == 1 ? SUMMARY_DB : MAIN_DB;
    if (victim != METADATA && change[0] < 240)
        change_rows(victims[victim].path, change);
    else
        write_at(victims[victim].path, "r+",
                 (size_t)(change[1] << 16 | change[2] << 8 | change[3]) %
                     victims[victim].clean.length,
                 change + 4, 1U + change[7] % 3);
}

static void feed_parsers(const char *text)
{
    Text out = {0};
    Selection selection = {0};
    RankList ranks = {0};
    selection_parse(text, &selection);
    members_parse(intern(text), &ranks);
    classify_comm_op(text, ascend_comm_name(text));
    ascend_rank_in_path(text);
    nanoseconds_of_us(text);
    shape_at(intern(text), 1);
    csv_add(&out, text);
    json_add(&out, text);
    safe_add(&out, text, false);
    safe_wrap(out.bytes, 7);
    for (size_t i = 0; i < out.length; i++)
        if ((unsigned char)out.bytes[i] < ' ')
            abort();
    text_free(&out);
    VEC_FREE(selection);
    VEC_FREE(ranks);
}

static void print_everything(const char *path, const char *filter)
{
    Workspace workspace = {
        .options.loader = {.paths = &path, .path_count = 1, .runs_rules = RULES_ALWAYS}};
    FILE *out = fopen("/dev/null", "w");
    Error error;
    if (workspace_load(&workspace, NULL, &error) && workspace.job) {
        workspace_run_rules(&workspace, NULL);
        RunSummary run = workspace_summarise(&workspace);
        workspace.old_run = xmemdup(&run, 1, sizeof run);
        workspace_compare(&workspace);
        write_report(&workspace, (Format)(strlen(filter) % 3), 0, out);
        write_chrome_trace(&workspace, &(Selection){&(Range){0, 0}, 1, 1}, NULL, out, NULL, &error);
        for (const TableDef *const *def = all_tables; *def; def++) {
            Scope scope = WHOLE_JOB;
            scope.rank = is_per_rank(*def) || *filter % 2 ? 0 : NONE;
            Table *table = table_build(*def, &workspace, workspace.job, scope, NULL, &error);
            if (!table)
                continue;
            Indices rows = rows_sorted(
                table, (Sorting){&(*def)->columns[strlen(filter) % (*def)->column_count], false});
            Writer writer = {.out = out, .format = (Format)(strlen(filter) % 3), .fit = FIT_WIDEST};
            writer_rows(&writer, table, rows.items, min_size(rows.count, 50));
            writer_finish(&writer);
            Indices kept = rows_filtered(table, &rows, filter);
            VEC_FREE(kept);
            VEC_FREE(rows);
            table_free(table);
        }
    }
    workspace_free(&workspace);
    fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { MOST_CHANGES = 6, KINETO_JOB = 2, NSIGHT_JOB = 3 };
    if (!job)
        set_up();
    for (size_t i = 0; i < VICTIMS; i++)
        write_at(victims[i].path, "w", 0, victims[i].clean.bytes, victims[i].clean.length);
    size_t target = size ? data[size - 1] % 4 : 0;
    for (size_t i = 0; i < min_size(size / CHANGE_BYTES, MOST_CHANGES); i++) {
        const uint8_t *change = data + i * CHANGE_BYTES;
        if (target == KINETO_JOB)
            change_text(KINETO_TRACE, change);
        else if (target == NSIGHT_JOB)
            change_rows(victims[NSIGHT_DB].path, change);
        else
            apply(change);
    }
    char *text = xformat("%.*s", (int)size, size ? (const char *)data : "");
    feed_parsers(text);
    print_everything(target == KINETO_JOB   ? gpu_job
                     : target == NSIGHT_JOB ? victims[NSIGHT_DB].path
                                            : job,
                     text);
    free(text);
    return 0;
}
