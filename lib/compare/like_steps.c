#include "compare/like_steps.h"

#include <math.h>

#include "base/sort.h"
#include "ranking/ranking.h"

/* Batches this close take the same time, within the smallest change that is reported. */
#define NEAR_BATCH 0.01
/* A time is about linear in the tokens between two counts that are at most this factor apart. */
#define MAX_TOKEN_GAP 1.5
/* The mix is the same if it moves no phase's time by more than this share of the mean step. */
#define SAME_MIX 0.01

/* The earlier run's steps with one batch. */
struct point {
    struct run_batch batch;
    double time;  /* of all of them */
    double count; /* of steps */
    bool used;
};

/* Of one phase, in the order of is_smaller. */
typedef VEC(struct point) point_list;

static bool is_smaller(const struct run_batch *a, const struct run_batch *b)
{
    if (a->by_tokens != b->by_tokens)
        return b->by_tokens;
    return a->size < b->size;
}

SORT_DEFINE(sort_points, struct point, is_smaller(&a->batch, &b->batch))

static point_list points_of(const struct digest *run, const double_vec *lengths, enum phase phase)
{
    MAP(struct point) points = {0};
    vec_each (batch, &run->batches) {
        if (batch->phase != phase || !batch->size)
            continue;

        struct point *point = map_at(&points, KEY(batch->by_tokens, batch->size));
        point->batch = *batch;
        point->time += lengths->v[batch - run->batches.v];
        point->count++;
    }

    sort_points(points.v, points.n);
    intern_free(&points.keys);
    return (point_list){points.v, points.n, points.cap};
}

