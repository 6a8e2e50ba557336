/* Every file under the user's paths, read in parallel into digests, through the cache. */
#ifndef RANKSCOPE_WORKSPACE_LOADER_H
#define RANKSCOPE_WORKSPACE_LOADER_H

#include "base/parallel.h"
#include "workspace/cache.h"
#include "workspace/capture.h"

/* Whether the advisor's rules run in the pass that reads the digests. */
typedef enum {
    RULES_NEVER,
    RULES_ONLY_MEMORY, /* never, but each step's peak of memory is read */
    RULES_IF_CHEAP,    /* on each file where that delays the verdict little */
    RULES_ALWAYS
} WhenToRunRules;

typedef struct {
    const char *const *paths;
    size_t path_count;
    const char *cache_folder; /* NULL for no cache */
    const char *step_marker;  /* a pattern, or NULL */
    WhenToRunRules runs_rules;
    size_t shard, shard_count; /* read only every nth file; a count of 0 reads all */
} LoaderOptions;

typedef struct {
    LoaderOptions options;
    Sources sources;
    CaptureFile *files;
    atomic_size_t file_count; /* set once `files` exists, so another thread can watch them fill */
    Captures captures;
    Cache *cache;
    bool all_cached; /* all that was read could also be kept */
} Loader;

/* Fills a zeroed library. False past a limit or when cancelled; an unreadable file is no failure.
 */
bool loader_load(Loader *loader, const LoaderOptions *options, Progress *progress, Error *error);
/* Gives each file of a capture its rank findings. */
void loader_run_rules(Loader *loader, uint32_t capture, Progress *progress);
size_t loader_count(const Loader *loader, FileStatus status);
void loader_free(Loader *loader);

#endif
