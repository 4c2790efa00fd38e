/* Whether the steps of two runs differ. Tiers alone would part two runs of one job too often: of 100 pairs
 * with six steps each, about five. So the gap must also be too wide for the noise. */
#include <math.h>

#include "analysis/compare.h"
#include "base/sort.h"
#include "ranking/ranking.h"

/* Two runs of one job differ by this much for reasons that no step shows, such as the nodes they got. */
#define SMALLEST_CHANGE 0.01
/* The least noise to reckon with where there are too few steps to show it. */
#define UNSEEN_NOISE 0.01
/* The interquartile range of a normal distribution, in standard deviations. */
#define QUARTILES_APART 1.349
/* By so many standard errors the medians must differ. It is high, since a few steps give a poor estimate. */
#define ERRORS_APART 4.0
/* With too few steps the noise is assumed, and then it is no poor estimate. */
#define ASSUMED_ERRORS_APART 3.0

/* The square of the standard error of a run's typical step. */
static double squared_error(const struct variant *steps)
{
    double spread = (steps->high - steps->low) / QUARTILES_APART;
    if (steps->n < ENOUGH_VALUES)
        spread = fmax(spread, UNSEEN_NOISE * steps->median * ASSUMED_ERRORS_APART / ERRORS_APART);
    return spread * spread / (double)steps->n;
}

/* The caller frees its `values`. */
static struct variant variant_of_steps(const double_vec *steps)
{
    double *values = xcalloc(steps->n, sizeof *values);
    memcpy(values, steps->v, steps->n * sizeof *values);
    return variant_of(STR(""), values, steps->n, &USUAL_RANKING);
}

enum step_change change_of_steps(const double_vec *before, const double_vec *after)
{
    struct variant old = variant_of_steps(before), new = variant_of_steps(after);
    double noise = ERRORS_APART * sqrt(squared_error(&old) + squared_error(&new));
    bool beyond_noise = fabs(new.median - old.median) >= fmax(noise, SMALLEST_CHANGE * old.median);

    enum step_change change = STEP_SAME;
    if (beyond_noise && variant_better(&old, &new, &USUAL_RANKING))
        change = STEP_SLOWER;
    if (beyond_noise && variant_better(&new, &old, &USUAL_RANKING))
        change = STEP_FASTER;

    free(old.values);
    free(new.values);
    return change;
}
