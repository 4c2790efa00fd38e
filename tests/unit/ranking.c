/* The fast methods equal their definitions, taken over all pairs, on inputs with many ties. */
#include "ranking/ranking.h"

#include "check.h"

enum { MOST_VARIANTS = 24, MOST_VALUES = 5 };

static struct variant v[MOST_VARIANTS];
static size_t count;
static struct ranking how;

static bool better(size_t a, size_t b)
{
    return how.higher_is_better ? v[a].low > v[b].high : v[a].high < v[b].low;
}

static void by_depth(uint32_t *tiers)
{
    for (size_t round = 0; round < count; round++)
        for (size_t a = 0; a < count; a++)
            for (size_t b = 0; b < count; b++)
                tiers[b] = better(a, b) ? MOST(tiers[b], tiers[a] + 1) : tiers[b];
}

static void by_reduction(uint32_t *tiers)
{
    uint32_t depths[MOST_VARIANTS] = {0};
    int64_t keys[MOST_VARIANTS];
    by_depth(depths);
    for (size_t a = 0; a < count; a++) {
        keys[a] = (int64_t)depths[a] * 10000;
        for (size_t b = 0; b < count; b++)
            keys[a] += (depths[b] + 1 == depths[a] && better(b, a)) -
                       100 * (depths[b] == depths[a] + 1 && better(a, b));
    }
    for (size_t placed = 0, last = 0; placed < count; placed++) {
        size_t next = 0;
        for (size_t a = 0; a < count; a++)
            next = keys[a] < keys[next] ? a : next;
        tiers[next] = placed ? tiers[last] + better(last, next) : 0;
        keys[last = next] = INT64_MAX;
    }
}

static void by_components(uint32_t *tiers)
{
    size_t set[MOST_VARIANTS];
    for (size_t a = 0; a < count; a++)
        set[a] = a;
    for (size_t round = 0; round < count; round++)
        for (size_t a = 0; a < count; a++)
            for (size_t b = 0; b < count; b++)
                set[b] = !better(a, b) && !better(b, a) ? LEAST(set[a], set[b]) : set[b];
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            tiers[b] += set[a] == a && set[b] != a && better(a, b);
}

int main(void)
{
    static void (*const plain[])(uint32_t *) = {
        [METHOD_REDUCED] = by_reduction, [METHOD_DEPTH] = by_depth, [METHOD_MIN] = by_components};
    static double values[MOST_VARIANTS][MOST_VALUES];
    for (int round = 0; round < 6000; round++) {
        uint32_t tiers[MOST_VARIANTS] = {0};
        how = (struct ranking){(enum method)(round % 3), (double)random_below(3) / 4,
                               (double)(2 + random_below(3)) / 4, random_below(2)};
        count = 1 + (size_t)random_below(MOST_VARIANTS);
        for (size_t a = 0; a < count; a++) {
            int64_t centre = random_below(12), width = 1 + random_below(5);
            for (size_t i = 0; i < MOST_VALUES; i++)
                values[a][i] = (double)(centre + random_below(width));
            v[a] = variant_of(STR(""), values[a], 1 + (size_t)random_below(MOST_VALUES), &how);
        }
        assign_tiers(v, count, &how);
        plain[how.method](tiers);
        for (size_t a = 0; a < count; a++)
            CHECK(v[a].tier == tiers[a]);
    }
    return 0;
}
