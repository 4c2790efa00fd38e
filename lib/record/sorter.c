#include "record/sorter.h"

#include <errno.h>
#include <tracepipe/points.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "base/sort.h"

enum {
    RUN_BUFFER = 32 << 10, /* what is read of a run at once */
    SMALLEST_BUDGET =
        4 * RUN_BUFFER,       /* a merge needs two runs, and a run's window may grow to twice its size */
    BLOCKS_IN_BUDGET = 16,    /* so the last block, half used, wastes little of it */
    LARGEST_BLOCK = 16 << 20, /* so a small input under a huge budget stays small */
    KEY_WORDS = 8,            /* of the start of a key, in which its prefix is looked for */
    PREFETCH_ITEMS = 8,       /* sorted items lie all over memory, so they are fetched this far ahead */
    CACHE_LINE = 64,
};

/* An item is this, then its key, then its payload: in memory and in the file alike, and not aligned. */
struct header {
    uint32_t key, payload;
};

struct entry {
    uint64_t prefix; /* the first bytes of the key that vary among the keys */
    const char *item;
};

/* Sorted items, as a range of the temporary file. */
struct run {
    uint64_t start, end;
};

struct sorter {
    size_t budget, block_size, used;
    const char *folder;
    VEC(char *) blocks;
    char *free_at, *free_end;
    VEC(struct entry) entries;
    /* The bits that are set in any key and in all keys, which show the bytes that tell keys apart. */
    uint64_t any[KEY_WORDS], all[KEY_WORDS];
    struct buf file;
    uint64_t written;
    VEC(struct run) runs;
};

HOT_INLINE struct str key_of(const char *item)
{
    struct header header;
    memcpy(&header, item, sizeof header);
    return (struct str){item + sizeof header, header.key};
}

HOT_INLINE struct str payload_of(const char *item)
{
    struct header header;
    memcpy(&header, item, sizeof header);
    return (struct str){item + sizeof header + header.key, header.payload};
}

static void empty(struct sorter *s)
{
    vec_each (block, &s->blocks)
        xfree(*block);
    s->blocks.n = s->entries.n = s->used = 0;
    s->free_at = s->free_end = NULL;

    memset(s->any, 0, sizeof s->any);
    memset(s->all, 0xff, sizeof s->all);
}

struct sorter *sorter_new(size_t budget, const char *folder)
{
    struct sorter *s = xcalloc(1, sizeof *s);
    s->budget = MAX(budget, (size_t)SMALLEST_BUDGET);
    s->block_size = MIN(s->budget / BLOCKS_IN_BUDGET, (size_t)LARGEST_BLOCK);
    s->folder = folder;
    empty(s);
    return s;
}

HOT_INLINE bool entry_before(const struct entry *a, const struct entry *b)
{
    if (a->prefix != b->prefix)
        return a->prefix < b->prefix;
    return str_compare(key_of(a->item), key_of(b->item)) < 0;
}

SORT_DEFINE(sort_entries, struct entry, entry_before(a, b))

/* Keys share most of their bytes, so the first eight that vary nearly always decide, with no look at the
 * item. */
static void sort_in_memory(struct sorter *s)
{
    TP_TASK_SCOPE(SortRun);
    const char *any = (const char *)s->any, *all = (const char *)s->all;
    size_t offsets[sizeof(uint64_t)], count = 0;
    for (size_t i = 0; i < sizeof s->any && count < COUNT_OF(offsets); i++)
        if (any[i] != all[i])
            offsets[count++] = i;

    vec_each (entry, &s->entries) {
        struct str key = key_of(entry->item);
        for (size_t i = 0; i < count; i++) {
            entry->prefix <<= 8;
            if (offsets[i] < key.n)
                entry->prefix |= (unsigned char)key.p[offsets[i]];
        }
    }

    sort_entries(s->entries.v, s->entries.n);
}

