#include "record/unique.h"

enum { COST_OF_ENTRY = 80 };

/* Stands before the key and the payload of an item that waits. */
struct waiting {
    uint64_t arrival; /* big-endian, so that its bytes are a key */
    uint64_t key_length;
};

static void add_bytes(struct buf *out, const void *bytes, size_t size)
{
    buf_add(out, (struct str){bytes, size});
}

int unique_add(struct unique *u, struct str identity, struct str key, struct str payload)
{
    if (intern_find(&u->seen, identity) != NO_ID)
        return 0;
    if (u->used < u->budget / 3) {
        u->used += identity.n + COST_OF_ENTRY;
        intern_add(&u->seen, identity);
        return u->visit(u->context, key, payload);
    }
    if (!u->by_identity)
        u->by_identity = sorter_new(u->budget / 3, u->folder);
    /* The length in front keeps one identity from being the start of another. */
    u->packed.n = 0;
    add_bytes(&u->packed, &identity.n, sizeof identity.n);
    buf_add(&u->packed, identity);
    size_t split = u->packed.n;
    add_bytes(&u->packed, &(struct waiting){__builtin_bswap64(u->arrivals++), key.n}, sizeof(struct waiting));
    buf_add(&u->packed, key);
    buf_add(&u->packed, payload);
    struct str packed = buf_str(&u->packed);
    return sorter_add(u->by_identity, (struct str){packed.p, split}, str_after(packed, split));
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
    return u->visit(u->context, (struct str){item.p + sizeof waiting, waiting.key_length},
                    str_after(item, sizeof waiting + waiting.key_length));
}

int unique_finish(struct unique *u)
{
    int status = 0;
    intern_free(&u->seen);
    if (u->by_identity) {
        u->by_arrival = sorter_new(u->budget / 3, u->folder);
        status = sorter_finish(u->by_identity, keep_first, u) ? -1 : sorter_finish(u->by_arrival, pass_on, u);
    }
    buf_free(&u->packed);
    buf_free(&u->last);
    *u = (struct unique){u->budget, u->folder, u->visit, u->context};
    return status;
}
