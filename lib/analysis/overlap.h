/* How a device's time divides into computing, communication and free time. */
#ifndef ANALYSIS_OVERLAP_H
#define ANALYSIS_OVERLAP_H

#include "model/window.h"

enum { OVERLAP_WANTS = WANT_COMPUTE | WANT_COMM | WANT_STEPS };

/* The union of intervals that come in the order of their starts. */
struct covered {
    int64_t length;
    int64_t reach;   /* the latest end so far */
    cover intervals; /* empty unless they were asked for */
};

/* One step of one device. */
struct overlap {
    int64_t device, step;
    struct interval extent; /* from the first start to the last end */
    struct covered computing, communication, busy;
    int64_t receiving;  /* the sum of its receives */
    int64_t preparing;  /* from the start of the host's step to the first start, or NONE */
    int64_t gap_before; /* the idle time since the step before, or NONE */
};

typedef MAP(struct overlap) overlap_list;

/* Adds the rank's current window to rows that began all zero. They are its steps in time order; with `whole`,
 * one row for each device. Only lanes need the intervals. */
void overlaps_add(overlap_list *rows, const struct rank *rank, bool whole, bool with_intervals);
void overlaps_finish(overlap_list *rows, const struct rank *rank);
/* Both, for a rank that is one window. */
overlap_list overlaps_of(const struct rank *rank, bool whole, bool with_intervals);
void overlaps_free(overlap_list *rows);

#endif