static int visit_in_memory(struct sorter *s, sorter_visit *visit, void *context)
{
    sort_in_memory(s);
    for (size_t i = 0; i < s->entries.n; i++) {
        const char *ahead = s->entries.v[MIN(i + PREFETCH_ITEMS, s->entries.n - 1)].item;
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + CACHE_LINE);

        if (visit(context, key_of(s->entries.v[i].item), payload_of(s->entries.v[i].item)))
            return -1;
    }
    return 0;
}

static int write_item(void *context, struct str key, struct str payload)
{
    struct sorter *s = context;
    struct str item = str_between(key.p - sizeof(struct header), payload.p + payload.n);
    buf_add(&s->file, item);
    s->written += item.n;
    return s->file.error ? -1 : 0;
}

/* Notes the run that was written since `start`. Returns `status`, or -1 if the write failed. */
static int end_run(struct sorter *s, uint64_t start, int status)
{
    vec_push(&s->runs, (struct run){start, s->written});
    if (buf_flush(&s->file))
        return fail("%s (a temporary file); TMPDIR or -T names another folder", failure());
    return status;
}

/* Moves all that is in memory to the file, as one run. */
static int spill(struct sorter *s)
{
    if (!s->file.name) {
        int fd = file_scratch(s->folder);
        if (fd < 0)
            return -1;
        s->file = buf_on_file(fd, file_scratch_folder(s->folder), 2 * RUN_BUFFER);
    }

    uint64_t start = s->written;
    int status = end_run(s, start, visit_in_memory(s, write_item, s));
    empty(s);
    return status;
}

static void add_block(struct sorter *s, size_t size)
{
    s->free_at = xrealloc(NULL, size, 1);
    s->free_end = s->free_at + size;
    vec_push(&s->blocks, s->free_at);
}

HOT_INLINE void note_key_bits(struct sorter *s, struct str key)
{
    uint64_t words[KEY_WORDS] = {0};
    memcpy(words, key.p, MIN(key.n, sizeof words));

    for (size_t i = 0; i < KEY_WORDS; i++) {
        s->any[i] |= words[i];
        s->all[i] &= words[i];
    }
}

int sorter_add(struct sorter *s, struct str key, struct str payload)
{
    struct header header = {.key = (uint32_t)key.n, .payload = (uint32_t)payload.n};
    size_t size = sizeof header + key.n + payload.n;
    /* An entry, half of one while sorting, and half of one by which their array may have grown. */
    size_t cost = size + 2 * sizeof(struct entry);

    if (s->used + cost > s->budget && s->entries.n && spill(s))
        return -1;
    if ((size_t)(s->free_end - s->free_at) < size)
        add_block(s, MAX(size, s->block_size));

    vec_push(&s->entries, (struct entry){.item = s->free_at});
    char *to = mempcpy(s->free_at, &header, sizeof header);
    to = mempcpy(to, key.p, key.n);
    s->free_at = mempcpy(to, payload.p, payload.n);
    s->used += cost;

    note_key_bits(s, key);
    return 0;
}

/* A run that is being merged. */
struct cursor {
    struct run left; /* what is still in the file */
    struct buf window;
    size_t at; /* of the current item */
};

/* Reads until the window holds `size` bytes from the current item on. */
static int fill(const struct sorter *s, struct cursor *c, size_t size)
{
    while (c->window.n - c->at < size) {
        if (c->at)
            memmove(c->window.p, c->window.p + c->at, c->window.n - c->at);
        c->window.n -= c->at;
        c->at = 0;

        size_t room = MAX(size, (size_t)RUN_BUFFER) - c->window.n;
        ssize_t got = pread(s->file.fd, buf_reserve(&c->window, room), MIN(room, c->left.end - c->left.start),
                            (off_t)c->left.start);
        if (got <= 0)
            return fail("%s: cannot read a temporary file: %s", s->file.name, strerror(got ? errno : EIO));

        c->window.n += (size_t)got;
        c->left.start += (uint64_t)got;
    }
    return 0;
}

