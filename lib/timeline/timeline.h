/* One profile's events in compact form, between reading the file and writing its records. window.h says how
 * to go through them.
 *
 * Texts are numbers among `names`, and are kept as they stand inside a JSON string: they come from JSON and
 * go to JSON, so the fast path neither decodes nor encodes. Times are absolute nanoseconds. */
#ifndef TIMELINE_TIMELINE_H
#define TIMELINE_TIMELINE_H

#include "base/nest.h"
#include "base/scratch.h"
#include "base/spool.h"
#include "record/span.h"

enum form { FORM_DROPPED, FORM_SPAN, FORM_TASK, FORM_COUNTER, FORM_BEGIN, FORM_END };

enum {
    EVENT_ENQUEUE = 1,
    EVENT_DEQUEUE = 2,
    EVENT_LINKED = 4,
    EVENT_LONG_VALUE = 8,
};

/* 40 bytes; what varies little between events is shared through `detail`. */
struct event {
    int64_t ts;
    union {
        struct {
            int64_t dur;
            /* The id that ties it to others, or 0. With EVENT_LINKED, its index among `origins`. For a task,
             * 1 + the index of its operator. With EVENT_LONG_VALUE, a counter's value among `names`. */
            uint64_t link;
        };
        char value[16]; /* a counter's digits, padded with NULs */
    };
    uint32_t name, lane, detail;
    uint8_t form, kind;
    uint8_t flags : 4;
    uint8_t role : 4; /* ROLE_UNKNOWN until the reader or the name gives one */
    uint8_t category; /* the format's own */
};

typedef VEC(struct event) event_list;

// clang-format off
#define DETAIL_TEXTS(X) \
    X(category) X(stack) X(core) X(group) X(group_id) X(collective) X(transport) X(link_type) X(rdma_type) \
    X(awaits_tid) X(shapes) X(operands) X(pipes) X(ranks) X(args)
// clang-format on
#define DETAIL_MEMBER(name) uint32_t name;

/* The texts from `shapes` on are whole JSON values. There is no padding, since its bytes are hashed. */
struct detail {
    int64_t size, step, device, group_size, src_rank, dst_rank, plane, seq, peer, awaits_until;
    uint64_t awaited_call; /* the `link` of the call that recorded the event that it waits for */
    DETAIL_TEXTS(DETAIL_MEMBER)
    uint32_t requests, tokens; /* of a server's step, as is `phase` */
    int16_t master;            /* -1 when the source has no such flag */
    uint8_t operation;
    uint8_t direction; /* DIRECTION_NONE leaves it to the name */
    uint8_t work_class;
    uint8_t host_memory; /* HOST_MEMORY_UNKNOWN leaves it to the name */
    bool in_graph;       /* false leaves it to the name of the call that launched it */
    uint8_t phase;
    uint8_t unused[4];
};
extern const struct detail no_detail;

struct lane {
    uint32_t pid, tid, name;
    uint32_t host;  /* the pid of the host process that it works for; 0 when not known, or the file is one
                       process */
    uint32_t steps; /* the index of that process's steps */
    unsigned kinds; /* a bit for each kind of span that it holds, once it is surveyed */
    int64_t device;
    int64_t rank;        /* where the file holds several ranks and says which this is, else NONE */
    bool mixed_ranks;    /* its events name different ranks, which are then not the lane's own */
    bool has_own_device; /* of a host thread: some device lane works for its process */
    bool on_host;        /* a thread of the host, so that its communication has no device */
};

/* What a name says of the spans that bear it. A span of another kind than this has a `role` of its own. */
struct name_meaning {
    uint32_t family;
    uint8_t kind, role, direction, author; /* `role` is ROLE_UNKNOWN until a span bears the name */
    uint8_t host_memory;
    uint8_t work_class; /* of an operator */
    uint8_t phase;      /* of the work that is launched inside it */
    bool launches_graph;
};

struct process {
    uint32_t name, labels;
};

/* By pid. */
typedef MAP(struct process) named_processes;

enum flow_kind {
    FLOW_LAUNCH,   /* from a launch to its task */
    FLOW_BACKWARD, /* from a forward operator to its backward one */
    FLOW_QUEUE,    /* from an enqueue; it finishes in the dequeue span with its id */
    FLOW_OPERATOR, /* only a finish, at a piece of work; its id is the `link` of the operator that launched
                      that */
};

/* One end of an arrow. */
struct flow {
    int64_t ts;
    uint64_t id;
    uint32_t lane;
    uint8_t kind;
    bool finish;
};

/* Where a piece of device work came from. */
struct origin {
    int64_t launch, issue, op_ts;
    uint32_t op, site, shapes, operands, annotation, module;
    uint32_t call_lane; /* the lane of the runtime call that launched it, or NO_ID */
    uint8_t phase;      /* PHASE_NONE outside the backward pass and the optimizer */
    bool in_graph;
};
extern const struct origin no_origin;

/* The communication operator of some tasks. */
struct task_owner {
    uint32_t name, group;
    uint32_t listed_group; /* its name among `groups`, where that is another; else 0 */
    int64_t iteration, step;
    size_t event; /* 1 + the index of its span, or 0 */
};

