#include "analysis/changes.h"

#include <math.h>

#include "base/sort.h"
#include "ranking/ranking.h"

/* Two healthy runs differ by a percent or two throughout, with their clocks and temperatures. */
static const double MIN_TIME_CHANGE = 0.03;
/* Polling calls, and steps that the recording cut, make counts vary a little. */
static const double MIN_COUNT_CHANGE = 0.10;
/* A step's total holds the longest calls and the waits, and healthy runs differ in it by up to a third. So
 * it must move by the first share, or where it passes both tests below, by the second. */
static const double LARGE_TOTAL_CHANGE = 0.5;
static const double MIN_TOTAL_CHANGE = 0.10;

/* Six values fall into another tier by chance in one group of thirty, and a job has hundreds of groups. So a
 * change must also come to this share of the run, */
static const double NOTABLE_SHARE = 0.01;
/* or the medians must lie this many notches apart. A notch is the interquartile range over the root of the
 * count; a box plot takes 1.6 of them for a single comparison. */
static const double SURE_NOTCHES = 5;

/* Calls on many shapes spread too widely for tiers. They have changed if all their quartiles and their mean
 * moved by this share, and there are at least so many of them. */
static const double MIN_SHIFT = 0.15;
enum { MIN_SHIFTED_CALLS = 8 };
/* Medians or totals that lie this far apart are never called the same. */
static const double MAX_SAME_CHANGE = 0.25;

enum trend { TREND_NONE, TREND_UP, TREND_DOWN };

/* A group in one run, with all that is compared. It owns the values of the last two. */
struct figures {
    struct group_in_run means;
    int64_t steps;
    struct variant calls, step_counts, step_totals; /* each has no values where there are none */
};

static struct stat_group *same_group(const struct stats *run, const struct stat_group *group)
{
    uint32_t values = intern_find(&run->texts, group->values);

    return map_find(&run->groups, KEY(group->rank, values));
}

/* How many steps and how much time a run has of one rank; or with NONE, of all together. */
static struct extent extent_of(const struct stats *run, int64_t rank)
{
    struct extent sum = {0};

    if (rank != NONE) {
        const struct extent *own = map_find(&run->extents, KEY(rank));
        return own ? *own : sum;
    }

    vec_each (extent, &run->extents) {
        sum.steps += extent->steps;
        sum.end += extent->end - extent->start;
    }
    return sum;
}

static struct variant variant_or_none(double_vec *values)
{
    if (!values->n)
        return (struct variant){.median = NAN};
    return variant_of(STR(""), values->v, values->n, &USUAL_RANKING);
}

SORT_DEFINE(sort_step_sums, struct step_sum, a->step < b->step)

/* The group's count and total in each step in which it has calls. */
static void sum_steps(struct stat_group *group, double_vec *counts, double_vec *totals)
{
    sort_step_sums(group->step_sums.v, group->step_sums.n);

    vec_each (sum, &group->step_sums) {
        if (sum == group->step_sums.v || sum[-1].step != sum->step) {
            vec_push(counts, 0);
            vec_push(totals, 0);
        }
        *vec_last(counts) += (double)sum->count;
        *vec_last(totals) += (double)sum->total;
    }
}

/* Adds zeros for the steps without calls. Once they are four in five, more would not move a quartile. */
static void add_idle_steps(double_vec *values, int64_t steps)
{
    size_t count = MIN((size_t)steps, 5 * values->n + 1);

    while (values->n < count)
        vec_push(values, 0);
}

static double mean_over(const double_vec *values, int64_t steps)
{
    double sum = 0;

    vec_each (value, values)
        sum += *value;
    return steps ? sum / (double)steps : NAN;
}

/* `group` is NULL where the run has none such. */
static struct figures figures_of(struct stat_group *group, int64_t steps, bool whole_run)
{
    struct figures f = {.steps = whole_run ? 1 : steps, .calls = {.median = NAN}};
    double_vec counts = {0}, totals = {0};

    if (group)
        f.calls = variant_or_none(&group->durations);
    if (group && whole_run) {
        vec_push(&counts, (double)group->durations.n);
        vec_push(&totals, (double)group->total);
    } else if (group) {
        sum_steps(group, &counts, &totals);
    }

    f.means = (struct group_in_run){.count = (int64_t)f.calls.n,
                                    .median = f.calls.median,
                                    .count_per_step = mean_over(&counts, f.steps),
                                    .total_per_step = mean_over(&totals, f.steps)};

    add_idle_steps(&counts, f.steps);
    add_idle_steps(&totals, f.steps);
    f.step_counts = variant_or_none(&counts);
    f.step_totals = variant_or_none(&totals);
    return f;
}

/* A trend needs different tiers, and medians that differ by the share `least`. */
static enum trend trend_between(const struct variant *before, const struct variant *now, double least)
{
    if (!before->n || !now->n)
        return TREND_NONE;

    if (variant_better(before, now, &USUAL_RANKING) && now->median >= before->median * (1 + least))
        return TREND_UP;
    if (variant_better(now, before, &USUAL_RANKING) && before->median >= now->median * (1 + least))
        return TREND_DOWN;
    return TREND_NONE;
}

static double notch(const struct variant *v)
{
    return (v->high - v->low) / sqrt((double)v->n);
}

static bool beyond_doubt(const struct variant *before, const struct variant *now)
{
    if (before->n < ENOUGH_VALUES || now->n < ENOUGH_VALUES)
        return false;
    return fabs(now->median - before->median) > SURE_NOTCHES * (notch(before) + notch(now));
}

/* Whether the difference of the medians matters, where it occurs `times` times in a run of this length. */
static bool is_notable(const struct variant *before, const struct variant *now, int64_t times,
                       int64_t run_length)
{
    return fabs(now->median - before->median) * (double)times >= NOTABLE_SHARE * (double)run_length;
}

