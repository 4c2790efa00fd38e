/* Is the host keeping the device fed? */
#ifndef ANALYSIS_LAUNCH_H
#define ANALYSIS_LAUNCH_H

#include "analysis/idle.h"

/* One step of a rank. */
struct step_launches {
    int64_t step;
    int64_t kernels, found_idle;
    size_t launches; /* the kernels whose launch is known */
    double *delays;  /* for each of those, from launch to start; sorted */
    int64_t uploads, upload_bytes;
    bool uploads_sized;
    int64_t syncs, sync_time;
};

/* One idle stretch of a device. */
struct gap {
    struct interval time;
    const struct span *next; /* the work that ended it */

    /* What the host did most meanwhile, unless the profile shows nothing. */
    bool host_is_seen;
    enum idle_cause activity;
    int64_t activity_time;
    uint32_t frame, host_op; /* the Python frame and the operator with the most time in it, or 0 */
};

struct gap_limits {
    int64_t shortest;
    int64_t most; /* the longest so many, or NONE for all */
};

struct launch_table {
    double *all_delays;              /* the steps' `delays` are parts of this */
    VEC(struct step_launches) steps; /* empty when the rank has no device work */
    VEC(struct gap) gaps;            /* in time order, or with a `most` the longest first */
};

/* The result points into the rank. Free it with launch_table_free. */
struct launch_table launches_of(const struct rank *rank, const struct device_time *time,
                                struct gap_limits limits);
void launch_table_free(struct launch_table *table);

#endif
