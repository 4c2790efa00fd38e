/* The groups of one run held against those of an earlier one. */
#ifndef ANALYSIS_CHANGES_H
#define ANALYSIS_CHANGES_H

#include "analysis/stats.h"

enum change_kind {
    CHANGE_SAME,
    CHANGE_TOO_FEW, /* calls, to tell noise from change */
    CHANGE_SLOWER,  /* a call takes longer, and so do all of a step together */
    CHANGE_FASTER,
    CHANGE_MORE_CALLS, /* a step */
    CHANGE_FEWER_CALLS,
    CHANGE_MIXED, /* as many calls, but the usual one moved one way and their total the other */
    CHANGE_NEW,
    CHANGE_GONE,
    CHANGE_KIND_COUNT
};

/* A group in one of the two runs. */
struct group_in_run {
    int64_t count;
    double median; /* of one call; NAN when there is none */

    /* Means over the steps of its rank. Where neither run has steps, a whole run is one step; where only the
     * other has, they are NAN. */
    double count_per_step, total_per_step;
};

struct change {
    const struct stat_group *group; /* of either run, for its rank and values */
    enum change_kind kind;
    struct group_in_run before, now;
    double effect; /* the difference of the medians, times the count */
};

typedef VEC(struct change) change_list;

/* A change for each group of either run, both made with `keeps_steps`: real changes first, then by how much
 * they move a step. It sorts the groups' durations. The list borrows from the runs, and the caller frees it.
 */
change_list changes_between(struct stats *before, struct stats *now);

#endif
