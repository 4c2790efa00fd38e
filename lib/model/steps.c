/* The steps of one rank. */
#include "model/steps.h"

#include <math.h>

#include "base/sort.h"

/* A pause between two steps of the host belongs to the job if it is short beside a step. Between numbers that
 * follow each other it always does, unless the steps may come from two files and it is very long. */
#define LONGEST_PAUSE_BETWEEN_ANY_STEPS 0.1
#define LONGEST_PAUSE_BETWEEN_FILES 10.0

/* Where a step lies on the host and on the device. */
struct extent {
    int64_t number;
    struct interval host; /* its start is NONE when no span marks the step */
    struct interval work;
    int64_t earlier_end; /* of all work that began before this step's, or NONE */
};

typedef MAP(struct extent) extent_map;

/* From `from` on, the steps numbered `old` are numbered `old + offset`. */
struct renumbering {
    int64_t from, offset;
};

typedef VEC(struct renumbering) renumbering_list;

SORT_DEFINE(sort_by_start, struct host_span, a->ts < b->ts)
SORT_DEFINE(sort_by_end, struct extent, a->work.end < b->work.end)
SORT_DEFINE(sort_given_steps, struct rank_step, a->ts != b->ts ? a->ts < b->ts : a->number < b->number)

static renumbering_list find_repeats(const struct rank *rank)
{
    VEC(struct host_span) marks = {0};
    landmark_each (span, rank)
        if (span->kind == KIND_STEP && span->step != NONE)
            vec_push(&marks, *span);
    sort_by_start(marks.v, marks.n);

    renumbering_list repeats = {0};
    MAP(bool) seen = {0};
    int64_t offset = 0, highest = NONE;
    for (size_t i = 0; i < marks.n; i++) {
        const struct host_span *mark = &marks.v[i];
        /* Several threads may mark one step, at the same time. */
        if (i && mark->step == mark[-1].step && mark->ts < mark[-1].ts + mark[-1].dur)
            continue;

        if (map_find(&seen, KEY(mark->step + offset))) {
            offset = highest + 1 - mark->step;
            vec_push(&repeats, (struct renumbering){mark->ts, offset});
        }
        *map_at(&seen, KEY(mark->step + offset)) = true;
        highest = MOST(highest, mark->step + offset);
    }

    map_free(&seen);
    vec_free(&marks);
    return repeats;
}

static void renumber(const renumbering_list *repeats, int64_t *step, int64_t time)
{
    size_t after;
    FIRST_WHERE(after, repeats->n, repeats->v[after].from > time);
    if (after && *step != NONE)
        *step += repeats->v[after - 1].offset;
}

void renumber_repeated_steps(struct rank *rank)
{
    renumbering_list repeats = find_repeats(rank);
    if (!repeats.n)
        return;

    /* The operations are the `comm` spans of `work`, in the same order, where both are held. */
    size_t op = 0;
    vec_each (work, &rank->work) {
        renumber(&repeats, &work->step, work->issue != NONE ? work->issue : work->ts);
        if (work->kind == KIND_COMM && op < rank->comm_ops.n)
            rank->comm_ops.v[op++].step = work->step;
    }
    for (; op < rank->comm_ops.n; op++)
        renumber(&repeats, &rank->comm_ops.v[op].step, rank->comm_ops.v[op].ts);

    vec_each (span, &rank->host)
        renumber(&repeats, &span->step, span->ts);
    vec_each (owner, &rank->operators)
        renumber(&repeats, &owner->step, owner->start);
    vec_free(&repeats);
}

/* Copies make up the steps only where there is nothing else. */
static bool makes_steps(const struct span *work, bool has_kernels)
{
    return !has_kernels || (is_busy(work) && !is_fetch(work));
}

