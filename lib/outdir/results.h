/* From the summaries of a job to its results: a table for each type of record, the findings and the report.
 */
#ifndef OUTDIR_RESULTS_H
#define OUTDIR_RESULTS_H

#include "outdir/outdir.h"
#include "outdir/page.h"

/* All that the results are made from. */
struct result_inputs {
    name_list units;
    struct page_options page;

    const char *earlier;     /* the folder of the run to compare with, or NULL */
    name_list earlier_files; /* as list_run_files gives them */
};

/* Reads each unit's summary once, and writes the results into the draft. A unit that has none is noted as
 * left out. The verdict in plain lines goes to `terminal`. Call it once in a process. */
MUST_CHECK int results_write(const struct outdir *out, const struct result_inputs *from,
                             struct buf *terminal);

#endif
