#include "base/sort.h"

/* For fewer values, counting their bytes costs more than merging. */
enum { MIN_BY_RADIX = 128 };

SORT_DEFINE(ints_up, int64_t, *a < *b)
SORT_DEFINE(doubles_up, double, *a < *b)

void sort_ints(int64_t *values, size_t count)
{
    ints_up(values, count);
}

void sort_unique(int_vec *values)
{
    sort_ints(values->v, values->n);

    size_t kept = 0;
    vec_each (value, values)
        if (!kept || *value != values->v[kept - 1])
            values->v[kept++] = *value;
    values->n = kept;
}

/* A variant has few values, and their order cannot be predicted: sorting them without a branch is faster. */
static void sort_few_doubles(double *values, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        double carried = values[i];

        for (size_t j = i; j; j--) {
            double before = values[j - 1];
            values[j] = MAX(before, carried);
            carried = MIN(before, carried);
        }
        values[0] = carried;
    }
}

/* Doubles are in the order of these numbers. */
static uint64_t order_of(double value)
{
    uint64_t bits, sign = UINT64_C(1) << 63;
    memcpy(&bits, &value, sizeof bits);
    return bits & sign ? ~bits : bits | sign;
}

/* Moves the values to `to`, in the order of one of their bytes. */
static void sort_by_byte(const double *from, double *to, size_t count, int shift)
{
    size_t starts[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(uint8_t)(order_of(from[i]) >> shift) + 1]++;
    for (size_t byte = 1; byte <= UINT8_MAX; byte++)
        starts[byte] += starts[byte - 1];

    for (size_t i = 0; i < count; i++)
        to[starts[(uint8_t)(order_of(from[i]) >> shift)]++] = from[i];
}

/* A radix sort. Durations are whole numbers of like size, and differ in only about half of their bytes. */
static void sort_many_doubles(double *values, size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= order_of(values[i]) ^ order_of(values[0]);

    double *spare = xrealloc(NULL, count, sizeof *spare), *from = values;
    for (int shift = 0; shift < 64; shift += 8) {
        if (!(uint8_t)(differing >> shift))
            continue;

        double *to = from == values ? spare : values;
        sort_by_byte(from, to, count, shift);
        from = to;
    }

    if (from == spare)
        memcpy(values, spare, count * sizeof *values);
    xfree(spare);
}

void sort_doubles(double *values, size_t count)
{
    if (count <= SORT_BY_INSERTION)
        sort_few_doubles(values, count);
    else if (count >= MIN_BY_RADIX)
        sort_many_doubles(values, count);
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
        return sorted[MIN(below, count - 1)];
    return sorted[below] + (sorted[below + 1] - sorted[below]) * part;
}

double median(double *values, size_t count)
{
    if (!count)
        return 0;

    sort_doubles(values, count);
    return quantile(values, count, 0.5);
}
