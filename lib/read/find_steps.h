/* Where the steps of a profile are: by the profiler's marks, the user's pattern, a framework's marks, or the
 * period of the work. */
#ifndef READ_FIND_STEPS_H
#define READ_FIND_STEPS_H

#include "read/finish.h"

/* Needs a linked timeline whose spans have their roles. Sets `step_basis`, makes the `step` spans, and gives
 * the work its steps. `path` is for warnings. */
void find_steps(const struct reading *run, struct timeline *t, const struct producer *producer,
                const char *path);

#endif
