#include "analysis/excerpt.h"

#include "analysis/length_class.h"
#include "base/sort.h"

const struct excerpt_limits stored_excerpt_limits = {
    .steps = 100, .work = 6000, .host = 6000, .tasks = 1500, .communication = 4000, .outline = 800};

enum {
    /* So many of the slowest steps are held whatever they cost. Each may take a part of a budget, and one
     * more part is spread over all steps. */
    DETAILED_STEPS = 3,
};

/* Picks the longest spans of one sort in one step. Later windows only make it finer, so a span that it has
 * dropped is never missed. */
struct sieve {
    size_t by_class[LENGTH_CLASSES];
    size_t count, allowed;
    bool has_dropped;
    size_t last_class, room_in_last_class;
};

/* The nanoseconds in each equal slice of a step. */
struct sliced_time {
    int64_t computing[EXCERPT_SLICES], busy[EXCERPT_SLICES];
};

/* An excerpt in the making. */
struct cutting {
    struct excerpt excerpt;
    const struct rank *rank;
    id_vec slowest_first;      /* indexes among the excerpt's steps */
    struct interval reach;     /* from the start of the rank's first step to the end of its last */
    size_t last_index;         /* that step_of found */
    struct interval last_time; /* of that step; empty if there is none */
    const struct excerpt_limits *limits;

    /* Each has one for each of the excerpt's steps. */
    struct sieve *work_sieves, *host_sieves, *task_sieves;
    struct sliced_time *times;
};

struct candidate {
    const struct rank_step *step;
    size_t communication;
};

SORT_DEFINE(sort_slowest_first, struct candidate, a->step->wall > b->step->wall)
SORT_DEFINE(sort_in_time, struct candidate, a->step->ts < b->step->ts)
SORT_DEFINE_WITH(sort_indexes_slowest_first, uint32_t, struct excerpt_step,
                 context[*a].time.end - context[*a].time.start >
                     context[*b].time.end - context[*b].time.start)

static size_t operations_before(const struct rank *rank, int64_t time)
{
    size_t index;
    FIRST_WHERE(index, rank->comm_ops.n, rank->comm_ops.v[index].ts >= time);
    return index;
}

static void choose_steps(struct cutting *c, const struct excerpt_limits *limits)
{
    VEC(struct candidate) steps = {0};
    vec_each (step, &c->rank->steps) {
        size_t operations = operations_before(c->rank, step_end(step)) - operations_before(c->rank, step->ts);
        if (ranges_hold(&limits->wanted_steps, step->number))
            vec_push(&steps, (struct candidate){step, operations});
    }
    sort_slowest_first(steps.v, steps.n);

    size_t count = 0, communication = 0;
    for (; count < MIN(steps.n, limits->steps); count++) {
        communication += steps.v[count].communication;
        if (limits->communication && communication > limits->communication && count >= DETAILED_STEPS)
            break;
    }
    steps.n = count;
    sort_in_time(steps.v, steps.n);

    vec_each (chosen, &steps)
        vec_push(&c->excerpt.steps,
                 (struct excerpt_step){.number = chosen->step->number, .time = step_time(chosen->step)});
    vec_free(&steps);
}

/* The index of the first held step that the span reaches into, or NO_ID. What comes before the rank's first
 * step goes with that, since the host runs ahead of the device; what comes after its last step, with that. */
static uint32_t search_step(struct cutting *c, int64_t ts, int64_t dur)
{
    const struct excerpt_step *steps = c->excerpt.steps.v;
    int64_t start = MIN(MAX(ts, c->reach.start), c->reach.end - 1);

    /* Spans mostly come in order, so the last answer mostly holds. */
    size_t index = c->last_index, count = c->excerpt.steps.n;
    if ((index && steps[index - 1].time.end > start) || (index < count && steps[index].time.end <= start))
        FIRST_WHERE(index, count, steps[index].time.end > start);
    c->last_index = index;
    c->last_time = index < count ? steps[index].time : (struct interval){0};

    if (index == count || MAX(ts + dur - 1, start) < steps[index].time.start)
        return NO_ID;
    return (uint32_t)index;
}

