#include "timeline/sites.h"

#include "record/span.h"
#include "timeline/index.h"

/* What holds for a span and all within it. */
struct inherited {
    uint32_t site;
    uint32_t from; /* the place of the span that it comes from, in the same nest */
};

struct host_thread {
    nest ops, dequeues;                /* each item is the place of an event */
    nest frames, modules, annotations; /* each item is a name */
    const struct host_thread *caller; /* of a thread that runs backward operators: that of the forward ones */
    /* By place in those, worked out once, so that a question costs the same however deep the stack is. */
    struct inherited *users_frames, *stack_sites, *forward_sites;
    struct inherited *forward_modules; /* their `site` is the name of a module */
};

static struct host_thread *thread_of(const struct sites *s, uint32_t lane)
{
    return &s->threads[s->thread_of.v[lane]];
}

static void add_annotation(struct sites *s, struct host_thread *thread, const struct event *annotation)
{
    bool (*is_internal)(struct str) = s->options->annotation_is_internal;
    if (!is_internal || !is_internal(timeline_text(s->t, annotation->name)))
        nest_add(&thread->annotations, annotation->ts, annotation->dur, annotation->name);
}

static void make_threads(struct sites *s)
{
    struct intern keys = {0};
    vec_each (lane, &s->t->lanes)
        vec_push(&s->thread_of, intern_add(&keys, KEY(s->options->one_process ? 0 : lane->pid, lane->tid)));
    s->thread_count = keys.items.n;
    s->threads = xcalloc(s->thread_count, sizeof *s->threads);
    intern_free(&keys);

    for (uint32_t i = 0; i < s->t->events.n; i++) {
        const struct event *event = &s->t->events.v[i];
        if (event->form != FORM_SPAN)
            continue;

        struct host_thread *thread = thread_of(s, event->lane);
        if (event->kind == KIND_OP)
            nest_add(&thread->ops, event->ts, event->dur, i);
        else if (event->kind == KIND_PYTHON)
            nest_add(&thread->frames, event->ts, event->dur, event->name);
        else if (event->kind == KIND_ANNOTATION)
            add_annotation(s, thread, event);
        else if (event->flags & EVENT_DEQUEUE)
            nest_add(&thread->dequeues, event->ts, event->dur, i);
    }
}

/* Gives each span with no site of its own that of the span around it. */
static void inherit(const nest *set, struct inherited *sites)
{
    for (uint32_t i = 0; i < set->n; i++) {
        if (sites[i].site)
            sites[i].from = i;
        else if (set->v[i].outer)
            sites[i] = sites[set->v[i].outer - 1];
    }
}

/* The nearest site from `inner` outward. Spans that do not nest well may have ended by `time`. */
static const struct inherited *inherited_at(const nest *set, const struct inherited *sites,
                                            const struct nested *inner, int64_t time)
{
    while (sites && inner && sites[inner - set->v].site) {
        const struct inherited *found = &sites[inner - set->v];
        if (set->v[found->from].end > time)
            return found;
        inner = nest_outer(set, &set->v[found->from], time);
    }
    return NULL;
}

static void find_users_frames(struct sites *s, struct host_thread *thread)
{
    thread->users_frames = xcalloc(thread->frames.n, sizeof *thread->users_frames);
    for (size_t i = 0; i < thread->frames.n; i++) {
        uint32_t name = thread->frames.v[i].item;
        if (!s->authors[name])
            s->authors[name] =
                s->options->frame_is_users(timeline_text(s->t, name)) ? AUTHOR_USER : AUTHOR_LIBRARY;
        if (s->authors[name] == AUTHOR_USER)
            thread->users_frames[i].site = name;
    }
    inherit(&thread->frames, thread->users_frames);
}

static void find_modules(struct sites *s, struct host_thread *thread)
{
    if (!s->options->frame_module)
        return;

    vec_each (frame, &thread->frames) {
        if (s->authors[frame->item] == AUTHOR_USER)
            continue;

        struct str module = s->options->frame_module(timeline_text(s->t, frame->item));
        if (module.n)
            nest_add(&thread->modules, frame->start, frame->end - frame->start,
                     name_add(&s->t->names, module));
    }
    nest_build(&thread->modules);
}

