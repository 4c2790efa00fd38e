/* Which ranks hold the job back, beyond noise, and what that costs. */
#include <inttypes.h>
#include <math.h>

#include "base/sort.h"
#include "ranking/ranking.h"
#include "verdict/verdict.h"

enum { MOST_STALL_NOTES = 20 };

/* Sets each step's excess: over the usual among the unnamed of its cohort, or of the job if that is less, as
 * beside a heavy stage. */
static void find_excess(struct verdict *v)
{
    MAP(double_vec) times = {0}; /* by slot and cohort, or -1 for the job */
    vec_each (rank, &v->ranks) {
        vec_each (step, &rank->steps) {
            for (int64_t whole = 0; whole < 2 && !rank->named; whole++) {
                double_vec *own =
                    map_at(&times, KEY((int64_t)step->slot, whole ? -1 : (int64_t)rank->cohort));
                vec_push(own, step->of[OWN]);
            }
        }
    }
    vec_each (own, &times)
        own->v[0] = lower_median(own->v, own->n);
    vec_each (rank, &v->ranks) {
        vec_each (step, &rank->steps) {
            const double_vec *job = map_find(&times, KEY((int64_t)step->slot, -1)),
                             *cohort = map_find(&times, KEY((int64_t)step->slot, (int64_t)rank->cohort));
            step->excess = job ? step->of[OWN] - fmin(job->v[0], (cohort ? cohort : job)->v[0]) : 0;
        }
    }
    vec_each (own, &times)
        vec_free(own);
    map_free(&times);
}

/* The spread of a rank's own time from step to step. Differences between neighbours leave out what all ranks
 * share in a step, and their distance from their own median leaves out faults that last. */
static double find_noise(const struct verdict *v)
{
    double_vec all = {0}, pair = {0};
    const struct member_rank *last = NULL;
    vec_each (rank, &v->ranks) {
        pair.n = 0;
        vec_each (step, &rank->steps) {
            const struct step *other = last ? step_of(last, step->number) : NULL;
            if (other)
                vec_push(&pair, step->of[OWN] - other->of[OWN]);
        }
        double middle = median(pair.v, pair.n);
        for (size_t i = 0; pair.n > 2 && i < pair.n; i++)
            vec_push(&all, fabs(pair.v[i] - middle));
        last = rank->steps.n ? rank : last;
    }
    double noise = median(all.v, all.n) * 1.4826 / M_SQRT2; /* as a standard deviation */
    vec_free(&all);
    vec_free(&pair);
    return noise;
}

static struct variant excess_of(const struct member_rank *rank, double_vec *values)
{
    values->n = 0;
    vec_each (step, &rank->steps)
        vec_push(values, step->excess);
    return variant_of(STR(""), values->v, values->n, &USUAL_RANKING);
}

/* A rank is suspect if it falls into a worse tier than the better half of the ranks, or is clearly slow again
 * and again. */
static void mark_suspects(struct verdict *v, double noise, double threshold)
{
    double_vec own = {0}, pool = {0}, medians = {0};
    vec_each (rank, &v->ranks)
        if (rank->steps.n)
            vec_push(&medians, excess_of(rank, &own).median);
    double middle = lower_median(medians.v, medians.n);
    vec_each (rank, &v->ranks)
        if (rank->steps.n && excess_of(rank, &own).median <= middle)
            vec_each (value, &own)
                vec_push(&pool, *value);
    struct variant peers = variant_of(STR(""), pool.v, pool.n, &USUAL_RANKING);
    vec_each (rank, &v->ranks) {
        if (!rank->steps.n)
            continue;
        struct variant pair[2] = {peers, excess_of(rank, &own)};
        size_t slow = 0;
        vec_each (step, &rank->steps)
            slow += step->excess > threshold;
        assign_tiers(pair, 2, &USUAL_RANKING);
        /* With few steps, quartiles part by chance; and of two steps, one stall would lift both. */
        bool worse_tier =
            pair[1].tier > pair[0].tier && own.n > 2 && pair[1].median > 3 * noise / sqrt((double)own.n);
        rank->named |= (worse_tier || is_habit(slow, own.n)) && (own.n > 1 || v->slots.n == 1);
    }
    vec_free(&own);
    vec_free(&pool);
    vec_free(&medians);
}

