#include "base/intern.h"

#include "base/hash.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct {
    UT_hash_handle hh;
    Str id;
    char text[];
} Entry;

/* Blocks never move, so str_text needs no lock. */
enum { BLOCK_SIZE = 1 << 14, BLOCK_COUNT = 1 << 16 };
static const char **blocks[BLOCK_COUNT];
static Entry *entries;
static Str last_id;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static Entry *add_entry(const char *text, size_t length)
{
    Entry *entry = xcalloc(1, sizeof *entry + length + 1);
    memcpy(entry->text, text, length);
    entry->id = ++last_id;
    if (entry->id / BLOCK_SIZE >= BLOCK_COUNT)
        out_of_memory();
    const char ***block = &blocks[entry->id / BLOCK_SIZE];
    if (!*block)
        *block = NEW(const char *, BLOCK_SIZE);
    (*block)[entry->id % BLOCK_SIZE] = entry->text;
    return entry;
}

Str intern_bytes(const char *text, size_t length)
{
    if (!length)
        return 0;
    unsigned hash = 0;
    HASH_VALUE(text, length, hash);
    Entry *entry = NULL;
    pthread_mutex_lock(&lock);
    HASH_FIND_BYHASHVALUE(hh, entries, text, (unsigned)length, hash, entry);
    if (!entry) {
        entry = add_entry(text, length);
        HASH_ADD_KEYPTR_BYHASHVALUE(hh, entries, entry->text, (unsigned)length, hash, entry);
    }
    pthread_mutex_unlock(&lock);
    return entry->id;
}

Str intern(const char *text)
{
    return text ? intern_bytes(text, strlen(text)) : 0;
}

Str intern_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    Str id = intern_bytes(text, (size_t)length);
    free(text);
    return id;
}

const char *str_text(Str id)
{
    return id ? blocks[id / BLOCK_SIZE][id % BLOCK_SIZE] : "";
}

Str str_checked(int64_t number)
{
    pthread_mutex_lock(&lock);
    Str id = number > 0 && number <= last_id ? (Str)number : 0;
    pthread_mutex_unlock(&lock);
    return id;
}
