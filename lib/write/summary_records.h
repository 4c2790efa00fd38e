/* A rank's summary as records. model/summary_reader.h reads them back. */
#ifndef WRITE_SUMMARY_RECORDS_H
#define WRITE_SUMMARY_RECORDS_H

#include "model/job.h"

/* Begins a `rank_step` record and writes its fields. The caller may add more, and then calls put_end. */
void put_rank_step(struct buf *out, const struct rank *rank, const struct rank_step *step);
/* The steps and the sums of the summary. */
void summary_write(const struct job *job, const struct rank *rank, struct buf *out);
/* Its `rank_graph` records; none for an empty graph. */
void graph_write(const struct job *job, const struct rank *rank, struct buf *out);

#endif
