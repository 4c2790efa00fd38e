/* The two halves of the main job, from the model to records: a rank's summary, and the verdict on all
 * summaries. trace-summarize, trace-diagnose and the steps of trace-analyze all go through these. */
#ifndef WRITE_JOB_RECORDS_H
#define WRITE_JOB_RECORDS_H

#include "base/relay.h"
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
    bool tables;          /* add what the other filters would write */
    bool packed;          /* put the bulky records in packs */
    struct buf *timeline; /* gets the spans for the report; or NULL */
};

/* Writes each rank's summary, without its `source` records, and frees the run. Returns whether there was any
 * work to summarize. */
bool summary_run_finish(struct summary_run *run, struct summary_form form, struct buf *out);

/* Holds the summaries of a job until it is judged. */
struct verdict_run;

struct verdict_run *verdict_run_new(void);
/* Takes any record. Returns -1 for a faulty one. */
MUST_CHECK int verdict_run_take_record(struct verdict_run *run, struct record *r);
/* Whether a summary's record is only the verdict's input, and no row of a table for users. */
bool is_only_for_verdict(const struct record *r);
/* Writes the `finding`, `note` and `job` records into `out`. With `details`, it adds the ranks' tiers and the
 * graphs of the named ranks. `tables`, unless NULL, gets the tables that take all ranks, such as `comm_wait`,
 * some of them in packs. Returns false when no summary had come. */
bool verdict_run_judge(struct verdict_run *run, bool details, struct relay *tables, struct buf *out);
/* After that: writes the run's digest, which is what a comparison needs. */
void verdict_run_write_digest(const struct verdict_run *run, struct buf *out);
void verdict_run_free(struct verdict_run *run);

#endif
