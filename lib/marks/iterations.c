#include "marks/iterations.h"

#include <inttypes.h>

#include "base/message.h"
#include "base/sort.h"

static void forget_gathered(struct step_tables *t)
{
    t->collectives.n = t->closed_collectives;
    t->fetch_marks.n = t->closed_fetch_marks;
    t->current.forward_start = t->current.backward_end = UNMARKED;
}

static void open_iteration(struct step_tables *t, uint64_t time)
{
    forget_gathered(t);
    t->current.start = time;
}

static void close_iteration(struct step_tables *t, uint64_t time)
{
    t->current.end = time;
    if (t->current.end > t->current.start)
        vec_push(&t->iterations, t->current);
    else
        t->empty++;
    for (; t->closed_collectives < t->collectives.n; t->closed_collectives++)
        t->collectives.v[t->closed_collectives].iteration_end = time;
    t->closed_fetch_marks = t->fetch_marks.n;
    t->current.index++;
}

static void end_model(struct step_tables *t)
{
    t->unclosed += t->state == RUNNING;
    t->state = ITER_IDLE;
    forget_gathered(t);
    memset(t->last_times, 0, sizeof t->last_times);
}

static void track(struct step_tables *t, const struct mark *mark)
{
    if (mark->tag == TAG_RUN_START && t->state != RUNNING) {
        open_iteration(t, mark->time);
        t->state = RUNNING;
    } else if (mark->tag == TAG_RUN_END && t->state == RUNNING) {
        close_iteration(t, mark->time);
        t->state = ITER_IDLE;
    } else if (mark->tag == TAG_ITERATION_END && t->state != ITER_IDLE) {
        close_iteration(t, mark->time);
        open_iteration(t, mark->time);
        t->state = LOOPING;
    } else if (mark->tag == TAG_FORWARD_START) {
        t->current.forward_start = mark->time;
    } else if (mark->tag == TAG_BACKWARD_END) {
        t->current.backward_end = mark->time;
    } else {
        /* The end of a run that loops is the one such mark that is due. */
        t->unpaired += mark->tag != TAG_RUN_END || t->state == ITER_IDLE;
    }
}

/* `latest_collective` may be left from a row that was forgotten, so a row also names its stream, in
 * `iteration_end` until the iteration is closed. */
static void add_collective(struct step_tables *t, const struct mark *mark)
{
    size_t *latest = map_at(&t->latest_collective, KEY((int64_t)mark->stream));
    if (mark->tag % 2 == 0) {
        vec_push(&t->collectives,
                 (struct marked_span){mark->model, t->current.index, mark->time, UNMARKED, mark->stream});
        *latest = t->collectives.n;
    } else if (*latest > t->closed_collectives && *latest <= t->collectives.n &&
               t->collectives.v[*latest - 1].iteration_end == mark->stream) {
        t->collectives.v[*latest - 1].end = mark->time;
    } else {
        t->unpaired++;
    }
}

static bool ends_before(const struct step_tables *t, const struct mark *mark)
{
    return t->stretches.seen.n && mark->rank != t->rank;
}

static int check_order(struct step_tables *t, const struct mark *mark)
{
    bool *rank_done = ends_before(t, mark) ? map_at(&t->done_ranks, KEY(t->rank)) : NULL;
    if (rank_done) {
        *rank_done = true;
        if (map_find(&t->done_ranks, KEY(mark->rank)))
            return fail_unsorted("come back after those of another rank", mark);
    }
    int entered = stretch_enter(&t->stretches, mark);
    if (entered > 0) {
        end_model(t);
        t->current.model = mark->model;
        t->current.index = 1;
        t->rank = mark->rank;
        t->device = mark->device;
    }
    if (entered < 0 || mark->tag > TAG_ITERATION_END)
        return entered;
    /* Reordering moves marks past each other, but never past one with the same tag. */
    if (mark->time < t->last_times[mark->tag])
        return fail_unsorted("run backward in time", mark);
    t->last_times[mark->tag] = mark->time;
    return 0;
}

static int tables_add(struct step_tables *t, const struct mark *mark)
{
    if (check_order(t, mark) < 0)
        return -1;
    if (mark->tag <= TAG_ITERATION_END)
        track(t, mark);
    else if (mark->tag >= TAG_FIRST_COLLECTIVE && mark->tag < TAG_FIRST_FETCH &&
             (t->wants & TABLE_ITERATIONS))
        add_collective(t, mark);
    else if (mark->tag >= TAG_FIRST_FETCH && mark->tag < TAG_STEP_START && (t->wants & TABLE_FETCHES))
        vec_push(&t->fetch_marks, *mark);
    else if ((mark->tag == TAG_STEP_START || mark->tag == TAG_STEP_END) && (t->wants & TABLE_ITERATIONS))
        vec_push(&t->step_marks, *mark);
    return 0;
}

