#include "model/source.h"

#include "base/hash.h"
#include "base/key_index.h"
#include "base/text.h"
#include "model/ascend/ascend.h"
#include "model/ascend/spelling.h"
#include "model/limits.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

typedef struct {
    Sources *sources;
    KeyIndex visited; /* device and inode of each folder, against loops of links */
    Progress *progress;
    Error *error;
} Walk;

char *folder_path(const Folder *folder, const char *name)
{
    return xformat("%s%s%s", folder->path, ends_with(folder->path, "/") ? "" : "/", name);
}

static int compare_entries(const void *a, const void *b)
{
    return strverscmp(((const FolderEntry *)a)->name, ((const FolderEntry *)b)->name);
}

bool folder_list(const char *path, Folder *folder)
{
    *folder = (Folder){.path = xstrdup(path)};
    DIR *stream = opendir(path);
    if (!stream)
        return false;
    for (const struct dirent *entry = readdir(stream); entry; entry = readdir(stream)) {
        /* Hidden entries are snapshots, trash and the "._" companions that macOS makes. */
        if (entry->d_name[0] == '.')
            continue;
        bool is_folder = entry->d_type == DT_DIR;
        struct stat target;
        if (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN)
            is_folder =
                !fstatat(dirfd(stream), entry->d_name, &target, 0) && S_ISDIR(target.st_mode);
        VEC_PUSH(folder->entries, (FolderEntry){xstrdup(entry->d_name), is_folder, is_folder});
    }
    closedir(stream);
    if (folder->entries.count)
        qsort(folder->entries.items, folder->entries.count, sizeof(FolderEntry), compare_entries);
    return true;
}

void folder_free(Folder *folder)
{
    VEC_EACH (entry, folder->entries)
        free(entry->name);
    VEC_FREE(folder->entries);
    free(folder->path);
}

static void add_problem(Sources *sources, const char *path, const char *problem)
{
    VEC_PUSH(*sources,
             (Source){.path = xstrdup(path), .problem = xstrdup(problem), .expected = true});
}

static bool first_visit(Walk *walk, const char *path)
{
    struct stat status;
    if (stat(path, &status))
        return true;
    uint64_t key[] = {status.st_dev, status.st_ino};
    uint32_t before = walk->visited.count;
    return key_index_add(&walk->visited, key, sizeof key) == before;
}

static bool walk_folder(Walk *walk, const char *path, const Folder *parent, int depth)
{
    if (is_cancelled(walk->progress))
        return fail(walk->error, "cancelled");
    if (!first_visit(walk, path))
        return true;
    if (depth > MAX_FOLDER_DEPTH)
        return fail(walk->error,
                    "folders nest more than %d deep; give a path nearer the capture: %s",
                    MAX_FOLDER_DEPTH, path);
    Folder folder;
    if (folder_list(path, &folder)) {
        folder.parent = parent;
        ascend_claim_folder(&folder, walk->sources);
    } else if (!ends_with(path, "/lost+found")) {
        add_problem(walk->sources, path, strerror(errno));
    }
    bool ok = walk->sources->count <= MAX_FILES ||
              fail(walk->error, "more than %d profile files; open part of the job", MAX_FILES);
    for (size_t i = 0; ok && i < folder.entries.count; i++) {
        if (!folder.entries.items[i].wanted)
            continue;
        char *child = folder_path(&folder, folder.entries.items[i].name);
        ok = walk_folder(walk, child, &folder, depth + 1);
        free(child);
    }
    folder_free(&folder);
    return ok;
}

static const Folder *list_parent(const char *path, Folder *parent)
{
    char *above = xformat("%s/..", path);
    bool listed = folder_list(above, parent);
    free(above);
    return listed ? parent : NULL;
}

static void add_file(const char *path, Sources *sources)
{
    char *copy = xstrdup(path);
    Folder folder;
    Folder parent;
    folder_list(dirname(copy), &folder);
    folder.parent = list_parent(folder.path, &parent);
    ascend_claim_file(&folder, path, sources);
    folder_free(&parent);
    folder_free(&folder);
    free(copy);
}

bool sources_find(const char *path, Sources *sources, Progress *progress, Error *error)
{
    struct stat status;
    if (stat(path, &status)) {
        add_problem(sources, path, strerror(errno));
        return true;
    }
    if (!S_ISDIR(status.st_mode)) {
        add_file(path, sources);
        return true;
    }
    size_t before = sources->count;
    Walk walk = {.sources = sources, .progress = progress, .error = error};
    Folder parent;
    bool ok = walk_folder(&walk, path, list_parent(path, &parent), 0);
    folder_free(&parent);
    key_index_free(&walk.visited);
    if (ok && sources->count == before)
        add_problem(sources, path, "no profiler database (*.db) in this folder or below it");
    return ok;
}

void sources_free(Sources *sources)
{
    VEC_EACH (source, *sources) {
        free(source->path);
        free(source->settings_path);
        free(source->metadata_path);
        free(source->raw_folder);
        free(source->problem);
    }
    VEC_FREE(*sources);
}

int32_t source_named_rank(const Source *source)
{
    int32_t rank = spelling_rank_in_path(source->path);
    return rank < 0 && source->settings_path ? spelling_rank_in_path(source->settings_path) : rank;
}

Fingerprint source_fingerprint(const Source *source)
{
    char *log = xformat("%s-wal", source->path);
    char *journal = xformat("%s-journal", source->path);
    const char *paths[] = {
        source->path,      log, journal, source->settings_path, source->metadata_path,
        source->raw_folder};
    /* The device number is left out: it differs between the nodes that mount one file system. */
    struct {
        int64_t inode, size;
        struct timespec modified, changed;
    } facts[COUNT_OF(paths)] = {0};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct stat status;
        if (!paths[i] || stat(paths[i], &status) || (i && !status.st_size))
            continue;
        facts[i].inode = (int64_t)status.st_ino;
        facts[i].size = status.st_size;
        facts[i].modified = status.st_mtim;
        facts[i].changed = status.st_ctim;
    }
    free(log);
    free(journal);
    /* The file's name can decide its rank. */
    const char *name = strrchr(source->path, '/') ? strrchr(source->path, '/') + 1 : source->path;
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(facts, sizeof facts, XXH3_64bits(name, strlen(name)));
    return (Fingerprint){hash.low64, hash.high64};
}