/* The mean time by which it is later than the slowest rank that is not named. A stall on top of a fault is
 * not its cost. */
static double cost_of(const struct member_rank *rank, const double *slowest)
{
    double sum = 0, most = 0, second = 0;
    vec_each (step, &rank->steps) {
        double late = slowest[step->slot] < 0 ? 0 : fmax(step->of[OWN] - slowest[step->slot], 0);
        sum += late;
        second = fmax(second, fmin(most, late));
        most = fmax(most, late);
    }
    return (rank->steps.n > 2 && most > 2 * second ? sum - most + second : sum) / (double)rank->steps.n;
}

/* Each suspect that costs too little joins those that the others are held against, until none is left to
 * drop. */
static void keep_costly(struct verdict *v)
{
    double *slowest = xcalloc(v->slots.n, sizeof *slowest);
    for (size_t i = 0; i < v->slots.n; i++)
        slowest[i] = -1;
    for (bool dropped = true; dropped;) {
        dropped = false;
        vec_each (rank, &v->ranks)
            vec_each (step, &rank->steps)
                slowest[step->slot] =
                    rank->named ? slowest[step->slot] : fmax(slowest[step->slot], step->of[OWN]);
        vec_each (rank, &v->ranks) {
            if (rank->named && (rank->lost = cost_of(rank, slowest)) < SMALLEST_SHARE * v->step_time) {
                rank->named = false;
                dropped = true;
            }
        }
    }
    free(slowest);
}

/* With most of a job unseen, a rank that itself waits longer than it is late is hardly the one that all wait
 * for. */
static bool may_be_victim(const struct verdict *v, const struct member_rank *rank)
{
    bool mostly_unseen =
        (int64_t)v->judged * 2 < v->world_size || (!v->world_size && v->slots.n == 1 && v->judged < 3);
    return mostly_unseen && rank_mean(rank, EXPOSED) > 2 * rank->lost;
}

static void report(struct verdict *v, const struct member_rank *rank, double threshold)
{
    struct finding *f = explain_rank(v, rank, threshold);
    if (!f || !may_be_victim(v, rank))
        return;
    char *seen = f->summary;
    f->summary = xprintf("%s But it also waits %s a step for ranks that have no profile here, so it may not "
                         "be what holds the job back.",
                         seen, time_text(v, rank_mean(rank, EXPOSED)).text);
    f->note = true;
    free(seen);
}

struct stall {
    const struct member_rank *rank;
    const struct step *step;
};

SORT_DEFINE(sort_stalls, struct stall, a->step->excess > b->step->excess)

static void note_stalls(struct verdict *v, double threshold)
{
    VEC(struct stall) stalls = {0};
    double_vec own = {0};
    vec_each (rank, &v->ranks) {
        double usual = rank->steps.n > 1 && !rank->named
                           ? excess_of(rank, &own).values[(rank->steps.n - 1) / 2]
                           : INFINITY;
        vec_each (step, &rank->steps)
            if (step->excess - fmax(usual, 0) > threshold)
                vec_push(&stalls, (struct stall){rank, step});
    }
    sort_stalls(stalls.v, stalls.n);
    stalls.n = LEAST(stalls.n, (size_t)MOST_STALL_NOTES);
    vec_each (stall, &stalls) {
        struct finding *note = note_add(
            v, "stall", stall->rank->rank,
            xprintf("Rank %" PRId64 " stalled for %s in step %" PRId64 ", too rarely to be a finding.",
                    stall->rank->rank, time_text(v, stall->step->excess).text, stall->step->number));
        note->step = stall->step->number;
        put_time(v, note, "stall", stall->step->excess);
    }
    vec_free(&stalls);
    vec_free(&own);
}

void find_slow_ranks(struct verdict *v)
{
    if (v->judged < 2)
        return;
    double noise = find_noise(v), threshold = fmax(SMALLEST_SHARE * v->step_time, 4 * noise);
    /* Many faulty ranks lift what counts as usual, and hide a milder fault. So there is a second look,
     * without them. */
    for (int look = 0; look < 2; look++) {
        find_excess(v);
        mark_suspects(v, noise, threshold);
        keep_costly(v);
    }
    vec_each (rank, &v->ranks)
        if (rank->named)
            report(v, rank, threshold);
    note_stalls(v, 1.5 * threshold);
}
