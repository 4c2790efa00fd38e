/* Steps for a profile that marks none: the period in which its work repeats. */
#ifndef TIMELINE_PERIOD_H
#define TIMELINE_PERIOD_H

#include "timeline/window.h"

struct period {
    int_vec cuts;      /* where each step starts, and then where the last ends; empty when nothing repeats */
    bool by_own_start; /* the work has no launches, so these are times on the device */
    uint32_t lane;     /* of some of the work, or of its launches */
};

/* Looks at the work of the lanes with this `host`, in a linked timeline whose spans have their roles. The
 * caller frees `cuts`. */
struct period timeline_find_period(struct timeline *t, uint32_t host);

#endif
