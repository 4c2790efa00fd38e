/* The kernel time of a step, by class, by phase and by kernel. */
#ifndef ANALYSIS_BREAKDOWN_H
#define ANALYSIS_BREAKDOWN_H

#include "analysis/replay.h"

/* Nanoseconds in a mean step of a mean rank. Kernels that overlap each count in full. */
struct breakdown {
    double total;
    double by_class[CLASS_COUNT], by_phase[PHASE_COUNT];
};

/* Gives a class to the computing labels that have none, such as the operators of a job with no device. */
void classify_labels(struct job *job);

/* Over the steps that count. */
struct breakdown breakdown_of(const struct job_graph *g, const struct timing *timing);

/* One kernel's part of a breakdown. With no device, an operator is a kernel. */
struct kernel_time {
    uint32_t name;
    uint8_t work_class;
    double calls, time;

    int64_t max_rank; /* the rank on which it takes the most time */
    double max_time;  /* in a mean step of that rank */
};

typedef VEC(struct kernel_time) kernel_time_list;

/* They add up to the breakdown's classes; the longest comes first. The caller frees the list. */
kernel_time_list kernel_times_of(const struct job_graph *g, const struct timing *timing);

#endif
