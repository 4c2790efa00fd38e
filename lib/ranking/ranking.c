#include "ranking/ranking.h"

#include <math.h>

#include "base/sort.h"

/* Tukey's fences stand this many interquartile ranges outside the quartiles. */
static const double FENCE_RANGES = 1.5;

static void take_interval(struct variant *v, const struct ranking *how)
{
    v->low = quantile(v->values, v->n, how->low);
    v->median = quantile(v->values, v->n, 0.5);
    v->high = quantile(v->values, v->n, how->high);
}

struct variant variant_of(struct str name, double *values, size_t count, const struct ranking *how)
{
    struct variant v = {.name = name, .values = values, .n = count, .mean_tier = NAN};

    sort_doubles(values, count);
    take_interval(&v, how);
    return v;
}

struct whiskers variant_whiskers(const struct variant *v)
{
    double lower_quartile = quantile(v->values, v->n, 0.25);
    double upper_quartile = quantile(v->values, v->n, 0.75);
    double margin = FENCE_RANGES * (upper_quartile - lower_quartile);

    struct whiskers inside = {.first = 0, .last = v->n - 1};
    while (inside.first < inside.last && v->values[inside.first] < lower_quartile - margin)
        inside.first++;
    while (inside.last > inside.first && v->values[inside.last] > upper_quartile + margin)
        inside.last--;
    return inside;
}

void variant_drop_outliers(struct variant *v, const struct ranking *how)
{
    struct whiskers inside = variant_whiskers(v);

    v->values += inside.first;
    v->n = inside.last - inside.first + 1;
    take_interval(v, how);
}

double variant_mean(const struct variant *v)
{
    double sum = 0;
    for (size_t i = 0; i < v->n; i++)
        sum += v->values[i];
    return sum / (double)v->n;
}

/* What a variant is sorted by. It is small, so that sorting moves little. */
struct standing {
    double median; /* negated if need be, so that lower is better */
    uint32_t tier, index;
};

static bool stands_before(const struct standing *a, const struct standing *b, const struct variant *variants)
{
    if (a->tier != b->tier)
        return a->tier < b->tier;
    if (a->median != b->median)
        return a->median < b->median;
    return str_compare(variants[a->index].name, variants[b->index].name) < 0;
}

SORT_DEFINE_WITH(sort_standings, struct standing, struct variant, stands_before(a, b, context))

void sort_variants(struct variant *variants, size_t count, const struct ranking *how, bool by_tier)
{
    if (!count)
        return;

    double sign = how->higher_is_better ? -1 : 1;
    struct standing *order = xcalloc(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++) {
        order[i] = (struct standing){.median = sign * variants[i].median, .index = i};
        if (by_tier)
            order[i].tier = variants[i].tier;
    }
    sort_standings(order, count, variants);

    struct variant *sorted = xrealloc(NULL, count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = variants[order[i].index];
    memcpy(variants, sorted, count * sizeof *sorted);

    xfree(order);
    xfree(sorted);
}

/* Sets each variant's tier at the trial's width in `tiers`, and counts those. */
static void run_trial(struct stability_trial *trial, const struct variant *variants, size_t count,
                      struct ranking how, uint32_t *tiers)
{
    how.low = trial->low / 100.0;
    how.high = trial->high / 100.0;

    struct variant *copies = xcalloc(count, sizeof *copies);
    for (size_t i = 0; i < count; i++) {
        copies[i] = variants[i];
        take_interval(&copies[i], &how);
    }
    assign_tiers(copies, count, &how);

    for (size_t i = 0; i < count; i++) {
        tiers[i] = copies[i].tier;
        trial->tiers = MAX(trial->tiers, tiers[i] + 1);
    }
    xfree(copies);
}

struct stability stability_of(struct variant *variants, size_t count, const struct ranking *how)
{
    struct stability result = {.trials = {{25, 75}, {30, 70}, {35, 65}, {40, 60}}};
    uint32_t *tiers[STABILITY_WIDTHS];

    for (size_t width = 0; width < STABILITY_WIDTHS; width++) {
        tiers[width] = xcalloc(count, sizeof **tiers);
        run_trial(&result.trials[width], variants, count, *how, tiers[width]);
    }

    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (size_t width = 0; width < STABILITY_WIDTHS; width++)
            sum += tiers[width][i];
        variants[i].mean_tier = sum / STABILITY_WIDTHS;
    }

    for (size_t width = 0; width < STABILITY_WIDTHS; width++) {
        double sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += fabs(tiers[width][i] - variants[i].mean_tier);
        xfree(tiers[width]);

        result.trials[width].distance = sum / (double)count;
        if (result.trials[width].distance < result.trials[result.closest].distance)
            result.closest = width;
    }
    return result;
}
