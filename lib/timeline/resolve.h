/* A timeline's events as whole structs: exactly what their records say, with no text in between.
 *
 * Texts are numbers among the timeline's `names`. `shapes`, `operands`, `pipes` and `group_ranks` are whole
 * JSON values: a list or an object, or for `shapes` also a string with its quotes. Every other text is the
 * inside of a JSON string, still escaped; json_unescape gives what span_of would. */
#ifndef TIMELINE_RESOLVE_H
#define TIMELINE_RESOLVE_H

#include "record/span.h"
#include "timeline/emit.h"

/* For an event of FORM_SPAN. Its role is never ROLE_UNKNOWN. */
void timeline_span(const struct timeline *t, const struct event *event, const struct emitting *how,
                   struct span *span);

/* Parts of that, for a caller who needs few of them. */
HOT_INLINE struct name_meaning timeline_meaning(const struct timeline *t, const struct event *event)
{
    struct name_meaning meaning = {.kind = event->kind};
    if (event->name < t->meanings.n && t->meanings.v[event->name].kind == event->kind)
        meaning = t->meanings.v[event->name];

    if (detail_of(t, event)->direction)
        meaning.direction = detail_of(t, event)->direction;
    if (detail_of(t, event)->host_memory)
        meaning.host_memory = detail_of(t, event)->host_memory;
    if (event->role)
        meaning.role = event->role;
    if (!meaning.role)
        meaning.role = (uint8_t)plain_role(event->kind);
    return meaning;
}

/* A stretch of time in which a process is in one step, or in none. All zero is empty. */
struct step_stretch {
    int64_t start, end, number;
    uint32_t steps; /* as in a lane */
};

/* One that holds `time`, in the lane's process. */
struct step_stretch timeline_step_stretch(const struct timeline *t, uint32_t lane, int64_t time);

/* For a span on the host. Most are in the step of the one before, which `latest` keeps. */
HOT_INLINE int64_t timeline_host_step(const struct timeline *t, const struct event *event,
                                      struct step_stretch *latest)
{
    if (event->kind == KIND_STEP)
        return timeline_step_number(t, event);

    if (event->ts < latest->start || event->ts >= latest->end ||
        t->lanes.v[event->lane].steps != latest->steps)
        *latest = timeline_step_stretch(t, event->lane, event->ts);
    return latest->number != NONE ? latest->number : detail_of(t, event)->step;
}

/* For a span on the host. */
HOT_INLINE uint32_t timeline_host_shapes(const struct timeline *t, const struct event *event)
{
    return t->host_computes && event->kind == KIND_OP ? detail_of(t, event)->shapes : 0;
}

/* For an event of FORM_TASK. */
struct subtask timeline_subtask(const struct timeline *t, const struct event *event,
                                const struct emitting *how);
struct allocation timeline_allocation(const struct timeline *t, const struct memory_event *event,
                                      const struct emitting *how);
/* The device of device work, a sub-task or a counter, or NONE. */
int64_t timeline_device(const struct timeline *t, const struct event *event, const struct emitting *how);

#endif
