#include "analysis/excerpt.h"

#include "analysis/idle.h"
#include "base/sort.h"

const struct excerpt_limits stored_excerpt_limits = {
    .steps = 100, .work = 6000, .host = 6000, .tasks = 1500, .communication = 4000};

enum {
    /* So many of the slowest steps are held whatever they cost. Each may take a part of a budget, and one
     * more part is spread over all steps. */
    DETAILED_STEPS = 3,

    /* Spans are counted by classes of length, which saves sorting them: eight classes to each doubling. */
    CLASS_BITS = 3,
    LENGTH_CLASSES = 64 << CLASS_BITS,
};

/* Picks the longest spans of one sort in one step. */
struct sieve {
    size_t by_class[LENGTH_CLASSES];
    size_t count, allowed;
    size_t last_class, room_in_last_class;
};

/* An excerpt in the making. */
struct cutting {
    struct excerpt excerpt;
    const struct rank *rank;
    id_vec slowest_first;  /* places among the excerpt's steps */
    struct interval reach; /* from the start of the rank's first step to the end of its last */
    size_t last_place;     /* that step_of found */
    struct sieve *sieves;  /* one for each of the excerpt's steps */
};

struct candidate {
    const struct rank_step *step;
    size_t communication;
};

SORT_DEFINE(sort_slowest_first, struct candidate, a->step->wall > b->step->wall)
SORT_DEFINE(sort_in_time, struct candidate, a->step->ts < b->step->ts)
SORT_DEFINE_WITH(sort_places_slowest_first, uint32_t, struct excerpt_step,
                 context[*a].time.end - context[*a].time.start >
                     context[*b].time.end - context[*b].time.start)

