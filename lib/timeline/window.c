#include "timeline/window.h"

#include "base/message.h"

/* In events. */
enum {
    MAX_WINDOW = 8 << 10, /* so many stay in a core's cache between reading and writing them */
    MAX_GAP = 512,        /* copying so many costs about as much as the calls that would spare it */
};

struct spool *timeline_new_spool(size_t item_size, enum budget_share share)
{
    return spool_new(item_size, memory_budget() / share);
}

void timeline_free_spool(struct timeline *t, struct spool *spool)
{
    if (!t->failure && spool_check(spool))
        t->failure = xstrdup(failure());
    spool_free(spool);
}

int timeline_check(const struct timeline *t)
{
    if (t->failure)
        return fail("%s", t->failure);
    if ((t->origin_spool && spool_check(t->origin_spool)) || spool_check(t->memory_spool))
        return -1;
    return scratch_check(&t->file);
}

size_t timeline_max_held(void)
{
    return memory_budget() / LARGE_SHARE / sizeof(struct event) + 1;
}

size_t timeline_count(const struct timeline *t)
{
    return t->stored ? t->stored : t->events.n;
}

static void write_events(struct timeline *t, size_t index, const struct event *events, size_t count)
{
    scratch_write(&t->file, events, count * sizeof *events, index * sizeof *events);
}

static void read_events(struct timeline *t, size_t index, struct event *events, size_t count)
{
    scratch_read(&t->file, events, count * sizeof *events, index * sizeof *events);
}

void timeline_store_lists(struct timeline *t)
{
    vec_each (flow, &t->flows)
        spool_push(flow->kind == FLOW_LAUNCH || flow->kind == FLOW_OPERATOR ? t->work_flows : t->host_flows,
                   flow);
    spool_add(t->memory_spool, t->memory.v, t->memory.n);
    vec_free(&t->flows);
    vec_free(&t->memory);
}

void timeline_store(struct timeline *t)
{
    timeline_store_lists(t);
    if (!t->stored && t->events.n <= timeline_max_held())
        return;

    write_events(t, t->stored, t->events.v, t->events.n);
    t->stored += t->events.n;
    vec_free(&t->events);
}

/* Takes the origins of the work among `count` events from `start` on, until a gap of over `max_gap` events.
 */
static void load_origins(struct timeline *t, size_t start, size_t count, size_t max_gap)
{
    struct indexed_origin item;
    t->origins.n = t->work.n = 0;

    for (size_t last = 0;
         spool_next(t->origin_reader, &item, (int64_t)(start + last + MIN(max_gap, count - 1 - last)));) {
        last = (size_t)item.index - start;
        vec_push(&t->origins, item.origin);
        vec_push(&t->work, (uint32_t)last);
    }
}

static void link_work(struct timeline *t)
{
    for (size_t i = 0; i < t->work.n; i++) {
        t->events.v[t->work.v[i]].link = i;
        t->events.v[t->work.v[i]].flags |= EVENT_LINKED;
    }
}

void timeline_set_origins(struct timeline *t, struct spool *origins)
{
    if (t->stored) {
        t->origin_spool = origins;
        return;
    }

    vec_reserve(&t->origins, spool_count(origins));
    t->origin_reader = spool_open(origins);
    load_origins(t, 0, t->events.n, SIZE_MAX);
    link_work(t);
    spool_close(t->origin_reader);
    t->origin_reader = NULL;
    timeline_free_spool(t, origins);
}

/* Loads the first window that starts at `start` or later. */
static bool load_window(struct timeline *t, size_t start, enum window_cover cover)
{
    t->events.n = t->origins.n = t->work.n = 0;
    if (cover == ONLY_WORK) {
        const struct indexed_origin *next = t->origin_reader ? spool_peek(t->origin_reader) : NULL;
        start = next ? (size_t)next->index : t->stored;
    }

    size_t count = MIN(t->stored - start, MIN(timeline_max_held(), (size_t)MAX_WINDOW));
    if (!count)
        return false;
    if (t->origin_reader)
        load_origins(t, start, count, cover == ONLY_WORK ? MAX_GAP : SIZE_MAX);
    if (cover == ONLY_WORK)
        count = *vec_last(&t->work) + 1;

    vec_reserve(&t->events, count);
    read_events(t, start, t->events.v, count);
    if (t->file.failed_to) {
        t->origins.n = t->work.n = 0;
        return false;
    }

    t->window_start = start;
    t->events.n = count;
    link_work(t);
    return true;
}

bool timeline_first_window(struct timeline *t, enum window_cover cover)
{
    if (!t->stored)
        return true;

    if (t->origin_spool) {
        spool_close(t->origin_reader);
        t->origin_reader = spool_open(t->origin_spool);
    }
    return load_window(t, 0, cover);
}

bool timeline_next_window(struct timeline *t, enum window_cover cover, enum window_access access)
{
    if (!t->stored)
        return false;

    if (access == READ_WRITE)
        write_events(t, t->window_start, t->events.v, t->events.n);
    return load_window(t, t->window_start + t->events.n, cover);
}

struct event timeline_get(struct timeline *t, uint32_t index)
{
    if (!t->stored)
        return t->events.v[index];

    struct event event;
    read_events(t, index, &event, 1);
    return event;
}

void timeline_put(struct timeline *t, uint32_t index, const struct event *event)
{
    if (t->stored)
        write_events(t, index, event, 1);
    else
        t->events.v[index] = *event;
}

void timeline_append_event(struct timeline *t, const struct event *event)
{
    if (t->stored)
        write_events(t, t->stored++, event, 1);
    else
        vec_push(&t->events, *event);
}

event_list timeline_take(struct timeline *t, event_test *test)
{
    event_list taken = {0};
    each_event (event, t, READ_ONLY)
        if (test(t, event))
            vec_push(&taken, *event);
    return taken;
}

void timeline_put_back(struct timeline *t, event_test *test, event_list *taken)
{
    size_t next = 0;
    each_event (event, t, READ_WRITE)
        if (next < taken->n && test(t, event))
            *event = taken->v[next++];
    vec_free(taken);
}
