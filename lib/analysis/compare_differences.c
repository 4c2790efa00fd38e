/* The two critical paths are not subtracted, since a path moves: from one healthy rank to the next, or from
 * the device to a host that has become a little too slow. Instead, the stretch of one run's path that a work
 * holds is timed again with that work's length in the other run. */
#include <math.h>

#include "analysis/compare_match.h"
#include "base/sort.h"

/* A longer list would not be read. */
enum { MOST_DIFFERENCES = 20 };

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
#define LEAST_NOISE 0.01
#define UNSEEN_NOISE 0.05
/* So much of a growth must be left without the work's worst step, or it is a stall. */
#define LASTING_SHARE (1.0 / 3)
/* Calls or shapes are the reason if they explain this share of the growth, as a logarithm. Shapes need less,
 * since they are known only for the mean step, while the path picks the steps with the large ones. */
#define CALLS_SHARE (1.0 / 3)
#define SHAPES_SHARE 0.15
/* A rank has changed if it did so by this share of the most that one did; the others have not, if they did by
 * less than that share of these. */
#define CHANGED_RANK_SHARE 0.4
#define UNCHANGED_RANK_SHARE 0.25
/* Work that only came onto the path is named if all else leaves this share of the change open. */
#define OPEN_SHARE 0.5

/* A group of like work in one run. */
struct tally {
    MAP(struct rank_work) ranks;
    struct rank_work all;     /* their sum */
    struct rank_work typical; /* a rank that the path goes through */
    double surge;
    bool counted;
};

/* One run's stretch of the path, and what that takes in the other run. */
struct stretch {
    double time[RUN_COUNT], spread[RUN_COUNT], calls[RUN_COUNT], volume[RUN_COUNT];
    double exposure;
};

struct comparer {
    struct comparison *c;
    const struct work_match *match;
    bool same_ranks;
    struct bar bar;
    double smallest; /* difference worth a line */

    VEC(struct difference) idle;  /* is named only for what the work leaves open */
    VEC(struct difference) moved; /* the same */
};

static void add_part(struct tally *tally, const struct rank_work *part)
{
    struct rank_work *sum = map_at(&tally->ranks, KEY(part->rank));
    double exposed = sum->exposure * sum->time + part->exposure * part->time;
    double spread = hypot(sum->spread, part->spread);

    rank_work_add(sum, part, 1);
    sum->rank = part->rank;
    sum->spread = spread;
    sum->exposure = sum->time > 0 ? exposed / sum->time : 0;
}

/* The caller frees its `ranks`. */
static struct tally tally_of(const struct like_work *group, enum run run)
{
    struct tally tally = {.counted = true};
    vec_each (work, &group->in[run]) {
        tally.surge = fmax(tally.surge, (*work)->surge);
        tally.counted &= (*work)->counted;
        vec_each (part, &(*work)->ranks)
            add_part(&tally, part);
    }

    vec_each (part, &tally.ranks)
        rank_work_add(&tally.all, part, 1);

    vec_each (part, &tally.ranks) {
        double weight = 1 / (double)tally.ranks.n;
        if (tally.all.exposure > 0)
            weight = part->exposure / tally.all.exposure;
        rank_work_add(&tally.typical, part, weight);
    }
    return tally;
}

/* What stands for a rank in the other run. */
static struct rank_work counterpart(const struct comparer *k, const struct tally *other, int64_t rank)
{
    if (!k->same_ranks)
        return other->typical;

    const struct rank_work *part = map_find(&other->ranks, KEY(rank));
    return part ? *part : (struct rank_work){rank};
}

/* The path picks whichever rank is slow in a step, so it holds more than those ranks' mean times. */
static double picked_excess(const struct tally *tally)
{
    return tally->all.path - tally->all.exposure * tally->typical.time;
}

static struct stretch stretch_of(const struct comparer *k, const struct tally tallies[RUN_COUNT],
                                 enum run run)
{
    const struct tally *own = &tallies[run], *other = &tallies[other_run(run)];
    struct rank_work sums[RUN_COUNT] = {{0}};
    vec_each (part, &own->ranks) {
        struct rank_work like = counterpart(k, other, part->rank);
        rank_work_add(&sums[run], part, part->exposure);
        rank_work_add(&sums[other_run(run)], &like, part->exposure);
    }

    struct stretch s = {.exposure = own->all.exposure};
    for (enum run i = 0; i < RUN_COUNT; i++) {
        s.spread[i] = sums[i].spread;
        s.calls[i] = sums[i].calls;
        s.volume[i] = sums[i].volume;
    }

    double retimed = sums[other_run(run)].time;
    if (retimed > 0 && other->all.exposure > 0)
        retimed += picked_excess(other) * fmin(own->all.exposure / other->all.exposure, 1);
    s.time[run] = own->all.path;
    s.time[other_run(run)] = fmax(retimed, 0);
    return s;
}

