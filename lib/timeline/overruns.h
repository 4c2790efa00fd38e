/* Durations that cannot be true, because a stream runs one kernel at a time. */
#ifndef TIMELINE_OVERRUNS_H
#define TIMELINE_OVERRUNS_H

#include "timeline/keyed.h"

/* Ends a kernel that runs far past the next ones of its stream where the first of them starts, and counts it
 * in `durations_cut`. `kernels` holds, keyed by their start, the spans of the kinds whose lanes are streams.
 * Needs a surveyed timeline. */
void timeline_cut_overruns(struct timeline *t, struct spool *kernels);

#endif
