/* From a command's operands to the units that it reads: which files make which rank. */
#ifndef DISCOVER_PLAN_H
#define DISCOVER_PLAN_H

#include "discover/unit.h"

struct plan {
    VEC(struct unit) units; /* in the order of the operands, and within a folder by rank */
    left_out_list left_out; /* for the caller to report: planning itself says nothing of these */
};

/* Searches the operands, which are files, folders or "-". `as_rank` is NONE unless the user gave one. Without
 * `exact`, a lone trace is not searched for its rank, so that reading may yet change it. Paths stay as they
 * were given, so give absolute ones if the units are read from another folder. Doubts go to warning(). */
struct plan plan_make(char *const *operands, size_t count, int64_t as_rank, bool exact);
void plan_free(struct plan *plan);

#endif
