/* The graphs of all ranks on one clock, joined where the ranks meet. */
#ifndef MODEL_JOB_GRAPH_H
#define MODEL_JOB_GRAPH_H

#include "model/match.h"

/* A node of the job. `node.step` is an index among the job's steps. */
struct __attribute__((packed)) job_node {
    struct node node;
    uint32_t rank; /* the index of its rank; for a meeting or an absent member, of one that is there */
    bool is_work;  /* it computes or communicates */
};

/* An edge into the node among whose edges it stands. Take its lag from lag_of. */
struct __attribute__((packed)) job_edge {
    uint32_t from;
    union {
        int32_t short_lag; /* nearly all are below two seconds */
        uint32_t long_lag; /* its index among the graph's `long_lags` */
    };
    uint8_t type;
    bool has_long_lag;
};

/* A node before whose end its step is not over. A list of these spares each replay a pass over all nodes. */
struct step_ender {
    uint32_t node, job_step;
};

/* A member with no profile that a rank was seen to wait for. */
struct absentee {
    uint32_t node;
    int64_t peer; /* its rank, or NONE if only its number within the group is known */
};

struct graph_rank {
    uint32_t first_node, end_node; /* equal for a rank that takes no part */
    int64_t shift;                 /* from its own clock to the graph's */
};

struct job_graph {
    const struct job *job;
    const struct matching *matching;
    /* It is made from the steps' sums alone, as if all ranks met once at the end of each step. Each step is
     * then replayed apart, from time 0. */
    bool coarse;

    VEC(struct job_node) nodes;
    VEC(struct edge) new_edges; /* until it is finished */
    VEC(struct job_edge) edges;
    int_vec long_lags;
    uint32_t *first_edge; /* by node, and one more */
    uint32_t *order;      /* each node comes after all that it waits for */
    size_t broken_cycles;
    VEC(struct step_ender) enders;

    struct graph_rank *ranks;
    VEC(struct absentee) absentees;
};

/* Both take the ranks that have steps, and borrow `job` and `matching`. The first takes the graphs out of
 * the ranks' summaries, and leaves out ranks that have none. */
struct job_graph join_graphs(struct job *job, const struct matching *matching);
struct job_graph coarse_graph(struct job *job, const struct matching *matching);
void job_graph_free(struct job_graph *g);

/* The rank that a NODE_ABSENT stands for, or NONE. */
int64_t absent_peer(const struct job_graph *g, uint32_t node);

#define edges_into(edge, graph, node) \
    for (const struct job_edge *edge = (graph)->edges.v + (graph)->first_edge[node]; \
         edge < (graph)->edges.v + (graph)->first_edge[(node) + 1]; edge++)

static inline int64_t lag_of(const struct job_graph *g, const struct job_edge *edge)
{
    return unlikely(edge->has_long_lag) ? g->long_lags.v[edge->long_lag] : edge->short_lag;
}

static inline bool is_counted(const struct job_graph *g, size_t job_step)
{
    return g->matching->steps.v[job_step].counted;
}

static inline const struct mix *mix_of(const struct job_graph *g, size_t node)
{
    return &g->job->palette.mixes.v[g->nodes.v[node].node.mix];
}

static inline const struct label *label_at(const struct job_graph *g, uint32_t label)
{
    return &g->job->palette.labels.v[label];
}

static inline const struct label *first_label_of(const struct job_graph *g, size_t node)
{
    return label_at(g, g->job->palette.portions.v[mix_of(g, node)->first].label);
}

/* The operation of an arrival or a transfer. A coarse graph has none. */
static inline const struct comm_op *comm_of(const struct job_graph *g, const struct job_node *node)
{
    return &g->job->ranks.v[node->rank].comm_ops.v[node->node.comm];
}

/* For the two ways to make one. */

struct job_graph job_graph_begin(const struct job *job, const struct matching *matching);
/* Work also ends its step. */
uint32_t job_graph_add(struct job_graph *g, struct node node, size_t rank, bool is_work);
/* Lets `to` wait for the end of `from`, but never for longer than the profiles show. */
void job_graph_join(struct job_graph *g, uint32_t from, uint32_t to, enum edge_type type);
/* The edge that job_graph_join adds. */
struct edge edge_between(const struct job_graph *g, uint32_t from, uint32_t to, enum edge_type type);

/* Orders the nodes, and breaks cycles. */
void job_graph_finish(struct job_graph *g);

struct edge_list {
    const struct edge *v;
    size_t n;
};

/* The same, with the edges of `count` more lists, which stay the caller's. */
void job_graph_finish_with(struct job_graph *g, const struct edge_list *lists, size_t count);

#endif
