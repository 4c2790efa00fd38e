#include "compare/stretch.h"

#include <math.h>

#include "base/sort.h"

/* Calls or shapes are the reason if they explain this share of the growth, as a logarithm. Shapes need less,
 * since they are known only for the mean step, while the path picks the steps with the large ones. */
#define CALLS_SHARE (1.0 / 3)
#define SHAPES_SHARE 0.15
/* A rank has changed if it did so by this share of the most that one did; the others have not, if they did by
 * less than that share of these. */
#define CHANGED_RANK_SHARE 0.4
#define UNCHANGED_RANK_SHARE 0.25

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
static struct tally tally_of(const struct comparison *c, const struct matched_work *group, enum run run)
{
    struct tally tally = {.counted = true};
    vec_each (work, &group->in[run]) {
        tally.surge = fmax(tally.surge, (*work)->surge);
        tally.counted &= (*work)->counted;
        vec_each (part, &(*work)->ranks)
            if (part->rank == NONE || has_rank(&c->ranks[run], part->rank))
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
static struct rank_work counterpart(const struct comparison *c, const struct tally *other, int64_t rank)
{
    if (!c->same_ranks)
        return other->typical;

    const struct rank_work *part = map_find(&other->ranks, KEY(rank));
    return part ? *part : (struct rank_work){rank};
}

/* The path picks whichever rank is slow in a step, so it holds more than those ranks' mean times. */
static double picked_excess(const struct tally *tally)
{
    return tally->all.path - tally->all.exposure * tally->typical.time;
}

static struct stretch stretch_of(const struct comparison *c, const struct tally tallies[RUN_COUNT],
                                 enum run run)
{
    const struct tally *own = &tallies[run], *other = &tallies[other_run(run)];
    struct rank_work sums[RUN_COUNT] = {{0}};
    vec_each (part, &own->ranks) {
        struct rank_work like = counterpart(c, other, part->rank);
        rank_work_add(&sums[run], part, part->exposure);
        rank_work_add(&sums[other_run(run)], &like, part->exposure);
    }

    struct stretch s = {.on_path = own->all.exposure > 0};
    for (enum run i = 0; s.on_path && i < RUN_COUNT; i++) {
        s.spread[i] = sums[i].spread;
        rank_work_add(&s.whole[i], &sums[i], 1 / own->all.exposure);
    }

    double retimed = sums[other_run(run)].time;
    if (retimed > 0 && other->all.exposure > 0)
        retimed += picked_excess(other) * fmin(own->all.exposure / other->all.exposure, 1);
    s.time[run] = own->all.path;
    s.time[other_run(run)] = fmax(retimed, 0);
    return s;
}

struct measured_work measure_work(const struct comparison *c, const struct matched_work *group)
{
    struct measured_work work = {group, {tally_of(c, group, RUN_BEFORE), tally_of(c, group, RUN_AFTER)}};
    for (enum run run = 0; run < RUN_COUNT; run++)
        work.stretches[run] = stretch_of(c, work.tallies, run);
    return work;
}

void measured_work_free(struct measured_work *work)
{
    for (enum run run = 0; run < RUN_COUNT; run++)
        map_free(&work->tallies[run].ranks);
}

void stretch_add(struct stretch *sum, const struct stretch *part)
{
    for (enum run run = 0; run < RUN_COUNT; run++) {
        sum->time[run] += part->time[run];
        sum->spread[run] += part->spread[run];
        rank_work_add(&sum->whole[run], &part->whole[run], 1);
    }
    sum->on_path |= part->on_path;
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
    const struct rank_work *before = &s->whole[RUN_BEFORE], *after = &s->whole[RUN_AFTER];
    bool grew = s->time[RUN_AFTER] > s->time[RUN_BEFORE];
    if (d->cost != COST_IDLE && s->time[RUN_BEFORE] == 0)
        return REASON_NEW;
    if (d->cost != COST_IDLE && s->time[RUN_AFTER] == 0)
        return REASON_GONE;

    /* The stretches of an operator on the host go with its calls. Those of a line go with what it calls. */
    if ((counted || d->op) && explained_share(s, before->calls, after->calls) >= CALLS_SHARE)
        return grew ? REASON_MORE_CALLS : REASON_FEWER_CALLS;

    if (explained_share(s, before->volume / before->calls, after->volume / after->calls) >= SHAPES_SHARE)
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

const struct run_work *main_work(const struct matched_work *group)
{
    enum run run = group->in[RUN_AFTER].n ? RUN_AFTER : RUN_BEFORE;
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

/* Counts the kernels and the lines of one run, and keeps the larger numbers. */
static void count_members(struct difference *d, const struct matched_work *group, enum run run)
{
    struct intern names = {0}, sites = {0};
    vec_each (work, &group->in[run]) {
        intern_add(&names, KEY((*work)->name));
        intern_add(&sites, KEY((*work)->site));
    }

    d->names = MAX(d->names, names.items.n);
    d->sites = MAX(d->sites, sites.items.n);
    intern_free(&names);
    intern_free(&sites);
}

/* A sum of kernels is labelled only with what all of them share. */
static void keep_shared(struct difference *d, const struct matched_work *group)
{
    for (enum run run = 0; run < RUN_COUNT; run++) {
        vec_each (work, &group->in[run]) {
            if ((*work)->op != d->op)
                d->op = 0;
            if ((*work)->work_class != d->work_class)
                d->work_class = CLASS_NONE;
        }
    }
    if (d->sites > 1)
        d->site = 0;
}

static struct difference label_of(const struct matched_work *group)
{
    const struct run_work *work = main_work(group);
    struct difference d = {work->cost, work->pause, work->work_class, work->name,
                           work->op,   work->site,  .rank = NONE};
    for (enum run run = 0; run < RUN_COUNT; run++)
        count_members(&d, group, run);

    d.are_operators = work->name == work->op;
    if (d.names > 1 && d.cost != COST_HOST)
        keep_shared(&d, group);
    if (d.names > 1)
        d.name = 0;
    else if (group->in[RUN_BEFORE].n && group->in[RUN_BEFORE].v[0]->name != d.name)
        d.name_before = group->in[RUN_BEFORE].v[0]->name;
    return d;
}

static void set_calls(struct difference *d, enum run run, const struct rank_work *work)
{
    d->calls[run] = work->calls;
    d->call[run] = work->calls > 0 ? work->time / work->calls : NAN;
}

struct difference difference_of(const struct measured_work *work, const struct stretch *s)
{
    struct difference d = label_of(work->group);
    bool counted = work->tallies[RUN_BEFORE].counted && work->tallies[RUN_AFTER].counted;

    for (enum run run = 0; run < RUN_COUNT; run++) {
        d.time[run] = round_to_int(s->time[run]);
        d.calls[run] = d.call[run] = NAN;
        if (counted)
            set_calls(&d, run, &s->whole[run]);
    }
    d.reason = reason_of(s, &d, counted);
    return d;
}

void find_ranks(const struct comparison *c, const struct measured_work *work, enum run run,
                struct difference *d)
{
    const struct tally *own = &work->tallies[run], *other = &work->tallies[other_run(run)];
    double most = 0, changed = 0, unchanged = 0;
    vec_each (part, &own->ranks) {
        double growth = part->time - counterpart(c, other, part->rank).time;
        if (growth > most) {
            most = growth;
            d->rank = part->rank;
        }
    }

    vec_each (part, &own->ranks) {
        double growth = part->time - counterpart(c, other, part->rank).time;
        if (growth >= CHANGED_RANK_SHARE * most) {
            vec_push(&d->ranks, part->rank);
            changed += growth;
        } else {
            unchanged += growth;
        }
    }

    double others = (double)c->ranks[run].n - (double)d->ranks.n;
    bool only_some = d->rank != NONE && others > 0 &&
                     unchanged / others < UNCHANGED_RANK_SHARE * changed / (double)d->ranks.n;
    if (!only_some) {
        vec_free(&d->ranks);
        d->rank = NONE;
        return;
    }

    sort_ints(d->ranks.v, d->ranks.n);
    if (!isnan(d->calls[run])) {
        struct rank_work same_rank = counterpart(c, other, d->rank);
        set_calls(d, run, map_find(&own->ranks, KEY(d->rank)));
        set_calls(d, other_run(run), &same_rank);
    }
}
