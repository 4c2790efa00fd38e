/* A job's communication by group, operation and size. It divides up the times of the account. */
#ifndef ANALYSIS_COMM_GROUPS_H
#define ANALYSIS_COMM_GROUPS_H

#include "analysis/account.h"

/* The calls of one group and operation whose sizes round up to the same power of two. Amounts are those of a
 * mean step, on the mean of the ranks that make such calls. Times are nanoseconds; NAN is not known. */
struct comm_group {
    struct comm_kind kind; /* its `size` is that power of two, or NONE */
    int64_t ranks;
    uint32_t name, site, op; /* of the line with the most transfer */

    double calls, bytes;
    double dur, transfer, waiting;    /* the last two add up to the first */
    double exposed, exposed_transfer; /* that nothing overlaps, with each moment counted once */

    /* In GB/s. The first is of the transfer alone. The fastest call gives a lower bound of what the links can
     * do even where the waiting cannot be seen. */
    double bus_bandwidth, best_bus_bandwidth;
};

typedef VEC(struct comm_group) comm_group_list;

/* The most exposed first. Empty when no summary has a graph. The caller frees the list. */
comm_group_list comm_groups_of(const struct account *account);

#endif
