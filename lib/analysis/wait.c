#include "analysis/wait.h"

#include "analysis/transfers.h"
#include "base/message.h"

/* Planes run side by side, so their waits are never added. */
static struct action longest_wait(const struct operator_pass *pass)
{
    MAP(int64_t) sums = {0}; /* by plane and peer */
    struct action longest = {0};

    vec_each (action, &pass->actions) {
        const struct task *task = action->task;
        if (is_transfer(action) || task->dst == NONE || task->dst == task->src)
            continue;

        int64_t sum = *map_at(&sums, KEY(task->plane, task->dst)) += action->dur;
        if (sum > longest.dur)
            longest = (struct action){task, 0, sum};
    }

    map_free(&sums);
    return longest;
}

wait_list own_waits(const struct rank *rank)
{
    wait_list waits = {0};
    for (struct operator_pass pass = {rank}; operator_next(&pass);) {
        struct action longest = longest_wait(&pass);
        if (!longest.task)
            continue;

        struct comm_wait wait = {.rank = rank->rank,
                                 .step = pass.op->step,
                                 .ts = pass.op->start,
                                 .peer = longest.task->global_dst,
                                 .wait = longest.dur,
                                 .op_name = pass.op->name,
                                 .group_name = pass.op->group};
        if (wait.peer == NONE) {
            wait.peer = longest.task->dst;
            wait.peer_in_group = !numbers_are_global(rank, longest.task);
        }
        vec_push(&waits, wait);
    }
    return waits;
}

struct matched_member *last_arrivals(const struct job *job, const struct matching *m)
{
    struct matched_member *last = xcalloc(m->meetings.n, sizeof *last);
    for (size_t i = 0; i < m->meetings.n; i++)
        last[i] = *last_to_arrive(job, m, &m->meetings.v[i]);
    return last;
}

wait_list matched_waits(const struct job *job, const struct matching *m, const struct matched_member *last,
                        const struct rank *rank)
{
    wait_list waits = {0};
    for (size_t i = 0; i < rank->comm_ops.n; i++) {
        const struct comm_op *op = &rank->comm_ops.v[i];
        const struct comm_kind *kind = kind_of(job, op);
        uint32_t meeting = m->ranks[rank_index(job, rank)].meeting_of[i];
        if (meeting == NO_ID || is_point_to_point_operation(kind->operation))
            continue;

        int64_t wait = op->dur - op_of(job, &last[meeting])->dur;
        if (wait > 0)
            vec_push(&waits,
                     (struct comm_wait){rank->rank, op->step, op->ts, job->ranks.v[last[meeting].rank].rank,
                                        wait, op->name, kind->group_name, false});
    }
    return waits;
}

void warn_of_mismatches(const struct job *job, const struct matching *m)
{
    size_t matched = 0, incomplete = 0, communicating = 0;
    vec_each (meeting, &m->meetings) {
        const struct comm_op *op = op_of(job, &m->members.v[meeting->first]);
        if (!is_point_to_point_operation(kind_of(job, op)->operation)) {
            matched += meeting->count > 1;
            incomplete += !meeting->complete;
        }
    }
    vec_each (rank, &job->ranks)
        communicating += rank->comm_ops.n > 0;

    warning(m->mismatches.uneven_steps,
            "left out a step of a group, because its members' counts of collectives differ");
    warning(m->mismatches.overfull_groups,
            "left out a step of a group, because more ranks claim it than it has members");
    if (matched)
        warning(incomplete,
                "members are missing from a collective, so the rank that came last may be one with no "
                "profile here");
    else if (m->world_size > (int64_t)communicating)
        warning(
            1,
            "no collective could be matched across ranks: members are missing, with %zu of %lld ranks here; "
            "give all ranks of a group",
            communicating, (long long)m->world_size);
    else
        warning(1,
                "no collective could be matched across ranks; give all ranks of a group, or record Ascend at "
                "level 1, where one rank is enough");
}
