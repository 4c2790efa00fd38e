/* Whether the mean step differs between two runs by more than its noise.
 *
 * Three tests can show that. One takes all steps, so that a cost in every second or fifth step counts; a
 * pattern that repeats is part of the job, and is not noise. One leaves out stalls, which would hide a small
 * change of all the other steps. The third finds uneven bursts that only one run has. */
#include <math.h>

#include "base/sort.h"
#include "compare/compare.h"
#include "ranking/ranking.h"

/* Two runs of one job differ by this much for reasons that no step shows, such as the nodes they got. */
#define SMALLEST_CHANGE 0.01
/* Tiers that lie this far apart need no test, which would ask too much of a few noisy steps. */
#define PLAIN_CHANGE 0.25
/* The noise to reckon with where each run has a single step. */
#define UNSEEN_NOISE 0.01
/* A step is a stall if it lies this many times as far from its run's median as three steps in four do. */
#define STALL_DISTANCE 5.0
/* Chance puts two means so many standard errors apart in 4 of 1,000 pairs, if the noise is known. */
#define ERRORS_APART 2.9
/* Steps come in a pattern if it explains all but this share of their variance. */
#define MAX_VARIANCE_BESIDE_PATTERN 0.05
/* A run may keep a stall or two, if the other has them this many times as often. */
#define BURST_RATE_RATIO 5.0
/* The search for a pattern takes the number of steps times this. */
enum { MAX_PERIOD = 1000 };

/* The steps of a run that are no stalls. */
struct sample {
    double count, mean;
    double squares; /* of their distances from the mean */
};

/* The caller frees its `values`. */
static struct variant variant_of_steps(const double_vec *steps)
{
    double *values = xcalloc(steps->n, sizeof *values);
    memcpy(values, steps->v, steps->n * sizeof *values);
    return variant_of(STR(""), values, steps->n, &USUAL_RANKING);
}

static double stall_distance(const struct variant runs[RUN_COUNT])
{
    double_vec distances = {0};
    for (enum run run = 0; run < RUN_COUNT; run++)
        for (size_t i = 0; i < runs[run].n; i++)
            vec_push(&distances, fabs(runs[run].values[i] - runs[run].median));

    sort_doubles(distances.v, distances.n);
    double usual = quantile(distances.v, distances.n, 0.75);
    vec_free(&distances);
    return STALL_DISTANCE * usual;
}

static struct sample sample_of(const struct variant *steps, double farthest)
{
    /* The one or two steps in the middle always count. */
    farthest = fmax(farthest, steps->values[steps->n / 2] - steps->median);

    struct moments distances = {0};
    double count = 0;
    for (size_t i = 0; i < steps->n; i++) {
        if (fabs(steps->values[i] - steps->median) > farthest)
            continue;
        moments_add(&distances, steps->values[i] - steps->median);
        count++;
    }

    double spread = moments_spread(distances, count);
    return (struct sample){count, steps->median + distances.sum / count, spread * spread * (count - 1)};
}

/* ERRORS_APART in Student's distribution, by Fisher's expansion (Abramowitz and Stegun, 26.7.5). */
static double critical_value(double freedom)
{
    double z = ERRORS_APART;
    return z + (pow(z, 3) + z) / (4 * freedom) +
           (5 * pow(z, 5) + 16 * pow(z, 3) + 3 * z) / (96 * freedom * freedom);
}

static bool usual_steps_differ(const struct variant runs[RUN_COUNT])
{
    double shorter = fmin(runs[RUN_BEFORE].median, runs[RUN_AFTER].median);
    if (fabs(runs[RUN_AFTER].median - runs[RUN_BEFORE].median) >= PLAIN_CHANGE * shorter)
        return true;

    double farthest = stall_distance(runs);
    struct sample before = sample_of(&runs[RUN_BEFORE], farthest),
                  after = sample_of(&runs[RUN_AFTER], farthest);

    double freedom = before.count + after.count - 2;
    double noise = ERRORS_APART * UNSEEN_NOISE * before.mean;
    if (freedom > 0)
        noise = critical_value(freedom) * sqrt((before.squares + after.squares) / freedom);

    double gap = fabs(after.mean - before.mean);
    return gap >= SMALLEST_CHANGE * before.mean && gap >= noise * sqrt(1 / before.count + 1 / after.count);
}

/* By the steps that are no stalls. They must fall into different tiers too. */
static enum step_change change_of_usual_steps(const double_vec *before, const double_vec *after)
{
    struct variant runs[RUN_COUNT] = {variant_of_steps(before), variant_of_steps(after)};
    enum step_change change = STEP_SAME;

