/* Durations that cannot be true, because a stream runs one kernel at a time. */
#ifndef TIMELINE_OVERRUNS_H
#define TIMELINE_OVERRUNS_H

#include "timeline/timeline.h"

/* Ends a kernel that runs far past the next ones of its stream where the first of them starts, and counts it
 * in `durations_cut`. `kinds` has a bit for each kind of span whose lanes are streams. Needs a surveyed
 * timeline that is not yet linked. */
void timeline_cut_overruns(struct timeline *t, unsigned kinds);

#endif
