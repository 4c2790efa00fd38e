/* Is the host keeping the device fed? */
#ifndef ANALYSIS_LAUNCH_H
#define ANALYSIS_LAUNCH_H

#include "analysis/idle.h"

struct gap_limits {
    int64_t shortest;
    int64_t most; /* the longest so many, or NONE for all */
};

/* Writes a rank's `launch` records, then its `gap` records: in time order, or with `most` the longest first.
 * Returns whether it has device work. */
bool launch_write(const struct job *job, const struct rank *rank, const struct host *host,
                  struct gap_limits limits, struct buf *out);

#endif
