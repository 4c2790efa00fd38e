/* The time and the bandwidth of communication. */
#ifndef ANALYSIS_BANDWIDTH_H
#define ANALYSIS_BANDWIDTH_H

#include "analysis/job.h"

/* Each writes a rank's records, or with `total` their sums, and returns how many operators or links it found.
 */

/* `comm_time`, `comm_bandwidth` and `comm_packet`, from sub-tasks. */
size_t bandwidth_write(const struct job *job, const struct rank *rank, bool total, struct buf *out);
/* `comm_collective`, from `comm` spans that know their size and group. */
size_t collectives_write(const struct job *job, const struct rank *rank, bool total, struct buf *out);
/* `comm_link`, from sub-tasks. */
size_t links_write(const struct job *job, const struct rank *rank, bool total, struct buf *out);

#endif
