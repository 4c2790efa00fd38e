/* Interning, which gives each distinct run of bytes a small number, and maps built on it. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/str.h"

struct intern_slot {
    uint32_t ordinal; /* its item's, from 1, so that zeroed memory is empty slots */
    uint32_t hash;
};

/* All zero is empty. Numbers count from 0 in order of arrival, so nothing depends on the hash. */
struct intern {
    VEC(struct str) items; /* stay in place, 8-aligned, each with a final NUL */

    /* The memory of the items, and what is left of the last block. */
    VEC(char *) blocks;
    char *free_at;
    size_t free_size;

    struct intern_slot *slots; /* open addressing, at most half full */
    size_t mask;               /* their count, less 1 */
};

#define NO_ID UINT32_MAX

uint64_t hash_bytes(struct str bytes);

/* The number of the bytes, which it copies if they are new. */
uint32_t intern_add(struct intern *set, struct str bytes);
/* The same for up to INTERN_BATCH at once, whose cache misses then overlap. */
enum { INTERN_BATCH = 32 };
void intern_add_batch(struct intern *set, const struct str *texts, uint32_t *ids, size_t count);
/* NO_ID when it was never added. */
uint32_t intern_find(const struct intern *set, struct str bytes);
void intern_free(struct intern *set);

HOT_INLINE struct str intern_text(const struct intern *set, uint32_t id)
{
    return set->items.v[id];
}

/* A set of names, in which number 0 is the empty name and stands for "none". */
HOT_INLINE uint32_t name_add(struct intern *names, struct str text)
{
    if (unlikely(!names->items.n))
        intern_add(names, STR(""));
    return text.n ? intern_add(names, text) : 0;
}

HOT_INLINE struct str name_text(const struct intern *names, uint32_t id)
{
    return id ? names->items.v[id] : STR("");
}

/* A map from bytes to values, which is also a VEC of those values in order of arrival. */
#define MAP(value) \
    struct { \
        value *v; \
        size_t n, cap; \
        struct intern keys; \
    }

/* A key made of integers. */
#define KEY(...) \
    ((struct str){(const char *)(const int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__})})

/* For the macros below. `values` is the address of the map's `v` in the first, and `v` itself in the second.
 */
void *map_slot(struct intern *keys, struct str key, void *values, size_t *n, size_t *cap, size_t size);
void *map_lookup(const struct intern *keys, struct str key, void *values, size_t size);

/* The key's value, all zero at first. The pointer holds until the next new key. */
#define map_at(m, key) \
    ((__typeof__((m)->v))map_slot(&(m)->keys, key, &(m)->v, &(m)->n, &(m)->cap, sizeof *(m)->v))
/* The key's value, or NULL. */
#define map_find(m, key) ((__typeof__((m)->v))map_lookup(&(m)->keys, key, (m)->v, sizeof *(m)->v))
/* The key of a value, as bytes or as the integers given to KEY. Sorting the values ends the map's use as one.
 */
#define map_key(m, value) intern_text(&(m)->keys, (uint32_t)((value) - (m)->v))
#define map_ints(m, value) ((const int64_t *)(const void *)map_key(m, value).p)
#define map_free(m) (intern_free(&(m)->keys), vec_free(m))

#endif
