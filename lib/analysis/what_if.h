/* Changes to a timing. Ranks are indexes among the job's. */
#ifndef ANALYSIS_WHAT_IF_H
#define ANALYSIS_WHAT_IF_H

#include "analysis/replay.h"

/* Gives the factor for the time that a rank spends under a label in a step. */
typedef double label_factor(const void *context, size_t rank, size_t job_step, uint32_t label);

/* Multiplies the time of a rank's nodes, label by label. Of communication that is only the transfer. */
void scale_rank(const struct job_graph *g, struct timing *timing, size_t rank, label_factor *factor,
                const void *context);
void scale_job(const struct job_graph *g, struct timing *timing, label_factor *factor, const void *context);
/* `factors` has one for each of the job's `rules`. */
void scale_by_rules(const struct job_graph *g, struct timing *timing, const double *factors);
/* Multiplies the gaps of a rank that are longer than ordinary. */
void scale_gaps(const struct job_graph *g, struct timing *timing, size_t rank, double factor);

/* The rank's kernels, host time and idle gaps become those of its peers, step by step. The calls in which
 * only it waits for its device go. The peers' times are read from `timing`. */
void fix_rank(const struct job_graph *g, struct timing *timing, size_t rank, const id_vec *peers);
/* The same, but kernels that it runs no more often than its peers keep their times: taking a wait or extra
 * work away does not change the rest. */
void remove_extras_of_rank(const struct job_graph *g, struct timing *timing, size_t rank,
                           const id_vec *peers);

/* Each kernel takes its mean over the job, and then all ranks the same sum. Comparable transfers, host time
 * and idle gaps take their median. */
void even_job(const struct job_graph *g, struct timing *timing);
/* In each step, each kernel takes its mean over these ranks, and then all of them the same sum. */
void even_computing(const struct job_graph *g, struct timing *timing, const id_vec *ranks);

/* A rank's time under one label in one step. */
struct label_time {
    uint32_t job_step, label;
    double time, calls;
};

typedef MAP(struct label_time) label_times;

/* By step and label. The caller frees the map. */
label_times label_times_of(const struct job_graph *g, const struct timing *timing, size_t rank);
/* The same for some steps only. */
label_times label_times_between(const struct job_graph *g, const struct timing *timing, size_t rank,
                                size_t first_step, size_t end_step);

#endif
