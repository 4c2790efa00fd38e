/* An external merge sort. Whenever the buffer is full, it is sorted and written as a run. A reader merges the
 * runs, and loads only those that its key has reached: in a trace, few runs overlap in time. */
#include "base/spool.h"

#include "base/scratch.h"
#include "base/sort.h"

/* The bytes that are read or written at once. */
enum { MIN_BLOCK = 4 << 10, MAX_BLOCK = 128 << 10 };

struct entry {
    int64_t key;
    size_t index; /* of an item in the buffer, or of a run */
};

/* Sorted items in the file. */
struct run {
    size_t first, count; /* in items */
    int64_t first_key;
};

struct spool {
    size_t item_size, budget, count;

    char *buffer;
    size_t held, room, max_held; /* in items */
    VEC(struct entry) order;     /* of the buffer; stale unless it has an entry for each item */

    struct scratch file;
    VEC(struct run) runs;
};

/* How far a reader is in one run. */
struct cursor {
    size_t loaded; /* items of the run */
    char *block, *at, *end;
};

struct spool_reader {
    struct spool *spool;
    size_t next; /* in `order`, where the spool has no file */

    size_t block_items;
    struct cursor *cursors; /* by run */
    VEC(struct entry) heap; /* the next key of each run that has items left */
};

SORT_DEFINE(sort_entries, struct entry, a->key < b->key)

static int64_t key_of(const char *item)
{
    int64_t key;
    memcpy(&key, item, sizeof key);
    return key;
}

/* Returns the end of the copy. For so few bytes, this is several times as fast as a call of memcpy. */
HOT_INLINE char *copy_item(char *to, const char *from, size_t size)
{
    enum { WORD = 8, PAIR = 2 * WORD };
    for (size_t i = 0; i + PAIR <= size; i += PAIR)
        memcpy(to + i, from + i, PAIR);
    memcpy(to + size - WORD, from + size - WORD, WORD);
    return to + size;
}

struct spool *spool_new(size_t item_size, size_t budget)
{
    /* An item takes an entry too, and half of one while it is sorted. */
    size_t max_held = budget / (item_size + sizeof(struct entry) * 3 / 2);

    struct spool *s = xcalloc(1, sizeof *s);
    s->item_size = item_size;
    s->budget = budget;
    s->max_held = MAX(max_held, 1U);
    return s;
}

void spool_free(struct spool *s)
{
    if (!s)
        return;

    scratch_close(&s->file);
    xfree(s->buffer);
    vec_free(&s->order);
    vec_free(&s->runs);
    xfree(s);
}

int spool_check(const struct spool *s)
{
    return scratch_check(&s->file);
}

static void sort_buffer(struct spool *s)
{
    if (s->order.n == s->held)
        return;

    vec_reserve(&s->order, s->held);
    for (size_t i = 0; i < s->held; i++)
        s->order.v[i] = (struct entry){key_of(s->buffer + i * s->item_size), i};
    s->order.n = s->held;
    sort_entries(s->order.v, s->order.n);
}

static const char *sorted_item(const struct spool *s, size_t index)
{
    return s->buffer + s->order.v[index].index * s->item_size;
}

/* Copies items of the sorted buffer. */
static void gather(const struct spool *s, char *to, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++)
        to = copy_item(to, sorted_item(s, i), s->item_size);
}

static void write_run(struct spool *s)
{
    size_t first = s->count - s->held;
    sort_buffer(s);
    vec_push(&s->runs, (struct run){first, s->held, s->order.v[0].key});

    size_t block_items = MIN(MAX_BLOCK / s->item_size + 1, s->held);
    char *block = xrealloc(NULL, block_items, s->item_size);
    for (size_t i = 0; i < s->held; i += block_items) {
        size_t count = MIN(block_items, s->held - i);
        gather(s, block, i, count);
        scratch_write(&s->file, block, count * s->item_size, (first + i) * s->item_size);
    }

    xfree(block);
    s->held = s->order.n = 0;
}

void spool_add(struct spool *s, const void *items, size_t count)
{
    if (count == 1 && s->held < s->room) {
        copy_item(s->buffer + s->held++ * s->item_size, items, s->item_size);
        s->count++;
        return;
    }

    for (const char *from = items; count;) {
        if (s->held == s->max_held)
            write_run(s);

        size_t taken = MIN(count, s->max_held - s->held);
        if (s->held + taken > s->room) {
            s->room = MIN(2 * (s->held + taken), s->max_held);
            s->buffer = xrealloc(s->buffer, s->room, s->item_size);
        }

        memcpy(s->buffer + s->held * s->item_size, from, taken * s->item_size);
        s->held += taken;
        s->count += taken;
        from += taken * s->item_size;
        count -= taken;
    }
}

