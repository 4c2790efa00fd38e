/* The figures that stand beside the findings: how each rank spends a step, and who waits for whom. They all
 * come from the same graph and the same steps, so they agree. */
#include "base/sort.h"
#include "verdict/inquiry.h"

/* More graphs than this would not be read. */
enum { MOST_DIFFERENCE_GRAPHS = 3 };
/* Each rank's longest waits say enough, and keep the table linear in the ranks. */
enum { MOST_PEERS_WAITED_FOR = 8 };

typedef VEC(struct interval) interval_list;

SORT_DEFINE(sort_intervals, struct interval, a->start < b->start)
SORT_DEFINE(sort_longest_first, struct rank_wait, a->wait > b->wait)

/* When a rank's nodes of one type run, in the steps that count, without copies. The caller frees it. */
static cover cover_of_nodes(const struct job_graph *g, size_t rank, enum node_type type)
{
    interval_list times = {0};
    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++) {
        const struct node *node = &g->nodes.v[i].node;
        if (node->type == type && (type != NODE_DEVICE || g->nodes.v[i].ends_step) &&
            g->slots[node->step].counts)
            vec_push(&times, (struct interval){node->ts, node_end(node)});
    }

    cover all = {0};
    sort_intervals(times.v, times.n);
    vec_each (time, &times)
        cover_add(&all, time->start, time->end);
    vec_free(&times);
    return all;
}

static cover own_work(const struct job_graph *g, size_t rank)
{
    return cover_of_nodes(g, rank, g->job->ranks.v[rank].on_host ? NODE_HOST : NODE_DEVICE);
}

/* A rank's transfers that none of its other work overlaps, for a mean step. */
static double exposed_transfer(const struct inquiry *q, size_t rank)
{
    cover transfers = cover_of_nodes(q->graph, rank, NODE_TRANSFER), work = own_work(q->graph, rank);
    cover exposed = cover_minus(&transfers, &work);
    double time = (double)cover_length(&exposed) / (double)q->verdict->steps;

    vec_free(&transfers);
    vec_free(&work);
    vec_free(&exposed);
    return time;
}

/* What a rank does not spend on its own work, it spends in communication. A rank that began its first step
 * before the others may have more time of its own than the job's step has; that is taken off its idle time.
 */
static struct step_parts parts_of_rank(const struct inquiry *q, size_t rank)
{
    const double *mean = q->ranks[rank].mean.of;
    struct step_parts parts = {q->step_time, NAN, mean[IDLE], NAN, NAN, NAN};
    if (rank_at(q, rank)->summary.from_marks)
        return parts;

    parts.computing = fmin(mean[COMPUTING], q->step_time);
    parts.idle = q->step_time - parts.computing;
    if (mean[EXPOSED] > 0)
        parts.idle = fmin(parts.idle, mean[IDLE]);
    parts.exposed = q->step_time - parts.computing - parts.idle;

    if (!q->graph->coarse && can_see_waiting(q, rank))
        parts.transfer = fmin(exposed_transfer(q, rank), parts.exposed);
    parts.waiting = parts.exposed - parts.transfer;
    return parts;
}

struct step_parts parts_of_step(const struct inquiry *q)
{
    if (!q->verdict->ranks)
        return (struct step_parts){NAN, NAN, NAN, NAN, NAN, NAN};
    return parts_of_rank(q, typical_rank(q, OWN));
}

static int64_t healthy_peer(const struct inquiry *q, size_t rank)
{
    id_vec peers = peers_of(&q->cohorts, rank, q->excluded);
    int64_t peer = peers.n ? rank_at(q, peers.v[0])->rank : NONE;
    vec_free(&peers);
    return peer;
}

