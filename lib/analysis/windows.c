#include "analysis/windows.h"

#include "base/sort.h"

struct step_extent {
    int64_t step, host_start;
    struct interval work;
    int64_t earlier_end; /* of all that began before its first work */
    bool begun;
};

typedef MAP(struct step_extent) extent_map;

SORT_DEFINE(sort_by_end, struct step_extent, a->work.end < b->work.end)

static void gather(extent_map *steps, struct device_time *d, const struct rank *rank)
{
    bool has_steps = false;
    vec_each (work, &rank->work)
        has_steps |= is_busy(work) && work->step != NONE;
    vec_each (work, &rank->work) {
        if (!is_busy(work) || work->fetch)
            continue;
        int64_t end = work->ts + work->dur;
        struct step_extent *step = work->step != NONE || !has_steps ? map_at(steps, KEY(work->step)) : NULL;
        if (step && !step->begun)
            *step = (struct step_extent){
                work->step, NONE, {work->ts, end}, d->busy.n ? vec_last(&d->busy)->end : NONE, true};
        if (step)
            step->work.end = MOST(step->work.end, end);
        cover_add(&d->busy, work->ts, end);
        if (work->kind == KIND_COMPUTE)
            cover_add(&d->computing, work->ts, end);
    }
    vec_each (span, &rank->host) {
        struct step_extent *step = span->kind == KIND_STEP ? map_find(steps, KEY(span->step)) : NULL;
        if (step && (step->host_start == NONE || span->ts < step->host_start))
            step->host_start = span->ts;
    }
}

struct device_time device_time_of(const struct rank *rank)
{
    struct device_time d = {0};
    extent_map steps = {0};
    gather(&steps, &d, rank);
    sort_by_end(steps.v, steps.n);
    vec_each (step, &steps) {
        const struct window *last = d.windows.n ? vec_last(&d.windows) : NULL;
        int64_t start = step->host_start == NONE
                            ? step->work.start
                            : LEAST(MOST(step->host_start, step->earlier_end), step->work.start);
        if (last && (last->step + 1 == step->step || start < last->time.end))
            start = last->time.end;
        if (step->work.end > start)
            vec_push(&d.windows, (struct window){step->step, {start, step->work.end}});
    }
    map_free(&steps);
    return d;
}

void device_time_free(struct device_time *d)
{
    vec_free(&d->windows);
    vec_free(&d->computing);
    vec_free(&d->busy);
}

const struct window *window_at(const struct device_time *d, int64_t time)
{
    size_t place;
    FIRST_WHERE(place, d->windows.n, d->windows.v[place].time.end > time);
    return place < d->windows.n && d->windows.v[place].time.start <= time ? &d->windows.v[place] : NULL;
}
