/* The device's part of a rank's graph: the work on each stream, and what it waits for on the others. */
#include "base/map_again.h"
#include "base/sort.h"
#include "model/graph_builder.h"

/* Work may seem to start this long before what it waited for has ended, or by this part of that one's length.
 */
#define STREAM_SLACK INT64_C(5000)
enum { SLACK_DIVISOR = 200 };
/* A stream that starts sooner than this after its last work has waited for nothing else. */
#define BACK_TO_BACK INT64_C(2500)
/* A collective is near its end when it has run this many times as long as it has left. */
enum { NEAR_THE_END = 4 };
enum { MAX_SIDE_BY_SIDE = 64 };
/* A pipeline may leave all the sends of a step open until its end. */
enum { MAX_OPEN_SENDS = 1024 };

/* Where the profile does not say what a piece of work waits for, it is looked for on so many streams, and
 * gets so many edges at most. The graph thus grows with the work alone, however many streams there are. */
enum { MAX_RECENT_STREAMS = 32, MAX_GUESSED_WAITS = 4 };

SORT_DEFINE_WITH(sort_by_launch, uint32_t, struct span, context[*a].launch < context[*b].launch)

/* A stream-wait call applies to the next work that is launched. But communication and copies come with one
 * such call of their own, which makes their stream wait for the computing.
 *
 * Returns a time for each piece of the window's work, which the caller frees. If a call made its stream wait,
 * that is when the newest collective before the call was issued; else NONE. */
static int64_t *read_wait_calls(struct graph_builder *b)
{
    const struct rank *rank = b->rank;
    int64_t *told_to_wait = xcalloc(rank->work.n, sizeof *told_to_wait);
    id_vec order = {0};
    for (uint32_t i = 0; i < rank->work.n; i++) {
        told_to_wait[i] = NONE;
        if (rank->work.v[i].launch != NONE && window_holds(rank, issue_time(&rank->work.v[i])))
            vec_push(&order, i);
    }
    sort_by_launch(order.v, order.n, rank->work.v);

    int_vec calls = {0}, *unused = &b->unused_wait_calls;
    vec_each (span, &rank->host)
        if (span->role == ROLE_STREAM_WAIT)
            vec_push(&calls, span->ts);
    sort_ints(calls.v, calls.n);

    size_t next = 0;
    vec_each (index, &order) {
        const struct span *work = &rank->work.v[*index];
        for (; next < calls.n && calls.v[next] <= work->launch; next++)
            vec_push(unused, b->newest_collective);

        if (work->kind == KIND_COMM) {
            b->newest_collective = work->issue;
            unused->n -= unused->n > 0;
        }
        if (unused->n)
            told_to_wait[*index] = *vec_last(unused);
        if (work->kind == KIND_COMPUTE)
            unused->n = 0;
    }
    for (; next < calls.n; next++)
        vec_push(unused, b->newest_collective);

    vec_free(&order);
    vec_free(&calls);
    return told_to_wait;
}

/* Drops the waits that a stream of each lane has passed, and adds those of the window. */
static void read_recorded_waits(struct graph_builder *b)
{
    vec_each (lane, &b->lanes) {
        size_t passed = 0;
        vec_each (index, &lane->streams) {
            passed = MAX(passed, b->streams.v[*index].next_wait);
            b->streams.v[*index].next_wait = 0;
        }

        lane->waits.n -= passed;
        for (size_t i = 0; i < lane->waits.n; i++)
            lane->waits.v[i] = lane->waits.v[i + passed];
    }

    vec_each (wait, &b->rank->recorded_waits) {
        struct device_lane *lane = map_at(&b->lanes, KEY(wait->tid));
        if (!wait->by_host)
            vec_push(&lane->waits, *wait);
    }
}

static bool has_room(const struct stream_line *stream, const struct span *work)
{
    if (!stream->work.n)
        return true;

    /* Some devices start a kernel while the one before it winds down. A send that is left open does not. */
    const struct stream_work *last = vec_last(&stream->work);
    int64_t winding_down = is_point_to_point_operation(last->operation) ? 0 : last->dur / 10;
    return last->end - work->ts <= MAX(STREAM_SLACK, winding_down) && span_end(work) >= last->end;
}

