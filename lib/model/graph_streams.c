/* The device's part of a rank's graph: the work on each stream, and what it waits for on the others. */
#include "base/sort.h"
#include "model/build_graph.h"

/* Work may seem to start this long before what it waited for has ended, or by this part of that one's length.
 */
#define STREAM_SLACK INT64_C(5000)
enum { SLACK_DIVISOR = 200 };
/* A stream that starts sooner than this after its last work has waited for nothing else. */
#define BACK_TO_BACK INT64_C(2500)
/* A collective is near its end when it has run this many times as long as it has left. */
enum { NEAR_THE_END = 4 };
enum { MOST_SIDE_BY_SIDE = 64 };

struct streamer {
    struct graph_builder *b;
    bool has_recorded_waits, has_wait_calls;
    /* By place in the rank's work. If a call made its stream wait for another: when the newest collective
     * before that call was issued. Else NONE. */
    int64_t *told_to_wait;
};

SORT_DEFINE_WITH(sort_by_launch, uint32_t, struct span, context[*a].launch < context[*b].launch)

/* A stream-wait call applies to the next work that is launched. But communication and copies come with one
 * such call of their own, which makes their stream wait for the computing. */
static void read_wait_calls(struct streamer *s)
{
    const struct rank *rank = s->b->rank;
    int_vec calls = {0};
    landmark_each (span, rank)
        if (span->role == ROLE_STREAM_WAIT)
            vec_push(&calls, span->ts);
    sort_ints(calls.v, calls.n);
    s->has_wait_calls = calls.n > 0;

    id_vec order = {0};
    for (uint32_t i = 0; calls.n && i < rank->work.n; i++)
        if (rank->work.v[i].launch != NONE)
            vec_push(&order, i);
    sort_by_launch(order.v, order.n, rank->work.v);

    for (size_t i = 0; i < rank->work.n; i++)
        s->told_to_wait[i] = NONE;

    size_t next = 0;
    int64_t newest_collective = NONE;
    int_vec pending = {0}; /* for each call that no work has used: the newest collective before it */
    vec_each (place, &order) {
        const struct span *work = &rank->work.v[*place];
        for (; next < calls.n && calls.v[next] <= work->launch; next++)
            vec_push(&pending, newest_collective);

        if (work->kind == KIND_COMM) {
            newest_collective = work->issue;
            pending.n -= pending.n > 0;
        }
        if (pending.n)
            s->told_to_wait[*place] = *vec_last(&pending);
        if (work->kind == KIND_COMPUTE)
            pending.n = 0;
    }

    vec_free(&pending);
    vec_free(&order);
    vec_free(&calls);
}

static bool has_room(const struct stream_line *stream, const struct span *work)
{
    if (!stream->work.n)
        return true;

    /* Some devices start a kernel while the one before it winds down. */
    const struct placed_work *last = vec_last(&stream->work);
    return last->end - work->ts <= MOST(STREAM_SLACK, last->span->dur / 10) && span_end(work) >= last->end;
}

static struct stream_line *stream_for(struct graph_builder *b, const struct span *work)
{
    /* A list of kernels may name no streams. */
    bool unnamed_comm = !work->tid && work->kind == KIND_COMM;

    for (int64_t beside = 0;; beside++) {
        size_t known = b->streams.n;
        struct stream_line *stream = map_at(&b->streams, KEY(work->device, work->tid, unnamed_comm, beside));
        if (b->streams.n > known)
            *stream =
                (struct stream_line){.device = work->device, .tid = work->tid, .awaited_by_host = NO_ID};
        if (has_room(stream, work) || beside == MOST_SIDE_BY_SIDE)
            return stream;
    }
}

static struct label label_of(struct job *job, const struct rank *rank, const struct span *work)
{
    struct label label = {.name = summary_name(rank, lasting_name(work)),
                          .op = work->op,
                          .site = work->site,
                          .rules = job_rules_matching(job, work->name),
                          .cost = COST_COMPUTE,
                          .role = work->role,
                          .direction = work->direction};
    if (is_fetch(work))
        label.cost = COST_HOST;
    else if (work->kind == KIND_COMM)
        label.cost = COST_COMM;
    else if (work->kind == KIND_COPY)
        label.cost = COST_COPY;
    return label;
}

