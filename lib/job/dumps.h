/* The merge reads dumps itself, on several threads: they are small and many, and need no summaries. */
#ifndef JOB_DUMPS_H
#define JOB_DUMPS_H

#include "outdir/outdir.h"

/* Reads the dumps that the plan lists, and appends their verdict to `records`; if there are no profiles,
 * their `source` records too. It names each that cannot be read, goes on, and appends its rank to `failed`.
 */
MUST_CHECK int dumps_judge(const struct outdir *out, bool are_alone, struct buf *records, int_vec *failed);

#endif
