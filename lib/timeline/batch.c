#include "timeline/batch.h"

#include <tracepipe/points.h>

/* The next batch is likely as large, so the list gets that room at once. */
#define vec_move(to, from) \
    ((to)->v = (from)->v, (to)->n = (from)->n, (to)->cap = (from)->cap, (from)->v = NULL, \
     (from)->n = (from)->cap = 0, vec_reserve(from, (to)->n + (to)->n / 8))

struct batch batch_take(struct timeline *from, struct handover *handover)
{
    /* Of processes and of lanes' names, a batch has only what its own events said. */
    struct batch batch = {.processes = from->processes};
    from->processes = (named_processes){0};
    vec_each (lane, &from->lanes) {
        vec_push(&batch.lanes, *lane);
        lane->name = 0;
    }

    while (handover->names_taken < from->names.items.n)
        vec_push(&batch.new_names, from->names.items.v[handover->names_taken++]);
    while (handover->details_taken < from->details.items.n)
        vec_push(&batch.new_details, from->details.items.v[handover->details_taken++]);

    vec_move(&batch.events, &from->events);
    vec_move(&batch.memory, &from->memory);
    vec_move(&batch.flows, &from->flows);
    return batch;
}

static void add_lanes(struct timeline *t, const struct batch *batch, struct handover *to)
{
    for (size_t i = 0; i < batch->lanes.n; i++) {
        const struct lane *lane = &batch->lanes.v[i];
        if (i == to->lanes.n)
            vec_push(&to->lanes, timeline_lane(t, timeline_text(t, to->names.v[lane->pid]),
                                               timeline_text(t, to->names.v[lane->tid])));

        struct lane *same = &t->lanes.v[to->lanes.v[i]];
        if (lane->name)
            same->name = to->names.v[lane->name];
        same->mixed_ranks |= lane->mixed_ranks;
        if (same->mixed_ranks)
            same->rank = NONE;
        lane_note_rank(same, lane->rank);
    }
}

static void add_texts(struct timeline *t, const struct batch *batch, struct handover *to)
{
    vec_each (text, &batch->new_names)
        vec_push(&to->names, name_add(&t->names, *text));

    vec_each (process, &batch->processes) {
        struct process *same = map_at(&t->processes, map_key(&batch->processes, process));
        if (process->name)
            same->name = to->names.v[process->name];
        if (process->labels)
            same->labels = to->names.v[process->labels];
    }

    vec_each (bytes, &batch->new_details) {
        struct detail detail = *(const struct detail *)(const void *)bytes->p;
#define RENUMBER(name) detail.name = to->names.v[detail.name];
        DETAIL_TEXTS(RENUMBER)
        vec_push(&to->details, timeline_detail(t, &detail));
    }
}

void batch_add(struct timeline *t, const struct batch *batch, struct handover *handover)
{
    TP_TASK_SCOPE(JoinStretches);
    add_texts(t, batch, handover);
    add_lanes(t, batch, handover);
    const uint32_t *names = handover->names.v, *lanes = handover->lanes.v, *details = handover->details.v;

    vec_reserve(&t->flows, t->flows.n + batch->flows.n);
    vec_each (source, &batch->flows) {
        struct flow flow = *source;
        flow.lane = lanes[flow.lane];
        t->flows.v[t->flows.n++] = flow;
    }

    vec_each (source, &batch->memory)
        vec_push(&t->memory,
                 (struct memory_event){source->allocation, lanes[source->lane], names[source->args]});

    vec_reserve(&t->events, t->events.n + batch->events.n);
    vec_each (source, &batch->events) {
        struct event *event = &t->events.v[t->events.n++];
        *event = *source;
        event->name = names[source->name];
        event->lane = lanes[source->lane];
        event->detail = details[source->detail];
        if (source->flags & EVENT_LONG_VALUE)
            event->link = names[source->link];
    }
}

void batch_free(struct batch *batch)
{
    vec_free(&batch->new_names);
    vec_free(&batch->new_details);
    vec_free(&batch->lanes);
    map_free(&batch->processes);
    vec_free(&batch->events);
    vec_free(&batch->memory);
    vec_free(&batch->flows);
}

void handover_free(struct handover *handover)
{
    vec_free(&handover->names);
    vec_free(&handover->lanes);
    vec_free(&handover->details);
}
