#include "timeline/overruns.h"

#include "base/sort.h"

/* Kernels of one stream do overlap a little, when one may start while the last winds down. */
enum { FAR = 1000000 };      /* ns past the end of the kernels that follow */
enum { KERNELS_PASSED = 2 }; /* one could itself be misplaced */

SORT_DEFINE_WITH(sort_by_start, uint32_t, struct event, context[*a].ts < context[*b].ts)

static bool overruns(const struct event *events, const id_vec *stream, size_t place)
{
    const struct event *kernel = &events[stream->v[place]];
    size_t last = LEAST(place + KERNELS_PASSED, stream->n - 1);
    if (last == place || kernel->dur < FAR)
        return false;

    for (size_t i = place + 1; i <= last; i++) {
        const struct event *next = &events[stream->v[i]];
        /* The branches of a graph run side by side, under the stream that launched it. */
        if (kernel->link && next->link == kernel->link)
            return false;
        if (kernel->ts + kernel->dur - FAR < next->ts + next->dur)
            return false;
    }
    return true;
}

struct tally {
    size_t runs, overruns;
};

/* A kernel that mostly overlaps its followers shows a lane that holds several streams, and no error. */
static void cut_stream(struct timeline *t, id_vec *stream)
{
    struct event *events = t->events.v;
    id_vec suspects = {0};
    MAP(struct tally) names = {0};
    sort_by_start(stream->v, stream->n, events);

    for (uint32_t i = 0; i < stream->n; i++) {
        if (overruns(events, stream, i)) {
            vec_push(&suspects, i);
            map_at(&names, KEY(events[stream->v[i]].name))->overruns++;
        }
    }
    for (size_t i = 0; suspects.n && i < stream->n; i++)
        map_at(&names, KEY(events[stream->v[i]].name))->runs++;

    vec_each (place, &suspects) {
        struct event *kernel = &events[stream->v[*place]];
        const struct tally *tally = map_at(&names, KEY(kernel->name));
        if (tally->overruns == 1 || 2 * tally->overruns < tally->runs) {
            kernel->dur = events[stream->v[*place + 1]].ts - kernel->ts;
            t->durations_cut++;
        }
    }
    vec_free(&suspects);
    map_free(&names);
}

void timeline_cut_overruns(struct timeline *t, unsigned kinds)
{
    id_vec *streams = xcalloc(t->lanes.n, sizeof *streams);
    vec_each (place, &t->work) {
        const struct event *event = &t->events.v[*place];
        const struct lane *lane = &t->lanes.v[event->lane];
        if ((kinds >> event->kind & 1) && lane->tid && !lane->on_host)
            vec_push(&streams[event->lane], *place);
    }

    for (size_t i = 0; i < t->lanes.n; i++) {
        cut_stream(t, &streams[i]);
        vec_free(&streams[i]);
    }
    xfree(streams);
}
