/* A communication operator's sub-tasks, understood as transfers and waits. */
#ifndef ANALYSIS_TRANSFERS_H
#define ANALYSIS_TRANSFERS_H

#include "model/job.h"

/* A transfer or a wait. The tasks of a remote transfer count as nothing else. */
struct action {
    const struct task *task; /* its first, which gives the plane, the ranks and the transport */
    int64_t size, dur;
};

/* A pass over the operators of a rank, in time order:
 *
 *     for (struct operator_pass pass = {rank}; operator_next(&pass);)
 */
struct operator_pass {
    const struct rank *rank;
    bool warns; /* of transfers that are cut short */

    const struct comm_operator *op;
    const struct task *first, *end;
    VEC(struct action) actions; /* by plane, then time */
};

/* Frees the pass when it returns false, so run it to its end. */
bool operator_next(struct operator_pass *pass);

static inline bool is_transfer(const struct action *action)
{
    return action->task->role != TASK_WAIT;
}

/* Whether a task's ranks, which count within its communicator, can be taken for the job's where no metadata
 * says. Rank 0 is member 0 of all its groups, so there it takes a rank with a single group. */
static inline bool numbers_are_global(const struct rank *rank, const struct task *task)
{
    return task->src == rank->rank && (rank->rank > 0 || !rank->several_groups);
}

#endif
