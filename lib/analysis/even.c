/* Shares the work evenly among ranks and stages. */
#include <math.h>

#include "analysis/what_if.h"
#include "base/sort.h"

struct sum {
    double time, count;
};

typedef MAP(struct sum) sum_map;
typedef MAP(double_vec) value_map;

#define rank_nodes_each(node, graph, rank) \
    for (uint32_t node = (graph)->ranks[rank].first_node; node < (graph)->ranks[rank].end_node; node++)

static void add_to(struct sum *sum, double time, double count)
{
    sum->time += time;
    sum->count += count;
}

static double mean_of(const struct sum *sum)
{
    return sum->count > 0 ? sum->time / sum->count : 0;
}

/* One evening of the computing. With `by_slot`, each step is evened on its own. */
struct evener {
    const struct job_graph *g;
    struct timing *timing;
    bool by_step;
    sum_map calls;       /* by step and label */
    sum_map rank_totals; /* by step and rank, with each kernel at its mean; `count` is the rank's steps */
    sum_map job_totals;  /* by step */
};

static int64_t step_key(const struct evener *e, uint32_t node)
{
    return e->by_step ? e->g->nodes.v[node].node.step : NONE;
}

static bool computes(const struct job_graph *g, const struct portion *portion)
{
    return label_at(g, portion->label)->cost == COST_COMPUTE;
}

static void count_calls(struct evener *e, uint32_t node)
{
    const struct mix *mix = mix_of(e->g, node);
    mix_each (portion, &e->g->job->palette, mix)
        if (computes(e->g, portion))
            add_to(map_at(&e->calls, KEY(step_key(e, node), portion->label)),
                   (double)e->timing->dur[node] * portion_share(mix, portion), portion->calls);
}

/* What the node's computing takes now, and with each kernel at its mean. */
struct computing {
    double now, at_mean;
};

static struct computing computing_of(const struct evener *e, uint32_t node)
{
    const struct mix *mix = mix_of(e->g, node);
    struct computing time = {0};

    mix_each (portion, &e->g->job->palette, mix) {
        if (computes(e->g, portion)) {
            time.now += (double)e->timing->dur[node] * portion_share(mix, portion);
            time.at_mean +=
                portion->calls * mean_of(map_find(&e->calls, KEY(step_key(e, node), portion->label)));
        }
    }
    return time;
}

static void total_rank(struct evener *e, uint32_t rank)
{
    size_t first = e->rank_totals.n;
    rank_nodes_each (node, e->g, rank)
        map_at(&e->rank_totals, KEY(step_key(e, node), rank))->time += computing_of(e, node).at_mean;

    for (struct sum *total = e->rank_totals.v + first; total < e->rank_totals.v + e->rank_totals.n; total++) {
        total->count = e->by_step ? 1 : (double)e->g->job->ranks.v[rank].steps.n;
        add_to(map_at(&e->job_totals, KEY(map_ints(&e->rank_totals, total)[0])), total->time, total->count);
    }
}

static void even_node(struct evener *e, uint32_t rank, uint32_t node)
{
    struct computing time = computing_of(e, node);
    if (time.at_mean <= 0)
        return;

    double own = mean_of(map_find(&e->rank_totals, KEY(step_key(e, node), rank)));
    double all = mean_of(map_find(&e->job_totals, KEY(step_key(e, node))));
    e->timing->dur[node] =
        round_to_int(fmax((double)e->timing->dur[node] - time.now + time.at_mean * all / own, 0));
}

static void even_kernels(const struct job_graph *g, struct timing *timing, const id_vec *ranks, bool by_step)
{
    struct evener e = {g, timing, by_step};
    vec_each (rank, ranks)
        rank_nodes_each (node, g, *rank)
            count_calls(&e, node);
    vec_each (rank, ranks)
        if (g->ranks[*rank].end_node > g->ranks[*rank].first_node)
            total_rank(&e, *rank);
    vec_each (rank, ranks)
        rank_nodes_each (node, g, *rank)
            even_node(&e, *rank, node);

    map_free(&e.calls);
    map_free(&e.rank_totals);
    map_free(&e.job_totals);
}

void even_computing(const struct job_graph *g, struct timing *timing, const id_vec *ranks)
{
    even_kernels(g, timing, ranks, true);
}

/* Leaves each list's median as its first value. */
static void take_medians(value_map *map)
{
    vec_each (values, map)
        values->v[0] = median(values->v, values->n);
}

