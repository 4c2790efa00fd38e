#include "analysis/transfers.h"

#include "base/message.h"

/* Adds the RDMA transfer that starts at `task`, and returns the task after it. */
static const struct task *add_rdma(struct operator_pass *pass, const struct task *task, ptrdiff_t tail)
{
    struct action transfer = {task, 0, 0};
    for (; task < pass->end && task->plane == transfer.task->plane && task->role == TASK_PAYLOAD; task++)
        transfer.size += task->size;
    if (pass->end - task < tail || task[tail - 1].plane != transfer.task->plane) {
        warning(pass->warns, "rank %lld: skipped an RDMA transfer whose plane ends before it does",
                (long long)pass->rank->rank);
        return task;
    }
    transfer.dur = task[tail - 1].ts + task[tail - 1].dur - transfer.task->ts;
    vec_push(&pass->actions, transfer);
    return task + tail;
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
    for (pass->end = pass->first;
         pass->end < rank->tasks.v + rank->tasks.n && pass->end->owner == pass->first->owner;)
        pass->end++;
    pass->op = &rank->operators.v[pass->first->owner];
    struct str name = job_text(pass->job, pass->op->name);
    ptrdiff_t tail = str_find_nocase(name, "send") || str_find_nocase(name, "receive") ? 2 : 4;
    for (const struct task *task = pass->first; task < pass->end;) {
        if (task->role == TASK_PAYLOAD) {
            task = add_rdma(pass, task, tail);
            continue;
        }
        if (task->role != TASK_OTHER)
            vec_push(&pass->actions, (struct action){task, task->size, task->dur});
        task++;
    }
    return true;
}

void put_operator(struct buf *out, const char *type, const struct operator_pass *pass,
                  const struct comm_operator *op)
{
    put_begin(out, type, pass->rank->rank);
    put_int(out, "step", op ? op->step : NONE);
    put_name(out, "op_name", &pass->job->names, op ? op->name : 0);
    put_name(out, "group_name", &pass->job->names, op ? op->group : 0);
    put_int(out, "iteration", op ? op->iteration : NONE);
}

void put_transit(struct buf *out, int64_t bytes, int64_t nanoseconds)
{
    put_scaled(out, "transit_size", bytes, 6);
    put_scaled(out, "transit_time", nanoseconds, 6);
    put_ratio(out, "bandwidth", nanoseconds ? (double)bytes : 0, nanoseconds ? (double)nanoseconds : 1);
}