static extent_map gather_extents(const struct rank *rank)
{
    bool has_kernels = false, has_steps = false;
    vec_each (work, &rank->work)
        has_kernels |= is_busy(work);
    vec_each (work, &rank->work)
        has_steps |= makes_steps(work, has_kernels) && work->step != NONE;

    extent_map extents = {0};
    int64_t busy_until = NONE;
    vec_each (work, &rank->work) {
        if (!makes_steps(work, has_kernels))
            continue;

        if (work->step != NONE || !has_steps) {
            size_t known = extents.n;
            struct extent *extent = map_at(&extents, KEY(work->step));
            if (extents.n > known)
                *extent = (struct extent){work->step, {NONE, NONE}, {work->ts, work->ts}, busy_until};
            extent->work.end = MOST(extent->work.end, span_end(work));
        }
        busy_until = MOST(busy_until, span_end(work));
    }

    landmark_each (span, rank) {
        struct extent *extent = span->kind == KIND_STEP ? map_find(&extents, KEY(span->step)) : NULL;
        if (extent && (extent->host.start == NONE || span->ts < extent->host.start))
            extent->host = (struct interval){span->ts, span->ts + span->dur};
    }
    return extents;
}

static bool follows(const struct rank *rank, const struct extent *before, const struct extent *after)
{
    bool next_number = before->number + 1 == after->number;
    if (next_number && rank->origin.files < 2)
        return true;

    bool marked = before->host.start != NONE && after->host.start != NONE;
    struct interval first = marked ? before->host : before->work;
    struct interval second = marked ? after->host : after->work;
    double longest_pause = next_number ? LONGEST_PAUSE_BETWEEN_FILES : LONGEST_PAUSE_BETWEEN_ANY_STEPS;
    return (double)(second.start - first.end) <= longest_pause * (double)(first.end - first.start);
}

/* A device that still runs earlier work has not begun the step, whatever its host does. */
static int64_t fresh_start(const struct extent *extent)
{
    if (extent->host.start == NONE)
        return extent->work.start;
    return LEAST(MOST(extent->host.start, extent->earlier_end), extent->work.start);
}

static void steps_from_work(struct rank *rank)
{
    extent_map extents = gather_extents(rank);
    vec_each (extent, &extents)
        if (rank->on_host && extent->host.start != NONE)
            extent->work = extent->host;
    sort_by_end(extents.v, extents.n);

    const struct extent *before = NULL;
    vec_each (extent, &extents) {
        struct rank_step step = {
            .number = extent->number, .ts = fresh_start(extent), .slot = NO_SLOT, .mhz = NAN};
        step.continues = before && (follows(rank, before, extent) || step.ts < before->work.end);
        if (step.continues)
            step.ts = before->work.end;

        step.wall = extent->work.end - step.ts;
        if (step.wall > 0) {
            vec_push(&rank->steps, step);
            before = extent;
        }
    }
    map_free(&extents);
}

/* Steps that come with no start, as those of marks do, follow each other from time 0. */
static void order_given_steps(struct rank *rank)
{
    sort_given_steps(rank->steps.v, rank->steps.n);

    for (size_t i = 0; i < rank->steps.n; i++) {
        struct rank_step *step = &rank->steps.v[i];
        if (step->ts == NONE)
            step->ts = i ? step_end(step - 1) : 0;
        step->continues = i && step->ts == step_end(step - 1);
    }
}

void measure_steps(struct rank *rank)
{
    if (rank->steps_given)
        order_given_steps(rank);
    else
        steps_from_work(rank);
}

struct rank_step *step_holding(const struct rank *rank, int64_t time)
{
    size_t place;
    FIRST_WHERE(place, rank->steps.n, step_end(&rank->steps.v[place]) > time);
    if (place == rank->steps.n || rank->steps.v[place].ts > time)
        return NULL;
    return &rank->steps.v[place];
}

step_index index_steps(const struct rank *rank)
{
    step_index index = {0};
    for (uint32_t i = 0; i < rank->steps.n; i++)
        *map_at(&index, KEY(rank->steps.v[i].number)) = i;
    return index;
}

struct rank_step *step_of_work(const struct rank *rank, const step_index *index, int64_t number, int64_t ts)
{
    const uint32_t *place = number == NONE ? NULL : map_find(index, KEY(number));
    return place ? &rank->steps.v[*place] : step_holding(rank, ts);
}
