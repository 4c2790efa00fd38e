/* Which host process each lane works for, in a file that may hold several. */
#ifndef TIMELINE_HOSTS_H
#define TIMELINE_HOSTS_H

#include "timeline/index.h"
#include "timeline/timeline.h"

/* Sets each lane's `host`, and spreads a `rank` that some lanes of a process know to the others. `calls`
 * holds the places of the runtime calls, by their `link`. */
void timeline_find_hosts(struct timeline *t, const id_index *calls);

#endif
