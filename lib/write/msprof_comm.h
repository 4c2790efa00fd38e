/* The results of `msprof --analyze`. msprof_comm.c gathers them from the records of comm-bw and comm-matrix;
 * msprof_comm_db.c and msprof_comm_json.c write them. All sizes are bytes, and all times nanoseconds. */
#ifndef WRITE_MSPROF_COMM_H
#define WRITE_MSPROF_COMM_H

#include "record/put.h"

/* The vendor's ms and MB are millions of ours. */
enum { MILLIONTHS = 6 };

/* In the order of the vendor's files. LOCAL is last, since only the link table has it. */
enum msprof_transport {
    MSPROF_RDMA,
    MSPROF_HCCS,
    MSPROF_PCIE,
    MSPROF_SDMA,
    MSPROF_SIO,
    MSPROF_LOCAL,
    MSPROF_TRANSPORTS
};
extern const char *const msprof_transport_names[MSPROF_TRANSPORTS];

struct transit {
    int64_t count, size, time;
};

/* The transfers of one size. */
struct packets {
    enum msprof_transport transport;
    int64_t size, count, time;
};

struct link_transit {
    int64_t src, dst;
    enum msprof_transport transport;
    struct transit transit;
};

struct analyzed_operator {
    struct str name, group; /* borrowed, each with a final NUL */
    bool timed;             /* it has a comm_time record, which gives the next two lines */
    int64_t start;          /* since 1970 */
    int64_t elapse, transit, wait, synchronization, idle;
    struct transit transports[MSPROF_TRANSPORTS];
    double large_ratios[MSPROF_TRANSPORTS];
    MAP(struct packets) packets;    /* by transport and size */
    MAP(struct link_transit) links; /* by both ranks and transport */
};

struct analyzed_rank {
    int64_t rank;
    MAP(struct analyzed_operator) operators; /* by name, group and iteration */
    struct analyzed_operator total;
};

/* The sum of all transports between ranks but RDMA. */
struct transit all_sdma(const struct analyzed_operator *op);
/* GB/s to four decimals, or 0. */
double transit_bandwidth(struct transit transit);

/* Writes communication_analyzer.db at `path`, with the tables for which the rank has records. */
MUST_CHECK int communication_database(const struct analyzed_rank *rank, const char *path);
/* Each fills `out`, which is empty and in memory, with the text of the vendor's file. */
void communication_json(const struct analyzed_rank *rank, struct buf *out);
void matrix_json(const struct analyzed_rank *rank, struct buf *out);

#endif
