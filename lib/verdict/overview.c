/* What stands beside the findings: the typical rank, the ranks that are worth a look, and how those differ.
 */
#include "verdict/inquiry.h"

struct step_parts parts_of_step(const struct inquiry *q)
{
    if (!q->account->counted_ranks)
        return (struct step_parts){NAN, NAN, NAN, NAN, NAN, NAN};
    return q->account->ranks[typical_rank(q, OWN)].mean;
}

static int64_t healthy_peer(const struct inquiry *q, size_t rank)
{
    id_vec peers = peers_of(&q->cohorts, rank, q->excluded);
    int64_t peer = peers.n ? rank_at(q, peers.v[0])->rank : NONE;
    vec_free(&peers);
    return peer;
}

static void describe_rank(const struct inquiry *q, size_t index)
{
    const struct rank *rank = rank_at(q, index);
    struct rank_overview overview = {rank->rank, q->matching->ranks[index].stage, is_named(q, index),
                                     healthy_peer(q, index), &q->account->ranks[index]};
    vec_each (step, &rank->steps)
        if (q->ranks[index].steps[step->job_step])
            vec_push(&overview.own_times, (double)own_time(step));
    vec_push(&q->verdict->overview, overview);
}

/* The costliest named rank that has a timeline, else the first rank. NULL when there is none. */
static const struct rank *focus_of(const struct inquiry *q)
{
    const struct rank *focus = NULL;
    vec_each (f, &q->verdict->findings) {
        const struct rank *rank = f->is_note ? NULL : job_rank(q->job, f->rank);
        bool shows_more = rank && (!focus || (!focus->summary.kernels.n && rank->summary.kernels.n));
        if (shows_more && is_named(q, rank_index(q->job, rank)))
            focus = rank;
    }
    if (focus)
        return focus;

    judged_each (rank, q)
        return rank_at(q, rank);
    return q->job->ranks.n ? q->job->ranks.v : NULL;
}

void make_overview(struct inquiry *q)
{
    struct verdict *v = q->verdict;
    v->step = parts_of_step(q);
    judged_each (rank, q)
        describe_rank(q, rank);

    const struct rank *focus = focus_of(q);
    if (focus) {
        v->focus_rank = focus->rank;
        v->peer_rank = healthy_peer(q, rank_index(q->job, focus));
    }

    vec_each (f, &v->findings) {
        const struct rank *rank = f->is_note ? NULL : job_rank(q->job, f->rank);
        if (rank && is_named(q, rank_index(q->job, rank)) && v->differences.n < MAX_DIFFERENCE_GRAPHS)
            vec_push(&v->differences,
                     (struct rank_difference){rank->rank, difference_graph(q, rank_index(q->job, rank))});
    }
}
