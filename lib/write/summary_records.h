/* A rank's summary as records. model/summary_reader.h reads them back. */
#ifndef WRITE_SUMMARY_RECORDS_H
#define WRITE_SUMMARY_RECORDS_H

#include "model/job.h"

/* All of the summary but its graph. With `packed`, its spans stand in packs. */
void summary_write(const struct job *job, const struct rank *rank, bool packed, struct buf *out);
/* Its `rank_graph` records; none for an empty graph. */
void graph_write(const struct job *job, const struct rank *rank, struct buf *out);

#endif
