#include "workspace/cache.h"

#include "base/folder.h"
#include "base/key_index.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "workspace/pack.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A pack is named <first><last>-<kind>-<random>.pack. The two numbers say when its oldest and
 * newest profiles were written, so that the right packs are found by whatever path those are
 * opened. It is written under a .part name and renamed, at least this often, so a kill loses
 * little. */
enum {
    PACK_BYTES = 64 << 20,
    PACK_SECONDS = 5,
    ABANDONED_SECONDS = 3600,
    KIND_COUNT = ENTRY_MEMORY_PEAKS + 1
};
enum { TIME_DIGITS = 8, RANDOM_LETTERS = 6 };
/* Neighbouring entries are read together, up to this many bytes. */
enum { BLOCK_BYTES = 512 << 10 };

typedef struct {
    PackWriter *writer; /* NULL if none is open */
    char *path;
    time_t opened;
    uint32_t first, last;
} OpenPack;

struct Cache {
    char *folder;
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

Cache *cache_open(const char *folder, int64_t limit)
{
    if (!folder || !*folder)
        return NULL;
    Cache *cache = NEW(Cache, 1);
    *cache = (Cache){.folder = xstrdup(folder), .limit = limit};
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

/* The folder may be one that the user chose, so only files named as ours are read or deleted. */
static bool is_ours(const char *name)
{
    return strspn(name, "0123456789abcdef") == 2 * (size_t)TIME_DIGITS &&
           !fnmatch("-[01]-??????.pa[cr][kt]", name + 2 * (size_t)TIME_DIGITS, 0);
}

typedef struct {
    char *path;
    PackEntries entries; /* a length of 0 marks one that was tried */
} Pack;

/* Entries of one pack that lie close together. */
typedef struct {
    const Pack *pack;
    VEC(struct Part {
        PackEntry entry;
        uint32_t wanted;
    })
    parts;
} Block;

typedef struct {
    const CacheReader *reader;
    KeyIndex wanted;
    bool *found; /* per wanted entry */
    VEC(Pack) packs;
    VEC(Block) blocks;
} Lookup;

static void find_packs(const Cache *cache, EntryKind kind, Lookup *lookup)
{
    const CacheReader *reader = lookup->reader;
    SortKey *times = NEW(SortKey, reader->count);
    for (size_t i = 0; i < reader->count; i++)
        times[i].key = (uint32_t)reader->wanted[i].written;
    sort_keys(times, reader->count);
    Folder folder;
    folder_list(cache->folder, &folder);
    VEC_EACH (entry, folder.entries) {
        if (!is_ours(entry->name) || !ends_with(entry->name, ".pack"))
            continue;
        char *rest = NULL;
        uint64_t period = strtoull(entry->name, &rest, 16);
        size_t from = FIRST_FROM(times, reader->count, key, (int64_t)(period >> 32));
        if (rest[1] == '0' + (int)kind && from < reader->count &&
            times[from].key <= (uint32_t)period)
            VEC_PUSH(lookup->packs, (Pack){.path = folder_path(&folder, entry->name)});
    }
    folder_free(&folder);
    free(times);
}

static void list_pack(void *context, size_t index)
{
    Pack *pack = &((Lookup *)context)->packs.items[index];
    pack->entries = pack_list(pack->path);
}

/* Takes one entry not yet tried for each file that is still missing. False if there is none. */
static bool plan_blocks(Lookup *lookup)
{
    bool *planned = xmemdup(lookup->found, lookup->reader->count, sizeof *planned);
    VEC_EACH (pack, lookup->packs) {
        VEC_EACH (entry, pack->entries) {
            uint32_t index =
                key_index_find(&lookup->wanted, &entry->fingerprint, sizeof entry->fingerprint);
            if (index == NONE || planned[index] || !entry->length)
                continue;
            const Block *last = lookup->blocks.count ? &VEC_LAST(lookup->blocks) : NULL;
            if (!last || last->pack != pack ||
                entry->offset + entry->length - last->parts.items->entry.offset > BLOCK_BYTES)
                VEC_PUSH(lookup->blocks, (Block){.pack = pack});
            VEC_PUSH(VEC_LAST(lookup->blocks).parts, (struct Part){*entry, index});
            planned[index] = true;
            entry->length = 0;
        }
    }
    free(planned);
    return lookup->blocks.count;
}

static void read_block(void *context, size_t index)
{
    const Lookup *lookup = context;
    Block *block = &lookup->blocks.items[index];
    const PackEntry *first = &block->parts.items->entry;
    char *bytes = pack_read(block->pack->path, first, &VEC_LAST(block->parts).entry);
    VEC_EACH (part, block->parts) {
        const char *own = bytes ? bytes + (part->entry.offset - first->offset) : NULL;
        lookup->found[part->wanted] = own && pack_entry_is_sound(&part->entry, own);
        if (lookup->found[part->wanted])
            lookup->reader->use(lookup->reader->context, part->wanted, own);
    }
    if (!index || block[-1].pack != block->pack) /* eviction goes by last use */
        utimensat(AT_FDCWD, block->pack->path, NULL, AT_SYMLINK_NOFOLLOW);
    free(bytes);
    VEC_FREE(block->parts);
}

void cache_read(Cache *cache, EntryKind kind, const CacheReader *reader)
{
    if (!cache || !reader->count)
        return;
    Lookup lookup = {.reader = reader, .found = NEW(bool, reader->count)};
    for (size_t i = 0; i < reader->count; i++)
        key_index_add(&lookup.wanted, &reader->wanted[i], sizeof(Fingerprint));
    find_packs(cache, kind, &lookup);
    parallel_for(lookup.packs.count, list_pack, &lookup);
    for (; plan_blocks(&lookup); lookup.blocks.count = 0)
        parallel_for(lookup.blocks.count, read_block, &lookup);
    VEC_EACH (pack, lookup.packs) {
        free(pack->path);
        VEC_FREE(pack->entries);
    }
    VEC_FREE(lookup.packs);
    VEC_FREE(lookup.blocks);
    key_index_free(&lookup.wanted);
    free(lookup.found);
}

static void publish(Cache *cache, EntryKind kind)
{
    OpenPack *pack = &cache->packs[kind];
    if (!pack->writer)
        return;
    char *final = xformat("%s/%08x%08x-%d-%.*s.pack", cache->folder, pack->first, pack->last,
                          (int)kind, RANDOM_LETTERS, strrchr(pack->path, '-') + 1);
    if (!pack_finish(pack->writer) || rename(pack->path, final)) {
        cache->failed = true;
        unlink(pack->path);
    }
    cache->grown = true;
    free(final);
    free(pack->path);
    *pack = (OpenPack){0};
}

static void begin_pack(Cache *cache, EntryKind kind)
{
    make_folders(cache->folder);
    char *path = xformat("%s/%0*d-%d-XXXXXX.part", cache->folder, 2 * TIME_DIGITS, 0, (int)kind);
    int file = mkostemps(path, (int)strlen(".part"), O_CLOEXEC);
    cache->failed = file < 0;
    if (cache->failed)
        free(path);
    else
        cache->packs[kind] = (OpenPack){
            .writer = pack_begin(file), .path = path, .opened = time(NULL), .first = UINT32_MAX};
}

void cache_write(Cache *cache, EntryKind kind, Fingerprint fingerprint, const Text *bytes)
{
    if (!cache)
        return;
    PackEntry entry = pack_entry(fingerprint, bytes);
    OpenPack *pack = &cache->packs[kind];
    pthread_mutex_lock(&cache->lock);
    if (!pack->writer && !cache->failed)
        begin_pack(cache, kind);
    if (pack->writer) {
        pack->first = (uint32_t)min64(pack->first, (uint32_t)fingerprint.written);
        pack->last = (uint32_t)max64(pack->last, (uint32_t)fingerprint.written);
        if (pack_add(pack->writer, entry, bytes) > PACK_BYTES ||
            time(NULL) - pack->opened >= PACK_SECONDS)
            publish(cache, kind);
    }
    pthread_mutex_unlock(&cache->lock);
}

static void evict(const Cache *cache)
{
    typedef struct {
        int64_t used, size;
        char *path;
    } Stored;
    VEC(Stored) packs = {0};
    int64_t total = 0;
    Folder folder;
    folder_list(cache->folder, &folder);
    VEC_EACH (entry, folder.entries) {
        char *path = folder_path(&folder, entry->name);
        struct stat status;
        bool ours = is_ours(entry->name) && !lstat(path, &status);
        if (ours && ends_with(path, ".pack")) {
            VEC_PUSH(packs,
                     (Stored){.used = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec,
                              .size = status.st_size,
                              .path = path});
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
    for (int kind = 0; kind < KIND_COUNT; kind++)
        publish(cache, (EntryKind)kind);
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