HOT_INLINE uint32_t step_of(struct cutting *c, int64_t ts, int64_t dur)
{
    if (ts >= c->last_time.start && ts < c->last_time.end)
        return (uint32_t)c->last_index;
    return search_step(c, ts, dur);
}

HOT_INLINE void count_span(struct cutting *c, struct sieve *sieves, int64_t ts, int64_t dur)
{
    uint32_t step = step_of(c, ts, dur);
    if (step == NO_ID)
        return;

    sieves[step].by_class[length_class(dur)]++;
    sieves[step].count++;
}

/* Gives each step, the slowest first, up to `each` more spans out of the budget. */
static void allow_more(struct cutting *c, struct sieve *sieves, size_t each, size_t *budget)
{
    vec_each (index, &c->slowest_first) {
        struct sieve *sieve = &sieves[*index];
        size_t more = MIN(MIN(each, *budget), sieve->count - sieve->allowed);
        sieve->allowed += more;
        *budget -= more;
    }
}

static void share_budget(struct cutting *c, struct sieve *sieves, size_t budget)
{
    for (size_t i = 0; i < c->excerpt.steps.n; i++)
        sieves[i].allowed = 0;

    size_t part = budget / (DETAILED_STEPS + 1);
    allow_more(c, sieves, part / c->excerpt.steps.n, &budget);
    allow_more(c, sieves, part, &budget);
    allow_more(c, sieves, budget, &budget);

    for (struct sieve *sieve = sieves; sieve < sieves + c->excerpt.steps.n; sieve++) {
        size_t room = sieve->allowed, last = LENGTH_CLASSES - 1;
        for (; last && sieve->by_class[last] <= room; last--)
            room -= sieve->by_class[last];
        sieve->last_class = last;
        sieve->room_in_last_class = room;
    }
}

static void leave_out(struct excerpt_step *step, int64_t dur)
{
    step->left_out++;
    step->longest_left_out = MAX(step->longest_left_out, dur);
}

/* Whether the span is held. One that is too short is counted in its step. */
HOT_INLINE bool sift(struct cutting *c, struct sieve *sieves, int64_t ts, int64_t dur)
{
    uint32_t index = step_of(c, ts, dur);
    if (index == NO_ID)
        return false;

    struct sieve *sieve = &sieves[index];
    size_t class = length_class(dur);
    if (class > sieve->last_class)
        return true;
    if (class == sieve->last_class && sieve->room_in_last_class) {
        sieve->room_in_last_class--;
        return true;
    }

    sieve->has_dropped = true;
    leave_out(&c->excerpt.steps.v[index], dur);
    return false;
}

/* Keeps the items of a list for which `stays`, an expression in `it`, is true. */
#define KEEP_WHERE(it, list, stays) \
    do { \
        size_t kept_ = 0; \
        vec_each (it, list) \
            if (stays) \
                (list)->v[kept_++] = *it; \
        (list)->n = kept_; \
    } while (0)

static bool is_exempt(const struct cutting *c, const struct span *work)
{
    return work->kind == KIND_COMM && c->limits->communication;
}

static bool sift_work(struct cutting *c, const struct span *work)
{
    if (is_exempt(c, work))
        return step_of(c, work->ts, 0) != NO_ID;
    return sift(c, c->work_sieves, work->ts, work->dur);
}

static void add_work(struct cutting *c)
{
    started_each (work, c->rank)
        if (!is_exempt(c, work))
            count_span(c, c->work_sieves, work->ts, work->dur);
    share_budget(c, c->work_sieves, c->limits->work);

    KEEP_WHERE(work, &c->excerpt.work, sift_work(c, work));
    started_each (work, c->rank)
        if (sift_work(c, work))
            vec_push(&c->excerpt.work, *work);
}

