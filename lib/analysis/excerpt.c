#include "analysis/excerpt.h"

#include "base/sort.h"

/* These keep the page small. The second holds for the device and for the host, in each step. */
enum { SHOWN_STEPS = 3, MOST_SPANS = 2500 };

SORT_DEFINE(sort_longest_first, struct interval, a->end - a->start > b->end - b->start)

static bool reaches_into(struct interval time, int64_t ts, int64_t dur)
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

/* Communication is always shown, since the ranks' clocks are aligned on it. */
static void add_work(struct excerpt *excerpt, const struct rank *rank, struct interval time)
{
    int_vec lengths = {0};
    vec_each (work, &rank->work)
        if (work->kind != KIND_COMM && reaches_into(time, work->ts, 0))
            vec_push(&lengths, work->dur);

    int64_t too_short = cut_off(&lengths);
    vec_each (work, &rank->work)
        if (reaches_into(time, work->ts, 0) && (work->dur > too_short || work->kind == KIND_COMM))
            vec_push(&excerpt->work, work);
}

/* A span goes with the first of the steps that it reaches into. */
static void add_host(struct excerpt *excerpt, const struct rank *rank, const struct interval *steps,
                     size_t which)
{
    int_vec lengths = {0};
    vec_each (span, &rank->host)
        if (reaches_into(steps[which], span->ts, span->dur))
            vec_push(&lengths, span->dur);

    int64_t too_short = cut_off(&lengths);
    vec_each (span, &rank->host) {
        bool wanted = span->dur > too_short && reaches_into(steps[which], span->ts, span->dur);
        for (size_t i = 0; wanted && i < which; i++)
            wanted = !reaches_into(steps[i], span->ts, span->dur);
        if (wanted)
            vec_push(&excerpt->host, span);
    }
}

struct excerpt excerpt_of(const struct rank *rank)
{
    VEC(struct interval) steps = {0};
    vec_each (step, &rank->steps)
        if (step->ts != NONE)
            vec_push(&steps, step_time(step));
    if (!steps.n) /* a program with no device */
        vec_push(&steps, (struct interval){INT64_MIN / 2, INT64_MAX / 2});
    sort_longest_first(steps.v, steps.n);

    struct excerpt excerpt = {0};
    for (size_t i = 0; i < LEAST(steps.n, (size_t)SHOWN_STEPS); i++) {
        add_work(&excerpt, rank, steps.v[i]);
        add_host(&excerpt, rank, steps.v, i);
    }

    vec_free(&steps);
    return excerpt;
}

void excerpt_free(struct excerpt *excerpt)
{
    vec_free(&excerpt->work);
    vec_free(&excerpt->host);
}
