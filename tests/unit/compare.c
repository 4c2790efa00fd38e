/* Two runs of one job are seldom called changed, however few and noisy their steps; a real change is found.
 */
#include "compare/compare.h"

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

/* The same job in both runs, but every `period`-th step takes `factor` times as long in the later one, and
 * `factor_before` times in the earlier one. The two windows start at different points of the pattern. */
static enum step_change change_with_pattern(size_t count, size_t period, double factor_before, double factor)
{
    double_vec before = random_steps(count, 1e8, 0.005), after = random_steps(count, 1e8, 0.005);
    for (size_t i = 0; i < count; i++) {
        if (i % period == period - 1)
            before.v[i] *= factor_before;
        if (i % period == 0)
            after.v[i] *= factor;
    }

    enum step_change change = change_of_steps(&before, &after);
    vec_free(&before);
    vec_free(&after);
    return change;
}

/* Each letter is a step: a dot takes 20 ms, and a digit stalls for so many tenths of a second more. */
static double_vec steps_like(const char *pattern)
{
    double_vec steps = random_steps(strlen(pattern), 2e7, 0.02);
    for (size_t i = 0; i < steps.n; i++)
        if (pattern[i] != '.')
            steps.v[i] += 1e8 * (pattern[i] - '0');
    return steps;
}

static enum step_change change_with_bursts(const char *pattern_before, const char *pattern_after)
{
    double_vec before = steps_like(pattern_before), after = steps_like(pattern_after);
    enum step_change change = change_of_steps(&before, &after);
    vec_free(&before);
    vec_free(&after);
    return change;
}

int main(void)
{
    CHECK(change_with_bursts("..3...1.", "........") == STEP_FASTER);
    CHECK(change_with_bursts(".....", "9..1.") == STEP_SLOWER);
    CHECK(change_with_bursts("2..9.1...4..1.3.", "..........1.........") == STEP_FASTER);

    /* Bursts in both runs; one stall; and a run too short to show a burst. */
    CHECK(change_with_bursts("..3...1.", ".1...2..") == STEP_SAME);
    CHECK(change_with_bursts("..3...4.", "....3...") == STEP_SAME);
    CHECK(change_with_bursts("..9.....", "........") == STEP_SAME);
    CHECK(change_with_bursts("3......3", "....") == STEP_SAME);

    for (size_t period = 2; period <= 10; period++) {
        CHECK(change_with_pattern(3 * period, period, 1, 3) == STEP_SLOWER);
        CHECK(change_with_pattern(100, period, 3, 1) == STEP_FASTER);
        CHECK(change_with_pattern(3 * period + 1, period, 3, 3) == STEP_SAME);
    }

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
