/* Which work of two runs is the same, although kernels were renamed and lines have moved. */
#ifndef ANALYSIS_COMPARE_MATCH_H
#define ANALYSIS_COMPARE_MATCH_H

#include "analysis/compare.h"

/* The same work in both runs, or work that only one has. */
struct like_work {
    VEC(const struct run_work *) in[RUN_COUNT];
};

struct work_match {
    VEC(struct like_work) groups;
    MAP(uint32_t) places[RUN_COUNT]; /* by Python frame: a name that it has in both runs */
};

/* Matches the work of the comparison's basis. Its `has_sites` must be set. */
struct work_match match_work(const struct comparison *c);
void work_match_free(struct work_match *match);

/* What a frame is called in both runs; any other name is returned as it is. */
uint32_t place_of_frame(const struct work_match *match, enum run run, uint32_t name);

/* The parts of compare_runs that come after the `change` is known. */

/* Fills in the `differences`, `scattered` and `stalls`. */
void find_differences(struct comparison *c, const struct work_match *match);
/* Fills in `follows`. */
void compare_follows(struct comparison *c, const struct work_match *match);

#endif
