#include "base/map.h"

enum {
    /* Many sets stay tiny, so slots and blocks start small. Blocks double this many times. */
    FIRST_SLOTS = 16,
    FIRST_BLOCK = 256,
    BLOCK_DOUBLINGS = 10,
    ALIGNMENT = 8,
};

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

/* 16 bytes or more, in two lanes that the processor runs side by side. */
HOT_INLINE uint64_t hash_long(const char *p, size_t n, uint64_t hash)
{
    uint64_t other = 0;

    for (; n > 32; p += 32, n -= 32) {
        hash = mix(load(p, 8), load(p + 8, 8) ^ hash);
        other = mix(load(p + 16, 8) ^ other, load(p + 24, 8));
    }

    if (n > 16)
        other = mix(load(p, 8) ^ other, load(p + 8, 8));
    return mix(load(p + n - 16, 8) ^ other, load(p + n - 8, 8) ^ hash);
}

/* Loads from both ends, which may overlap, cover a short text without a loop. */
HOT_INLINE uint64_t hash_of(struct str bytes)
{
    const char *p = bytes.p;
    size_t n = bytes.n;
    uint64_t hash = n * 0xff51afd7ed558ccdU;

    if (n >= 16)
        return hash_long(p, n, hash);
    if (n >= 8)
        return mix(load(p, 8), load(p + n - 8, 8) ^ hash);
    if (n >= 4)
        return mix(load(p, 4), load(p + n - 4, 4) ^ hash);
    if (n >= 1)
        return mix(load(p, 1) << 16 | load(p + n / 2, 1) << 8 | load(p + n - 1, 1), hash);
    return 0;
}

uint64_t hash_bytes(struct str bytes)
{
    return hash_of(bytes);
}

/* NO_ID for an empty slot. */
HOT_INLINE uint32_t id_in(struct intern_slot slot)
{
    return slot.ordinal - 1;
}

/* As str_equal, but keys of three or four integers need no call either. */
HOT_INLINE bool same_key(struct str a, struct str b)
{
    if (a.n != b.n || a.n <= 16 || a.n > 32)
        return str_equal(a, b);
    return memcmp(a.p, b.p, 16) == 0 && memcmp(a.p + a.n - 16, b.p + a.n - 16, 16) == 0;
}

/* The slot that holds the bytes, or the empty one where they would go. */
HOT_INLINE struct intern_slot *probe(const struct intern *set, struct str bytes, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct intern_slot *slot = &set->slots[at & set->mask];
        if (!slot->ordinal || (slot->hash == hash && same_key(set->items.v[id_in(*slot)], bytes)))
            return slot;
    }
}

static void grow_slots(struct intern *set)
{
    struct intern_slot *old = set->slots;
    size_t old_count = old ? set->mask + 1 : 0;
    size_t count = MAX(old_count * 2, (size_t)FIRST_SLOTS);

    set->slots = xcalloc(count, sizeof *old);
    set->mask = count - 1;

    for (size_t i = 0; i < old_count; i++) {
        if (!old[i].ordinal)
            continue;

        size_t at = old[i].hash;
        while (set->slots[at & set->mask].ordinal)
            at++;
        set->slots[at & set->mask] = old[i];
    }

    xfree(old);
}

/* A copy that stays in place, with a final NUL. */
static struct str keep(struct intern *set, struct str bytes)
{
    size_t size = (bytes.n / ALIGNMENT + 1) * ALIGNMENT;
    if (size > set->free_size) {
        size_t usual = (size_t)FIRST_BLOCK << MIN(set->blocks.n, (size_t)BLOCK_DOUBLINGS);
        set->free_size = MAX(size, usual);
        set->free_at = xrealloc(NULL, set->free_size, 1);
        vec_push(&set->blocks, set->free_at);
    }

    char *copy = set->free_at;
    set->free_at += size;
    set->free_size -= size;

    if (bytes.n)
        memcpy(copy, bytes.p, bytes.n);
    copy[bytes.n] = 0;
    return (struct str){copy, bytes.n};
}

HOT_INLINE uint32_t add_hashed(struct intern *set, struct str bytes, uint32_t hash)
{
    if (unlikely(set->items.n * 2 >= set->mask))
        grow_slots(set);

    struct intern_slot *slot = probe(set, bytes, hash);
    if (unlikely(!slot->ordinal)) {
        struct str copy = keep(set, bytes);
        vec_push(&set->items, copy);
        *slot = (struct intern_slot){.ordinal = (uint32_t)set->items.n, .hash = hash};
    }
    return id_in(*slot);
}

uint32_t intern_add(struct intern *set, struct str bytes)
{
    return add_hashed(set, bytes, (uint32_t)hash_of(bytes));
}

/* The first item with this hash, which is nearly always the one that is looked for; or NO_ID. */
HOT_INLINE uint32_t likely_id(const struct intern *set, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct intern_slot slot = set->slots[at & set->mask];
        if (!slot.ordinal || slot.hash == hash)
            return id_in(slot);
    }
}

/* A lookup misses the cache three times: at the slot, the item and its bytes. Each pass fetches one of those
 * for all texts. */
void intern_add_batch(struct intern *set, const struct str *texts, uint32_t *ids, size_t count)
{
    uint32_t hashes[INTERN_BATCH];
    if (!set->slots)
        grow_slots(set);

    for (size_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)hash_of(texts[i]);
        __builtin_prefetch(&set->slots[hashes[i] & set->mask]);
    }

    for (size_t i = 0; i < count; i++) {
        ids[i] = likely_id(set, hashes[i]);
        if (ids[i] != NO_ID)
            __builtin_prefetch(&set->items.v[ids[i]]);
    }

    for (size_t i = 0; i < count; i++)
        if (ids[i] != NO_ID)
            __builtin_prefetch(set->items.v[ids[i]].p);

    for (size_t i = 0; i < count; i++)
        if (ids[i] == NO_ID || !str_equal(set->items.v[ids[i]], texts[i]))
            ids[i] = add_hashed(set, texts[i], hashes[i]);
}

uint32_t intern_find(const struct intern *set, struct str bytes)
{
    if (!set->slots)
        return NO_ID;
    return id_in(*probe(set, bytes, (uint32_t)hash_of(bytes)));
}

void intern_free(struct intern *set)
{
    vec_each (block, &set->blocks)
        xfree(*block);
    vec_free(&set->blocks);

    vec_free(&set->items);
    xfree(set->slots);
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
