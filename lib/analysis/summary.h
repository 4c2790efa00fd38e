/* A rank boiled down to what the verdict needs. */
#ifndef ANALYSIS_SUMMARY_H
#define ANALYSIS_SUMMARY_H

#include "analysis/job.h"

enum { SUMMARY_WANTS = WANT_COMPUTE | WANT_COMM | WANT_STEPS | WANT_TASKS | WANT_MARKS };

void summary_write(const struct job *job, const struct rank *rank, struct buf *out);
/* What the other filters would write for the rank, so that its records are parsed only once. */
void summary_write_tables(const struct job *job, const struct rank *rank, struct buf *out);

#endif
