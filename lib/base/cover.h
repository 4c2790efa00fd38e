/* Intervals of time, and unions of them. */
#ifndef BASE_COVER_H
#define BASE_COVER_H

#include "base/mem.h"

/* Holds t when start <= t < end. */
struct interval {
    int64_t start, end;
};

/* In time order; no two touch. All zero is empty; free it with vec_free. */
typedef VEC(struct interval) cover;

/* Intervals must be added in the order of their starts. */
void cover_add(cover *c, int64_t start, int64_t end);

int64_t cover_length(const cover *c);

/* The index of the first interval that ends after `time`, or the count of intervals. */
size_t cover_search(const cover *c, int64_t time);

/* The length of what lies inside `window`. */
int64_t cover_within(const cover *c, struct interval window);

/* What `a` covers and `b` does not; the caller frees it. */
cover cover_minus(const cover *a, const cover *b);

/* The length of what lies in both; 0 when they are apart. */
static inline int64_t interval_overlap(struct interval a, struct interval b)
{
    int64_t start = MAX(a.start, b.start);
    int64_t end = MIN(a.end, b.end);

    return MAX(end - start, 0);
}

#endif
