/* Which host process each lane works for, in a file that may hold several. */
#ifndef TIMELINE_HOSTS_H
#define TIMELINE_HOSTS_H

#include "timeline/keyed.h"

/* Sets each lane's `host`, and spreads a `rank` that some lanes of a process know to the others. `samples`
 * holds some work of each lane, and `calls` all runtime calls; both are keyed by their `link`. */
void timeline_find_hosts(struct timeline *t, struct spool *samples, struct spool *calls);

#endif
