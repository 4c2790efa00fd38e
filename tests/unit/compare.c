/* Two runs of one job are seldom called changed, however few and noisy their steps; a real change is found.
 */
#include "analysis/compare.h"

#include "check.h"

enum { PAIRS = 2000 };

/* Twelve even draws are close to a normal one. */
static double random_normal(void)
{
    double sum = -6;
    for (int i = 0; i < 12; i++)
        sum += (double)random_below(1000000) / 1e6;
    return sum;
}

static double_vec random_steps(size_t count, double mean, double noise)
{
    double_vec steps = {0};
    for (size_t i = 0; i < count; i++)
        vec_push(&steps, mean * (1 + noise * random_normal()));
    return steps;
}

/* In how many of 100 pairs the change is the wanted one. */
static double percent_of(enum step_change wanted, size_t count, double noise, double factor)
{
    double found = 0;
    for (int pair = 0; pair < PAIRS; pair++) {
        double_vec before = random_steps(count, 1e8, noise), after = random_steps(count, 1e8 * factor, noise);
        found += change_of_steps(&before, &after) == wanted;
        vec_free(&before);
        vec_free(&after);
    }
    return 100 * found / PAIRS;
}

int main(void)
{
    for (size_t count = 4; count <= 16; count *= 2) {
        CHECK(percent_of(STEP_SAME, count, 0.005, 1) >= 99);
        CHECK(percent_of(STEP_SAME, count, 0.05, 1) >= 99);
        CHECK(percent_of(STEP_SLOWER, count, 0.008, 1.05) >= 95);
        CHECK(percent_of(STEP_FASTER, count, 0.1, 0.4) >= 95);
    }

    CHECK(percent_of(STEP_SAME, 1, 0.01, 1) >= 99);
    CHECK(percent_of(STEP_SLOWER, 1, 0.01, 1.1) >= 95);
    return 0;
}
