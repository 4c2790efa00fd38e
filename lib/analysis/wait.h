/* Who kept whom waiting? */
#ifndef ANALYSIS_WAIT_H
#define ANALYSIS_WAIT_H

#include "analysis/job.h"

enum { WAIT_WANTS = WANT_COMM | WANT_TASKS };

/* The collectives with one key come in the same order on all members of their group. */
struct series_key {
    int64_t name, step, group, ranks;
};

struct series_key series_key(const struct job *job, const struct work *work);

/* Writes the `comm_wait` records that a rank's own sub-tasks give. */
void waits_write_own(const struct job *job, const struct rank *rank, struct buf *out);
/* Writes those of all ranks: by their sub-tasks where they have any, else by matching collectives across
 * ranks. It warns of what it could not match, and returns whether the job has any communication. */
bool waits_write(const struct job *job, struct buf *out);

#endif
