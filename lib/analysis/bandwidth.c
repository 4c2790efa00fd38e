#include "analysis/bandwidth.h"

#include <math.h>

#include "analysis/transfers.h"
#include "base/message.h"
#include "base/sort.h"
#include "model/window.h"

/* The vendor's tables call a transfer large past these sizes. */
enum { LARGE_WITHIN_HOST = 32000000, LARGE_REMOTE = 500000 };

typedef MAP(struct packets) packet_map;

static void add_traffic(struct traffic *sum, const struct action *transfer)
{
    sum->count++;
    sum->size += transfer->size;
    sum->dur += transfer->dur;
}

/* The planes that make up an operator's extent. The last is its main plane. */
struct planes {
    int64_t lowest, main;
};

/* The main plane is that of the first master task; with no such flag, the lowest that waits. */
static struct planes planes_of(const struct operator_pass *pass)
{
    const struct task *master = NULL, *waiting = NULL;
    for (const struct task *task = pass->first; task < pass->end; task++) {
        if (task->master && (!master || task->ts < master->ts))
            master = task;
        if (!waiting && task->role == TASK_WAIT)
            waiting = task;
    }

    if (master)
        return (struct planes){master->plane, master->plane};
    return (struct planes){pass->first->plane, (waiting ? waiting : pass->first)->plane};
}

static void add_extent(struct operator_time *time, const struct operator_pass *pass, struct planes planes)
{
    int64_t start = INT64_MAX, end = INT64_MIN;
    for (const struct task *task = pass->first; task < pass->end; task++) {
        if (task->plane >= planes.lowest && task->plane <= planes.main) {
            start = MIN(start, task->ts);
            end = MAX(end, task->ts + task->dur);
        }
    }

    time->start = MIN(time->start, start);
    time->elapse += end - start;
}

static void add_packet(packet_map *packets, const struct action *transfer)
{
    struct packets *sized = map_at(packets, KEY(transfer->task->transport, transfer->size));
    sized->transport = transfer->task->transport;
    sized->packet_size = transfer->size;
    sized->large = transfer->size > (transfer->task->role == TASK_PAYLOAD ? LARGE_REMOTE : LARGE_WITHIN_HOST);
    add_traffic(&sized->traffic, transfer);
}

static void add_operator(struct operator_time *time, packet_map *packets, const struct operator_pass *pass)
{
    struct planes planes = planes_of(pass);
    bool transferred = false;
    add_extent(time, pass, planes);

    vec_each (action, &pass->actions) {
        bool leaves_chip = is_transfer(action) && !action->task->local;
        if (leaves_chip)
            add_packet(packets, action);
        if (action->task->plane != planes.main)
            continue;

        if (leaves_chip) {
            time->transit += action->dur;
            transferred = true;
        } else if (!is_transfer(action)) {
            time->wait += action->dur;
            time->synchronization += transferred ? 0 : action->dur;
        }
    }
}

static void close_operator(operator_times *times, struct operator_time *time, packet_map *packets)
{
    vec_each (sized, packets)
        vec_push(&time->packets, *sized);
    map_free(packets);

    vec_push(times, *time);
    *time = (struct operator_time){.start = INT64_MAX};
}

operator_times operator_times_of(const struct rank *rank, bool total)
{
    operator_times times = {0};
    struct operator_time time = {.start = INT64_MAX};
    packet_map packets = {0};

    for (struct operator_pass pass = {rank, true}; operator_next(&pass);) {
        add_operator(&time, &packets, &pass);
        if (!total) {
            time.op = pass.op;
            close_operator(&times, &time, &packets);
        }
    }

    if (total && rank->operators.n)
        close_operator(&times, &time, &packets);
    return times;
}

void operator_times_free(operator_times *times)
{
    vec_each (time, times)
        vec_free(&time->packets);
    vec_free(times);
}

double bus_factor(enum operation operation, int64_t members)
{
    double others = members > 0 ? (double)(members - 1) / (double)members : NAN;
    switch (operation) {
    case OPERATION_ALL_REDUCE:
        return 2 * others;
    case OPERATION_ALL_GATHER:
    case OPERATION_REDUCE_SCATTER:
    case OPERATION_ALL_TO_ALL:
    case OPERATION_GATHER:
    case OPERATION_SCATTER:
        return others;
    default:
        return 1;
    }
}

