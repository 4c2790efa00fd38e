#include "base/map.h"

enum { FIRST_BLOCK = 256, LARGEST_BLOCK_SHIFT = 10 };

HOT_INLINE uint64_t load(const char *p, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, p, size);
    return word;
}

/* Folds the 128-bit product, so that every input bit reaches every output bit. */
HOT_INLINE uint64_t mix(uint64_t a, uint64_t b)
{
    __extension__ unsigned __int128 product =
        (unsigned __int128)(a ^ 0x9e3779b97f4a7c15U) * (b ^ 0xd1b54a32d192ed03U);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t hash_bytes(struct str bytes)
{
    const char *p = bytes.p;
    size_t n = bytes.n;
    uint64_t hash = n * 0xff51afd7ed558ccdU;
    if (n >= 16) {
        uint64_t other = 0;
        for (; n > 32; p += 32, n -= 32) {
            hash = mix(load(p, 8), load(p + 8, 8) ^ hash);
            other = mix(load(p + 16, 8) ^ other, load(p + 24, 8));
        }
        if (n > 16)
            other = mix(load(p, 8) ^ other, load(p + 8, 8));
        return mix(load(p + n - 16, 8) ^ other, load(p + n - 8, 8) ^ hash);
    }
    if (n >= 8)
        return mix(load(p, 8), load(p + n - 8, 8) ^ hash);
    if (n >= 4)
        return mix(load(p, 4), load(p + n - 4, 4) ^ hash);
    return n ? mix(load(p, 1) << 16 | load(p + n / 2, 1) << 8 | load(p + n - 1, 1), hash) : 0;
}

/* The slot that holds the bytes, or the empty one where they would go. */
HOT_INLINE uint64_t *probe(const struct intern *set, struct str bytes, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        uint64_t *slot = &set->slots[at & set->mask];
        if (!*slot || (*slot >> 32 == hash && str_equal(set->items.v[(uint32_t)*slot - 1], bytes)))
            return slot;
    }
}

static void grow_slots(struct intern *set)
{
    size_t old_count = set->slots ? set->mask + 1 : 0;
    uint64_t *old = set->slots;
    set->mask = old_count ? old_count * 2 - 1 : 15;
    set->slots = xcalloc(set->mask + 1, sizeof *old);
    for (size_t i = 0; i < old_count; i++) {
        size_t at = old[i] >> 32;
        while (old[i] && set->slots[at & set->mask])
            at++;
        if (old[i])
            set->slots[at & set->mask] = old[i];
    }
    free(old);
}

static struct str keep(struct intern *set, struct str bytes)
{
    size_t size = (bytes.n + 8) & ~(size_t)7;
    if (size > set->free_size) {
        size_t usual = (size_t)FIRST_BLOCK << LEAST(set->blocks.n, (size_t)LARGEST_BLOCK_SHIFT);
        set->free_size = MOST(size, usual);
        set->free_at = xrealloc(NULL, set->free_size, 1);
        vec_push(&set->blocks, set->free_at);
    }
    char *copy = set->free_at;
    if (bytes.n)
        memcpy(copy, bytes.p, bytes.n);
    copy[bytes.n] = 0;
    set->free_at += size;
    set->free_size -= size;
    return (struct str){copy, bytes.n};
}

HOT_INLINE uint32_t add_hashed(struct intern *set, struct str bytes, uint32_t hash)
{
    if (unlikely(set->items.n * 2 >= set->mask))
        grow_slots(set);
    uint64_t *slot = probe(set, bytes, hash);
    if (unlikely(!*slot)) {
        struct str copy = keep(set, bytes);
        vec_push(&set->items, copy);
        *slot = (uint64_t)hash << 32 | set->items.n;
    }
    return (uint32_t)*slot - 1;
}

uint32_t intern_add(struct intern *set, struct str bytes)
{
    return add_hashed(set, bytes, (uint32_t)hash_bytes(bytes));
}

void intern_add_batch(struct intern *set, const struct str *texts, uint32_t *ids, size_t count)
{
    uint32_t hashes[INTERN_BATCH];
    if (!set->slots)
        grow_slots(set);
    for (size_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)hash_bytes(texts[i]);
        __builtin_prefetch(&set->slots[hashes[i] & set->mask]);
    }
    for (size_t i = 0; i < count; i++) {
        size_t at = hashes[i];
        while (set->slots[at & set->mask] && set->slots[at & set->mask] >> 32 != hashes[i])
            at++;
        if ((ids[i] = (uint32_t)set->slots[at & set->mask]))
            __builtin_prefetch(&set->items.v[ids[i] - 1]);
    }
    for (size_t i = 0; i < count; i++)
        if (ids[i])
            __builtin_prefetch(set->items.v[ids[i] - 1].p);
    for (size_t i = 0; i < count; i++)
        ids[i] = ids[i] && str_equal(set->items.v[ids[i] - 1], texts[i])
                     ? ids[i] - 1
                     : add_hashed(set, texts[i], hashes[i]);
}

uint32_t intern_find(const struct intern *set, struct str bytes)
{
    return set->slots ? (uint32_t)*probe(set, bytes, (uint32_t)hash_bytes(bytes)) - 1 : NO_ID;
}

void intern_free(struct intern *set)
{
    vec_each (block, &set->blocks)
        free(*block);
    vec_free(&set->blocks);
    vec_free(&set->items);
    free(set->slots);
    *set = (struct intern){0};
}

void *map_slot(struct intern *keys, struct str key, void *values, size_t *n, size_t *cap, size_t size)
{
    char *items;
    memcpy(&items, values, sizeof items);
    size_t id = intern_add(keys, key);
    if (id == *n) {
        if (*n == *cap) {
            items = vec_grow(items, cap, *n + 1, size);
            memcpy(values, &items, sizeof items);
        }
        memset(items + (*n)++ * size, 0, size);
    }
    return items + id * size;
}

void *map_lookup(const struct intern *keys, struct str key, void *values, size_t size)
{
    uint32_t id = intern_find(keys, key);
    return id == NO_ID ? NULL : (char *)values + id * size;
}
