/* A recording while it is read. */
#ifndef READ_POINTS_RECORDING_H
#define READ_POINTS_RECORDING_H

#include "read/points/chunks.h"
#include "timeline/timeline.h"

/* All are numbers in the timeline, and 0 for none. */
struct point_name {
    uint32_t text;
    uint32_t span;   /* the text, with what a pool's call does */
    uint32_t domain; /* of a counter or a pool */
    uint32_t detail;
};

/* An event whose meaning depends on other threads' events: of a frame, a counter or a pool. */
struct shared_event {
    int64_t ts;
    struct tp_values values;
    uint32_t pid, operation;
    struct point_name name;
};

struct pool_use {
    uint32_t pid, name;
    uint32_t counter; /* the name of the counter of its bytes */
    int64_t blocks, bytes;
};

struct recording {
    struct timeline timeline;
    VEC(struct shared_event) shared;
    MAP(struct pool_use) pools; /* by pid and name */
    size_t unbalanced;          /* begins and ends with no partner */
};

/* Adds a span of no length, and returns its index. One that is still to end has the form FORM_DROPPED. */
static inline size_t recording_add_span(struct recording *r, const struct point_name *name, uint32_t lane,
                                        int64_t ts, enum form form)
{
    vec_push(&r->timeline.events, (struct event){.ts = ts,
                                                 .name = name->span,
                                                 .lane = lane,
                                                 .detail = name->detail,
                                                 .form = (uint8_t)form,
                                                 .kind = KIND_ANNOTATION});
    return r->timeline.events.n - 1;
}

static inline void recording_end_span(struct event *span, int64_t ts)
{
    span->form = FORM_SPAN;
    span->dur = MAX(ts - span->ts, 0);
}

/* Turns the shared events into spans and counters, in time order, and frees them. It fills `pools`. */
void recording_take_shared(struct recording *r);

#endif
