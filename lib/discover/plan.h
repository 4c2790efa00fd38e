/* From the operands of trace-read to the files that it reads, each with its rank. */
#ifndef DISCOVER_PLAN_H
#define DISCOVER_PLAN_H

#include "read/format.h"

typedef VEC(struct profile) profile_list;

/* Profiles come in the order of the operands, and within a folder by rank. What cannot be read is in the list
 * too, with its `problem`. `as_rank` is NONE unless the user gave one. `exact` rules out ranks that reading
 * may yet change. */
profile_list plan_profiles(char *const *operands, size_t count, int64_t as_rank, bool exact);

#endif
