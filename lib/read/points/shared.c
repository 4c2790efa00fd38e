/* Frames, counters and pools, whose events may come from any thread. */
#include <inttypes.h>
#include <math.h>

#include "base/sort.h"
#include "read/points/recording.h"

/* A larger size is damage, and would overflow a pool's sum. */
#define LARGEST_BLOCK (INT64_MAX / 2)

struct block {
    bool held;
    int64_t size;
};

struct domains {
    uint32_t first;
    bool several;
};

struct pairing {
    struct recording *r;
    MAP(size_t) frames;          /* the index of the latest span: by pid, name (or 0 for any) and id */
    MAP(struct block) blocks;    /* by pid, pool and address */
    MAP(uint32_t) takers;        /* the pool that took a block last: by pid, domain and address */
    MAP(struct domains) domains; /* of the counters of one name */
};

static bool is_sample(const struct shared_event *e)
{
    return e->operation == TP_VALUE || (e->operation == TP_REAL_VALUE && isfinite(e->values.real));
}

static void add_sample(struct recording *r, const struct shared_event *e, uint32_t name, struct str digits)
{
    struct event counter = {
        .ts = e->ts, .name = name, .lane = timeline_numbered_lane(&r->timeline, e->pid, NONE)};
    timeline_set_value(&r->timeline, &counter, digits);
    vec_push(&r->timeline.events, counter);
}

static void note_domain(struct pairing *p, const struct point_name *name)
{
    struct domains *known = map_find(&p->domains, KEY(name->text));
    if (!known)
        *map_at(&p->domains, KEY(name->text)) = (struct domains){.first = name->domain};
    else if (known->first != name->domain)
        known->several = true;
}

/* A name that several domains use gets its domain before it. */
static uint32_t counter_name(struct pairing *p, const struct point_name *name)
{
    struct timeline *t = &p->r->timeline;
    if (!name->domain || !map_at(&p->domains, KEY(name->text))->several)
        return name->text;

    char *whole = xprintf("%s::%s", timeline_text(t, name->domain).p, timeline_text(t, name->text).p);
    uint32_t id = name_add(&t->names, str_of(whole));
    xfree(whole);
    return id;
}

static void take_sample(struct pairing *p, const struct shared_event *e)
{
    char digits[NUMBER_SIZE];
    char *end = e->operation == TP_VALUE ? format_int(digits, e->values.integer)
                                         : format_double(digits, e->values.real);
    add_sample(p->r, e, counter_name(p, &e->name), str_between(digits, end));
}

/* The frames of one name have a lane of their own. */
static void begin_frame(struct pairing *p, const struct shared_event *e)
{
    struct timeline *t = &p->r->timeline;
    char pid[NUMBER_SIZE];
    uint32_t lane =
        timeline_lane(t, str_between(pid, format_int(pid, e->pid)), timeline_text(t, e->name.text));
    t->lanes.v[lane].name = e->name.text;

    size_t index = recording_add_span(p->r, &e->name, lane, e->ts, FORM_DROPPED);
    *map_at(&p->frames, KEY(e->pid, e->name.text, (int64_t)e->values.id)) = index;
    *map_at(&p->frames, KEY(e->pid, 0, (int64_t)e->values.id)) = index;
    p->r->unbalanced++;
}

static void end_frame(struct pairing *p, const struct shared_event *e)
{
    const size_t *index = map_find(&p->frames, KEY(e->pid, e->name.text, (int64_t)e->values.id));
    struct event *span = index ? &p->r->timeline.events.v[*index] : NULL;
    if (!span || span->form != FORM_DROPPED) {
        p->r->unbalanced++;
        return;
    }

    recording_end_span(span, e->ts);
    p->r->unbalanced--;
}

static struct pool_use *pool_of(struct recording *r, uint32_t pid, uint32_t name)
{
    struct pool_use *pool = map_at(&r->pools, KEY(pid, name));
    if (pool->counter)
        return pool;

    char *counter = xprintf("%s bytes", timeline_text(&r->timeline, name).p);
    *pool =
        (struct pool_use){.pid = pid, .name = name, .counter = name_add(&r->timeline.names, str_of(counter))};
    xfree(counter);
    return pool;
}

/* Replaces what a pool holds at the event's address. A block that was taken before the recording, or in a
 * pause, is not known, and giving it back changes nothing. */
static void set_block(struct pairing *p, const struct shared_event *e, uint32_t pool_name, struct block now)
{
    struct block *block = map_at(&p->blocks, KEY(e->pid, pool_name, (int64_t)e->values.address));
    struct pool_use *pool = pool_of(p->r, e->pid, pool_name);
    pool->blocks += now.held - block->held;
    pool->bytes += now.size - block->size;
    *block = now;

    char digits[NUMBER_SIZE];
    add_sample(p->r, e, pool->counter, str_between(digits, format_int(digits, pool->bytes)));
}

static void take_block(struct pairing *p, const struct shared_event *e)
{
    if (e->name.domain)
        *map_at(&p->takers, KEY(e->pid, e->name.domain, (int64_t)e->values.address)) = e->name.text;
    set_block(p, e, e->name.text,
              (struct block){.held = true, .size = (int64_t)(e->values.size & LARGEST_BLOCK)});
}

/* In a domain, the function that gives a block back need not be the one that took it. */
static void give_block(struct pairing *p, const struct shared_event *e)
{
    const struct block *own = map_find(&p->blocks, KEY(e->pid, e->name.text, (int64_t)e->values.address));
    const uint32_t *taker = map_find(&p->takers, KEY(e->pid, e->name.domain, (int64_t)e->values.address));

    uint32_t pool = e->name.text;
    if (taker && !(own && own->held))
        pool = *taker;
    set_block(p, e, pool, (struct block){.held = false});
}

static bool comes_before(const struct shared_event *a, const struct shared_event *b)
{
    if (a->ts != b->ts)
        return a->ts < b->ts;
    return a->values.ticks < b->values.ticks;
}

SORT_DEFINE(sort_shared, struct shared_event, comes_before(a, b))

void recording_take_shared(struct recording *r)
{
    struct pairing p = {.r = r};
    sort_shared(r->shared.v, r->shared.n);

    vec_each (e, &r->shared)
        if (is_sample(e))
            note_domain(&p, &e->name);

    vec_each (e, &r->shared) {
        if (e->operation == TP_FRAME_BEGIN)
            begin_frame(&p, e);
        else if (e->operation == TP_FRAME_END)
            end_frame(&p, e);
        else if (e->operation == TP_TAKE)
            take_block(&p, e);
        else if (e->operation == TP_GIVE)
            give_block(&p, e);
        else if (is_sample(e))
            take_sample(&p, e);
    }

    map_free(&p.frames);
    map_free(&p.blocks);
    map_free(&p.takers);
    map_free(&p.domains);
    vec_free(&r->shared);
}
