/* The step's kernel time by class and by phase, as `kernel_time` records. */
#ifndef WRITE_BREAKDOWN_RECORDS_H
#define WRITE_BREAKDOWN_RECORDS_H

#include "analysis/breakdown.h"

/* The classes, the largest first; then the phases in their order, if any kernel has one. */
void breakdown_write(struct breakdown sums, struct buf *out);

#endif
