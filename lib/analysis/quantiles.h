/* The exact quantiles of many sets of times, which may be more than fit in memory. */
#ifndef ANALYSIS_QUANTILES_H
#define ANALYSIS_QUANTILES_H

#include "base/mem.h"

/* The minimum, the quartiles, p99 and the maximum, in that order. */
enum { QUANTILE_COUNT = 6 };

struct quantile_set {
    int64_t count;
    int64_t at[QUANTILE_COUNT]; /* rounded; from quantiles_finish on, unless `count` is 0 */

    int64_t seen, last; /* of its times, while they pass in order */
    size_t found;
};

/* All zero is empty. The caller numbers the sets from 0. */
struct quantiles {
    VEC(struct quantile_set) sets;
    struct spool *times;
};

/* Adds the set if it is new. The pointer holds until the next new one. */
struct quantile_set *quantiles_set(struct quantiles *q, size_t set);
void quantiles_add(struct quantiles *q, size_t set, int64_t time);
/* Call it once, after the last time. Returns -1 if a temporary file failed. The caller frees `sets`. */
MUST_CHECK int quantiles_finish(struct quantiles *q);

#endif
