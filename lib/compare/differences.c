/* Chooses the differences that are worth a line, alone or summed by class or operator. */
#include <math.h>

#include "base/sort.h"
#include "compare/stretch.h"

/* A longer list would not be read. */
enum { MAX_DIFFERENCES = 20 };

/* What a difference must reach to be named. */
struct bar {
    double of_step;   /* as a share of the step */
    double of_change; /* as a share of the change of the step */
    double of_itself; /* as a share of the work's shorter time */
    double errors;    /* in standard errors */
};

/* Where the step has changed, the question is only what did it. Where it has not, a line is a claim of its
 * own, and operators on a busy host differ by a fifth from run to run. */
static const struct bar bar_if_changed = {0.002, 0.02, 0.03, 3}, bar_if_same = {0.01, 0, 0.3, 5};

/* The least noise of a work from step to step; and what is assumed where one step cannot show any. */
#define MIN_NOISE 0.01
#define UNSEEN_NOISE 0.05
/* So much of a growth must be left without the work's worst step, or it is a stall. */
#define LASTING_SHARE (1.0 / 3)
/* A class or an operator has changed as a whole if at least so many of its works grew by the same share as
 * all of it, within this factor. */
enum { MIN_MOVING_TOGETHER = 3 };
#define TOGETHER_FACTOR 2.0
/* Work that only came onto the path is named if all else leaves this share of the change open. */
#define OPEN_SHARE 0.5

struct comparer {
    struct comparison *c;
    struct bar bar;
    double smallest; /* difference worth a line */

    VEC(struct difference) idle;  /* is named only for what the work leaves open */
    VEC(struct difference) moved; /* the same */
};

/* A fault that strikes now and then is noise in its own run, so the calmer of the two is the measure; but
 * where the step has not changed, only for work that has doubled. */
static double standard_error(const struct comparer *k, const struct stretch *s)
{
    double counts[RUN_COUNT], spreads[RUN_COUNT], shorter = fmin(s->time[RUN_BEFORE], s->time[RUN_AFTER]);
    for (enum run run = 0; run < RUN_COUNT; run++) {
        counts[run] = (double)k->c->runs[run]->steps.n;
        spreads[run] = fmax(s->spread[run], (counts[run] > 1 ? MIN_NOISE : UNSEEN_NOISE) * shorter);
    }

    double spread = fmin(spreads[RUN_BEFORE], spreads[RUN_AFTER]);
    if (k->c->change == STEP_SAME && fabs(growth_of(s)) < shorter)
        spread = fmax(spreads[RUN_BEFORE], spreads[RUN_AFTER]);
    return spread * sqrt(1 / counts[RUN_BEFORE] + 1 / counts[RUN_AFTER]);
}

/* Whether the work is longer in `run`, by enough for a line. */
static bool is_large(const struct comparer *k, const struct stretch *s, enum run run)
{
    double shorter = s->time[other_run(run)], growth = s->time[run] - shorter;
    return growth >= k->smallest && growth >= k->bar.of_itself * shorter;
}

/* Whether that is the doing of one step. */
static bool is_stall(const struct comparer *k, const struct stretch *s, const struct tally *tally,
                     enum run run)
{
    double steps = (double)k->c->runs[run]->steps.n, growth = s->time[run] - s->time[other_run(run)];
    return steps > 2 && growth - tally->surge / (steps - 1) < LASTING_SHARE * growth;
}

static bool is_beyond_noise(const struct comparer *k, const struct stretch *s, const struct difference *d)
{
    if (d->reason == REASON_NEW || d->reason == REASON_GONE)
        return true;
    return fabs(growth_of(s)) >= k->bar.errors * standard_error(k, s);
}

/* Keeps what the slower run's path has of a work that was not named: its small growth, and how much of it
 * came onto the path. */
static void keep_unnamed(struct comparer *k, const struct measured_work *work)
{
    enum run slower = k->c->change == STEP_FASTER ? RUN_BEFORE : RUN_AFTER, faster = other_run(slower);
    const struct stretch *s = &work->stretches[slower];
    if (!s->on_path)
        return;

    struct difference d = difference_of(work, s);
    k->c->scattered[d.cost] += growth_of(s);

    d.time[slower] = d.time[faster];
    d.time[faster] = round_to_int(work->tallies[faster].all.path);
    d.reason = slower == RUN_AFTER ? REASON_LESS_OVERLAP : REASON_MORE_OVERLAP;
    if (d.cost != COST_IDLE && (double)(d.time[slower] - d.time[faster]) >= k->smallest)
        vec_push(&k->moved, d);
}

