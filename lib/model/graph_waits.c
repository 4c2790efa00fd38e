/* When the host waits for the device, and for which work. */
#include "base/sort.h"
#include "model/graph_host.h"
#include "model/host_wait.h"

/* The clocks of host and device disagree by up to this. */
#define CLOCK_SLACK INT64_C(50000)
/* A host that waits goes on within this time of the end of the work. */
#define WAKE_UP_TIME INT64_C(100000)
/* Some kernel ends shortly before any long stretch does, so a spin must be no such chance: it is this many
 * times as long as the host takes to go on, and its kernel is among the last that were launched. */
enum { SPIN_TIMES_WAKE_UP = 20, MAX_LAUNCHES_BEFORE_SPIN = 4 };
/* A device is busy throughout a stretch if its gaps take no more than one part in so many. */
enum { BUSY_TIMES_GAPS = 10 };

SORT_DEFINE(sort_by_start, struct interval, a->start < b->start)

static void find_busy_time(struct hoster *h)
{
    VEC(struct interval) times = {0};
    vec_each (backlog, &h->backlogs)
        vec_push(&times, (struct interval){backlog->work->ts, backlog->work->ts + backlog->work->dur});
    sort_by_start(times.v, times.n);

    vec_each (time, &times)
        cover_add(&h->busy, time->start, time->end);
    vec_free(&times);
}

/* The backlog of all that was issued by `time`. */
static struct backlog backlog_at(const struct hoster *h, int64_t time)
{
    size_t count;
    FIRST_WHERE_NEAR(count, &h->backlogs, h->backlogs.v[count].issued > time);
    return count ? h->backlogs.v[count - 1] : (struct backlog){.dry = NONE, .full_until = NONE};
}

/* Brings the builder's `pending` streams up to `time`. */
static void update_pending(struct hoster *h, int64_t time)
{
    struct graph_builder *b = h->b;
    for (; h->next_backlog < h->backlogs.n && h->backlogs.v[h->next_backlog].issued <= time;
         h->next_backlog++) {
        uint32_t index = h->backlogs.v[h->next_backlog].stream;
        if (!b->streams.v[index].is_pending)
            vec_push(&b->pending, index);
        b->streams.v[index].is_pending = true;
    }

    size_t kept = 0;
    vec_each (index, &b->pending) {
        struct stream_line *stream = &b->streams.v[*index];
        stream->is_pending = stream->awaited_by_host < count_issued(stream, time);
        if (stream->is_pending)
            b->pending.v[kept++] = *index;
    }
    b->pending.n = kept;
}

/* The host cannot go on before this work has ended. Returns that end. */
static int64_t await(struct hoster *h, struct stream_line *stream, const struct stream_work *work,
                     int64_t since)
{
    size_t count = (size_t)(work - stream->work.v) + 1;
    if (count <= stream->awaited_by_host)
        return NONE;
    stream->awaited_by_host = count;
    vec_push(&h->line->awaited, work->last_node);

    /* With no device, the span of a send or a receive is closed by the wait for it, however early it was
     * done. */
    bool closed_by_wait = h->b->rank->on_host && is_point_to_point_operation(work->operation);
    if (closed_by_wait && work->end >= since && h->line->last_node != NO_ID)
        add_edge(h->b, h->line->last_node, work->last_node, EDGE_EVENT, 0);
    return work->end;
}

static const struct recorded_wait *recorded_wait_at(const struct rank *rank, int64_t time)
{
    size_t index;
    FIRST_WHERE(index, rank->recorded_waits.n, rank->recorded_waits.v[index].at >= time);
    for (; index < rank->recorded_waits.n && rank->recorded_waits.v[index].at == time; index++)
        if (rank->recorded_waits.v[index].by_host)
            return &rank->recorded_waits.v[index];
    return NULL;
}

/* A blocking call waits for what the profile says, else for all that was launched before it and had ended
 * when it returned. Returns the latest end of that, or NONE. */
static int64_t await_ended_work(struct hoster *h, struct interval wait, int64_t issued_by)
{
    const struct recorded_wait *recorded = recorded_wait_at(h->b->rank, wait.start);
    int64_t slack = MIN(CLOCK_SLACK, wait.end - wait.start), latest = NONE;

    const struct device_lane *lane = recorded ? map_find(&h->b->lanes, KEY(recorded->awaits_tid)) : NULL;
    if (recorded && !lane)
        return NONE;
    if (!recorded)
        update_pending(h, wait.start);

    vec_each (index, lane ? &lane->streams : &h->b->pending) {
        struct stream_line *stream = &h->b->streams.v[*index];
        size_t issued = count_issued(stream, recorded ? recorded->awaits_until : issued_by);
        size_t ended = count_ended(stream, wait.end + slack);
        size_t count = MIN(issued, ended);
        if (count) {
            int64_t end = await(h, stream, &stream->work.v[count - 1], wait.start);
            latest = MAX(latest, end);
        }
    }
    return latest;
}