/* The index of the first point that is not smaller. */
static size_t find_point(const point_list *points, const struct run_batch *batch)
{
    size_t low = 0, high = points->n;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (is_smaller(&points->v[middle].batch, batch))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NULL if there is none, or if it counts its batch in another unit. */
static struct point *point_at(point_list *points, size_t index, const struct run_batch *batch)
{
    if (index >= points->n || points->v[index].batch.by_tokens != batch->by_tokens)
        return NULL;
    return &points->v[index];
}

static bool is_near(const struct point *point, const struct run_batch *batch)
{
    return point && fabs((double)(point->batch.size - batch->size)) <= NEAR_BATCH * (double)batch->size;
}

static double use_point(struct point *point)
{
    point->used = true;
    return point->time / point->count;
}

/* What the earlier run needed for such a batch; NAN if it had none like it. Counts of tokens rarely repeat,
 * so they are interpolated. Requests are not, since graphs pad them, and the time rises in stairs. */
static double earlier_time(point_list *points, const struct run_batch *batch)
{
    size_t index = find_point(points, batch);
    struct point *above = point_at(points, index, batch);
    struct point *below = index ? point_at(points, index - 1, batch) : NULL;
    if (is_near(above, batch))
        return use_point(above);
    if (is_near(below, batch))
        return use_point(below);
    if (!batch->by_tokens || !above || !below)
        return NAN;

    double low = (double)below->batch.size, high = (double)above->batch.size;
    if (high > MAX_TOKEN_GAP * low)
        return NAN;
    double weight = ((double)batch->size - low) / (high - low);
    return (1 - weight) * use_point(below) + weight * use_point(above);
}

/* The earlier steps that stood for later ones, each as a multiple of the mean of its batch. A batch's only
 * step gives exactly 1, which looks like a run without noise, so few of those are taken: one for two later
 * steps. */
static double_vec earlier_ratios(const struct digest *run, const double_vec *lengths,
                                 const struct phase_change *p, const point_list *points)
{
    double_vec ratios = {0};
    size_t lone_steps = 0;

    vec_each (batch, &run->batches) {
        if (batch->phase != p->phase || !batch->size)
            continue;

        const struct point *point = &points->v[find_point(points, batch)];
        if (!point->used || !(point->time > 0))
            continue;
        if (point->count > 1 || ++lone_steps <= (p->matched + 1) / 2)
            vec_push(&ratios, lengths->v[batch - run->batches.v] * point->count / point->time);
    }
    return ratios;
}

/* Later steps that are held against one earlier step share its error, so many of them prove no more than a
 * few. This keeps about twice `count`, at random, since every n-th could miss a cost that comes in a pattern.
 */
static void thin_out(double_vec *values, size_t count)
{
    if (values->n <= 2 * count)
        return;

    size_t kept = 1;
    for (size_t i = 1; i < values->n; i++)
        if (hash_bytes(KEY((int64_t)i)) % values->n < 2 * count)
            values->v[kept++] = values->v[i];
    values->n = kept;
}

static enum step_change change_of_phase(const struct phase_change *p, double_vec ratios[RUN_COUNT])
{
    /* A few steps that happen to have a match cannot speak for many that have none. */
    if (!p->matched || (p->matched < ENOUGH_VALUES && p->matched < p->steps[RUN_AFTER]))
        return STEP_UNKNOWN;

    thin_out(&ratios[RUN_AFTER], ratios[RUN_BEFORE].n);
    enum step_change change = change_of_steps(&ratios[RUN_BEFORE], &ratios[RUN_AFTER]);

    /* The test gives each step one vote; the time must have moved the same way. */
    return change == direction_of(p->like[RUN_BEFORE], p->like[RUN_AFTER]) ? change : STEP_SAME;
}

static void measure_mix(struct phase_change *p, enum run run, const struct digest *digest,
                        const double_vec *lengths)
{
    double sizes = 0;
    vec_each (batch, &digest->batches) {
        if (batch->phase != p->phase)
            continue;

        p->steps[run]++;
        p->total[run] += lengths->v[batch - digest->batches.v];
        sizes += (double)batch->size;
    }
    p->batch[run] = sizes > 0 ? sizes / (double)p->steps[run] : NAN;
}

static struct phase_change compare_phase(const struct comparison *c,
                                         const double_vec *const lengths[RUN_COUNT], enum phase phase)
{
    const struct digest *before = c->runs[RUN_BEFORE], *after = c->runs[RUN_AFTER];
    struct phase_change p = {.phase = phase};
    for (enum run run = 0; run < RUN_COUNT; run++)
        measure_mix(&p, run, c->runs[run], lengths[run]);

    point_list points = points_of(before, lengths[RUN_BEFORE], phase);
    double_vec ratios[RUN_COUNT] = {0};
    vec_each (batch, &after->batches) {
        double earlier = batch->phase == phase && batch->size ? earlier_time(&points, batch) : NAN;
        if (!(earlier > 0))
            continue;

        double length = lengths[RUN_AFTER]->v[batch - after->batches.v];
        p.matched++;
        p.like[RUN_BEFORE] += earlier;
        p.like[RUN_AFTER] += length;
        vec_push(&ratios[RUN_AFTER], length / earlier);
    }

    ratios[RUN_BEFORE] = earlier_ratios(before, lengths[RUN_BEFORE], &p, &points);
    p.change = change_of_phase(&p, ratios);

    vec_free(&ratios[RUN_BEFORE]);
    vec_free(&ratios[RUN_AFTER]);
    vec_free(&points);
    return p;
}

/* The mean step, over the later run's steps in the phases that could be judged. A change of one phase is a
 * change of the run; if phases go both ways, their sum decides. */
static void sum_phases(struct comparison *c)
{
    double time[RUN_COUNT] = {0}, steps = 0, changed = 0;
    vec_each (p, &c->phases) {
        if (p->change == STEP_UNKNOWN)
            continue;

        steps += (double)p->matched;
        for (enum run run = 0; run < RUN_COUNT; run++)
            time[run] += p->like[run];
        if (p->change != STEP_SAME)
            changed += p->like[RUN_AFTER] - p->like[RUN_BEFORE];
    }

    c->change = STEP_UNKNOWN;
    if (steps == 0)
        return;

    c->change = STEP_SAME;
    if (changed != 0)
        c->change = changed > 0 ? STEP_SLOWER : STEP_FASTER;
    for (enum run run = 0; run < RUN_COUNT; run++)
        c->step[run] = c->median[run] = round_to_int(time[run] / steps);
}

static bool has_same_mix(const struct comparison *c)
{
    double before = (double)c->runs[RUN_BEFORE]->steps.n, after = (double)c->runs[RUN_AFTER]->steps.n;
    double limit = SAME_MIX * (double)c->step[RUN_BEFORE];

    vec_each (p, &c->phases) {
        double moved = p->like[RUN_BEFORE] / after - p->total[RUN_BEFORE] / before;
        double unmatched = (p->total[RUN_AFTER] - p->like[RUN_AFTER]) / after;
        if (fabs(moved) > limit || unmatched > limit)
            return false;
    }
    return true;
}

void compare_like_steps(struct comparison *c, const double_vec *const lengths[RUN_COUNT])
{
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        struct phase_change p = compare_phase(c, lengths, phase);
        if (p.steps[RUN_BEFORE] || p.steps[RUN_AFTER])
            vec_push(&c->phases, p);
    }

    sum_phases(c);
    c->same_mix = c->change != STEP_UNKNOWN && has_same_mix(c);
}
