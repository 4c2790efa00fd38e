/* The directly-follows diff: what does a named rank do that its peers do not? */
#include "base/sort.h"
#include "verdict/verdict.h"
#include "write/tier_records.h"

enum { MOST_NAMED = 3, LONGEST_NAME = 70, WHOLE_GRAPH = 30, MOST_EDGES = 60 };

static void add_rank(struct dfg *graph, const struct member_rank *rank, enum side side)
{
    vec_each (activity, &rank->activities) {
        struct dfg_count *node = dfg_node(graph, activity->name);
        node->count[side] += MOST(round_to_int(activity->count), 0);
        node->time[side] += MOST(round_to_int(activity->total), 0);
    }
    vec_each (edge, &rank->follows)
        if (edge->to < rank->activities.n)
            dfg_edge(graph, rank->activities.v[edge->from].name, rank->activities.v[edge->to].name)
                ->count[side] += round_to_int(edge->count);
}

SORT_DEFINE(sort_by_time, struct dfg_count, a->time[SIDE_SLOW] > b->time[SIDE_SLOW])

static bool is_one_sided(const struct dfg_count *c)
{
    return !c->count[SIDE_FAST] || !c->count[SIDE_SLOW];
}

static char *list_own(const struct verdict *v, const struct dfg *graph)
{
    VEC(struct dfg_count) own = {0};
    struct buf text = {0};
    vec_each (node, &graph->nodes)
        if (!node->count[SIDE_FAST] && node->count[SIDE_SLOW] > 1)
            vec_push(&own, *node);
    sort_by_time(own.v, own.n);
    for (size_t i = 0; i < LEAST(own.n, (size_t)MOST_NAMED); i++) {
        struct str name = name_text(&v->names, own.v[i].from);
        buf_printf(&text, "%s%.*s%s (%lld times)", i ? "; " : "", (int)LEAST(name.n, (size_t)LONGEST_NAME),
                   name.p, name.n > LONGEST_NAME ? "…" : "", (long long)own.v[i].count[SIDE_SLOW]);
    }
    if (own.n > MOST_NAMED)
        buf_printf(&text, "; and %zu more", own.n - MOST_NAMED);
    vec_free(&own);
    return text.p;
}

/* A real graph has thousands of edges. Of such a one, only edges that differ are kept, with their ends. */
static struct dfg differences(struct dfg *graph)
{
    struct dfg kept = {0};
    for (int only_here = 1; only_here >= 0; only_here--) {
        vec_each (edge, &graph->edges) {
            bool new_activity =
                is_one_sided(dfg_node(graph, edge->from)) || is_one_sided(dfg_node(graph, edge->to));
            if (!is_one_sided(edge) || new_activity != only_here || kept.edges.n == MOST_EDGES)
                continue;
            *dfg_edge(&kept, edge->from, edge->to) = *edge;
            *dfg_node(&kept, edge->from) = *dfg_node(graph, edge->from);
            *dfg_node(&kept, edge->to) = *dfg_node(graph, edge->to);
        }
    }
    dfg_free(graph);
    return kept;
}

char *compare_follows(const struct verdict *v, const struct member_rank *rank, struct buf *out)
{
    struct dfg graph = {0};
    rank_list peers = peers_of(v, rank);
    add_rank(&graph, rank, SIDE_SLOW);
    vec_each (peer, &peers)
        add_rank(&graph, *peer, SIDE_FAST);
    vec_free(&peers);
    char *text = out ? NULL : list_own(v, &graph);
    if (out) {
        graph = graph.nodes.n > WHOLE_GRAPH ? differences(&graph) : graph;
        dfg_sort(&graph, &v->names);
        dfg_write(&graph, &v->names, rank->rank, out);
    }
    dfg_free(&graph);
    return text;
}
