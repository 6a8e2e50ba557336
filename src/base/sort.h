/* Stable sorting and searching of records by one int64_t field, in linear time. */
#ifndef RANKSCOPE_BASE_SORT_H
#define RANKSCOPE_BASE_SORT_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t key;
    size_t index;
} SortKey;

typedef VEC(uint32_t) Indices;

/* Sorts the indices and drops repeats. */
void indices_sort(Indices *indices);
/* They must be sorted. */
bool indices_has(const Indices *indices, uint32_t index);

void sort_keys(SortKey *keys, size_t count);
/* Costs one pass if the records are in order, and little more if only a tail is not. */
void sort_records(void *records, size_t count, size_t size, size_t key_offset);
/* Position of the first record whose key is at least `key`; `count` if there is none. */
size_t lower_bound(const void *records, size_t count, size_t size, size_t key_offset, int64_t key);

#define SORT_BY(items, count, field)                                                               \
    sort_records((items), (count), sizeof *(items), offsetof(__typeof__(*(items)), field))
#define FIRST_FROM(items, count, field, key)                                                       \
    lower_bound((items), (count), sizeof *(items), offsetof(__typeof__(*(items)), field), (key))
#define VEC_SORT_BY(vec, field) SORT_BY((vec).items, (vec).count, field)
#define VEC_FIRST_FROM(vec, field, key) FIRST_FROM((vec).items, (vec).count, field, key)

#endif
