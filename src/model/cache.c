#include "model/cache.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "build_id.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* A pack is named <inputs>-<kind>-<random>.pack and is a run of headers, each followed by its
 * entry. It is written under a .part name and renamed, at least this often, so a kill loses little.
 */
enum { PACK_BYTES = 64 << 20, PACK_SECONDS = 5, ABANDONED_SECONDS = 3600, KIND_COUNT = 2 };

typedef struct {
    Fingerprint fingerprint;
    uint64_t length;
    uint64_t checksum; /* of the entry, seeded with all else that must not have changed */
} Header;

typedef struct {
    int file; /* -1 if none is open */
    char *path;
    size_t size;
    time_t opened;
} OpenPack;

struct Cache {
    char *folder;
    uint64_t inputs;
    int64_t limit;
    pthread_mutex_t lock;
    OpenPack packs[KIND_COUNT];
    bool failed, grown;
};

char *cache_default_folder(void)
{
    const char *base = getenv("XDG_CACHE_HOME");
    if (base && *base == '/')
        return xformat("%s/rankscope", base);
    const char *home = getenv("HOME");
    return home && *home ? xformat("%s/.cache/rankscope", home) : NULL;
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
}

Cache *cache_open(const char *folder, const char *const *paths, size_t path_count, int64_t limit)
{
    if (!folder || !*folder)
        return NULL;
    Cache *cache = NEW(Cache, 1);
    *cache =
        (Cache){.folder = xstrdup(folder), .limit = limit, .packs = {{.file = -1}, {.file = -1}}};
    pthread_mutex_init(&cache->lock, NULL);
    for (size_t i = 0; i < path_count; i++) {
        char *real = realpath(paths[i], NULL);
        cache->inputs += real ? XXH3_64bits(real, strlen(real)) : 0;
        free(real);
    }
    cache->inputs = XXH3_64bits_withSeed(BUILD_ID, strlen(BUILD_ID), cache->inputs);
    return cache;
}

static uint64_t checksum_of(const Cache *cache, EntryKind kind, Fingerprint key, const char *bytes,
                            size_t length)
{
    return XXH3_64bits_withSeed(bytes, length, (cache->inputs + kind) ^ key.low ^ (key.high << 1));
}

typedef struct {
    Header header;
    off_t offset;
    uint32_t index;
} Wanted;

typedef struct {
    const Cache *cache;
    const CacheReader *reader;
    EntryKind kind;
    int file;
    VEC(Wanted) wanted;
    bool *taken; /* per index */
} PackRead;

static void read_entry(void *context, size_t position)
{
    const PackRead *pack = context;
    const Wanted *wanted = &pack->wanted.items[position];
    size_t length = wanted->header.length;
    char *bytes = xrealloc(NULL, length, 1);
    if (pread(pack->file, bytes, length, wanted->offset) == (ssize_t)length &&
        checksum_of(pack->cache, pack->kind, wanted->header.fingerprint, bytes, length) ==
            wanted->header.checksum)
        pack->reader->use(pack->reader->context, wanted->index, bytes);
    else
        pack->taken[wanted->index] = false;
    free(bytes);
}

static void read_pack(PackRead *pack, const char *path)
{
    pack->file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (pack->file < 0)
        return;
    struct stat status;
    /* Entries are trusted once their checksum holds, so another user's are never read. */
    off_t size = fstat(pack->file, &status) || status.st_uid != geteuid() ? 0 : status.st_size;
    pack->wanted.count = 0;
    Header header;
    for (off_t at = 0;
         at < size && pread(pack->file, &header, sizeof header, at) == sizeof header;) {
        at += (off_t)sizeof header;
        if (header.length > (uint64_t)(size - at))
            break;
        uint32_t index = pack->reader->find(pack->reader->context, header.fingerprint);
        if (index != NONE && !pack->taken[index]) {
            pack->taken[index] = true;
            VEC_PUSH(pack->wanted, (Wanted){header, at, index});
        }
        at += (off_t)header.length;
    }
    parallel_for(pack->wanted.count, read_entry, pack);
    if (pack->wanted.count)
        futimens(pack->file, NULL); /* eviction goes by last use */
    close(pack->file);
}

static Label pack_prefix(const Cache *cache, EntryKind kind)
{
    Label prefix;
    snprintf(prefix.text, sizeof prefix.text, "%016llx-%d-", (unsigned long long)cache->inputs,
             (int)kind);
    return prefix;
}

