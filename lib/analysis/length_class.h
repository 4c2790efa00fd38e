/* Spans are counted by classes of length, which saves sorting them: eight classes to each doubling. */
#ifndef ANALYSIS_LENGTH_CLASS_H
#define ANALYSIS_LENGTH_CLASS_H

#include "base/number.h"

enum { CLASS_BITS = 3, LENGTH_CLASSES = 64 << CLASS_BITS };

static inline size_t length_class(int64_t dur)
{
    if (dur < 1 << CLASS_BITS)
        return (size_t)MAX(dur, 0);

    int shift = 63 - __builtin_clzll((uint64_t)dur) - CLASS_BITS;
    return ((size_t)shift << CLASS_BITS) + (size_t)(dur >> shift);
}

/* The inverse of length_class. */
static inline int64_t shortest_in_class(size_t class)
{
    size_t per_doubling = 1 << CLASS_BITS;
    if (class < per_doubling)
        return (int64_t) class;
    return (int64_t)((per_doubling + class % per_doubling) << (class / per_doubling - 1));
}

/* A length that no more than `allowed` of the counted spans reach. */
static inline int64_t shortest_allowed(const size_t by_class[LENGTH_CLASSES], size_t allowed)
{
    size_t class = length_class(INT64_MAX);
    for (; class && by_class[class - 1] <= allowed; class --)
        allowed -= by_class[class - 1];
    return shortest_in_class(class);
}

#endif
