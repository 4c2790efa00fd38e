/* The critical path: what each step is really waiting for. */
#ifndef ANALYSIS_PATH_H
#define ANALYSIS_PATH_H

#include "analysis/replay.h"

/* Why the path holds idle time. */
enum pause {
    PAUSE_NONE,
    PAUSE_LATENCY, /* from a launch to its kernel, or between two kernels */
    PAUSE_ABSENT,  /* waiting for a rank that has no profile */
    PAUSE_UNEXPLAINED,
};

struct path_piece {
    size_t job_step, rank; /* indexes */
    int64_t ts, dur;       /* on the rank's own clock */
    struct label label;
    uint32_t node; /* NO_ID for the time between two nodes */
    uint32_t calls;
    bool in_run; /* it is a sum of calls, or stands among such sums; only its whole node has true times */
    enum pause pause;
    int64_t peer; /* with PAUSE_ABSENT, where it is known; else NONE */
};

typedef VEC(struct path_piece) piece_list;

/* A walk along the critical path, one counted step at a time. Set `g` and `timing` in one that is otherwise
 * zero, and call path_next until it returns false, which also frees it. */
struct path_walk {
    const struct job_graph *g;
    const struct timing *timing;

    size_t job_step;
    /* The step's path in time order. The pieces add up to its length. Within a run of a short graph, they
     * stand in the order in which their labels first came. */
    piece_list pieces;
    struct replay replay;
};

bool path_next(struct path_walk *walk);

/* One step, or the mean of those that count. Times are nanoseconds. */
struct replayed_step {
    int64_t step; /* NONE for the mean */
    double recorded, replayed;
    double predicted;   /* with the changes */
    double unexplained; /* on the critical path, without them */
};

typedef VEC(struct replayed_step) replayed_steps;

/* The steps that count, and last their mean. A job with no steps has only that. The caller frees the list. */
replayed_steps replay_steps(const struct job_graph *g, const struct timing *changed);

/* One rank's time under one label on the path of a mean step. */
struct path_sum {
    size_t rank;
    struct label label;
    enum pause pause;
    double time, calls;
};

struct mean_path {
    MAP(struct path_sum) sums;
    double length; /* of the mean step, which they add up to */
};

struct mean_path mean_path_of(const struct job_graph *g, const struct timing *timing);
/* The same for the steps of one phase; `phases` is by step. Its length is 0 if no such step counts. */
struct mean_path phase_path_of(const struct job_graph *g, const struct timing *timing,
                               const enum phase *phases, enum phase phase);
void mean_path_free(struct mean_path *mean);

/* The pieces of a path with one name together, for a mean step. */
struct path_part {
    enum cost cost;
    enum pause pause;
    uint32_t text; /* a name, an operator or a line */
    double time;
    enum work_class work_class; /* by class */
};

enum path_grouping { BY_KERNEL, BY_OPERATOR, BY_LINE, BY_CLASS, PATH_GROUPINGS };

typedef VEC(struct path_part) path_parts;

/* The largest first. Pieces that have no such text are left out; but by kernel, the host's time and each kind
 * of pause make one part each. The caller frees the list. */
path_parts largest_parts(const struct mean_path *mean, enum path_grouping by);

#endif
