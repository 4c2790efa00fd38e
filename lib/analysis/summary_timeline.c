/* The part of a summary that the report's timeline shows: the longest spans of a rank's slowest steps. */
#include "analysis/summary.h"
#include "base/sort.h"

enum { STEPS = 3, MOST_SPANS = 2500 };

SORT_DEFINE(sort_slowest_first, struct window, a->time.end - a->time.start > b->time.end - b->time.start)

static bool lies_in(struct interval time, int64_t ts, int64_t dur)
{
    return ts < time.end && ts + dur >= time.start;
}

/* The length that a span must pass to be among the longest. It frees the list. */
static int64_t cut_off(int_vec *lengths)
{
    sort_ints(lengths->v, lengths->n);
    int64_t length = lengths->n > MOST_SPANS ? lengths->v[lengths->n - MOST_SPANS - 1] : -1;
    vec_free(lengths);
    return length;
}

static void put_span(const struct summarizer *s, struct buf *out, enum kind kind, uint32_t name,
                     uint32_t lane, struct interval time, int64_t step)
{
    put_begin(out, "span", s->rank->rank);
    put_text(out, "kind", kind_names[kind]);
    put_str(out, "name", job_text(s->job, name));
    put_int(out, "ts", time.start);
    put_int(out, "dur", time.end - time.start);
    put_int_if(out, "step", step);
    put_name(out, "lane", &s->job->names, lane);
}

static void put_device(const struct summarizer *s, struct interval time, struct buf *out)
{
    int_vec lengths = {0};
    vec_each (work, &s->rank->work)
        if (work->kind != KIND_COMM && lies_in(time, work->ts, 0))
            vec_push(&lengths, work->dur);
    int64_t shortest = cut_off(&lengths);
    vec_each (work, &s->rank->work) {
        if (!lies_in(time, work->ts, 0) || (work->dur <= shortest && work->kind != KIND_COMM))
            continue;
        put_span(s, out, work->kind, work->name, work->lane,
                 (struct interval){work->ts, work->ts + work->dur}, work->step);
        put_int_if(out, "launch", work->launch);
        put_int_if(out, "issue", work->issue);
        put_name(out, "op", &s->job->names, work->op);
        put_name(out, "site", &s->job->names, work->site);
        if (work->kind == KIND_COMM)
            put_group(out, s->job, work);
        put_end(out);
    }
}

/* Each span is written once, with the first of the steps that it reaches into. */
static void put_host(const struct summarizer *s, const struct window *slowest, size_t which, struct buf *out)
{
    struct interval time = slowest[which].time;
    int_vec lengths = {0};
    vec_each (span, &s->rank->host)
        if (lies_in(time, span->ts, span->dur))
            vec_push(&lengths, span->dur);
    int64_t shortest = cut_off(&lengths);
    vec_each (span, &s->rank->host) {
        bool wanted = span->dur > shortest && lies_in(time, span->ts, span->dur);
        for (size_t i = 0; wanted && i < which; i++)
            wanted = !lies_in(slowest[i].time, span->ts, span->dur);
        if (wanted) {
            put_span(s, out, span->kind, span->name, s->rank->threads.v[span->thread],
                     (struct interval){span->ts, span->ts + span->dur}, span->step);
            put_int(out, "tid", span->thread);
            put_end(out);
        }
    }
}

void summarize_timeline(const struct summarizer *s, struct buf *out)
{
    VEC(struct window) slowest = {0};
    vec_each (window, &s->time.windows)
        vec_push(&slowest, *window);
    if (!slowest.n) /* a program with no device */
        vec_push(&slowest, (struct window){NONE, {INT64_MIN / 2, INT64_MAX / 2}});
    sort_slowest_first(slowest.v, slowest.n);
    for (size_t i = 0; i < LEAST(slowest.n, (size_t)STEPS); i++) {
        put_device(s, slowest.v[i].time, out);
        put_host(s, slowest.v, i, out);
    }
    vec_free(&slowest);
}
