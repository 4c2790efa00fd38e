#include "timeline/link.h"

#include <tracepipe/points.h>

#include "record/frame.h"
#include "timeline/index.h"

struct thread {
    nest ops, frames, dequeues;
};

struct linker {
    struct timeline *t;
    bool ascend;
    MAP(struct thread) threads;
    id_vec thread_of;            /* by lane */
    id_index launches, enqueues; /* events, by link */
    id_index starts[2];          /* flows by id: those of launches, then the backward ones */
    id_index arrivals;           /* flows, by where they finish */
    id_index forward_sites;      /* by 1 + the place of a backward operator */
    MAP(uint32_t) stack_sites;
    uint8_t *users_frame; /* by name: 0 not yet known, 1 no, 2 yes */
};

/* A moment on a host thread. */
struct moment {
    int64_t ts;
    uint32_t lane;
};

static void index_steps(struct timeline *t)
{
    for (uint32_t i = 0; i < t->events.n; i++)
        if (t->events.v[i].form == FORM_SPAN && t->events.v[i].kind == KIND_STEP)
            nest_add(&t->steps, t->events.v[i].ts, t->events.v[i].dur, i);
    nest_build(&t->steps);
}

static struct thread *thread_of(const struct linker *l, uint32_t lane)
{
    return &l->threads.v[l->thread_of.v[lane]];
}

static uint64_t place_id(uint32_t lane, int64_t ts)
{
    return hash_bytes(KEY(lane, ts)) | 1;
}

static void index_event(struct linker *l, const struct event *event, uint32_t place)
{
    struct thread *thread = thread_of(l, event->lane);
    if (event->kind == KIND_OP)
        nest_add(&thread->ops, event->ts, event->dur, place);
    else if (event->kind == KIND_PYTHON)
        nest_add(&thread->frames, event->ts, event->dur, event->name);
    else if (event->kind == KIND_RUNTIME)
        index_add(&l->launches, event->link, place);
    else if (event->flags & EVENT_DEQUEUE)
        nest_add(&thread->dequeues, event->ts, event->dur, place);
    else if (event->flags & EVENT_ENQUEUE)
        index_add(&l->enqueues, event->link, place);
}

static void build_indexes(struct linker *l)
{
    const struct timeline *t = l->t;
    vec_each (lane, &t->lanes) {
        const struct thread *thread = map_at(&l->threads, KEY(l->ascend ? 0 : lane->pid, lane->tid));
        vec_push(&l->thread_of, (uint32_t)(thread - l->threads.v));
    }
    for (uint32_t i = 0; i < t->events.n; i++)
        if (t->events.v[i].form == FORM_SPAN)
            index_event(l, &t->events.v[i], i);
    for (size_t i = 0; l->ascend && i < t->flows.n; i++) {
        const struct flow *flow = &t->flows.v[i];
        if (!flow->finish)
            index_add(&l->starts[flow->backward], flow->id, i);
        else if (!flow->backward)
            index_add(&l->arrivals, place_id(flow->lane, flow->ts), i);
    }
    vec_each (thread, &l->threads) {
        nest_build(&thread->ops);
        nest_build(&thread->frames);
        nest_build(&thread->dequeues);
    }
    id_index *const indexes[] = {&l->launches, &l->enqueues, &l->starts[0], &l->starts[1], &l->arrivals};
    for (size_t i = 0; i < COUNT_OF(indexes); i++)
        index_build(indexes[i]);
}

static uint32_t site_in_stack(struct linker *l, uint32_t stack)
{
    uint32_t *site = map_at(&l->stack_sites, KEY(stack));
    if (*site || !stack)
        return *site;
    struct str rest = timeline_text(l->t, stack), frame, innermost = {0};
    while (str_split(&rest, ";\\r\\n", &frame)) {
        if (frame.n && frame_is_users(frame))
            return *site = name_add(&l->t->names, frame);
        innermost = innermost.n ? innermost : frame;
    }
    return *site = name_add(&l->t->names, innermost);
}

static uint32_t site_in_frames(struct linker *l, struct moment at)
{
    const nest *frames = &thread_of(l, at.lane)->frames;
    const struct nested *innermost = nest_holder(frames, at.ts);
    for (const struct nested *frame = innermost; frame; frame = nest_outer(frames, frame, at.ts)) {
        uint8_t *users = &l->users_frame[frame->item];
        if (!*users)
            *users = frame_is_users(timeline_text(l->t, frame->item)) ? 2 : 1;
        if (*users == 2)
            return frame->item;
    }
    return innermost ? innermost->item : 0;
}

