/* msprof's communication.json and communication_matrix.json. */
#include <inttypes.h>

#include "write/msprof_comm.h"

enum { BYTES_PER_MB = 1000000 };

/* Writes the members of an operator's object. `total` says that it is the sum of all. */
typedef void operator_writer(struct buf *out, const struct analyzed_operator *op, bool total);

static void put_share(struct buf *out, const char *key, int64_t part, int64_t transit)
{
    put_ratio(out, key, (double)part, (double)MAX(part + transit, 1));
}

static void put_transit(struct buf *out, struct transit transit, bool with_bandwidth)
{
    put_scaled(out, "Transit Size(MB)", transit.size, MILLIONTHS);
    put_scaled(out, "Transit Time(ms)", transit.time, MILLIONTHS);
    if (with_bandwidth)
        put_real(out, "Bandwidth(GB/s)", transit_bandwidth(transit));
}

/* "MB": [count, ms]. The vendor spells a whole size with ".0". */
static void put_packets(struct buf *out, const struct packets *packets)
{
    buf_text(out, ",\"");
    buf_scaled(out, packets->size, MILLIONTHS);
    if (packets->size % BYTES_PER_MB == 0)
        buf_text(out, ".0");

    buf_printf(out, "\":[%" PRId64 ",", packets->count);
    buf_scaled(out, packets->time, MILLIONTHS);
    buf_char(out, ']');
}

/* SDMA stands for the sum of its links, and has no sizes. The vendor's total has no bandwidths. */
static void put_transport(struct buf *out, const struct analyzed_operator *op,
                          enum msprof_transport transport, bool total)
{
    bool is_sum = transport == MSPROF_SDMA;
    size_t mark = put_open(out, msprof_transport_names[transport]);

    put_transit(out, is_sum ? all_sdma(op) : op->transports[transport], !total);
    if (!total)
        put_real(out, "Large Packet Ratio", is_sum ? 0 : op->large_ratios[transport]);

    size_t sizes = put_open(out, "Size Distribution");
    vec_each (packets, &op->packets)
        if (packets->transport == transport && !is_sum)
            put_packets(out, packets);
    put_close(out, sizes);

    put_close(out, mark);
}

static void put_communication(struct buf *out, const struct analyzed_operator *op, bool total)
{
    size_t times = put_open(out, "Communication Time Info");
    if (!total)
        put_scaled(out, "Start Timestamp(us)", op->start, 3);
    put_scaled(out, "Elapse Time(ms)", op->elapse, MILLIONTHS);
    put_scaled(out, "Transit Time(ms)", op->transit, MILLIONTHS);
    put_scaled(out, "Wait Time(ms)", op->wait, MILLIONTHS);
    put_scaled(out, "Synchronization Time(ms)", op->synchronization, MILLIONTHS);
    put_scaled(out, "Idle Time(ms)", op->idle, MILLIONTHS);
    put_share(out, "Wait Time Ratio", op->wait, op->transit);
    put_share(out, "Synchronization Time Ratio", op->synchronization, op->transit);
    put_close(out, times);

    size_t bandwidths = put_open(out, "Communication Bandwidth Info");
    for (enum msprof_transport transport = 0; transport < MSPROF_LOCAL; transport++)
        put_transport(out, op, transport, total);
    put_close(out, bandwidths);
}

/* A pair of ranks is one key. Where it used several transports, it has their sum under the one that carried
 * most. */
static void put_matrix(struct buf *out, const struct analyzed_operator *op, bool total)
{
    MAP(struct link_transit) pairs = {0};
    (void)total;

    vec_each (link, &op->links) {
        struct link_transit *pair = map_at(&pairs, KEY(link->src, link->dst));
        pair->src = link->src;
        pair->dst = link->dst;
        if (link->transit.size >= pair->transit.size)
            pair->transport = link->transport;
        pair->transit.size += link->transit.size;
        pair->transit.time += link->transit.time;
    }

    vec_each (pair, &pairs) {
        char *key = xprintf("%" PRId64 "-%" PRId64, pair->src, pair->dst);
        size_t mark = put_open(out, key);
        put_text(out, "Transport Type", msprof_transport_names[pair->transport]);
        put_transit(out, pair->transit, true);
        put_close(out, mark);
        xfree(key);
    }
    map_free(&pairs);
}

/* An operator that comes again in a later iteration needs another key, and gets #2 after its name. */
static void put_operator_key(struct buf *out, const struct analyzed_operator *op, int64_t occurrence)
{
    struct buf key = {0};
    buf_add(&key, op->name);
    if (occurrence > 1)
        buf_printf(&key, "#%" PRId64, occurrence);
    buf_char(&key, '@');
    buf_add(&key, op->group);

    put_any_key(out, buf_str(&key));
    buf_free(&key);
}

static void put_operators(struct buf *out, const struct analyzed_rank *rank, operator_writer *write)
{
    MAP(int64_t) occurrences = {0};
    vec_each (op, &rank->operators) {
        /* The texts are interned, so their addresses tell them apart. */
        int64_t *seen = map_at(&occurrences, KEY((intptr_t)op->name.p, (intptr_t)op->group.p));
        put_operator_key(out, op, ++*seen);

        size_t mark = out->n;
        write(out, op, false);
        put_close(out, mark);
    }
    map_free(&occurrences);

    size_t mark = put_open(out, "Total HCCL Operators");
    write(out, &rank->total, true);
    put_close(out, mark);
    put_close(out, 0);
}

void communication_json(const struct analyzed_rank *rank, struct buf *out)
{
    put_operators(out, rank, put_communication);
}

void matrix_json(const struct analyzed_rank *rank, struct buf *out)
{
    put_operators(out, rank, put_matrix);
}
