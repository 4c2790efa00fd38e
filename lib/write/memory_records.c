#include "write/memory_records.h"

#include "base/sort.h"
#include "record/put.h"

static void begin(struct buf *out, const char *type, const struct memory_pool *pool)
{
    put_begin(out, type, pool->rank);
    put_int(out, "device", pool->device);
}

static void put_peak(struct buf *out, const struct memory_use *memory, const struct memory_pool *pool)
{
    int64_t capacity = pool_capacity(memory, pool), taken = MAX(pool->peak.allocated, pool->max_reserved);

    begin(out, "memory_peak", pool);
    put_int(out, "allocated", pool->peak.allocated);
    put_int(out, "reserved", pool->max_reserved);
    put_int(out, "capacity", capacity);
    put_ratio(out, "of_capacity", (double)taken, (double)MAX(capacity, 0));

    put_int(out, "ts", pool->peak.ts);
    put_int(out, "step", pool->peak.step);
    put_name(out, "op", &memory->names, pool->peak.op);
    put_name(out, "site", &memory->names, pool->peak.site);
    put_end(out);
}

static void put_live(struct buf *out, const struct memory_use *memory, const struct memory_pool *pool)
{
    live_rows rows = live_at_peak(pool);
    vec_each (row, &rows) {
        begin(out, "memory_live", pool);
        put_int(out, "bytes", row->held.bytes);
        put_int(out, "count", row->held.count);
        put_bool(out, "before_recording", row->held.count == NONE);
        put_name(out, "op", &memory->names, row->op);
        put_name(out, "site", &memory->names, row->site);
        put_end(out);
    }
    vec_free(&rows);
}

static void put_steps(struct buf *out, const struct memory_pool *pool)
{
    vec_each (step, &pool->steps) {
        begin(out, "memory_step", pool);
        put_int(out, "step", step->number);
        put_int(out, "ts", step->ts);
        put_int(out, "peak", step->peak);
        put_int(out, "start", step->start);
        put_int(out, "end", step->end);
        put_int(out, "growth", step->end - step->start);
        put_end(out);
    }
}

static void put_counter(struct buf *out, const struct memory_pool *pool, const char *name,
                        const struct memory_sample *sample, int64_t value)
{
    put_begin(out, "counter", pool->rank);
    put_text(out, "name", name);
    put_int(out, "ts", sample->ts);
    put_int(out, "value", value);
    put_int(out, "device", pool->device);
    put_int(out, "step", sample->step);
    put_end(out);
}

/* Writes only what has changed since the sample that was `written` last. */
static void put_sample(struct buf *out, const struct memory_pool *pool, const struct memory_sample *sample,
                       struct memory_sample *written)
{
    if (sample->allocated != written->allocated && sample->allocated != NONE)
        put_counter(out, pool, ALLOCATED_COUNTER, sample, sample->allocated);
    if (sample->reserved != written->reserved && sample->reserved != NONE)
        put_counter(out, pool, RESERVED_COUNTER, sample, sample->reserved);
    *written = *sample;
}

static void put_curve(struct buf *out, const struct memory_pool *pool)
{
    struct memory_sample written = {NONE, NONE, NONE, NONE};
    vec_each (stretch, &pool->curve) {
        bool rises = stretch->low.ts <= stretch->high.ts;
        put_sample(out, pool, rises ? &stretch->low : &stretch->high, &written);
        put_sample(out, pool, rises ? &stretch->high : &stretch->low, &written);
    }
    put_sample(out, pool, &pool->latest, &written);
}

static bool pool_before(const struct memory_pool *a, const struct memory_pool *b)
{
    if (a->rank != b->rank)
        return a->rank < b->rank;
    return a->device != NONE && (b->device == NONE || a->device < b->device);
}

SORT_DEFINE(sort_pools, const struct memory_pool *, pool_before(*a, *b))

bool memory_write(const struct memory_use *memory, unsigned with, struct buf *out)
{
    VEC(const struct memory_pool *) order = {0};
    vec_each (pool, &memory->pools)
        if (pool->peak.allocated != NONE)
            vec_push(&order, pool);
    sort_pools(order.v, order.n);

    vec_each (pool, &order) {
        put_peak(out, memory, *pool);
        if ((*pool)->is_out_of_order)
            continue;

        if (with & WITH_LIVE)
            put_live(out, memory, *pool);
        put_steps(out, *pool);
        if (with & WITH_CURVE)
            put_curve(out, *pool);
    }

    bool found = order.n > 0;
    vec_free(&order);
    return found;
}
