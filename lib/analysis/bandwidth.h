/* The time and the bandwidth of communication. With `total`, each table sums over the rank's operators. */
#ifndef ANALYSIS_BANDWIDTH_H
#define ANALYSIS_BANDWIDTH_H

#include "model/job.h"

struct traffic {
    int64_t count, size, dur;
};

/* The transfers of one size over one transport. */
struct packets {
    uint32_t transport;
    int64_t packet_size;
    bool large;
    struct traffic traffic;
};

/* One operator, from its sub-tasks. */
struct operator_time {
    const struct comm_operator *op; /* NULL for a total */
    int64_t start, elapse, transit, wait, synchronization;
    VEC(struct packets) packets; /* in the order in which they first came; none is local */
};

typedef VEC(struct operator_time) operator_times;

operator_times operator_times_of(const struct rank *rank, bool total);
void operator_times_free(operator_times *times);

/* A collective whose span gives its size and its group, or the sum of like ones. */
struct collective_traffic {
    const struct span *span; /* of a sum, its first */
    int64_t size, dur;
    double bus_factor; /* the share of the size that each member must send */
};

typedef VEC(struct collective_traffic) collective_list;

/* The caller frees the list. */
collective_list collectives_of(const struct rank *rank, bool total);

/* What one operator sent from one rank to another over one transport. */
struct link_traffic {
    const struct comm_operator *op; /* NULL for a total */
    int64_t src, dst, global_src, global_dst;
    uint32_t transport;
    struct traffic traffic;
};

typedef VEC(struct link_traffic) link_list;

/* The caller frees the list. */
link_list links_of(const struct job *job, const struct rank *rank, bool total);

#endif
