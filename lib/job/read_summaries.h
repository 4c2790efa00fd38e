/* Reads the summaries of a job on three threads: this one reads and inflates them, one builds the model of
 * the job, and one takes the rows of the tables. */
#ifndef JOB_READ_SUMMARIES_H
#define JOB_READ_SUMMARIES_H

#include "job/judge.h"
#include "job/page.h"
#include "job/rows.h"
#include "outdir/outdir.h"
#include "write/verdict_text.h"

struct summary_takers {
    struct verdict_run *verdict; /* has taken all records on return */
    struct rows *tables;         /* has been started, and may still be taking its rows on return */
    struct page *page;           /* learns where each rank's summary is, and borrows the paths */
    struct verdict_text *text;   /* gets the MFU */
};

/* `more` holds records that come after those of the files. */
MUST_CHECK int read_summaries(const name_list *paths, struct str more, const struct summary_takers *takers);

#endif
