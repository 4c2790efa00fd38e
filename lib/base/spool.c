/* An external merge sort. Items fill a block, which is sorted while it is still in the cache. A reader merges
 * the blocks, and begins each only when its first key is reached: in a trace, few blocks overlap in time. */
#include "base/spool.h"

#include "base/scratch.h"
#include "base/sort.h"
#include "base/sort_keys.h"

enum {
    BLOCK_SIZE = 256 << 10,
    FIRST_ROOM = 16, /* items; most spools stay small, so the first block grows */
    /* The bytes that are read from the file at once. */
    MIN_READ = 1 << 10,
    MAX_READ = 64 << 10,
};

/* Sorted items. */
struct block {
    char *items;         /* NULL if they are in the file */
    size_t offset, size; /* in bytes; the first counts those of all earlier blocks */
    int64_t first_key, last_key;
};

struct store {
    struct spool room;
    size_t item_size, budget, block_size;

    char *filling; /* the block that `room` lies in */
    VEC(struct block) blocks;
    size_t size; /* of those */

    /* For sorting a block. */
    VEC(struct sort_key) order;
    char *spare;

    bool is_in_file;
    struct scratch file;
};

/* How far a reader is in one block. */
struct cursor {
    int64_t key; /* of the item `at` */
    size_t block;
    const char *at, *end;
    char *buffer;  /* for a block in the file */
    size_t loaded; /* bytes of the block, up to `end` */
};

struct merge {
    struct spool_reader next; /* lies in the first of `heap` */
    struct store *store;
    size_t read_size;

    VEC(struct sort_key) waiting; /* the blocks that have not begun, the next one last */
    VEC(struct cursor) heap;      /* those that have, and have items left */
};

/* Of equal keys, that of the earlier block was added first. */
HOT_INLINE bool comes_before(struct sort_key a, struct sort_key b)
{
    return a.key < b.key || (a.key == b.key && a.index < b.index);
}

SORT_DEFINE(sort_next_last, struct sort_key, comes_before(*b, *a))

/* Returns the end of the copy. For so few bytes, this is several times as fast as a call of memcpy. */
HOT_INLINE char *copy_item(char *to, const char *from, size_t size)
{
    enum { WORD = 8, PAIR = 2 * WORD };
    for (size_t i = 0; i + PAIR <= size; i += PAIR)
        memcpy(to + i, from + i, PAIR);
    memcpy(to + size - WORD, from + size - WORD, WORD);
    return to + size;
}

/* Rounds down to whole items, but to one at least. */
static size_t in_whole_items(const struct store *s, size_t size)
{
    return MAX(size - size % s->item_size, s->item_size);
}

struct spool *spool_new(size_t item_size, size_t budget)
{
    struct store *s = xcalloc(1, sizeof *s);
    s->item_size = item_size;
    s->budget = budget;
    /* Sorting a block takes about twice as much again. */
    s->block_size = in_whole_items(s, MIN(budget / 3, (size_t)BLOCK_SIZE));
    return &s->room;
}

static void free_buffers(struct store *s)
{
    xfree(s->filling);
    xfree(s->spare);
    vec_free(&s->order);
    s->filling = s->spare = s->room.at = s->room.end = NULL;
}

void spool_free(struct spool *spool)
{
    struct store *s = (struct store *)spool;
    if (!s)
        return;

    scratch_close(&s->file);
    free_buffers(s);
    vec_each (block, &s->blocks)
        xfree(block->items);
    vec_free(&s->blocks);
    xfree(s);
}

int spool_check(const struct spool *spool)
{
    return scratch_check(&((const struct store *)spool)->file);
}

static size_t filled_size(const struct store *s)
{
    return s->filling ? (size_t)(s->room.at - s->filling) : 0;
}

size_t spool_count(const struct spool *spool)
{
    const struct store *s = (const struct store *)spool;
    return (s->size + filled_size(s)) / s->item_size;
}

static bool is_in_order(const char *items, size_t size, size_t item_size)
{
    for (size_t at = item_size; at < size; at += item_size)
        if (spool_key_of(items + at) < spool_key_of(items + at - item_size))
            return false;
    return true;
}

