#include "base/sort.h"

SORT_DEFINE(ints_up, int64_t, *a < *b)
SORT_DEFINE(doubles_up, double, *a < *b)

void sort_ints(int64_t *values, size_t count)
{
    ints_up(values, count);
}

void sort_doubles(double *values, size_t count)
{
    /* A variant has few values, and their order cannot be predicted: sorting them without a branch is faster.
     */
    for (size_t i = 1; count <= 16 && i < count; i++) {
        double carried = values[i];
        for (size_t j = i; j; j--) {
            double before = values[j - 1];
            values[j] = before > carried ? before : carried;
            carried = before < carried ? before : carried;
        }
        values[0] = carried;
    }
    if (count > 16)
        doubles_up(values, count);
}

double quantile(const double *sorted, size_t count, double p)
{
    double position = p * (double)(count - 1);
    /* 0.35 * 20 must be position 7 exactly, or intervals that touch would come apart. */
    size_t below = (size_t)(position + 1e-9);
    double part = position - (double)below;
    if (below + 1 >= count || part < 1e-9)
        return sorted[LEAST(below, count - 1)];
    return sorted[below] + (sorted[below + 1] - sorted[below]) * part;
}

double median(double *values, size_t count)
{
    sort_doubles(values, count);
    return count ? quantile(values, count, 0.5) : 0;
}