static size_t operations_before(const struct rank *rank, int64_t time)
{
    size_t place;
    FIRST_WHERE(place, rank->comm_ops.n, rank->comm_ops.v[place].ts >= time);
    return place;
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
    for (; count < LEAST(steps.n, limits->steps); count++) {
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

static struct interval extent_of_host(const struct rank *rank)
{
    struct interval all = {INT64_MAX, INT64_MIN};
    vec_each (span, &rank->host) {
        all.start = LEAST(all.start, span->ts);
        all.end = MOST(all.end, span->ts + span->dur);
    }
    return all;
}

/* The place of the first held step that the span reaches into, or NO_ID. What comes before the rank's first
 * step goes with that, since the host runs ahead of the device; what comes after its last step, with that. */
static uint32_t step_of(struct cutting *c, int64_t ts, int64_t dur)
{
    const struct excerpt_step *steps = c->excerpt.steps.v;
    int64_t start = LEAST(MOST(ts, c->reach.start), c->reach.end - 1);

    /* Spans mostly come in order, so the last answer mostly holds. */
    size_t place = c->last_place, count = c->excerpt.steps.n;
    if ((place && steps[place - 1].time.end > start) || (place < count && steps[place].time.end <= start))
        FIRST_WHERE(place, count, steps[place].time.end > start);
    c->last_place = place;

    if (place == count || MOST(ts + dur - 1, start) < steps[place].time.start)
        return NO_ID;
    return (uint32_t)place;
}

static size_t length_class(int64_t dur)
{
    if (dur < 1 << CLASS_BITS)
        return (size_t)MOST(dur, 0);

    int shift = 63 - __builtin_clzll((uint64_t)dur) - CLASS_BITS;
    return ((size_t)shift << CLASS_BITS) + (size_t)(dur >> shift);
}

static void clear_sieves(struct cutting *c)
{
    memset(c->sieves, 0, c->excerpt.steps.n * sizeof *c->sieves);
}

static void count_span(struct cutting *c, int64_t ts, int64_t dur)
{
    uint32_t step = step_of(c, ts, dur);
    if (step == NO_ID)
        return;

    c->sieves[step].by_class[length_class(dur)]++;
    c->sieves[step].count++;
}

/* Gives each step, the slowest first, up to `each` more spans out of the budget. */
static void allow_more(struct cutting *c, size_t each, size_t *budget)
{
    vec_each (place, &c->slowest_first) {
        struct sieve *sieve = &c->sieves[*place];
        size_t more = LEAST(LEAST(each, *budget), sieve->count - sieve->allowed);
        sieve->allowed += more;
        *budget -= more;
    }
}

static void share_budget(struct cutting *c, size_t budget)
{
    size_t part = budget / (DETAILED_STEPS + 1);
    allow_more(c, part / c->excerpt.steps.n, &budget);
    allow_more(c, part, &budget);
    allow_more(c, budget, &budget);

    for (struct sieve *sieve = c->sieves; sieve < c->sieves + c->excerpt.steps.n; sieve++) {
        size_t room = sieve->allowed, last = LENGTH_CLASSES - 1;
        for (; last && sieve->by_class[last] <= room; last--)
            room -= sieve->by_class[last];
        sieve->last_class = last;
        sieve->room_in_last_class = room;
    }
}

/* Whether the span is held. One that is too short is counted in its step. */
static bool sift(struct cutting *c, int64_t ts, int64_t dur)
{
    uint32_t place = step_of(c, ts, dur);
    if (place == NO_ID)
        return false;

    struct sieve *sieve = &c->sieves[place];
    size_t class = length_class(dur);
    if (class > sieve->last_class)
        return true;
    if (class == sieve->last_class && sieve->room_in_last_class) {
        sieve->room_in_last_class--;
        return true;
    }

    struct excerpt_step *step = &c->excerpt.steps.v[place];
    step->left_out++;
    step->longest_left_out = MOST(step->longest_left_out, dur);
    return false;
}

static void add_work(struct cutting *c, const struct excerpt_limits *limits)
{
    clear_sieves(c);
    vec_each (work, &c->rank->work)
        if (work->kind != KIND_COMM || !limits->communication)
            count_span(c, work->ts, work->dur);
    share_budget(c, limits->work);

    vec_each (work, &c->rank->work) {
        bool exempt = work->kind == KIND_COMM && limits->communication;
        if (exempt ? step_of(c, work->ts, 0) != NO_ID : sift(c, work->ts, work->dur))
            vec_push(&c->excerpt.work, work);
    }
}

static void add_host(struct cutting *c, size_t budget)
{
    clear_sieves(c);
    vec_each (span, &c->rank->host)
        count_span(c, span->ts, span->dur);
    share_budget(c, budget);

    vec_each (span, &c->rank->host)
        if (sift(c, span->ts, span->dur))
            vec_push(&c->excerpt.host, span);
}

static void add_tasks(struct cutting *c, size_t budget)
{
    clear_sieves(c);
    vec_each (task, &c->rank->tasks)
        count_span(c, task->ts, task->dur);
    share_budget(c, budget);

    vec_each (task, &c->rank->tasks)
        if (sift(c, task->ts, task->dur))
            vec_push(&c->excerpt.tasks, task);
}

static void measure_slices(const cover *covered, struct interval time, uint8_t percentages[EXCERPT_SLICES])
{
    double length = (double)(time.end - time.start) / EXCERPT_SLICES;

    for (int i = 0; i < EXCERPT_SLICES; i++) {
        struct interval slice = {time.start + round_to_int(i * length),
                                 time.start + round_to_int((i + 1) * length)};
        double share = (double)cover_within(covered, slice) / (double)MOST(slice.end - slice.start, 1);
        percentages[i] = (uint8_t)round_to_int(100 * share);
    }
}

/* Call it while only work has been left out. */
static void sum_up_thinned_steps(struct cutting *c)
{
    if (c->excerpt.work.n == c->rank->work.n)
        return;

    struct device_time time = device_time_of(c->rank);
    vec_each (step, &c->excerpt.steps) {
        step->lacks_kernels = step->left_out > 0;
        if (step->lacks_kernels) {
            measure_slices(&time.computing, step->time, step->computing);
            measure_slices(&time.busy, step->time, step->busy);
        }
    }
    device_time_free(&time);
}

struct excerpt excerpt_of(const struct rank *rank, const struct excerpt_limits *limits)
{
    struct cutting c = {.rank = rank};

    /* Steps from marks have a length, but no place on a timeline. */
    if (rank->steps.n && rank->steps.v->ts != NONE) {
        c.reach = (struct interval){rank->steps.v->ts, step_end(vec_last(&rank->steps))};
        choose_steps(&c, limits);
    } else if (rank->host.n) {
        c.reach = extent_of_host(rank);
        c.reach.end = MOST(c.reach.end, c.reach.start + 1);
        vec_push(&c.excerpt.steps, (struct excerpt_step){.number = NONE, .time = c.reach});
    }
    if (!c.excerpt.steps.n)
        return c.excerpt;

    for (uint32_t i = 0; i < c.excerpt.steps.n; i++)
        vec_push(&c.slowest_first, i);
    sort_places_slowest_first(c.slowest_first.v, c.slowest_first.n, c.excerpt.steps.v);
    c.sieves = xcalloc(c.excerpt.steps.n, sizeof *c.sieves);

    add_work(&c, limits);
    sum_up_thinned_steps(&c);
    add_host(&c, limits->host);
    add_tasks(&c, limits->tasks);

    xfree(c.sieves);
    vec_free(&c.slowest_first);
    return c.excerpt;
}

void excerpt_free(struct excerpt *excerpt)
{
    vec_free(&excerpt->steps);
    vec_free(&excerpt->work);
    vec_free(&excerpt->host);
    vec_free(&excerpt->tasks);
}

void thin_samples(sample_list *samples, size_t most)
{
    if (samples->n <= most)
        return;

    /* Each run of samples leaves three: its least, its greatest, and its last, which holds until the next. */
    size_t run = samples->n / MOST(most / 3, 1U) + 1, kept = 0;
    struct sample *all = samples->v;

    for (size_t first = 0; first < samples->n; first += run) {
        size_t last = LEAST(first + run, samples->n) - 1, low = first, high = first;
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
