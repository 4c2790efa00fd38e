#include "model/edges.h"

/* A wait that is less than this share of a stretch does not show that the device was busy in all of it. So a
 * kernel that starts a little late does not hide a slow data loader before it. */
#define MIN_WAIT_SHARE 0.25
/* A few small kernels may run on other streams while the main one is still busy with earlier work. */
#define MAX_SEEN_SHARE 0.05
/* The host may stage a copy for this many times as long as the device then needs for it. */
#define MAX_STAGING_FACTOR 20

static bool shows_unseen_work(int64_t wait, struct interval stretch)
{
    return wait >= MIN_UNSEEN_WORK && (double)wait >= MIN_WAIT_SHARE * (double)(stretch.end - stretch.start);
}

/* These hold up work that was launched already, on a device that is idle. */
static bool delays_device(enum role role)
{
    return role == ROLE_START_UP || role == ROLE_COMPILE || role == ROLE_ALLOCATION;
}

/* The end of the call that launched the work, unless that call waits for the device. */
static int64_t launch_end(const struct rank *rank, const struct span *work)
{
    int64_t end = work->launch;

    for (size_t i = slice_search(&rank->slices, end); i < rank->slices.n; i++) {
        const struct slice *slice = &rank->slices.v[i];
        if (slice->time.start > end || !slice->state.in_runtime || slice->state.role == ROLE_SYNC)
            break;
        end = slice->time.end;
    }
    return end;
}

/* How long the work stood in its stream's queue after `from`, for no reason that the host shows. */
static int64_t time_in_queue(const struct rank *rank, const struct span *work, int64_t from)
{
    /* Among work that has launches, that with none and no step was launched before the recording began. */
    if (work->launch == NONE && (!rank->has.launches || work->step != NONE))
        return 0;

    struct interval queued = {MAX(launch_end(rank, work), from), work->ts};
    int64_t time = queued.end - queued.start;
    if (work->kind == KIND_COPY)
        time -= MAX_STAGING_FACTOR * work->dur;

    for (size_t i = slice_search(&rank->slices, queued.start);
         i < rank->slices.n && rank->slices.v[i].time.start < queued.end; i++)
        if (delays_device(rank->slices.v[i].state.role))
            time -= interval_overlap(rank->slices.v[i].time, queued);
    return time;
}

/* The end of the host's last long wait for the device in `opening`, or else the start of that. A call that
 * copies does not count, since the host may need long to prepare the copy. */
static int64_t blocked_until(const struct rank *rank, struct interval opening)
{
    int64_t until = opening.start;

    for (size_t i = slice_search(&rank->slices, opening.start);
         i < rank->slices.n && rank->slices.v[i].time.end <= opening.end; i++) {
        const struct slice *slice = &rank->slices.v[i];
        if (slice->state.role == ROLE_SYNC && slice->state.direction == DIRECTION_NONE &&
            shows_unseen_work(interval_overlap(slice->time, opening),
                              (struct interval){opening.start, slice->time.end}))
            until = slice->time.end;
    }
    return until;
}

/* Only the first work of a stream can stand behind work from before the profile. */
int64_t unseen_work_at_start(const struct rank *rank, int64_t from)
{
    enum { MAX_STREAMS = 64 }; /* keeps the time linear */
    MAP(bool) streams = {0};
    int64_t until = from, seen = 0;

    started_each (work, rank) {
        struct interval opening = {from, work->ts};
        size_t known = streams.n;
        map_at(&streams, KEY(work->device, work->tid));
        if (streams.n > MAX_STREAMS)
            break;

        bool can_tell = streams.n > known && (work->launch != NONE || !known);
        if (can_tell && (double)seen <= MAX_SEEN_SHARE * (double)(work->ts - from)) {
            if (shows_unseen_work(time_in_queue(rank, work, from), opening))
                until = work->ts;
            else
                until = MAX(until, blocked_until(rank, opening));
        }
        seen += work->dur;
    }

    map_free(&streams);
    return until;
}

bool has_unseen_work_at_end(const struct rank *rank, struct interval tail)
{
    return shows_unseen_work(interval_overlap(rank->last_long_sync, tail), tail);
}
