#include "ranking/dfg.h"

#include "base/sort.h"

struct dfg_count *dfg_node(struct dfg *graph, uint32_t activity)
{
    struct dfg_count *node = map_at(&graph->nodes, KEY(activity));

    node->from = node->to = activity;
    return node;
}

struct dfg_count *dfg_edge(struct dfg *graph, uint32_t from, uint32_t to)
{
    struct dfg_count *edge = map_at(&graph->edges, KEY(from, to));

    edge->from = from;
    edge->to = to;
    return edge;
}

static bool named_before(const struct dfg_count *a, const struct dfg_count *b, const struct intern *names)
{
    if (a->from != b->from)
        return str_compare(name_text(names, a->from), name_text(names, b->from)) < 0;
    return str_compare(name_text(names, a->to), name_text(names, b->to)) < 0;
}

SORT_DEFINE_WITH(sort_by_name, struct dfg_count, struct intern, named_before(a, b, context))

void dfg_sort(struct dfg *graph, const struct intern *names)
{
    sort_by_name(graph->nodes.v, graph->nodes.n, names);
    sort_by_name(graph->edges.v, graph->edges.n, names);
}

void dfg_free(struct dfg *graph)
{
    map_free(&graph->nodes);
    map_free(&graph->edges);
}
