#include "marks/pairs.h"

#include <inttypes.h>

#include "base/message.h"
#include "base/sort.h"

static struct marked_span span_between(const struct mark *start, const struct mark *end)
{
    return (struct marked_span){
        .model = start->model, .index = start->index, .start = start->time, .end = end->time};
}

static bool same_fetch_group(const struct mark *a, const struct mark *b)
{
    return a->model == b->model && a->index == b->index && a->stream == b->stream && a->tag / 2 == b->tag / 2;
}

/* Group by group: its starts, then its ends. The sort is stable, so both stay in time order. */
static bool fetch_mark_before(const struct mark *a, const struct mark *b)
{
    if (a->model != b->model)
        return a->model < b->model;
    if (a->index != b->index)
        return a->index < b->index;
    if (a->stream != b->stream)
        return a->stream < b->stream;
    return a->tag < b->tag;
}

static bool fetch_before(const struct marked_span *a, const struct marked_span *b)
{
    if (a->model != b->model)
        return a->model < b->model;
    return a->start < b->start;
}

SORT_DEFINE(sort_fetch_marks, struct mark, fetch_mark_before(a, b))
SORT_DEFINE(sort_fetches, struct marked_span, fetch_before(a, b))

/* Each end takes the last start that is not after it. */
static void pair_fetch_group(const struct mark *marks, size_t count, marked_span_list *fetches)
{
    size_t starts = 0;
    while (starts < count && is_start_mark(&marks[starts]))
        starts++;

    size_t start = 0;
    for (size_t end = starts; end < count && start < starts; end++) {
        if (marks[end].time < marks[start].time)
            continue;
        while (start + 1 < starts && marks[start + 1].time <= marks[end].time)
            start++;

        vec_push(fetches, span_between(&marks[start], &marks[end]));
        start++;
    }
}

marked_span_list pair_fetches(mark_list *marks)
{
    marked_span_list fetches = {0};
    if (!marks->n)
        return fetches;

    sort_fetch_marks(marks->v, marks->n);
    for (size_t first = 0, end = 0; first < marks->n; first = end) {
        while (end < marks->n && same_fetch_group(&marks->v[first], &marks->v[end]))
            end++;
        pair_fetch_group(marks->v + first, end - first, &fetches);
    }
    sort_fetches(fetches.v, fetches.n);

    warning(marks->n - 2 * fetches.n, "rank %" PRId64 ": skipped a fetch mark that has no partner",
            marks->v[0].rank);
    return fetches;
}

static bool step_mark_before(const struct mark *a, const struct mark *b)
{
    if (a->index != b->index)
        return a->index < b->index;
    return a->time < b->time;
}

SORT_DEFINE(sort_step_marks, struct mark, step_mark_before(a, b))

marked_span_list pair_user_steps(mark_list *marks)
{
    marked_span_list steps = {0};
    size_t left_out = 0;
    if (!marks->n)
        return steps;

    sort_step_marks(marks->v, marks->n);
    for (size_t first = 0, end = 0; first < marks->n; first = end) {
        while (end < marks->n && marks->v[end].index == marks->v[first].index)
            end++;

        if (end - first == 2)
            vec_push(&steps, span_between(&marks->v[first], &marks->v[first + 1]));
        else
            left_out++;
    }

    warning(left_out, "rank %" PRId64 ": left out a user's step that does not have exactly two marks",
            marks->v[0].rank);
    return steps;
}
