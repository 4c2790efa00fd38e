/* A directly-follows graph with two sides: what do the fast runs do that the slow ones do not, and the other
 * way round? */
#ifndef RANKING_DFG_H
#define RANKING_DFG_H

#include "record/put.h"

enum side { SIDE_FAST, SIDE_SLOW };

/* A node or an edge. Activities are numbers among the caller's names. */
struct dfg_count {
    uint32_t from, to; /* a node has its activity in both */
    int64_t count[2], time[2], starts, ends;
};

/* All zero is empty. */
struct dfg {
    MAP(struct dfg_count) nodes, edges;
};

/* Each gives the counts to add to. The pointer holds until the next call. */
struct dfg_count *dfg_node(struct dfg *g, uint32_t activity);
struct dfg_count *dfg_edge(struct dfg *g, uint32_t from, uint32_t to);
/* Writes `dfg_node` and `dfg_edge` records in order of name, with a `rank` unless that is NONE. Frees the
 * graph. */
void dfg_write(struct dfg *g, const struct intern *names, int64_t rank, struct buf *out);
void dfg_free(struct dfg *g);

#endif
