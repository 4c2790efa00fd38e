/* Whether a thread waits for communication that the host runs, as Gloo's and MPI's. Time tells, not names. */
#ifndef MODEL_HOST_WAIT_H
#define MODEL_HOST_WAIT_H

#include "model/job.h"

/* Until when the thread waits in `time`, or NONE. That is a stretch in which it begins and ends no span.
 * `inner` is the innermost span that is open meanwhile, or NULL. */
int64_t hidden_wait_until(const struct rank *rank, struct interval time, const struct host_span *inner);

/* Whether the host waits for communication that it runs itself, so that no kernel shows the wait. */
bool waits_on_host(const struct rank *rank, const struct slice *slice);

#endif
