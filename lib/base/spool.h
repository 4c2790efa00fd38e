/* Items that go in in any order, and come back in the order of a key, as a rule their time. They stay in
 * memory under a budget, and past it go to one temporary file that has no name. */
#ifndef BASE_SPOOL_H
#define BASE_SPOOL_H

#include "base/mem.h"

/* These are only what the inline functions below need. spool.c has the rest. */
struct spool {
    char *at, *end; /* the room in the block that is being filled */
};

struct spool_reader {
    const char *at, *end; /* the next items, which follow each other; `at` is NULL after the last */
};

/* Every item has `item_size` bytes, a multiple of 8, and begins with its key, an int64_t. The spool and one
 * reader together take about `budget` bytes at most; SIZE_MAX never makes a file. */
struct spool *spool_new(size_t item_size, size_t budget);
/* Does nothing for NULL. Close its readers first. */
void spool_free(struct spool *spool);

/* Copies the items. Not for use while a reader is open. */
void spool_add(struct spool *spool, const void *items, size_t count);
/* The same for one item, and faster. It is given by a pointer of its own type. */
#define spool_push(spool, ...) \
    memcpy(spool_room(spool, sizeof *(__VA_ARGS__)), __VA_ARGS__, sizeof *(__VA_ARGS__))
size_t spool_count(const struct spool *spool);

/* -1, with a failure that names the cause, once the temporary file could not be made, written or read. Items
 * are lost then, and readers come to their end early. So ask after reading, before the result is used. */
MUST_CHECK int spool_check(const struct spool *spool);

/* Starts at the lowest key. Items with equal keys come in the order in which they were added, so the order
 * never depends on the budget. A spool may be read many times, also by several readers at once; once it has
 * been opened, they may be on several threads. */
struct spool_reader *spool_open(struct spool *spool);
/* Does nothing for NULL. */
void spool_close(struct spool_reader *reader);

/* Copies a window into `items`: the next items whose keys are at most `last_key`, but no more than `max`.
 * Returns their count. */
size_t spool_read(struct spool_reader *reader, void *items, size_t max, int64_t last_key);
/* The same for one item, as spool_push. Returns whether there was one. */
#define spool_next(reader, item, last_key) spool_next_sized(reader, item, sizeof *(item), last_key)

/* The next item, which stays unread, or NULL at the end. It holds until that is read. */
HOT_INLINE const void *spool_peek(const struct spool_reader *reader)
{
    return reader->at;
}

/* Visits a copy of every item. It must run to its end. */
#define spool_each(type, it, spool) \
    for (struct spool_reader *it##_reader = spool_open(spool); it##_reader; \
         spool_close(it##_reader), it##_reader = NULL) \
        for (type it; spool_next(it##_reader, &(it), INT64_MAX);)

/* For the functions below. */
void spool_make_room(struct spool *spool);
void spool_find_next(struct spool_reader *reader);

HOT_INLINE int64_t spool_key_of(const void *item)
{
    int64_t key;
    memcpy(&key, item, sizeof key);
    return key;
}

/* Adds an item for the caller to fill in. `size` is the spool's `item_size`. */
HOT_INLINE void *spool_room(struct spool *spool, size_t size)
{
    if (unlikely(spool->at == spool->end))
        spool_make_room(spool);

    spool->at += size;
    return spool->at - size;
}

/* Steps over the item that spool_peek gives. */
HOT_INLINE void spool_skip(struct spool_reader *reader, size_t size)
{
    reader->at += size;
    if (reader->at == reader->end)
        spool_find_next(reader);
}

HOT_INLINE bool spool_next_sized(struct spool_reader *reader, void *item, size_t size, int64_t last_key)
{
    if (!reader->at || spool_key_of(reader->at) > last_key)
        return false;

    memcpy(item, reader->at, size);
    spool_skip(reader, size);
    return true;
}

#endif