static void add_host(struct cutting *c)
{
    vec_each (span, &c->rank->host)
        count_span(c, c->host_sieves, span->ts, span->dur);
    share_budget(c, c->host_sieves, c->limits->host);

    KEEP_WHERE(span, &c->excerpt.host, sift(c, c->host_sieves, span->ts, span->dur));
    vec_each (span, &c->rank->host)
        if (sift(c, c->host_sieves, span->ts, span->dur))
            vec_push(&c->excerpt.host, *span);
}

static void add_tasks(struct cutting *c)
{
    vec_each (task, &c->rank->tasks)
        count_span(c, c->task_sieves, task->ts, task->dur);
    share_budget(c, c->task_sieves, c->limits->tasks);

    KEEP_WHERE(task, &c->excerpt.tasks, sift(c, c->task_sieves, task->ts, task->dur));
    vec_each (task, &c->rank->tasks)
        if (sift(c, c->task_sieves, task->ts, task->dur))
            vec_push(&c->excerpt.tasks, *task);
}

static struct interval slice_of(struct interval time, int index)
{
    double length = (double)(time.end - time.start) / EXCERPT_SLICES;
    return (struct interval){time.start + round_to_int(index * length),
                             time.start + round_to_int((index + 1) * length)};
}

static void measure_slices(const struct cutting *c, size_t step, const struct device_time *time)
{
    struct interval whole = c->excerpt.steps.v[step].time;
    if (whole.end <= c->rank->window.start || whole.start >= c->rank->window.end)
        return;

    for (int i = 0; i < EXCERPT_SLICES; i++) {
        struct interval part = window_clip(c->rank, slice_of(whole, i));
        c->times[step].computing[i] += cover_within(&time->computing, part);
        c->times[step].busy[i] += cover_within(&time->busy, part);
    }
}

static uint8_t percentage(int64_t time, struct interval slice)
{
    return (uint8_t)round_to_int(100 * ((double)time / (double)MAX(slice.end - slice.start, 1)));
}

struct cutting *excerpt_begin(const struct rank *rank, const struct excerpt_limits *limits)
{
    struct cutting *c = xcalloc(1, sizeof *c);
    c->rank = rank;
    c->limits = limits;

    /* Steps from marks have a length, but no start on a timeline. */
    if (rank->steps.n && rank->steps.v->ts != NONE) {
        c->reach = (struct interval){rank->steps.v->ts, step_end(vec_last(&rank->steps))};
        choose_steps(c, limits);
    } else if (rank->threads.n) {
        c->reach = rank->host_extent;
        c->reach.end = MAX(c->reach.end, c->reach.start + 1);
        vec_push(&c->excerpt.steps, (struct excerpt_step){.number = NONE, .time = c->reach});
    }

    size_t count = c->excerpt.steps.n;
    for (uint32_t i = 0; i < count; i++)
        vec_push(&c->slowest_first, i);
    sort_indexes_slowest_first(c->slowest_first.v, count, c->excerpt.steps.v);

    c->work_sieves = xcalloc(count, sizeof *c->work_sieves);
    c->host_sieves = xcalloc(count, sizeof *c->host_sieves);
    c->task_sieves = xcalloc(count, sizeof *c->task_sieves);
    c->times = xcalloc(count, sizeof *c->times);
    return c;
}

void excerpt_add(struct cutting *c, const struct device_time *time)
{
    if (!c->excerpt.steps.n)
        return;

    add_work(c);
    add_host(c);
    if (c->rank->tasks.n)
        add_tasks(c);

    /* A later window may drop kernels of this one. */
    bool goes_on = c->rank->window.end != INT64_MAX;
    bool thins_outline = c->limits->outline && c->excerpt.work.n > c->limits->outline;
    for (size_t i = 0; i < c->excerpt.steps.n; i++)
        if (goes_on || thins_outline || c->work_sieves[i].has_dropped)
            measure_slices(c, i, time);
}

static void give_percentages(struct excerpt_step *step, const struct sliced_time *time)
{
    for (int i = 0; step->lacks_kernels && i < EXCERPT_SLICES; i++) {
        step->computing[i] = percentage(time->computing[i], slice_of(step->time, i));
        step->busy[i] = percentage(time->busy[i], slice_of(step->time, i));
    }
}

