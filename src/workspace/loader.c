#include "workspace/loader.h"

#include "analysis/advisor/rank_rules.h"
#include "analysis/rank/reduce.h"
#include "base/key_index.h"
#include "model/read/readers.h"
#include "model/read/search.h"
#include "workspace/codec.h"
#include "workspace/trace_cache.h"

typedef struct {
    Loader *loader;
    Progress *progress;
    WhenToRunRules runs_rules;
    VEC(CaptureFile *) files;  /* those that this pass is about */
    VEC(CaptureFile *) sought; /* those of them that are looked up in the cache */
} Pass;

static void use_digests(void *context, size_t index, const char *bytes)
{
    CaptureFile *file = ((Pass *)context)->sought.items[index];
    digests_decode(bytes, &file->digests);
    file->from_cache = true;
    file->status = FILE_READ;
}

static void use_rank_findings(void *context, size_t index, const char *bytes)
{
    CaptureFile *file = ((Pass *)context)->sought.items[index];
    rank_findings_decode(bytes, &file->rank_findings);
    file->rules_have_run = true;
}

static void use_memory_peaks(void *context, size_t index, const char *bytes)
{
    CaptureFile *file = ((Pass *)context)->sought.items[index];
    memory_peaks_decode(bytes, &file->memory_peaks);
    file->has_memory_peaks = true;
}

static bool lacks_memory_peaks(const CaptureFile *file)
{
    return file->status == FILE_READ && file->digests.items->identity.has_memory_records &&
           !file->has_memory_peaks && !file->rules_have_run;
}

static bool is_sought(const Pass *pass, const CaptureFile *file, EntryKind kind)
{
    if (file->source->problem || file->shortfall)
        return false;
    return kind == ENTRY_DIGESTS ||
           (pass->runs_rules == RULES_ONLY_MEMORY ? lacks_memory_peaks(file)
                                                  : file->status == FILE_READ);
}

static void read_cache(Pass *pass, EntryKind kind)
{
    static void (*const users[])(void *, size_t,
                                 const char *) = {[ENTRY_DIGESTS] = use_digests,
                                                  [ENTRY_RANK_FINDINGS] = use_rank_findings,
                                                  [ENTRY_MEMORY_PEAKS] = use_memory_peaks};
    KeyIndex seen = {0};
    VEC(Fingerprint) wanted = {0};
    VEC_EACH (file, pass->files) {
        if (is_sought(pass, *file, kind) &&
            key_index_add(&seen, &(*file)->fingerprint, sizeof(Fingerprint)) == wanted.count) {
            VEC_PUSH(wanted, (*file)->fingerprint);
            VEC_PUSH(pass->sought, *file);
        }
    }
    cache_read(
        pass->loader->cache, kind,
        &(CacheReader){
            .wanted = wanted.items, .count = wanted.count, .use = users[kind], .context = pass});
    key_index_free(&seen);
    VEC_FREE(wanted);
    VEC_FREE(pass->sought);
}

/* What was worked out despite a failure is not kept: the next read may succeed. */
static void keep(const Pass *pass, CaptureFile *file, EntryKind kind)
{
    if (!pass->loader->cache || file->shortfall)
        return;
    Text bytes = {0};
    if (kind == ENTRY_DIGESTS)
        digests_encode(&file->digests, &bytes);
    else if (kind == ENTRY_MEMORY_PEAKS)
        memory_peaks_encode(&file->memory_peaks, &bytes);
    else
        rank_findings_encode(&file->rank_findings, &bytes);
    cache_write(pass->loader->cache, kind, file->fingerprint, &bytes);
    text_free(&bytes);
}

static ReadStatus read_and_reduce(Pass *pass, CaptureFile *file, WhenToRunRules runs_rules,
                                  Error *error)
{
    Profile *profile = NULL;
    ReadRequest request = {.depth = runs_rules == RULES_ALWAYS        ? DEPTH_COUNTERS
                                    : runs_rules == RULES_ONLY_MEMORY ? DEPTH_MEMORY
                                                                      : DEPTH_OPS,
                           .deeper_if_cheap = runs_rules == RULES_IF_CHEAP,
                           .fingerprint = file->fingerprint,
                           .progress = pass->progress};
    ReadStatus status = profile_read(file->source, &request, &profile, error);
    if (status != READ_OK)
        return status;
    if (profile->shortfall)
        file->shortfall = profile->shortfall;
    if (file->status == FILE_PENDING) {
        reduce_profile(profile, &file->digests);
        keep(pass, file, ENTRY_DIGESTS);
        file->status = FILE_READ;
    }
    if (profile->depth == DEPTH_MEMORY && lacks_memory_peaks(file) &&
        profile_fits(profile, file, error)) {
        file->memory_peaks = memory_peaks_find(profile);
        keep(pass, file, ENTRY_MEMORY_PEAKS);
    } else if (profile->depth >= DEPTH_HOST) {
        bool ok = profile_fits(profile, file, error) &&
                  rank_rules_run(profile, &file->rank_findings, pass->progress, error);
        if (ok)
            keep(pass, file, ENTRY_RANK_FINDINGS);
        file->rules_have_run = ok;
        status = ok ? READ_OK : READ_FAILED;
    }
    profile_free(profile);
    return status;
}

