/* A rank's efficiency as `efficiency` and `utilization` records. */
#ifndef WRITE_EFFICIENCY_RECORDS_H
#define WRITE_EFFICIENCY_RECORDS_H

#include "analysis/efficiency.h"

/* Writes all of a finished `e`, the longest first. */
void efficiency_write(const struct job *job, const struct rank *rank, const struct efficiency *e,
                      struct buf *out);

#endif
