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

/* These two are for spans on the host. */
int64_t timeline_host_step(const struct timeline *t, const struct event *event);
uint32_t timeline_host_shapes(const struct timeline *t, const struct event *event);

/* For an event of FORM_TASK. */
struct subtask timeline_subtask(const struct timeline *t, const struct event *event,
                                const struct emitting *how);
struct allocation timeline_allocation(const struct timeline *t, const struct memory_event *event,
                                      const struct emitting *how);
/* The device of device work, a sub-task or a counter, or NONE. */
int64_t timeline_device(const struct timeline *t, const struct event *event, const struct emitting *how);

#endif
