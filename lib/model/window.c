#include "model/window.h"

#include "base/sort.h"
#include "base/thread.h"
#include "model/steps.h"

enum {
    /* The items that a window takes from one list before it looks whether it is full. */
    ITEM_BATCH = 64,
    /* A smaller one has no room for two windows. */
    MIN_BUDGET_TO_WORK_AHEAD = 100 << 20,
};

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

struct work_order {
    int64_t ts, dur;
    size_t index;
};

SORT_DEFINE(sort_work_order, struct work_order, EARLIER_THEN_LONGER)
SORT_DEFINE(sort_recorded_waits, struct recorded_wait, a->at < b->at)
SORT_DEFINE_WITH(sort_tasks, struct task, struct comm_operator, task_before(a, b, context))

/* Spans are large, so their order is found first, and each then moves once at most. */
static void sort_work(struct span *work, size_t count)
{
    struct work_order *order = xrealloc(NULL, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct work_order){work[i].ts, work[i].dur, i};
    sort_work_order(order, count);

    for (size_t first = 0; first < count; first++) {
        if (order[first].index == first)
            continue;

        struct span held = work[first];
        for (size_t to = first, from; order[to].index != to; to = from) {
            from = order[to].index;
            work[to] = *(from == first ? &held : &work[from]);
            order[to].index = to;
        }
    }
    xfree(order);
}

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

/* The time of a list's next item, or INT64_MAX. */
static int64_t next_time(const struct window_pass *pass, enum window_list list)
{
    const int64_t *key = pass->readers[list] ? spool_peek(pass->readers[list]) : NULL;
    return key ? *key : INT64_MAX;
}

/* A window while it is read. */
struct filling {
    size_t size, full;
    int64_t latest;        /* the time of its last item */
    int64_t operators_end; /* of those that it holds */
};

/* A full window ends where the cut does least harm: at a launch, since the host then waits for nothing, or
 * with no device, between two operators. If no such time comes, it ends at half as much again. */
static bool ends_window(const struct rank *rank, const struct filling *f, enum window_list list, int64_t time)
{
    if (f->size < f->full || time == f->latest)
        return false;
    if (f->size > f->full + f->full / 2)
        return true;
    return rank->on_host ? list == LIST_HOST && time >= f->operators_end : list == LIST_WORK;
}

static void read_items(struct window_pass *pass, struct rank *rank, struct filling *f, enum window_list list,
                       int64_t until)
{
    size_t known = rank->host.n;
    f->size +=
        spools_read(pass->readers[list], rank, list, f->size < f->full ? ITEM_BATCH : 1, until, &f->latest);

    for (size_t i = known; rank->on_host && i < rank->host.n; i++)
        if (rank->host.v[i].kind == KIND_OP)
            f->operators_end = MAX(f->operators_end, rank->host.v[i].ts + rank->host.v[i].dur);
}

/* A pass over the work alone sees the same wherever the cuts are, so its windows are small enough for the
 * cache. They grow with the work that is carried over, which each of them has to move. */
static size_t full_size(const struct window_pass *pass, const struct rank *rank)
{
    enum { SMALL_WINDOW = WINDOW_SIZE / 32, GROWTH = 32 };
    if (pass->needs)
        return WINDOW_SIZE;
    return MIN(SMALL_WINDOW + GROWTH * rank->work.n, (size_t)WINDOW_SIZE);
}

/* For a window that has its share of each list, and some more. Growing would copy them. */
static void reserve_lists(const struct window_pass *pass, struct rank *rank)
{
    const double margin = 1.25;
    double share = MIN(margin * WINDOW_SIZE / (double)rank->size, 1);
    if (!(pass->needs & NEED_HOST))
        return;

    size_t work = (size_t)(share * (double)spools_count(rank, LIST_WORK));
    size_t host = (size_t)(share * (double)spools_count(rank, LIST_HOST));
    vec_reserve(&rank->work, work);
    vec_reserve(&rank->host, host);
}

/* Reads from all spools in time order. Returns the end of the window. */
static int64_t fill_window(struct window_pass *pass, struct rank *rank)
{
    struct filling f = {.full = full_size(pass, rank), .latest = NONE, .operators_end = NONE};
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

        if (times[first] == INT64_MAX || ends_window(rank, &f, first, times[first]))
            return times[first];
        read_items(pass, rank, &f, first, MAX(times[first], second_time - 1));
        times[first] = next_time(pass, first);
    }
}

/* Keeps the work that was issued and has not started, and the tasks that were held back. `before` may be the
 * rank itself. */
static void carry_over(struct window_pass *pass, const struct rank *before, struct rank *rank)
{
    size_t count = before->work.n;
    rank->work.n = 0;
    for (size_t i = 0; i < count; i++) {
        const struct span *work = &before->work.v[i];
        if (work->ts >= before->window.end && issue_time(work) < before->window.end)
            vec_push(&rank->work, *work);
    }

    rank->host.n = rank->recorded_waits.n = rank->tasks.n = 0;
    vec_free(&rank->slices);
    vec_each (task, &pass->held_tasks)
        vec_push(&rank->tasks, *task);
    pass->held_tasks.n = 0;
}

/* An operator's tasks are analysed together, and operators in order. So all tasks from the first operator
 * that is still running wait for a later window. */
