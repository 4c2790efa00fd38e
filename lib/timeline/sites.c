#include "timeline/sites.h"

#include <search.h>

#include "record/span.h"
#include "timeline/backward.h"
#include "timeline/span_stack.h"
#include "timeline/window.h"

/* Each question has a stack of its own, so that it costs the same however deep the calls are. */
enum stack {
    OPS,
    SHAPED_OPS,
    STACK_SITES, /* operators with a call stack, named by the site in it */
    FRAMES,
    USER_FRAMES,
    MODULES,
    ANNOTATIONS,
    FORWARD_SITES, /* backward operators, named by the site of their forward one */
    FORWARD_MODULES,
    PHASES, /* spans that mark a phase, named by its number */
    STACK_COUNT
};

struct host_thread {
    span_stack stacks[STACK_COUNT];
    struct scope dequeue;       /* the latest */
    struct host_thread *caller; /* of a thread that runs backward operators: that of the forward ones */
};

/* A flow that has started and not yet finished. */
struct pending {
    uint64_t id;
    uint32_t pid; /* 0 where ids hold across processes */
    uint8_t kind;
    struct origin origin; /* at its start */
    struct host_thread *thread;
};

/* What a name says as that of a frame, or as a call stack. */
struct name_facts {
    bool frame_is_known, is_users;
    uint32_t module, site_in_stack;
};

struct sites {
    struct timeline *t;
    const struct link_options *options;
    struct spool *backward_spool;
    struct spool_reader *scopes, *backward_scopes, *flows;

    MAP(struct host_thread) threads;
    id_vec thread_of;         /* by lane */
    struct name_facts *facts; /* by name */
    void *pending;            /* a tree of tsearch(3) */
};

static struct host_thread *thread_of(const struct sites *s, uint32_t lane)
{
    return &s->threads.v[s->thread_of.v[lane]];
}

static uint32_t name_at(struct host_thread *thread, enum stack stack, int64_t time)
{
    const struct open_span *span = stack_innermost(&thread->stacks[stack], time);
    return span ? span->name : 0;
}

static void push(span_stack *stack, struct open_span span, uint32_t name, int64_t now)
{
    span.name = name;
    stack_push(stack, span, now);
}

static int compare_pending(const void *first, const void *second)
{
    const struct pending *a = first, *b = second;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    if (a->pid != b->pid)
        return a->pid < b->pid ? -1 : 1;
    return a->kind - b->kind;
}

static struct pending pending_key(const struct sites *s, enum flow_kind kind, uint64_t id, uint32_t lane)
{
    uint32_t pid = s->options->one_process ? 0 : s->t->lanes.v[lane].pid;
    return (struct pending){.id = id, .pid = pid, .kind = (uint8_t)kind};
}

static struct pending *find_pending(const struct sites *s, enum flow_kind kind, uint64_t id, uint32_t lane)
{
    struct pending key = pending_key(s, kind, id, lane);
    struct pending **node = tfind(&key, &s->pending, compare_pending);
    return node ? *node : NULL;
}

/* Does nothing for NULL. */
static void forget_pending(struct sites *s, struct pending *pending)
{
    if (pending)
        tdelete(pending, &s->pending, compare_pending);
    xfree(pending);
}

/* A stack lists its frames from the innermost. Each ends in a semicolon, and some in a line break too. */
static uint32_t site_in_stack(struct sites *s, uint32_t stack)
{
    uint32_t *site = &s->facts[stack].site_in_stack;
    if (*site)
        return *site;

    struct str rest = timeline_text(s->t, stack), frame, chosen = {0};
    while (str_split(&rest, ";", &frame)) {
        while (str_starts(frame, "\\r") || str_starts(frame, "\\n"))
            frame = str_after(frame, 2);

        bool users = frame.n && s->options->frame_is_users(frame);
        if (users || !chosen.n)
            chosen = frame;
        if (users)
            break;
    }
    return *site = name_add(&s->t->names, chosen);
}

static void open_operator(struct sites *s, span_stack *stacks, struct open_span op, int64_t now)
{
    const struct detail *detail = timeline_detail_at(s->t, op.detail);
    push(&stacks[OPS], op, op.name, now);
    if (detail->shapes && s->options->outer_shapes)
        push(&stacks[SHAPED_OPS], op, op.name, now);

    uint32_t site = detail->stack ? site_in_stack(s, detail->stack) : 0;
    if (site)
        push(&stacks[STACK_SITES], op, site, now);
}

