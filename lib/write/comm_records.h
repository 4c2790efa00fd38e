/* The tables of communication as records. */
#ifndef WRITE_COMM_RECORDS_H
#define WRITE_COMM_RECORDS_H

#include "analysis/bandwidth.h"
#include "analysis/wait.h"

/* Each works out a rank's table, with `total` its sums, writes it, and returns how many rows it has. */

/* `comm_time`, `comm_bandwidth` and `comm_packet` records, from sub-tasks. */
size_t bandwidth_write(const struct job *job, const struct rank *rank, bool total, struct buf *out);
/* `comm_collective` records, from `comm` spans that know their size and group; with `packed`, in packs. */
size_t collectives_write(const struct job *job, const struct rank *rank, bool total, bool packed,
                         struct buf *out);
/* `comm_link` records, from sub-tasks. */
size_t links_write(const struct job *job, const struct rank *rank, bool total, struct buf *out);

/* A `comm_wait` record for each wait; with `packed`, in packs. All are of one rank. */
void waits_write(const struct job *job, const wait_list *waits, bool packed, struct buf *out);

#endif
