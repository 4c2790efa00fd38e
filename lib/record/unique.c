#include "record/unique.h"

enum {
    COST_OF_ENTRY = 80, /* the bytes that the set takes for an identity, besides its text */
    BUDGET_PARTS = 3,   /* the set and the two sorters */
};

/* Stands before the key and the payload of an item that waits. */
struct waiting {
    uint64_t arrival; /* big-endian, so that its bytes are a key */
    uint64_t key_length;
};

static void add_bytes(struct buf *out, const void *bytes, size_t size)
{
    buf_add(out, (struct str){bytes, size});
}

/* Keeps an item for unique_finish, which finds the first of each identity by sorting. */
static int hold_back(struct unique *u, struct str identity, struct str key, struct str payload)
{
    if (!u->by_identity)
        u->by_identity = sorter_new(u->budget / BUDGET_PARTS, u->folder);

    /* The length in front keeps one identity from being the start of another. */
    u->packed.n = 0;
    add_bytes(&u->packed, &identity.n, sizeof identity.n);
    buf_add(&u->packed, identity);
    size_t split = u->packed.n;

    struct waiting waiting = {.arrival = __builtin_bswap64(u->arrivals++), .key_length = key.n};
    add_bytes(&u->packed, &waiting, sizeof waiting);
    buf_add(&u->packed, key);
    buf_add(&u->packed, payload);

    struct str packed = buf_str(&u->packed);
    return sorter_add(u->by_identity, (struct str){packed.p, split}, str_after(packed, split));
}

int unique_add(struct unique *u, struct str identity, struct str key, struct str payload)
{
    if (intern_find(&u->seen, identity) != NO_ID)
        return 0;
    if (u->used >= u->budget / BUDGET_PARTS)
        return hold_back(u, identity, key, payload);

    u->used += identity.n + COST_OF_ENTRY;
    intern_add(&u->seen, identity);
    return u->visit(u->context, key, payload);
}

static int keep_first(void *context, struct str identity, struct str item)
{
    struct unique *u = context;
    if (str_equal(identity, buf_str(&u->last)))
        return 0;

    u->last.n = 0;
    buf_add(&u->last, identity);
    return sorter_add(u->by_arrival, (struct str){item.p, sizeof(uint64_t)}, item);
}

static int pass_on(void *context, struct str arrival, struct str item)
{
    const struct unique *u = context;
    struct waiting waiting;
    (void)arrival;
    memcpy(&waiting, item.p, sizeof waiting);

    struct str rest = str_after(item, sizeof waiting);
    struct str key = {rest.p, waiting.key_length};
    return u->visit(u->context, key, str_after(rest, key.n));
}

int unique_finish(struct unique *u)
{
    int status = 0;
    intern_free(&u->seen);
    if (u->by_identity) {
        u->by_arrival = sorter_new(u->budget / BUDGET_PARTS, u->folder);
        status = sorter_finish(u->by_identity, keep_first, u);
        if (!status)
            status = sorter_finish(u->by_arrival, pass_on, u);
    }

    buf_free(&u->packed);
    buf_free(&u->last);
    *u = (struct unique){.budget = u->budget, .folder = u->folder, .visit = u->visit, .context = u->context};
    return status;
}
