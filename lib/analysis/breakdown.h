/* The kernel time of a step, by class and by phase. */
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

#endif
