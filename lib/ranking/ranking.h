/* Partial ranking (Sankaran, Karlsson and Bientinesi, arXiv 2405.18259): variants that cannot be told apart
 * share a tier. All methods need only sorting and searching, and no table of pairs. */
#ifndef RANKING_RANKING_H
#define RANKING_RANKING_H

#include "base/str.h"

#define METHOD_NAMES "reduced|depth|min"
enum method { METHOD_REDUCED, METHOD_DEPTH, METHOD_MIN };

struct ranking {
    enum method method;
    double low, high; /* the ends of a variant's interval, as quantiles from 0 to 1 */
    bool higher_is_better;
};

#define USUAL_RANKING ((struct ranking){.method = METHOD_REDUCED, .low = 0.25, .high = 0.75})

/* With fewer values, an interval says little about the noise. */
enum { ENOUGH_VALUES = 4 };

struct variant {
    struct str name;
    double *values; /* the caller's; sorted, and at least one */
    size_t n;
    double low, median, high;
    double mean_tier; /* NAN until stability_of sets it */
    uint32_t tier;    /* 0 is the best */
    uint32_t id;      /* the caller's own */
};

/* Sorts the values, and takes the interval. The variant borrows the name and the values. */
struct variant variant_of(struct str name, double *values, size_t count, const struct ranking *how);

/* The indexes of the first and the last value that is not an outlier, by Tukey's rule: within 1.5
 * interquartile ranges of the quartiles. */
struct whiskers {
    size_t first, last;
};
struct whiskers variant_whiskers(const struct variant *v);

/* Leaves out the outliers, and takes the interval again. */
void variant_drop_outliers(struct variant *v, const struct ranking *how);

double variant_mean(const struct variant *v);

/* Whether all of a's interval lies strictly on the better side of b's. */
bool variant_better(const struct variant *a, const struct variant *b, const struct ranking *how);

/* Sets each one's tier, and keeps their order. */
void assign_tiers(struct variant *variants, size_t count, const struct ranking *how);

/* Best first: by tier if asked, then median, then name. */
void sort_variants(struct variant *variants, size_t count, const struct ranking *how, bool by_tier);

/* How much the tiers depend on the width of the intervals. */
enum { STABILITY_WIDTHS = 4 };

struct stability {
    struct stability_trial {
        int low, high; /* percentiles */
        uint32_t tiers;
        double distance; /* the mean distance of the variants' tiers from their mean tiers */
    } trials[STABILITY_WIDTHS];
    size_t closest; /* the index of the first trial with the least distance */
};

/* Ranks one variant or more at each width, and sets each one's `mean_tier`. Their tiers stay. */
struct stability stability_of(struct variant *variants, size_t count, const struct ranking *how);

#endif