/* Sorts the first `size` bytes of `filling`, which may move. */
static void sort_filling(struct store *s, size_t size)
{
    size_t item_size = s->item_size, count = size / item_size;
    char *items = s->filling;
    if (is_in_order(items, size, item_size))
        return;

    vec_reserve(&s->order, 2 * count);
    struct sort_key *order = s->order.v;
    for (size_t i = 0; i < count; i++)
        order[i] = (struct sort_key){spool_key_of(items + i * item_size), i};
    order = sort_keys(order, count);

    char *to = s->filling = s->spare ? s->spare : xrealloc(NULL, size, 1);
    for (size_t i = 0; i < count; i++)
        to = copy_item(to, items + order[i].index * item_size, item_size);
    s->spare = items;
}

static void move_to_file(struct store *s)
{
    vec_each (block, &s->blocks) {
        scratch_write(&s->file, block->items, block->size, block->offset);
        xfree(block->items);
        block->items = NULL;
    }
    s->is_in_file = true;
}

/* Makes a block of what has been filled. `filling` stays only if that goes to the file. */
static void close_block(struct store *s)
{
    size_t size = filled_size(s);
    sort_filling(s, size);
    struct block block = {.offset = s->size,
                          .size = size,
                          .first_key = spool_key_of(s->filling),
                          .last_key = spool_key_of(s->filling + size - s->item_size)};

    s->size += size;
    if (!s->is_in_file && s->size > s->budget)
        move_to_file(s);

    if (s->is_in_file) {
        scratch_write(&s->file, s->filling, size, block.offset);
    } else {
        block.items = s->filling;
        s->filling = NULL;
    }
    vec_push(&s->blocks, block);
}

void spool_make_room(struct spool *spool)
{
    struct store *s = (struct store *)spool;
    size_t filled = filled_size(s), size = MIN(MAX(4 * filled, FIRST_ROOM * s->item_size), s->block_size);
    if (filled == s->block_size) {
        close_block(s);
        filled = 0;
    }

    s->filling = xrealloc(s->filling, size, 1);
    s->room = (struct spool){s->filling + filled, s->filling + size};
}

void spool_add(struct spool *spool, const void *items, size_t count)
{
    size_t item_size = ((struct store *)spool)->item_size;
    if (count == 1) {
        copy_item(spool_room(spool, item_size), items, item_size);
        return;
    }

    for (size_t done = 0, size = count * item_size; done < size;) {
        if (spool->at == spool->end)
            spool_make_room(spool);

        size_t taken = MIN(size - done, (size_t)(spool->end - spool->at));
        spool->at = mempcpy(spool->at, (const char *)items + done, taken);
        done += taken;
    }
}

HOT_INLINE struct sort_key next_of(const struct cursor *cursor)
{
    return (struct sort_key){cursor->key, cursor->block};
}

/* Moves the heap's first cursor down to where it belongs. */
HOT_INLINE void sift_down(struct merge *m)
{
    struct cursor *heap = m->heap.v, moved = heap[0];
    size_t parent = 0;

    for (size_t child; (child = 2 * parent + 1) < m->heap.n; parent = child) {
        child += child + 1 < m->heap.n && comes_before(next_of(&heap[child + 1]), next_of(&heap[child]));
        if (!comes_before(next_of(&heap[child]), next_of(&moved)))
            break;
        heap[parent] = heap[child];
    }
    heap[parent] = moved;
}

/* Gives a cursor the next items of its block. Returns false if there are none. */
static bool load(struct merge *m, struct cursor *cursor)
{
    const struct block *block = &m->store->blocks.v[cursor->block];
    size_t size = block->size - cursor->loaded;
    if (!size)
        return false;

    cursor->at = block->items;
    if (!block->items) {
        size = MIN(size, m->read_size);
        if (!cursor->buffer)
            cursor->buffer = xrealloc(NULL, size, 1);
        scratch_read(&m->store->file, cursor->buffer, size, block->offset + cursor->loaded);
        cursor->at = cursor->buffer;
    }

    cursor->end = cursor->at + size;
    cursor->loaded += size;
    return true;
}

