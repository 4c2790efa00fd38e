/* The verdict as records. */
#ifndef WRITE_VERDICT_RECORDS_H
#define WRITE_VERDICT_RECORDS_H

#include "verdict/verdict.h"

/* `finding` and `note` records, then one `job` record. */
void verdict_write(const struct verdict *verdict, struct buf *out);
/* The ranks' `rank_summary`, `rank_wait` and `tier` records, and the `dfg_node` and `dfg_edge` records of the
 * named ranks. */
void verdict_details_write(const struct verdict *verdict, struct buf *out);
/* One rank's `rank_step` records, at the borders of the job's steps. */
void account_rows_write(const struct account *account, size_t rank, struct buf *out);

#endif
