/* Arrays that are spilled, under a small budget, hold what plain ones do. */
#include "base/spill.h"

#include <sys/resource.h>

#include "base/sort.h"
#include "base/thread.h"
#include "check.h"

enum { BUDGET = 8 << 20, ITEMS = 6 << 20 };

static int64_t item_at(size_t place)
{
    return (int64_t)(place * 2654435761U % ITEMS);
}

static void check_part(void *items, size_t from, size_t to, size_t part)
{
    (void)part;
    for (size_t i = from; i < to; i++)
        CHECK(((const int64_t *)items)[i] == item_at(i));
}

static void check_growing(void)
{
    int_vec first = {0}, second = {0};
    for (size_t i = 0; i < ITEMS; i++) {
        vec_push(&first, item_at(i));
        vec_push(&second, item_at(i));
    }
    CHECK(spill_holds(first.v) && spill_holds(second.v));

    thread_limit = 3;
    in_parallel(first.n, check_part, first.v);

    /* The factor shares no divisor with the count, so each number comes once. */
    sort_ints(second.v, second.n);
    for (size_t i = 0; i < ITEMS; i++)
        CHECK(second.v[i] == (int64_t)i);

    vec_free(&first);
    vec_free(&second);
}

static void check_place_is_clean_again(void)
{
    for (int round = 0; round < 2; round++) {
        int64_t *items = xcalloc(ITEMS, sizeof *items);
        for (size_t i = 0; i < ITEMS; i += 100) {
            CHECK(items[i] == 0);
            items[i] = 1;
        }
        xfree(items);
    }
}

static void check_bytes_stay_in_memory(void)
{
    char *bytes = xcalloc((size_t)2 * BUDGET, 1);
    CHECK(!spill_holds(bytes));
    xfree(bytes);
}

int main(void)
{
    memory_set_budget(BUDGET);
    check_growing();
    check_place_is_clean_again();
    check_bytes_stay_in_memory();

    /* The sanitizers need much of their own. */
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    CHECK(getenv("SANITIZED") || usage.ru_maxrss * 1024 < ITEMS * (long)sizeof(int64_t));
    return 0;
}
