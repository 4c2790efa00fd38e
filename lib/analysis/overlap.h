/* How a device's time divides into computing, communication and free time. */
#ifndef ANALYSIS_OVERLAP_H
#define ANALYSIS_OVERLAP_H

#include "analysis/job.h"

enum { OVERLAP_WANTS = WANT_COMPUTE | WANT_COMM | WANT_STEPS };

struct overlap_options {
    bool whole; /* one row for all steps */
    bool lanes; /* the intervals as spans, in place of the rows */
};

/* Writes the rank's `overlap` records, and returns how many rows it has. */
size_t overlap_write(const struct job *job, const struct rank *rank, struct overlap_options options,
                     struct buf *out);

#endif
