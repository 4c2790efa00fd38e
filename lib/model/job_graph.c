/* What any graph of a job needs to be replayed: its edges by node, and an order of its nodes. */
#include "model/job_graph.h"

#include "base/sort.h"

struct job_graph job_graph_begin(const struct job *job, const struct matching *matching)
{
    return (struct job_graph){
        .job = job, .matching = matching, .ranks = xcalloc(job->ranks.n, sizeof(struct graph_rank))};
}

uint32_t job_graph_add(struct job_graph *g, struct node node, size_t rank, bool is_work)
{
    if (is_work)
        vec_push(&g->enders, (struct step_ender){(uint32_t)g->nodes.n, node.step});
    vec_push(&g->nodes, (struct job_node){node, (uint32_t)rank, is_work});
    return (uint32_t)g->nodes.n - 1;
}

struct edge edge_between(const struct job_graph *g, uint32_t from, uint32_t to, enum edge_type type)
{
    int64_t room = g->nodes.v[to].node.ts - node_end(&g->nodes.v[from].node);
    return (struct edge){from, to, MIN(room, 0), (uint8_t)type};
}

void job_graph_join(struct job_graph *g, uint32_t from, uint32_t to, enum edge_type type)
{
    vec_push(&g->new_edges, edge_between(g, from, to, type));
}

static void count_edges(struct job_graph *g, struct edge_list edges)
{
    vec_each (edge, &edges)
        g->first_edge[edge->to + 2]++;
}

static struct job_edge job_edge_of(struct job_graph *g, const struct edge *edge)
{
    if (edge->lag >= INT32_MIN && edge->lag <= INT32_MAX)
        return (struct job_edge){edge->from, .short_lag = (int32_t)edge->lag, .type = edge->type};

    vec_push(&g->long_lags, edge->lag);
    return (struct job_edge){edge->from, .long_lag = (uint32_t)g->long_lags.n - 1, .type = edge->type,
                             .has_long_lag = true};
}

static void place_edges(struct job_graph *g, struct edge_list edges)
{
    vec_each (edge, &edges)
        g->edges.v[g->first_edge[edge->to + 1]++] = job_edge_of(g, edge);
}

/* Sorts the new edges, and then those of the lists, by the node that they lead to. They keep their order
 * otherwise. */
static void index_edges(struct job_graph *g, const struct edge_list *lists, size_t count)
{
    struct edge_list own = {g->new_edges.v, g->new_edges.n};
    g->first_edge = xcalloc(g->nodes.n + 2, sizeof *g->first_edge);

    count_edges(g, own);
    for (size_t i = 0; i < count; i++)
        count_edges(g, lists[i]);
    for (size_t i = 2; i < g->nodes.n + 2; i++)
        g->first_edge[i] += g->first_edge[i - 1];

    g->edges.n = g->edges.cap = g->first_edge[g->nodes.n + 1];
    g->edges.v = xrealloc(NULL, g->edges.n, sizeof *g->edges.v);
    place_edges(g, own);
    for (size_t i = 0; i < count; i++)
        place_edges(g, lists[i]);
    vec_free(&g->new_edges);
}

enum visit { UNVISITED, OPEN, DONE };

/* A depth-first walk backwards along the edges, with a stack of its own. */
struct walk {
    struct job_graph *g;
    uint8_t *visits;     /* by node */
    uint32_t *next_edge; /* by node */
    bool *broken;        /* by edge */
    id_vec stack;
    size_t ordered;
};

static void open_node(struct walk *w, uint32_t node)
{
    w->visits[node] = OPEN;
    w->next_edge[node] = w->g->first_edge[node];
    vec_push(&w->stack, node);
}

/* The stack from `first` on is a cycle. Its weakest edge is the one that the recorded times bear out least,
 * and one between ranks before any other. The walk goes back to that edge and goes on without it. */
