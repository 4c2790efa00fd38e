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
    size_t slot, rank; /* places */
    int64_t ts, dur;   /* on the rank's own clock */
    struct label label;
    uint32_t calls;
    enum pause pause;
    int64_t peer; /* with PAUSE_ABSENT, where it is known; else NONE */
};

typedef VEC(struct path_piece) piece_list;

/* A replay in which each step's path leads into that of the next. A rank may begin a step while others still
 * end the last one, and then the job waits for that rank, not for them. */
struct replay replay_for_paths(const struct job_graph *g, const struct timing *timing);

/* Adds a slot's path, from such a replay, in time order. Its pieces add up to the slot's length. Within a run
 * of a short graph, they stand in the order in which their labels first came. */
void add_critical_path(piece_list *pieces, const struct job_graph *g, const struct timing *timing,
                       const struct replay *replay, size_t slot);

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
void mean_path_free(struct mean_path *mean);

/* Like pieces of a path together, for a mean step. */
struct path_part {
    enum cost cost;
    enum pause pause;
    uint32_t text; /* a name, an operator or a line */
    double time;
};

enum path_grouping { BY_KERNEL, BY_OPERATOR, BY_LINE, PATH_GROUPINGS };

typedef VEC(struct path_part) path_parts;

/* The largest first. Pieces that have no such text are left out; but by kernel, the host's time and each kind
 * of pause make one part each. The caller frees the list. */
path_parts largest_parts(const struct mean_path *mean, enum path_grouping by);

#endif
