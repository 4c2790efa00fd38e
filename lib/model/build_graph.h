/* From a rank's spans to its graph, and from that to the short form, one window at a time. */
#ifndef MODEL_BUILD_GRAPH_H
#define MODEL_BUILD_GRAPH_H

#include "model/steps.h"

/* The full graph of a loaded rank that is one window, in a job that holds WANT_GRAPH. It is empty when the
 * rank has no steps of its own making. The caller frees it. */
struct rank_graph build_graph(struct job *job, struct rank *rank);

/* Begins the short graph of such a rank, of any size. It makes a pass of its own. */
struct graph_builder *short_graph_begin(struct job *job, struct rank *rank);
/* Adds the current window. Of the steps it reads only where they lie. Of the job it changes only the palette,
 * and reads no names unless there are `rules`. So other work on the window can run beside it. */
void short_graph_add(struct graph_builder *b);
/* Frees the builder. With no change, the result replays as the full graph does. The caller frees it. */
struct rank_graph short_graph_finish(struct graph_builder *b);

#endif
