#include "analysis/bandwidth.h"

#include <ctype.h>

#include "analysis/transfers.h"
#include "base/message.h"
#include "base/sort.h"

enum { LARGE_SDMA = 32000000, LARGE_RDMA = 500000 };

struct traffic {
    int64_t count, size, dur;
};

struct tally {
    int64_t start, elapse, transit, wait, synchronization;
    MAP(struct traffic) packets; /* by transport and size */
};

static void add_traffic(struct traffic *sum, int64_t count, int64_t size, int64_t dur)
{
    *sum = (struct traffic){sum->count + count, sum->size + size, sum->dur + dur};
}

/* Returns the main plane. Without a master, the planes from the lowest to that one make up the operator's
 * extent. */
static int64_t main_plane(const struct operator_pass *pass, int64_t *lowest)
{
    const struct task *master = NULL, *waiting = NULL;
    for (const struct task *task = pass->first; task < pass->end; task++) {
        master = task->master && (!master || task->ts < master->ts) ? task : master;
        waiting = !waiting && task->role == TASK_WAIT ? task : waiting;
    }
    *lowest = (master ? master : pass->first)->plane;
    return waiting && !master ? waiting->plane : *lowest;
}

static void add_operator(struct tally *tally, const struct operator_pass *pass)
{
    int64_t lowest, plane = main_plane(pass, &lowest), start = INT64_MAX, end = INT64_MIN;
    bool transferred = false;
    for (const struct task *task = pass->first; task < pass->end; task++) {
        if (task->plane >= lowest && task->plane <= plane) {
            start = LEAST(start, task->ts);
            end = MOST(end, task->ts + task->dur);
        }
    }
    tally->start = tally->start == NONE ? start : LEAST(tally->start, start);
    tally->elapse += end - start;
    vec_each (action, &pass->actions) {
        bool remote = is_transfer(action) && action->task->transport != VIA_LOCAL;
        if (remote)
            add_traffic(map_at(&tally->packets, KEY(action->task->transport, action->size)), 1, action->size,
                        action->dur);
        if (action->task->plane != plane)
            continue;
        transferred |= remote;
        tally->transit += remote ? action->dur : 0;
        tally->wait += is_transfer(action) ? 0 : action->dur;
        tally->synchronization += is_transfer(action) || transferred ? 0 : action->dur;
    }
}

static void put_transport(struct buf *out, const struct operator_pass *pass, const struct comm_operator *op,
                          const struct tally *tally, enum transport transport)
{
    struct traffic sum = {0};
    int64_t large = 0;
    vec_each (packet, &tally->packets) {
        const int64_t *key = map_ints(&tally->packets, packet);
        if (key[0] != transport)
            continue;
        add_traffic(&sum, packet->count, packet->size, packet->dur);
        large += key[1] > (transport == VIA_RDMA ? LARGE_RDMA : LARGE_SDMA) ? packet->count : 0;
    }
    if (!sum.count)
        return;
    put_operator(out, "comm_bandwidth", pass, op);
    put_text(out, "transport_type", transport_names[transport]);
    put_transit(out, sum.size, sum.dur);
    put_ratio(out, "large_packet_ratio", (double)large, (double)sum.count);
    put_end(out);
}

static void put_tally(struct buf *out, const struct operator_pass *pass, const struct comm_operator *op,
                      struct tally *tally)
{
    put_operator(out, "comm_time", pass, op);
    put_int(out, "ts", tally->start);
    put_scaled(out, "elapse_time", tally->elapse, 6);
    put_scaled(out, "transit_time", tally->transit, 6);
    put_scaled(out, "wait_time", tally->wait, 6);
    put_scaled(out, "synchronization_time", tally->synchronization, 6);
    put_scaled(out, "idle_time", tally->elapse - tally->transit - tally->wait, 6);
    put_end(out);
    for (enum transport transport = 0; transport < VIA_LOCAL; transport++)
        put_transport(out, pass, op, tally, transport);
    vec_each (packet, &tally->packets) {
        put_operator(out, "comm_packet", pass, op);
        put_text(out, "transport_type", transport_names[map_ints(&tally->packets, packet)[0]]);
        put_scaled(out, "package_size", map_ints(&tally->packets, packet)[1], 6);
        put_int(out, "count", packet->count);
        put_scaled(out, "total_duration", packet->dur, 6);
        put_end(out);
    }
    map_free(&tally->packets);
    *tally = (struct tally){.start = NONE};
}

size_t bandwidth_write(const struct job *job, const struct rank *rank, bool total, struct buf *out)
{
    struct operator_pass pass = {job, rank, true};
    struct tally tally = {.start = NONE};
    while (operator_next(&pass)) {
        add_operator(&tally, &pass);
        if (!total)
            put_tally(out, &pass, pass.op, &tally);
    }
    if (total && rank->operators.n)
        put_tally(out, &pass, NULL, &tally);
    return rank->operators.n;
}

