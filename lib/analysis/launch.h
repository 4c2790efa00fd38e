/* Is the host keeping the device fed? */
#ifndef ANALYSIS_LAUNCH_H
#define ANALYSIS_LAUNCH_H

#include "analysis/idle.h"
#include "analysis/quantiles.h"

/* One step of a rank. */
struct step_launches {
    int64_t step;
    int64_t kernels, found_idle;
    int64_t uploads, upload_bytes;
    bool uploads_sized;
    int64_t syncs, sync_time;
};

/* One idle stretch of a device, within one step or outside all. */
struct gap {
    struct interval time;
    int64_t device, step;

    /* Of the kernel that ended it. With none, as at the end of a step, these are 0 and NONE. */
    uint32_t kernel, op, site;
    int64_t issue, launch;

    /* What the host did most meanwhile, unless the profile shows nothing. */
    bool is_explained, host_is_seen;
    enum idle_cause activity;
    int64_t activity_time;
    uint32_t frame, host_op; /* the Python frame and the operator with the most time in it, or 0 */
};

struct gap_limits {
    int64_t shortest;
    int64_t count; /* the longest so many, or NONE for all */
};

/* Set `limits` in one that is otherwise zero. */
struct launch_table {
    struct gap_limits limits;
    MAP(struct step_launches) steps; /* empty when the rank has no device work */
    struct quantiles delays;         /* from launch to start; a set for each of the `steps` */
    VEC(struct gap) gaps;            /* by device and time, or with a `count` the longest first */

    struct device_feed *devices; /* as the rank's */
};

/* Adds the rank's current window. */
void launches_add(struct launch_table *table, const struct rank *rank, const struct device_time *time);
/* Returns -1 if a temporary file failed. */
MUST_CHECK int launches_finish(struct launch_table *table, const struct rank *rank);
/* For a finished table. */
void launch_table_free(struct launch_table *table);

#endif