/* A fault that strikes now and then is noise in its own run, so the calmer of the two is the measure; but
 * where the step has not changed, only for work that has doubled. */
static double standard_error(const struct comparer *k, const struct stretch *s)
{
    double counts[RUN_COUNT], spreads[RUN_COUNT], shorter = fmin(s->time[RUN_BEFORE], s->time[RUN_AFTER]);
    for (enum run run = 0; run < RUN_COUNT; run++) {
        counts[run] = (double)k->c->runs[run]->steps.n;
        spreads[run] = fmax(s->spread[run], (counts[run] > 1 ? LEAST_NOISE : UNSEEN_NOISE) * shorter);
    }

    double spread = fmin(spreads[RUN_BEFORE], spreads[RUN_AFTER]);
    if (k->c->change == STEP_SAME && fabs(s->time[RUN_AFTER] - s->time[RUN_BEFORE]) < shorter)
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
    return fabs(s->time[RUN_AFTER] - s->time[RUN_BEFORE]) >= k->bar.errors * standard_error(k, s);
}

/* The share of the change in time that a change in another measure would explain. */
static double explained_share(const struct stretch *s, double before, double after)
{
    if (!(before > 0 && after > 0))
        return 0;
    return log(after / before) / log(s->time[RUN_AFTER] / s->time[RUN_BEFORE]);
}

static enum reason reason_of(const struct stretch *s, const struct difference *d, bool counted)
{
    bool grew = s->time[RUN_AFTER] > s->time[RUN_BEFORE];
    if (d->cost != COST_IDLE && s->time[RUN_BEFORE] == 0)
        return REASON_NEW;
    if (d->cost != COST_IDLE && s->time[RUN_AFTER] == 0)
        return REASON_GONE;

    /* The stretches of an operator on the host go with its calls. Those of a line go with what it calls. */
    if ((counted || d->op) && explained_share(s, s->calls[RUN_BEFORE], s->calls[RUN_AFTER]) >= CALLS_SHARE)
        return grew ? REASON_MORE_CALLS : REASON_FEWER_CALLS;

    double size_before = s->volume[RUN_BEFORE] / s->calls[RUN_BEFORE];
    double size_after = s->volume[RUN_AFTER] / s->calls[RUN_AFTER];
    if (explained_share(s, size_before, size_after) >= SHAPES_SHARE)
        return REASON_OTHER_SHAPES;
    return grew ? REASON_LONGER : REASON_SHORTER;
}

static double total_time(const struct run_work *work, bool on_path)
{
    double time = 0;
    vec_each (part, &work->ranks)
        time += on_path ? part->path : part->time;
    return time;
}

/* The member with the most time on the path, or else off it; NULL if the run has none. */
static const struct run_work *main_work(const struct like_work *group, enum run run)
{
    const struct run_work *most = NULL;
    double most_path = 0, most_time = 0;

    vec_each (work, &group->in[run]) {
        double path = total_time(*work, true), time = total_time(*work, false);
        if (!most || path > most_path || (path == most_path && time > most_time)) {
            most = *work;
            most_path = path;
            most_time = time;
        }
    }
    return most;
}

static bool has_name(const struct like_work *group, enum run run, uint32_t name)
{
    vec_each (work, &group->in[run])
        if ((*work)->name == name)
            return true;
    return false;
}

static struct difference difference_of(const struct like_work *group, const struct tally tallies[RUN_COUNT],
                                       const struct stretch *s)
{
    const struct run_work *before = main_work(group, RUN_BEFORE), *work = main_work(group, RUN_AFTER);
    if (!work)
        work = before;

    struct difference d = {work->cost, work->pause, work->name, work->op, work->site, .rank = NONE};
    if (before && !has_name(group, RUN_BEFORE, work->name))
        d.name_before = before->name;

    bool counted = tallies[RUN_BEFORE].counted && tallies[RUN_AFTER].counted;
    for (enum run run = 0; run < RUN_COUNT; run++) {
        d.time[run] = round_to_int(s->time[run]);
        d.calls[run] = counted ? s->calls[run] / s->exposure : NAN;
    }
    d.reason = reason_of(s, &d, counted);
    return d;
}

/* Names the ranks in which the work is longer in `run`, unless that is all of them. */
static void find_ranks(const struct comparer *k, const struct tally tallies[RUN_COUNT], enum run run,
                       struct difference *d)
{
    const struct tally *own = &tallies[run], *other = &tallies[other_run(run)];
    double most = 0, changed = 0, unchanged = 0;
    vec_each (part, &own->ranks) {
        double growth = part->time - counterpart(k, other, part->rank).time;
        if (growth > most) {
            most = growth;
            d->rank = part->rank;
        }
    }