/* Makes the item at the cursor whole. Returns 1, 0 at the run's end, or -1. */
static int load_item(const struct sorter *s, struct cursor *c)
{
    struct header header;
    if (c->at == c->window.n && c->left.start == c->left.end)
        return 0;

    if (fill(s, c, sizeof header))
        return -1;
    memcpy(&header, c->window.p + c->at, sizeof header);
    return fill(s, c, sizeof header + header.key + header.payload) ? -1 : 1;
}

/* Of equal keys, the earlier run's comes first. */
static bool cursor_before(const struct cursor *a, const struct cursor *b)
{
    int order = str_compare(key_of(a->window.p + a->at), key_of(b->window.p + b->at));
    return order ? order < 0 : a->left.end < b->left.end;
}

static void sift_down(struct cursor *heap, size_t count, size_t at)
{
    while (2 * at + 1 < count) {
        size_t child = 2 * at + 1;
        if (child + 1 < count && cursor_before(&heap[child + 1], &heap[child]))
            child++;
        if (!cursor_before(&heap[child], &heap[at]))
            break;

        struct cursor parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
        at = child;
    }
}

/* Visits the items of all cursors in order. A cursor that ends loses its window. */
static int drain(struct sorter *s, struct cursor *heap, size_t count, sorter_visit *visit, void *context)
{
    for (size_t i = count / 2; i--;)
        sift_down(heap, count, i);

    while (count) {
        const char *item = heap->window.p + heap->at;
        struct str key = key_of(item), payload = payload_of(item);
        if (visit(context, key, payload))
            return -1;

        heap->at += sizeof(struct header) + key.n + payload.n;
        int got = load_item(s, heap);
        if (got < 0)
            return -1;
        if (!got) {
            buf_free(&heap->window);
            heap[0] = heap[--count];
            heap[count] = (struct cursor){0};
        }
        sift_down(heap, count, 0);
    }
    return 0;
}

/* No run is empty. */
static int merge(struct sorter *s, const struct run *runs, size_t count, sorter_visit *visit, void *context)
{
    TP_TASK_SCOPE(MergeRuns);
    struct cursor *heap = xcalloc(count, sizeof *heap);
    int status = 0;

    for (size_t i = 0; i < count && !status; i++) {
        heap[i].left = runs[i];
        if (load_item(s, &heap[i]) < 0)
            status = -1;
    }
    if (!status)
        status = drain(s, heap, count, visit, context);

    for (size_t i = 0; i < count; i++)
        buf_free(&heap[i].window);
    xfree(heap);
    return status;
}

/* While there are more runs than the budget has buffers for, neighbours are merged into longer ones. */
static int merge_all(struct sorter *s, sorter_visit *visit, void *context)
{
    size_t most = s->budget / (2 * RUN_BUFFER);
    size_t first = 0; /* of the runs that are not merged yet */

    while (s->runs.n - first > most) {
        size_t end = s->runs.n;
        while (first < end) {
            size_t count = MIN(most, end - first);
            uint64_t start = s->written;
            if (end_run(s, start, merge(s, s->runs.v + first, count, write_item, s)))
                return -1;
            first += count;
        }
    }
    return merge(s, s->runs.v + first, s->runs.n - first, visit, context);
}

int sorter_finish(struct sorter *s, sorter_visit *visit, void *context)
{
    int status;
    if (s->runs.n)
        status = spill(s);
    else
        status = visit_in_memory(s, visit, context);

    /* The merge gets the whole budget. */
    empty(s);
    vec_free(&s->entries);
    if (s->runs.n && !status)
        status = merge_all(s, visit, context);

    if (s->file.name)
        close(s->file.fd);
    buf_free(&s->file);
    vec_free(&s->blocks);
    vec_free(&s->runs);
    xfree(s);
    return status;
}
