/* From the records of two runs to those of their comparison. trace-compare and the merge both go through it.
 */
#ifndef JOB_COMPARISON_H
#define JOB_COMPARISON_H

#include "compare/compare.h"
#include "job/judge.h"

/* All zero is empty. A run comes as its summaries, or as its digest, which wins if both come. */
struct comparison_run {
    struct intern names;
    struct digest digests[RUN_COUNT];
    struct verdict_run *summaries[RUN_COUNT]; /* NULL until one comes */
};

/* Takes any record. Returns -1 for a faulty one. */
MUST_CHECK int comparison_run_take_record(struct comparison_run *run, enum run which, struct record *r);
/* After a run's last record: frees its summaries, and fails, naming `source`, if it cannot be compared. */
MUST_CHECK int comparison_run_close(struct comparison_run *run, enum run which, const char *source);
/* After both are closed: writes the `comparison` and `difference` records into `out`, and the graph of what
 * only one run does into `graph`, unless that is NULL. */
void comparison_run_write(struct comparison_run *run, struct buf *out, struct buf *graph);
void comparison_run_free(struct comparison_run *run);

/* The status of a command whose gate is closed. */
enum { STATUS_GATE = 3 };

/* The limit of --fail-above, such as "5%", as a share. Returns false for any other text. */
MUST_CHECK bool gate_parse(const char *text, double *limit);
/* Sets `closed` to whether the `comparison` record with which `records` begins is slower by more than
 * `limit`, and says so if it is. */
MUST_CHECK int gate_check(struct str records, double limit, bool *closed);

#endif