static bool is_shifted_up(const struct variant *from, const struct variant *to)
{
    double factor = 1 + MIN_SHIFT;
    return MIN(from->n, to->n) >= MIN_SHIFTED_CALLS && to->low >= factor * from->low &&
           to->median > factor * from->median && to->high >= factor * from->high &&
           variant_mean(to) >= factor * variant_mean(from);
}

static enum trend call_trend(const struct figures *before, const struct figures *now, int64_t run_length)
{
    const struct variant *old_calls = &before->calls, *new_calls = &now->calls;

    if (!is_notable(old_calls, new_calls, now->means.count, run_length) &&
        !beyond_doubt(old_calls, new_calls))
        return TREND_NONE;

    if (is_shifted_up(old_calls, new_calls))
        return TREND_UP;
    if (is_shifted_up(new_calls, old_calls))
        return TREND_DOWN;
    return trend_between(old_calls, new_calls, MIN_TIME_CHANGE);
}

static enum trend total_trend(const struct figures *before, const struct figures *now, int64_t run_length)
{
    const struct variant *old_totals = &before->step_totals, *new_totals = &now->step_totals;
    bool notable = is_notable(old_totals, new_totals, now->steps, run_length);
    bool sure = beyond_doubt(old_totals, new_totals);

    if (notable && sure)
        return trend_between(old_totals, new_totals, MIN_TOTAL_CHANGE);
    if (notable || sure)
        return trend_between(old_totals, new_totals, LARGE_TOTAL_CHANGE);
    return TREND_NONE;
}

/* Whether the group's time went this way at all: that of a step, or where it has none, of the mean call. */
static bool time_follows(enum trend trend, const struct figures *before, const struct figures *now)
{
    double growth = now->means.total_per_step - before->means.total_per_step;
    if (isnan(growth) || now->means.total_per_step + before->means.total_per_step == 0)
        growth = variant_mean(&now->calls) - variant_mean(&before->calls);

    return (trend == TREND_UP && growth > 0) || (trend == TREND_DOWN && growth < 0);
}

static bool far_apart(double a, double b)
{
    return fmax(a, b) > (1 + MAX_SAME_CHANGE) * fmin(a, b);
}

static enum change_kind judge(const struct figures *before, const struct figures *now, int64_t run_length)
{
    if (!now->calls.n)
        return CHANGE_GONE;
    if (!before->calls.n)
        return CHANGE_NEW;

    bool enough = before->calls.n >= ENOUGH_VALUES && now->calls.n >= ENOUGH_VALUES;
    enum trend count = trend_between(&before->step_counts, &now->step_counts, MIN_COUNT_CHANGE);
    enum trend call = TREND_NONE;
    if (enough)
        call = call_trend(before, now, run_length);

    /* A group of short and long calls can keep its median while the long ones change. */
    if (enough && call == TREND_NONE && count == TREND_NONE)
        call = total_trend(before, now, run_length);

    if (time_follows(call, before, now))
        return call == TREND_UP ? CHANGE_SLOWER : CHANGE_FASTER;
    if (count != TREND_NONE)
        return count == TREND_UP ? CHANGE_MORE_CALLS : CHANGE_FEWER_CALLS;
    if (call != TREND_NONE)
        return CHANGE_MIXED;
    if (!enough || far_apart(before->means.median, now->means.median) ||
        far_apart(before->means.total_per_step, now->means.total_per_step))
        return CHANGE_TOO_FEW;
    return CHANGE_SAME;
}

static double effect_of(const struct group_in_run *before, const struct group_in_run *now)
{
    if (!now->count)
        return -before->median * (double)before->count;
    if (!before->count)
        return now->median * (double)now->count;
    return (now->median - before->median) * (double)now->count;
}

static struct change change_of(const struct stat_group *group, struct stats *before, struct stats *now)
{
    struct extent old_run = extent_of(before, group->rank), new_run = extent_of(now, group->rank);
    bool whole_run = (!old_run.steps && !new_run.steps) || groups_by(now->grouping, F_step);
    struct figures old = figures_of(same_group(before, group), old_run.steps, whole_run);
    struct figures new = figures_of(same_group(now, group), new_run.steps, whole_run);

    struct change change = {.group = group,
                            .kind = judge(&old, &new, new_run.end - new_run.start),
                            .before = old.means,
                            .now = new.means,
                            .effect = effect_of(&old.means, &new.means)};

    xfree(old.step_counts.values);
    xfree(old.step_totals.values);
    xfree(new.step_counts.values);
    xfree(new.step_totals.values);
    return change;
}

static bool is_real(const struct change *change)
{
    return change->kind != CHANGE_SAME && change->kind != CHANGE_TOO_FEW;
}

/* 0 where the runs cannot be compared step by step. */
static double move_of_step(const struct change *change)
{
    double move = fabs(change->now.total_per_step - change->before.total_per_step);

    return isnan(move) ? 0 : move;
}

static bool matters_more(const struct change *a, const struct change *b)
{
    if (is_real(a) != is_real(b))
        return is_real(a);
    if (move_of_step(a) != move_of_step(b))
        return move_of_step(a) > move_of_step(b);
    return fabs(a->effect) > fabs(b->effect);
}

SORT_DEFINE(sort_changes, struct change, matters_more(a, b))

change_list changes_between(struct stats *before, struct stats *now)
{
    change_list changes = {0};

    vec_each (group, &before->groups)
        vec_push(&changes, change_of(group, before, now));
    vec_each (group, &now->groups)
        if (!same_group(before, group))
            vec_push(&changes, change_of(group, before, now));

    sort_changes(changes.v, changes.n);
    return changes;
}