static void choose_outline(struct excerpt *excerpt, size_t allowed)
{
    size_t work[LENGTH_CLASSES] = {0}, host[LENGTH_CLASSES] = {0};
    vec_each (span, &excerpt->work)
        work[length_class(span->dur)] += span->kind != KIND_COMM;
    vec_each (span, &excerpt->host)
        host[length_class(span->dur)]++;

    excerpt->outline.shortest_work = shortest_allowed(work, allowed);
    excerpt->outline.shortest_host = shortest_allowed(host, allowed);
}

/* Returns the span's step in the outline. */
static struct excerpt_step *leave_out_of_outline(struct cutting *c, int64_t ts, int64_t dur)
{
    struct excerpt_step *step = &c->excerpt.outline.steps.v[step_of(c, ts, dur)];
    leave_out(step, dur);
    return step;
}

static void make_outline(struct cutting *c)
{
    struct excerpt *excerpt = &c->excerpt;
    choose_outline(excerpt, c->limits->outline);
    vec_each (step, &excerpt->steps)
        vec_push(&excerpt->outline.steps, *step);

    vec_each (work, &excerpt->work)
        if (!is_work_in_outline(excerpt, work))
            leave_out_of_outline(c, work->ts, work->dur)->lacks_kernels = true;
    vec_each (span, &excerpt->host)
        if (!is_host_span_in_outline(excerpt, span))
            leave_out_of_outline(c, span->ts, span->dur);
    vec_each (task, &excerpt->tasks)
        leave_out_of_outline(c, task->ts, task->dur);

    for (size_t i = 0; i < excerpt->steps.n; i++)
        give_percentages(&excerpt->outline.steps.v[i], &c->times[i]);
}

struct excerpt excerpt_finish(struct cutting *c)
{
    for (size_t i = 0; i < c->excerpt.steps.n; i++) {
        c->excerpt.steps.v[i].lacks_kernels = c->work_sieves[i].has_dropped;
        give_percentages(&c->excerpt.steps.v[i], &c->times[i]);
    }

    size_t spans = c->excerpt.work.n + c->excerpt.host.n + c->excerpt.tasks.n;
    if (c->limits->outline && spans > 2 * c->limits->outline)
        make_outline(c);

    struct excerpt excerpt = c->excerpt;
    xfree(c->work_sieves);
    xfree(c->host_sieves);
    xfree(c->task_sieves);
    xfree(c->times);
    vec_free(&c->slowest_first);
    xfree(c);
    return excerpt;
}

struct excerpt excerpt_of(const struct rank *rank, const struct excerpt_limits *limits)
{
    struct cutting *c = excerpt_begin(rank, limits);
    struct device_time time = {0};
    vec_reserve(&c->excerpt.work, MIN(rank->work.n, limits->work));
    vec_reserve(&c->excerpt.host, MIN(rank->host.n, limits->host));

    device_time_advance(&time, rank);
    excerpt_add(c, &time);
    device_time_free(&time);
    return excerpt_finish(c);
}

void excerpt_free(struct excerpt *excerpt)
{
    vec_free(&excerpt->steps);
    vec_free(&excerpt->work);
    vec_free(&excerpt->host);
    vec_free(&excerpt->tasks);
    vec_free(&excerpt->outline.steps);
}

void thin_samples(sample_list *samples, size_t max_count)
{
    if (samples->n <= max_count)
        return;

    /* Each run of samples leaves three: its minimum, its maximum, and its last, which holds until the next.
     */
    size_t run = samples->n / MAX(max_count / 3, 1U) + 1, kept = 0;
    struct sample *all = samples->v;

    for (size_t first = 0; first < samples->n; first += run) {
        size_t last = MIN(first + run, samples->n) - 1, low = first, high = first;
        for (size_t i = first; i <= last; i++) {
            if (all[i].value < all[low].value)
                low = i;
            if (all[i].value > all[high].value)
                high = i;
        }

        for (size_t i = first; i <= last; i++)
            if (i == low || i == high || i == last)
                all[kept++] = all[i];
    }
    samples->n = kept;
}
