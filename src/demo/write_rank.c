/* One rank's folder, and the tables that describe the capture as a whole. */
#include "demo/export.h"
#include "demo/noise.h"
#include "demo/writer.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

enum { SESSION_MARGIN_NS = 2000000, FIRST_PID = 41000, NS_PER_SECOND = 1000000000 };

static SimSpan session_of(const SimWriter *writer)
{
    const StepTimes *steps = writer->run->steps;
    return (SimSpan){steps[writer->first_step].host.start - SESSION_MARGIN_NS,
                     steps[writer->options->steps - 1].host.end + SESSION_MARGIN_NS};
}

static void add_meta(SimWriter *writer, const char *name, const char *value)
{
    INSERT_CELLS(writer->db, T_META_DATA, text_cell(name), text_cell(value));
}

static char *json_text(const json_t *value, size_t flags)
{
    char *text = json_dumps(value, flags | JSON_PRESERVE_ORDER);
    if (!text)
        out_of_memory();
    return text;
}

static void write_meta_data(SimWriter *writer, json_t *metadata)
{
    bool old = writer->options->old_schema;
    add_meta(writer, "SCHEMA_VERSION", old ? "1.0.0" : "1.2.0");
    add_meta(writer, "SCHEMA_VERSION_MAJOR", "1");
    add_meta(writer, "SCHEMA_VERSION_MINOR", old ? "0" : "2");
    add_meta(writer, "SCHEMA_VERSION_MICRO", "0");
    add_meta(writer, "SIMULATED", "true");
    for (void *entry = json_object_iter(metadata); entry;
         entry = json_object_iter_next(metadata, entry)) {
        char *text = json_text(json_object_iter_value(entry), 0);
        add_meta(writer, json_object_iter_key(entry), text);
        free(text);
    }
}

static void write_identity(SimWriter *writer)
{
    Database *db = writer->db;
    int host = sim_host_of(writer->rank);
    char *host_name = xformat("node%03d", host);
    int64_t host_uid = (int64_t)(noise_mix(0, (uint64_t)host) >> 1);
    INSERT_CELLS(db, T_HOST_INFO, int_cell(host_uid), text_cell(host_name));
    free(host_name);
    INSERT_CELLS(db, T_NPU_INFO, int_cell(writer->device), text_cell("Ascend910B"));
    INSERT(db, T_RANK_DEVICE_MAP, writer->rank, writer->device);

    SimSpan session = session_of(writer);
    INSERT(db, T_SESSION_TIME_INFO, STAMPS(writer, session, 0));
    /* A throttled clock drops as the load begins. */
    int64_t start = sim_stamp(writer, session.start);
    int64_t end = sim_stamp(writer, session.end);
    INSERT(db, T_AICORE_FREQ, writer->device, start, NOMINAL_MHZ, -1);
    INSERT(db, T_AICORE_FREQ, writer->device, start + SESSION_MARGIN_NS / 2,
           writer->run->traits.mhz, -1);
    INSERT(db, T_AICORE_FREQ, writer->device, end, writer->run->traits.mhz, -1);
}

static void write_step(SimWriter *writer, int step)
{
    const StepTimes *times = &writer->run->steps[step];
    if (!writer->options->serving)
        INSERT(writer->db, T_STEP_TIME, SIM_FIRST_STEP + step, STAMPS(writer, times->host, 0));
    const SimSpan pauses[] = {times->early_gc, times->late_gc};
    for (size_t i = 0; i < COUNT_OF(pauses); i++)
        if (pauses[i].end > pauses[i].start)
            INSERT(writer->db, T_GC_RECORD, STAMPS(writer, pauses[i], 0),
                   sim_thread_id(writer, THREAD_MAIN));
    sim_write_device_step(writer, step);
    if (writer->options->framework)
        sim_write_framework_step(writer, step);
}

static bool write_main_db(SimWriter *writer, const char *path, json_t *metadata, Error *error)
{
    writer->db = sim_db_create(path, writer->options->old_schema);
    writer->launch_name = sim_intern(writer, STRINGS_CANN, "launch");
    sim_write_enums(writer->db, writer->options->old_schema);
    write_meta_data(writer, metadata);
    write_identity(writer);
    for (int step = writer->first_step; step < writer->options->steps; step++)
        write_step(writer, step);
    if (writer->options->memory)
        sim_write_memory(writer);
    return sim_db_close(writer->db, error);
}

static bool write_summary_db(SimWriter *writer, const char *path, Error *error)
{
    writer->db = sim_db_create(path, writer->options->old_schema);
    sim_write_summary(writer);
    return sim_db_close(writer->db, error);
}

