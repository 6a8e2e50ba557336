/* The order in which a DB is read. */
#include "model/ascend/db/reader.h"

#include "model/ascend/db/find.h"
#include "model/ascend/db/state.h"
#include "model/ascend/folders.h"
#include "model/ascend/metadata.h"
#include "model/ascend/platform.h"

static bool has_device_tables(Database *database)
{
    return database_has_table(database, "TASK") || database_has_table(database, "COMMUNICATION_OP");
}

static void require_strings(Database *database)
{
    if (!database_has_table(database, "STRING_IDS"))
        database_refuse(database, "incomplete or still being written (no STRING_IDS table); wait "
                                  "for the profiler to stop, or export it again");
}

/* If the file has only the framework's tables, turns to the one with the device's. */
static bool open_device_tables(DbReader *reader)
{
    const char *path = source_companion(reader->source, FILE_OF_DEVICE_TABLES);
    if (!path || has_device_tables(reader->database) || database_failed(reader->database))
        return true;
    Database *database = database_open(path, reader->request->progress, reader->error);
    if (!database)
        return false;
    reader->framework.strings = &reader->framework_strings;
    reader->database = database;
    reader->device_path = path;
    require_strings(database);
    return true;
}

static bool has_failed(const DbReader *reader)
{
    return database_failed(reader->database) || database_failed(reader->framework.database);
}

static bool read_main_file(DbReader *reader)
{
    strings_read(&reader->strings, reader->database, "STRING_IDS");
    if (is_split(reader))
        strings_read(reader->framework.strings, reader->framework.database, "STRING_IDS");
    reader->identity->content |= HAS_OPS;
    read_steps(reader);
    read_comm_ops(reader);
    read_comm_tasks(reader);
    read_kernels(reader);
    read_tasks(reader);
    time_shared_tasks(reader);
    read_clock(reader);
    if (reader->strings.dangling)
        builder_remark(reader->builder, "%zu name%s left out for a dangling string id",
                       reader->strings.dangling, plural(reader->strings.dangling));
    if (builder_wants(reader->builder, DEPTH_COUNTERS))
        read_pipes(reader);
    id_map_free(&reader->tasks);
    reader->identity->has_memory_records =
        database_has_table(reader->framework.database, "MEMORY_RECORD");
    if (builder_wants(reader->builder, DEPTH_MEMORY))
        read_memory(reader);
    if (is_full_read(reader))
        read_traits(reader);
    return !has_failed(reader) && read_host(reader);
}

/* These two tables are each larger than all that a verdict needs. */
static bool is_detail_cheap(const DbReader *reader)
{
    return !database_has_table(reader->framework.database, "PYTORCH_API") &&
           !database_has_table(reader->database, "TASK_PMU_INFO");
}

static ReadStatus read_tables(DbReader *reader)
{
    Database *database = reader->database;
    bool is_main = has_device_tables(database) || database_has_table(database, "CANN_API") ||
                   database_has_table(database, "PYTORCH_API") ||
                   database_has_table(database, "STEP_TIME");
    if (!is_main && !is_summary_file(reader)) {
        bool readable = !database_failed(database);
        database_refuse(database,
                        "a SQLite database with no profile table; export the capture again");
        return readable ? READ_NOT_A_PROFILE : READ_FAILED;
    }
    if (is_main)
        require_strings(database);
    if (is_main && !open_device_tables(reader))
        return READ_FAILED;
    if (reader->request->deeper_if_cheap && is_detail_cheap(reader))
        builder_deepen(reader->builder, DEPTH_COUNTERS);
    read_identity(reader);
    ascend_read_devices(reader->builder, reader->source, false);
    if (!is_main)
        read_summary(reader);
    return (!is_main || read_main_file(reader)) && !has_failed(reader) ? READ_OK : READ_FAILED;
}

static ReadStatus read_source(const Source *source, const ReadRequest *request, Builder *builder,
                              Error *error)
{
    DbReader reader = {.source = source,
                       .request = request,
                       .builder = builder,
                       .identity = builder_begin(builder, &ascend_platform),
                       .error = error,
                       .device_path = source->path,
                       .database = database_open(source->path, request->progress, error)};
    if (!reader.database)
        return READ_FAILED;
    reader.framework = (Shelf){reader.database, &reader.strings};
    ReadStatus status = read_tables(&reader);
    if (is_split(&reader))
        database_close(reader.framework.database);
    database_close(reader.database);
    strings_free(&reader.strings);
    strings_free(&reader.framework_strings);
    id_map_free(&reader.tasks);
    id_map_free(&reader.comm_by_id);
    id_map_free(&reader.comm_by_connection);
    VEC_FREE(reader.shared_tasks);
    VEC_FREE(reader.executions);
    return status;
}

const Reader ascend_db_reader = {.looks_for = "profiler database (*.db)",
                                 .claim_folder = db_claim_folder,
                                 .claim_file = db_claim_file,
                                 .explain_folder = ascend_explain_folder,
                                 .explain_file = db_explain_file,
                                 .read = read_source};