SORT_DEFINE(sort_step_marks, struct mark, a->index != b->index ? a->index < b->index : a->time < b->time)
SORT_DEFINE(sort_by_end, struct iteration,
            a->end != b->end       ? a->end < b->end
            : a->model != b->model ? a->model < b->model
                                   : a->index < b->index)
SORT_DEFINE(sort_times, uint64_t, *a < *b)

static void pair_user_steps(struct step_tables *t)
{
    size_t odd = 0;
    sort_step_marks(t->step_marks.v, t->step_marks.n);
    for (size_t first = 0, end = 0; first < t->step_marks.n; first = end) {
        const struct mark *marks = t->step_marks.v + first;
        while (end < t->step_marks.n && t->step_marks.v[end].index == marks->index)
            end++;
        if (end - first == 2)
            vec_push(&t->user_steps,
                     (struct marked_span){marks->model, marks->index, marks->time, marks[1].time, 0});
        odd += end - first != 2;
    }
    warning(odd, "rank %" PRId64 ": left out a user's step that has not exactly two marks", t->rank);
}

static void find_data_bounds(struct step_tables *t)
{
    VEC(uint64_t) ends = {0};
    vec_each (iteration, &t->iterations)
        vec_push(&ends, iteration->end);
    vec_each (step, &t->user_steps)
        vec_push(&ends, step->end);
    sort_times(ends.v, ends.n);
    vec_each (iteration, &t->iterations) {
        size_t place;
        FIRST_WHERE(place, iteration->forward_start == UNMARKED ? 0 : ends.n,
                    ends.v[place] >= iteration->forward_start);
        iteration->data_bound = place ? (int64_t)(iteration->forward_start - ends.v[place - 1]) : NONE;
    }
    vec_free(&ends);
}

