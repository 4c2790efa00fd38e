/* Which operators belong to the backward pass, and to which flow from a forward operator. */
#ifndef TIMELINE_BACKWARD_H
#define TIMELINE_BACKWARD_H

#include "timeline/sites.h"

/* Returns a spool of `struct scope`, each with its `flow_id`: one for each operator in which a backward flow
 * finishes, and one for the engine's wrapper around it, which runs the hooks before it and sums the gradients
 * after it. `thread_of` numbers the lanes' threads. */
struct spool *find_backward_scopes(const struct timeline *t, struct spool *scopes, const id_vec *thread_of);

#endif
