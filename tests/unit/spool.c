/* A spool gives what a stable sort in memory gives, whatever its budget and its windows. */
#include "base/spool.h"

#include "base/message.h"
#include "base/sort.h"
#include "check.h"

struct item {
    int64_t key;
    uint64_t serial, payload;
};

typedef VEC(struct item) item_list;

SORT_DEFINE(sort_items, struct item, a->key < b->key)

/* Keys that rise, fall back or repeat, as those of a trace do. */
static void add_items(struct spool *spool, item_list *all)
{
    int64_t spread = 1 + random_below(1000), rise = random_below(3);

    for (int64_t batches = random_below(40); batches--;) {
        size_t first = all->n;
        for (int64_t count = 1 + random_below(100); count--;) {
            struct item item = {rise * (int64_t)all->n + random_below(spread) - 500, all->n, random_bits()};
            vec_push(all, item);
        }
        if (batches % 2)
            spool_add(spool, all->v + first, all->n - first);
        for (size_t i = first; batches % 2 == 0 && i < all->n; i++)
            spool_push(spool, &all->v[i]);
    }
}

static void check_windows(struct spool *spool, const item_list *sorted)
{
    enum { MAX_WINDOW = 64 };
    struct item window[MAX_WINDOW];
    struct spool_reader *reader = spool_open(spool);
    size_t done = 0;

    for (const struct item *next; (next = spool_peek(reader));) {
        CHECK(done < sorted->n && next->serial == sorted->v[done].serial);
        int64_t last_key = next->key + random_below(50);
        size_t max = 1 + (size_t)random_below(MAX_WINDOW);

        size_t count = spool_read(reader, window, max, last_key);
        CHECK(count && count <= max && done + count <= sorted->n && window[count - 1].key <= last_key);
        CHECK(memcmp(window, sorted->v + done, count * sizeof *window) == 0);
        done += count;
        CHECK(count == max || done == sorted->n || sorted->v[done].key > last_key);
    }

    CHECK(done == sorted->n && spool_count(spool) == done && spool_check(spool) == 0);
    spool_close(reader);
}

static void check_each(struct spool *spool, const item_list *sorted)
{
    size_t done = 0;
    spool_each (struct item, item, spool) {
        CHECK(done < sorted->n && item.serial == sorted->v[done].serial);
        done++;
    }
    CHECK(done == sorted->n);
}

static void check_order(size_t budget)
{
    struct spool *spool = spool_new(sizeof(struct item), budget);
    item_list all = {0};

    for (int round = 0; round < 2; round++) {
        add_items(spool, &all);
        sort_items(all.v, all.n);
        check_windows(spool, &all);
        check_each(spool, &all);
    }

    spool_free(spool);
    vec_free(&all);
}

/* So many that blocks are sorted by radix. */
static void check_jumbled_keys(size_t budget, int bits)
{
    struct spool *spool = spool_new(sizeof(struct item), budget);
    item_list all = {0};
    for (size_t i = 0; i < 30000; i++) {
        vec_push(&all, (struct item){(int64_t)(random_bits() >> (64 - bits)) ^ -(int64_t)(i % 2), i});
        spool_push(spool, vec_last(&all));
    }

    sort_items(all.v, all.n);
    check_each(spool, &all);
    spool_free(spool);
    vec_free(&all);
}

static void check_missing_folder(void)
{
    struct item items[100] = {0};
    struct spool *spool = spool_new(sizeof *items, sizeof items / 4);
    setenv("TMPDIR", "/dev/null/missing", 1);
    spool_add(spool, items, COUNT_OF(items));

    struct spool_reader *reader = spool_open(spool);
    CHECK(!spool_peek(reader) && spool_check(spool) < 0);
    CHECK(strstr(failure(), "/dev/null/missing: cannot make a temporary file: Not a directory"));

    spool_close(reader);
    spool_free(spool);
}

int main(void)
{
    for (int i = 0; i < 60; i++)
        check_order(i % 4 ? (size_t)1 << random_below(17) : SIZE_MAX);
    for (int bits = 1; bits <= 64; bits += 9)
        check_jumbled_keys(bits % 2 ? SIZE_MAX : 200000, bits);
    check_missing_folder();
    return 0;
}
