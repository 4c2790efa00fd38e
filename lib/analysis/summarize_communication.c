/* The part of a summary that lets a rank's links and groups be compared with those of its peers. */
#include <math.h>

#include "analysis/summarize.h"
#include "analysis/transfers.h"
#include "base/sort.h"

/* Sizes within a factor of the square root of two are one class, but sends and collectives are kept apart. A
 * summary gives the class as one number, which is odd for sends. */
static int64_t size_class(int64_t size, bool point_to_point)
{
    int64_t half_octaves = llround(2 * log2((double)size));
    return 2 * half_octaves + point_to_point;
}

static void add_transfer(struct comm_sums *sums, const struct operator_pass *pass,
                         const struct action *transfer, const cover *computing)
{
    const struct task *task = transfer->task;
    struct link_sum link = {task->global_src, task->global_dst,
                            size_class(transfer->size, pass->op->point_to_point),
                            .transport = task->transport};
    uint32_t communicator = 0;
    if (link.src == NONE || link.dst == NONE) {
        link.src = task->src;
        link.dst = task->dst;
        communicator = pass->op->group;
        link.group = numbers_are_global(pass->rank, task) ? 0 : communicator;
    }

    struct link_samples *samples =
        map_at(&sums->links, KEY(communicator, link.dst, link.transport, link.size_class));
    if (!samples->sum.count)
        samples->sum = link;

    samples->sum.count++;
    samples->sum.bytes += transfer->size;
    samples->sum.total += transfer->dur;
    samples->sum.exposed +=
        transfer->dur - cover_within(computing, (struct interval){task->ts, task->ts + transfer->dur});
    vec_push(&samples->paces, (double)transfer->dur / (double)transfer->size);
}

static void add_collective(struct comm_sums *sums, const struct span *work)
{
    struct collective_samples *set =
        map_at(&sums->collectives, KEY(work->group_name, work->group_ranks, work->collective, work->size));
    if (!set->durations.n)
        set->sum = (struct collective_sum){work->group_name, work->group_ranks, work->collective,
                                           work->group_size, work->size};
    vec_push(&set->durations, (double)work->dur);
}

void comm_sums_add(struct comm_sums *sums, const struct rank *rank, const struct device_time *time)
{
    for (struct operator_pass pass = {rank}; operator_next(&pass);) {
        vec_each (action, &pass.actions) {
            const struct task *task = action->task;
            if (is_transfer(action) && !task->local && task->src != NONE && task->dst != NONE &&
                action->size > 0)
                add_transfer(sums, &pass, action, &time->computing);
        }
    }

    started_each (work, rank)
        if (work->kind == KIND_COMM && work->size > 0 && work->group_size > 1 &&
            !is_point_to_point_operation(work->operation) && step_holding(rank, work->ts))
            add_collective(sums, work);
}

void comm_sums_finish(struct comm_sums *sums, struct rank *rank)
{
    vec_each (link, &sums->links) {
        link->sum.pace = median(link->paces.v, link->paces.n);
        vec_push(&rank->summary.links, link->sum);
        vec_free(&link->paces);
    }

    vec_each (set, &sums->collectives) {
        sort_doubles(set->durations.v, set->durations.n);
        set->sum.count = (int64_t)set->durations.n;
        set->sum.lower_quartile = round_to_int(quantile(set->durations.v, set->durations.n, 0.25));
        vec_push(&rank->summary.collectives, set->sum);
        vec_free(&set->durations);
    }

    map_free(&sums->links);
    map_free(&sums->collectives);
}
