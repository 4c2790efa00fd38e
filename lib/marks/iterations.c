#include "marks/iterations.h"

#include <inttypes.h>

#include "base/message.h"
#include "base/sort.h"
#include "marks/pairs.h"

static void forget_gathered(struct tracker *t)
{
    t->tables.collectives.n = t->closed_collectives;
    t->fetch_marks.n = t->closed_fetch_marks;
    t->current.forward_start = UNMARKED;
    t->current.backward_end = UNMARKED;
}

static void open_iteration(struct tracker *t, uint64_t time)
{
    forget_gathered(t);
    t->current.start = time;
}

static void close_iteration(struct tracker *t, uint64_t time)
{
    t->current.end = time;
    if (t->current.end <= t->current.start)
        t->empty++;
    else if (t->wants & TABLE_ITERATIONS)
        vec_push(&t->tables.iterations, t->current);
    t->current.index++;

    while (t->closed_collectives < t->tables.collectives.n)
        t->tables.collectives.v[t->closed_collectives++].iteration_end = time;
    t->closed_fetch_marks = t->fetch_marks.n;
}

static void end_model(struct tracker *t)
{
    if (t->state == ITERATION_RUNNING)
        t->unclosed++;

    t->state = ITERATION_IDLE;
    forget_gathered(t);
    memset(t->last_times, 0, sizeof t->last_times);
}

static void begin_model(struct tracker *t, const struct mark *mark)
{
    end_model(t);

    t->in_rank = true;
    t->tables.rank = mark->rank;
    t->tables.device = mark->device;
    t->current.model = mark->model;
    t->current.index = 1;
}

/* Takes a mark with a tag up to TAG_ITERATION_END. */
static int track(struct tracker *t, const struct mark *mark)
{
    /* Reordering moves marks past each other, but never past one with the same tag. */
    if (mark->time < t->last_times[mark->tag])
        return fail_unsorted("run backward in time", mark);
    t->last_times[mark->tag] = mark->time;

    if (mark->tag == TAG_RUN_START && t->state != ITERATION_RUNNING) {
        open_iteration(t, mark->time);
        t->state = ITERATION_RUNNING;
    } else if (mark->tag == TAG_RUN_END && t->state == ITERATION_RUNNING) {
        close_iteration(t, mark->time);
        t->state = ITERATION_IDLE;
    } else if (mark->tag == TAG_RUN_END && t->state == ITERATION_LOOPING) {
        /* The run's last iteration was closed by its own end mark. */
    } else if (mark->tag == TAG_ITERATION_END && t->state != ITERATION_IDLE) {
        close_iteration(t, mark->time);
        open_iteration(t, mark->time);
        t->state = ITERATION_LOOPING;
    } else if (mark->tag == TAG_FORWARD_START) {
        t->current.forward_start = mark->time;
    } else if (mark->tag == TAG_BACKWARD_END) {
        t->current.backward_end = mark->time;
    } else {
        t->unpaired++;
    }
    return 0;
}

static void add_collective_mark(struct tracker *t, const struct mark *mark)
{
    size_t *latest = map_at(&t->latest_collective, KEY((int64_t)mark->stream));

    if (is_start_mark(mark)) {
        *latest = t->tables.collectives.n;
        vec_push(&t->tables.collectives, (struct marked_collective){.model = mark->model,
                                                                    .index = t->current.index,
                                                                    .stream = mark->stream,
                                                                    .start = mark->time,
                                                                    .end = UNMARKED});
        return;
    }

    /* The index may be left over from a row that was dropped, and now belong to another stream. */
    bool in_iteration = *latest >= t->closed_collectives && *latest < t->tables.collectives.n;
    if (in_iteration && t->tables.collectives.v[*latest].stream == mark->stream)
        t->tables.collectives.v[*latest].end = mark->time;
    else
        t->unpaired++;
}

int tracker_add(struct tracker *t, const struct mark *mark)
{
    if (!t->in_rank && map_find(&t->finished_ranks, KEY(mark->rank)))
        return fail_unsorted("come back after those of another rank", mark);

    int entered = stretch_enter(&t->stretches, mark);
    if (entered < 0)
        return -1;
    if (entered)
        begin_model(t, mark);

    if (mark->tag <= TAG_ITERATION_END)
        return track(t, mark);

    if (is_collective_tag(mark->tag) && (t->wants & TABLE_ITERATIONS))
        add_collective_mark(t, mark);
    else if (is_fetch_tag(mark->tag) && (t->wants & TABLE_FETCHES))
        vec_push(&t->fetch_marks, *mark);
    else if ((mark->tag == TAG_STEP_START || mark->tag == TAG_STEP_END) && (t->wants & TABLE_ITERATIONS))
        vec_push(&t->step_marks, *mark);
    return 0;
}

