/* What is kept of each dump to find a straggler: recurring.c fills it, and lateness.c judges it. */
#ifndef HANG_RECURRING_H
#define HANG_RECURRING_H

#include "hang/lateness.h"

enum { ARRIVALS = 5 }; /* so many of a call's last times are kept, to break a tie */

struct arrival {
    int64_t seq, time;
};

/* The calls of one rank that have the same group and context. Times are ns. */
struct recurring {
    int64_t rank, count;
    uint32_t group, operation, site;
    uint32_t context;    /* the operation, line and sizes, of this call and of the one before it */
    uint32_t collective; /* the group and the context: the same on all members */
    uint32_t previous;   /* the collective before it, or NO_ID */

    double before;       /* the median time since the call before it */
    double inside;       /* the median time in it */
    double low, high;    /* the quartiles of that */
    double step;         /* of the rank */
    double per_step;     /* calls */
    double in_all_calls; /* the rank's time on the device in all calls of a step */
    double weight;       /* the time around it, or around the call after it */
    bool by_device;
    struct arrival last[ARRIVALS];
};

struct lateness {
    struct intern contexts, collectives, ranks;
    VEC(struct recurring) calls;
    MAP(size_t) group_sizes; /* where a dump lists the members */
};

#endif
