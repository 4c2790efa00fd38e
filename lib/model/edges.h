/* A profile is a window on a job. At its edges the device may run work that the file lacks. That time is
 * neither idle nor part of a step. */
#ifndef MODEL_EDGES_H
#define MODEL_EDGES_H

#include "model/window.h"

/* An idle device starts its work, and answers its host, far sooner than this. */
#define MIN_UNSEEN_WORK INT64_C(500000)

/* Until when the device ran work from before the profile, of which the file shows nothing. `from` is where
 * the first step would begin, and is returned when there is no sign of such work. `rank` holds its first
 * window. */
int64_t unseen_work_at_start(const struct rank *rank, int64_t from);

/* Whether the device still ran in `tail`, the time between its last recorded work and the host's. */
bool has_unseen_work_at_end(const struct rank *rank, struct interval tail);

#endif
