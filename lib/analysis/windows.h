/* A rank's device time, cut into one window for each step, so that the windows' lengths add up to the job's.
 */
#ifndef ANALYSIS_WINDOWS_H
#define ANALYSIS_WINDOWS_H

#include "analysis/cover.h"
#include "analysis/job.h"

/* A window ends with its step's last work. It begins where the step before ended; failing that, where the
 * host began it. */
struct window {
    int64_t step;
    struct interval time;
};

struct device_time {
    VEC(struct window) windows; /* in time order; a single one, with no step, when the rank has no steps */
    cover computing, busy;      /* copies and fetches are not busy time */
};

/* Needs compute, comm and step spans. */
struct device_time device_time_of(const struct rank *rank);
void device_time_free(struct device_time *d);
/* The window that holds `time`, or NULL. */
const struct window *window_at(const struct device_time *d, int64_t time);

#endif