static void read_file(Pass *pass, CaptureFile *file, WhenToRunRules runs_rules)
{
    Error error;
    ReadStatus status = read_and_reduce(pass, file, runs_rules, &error);
    if (status == READ_OK || is_cancelled(pass->progress))
        return;
    if (runs_rules == RULES_NEVER) {
        file->problem = intern(error.message);
        file->status = status == READ_NOT_A_PROFILE && !file->source->expected ? FILE_IGNORED
                                                                               : FILE_UNREADABLE;
        return;
    }
    /* Damage in the tables that only rules read must not cost a rank its place in the verdict. */
    if (file->status == FILE_PENDING)
        read_file(pass, file, RULES_NEVER);
    file->shortfall = intern_format("%s: only its ops could be read: %s",
                                    basename(file->source->path), error.message);
    file->lacks_detail = true;
}

static void complete_file(void *context, size_t index)
{
    Pass *pass = context;
    CaptureFile *file = pass->files.items[index];
    if (is_cancelled(pass->progress))
        return;
    if (file->source->problem) {
        file->problem = intern(file->source->problem);
        file->status = FILE_UNREADABLE;
    } else if (file->status == FILE_PENDING ||
               (pass->runs_rules == RULES_ALWAYS && !file->rules_have_run) ||
               (pass->runs_rules == RULES_ONLY_MEMORY && lacks_memory_peaks(file))) {
        read_file(pass, file, pass->runs_rules);
    }
    if (pass->progress)
        pass->progress->done++;
}

static void finish_pass(Pass *pass)
{
    if (pass->progress) {
        pass->progress->done = 0;
        pass->progress->total = pass->files.count;
    }
    parallel_for(pass->files.count, complete_file, pass);
    pass->loader->all_cached = cache_flush(pass->loader->cache);
    VEC_FREE(pass->files);
}

static void take_fingerprint(void *context, size_t index)
{
    CaptureFile *file = ((Pass *)context)->files.items[index];
    file->fingerprint = source_fingerprint(file->source);
}

bool loader_load(Loader *loader, const LoaderOptions *options, Progress *progress, Error *error)
{
    loader->options = *options;
    if (!sources_find(options->paths, options->path_count, &loader->sources, progress, error))
        return false;
    size_t count = loader->sources.count;
    loader->files = NEW(CaptureFile, count);
    loader->cache = cache_open(options->cache_folder, CACHE_DEFAULT_LIMIT);
    Pass pass = {.loader = loader, .progress = progress, .runs_rules = options->runs_rules};
    for (size_t i = 0; i < count; i++) {
        loader->sources.items[i].step_marker =
            options->step_marker ? intern(options->step_marker) : 0;
        loader->files[i].source = &loader->sources.items[i];
        loader->files[i].capture = NONE;
        if (!options->shard_count || i % options->shard_count == options->shard)
            VEC_PUSH(pass.files, &loader->files[i]);
    }
    loader->file_count = count;
    parallel_for(pass.files.count, take_fingerprint, &pass);
    read_cache(&pass, ENTRY_DIGESTS);
    if (pass.runs_rules == RULES_ONLY_MEMORY)
        read_cache(&pass, ENTRY_MEMORY_PEAKS);
    if (pass.runs_rules == RULES_ALWAYS || pass.runs_rules == RULES_ONLY_MEMORY)
        read_cache(&pass, ENTRY_RANK_FINDINGS);
    finish_pass(&pass);
    if (is_cancelled(progress))
        return error_set(error, "cancelled");
    captures_separate(loader->files, count, &loader->captures);
    return true;
}

void loader_run_rules(Loader *loader, uint32_t capture, Progress *progress)
{
    Pass pass = {.loader = loader, .progress = progress, .runs_rules = RULES_ALWAYS};
    for (CaptureFile *file = loader->files; file < loader->files + loader->file_count; file++)
        if (file->capture == capture && !file->rules_have_run && !file->lacks_detail)
            VEC_PUSH(pass.files, file);
    if (!pass.files.count)
        return;
    read_cache(&pass, ENTRY_RANK_FINDINGS);
    finish_pass(&pass);
}

size_t loader_count(const Loader *loader, FileStatus status)
{
    size_t count = 0;
    for (size_t i = 0; i < loader->file_count; i++)
        count += loader->files[i].status == status;
    return count;
}

void loader_free(Loader *loader)
{
    for (CaptureFile *file = loader->files; file && file < loader->files + loader->file_count;
         file++) {
        digests_free(&file->digests);
        rank_findings_free(&file->rank_findings);
        VEC_FREE(file->memory_peaks);
    }
    free(loader->files);
    sources_free(&loader->sources);
    VEC_FREE(loader->captures);
    cache_close(loader->cache);
}