static void value_map_free(value_map *map)
{
    vec_each (values, map)
        vec_free(values);
    map_free(map);
}

/* The values of the nodes that are like this one: in their work, or in their operation, size and group size.
 */
static double_vec *comparable_values(value_map *map, const struct job_graph *g, uint32_t index)
{
    const struct job_node *node = &g->nodes.v[index];
    if (node->node.type != NODE_ARRIVAL && node->node.type != NODE_TRANSFER)
        return map_at(map, KEY(node->node.type, g->job->palette.portions.v[mix_of(g, index)->first].label));

    const struct comm_kind *kind = kind_of(g->job, comm_of(g, node));
    return map_at(map, KEY(node->node.type, kind->operation, kind->family, kind->size, kind->group_size));
}

static void even_transfers_and_gaps(const struct job_graph *g, struct timing *timing)
{
    value_map transfers = {0}, gaps = {0};
    for (uint32_t i = 0; i < g->nodes.n; i++) {
        double_vec *like = comparable_values(&gaps, g, i);
        vec_push(like, (double)timing->gap[i]);
        if (g->nodes.v[i].node.type == NODE_TRANSFER) {
            like = comparable_values(&transfers, g, i);
            vec_push(like, (double)timing->dur[i]);
        }
    }

    take_medians(&transfers);
    take_medians(&gaps);
    for (uint32_t i = 0; i < g->nodes.n; i++) {
        timing->gap[i] = round_to_int(comparable_values(&gaps, g, i)->v[0]);
        if (g->nodes.v[i].node.type == NODE_TRANSFER)
            timing->dur[i] = round_to_int(comparable_values(&transfers, g, i)->v[0]);
    }

    value_map_free(&transfers);
    value_map_free(&gaps);
}

/* The host's time under each label, for each rank and step. */
struct host_times {
    const struct job_graph *g;
    label_times *by_rank;
    value_map by_label; /* by stage and label */
};

static int64_t stage_of(const struct job_graph *g, size_t rank)
{
    return g->matching->ranks[rank].stage;
}

static double host_factor(const void *context, size_t rank, size_t job_step, uint32_t label)
{
    const struct host_times *h = context;
    const double_vec *like = map_find(&h->by_label, KEY(stage_of(h->g, rank), label));
    const struct label_time *own = map_find(&h->by_rank[rank], KEY((int64_t)job_step, label));
    return like && own && own->time > 0 ? like->v[0] / own->time : 1;
}

/* A step in which a rank has no time under a label counts as 0, so what only a few ranks do goes. */
static void even_host(const struct job_graph *g, struct timing *timing, const id_vec *ranks)
{
    struct host_times h = {g, xcalloc(g->job->ranks.n, sizeof *h.by_rank)};
    MAP(size_t) stage_steps = {0};

    vec_each (rank, ranks) {
        h.by_rank[*rank] = label_times_of(g, timing, *rank);
        *map_at(&stage_steps, KEY(stage_of(g, *rank))) +=
            h.by_rank[*rank].n ? g->job->ranks.v[*rank].steps.n : 0;

        vec_each (own, &h.by_rank[*rank]) {
            enum cost cost = label_at(g, own->label)->cost;
            if (cost == COST_COMPUTE || cost == COST_COMM)
                continue;
            double_vec *like = map_at(&h.by_label, KEY(stage_of(g, *rank), own->label));
            vec_push(like, own->time);
        }
    }

    vec_each (like, &h.by_label) {
        size_t steps = *map_find(&stage_steps, KEY(map_ints(&h.by_label, like)[0]));
        if (2 * like->n < steps) {
            like->v[0] = 0;
            like->n = 1;
        }
        while (like->n > 1 && like->n < steps)
            vec_push(like, 0);
    }
    take_medians(&h.by_label);

    vec_each (rank, ranks) {
        scale_rank(g, timing, *rank, host_factor, &h);
        map_free(&h.by_rank[*rank]);
    }
    value_map_free(&h.by_label);
    map_free(&stage_steps);
    xfree(h.by_rank);
}

void even_job(const struct job_graph *g, struct timing *timing)
{
    id_vec ranks = {0};
    for (uint32_t i = 0; i < g->job->ranks.n; i++)
        vec_push(&ranks, i);

    even_host(g, timing, &ranks);
    even_kernels(g, timing, &ranks, false);
    even_transfers_and_gaps(g, timing);
    vec_free(&ranks);
}
