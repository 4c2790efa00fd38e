/* Ranks that others wait for, and that have no profile here. Only the waiting ranks' sub-tasks can name one.
 */
#include "base/sort.h"
#include "read/meaning.h"
#include "verdict/sentences.h"

/* A peer, as the ranks that waited for it saw it. */
struct absent_peer {
    int64_t peer;
    bool in_group;
    MAP(double) waits; /* by waiting rank and step */
};

typedef MAP(struct absent_peer) peer_map;

static bool has_profile(const struct inquiry *q, const struct comm_wait *wait, size_t job_step)
{
    const struct rank *peer = wait->peer_in_group ? NULL : job_rank(q->job, wait->peer);
    return peer && q->ranks[rank_index(q->job, peer)].steps[job_step];
}

static void gather_waits(const struct inquiry *q, size_t index, peer_map *peers)
{
    const struct rank *rank = rank_at(q, index);
    step_index steps = index_steps(rank);

    vec_each (wait, &rank->summary.waits) {
        const uint32_t *step = map_find(&steps, KEY(wait->step));
        size_t job_step = step ? rank->steps.v[*step].job_step : NO_JOB_STEP;
        if (job_step == NO_JOB_STEP || !q->ranks[index].steps[job_step] || has_profile(q, wait, job_step))
            continue;
        /* A stage of a pipeline waits for its neighbours by design. */
        if (is_point_to_point_operation(operation_named(job_text(q->job, wait->op_name))))
            continue;

        struct absent_peer *peer = map_at(peers, KEY(wait->peer, wait->peer_in_group));
        peer->peer = wait->peer;
        peer->in_group = wait->peer_in_group;
        *map_at(&peer->waits, KEY((int64_t)index, (int64_t)job_step)) += (double)wait->wait;
    }
    map_free(&steps);
}

/* A peer that kept a rank waiting took that rank's own time, and the wait on top. It is held against every
 * profiled rank, named or not: a peer that is no later than those may be their victim. */
static struct lateness lateness_of(const struct inquiry *q, const struct absent_peer *peer,
                                   const double *slowest)
{
    enum { RANK, JOB_STEP };
    struct lateness late = {.peer = peer->peer, .in_group = peer->in_group};
    double_vec *own_times = xcalloc(q->step_count, sizeof *own_times);
    MAP(double) by_rank = {0};

    vec_each (wait, &peer->waits) {
        const int64_t *key = map_ints(&peer->waits, wait);
        const struct measures *step = q->ranks[key[RANK]].steps[key[JOB_STEP]];
        double waited = fmin(*wait, step->of[EXPOSED]);

        vec_push(&own_times[key[JOB_STEP]], step->of[OWN] + waited);
        *map_at(&by_rank, KEY(key[RANK])) += waited / (double)q->account->counted_steps;
        if (wait == peer->waits.v)
            late.witness = (size_t)key[RANK];
    }

    for (size_t job_step = 0; job_step < q->step_count; job_step++) {
        double later = own_times[job_step].n
                           ? fmax(median(own_times[job_step].v, own_times[job_step].n) - slowest[job_step], 0)
                           : 0;
        late.later += later / (double)q->account->counted_steps;
        late.slow_steps += later >= smallest_cost(q);
        vec_free(&own_times[job_step]);
    }

    late.waiting_ranks = by_rank.n;
    late.wait = median(by_rank.v, by_rank.n);
    map_free(&by_rank);
    xfree(own_times);
    return late;
}

/* A coarse graph has no absent members, so there the waiting is taken out of the transfers. */
static struct remedy remedy_for(const struct inquiry *q, const struct lateness *late)
{
    if (!q->graph->coarse)
        return (struct remedy){HASTEN_ABSENTEE, .peer = late->in_group ? NONE : late->peer};

    double exposed = INFINITY;
    judged_each (rank, q)
        exposed = fmin(exposed, q->ranks[rank].mean.of[EXPOSED]);

    struct remedy remedy = {SHORTEN_TRANSFERS};
    vec_push(&remedy.groups, (struct faster_group){0, fmax(1 - late->later / exposed, 0)});
    return remedy;
}

void find_late_peers(struct inquiry *q)
{
    double *slowest = xcalloc(q->step_count, sizeof *slowest);
    peer_map peers = {0};
    judged_each (rank, q) {
        gather_waits(q, rank, &peers);
        for (size_t job_step = 0; job_step < q->step_count; job_step++)
            if (q->ranks[rank].steps[job_step])
                slowest[job_step] = fmax(slowest[job_step], q->ranks[rank].steps[job_step]->of[OWN]);
    }

    vec_each (peer, &peers) {
        struct lateness late = lateness_of(q, peer, slowest);
        map_free(&peer->waits);
        if (late.later < smallest_cost(q) || !is_repeated(late.slow_steps, q->account->counted_steps))
            continue;

        struct remedy remedy = remedy_for(q, &late);
        double lost = gain_of(q, &remedy);
        if (lost < smallest_cost(q)) {
            remedy_free(&remedy);
            continue;
        }

        report_late_peer(q, &late, lost);
        add_remedy(q, remedy);
    }

    map_free(&peers);
    xfree(slowest);
}
