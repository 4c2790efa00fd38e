/* Which work of two runs is the same, although kernels were renamed and lines have moved. */
#ifndef COMPARE_MATCH_H
#define COMPARE_MATCH_H

#include "compare/compare.h"

/* The same work in both runs, or work that only one has. */
struct matched_work {
    VEC(const struct run_work *) in[RUN_COUNT];
    bool by_class; /* nothing but the class says that it is the same */
};

static inline void matched_work_free(struct matched_work *group)
{
    vec_free(&group->in[RUN_BEFORE]);
    vec_free(&group->in[RUN_AFTER]);
}

struct work_match {
    VEC(struct matched_work) groups;
    MAP(uint32_t) indexes[RUN_COUNT]; /* by Python frame: a name that it has in both runs */
};

/* Matches the work of the comparison's basis. Its `has_sites` must be set. */
struct work_match match_work(const struct comparison *c);
void work_match_free(struct work_match *match);

/* For match_work: fills in the `indexes`. */
void match_frames(struct work_match *match, const struct comparison *c);
/* What a frame is called in both runs; any other name is returned as it is. */
uint32_t position_of_frame(const struct work_match *match, enum run run, uint32_t name);

/* The parts of compare_runs that come after the `change` is known. */

bool is_one_job(const struct comparison *c, const struct work_match *match);
/* Fills in the `differences`, `scattered` and `stalls`. */
void find_differences(struct comparison *c, const struct work_match *match);
/* Fills in `follows`. */
void compare_follows(struct comparison *c, const struct work_match *match);

#endif
