#include "ranking/dfg.h"

#include "base/sort.h"

struct dfg_count *dfg_node(struct dfg *g, uint32_t activity)
{
    struct dfg_count *node = map_at(&g->nodes, KEY(activity));
    node->from = node->to = activity;
    return node;
}

struct dfg_count *dfg_edge(struct dfg *g, uint32_t from, uint32_t to)
{
    struct dfg_count *edge = map_at(&g->edges, KEY(from, to));
    edge->from = from;
    edge->to = to;
    return edge;
}

SORT_DEFINE_WITH(sort_by_name, struct dfg_count, struct intern,
                 str_compare(name_text(context, a->from != b->from ? a->from : a->to),
                             name_text(context, a->from != b->from ? b->from : b->to)) < 0)

static void put_counts(struct buf *out, const struct dfg_count *c)
{
    put_int(out, "count", c->count[SIDE_FAST] + c->count[SIDE_SLOW]);
    put_text(out, "side", !c->count[SIDE_SLOW] ? "fast" : !c->count[SIDE_FAST] ? "slow" : "both");
    put_int(out, "fast_count", c->count[SIDE_FAST]);
    put_int(out, "slow_count", c->count[SIDE_SLOW]);
}

void dfg_write(struct dfg *g, const struct intern *names, int64_t rank, struct buf *out)
{
    sort_by_name(g->nodes.v, g->nodes.n, names);
    sort_by_name(g->edges.v, g->edges.n, names);
    vec_each (node, &g->nodes) {
        put_type(out, "dfg_node");
        put_int_if(out, "rank", rank);
        put_str(out, "name", name_text(names, node->from));
        put_counts(out, node);
        put_int(out, "starts", node->starts);
        put_int(out, "ends", node->ends);
        put_int(out, "fast_time", node->time[SIDE_FAST]);
        put_int(out, "slow_time", node->time[SIDE_SLOW]);
        put_end(out);
    }
    vec_each (edge, &g->edges) {
        put_type(out, "dfg_edge");
        put_int_if(out, "rank", rank);
        put_str(out, "from", name_text(names, edge->from));
        put_str(out, "to", name_text(names, edge->to));
        put_counts(out, edge);
        put_end(out);
    }
    dfg_free(g);
}

void dfg_free(struct dfg *g)
{
    map_free(&g->nodes);
    map_free(&g->edges);
}
