/* The second half of the main job: from the summaries of all ranks to the verdict. */
#ifndef JOB_JUDGE_H
#define JOB_JUDGE_H

#include "analysis/account.h"
#include "base/relay.h"
#include "record/record.h"

/* Holds the summaries of a job until it is judged. */
struct verdict_run;

struct verdict_run *verdict_run_new(void);
/* Takes any record. Returns -1 for a faulty one. */
MUST_CHECK int verdict_run_take_record(struct verdict_run *run, struct record *r);
/* Whether a summary's record is only the verdict's input, and no row of a table for users. */
bool is_only_for_verdict(const struct record *r);
/* After the last record, call one of the next two. */

/* The job's account, which the run owns. NULL when no summary had come. */
const struct account *verdict_run_account(struct verdict_run *run);
/* Writes the `finding`, `note`, `job` and `path_part` records into `out`. With `details`, it adds each rank's
 * mean step, waits and tier, and the graphs of the named ranks. `tables`, unless NULL, gets the tables that
 * take all ranks: `comm_wait`, `rank_step` and `path`. Returns false when no summary had come. */
bool verdict_run_judge(struct verdict_run *run, bool details, struct relay *tables, struct buf *out);

/* After either: writes the run's digest, which is what a comparison needs. */
void verdict_run_write_digest(const struct verdict_run *run, struct buf *out);
void verdict_run_free(struct verdict_run *run);

#endif
