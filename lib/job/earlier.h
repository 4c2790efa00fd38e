/* A folder of results as one of the two runs of a comparison. It is only read. */
#ifndef JOB_EARLIER_H
#define JOB_EARLIER_H

#include "outdir/outdir.h"

/* Lists the files that hold the folder's run: the digest of its last merge, or if that is missing or out of
 * date, its summaries. Fails for a folder that trace-analyze did not make. */
MUST_CHECK int list_run_files(const char *folder, name_list *paths);

#endif