static int compare_fetch_groups(const struct mark *a, const struct mark *b)
{
    const uint64_t left[] = {a->model, a->index, a->stream, a->tag / 2},
                   right[] = {b->model, b->index, b->stream, b->tag / 2};
    for (size_t i = 0; i < COUNT_OF(left); i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

/* Each group's starts, then its ends. */
SORT_DEFINE(sort_fetch_marks, struct mark,
            compare_fetch_groups(a, b) ? compare_fetch_groups(a, b) < 0 : a->tag < b->tag)
SORT_DEFINE(sort_by_start, struct marked_span,
            a->model != b->model ? a->model < b->model : a->start < b->start)

static void pair_fetch_group(struct step_tables *t, const struct mark *start, const struct mark *stop)
{
    const struct mark *end = start;
    while (end < stop && end->tag % 2 == 0)
        end++;
    for (const struct mark *starts_stop = end; start < starts_stop && end < stop; end++) {
        if (end->time < start->time)
            continue;
        while (start + 1 < starts_stop && start[1].time <= end->time)
            start++;
        vec_push(&t->fetches, (struct marked_span){start->model, start->index, start->time, end->time, 0});
        start++;
    }
}

static void pair_fetches(struct step_tables *t)
{
    struct mark *marks = t->fetch_marks.v;
    sort_fetch_marks(marks, t->fetch_marks.n);
    for (size_t first = 0, end = 0; first < t->fetch_marks.n; first = end) {
        while (end < t->fetch_marks.n && !compare_fetch_groups(&marks[first], &marks[end]))
            end++;
        pair_fetch_group(t, marks + first, marks + end);
    }
    sort_by_start(t->fetches.v, t->fetches.n);
    warning(t->fetch_marks.n - 2 * t->fetches.n, "rank %" PRId64 ": skipped a fetch mark that has no partner",
            t->rank);
}

static void tables_finish(struct step_tables *t)
{
    end_model(t);
    pair_fetches(t);
    if (!(t->wants & TABLE_ITERATIONS))
        return;
    pair_user_steps(t);
    sort_by_end(t->iterations.v, t->iterations.n);
    find_data_bounds(t);
    vec_each (collective, &t->collectives)
        t->unpaired += collective->end == UNMARKED;
    warning(t->empty, "rank %" PRId64 ": skipped an iteration of no length", t->rank);
    warning(t->unclosed, "rank %" PRId64 ": left out an iteration that has no end mark", t->rank);
    warning(t->unpaired, "rank %" PRId64 ": a start or end mark has no partner", t->rank);
}

static void put_tick(struct buf *out, const char *key, uint64_t time)
{
    if (time == UNMARKED)
        put_int(out, key, NONE);
    else
        put_id(out, key, time);
}

static void put_ticks_between(struct buf *out, const char *key, uint64_t from, uint64_t to)
{
    put_int(out, key, from == UNMARKED || to == UNMARKED ? NONE : (int64_t)(to - from));
}

HOT_INLINE void put_row(struct buf *out, const char *type, const struct step_tables *t, uint64_t model,
                        uint64_t index)
{
    put_begin(out, type, t->rank);
    put_int_if(out, "device", t->device);
    put_id(out, "model_id", model);
    put_id(out, "index_id", index);
}

static void put_iteration(struct buf *out, const struct step_tables *t, const struct iteration *it)
{
    put_row(out, "iteration", t, it->model, it->index);
    put_tick(out, "step_start", it->start);
    put_tick(out, "step_end", it->end);
    put_int(out, "iter_id", it - t->iterations.v + 1);
    put_tick(out, "fp_start", it->forward_start);
    put_tick(out, "bp_end", it->backward_end);
    put_ticks_between(out, "iteration_time", it->start, it->end);
    put_ticks_between(out, "fp_bp_time", it->forward_start, it->backward_end);
    put_ticks_between(out, "grad_refresh_bound", it->backward_end, it->end);
    put_int(out, "data_aug_bound", it->data_bound);
    put_end(out);
}

static void put_times(struct buf *out, const struct marked_span *span, const char *start, const char *end)
{
    put_tick(out, start, span->start);
    put_tick(out, end, span->end);
    put_end(out);
}

size_t tables_write(const struct step_tables *t, struct buf *out)
{
    size_t iterations = t->wants & TABLE_ITERATIONS ? t->iterations.n : 0;
    for (size_t i = 0; i < iterations; i++)
        put_iteration(out, t, &t->iterations.v[i]);
    vec_each (collective, &t->collectives) {
        put_row(out, "all_reduce", t, collective->model, collective->index);
        put_tick(out, "iteration_end", collective->iteration_end);
        put_times(out, collective, "start", "end");
    }
    vec_each (step, &t->user_steps) {
        put_row(out, "step_time", t, step->model, step->index);
        put_times(out, step, "step_start", "step_end");
    }
    vec_each (fetch, &t->fetches) {
        put_row(out, "getnext", t, fetch->model, fetch->index);
        put_times(out, fetch, "start_time", "end_time");
    }
    return iterations + t->collectives.n + t->user_steps.n + t->fetches.n;
}

void tables_clear(struct step_tables *t)
{
    t->iterations.n = t->collectives.n = t->fetches.n = t->user_steps.n = t->fetch_marks.n = t->step_marks.n =
        0;
    t->closed_collectives = t->closed_fetch_marks = t->empty = t->unclosed = t->unpaired = 0;
}

SORT_DEFINE(sort_marks, struct mark, a->model != b->model ? a->model < b->model : a->time < b->time)

static bool same_moment(const struct mark *a, const struct mark *b)
{
    return a->model == b->model && a->time == b->time;
}

/* Repeats share their moment, and most moments have one mark. */
static void reorder_unique(struct mark *marks, size_t count, struct buf *out)
{
    struct reorder queue = {.out = out};
    struct intern seen = {0};
    size_t repeats = 0;
    sort_marks(marks, count);
    for (const struct mark *m = marks; m < marks + count; m++) {
        bool goes_on = m + 1 < marks + count && same_moment(m, m + 1);
        size_t known = seen.items.n;
        if ((goes_on || known) && intern_add(&seen, MARK_IDENTITY(m)) < known)
            repeats++;
        else if (reorder_add(&queue, m, (struct str){(const char *)m, sizeof *m}, STR("")))
            abort(); /* they are sorted */
        if (!goes_on && seen.items.n)
            intern_free(&seen);
    }
    warning(repeats, "dropped a repeated mark");
    reorder_finish(&queue);
}

void tables_from_marks(struct step_tables *t, struct mark *marks, size_t count)
{
    struct buf ordered = {0};
    if (count)
        reorder_unique(marks, count, &ordered);
    for (size_t at = 0; at < ordered.n; at += sizeof *marks)
        if (tables_add(t, (const struct mark *)(const void *)(ordered.p + at)))
            abort(); /* they are reordered */
    buf_free(&ordered);
    tables_finish(t);
}

size_t tables_flush(struct step_tables *t, struct buf *out)
{
    tables_finish(t);
    size_t rows = tables_write(t, out);
    tables_clear(t);
    t->rows += rows;
    return t->rows;
}

int tables_take(struct step_tables *t, struct record *r, struct buf *out)
{
    struct mark mark;
    if (!record_is(r, "mark"))
        return 0;
    if (mark_of(r, &mark))
        return -1;
    if (ends_before(t, &mark))
        tables_flush(t, out);
    return tables_add(t, &mark);
}
