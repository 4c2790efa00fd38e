/* Unions, differences and nesting against a count of every instant. */
#include "base/cover.h"
#include "base/nest.h"
#include "check.h"

enum { END = 80 };

static cover random_cover(bool *covered)
{
    cover c = {0};
    for (int64_t start = 0; (start += random_below(9)) < END - 10;) {
        int64_t length = random_below(10);
        cover_add(&c, start, start + length);
        memset(covered + start, true, (size_t)length);
    }
    return c;
}

static void check_covers(void)
{
    bool in_a[END] = {0}, in_b[END] = {0};
    cover a = random_cover(in_a), b = random_cover(in_b), rest = cover_minus(&a, &b);
    struct interval window = {random_below(END / 2), END / 2 + random_below(END / 2)};
    int64_t only_a = 0, within = 0;
    for (int64_t t = 0; t < END; t++) {
        only_a += in_a[t] && !in_b[t];
        within += in_a[t] && t >= window.start && t < window.end;
    }
    CHECK(cover_length(&rest) == only_a && cover_within(&a, window) == within);
    vec_free(&a);
    vec_free(&b);
    vec_free(&rest);
}

static void check_nest(void)
{
    nest set = {0};
    for (uint32_t i = 0; i < 30; i++)
        nest_add(&set, random_below(END), random_below(20), i);
    nest_build(&set);
    for (int64_t t = 0; t < END; t++) {
        const struct nested *latest = NULL;
        vec_each (one, &set)
            latest = one->start <= t && t < one->end ? one : latest;
        CHECK(nest_holder(&set, t) == latest);
    }
    vec_free(&set);
}

int main(void)
{
    for (int round = 0; round < 2000; round++) {
        check_covers();
        check_nest();
    }
    return 0;
}
