/* Two runs of a job: whether the step has changed, and which work changed it. docs/compare.md gives the
 * method. Times are nanoseconds a step. */
#ifndef ANALYSIS_COMPARE_H
#define ANALYSIS_COMPARE_H

#include "analysis/compare_digest.h"

enum run { RUN_BEFORE, RUN_AFTER, RUN_COUNT };

static inline enum run other_run(enum run run)
{
    return run == RUN_BEFORE ? RUN_AFTER : RUN_BEFORE;
}

enum step_change { STEP_SAME, STEP_SLOWER, STEP_FASTER };

enum reason {
    REASON_LONGER,
    REASON_SHORTER,
    REASON_MORE_CALLS,
    REASON_FEWER_CALLS,
    REASON_OTHER_SHAPES,
    REASON_NEW,
    REASON_GONE,
    REASON_LESS_OVERLAP, /* the work is the same, and more of it is on the critical path */
    REASON_MORE_OVERLAP,
    REASON_COUNT
};

struct difference {
    enum cost cost;
    enum pause pause;
    uint32_t name, op, site; /* as the later run has them, if it does */
    uint32_t name_before;    /* 0 unless the kernel was renamed */
    enum reason reason;

    int64_t
        time[RUN_COUNT]; /* the stretch of the critical path that it has where it is longer, in each run */
    double calls[RUN_COUNT]; /* on `rank`, else where the path goes; NAN when they are not counted */
    int_vec ranks;           /* in order; empty unless only some changed */
    int64_t rank;            /* the one of them that changed the most, or NONE */
};

static inline int64_t delta_of(const int64_t time[RUN_COUNT])
{
    return time[RUN_AFTER] - time[RUN_BEFORE];
}

struct comparison {
    const struct digest *runs[RUN_COUNT];
    enum basis basis;
    bool comparable; /* the runs share their work; if not, nothing is named */

    enum step_change change;
    int64_t step[RUN_COUNT], median[RUN_COUNT];

    VEC(struct difference) differences;  /* the largest first */
    int64_t rest[RUN_COUNT];             /* with them, it adds up to `step` */
    double scattered[COST_COUNT];        /* of the rest: the sum of the differences too small to name */
    struct difference stalls[RUN_COUNT]; /* of the rest: the most that one step of a run alone has; or zero */
    bool has_sites[RUN_COUNT];           /* the profiles have Python's stack */

    /* What only one run does, and what it follows. The earlier run is the fast side unless the change is
     * STEP_FASTER. Sorted, and empty when both do the same. */
    struct dfg follows;
};

/* Both digests must have steps, and the same `names`, to which it adds. The result borrows them. */
struct comparison compare_runs(const struct digest *before, const struct digest *after);
void comparison_free(struct comparison *c);

/* By the tiers of the two runs' steps, where their noise cannot have made those. */
enum step_change change_of_steps(const double_vec *before, const double_vec *after);

#endif
