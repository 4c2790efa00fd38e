/* Unions of intervals. */
#ifndef ANALYSIS_COVER_H
#define ANALYSIS_COVER_H

#include "base/mem.h"

struct interval {
    int64_t start, end;
};

/* In time order; no two touch. */
typedef VEC(struct interval) cover;

/* Intervals must be added in the order of their starts. */
void cover_add(cover *c, int64_t start, int64_t end);
int64_t cover_length(const cover *c);
/* The place of the first interval that ends after `time`. */
size_t cover_search(const cover *c, int64_t time);
/* The length of what lies inside `window`. */
int64_t cover_within(const cover *c, struct interval window);
/* What `a` covers and `b` does not; the caller frees it. */
cover cover_minus(const cover *a, const cover *b);

static inline int64_t interval_overlap(struct interval a, struct interval b)
{
    return MOST(LEAST(a.end, b.end) - MOST(a.start, b.start), 0);
}

#endif
