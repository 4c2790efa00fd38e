/* Two runs of a job: whether the step has changed, and which work changed it. docs/compare.md gives the
 * method. Times are nanoseconds a step. */
#ifndef COMPARE_COMPARE_H
#define COMPARE_COMPARE_H

#include "compare/digest.h"

enum run { RUN_BEFORE, RUN_AFTER, RUN_COUNT };

static inline enum run other_run(enum run run)
{
    return run == RUN_BEFORE ? RUN_AFTER : RUN_BEFORE;
}

enum step_change {
    STEP_SAME,
    STEP_SLOWER,
    STEP_FASTER,
    STEP_UNKNOWN /* two runs of a server have too few like steps */
};

/* One phase of a server. Its times are sums over steps. */
struct phase_change {
    enum phase phase;
    enum step_change change;

    size_t matched;         /* the later run's steps whose batch the earlier run had too */
    double like[RUN_COUNT]; /* their time, and what the earlier run needed for such steps */

    /* The mix: all steps of the phase. */
    size_t steps[RUN_COUNT];
    double total[RUN_COUNT];
    double batch[RUN_COUNT]; /* the mean, or NAN */
};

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
    enum work_class work_class;
    uint32_t name, op, site; /* as the later run has them, if it does; of a sum, only what all of it shares */
    size_t names;            /* how many kernels it sums, in the run that has more */
    size_t sites;            /* the same for lines */
    bool are_operators;      /* its kernels are the operators of a job with no device */
    bool is_remainder;       /* it sums a class or an operator, of which other differences name a part */
    uint32_t name_before;    /* 0 unless the kernel was renamed */
    enum reason reason;

    int64_t
        time[RUN_COUNT]; /* the stretch of the critical path that it has where it is longer, in each run */
    double calls[RUN_COUNT]; /* on `rank`, else where the path goes; NAN when they are not counted */
    double call[RUN_COUNT];  /* the time of a mean one of them, or NAN */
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

    /* The ranks whose work is compared, in order. If `same_ranks`, a rank is compared with itself. */
    int_vec ranks[RUN_COUNT];
    bool same_ranks;

    enum step_change change;
    int64_t step[RUN_COUNT], median[RUN_COUNT];

    /* Empty unless a run is a server's. Then `step` and `median` are the mean of the like steps. */
    VEC(struct phase_change) phases;
    bool same_mix; /* else a mean step's work differs by design, and nothing is named */

    VEC(struct difference) differences;  /* the largest first */
    int64_t rest[RUN_COUNT];             /* with them, it adds up to `step` */
    double scattered[COST_COUNT];        /* of the rest: the sum of the differences too small to name */
    struct difference stalls[RUN_COUNT]; /* of the rest: the most that one step of a run alone has; or zero */
    bool has_sites[RUN_COUNT];           /* the profiles have Python's stack */

    /* What only one run does, and what it follows. The earlier run is the fast side unless the change is
     * STEP_FASTER. Sorted, and empty when both do the same. */
    struct dfg follows;
};

static inline bool leaves_out_ranks(const struct comparison *c)
{
    return c->ranks[RUN_BEFORE].n < c->runs[RUN_BEFORE]->ranks.n ||
           c->ranks[RUN_AFTER].n < c->runs[RUN_AFTER]->ranks.n;
}

/* Both digests must have steps, and the same `names`, to which it adds. The result borrows them. */
struct comparison compare_runs(const struct digest *before, const struct digest *after);
void comparison_free(struct comparison *c);

/* Whether the mean step has changed by more than its noise. The steps are in time order. */
enum step_change change_of_steps(const double_vec *before, const double_vec *after);
/* The same for two times that have no noise. */
enum step_change direction_of(double before, double after);

#endif