void cache_read(Cache *cache, EntryKind kind, const CacheReader *reader)
{
    if (!cache)
        return;
    PackRead pack = {cache, reader, kind, .taken = NEW(bool, reader->index_count)};
    Label prefix = pack_prefix(cache, kind);
    Folder folder;
    folder_list(cache->folder, &folder);
    VEC_EACH (entry, folder.entries) {
        if (!starts_with(entry->name, prefix.text) || !ends_with(entry->name, ".pack"))
            continue;
        char *path = folder_path(&folder, entry->name);
        read_pack(&pack, path);
        free(path);
    }
    folder_free(&folder);
    VEC_FREE(pack.wanted);
    free(pack.taken);
}

static void publish(Cache *cache, OpenPack *pack)
{
    if (pack->file < 0)
        return;
    char *final = xformat("%.*s.pack", (int)(strlen(pack->path) - strlen(".part")), pack->path);
    cache->failed |= close(pack->file) != 0;
    if (cache->failed || rename(pack->path, final)) {
        cache->failed = true;
        unlink(pack->path);
    }
    cache->grown = true;
    free(final);
    free(pack->path);
    *pack = (OpenPack){.file = -1};
}

static void begin_pack(Cache *cache, EntryKind kind)
{
    make_folders(cache->folder);
    char *path = xformat("%s/%sXXXXXX.part", cache->folder, pack_prefix(cache, kind).text);
    int file = mkostemps(path, (int)strlen(".part"), O_CLOEXEC);
    cache->failed = file < 0;
    if (cache->failed)
        free(path);
    else
        cache->packs[kind] = (OpenPack){file, path, 0, time(NULL)};
}

void cache_write(Cache *cache, EntryKind kind, Fingerprint fingerprint, const Text *bytes)
{
    if (!cache)
        return;
    Header header = {fingerprint, bytes->length,
                     checksum_of(cache, kind, fingerprint, bytes->bytes, bytes->length)};
    struct iovec parts[] = {{&header, sizeof header}, {bytes->bytes, bytes->length}};
    size_t size = sizeof header + bytes->length;
    OpenPack *pack = &cache->packs[kind];
    pthread_mutex_lock(&cache->lock);
    if (pack->file < 0 && !cache->failed)
        begin_pack(cache, kind);
    if (pack->file >= 0) {
        cache->failed |= writev(pack->file, parts, COUNT_OF(parts)) != (ssize_t)size;
        pack->size += size;
        if (cache->failed || pack->size > PACK_BYTES || time(NULL) - pack->opened >= PACK_SECONDS)
            publish(cache, pack);
    }
    pthread_mutex_unlock(&cache->lock);
}

/* The folder may be one that the user chose, so only files named as ours are ever deleted. */
static bool is_ours(const char *name)
{
    return strspn(name, "0123456789abcdef") == 16 &&
           !fnmatch("-[01]-??????.pa[cr][kt]", name + 16, 0);
}

static void evict(const Cache *cache)
{
    typedef struct {
        int64_t used, size;
        char *path;
    } Pack;
    VEC(Pack) packs = {0};
    int64_t total = 0;
    Folder folder;
    folder_list(cache->folder, &folder);
    VEC_EACH (entry, folder.entries) {
        char *path = folder_path(&folder, entry->name);
        struct stat status;
        bool ours = is_ours(entry->name) && !lstat(path, &status);
        if (ours && ends_with(path, ".pack")) {
            VEC_PUSH(packs, (Pack){status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec,
                                   status.st_size, path});
            total += status.st_size;
            continue;
        }
        if (ours && time(NULL) - status.st_mtime > ABANDONED_SECONDS)
            unlink(path);
        free(path);
    }
    folder_free(&folder);
    VEC_SORT_BY(packs, used);
    VEC_EACH (pack, packs) {
        if (total > cache->limit && !unlink(pack->path))
            total -= pack->size;
        free(pack->path);
    }
    VEC_FREE(packs);
}

bool cache_flush(Cache *cache)
{
    if (!cache)
        return false;
    pthread_mutex_lock(&cache->lock);
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        publish(cache, &cache->packs[kind]);
    if (cache->grown)
        evict(cache);
    cache->grown = false;
    bool kept = !cache->failed;
    pthread_mutex_unlock(&cache->lock);
    return kept;
}

void cache_close(Cache *cache)
{
    if (!cache)
        return;
    cache_flush(cache);
    pthread_mutex_destroy(&cache->lock);
    free(cache->folder);
    free(cache);
}
