/* Works out a job's times again, with some lengths changed. */
#ifndef ANALYSIS_REPLAY_H
#define ANALYSIS_REPLAY_H

#include "model/job_graph.h"

/* The lengths to replay a graph with. analysis/what_if.h changes them. */
struct timing {
    int64_t *dur;   /* by node */
    int64_t *gap;   /* how long it starts after its edges allow; one with no edges starts as recorded */
    bool *dropped;  /* by edge */
    int64_t *start; /* what they lead to, once timing_freeze has worked it out; else NULL */
};

struct timing recorded_timing(const struct job_graph *g);
struct timing timing_copy(const struct job_graph *g, const struct timing *timing);
/* Gives one rank's nodes and their edges the lengths that they have in `from`. */
void timing_restore_rank(const struct job_graph *g, struct timing *timing, const struct timing *from,
                         size_t rank);
/* A copy of one rank's part alone, which timing_set_rank takes. */
struct timing timing_of_rank(const struct job_graph *g, const struct timing *timing, size_t rank);
void timing_set_rank(const struct job_graph *g, struct timing *timing, const struct timing *part,
                     size_t rank);
/* For a timing that will not change any more: replays it once for all. Its copies may change. */
void timing_freeze(const struct job_graph *g, struct timing *timing);
/* It is all zero afterwards. */
void timing_free(struct timing *timing);

/* The times that a timing leads to, on the graph's clock. */
struct replay {
    const int64_t *start;   /* by node */
    int64_t *own_start;     /* the same, or NULL if that is borrowed from a frozen timing */
    struct interval *steps; /* by step */
    uint32_t *last_node;    /* by step: the one that ends it or its path, or NO_ID for a step with no nodes */
};

struct replay replay_job(const struct job_graph *g, const struct timing *timing);
/* The same without `start`, which is most of its memory. */
struct replay replay_steps_only(const struct job_graph *g, const struct timing *timing);
/* The same from the recorded times alone, without the edges. */
struct replay recorded_times(const struct job_graph *g);
void replay_free(struct replay *replay);

static inline int64_t replayed_length(const struct replay *replay, size_t job_step)
{
    return replay->steps[job_step].end - replay->steps[job_step].start;
}

/* Over the counted steps; 0 when there is none. */
double mean_step(const struct job_graph *g, const struct replay *replay);
/* The same of a new replay. */
double replayed_mean_step(const struct job_graph *g, const struct timing *timing);

#endif
