/* Intervals that mostly nest, such as the calls of one thread, and the question "which holds this time?". */
#ifndef BASE_NEST_H
#define BASE_NEST_H

#include "base/mem.h"

struct nested {
    int64_t start, end;
    uint32_t item;  /* the caller's own number */
    uint32_t outer; /* 1 + the index of the latest one still open at `start`, or 0 */
};

typedef VEC(struct nested) nest;

static inline void nest_add(nest *set, int64_t start, int64_t length, uint32_t item)
{
    vec_push(set, (struct nested){start, start + length, item, 0});
}

/* Sorts by start, the longer first. */
void nest_sort(nest *set);
/* Sorts, and finds each one's outer. Call it once, before any question. */
void nest_build(nest *set);
/* How many start at `time` or before. */
size_t nest_count_until(const nest *set, int64_t time);
/* The innermost one with start <= time < end, or NULL. */
const struct nested *nest_holder(const nest *set, int64_t time);
/* The next one outward from `inner` that holds `time`, or NULL. */
const struct nested *nest_outer(const nest *set, const struct nested *inner, int64_t time);

/* Visits, in time order, each stretch in which one is the innermost. Each instant belongs to the one that
 * began last. */
typedef void nest_visit(void *context, const struct nested *innermost, int64_t start, int64_t end);
void nest_own_times(const nest *set, nest_visit *visit, void *context);

#endif
