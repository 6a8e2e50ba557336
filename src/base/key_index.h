/* Numbers distinct keys 0, 1, 2... in the order first seen, so that plain arrays can hold what
 * belongs to them. Keys are compared as bytes: they must have no padding. All zero is empty. */
#ifndef RANKSCOPE_BASE_KEY_INDEX_H
#define RANKSCOPE_BASE_KEY_INDEX_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct KeyEntry *entries;
    uint32_t count;
} KeyIndex;

/* The key's number. A new key is copied, and gets the count of keys before it. */
uint32_t key_index_add(KeyIndex *index, const void *key, size_t size);
/* NONE if the key was never added. */
uint32_t key_index_find(const KeyIndex *index, const void *key, size_t size);
void key_index_free(KeyIndex *index);

#endif
