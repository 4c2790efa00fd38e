/* Two runs of a server, compared like with like: each step of the later run against what the earlier run
 * needed for the same phase and batch. Times are nanoseconds. */
#ifndef COMPARE_LIKE_STEPS_H
#define COMPARE_LIKE_STEPS_H

#include "compare/compare.h"

/* Fills in `phases`, `step`, `median`, `change` and `same_mix`. `lengths` has each run's steps. */
void compare_like_steps(struct comparison *c, const double_vec *const lengths[RUN_COUNT]);

#endif
