/* Ranks that others wait for, and that have no profile here. */
#include <inttypes.h>
#include <math.h>

#include "base/sort.h"
#include "verdict/verdict.h"

struct suspect {
    MAP(double_vec) own; /* by slot: its own time, as each rank that waited for it suggests */
    MAP(double) waits;   /* by waiting rank */
    const struct member_rank *witness;
};

typedef MAP(struct suspect) suspect_map;

/* A peer that kept a rank waiting took that rank's own time, and the wait on top. */
static void gather(const struct verdict *v, suspect_map *suspects)
{
    vec_each (wait, &v->waits) {
        const int64_t *key = map_ints(&v->waits, wait);
        const struct member_rank *peer = key[1] ? map_find(&v->ranks, KEY(key[0])) : NULL,
                                 *rank = map_find(&v->ranks, KEY(key[2]));
        const struct step *step = rank ? step_of(rank, key[3]) : NULL;
        if (!step || (peer && step_of(peer, key[3])))
            continue;
        struct suspect *suspect = map_at(suspects, KEY(key[0], key[1]));
        double_vec *own = map_at(&suspect->own, KEY((int64_t)step->slot));
        vec_push(own, step->of[OWN] + fmin(*wait, step->of[EXPOSED]));
        *map_at(&suspect->waits, KEY(rank->rank)) += fmin(*wait, step->of[EXPOSED]) / (double)rank->steps.n;
        suspect->witness = suspect->witness ? suspect->witness : rank;
    }
}

static char *who_waits(const struct verdict *v, const struct suspect *suspect)
{
    size_t profiled = v->judged, n = suspect->waits.n;
    if (n == 1)
        return xprintf("Rank %" PRId64 " spends", suspect->witness->rank);
    return n < profiled ? xprintf("%zu of the %zu profiled ranks spend", n, profiled)
           : n == 2     ? xstrdup("Both profiled ranks spend")
                        : xprintf("All %zu profiled ranks spend", n);
}

static void report(struct verdict *v, struct suspect *suspect, const int64_t *key, double lost, size_t slow)
{
    char *who = who_waits(v, suspect);
    double wait = median(suspect->waits.v, suspect->waits.n), percent = 100 * wait / v->step_time;
    struct finding *f;
    if (key[1]) {
        f = finding_add(v, "late_peer", key[0], lost);
        f->summary =
            xprintf("%s %.0f%% of the step waiting for rank %" PRId64 ", which has no %sprofile here.", who,
                    percent, key[0], map_find(&v->ranks, KEY(key[0])) ? "usable " : "");
        f->advice = xprintf("Record rank %" PRId64
                            " next, beside one of the ranks that wait for it, to see what it does meanwhile.",
                            key[0]);
    } else {
        f = note_add(v, "unknown_peer", NONE,
                     xprintf("%s %.0f%% of the step waiting for member %" PRId64
                             " of a communicator whose ranks the profile does not list. Keep "
                             "profiler_metadata.json, with its parallel_group_info, beside the profile.",
                             who, percent, key[0]));
    }
    f->dig = dig_command(v, suspect->witness, "comm-wait | trace-write");
    put_time(v, f, "wait", wait);
    put_ratio(&f->evidence, "wait_share", wait, v->step_time);
    put_int(&f->evidence, "waiting_ranks", (int64_t)suspect->waits.n);
    put_int(&f->evidence, "slow_steps", (int64_t)slow);
    put_int(&f->evidence, "steps", (int64_t)v->slots.n);
    free(who);
}

void find_late_peers(struct verdict *v)
{
    suspect_map suspects = {0};
    /* Held against every profiled rank, named or not: a peer that is no later than those may be their victim.
     */
    double *slowest = xcalloc(v->slots.n, sizeof *slowest);
    vec_each (rank, &v->ranks)
        vec_each (step, &rank->steps)
            slowest[step->slot] = fmax(slowest[step->slot], step->of[OWN]);
    gather(v, &suspects);
    vec_each (suspect, &suspects) {
        double lost = 0;
        size_t slow = 0;
        vec_each (own, &suspect->own) {
            double late = fmax(median(own->v, own->n) - slowest[map_ints(&suspect->own, own)[0]], 0);
            lost += late / (double)suspect->witness->steps.n;
            slow += late >= SMALLEST_SHARE * v->step_time;
            vec_free(own);
        }
        if (lost >= SMALLEST_SHARE * v->step_time && is_habit(slow, suspect->witness->steps.n))
            report(v, suspect, map_ints(&suspects, suspect), lost, slow);
        map_free(&suspect->own);
        map_free(&suspect->waits);
    }
    map_free(&suspects);
    free(slowest);
}