static void break_cycle(struct walk *w, uint32_t first)
{
    enum { FURTHEST_LOOK_BACK = 256 }; /* keeps the time linear when there are many cycles */
    size_t weakest = w->stack.n - 1;

    for (size_t depth = w->stack.n; depth-- && w->stack.n - depth < FURTHEST_LOOK_BACK;) {
        const struct job_edge *edge = &w->g->edges.v[w->next_edge[w->stack.v[depth]] - 1];
        const struct job_edge *best = &w->g->edges.v[w->next_edge[w->stack.v[weakest]] - 1];
        bool between_ranks = edge->type == EDGE_MEETING, best_between_ranks = best->type == EDGE_MEETING;
        if (between_ranks > best_between_ranks ||
            (between_ranks == best_between_ranks && lag_of(w->g, edge) < lag_of(w->g, best)))
            weakest = depth;
        if (w->stack.v[depth] == first)
            break;
    }

    w->broken[w->next_edge[w->stack.v[weakest]] - 1] = true;
    w->g->broken_cycles++;
    while (w->stack.n > weakest + 1)
        w->visits[w->stack.v[--w->stack.n]] = UNVISITED;
}

static void walk_from(struct walk *w, uint32_t root)
{
    open_node(w, root);

    while (w->stack.n) {
        uint32_t node = *vec_last(&w->stack);
        if (w->next_edge[node] == w->g->first_edge[node + 1]) {
            w->visits[node] = DONE;
            w->g->order[w->ordered++] = node;
            w->stack.n--;
            continue;
        }

        uint32_t edge = w->next_edge[node]++, from = w->g->edges.v[edge].from;
        if (w->broken[edge])
            continue;
        if (w->visits[from] == UNVISITED)
            open_node(w, from);
        else if (w->visits[from] == OPEN)
            break_cycle(w, from);
    }
}

static void remove_edges(struct job_graph *g, const bool *broken)
{
    uint32_t kept = 0, edge = 0;
    for (size_t node = 0; node < g->nodes.n; node++) {
        for (; edge < g->first_edge[node + 1]; edge++)
            if (!broken[edge])
                g->edges.v[kept++] = g->edges.v[edge];
        g->first_edge[node + 1] = kept;
    }
    g->edges.n = kept;
}

static void order_nodes(struct job_graph *g)
{
    struct walk w = {g, xcalloc(g->nodes.n, 1), xcalloc(g->nodes.n, sizeof *w.next_edge),
                     xcalloc(g->edges.n, sizeof *w.broken)};
    g->order = xcalloc(g->nodes.n, sizeof *g->order);

    /* Breaking a cycle can put back a node that was passed already. */
    while (w.ordered < g->nodes.n)
        for (uint32_t node = 0; node < g->nodes.n; node++)
            if (w.visits[node] == UNVISITED)
                walk_from(&w, node);

    if (g->broken_cycles)
        remove_edges(g, w.broken);

    xfree(w.visits);
    xfree(w.next_edge);
    xfree(w.broken);
    vec_free(&w.stack);
}

void job_graph_finish_with(struct job_graph *g, const struct edge_list *lists, size_t count)
{
    index_edges(g, lists, count);
    order_nodes(g);
}

void job_graph_finish(struct job_graph *g)
{
    job_graph_finish_with(g, NULL, 0);
}

int64_t absent_peer(const struct job_graph *g, uint32_t node)
{
    size_t index;
    FIRST_WHERE(index, g->absentees.n, g->absentees.v[index].node >= node);
    return index < g->absentees.n && g->absentees.v[index].node == node ? g->absentees.v[index].peer : NONE;
}

void job_graph_free(struct job_graph *g)
{
    vec_free(&g->nodes);
    vec_free(&g->edges);
    vec_free(&g->long_lags);
    vec_free(&g->absentees);
    vec_free(&g->enders);
    xfree(g->first_edge);
    xfree(g->order);
    xfree(g->ranks);
}
