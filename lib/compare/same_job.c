/* Whether two runs are of one job, so that their differences mean something. */
#include <math.h>

#include "compare/match.h"

/* Runs are one job if this share of their computing is spread over the same work, by time or by calls. */
#define COMMON_TIME 0.65
#define COMMON_CALLS 0.6
/* Or if one of them spends this share of its computing on work that the other has unchanged. One kernel may
 * agree by chance, so it counts for no more than the second share. */
#define UNTOUCHED_TIME 0.2
#define MAX_UNTOUCHED_BY_ONE 0.08
/* Or if they are as deep, and this share of the calls that make up their layers is common. */
#define COMMON_LAYER_CALLS 0.7
/* Calls a step are "as many" within this share, since a recording may cut a step. */
#define MAX_CALLS_APART 0.15

/* The time and the calls of a work's computing on a mean rank. */
static struct rank_work computing_of(const struct run_work *work, const struct digest *digest)
{
    struct rank_work sum = {0};
    if (work->cost == COST_COMPUTE)
        vec_each (part, &work->ranks)
            rank_work_add(&sum, part, 1 / (double)MAX(digest->ranks.n, 1U));
    return sum;
}

static struct rank_work computing_in(const struct comparison *c, const struct matched_work *group,
                                     enum run run)
{
    struct rank_work sum = {0};
    vec_each (work, &group->in[run]) {
        struct rank_work own = computing_of(*work, c->runs[run]);
        rank_work_add(&sum, &own, 1);
    }
    return sum;
}

static bool as_many(double a, double b)
{
    return fabs(a - b) <= MAX_CALLS_APART * fmax(a, b);
}

/* Whether both runs call it as often, on a common shape. Without shapes, single calls prove nothing. */
static bool is_untouched(const struct matched_work *group, double calls_before, double calls_after)
{
    if (!as_many(calls_before, calls_after))
        return false;

    struct intern before = {0};
    vec_each (work, &group->in[RUN_BEFORE])
        vec_each (shape, &(*work)->shapes)
            intern_add(&before, KEY(*shape));

    size_t after = 0, common = 0;
    vec_each (work, &group->in[RUN_AFTER]) {
        after += (*work)->shapes.n;
        vec_each (shape, &(*work)->shapes)
            common += intern_find(&before, KEY(*shape)) != NO_ID;
    }

    bool has_shapes = before.items.n && after;
    intern_free(&before);
    return has_shapes ? common > 0 : round(calls_before) > 1;
}

/* A run's computing. */
struct outline {
    struct rank_work all;
    double calls[CLASS_COUNT];
    struct rank_work attention; /* its longest attention kernel, which each layer calls */
};

static struct outline outline_of(const struct comparison *c, enum run run)
{
    struct outline outline = {0};
    vec_each (work, &c->runs[run]->work[c->basis]) {
        struct rank_work own = computing_of(work, c->runs[run]);
        rank_work_add(&outline.all, &own, 1);
        outline.calls[work->work_class] += own.calls;
        if (work->work_class == CLASS_ATTENTION && own.time > outline.attention.time)
            outline.attention = own;
    }
    return outline;
}

/* Any two models add and multiply. But they spread their time and their calls over such work in other ways.
 * Compiling changes that too, yet what it leaves alone is called as often as before, on the same shapes. */
static bool share_work(const struct comparison *c, const struct work_match *match,
                       const struct rank_work *all_before, const struct rank_work *all_after)
{
    double time = 0, calls = 0, untouched_before = 0, untouched_after = 0;
    vec_each (group, &match->groups) {
        if (group->by_class)
            continue;

        struct rank_work before = computing_in(c, group, RUN_BEFORE),
                         after = computing_in(c, group, RUN_AFTER);
        time += fmin(before.time / all_before->time, after.time / all_after->time);
        calls += fmin(before.calls / all_before->calls, after.calls / all_after->calls);
        if (is_untouched(group, before.calls, after.calls)) {
            untouched_before += fmin(before.time / all_before->time, MAX_UNTOUCHED_BY_ONE);
            untouched_after += fmin(after.time / all_after->time, MAX_UNTOUCHED_BY_ONE);
        }
    }
    return time >= COMMON_TIME || calls >= COMMON_CALLS ||
           fmax(untouched_before, untouched_after) >= UNTOUCHED_TIME;
}

/* Vendors fuse and split the small kernels as they like, but a model's layers still need about as many GEMMs,
 * attentions and convolutions. */
static bool share_layers(const struct outline *before, const struct outline *after)
{
    static const enum work_class layers[] = {CLASS_GEMM, CLASS_ATTENTION, CLASS_CONVOLUTION};
    double common = 0, all = 0;
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        common += fmin(before->calls[layers[i]], after->calls[layers[i]]);
        all += fmax(before->calls[layers[i]], after->calls[layers[i]]);
    }
    return all > 0 && common >= COMMON_LAYER_CALLS * all &&
           as_many(before->attention.calls, after->attention.calls);
}

/* Another mix of batches spreads a server's time in another way, so it is enough that one run's work occurs
 * in the other. */
static bool one_holds_the_other(const struct comparison *c, const struct work_match *match,
                                const struct rank_work *all_before, const struct rank_work *all_after)
{
    double of_before = 0, of_after = 0;
    vec_each (group, &match->groups) {
        if (group->by_class || !group->in[RUN_BEFORE].n || !group->in[RUN_AFTER].n)
            continue;
        of_before += computing_in(c, group, RUN_BEFORE).time / all_before->time;
        of_after += computing_in(c, group, RUN_AFTER).time / all_after->time;
    }
    return fmax(of_before, of_after) >= COMMON_TIME;
}

bool is_one_job(const struct comparison *c, const struct work_match *match)
{
    struct outline before = outline_of(c, RUN_BEFORE), after = outline_of(c, RUN_AFTER);
    if (before.all.time == 0 || after.all.time == 0)
        return before.all.time == after.all.time;
    if (!c->same_mix && one_holds_the_other(c, match, &before.all, &after.all))
        return true;
    return share_work(c, match, &before.all, &after.all) || share_layers(&before, &after);
}