enum outcome { UNNAMED, STALL, NAMED };

/* Takes `d` as a difference if the stretch is longer in `run`, by enough and for more than one step. */
static enum outcome name_growth(struct comparer *k, const struct measured_work *work, const struct stretch *s,
                                enum run run, struct difference d)
{
    if (is_stall(k, s, &work->tallies[run], run)) {
        if (llabs(delta_of(d.time)) > llabs(delta_of(k->c->stalls[run].time)))
            k->c->stalls[run] = d;
        return STALL;
    }
    if (!is_beyond_noise(k, s, &d))
        return UNNAMED;

    if (d.cost != COST_IDLE)
        find_ranks(k->c, work, run, &d);

    /* Sums know the host only by the idle time of its device, and versions blame other lines for that. */
    if (d.cost == COST_IDLE || (d.cost == COST_HOST && k->c->basis == BASIS_SUMS))
        vec_push(&k->idle, d);
    else
        vec_push(&k->c->differences, d);
    return NAMED;
}

/* Work can be longer on one rank and shorter on another, and then it makes two differences. */
static enum outcome name_alone(struct comparer *k, const struct measured_work *work)
{
    enum outcome outcome = UNNAMED;
    for (enum run run = 0; run < RUN_COUNT; run++) {
        const struct stretch *s = &work->stretches[run];
        if (!is_large(k, s, run))
            continue;

        enum outcome own = name_growth(k, work, s, run, difference_of(work, s));
        outcome = MAX(outcome, own);
    }
    return outcome;
}

/* The work of one class, or of one operator where it has no class. */
typedef VEC(struct measured_work) family;

/* The stretch on the path of the run in which the work is longer. */
static const struct stretch *longer_stretch(const struct measured_work *work)
{
    bool grew = work->tallies[RUN_AFTER].typical.time > work->tallies[RUN_BEFORE].typical.time;
    return &work->stretches[grew ? RUN_AFTER : RUN_BEFORE];
}

/* Names the sum of some works of a family, if that is large enough. */
static bool name_together(struct comparer *k, const family *works, bool is_remainder)
{
    struct matched_work all = {0};
    struct stretch s = {0};
    vec_each (work, works) {
        stretch_add(&s, longer_stretch(work));
        for (enum run run = 0; run < RUN_COUNT; run++)
            vec_each (member, &work->group->in[run])
                vec_push(&all.in[run], *member);
    }

    enum run run = growth_of(&s) > 0 ? RUN_AFTER : RUN_BEFORE;
    bool named = false;
    if (works->n > 1 && is_large(k, &s, run)) {
        struct measured_work sum = measure_work(k->c, &all);
        struct difference d = difference_of(&sum, &s);
        d.is_remainder = is_remainder;
        if (d.sites > 1)
            d.site = 0;
        named = name_growth(k, &sum, &s, run, d) == NAMED;
        measured_work_free(&sum);
    }
    matched_work_free(&all);
    return named;
}

/* From -1 for work that is gone to 1 for work that is new. */
static double relative_growth(const struct stretch *s)
{
    return growth_of(s) / (s->time[RUN_BEFORE] + s->time[RUN_AFTER]);
}

static bool moves_with(const struct measured_work *work, const struct stretch *whole)
{
    double ratio = relative_growth(longer_stretch(work)) / relative_growth(whole);
    return ratio >= 1 / TOGETHER_FACTOR && ratio <= TOGETHER_FACTOR;
}

/* A work is named alone if it is large enough, unless it only changed as its whole family did. The others are
 * summed, since many small changes are one large change. */
