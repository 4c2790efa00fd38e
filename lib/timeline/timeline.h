/* One profile's events in compact form, between reading the file and writing its records.
 *
 * Texts are numbers among `names`, and are kept as they stand inside a JSON string: they come from JSON and
 * go to JSON, so the fast path neither decodes nor encodes. Times are absolute nanoseconds. */
#ifndef TIMELINE_TIMELINE_H
#define TIMELINE_TIMELINE_H

#include "record/record.h"

enum form { FORM_DROPPED, FORM_SPAN, FORM_TASK, FORM_COUNTER, FORM_BEGIN, FORM_END };

enum { EVENT_ENQUEUE = 1, EVENT_DEQUEUE = 2, EVENT_LINKED = 4, EVENT_LONG_VALUE = 8 };

/* 40 bytes; what varies little between events is shared through `detail`. */
struct event {
    int64_t ts;
    union {
        struct {
            int64_t dur;
            /* The id that ties it to others, or 0. With EVENT_LINKED, its place among `origins`. For a task,
             * 1 + the place of its operator. With EVENT_LONG_VALUE, a counter's value among `names`. */
            uint64_t link;
        };
        char value[16]; /* a counter's digits, padded with NULs */
    };
    uint32_t name, lane, detail;
    uint8_t form, kind, flags;
    uint8_t category; /* the format's own */
};

#define DETAIL_TEXTS(X) \
    X(category) \
    X(stack) X(core) X(group) X(collective) X(transport) X(link_type) X(rdma_type) X(shapes) X(ranks) X(args)
#define DETAIL_MEMBER(name) uint32_t name;

/* `shapes`, `ranks` and `args` are whole JSON values. There is no padding, since its bytes are hashed. */
struct detail {
    int64_t size, step, device, group_size, src_rank, dst_rank, plane;
    DETAIL_TEXTS(DETAIL_MEMBER)
    int32_t master; /* -1 when the source has no such flag */
};
extern const struct detail no_detail;

struct lane {
    uint32_t pid, tid, name;
    int64_t device;
};

struct process {
    uint32_t name, labels;
};

/* One end of an arrow. */
struct flow {
    int64_t ts;
    uint64_t id;
    uint32_t lane;
    bool backward; /* from a forward operator to its backward one; else from a launch to its task */
    bool finish;
};

/* Where a piece of device work came from. */
struct origin {
    int64_t launch, issue, step;
    uint32_t op, site, shapes;
};

/* The communication operator of some tasks. */
struct task_owner {
    uint32_t name, group;
    int64_t iteration, step;
    size_t event; /* 1 + the place of its span, or 0 */
};

struct timeline {
    struct intern names, details;
    VEC(struct event) events;
    MAP(struct lane) lanes;
    MAP(struct process) processes; /* by pid */
    VEC(struct flow) flows;
    VEC(struct origin) origins;
    VEC(struct task_owner) owners;
    MAP(int_vec) groups; /* a communicator's global ranks, by its name */
    struct buf scratch;
};

void timeline_init(struct timeline *t);
void timeline_free(struct timeline *t);

/* Adds plain text to the names. */
uint32_t timeline_name(struct timeline *t, struct str text);
/* Adds plain text as a whole JSON string, for `shapes`. */
uint32_t timeline_quoted(struct timeline *t, struct str text);
/* `pid` and `tid` are escaped already. */
uint32_t timeline_lane(struct timeline *t, struct str pid, struct str tid);
uint32_t timeline_numbered_lane(struct timeline *t, int64_t pid, int64_t tid);
uint32_t timeline_detail(struct timeline *t, const struct detail *detail);
/* `digits` is a JSON number. */
void timeline_set_value(struct timeline *t, struct event *counter, struct str digits);
/* Moves all that was read into `from` to the end of `t`, and frees `from`. For use before linking. */
void timeline_append(struct timeline *t, struct timeline *from);
/* Drops the spans that cannot be true, with a warning that names `path`. */
void timeline_drop_untimed(struct timeline *t, const char *path);

HOT_INLINE struct str timeline_text(const struct timeline *t, uint32_t name)
{
    return intern_text(&t->names, name);
}

HOT_INLINE const struct detail *detail_of(const struct timeline *t, const struct event *event)
{
    return (const void *)intern_text(&t->details, event->detail).p;
}

/* N for the name "ProfilerStep#N", else NONE. */
int64_t step_number(struct str name);

#endif
