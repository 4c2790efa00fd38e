/* The results of the timeline filters as records. */
#ifndef WRITE_TIMELINE_RECORDS_H
#define WRITE_TIMELINE_RECORDS_H

#include "analysis/launch.h"
#include "analysis/overlap.h"

/* An `overlap` record for each row. */
void overlaps_write(const struct rank *rank, const overlap_list *rows, struct buf *out);
/* The rows' intervals themselves, as spans for a viewer. */
void overlap_lanes_write(const struct rank *rank, const overlap_list *rows, struct buf *out);
/* `launch` records, then `gap` records. */
void launches_write(const struct job *job, const struct rank *rank, const struct launch_table *table,
                    struct buf *out);

#endif