/* The next block that waits comes before all in the heap. */
static void begin_block(struct merge *m)
{
    struct sort_key first = m->waiting.v[--m->waiting.n];
    struct cursor cursor = {.key = first.key, .block = first.index};
    load(m, &cursor);

    vec_push(&m->heap, cursor);
    for (size_t child = m->heap.n - 1; child; child = (child - 1) / 2)
        m->heap.v[child] = m->heap.v[(child - 1) / 2];
    m->heap.v[0] = cursor;
}

/* Steps over the items that were handed out. */
HOT_INLINE void advance(struct merge *m)
{
    struct cursor *first = m->heap.v;
    first->at = m->next.end;

    if (first->at != first->end || load(m, first)) {
        first->key = spool_key_of(first->at);
    } else {
        xfree(first->buffer);
        *first = m->heap.v[--m->heap.n];
    }
    sift_down(m);
}

/* The end of the first cursor's items that come before those of all other blocks. */
HOT_INLINE const char *end_of_turn(const struct merge *m)
{
    const struct cursor *first = m->heap.v;
    struct sort_key rival = m->waiting.n ? *vec_last(&m->waiting) : (struct sort_key){INT64_MAX, SIZE_MAX};
    for (size_t child = 1; child < MIN(m->heap.n, 3U); child++)
        if (comes_before(next_of(&first[child]), rival))
            rival = next_of(&first[child]);

    /* The rival comes after the cursor's first item, so this is not below that one's key. */
    int64_t last_key = rival.key - (rival.index < first->block);
    size_t item_size = m->store->item_size;
    if (spool_key_of(first->end - item_size) <= last_key)
        return first->end;

    const char *end = first->at + item_size;
    while (spool_key_of(end) <= last_key)
        end += item_size;
    return end;
}

void spool_find_next(struct spool_reader *reader)
{
    struct merge *m = (struct merge *)reader;
    if (m->heap.n)
        advance(m);
    if (m->waiting.n && (!m->heap.n || comes_before(*vec_last(&m->waiting), next_of(m->heap.v))))
        begin_block(m);

    if (m->heap.n && !m->store->file.failed_to)
        *reader = (struct spool_reader){m->heap.v->at, end_of_turn(m)};
    else
        *reader = (struct spool_reader){0};
}

/* The most blocks that a reader is in at once. */
static size_t max_overlap(const struct merge *m)
{
    int_vec ends = {0};
    vec_each (block, &m->store->blocks)
        vec_push(&ends, block->last_key);
    sort_ints(ends.v, ends.n);

    size_t most = 1, ended = 0;
    for (size_t begun = 1; begun <= ends.n; begun++) {
        while (ends.v[ended] < m->waiting.v[ends.n - begun].key)
            ended++;
        most = MAX(most, begun - ended);
    }

    vec_free(&ends);
    return most;
}

struct spool_reader *spool_open(struct spool *spool)
{
    struct store *s = (struct store *)spool;
    if (s->filling) {
        close_block(s);
        free_buffers(s);
    }

    struct merge *m = xcalloc(1, sizeof *m);
    m->store = s;
    for (size_t i = s->blocks.n; i--;)
        vec_push(&m->waiting, (struct sort_key){s->blocks.v[i].first_key, i});
    sort_next_last(m->waiting.v, m->waiting.n);

    size_t share = s->is_in_file ? s->budget / max_overlap(m) : 0;
    m->read_size = in_whole_items(s, MIN(MAX(share, (size_t)MIN_READ), (size_t)MAX_READ));
    spool_find_next(&m->next);
    return &m->next;
}

void spool_close(struct spool_reader *reader)
{
    struct merge *m = (struct merge *)reader;
    if (!m)
        return;

    vec_each (cursor, &m->heap)
        xfree(cursor->buffer);
    vec_free(&m->heap);
    vec_free(&m->waiting);
    xfree(m);
}

size_t spool_read(struct spool_reader *reader, void *items, size_t max, int64_t last_key)
{
    size_t item_size = ((struct merge *)reader)->store->item_size, count = 0;

    for (char *to = items; count < max && reader->at && spool_key_of(reader->at) <= last_key; count++) {
        to = copy_item(to, reader->at, item_size);
        spool_skip(reader, item_size);
    }
    return count;
}