    vec_each (part, &own->ranks) {
        double growth = part->time - counterpart(k, other, part->rank).time;
        if (growth >= CHANGED_RANK_SHARE * most) {
            vec_push(&d->ranks, part->rank);
            changed += growth;
        } else {
            unchanged += growth;
        }
    }

    double others = (double)k->c->runs[run]->ranks.n - (double)d->ranks.n;
    bool only_some = d->rank != NONE && others > 0 &&
                     unchanged / others < UNCHANGED_RANK_SHARE * changed / (double)d->ranks.n;
    if (!only_some) {
        vec_free(&d->ranks);
        d->rank = NONE;
        return;
    }

    sort_ints(d->ranks.v, d->ranks.n);
    if (!isnan(d->calls[run])) {
        d->calls[run] = map_find(&own->ranks, KEY(d->rank))->calls;
        d->calls[other_run(run)] = counterpart(k, other, d->rank).calls;
    }
}

/* Keeps what the slower run's path has of a work that was not named: its small growth, and how much of it
 * came onto the path. */
static void keep_unnamed(struct comparer *k, const struct like_work *group,
                         const struct tally tallies[RUN_COUNT])
{
    enum run slower = k->c->change == STEP_FASTER ? RUN_BEFORE : RUN_AFTER, faster = other_run(slower);
    struct stretch s = stretch_of(k, tallies, slower);
    if (!(s.exposure > 0))
        return;

    struct difference d = difference_of(group, tallies, &s);
    k->c->scattered[d.cost] += s.time[RUN_AFTER] - s.time[RUN_BEFORE];

    d.time[slower] = d.time[faster];
    d.time[faster] = round_to_int(tallies[faster].all.path);
    d.reason = slower == RUN_AFTER ? REASON_LESS_OVERLAP : REASON_MORE_OVERLAP;
    if (d.cost != COST_IDLE && (double)(d.time[slower] - d.time[faster]) >= k->smallest)
        vec_push(&k->moved, d);
}

/* Work can be longer on one rank and shorter on another, and then it makes two differences. */
static void compare_group(struct comparer *k, const struct like_work *group)
{
    struct tally tallies[RUN_COUNT] = {tally_of(group, RUN_BEFORE), tally_of(group, RUN_AFTER)};
    bool named = false;

    for (enum run run = 0; run < RUN_COUNT; run++) {
        struct stretch s = stretch_of(k, tallies, run);
        if (!is_large(k, &s, run))
            continue;

        struct difference d = difference_of(group, tallies, &s);
        if (is_stall(k, &s, &tallies[run], run)) {
            if (llabs(delta_of(d.time)) > llabs(delta_of(k->c->stalls[run].time)))
                k->c->stalls[run] = d;
            continue;
        }
        if (!is_beyond_noise(k, &s, &d))
            continue;

        named = true;
        if (d.cost != COST_IDLE)
            find_ranks(k, tallies, run, &d);

        /* Sums know the host only by the idle time of its device, and versions blame other lines for that. */
        if (d.cost == COST_IDLE || (d.cost == COST_HOST && k->c->basis == BASIS_SUMS))
            vec_push(&k->idle, d);
        else
            vec_push(&k->c->differences, d);
    }

    if (!named)
        keep_unnamed(k, group, tallies);
    map_free(&tallies[RUN_BEFORE].ranks);
    map_free(&tallies[RUN_AFTER].ranks);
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
    for (; c->differences.n > MOST_DIFFERENCES; c->differences.n--) {
        struct difference *d = vec_last(&c->differences);
        c->scattered[d->cost] += (double)delta_of(d->time);
        vec_free(&d->ranks);
    }
}

static bool have_same_ranks(const int_vec *a, const int_vec *b)
{
    return a->n == b->n && (!a->n || memcmp(a->v, b->v, a->n * sizeof *a->v) == 0);
}

void find_differences(struct comparison *c, const struct work_match *match)
{
    struct comparer k = {c, match, have_same_ranks(&c->runs[RUN_BEFORE]->ranks, &c->runs[RUN_AFTER]->ranks),
                         .bar = c->change == STEP_SAME ? bar_if_same : bar_if_changed};
    double step = (double)LEAST(c->step[RUN_BEFORE], c->step[RUN_AFTER]);
    double change = fabs((double)delta_of(c->median));
    k.smallest = fmax(fmax(k.bar.of_step * step, k.bar.of_change * change), 1);

    vec_each (group, &match->groups)
        compare_group(&k, group);
    name_what_moved(&k);
    keep_largest(c);

    vec_each (d, &k.idle)
        vec_free(&d->ranks);
    vec_free(&k.idle);
    vec_free(&k.moved);
}
