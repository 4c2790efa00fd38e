#include "write/comm_records.h"

#include <math.h>

#include "record/put.h"

/* The vendor's tables are in ms and MB, each a millionth part of which is our unit. */
enum { MILLIONTHS = 6 };

/* Starts a record about an operator; `op` is NULL for a sum over all. */
static void begin_operator(struct buf *out, const char *type, const struct job *job, const struct rank *rank,
                           const struct comm_operator *op)
{
    static const struct comm_operator all = {.iteration = NONE, .step = NONE};
    if (!op)
        op = &all;

    put_begin(out, type, rank->rank);
    put_int(out, "step", op->step);
    put_name(out, "op_name", &job->names, op->name);
    put_name(out, "group_name", &job->names, op->group);
    put_int(out, "iteration", op->iteration);
}

static void put_traffic(struct buf *out, struct traffic traffic)
{
    put_scaled(out, "transit_size", traffic.size, MILLIONTHS);
    put_scaled(out, "transit_time", traffic.dur, MILLIONTHS);
    if (traffic.dur)
        put_ratio(out, "bandwidth", (double)traffic.size, (double)traffic.dur);
    else
        put_int(out, "bandwidth", 0);
}

static void put_transport(struct buf *out, const struct job *job, const struct rank *rank,
                          const struct operator_time *time, const char *transport)
{
    struct traffic sum = {0};
    int64_t large = 0;
    vec_each (sized, &time->packets) {
        if (!str_is(job_text(job, sized->transport), transport))
            continue;
        sum.count += sized->traffic.count;
        sum.size += sized->traffic.size;
        sum.dur += sized->traffic.dur;
        large += sized->large ? sized->traffic.count : 0;
    }
    if (!sum.count)
        return;

    begin_operator(out, "comm_bandwidth", job, rank, time->op);
    put_text(out, "transport_type", transport);
    put_traffic(out, sum);
    put_ratio(out, "large_packet_ratio", (double)large, (double)sum.count);
    put_end(out);
}

static void put_operator_time(struct buf *out, const struct job *job, const struct rank *rank,
                              const struct operator_time *time)
{
    begin_operator(out, "comm_time", job, rank, time->op);
    put_int(out, "ts", time->start);
    put_scaled(out, "elapse_time", time->elapse, MILLIONTHS);
    put_scaled(out, "transit_time", time->transit, MILLIONTHS);
    put_scaled(out, "wait_time", time->wait, MILLIONTHS);
    put_scaled(out, "synchronization_time", time->synchronization, MILLIONTHS);
    put_scaled(out, "idle_time", time->elapse - time->transit - time->wait, MILLIONTHS);
    put_end(out);

    static const char *const transports[] = {"RDMA", "HCCS", "PCIE", "SDMA", "SIO"};
    for (size_t i = 0; i < COUNT_OF(transports); i++)
        put_transport(out, job, rank, time, transports[i]);

    vec_each (sized, &time->packets) {
        begin_operator(out, "comm_packet", job, rank, time->op);
        put_name(out, "transport_type", &job->names, sized->transport);
        put_scaled(out, "package_size", sized->packet_size, MILLIONTHS);
        put_int(out, "count", sized->traffic.count);
        put_scaled(out, "total_duration", sized->traffic.dur, MILLIONTHS);
        put_end(out);
    }
}

size_t bandwidth_write(const struct job *job, const struct rank *rank, bool total, struct buf *out)
{
    operator_times times = operator_times_of(rank, total);
    size_t count = times.n;
    vec_each (time, &times)
        put_operator_time(out, job, rank, time);

    operator_times_free(&times);
    return count;
}

