/* The groups of one run held against those of an earlier one. */
#ifndef ANALYSIS_CHANGES_H
#define ANALYSIS_CHANGES_H

#include "analysis/stats.h"

enum change_kind {
    CHANGE_SAME,
    CHANGE_TOO_FEW, /* calls, to tell noise from change */
    CHANGE_SLOWER,
    CHANGE_FASTER,
    CHANGE_NEW,
    CHANGE_GONE,
    CHANGE_KIND_COUNT
};

/* A group in one of the two runs. */
struct group_in_run {
    int64_t count;
    double median; /* of one call; NAN when there is none */
};

struct change {
    const struct stat_group *group; /* of either run, for its rank and values */
    enum change_kind kind;
    struct group_in_run before, now;
    double effect; /* the difference of the medians, times the count */
};

typedef VEC(struct change) change_list;

/* A change for each group of either run: real changes first, then by the size of their effect. It sorts the
 * groups' durations. The list borrows from the runs, and the caller frees it. */
change_list changes_between(struct stats *before, struct stats *now);

#endif
