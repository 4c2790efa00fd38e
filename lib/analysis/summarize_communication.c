/* The part of a summary that lets a rank's links and groups be held against their like. */
#include <math.h>

#include "analysis/summarize.h"
#include "analysis/transfers.h"
#include "base/sort.h"

struct like_transfers {
    struct link_sum sum;
    double_vec paces;
};

typedef MAP(struct like_transfers) transfer_map;

/* Sizes within a factor of the square root of two are alike, but sends are not like collectives. A summary
 * gives the class as one number, which is odd for sends. */
static int64_t size_class(int64_t size, bool point_to_point)
{
    int64_t half_octaves = llround(2 * log2((double)size));
    return 2 * half_octaves + point_to_point;
}

static void add_transfer(transfer_map *links, const struct operator_pass *pass, const struct action *transfer,
                         const cover *computing)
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

    struct like_transfers *like = map_at(links, KEY(communicator, link.dst, link.transport, link.size_class));
    if (!like->sum.count)
        like->sum = link;

    like->sum.count++;
    like->sum.bytes += transfer->size;
    like->sum.total += transfer->dur;
    like->sum.exposed +=
        transfer->dur - cover_within(computing, (struct interval){task->ts, task->ts + transfer->dur});
    vec_push(&like->paces, (double)transfer->dur / (double)transfer->size);
}

static void summarize_links(struct rank *rank, const cover *computing)
{
    transfer_map links = {0};
    for (struct operator_pass pass = {rank}; operator_next(&pass);) {
        vec_each (action, &pass.actions) {
            const struct task *task = action->task;
            if (is_transfer(action) && !task->local && task->src != NONE && task->dst != NONE &&
                action->size > 0)
                add_transfer(&links, &pass, action, computing);
        }
    }

    vec_each (like, &links) {
        like->sum.pace = median(like->paces.v, like->paces.n);
        vec_push(&rank->summary.links, like->sum);
        vec_free(&like->paces);
    }
    map_free(&links);
}

struct like_collectives {
    const struct span *first;
    double_vec durations;
};

static void summarize_collectives(struct rank *rank)
{
    MAP(struct like_collectives) sets = {0};
    vec_each (work, &rank->work) {
        if (work->kind != KIND_COMM || work->size <= 0 || work->group_size < 2 ||
            is_point_to_point_operation(work->operation) || !step_holding(rank, work->ts))
            continue;

        struct like_collectives *set =
            map_at(&sets, KEY(work->group_name, work->group_ranks, work->collective, work->size));
        if (!set->first)
            set->first = work;
        vec_push(&set->durations, (double)work->dur);
    }

    vec_each (set, &sets) {
        const struct span *first = set->first;
        sort_doubles(set->durations.v, set->durations.n);
        vec_push(&rank->summary.collectives,
                 (struct collective_sum){first->group_name, first->group_ranks, first->collective,
                                         first->group_size, first->size, (int64_t)set->durations.n,
                                         round_to_int(quantile(set->durations.v, set->durations.n, 0.25))});
        vec_free(&set->durations);
    }
    map_free(&sets);
}

void summarize_communication(struct rank *rank, const struct device_time *time)
{
    summarize_links(rank, &time->computing);
    summarize_collectives(rank);
}
