/* The files that were found, and what became of each. */
#include "ui/tables/tables.h"

#include <math.h>

static const char *status_of(const Table *table, const CaptureFile *file)
{
    if (file->status != FILE_READ)
        return file->status == FILE_IGNORED     ? "ignored"
               : file->status == FILE_DUPLICATE ? "duplicate"
                                                : "unreadable";
    if (file->capture != table->workspace->options.capture)
        return "other capture";
    if (file->shortfall)
        return "damaged";
    return file->digests.items->identity.content & HAS_OPS ? "ok" : "summary only";
}

static void describe_contents(const CaptureFile *file, Text *text)
{
    const Identity *identity = &file->digests.items->identity;
    int64_t ops = 0;
    VEC_EACH (digest, file->digests)
        ops += digest_op_count(digest);
    if (identity->level >= 0)
        text_addf(text, "Level%d, ", identity->level);
    if (file->digests.count > 1)
        text_addf(text, "%zu devices, ", file->digests.count);
    size_t steps = file->digests.items->steps.count;
    if (identity->content & HAS_STEPS)
        text_addf(text, "%zu step%s", steps, plural(steps));
    else
        text_add(text, "no step markers (one span, the whole capture)");
    if (identity->content & HAS_OPS)
        text_addf(text, ", %lld ops", (long long)ops);
    if (identity->chip)
        text_addf(text, ", %s", str_text(identity->chip));
    if (identity->schema)
        text_addf(text, ", schema %s", str_text(identity->schema));
    text_add(text, identity->rank < 0 ? ", names no rank." : ".");
    uint32_t lacking = (HAS_OPS | HAS_KERNEL_INFO) & ~identity->content;
    const char *more = platform_of(identity->platform)->file_to_add(identity);
    if (more)
        text_addf(text, " %s.", more);
    else if (lacking)
        text_addf(text, " %s", content_advice(identity, lacking));
}

static void add_detail(const Table *table, const CaptureFile *file, Text *text)
{
    if (file->status == FILE_DUPLICATE) {
        text_add(text, "another file holds the same run of this rank");
    } else if (file->status != FILE_READ) {
        text_add(text, str_text(file->problem));
    } else {
        if (file->capture != table->workspace->options.capture) {
            Label date = utc_text(table->workspace->loader.captures.items[file->capture].start);
            text_addf(text, "Taken at %s; open it with --capture %u. ",
                      *date.text ? date.text : "an unknown time", file->capture + 1);
        }
        if (file->shortfall)
            text_addf(text, "Not read in full: %s. ", str_text(file->shortfall));
        if (file->digests.items->identity.remarks)
            text_addf(text, "%s. ", str_text(file->digests.items->identity.remarks));
        describe_contents(file, text);
    }
}

/* The length of the folder that all files are in, with its slash. */
static size_t common_folder(const Loader *loader)
{
    const char *first = loader->file_count ? loader->files->source->path : "";
    size_t length = strlen(first);
    for (size_t i = 1; i < loader->file_count; i++)
        while (strncmp(loader->files[i].source->path, first, length) != 0)
            length--;
    const char *slash = memrchr(first, '/', length);
    return slash ? (size_t)(slash - first) + 1 : 0;
}

static bool build_capture(Table *table, Error *error)
{
    (void)error;
    const Loader *loader = &table->workspace->loader;
    const Job *job = table->job;
    for (size_t i = 0; i < loader->file_count; i++) {
        Text detail = {0};
        add_detail(table, &loader->files[i], &detail);
        table_add(table, &(CaptureRow){NOWHERE, &loader->files[i], text_finish(&detail)});
    }
    *(size_t *)(table->extra = NEW(size_t, 1)) = common_folder(loader);
    if (!job)
        return true;
    CaptureRow *rows = (CaptureRow *)(void *)table->rows;
    for (size_t i = job->ranks.count; i--;)
        rows[job->ranks.items[i].file - loader->files].place.rank = (uint32_t)i;
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++)
        if (rows[i].place.rank == NONE || selection_has(&table->workspace->options.ranks,
                                                        table_rank(table, rows[i].place.rank)->id))
            rows[kept++] = rows[i];
    table->count = kept;
    Text note = {0};
    workspace_caveat_text(table->workspace, false, &note);
    if (!isnan(job->matched_share))
        text_addf(&note, "%s%s of communication ops are matched across ranks.",
                  note.length ? " " : "", percent_text(job->matched_share).text);
    table->note = text_finish(&note);
    return true;
}

static void describe_file(const Table *table, const void *row, Text *text)
{
    (void)table;
    const CaptureRow *own = row;
    text_addf(text, "%s\n%s", str_text(own->detail), own->file->source->path);
}

enum { RANK, STATUS, CAPTURE, DETAIL, PATH, OWN_PATH };

static Value get_file(const Table *table, const void *row, size_t field)
{
    const CaptureRow *own = row;
    const CaptureFile *file = own->file;
    switch (field) {
    case RANK:
        if (own->place.rank != NONE)
            return get_rank(table, row, 0);
        return id_value(file->digests.count ? file->digests.items->identity.rank
                                            : file->source->named_rank);
    case STATUS: return str_value(intern(status_of(table, file)));
    case CAPTURE: return id_value(file->capture == NONE ? -1 : (int64_t)file->capture + 1);
    case PATH: return str_value(intern(file->source->path));
    case OWN_PATH: return str_value(intern(file->source->path + *(const size_t *)table->extra));
    default: return str_value(own->detail);
    }
}

static const Column columns[] = {
    {.key = "rank",
     .title = "Rank",
     .type = TYPE_RANK,
     .fit = FIT_ALWAYS,
     .help = "Its rank; for an unreadable file, the one in its name.",
     .argument = RANK,
     .get = get_file},
    {.key = "status",
     .title = "Status",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help =
         "ok, summary only, other capture, duplicate, ignored, damaged (only part can be read) or "
         "unreadable.",
     .argument = STATUS,
     .get = get_file},
    {.key = "capture",
     .title = "Capture",
     .type = TYPE_ID,
     .fit = FIT_WIDE,
     .help = "The run that it belongs to, newest first, for --capture.",
     .argument = CAPTURE,
     .get = get_file},
    {.key = "file",
     .title = "File",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "Its path, without the folder that all files share.",
     .argument = OWN_PATH,
     .get = get_file,
     .only_in_panes = true},
    {.key = "detail",
     .title = "Detail",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "What it holds and what was left out; or why it cannot be read, and the way out.",
     .argument = DETAIL,
     .get = get_file},
    {.key = "path",
     .title = "Path",
     .type = TYPE_TEXT,
     .fit = FIT_WIDE,
     .help = "The file or folder.",
     .argument = PATH,
     .get = get_file},
};

const TableDef capture_table = {
    .name = "capture",
    .title = "Files",
    .help = "The files found: what each holds, lacks, or why it cannot be read",
    COLUMNS(columns),
    .row_size = sizeof(CaptureRow),
    .origin = FROM_JOB,
    .build = build_capture,
    .place = place_first,
    .describe = describe_file};
