/* Writes a timeline as `span`, `comm_task` and `counter` records, in the file's order; then its `allocation`
 * records and the counters of their totals, in time order. */
#ifndef TIMELINE_EMIT_H
#define TIMELINE_EMIT_H

#include "timeline/window.h"

/* What to keep: a bit for each kind of span, then these. */
enum {
    KEEP_SPANS = (1 << KIND_COUNT) - 1,
    KEEP_TASKS = 1 << KIND_COUNT,
    KEEP_ALLOCATIONS = KEEP_TASKS << 1,
    KEEP_COUNTERS = KEEP_ALLOCATIONS << 1
};

struct emitting {
    int64_t rank;
    int64_t device; /* for device events that name none */
    int64_t shift;  /* added to every time */
    unsigned keep;
    const bool *lanes; /* by lane, whether its events are kept; NULL keeps all */
    bool continues;    /* this window follows another of the same file and rank */
};

/* Whether the event is a span, a sub-task or a counter that `how` asks for. */
HOT_INLINE bool timeline_keeps(const struct event *event, const struct emitting *how)
{
    if (how->lanes && !how->lanes[event->lane])
        return false;
    if (event->form == FORM_SPAN)
        return how->keep >> event->kind & 1;
    if (event->form == FORM_TASK)
        return how->keep & KEEP_TASKS;
    return event->form == FORM_COUNTER && (how->keep & KEEP_COUNTERS);
}

/* The earliest time that can be true, or NONE. */
int64_t timeline_earliest(struct timeline *t);
/* Writes the events that `how` keeps, each as resolve.h gives it. A failed write shows in `out`. */
void timeline_emit(struct timeline *t, const struct emitting *how, struct buf *out);

#endif
