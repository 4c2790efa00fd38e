/* The host's part of a rank's graph: its own time, the calls in which it waits for the device, and the
 * launches.
 */
#include "base/sort.h"
#include "model/build_graph.h"

/* The clocks of host and device disagree by up to this. */
#define CLOCK_SLACK INT64_C(50000)
/* A call that no profile calls blocking is taken to block if it lasts this long, and ends when the device
 * runs dry. */
#define SHORTEST_HIDDEN_WAIT INT64_C(200000)
#define WAKE_UP_TIME INT64_C(100000)
/* A runtime holds about a thousand launches, and then makes the host wait for each further one. */
enum { FULL_QUEUE = 512 };
#define SHORTEST_QUEUE_WAIT INT64_C(20000)

/* A piece of work that the host launched. */
struct handover {
    int64_t at;     /* when it left the framework */
    int64_t launch; /* when it left the host; later than `at` where a queue lies between */
    const struct placed_work *work;
    int64_t stream_free; /* the end of the work before it on its stream, or NONE */
};

struct hoster {
    struct graph_builder *b;
    VEC(struct handover) handovers; /* by `at` */
    size_t next_handover;
    bool has_sync_calls;

    uint32_t step;
    int64_t now, waited_until;
    uint32_t first_node;
    uint32_t last_node; /* or NO_ID */
    struct label last_label;
    bool may_extend; /* the last node can grow, as nothing waits for its end */
    id_vec awaited;  /* by the next node */
};

SORT_DEFINE(sort_by_handover, struct handover, a->at < b->at)
SORT_DEFINE(sort_by_launch, struct handover, a->launch < b->launch)

static void gather_handovers(struct hoster *h)
{
    vec_each (stream, &h->b->streams) {
        vec_each (work, &stream->work) {
            const struct span *span = work->span;
            if (span->issue == NONE)
                continue;

            int64_t launch = launched_at(h->b->rank, span);
            int64_t stream_free = work > stream->work.v ? work[-1].end : NONE;
            vec_push(&h->handovers, (struct handover){span->issue < span->launch ? span->issue : launch,
                                                      launch, work, stream_free});
        }
    }
    sort_by_handover(h->handovers.v, h->handovers.n);
}

/* Where each step lies on the host: from its span or its first launch, up to the next step or its last
 * launch. The start is NONE for a step of which the host shows nothing. The caller frees the array. */
static struct interval *host_steps(const struct hoster *h)
{
    const struct rank *rank = h->b->rank;
    struct interval *times = xcalloc(rank->steps.n, sizeof *times);
    for (size_t i = 0; i < rank->steps.n; i++)
        times[i] = rank->on_host ? step_time(&rank->steps.v[i]) : (struct interval){NONE, NONE};
    if (rank->on_host)
        return times;

    vec_each (handover, &h->handovers) {
        struct interval *time = &times[h->b->graph.nodes.v[handover->work->first_node].step];
        if (time->start == NONE)
            time->start = handover->at;
        time->end = handover->at;
    }

    step_index steps = index_steps(rank);
    landmark_each (span, rank) {
        const uint32_t *step = span->kind == KIND_STEP ? map_find(&steps, KEY(span->step)) : NULL;
        if (step && times[*step].start != NONE)
            times[*step].start = LEAST(times[*step].start, span->ts);
    }
    map_free(&steps);

    for (size_t i = 1; i < rank->steps.n; i++)
        if (rank->steps.v[i].continues && times[i - 1].start != NONE && times[i].start != NONE)
            times[i - 1].end = times[i].start = MOST(times[i].start, times[i - 1].start);
    return times;
}

static struct label label_of(const struct rank *rank, const struct host_state *state)
{
    struct label label = {state->call, state->op,   host_line(state), state->rules,
                          COST_HOST,   state->role, state->direction};
    if (rank->on_host && state->op && state->role == ROLE_WORK) {
        label.cost = COST_COMPUTE;
        label.name = state->op;
    }
    return label;
}

/* Adds the host's time from now until `end`. */
static void add_time(struct hoster *h, const struct host_state *state, int64_t end)
{
    struct graph_builder *b = h->b;
    struct node node = {.ts = h->now, .dur = end - h->now, .step = h->step, .type = NODE_HOST};
    struct label label = label_of(b->rank, state);
    h->now = end;

    if (h->may_extend && same_label(&label, &h->last_label)) {
        b->graph.nodes.v[h->last_node].dur += node.dur;
        return;
    }

    uint32_t added = add_node(b, node, label);
    if (h->last_node != NO_ID)
        add_edge(b, h->last_node, added, EDGE_ORDER, 0);
    vec_each (awaited, &h->awaited)
        add_edge(b, *awaited, added, EDGE_BLOCK, 0);
    h->awaited.n = 0;
    h->last_node = added;
    h->last_label = label;
    h->may_extend = true;
}

