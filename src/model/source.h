/* Finding the files of a capture. */
#ifndef RANKSCOPE_MODEL_SOURCE_H
#define RANKSCOPE_MODEL_SOURCE_H

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/parallel.h"

/* One file to read, with the small files that describe it. It owns its strings. */
typedef struct {
    char *path;
    char *settings_path, *metadata_path; /* or NULL */
    char *raw_folder;                    /* holds the description of the devices; or NULL */
    char *problem; /* if not NULL, why there is nothing to read at `path`, and the way out */
    bool expected; /* named like a profile, or by the user: a failure to read it is an error */
} Source;

typedef VEC(Source) Sources;

/* Appends what lies under `path`, in name order. Fails only past a limit, or when cancelled. */
bool sources_find(const char *path, Sources *sources, Progress *progress, Error *error);
void sources_free(Sources *sources);
/* The rank in the names of its files, or -1. */
int32_t source_named_rank(const Source *source);

typedef struct {
    uint64_t low, high;
} Fingerprint;

/* Changes when any of the source's files does. It is the same on every node that mounts them. */
Fingerprint source_fingerprint(const Source *source);

static inline bool same_fingerprint(Fingerprint a, Fingerprint b)
{
    return a.low == b.low && a.high == b.high;
}

/* For readers: the names in one folder, sorted, with links followed. */
typedef struct {
    char *name;
    bool is_folder;
    bool wanted; /* a folder to search; a reader clears it for raw data */
} FolderEntry;

typedef struct Folder {
    const struct Folder *parent; /* NULL if it cannot be listed */
    char *path;
    VEC(FolderEntry) entries;
} Folder;

/* False, with errno set, if the folder cannot be listed. Free it either way. */
bool folder_list(const char *path, Folder *folder);
void folder_free(Folder *folder);
/* The path of an entry, for the caller to free. */
char *folder_path(const Folder *folder, const char *name);

#endif
