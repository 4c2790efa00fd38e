/* From the summaries of a job to its results: a table for each type of record, the findings and the report.
 */
#ifndef JOB_RESULTS_H
#define JOB_RESULTS_H

#include "job/page.h"
#include "outdir/outdir.h"

/* All that the results are made from. */
struct result_inputs {
    name_list units;
    struct page_options page;

    const char *earlier;     /* the folder of the run to compare with, or NULL */
    name_list earlier_files; /* as list_run_files gives them */
};

/* Reads each unit's summary once, and writes the results into the draft. A unit that has none is noted as
 * left out. The verdict in plain lines goes to `terminal`. The ranks of dumps that cannot be read go to
 * `failed_dumps`. Call it once in a process. */
MUST_CHECK int results_write(struct outdir *out, const struct result_inputs *from, struct buf *terminal,
                             int_vec *failed_dumps);

#endif
