/* Shares numbered tasks among forked processes, so that a task that crashes or runs out of memory costs only
 * itself. A worker takes one task after another, which spares small tasks a process each. */
#ifndef JOB_WORKERS_H
#define JOB_WORKERS_H

#include "base/mem.h"

enum task_result { TASK_FATAL = -1 /* no task is begun after it */, TASK_DONE, TASK_FAILED };

struct work {
    size_t tasks, workers;
    void *context;
    /* Runs in a worker. With TASK_FATAL, the cause is in failure(). */
    enum task_result (*run)(void *context, size_t task);
    /* Runs in the caller, for a task whose worker ended in the middle of it. `status` is that of wait(). */
    int (*lost)(void *context, size_t task, int status);
};

/* Returns 0 if every task was done, 1 if not, and -1 if no worker could start or `lost` failed. */
MUST_CHECK int workers_run(const struct work *work);

#endif
