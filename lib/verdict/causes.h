/* Why a rank is slow, and at which line. */
#ifndef VERDICT_CAUSES_H
#define VERDICT_CAUSES_H

#include "verdict/inquiry.h"

enum rank_cause {
    NO_CAUSE,
    UNEVEN_WORK, /* more of what its peers do too */
    EXTRA_WORK,  /* in a frame that they do not run */
    LOWER_CLOCK_THAN_PEERS,
    SLOWER_KERNELS,
    IDLES,
    BUSY_THREAD,
};

/* A rank's kernels against its peers', for a mean step. */
struct kernel_excess {
    double total;    /* all that it computes longer */
    double slower;   /* the part of that on the same kernels and shapes */
    double same;     /* what the peers take for those */
    double repeated; /* the part on kernels that it runs more than once */
    double volume, usual_volume;
    bool has_shapes, comparable; /* the second is false for a rank that has only sums */

    uint32_t name, site; /* of the kernel that differs most */
    double time, usual_time;
};

/* Idle time by what a finding can say of it. */
struct idle_parts {
    double of[IDLING_COUNT];
    enum idling largest;
    bool blocking_is_frequent;
};

/* A rank's slow steps against the same steps of its peers. */
struct contrast {
    size_t rank;
    struct measures own, usual; /* means */
    size_t slow_steps;
    bool other_work; /* the peers are of another cohort */

    enum rank_cause cause;
    struct kernel_excess kernels;
    struct idle_parts idle;
    struct location_excess location;
    uint32_t frame; /* of EXTRA_WORK and BUSY_THREAD */
};

/* `rank` is a suspect. The cause is NO_CAUSE where the difference is within what healthy ranks show. */
struct contrast contrast_of(struct inquiry *q, size_t rank);
/* `usual` is NULL for the whole job, which has no peers. */
struct idle_parts idle_parts_of(const struct measures *own, const struct measures *usual);
/* With one step, only what repeats within it tells a recurring fault from a stall. */
bool repeats_within_step(const struct inquiry *q, const struct contrast *c);

#endif
