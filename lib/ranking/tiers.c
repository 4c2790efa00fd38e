/* The three methods that put variants into tiers. ranking.h declares them. */
#include <math.h>
#include <tracepipe/points.h>

#include "base/sort.h"
#include "ranking/ranking.h"

/* A variant's interval, turned so that lower is better. */
struct entrant {
    double best, worst;
    uint32_t variant; /* its place among the caller's */
    uint32_t depth;
    uint32_t beats;  /* how many of the next depth */
    uint32_t beaten; /* by how many of the depth before */
};

/* The worse end of an entrant's interval. */
struct ending {
    double worst;
    uint32_t entrant;
};

static struct entrant entrant_of(const struct variant *v, const struct ranking *how)
{
    if (how->higher_is_better)
        return (struct entrant){.best = -v->high, .worst = -v->low};
    return (struct entrant){.best = v->low, .worst = v->high};
}

bool variant_better(const struct variant *a, const struct variant *b, const struct ranking *how)
{
    return entrant_of(a, how).worst < entrant_of(b, how).best;
}

static bool lines_up_before(const struct entrant *a, const struct entrant *b)
{
    if (a->depth != b->depth)
        return a->depth < b->depth;
    if (a->beats != b->beats)
        return a->beats > b->beats;
    return a->beaten < b->beaten;
}

SORT_DEFINE(sort_by_best, struct entrant, a->best < b->best)
SORT_DEFINE(sort_endings, struct ending, a->worst < b->worst)
SORT_DEFINE(sort_lineup, struct entrant, lines_up_before(a, b))

/* In order of their best ends, the ones that are better than each are a growing set. So depths never fall. */
static void find_depths(struct entrant *entrants, const struct ending *endings, size_t count)
{
    uint32_t depth = 0;
    size_t ended = 0;

    for (size_t i = 0; i < count; i++) {
        for (; ended < count && endings[ended].worst < entrants[i].best; ended++)
            depth = MOST(depth, entrants[endings[ended].entrant].depth + 1);
        entrants[i].depth = depth;
    }
}

/* One sweep over both ends of all intervals. An entrant is beaten by those that have ended when it begins,
 * and beats those that have not begun when it ends. */
static void count_neighbours(struct entrant *entrants, const struct ending *endings, size_t count)
{
    size_t depths = entrants[count - 1].depth + 1;
    uint32_t *not_begun_at = xcalloc(depths + 1, sizeof *not_begun_at);
    uint32_t *ended_at = xcalloc(depths, sizeof *ended_at);
    for (size_t i = 0; i < count; i++)
        not_begun_at[entrants[i].depth]++;

    for (size_t begun = 0, ended = 0; ended < count;) {
        if (begun < count && entrants[begun].best <= endings[ended].worst) {
            struct entrant *begins = &entrants[begun++];
            if (begins->depth)
                begins->beaten = ended_at[begins->depth - 1];
            not_begun_at[begins->depth]--;
        } else {
            struct entrant *ends = &entrants[endings[ended++].entrant];
            ends->beats = not_begun_at[ends->depth + 1];
            ended_at[ends->depth]++;
        }
    }

    xfree(not_begun_at);
    xfree(ended_at);
}

/* Takes the entrants in order of their best ends. */
static void line_up_by_depth(struct entrant *entrants, size_t count, enum method method)
{
    struct ending *endings = xcalloc(count, sizeof *endings);
    for (uint32_t i = 0; i < count; i++)
        endings[i] = (struct ending){.worst = entrants[i].worst, .entrant = i};
    sort_endings(endings, count);

    find_depths(entrants, endings, count);
    if (method == METHOD_REDUCED) {
        count_neighbours(entrants, endings, count);
        sort_lineup(entrants, count);
    }

    xfree(endings);
}

void assign_tiers(struct variant *variants, size_t count, const struct ranking *how)
{
    TP_TASK_SCOPE(AssignTiers);
    if (!count)
        return;

    struct entrant *entrants = xcalloc(count, sizeof *entrants);
    for (uint32_t i = 0; i < count; i++) {
        entrants[i] = entrant_of(&variants[i], how);
        entrants[i].variant = i;
    }
    sort_by_best(entrants, count);
    if (how->method != METHOD_MIN)
        line_up_by_depth(entrants, count, how->method);

    uint32_t tier = 0;
    double edge = entrants[0].worst; /* the next one begins a tier if it lies beyond this */
    for (const struct entrant *next = entrants; next < entrants + count; next++) {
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

    xfree(entrants);
}
