/* Randomness without state. A value depends only on its key, so adding a fault or changing the
 * order of evaluation leaves every other draw as it was. */
#ifndef RANKSCOPE_DEMO_NOISE_H
#define RANKSCOPE_DEMO_NOISE_H

#include <stdint.h>

typedef enum {
    DRAW_FAULT,
    DRAW_SPEED,
    DRAW_SKEW,
    DRAW_PYTHON,
    DRAW_LAUNCH,
    DRAW_DEVICE,
    DRAW_TRANSFER,
    DRAW_COUNTERS,
    DRAW_DRIFT,
    DRAW_BARRIER,
    DRAW_LATE_START,
    DRAW_LOAD,
} Draw;

/* Extends a key by one part, through the SplitMix64 finaliser. */
static inline uint64_t noise_mix(uint64_t key, uint64_t part)
{
    uint64_t bits = key + (part + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static inline uint64_t noise_key(uint64_t seed, Draw draw, int rank, int step)
{
    return noise_mix(noise_mix(noise_mix(seed, draw), (uint64_t)rank), (uint64_t)step);
}

static inline double noise_between(uint64_t key, double low, double high)
{
    return low + (high - low) * (double)(key >> 11) * 0x1p-53;
}

static inline int noise_below(uint64_t key, int limit)
{
    return (int)(key % (uint64_t)limit);
}

/* Bell-shaped around 1 with the given standard deviation, and within three of them. */
static inline double noise_factor(uint64_t key, double deviation)
{
    const uint64_t mask = (1U << 21) - 1;
    uint64_t sum = (key & mask) + (key >> 21 & mask) + (key >> 42 & mask);
    return 1 + deviation * ((double)sum * 0x1p-20 - 3);
}

#endif
