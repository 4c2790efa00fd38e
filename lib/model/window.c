#include "model/window.h"

#include "base/sort.h"
#include "base/spool.h"
#include "model/steps.h"

/* Operators by their start, each with its planes in order. A task of no length comes before one that starts
 * with it. */
static bool task_before(const struct task *a, const struct task *b, const struct comm_operator *operators)
{
    if (operators[a->owner].start != operators[b->owner].start)
        return operators[a->owner].start < operators[b->owner].start;
    if (a->owner != b->owner)
        return a->owner < b->owner;
    if (a->plane != b->plane)
        return a->plane < b->plane;
    if (a->ts != b->ts)
        return a->ts < b->ts;
    return !a->dur && b->dur;
}

SORT_DEFINE(sort_work, struct span, EARLIER_THEN_LONGER)
SORT_DEFINE(sort_recorded_waits, struct recorded_wait, a->at < b->at)
SORT_DEFINE_WITH(sort_tasks, struct task, struct comm_operator, task_before(a, b, context))

/* Puts the lists of a new window in order. With no `slicer`, it leaves out the slices. */
static void prepare_window(struct job *job, struct rank *rank, struct host_slicer *slicer)
{
    renumber_window(rank);
    sort_work(rank->work.v, rank->work.n);
    sort_recorded_waits(rank->recorded_waits.v, rank->recorded_waits.n);
    sort_tasks(rank->tasks.v, rank->tasks.n, rank->operators.v);

    if (slicer && (job->wants & WANT_SLICES))
        slice_host(slicer, job, rank);
    if (rank->on_host)
        sort_work(rank->work.v, rank->work.n);
}

void rank_load(struct job *job, struct rank *rank)
{
    spools_take_rank(job, rank);
    if (!rank->spools) {
        struct host_slicer slicer = {0};
        prepare_window(job, rank, &slicer);
        host_slicer_free(&slicer);
    }
    measure_steps(job, rank);
}

int rank_unload(const struct job *job, struct rank *rank)
{
    int status = spools_check(job->spools) || spools_check(rank->spools) ? -1 : 0;

    spools_free(rank->spools);
    rank->spools = NULL;
    rank_free_window(rank);
    return status;
}

/* The time of a list's next item, or INT64_MAX. */
static int64_t next_time(const struct window_pass *pass, enum window_list list)
{
    const int64_t *key = pass->readers[list] ? spool_peek(pass->readers[list]) : NULL;
    return key ? *key : INT64_MAX;
}

/* A window while it is read. */
struct filling {
    size_t size;
    int64_t latest;        /* the time of its last item */
    int64_t operators_end; /* of those that it holds */
};

/* A full window ends where the cut does least harm: at a launch, since the host then waits for nothing, or
 * with no device, between two operators. If no such time comes, it ends at half as much again. */
static bool ends_window(const struct rank *rank, const struct filling *f, enum window_list list, int64_t time)
{
    if (f->size < WINDOW_SIZE || time == f->latest)
        return false;
    if (f->size > WINDOW_SIZE + WINDOW_SIZE / 2)
        return true;
    return rank->on_host ? list == LIST_HOST && time >= f->operators_end : list == LIST_WORK;
}

static void read_items(struct window_pass *pass, struct filling *f, enum window_list list, int64_t until)
{
    struct rank *rank = pass->rank;
    size_t known = rank->host.n;
    f->size += spools_read(pass->readers[list], rank, list, f->size < WINDOW_SIZE ? ITEM_BATCH : 1, until,
                           &f->latest);

    for (size_t i = known; rank->on_host && i < rank->host.n; i++)
        if (rank->host.v[i].kind == KIND_OP)
            f->operators_end = MAX(f->operators_end, rank->host.v[i].ts + rank->host.v[i].dur);
}

/* Reads from all spools in time order. Returns the end of the window. */
static int64_t fill_window(struct window_pass *pass)
{
    struct filling f = {.latest = NONE, .operators_end = NONE};
    int64_t times[LIST_COUNT];
    for (enum window_list list = 0; list < LIST_COUNT; list++)
        times[list] = next_time(pass, list);

    for (;;) {
        enum window_list first = 0;
        int64_t second_time = INT64_MAX;
        for (enum window_list list = 1; list < LIST_COUNT; list++) {
            second_time = MIN(second_time, MAX(times[list], times[first]));
            if (times[list] < times[first])
                first = list;
        }

        if (times[first] == INT64_MAX || ends_window(pass->rank, &f, first, times[first]))
            return times[first];
        read_items(pass, &f, first, MAX(times[first], second_time - 1));
        times[first] = next_time(pass, first);
    }
}

/* Keeps the work that was issued and has not started, and the tasks that were held back. */
static void carry_over(struct window_pass *pass)
{
    struct rank *rank = pass->rank;
    size_t kept = 0;
    vec_each (work, &rank->work)
        if (work->ts >= rank->window.end && issue_time(work) < rank->window.end)
            rank->work.v[kept++] = *work;
    rank->work.n = kept;

    rank->host.n = rank->recorded_waits.n = rank->tasks.n = 0;
    vec_free(&rank->slices);
    vec_each (task, &pass->held_tasks)
        vec_push(&rank->tasks, *task);
    pass->held_tasks.n = 0;
}

/* An operator's tasks are analysed together, and operators in order. So all tasks from the first operator
 * that is still running wait for a later window. */
static void hold_back_tasks(struct window_pass *pass)
{
    struct rank *rank = pass->rank;
    const struct comm_operator *operators = rank->operators.v;
    rank->needed_from = rank->window.start;
    if (rank->tasks.n)
        rank->needed_from = MIN(rank->needed_from, operators[rank->tasks.v[0].owner].start);

    size_t ended = 0;
    while (ended < rank->tasks.n && operators[rank->tasks.v[ended].owner].end < rank->window.end)
        ended++;
    for (size_t i = ended; i < rank->tasks.n; i++)
        vec_push(&pass->held_tasks, rank->tasks.v[i]);
    rank->tasks.n = ended;
}

static void begin_pass(struct window_pass *pass)
{
    for (enum window_list list = 0; list < LIST_COUNT; list++)
        if (list == LIST_WORK || (pass->needs >> list & 1))
            pass->readers[list] = spools_open(pass->rank, list);
    pass->rank->window.end = INT64_MIN;
}

static void end_pass(struct window_pass *pass)
{
    for (enum window_list list = 0; list < LIST_COUNT; list++)
        if (pass->readers[list])
            spool_close(pass->readers[list]);

    host_slicer_free(&pass->slicer);
    vec_free(&pass->held_tasks);
    rank_free_window(pass->rank);
}

void window_stop(struct window_pass *pass)
{
    if (pass->rank->spools)
        end_pass(pass);
}

bool window_next(struct window_pass *pass)
{
    struct rank *rank = pass->rank;
    bool is_first = !pass->has_begun;
    pass->has_begun = true;
    if (!rank->spools)
        return is_first;

    /* With no device, the work comes from the host's slices. */
    if (rank->on_host)
        pass->needs |= NEED_HOST;
    if (is_first)
        begin_pass(pass);
    if (rank->window.end == INT64_MAX) {
        end_pass(pass);
        return false;
    }

    carry_over(pass);
    rank->window.start = rank->window.end;
    rank->window.end = fill_window(pass);

    /* The first work of the next window is what the device waits for at the end of this one. */
    spools_peek(pass->readers[LIST_WORK], rank, LIST_WORK);

    prepare_window(pass->job, rank, pass->needs & NEED_HOST ? &pass->slicer : NULL);
    hold_back_tasks(pass);
    return true;
}