static void open_frame(struct sites *s, span_stack *stacks, struct open_span frame, int64_t now)
{
    struct name_facts *facts = &s->facts[frame.name];
    if (!facts->frame_is_known) {
        struct str name = timeline_text(s->t, frame.name);
        facts->frame_is_known = true;
        facts->is_users = s->options->frame_is_users(name);
        if (!facts->is_users && s->options->frame_module)
            facts->module = name_add(&s->t->names, s->options->frame_module(name));
    }

    push(&stacks[FRAMES], frame, frame.name, now);
    if (facts->is_users && frame.name)
        push(&stacks[USER_FRAMES], frame, frame.name, now);
    if (facts->module)
        push(&stacks[MODULES], frame, facts->module, now);
}

/* The work that the thread took off the queue before is done with. */
static void open_dequeue(struct sites *s, const struct scope *dequeue)
{
    struct scope *latest = &thread_of(s, dequeue->lane)->dequeue;
    if (latest->flow_id != dequeue->flow_id)
        forget_pending(s, find_pending(s, FLOW_QUEUE, latest->flow_id, dequeue->lane));
    *latest = *dequeue;
}

static void open_scope(struct sites *s, const struct scope *scope, int64_t now)
{
    span_stack *stacks = thread_of(s, scope->lane)->stacks;
    struct open_span span = {scope->start, scope->end, scope->name, scope->detail};
    bool (*is_internal)(struct str) = s->options->annotation_is_internal;

    uint8_t phase = s->t->meanings.v[span.name].phase;
    if (phase)
        push(&stacks[PHASES], span, phase, now);

    if (scope->kind == KIND_OP)
        open_operator(s, stacks, span, now);
    else if (scope->kind == KIND_PYTHON)
        open_frame(s, stacks, span, now);
    else if (!is_internal || !is_internal(timeline_text(s->t, span.name)))
        push(&stacks[ANNOTATIONS], span, span.name, now);
}

/* A backward operator runs where no line of the user's is to be seen, and takes the site and the module of
 * its forward one. */
static void open_backward(struct sites *s, const struct scope *scope, int64_t now)
{
    const struct pending *forward = find_pending(s, FLOW_BACKWARD, scope->flow_id, scope->lane);
    struct host_thread *thread = thread_of(s, scope->lane);
    struct open_span span = {scope->start, scope->end};
    if (!forward)
        return;

    if (forward->origin.site)
        push(&thread->stacks[FORWARD_SITES], span, forward->origin.site, now);
    if (forward->origin.module)
        push(&thread->stacks[FORWARD_MODULES], span, forward->origin.module, now);
    if (forward->thread != thread)
        thread->caller = forward->thread;
}

/* Spans that begin and end between two questions are passed over. */
static void open_scopes_until(struct sites *s, int64_t now)
{
    for (struct scope scope; spool_next(s->scopes, &scope, now);) {
        if (scope.kind == KIND_QUEUE)
            open_dequeue(s, &scope);
        else if (scope.end > now)
            open_scope(s, &scope, now);
    }

    for (struct scope scope; spool_next(s->backward_scopes, &scope, now);)
        if (scope.end > now)
            open_backward(s, &scope, now);
}

/* A site, and since when the thread has been there. */
struct sighting {
    uint32_t site;
    int64_t since;
};

static struct sighting own_site(const struct sites *s, struct host_thread *thread, int64_t time)
{
    const struct open_span *frame = stack_innermost(&thread->stacks[USER_FRAMES], time);
    const struct open_span *stack = stack_innermost(&thread->stacks[STACK_SITES], time);

    if (stack && (s->options->stacks_first || !frame))
        return (struct sighting){stack->name, stack->start};
    if (frame)
        return (struct sighting){frame->name, frame->start};
    return (struct sighting){name_at(thread, FRAMES, time), NONE};
}

static void describe_operator(const struct sites *s, struct host_thread *thread, struct origin *origin)
{
    const struct open_span *op = stack_innermost(&thread->stacks[OPS], origin->issue);
    if (!op)
        return;

    origin->op = op->name;
    origin->op_ts = op->start;
    origin->operands = timeline_detail_at(s->t, op->detail)->operands;

    const struct open_span *shaped = stack_innermost(&thread->stacks[SHAPED_OPS], origin->issue);
    origin->shapes = timeline_detail_at(s->t, shaped ? shaped->detail : op->detail)->shapes;
}

/* The origin of work that the thread issues now. */
static struct origin describe(const struct sites *s, struct host_thread *thread, int64_t now)
{
    struct origin origin = no_origin;
    origin.issue = now;
    origin.phase = (uint8_t)name_at(thread, PHASES, now);
    describe_operator(s, thread, &origin);

