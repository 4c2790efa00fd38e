/* What slows all ranks alike. */
#include <math.h>

#include "verdict/verdict.h"

#define HEALTHY_IDLE 0.10
#define HEALTHY_EXPOSED 0.30

/* The sound rank whose measure is nearest to the median rank's. */
static const struct member_rank *typical_rank(const struct verdict *v, enum measure measure)
{
    const struct member_rank *nearest = NULL;
    double middle = typical(v, measure), distance = INFINITY;
    vec_each (rank, &v->ranks) {
        double own = rank->steps.n && !rank->truncated && !rank->named
                         ? fabs(rank_mean(rank, measure) - middle)
                         : INFINITY;
        nearest = own < distance ? rank : nearest;
        distance = fmin(distance, own);
    }
    return nearest;
}

/* The job gains only what its latest rank gains. Of one with no profile, all that is known is how late it is.
 */
static double idle_worth(const struct verdict *v, double idle, const struct finding *costliest)
{
    const struct member_rank *late =
        costliest && costliest->rank != NONE ? map_find(&v->ranks, KEY(costliest->rank)) : NULL;
    if (late && late->named)
        return fmin(idle, rank_mean(late, IDLE));
    return costliest && strcmp(costliest->cause, "late_peer") == 0 ? fmax(idle - costliest->lost, 0) : idle;
}

static void find_idle(struct verdict *v, double worth)
{
    const struct member_rank *rank = typical_rank(v, IDLE);
    double own[MEASURES], none[MEASURES] = {0};
    if (!rank || typical(v, IDLE) <= HEALTHY_IDLE * v->step_time)
        return;
    for (enum measure m = 0; m < MEASURES; m++)
        own[m] = typical(v, m);
    struct finding *f = finding_add(v, NULL, NONE, worth);
    explain_idle(v, f, rank, &(rank_list){0}, own, none);
    if (f->share < SMALLEST_SHARE) {
        char *seen = f->summary;
        f->summary = xprintf(
            "%s For now that costs nothing: the ranks would only wait longer for the late one.", seen);
        f->note = true;
        free(seen);
    }
}

static char *what_to_record(const struct verdict *v)
{
    bool links = false, groups = v->collectives.n > 0;
    vec_each (rank, &v->ranks)
        links |= rank->has_links;
    if (!links && (v->judged == 1 || (int64_t)v->judged < v->world_size))
        return xstrdup(v->ascend ? "Give a trace recorded at level 1 (profiler_level=Level1), where one "
                                   "rank's sub-tasks name the peer that it waits for; or record all ranks."
                       : groups
                           ? "Record the other ranks too: these may be waiting for one of them."
                           : "Record all ranks, with a PyTorch that notes each collective's group: these "
                             "collectives cannot be matched, and may be waiting for a missing rank.");
    return xstrdup("No rank is late, so overlap it with computing, send less or in larger buckets, or in a "
                   "pipeline use more microbatches; record a bandwidth test of the links to compare.");
}

static void find_exposed(struct verdict *v, double explained)
{
    const struct member_rank *rank = typical_rank(v, EXPOSED);
    double exposed = typical(v, EXPOSED);
    if (!rank || exposed - explained <= HEALTHY_EXPOSED * v->step_time)
        return;
    struct finding *f = finding_add(v, "exposed_communication", NONE, exposed - explained);
    f->summary =
        xprintf("%.0f%% of the step is communication that nothing overlaps, and that no rank here explains.",
                100 * f->share);
    f->advice = what_to_record(v);
    f->dig = dig_command(v, rank, "trace-stats --kind comm --top 10 | trace-write");
    put_time(v, f, "exposed", exposed);
    put_time(v, f, "explained", explained);
}

void find_job_causes(struct verdict *v)
{
    const struct finding *costliest = NULL;
    double links = 0;
    vec_each (f, &v->findings) {
        if (!f->note && f->rank != NONE && (!costliest || f->lost > costliest->lost))
            costliest = f;
        links = !f->note && f->rank == NONE ? fmax(links, f->lost) : links;
    }
    double explained = links + (costliest ? costliest->lost : 0);
    find_idle(v, idle_worth(v, typical(v, IDLE), costliest));
    find_exposed(v, explained);
}
