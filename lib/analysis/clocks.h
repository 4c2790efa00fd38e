/* One clock for all ranks. The members of an all-reduce or an all-gather end it together, whatever their
 * clocks say. */
#ifndef ANALYSIS_CLOCKS_H
#define ANALYSIS_CLOCKS_H

#include "analysis/job.h"

/* `shifts` has one for each of the finished job's ranks, to add to its times. It comes in with what the
 * epochs say, which stays for each rank that shares no such collective with an earlier one. Returns how many
 * of those there are. */
size_t align_clocks(const struct job *job, int64_t *shifts);

#endif