static void compare_family(struct comparer *k, const family *works)
{
    struct stretch whole = {0};
    size_t moving = 0;
    vec_each (work, works)
        stretch_add(&whole, longer_stretch(work));
    vec_each (work, works)
        moving += moves_with(work, &whole);

    family left = {0};
    bool some_named = false;
    vec_each (work, works) {
        bool with_family = moving >= MIN_MOVING_TOGETHER && moves_with(work, &whole);
        enum outcome outcome = with_family ? UNNAMED : name_alone(k, work);
        some_named |= outcome == NAMED;
        if (outcome == UNNAMED && longer_stretch(work)->on_path)
            vec_push(&left, *work);
        else if (outcome != NAMED)
            keep_unnamed(k, work);
    }

    if (!name_together(k, &left, some_named)) {
        vec_each (work, &left)
            if (name_alone(k, work) != NAMED)
                keep_unnamed(k, work);
    }
    vec_free(&left);
}

/* The others wait for a rank that one run does not show: inside their communication, or idle. */
static bool may_hold_missing_rank(const struct comparison *c, const struct run_work *work)
{
    return leaves_out_ranks(c) && (work->cost == COST_COMM || work->cost == COST_IDLE);
}

static void compare_families(struct comparer *k, const struct work_match *match)
{
    MAP(family) families = {0};
    vec_each (group, &match->groups) {
        const struct run_work *work = main_work(group);
        if (may_hold_missing_rank(k->c, work))
            continue;

        uint32_t op = work->work_class == CLASS_NONE ? work->op : 0;
        int64_t alone = work->work_class == CLASS_NONE && !op ? group - match->groups.v : NONE;
        family *works = map_at(&families, KEY(work->cost, work->work_class, op, alone));
        vec_push(works, measure_work(k->c, group));
    }

    vec_each (works, &families) {
        compare_family(k, works);
        vec_each (work, works)
            measured_work_free(work);
        vec_free(works);
    }
    map_free(&families);
}

SORT_DEFINE(sort_largest_first, struct difference, llabs(delta_of(a->time)) > llabs(delta_of(b->time)))

/* The part of the change that no work's own time explains. */
static double open_change(const struct comparison *c)
{
    double open = (double)delta_of(c->step);
    vec_each (d, &c->differences)
        open -= (double)delta_of(d->time);
    for (enum cost cost = 0; cost < COST_COUNT; cost++)
        open -= c->scattered[cost];
    return open;
}

/* Names a difference that may only be the trace of a path that has moved, for no more than is open. If
 * so, it takes over its `ranks`. */
static void name_for_open_change(struct comparer *k, struct difference *d)
{
    double delta = (double)delta_of(d->time), open = open_change(k->c);
    double size = fmin(fabs(delta), fabs(open));
    if (delta * open <= 0 || size < k->smallest)
        return;

    enum run longer = delta > 0 ? RUN_AFTER : RUN_BEFORE;
    d->time[longer] = d->time[other_run(longer)] + round_to_int(size);
    vec_push(&k->c->differences, *d);
    d->ranks = (int_vec){0};
}

static void name_what_moved(struct comparer *k)
{
    struct comparison *c = k->c;
    if (c->change == STEP_SAME)
        return;

    sort_largest_first(k->idle.v, k->idle.n);
    vec_each (d, &k->idle)
        name_for_open_change(k, d);

    if (c->basis != BASIS_PATH || !(open_change(c) / (double)delta_of(c->step) >= OPEN_SHARE))
        return;
    sort_largest_first(k->moved.v, k->moved.n);
    vec_each (d, &k->moved)
        name_for_open_change(k, d);
}

static void keep_largest(struct comparison *c)
{
    sort_largest_first(c->differences.v, c->differences.n);
    for (; c->differences.n > MAX_DIFFERENCES; c->differences.n--) {
        struct difference *d = vec_last(&c->differences);
        c->scattered[d->cost] += (double)delta_of(d->time);
        vec_free(&d->ranks);
    }
}

void find_differences(struct comparison *c, const struct work_match *match)
{
    struct comparer k = {c, .bar = c->change == STEP_SAME ? bar_if_same : bar_if_changed};
    double step = (double)MIN(c->step[RUN_BEFORE], c->step[RUN_AFTER]);
    double change = fabs((double)delta_of(c->median));
    k.smallest = fmax(fmax(k.bar.of_step * step, k.bar.of_change * change), 1);

    compare_families(&k, match);
    name_what_moved(&k);
    keep_largest(c);

    vec_each (d, &k.idle)
        vec_free(&d->ranks);
    vec_free(&k.idle);
    vec_free(&k.moved);
}
