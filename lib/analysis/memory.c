#include "analysis/memory.h"

#include <search.h>

#include "base/message.h"
#include "base/sort.h"
#include "timeline/resolve.h"

/* A curve with up to twice as many points is as fine as a plot can show. */
enum { MAX_STRETCHES = 256 };

/* No block is larger, so that sums of them cannot overflow. It is a petabyte. */
#define LARGEST_SIZE (INT64_C(1) << 50)

struct block {
    uint64_t address;
    int64_t size;
    uint32_t holder; /* its index */
};

static int compare_blocks(const void *a, const void *b)
{
    const struct block *left = a, *right = b;
    return (left->address > right->address) - (left->address < right->address);
}

static struct rank_memory *rank_memory_at(struct memory_use *memory, int64_t rank)
{
    size_t known = memory->ranks.n;
    struct rank_memory *own = map_at(&memory->ranks, KEY(rank));
    if (memory->ranks.n > known)
        own->capacity = NONE;
    return own;
}

static struct memory_pool *pool_at(struct memory_use *memory, int64_t rank, int64_t device)
{
    size_t known = memory->pools.n;
    struct memory_pool *pool = map_at(&memory->pools, KEY(rank, device));
    if (memory->pools.n == known)
        return pool;

    *pool = (struct memory_pool){.rank = rank,
                                 .device = device,
                                 .latest = {NONE, NONE, NONE, NONE},
                                 .peak = {.ts = NONE, .step = NONE, .size = NONE, .allocated = NONE},
                                 .max_reserved = NONE,
                                 .stretch_length = 1};
    struct rank_memory *own = rank_memory_at(memory, rank);
    vec_push(&own->pools, (uint32_t)known);
    return pool;
}

static struct holding held_at_peak(const struct memory_pool *pool, const struct holder *holder)
{
    return holder->saved_for == pool->peak_serial ? holder->saved : holder->now;
}

/* A new peak thus costs nothing, however many holders there are. */
static void change_holding(struct memory_pool *pool, struct holder *holder, int64_t bytes, int64_t count)
{
    holder->saved = held_at_peak(pool, holder);
    holder->saved_for = pool->peak_serial;

    holder->now.bytes += bytes;
    holder->now.count += count;
}

/* Returns whether a block had that address. */
static bool release_block(struct memory_pool *pool, uint64_t address)
{
    struct block **found = tfind(&(struct block){.address = address}, &pool->blocks, compare_blocks);
    if (!found)
        return false;

    struct block *block = *found;
    change_holding(pool, &pool->holders.v[block->holder], -block->size, -1);
    tdelete(block, &pool->blocks, compare_blocks);
    xfree(block);
    return true;
}

static void take_block(struct memory_pool *pool, const struct allocation *allocation)
{
    /* A block that is still there was freed on a thread that was not recorded. */
    release_block(pool, allocation->address);

    struct holder *holder = map_at(&pool->holders, KEY(allocation->op, allocation->site));
    holder->op = allocation->op;
    holder->site = allocation->site;
    change_holding(pool, holder, allocation->size, 1);

    struct block *block = xcalloc(1, sizeof *block);
    *block = (struct block){allocation->address, allocation->size, (uint32_t)(holder - pool->holders.v)};
    if (!tsearch(block, &pool->blocks, compare_blocks)) {
        say("out of memory");
        exit(1);
    }
}

static void follow_blocks(struct memory_pool *pool, const struct allocation *allocation)
{
    if (allocation->size == NONE || !allocation->address)
        return;
    pool->has_blocks = true;

    if (allocation->size > 0)
        take_block(pool, allocation);
    else if (allocation->size < 0 && !release_block(pool, allocation->address))
        pool->unmatched_frees++;
}

/* A total may come a moment before the allocation that explains it. */
static void follow_peak(struct memory_pool *pool, const struct allocation *allocation)
{
    bool explains =
        allocation->allocated == pool->peak.allocated && allocation->size > 0 && pool->peak.size == NONE;
    bool is_earlier = allocation->allocated == pool->peak.allocated && allocation->ts < pool->peak.ts;

    if (allocation->allocated > pool->peak.allocated || explains || is_earlier) {
        pool->peak = *allocation;
        pool->peak_serial++;
    }
}

