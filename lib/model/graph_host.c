/* The host's part of a rank's graph: its own time, and the launches. */
#include "model/graph_host.h"

#include "base/sort.h"

SORT_DEFINE(sort_by_handover, struct handover, a->at < b->at)
SORT_DEFINE(sort_by_launch, struct handover, a->launch < b->launch)
SORT_DEFINE(sort_backlogs, struct backlog, a->issued < b->issued)

static void add_handover(struct hoster *h, const struct stream_work *work, int64_t stream_free)
{
    const struct span *span = work->span;
    int64_t launch = launched_at(h->b->rank, span);
    int64_t at = span->issue < span->launch ? span->issue : launch;
    vec_push(&h->handovers, (struct handover){at, launch, work, stream_free});

    struct host_step *step = &h->line->steps[h->b->graph.nodes.v[work->first_node].step];
    if (!step->ends_at_next && !h->b->rank->on_host)
        step->time.end = MAX(step->time.end, at);
}

static void gather_work(struct hoster *h)
{
    vec_reserve(&h->backlogs, h->b->first_on_host);
    vec_reserve(&h->handovers, h->b->first_on_host);

    vec_each (stream, &h->b->streams) {
        const struct stream_work *work = stream->work.v;
        for (size_t i = 0; i < stream->work.n; i++) {
            vec_push(&h->backlogs,
                     (struct backlog){work[i].issued, (uint32_t)(stream - h->b->streams.v), &work[i],
                                      work[i].end, i >= FULL_QUEUE ? work[i - FULL_QUEUE].end : NONE});
            if (work[i].span && work[i].span->issue != NONE)
                add_handover(h, &work[i], i ? work[i - 1].end : NONE);
        }
    }
    sort_by_handover(h->handovers.v, h->handovers.n);
    sort_backlogs(h->backlogs.v, h->backlogs.n);

    struct backlog *backlogs = h->backlogs.v;
    for (size_t i = 1; i < h->backlogs.n; i++) {
        backlogs[i].dry = MAX(backlogs[i].dry, backlogs[i - 1].dry);
        backlogs[i].full_until = MAX(backlogs[i].full_until, backlogs[i - 1].full_until);
    }
}

static bool is_computing(const struct rank *rank, const struct host_state *state)
{
    return rank->on_host && state->op && state->role == ROLE_WORK;
}

HOT_INLINE struct label label_of(const struct rank *rank, const struct host_state *state)
{
    struct label label = {state->call, state->op,   host_line(state), state->rules,
                          COST_HOST,   state->role, state->direction};
    if (is_computing(rank, state)) {
        label.cost = COST_COMPUTE;
        label.name = state->op;
    }
    return label;
}

/* Whether label_of would give this label of the host. Most slices are asked no more than that. */
HOT_INLINE bool has_label(const struct rank *rank, const struct host_state *state, const struct label *label)
{
    return label->op == state->op && label->site == host_line(state) && label->role == state->role &&
           label->name == (is_computing(rank, state) ? state->op : state->call) &&
           label->rules == state->rules && label->direction == state->direction;
}

static void add_host_node(struct hoster *h, const struct host_state *state, int64_t start, int64_t length)
{
    struct graph_builder *b = h->b;
    struct node node = {.ts = start, .dur = length, .step = h->line->step, .type = NODE_HOST};
    h->last_label = label_of(b->rank, state);

    uint32_t added = add_node(b, &node, &h->last_label);
    if (h->line->last_node != NO_ID)
        add_edge(b, h->line->last_node, added, EDGE_ORDER, 0);
    vec_each (awaited, &h->line->awaited)
        add_edge(b, *awaited, added, EDGE_BLOCK, 0);
    h->line->awaited.n = 0;
    h->line->last_node = added;
    h->may_extend = true;
}

void add_host_time(struct hoster *h, const struct host_state *state, int64_t end)
{
    int64_t start = h->line->now;
    h->line->now = end;

    if (h->may_extend && has_label(h->b->rank, state, &h->last_label))
        h->b->graph.nodes.v[h->line->last_node].dur += end - start;
    else
        add_host_node(h, state, start, end - start);
}

