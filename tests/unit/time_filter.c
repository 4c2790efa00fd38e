/* A time filter never denies a moment that a span holds, and denies most that it does not. */
#include "timeline/time_filter.h"

#include "check.h"

enum { MOMENTS = 200, SPANS = 20000, RANGE = 10000000, LONGEST = 80000 };

/* Returns how many spans it denied. */
static int check_spans(int64_t origin, size_t max_bytes)
{
    int64_t moments[MOMENTS];
    struct time_filter filter = time_filter_new(MOMENTS, max_bytes);
    for (size_t i = 0; i < MOMENTS; i++) {
        moments[i] = origin + random_below(RANGE);
        time_filter_add(&filter, moments[i]);
    }

    int denied = 0;
    for (int span = 0; span < SPANS; span++) {
        int64_t start = origin + random_below(RANGE), end = start + random_below(1 + random_below(LONGEST));
        if (time_filter_may_hold(&filter, start, end))
            continue;

        denied++;
        for (size_t i = 0; i < MOMENTS; i++)
            CHECK(moments[i] < start || moments[i] > end);
    }
    xfree(filter.bits);
    return denied;
}

int main(void)
{
    static const int64_t origins[] = {0, -RANGE / 2, INT64_C(1736408883704643212)};

    for (size_t i = 0; i < COUNT_OF(origins); i++) {
        CHECK(check_spans(origins[i], SIZE_MAX) > SPANS / 2);
        CHECK(check_spans(origins[i], 100) > 0);
        check_spans(origins[i], 0);
    }
    return 0;
}
