#include "model/ascend/readonly_vfs.h"

#include <pthread.h>
#include <sqlite3.h>

static const char name[] = "rankscope-readonly";
static sqlite3_vfs *lockless;
static sqlite3_vfs readonly;

/* SQLite opens a write-ahead log for writing even when its database is read-only. */
static int open_for_reading(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags,
                            int *granted)
{
    (void)vfs;
    flags &= ~(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_DELETEONCLOSE |
               SQLITE_OPEN_EXCLUSIVE);
    /* Under root it would also reset the owner of a file that it knows to be a log. */
    if (flags & SQLITE_OPEN_WAL)
        flags ^= SQLITE_OPEN_WAL | SQLITE_OPEN_MASTER_JOURNAL;
    return lockless->xOpen(lockless, path, file, flags | SQLITE_OPEN_READONLY, granted);
}

static int keep_file(sqlite3_vfs *vfs, const char *path, int sync_folder)
{
    (void)vfs, (void)path, (void)sync_folder;
    return SQLITE_OK;
}

static void set_up(void)
{
    /* Memory statistics take a global lock on every allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    lockless = sqlite3_vfs_find("unix-none");
    readonly = *lockless;
    readonly.zName = name;
    readonly.xOpen = open_for_reading;
    readonly.xDelete = keep_file;
    sqlite3_vfs_register(&readonly, 0);
}

const char *readonly_vfs(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    return name;
}
