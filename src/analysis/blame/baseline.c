#include "analysis/blame/baseline.h"

#include "analysis/blame/thresholds.h"
#include "base/sort.h"

/* Whole hosts and replicas go wrong together, so up to two thirds of the readings may be slow. */
static int64_t lower_third(int64_t *values, size_t count)
{
    return select_nth(values, count, (count - 1) / 3);
}

Baseline baseline_of(Readings *readings)
{
    size_t count = readings->count;
    if (!count)
        return (Baseline){UNKNOWN, 0};
    int64_t *values = NEW(int64_t, 2 * count);
    int64_t *by_host = values + count;
    size_t hosts = 0;
    VEC_SORT_BY(*readings, host);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && readings->items[end].host == readings->items[first].host; end++)
            values[end] = readings->items[end].value;
        by_host[hosts++] = median(values + first, end - first);
    }
    int64_t third = lower_third(values, count);
    /* In a bell curve these are both one deviation. Slow readings widen only the second, and a few
     * very fast ones only the first. */
    int64_t below = third - select_nth(values, count, (count - 1) / 12);
    int64_t above = select_nth(values, count, count * 2 / 3) - third;
    /* One host can hold nearly all of a stage, so the hosts vote too. */
    Baseline baseline = {min64(third, lower_third(by_host, hosts)), min64(below, above)};
    free(values);
    readings->count = 0;
    return baseline;
}

int64_t baseline_margin(Baseline baseline, double share)
{
    return max64(SPREADS * baseline.spread, rounded(share * (double)baseline.usual));
}
