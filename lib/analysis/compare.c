#include "analysis/compare.h"

#include <math.h>

#include "analysis/compare_match.h"
#include "base/sort.h"

/* Runs are comparable if this share of their computing is spread over the same work, by time or by calls. */
#define COMMON_TIME 0.35
#define COMMON_CALLS 0.6

/* The time and the calls of a group's computing on all ranks. */
static struct rank_work computing_of(const struct like_work *group, enum run run)
{
    struct rank_work sum = {0};
    vec_each (work, &group->in[run])
        vec_each (part, &(*work)->ranks)
            rank_work_add(&sum, part, (*work)->cost == COST_COMPUTE);
    return sum;
}

/* Any two models add and multiply. But they spread their time and their calls over such work in other ways.
 */
static bool share_work(const struct work_match *match)
{
    struct rank_work totals[RUN_COUNT] = {{0}};
    vec_each (group, &match->groups) {
        for (enum run run = 0; run < RUN_COUNT; run++) {
            struct rank_work sum = computing_of(group, run);
            rank_work_add(&totals[run], &sum, 1);
        }
    }

    const struct rank_work *all_before = &totals[RUN_BEFORE], *all_after = &totals[RUN_AFTER];
    if (all_before->time == 0 || all_after->time == 0)
        return all_before->time == all_after->time;

    double time = 0, calls = 0;
    vec_each (group, &match->groups) {
        struct rank_work before = computing_of(group, RUN_BEFORE), after = computing_of(group, RUN_AFTER);
        time += fmin(before.time / all_before->time, after.time / all_after->time);
        calls += fmin(before.calls / all_before->calls, after.calls / all_after->calls);
    }
    return time >= COMMON_TIME || calls >= COMMON_CALLS;
}

static double mean_of(const double_vec *values)
{
    double sum = 0;
    vec_each (value, values)
        sum += *value;
    return sum / (double)values->n;
}

static double median_of(const double_vec *values)
{
    double_vec copy = {0};
    vec_each (value, values)
        vec_push(&copy, *value);

    double middle = median(copy.v, copy.n);
    vec_free(&copy);
    return middle;
}

/* A graph begins and ends a step in its own way, so both runs use theirs or neither does. */
static void measure_change(struct comparison *c)
{
    const double_vec *steps[RUN_COUNT];
    for (enum run run = 0; run < RUN_COUNT; run++) {
        const struct digest *digest = c->runs[run];
        steps[run] = c->basis == BASIS_PATH ? &digest->steps : &digest->walls;
        c->step[run] = round_to_int(c->basis == BASIS_PATH ? digest->step : mean_of(steps[run]));
        c->median[run] = round_to_int(median_of(steps[run]));
    }
    c->change = change_of_steps(steps[RUN_BEFORE], steps[RUN_AFTER]);
}

struct comparison compare_runs(const struct digest *before, const struct digest *after)
{
    struct comparison c = {.runs = {before, after}};
    if (!before->work[BASIS_PATH].n || !after->work[BASIS_PATH].n)
        c.basis = BASIS_SUMS;
    measure_change(&c);

    for (enum run run = 0; run < RUN_COUNT; run++) {
        vec_each (work, &c.runs[run]->work[c.basis])
            c.has_sites[run] |= work->site != 0;
    }

    struct work_match match = match_work(&c);
    c.comparable = share_work(&match);
    if (c.comparable) {
        find_differences(&c, &match);
        compare_follows(&c, &match);
    }
    work_match_free(&match);

    for (enum run run = 0; run < RUN_COUNT; run++) {
        c.rest[run] = c.step[run];
        vec_each (d, &c.differences)
            c.rest[run] -= d->time[run];
    }
    return c;
}

void comparison_free(struct comparison *c)
{
    vec_each (d, &c->differences)
        vec_free(&d->ranks);
    vec_free(&c->differences);
    dfg_free(&c->follows);
}
