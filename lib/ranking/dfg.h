/* A directly-follows graph with two sides: what do the fast runs do that the slow ones do not, and the other
 * way round? */
#ifndef RANKING_DFG_H
#define RANKING_DFG_H

#include "base/map.h"

enum side { SIDE_FAST, SIDE_SLOW, SIDE_COUNT };

/* A node or an edge. Activities are numbers among the caller's names. */
struct dfg_count {
    uint32_t from, to; /* a node has its activity in both */
    int64_t count[SIDE_COUNT];

    /* Only of a node. */
    int64_t time[SIDE_COUNT];
    int64_t starts, ends; /* how many runs it starts, and ends */
};

/* All zero is empty. */
struct dfg {
    MAP(struct dfg_count) nodes, edges;
    bool lacks_a_side; /* one side has no runs, so nothing is special to the other */
};

/* Each gives the counts to add to. The pointer holds until the next call. */
struct dfg_count *dfg_node(struct dfg *graph, uint32_t activity);
struct dfg_count *dfg_edge(struct dfg *graph, uint32_t from, uint32_t to);

/* Puts the nodes and the edges in order of name. Nothing can be added or looked up afterwards. */
void dfg_sort(struct dfg *graph, const struct intern *names);

void dfg_free(struct dfg *graph);

#endif
