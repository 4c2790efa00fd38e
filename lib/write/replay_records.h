/* Replays and critical paths as records. */
#ifndef WRITE_REPLAY_RECORDS_H
#define WRITE_REPLAY_RECORDS_H

#include "analysis/account.h"
#include "analysis/path.h"

/* Writes a `replay` record for each step that counts and one for their mean, which it also returns. */
struct replayed_step replay_steps_write(const struct job_graph *g, const struct timing *changed,
                                        struct buf *out);
/* Writes the step at which the walk stands as `path` records. */
void path_step_write(const struct path_walk *walk, struct buf *out);
/* Writes the largest parts of the mean path by kernel, operator and line as `path_part` records: a server's
 * for each phase. The account must have a `path_graph`. */
void path_parts_write(const struct account *account, struct buf *out);

#endif
