/* The results of `msprof --analyze`. msprof_comm.c gathers them and writes the database; msprof_comm_json.c
 * the JSON. */
#ifndef WRITE_MSPROF_COMM_H
#define WRITE_MSPROF_COMM_H

#include "analysis/job.h"

enum { ELAPSE, TRANSIT, WAIT, SYNCHRONIZATION, IDLE_TIME, TIME_COUNT };

/* All in bytes and nanoseconds. */
struct transit {
    int64_t count, size, time;
};

struct link_transit {
    int64_t src, dst;
    enum transport transport;
    struct transit transit;
};

struct analyzed_operator {
    uint32_t name, group;
    bool timed;
    int64_t start, times[TIME_COUNT];
    struct transit transports[TRANSPORT_COUNT];
    double large_ratios[TRANSPORT_COUNT];
    MAP(struct transit) packets; /* by transport and size */
    MAP(struct link_transit) links;
};

struct analyzed_rank {
    MAP(struct analyzed_operator) operators;
    struct analyzed_operator total;
};

/* The sum of all but RDMA. */
struct transit all_sdma(const struct analyzed_operator *op);
/* GB/s to four decimals, or 0. */
double transit_bandwidth(struct transit transit);

void communication_json(const struct analyzed_rank *rank, const struct intern *names, struct buf *out);
void matrix_json(const struct analyzed_rank *rank, const struct intern *names, struct buf *out);

#endif
