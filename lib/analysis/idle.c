#include "analysis/idle.h"

#include "base/sort.h"
#include "model/host_wait.h"

void forget_before(cover *c, int64_t time)
{
    size_t ended = cover_search(c, time);
    c->n -= ended;
    if (ended)
        memmove(c->v, c->v + ended, c->n * sizeof *c->v);
}

/* Adds the waits for what the host communicates, from the slice `next` on, that begin before `time`. */
static void add_host_waits(cover *busy, const struct rank *rank, size_t *next, int64_t time)
{
    if (!rank->on_host && !rank->host_comm.n)
        return;

    for (; *next < rank->slices.n && rank->slices.v[*next].time.start < time; ++*next) {
        const struct slice *slice = &rank->slices.v[*next];
        if (waits_on_host(rank, slice))
            cover_add(busy, slice->time.start, slice->time.end);
    }
}

void device_time_advance(struct device_time *time, const struct rank *rank)
{
    cover *const covers[] = {&time->computing, &time->busy, &time->copying, &time->fetching};
    for (size_t i = 0; i < COUNT_OF(covers); i++)
        forget_before(covers[i], rank->needed_from);

    size_t slice = 0;
    started_each (work, rank) {
        if (is_fetch(work))
            cover_add(&time->fetching, work->ts, span_end(work));
        else if (work->kind == KIND_COPY)
            cover_add(&time->copying, work->ts, span_end(work));
        else if (work->kind == KIND_COMPUTE)
            cover_add(&time->computing, work->ts, span_end(work));

        /* What the host communicates keeps it busy only while it waits. */
        add_host_waits(&time->busy, rank, &slice, work->ts);
        if (is_kernel(work) && !(rank->on_host && work->kind == KIND_COMM))
            cover_add(&time->busy, work->ts, span_end(work));
    }
    add_host_waits(&time->busy, rank, &slice, INT64_MAX);
}

void device_time_free(struct device_time *time)
{
    vec_free(&time->computing);
    vec_free(&time->busy);
    vec_free(&time->copying);
    vec_free(&time->fetching);
}

/* Adds `time`, cut at the borders of the steps. `next` is the first step that may reach into it. */
static void add_stretches(idle_list *list, const struct rank *rank, size_t *next, struct interval time)
{
    while (time.start < time.end) {
        while (*next < rank->steps.n && step_end(&rank->steps.v[*next]) <= time.start)
            ++*next;

        struct idle_stretch stretch = {time, NULL};
        struct rank_step *step = *next < rank->steps.n ? &rank->steps.v[*next] : NULL;
        if (step && step->ts <= time.start)
            stretch = (struct idle_stretch){{time.start, MIN(time.end, step_end(step))}, step};
        else if (step)
            stretch.time.end = MIN(time.end, step->ts);

        vec_push(list, stretch);
        time.start = stretch.time.end;
    }
}

idle_list idle_stretches(const struct rank *rank, const cover *busy, const struct interval *extent)
{
    struct interval whole = extent ? *extent : (struct interval){INT64_MAX, INT64_MIN};
    size_t next = rank->steps.n;
    if (rank->steps.n && !rank->steps_given) {
        whole.start = MIN(whole.start, rank->steps.v[0].ts);
        whole.end = MAX(whole.end, step_end(vec_last(&rank->steps)));
        next = step_search(rank, rank->window.start);
    }
    whole = window_clip(rank, whole);

    idle_list list = {0};
    cover idle = cover_minus(&(cover){&whole, whole.start < whole.end, 1}, busy);
    vec_each (part, &idle)
        add_stretches(&list, rank, &next, *part);
    vec_free(&idle);
    return list;
}

/* Whether the cover holds `now`. Moves `until` back to where that changes. */
static bool is_covered(const cover *c, int64_t now, int64_t *until)
{
    size_t index = cover_search(c, now);
    if (index == c->n)
        return false;

    bool inside = c->v[index].start <= now;
    *until = MIN(*until, inside ? c->v[index].end : c->v[index].start);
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

static enum idle_cause cause_at(const struct rank *rank, struct moment now)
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
    return now.host && !rank->has.launches ? by_host : IDLE_UNEXPLAINED;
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
            until = MIN(until, moment.host ? s->time.end : s->time.start);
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
            until = MIN(until, due > now ? MIN(due, work->ts) : work->ts);
        }

        moment.copying = is_covered(&time->copying, now, &until);
        moment.fetching = is_covered(&time->fetching, now, &until);
        visit(context, &(struct idle_piece){cause_at(rank, moment), activity_at(moment), until - now,
                                            moment.host, work});
    }
}
