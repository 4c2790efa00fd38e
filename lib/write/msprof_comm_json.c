/* msprof's communication.json and communication_matrix.json. */
#include "write/msprof_comm.h"

typedef void operator_writer(struct buf *out, const struct analyzed_operator *op, bool total);

static void put_share(struct buf *out, const char *key, int64_t part, int64_t transit)
{
    put_ratio(out, key, (double)part, (double)MOST(part + transit, 1));
}

static void put_transit(struct buf *out, struct transit transit, bool with_bandwidth)
{
    put_scaled(out, "Transit Size(MB)", transit.size, 6);
    put_scaled(out, "Transit Time(ms)", transit.time, 6);
    if (with_bandwidth)
        put_real(out, "Bandwidth(GB/s)", transit_bandwidth(transit));
}

/* SDMA stands for the sum of its links, and has no sizes. The vendor's total has no bandwidths. */
static void put_transport(struct buf *out, const struct analyzed_operator *op, enum transport transport,
                          bool total)
{
    size_t mark = put_open(out, transport_names[transport]);
    put_transit(out, transport == VIA_SDMA ? all_sdma(op) : op->transports[transport], !total);
    if (!total)
        put_real(out, "Large Packet Ratio", transport == VIA_SDMA ? 0 : op->large_ratios[transport]);
    size_t sizes = put_open(out, "Size Distribution");
    vec_each (packet, &op->packets) {
        if (map_ints(&op->packets, packet)[0] != transport || transport == VIA_SDMA)
            continue;
        int64_t size = map_ints(&op->packets, packet)[1];
        buf_text(out, ",\"");
        buf_scaled(out, size, 6);
        buf_printf(out, "%s\":[%lld,", size % 1000000 ? "" : ".0", (long long)packet->count);
        buf_scaled(out, packet->time, 6);
        buf_char(out, ']');
    }
    put_close(out, sizes);
    put_close(out, mark);
}

static void put_communication(struct buf *out, const struct analyzed_operator *op, bool total)
{
    static const char *const keys[TIME_COUNT] = {"Elapse Time(ms)", "Transit Time(ms)", "Wait Time(ms)",
                                                 "Synchronization Time(ms)", "Idle Time(ms)"};
    size_t mark = put_open(out, "Communication Time Info");
    if (!total)
        put_scaled(out, "Start Timestamp(us)", op->start, 3);
    for (size_t i = 0; i < TIME_COUNT; i++)
        put_scaled(out, keys[i], op->times[i], 6);
    put_share(out, "Wait Time Ratio", op->times[WAIT], op->times[TRANSIT]);
    put_share(out, "Synchronization Time Ratio", op->times[SYNCHRONIZATION], op->times[TRANSIT]);
    put_close(out, mark);
    mark = put_open(out, "Communication Bandwidth Info");
    for (enum transport transport = 0; transport < VIA_LOCAL; transport++)
        put_transport(out, op, transport, total);
    put_close(out, mark);
}

/* A pair of ranks is one key. Where it used several transports, it has their sum under the one that carried
 * most. */
static void put_matrix(struct buf *out, const struct analyzed_operator *op, bool total)
{
    MAP(struct link_transit) pairs = {0};
    (void)total;
    vec_each (link, &op->links) {
        struct link_transit *pair = map_at(&pairs, KEY(link->src, link->dst));
        *pair = (struct link_transit){
            link->src,
            link->dst,
            link->transit.size >= pair->transit.size ? link->transport : pair->transport,
            {0, pair->transit.size + link->transit.size, pair->transit.time + link->transit.time}};
    }
    vec_each (pair, &pairs) {
        char *key = xprintf("%lld-%lld", (long long)pair->src, (long long)pair->dst);
        size_t mark = put_open(out, key);
        put_text(out, "Transport Type", transport_names[pair->transport]);
        put_transit(out, pair->transit, true);
        put_close(out, mark);
        free(key);
    }
    map_free(&pairs);
}

/* An operator that comes again in a later iteration needs another key, and gets #2 after its name. */
static void put_operators(struct buf *out, const struct analyzed_rank *rank, const struct intern *names,
                          operator_writer *write)
{
    MAP(int64_t) seen = {0};
    vec_each (op, &rank->operators) {
        long long count = ++*map_at(&seen, KEY(op->name, op->group));
        char *key = count > 1 ? xprintf("%s#%lld@%s", name_text(names, op->name).p, count,
                                        name_text(names, op->group).p)
                              : xprintf("%s@%s", name_text(names, op->name).p, name_text(names, op->group).p);
        put_any_key(out, str_of(key));
        size_t mark = out->n;
        write(out, op, false);
        put_close(out, mark);
        free(key);
    }
    size_t mark = put_open(out, "Total HCCL Operators");
    write(out, &rank->total, true);
    put_close(out, mark);
    put_close(out, 0);
    map_free(&seen);
}

void communication_json(const struct analyzed_rank *rank, const struct intern *names, struct buf *out)
{
    put_operators(out, rank, names, put_communication);
}

void matrix_json(const struct analyzed_rank *rank, const struct intern *names, struct buf *out)
{
    put_operators(out, rank, names, put_matrix);
}
