/* Replays and critical paths as records. */
#ifndef WRITE_REPLAY_RECORDS_H
#define WRITE_REPLAY_RECORDS_H

#include "analysis/path.h"

/* Writes a `replay` record for each step that counts and one for their mean, which it also returns. */
struct replayed_step replay_steps_write(const struct job_graph *g, const struct timing *changed,
                                        struct buf *out);
/* Writes the critical path of each step that counts as `path` records. */
void critical_path_write(const struct job_graph *g, const struct timing *timing, struct buf *out);
/* The same for one slot. `replay` is that of replay_for_paths. */
void step_path_write(const struct job_graph *g, const struct timing *timing, const struct replay *replay,
                     size_t slot, struct buf *out);
/* Writes the largest parts of that path by kernel, operator and line as `path_part` records. */
void path_parts_write(const struct job_graph *g, const struct timing *timing, struct buf *out);

#endif
