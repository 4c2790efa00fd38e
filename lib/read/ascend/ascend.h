/* What Ascend's traces, databases and tables have in common. */
#ifndef READ_ASCEND_ASCEND_H
#define READ_ASCEND_ASCEND_H

#include "read/format.h"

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
/* Whether a task of this name is the communication library's own, run on cores that otherwise compute. */
bool ascend_runs_communication(struct str task_name);
/* Adds the owner for the sub-tasks of the operator span, which is in the window, and returns the `link` of
 * those tasks. An operator whose name and group came before is a further iteration; `seen` keeps that count.
 */
typedef MAP(int64_t) iteration_counts;
uint64_t ascend_add_owner(struct timeline *t, const struct event *span, iteration_counts *seen);

/* Gives each `comm` span its group, `seq` and `peer`, as far as its name, its sub-tasks and the timeline's
 * groups tell. `rank` is the profile's. In ascend_groups.c. */
void ascend_describe_operators(struct timeline *t, int64_t rank);
/* That, the side tables, and finish_timeline in Ascend's way. Needs the spans' kinds and the timeline's
 * groups. */
void ascend_finish(const struct reading *run, const struct profile *p, struct timeline *t);
/* The profiler's level, as far as a trace or a database shows it: from 1 on they hold sub-tasks and calls. */
int64_t ascend_level(struct timeline *t);

#endif