/* The host cannot go on before this work has ended. Returns that end. */
static int64_t await(struct hoster *h, struct stream_line *stream, const struct placed_work *work,
                     int64_t since)
{
    if (stream->awaited_by_host == work->last_node)
        return NONE;
    stream->awaited_by_host = work->last_node;
    vec_push(&h->awaited, work->last_node);

    /* With no device, the span of a send or a receive is closed by the wait for it, however early it was
     * done. */
    bool closed_by_wait = h->b->rank->on_host && is_point_to_point_operation(work->span->operation);
    if (closed_by_wait && work->end >= since && h->last_node != NO_ID)
        add_edge(h->b, h->last_node, work->last_node, EDGE_EVENT, 0);
    return work->end;
}

static const struct recorded_wait *recorded_wait_at(const struct rank *rank, int64_t time)
{
    size_t place;
    FIRST_WHERE(place, rank->recorded_waits.n, rank->recorded_waits.v[place].at >= time);
    for (; place < rank->recorded_waits.n && rank->recorded_waits.v[place].at == time; place++)
        if (rank->recorded_waits.v[place].by_host)
            return &rank->recorded_waits.v[place];
    return NULL;
}

/* A blocking call waits for what the profile says, else for all that was launched before it and had ended
 * when it returned. Returns the latest end of that, or NONE. */
static int64_t await_ended_work(struct hoster *h, struct interval wait, int64_t issued_by)
{
    const struct recorded_wait *recorded = recorded_wait_at(h->b->rank, wait.start);
    int64_t slack = LEAST(CLOCK_SLACK, wait.end - wait.start), latest = NONE;

    vec_each (stream, &h->b->streams) {
        if (recorded && recorded->awaits_tid != stream->tid)
            continue;

        size_t issued = count_issued(stream, recorded ? recorded->awaits_until : issued_by);
        size_t ended = count_ended(stream, wait.end + slack);
        size_t count = LEAST(issued, ended);
        if (count) {
            int64_t end = await(h, stream, &stream->work.v[count - 1], wait.start);
            latest = MOST(latest, end);
        }
    }
    return latest;
}

/* The thread that ran a collective may note its end well after it has woken the host. */
static int64_t await_late_noted_work(struct hoster *h, struct interval wait)
{
    struct stream_line *soonest = NULL;
    const struct placed_work *awaited = NULL;

    vec_each (stream, &h->b->streams) {
        size_t next = count_ended(stream, wait.end);
        if (next >= count_issued(stream, wait.start))
            continue;
        if (!awaited || stream->work.v[next].end < awaited->end) {
            soonest = stream;
            awaited = &stream->work.v[next];
        }
    }

    if (!awaited || awaited->end - wait.end > wait.end - wait.start)
        return NONE;
    return await(h, soonest, awaited, wait.start);
}

static bool ends_when_device_runs_dry(const struct hoster *h, struct interval time)
{
    int64_t dry = NONE;
    vec_each (stream, &h->b->streams) {
        size_t issued = count_issued(stream, time.start - 1);
        if (issued)
            dry = MOST(dry, stream->work.v[issued - 1].end);
    }
    return dry > time.start + WAKE_UP_TIME && dry <= time.end + CLOCK_SLACK && time.end - dry <= WAKE_UP_TIME;
}

static bool queue_is_full(const struct hoster *h, int64_t time)
{
    vec_each (stream, &h->b->streams)
        if (stream->work.n > FULL_QUEUE &&
            count_issued(stream, time) > count_ended(stream, time) + FULL_QUEUE)
            return true;
    return false;
}

static bool blocks(const struct hoster *h, const struct host_state *state, struct interval time)
{
    int64_t length = time.end - time.start;
    if (h->b->rank->on_host)
        return state->role == ROLE_WAIT;
    if (state->role == ROLE_SYNC)
        return true;
    if (state->role == ROLE_DATA || state->role == ROLE_GC)
        return false;

    if (state->in_runtime && length >= SHORTEST_QUEUE_WAIT && queue_is_full(h, time.start))
        return true;
    bool could_hide_wait = state->in_runtime || state->role == ROLE_WAIT || !h->has_sync_calls;
    return could_hide_wait && length >= SHORTEST_HIDDEN_WAIT && ends_when_device_runs_dry(h, time);
}

/* Leaves out the time in which the host only waits. What is left of the call is its own time. */
static void add_wait(struct hoster *h, const struct host_state *state, struct interval wait)
{
    /* A copy that blocks waits for itself, but a launch that blocks does not. */
    int64_t done = await_ended_work(h, wait, state->role == ROLE_SYNC ? wait.start : wait.start - 1);
    bool mostly_unexplained = wait.end - MOST(done, wait.start) > (wait.end - wait.start) / 2;
    if (h->b->rank->on_host && mostly_unexplained && wait.end - wait.start >= SHORTEST_HIDDEN_WAIT) {
        int64_t late = await_late_noted_work(h, wait);
        done = MOST(done, late);
    }

    h->waited_until = wait.end;
    if (!h->awaited.n)
        return;

    h->may_extend = false;
    h->now = LEAST(MOST(done, wait.start), wait.end);
    add_time(h, state, h->now);
}

