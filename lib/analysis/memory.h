/* What fills each device: the peak of the framework's allocator, what is held at that peak, and how each step
 * ends. It takes the allocations as they come, and holds only the blocks that are live. Sizes are bytes, and
 * texts are numbers among its own `names`. */
#ifndef ANALYSIS_MEMORY_H
#define ANALYSIS_MEMORY_H

#include "timeline/emit.h"

struct holding {
    int64_t bytes, count;
};

/* The blocks that one operator took at one line. */
struct holder {
    uint32_t op, site;
    struct holding now;

    /* What it held at the peak with this serial number. It is saved at the first change after that peak. */
    struct holding saved;
    uint64_t saved_for;
};

struct memory_step {
    int64_t number, ts;
    int64_t start, end, peak;
};

struct memory_sample {
    int64_t ts, step, allocated, reserved;
};

/* The lowest and the highest of some samples that follow each other. */
struct memory_stretch {
    struct memory_sample low, high;
};

/* One device of one rank. What is not known is NONE. */
struct memory_pool {
    int64_t rank, device;
    struct memory_sample latest;

    struct allocation peak; /* the event that first reached it */
    uint64_t peak_serial;
    int64_t max_reserved;

    void *blocks; /* the live ones, as a tree of search.h */
    MAP(struct holder) holders;
    bool has_blocks; /* allocations came, and not only totals */
    VEC(struct memory_step) steps;

    VEC(struct memory_stretch) curve; /* a few hundred at most */
    int64_t stretch_length, samples_in_last;

    int64_t unmatched_frees;
    bool is_out_of_order; /* so that only the peak can be told */
};

struct rank_memory {
    int64_t capacity;
    id_vec pools; /* their indexes */
};

/* All zero is empty. */
struct memory_use {
    struct intern names;
    MAP(struct memory_pool) pools;
    MAP(struct rank_memory) ranks;
};

/* Takes `source` and `allocation` records and the counters of the totals, and passes over all others. Returns
 * -1 for a faulty one. */
MUST_CHECK int memory_take_record(struct memory_use *memory, struct record *r);
/* The same from a reader's timeline, after its `source` record. */
void memory_take_timeline(struct memory_use *memory, const struct timeline *t, const struct emitting *how);
void memory_free(struct memory_use *memory);

/* Of a device; NONE for the host, and where the profile does not say. */
int64_t pool_capacity(const struct memory_use *memory, const struct memory_pool *pool);
/* What the rank's fullest device has beyond its allocated peak; NONE where the profile does not say. */
int64_t memory_to_spare(const struct memory_use *memory, int64_t rank);

struct live_row {
    uint32_t op, site;
    struct holding held; /* the count is NONE for what was there before the recording */
};

typedef VEC(struct live_row) live_rows;

/* What is held at the peak, the largest first. The rows add up to it, and there are none if they cannot. The
 * caller frees the list. */
live_rows live_at_peak(const struct memory_pool *pool);

#endif
