#include "base/key_index.h"

#include "base/hash.h"
#include "base/numbers.h"

struct KeyEntry {
    UT_hash_handle hh;
    uint32_t number;
    char key[];
};

uint32_t key_index_find(const KeyIndex *index, const void *key, size_t size)
{
    struct KeyEntry *entry = NULL;
    HASH_FIND(hh, index->entries, key, (unsigned)size, entry);
    return entry ? entry->number : NONE;
}

uint32_t key_index_add(KeyIndex *index, const void *key, size_t size)
{
    uint32_t number = key_index_find(index, key, size);
    if (number != NONE)
        return number;
    struct KeyEntry *entry = xrealloc(NULL, 1, sizeof *entry + size);
    memcpy(entry->key, key, size);
    entry->number = index->count++;
    HASH_ADD_KEYPTR(hh, index->entries, entry->key, (unsigned)size, entry);
    return entry->number;
}

void key_index_free(KeyIndex *index)
{
    struct KeyEntry *entry = index->entries;
    HASH_CLEAR(hh, index->entries);
    while (entry) {
        struct KeyEntry *next = entry->hh.next;
        free(entry);
        entry = next;
    }
    index->count = 0;
}
