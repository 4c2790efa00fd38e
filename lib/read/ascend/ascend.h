/* What Ascend's traces, databases and tables have in common. */
#ifndef READ_ASCEND_ASCEND_H
#define READ_ASCEND_ASCEND_H

#include "timeline/timeline.h"

/* A sub-task's rank, or NONE for the vendor's ways of saying "none". */
static inline int64_t ascend_rank(int64_t rank)
{
    return rank < 0 || rank >= UINT32_MAX ? NONE : rank;
}

/* The vendor's list of shapes as `shapes`: "32,3;64", without its quotes, line breaks and empty last places.
 */
uint32_t ascend_shapes(struct timeline *t, struct str text);
/* "allreduce" for "hcom_allReduce__586_0_1"; 0 for a name of another form. */
uint32_t ascend_collective(struct timeline *t, uint32_t op_name);
/* Adds the owner for the sub-tasks of the operator span at `event`, and returns the `link` of those tasks. An
 * operator whose name and group came before is a further iteration; `seen` keeps that count. */
typedef MAP(int64_t) iteration_counts;
uint64_t ascend_add_owner(struct timeline *t, size_t event, iteration_counts *seen);

#endif