static bool write_output(SimWriter *writer, const char *folder, json_t *metadata, Error *error)
{
    char *main_db = xformat("%s/ascend_pytorch_profiler_%d.db", folder, writer->rank);
    char *summary_db = xformat("%s/analysis.db", folder);
    bool written = write_main_db(writer, main_db, metadata, error) &&
                   (!writer->options->summary || write_summary_db(writer, summary_db, error));
    if (written && writer->options->text) {
        written = sim_export(
            &sim_ascend_text, writer->options,
            (ExportPaths){.main_db = main_db, .summary_db = summary_db, .folder = folder}, error);
        (void)remove(main_db);
        (void)remove(summary_db);
    }
    free(main_db);
    free(summary_db);
    return written;
}

static bool write_json(const char *folder, const char *name, const json_t *value, size_t flags,
                       Error *error)
{
    char *path = xformat("%s/%s", folder, name);
    char *text = json_text(value, flags);
    FILE *file = fopen(path, "wxe");
    bool written = file && fputs(text, file) != EOF;
    if (file && fclose(file) != 0)
        written = false;
    if (!written)
        error_set(error, "cannot write %s: %s", path, strerror(errno));
    free(text);
    free(path);
    return written;
}

static bool make_folder(const char *path, Error *error)
{
    return mkdir(path, 0777) == 0 ||
           error_set(error, "cannot create %s: %s", path, strerror(errno));
}

static char *rank_folder(const SimWriter *writer, const char *parent)
{
    int64_t start_ns = sim_stamp(writer, session_of(writer).start);
    time_t seconds = (time_t)(start_ns / NS_PER_SECOND);
    struct tm date;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%d%H%M%S", gmtime_r(&seconds, &date));
    return xformat("%s/node%03d_%d_%s%03d_ascend_pt", parent, sim_host_of(writer->rank),
                   writer->pid, stamp, (int)(start_ns % NS_PER_SECOND / 1000000));
}

static bool write_device_info(const SimWriter *writer, const char *parent, Error *error)
{
    char *raw = xformat("%s/PROF_000001", parent);
    char *folder = xformat("%s/device_%d", raw, writer->device);
    char *name = xformat("info.json.%d", writer->device);
    json_t *info = sim_device_info(writer);
    bool written = make_folder(raw, error) && make_folder(folder, error) &&
                   write_json(folder, name, info, 0, error);
    json_decref(info);
    free(name);
    free(folder);
    free(raw);
    return written;
}

static bool write_files(SimWriter *writer, const char *parent, Error *error)
{
    char *folder = rank_folder(writer, parent);
    char *output = xformat("%s/ASCEND_PROFILER_OUTPUT", folder);
    char *info_name = xformat("profiler_info_%d.json", writer->rank);
    json_t *info = sim_profiler_info(writer, session_of(writer));
    json_t *metadata = sim_profiler_metadata(writer);
    bool written = make_folder(folder, error) && make_folder(output, error) &&
                   write_json(folder, info_name, info, JSON_INDENT(4), error) &&
                   write_json(folder, "profiler_metadata.json", metadata, 0, error) &&
                   (!writer->options->device_info || write_device_info(writer, folder, error)) &&
                   write_output(writer, output, metadata, error);
    json_decref(metadata);
    json_decref(info);
    free(info_name);
    free(output);
    free(folder);
    return written;
}

static bool write_trace(SimWriter *writer, const char *folder, Error *error)
{
    char *name = xformat("node%03d_%d.%lld.pt.trace.json", sim_host_of(writer->rank), writer->pid,
                         (long long)sim_stamp(writer, session_of(writer).end));
    char *db = xformat("%s/%d.tmp", folder, writer->rank);
    json_t *metadata = sim_profiler_metadata(writer);
    bool written =
        write_main_db(writer, db, metadata, error) &&
        sim_export(
            &sim_kineto_trace, writer->options,
            (ExportPaths){.main_db = db, .summary_db = ":memory:", .folder = folder, .name = name},
            error);
    (void)remove(db);
    json_decref(metadata);
    free(db);
    free(name);
    return written;
}

bool sim_write_rank(const SimJob *job, int rank, const char *folder, Error *error)
{
    const SimOptions *options = &job->scenario.options;
    SimWriter writer = {.job = job,
                        .options = options,
                        .run = &job->ranks[rank],
                        .rank = rank,
                        .device = rank % SIM_DEVICES_PER_HOST,
                        .pid = FIRST_PID + rank,
                        .first_step = sim_first_recorded_step(options, rank),
                        .clock = sim_host_clock(options, sim_host_of(rank))};
    for (Role role = 0; role < ROLE_COUNT; role++)
        writer.groups[role] = sim_group_name(options, role, rank);
    for (int range = 0; range < STRING_RANGES; range++)
        writer.string_ids[range] = json_object();
    bool written = (options->kineto ? write_trace : write_files)(&writer, folder, error);
    for (int range = 0; range < STRING_RANGES; range++)
        json_decref(writer.string_ids[range]);
    VEC_FREE(writer.comm_tasks);
    return written;
}
