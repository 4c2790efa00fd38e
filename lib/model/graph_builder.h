/* What the parts of build_graph.h share.
 *
 * Each window gets a full graph of its own. It begins with copies of the earlier nodes that new ones may
 * still wait for: the last of the host, and those of the work that had not ended at the cut. */
#ifndef MODEL_GRAPH_BUILDER_H
#define MODEL_GRAPH_BUILDER_H

#include "model/build_graph.h"

/* One piece of work on a stream. */
struct stream_work {
    uint32_t first_node, last_node; /* they differ for communication */
    int64_t ts, dur;
    int64_t issued, end; /* the latest of each on its stream so far; `issued` may be NONE */
    uint8_t kind, operation;
    const struct span *span; /* NULL for work of an earlier window */
};

/* A stream runs one thing at a time. Work that the profile shows side by side on one gets streams of its own.
 */
struct stream_line {
    int64_t device;
    uint32_t tid;
    VEC(struct stream_work) work;
    size_t next_wait;           /* the first of its lane's `waits` that it has not passed */
    size_t awaited_by_host;     /* how much of its work the host has waited for */
    bool is_recent, is_pending; /* it is in the builder's list of that name */
};

/* What the profile shows under one tid. */
struct device_lane {
    id_vec streams;
    VEC(struct recorded_wait) waits; /* in time order */
};

/* Where a step lies on the host. */
struct host_step {
    struct interval time; /* its start is NONE if the host shows nothing of the step */
    bool ends_at_next;    /* else it ends with its last launch */
};

/* How far the host's nodes have come. */
struct host_line {
    struct host_step *steps;
    uint32_t step;
    bool in_step; /* that step has begun */
    int64_t now, waited_until;
    uint32_t last_node, last_in_queue; /* or NO_ID */
    id_vec awaited;                    /* by the next node */
};

/* The short graph so far. */
struct short_form {
    struct rank_graph graph;
    MAP(id_vec) variants; /* mixes, by their labels and calls */
    id_vec groups;        /* by node of the last full graph: the node here that holds it */
};

/* A label that came lately, with its pure mix. */
struct known_label {
    struct label label;
    uint32_t mix;
    bool is_set;
};

enum { KNOWN_LABELS = 512 };

struct graph_builder {
    struct job *job;
    const struct rank *rank;
    step_index steps;
    uint32_t *stretch_of; /* by step: the same for steps that follow each other without a break */
    int64_t launch_delay; /* what an idle device usually takes to start a kernel */

    struct rank_graph graph;
    struct rank_graph earlier; /* that of the window before, while nodes are copied from it */
    id_vec copied;             /* for each of the first nodes: its index in that one */
    uint32_t first_on_host,
        first_in_queue; /* the streams' nodes come first, then the host's, then the queue's */
    struct known_label known_labels[KNOWN_LABELS]; /* by a hash */

    MAP(struct stream_line) streams;
    MAP(struct device_lane) lanes; /* by tid */
    id_vec recent;                 /* the few streams whose work ends last */
    id_vec pending;                /* the streams with issued work that the host has not waited for */
    uint32_t *comm_taken;          /* by the first of equal `comm_ops`: how many of them have come */
    int64_t newest_collective;     /* when it was issued, or NONE */
    int_vec unused_wait_calls; /* for each stream-wait call that no work has used: that time at the call */

    struct host_line host;
    struct short_form brief;
};

uint32_t add_node(struct graph_builder *b, const struct node *node, const struct label *label);
/* Lets `to` wait for `from`, by at most `lag`: never for longer than the profile shows. */
void add_edge(struct graph_builder *b, uint32_t from, uint32_t to, enum edge_type type, int64_t lag);

/* How many on the stream were issued by `time`, and how many had ended by it. */
size_t count_issued(const struct stream_line *stream, int64_t time);
size_t count_ended(const struct stream_line *stream, int64_t time);

/* Each adds its part of the current window. */
void add_streams(struct graph_builder *b);
void add_host(struct graph_builder *b);
/* Joins the nodes between two communication operations into runs, and adds those to the short form. */
void shorten_window(struct graph_builder *b);

#endif