/* The share of the size that each member must send, as nccl-tests counts it. */
static double bus_factor(struct str collective, int64_t members)
{
    char letters[64] = "";
    size_t n = 0;
    for (size_t i = 0; i < collective.n && n < sizeof letters; i++)
        if (isalpha((unsigned char)collective.p[i]))
            letters[n++] = (char)tolower((unsigned char)collective.p[i]);
    struct str name = {letters, n};
    double share = (double)(members - 1) / (double)members;
    return str_find(name, "allreduce") ? 2 * share
           : str_find(name, "allgather") || str_find(name, "reducescatter") || str_find(name, "alltoall")
               ? share
               : 1;
}

static void put_collective(struct buf *out, const struct job *job, int64_t rank, const struct work *work,
                           uint32_t collective)
{
    put_begin(out, "comm_collective", rank);
    put_int(out, "step", work->step);
    put_name(out, "op_name", &job->names, work->name);
    put_name(out, "group_name", &job->names, work->group);
    put_int(out, "ts", work->ts);
    put_name(out, "collective", &job->names, work->collective);
    put_int(out, "group_size", work->group_size);
    put_int(out, "size", work->size);
    put_int(out, "dur", work->dur);
    put_ratio(out, "bandwidth", (double)work->size, (double)work->dur);
    put_ratio(out, "bus_bandwidth",
              (double)work->size * bus_factor(job_text(job, collective), work->group_size),
              (double)work->dur);
    put_end(out);
}

size_t collectives_write(const struct job *job, const struct rank *rank, bool total, struct buf *out)
{
    MAP(struct work) sums = {0};
    size_t count = 0;
    vec_each (work, &rank->work) {
        if (work->kind != KIND_COMM || work->size < 0 || work->group_size < 1)
            continue;
        uint32_t collective = work->collective ? work->collective : work->name;
        count++;
        if (!total) {
            put_collective(out, job, rank->rank, work, collective);
            continue;
        }
        struct work *sum = map_at(&sums, KEY(collective, work->group_size));
        *sum = (struct work){.ts = sum->group_size ? sum->ts : work->ts,
                             .dur = sum->dur + work->dur,
                             .step = NONE,
                             .size = sum->size + work->size,
                             .group_size = work->group_size,
                             .collective = collective};
    }
    vec_each (sum, &sums)
        put_collective(out, job, rank->rank, sum, sum->collective);
    map_free(&sums);
    return count;
}

struct link {
    int64_t src, dst, global_src, global_dst, transport;
    uint32_t group;
    struct traffic traffic;
};

typedef MAP(struct link) link_map;

SORT_DEFINE(sort_links, struct link,
            a->src != b->src   ? a->src < b->src
            : a->dst != b->dst ? a->dst < b->dst
                               : a->transport < b->transport)

/* Returns whether it summed links of different communicators that only their local numbers tell apart. */
static bool add_links(link_map *links, const struct operator_pass *pass)
{
    bool mixed = false;
    vec_each (action, &pass->actions) {
        const struct task *task = action->task;
        if (!is_transfer(action) || task->src == NONE)
            continue;
        struct link link = {task->src,        task->dst != NONE ? task->dst : task->src,
                            task->global_src, task->dst != NONE ? task->global_dst : task->global_src,
                            task->transport,  pass->op->group};
        struct link *sum =
            map_at(links, KEY(link.src, link.dst, link.global_src, link.global_dst, link.transport));
        mixed |= sum->traffic.count && sum->group != link.group && link.global_src == NONE;
        link.traffic = sum->traffic;
        *sum = link;
        add_traffic(&sum->traffic, 1, action->size, action->dur);
    }
    return mixed;
}

static size_t put_links(struct buf *out, const struct operator_pass *pass, const struct comm_operator *op,
                        link_map *links)
{
    size_t count = links->n;
    sort_links(links->v, links->n);
    vec_each (link, links) {
        put_operator(out, "comm_link", pass, op);
        put_int(out, "src_rank", link->src);
        put_int(out, "dst_rank", link->dst);
        put_int(out, "global_src_rank", link->global_src);
        put_int(out, "global_dst_rank", link->global_dst);
        put_text(out, "transport_type", transport_names[link->transport]);
        put_transit(out, link->traffic.size, link->traffic.dur);
        put_end(out);
    }
    map_free(links);
    return count;
}

size_t links_write(const struct job *job, const struct rank *rank, bool total, struct buf *out)
{
    struct operator_pass pass = {job, rank, true};
    link_map links = {0};
    size_t count = 0;
    bool mixed = false;
    while (operator_next(&pass)) {
        mixed |= add_links(&links, &pass);
        count += total ? 0 : put_links(out, &pass, pass.op, &links);
    }
    if (mixed)
        warning(1,
                "rank %lld: the totals sum communicators whose global ranks are not known, so one pair of "
                "numbers may stand for several links",
                (long long)rank->rank);
    return count + put_links(out, &pass, NULL, &links);
}
