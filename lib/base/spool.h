/* Items that go in in any order, and come back in the order of a key, as a rule their time. They stay in
 * memory under a budget, and past it go to one temporary file that has no name. */
#ifndef BASE_SPOOL_H
#define BASE_SPOOL_H

#include "base/mem.h"

struct spool;
struct spool_reader;

/* Every item has `item_size` bytes, a multiple of 8, and begins with its key, an int64_t. The spool and one
 * reader together take about `budget` bytes at most; SIZE_MAX never makes a file. */
struct spool *spool_new(size_t item_size, size_t budget);
/* Does nothing for NULL. Close its readers first. */
void spool_free(struct spool *spool);

/* Copies the items. Not for use while a reader is open. */
void spool_add(struct spool *spool, const void *items, size_t count);
size_t spool_count(const struct spool *spool);

/* -1, with a failure that names the cause, once the temporary file could not be made, written or read. Items
 * are lost then, and readers come to their end early. So ask after reading, before the result is used. */
MUST_CHECK int spool_check(const struct spool *spool);

/* Starts at the lowest key. Items with equal keys come in the order in which they were added, so the order
 * never depends on the budget. A spool may be read many times, also by several readers at once. */
struct spool_reader *spool_open(struct spool *spool);
/* Does nothing for NULL. */
void spool_close(struct spool_reader *reader);

/* Copies a window into `items`: the next items whose keys are at most `last_key`, but no more than `max`.
 * Returns their count. */
size_t spool_read(struct spool_reader *reader, void *items, size_t max, int64_t last_key);
/* The next item, which stays unread, or NULL at the end. It holds until the next spool_read. */
const void *spool_peek(const struct spool_reader *reader);

/* Visits a copy of every item. It must run to its end. */
#define spool_each(type, it, spool) \
    for (struct spool_reader *it##_reader = spool_open(spool); it##_reader;) \
        for (type it; spool_next_or_close(&it##_reader, &(it));)
bool spool_next_or_close(struct spool_reader **reader, void *item);

#endif
