/* From a rank's spans to its graph, and from that to the short form. */
#ifndef MODEL_BUILD_GRAPH_H
#define MODEL_BUILD_GRAPH_H

#include "model/steps.h"

/* The full graph of a rank of a finished job that holds WANT_GRAPH. It is empty when the rank has no steps of
 * its own making. The caller frees it. */
struct rank_graph build_graph(struct job *job, const struct rank *rank);

/* Joins the nodes between two communication operations into runs. With no change, the result replays as the
 * full graph does. The caller frees it. */
struct rank_graph shorten_graph(struct palette *palette, const struct rank *rank,
                                const struct rank_graph *full);

/* For the parts of build_graph. */

/* One piece of work on a stream. */
struct placed_work {
    uint32_t first_node, last_node; /* they differ for communication */
    int64_t issued;                 /* the latest issue on its stream so far, or NONE */
    int64_t end;
    const struct span *span;
};

/* A stream runs one thing at a time. Work that the profile shows side by side on one gets streams of its own.
 */
struct stream_line {
    int64_t device;
    uint32_t tid;
    VEC(struct placed_work) work;
    size_t next_wait;         /* the first of the rank's `recorded_waits` that this stream has not passed */
    uint32_t awaited_by_host; /* the last node that the host has waited for, or NO_ID */
};

struct graph_builder {
    struct job *job;
    const struct rank *rank;
    struct rank_graph graph;
    uint32_t *stretch_of; /* by step: the same for steps that follow each other without a break */
    int64_t launch_delay; /* what an idle device usually takes to start a kernel */
    MAP(struct stream_line) streams;
};

uint32_t add_node(struct graph_builder *b, struct node node, struct label label);
/* Lets `to` wait for `from`, by at most `lag`: never for longer than the profile shows. */
void add_edge(struct graph_builder *b, uint32_t from, uint32_t to, enum edge_type type, int64_t lag);
/* How many on the stream were issued by `time`, and how many had ended by it. */
size_t count_issued(const struct stream_line *stream, int64_t time);
size_t count_ended(const struct stream_line *stream, int64_t time);

void add_streams(struct graph_builder *b);
void add_host(struct graph_builder *b);

#endif
