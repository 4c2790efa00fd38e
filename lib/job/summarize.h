/* The first half of the main job: from a rank's profile to its summary. */
#ifndef JOB_SUMMARIZE_H
#define JOB_SUMMARIZE_H

#include "record/record.h"
#include "timeline/emit.h"

/* Holds the profiles of one rank or more until they are summarized. */
struct summary_run;

struct summary_run *summary_run_new(void);
/* Takes any record. Returns -1 for a faulty one. */
MUST_CHECK int summary_run_take_record(struct summary_run *run, struct record *r);
/* Takes the events of a file without turning them into text. The timeline stays the caller's. */
void summary_run_take_timeline(struct summary_run *run, const struct timeline *t, const struct emitting *how);

struct summary_form {
    bool tables; /* add what the other filters would write */
    struct buf
        *bulk; /* gets the graph, and the spans and rows of each collective; NULL sends them to `out` */
    struct buf *timeline; /* gets the spans for the report; or NULL */
};

/* Writes each rank's summary, without its `source` records, and frees the run. Returns 1 if there was any
 * work to summarize, else 0; or -1 if a temporary file failed, and what was written is then not whole. */
int summary_run_finish(struct summary_run *run, struct summary_form form, struct buf *out);

#endif
