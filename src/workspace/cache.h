/* A disposable store of what was worked out from each file. Entries are kept in a few large
 * packs, because home directories are on NFS. Nothing that goes wrong here changes a result: an
 * entry is either whole, current and used, or ignored. */
#ifndef RANKSCOPE_WORKSPACE_CACHE_H
#define RANKSCOPE_WORKSPACE_CACHE_H

#include "base/text.h"
#include "model/read/source.h"

typedef struct Cache Cache;

typedef enum { ENTRY_DIGESTS, ENTRY_RANK_FINDINGS, ENTRY_MEMORY_PEAKS } EntryKind;

#define CACHE_DEFAULT_LIMIT (INT64_C(4) << 30)

/* $XDG_CACHE_HOME/rankscope or ~/.cache/rankscope, for the caller to free; NULL without a home. */
char *cache_default_folder(void);
/* NULL, which every function here accepts, if the folder is NULL. `limit` is in bytes. */
Cache *cache_open(const char *folder, int64_t limit);

typedef struct {
    const Fingerprint *wanted; /* no two are equal */
    size_t count;
    /* Called once at most for each index into `wanted`, from several threads. */
    void (*use)(void *context, size_t index, const char *bytes);
    void *context;
} CacheReader;

void cache_read(Cache *cache, EntryKind kind, const CacheReader *reader);
/* May be called from several threads. */
void cache_write(Cache *cache, EntryKind kind, Fingerprint fingerprint, const Text *bytes);
/* Publishes what was written and evicts the oldest packs. False if anything could not be kept. */
bool cache_flush(Cache *cache);
void cache_close(Cache *cache);

#endif