    /* The thread that asked for the backward pass waits for it, inside its own annotations. */
    origin.annotation = name_at(thread, ANNOTATIONS, now);
    if (!origin.annotation && thread->caller)
        origin.annotation = name_at(thread->caller, ANNOTATIONS, now);

    origin.module = name_at(thread, MODULES, now);
    if (!origin.module)
        origin.module = name_at(thread, FORWARD_MODULES, now);

    /* The user's own code may run inside a backward operator: a hook, or a function with its own gradient. */
    struct sighting own = own_site(s, thread, now);
    const struct open_span *forward = stack_innermost(&thread->stacks[FORWARD_SITES], now);
    origin.site = own.site;
    if (forward && own.since < forward->start)
        origin.site = forward->name;
    return origin;
}

/* Of several starts with one id, the latest counts. */
static void start_flow(struct sites *s, const struct flow *flow)
{
    struct pending *pending = xrealloc(NULL, 1, sizeof *pending);
    *pending = pending_key(s, flow->kind, flow->id, flow->lane);
    pending->thread = thread_of(s, flow->lane);

    if (flow->kind == FLOW_QUEUE) {
        pending->origin = describe(s, pending->thread, flow->ts);
    } else {
        pending->origin.site = own_site(s, pending->thread, flow->ts).site;
        pending->origin.module = name_at(pending->thread, MODULES, flow->ts);
    }

    struct pending **node = tsearch(pending, &s->pending, compare_pending);
    if (!node)
        out_of_memory();
    if (*node != pending) {
        **node = *pending;
        xfree(pending);
    }
}

static void advance_to(struct sites *s, int64_t now)
{
    struct flow flow;
    while (spool_next(s->flows, &flow, now)) {
        if (!flow.id)
            continue;

        open_scopes_until(s, flow.ts);
        if (flow.finish)
            forget_pending(s, find_pending(s, flow.kind, flow.id, flow.lane));
        else
            start_flow(s, &flow);
    }
    open_scopes_until(s, now);
}

struct origin sites_of_launch(struct sites *s, struct moment launch)
{
    advance_to(s, launch.ts);

    struct host_thread *thread = thread_of(s, launch.lane);
    const struct pending *enqueue = NULL;
    if (thread->dequeue.flow_id && launch.ts < thread->dequeue.end)
        enqueue = find_pending(s, FLOW_QUEUE, thread->dequeue.flow_id, launch.lane);

    struct origin origin = enqueue ? enqueue->origin : describe(s, thread, launch.ts);
    origin.launch = launch.ts;
    return origin;
}

/* A thread that is inside an operator of this name, or NULL. */
static struct host_thread *find_thread(const struct sites *s, uint32_t name, int64_t now)
{
    vec_each (thread, &s->threads) {
        stack_innermost(&thread->stacks[OPS], now);
        vec_each (op, &thread->stacks[OPS])
            if (op->name == name && op->end > now)
                return thread;
    }
    return NULL;
}

void sites_of_allocation(struct sites *s, struct allocation *allocation, uint32_t lane)
{
    advance_to(s, allocation->ts);

    struct host_thread *thread = thread_of(s, lane);
    if (allocation->op)
        thread = find_thread(s, allocation->op, allocation->ts);
    if (!thread)
        return;

    struct origin origin = describe(s, thread, allocation->ts);
    allocation->site = origin.site;
    if (!allocation->op)
        allocation->op = origin.op;
}

struct sites *sites_new(struct timeline *t, const struct link_options *options, struct spool *scopes)
{
    struct sites *s = xcalloc(1, sizeof *s);
    *s = (struct sites){.t = t,
                        .options = options,
                        .scopes = spool_open(scopes),
                        .flows = spool_open(t->host_flows),
                        .facts = xcalloc(t->names.items.n, sizeof *s->facts)};

    vec_each (lane, &t->lanes) {
        const struct host_thread *thread =
            map_at(&s->threads, KEY(options->one_process ? 0 : lane->pid, lane->tid));
        vec_push(&s->thread_of, (uint32_t)(thread - s->threads.v));
    }

    s->backward_spool = find_backward_scopes(t, scopes, &s->thread_of);
    s->backward_scopes = spool_open(s->backward_spool);
    return s;
}

void sites_free(struct sites *s)
{
    vec_each (thread, &s->threads)
        for (size_t i = 0; i < STACK_COUNT; i++)
            vec_free(&thread->stacks[i]);
    map_free(&s->threads);
    vec_free(&s->thread_of);

    spool_close(s->scopes);
    spool_close(s->flows);
    spool_close(s->backward_scopes);
    timeline_free_spool(s->t, s->backward_spool);
    tdestroy(s->pending, xfree);
    xfree(s->facts);
    xfree(s);
}
