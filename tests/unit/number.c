/* Numbers against the C library, and the roundings that the records promise. */
#include "base/number.h"

#include <inttypes.h>
#include <math.h>

#include "base/sort.h"
#include "check.h"

static void check_random(void)
{
    char ours[NUMBER_SIZE], theirs[NUMBER_SIZE];
    int64_t value = (int64_t)random_bits() >> random_below(64);
    *format_int(ours, value) = 0;
    snprintf(theirs, sizeof theirs, "%" PRId64, value);
    CHECK(strcmp(ours, theirs) == 0 && parse_int(str_of(ours)) == value);

    int scale = (int)random_below(10);
    CHECK(parse_scaled(str_between(ours, format_scaled(ours, value, scale)), scale) == value);

    double real = (double)value * pow(10, (double)random_below(40) - 30), back;
    snprintf(theirs, sizeof theirs, "%.*g", 1 + (int)random_below(17), real);
    CHECK(parse_double(str_of(theirs), &back) && back == strtod(theirs, NULL));
    CHECK(parse_double(str_between(ours, format_double(ours, real)), &back) &&
          fabs(back - real) <= fabs(real) * 1e-14);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Counts of every size, since each has a sort of its own. */
static void check_sorting(void)
{
    enum { MAX_VALUES = 600 };
    double ours[MAX_VALUES], theirs[MAX_VALUES];
    size_t count = (size_t)random_below(MAX_VALUES);
    int64_t range = 1 + random_below(INT64_C(1) << random_below(60)), lowest = -random_below(2) * range / 2;

    for (size_t i = 0; i < count; i++)
        ours[i] = theirs[i] = (double)(lowest + random_below(range)) / 8;
    sort_doubles(ours, count);
    qsort(theirs, count, sizeof *theirs, compare_doubles);
    for (size_t i = 0; i < count; i++)
        CHECK(ours[i] == theirs[i]);
}

int main(void)
{
    for (int round = 0; round < 500; round++)
        check_sorting();

    CHECK(parse_scaled(STR("1736408883704643.212"), 3) == 1736408883704643212);
    CHECK(parse_scaled(STR("1736408883704643.2125"), 3) == 1736408883704643213);
    CHECK(parse_scaled(STR("0.0005"), 3) == 1 && parse_scaled(STR("0.00049999999999999999999999"), 3) == 0);
    CHECK(parse_scaled(STR("-0.0005"), 3) == 0 && parse_scaled(STR("-0.00051"), 3) == -1);
    CHECK(parse_scaled(STR("1.671792838195313e9"), 9) == 1671792838195313000);

    const char *const refused[] = {"",     ".", "-", "1e", "1e+", "1.2.3", "1e30", "9223372036854775808",
                                   "0x10", "1 "};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        CHECK(parse_scaled(str_of(refused[i]), 0) == NONE);

    uint64_t id;
    CHECK(parse_unsigned(STR("18446744073709551615"), &id) && id == UINT64_MAX);
    CHECK(!parse_unsigned(STR("18446744073709551616"), &id) && !parse_unsigned(STR("1234567x9"), &id));

    for (int round = 0; round < 100000; round++)
        check_random();
    return 0;
}
