/* From the summaries of a job to its results: a table for each type of record, the findings and the report.
 */
#ifndef OUTDIR_RESULTS_H
#define OUTDIR_RESULTS_H

#include "outdir/outdir.h"

/* Reads each unit's summary once, and writes the results into the draft. A unit that has none is noted as
 * left out. The verdict in plain lines goes to `terminal`. Call it once in a process. */
MUST_CHECK int results_write(const struct outdir *out, const name_list *units, struct buf *terminal);

#endif