/* The thread that ran a collective may note its end well after it has woken the host. */
static int64_t await_late_noted_work(struct hoster *h, struct interval wait)
{
    struct stream_line *soonest = NULL;
    const struct stream_work *awaited = NULL;

    update_pending(h, wait.start);

    vec_each (index, &h->b->pending) {
        struct stream_line *stream = &h->b->streams.v[*index];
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
    int64_t dry = backlog_at(h, time.start - 1).dry;
    return dry > time.start + WAKE_UP_TIME && dry <= time.end + CLOCK_SLACK && time.end - dry <= WAKE_UP_TIME;
}

static bool blocks(const struct hoster *h, const struct host_state *state, struct interval time)
{
    int64_t length = time.end - time.start;
    if (state->role == ROLE_SYNC)
        return true;
    if (state->role == ROLE_DATA || state->role == ROLE_GC)
        return false;

    if (length >= SHORTEST_HIDDEN_WAIT &&
        held_until_dry(h->b->rank, &(struct slice){time, *state}, backlog_at(h, time.start - 1).dry))
        return true;
    if (state->in_runtime && length >= SHORTEST_QUEUE_WAIT &&
        backlog_at(h, time.start).full_until > time.start)
        return true;
    bool could_hide_wait = state->in_runtime || state->role == ROLE_WAIT || !h->b->rank->has.sync_calls;
    return could_hide_wait && length >= SHORTEST_HIDDEN_WAIT && ends_when_device_runs_dry(h, time);
}

/* The work that the host spins on in a stretch with no recorded call, or NULL. */
static const struct backlog *spun_on(struct hoster *h, const struct host_state *state, struct interval time)
{
    int64_t length = time.end - time.start, wake_up = MIN(WAKE_UP_TIME, length / SPIN_TIMES_WAKE_UP);
    if (length < SHORTEST_HIDDEN_WAIT || state->in_runtime || state->role != ROLE_WORK)
        return NULL;

    size_t count;
    FIRST_WHERE_NEAR(count, &h->backlogs, h->backlogs.v[count].issued >= time.start);
    for (size_t i = count; i-- > count - MIN(count, (size_t)MAX_LAUNCHES_BEFORE_SPIN);) {
        const struct backlog *last = &h->backlogs.v[i];
        if (last->issued == NONE || last->work->end > time.end || time.end - last->work->end > wake_up)
            continue;

        if (!h->busy.n)
            find_busy_time(h);
        return length - cover_within(&h->busy, time) <= length / BUSY_TIMES_GAPS ? last : NULL;
    }
    return NULL;
}

/* Leaves out the time in which the host only waits, which is until `done`. The rest is its own time. */
static void skip_wait(struct hoster *h, const struct host_state *state, struct interval wait, int64_t done)
{
    h->line->waited_until = wait.end;
    if (!h->line->awaited.n)
        return;

    h->may_extend = false;
    h->line->now = MIN(MAX(done, wait.start), wait.end);
    add_host_time(h, state, h->line->now);
}

static void add_wait(struct hoster *h, const struct host_state *state, struct interval wait)
{
    /* A copy that blocks waits for itself, but a launch that blocks does not. */
    int64_t done = await_ended_work(h, wait, state->role == ROLE_SYNC ? wait.start : wait.start - 1);
    bool mostly_unexplained = wait.end - MAX(done, wait.start) > (wait.end - wait.start) / 2;
    if (state->role == ROLE_WAIT && mostly_unexplained && wait.end - wait.start >= SHORTEST_HIDDEN_WAIT) {
        int64_t late = await_late_noted_work(h, wait);
        done = MAX(done, late);
    }
    skip_wait(h, state, wait, done);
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

bool add_any_wait(struct hoster *h, const struct slice *slice, struct interval time, int64_t limit)
{
    const struct host_state *state = slice ? &slice->state : &unseen_host;
    /* Only a device makes the host wait in other calls, or spin. */
    bool has_device = !h->b->rank->on_host;
    if ((slice && waits_on_host(h->b->rank, slice)) || (has_device && blocks(h, state, time))) {
        if (slice)
            time.end = MIN(end_of_wait(&h->b->rank->slices, slice), limit);
        add_wait(h, state, time);
        return true;
    }

    const struct backlog *spin = has_device ? spun_on(h, state, time) : NULL;
    if (spin)
        skip_wait(h, state, time, await(h, &h->b->streams.v[spin->stream], spin->work, time.start));
    return spin != NULL;
}
