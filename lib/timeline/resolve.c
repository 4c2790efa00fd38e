#include "timeline/resolve.h"

#include "timeline/steps.h"

static int64_t shifted(int64_t time, const struct emitting *how)
{
    return time == NONE ? NONE : time + how->shift;
}

int64_t timeline_device(const struct timeline *t, const struct event *event, const struct emitting *how)
{
    if (t->lanes.v[event->lane].on_host)
        return NONE;
    if (detail_of(t, event)->device != NONE)
        return detail_of(t, event)->device;
    if (t->lanes.v[event->lane].device != NONE)
        return t->lanes.v[event->lane].device;
    return how->device;
}

struct step_stretch timeline_step_stretch(const struct timeline *t, uint32_t lane, int64_t time)
{
    struct step_stretch stretch = {time, INT64_MAX, NONE, t->lanes.v[lane].steps};
    if (!t->steps.n)
        return stretch;

    const nest *steps = &t->steps.v[stretch.steps];
    size_t begun = nest_count_until(steps, time);
    if (begun < steps->n)
        stretch.end = steps->v[begun].start;

    const struct nested *holder = nest_holder(steps, time);
    if (holder) {
        stretch.number = t->step_numbers.v[holder->item];
        stretch.end = MIN(stretch.end, holder->end);
    }
    if (holder && holder == &steps->v[begun - 1])
        stretch.start = holder->start;
    return stretch;
}

/* What an operator launches outside the other phases is the forward pass. A graph may hold all three. */
static uint8_t phase_of(const struct timeline *t, const struct origin *origin)
{
    if (!origin->phase && t->shows_backward && origin->op && !origin->in_graph)
        return PHASE_FORWARD;
    return origin->phase;
}

static void add_device_work(struct span *span, const struct timeline *t, const struct event *event,
                            const struct emitting *how)
{
    const struct detail *detail = detail_of(t, event);
    span->device = timeline_device(t, event, how);
    span->shapes = detail->shapes;
    span->operands = detail->operands;
    span->pipes = detail->pipes;
    span->core = detail->core;
    span->size = detail->size;
    span->work_class = detail->work_class;
    span->in_graph = detail->in_graph;

    if (event->flags & EVENT_LINKED) {
        const struct origin *origin = &t->origins.v[event->link];
        span->step = timeline_work_step(t, event);
        span->launch = shifted(origin->launch, how);
        span->issue = shifted(origin->issue, how);
        span->op = origin->op;
        span->site = origin->site;
        span->op_ts = shifted(origin->op_ts, how);
        span->annotation = origin->annotation;
        span->module = origin->module;
        span->in_graph |= origin->in_graph;
        span->phase = timeline_work_phase(t, event);
        if (!span->phase)
            span->phase = phase_of(t, origin);
        if (!span->shapes)
            span->shapes = origin->shapes;
        if (!span->operands && event->kind != KIND_COMM)
            span->operands = origin->operands;
    }

    if (event->kind == KIND_COMM) {
        span->collective = detail->collective;
        span->operation = detail->operation;
        span->group_name = detail->group;
        span->group_ranks = detail->ranks;
        span->group_size = detail->group_size;
        span->group_id = detail->group_id;
        span->seq = detail->seq;
        span->peer = detail->peer;
    }
}

void timeline_span(const struct timeline *t, const struct event *event, const struct emitting *how,
                   struct span *span)
{
    /* Copying this is several times as fast as clearing a struct of its size. */
    static const struct span unknown = {.step = NONE,
                                        .device = NONE,
                                        .launch = NONE,
                                        .issue = NONE,
                                        .op_ts = NONE,
                                        .size = NONE,
                                        .group_size = NONE,
                                        .seq = NONE,
                                        .peer = NONE};
    const struct detail *detail = detail_of(t, event);
    const struct lane *lane = &t->lanes.v[event->lane];
    struct name_meaning meaning = timeline_meaning(t, event);

    *span = unknown;
    span->ts = event->ts + how->shift;
    span->dur = event->dur;
    span->name = event->name;
    span->kind = event->kind;
    span->pid = lane->pid;
    span->tid = lane->tid;
    span->lane = lane->name;
    span->awaits_tid = detail->awaits_tid;
    span->awaits_until = shifted(detail->awaits_until, how);

    span->family = meaning.family;
    span->role = meaning.role;
    span->direction = meaning.direction;
    span->author = meaning.author;
    span->host_memory = meaning.host_memory;

    if (kind_on_device(event->kind)) {
        add_device_work(span, t, event, how);
        if (span->step == NONE)
            span->step = detail->step;
    } else {
        span->category = detail->category;
        span->phase = detail->phase;
        span->requests = detail->requests;
        span->tokens = detail->tokens;
        span->step = timeline_host_step(t, event, &(struct step_stretch){0});
        span->shapes = timeline_host_shapes(t, event);
        if (t->host_computes)
            span->work_class = meaning.work_class;
    }
}

static const int_vec *members_of(const struct timeline *t, uint32_t group)
{
    return group ? map_find(&t->groups, timeline_text(t, group)) : NULL;
}

static int64_t global_rank(const int_vec *members, int64_t local)
{
    return members && local >= 0 && (uint64_t)local < members->n ? members->v[local] : NONE;
}

struct subtask timeline_subtask(const struct timeline *t, const struct event *event,
                                const struct emitting *how)
{
    const struct detail *detail = detail_of(t, event);
    const struct task_owner *owner = &t->owners.v[event->link - 1];
    const int_vec *members = members_of(t, owner->group);
    if (!members)
        members = members_of(t, owner->listed_group);

    return (struct subtask){.ts = event->ts + how->shift,
                            .dur = event->dur,
                            .step = owner->step,
                            .device = timeline_device(t, event, how),
                            .size = detail->size,
                            .iteration = owner->iteration,
                            .plane = detail->plane,
                            .src_rank = detail->src_rank,
                            .dst_rank = detail->dst_rank,
                            .global_src_rank = global_rank(members, detail->src_rank),
                            .global_dst_rank = global_rank(members, detail->dst_rank),
                            .op_name = owner->name,
                            .group_name = owner->group,
                            .name = event->name,
                            .transport_type = detail->transport,
                            .link_type = detail->link_type,
                            .rdma_type = detail->rdma_type,
                            .master = (int8_t)detail->master};
}

struct allocation timeline_allocation(const struct timeline *t, const struct memory_event *event,
                                      const struct emitting *how)
{
    struct allocation allocation = event->allocation;
    if (allocation.step == NONE)
        allocation.step = t->memory_step;
    if (allocation.step == NONE)
        allocation.step = timeline_step_at(t, event->lane, allocation.ts);
    allocation.ts += how->shift;
    return allocation;
}