static uint32_t site_in_operators(struct linker *l, struct moment at, bool follow_flows)
{
    const nest *ops = &thread_of(l, at.lane)->ops;
    for (const struct nested *op = nest_holder(ops, at.ts); op; op = nest_outer(ops, op, at.ts)) {
        uint32_t stack = detail_of(l->t, &l->t->events.v[op->item])->stack;
        if (stack)
            return site_in_stack(l, stack);
        const struct indexed *forward = follow_flows ? index_find(&l->forward_sites, op->item + 1) : NULL;
        if (forward)
            return (uint32_t)forward->item;
    }
    return 0;
}

/* Backward operators have no stack of their own, and take that of their forward ones. */
static void index_forward_sites(struct linker *l)
{
    vec_each (flow, &l->t->flows) {
        const struct indexed *start =
            flow->backward && flow->finish ? index_find(&l->starts[1], flow->id) : NULL;
        const struct nested *op = start ? nest_holder(&thread_of(l, flow->lane)->ops, flow->ts) : NULL;
        if (!op)
            continue;
        const struct flow *from = &l->t->flows.v[start->item];
        uint32_t site = site_in_operators(l, (struct moment){from->ts, from->lane}, false);
        if (site)
            index_add(&l->forward_sites, op->item + 1, site);
    }
    index_build(&l->forward_sites);
}

static bool find_launch(const struct linker *l, const struct event *work, struct moment *launch)
{
    const struct indexed *call = index_find(&l->launches, work->link);
    if (call) {
        *launch = (struct moment){l->t->events.v[call->item].ts, l->t->events.v[call->item].lane};
        return true;
    }
    const struct indexed *arrival = index_find(&l->arrivals, place_id(work->lane, work->ts));
    const struct indexed *start = arrival ? index_find(&l->starts[0], l->t->flows.v[arrival->item].id) : NULL;
    if (start)
        *launch = (struct moment){l->t->flows.v[start->item].ts, l->t->flows.v[start->item].lane};
    return start != NULL;
}

static struct moment find_issue(const struct linker *l, struct moment launch)
{
    const struct event *events = l->t->events.v;
    const struct nested *dequeue = nest_holder(&thread_of(l, launch.lane)->dequeues, launch.ts);
    const struct indexed *enqueue = dequeue ? index_find(&l->enqueues, events[dequeue->item].link) : NULL;
    return enqueue ? (struct moment){events[enqueue->item].ts, events[enqueue->item].lane} : launch;
}

static struct origin find_origin(struct linker *l, struct moment launch)
{
    const struct timeline *t = l->t;
    struct moment issue = find_issue(l, launch);
    struct origin origin = {launch.ts, issue.ts, timeline_step_at(t, issue.ts)};
    const nest *ops = &thread_of(l, issue.lane)->ops;
    const struct nested *op = nest_holder(ops, issue.ts);
    origin.op = op ? t->events.v[op->item].name : 0;
    /* Ascend's innermost operators are the vendor's, and have no shapes: the ATen one around them has. */
    for (; op && !origin.shapes; op = l->ascend ? nest_outer(ops, op, issue.ts) : NULL)
        origin.shapes = detail_of(t, &t->events.v[op->item])->shapes;
    origin.site = l->ascend ? site_in_operators(l, issue, true) : 0;
    origin.site = origin.site ? origin.site : site_in_frames(l, issue);
    return origin;
}

static void link_work(struct linker *l, struct event *work)
{
    struct timeline *t = l->t;
    struct origin origin = {NONE, NONE, NONE};
    struct moment launch;
    if (find_launch(l, work, &launch))
        origin = find_origin(l, launch);
    else if (l->ascend)
        origin.step = timeline_step_at(t, work->ts);
    work->link = t->origins.n;
    work->flags |= EVENT_LINKED;
    vec_push(&t->origins, origin);
}

static void linker_free(struct linker *l)
{
    vec_each (thread, &l->threads) {
        vec_free(&thread->ops);
        vec_free(&thread->frames);
        vec_free(&thread->dequeues);
    }
    map_free(&l->threads);
    map_free(&l->stack_sites);
    void *const arrays[] = {l->thread_of.v, l->launches.v, l->enqueues.v,      l->starts[0].v,
                            l->starts[1].v, l->arrivals.v, l->forward_sites.v, l->users_frame};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
}

void timeline_link(struct timeline *t, enum link_style style)
{
    TP_TASK_SCOPE(LinkDeviceWork);
    struct linker l = {.t = t,
                       .ascend = style == LINK_ASCEND,

                       .users_frame = xcalloc(t->names.items.n, 1)};
    index_steps(t);
    build_indexes(&l);
    index_forward_sites(&l);
    vec_each (event, &t->events)
        if (event->form == FORM_SPAN && kind_on_device(event->kind))
            link_work(&l, event);
    vec_each (owner, &t->owners) {
        const struct event *span = owner->event ? &t->events.v[owner->event - 1] : NULL;
        if (span && (span->flags & EVENT_LINKED))
            owner->step = t->origins.v[span->link].step;
    }
    linker_free(&l);
    vec_free(&t->flows);
}