static struct stream_line *stream_for(struct graph_builder *b, const struct span *work)
{
    /* A list of kernels may name no streams. */
    bool unnamed_comm = !work->tid && work->kind == KIND_COMM;
    int64_t limit = is_point_to_point_operation(work->operation) ? MAX_OPEN_SENDS : MAX_SIDE_BY_SIDE;

    for (int64_t beside = 0;; beside++) {
        size_t known = b->streams.n;
        struct stream_line *stream =
            map_at_again(&b->streams, KEY(work->device, work->tid, unnamed_comm, beside));
        if (b->streams.n > known) {
            *stream = (struct stream_line){.device = work->device, .tid = work->tid};
            struct device_lane *lane = map_at(&b->lanes, KEY(work->tid));
            vec_push(&lane->streams, (uint32_t)known);
        }

        if (has_room(stream, work) || beside == limit)
            return stream;
    }
}

/* Makes a stream one of the recent ones, if need be in place of the one that has stood still longest. */
static void note_recent(struct graph_builder *b, struct stream_line *stream)
{
    if (stream->is_recent)
        return;

    stream->is_recent = true;
    if (b->recent.n < MAX_RECENT_STREAMS) {
        vec_push(&b->recent, (uint32_t)(stream - b->streams.v));
        return;
    }

    uint32_t *oldest = b->recent.v;
    vec_each (index, &b->recent)
        if (vec_last(&b->streams.v[*index].work)->end < vec_last(&b->streams.v[*oldest].work)->end)
            oldest = index;
    b->streams.v[*oldest].is_recent = false;
    *oldest = (uint32_t)(stream - b->streams.v);
}

static struct label label_of(struct job *job, const struct rank *rank, const struct span *work)
{
    struct label label = {.name = summary_name(rank, lasting_name(work)),
                          .op = work->op,
                          .site = work->site,
                          .rules = job_rules_matching(job, work->name),
                          .cost = COST_COMPUTE,
                          .role = work->role,
                          .direction = work->direction,
                          .work_class = work->work_class,
                          .phase = work->phase};
    if (is_fetch(work))
        label.cost = COST_HOST;
    else if (work->kind == KIND_COMM)
        label.cost = COST_COMM;
    else if (work->kind == KIND_COPY)
        label.cost = COST_COPY;
    return label;
}

/* The newest on `other` that was issued by `issued` and had ended when `work` began, or NULL. */
static const struct stream_work *newest_ended(const struct stream_line *other, const struct span *work,
                                              int64_t issued)
{
    size_t count = count_ended(other, work->ts + STREAM_SLACK);
    if (count < other->work.n &&
        other->work.v[count].end - work->ts <= other->work.v[count].dur / SLACK_DIVISOR)
        count++;
    if (issued != NONE)
        count = MIN(count, count_issued(other, issued));
    return count ? &other->work.v[count - 1] : NULL;
}

/* The work that is being added, and from when on its edges so far let it start. */
struct newcomer {
    const struct span *work;
    struct stream_line *stream;
    uint32_t node;
    int64_t stream_free; /* the end of the work before it on its stream, or NONE */
    int64_t ready;
    bool has_recorded_wait;
    const struct stream_work *guesses[MAX_GUESSED_WAITS]; /* of what else it waits for; NULL after the last */
};

/* Of too many guesses, those that end last are kept. */
static void wait_for(struct newcomer *n, const struct stream_work *awaited)
{
    n->ready = MAX(n->ready, awaited->end);

    size_t earliest = 0;
    for (size_t i = 0; i < MAX_GUESSED_WAITS; i++) {
        if (!n->guesses[i] || n->guesses[i] == awaited) {
            n->guesses[i] = awaited;
            return;
        }
        if (n->guesses[i]->end < n->guesses[earliest]->end)
            earliest = i;
    }

    if (awaited->end > n->guesses[earliest]->end)
        n->guesses[earliest] = awaited;
}

static bool is_beside(const struct stream_line *other, const struct newcomer *n)
{
    return other != n->stream && other->device == n->stream->device && other->work.n;
}

static void follow_recorded_wait(struct graph_builder *b, struct newcomer *n,
                                 const struct recorded_wait *wait)
{
    const struct device_lane *lane = map_find(&b->lanes, KEY(wait->awaits_tid));
    if (!lane)
        return;

    vec_each (index, &lane->streams) {
        const struct stream_line *other = &b->streams.v[*index];
        const struct stream_work *awaited =
            is_beside(other, n) ? newest_ended(other, n->work, wait->awaits_until) : NULL;
        if (awaited) {
            add_edge(b, awaited->last_node, n->node, EDGE_EVENT, 0);
            n->ready = MAX(n->ready, awaited->end);
            n->has_recorded_wait = true;
        }
    }
}