    if (variant_better(&runs[RUN_BEFORE], &runs[RUN_AFTER], &USUAL_RANKING))
        change = STEP_SLOWER;
    else if (variant_better(&runs[RUN_AFTER], &runs[RUN_BEFORE], &USUAL_RANKING))
        change = STEP_FASTER;
    if (!usual_steps_differ(runs))
        change = STEP_SAME;

    xfree(runs[RUN_BEFORE].values);
    xfree(runs[RUN_AFTER].values);
    return change;
}

/* The mean step of a run, if its steps repeat with some period. */
struct estimate {
    double mean;     /* over a whole period */
    double variance; /* of a step around the mean of its position in the period */
    double freedom;
    double count;
};

static struct estimate estimate_with_period(const double_vec *steps, size_t period)
{
    struct estimate estimate = {.freedom = (double)(steps->n - period), .count = (double)steps->n};
    double squares = 0;

    for (size_t position = 0; position < period; position++) {
        double sum = 0, count = 0;
        for (size_t i = position; i < steps->n; i += period) {
            sum += steps->v[i];
            count++;
        }

        for (size_t i = position; i < steps->n; i += period)
            squares += pow(steps->v[i] - sum / count, 2);
        estimate.mean += sum / count / (double)period;
    }

    estimate.variance = squares / fmax(estimate.freedom, 1);
    return estimate;
}

/* By the shortest period that shows at least twice and explains the steps, if there is one. */
static struct estimate estimate_mean(const double_vec *steps)
{
    struct estimate plain = estimate_with_period(steps, 1);

    for (size_t period = 2; period <= steps->n / 2 && period <= MAX_PERIOD; period++) {
        struct estimate periodic = estimate_with_period(steps, period);
        if (periodic.variance < MAX_VARIANCE_BESIDE_PATTERN * plain.variance)
            return periodic;
    }
    return plain;
}

/* Welch's test on all steps, with the degrees of freedom of the run that has fewer. */
static bool means_differ(struct estimate before, struct estimate after)
{
    double freedom = fmin(before.freedom, after.freedom);
    if (freedom < 1)
        return false;

    double error = sqrt(before.variance / before.count + after.variance / after.count);
    return fabs(after.mean - before.mean) >= critical_value(freedom) * error;
}

/* Whether `slow` stalls again and again, and `fast` does not although it is long enough to show it. Uneven
 * bursts make the variance so large that Welch's test would pass no gain, however large. */
static bool only_one_has_bursts(const double_vec *slow, const double_vec *fast)
{
    double mean = estimate_with_period(slow, 1).mean, longest = 0;
    size_t calm = 0, longest_calm = 0;
    vec_each (step, slow) {
        longest = fmax(longest, *step);
        calm = *step < mean ? calm + 1 : 0;
        longest_calm = MAX(longest_calm, calm);
    }
    if (slow->n < ENOUGH_VALUES || fast->n <= longest_calm)
        return false;

    /* One stall can strike any run, so the longest step proves nothing. */
    double usual = (mean * (double)slow->n - longest) / (double)(slow->n - 1);
    if (usual < (1 + PLAIN_CHANGE) * estimate_with_period(fast, 1).mean)
        return false;

    size_t slow_bursts = 0, fast_bursts = 0;
    vec_each (step, slow)
        slow_bursts += *step >= mean;
    vec_each (step, fast)
        fast_bursts += *step >= mean;
    if (!fast_bursts)
        return true;
    return (double)slow_bursts / (double)slow->n >= BURST_RATE_RATIO * (double)fast_bursts / (double)fast->n;
}

enum step_change direction_of(double before, double after)
{
    if (fabs(after - before) < SMALLEST_CHANGE * before)
        return STEP_SAME;
    return after > before ? STEP_SLOWER : STEP_FASTER;
}

enum step_change change_of_steps(const double_vec *before, const double_vec *after)
{
    enum step_change direction =
        direction_of(estimate_with_period(before, 1).mean, estimate_with_period(after, 1).mean);
    if (direction == change_of_usual_steps(before, after))
        return direction;
    if (direction == STEP_SLOWER ? only_one_has_bursts(after, before) : only_one_has_bursts(before, after))
        return direction;

    /* A window that ends inside a period can tilt the plain mean, so whole periods must agree with it. */
    struct estimate old = estimate_mean(before), new = estimate_mean(after);
    if (direction == direction_of(old.mean, new.mean) && means_differ(old, new))
        return direction;
    return STEP_SAME;
}
