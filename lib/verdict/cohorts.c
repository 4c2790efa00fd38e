/* Like with like: which ranks can be judged, and against which. */
#include <math.h>

#include "verdict/verdict.h"

enum { MOST_PEERS = 8, MOST_LEADERS = 64 };
#define ALIKE 0.97
#define NEAR_ENOUGH 0.6

/* A cut file may lack any of its events, and then shows idle time that never was. So a step of it counts only
 * if it has as many kernels as that step on some whole rank. Marks count only where no rank has a timeline.
 */
void set_aside_unsound(struct verdict *v)
{
    MAP(bool) whole = {0};
    bool timelines = false;
    vec_each (rank, &v->ranks) {
        timelines |= rank->steps.n && !rank->from_marks;
        vec_each (step, &rank->steps)
            if (!rank->truncated)
                *map_at(&whole, KEY(step->number, (int64_t)fmin(step->of[KERNELS], 1e18))) = true;
    }
    v->in_ticks &= !timelines;
    vec_each (rank, &v->ranks) {
        size_t kept = 0;
        vec_each (step, &rank->steps)
            if (!(rank->from_marks && timelines) &&
                (!rank->truncated || !whole.n ||
                 map_find(&whole, KEY(step->number, (int64_t)fmin(step->of[KERNELS], 1e18)))))
                rank->steps.v[kept++] = *step;
        rank->steps.n = kept;
        v->judged += kept > 0;
    }
    map_free(&whole);
}

/* The share of a's kernel time in kernels that b runs too. `runs` is all false before and after. */
static double share_in_common(const struct member_rank *a, const struct member_rank *b, bool *runs)
{
    double common = 0, all = 0;
    vec_each (kernel, &b->kernels)
        runs[kernel->name] = true;
    vec_each (kernel, &a->kernels) {
        all += kernel->total;
        common += runs[kernel->name] ? kernel->total : 0;
    }
    vec_each (kernel, &b->kernels)
        runs[kernel->name] = false;
    return all > 0 ? common / all : 1;
}

struct cohort {
    const struct member_rank *leader;
    size_t members;
};

typedef VEC(struct cohort) cohort_list;

/* The place of the most alike cohort but the rank's own, if it reaches `least`; else SIZE_MAX. */
static size_t most_alike(const cohort_list *cohorts, const struct member_rank *rank, double least, bool *runs)
{
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < LEAST(cohorts->n, (size_t)MOST_LEADERS); i++) {
        const struct member_rank *leader = cohorts->v[i].leader;
        double alike = leader == rank || !cohorts->v[i].members
                           ? 0
                           : fmin(share_in_common(rank, leader, runs), share_in_common(leader, rank, runs));
        if (alike > least) {
            least = alike;
            best = i;
        }
    }
    return best;
}

/* Ranks that are nearly the same form cohorts. One that is left alone joins the nearest, if that is near
 * enough. */
void form_cohorts(struct verdict *v)
{
    cohort_list cohorts = {0};
    bool *runs = xcalloc(v->names.items.n, sizeof *runs);
    vec_each (rank, &v->ranks) {
        if (!rank->steps.n)
            continue;
        if ((rank->cohort = most_alike(&cohorts, rank, ALIKE, runs)) == SIZE_MAX) {
            rank->cohort = cohorts.n;
            vec_push(&cohorts, (struct cohort){rank, 0});
        }
        cohorts.v[rank->cohort].members++;
    }
    vec_each (rank, &v->ranks) {
        size_t nearest = rank->steps.n && cohorts.v[rank->cohort].members == 1
                             ? most_alike(&cohorts, rank, NEAR_ENOUGH, runs)
                             : SIZE_MAX;
        if (nearest != SIZE_MAX) {
            cohorts.v[rank->cohort].members--;
            cohorts.v[rank->cohort = nearest].members++;
        }
    }
    vec_free(&cohorts);
    free(runs);
}

rank_list peers_of(const struct verdict *v, const struct member_rank *rank)
{
    rank_list peers = {0};
    for (int strict = 2; strict >= 0 && !peers.n; strict--)
        vec_each (other, &v->ranks)
            if (other->steps.n && !other->named && other != rank && peers.n < MOST_PEERS &&
                (strict < 1 || !other->truncated) && (strict < 2 || other->cohort == rank->cohort))
                vec_push(&peers, other);
    return peers;
}
