/* The fast methods equal their definitions, taken over all pairs, on inputs with many ties. */
#include "ranking/ranking.h"

#include "check.h"

enum { MAX_VARIANTS = 24, MAX_VALUES = 5 };

static struct variant v[MAX_VARIANTS];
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
                if (better(a, b))
                    tiers[b] = MAX(tiers[b], tiers[a] + 1);
}

struct place_in_line {
    uint32_t depth;
    int beats, beaten;
    bool placed;
};

static bool goes_first(const struct place_in_line *a, const struct place_in_line *b)
{
    if (a->placed != b->placed)
        return b->placed;
    if (a->depth != b->depth)
        return a->depth < b->depth;
    if (a->beats != b->beats)
        return a->beats > b->beats;
    return a->beaten < b->beaten;
}

static void by_reduction(uint32_t *tiers)
{
    uint32_t depths[MAX_VARIANTS] = {0};
    struct place_in_line line[MAX_VARIANTS] = {0};
    by_depth(depths);

    for (size_t a = 0; a < count; a++) {
        line[a].depth = depths[a];
        for (size_t b = 0; b < count; b++) {
            if (depths[b] == depths[a] + 1 && better(a, b)) {
                line[a].beats++;
                line[b].beaten++;
            }
        }
    }

    for (size_t placed = 0, last = 0; placed < count; placed++) {
        size_t next = 0;
        for (size_t a = 0; a < count; a++)
            if (goes_first(&line[a], &line[next]))
                next = a;

        if (placed)
            tiers[next] = tiers[last] + better(last, next);
        line[next].placed = true;
        last = next;
    }
}

static void by_components(uint32_t *tiers)
{
    size_t set[MAX_VARIANTS]; /* each one's set, named by its first member */
    for (size_t a = 0; a < count; a++)
        set[a] = a;

    for (size_t round = 0; round < count; round++)
        for (size_t a = 0; a < count; a++)
            for (size_t b = 0; b < count; b++)
                if (!better(a, b) && !better(b, a))
                    set[b] = MIN(set[a], set[b]);

    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            if (set[a] == a && set[b] != a && better(a, b))
                tiers[b]++;
}

int main(void)
{
    static void (*const plain[])(uint32_t *) = {
        [METHOD_REDUCED] = by_reduction, [METHOD_DEPTH] = by_depth, [METHOD_MIN] = by_components};
    static double values[MAX_VARIANTS][MAX_VALUES];

    for (int round = 0; round < 6000; round++) {
        uint32_t tiers[MAX_VARIANTS] = {0};
        how = (struct ranking){(enum method)(round % 3), (double)random_below(3) / 4,
                               (double)(2 + random_below(3)) / 4, random_below(2)};

        count = 1 + (size_t)random_below(MAX_VARIANTS);
        for (size_t a = 0; a < count; a++) {
            int64_t centre = random_below(12), width = 1 + random_below(5);
            for (size_t i = 0; i < MAX_VALUES; i++)
                values[a][i] = (double)(centre + random_below(width));
            v[a] = variant_of(STR(""), values[a], 1 + (size_t)random_below(MAX_VALUES), &how);
        }

        assign_tiers(v, count, &how);
        plain[how.method](tiers);
        for (size_t a = 0; a < count; a++)
            CHECK(v[a].tier == tiers[a]);
    }
    return 0;
}
