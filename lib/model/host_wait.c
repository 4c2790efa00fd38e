#include "model/host_wait.h"

#include "base/sort.h"

/* A thread that is woken goes on within this time, or on a busy host within one part in so many of its wait.
 * Work or a sleep seldom ends as near to a collective by chance. */
#define USUAL_WAKE_UP INT64_C(200000)
enum { WAIT_TIMES_WAKE_UP = 20 };
/* How many operations around the end of a stretch are tried, on each side. */
enum { REACH = 8 };

/* Whether the span is a call of native code that started the operation, and has not returned since. */
static bool is_blocking_call(const struct host_span *inner, const struct span *comm)
{
    bool is_native =
        inner->kind == KIND_OP || (inner->kind == KIND_PYTHON && inner->author == AUTHOR_BUILT_IN);
    return is_native && inner->ts <= issue_time(comm);
}

static bool waits_for_collective(struct interval time, const struct host_span *inner, const struct span *comm)
{
    if (time.end == INT64_MAX) /* the thread shows nothing more */
        return false;

    int64_t length = time.end - time.start, wake_up = time.end - span_end(comm);
    if (length < SHORTEST_HIDDEN_WAIT || wake_up > length / 2)
        return false;

    /* Such a call has no long work of its own. If it stands still and the collective goes on after that, the
     * collective's thread had its core, or noted the end late. */
    if (inner && is_blocking_call(inner, comm))
        return true;

    /* Where the profile shows another call before the end, the wait is still to come. */
    if (wake_up < 0 && inner)
        return false;
    return llabs(wake_up) <= MIN(MAX(USUAL_WAKE_UP, length / WAIT_TIMES_WAKE_UP), length / 2);
}

/* Until when the thread waits for this operation, or NONE. */
static int64_t wait_for(struct interval time, const struct host_span *inner, const struct span *comm)
{
    bool computes = inner && inner->kind == KIND_OP && !is_blocking_call(inner, comm);
    if (computes || issue_time(comm) > time.start)
        return NONE;

    /* The span of a send or a receive is closed by the wait for it, however short that is. */
    if (is_point_to_point_operation(comm->operation))
        return span_end(comm) > time.start && span_end(comm) <= time.end ? span_end(comm) : NONE;
    return waits_for_collective(time, inner, comm) ? time.end : NONE;
}

int64_t hidden_wait_until(const struct rank *rank, struct interval time, const struct host_span *inner)
{
    const struct span *comm = rank->host_comm.v;
    size_t later;
    FIRST_WHERE_NEAR(later, &rank->host_comm, span_end(&comm[later]) > time.end);

    bool holds_an_end = later && span_end(&comm[later - 1]) > time.start;
    if (!holds_an_end && time.end < time.start + SHORTEST_HIDDEN_WAIT)
        return NONE;

    int64_t until = NONE;
    for (size_t i = later - MIN(later, (size_t)REACH); i < MIN(later + REACH, rank->host_comm.n); i++)
        until = MAX(until, wait_for(time, inner, &comm[i]));
    return until;
}

bool waits_on_host(const struct rank *rank, const struct slice *slice)
{
    if (slice->state.role != ROLE_WAIT)
        return false;

    const struct span *comm = rank->host_comm.v;
    size_t next;
    FIRST_WHERE_NEAR(next, &rank->host_comm, span_end(&comm[next]) > slice->time.start);
    return rank->on_host || (next < rank->host_comm.n && issue_time(&comm[next]) < slice->time.end);
}