/* The end of the wait that begins with this slice: inner calls may cut it into several. */
static int64_t end_of_wait(const slice_list *slices, const struct slice *slice)
{
    bool is_wait = slice->state.role == ROLE_WAIT;
    while (is_wait && slice + 1 < slices->v + slices->n && slice[1].time.start == slice->time.end &&
           slice[1].state.role == ROLE_WAIT)
        slice++;
    return slice->time.end;
}

static void add_step(struct hoster *h, int64_t end)
{
    static const struct host_state unseen = {.role = ROLE_WORK};
    const slice_list *slices = &h->b->rank->slices;
    size_t place = slice_search(slices, h->now);

    while (h->now < end) {
        while (place < slices->n && slices->v[place].time.end <= h->now)
            place++;
        for (; h->next_handover < h->handovers.n && h->handovers.v[h->next_handover].at <= h->now;
             h->next_handover++)
            h->may_extend = false;

        const struct slice *slice = place < slices->n ? &slices->v[place] : NULL;
        bool inside = slice && slice->time.start <= h->now;
        const struct host_state *state = inside ? &slice->state : &unseen;
        int64_t until = end;
        if (slice)
            until = LEAST(end, inside ? slice->time.end : slice->time.start);

        if (h->now >= h->waited_until && blocks(h, state, (struct interval){h->now, until})) {
            add_wait(h, state,
                     (struct interval){h->now, inside ? LEAST(end_of_wait(slices, slice), end) : until});
            continue;
        }

        if (h->next_handover < h->handovers.n)
            until = LEAST(until, h->handovers.v[h->next_handover].at);
        add_time(h, state, until);
    }
}

/* The last host node that has ended by `time`, or NO_ID. */
static uint32_t host_node_until(const struct hoster *h, uint32_t end_of_host, int64_t time)
{
    const struct node *nodes = h->b->graph.nodes.v + h->first_node;
    size_t count;
    const struct {
        const struct node *v;
        size_t n;
    } host = {nodes, end_of_host - h->first_node};
    FIRST_WHERE_NEAR(count, &host, node_end(&nodes[count]) > time);

    /* A node of no length at that very time is the end of a call that waits for this work. */
    while (count > 1 && nodes[count - 1].ts == time && node_end(&nodes[count - 2]) == time)
        count--;
    return count ? h->first_node + (uint32_t)count - 1 : NO_ID;
}

/* The queue launches one thing after the other. Returns the node whose end is this launch. */
static uint32_t add_to_queue(struct graph_builder *b, const struct handover *handover, uint32_t host,
                             uint32_t before)
{
    int64_t start = handover->at;
    if (before != NO_ID && node_end(&b->graph.nodes.v[before]) == handover->launch)
        return before;
    if (before != NO_ID)
        start = MOST(start, node_end(&b->graph.nodes.v[before]));

    const struct span *span = handover->work->span;
    struct node node = {start, handover->launch - start,
                        .step = b->graph.nodes.v[handover->work->first_node].step, .type = NODE_QUEUE};
    uint32_t added = add_node(b, node, (struct label){0, span->op, span->site, 0, COST_HOST, ROLE_WORK});

    if (before != NO_ID)
        add_edge(b, before, added, EDGE_ORDER, 0);
    add_edge(b, host, added, EDGE_LAUNCH, 0);
    return added;
}

static void add_launches(struct hoster *h)
{
    struct graph_builder *b = h->b;
    uint32_t end_of_host = (uint32_t)b->graph.nodes.n, queue = NO_ID;
    int64_t longest_delay = MOST(LONGEST_LAUNCH_DELAY, 2 * b->launch_delay);
    sort_by_launch(h->handovers.v, h->handovers.n);

    vec_each (handover, &h->handovers) {
        uint32_t from = host_node_until(h, end_of_host, handover->at);
        if (from == NO_ID)
            continue;
        if (handover->launch > handover->at)
            from = queue = add_to_queue(b, handover, from, queue);

        /* On an idle stream the whole delay belongs to the launch, and would go with a backlog. */
        int64_t delay = handover->work->span->ts - handover->launch;
        bool found_idle = handover->launch >= handover->stream_free && delay <= longest_delay;
        add_edge(b, from, handover->work->first_node, EDGE_LAUNCH, found_idle ? delay : b->launch_delay);
    }
}

void add_host(struct graph_builder *b)
{
    const struct rank *rank = b->rank;
    struct hoster h = {b, .now = NONE, .waited_until = NONE, .first_node = (uint32_t)b->graph.nodes.n,
                       .last_node = NO_ID};
    landmark_each (span, rank)
        h.has_sync_calls |= span->role == ROLE_SYNC;
    gather_handovers(&h);

    struct interval *times = host_steps(&h);
    for (h.step = 0; h.step < rank->steps.n; h.step++) {
        if (times[h.step].start == NONE)
            continue;

        h.may_extend = false;
        if (times[h.step].start > h.now || !rank->steps.v[h.step].continues) {
            h.now = MOST(h.now, times[h.step].start);
            add_time(&h, &(struct host_state){.role = ROLE_WORK}, h.now);
            h.may_extend = false;
        }
        add_step(&h, times[h.step].end);
    }
    add_launches(&h);

    xfree(times);
    vec_free(&h.handovers);
    vec_free(&h.awaited);
}
