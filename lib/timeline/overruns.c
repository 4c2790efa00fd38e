#include "timeline/overruns.h"

/* Kernels of one stream do overlap a little, when one may start while the last winds down. */
enum { FAR = 1000000 };      /* ns past the end of the kernels that follow */
enum { KERNELS_PASSED = 2 }; /* one could itself be misplaced */

/* The latest kernels of a stream, the oldest first. */
struct stream {
    struct keyed kernels[1 + KERNELS_PASSED];
    size_t count;
};

/* Of one name on one stream. */
struct tally {
    size_t runs, overruns;
};

struct suspect {
    uint32_t index, lane, name;
    int64_t dur_if_cut;
};

struct search {
    VEC(struct suspect) suspects;
    MAP(struct tally) tallies; /* by lane and name; only those of the suspects */
};

static bool oldest_overruns(const struct stream *stream)
{
    const struct event *kernel = &stream->kernels[0].event;
    if (stream->count < 2 || kernel->dur < FAR)
        return false;

    for (size_t i = 1; i < stream->count; i++) {
        const struct event *next = &stream->kernels[i].event;
        /* The branches of a graph run side by side, under the stream that launched it. */
        if (kernel->link && next->link == kernel->link)
            return false;
        if (kernel->ts + kernel->dur - FAR < next->ts + next->dur)
            return false;
    }
    return true;
}

static void judge_oldest(struct search *s, struct stream *stream)
{
    const struct keyed *oldest = stream->kernels;
    if (oldest_overruns(stream)) {
        const struct event *kernel = &oldest->event;
        vec_push(&s->suspects, (struct suspect){oldest->index, kernel->lane, kernel->name,
                                                oldest[1].event.ts - kernel->ts});
        map_at(&s->tallies, KEY(kernel->lane, kernel->name))->overruns++;
    }

    memmove(stream->kernels, stream->kernels + 1, KERNELS_PASSED * sizeof *stream->kernels);
    stream->count--;
}

static void find_suspects(struct search *s, const struct timeline *t, struct spool *kernels)
{
    struct stream *streams = xcalloc(t->lanes.n, sizeof *streams);

    spool_each (struct keyed, kernel, kernels) {
        const struct lane *lane = &t->lanes.v[kernel.event.lane];
        struct stream *stream = &streams[kernel.event.lane];
        if (!lane->tid || lane->on_host)
            continue;

        stream->kernels[stream->count++] = kernel;
        if (stream->count == COUNT_OF(stream->kernels))
            judge_oldest(s, stream);
    }

    for (size_t i = 0; i < t->lanes.n; i++)
        while (streams[i].count)
            judge_oldest(s, &streams[i]);
    xfree(streams);
}

static void count_runs(struct search *s, struct spool *kernels)
{
    spool_each (struct keyed, kernel, kernels) {
        struct tally *tally = map_find(&s->tallies, KEY(kernel.event.lane, kernel.event.name));
        if (tally)
            tally->runs++;
    }
}

void timeline_cut_overruns(struct timeline *t, struct spool *kernels)
{
    struct search s = {0};
    find_suspects(&s, t, kernels);
    if (s.suspects.n)
        count_runs(&s, kernels);

    vec_each (suspect, &s.suspects) {
        /* A kernel that mostly overlaps its followers shows a lane that holds several streams, and no error.
         */
        const struct tally *tally = map_at(&s.tallies, KEY(suspect->lane, suspect->name));
        if (tally->overruns > 1 && 2 * tally->overruns >= tally->runs)
            continue;

        struct event kernel = timeline_get(t, suspect->index);
        kernel.dur = suspect->dur_if_cut;
        timeline_put(t, suspect->index, &kernel);
        t->durations_cut++;
    }

    vec_free(&s.suspects);
    map_free(&s.tallies);
}