/* An allocation as a reader gives it. Linking adds its `op` and `site`, and resolve.h its `step`. */
struct memory_event {
    struct allocation allocation;
    uint32_t lane; /* the thread that asked; a lane with no tid where that is not known */
    uint32_t args;
};

/* A device of the machine, as the profile lists it. */
struct listed_device {
    int64_t number, capacity;
    uint32_t name;
};

struct timeline {
    struct intern names, details;
    MAP(struct lane) lanes;
    named_processes processes;
    VEC(struct task_owner) owners;     /* those that have a span are in its order */
    MAP(int_vec) groups;               /* a communicator's global ranks, by its name */
    VEC(struct name_meaning) meanings; /* by name; a name past the end has none */

    /* The window: what a reader has added since timeline_store, or what a pass is at. */
    event_list events;
    VEC(struct memory_event) memory;
    VEC(struct flow) flows;
    VEC(struct origin) origins;
    id_vec work;         /* once it is linked: the indexes in `events` of the spans of a device's kinds */
    size_t window_start; /* the index of its first event */

    /* All that is not in the window. */
    struct scratch file;
    size_t stored; /* the events in `file`; 0 while they are one window */
    struct spool *memory_spool, *origin_spool;
    struct spool *host_flows, *work_flows; /* the second has those that finish at device work */
    struct spool_reader *origin_reader;
    char *failure; /* that of a spool which is gone */

    event_list step_spans;   /* copies of the `step` spans */
    int_vec step_numbers;    /* by index in `step_spans`, once the steps are assigned */
    VEC(nest) steps;         /* of each process; an item is an index in `step_spans` */
    int64_t memory_step;     /* of all allocations that name none, or NONE */
    bool steps_by_own_start; /* work with no launch belongs to the step that holds its start, and not to none
                              */
    bool host_computes;      /* there is no device, so the host's operators are the job's computing */
    bool shows_backward;     /* some span marks a backward pass */
    bool serves;             /* some step has a server's phase */
    struct buf scratch;

    /* What the file says of itself, for its `source` record. */
    const char *step_basis;      /* "profiler", "option", "framework" or "period"; NULL with no steps */
    int64_t level;               /* of Ascend's profiler, as far as the content shows: 0, 1 or NONE */
    uint32_t hardware, software; /* the device's name, and versions; among `names` */
    int64_t capacity;            /* the bytes of the device's memory, or NONE */
    VEC(struct listed_device) devices;
    size_t durations_cut; /* kernels whose duration could not be true */
    /* Of a server: the time of the kernels that graphs launched, and of those that were joined. */
    int64_t graph_dur, joined_dur;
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
/* Notes that an event of the lane names this rank, which may be NONE. */
void lane_note_rank(struct lane *lane, int64_t rank);
/* Adds ranks as a whole JSON list, for `ranks`; 0 for none. */
uint32_t timeline_rank_list(struct timeline *t, const int_vec *ranks);
/* The ranks in "[0, 1, 2]", which the caller frees. None if it holds anything else. */
int_vec timeline_parse_ranks(struct str list);
/* `digits` is a JSON number. */
void timeline_set_value(struct timeline *t, struct event *counter, struct str digits);
/* Drops the spans of the window that cannot be true, with a warning that names `path`. */
void timeline_drop_untimed(struct timeline *t, const char *path);

/* Once the spans of the window have their kinds: notes what each lane holds, and copies the `step` spans. */
void timeline_survey(struct timeline *t);

enum { DEVICE_KINDS = 1 << KIND_COMPUTE | 1 << KIND_COMM | 1 << KIND_COPY | 1 << KIND_CONTROL };

/* Whether a lane of a surveyed timeline is a device's, and has work. */
static inline bool lane_is_stream(const struct lane *lane)
{
    return (lane->kinds & DEVICE_KINDS) && !lane->on_host;
}

/* Visits the events of the window whose indexes are in the id_vec `indexes`. The events must not move
 * meanwhile, and `break` acts as `continue`. */
#define timeline_each(it, t, indexes) \
    vec_each (it##_index, indexes) \
        for (struct event *it = &(t)->events.v[*it##_index]; it; it = NULL)

HOT_INLINE struct str timeline_text(const struct timeline *t, uint32_t name)
{
    return intern_text(&t->names, name);
}

HOT_INLINE const struct detail *timeline_detail_at(const struct timeline *t, uint32_t detail)
{
    return (const void *)intern_text(&t->details, detail).p;
}

HOT_INLINE const struct detail *detail_of(const struct timeline *t, const struct event *event)
{
    return timeline_detail_at(t, event->detail);
}

HOT_INLINE void event_set_role(struct event *event, unsigned role)
{
    event->role = role & 0xf;
}

/* A counter's value. */
double timeline_counter_value(const struct timeline *t, const struct event *counter);
/* The same as a JSON number, digit for digit. */
struct str timeline_counter_digits(const struct timeline *t, const struct event *counter);

/* The number of a `step` span. */
int64_t timeline_step_number(const struct timeline *t, const struct event *step);
/* The number of the step that holds `time` in the lane's process, or NONE. */
int64_t timeline_step_at(const struct timeline *t, uint32_t lane, int64_t time);
/* N for the name "ProfilerStep#N", else NONE. */
int64_t step_number(struct str name);

#endif
