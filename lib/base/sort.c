#include "base/sort.h"

SORT_DEFINE(ints_up, int64_t, *a < *b)
SORT_DEFINE(doubles_up, double, *a < *b)

void sort_ints(int64_t *values, size_t count)
{
    ints_up(values, count);
}

/* A variant has few values, and their order cannot be predicted: sorting them without a branch is faster. */
static void sort_few_doubles(double *values, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        double carried = values[i];

        for (size_t j = i; j; j--) {
            double before = values[j - 1];
            values[j] = MOST(before, carried);
            carried = LEAST(before, carried);
        }
        values[0] = carried;
    }
}

void sort_doubles(double *values, size_t count)
{
    if (count <= SORT_BY_INSERTION)
        sort_few_doubles(values, count);
    else
        doubles_up(values, count);
}

double quantile(const double *sorted, size_t count, double p)
{
    /* 0.35 * 20 must be position 7 exactly, or intervals that touch would come apart. */
    const double rounding_error = 1e-9;

    double position = p * (double)(count - 1);
    size_t below = (size_t)(position + rounding_error);
    double part = position - (double)below;

    if (below + 1 >= count || part < rounding_error)
        return sorted[LEAST(below, count - 1)];
    return sorted[below] + (sorted[below + 1] - sorted[below]) * part;
}

double median(double *values, size_t count)
{
    if (!count)
        return 0;

    sort_doubles(values, count);
    return quantile(values, count, 0.5);
}
