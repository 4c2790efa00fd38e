#include "compare/compare.h"

#include <math.h>

#include "base/sort.h"
#include "compare/like_steps.h"
#include "compare/match.h"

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

/* The steps are the account's. But it begins and ends a step in another way with a graph than without, so if
 * only one run has a graph, both use their ranks' own steps. */
static void measure_change(struct comparison *c)
{
    bool mixed = !c->runs[RUN_BEFORE]->work[BASIS_PATH].n != !c->runs[RUN_AFTER]->work[BASIS_PATH].n;
    const double_vec *steps[RUN_COUNT];

    for (enum run run = 0; run < RUN_COUNT; run++) {
        const struct digest *digest = c->runs[run];
        steps[run] = mixed ? &digest->walls : &digest->steps;
        c->step[run] = round_to_int(mixed ? mean_of(steps[run]) : digest->step);
        c->median[run] = round_to_int(median_of(steps[run]));
    }

    if (c->runs[RUN_BEFORE]->batches.n || c->runs[RUN_AFTER]->batches.n)
        compare_like_steps(c, steps);
    else
        c->change = change_of_steps(steps[RUN_BEFORE], steps[RUN_AFTER]);
}

static bool is_whole(const struct digest *digest, int64_t rank)
{
    return has_rank(&digest->ranks, rank) && !has_rank(&digest->cut_ranks, rank);
}

/* In jobs of one size, only the ranks that both runs show whole are compared. If the sizes differ, or no rank
 * is in both, each run's whole ranks stand for it. */
static void choose_ranks(struct comparison *c)
{
    const struct digest *before = c->runs[RUN_BEFORE], *after = c->runs[RUN_AFTER];
    bool resized =
        before->world_size != after->world_size && before->world_size != NONE && after->world_size != NONE;
    vec_each (rank, &before->ranks)
        c->same_ranks |= !resized && has_rank(&after->ranks, *rank);

    for (enum run run = 0; run < RUN_COUNT; run++) {
        vec_each (rank, &c->runs[run]->ranks)
            if (is_whole(c->runs[run], *rank) && (!c->same_ranks || is_whole(c->runs[other_run(run)], *rank)))
                vec_push(&c->ranks[run], *rank);
    }
}

struct comparison compare_runs(const struct digest *before, const struct digest *after)
{
    struct comparison c = {.runs = {before, after}, .same_mix = true};
    if (!before->work[BASIS_PATH].n || !after->work[BASIS_PATH].n)
        c.basis = BASIS_SUMS;
    measure_change(&c);
    choose_ranks(&c);

    for (enum run run = 0; run < RUN_COUNT; run++) {
        vec_each (work, &c.runs[run]->work[c.basis])
            c.has_sites[run] |= work->site != 0;
    }

    struct work_match match = match_work(&c);
    c.comparable = c.change != STEP_UNKNOWN && is_one_job(&c, &match);
    if (c.comparable && c.same_mix && c.ranks[RUN_BEFORE].n && c.ranks[RUN_AFTER].n) {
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
    vec_free(&c->phases);
    vec_free(&c->ranks[RUN_BEFORE]);
    vec_free(&c->ranks[RUN_AFTER]);
    dfg_free(&c->follows);
}