static bool ends_earlier(const struct iteration *a, const struct iteration *b)
{
    if (a->end != b->end)
        return a->end < b->end;
    if (a->model != b->model)
        return a->model < b->model;
    return a->index < b->index;
}

SORT_DEFINE(sort_by_end, struct iteration, ends_earlier(a, b))
SORT_DEFINE(sort_times, uint64_t, *a < *b)

static void find_data_bounds(struct step_tables *tables)
{
    VEC(uint64_t) ends = {0};
    vec_each (iteration, &tables->iterations)
        vec_push(&ends, iteration->end);
    vec_each (step, &tables->user_steps)
        vec_push(&ends, step->end);
    sort_times(ends.v, ends.n);

    vec_each (iteration, &tables->iterations) {
        iteration->data_bound = NONE;
        if (iteration->forward_start == UNMARKED)
            continue;

        size_t earlier;
        FIRST_WHERE(earlier, ends.n, ends.v[earlier] >= iteration->forward_start);
        if (earlier)
            iteration->data_bound = (int64_t)(iteration->forward_start - ends.v[earlier - 1]);
    }

    vec_free(&ends);
}

static void finish_iterations(struct tracker *t)
{
    struct step_tables *tables = &t->tables;

    tables->user_steps = pair_user_steps(&t->step_marks);
    sort_by_end(tables->iterations.v, tables->iterations.n);
    find_data_bounds(tables);

    vec_each (collective, &tables->collectives)
        if (collective->end == UNMARKED)
            t->unpaired++;

    warning(t->empty, "rank %" PRId64 ": skipped an iteration of no length", tables->rank);
    warning(t->unclosed, "rank %" PRId64 ": left out an iteration that has no end mark", tables->rank);
    warning(t->unpaired, "rank %" PRId64 ": a start or end mark has no partner", tables->rank);
}

struct step_tables tracker_finish_rank(struct tracker *t)
{
    end_model(t);
    t->tables.fetches = pair_fetches(&t->fetch_marks);
    if (t->wants & TABLE_ITERATIONS)
        finish_iterations(t);

    struct step_tables tables = t->tables;
    if (t->in_rank)
        *map_at(&t->finished_ranks, KEY(tables.rank)) = true;

    t->in_rank = false;
    t->tables = (struct step_tables){0};
    t->fetch_marks.n = t->step_marks.n = 0;
    t->closed_collectives = t->closed_fetch_marks = 0;
    t->empty = t->unclosed = t->unpaired = 0;
    return tables;
}

void tracker_free(struct tracker *t)
{
    tables_free(&t->tables);
    vec_free(&t->fetch_marks);
    vec_free(&t->step_marks);
    map_free(&t->stretches.seen);
    map_free(&t->finished_ranks);
    map_free(&t->latest_collective);
}

void tables_free(struct step_tables *tables)
{
    vec_free(&tables->iterations);
    vec_free(&tables->collectives);
    vec_free(&tables->fetches);
    vec_free(&tables->user_steps);
}

static bool mark_before(const struct mark *a, const struct mark *b)
{
    if (a->model != b->model)
        return a->model < b->model;
    return a->time < b->time;
}

SORT_DEFINE(sort_marks, struct mark, mark_before(a, b))

/* Reorders sorted marks into `out`, as structs. Duplicates have the same model and time, so only marks that
 * share those with a neighbour are looked up. */
static void reorder_unique(const struct mark *marks, size_t count, struct buf *out)
{
    struct reorder queue = {.out = out};
    struct intern same_time = {0};
    size_t repeats = 0;

    for (size_t i = 0; i < count; i++) {
        const struct mark *mark = &marks[i];
        bool more_follow = i + 1 < count && !mark_before(mark, &marks[i + 1]);
        size_t known = same_time.items.n;

        if ((more_follow || known) && intern_add(&same_time, MARK_IDENTITY(mark)) < known)
            repeats++;
        else if (reorder_add(&queue, mark, (struct str){(const char *)mark, sizeof *mark}, STR("")))
            abort(); /* they are sorted */

        if (!more_follow && known)
            intern_free(&same_time);
    }

    warning(repeats, "dropped a repeated mark");
    reorder_finish(&queue);
}

struct step_tables tables_from_marks(struct mark *marks, size_t count)
{
    struct buf reordered = {0};
    sort_marks(marks, count);
    reorder_unique(marks, count, &reordered);

    struct tracker tracker = {.wants = TABLE_ITERATIONS | TABLE_FETCHES};
    for (size_t at = 0; at < reordered.n; at += sizeof *marks)
        if (tracker_add(&tracker, (const struct mark *)(const void *)(reordered.p + at)))
            abort(); /* they are reordered */
    buf_free(&reordered);

    struct step_tables tables = tracker_finish_rank(&tracker);
    tracker_free(&tracker);
    return tables;
}
