#include "write/comm_records.h"

#include "record/pack.h"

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
    vec_each (like, &time->packets) {
        if (!str_is(job_text(job, like->transport), transport))
            continue;
        sum.count += like->traffic.count;
        sum.size += like->traffic.size;
        sum.dur += like->traffic.dur;
        large += like->large ? like->traffic.count : 0;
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

    vec_each (like, &time->packets) {
        begin_operator(out, "comm_packet", job, rank, time->op);
        put_name(out, "transport_type", &job->names, like->transport);
        put_scaled(out, "package_size", like->packet_size, MILLIONTHS);
        put_int(out, "count", like->traffic.count);
        put_scaled(out, "total_duration", like->traffic.dur, MILLIONTHS);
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

static void pack_collective(struct packer *p, const struct job *job, const struct span *span,
                            const struct collective_traffic *row)
{
    struct buf *form = pack_row(p, KEY(span->name, span->group_name, span->collective, span->group_size));
    if (form) {
        pack_hole(p, "step");
        put_name(form, "op_name", &job->names, span->name);
        put_name(form, "group_name", &job->names, span->group_name);
        pack_hole(p, "ts");
        put_name(form, "collective", &job->names, span->collective);
        put_int(form, "group_size", span->group_size);
        pack_hole(p, "size");
        pack_hole(p, "dur");
        pack_hole(p, "bandwidth");
        pack_hole(p, "bus_bandwidth");
    }

    pack_int(p, span->step);
    pack_int(p, span->ts);
    pack_int(p, row->size);
    pack_int(p, row->dur);
    pack_ratio(p, (double)row->size, (double)row->dur);
    pack_ratio(p, (double)row->size * row->bus_factor, (double)row->dur);
}

size_t collectives_write(const struct job *job, const struct rank *rank, bool total, bool packed,
                         struct buf *out)
{
    collective_list list = collectives_of(rank, total);
    size_t count = list.n;
    struct packer p = {out, "comm_collective", rank->rank, packed};

    vec_each (row, &list) {
        struct span span = *row->span;
        if (total) {
            span.collective = span.collective ? span.collective : span.name;
            span.step = NONE;
            span.name = span.group_name = 0;
        }
        pack_collective(&p, job, &span, row);
    }

    pack_finish(&p);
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

static void pack_wait(struct packer *p, const struct job *job, const struct comm_wait *wait)
{
    struct buf *form = pack_row(p, KEY(wait->op_name, wait->group_name, wait->peer_in_group));
    if (form) {
        pack_hole(p, "step");
        put_name(form, "op_name", &job->names, wait->op_name);
        put_name(form, "group_name", &job->names, wait->group_name);
        pack_hole(p, "ts");
        pack_hole(p, "peer");
        put_text(form, "peer_scope", wait->peer_in_group ? "group" : "job");
        pack_hole(p, "wait");
    }

    pack_int(p, wait->step);
    pack_int(p, wait->ts);
    pack_int(p, wait->peer);
    pack_int(p, wait->wait);
}

void waits_write(const struct job *job, const wait_list *waits, bool packed, struct buf *out)
{
    if (!waits->n)
        return;

    struct packer p = {out, "comm_wait", waits->v->rank, packed};
    vec_each (wait, waits)
        pack_wait(&p, job, wait);
    pack_finish(&p);
}
