#include "write/msprof_comm.h"

#include <inttypes.h>
#include <math.h>

#include "base/file.h"
#include "write/export.h"

const char *const msprof_transport_names[MSPROF_TRANSPORTS] = {"RDMA", "HCCS", "PCIE",
                                                               "SDMA", "SIO",  "LOCAL"};

struct analysis {
    struct intern names;
    MAP(struct analyzed_rank) ranks;
};

static void add_transit(struct transit *sum, struct transit more)
{
    sum->count += more.count;
    sum->size += more.size;
    sum->time += more.time;
}

struct transit all_sdma(const struct analyzed_operator *op)
{
    struct transit sum = {0};
    for (enum msprof_transport transport = MSPROF_HCCS; transport < MSPROF_LOCAL; transport++)
        add_transit(&sum, op->transports[transport]);
    return sum;
}

double transit_bandwidth(struct transit transit)
{
    return transit.time ? round_to_places((double)transit.size / (double)transit.time, 4) : 0;
}

/* A field in ms or MB, as nanoseconds or bytes. */
static int64_t millionths(struct record *r, const char *field)
{
    const struct json_value *given = record_field(r, field);
    int64_t value = parse_scaled(given->text, MILLIONTHS);
    if (value == NONE)
        record_refuse(r, str_of(field), given, "a number");
    return value;
}

/* The vendor's files count every link that they have no name for as SDMA. */
static enum msprof_transport transport_of(const struct record *r)
{
    int index = str_choose(record_get(r, F_transport_type)->text, msprof_transport_names, MSPROF_TRANSPORTS);
    return index < 0 ? MSPROF_SDMA : (enum msprof_transport)index;
}

static struct transit transit_of(struct record *r)
{
    return (struct transit){
        .count = 1, .size = millionths(r, "transit_size"), .time = millionths(r, "transit_time")};
}

static void add_time(struct analyzed_operator *op, struct record *r)
{
    op->timed = true;
    op->elapse += millionths(r, "elapse_time");
    op->transit += millionths(r, "transit_time");
    op->wait += millionths(r, "wait_time");
    op->synchronization += millionths(r, "synchronization_time");
    op->idle += millionths(r, "idle_time");
}

static void add_bandwidth(struct analyzed_operator *op, struct record *r)
{
    enum msprof_transport transport = transport_of(r);
    add_transit(&op->transports[transport], transit_of(r));
    op->large_ratios[transport] = fmax(record_real(r, "large_packet_ratio"), 0);
}

static void add_packets(struct analyzed_operator *op, struct record *r)
{
    enum msprof_transport transport = transport_of(r);
    int64_t size = millionths(r, "package_size");

    struct packets *packets = map_at(&op->packets, KEY(transport, size));
    packets->transport = transport;
    packets->size = size;
    packets->count += record_int_named(r, "count");
    packets->time += millionths(r, "total_duration");
}

static void add_link(struct analyzed_operator *op, struct record *r)
{
    enum msprof_transport transport = transport_of(r);
    int64_t src = record_int(r, F_src_rank), dst = record_int(r, F_dst_rank);

    struct link_transit *link = map_at(&op->links, KEY(src, dst, transport));
    link->src = src;
    link->dst = dst;
    link->transport = transport;
    add_transit(&link->transit, transit_of(r));
}

typedef void record_adder(struct analyzed_operator *op, struct record *r);

/* NULL for a record of another type. */
static record_adder *adder_of(const struct record *r)
{
    if (record_is(r, "comm_time"))
        return add_time;
    if (record_is(r, "comm_bandwidth"))
        return add_bandwidth;
    if (record_is(r, "comm_packet"))
        return add_packets;
    if (record_is(r, "comm_link"))
        return add_link;
    return NULL;
}

static int take(struct export *e, struct record *r)
{
    record_adder *add = adder_of(r);
    if (!add)
        return 0;

    struct analysis *a = export_state(e, sizeof *a);
    struct analyzed_rank *rank = map_at(&a->ranks, KEY(record_rank(r)));
    rank->rank = record_rank(r);

    uint32_t name = record_name(r, record_get(r, F_op_name), &a->names);
    uint32_t group = record_name(r, record_get(r, F_group_name), &a->names);
    struct analyzed_operator *op = map_at(&rank->operators, KEY(name, group, record_int(r, F_iteration)));
    op->name = name_text(&a->names, name);
    op->group = name_text(&a->names, group);
    if (record_is(r, "comm_time"))
        op->start = MAX(stream_epoch(e->stream, rank->rank), 0) + MAX(record_int(r, F_ts), 0);

    add(op, r);
    add(&rank->total, r);
    return record_check(r);
}

static int write_json(const char *folder, const char *name, const struct analyzed_rank *rank,
                      void (*fill)(const struct analyzed_rank *, struct buf *))
{
    struct outfile file;
    if (export_open(&file, folder, name))
        return -1;

    struct buf text = {0};
    fill(rank, &text);
    put_line(&file.buf, buf_str(&text));
    buf_free(&text);
    return outfile_close(&file);
}

static int write_rank(const char *folder, const struct analyzed_rank *rank)
{
    if (make_folder(folder))
        return -1;

    char *path = xprintf("%s/communication_analyzer.db", folder);
    int status = communication_database(rank, path);
    xfree(path);

    if (!status && rank->total.timed)
        status = write_json(folder, "communication.json", rank, communication_json);
    if (!status && rank->total.links.n)
        status = write_json(folder, "communication_matrix.json", rank, matrix_json);
    return status;
}

/* The vendor's tables have no column for the rank, so several ranks get a folder each. */
static int finish(struct export *e)
{
    const struct analysis *a = e->state;
    if (!a)
        return 0;

    vec_each (rank, &a->ranks) {
        char *folder = a->ranks.n > 1 ? xprintf("%s/rank_%" PRId64, e->path, rank->rank) : xstrdup(e->path);
        int status = write_rank(folder, rank);
        xfree(folder);
        if (status)
            return -1;
    }
    return 1;
}

const struct exporter msprof_comm_exporter = {.name = "msprof-comm",
                                              .take = take,
                                              .finish = finish,
                                              .needs = "results of comm-bw or comm-matrix",
                                              .output = OUTPUT_FOLDER};
