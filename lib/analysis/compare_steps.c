/* Whether the steps of two runs differ. Tiers alone would part two runs of one job too often: of 100 pairs
 * with five steps each, about 20. So the gap must also pass Student's test, on the steps that are no stalls.
 */
#include <math.h>

#include "analysis/compare.h"
#include "base/sort.h"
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

static bool is_beyond_noise(const struct variant runs[RUN_COUNT])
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

enum step_change change_of_steps(const double_vec *before, const double_vec *after)
{
    struct variant runs[RUN_COUNT] = {variant_of_steps(before), variant_of_steps(after)};
    enum step_change change = STEP_SAME;

    if (variant_better(&runs[RUN_BEFORE], &runs[RUN_AFTER], &USUAL_RANKING))
        change = STEP_SLOWER;
    else if (variant_better(&runs[RUN_AFTER], &runs[RUN_BEFORE], &USUAL_RANKING))
        change = STEP_FASTER;
    if (!is_beyond_noise(runs))
        change = STEP_SAME;

    xfree(runs[RUN_BEFORE].values);
    xfree(runs[RUN_AFTER].values);
    return change;
}
