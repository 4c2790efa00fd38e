/* What waits for what within one rank. docs/replay.md gives the rules.
 *
 * A node starts when the last of its edges allows it: an edge allows it `lag` after the end of the node that
 * it comes from. In its full form the graph has a node for each kernel and each stretch of host time. In its
 * short form, which summaries carry, a node is a run of these, and its mix says what the run consists of. */
#ifndef MODEL_GRAPH_H
#define MODEL_GRAPH_H

#include "base/map.h"
#include "record/span.h"

/* What time is spent on. These are the kinds of the critical path. */
enum cost { COST_COMPUTE, COST_COMM, COST_COPY, COST_HOST, COST_IDLE, COST_COUNT };
extern const char *const cost_names[COST_COUNT];

/* Time with the same label is the same work, on any rank. Idle time with ROLE_UNKNOWN is unexplained. */
struct label {
    uint32_t name, op, site;
    uint32_t rules; /* a bit for each of the job's `rules` that applies */
    uint8_t cost, role, direction;
    uint8_t work_class, phase; /* of work on a stream, where its span has them */
};

static inline bool same_label(const struct label *a, const struct label *b)
{
    return a->name == b->name && a->op == b->op && a->site == b->site && a->rules == b->rules &&
           a->cost == b->cost && a->role == b->role && a->direction == b->direction &&
           a->work_class == b->work_class && a->phase == b->phase;
}

/* One label's part of a mix. */
struct portion {
    uint32_t label;
    uint32_t calls; /* in each node that has the mix */
    int64_t time;   /* summed over all those nodes */
};

struct mix {
    uint32_t first, count; /* its portions */
    int64_t time;          /* their sum */
};

/* The labels and mixes of all ranks of a job. All zero is empty. */
struct palette {
    MAP(struct label) labels;
    VEC(struct portion) portions;
    VEC(struct mix) mixes;
    id_vec pure_mixes; /* by label: the mix that holds nothing else, or NO_ID */
};

/* Each returns an index, which stays valid. */
uint32_t palette_label(struct palette *palette, struct label label);
uint32_t palette_pure_mix(struct palette *palette, struct label label);
uint32_t palette_mix(struct palette *palette, const struct portion *portions, size_t count);
void palette_free(struct palette *palette);

/* The share of its mix's time that a portion has. */
static inline double portion_share(const struct mix *mix, const struct portion *portion)
{
    return mix->time > 0 ? (double)portion->time / (double)mix->time : 1.0 / mix->count;
}

#define mix_each(portion, palette, mix) \
    for (const struct portion *portion = (palette)->portions.v + (mix)->first; \
         portion < (palette)->portions.v + (mix)->first + (mix)->count; portion++)

enum node_type {
    NODE_DEVICE,   /* work on a stream */
    NODE_HOST,     /* the host's own time */
    NODE_QUEUE,    /* the thread that launches what the framework has handed over */
    NODE_ARRIVAL,  /* a rank enters a communication operation; it has no length */
    NODE_TRANSFER, /* the rest of that operation; it always comes right after its arrival */
    /* Only in a job's graph: */
    NODE_MEETING, /* all members of a collective have arrived */
    NODE_ABSENT,  /* a member that has no profile is on its way */
};

/* Nodes and edges are most of a large job's memory, so they have no padding. */
struct __attribute__((packed)) node {
    int64_t ts, dur; /* as recorded */
    uint32_t mix;
    uint32_t step; /* its index among the rank's steps; in a job's graph, among the job's */
    uint32_t comm; /* of an arrival or a transfer: its index among the rank's `comm_ops` */
    uint8_t type;
};

enum edge_type {
    EDGE_ORDER,   /* from the node before it on its stream or thread */
    EDGE_LAUNCH,  /* from the moment at which it was handed over */
    EDGE_EVENT,   /* from another stream */
    EDGE_BLOCK,   /* from work that the host waits for */
    EDGE_MEETING, /* from another rank; only in a job's graph */
};

struct __attribute__((packed)) edge {
    uint32_t from, to;
    int64_t lag;
    uint8_t type;
};

/* The nodes of one stream or thread stand in time order. */
struct rank_graph {
    VEC(struct node) nodes;
    VEC(struct edge) edges;
    struct graph_block *node_block, *edge_block; /* that hold the lists, which then cannot grow; or NULL */
};

/* Holds the graphs of many ranks in a few large blocks. Thousands of small lists would leave holes among the
 * ranks' other lists when they are freed, of which the job's graph could use none. All zero is empty. */
struct graph_store {
    struct graph_block *nodes, *edges; /* that are being filled */
};

/* Moves a whole graph's lists into the store. A block is freed with the last list in it. */
void graph_store_add(struct graph_store *store, struct rank_graph *graph);
/* The graphs stay. */
void graph_store_close(struct graph_store *store);

/* Drops the nodes of all steps from `step` on. */
void rank_graph_cut(struct rank_graph *graph, uint32_t step);
void rank_graph_free_nodes(struct rank_graph *graph);
void rank_graph_free(struct rank_graph *graph);

static inline int64_t node_end(const struct node *node)
{
    return node->ts + node->dur;
}

/* A stream needs about this long between two kernels. A longer gap wants an explanation. */
#define ORDINARY_GAP INT64_C(20000)
/* An idle device starts a kernel within this time of its launch. */
#define LONGEST_LAUNCH_DELAY INT64_C(50000)

#endif
