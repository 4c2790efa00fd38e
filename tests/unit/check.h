/* What the unit and property tests share. Each is a program that stops at its first failure. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <stdio.h>

#include "base/map.h"

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))

/* Seeded, so a failure comes back. */
static inline uint64_t random_bits(void)
{
    static int64_t counter;
    int64_t next = ++counter, mixed = (int64_t)hash_bytes(KEY(next));
    return hash_bytes(KEY(20240229, mixed));
}

static inline int64_t random_below(int64_t limit)
{
    return (int64_t)(random_bits() % (uint64_t)limit);
}

#endif