static void follow_recorded_waits(struct graph_builder *b, struct newcomer *n)
{
    const struct device_lane *lane = map_find_again(&b->lanes, KEY(n->stream->tid));
    size_t *next = &n->stream->next_wait;
    for (; *next < lane->waits.n && lane->waits.v[*next].at <= n->work->issue; ++*next)
        follow_recorded_wait(b, n, &lane->waits.v[*next]);
}

/* A collective waits for the computing that was launched before it, unless it was seen not to. */
static void follow_computing(struct graph_builder *b, struct newcomer *n)
{
    vec_each (index, &b->recent) {
        const struct stream_line *other = &b->streams.v[*index];
        const struct stream_work *awaited =
            is_beside(other, n) ? newest_ended(other, n->work, n->work->issue) : NULL;
        if (!awaited || awaited->kind == KIND_COMM)
            continue;

        bool is_last_launched =
            n->work->issue == NONE || awaited == &other->work.v[count_issued(other, n->work->issue) - 1];
        if (is_last_launched)
            wait_for(n, awaited);
    }
}

static void follow_collectives(struct graph_builder *b, struct newcomer *n, int64_t issued)
{
    vec_each (index, &b->recent) {
        const struct stream_line *other = &b->streams.v[*index];
        const struct stream_work *awaited = is_beside(other, n) ? newest_ended(other, n->work, issued) : NULL;
        bool is_new = awaited && (!n->stream->work.n || awaited->end > vec_last(&n->stream->work)->ts);
        if (is_new && awaited->kind == KIND_COMM)
            wait_for(n, awaited);
    }
}

/* Work that starts later than its edges explain was waiting for what ended meanwhile. And where the profile
 * has no waits at all, a stream that stood still for the whole of a collective is taken to have waited for
 * it. */
static void follow_what_was_seen(struct graph_builder *b, struct newcomer *n)
{
    int64_t explained = n->ready;
    bool blind = !b->rank->has.stream_waits && !b->rank->has.stream_wait_calls;
    bool late = explained == NONE || n->work->ts - explained > ORDINARY_GAP;
    if (!late && !(blind && n->work->ts - BACK_TO_BACK > n->stream_free))
        return;

    vec_each (index, &b->recent) {
        const struct stream_line *other = &b->streams.v[*index];
        const struct stream_work *ended =
            is_beside(other, n) ? newest_ended(other, n->work, n->work->issue) : NULL;
        if (!ended)
            continue;

        bool stood_still = ended->kind == KIND_COMM && ended->ts + STREAM_SLACK >= n->stream_free;
        if ((late && ended->end > explained) || (blind && stood_still && n->work->kind == KIND_COMPUTE))
            wait_for(n, ended);
    }
}

/* One span may stand for several collectives, and release the work after them one by one. Work that still
 * starts late, just before a long one ends, goes with that end. */
static void follow_ending_collective(struct graph_builder *b, struct newcomer *n)
{
    int64_t start = n->work->ts, explained = n->ready;
    if (n->work->kind == KIND_COMM || (explained != NONE && start - explained <= ORDINARY_GAP))
        return;

    vec_each (index, &b->recent) {
        const struct stream_line *other = &b->streams.v[*index];
        size_t ended = is_beside(other, n) ? count_ended(other, start) : other->work.n;
        if (ended == other->work.n)
            continue;

        const struct stream_work *running = &other->work.v[ended];
        bool launched_before = n->work->issue == NONE || running->issued <= n->work->issue;
        int64_t stood_still = start - MAX(explained, running->ts);
        if (running->kind == KIND_COMM && launched_before &&
            NEAR_THE_END * (running->end - start) < stood_still)
            wait_for(n, running);
    }
}

/* Such communication waits for nothing but its call. */
static bool runs_on_host(const struct job *job, const struct span *work)
{
    return work->kind == KIND_COMM && str_is(job_text(job, work->core), HOST_CORE);
}

