/* Disjoint sets over 0..count-1. A set's root is its least member. */
#ifndef RANKSCOPE_BASE_UNION_FIND_H
#define RANKSCOPE_BASE_UNION_FIND_H

#include "base/memory.h"
#include "base/numbers.h"

/* The caller frees the array. */
static inline uint32_t *sets_new(size_t count)
{
    uint32_t *sets = NEW(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        sets[i] = i;
    return sets;
}

static inline uint32_t sets_root(uint32_t *sets, uint32_t member)
{
    while (sets[member] != member)
        member = sets[member] = sets[sets[member]];
    return member;
}

/* False if they were in one set already. */
static inline bool sets_join(uint32_t *sets, uint32_t a, uint32_t b)
{
    a = sets_root(sets, a);
    b = sets_root(sets, b);
    sets[a > b ? a : b] = a > b ? b : a;
    return a != b;
}

#endif
