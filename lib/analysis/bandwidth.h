/* The time and the bandwidth of communication. With `total`, each table sums over the rank's operators. */
#ifndef ANALYSIS_BANDWIDTH_H
#define ANALYSIS_BANDWIDTH_H

#include "model/match.h"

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

/* The share of an operation's size that each member must send, as nccl-tests counts it. NAN if that depends
 * on the members, and their number is not known. */
double bus_factor(enum operation operation, int64_t members);

/* A collective whose span gives its size and its group, or the sum of those with one name and group size. */
struct collective_traffic {
    const struct span *span; /* of a sum, its first */
    int64_t size, dur;
    int64_t transfer;  /* of a sum, `dur` less the waiting that the other ranks' profiles show; else `dur` */
    double bus_factor; /* the share of the size that each member must send */
};

typedef VEC(struct collective_traffic) collective_list;

/* Who came last to each meeting; see last_arrivals. */
struct arrivals {
    const struct matching *matching;
    struct matched_member *last;
};

/* With `total` it gives the sums, and with NULL each collective. The caller frees the list. */
collective_list collectives_of(const struct job *job, const struct rank *rank, const struct arrivals *total);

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
