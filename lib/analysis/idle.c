#include "analysis/idle.h"

#include "base/sort.h"

struct device_time device_time_of(const struct rank *rank)
{
    struct device_time time = {0};
    vec_each (work, &rank->work) {
        time.has_launches |= work->launch != NONE;
        if (is_fetch(work))
            cover_add(&time.fetching, work->ts, span_end(work));
        else if (work->kind == KIND_COPY)
            cover_add(&time.copying, work->ts, span_end(work));
        else if (work->kind == KIND_COMPUTE)
            cover_add(&time.computing, work->ts, span_end(work));

        if (is_busy(work) && !is_fetch(work) && !rank->on_host)
            cover_add(&time.busy, work->ts, span_end(work));
    }

    if (!rank->on_host)
        return time;

    vec_each (slice, &rank->slices) {
        bool computes = slice->state.op && slice->state.role == ROLE_WORK;
        if (computes || slice->state.role == ROLE_WAIT)
            cover_add(&time.busy, slice->time.start, slice->time.end);
    }
    return time;
}

void device_time_free(struct device_time *time)
{
    vec_free(&time->computing);
    vec_free(&time->busy);
    vec_free(&time->copying);
    vec_free(&time->fetching);
}

/* Whether the cover holds `now`. Moves `until` back to where that changes. */
static bool is_covered(const cover *c, int64_t now, int64_t *until)
{
    size_t place = cover_search(c, now);
    if (place == c->n)
        return false;

    bool inside = c->v[place].start <= now;
    *until = LEAST(*until, inside ? c->v[place].end : c->v[place].start);
    return inside;
}

/* What is known at one moment of an idle stretch. */
struct moment {
    const struct host_state *host;
    bool copying, fetching;
    bool launch_known, launched; /* of the next work */
};

static enum idle_cause activity_at(struct moment now)
{
    enum idle_cause by_host = now.host ? idle_cause_of(now.host->role, now.host->direction) : IDLE_PYTHON;
    if (now.fetching)
        return IDLE_DATA;
    return now.copying && (by_host == IDLE_PYTHON || by_host == IDLE_SYNC) ? IDLE_COPY : by_host;
}

static enum idle_cause cause_at(const struct rank *rank, const struct device_time *time, struct moment now)
{
    enum idle_cause by_host = now.host ? idle_cause_of(now.host->role, now.host->direction) : IDLE_PYTHON;
    if (rank->on_host)
        return by_host;
    if (now.fetching)
        return IDLE_DATA;

    /* These can hold up work that was launched already. */
    if (by_host == IDLE_START_UP || by_host == IDLE_COMPILE || by_host == IDLE_ALLOCATOR)
        return by_host;
    if (!now.launched && (by_host == IDLE_DATA || by_host == IDLE_GC))
        return by_host;
    if (now.copying)
        return IDLE_COPY;

    if (now.launch_known)
        return now.launched ? IDLE_UNEXPLAINED : by_host;
    /* Among work that has launches, that with none was launched before the recording began. */
    return now.host && !time->has_launches ? by_host : IDLE_UNEXPLAINED;
}

void explain_idle_time(const struct rank *rank, const struct device_time *time, struct interval idle,
                       idle_visit *visit, void *context)
{
    size_t slice = slice_search(&rank->slices, idle.start), next;
    FIRST_WHERE_NEAR(next, &rank->work, rank->work.v[next].ts > idle.start);
    const struct span *work = NULL;
    int64_t due = NONE; /* by when `work` should have started */

    for (int64_t now = idle.start, until; now < idle.end; now = until) {
        struct moment moment = {0};
        until = idle.end;

        while (slice < rank->slices.n && rank->slices.v[slice].time.end <= now)
            slice++;
        if (slice < rank->slices.n) {
            const struct slice *s = &rank->slices.v[slice];
            moment.host = s->time.start <= now ? &s->state : NULL;
            until = LEAST(until, moment.host ? s->time.end : s->time.start);
        }

        while (next < rank->work.n && rank->work.v[next].ts <= now)
            next++;
        if (next < rank->work.n && work != &rank->work.v[next]) {
            work = &rank->work.v[next];
            due = work->launch == NONE ? NONE : launched_at(rank, work) + LONGEST_LAUNCH_DELAY;
        }
        if (next < rank->work.n) {
            moment.launch_known = due != NONE;
            moment.launched = moment.launch_known && due <= now;
            until = LEAST(until, due > now ? LEAST(due, work->ts) : work->ts);
        }

        moment.copying = is_covered(&time->copying, now, &until);
        moment.fetching = is_covered(&time->fetching, now, &until);
        visit(context, &(struct idle_piece){cause_at(rank, time, moment), activity_at(moment), until - now,
                                            moment.host, work});
    }
}