static void begin_collective(struct buf *out, const struct job *job, const struct rank *rank,
                             const struct span *span, const struct collective_traffic *row)
{
    put_begin(out, "comm_collective", rank->rank);
    put_int(out, "step", span->step);
    put_name(out, "op_name", &job->names, span->name);
    put_name(out, "group_name", &job->names, span->group_name);
    put_int(out, "ts", span->ts);
    put_name(out, "collective", &job->names, span->collective);
    put_int(out, "group_size", span->group_size);

    put_int(out, "size", row->size);
    put_int(out, "dur", row->dur);
    put_ratio(out, "bandwidth", (double)row->size, (double)row->transfer);
    put_ratio(out, "bus_bandwidth", (double)row->size * row->bus_factor, (double)row->transfer);
}

size_t collectives_write(const struct job *job, const struct rank *rank, const struct arrivals *total,
                         struct buf *out)
{
    collective_list list = collectives_of(job, rank, total);
    size_t count = list.n;

    vec_each (row, &list) {
        struct span span = *row->span;
        if (total) {
            span.collective = span.collective ? span.collective : span.name;
            span.step = NONE;
            span.name = span.group_name = 0;
        }
        begin_collective(out, job, rank, &span, row);
        put_int_if(out, "transfer", total ? row->transfer : NONE);
        put_end(out);
    }

    vec_free(&list);
    return count;
}

size_t links_write(const struct job *job, const struct rank *rank, bool total, struct buf *out)
{
    link_list links = links_of(job, rank, total);
    size_t count = links.n;

    vec_each (link, &links) {
        begin_operator(out, "comm_link", job, rank, link->op);
        put_int(out, "src_rank", link->src);
        put_int(out, "dst_rank", link->dst);
        put_int(out, "global_src_rank", link->global_src);
        put_int(out, "global_dst_rank", link->global_dst);
        put_name(out, "transport_type", &job->names, link->transport);
        put_traffic(out, link->traffic);
        put_end(out);
    }

    vec_free(&links);
    return count;
}

void comm_waits_write(const struct job *job, const wait_list *waits, struct buf *out)
{
    vec_each (wait, waits) {
        put_begin(out, "comm_wait", wait->rank);
        put_int(out, "step", wait->step);
        put_name(out, "op_name", &job->names, wait->op_name);
        put_name(out, "group_name", &job->names, wait->group_name);
        put_int(out, "ts", wait->ts);
        put_int(out, "peer", wait->peer);
        put_text(out, "peer_scope", wait->peer_in_group ? "group" : "job");
        put_int(out, "wait", wait->wait);
        put_end(out);
    }
}

static void put_amount(struct buf *out, const char *key, double amount)
{
    put_int(out, key, isnan(amount) ? NONE : round_to_int(amount));
}

void comm_groups_write(const struct account *account, struct buf *out)
{
    const struct intern *names = &account->job->names;
    comm_group_list rows = comm_groups_of(account);

    vec_each (row, &rows) {
        put_type(out, "comm_group");
        put_name(out, "group_name", names, row->kind.group_name);
        put_text(out, "operation", row->kind.operation ? operation_names[row->kind.operation] : NULL);
        put_int(out, "size", row->kind.size);
        put_real(out, "calls", round_to_places(row->calls, 4));
        put_amount(out, "bytes", row->bytes);

        put_amount(out, "dur", row->dur);
        put_amount(out, "transfer", row->transfer);
        put_amount(out, "waiting", round(row->dur) - round(row->transfer));
        put_amount(out, "exposed", row->exposed);
        put_amount(out, "exposed_transfer", row->exposed_transfer);
        put_real(out, "bus_bandwidth", round_to_places(row->bus_bandwidth, 4));
        put_real(out, "best_bus_bandwidth", round_to_places(row->best_bus_bandwidth, 4));

        put_name(out, "site", names, row->site);
        put_name(out, "op", names, row->op);
        put_name(out, "name", names, row->name);
        put_int(out, "ranks", row->ranks);
        put_int(out, "group_size", row->kind.group_size > 0 ? row->kind.group_size : NONE);
        put_name(out, "group_ranks", names, row->kind.group_ranks);
        put_end(out);
    }
    vec_free(&rows);
}