static void add_waits(struct graph_builder *b, struct newcomer *n, int64_t told_to_wait)
{
    if (n->stream->work.n) {
        n->ready = n->stream_free = vec_last(&n->stream->work)->end;
        add_edge(b, vec_last(&n->stream->work)->last_node, n->node, EDGE_ORDER, 0);
    }
    if (runs_on_host(b->job, n->work))
        return;
    if (n->work->launch != NONE)
        n->ready = MAX(n->ready, n->work->launch + b->launch_delay);

    if (b->rank->has.stream_waits)
        follow_recorded_waits(b, n);
    if (n->work->kind == KIND_COMM && !n->has_recorded_wait)
        follow_computing(b, n);
    if (told_to_wait != NONE)
        follow_collectives(b, n, told_to_wait);
    follow_what_was_seen(b, n);
    follow_ending_collective(b, n);

    for (size_t i = 0; i < MAX_GUESSED_WAITS && n->guesses[i]; i++)
        add_edge(b, n->guesses[i]->last_node, n->node, EDGE_EVENT, 0);
}

static void add_work(struct graph_builder *b, const struct span *work, uint32_t step, uint32_t comm,
                     int64_t told_to_wait)
{
    struct label label = label_of(b->job, b->rank, work);
    struct node node = {.ts = work->ts, .dur = work->dur, .step = step, .comm = comm, .type = NODE_DEVICE};
    struct stream_work added = {.ts = work->ts,
                                .dur = work->dur,
                                .issued = work->issue,
                                .end = span_end(work),
                                .kind = work->kind,
                                .operation = work->operation,
                                .span = work};

    if (work->kind == KIND_COMM) {
        added.first_node = add_node(b, &(struct node){work->ts, 0, 0, step, comm, NODE_ARRIVAL}, &label);
        node.type = NODE_TRANSFER;
        added.last_node = add_node(b, &node, &label);
        add_edge(b, added.first_node, added.last_node, EDGE_ORDER, 0);
    } else {
        added.first_node = added.last_node = add_node(b, &node, &label);
    }

    struct newcomer n = {work, stream_for(b, work), added.first_node, NONE, NONE};
    add_waits(b, &n, told_to_wait);

    if (n.stream->work.n) {
        added.issued = MAX(added.issued, vec_last(&n.stream->work)->issued);
        added.end = MAX(added.end, vec_last(&n.stream->work)->end);
    }
    vec_push(&n.stream->work, added);
    if (!runs_on_host(b->job, work))
        note_recent(b, n.stream);
}

/* The index of a `comm` span among the rank's `comm_ops`. Ask once for each span. */
static uint32_t take_comm_op(struct graph_builder *b, const struct span *work)
{
    const struct comm_op *ops = b->rank->comm_ops.v;
    size_t first;
    FIRST_WHERE_NEAR(first, &b->rank->comm_ops,
                     ops[first].ts > work->ts || (ops[first].ts == work->ts && ops[first].dur <= work->dur));
    return (uint32_t)first + b->comm_taken[first]++;
}

/* Beside a device these are not the rank's work, so each goes with the step in which it ends. */
static void add_host_collectives(struct graph_builder *b)
{
    const struct rank *rank = b->rank;
    vec_each (comm, &rank->host_comm) {
        if (!meets_beside_device(comm) || !window_holds(rank, issue_time(comm)))
            continue;

        uint32_t op = take_comm_op(b, comm);
        const struct rank_step *step = step_holding(rank, span_end(comm));
        if (step)
            add_work(b, comm, (uint32_t)(step - rank->steps.v), op, NONE);
    }
}

void add_streams(struct graph_builder *b)
{
    const struct rank *rank = b->rank;
    int64_t *told_to_wait = NULL;
    if (rank->has.stream_waits)
        read_recorded_waits(b);
    else if (rank->has.stream_wait_calls)
        told_to_wait = read_wait_calls(b);

    vec_each (work, &rank->work) {
        /* With no device, the computing is the host's own time. */
        if (!window_holds(rank, issue_time(work)) || (rank->on_host && work->kind == KIND_COMPUTE))
            continue;

        uint32_t comm = work->kind == KIND_COMM ? take_comm_op(b, work) : 0;
        const struct rank_step *step = step_of_work(rank, &b->steps, work->step, work->ts);
        if (step)
            add_work(b, work, (uint32_t)(step - rank->steps.v), comm,
                     told_to_wait ? told_to_wait[work - rank->work.v] : NONE);
    }
    xfree(told_to_wait);

    if (rank->has_device)
        add_host_collectives(b);
}
