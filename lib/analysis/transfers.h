/* A communication operator's sub-tasks, understood as transfers and waits. */
#ifndef ANALYSIS_TRANSFERS_H
#define ANALYSIS_TRANSFERS_H

#include "analysis/job.h"

/* A transfer or a wait. The tasks of an RDMA transfer count as nothing else. */
struct action {
    const struct task *task; /* its first, which gives the plane, the ranks and the transport */
    int64_t size, dur;
};

/* A pass over the operators of a rank, in time order. Set `job` and `rank` in one that is otherwise zero. */
struct operator_pass {
    const struct job *job;
    const struct rank *rank;
    bool warns; /* of transfers that are cut short */
    const struct comm_operator *op;
    const struct task *first, *end;
    VEC(struct action) actions; /* by plane, then time */
};

/* Frees the pass when it returns false. */
bool operator_next(struct operator_pass *pass);

static inline bool is_transfer(const struct action *action)
{
    return action->task->role != TASK_WAIT;
}

/* Whether a task's ranks, which are local to its communicator, can be taken for the job's where no metadata
 * says. Rank 0 is member 0 of all its groups, so there it takes a rank with a single group. */
static inline bool numbers_are_global(const struct rank *rank, const struct task *task)
{
    return task->src == rank->rank && (rank->rank > 0 || !rank->several_groups);
}

/* Starts a record about an operator; `op` is NULL for a sum over all. */
void put_operator(struct buf *out, const char *type, const struct operator_pass *pass,
                  const struct comm_operator *op);
/* transit_size (MB), transit_time (ms) and bandwidth (GB/s). */
void put_transit(struct buf *out, int64_t bytes, int64_t nanoseconds);

#endif
