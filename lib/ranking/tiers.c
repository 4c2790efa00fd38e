/* The three methods that put variants into tiers. ranking.h declares them. */
#include <math.h>
#include <tracepipe/points.h>

#include "base/sort.h"
#include "ranking/ranking.h"

/* A variant's interval, negated if need be, so that lower is better. */
struct candidate {
    double best, worst;
    uint32_t variant; /* its index among the caller's */
    uint32_t depth;
    uint32_t beats;  /* how many of the next depth */
    uint32_t beaten; /* by how many of the depth before */
};

/* The worse end of a candidate's interval. */
struct ending {
    double worst;
    uint32_t candidate;
};

static struct candidate candidate_of(const struct variant *v, const struct ranking *how)
{
    if (how->higher_is_better)
        return (struct candidate){.best = -v->high, .worst = -v->low};
    return (struct candidate){.best = v->low, .worst = v->high};
}

bool variant_better(const struct variant *a, const struct variant *b, const struct ranking *how)
{
    return candidate_of(a, how).worst < candidate_of(b, how).best;
}

static bool lines_up_before(const struct candidate *a, const struct candidate *b)
{
    if (a->depth != b->depth)
        return a->depth < b->depth;
    if (a->beats != b->beats)
        return a->beats > b->beats;
    return a->beaten < b->beaten;
}

SORT_DEFINE(sort_by_best, struct candidate, a->best < b->best)
SORT_DEFINE(sort_endings, struct ending, a->worst < b->worst)
SORT_DEFINE(sort_lineup, struct candidate, lines_up_before(a, b))

/* In order of their best ends, the ones that are better than each are a growing set. So depths never fall. */
static void find_depths(struct candidate *candidates, const struct ending *endings, size_t count)
{
    uint32_t depth = 0;
    size_t ended = 0;

    for (size_t i = 0; i < count; i++) {
        for (; ended < count && endings[ended].worst < candidates[i].best; ended++)
            depth = MAX(depth, candidates[endings[ended].candidate].depth + 1);
        candidates[i].depth = depth;
    }
}

/* One sweep over both ends of all intervals. A candidate is beaten by those that have ended when it begins,
 * and beats those that have not begun when it ends. */
static void count_neighbours(struct candidate *candidates, const struct ending *endings, size_t count)
{
    size_t depths = candidates[count - 1].depth + 1;
    uint32_t *not_begun_at = xcalloc(depths + 1, sizeof *not_begun_at);
    uint32_t *ended_at = xcalloc(depths, sizeof *ended_at);
    for (size_t i = 0; i < count; i++)
        not_begun_at[candidates[i].depth]++;

    for (size_t begun = 0, ended = 0; ended < count;) {
        if (begun < count && candidates[begun].best <= endings[ended].worst) {
            struct candidate *begins = &candidates[begun++];
            if (begins->depth)
                begins->beaten = ended_at[begins->depth - 1];
            not_begun_at[begins->depth]--;
        } else {
            struct candidate *ends = &candidates[endings[ended++].candidate];
            ends->beats = not_begun_at[ends->depth + 1];
            ended_at[ends->depth]++;
        }
    }

    xfree(not_begun_at);
    xfree(ended_at);
}

/* Takes the candidates in order of their best ends. */
static void line_up_by_depth(struct candidate *candidates, size_t count, enum method method)
{
    struct ending *endings = xcalloc(count, sizeof *endings);
    for (uint32_t i = 0; i < count; i++)
        endings[i] = (struct ending){.worst = candidates[i].worst, .candidate = i};
    sort_endings(endings, count);

    find_depths(candidates, endings, count);
    if (method == METHOD_REDUCED) {
        count_neighbours(candidates, endings, count);
        sort_lineup(candidates, count);
    }

    xfree(endings);
}

void assign_tiers(struct variant *variants, size_t count, const struct ranking *how)
{
    TP_TASK_SCOPE(AssignTiers);
    if (!count)
        return;

    struct candidate *candidates = xcalloc(count, sizeof *candidates);
    for (uint32_t i = 0; i < count; i++) {
        candidates[i] = candidate_of(&variants[i], how);
        candidates[i].variant = i;
    }
    sort_by_best(candidates, count);
    if (how->method != METHOD_MIN)
        line_up_by_depth(candidates, count, how->method);

    uint32_t tier = 0;
    double edge = candidates[0].worst; /* the next one begins a tier if it lies beyond this */
    for (const struct candidate *next = candidates; next < candidates + count; next++) {
        if (how->method == METHOD_DEPTH)
            tier = next->depth;
        else if (next->best > edge)
            tier++;
        variants[next->variant].tier = tier;

        if (how->method == METHOD_MIN)
            edge = fmax(edge, next->worst);
        else
            edge = next->worst;
    }

    xfree(candidates);
}
