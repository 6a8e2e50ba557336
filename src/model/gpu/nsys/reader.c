#include "model/gpu/nsys/reader.h"

#include "base/sort.h"
#include "model/gpu/names.h"
#include "model/gpu/nsys/state.h"

/* The length of a report's name without its extension; 0 if it is no report. */
static size_t report_stem(const char *name)
{
    return ends_with(name, ".nsys-rep") || ends_with(name, ".qdrep")
               ? (size_t)(strrchr(name, '.') - name)
               : 0;
}

static bool is_named_like_an_export(const char *name)
{
    return ends_with(name, ".sqlite") || ends_with(name, ".sqlite3");
}

static bool is_export(Database *database)
{
    return database_has_table(database, "StringIds");
}

static void add_report(const char *path, Sources *sources)
{
    char *export = xformat("%.*s.sqlite", (int)report_stem(path), path);
    Text advice = {0};
    text_add(&advice,
             "a report of Nsight Systems must be exported first; run: nsys export -t sqlite "
             "--include-json true -o ");
    text_add_shell_word(&advice, export);
    text_add(&advice, " ");
    text_add_shell_word(&advice, path);
    sources_add_problem(sources, path, advice.bytes);
    free(export);
}

static void add_export(const Reader *self, char *path, bool expected, Sources *sources)
{
    VEC_PUSH(*sources, (Source){.reader = self,
                                .path = path,
                                .named_rank = gpu_rank_in_name(basename(path)),
                                .expected = expected});
}

static bool has_export(const Folder *folder, const char *report)
{
    size_t stem = report_stem(report);
    VEC_EACH (entry, folder->entries)
        if (!strncmp(entry->name, report, stem) && !strcmp(entry->name + stem, ".sqlite"))
            return true;
    return false;
}

static void claim_folder(const Reader *self, Folder *folder, Sources *sources)
{
    VEC_EACH (entry, folder->entries) {
        bool lacks_export = report_stem(entry->name) && !has_export(folder, entry->name);
        if (entry->is_folder || (!lacks_export && !is_named_like_an_export(entry->name)))
            continue;
        char *path = folder_path(folder, entry->name);
        if (lacks_export) {
            add_report(path, sources);
            free(path);
        } else {
            add_export(self, path, false, sources);
        }
    }
}

static bool claim_file(const Reader *self, Folder *folder, const char *path, Sources *sources)
{
    (void)folder;
    if (report_stem(path)) {
        add_report(path, sources);
        return true;
    }
    Error error;
    Database *database = is_named_like_an_export(path) ? database_open(path, NULL, &error) : NULL;
    bool claims = database && is_export(database);
    if (database)
        database_close(database);
    if (claims)
        add_export(self, xstrdup(path), true, sources);
    return claims;
}

/* Replaces the ids that still stand in for names. */
static void read_strings(NsysReader *reader)
{
    read_new_strings(reader);
    VEC_EACH (process, reader->processes) {
        for (GpuOp *op = process->events.ops.items;
             op < process->events.ops.items + process->kernel_count; op++)
            op->name = string_at(reader, op->name);
        VEC_EACH (call, process->events.calls)
            if (call->layer == LAYER_UNNAMED_RANGE)
                name_range(reader, process, call, str_text(string_at(reader, call->name)));
    }
}

static ReadStatus read_source(const Source *source, const ReadRequest *request, Builder *builder,
                              Error *error)
{
    NsysReader reader = {.database = database_open(source->path, request->progress, error),
                         .path = source->path,
                         .progress = request->progress};
    if (!reader.database)
        return READ_FAILED;
    if (request->deeper_if_cheap) /* the ops need the same tables as the host's calls */
        builder_deepen(builder, DEPTH_COUNTERS);
    bool is_profile = is_export(reader.database);
    if (is_profile) {
        read_gpu_ops(&reader);
        VEC_SORT_BY(reader.processes, pid);
        reader.wants_only_ops = !builder_wants(builder, DEPTH_HOST) && !source->step_marker;
        read_runtime_calls(&reader);
        read_ranges(&reader);
        read_strings(&reader);
        hand_over_processes(&reader, source, builder);
    }
    VEC_EACH (process, reader.processes)
        gpu_process_free(&process->events);
    VEC_FREE(reader.processes);
    id_map_free(&reader.strings);
    VEC_FREE(reader.payload_entries);
    text_free(&reader.scratch);
    if (!database_close(reader.database))
        return READ_FAILED;
    if (!is_profile)
        error_set(error, "not an export of Nsight Systems: it has no table StringIds");
    return is_profile ? READ_OK : READ_NOT_A_PROFILE;
}

const Reader nsys_reader = {.looks_for = "Nsight Systems export (*.sqlite)",
                            .claim_folder = claim_folder,
                            .claim_file = claim_file,
                            .read = read_source};
