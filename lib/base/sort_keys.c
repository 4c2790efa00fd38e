#include "base/sort_keys.h"

#include "base/sort.h"

SORT_DEFINE(sort_by_merging, struct sort_key, a->key < b->key)

/* A merge sort is quick only for keys that are nearly in order. */
static bool is_jumbled(const struct sort_key *keys, size_t count)
{
    enum { MIN_BY_RADIX = 1024, ITEMS_PER_FALL = 32 };
    size_t falls = 0;
    for (size_t i = 1; i < count; i++)
        falls += keys[i].key < keys[i - 1].key;
    return count >= MIN_BY_RADIX && falls > count / ITEMS_PER_FALL;
}

/* Not all keys may be equal. */
static struct sort_key *sort_by_radix(struct sort_key *keys, size_t count)
{
    enum { BITS = 10, DIGITS = 1 << BITS };
    int64_t lowest = keys->key;
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        lowest = MIN(lowest, keys[i].key);
    for (size_t i = 0; i < count; i++)
        differing |= (uint64_t)keys[i].key - (uint64_t)lowest;

    struct sort_key *from = keys, *to = keys + count;
    for (int shift = __builtin_ctzll(differing); shift < 64 && differing >> shift; shift += BITS) {
        uint32_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(((uint64_t)from[i].key - (uint64_t)lowest) >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(((uint64_t)from[i].key - (uint64_t)lowest) >> shift) % DIGITS]++] = from[i];

        struct sort_key *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

struct sort_key *sort_keys(struct sort_key *keys, size_t count)
{
    if (is_jumbled(keys, count))
        return sort_by_radix(keys, count);

    sort_by_merging(keys, count);
    return keys;
}