static void add_step(struct hoster *h, int64_t end)
{
    const slice_list *slices = &h->b->rank->slices;
    size_t index = slice_search(slices, h->line->now);

    while (h->line->now < end) {
        while (index < slices->n && slices->v[index].time.end <= h->line->now)
            index++;
        for (; h->next_handover < h->handovers.n && h->handovers.v[h->next_handover].at <= h->line->now;
             h->next_handover++)
            h->may_extend = false;

        const struct slice *slice = index < slices->n ? &slices->v[index] : NULL;
        bool inside = slice && slice->time.start <= h->line->now;
        const struct host_state *state = inside ? &slice->state : &unseen_host;
        int64_t until = end;
        if (slice)
            until = MIN(end, inside ? slice->time.end : slice->time.start);

        if (h->line->now >= h->line->waited_until && could_wait(state, until - h->line->now) &&
            add_any_wait(h, inside ? slice : NULL, (struct interval){h->line->now, until}, end))
            continue;

        if (h->next_handover < h->handovers.n)
            until = MIN(until, h->handovers.v[h->next_handover].at);
        add_host_time(h, state, until);
    }
}

/* The last host node that has ended by `time`, or NO_ID. */
static uint32_t host_node_until(const struct hoster *h, int64_t time)
{
    const struct node *nodes = h->b->graph.nodes.v + h->first_node;
    size_t count;
    const struct {
        const struct node *v;
        size_t n;
    } host = {nodes, h->b->first_in_queue - h->first_node};
    FIRST_WHERE_NEAR(count, &host, node_end(&nodes[count]) > time);

    /* A node of no length at that very time is the end of a call that waits for this work. */
    while (count > 1 && nodes[count - 1].ts == time && node_end(&nodes[count - 2]) == time)
        count--;
    if (count)
        return h->first_node + (uint32_t)count - 1;
    return h->node_before != NO_ID && node_end(&h->b->graph.nodes.v[h->node_before]) <= time ? h->node_before
                                                                                             : NO_ID;
}

/* The queue launches one thing after the other. Returns the node whose end is this launch. */
static uint32_t add_to_queue(struct graph_builder *b, const struct handover *handover, uint32_t host,
                             uint32_t before)
{
    int64_t start = handover->at;
    if (before != NO_ID && node_end(&b->graph.nodes.v[before]) >= handover->launch)
        return before;
    if (before != NO_ID)
        start = MAX(start, node_end(&b->graph.nodes.v[before]));

    const struct span *span = handover->work->span;
    struct node node = {start, handover->launch - start,
                        .step = b->graph.nodes.v[handover->work->first_node].step, .type = NODE_QUEUE};
    uint32_t added = add_node(b, &node, &(struct label){0, span->op, span->site, 0, COST_HOST, ROLE_WORK});

    if (before != NO_ID)
        add_edge(b, before, added, EDGE_ORDER, 0);
    add_edge(b, host, added, EDGE_LAUNCH, 0);
    return added;
}

static void add_launches(struct hoster *h)
{
    struct graph_builder *b = h->b;
    uint32_t *queue = &h->line->last_in_queue;
    int64_t longest_delay = MAX(LONGEST_LAUNCH_DELAY, 2 * b->launch_delay);
    sort_by_launch(h->handovers.v, h->handovers.n);

    vec_each (handover, &h->handovers) {
        uint32_t from = host_node_until(h, handover->at);
        if (from == NO_ID)
            continue;
        if (handover->launch > handover->at)
            from = *queue = add_to_queue(b, handover, from, *queue);

        /* On an idle stream the whole delay belongs to the launch, and would go with a backlog. */
        int64_t delay = handover->work->span->ts - handover->launch;
        bool found_idle = handover->launch >= handover->stream_free && delay <= longest_delay;
        add_edge(b, from, handover->work->first_node, EDGE_LAUNCH, found_idle ? delay : b->launch_delay);
    }
}

static void begin_step(struct hoster *h, int64_t start)
{
    struct host_line *line = h->line;
    line->in_step = true;
    h->may_extend = false;
    if (start <= line->now && h->b->rank->steps.v[line->step].continues)
        return;

    line->now = MAX(line->now, start);
    add_host_time(h, &(struct host_state){.role = ROLE_WORK}, line->now);
    h->may_extend = false;
}

static void add_steps(struct hoster *h)
{
    struct host_line *line = h->line;
    int64_t cut = h->b->rank->window.end;

    for (; line->step < h->b->rank->steps.n; line->step++, line->in_step = false) {
        struct interval time = line->steps[line->step].time;
        if (time.start == NONE)
            continue;
        if (time.start >= cut)
            return;

        if (!line->in_step)
            begin_step(h, time.start);
        add_step(h, MIN(time.end, cut));
        if (time.end >= cut)
            return;
    }
}

void add_host(struct graph_builder *b)
{
    struct hoster h = {b, &b->host, .first_node = b->first_on_host, .node_before = b->host.last_node};

    gather_work(&h);
    add_steps(&h);
    b->first_in_queue = (uint32_t)b->graph.nodes.n;
    add_launches(&h);

    vec_free(&h.handovers);
    vec_free(&h.backlogs);
    vec_free(&h.busy);
}
