/* The tables of communication as records. */
#ifndef WRITE_COMM_RECORDS_H
#define WRITE_COMM_RECORDS_H

#include "analysis/bandwidth.h"
#include "analysis/comm_groups.h"
#include "analysis/wait.h"

/* Each works out a rank's table, with `total` its sums, writes it, and returns how many rows it has. */

/* `comm_time`, `comm_bandwidth` and `comm_packet` records, from sub-tasks. */
size_t bandwidth_write(const struct job *job, const struct rank *rank, bool total, struct buf *out);
/* `comm_collective` records, from `comm` spans that know their size and group. */
size_t collectives_write(const struct job *job, const struct rank *rank, const struct arrivals *total,
                         struct buf *out);
/* `comm_link` records, from sub-tasks. */
size_t links_write(const struct job *job, const struct rank *rank, bool total, struct buf *out);

/* A `comm_wait` record for each wait. */
void comm_waits_write(const struct job *job, const wait_list *waits, struct buf *out);
/* A `comm_group` for each group, operation and size. */
void comm_groups_write(const struct account *account, struct buf *out);

#endif
