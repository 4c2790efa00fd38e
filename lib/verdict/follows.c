/* The directly-follows diff: what does a named rank do that its peers do not? */
#include "base/sort.h"
#include "verdict/inquiry.h"

/* A real graph has thousands of edges. Past so many nodes, only so many edges that differ are kept. */
enum { WHOLE_GRAPH = 30, MAX_EDGES = 60 };

SORT_DEFINE(sort_by_time, struct dfg_count, a->time[SIDE_SLOW] > b->time[SIDE_SLOW])

static struct dfg whole_graph(const struct inquiry *q, size_t rank)
{
    struct dfg graph = {0};
    id_vec peers = peers_of(&q->cohorts, rank, q->excluded);
    add_activities(&graph, rank_at(q, rank), SIDE_SLOW);
    vec_each (peer, &peers)
        add_activities(&graph, rank_at(q, *peer), SIDE_FAST);

    vec_free(&peers);
    return graph;
}

static bool is_one_sided(const struct dfg_count *count)
{
    return !count->count[SIDE_FAST] || !count->count[SIDE_SLOW];
}

/* Keeps the edges of one side alone that do, or do not, touch an activity of one side alone. */
static void keep_edges(struct dfg *kept, struct dfg *graph, bool at_own_activities)
{
    vec_each (edge, &graph->edges) {
        bool at_own = is_one_sided(dfg_node(graph, edge->from)) || is_one_sided(dfg_node(graph, edge->to));
        if (!is_one_sided(edge) || at_own != at_own_activities || kept->edges.n == MAX_EDGES)
            continue;

        *dfg_edge(kept, edge->from, edge->to) = *edge;
        *dfg_node(kept, edge->from) = *dfg_node(graph, edge->from);
        *dfg_node(kept, edge->to) = *dfg_node(graph, edge->to);
    }
}

static bool shows_side(const struct dfg *graph, enum side side)
{
    vec_each (node, &graph->nodes)
        if (node->count[side])
            return true;
    return false;
}

struct dfg difference_graph(const struct inquiry *q, size_t rank)
{
    struct dfg graph = whole_graph(q, rank);

    /* Where the rank or its peers have only sums, all work would seem to be the other side's alone. */
    if (!shows_side(&graph, SIDE_SLOW) || !shows_side(&graph, SIDE_FAST)) {
        dfg_free(&graph);
        return (struct dfg){0};
    }

    if (graph.nodes.n > WHOLE_GRAPH) {
        struct dfg kept = {0};
        keep_edges(&kept, &graph, true);
        keep_edges(&kept, &graph, false);
        dfg_free(&graph);
        graph = kept;
    }

    dfg_sort(&graph, &q->job->names);
    return graph;
}

activity_list own_activities(const struct inquiry *q, size_t rank)
{
    struct dfg graph = whole_graph(q, rank);
    activity_list own = {0};
    bool peers_shown = shows_side(&graph, SIDE_FAST);

    double least_time = smallest_cost(q) * (double)q->account->counted_steps;
    vec_each (node, &graph.nodes)
        if (peers_shown && !node->count[SIDE_FAST] && node->count[SIDE_SLOW] > 1 &&
            (double)node->time[SIDE_SLOW] >= least_time)
            vec_push(&own, *node);

    sort_by_time(own.v, own.n);
    dfg_free(&graph);
    return own;
}