/* All members end together, so the shortest of them holds the least waiting. */
static int64_t transfer_of(const struct job *job, const struct arrivals *arrivals, const struct rank *rank,
                           const struct span *work)
{
    size_t i;
    FIRST_WHERE(i, rank->comm_ops.n, rank->comm_ops.v[i].ts >= work->ts);
    for (; i < rank->comm_ops.n && rank->comm_ops.v[i].ts == work->ts; i++) {
        uint32_t meeting = arrivals->matching->ranks[rank_index(job, rank)].meeting_of[i];
        if (rank->comm_ops.v[i].dur == work->dur && meeting != NO_ID)
            return op_of(job, &arrivals->last[meeting])->dur;
    }
    return work->dur;
}

collective_list collectives_of(const struct job *job, const struct rank *rank, const struct arrivals *total)
{
    collective_list list = {0};
    MAP(size_t) sums = {0}; /* their indexes in the list */

    started_each (work, rank) {
        if (work->kind != KIND_COMM || work->size < 0 || work->group_size < 1)
            continue;

        int64_t transfer = total ? transfer_of(job, total, rank, work) : work->dur;
        size_t known = sums.n;
        size_t *sum =
            total ? map_at(&sums, KEY(work->collective ? work->collective : work->name, work->group_size))
                  : NULL;
        if (sum && sums.n == known) {
            list.v[*sum].size += work->size;
            list.v[*sum].dur += work->dur;
            list.v[*sum].transfer += transfer;
            continue;
        }

        if (sum)
            *sum = list.n;
        vec_push(&list, (struct collective_traffic){work, work->size, work->dur, transfer,
                                                    bus_factor(work->operation, work->group_size)});
    }

    map_free(&sums);
    return list;
}

struct link_entry {
    struct link_traffic link;
    uint32_t group;
};

typedef MAP(struct link_entry) link_map;

static bool link_before(const struct link_traffic *a, const struct link_traffic *b, const struct job *job)
{
    if (a->src != b->src)
        return a->src < b->src;
    if (a->dst != b->dst)
        return a->dst < b->dst;
    return str_compare(job_text(job, a->transport), job_text(job, b->transport)) < 0;
}

SORT_DEFINE_WITH(sort_links, struct link_traffic, struct job, link_before(a, b, context))

/* Returns whether it summed links of different communicators that only their local numbers tell apart. */
static bool add_links(link_map *links, const struct operator_pass *pass)
{
    bool mixed = false;
    vec_each (action, &pass->actions) {
        const struct task *task = action->task;
        if (!is_transfer(action) || task->src == NONE)
            continue;

        struct link_traffic link = {NULL,           task->src, task->dst, task->global_src, task->global_dst,
                                    task->transport};
        if (task->dst == NONE) {
            link.dst = task->src;
            link.global_dst = task->global_src;
        }

        struct link_entry *entry =
            map_at(links, KEY(link.src, link.dst, link.global_src, link.global_dst, link.transport));
        if (!entry->link.traffic.count)
            *entry = (struct link_entry){link, pass->op->group};
        mixed |= entry->group != pass->op->group && link.global_src == NONE;
        add_traffic(&entry->link.traffic, action);
    }
    return mixed;
}

static void close_links(const struct job *job, link_list *list, link_map *links,
                        const struct comm_operator *op)
{
    size_t first = list->n;
    vec_each (entry, links) {
        entry->link.op = op;
        vec_push(list, entry->link);
    }

    if (list->n > first)
        sort_links(list->v + first, list->n - first, job);
    map_free(links);
}

link_list links_of(const struct job *job, const struct rank *rank, bool total)
{
    link_list list = {0};
    link_map links = {0};
    bool mixed = false;

    for (struct operator_pass pass = {rank, true}; operator_next(&pass);) {
        mixed |= add_links(&links, &pass);
        if (!total)
            close_links(job, &list, &links, pass.op);
    }
    close_links(job, &list, &links, NULL);

    warning(
        mixed,
        "rank %lld: the totals sum communicators whose global ranks are not known, so one pair of numbers "
        "may stand for several links",
        (long long)rank->rank);
    return list;
}
