/* A set of moments that tells whether a span may hold one. It may err, but only towards yes. */
#ifndef TIMELINE_TIME_FILTER_H
#define TIMELINE_TIME_FILTER_H

#include "base/mem.h"

/* A bit stands for a tick of about a microsecond. The ticks wrap around. */
enum { TICK_SHIFT = 10, MAX_TICKS_TESTED = 56 };

struct time_filter {
    uint8_t *bits; /* the caller frees it */
    uint64_t mask; /* their count, less 1 */
};

/* For about so many moments, in `max_bytes` or a few more. */
static inline struct time_filter time_filter_new(size_t moments, size_t max_bytes)
{
    enum { BYTES_BY_MOMENT = 8 };
    size_t size = BYTES_BY_MOMENT;
    while (size < moments * BYTES_BY_MOMENT && 2 * size <= max_bytes)
        size *= 2;

    /* A span that runs over the end meets ones. */
    uint8_t *bits = xcalloc(size + sizeof(uint64_t), 1);
    memset(bits + size, UINT8_MAX, sizeof(uint64_t));
    return (struct time_filter){bits, 8 * size - 1};
}

static inline void time_filter_add(struct time_filter *filter, int64_t time)
{
    uint64_t tick = (uint64_t)time >> TICK_SHIFT & filter->mask;
    filter->bits[tick / 8] |= (uint8_t)(1 << tick % 8);
}

HOT_INLINE bool time_filter_may_hold(const struct time_filter *filter, int64_t start, int64_t end)
{
    uint64_t first = (uint64_t)start >> TICK_SHIFT, more = ((uint64_t)end >> TICK_SHIFT) - first, word;
    if (more >= MAX_TICKS_TESTED)
        return true;

    first &= filter->mask;
    memcpy(&word, filter->bits + first / 8, sizeof word);
    return word >> first % 8 & ((UINT64_C(2) << more) - 1);
}

#endif