/* The name of the innermost one that holds `time`, or 0. */
static uint32_t name_at(const nest *set, int64_t time)
{
    const struct nested *holder = set->n ? nest_holder(set, time) : NULL;
    return holder ? holder->item : 0;
}

/* A stack lists its frames from the innermost. Each ends in a semicolon, and some in a line break too. */
static uint32_t site_in_stack(struct sites *s, uint32_t stack)
{
    uint32_t *site = map_at(&s->stack_sites, KEY(stack));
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

static void find_stack_sites(struct sites *s, struct host_thread *thread)
{
    for (size_t i = 0; i < thread->ops.n; i++) {
        uint32_t stack = detail_of(s->t, &s->t->events.v[thread->ops.v[i].item])->stack;
        if (!stack)
            continue;

        if (!thread->stack_sites)
            thread->stack_sites = xcalloc(thread->ops.n, sizeof *thread->stack_sites);
        thread->stack_sites[i].site = site_in_stack(s, stack);
    }
    if (thread->stack_sites)
        inherit(&thread->ops, thread->stack_sites);
}

/* A site, and since when the thread has been there. */
struct sighting {
    uint32_t site;
    int64_t since;
};

static struct sighting own_site(const struct sites *s, struct moment at, const struct nested *op)
{
    const struct host_thread *thread = thread_of(s, at.lane);
    const struct nested *innermost = nest_holder(&thread->frames, at.ts);
    const struct inherited *frame = inherited_at(&thread->frames, thread->users_frames, innermost, at.ts);
    const struct inherited *stack = inherited_at(&thread->ops, thread->stack_sites, op, at.ts);

    if (stack && (s->options->stacks_first || !frame))
        return (struct sighting){stack->site, thread->ops.v[stack->from].start};
    if (frame)
        return (struct sighting){frame->site, thread->frames.v[frame->from].start};
    return (struct sighting){innermost ? innermost->item : 0, NONE};
}

/* Gives a name to a backward operator, and to the engine's wrapper around it, which sums and checks the
 * gradients. `names` is by place in `ops`, and is made when it is first needed. */
static void hand_to_backward(const nest *ops, const struct nested *op, struct inherited **names,
                             uint32_t name)
{
    if (!name)
        return;
    if (!*names)
        *names = xcalloc(ops->n, sizeof **names);

    struct inherited *own = &(*names)[op - ops->v];
    if (!own->site)
        own->site = name;
    if (op->outer && !(*names)[op->outer - 1].site)
        (*names)[op->outer - 1].site = name;
}

/* A backward operator runs where no line of the user's is to be seen, and takes the site and the module of
 * its forward one. */
static void add_forward_site(struct sites *s, const struct flow *forward, const struct flow *backward)
{
    struct host_thread *thread = thread_of(s, backward->lane);
    const struct host_thread *caller = thread_of(s, forward->lane);
    const struct nested *op = nest_holder(&thread->ops, backward->ts);
    if (!op)
        return;

    const struct nested *forward_op = nest_holder(&caller->ops, forward->ts);
    uint32_t site = own_site(s, (struct moment){forward->ts, forward->lane}, forward_op).site;
    hand_to_backward(&thread->ops, op, &thread->forward_sites, site);
    hand_to_backward(&thread->ops, op, &thread->forward_modules, name_at(&caller->modules, forward->ts));
    if (caller != thread)
        thread->caller = caller;
}

static uint64_t flow_key(const struct sites *s, const struct flow *flow)
{
    if (s->options->one_process || !flow->id)
        return flow->id;
    return hash_bytes(KEY((int64_t)flow->id, s->t->lanes.v[flow->lane].pid)) | 1;
}

static void find_forward_sites(struct sites *s)
{
    const struct timeline *t = s->t;
    id_index starts = {0};
    for (size_t i = 0; i < t->flows.n; i++)
        if (t->flows.v[i].backward && !t->flows.v[i].finish)
            index_add(&starts, flow_key(s, &t->flows.v[i]), i);
    index_build(&starts);

    vec_each (flow, &t->flows) {
        const struct indexed *start =
            flow->backward && flow->finish ? index_find(&starts, flow_key(s, flow)) : NULL;
        if (start)
            add_forward_site(s, &t->flows.v[start->item], flow);
    }

    for (size_t i = 0; i < s->thread_count; i++) {
        if (s->threads[i].forward_sites)
            inherit(&s->threads[i].ops, s->threads[i].forward_sites);
        if (s->threads[i].forward_modules)
            inherit(&s->threads[i].ops, s->threads[i].forward_modules);
    }
    vec_free(&starts);
}

void sites_build(struct sites *s, struct timeline *t, const struct link_options *options)
{
    *s = (struct sites){.t = t, .options = options, .authors = xcalloc(t->names.items.n, 1)};
    make_threads(s);

    for (size_t i = 0; i < s->thread_count; i++) {
        struct host_thread *thread = &s->threads[i];
        nest_build(&thread->ops);
        nest_build(&thread->frames);
        nest_build(&thread->dequeues);
        nest_build(&thread->annotations);
        find_users_frames(s, thread);
        find_modules(s, thread);
        find_stack_sites(s, thread);
        if (thread->ops.n)
            vec_push(&s->operator_threads, (uint32_t)i);
    }
    find_forward_sites(s);
}

void sites_free(struct sites *s)
{
    for (size_t i = 0; i < s->thread_count; i++) {
        struct host_thread *thread = &s->threads[i];
        vec_free(&thread->ops);
        vec_free(&thread->frames);
        vec_free(&thread->dequeues);
        vec_free(&thread->modules);
        vec_free(&thread->annotations);
        xfree(thread->forward_modules);
        xfree(thread->users_frames);
        xfree(thread->stack_sites);
        xfree(thread->forward_sites);
    }
    xfree(s->threads);
    vec_free(&s->operator_threads);
    vec_free(&s->thread_of);
    map_free(&s->stack_sites);
    xfree(s->authors);
}

/* The thread that asked for the backward pass waits for it, inside its own annotations. */
static void describe_scopes(const struct host_thread *thread, const struct nested *op, int64_t time,
                            struct origin *origin)
{
    origin->annotation = name_at(&thread->annotations, time);
    if (!origin->annotation && thread->caller)
        origin->annotation = name_at(&thread->caller->annotations, time);

    const struct inherited *forward = inherited_at(&thread->ops, thread->forward_modules, op, time);
    origin->module = name_at(&thread->modules, time);
    if (!origin->module && forward)
        origin->module = forward->site;
}

void sites_describe(const struct sites *s, struct moment at, struct origin *origin)
{
    const struct timeline *t = s->t;
    const struct host_thread *thread = thread_of(s, at.lane);
    const struct nested *op = nest_holder(&thread->ops, at.ts);
    if (op) {
        origin->op = t->events.v[op->item].name;
        origin->op_ts = op->start;
        origin->operands = detail_of(t, &t->events.v[op->item])->operands;
    }
    describe_scopes(thread, op, at.ts, origin);

    for (const struct nested *shaped = op; shaped; shaped = nest_outer(&thread->ops, shaped, at.ts)) {
        origin->shapes = detail_of(t, &t->events.v[shaped->item])->shapes;
        if (origin->shapes || !s->options->outer_shapes)
            break;
    }

    /* The user's own code may run inside a backward operator: a hook, or a function with its own gradient. */
    struct sighting own = own_site(s, at, op);
    const struct inherited *forward = inherited_at(&thread->ops, thread->forward_sites, op, at.ts);
    if (forward && own.since < thread->ops.v[forward->from].start)
        origin->site = forward->site;
    else
        origin->site = own.site;
}

bool sites_find_thread(const struct sites *s, uint32_t op, struct moment *at)
{
    vec_each (place, &s->operator_threads) {
        const nest *ops = &s->threads[*place].ops;
        for (const struct nested *held = nest_holder(ops, at->ts); held;
             held = nest_outer(ops, held, at->ts)) {
            if (s->t->events.v[held->item].name == op) {
                at->lane = s->t->events.v[held->item].lane;
                return true;
            }
        }
    }
    return false;
}

const struct event *sites_dequeue(const struct sites *s, struct moment at)
{
    const struct nested *dequeue = nest_holder(&thread_of(s, at.lane)->dequeues, at.ts);
    return dequeue ? &s->t->events.v[dequeue->item] : NULL;
}
