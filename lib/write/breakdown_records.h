/* The step's kernel time by class, by phase and by kernel, as `kernel_time` records. */
#ifndef WRITE_BREAKDOWN_RECORDS_H
#define WRITE_BREAKDOWN_RECORDS_H

#include "analysis/breakdown.h"

/* The classes, the largest first; then the phases in their order, if any kernel has one. */
void breakdown_write(struct breakdown sums, struct buf *out);
/* Each kernel, the longest first. */
void kernel_times_write(const struct job_graph *g, const struct timing *timing, struct buf *out);

#endif
