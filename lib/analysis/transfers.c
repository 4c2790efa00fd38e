#include "analysis/transfers.h"

#include "base/message.h"

/* The tasks after its payloads that complete a remote transfer: a notification and the wait for its answer,
 * twice in a collective. */
enum { TAIL_OF_COLLECTIVE = 4, TAIL_OF_SEND = 2 };

/* Adds the remote transfer that starts at `task`, and returns the task after it. */
static const struct task *add_remote_transfer(struct operator_pass *pass, const struct task *task)
{
    struct action transfer = {task, 0, 0};
    int64_t plane = task->plane;
    for (; task < pass->end && task->plane == plane && task->role == TASK_PAYLOAD; task++)
        transfer.size += task->size;

    ptrdiff_t tail = pass->op->point_to_point ? TAIL_OF_SEND : TAIL_OF_COLLECTIVE;
    if (pass->end - task < tail || task[tail - 1].plane != plane) {
        warning(pass->warns, "rank %lld: skipped an RDMA transfer whose plane ends before it does",
                (long long)pass->rank->rank);
        return task;
    }

    const struct task *last = &task[tail - 1];
    transfer.dur = last->ts + last->dur - transfer.task->ts;
    vec_push(&pass->actions, transfer);
    return last + 1;
}

bool operator_next(struct operator_pass *pass)
{
    const struct rank *rank = pass->rank;
    pass->first = pass->end ? pass->end : rank->tasks.v;
    pass->actions.n = 0;
    if (!rank->tasks.n || pass->first == rank->tasks.v + rank->tasks.n) {
        vec_free(&pass->actions);
        return false;
    }

    pass->op = &rank->operators.v[pass->first->owner];
    pass->end = pass->first;
    while (pass->end < rank->tasks.v + rank->tasks.n && pass->end->owner == pass->first->owner)
        pass->end++;

    for (const struct task *task = pass->first; task < pass->end;) {
        if (task->role == TASK_PAYLOAD) {
            task = add_remote_transfer(pass, task);
            continue;
        }
        if (task->role != TASK_OTHER)
            vec_push(&pass->actions, (struct action){task, task->size, task->dur});
        task++;
    }
    return true;
}