/* The newest on `other` that was issued by `issued` and had ended when `work` began, or NULL. */
static const struct placed_work *newest_ended(const struct stream_line *other, const struct span *work,
                                              int64_t issued)
{
    size_t count = count_ended(other, work->ts + STREAM_SLACK);
    if (count < other->work.n &&
        other->work.v[count].end - work->ts <= other->work.v[count].span->dur / SLACK_DIVISOR)
        count++;
    if (issued != NONE)
        count = LEAST(count, count_issued(other, issued));
    return count ? &other->work.v[count - 1] : NULL;
}

/* The work that is being added, and from when on its edges so far let it start. */
struct newcomer {
    const struct span *work;
    struct stream_line *stream;
    uint32_t node;
    int64_t stream_free; /* the end of the work before it on its stream, or NONE */
    int64_t ready;
    bool has_event;
};

static void wait_for(struct graph_builder *b, struct newcomer *n, const struct placed_work *awaited)
{
    add_edge(b, awaited->last_node, n->node, EDGE_EVENT, 0);
    n->ready = MOST(n->ready, awaited->end);
    n->has_event = true;
}

static bool is_beside(const struct stream_line *other, const struct newcomer *n)
{
    return other != n->stream && other->device == n->stream->device && other->work.n;
}

static void follow_recorded_waits(struct graph_builder *b, struct newcomer *n)
{
    const struct rank *rank = b->rank;
    size_t *next = &n->stream->next_wait;

    for (; *next < rank->recorded_waits.n && rank->recorded_waits.v[*next].at <= n->work->issue; ++*next) {
        const struct recorded_wait *wait = &rank->recorded_waits.v[*next];
        if (wait->by_host || wait->tid != n->stream->tid)
            continue;

        vec_each (other, &b->streams) {
            bool meant = is_beside(other, n) && other->tid == wait->awaits_tid;
            const struct placed_work *awaited =
                meant ? newest_ended(other, n->work, wait->awaits_until) : NULL;
            if (awaited)
                wait_for(b, n, awaited);
        }
    }
}

/* A collective waits for the computing that was launched before it, unless it was seen not to. */
static void follow_computing(struct graph_builder *b, struct newcomer *n)
{
    vec_each (other, &b->streams) {
        const struct placed_work *awaited =
            is_beside(other, n) ? newest_ended(other, n->work, n->work->issue) : NULL;
        if (!awaited || awaited->span->kind == KIND_COMM)
            continue;

        bool is_last_launched =
            n->work->issue == NONE || awaited == &other->work.v[count_issued(other, n->work->issue) - 1];
        if (is_last_launched)
            wait_for(b, n, awaited);
    }
}

static void follow_collectives(struct graph_builder *b, struct newcomer *n, int64_t issued)
{
    vec_each (other, &b->streams) {
        const struct placed_work *awaited = is_beside(other, n) ? newest_ended(other, n->work, issued) : NULL;
        bool is_new = awaited && (!n->stream->work.n || awaited->end > vec_last(&n->stream->work)->span->ts);
        if (is_new && awaited->span->kind == KIND_COMM)
            wait_for(b, n, awaited);
    }
}

/* Work that starts later than its edges explain was waiting for what ended meanwhile. And where the profile
 * has no waits at all, a stream that stood still for the whole of a collective is taken to have waited for
 * it. */
static void follow_what_was_seen(const struct streamer *s, struct newcomer *n)
{
    int64_t explained = n->ready;
    bool blind = !s->has_recorded_waits && !s->has_wait_calls;
    bool late = explained == NONE || n->work->ts - explained > ORDINARY_GAP;
    if (!late && !(blind && n->work->ts - BACK_TO_BACK > n->stream_free))
        return;

    vec_each (other, &s->b->streams) {
        const struct placed_work *ended =
            is_beside(other, n) ? newest_ended(other, n->work, n->work->issue) : NULL;
        if (!ended)
            continue;

        bool stood_still = ended->span->kind == KIND_COMM && ended->span->ts + STREAM_SLACK >= n->stream_free;
        if ((late && ended->end > explained) || (blind && stood_still && n->work->kind == KIND_COMPUTE))
            wait_for(s->b, n, ended);
    }
}

