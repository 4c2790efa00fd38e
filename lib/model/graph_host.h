/* What graph_host.c and graph_waits.c share. */
#ifndef MODEL_GRAPH_HOST_H
#define MODEL_GRAPH_HOST_H

#include "model/graph_builder.h"

/* A runtime holds about a thousand launches, and then makes the host wait for each further one. */
enum { FULL_QUEUE = 512 };
#define SHORTEST_QUEUE_WAIT INT64_C(20000)

/* A piece of work that the host launched. */
struct handover {
    int64_t at;     /* when it left the framework */
    int64_t launch; /* when it left the host; later than `at` where a queue lies between */
    const struct stream_work *work;
    int64_t stream_free; /* the end of the work before it on its stream, or NONE */
};

/* The state of the streams once a piece of work has been issued. */
struct backlog {
    int64_t issued;
    uint32_t stream;
    const struct stream_work *work;
    int64_t dry;        /* when all work so far will have ended */
    int64_t full_until; /* until when some stream has more than FULL_QUEUE of it left */
};

/* The host's part of one window. */
struct hoster {
    struct graph_builder *b;
    struct host_line *line;
    VEC(struct handover) handovers; /* by `at` */
    VEC(struct backlog) backlogs;   /* by `issued` */
    cover busy;                     /* the device runs any of that work */
    size_t next_handover, next_backlog;

    uint32_t first_node;
    uint32_t node_before; /* the last of the window before, or NO_ID */
    struct label last_label;
    bool may_extend; /* the last node can grow, as nothing waits for its end */
};

/* The state of a host that is in no span. */
static const struct host_state unseen_host = {.role = ROLE_WORK};

/* Adds the host's time from now until `end`. */
void add_host_time(struct hoster *h, const struct host_state *state, int64_t end);
/* False for most slices, in which add_any_wait would find none. */
static inline bool could_wait(const struct host_state *state, int64_t length)
{
    return state->role != ROLE_WORK ||
           length >= (state->in_runtime ? SHORTEST_QUEUE_WAIT : SHORTEST_HIDDEN_WAIT);
}

/* Returns whether the host waits in `time`, and if so adds the wait, which may go on until `limit`. `slice`
 * holds that time, or is NULL where the host is in no span. */
bool add_any_wait(struct hoster *h, const struct slice *slice, struct interval time, int64_t limit);

#endif
