/* What passes between threads keeps its order, with any number of them. */
#include "base/in_order.h"
#include "base/message.h"
#include "base/relay.h"
#include "base/thread.h"
#include "check.h"

enum { PARTS = 200, NUMBERS = 300000 };

struct parts {
    int prepared[PARTS];
    size_t last_of_thread[PARTS];
    size_t threads, finished, last;
};

static void prepare(void *context, size_t part, size_t thread)
{
    struct parts *p = context;
    CHECK(thread < p->threads && p->last_of_thread[thread] < part);
    p->last_of_thread[thread] = part;
    p->prepared[part]++;
}

static bool finish(void *context, size_t part)
{
    struct parts *p = context;
    CHECK(part == p->finished++);
    CHECK(p->prepared[part] <= (part > 0));
    return part < p->last;
}

static void check_in_order(size_t threads)
{
    struct parts p = {.threads = threads, .last = (size_t)random_below(PARTS)};
    work_in_order(&(struct ordered_work){PARTS, threads, &p, prepare, finish});
    CHECK(p.finished == p.last + 1);

    for (size_t part = p.finished + 2 * threads; part < PARTS; part++)
        CHECK(!p.prepared[part]);
}

static void count_first(void *context)
{
    ((int *)context)[0]++;
}

static void count_second(void *context)
{
    ((int *)context)[1]++;
}

static void count_third(void *context)
{
    ((int *)context)[2]++;
}

static void check_tasks(size_t count)
{
    static thread_task *const tasks[] = {count_first, count_second, count_third};
    int calls[COUNT_OF(tasks)] = {0};
    all_at_once(tasks, count, calls, true);

    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        CHECK(calls[i] == (i < count));
}

struct counting {
    int64_t next, refused;
};

static int take_numbers(void *context, struct buf *text)
{
    struct counting *c = context;
    for (struct str rest = buf_str(text), line; str_split(&rest, "\n", &line) && line.n; c->next++) {
        CHECK(parse_int(line) == c->next);
        if (c->next == c->refused)
            return fail("refused");
    }
    return 0;
}

static void check_relay(int64_t refused)
{
    struct counting c = {.refused = refused};
    struct relay *relay = relay_start(take_numbers, &c);
    for (int64_t i = 0; i < NUMBERS; i++) {
        buf_printf(relay_text(relay), "%lld\n", (long long)i);
        if (!random_below(1000))
            relay_flush(relay);
    }

    fail("nothing");
    CHECK(relay_finish(relay) == (refused < NUMBERS ? -1 : 0));
    CHECK(c.next == refused);
    CHECK(strcmp(failure(), refused < NUMBERS ? "refused" : "nothing") == 0);
}

int main(void)
{
    for (thread_limit = 1; thread_limit <= 4; thread_limit++) {
        for (int round = 0; round < 50; round++)
            check_in_order((size_t)thread_limit);
        for (size_t count = 0; count <= 3; count++)
            check_tasks(count);
        check_relay(NUMBERS);
        check_relay(random_below(NUMBERS));
    }
    return 0;
}
