/* Partial ranking (Sankaran, Karlsson and Bientinesi, arXiv 2405.18259): variants that cannot be told apart
 * share a tier. All methods need only sorting and searching, and no table of pairs. */
#ifndef RANKING_RANKING_H
#define RANKING_RANKING_H

#include "record/put.h"

#define METHOD_NAMES "reduced|depth|min"
enum method { METHOD_REDUCED, METHOD_DEPTH, METHOD_MIN };

struct ranking {
    enum method method;
    double low, high; /* the ends of a variant's interval, as quantiles from 0 to 1 */
    bool higher_is_better;
};

#define USUAL_RANKING ((struct ranking){METHOD_REDUCED, 0.25, 0.75, false})
/* With fewer values, an interval says little about the noise. */
enum { ENOUGH_VALUES = 4 };

struct variant {
    struct str name;
    double *values; /* the caller's; sorted, and at least one */
    size_t n;
    double low, median, high, mean_tier;
    uint32_t tier;
    uint32_t id; /* the caller's own */
};

/* Sorts the values, and takes the interval. */
struct variant variant_of(struct str name, double *values, size_t count, const struct ranking *how);
/* Leaves out the values that lie over 1.5 interquartile ranges outside the quartiles. */
void variant_drop_outliers(struct variant *v, const struct ranking *how);
double variant_mean(const struct variant *v);
/* Whether all of a's interval lies strictly on the better side of b's. */
bool variant_better(const struct variant *a, const struct variant *b, const struct ranking *how);

/* Sets each one's tier, and keeps their order. */
void assign_tiers(struct variant *variants, size_t count, const struct ranking *how);
/* Best first: by tier if asked, then median, then name. */
void sort_variants(struct variant *variants, size_t count, const struct ranking *how, bool by_tier);

/* Ranks at four widths of interval, sets each `mean_tier`, and writes a `stability` record for each width. */
void stability_write(struct variant *variants, size_t count, const struct ranking *how, struct buf *out);
/* `unit` may be empty. */
void tiers_write(const struct variant *variants, size_t count, struct str unit, struct buf *out);

#endif
