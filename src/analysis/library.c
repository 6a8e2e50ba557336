#include "analysis/library.h"

#include "analysis/reduce.h"
#include "analysis/rules/rules.h"
#include "base/key_index.h"
#include "model/codec.h"

typedef struct {
    Library *library;
    Progress *progress;
    bool observe;
    VEC(File *) files; /* those that this pass is about */
    KeyIndex fingerprints;
    VEC(File *) by_fingerprint;
} Pass;

static uint32_t find_file(void *context, Fingerprint fingerprint)
{
    return key_index_find(&((Pass *)context)->fingerprints, &fingerprint, sizeof fingerprint);
}

static void use_digests(void *context, uint32_t index, const char *bytes)
{
    File *file = ((Pass *)context)->by_fingerprint.items[index];
    digests_decode(bytes, &file->digests);
    file->from_cache = true;
    file->status = FILE_READ;
}

static void use_observations(void *context, uint32_t index, const char *bytes)
{
    File *file = ((Pass *)context)->by_fingerprint.items[index];
    observations_decode(bytes, &file->observations);
    file->observed = true;
}

static void read_cache(Pass *pass, EntryKind kind)
{
    if (!pass->by_fingerprint.count) {
        VEC_EACH (file, pass->files)
            if (!(*file)->source->problem &&
                key_index_add(&pass->fingerprints, &(*file)->fingerprint, sizeof(Fingerprint)) ==
                    pass->by_fingerprint.count)
                VEC_PUSH(pass->by_fingerprint, *file);
    }
    CacheReader reader = {find_file, kind == ENTRY_DIGESTS ? use_digests : use_observations, pass,
                          pass->by_fingerprint.count};
    cache_read(pass->library->cache, kind, &reader);
}

static void keep(const Pass *pass, File *file, EntryKind kind)
{
    if (!pass->library->cache)
        return;
    Text bytes = {0};
    if (kind == ENTRY_DIGESTS)
        digests_encode(&file->digests, &bytes);
    else
        observations_encode(&file->observations, &bytes);
    cache_write(pass->library->cache, kind, file->fingerprint, &bytes);
    text_free(&bytes);
}

static void read_file(Pass *pass, File *file, Depth depth);

/* Damage in the tables that only rules read must not cost a rank its place in the verdict. */
static void note_failure(Pass *pass, File *file, Depth depth, ReadStatus status, const Error *error)
{
    if (depth == DEPTH_FULL) {
        file->detail_problem = intern(error->message);
        if (file->status == FILE_PENDING)
            read_file(pass, file, DEPTH_OPS);
    } else {
        file->problem = intern(error->message);
        file->status = status == READ_NOT_A_PROFILE && !file->source->expected ? FILE_IGNORED
                                                                               : FILE_UNREADABLE;
    }
}

static void read_file(Pass *pass, File *file, Depth depth)
{
    ReadRequest request = {depth, UNKNOWN, 0, pass->progress};
    Profile *profile = NULL;
    Error error;
    ReadStatus status = file_read(file, &request, &profile, &error);
    if (status == READ_OK) {
        if (file->status == FILE_PENDING) {
            reduce_profile(profile, &file->digests);
            keep(pass, file, ENTRY_DIGESTS);
            file->status = FILE_READ;
        }
        if (depth == DEPTH_FULL) {
            rules_observe(profile, &file->observations);
            keep(pass, file, ENTRY_OBSERVATIONS);
            file->observed = true;
        }
        profile_free(profile);
    } else if (!is_cancelled(pass->progress)) {
        note_failure(pass, file, depth, status, &error);
    }
}

static void complete_file(void *context, size_t index)
{
    Pass *pass = context;
    File *file = pass->files.items[index];
    if (is_cancelled(pass->progress))
        return;
    if (file->source->problem) {
        file->problem = intern(file->source->problem);
        file->status = FILE_UNREADABLE;
    } else if (file->status == FILE_PENDING || (pass->observe && !file->observed)) {
        read_file(pass, file, pass->observe && !file->observed ? DEPTH_FULL : DEPTH_OPS);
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
    pass->library->all_cached = cache_flush(pass->library->cache);
    VEC_FREE(pass->files);
    VEC_FREE(pass->by_fingerprint);
    key_index_free(&pass->fingerprints);
}

static void take_fingerprint(void *context, size_t index)
{
    File *file = ((Pass *)context)->files.items[index];
    file->fingerprint = source_fingerprint(file->source);
}

bool library_load(Library *library, const LibraryOptions *options, Progress *progress, Error *error)
{
    library->options = *options;
    for (size_t i = 0; i < options->path_count; i++)
        if (!sources_find(options->paths[i], &library->sources, progress, error))
            return false;
    size_t count = library->sources.count;
    library->files = NEW(File, count);
    library->cache =
        cache_open(options->cache_folder, options->paths, options->path_count, CACHE_DEFAULT_LIMIT);
    Pass pass = {.library = library, .progress = progress, .observe = options->observe};
    for (size_t i = 0; i < count; i++) {
        library->files[i].source = &library->sources.items[i];
        library->files[i].capture = NONE;
        if (!options->shard_count || i % options->shard_count == options->shard)
            VEC_PUSH(pass.files, &library->files[i]);
    }
    library->file_count = count;
    parallel_for(pass.files.count, take_fingerprint, &pass);
    read_cache(&pass, ENTRY_DIGESTS);
    if (pass.observe)
        read_cache(&pass, ENTRY_OBSERVATIONS);
    finish_pass(&pass);
    if (is_cancelled(progress))
        return fail(error, "cancelled");
    captures_separate(library->files, count, &library->captures);
    return true;
}

void library_observe(Library *library, uint32_t capture, Progress *progress)
{
    Pass pass = {.library = library, .progress = progress, .observe = true};
    for (File *file = library->files; file < library->files + library->file_count; file++)
        if (file->capture == capture && !file->observed && !file->detail_problem)
            VEC_PUSH(pass.files, file);
    if (!pass.files.count)
        return;
    read_cache(&pass, ENTRY_OBSERVATIONS);
    finish_pass(&pass);
}

size_t library_count(const Library *library, FileStatus status)
{
    size_t count = 0;
    for (size_t i = 0; i < library->file_count; i++)
        count += library->files[i].status == status;
    return count;
}

void library_free(Library *library)
{
    for (File *file = library->files; file && file < library->files + library->file_count; file++) {
        digests_free(&file->digests);
        VEC_FREE(file->observations.observations);
        VEC_FREE(file->observations.contents);
    }
    free(library->files);
    sources_free(&library->sources);
    VEC_FREE(library->captures);
    cache_close(library->cache);
}
