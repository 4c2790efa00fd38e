/* Copies of one job, such as a server's replicas, whose profiles all count their ranks from 0. */
#ifndef TIMELINE_REPLICA_H
#define TIMELINE_REPLICA_H

#include "timeline/window.h"

/* Gives the groups of a finished timeline ids that no other replica has, and adds `rank_offset` to every rank
 * of the job that it names. Replica 0 keeps its ids. */
void timeline_make_replica(struct timeline *t, int64_t replica, int64_t rank_offset);

#endif
