/* Spans of the job's model as records again. */
#ifndef WRITE_SPAN_RECORDS_H
#define WRITE_SPAN_RECORDS_H

#include "analysis/excerpt.h"

/* An `excerpt` record for each step, a `span` record for each span and sub-task, and the rank's counters. */
void excerpt_write(const struct job *job, const struct rank *rank, const struct excerpt *excerpt,
                   struct buf *out);
/* A `span` record for each of the rank's `comm` spans, with only what matching them takes. */
void comm_spans_write(const struct job *job, const struct rank *rank, struct buf *out);

#endif
