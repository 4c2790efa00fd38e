/* What any graph of a job needs to be replayed: an order of its nodes, their gaps, and the steps' starts. */
#include "model/job_graph.h"

#include "base/sort.h"

struct job_graph job_graph_begin(const struct job *job, const struct matching *matching)
{
    return (struct job_graph){.job = job,
                              .matching = matching,
                              .ranks = xcalloc(job->ranks.n, sizeof(struct graph_rank)),
                              .slots = xcalloc(matching->slots.n, sizeof(struct graph_slot))};
}

uint32_t job_graph_add(struct job_graph *g, struct node node, size_t rank, bool ends_step)
{
    if (ends_step)
        vec_push(&g->enders, (struct step_ender){(uint32_t)g->nodes.n, node.step});
    vec_push(&g->nodes, (struct job_node){node, 0, (uint32_t)rank, ends_step});
    return (uint32_t)g->nodes.n - 1;
}

void job_graph_join(struct job_graph *g, uint32_t from, uint32_t to, enum edge_type type)
{
    int64_t room = g->nodes.v[to].node.ts - node_end(&g->nodes.v[from].node);
    vec_push(&g->edges, (struct edge){from, to, LEAST(room, 0), (uint8_t)type});
}

/* Sorts the edges by the node that they lead to, keeping their order otherwise. */
static void index_edges(struct job_graph *g)
{
    xfree(g->first_edge);
    g->first_edge = xcalloc(g->nodes.n + 2, sizeof *g->first_edge);
    vec_each (edge, &g->edges)
        g->first_edge[edge->to + 2]++;
    for (size_t i = 2; i < g->nodes.n + 2; i++)
        g->first_edge[i] += g->first_edge[i - 1];

    struct edge *sorted = xcalloc(g->edges.n, sizeof *sorted);
    vec_each (edge, &g->edges)
        sorted[g->first_edge[edge->to + 1]++] = *edge;
    xfree(g->edges.v);
    g->edges.v = sorted;
    g->edges.cap = g->edges.n;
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
        const struct edge *edge = &w->g->edges.v[w->next_edge[w->stack.v[depth]] - 1];
        const struct edge *best = &w->g->edges.v[w->next_edge[w->stack.v[weakest]] - 1];
        bool between_ranks = edge->type == EDGE_MEETING, best_between_ranks = best->type == EDGE_MEETING;
        if (between_ranks > best_between_ranks ||
            (between_ranks == best_between_ranks && edge->lag < best->lag))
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

    if (g->broken_cycles) {
        size_t kept = 0;
        for (size_t i = 0; i < g->edges.n; i++)
            if (!w.broken[i])
                g->edges.v[kept++] = g->edges.v[i];
        g->edges.n = kept;
        index_edges(g);
    }

    xfree(w.visits);
    xfree(w.next_edge);
    xfree(w.broken);
    vec_free(&w.stack);
}

static void find_gaps(struct job_graph *g)
{
    for (size_t i = 0; i < g->nodes.n; i++) {
        struct job_node *node = &g->nodes.v[i];
        int64_t ready = NONE;
        edges_into (edge, g, i)
            ready = MOST(ready, node_end(&g->nodes.v[edge->from].node) + edge->lag);
        node->gap = ready == NONE ? 0 : MOST(node->node.ts - ready, 0);
    }
}

struct slot_sums {
    size_t ranks, continuing;
    int64_t first_start;
    double later; /* the sum of the starts, each less the first */
};

static void describe_slots(struct job_graph *g)
{
    size_t slot_count = g->matching->slots.n, ranks = 0, fullest = 0;
    struct slot_sums *sums = xcalloc(slot_count, sizeof *sums);

    vec_each (rank, &g->job->ranks) {
        const struct graph_rank *part = &g->ranks[place_of(g->job, rank)];
        if (part->first_node == part->end_node)
            continue;

        ranks++;
        vec_each (step, &rank->steps) {
            struct slot_sums *sum = &sums[step->slot];
            if (!sum->ranks++)
                sum->first_start = step->ts + part->shift;
            sum->later += (double)(step->ts + part->shift - sum->first_start);
            sum->continuing += step->continues && step > rank->steps.v && step[-1].slot + 1 == step->slot;
            fullest = MOST(fullest, sum->ranks);
        }
    }

    for (size_t i = 0; i < slot_count; i++) {
        if (!sums[i].ranks)
            continue;
        g->slots[i].counts = sums[i].ranks == fullest || 2 * sums[i].ranks > ranks;
        g->slots[i].continues = 2 * sums[i].continuing >= sums[i].ranks;
        g->slots[i].begin = sums[i].first_start + round_to_int(sums[i].later / (double)sums[i].ranks);
    }
    xfree(sums);
}

void job_graph_finish(struct job_graph *g)
{
    index_edges(g);
    order_nodes(g);
    find_gaps(g);
    describe_slots(g);
}

int64_t absent_peer(const struct job_graph *g, uint32_t node)
{
    size_t place;
    FIRST_WHERE(place, g->absentees.n, g->absentees.v[place].node >= node);
    return place < g->absentees.n && g->absentees.v[place].node == node ? g->absentees.v[place].peer : NONE;
}

void job_graph_free(struct job_graph *g)
{
    vec_free(&g->nodes);
    vec_free(&g->edges);
    vec_free(&g->absentees);
    vec_free(&g->enders);
    xfree(g->first_edge);
    xfree(g->order);
    xfree(g->ranks);
    xfree(g->slots);
}