/* The total before an event. */
static int64_t total_before(const struct memory_pool *pool, const struct allocation *allocation)
{
    if (allocation->size != NONE)
        return allocation->allocated - allocation->size;
    return pool->latest.allocated != NONE ? pool->latest.allocated : allocation->allocated;
}

static void follow_step(struct memory_pool *pool, const struct allocation *allocation)
{
    if (allocation->step == NONE)
        return;

    if (!pool->steps.n || vec_last(&pool->steps)->number != allocation->step) {
        int64_t start = total_before(pool, allocation);
        vec_push(&pool->steps,
                 (struct memory_step){
                     .number = allocation->step, .ts = allocation->ts, .start = start, .peak = start});
    }

    struct memory_step *step = vec_last(&pool->steps);
    step->end = allocation->allocated;
    step->peak = MAX(step->peak, allocation->allocated);
}

static void widen(struct memory_stretch *stretch, const struct memory_stretch *later)
{
    if (later->low.allocated <= stretch->low.allocated)
        stretch->low = later->low;
    if (later->high.allocated > stretch->high.allocated)
        stretch->high = later->high;
}

/* When the curve is full, each two stretches become one. */
static void follow_curve(struct memory_pool *pool)
{
    struct memory_stretch sample = {pool->latest, pool->latest};
    if (pool->curve.n && pool->samples_in_last < pool->stretch_length) {
        widen(vec_last(&pool->curve), &sample);
        pool->samples_in_last++;
        return;
    }

    if (pool->curve.n == MAX_STRETCHES) {
        pool->curve.n /= 2;
        pool->stretch_length *= 2;
        for (size_t i = 0; i < pool->curve.n; i++) {
            pool->curve.v[i] = pool->curve.v[2 * i];
            widen(&pool->curve.v[i], &pool->curve.v[2 * i + 1]);
        }
    }

    vec_push(&pool->curve, sample);
    pool->samples_in_last = 1;
}

static void memory_add(struct memory_use *memory, int64_t rank, const struct allocation *allocation)
{
    struct memory_pool *pool = pool_at(memory, rank, allocation->device);
    pool->is_out_of_order |= allocation->ts < pool->latest.ts;
    pool->latest.ts = allocation->ts;
    follow_blocks(pool, allocation);

    if (allocation->reserved != NONE)
        pool->latest.reserved = allocation->reserved;
    pool->max_reserved = MAX(pool->max_reserved, allocation->reserved);

    bool repeats = allocation->size == NONE && allocation->allocated == pool->latest.allocated;
    if (allocation->allocated == NONE || repeats)
        return;

    follow_peak(pool, allocation);
    follow_step(pool, allocation);
    pool->latest.step = allocation->step;
    pool->latest.allocated = allocation->allocated;
    follow_curve(pool);
}

/* Between two recordings, any block may have been freed. */
static void forget_blocks(struct memory_pool *pool)
{
    tdestroy(pool->blocks, xfree);
    pool->blocks = NULL;
    vec_each (holder, &pool->holders)
        change_holding(pool, holder, -holder->now.bytes, -holder->now.count);

    pool->latest = (struct memory_sample){NONE, NONE, NONE, NONE};
}

static int take_source(struct memory_use *memory, struct record *r)
{
    int64_t rank = record_rank(r), capacity = record_int_named(r, "capacity");
    if (record_check(r))
        return -1;

    struct rank_memory *own = rank_memory_at(memory, rank);
    if (capacity > 0)
        own->capacity = capacity;
    vec_each (index, &own->pools)
        forget_blocks(&memory->pools.v[*index]);
    return 0;
}

static void check_size(struct record *r, enum field field, const char *name, int64_t size, int64_t min_size)
{
    if (size != NONE && (size < min_size || size > LARGEST_SIZE))
        record_refuse(r, str_of(name), record_get(r, field), "a size that memory can have");
}

static int take_allocation(struct memory_use *memory, struct record *r)
{
    struct allocation allocation;
    int64_t rank = record_rank(r);
    if (allocation_of(r, &memory->names, &allocation))
        return -1;

    check_size(r, F_size, "size", allocation.size, -LARGEST_SIZE);
    check_size(r, F_allocated, "allocated", allocation.allocated, 0);
    check_size(r, F_reserved, "reserved", allocation.reserved, 0);
    if (record_check(r))
        return -1;

    memory_add(memory, rank, &allocation);
    return 0;
}

