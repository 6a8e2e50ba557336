/* A disposable store of what was worked out from each file. Entries are kept in a few large
 * packs, because home directories are on NFS. Nothing that goes wrong here changes a result: an
 * entry is either whole, current and used, or ignored. */
#ifndef RANKSCOPE_MODEL_CACHE_H
#define RANKSCOPE_MODEL_CACHE_H

#include "base/text.h"
#include "model/source.h"

typedef struct Cache Cache;

typedef enum { ENTRY_DIGESTS, ENTRY_OBSERVATIONS } EntryKind;

#define CACHE_DEFAULT_LIMIT (INT64_C(4) << 30)

/* $XDG_CACHE_HOME/rankscope or ~/.cache/rankscope, for the caller to free; NULL without a home. */
char *cache_default_folder(void);
/* The part of the cache that belongs to these input paths. NULL, which every function here
 * accepts, if the folder is NULL. `limit` is in bytes. */
Cache *cache_open(const char *folder, const char *const *paths, size_t path_count, int64_t limit);

typedef struct {
    /* The index that the caller gives this fingerprint, or NONE if it has no use for it. */
    uint32_t (*find)(void *context, Fingerprint fingerprint);
    /* Called once at most for each index, from several threads. */
    void (*use)(void *context, uint32_t index, const char *bytes);
    void *context;
    size_t index_count;
} CacheReader;

void cache_read(Cache *cache, EntryKind kind, const CacheReader *reader);
/* May be called from several threads. */
void cache_write(Cache *cache, EntryKind kind, Fingerprint fingerprint, const Text *bytes);
/* Publishes what was written and evicts the oldest packs. False if anything could not be kept. */
bool cache_flush(Cache *cache);
void cache_close(Cache *cache);

#endif