static void describe_rank(const struct inquiry *q, size_t place)
{
    const struct rank *rank = rank_at(q, place);
    struct rank_overview overview = {rank->rank, q->matching->ranks[place].stage, is_named(q, place),
                                     healthy_peer(q, place), parts_of_rank(q, place)};
    vec_each (step, &rank->steps)
        if (q->ranks[place].steps[step->slot])
            vec_push(&overview.own_times, (double)own_time(step));
    vec_push(&q->verdict->overview, overview);
}

/* The node through which a transfer waited for other ranks, or NO_ID. */
static uint32_t awaited_by(const struct job_graph *g, uint32_t transfer)
{
    edges_into (edge, g, transfer)
        if (edge->type == EDGE_MEETING)
            return edge->from;
    return NO_ID;
}

/* Who came last to a meeting. An absent member's node stands right before the meeting's. */
static int64_t last_peer(const struct job_graph *g, uint32_t meeting)
{
    const struct job_node *node = &g->nodes.v[meeting];
    if (node->node.type == NODE_MEETING && node[-1].node.type == NODE_ABSENT)
        return absent_peer(g, meeting - 1);
    return g->job->ranks.v[node->rank].rank;
}

static void add_waits(const struct inquiry *q, const struct job_graph *g, size_t place)
{
    MAP(struct rank_wait) waits = {0};
    cover work = own_work(g, place);
    int64_t rank = rank_at(q, place)->rank, counted_until = NONE;
    double steps = (double)q->verdict->steps;

    for (uint32_t i = g->ranks[place].first_node; i < g->ranks[place].end_node; i++) {
        const struct job_node *node = &g->nodes.v[i];
        uint32_t awaited =
            node->node.type == NODE_TRANSFER && g->slots[node->node.step].counts ? awaited_by(g, i) : NO_ID;
        if (awaited == NO_ID)
            continue;

        struct interval wait = {node[-1].node.ts, LEAST(node_end(&g->nodes.v[awaited].node), node->node.ts)};
        int64_t peer = last_peer(g, awaited);
        if (wait.end <= wait.start || peer == rank)
            continue;

        struct rank_wait *sum = map_at(&waits, KEY(peer));
        sum->rank = rank;
        sum->peer = peer;
        sum->wait += (double)(wait.end - wait.start) / steps;

        wait.start = LEAST(MOST(wait.start, counted_until), wait.end);
        sum->exposed += (double)(wait.end - wait.start - cover_within(&work, wait)) / steps;
        counted_until = MOST(counted_until, wait.end);
    }

    sort_longest_first(waits.v, waits.n);
    for (size_t i = 0; i < LEAST(waits.n, (size_t)MOST_PEERS_WAITED_FOR); i++)
        vec_push(&q->verdict->waits, waits.v[i]);
    map_free(&waits);
    vec_free(&work);
}

/* The costliest named rank that has a timeline, else the first rank. NULL when there is none. */
static const struct rank *focus_of(const struct inquiry *q)
{
    const struct rank *focus = NULL;
    vec_each (f, &q->verdict->findings) {
        const struct rank *rank = f->is_note ? NULL : job_rank(q->job, f->rank);
        bool shows_more = rank && (!focus || (!focus->summary.kernels.n && rank->summary.kernels.n));
        if (shows_more && is_named(q, place_of(q->job, rank)))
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
    judged_each (rank, q) {
        describe_rank(q, rank);
        if (v->detailed_graph)
            add_waits(q, v->detailed_graph, rank);
    }

    const struct rank *focus = focus_of(q);
    if (focus) {
        v->focus_rank = focus->rank;
        v->peer_rank = healthy_peer(q, place_of(q->job, focus));
    }

    vec_each (f, &v->findings) {
        const struct rank *rank = f->is_note ? NULL : job_rank(q->job, f->rank);
        if (rank && is_named(q, place_of(q->job, rank)) && v->differences.n < MOST_DIFFERENCE_GRAPHS)
            vec_push(&v->differences,
                     (struct rank_difference){rank->rank, difference_graph(q, place_of(q->job, rank))});
    }
}