/* One span may stand for several collectives, and release the work after them one by one. Work that still
 * starts late, just before a long one ends, goes with that end. */
static void follow_ending_collective(struct graph_builder *b, struct newcomer *n)
{
    int64_t start = n->work->ts, explained = n->ready;
    if (n->work->kind == KIND_COMM || (explained != NONE && start - explained <= ORDINARY_GAP))
        return;

    vec_each (other, &b->streams) {
        size_t ended = is_beside(other, n) ? count_ended(other, start) : other->work.n;
        if (ended == other->work.n)
            continue;

        const struct placed_work *running = &other->work.v[ended];
        bool launched_before = n->work->issue == NONE || running->issued <= n->work->issue;
        int64_t stood_still = start - MOST(explained, running->span->ts);
        if (running->span->kind == KIND_COMM && launched_before &&
            NEAR_THE_END * (running->end - start) < stood_still)
            wait_for(b, n, running);
    }
}

static void add_waits(const struct streamer *s, struct newcomer *n)
{
    struct graph_builder *b = s->b;
    if (n->stream->work.n) {
        n->ready = n->stream_free = vec_last(&n->stream->work)->end;
        add_edge(b, vec_last(&n->stream->work)->last_node, n->node, EDGE_ORDER, 0);
    }
    if (b->rank->on_host)
        return;
    if (n->work->launch != NONE)
        n->ready = MOST(n->ready, n->work->launch + b->launch_delay);

    if (s->has_recorded_waits)
        follow_recorded_waits(b, n);
    if (n->work->kind == KIND_COMM && !n->has_event)
        follow_computing(b, n);
    int64_t told_to_wait = s->told_to_wait[n->work - b->rank->work.v];
    if (!s->has_recorded_waits && told_to_wait != NONE)
        follow_collectives(b, n, told_to_wait);
    follow_what_was_seen(s, n);
    follow_ending_collective(b, n);
}

static void add_work(const struct streamer *s, const struct span *work, uint32_t step, uint32_t comm)
{
    struct graph_builder *b = s->b;
    struct label label = label_of(b->job, b->rank, work);
    struct node node = {.ts = work->ts, .dur = work->dur, .step = step, .comm = comm, .type = NODE_DEVICE};
    struct placed_work placed = {.issued = work->issue, .end = span_end(work), .span = work};

    if (work->kind == KIND_COMM) {
        placed.first_node = add_node(b, (struct node){work->ts, 0, 0, step, comm, NODE_ARRIVAL}, label);
        node.type = NODE_TRANSFER;
        placed.last_node = add_node(b, node, label);
        add_edge(b, placed.first_node, placed.last_node, EDGE_ORDER, 0);
    } else {
        placed.first_node = placed.last_node = add_node(b, node, label);
    }

    struct newcomer n = {work, stream_for(b, work), placed.first_node, NONE, NONE};
    add_waits(s, &n);

    if (n.stream->work.n) {
        placed.issued = MOST(placed.issued, vec_last(&n.stream->work)->issued);
        placed.end = MOST(placed.end, vec_last(&n.stream->work)->end);
    }
    vec_push(&n.stream->work, placed);
}

void add_streams(struct graph_builder *b)
{
    const struct rank *rank = b->rank;
    struct streamer s = {b, .told_to_wait = xcalloc(rank->work.n, sizeof *s.told_to_wait)};
    vec_each (wait, &rank->recorded_waits)
        s.has_recorded_waits |= !wait->by_host;
    read_wait_calls(&s);

    step_index steps = index_steps(rank);
    uint32_t comm = 0;
    vec_each (work, &rank->work) {
        const struct rank_step *step = step_of_work(rank, &steps, work->step, work->ts);
        /* With no device, the computing is the host's own time. */
        if (step && !(rank->on_host && work->kind == KIND_COMPUTE))
            add_work(&s, work, (uint32_t)(step - rank->steps.v), comm);
        comm += work->kind == KIND_COMM;
    }

    map_free(&steps);
    xfree(s.told_to_wait);
}