static void hold_back_tasks(struct window_pass *pass, struct rank *rank)
{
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

/* Fills the lists of `rank` with the window after that of `before`, which may be the same. */
static void make_window(struct window_pass *pass, const struct rank *before, struct rank *rank)
{
    reserve_lists(pass, rank);
    carry_over(pass, before, rank);
    rank->window.start = before->window.end;
    rank->window.end = fill_window(pass, rank);

    /* The first work of the next window is what the device waits for at the end of this one. */
    spools_peek(pass->readers[LIST_WORK], rank, LIST_WORK);

    prepare_window(pass->job, rank, pass->needs & NEED_HOST ? &pass->slicer : NULL);
    hold_back_tasks(pass, rank);
}

#define SWAP(a, b) \
    do { \
        __typeof__(a) held_ = (a); \
        (a) = (b); \
        (b) = held_; \
    } while (0)

static void swap_windows(struct rank *a, struct rank *b)
{
    SWAP(a->window, b->window);
    SWAP(a->needed_from, b->needed_from);
    SWAP(a->work, b->work);
    SWAP(a->host, b->host);
    SWAP(a->recorded_waits, b->recorded_waits);
    SWAP(a->tasks, b->tasks);
    SWAP(a->slices, b->slices);
    SWAP(a->slow_calls, b->slow_calls);
}

/* It has an empty window that ends before all time. */
static struct rank *copy_without_window(const struct rank *rank)
{
    struct rank *copy = xcalloc(1, sizeof *copy);
    *copy = *rank;
    swap_windows(copy, &(struct rank){.window.end = INT64_MIN});
    return copy;
}

static void open_readers(struct window_pass *pass)
{
    /* With no device, the work comes from the host's slices. */
    if (pass->rank->on_host)
        pass->needs |= NEED_HOST;

    for (enum window_list list = 0; list < LIST_COUNT; list++)
        if (list == LIST_WORK || (pass->needs >> list & 1))
            pass->readers[list] = spools_open(pass->rank, list);
}

static void begin_pass(struct window_pass *pass)
{
    struct rank *rank = pass->rank;
    if (rank->opening && pass->needs == NEED_ALL) {
        *pass = *rank->opening;
        xfree(rank->opening);
        rank->opening = NULL;
    } else {
        open_readers(pass);
    }

    rank->window.end = INT64_MIN;
}

static void end_pass(struct window_pass *pass)
{
    for (enum window_list list = 0; list < LIST_COUNT; list++)
        spool_close(pass->readers[list]);

    host_slicer_free(&pass->slicer);
    vec_free(&pass->held_tasks);
    rank_free_window(pass->rank);
    if (pass->ahead)
        rank_free_window(pass->ahead);
    xfree(pass->ahead);
}

void window_work_ahead(struct window_pass *pass)
{
    if (pass->rank->window.end == INT64_MAX || thread_count() < 2 ||
        memory_budget() < MIN_BUDGET_TO_WORK_AHEAD)
        return;

    if (!pass->ahead)
        pass->ahead = copy_without_window(pass->rank);
    make_window(pass, pass->rank, pass->ahead);
    pass->is_ahead = true;
}

bool window_next(struct window_pass *pass)
{
    struct rank *rank = pass->rank;
    bool is_first = !pass->has_begun;
    pass->has_begun = true;
    if (!rank->spools)
        return is_first;

    if (is_first)
        begin_pass(pass);
    if (rank->window.end == INT64_MAX) {
        end_pass(pass);
        return false;
    }

    if (pass->is_ahead) {
        swap_windows(rank, pass->ahead);
        vec_free(&pass->ahead->slices);
    } else {
        make_window(pass, rank, rank);
    }
    pass->is_ahead = false;
    return true;
}

const struct rank *first_window(const struct rank *rank)
{
    return rank->opening ? rank->opening->ahead : rank;
}

/* The steps need the first window, and so does the first pass that needs all. It is made once for both. */
static void make_opening(struct job *job, struct rank *rank)
{
    struct window_pass *pass = rank->opening = xcalloc(1, sizeof *pass);
    *pass = (struct window_pass){
        job, rank, NEED_ALL, .ahead = copy_without_window(rank), .has_begun = true, .is_ahead = true};
    open_readers(pass);
    make_window(pass, pass->ahead, pass->ahead);
}

static void prepare_whole_rank(struct job *job, struct rank *rank)
{
    if (rank->threads.n > 1 && (job->wants & WANT_SLICES)) {
        vec_each (span, &rank->host)
            duties_add_host_span(rank, span);
        vec_each (work, &rank->work)
            duties_add_work(rank, work);
    }
    duties_finish(rank);

    struct host_slicer slicer = {0};
    prepare_window(job, rank, &slicer);
    host_slicer_free(&slicer);
}

void rank_load(struct job *job, struct rank *rank)
{
    spools_take_rank(job, rank);
    if (rank->spools) {
        duties_finish(rank);
        make_opening(job, rank);
    } else {
        prepare_whole_rank(job, rank);
    }
    measure_steps(job, rank);
}

void rank_free_spans(struct rank *rank)
{
    if (rank->opening)
        end_pass(rank->opening);
    xfree(rank->opening);
    rank->opening = NULL;

    spools_free(rank->spools);
    rank->spools = NULL;
    duties_free(&rank->duties);
    rank_free_window(rank);
}

int rank_unload(const struct job *job, struct rank *rank)
{
    bool failed = spools_check(job->spools) || spools_check(rank->spools) || duties_check(&rank->duties);
    rank_free_spans(rank);
    return failed ? -1 : 0;
}