static int take_counter(struct memory_use *memory, struct record *r)
{
    struct str name = record_get(r, F_name)->text;
    bool is_allocated = str_is(name, ALLOCATED_COUNTER);
    if (!is_allocated && !str_is(name, RESERVED_COUNTER))
        return 0;

    int64_t rank = record_rank(r), value = record_int(r, F_value), dur;
    struct allocation totals = {.step = record_int(r, F_step),
                                .device = record_int(r, F_device),
                                .size = NONE,
                                .allocated = is_allocated ? value : NONE,
                                .reserved = is_allocated ? NONE : value};
    record_times(r, &totals.ts, &dur);
    check_size(r, F_value, "value", value, 0);
    if (record_check(r))
        return -1;

    memory_add(memory, rank, &totals);
    return 0;
}

int memory_take_record(struct memory_use *memory, struct record *r)
{
    if (record_is(r, "allocation"))
        return take_allocation(memory, r);
    if (record_is(r, "counter"))
        return take_counter(memory, r);
    return record_is(r, "source") ? take_source(memory, r) : 0;
}

static uint32_t own_name(struct memory_use *memory, const struct timeline *t, uint32_t name,
                         struct buf *plain)
{
    plain->n = 0;
    json_unescape(plain, timeline_text(t, name));
    return name_add(&memory->names, buf_str(plain));
}

void memory_take_timeline(struct memory_use *memory, const struct timeline *t, const struct emitting *how)
{
    struct buf plain = {0};

    vec_each (event, &t->memory) {
        struct allocation allocation = timeline_allocation(t, event, how);
        bool is_valid = allocation.allocated <= LARGEST_SIZE &&
                        (allocation.size == NONE || llabs(allocation.size) <= LARGEST_SIZE);
        if (!is_valid || (how->lanes && !how->lanes[event->lane]))
            continue;

        allocation.op = own_name(memory, t, allocation.op, &plain);
        allocation.site = own_name(memory, t, allocation.site, &plain);
        memory_add(memory, how->rank == NONE ? 0 : how->rank, &allocation);
    }
    buf_free(&plain);
}

void memory_free(struct memory_use *memory)
{
    vec_each (pool, &memory->pools) {
        tdestroy(pool->blocks, xfree);
        map_free(&pool->holders);
        vec_free(&pool->steps);
        vec_free(&pool->curve);
    }
    vec_each (rank, &memory->ranks)
        vec_free(&rank->pools);

    map_free(&memory->pools);
    map_free(&memory->ranks);
    intern_free(&memory->names);
}

int64_t pool_capacity(const struct memory_use *memory, const struct memory_pool *pool)
{
    return pool->device == NONE ? NONE : map_find(&memory->ranks, KEY(pool->rank))->capacity;
}

int64_t memory_to_spare(const struct memory_use *memory, int64_t rank)
{
    const struct rank_memory *own = map_find(&memory->ranks, KEY(rank));
    if (!own || own->capacity == NONE)
        return NONE;

    int64_t peak = 0;
    vec_each (index, &own->pools)
        if (memory->pools.v[*index].device != NONE)
            peak = MAX(peak, memory->pools.v[*index].peak.allocated);
    return peak ? MAX(own->capacity - peak, 0) : NONE;
}

SORT_DEFINE(sort_by_bytes, struct live_row, a->held.bytes > b->held.bytes)

live_rows live_at_peak(const struct memory_pool *pool)
{
    live_rows rows = {0};
    if (!pool->has_blocks || pool->is_out_of_order || pool->peak.allocated == NONE)
        return rows;

    int64_t before_recording = pool->peak.allocated;
    vec_each (holder, &pool->holders) {
        struct holding held = held_at_peak(pool, holder);
        if (held.count)
            vec_push(&rows, (struct live_row){holder->op, holder->site, held});
        before_recording -= held.bytes;
    }

    if (before_recording > 0)
        vec_push(&rows, (struct live_row){.held = {before_recording, NONE}});
    if (before_recording < 0)
        vec_free(&rows);

    sort_by_bytes(rows.v, rows.n);
    return rows;
}