size_t spool_count(const struct spool *s)
{
    return s->count;
}

/* Of equal keys, that of the earlier run was added first. */
static bool comes_before(struct entry a, struct entry b)
{
    return a.key < b.key || (a.key == b.key && a.index < b.index);
}

static void sift_down(struct spool_reader *r, size_t parent)
{
    struct entry *heap = r->heap.v;

    for (size_t child; (child = 2 * parent + 1) < r->heap.n; parent = child) {
        if (child + 1 < r->heap.n && comes_before(heap[child + 1], heap[child]))
            child++;
        if (!comes_before(heap[child], heap[parent]))
            return;

        struct entry lower = heap[child];
        heap[child] = heap[parent];
        heap[parent] = lower;
    }
}

/* Loads the next block of the run whose turn it is, unless it has items at hand. */
static void load_first(struct spool_reader *r)
{
    struct spool *s = r->spool;
    const struct run *run = &s->runs.v[r->heap.v[0].index];
    struct cursor *cursor = &r->cursors[r->heap.v[0].index];
    if (cursor->at != cursor->end)
        return;

    size_t count = MIN(r->block_items, run->count - cursor->loaded);
    if (!cursor->block)
        cursor->block = xrealloc(NULL, count, s->item_size);
    scratch_read(&s->file, cursor->block, count * s->item_size, (run->first + cursor->loaded) * s->item_size);

    cursor->loaded += count;
    cursor->at = cursor->block;
    cursor->end = cursor->block + count * s->item_size;
}

/* Steps over the next item. */
static void advance(struct spool_reader *r)
{
    struct entry *first = r->heap.v;
    struct cursor *cursor = &r->cursors[first->index];
    cursor->at += r->spool->item_size;

    if (cursor->at == cursor->end && cursor->loaded == r->spool->runs.v[first->index].count) {
        xfree(cursor->block);
        cursor->block = NULL;
        *first = r->heap.v[--r->heap.n];
    } else {
        load_first(r);
        first->key = key_of(cursor->at);
    }

    sift_down(r, 0);
    if (r->heap.n)
        load_first(r);
}

static void begin_merge(struct spool_reader *r)
{
    struct spool *s = r->spool;
    if (s->held)
        write_run(s);

    /* The readers' blocks take the place of the buffer. */
    xfree(s->buffer);
    s->buffer = NULL;
    s->room = 0;
    vec_free(&s->order);

    size_t block_size = MIN(MAX(s->budget / s->runs.n, (size_t)MIN_BLOCK), (size_t)MAX_BLOCK);
    r->block_items = block_size / s->item_size + 1;
    r->cursors = xcalloc(s->runs.n, sizeof *r->cursors);

    for (size_t i = 0; i < s->runs.n; i++)
        vec_push(&r->heap, (struct entry){s->runs.v[i].first_key, i});
    for (size_t i = r->heap.n / 2; i--;)
        sift_down(r, i);
    load_first(r);
}

struct spool_reader *spool_open(struct spool *s)
{
    struct spool_reader *r = xcalloc(1, sizeof *r);
    r->spool = s;

    if (s->runs.n)
        begin_merge(r);
    else
        sort_buffer(s);
    return r;
}

void spool_close(struct spool_reader *r)
{
    if (!r)
        return;

    vec_each (entry, &r->heap)
        xfree(r->cursors[entry->index].block);
    xfree(r->cursors);
    vec_free(&r->heap);
    xfree(r);
}

const void *spool_peek(const struct spool_reader *r)
{
    const struct spool *s = r->spool;
    if (!r->cursors)
        return r->next < s->held ? sorted_item(s, r->next) : NULL;
    return r->heap.n && !s->file.failed_to ? r->cursors[r->heap.v[0].index].at : NULL;
}

size_t spool_read(struct spool_reader *r, void *items, size_t max, int64_t last_key)
{
    size_t count = 0;
    char *to = items;

    for (const char *item; count < max && (item = spool_peek(r)) && key_of(item) <= last_key; count++) {
        to = copy_item(to, item, r->spool->item_size);
        if (r->cursors)
            advance(r);
        else
            r->next++;
    }
    return count;
}

bool spool_next_or_close(struct spool_reader **reader, void *item)
{
    if (spool_read(*reader, item, 1, INT64_MAX))
        return true;

    spool_close(*reader);
    *reader = NULL;
    return false;
}
