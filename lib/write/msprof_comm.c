#include "write/msprof_comm.h"

#include <math.h>

#include "write/database_out.h"
#include "write/export.h"

struct analysis {
    struct intern names;
    MAP(struct analyzed_rank) ranks;
};

static void add_transit(struct transit *sum, struct transit more)
{
    *sum = (struct transit){sum->count + more.count, sum->size + more.size, sum->time + more.time};
}

struct transit all_sdma(const struct analyzed_operator *op)
{
    struct transit sum = {0};
    for (enum transport t = VIA_HCCS; t < VIA_LOCAL; t++)
        add_transit(&sum, op->transports[t]);
    return sum;
}

double transit_bandwidth(struct transit transit)
{
    return transit.time ? round_to_places((double)transit.size / (double)transit.time, 4) : 0;
}

/* A field in ms or MB, as nanoseconds or bytes. */
static int64_t millionths(struct record *r, const char *field)
{
    int64_t value = parse_scaled(record_field(r, field)->text, 6);
    return value == NONE ? record_refuse(r, str_of(field), record_field(r, field), "a number") : value;
}

static void add_record(struct analyzed_operator *op, struct record *r, enum transport transport)
{
    static const char *const times[TIME_COUNT] = {"elapse_time", "transit_time", "wait_time",
                                                  "synchronization_time", "idle_time"};
    if (record_is(r, "comm_time")) {
        for (size_t i = 0; i < TIME_COUNT; i++)
            op->times[i] += millionths(r, times[i]);
        op->timed = true;
    } else if (record_is(r, "comm_packet")) {
        add_transit(map_at(&op->packets, KEY(transport, millionths(r, "package_size"))),
                    (struct transit){record_int_named(r, "count"), 0, millionths(r, "total_duration")});
    } else if (record_is(r, "comm_bandwidth")) {
        add_transit(&op->transports[transport],
                    (struct transit){1, millionths(r, "transit_size"), millionths(r, "transit_time")});
        op->large_ratios[transport] = fmax(record_real(r, "large_packet_ratio"), 0);
    } else {
        int64_t src = record_int(r, F_src_rank), dst = record_int(r, F_dst_rank);
        struct link_transit *link = map_at(&op->links, KEY(src, dst, transport));
        *link = (struct link_transit){src, dst, transport, link->transit};
        add_transit(&link->transit,
                    (struct transit){1, millionths(r, "transit_size"), millionths(r, "transit_time")});
    }
}

static int take(struct export *e, struct record *r)
{
    static const char *const types[] = {"comm_time", "comm_bandwidth", "comm_packet", "comm_link"};
    if (str_choose(record_get(r, F_type)->text, types, COUNT_OF(types)) < 0)
        return 0;
    struct analysis *a = e->state ? e->state : (e->state = xcalloc(1, sizeof *a));
    int transport = str_choose(record_get(r, F_transport_type)->text, transport_names, TRANSPORT_COUNT);
    uint32_t name = record_name(r, record_get(r, F_op_name), &a->names),
             group = record_name(r, record_get(r, F_group_name), &a->names);
    struct analyzed_rank *rank = map_at(&a->ranks, KEY(record_rank(r)));
    struct analyzed_operator *op = map_at(&rank->operators, KEY(name, group, record_int(r, F_iteration)));
    op->name = name;
    op->group = group;
    if (record_is(r, "comm_time"))
        op->start = MOST(stream_epoch(e->stream, record_rank(r)), 0) + MOST(record_int(r, F_ts), 0);
    add_record(op, r, transport < 0 ? VIA_SDMA : (enum transport)transport);
    add_record(&rank->total, r, transport < 0 ? VIA_SDMA : (enum transport)transport);
    return record_check(r);
}

/* A row is its texts, then its numbers. */
static void insert(struct database_out *db, sqlite3_stmt *statement, const char *const *texts,
                   const double *numbers)
{
    int place = 1;
    while (*texts)
        sqlite3_bind_text(statement, place++, *texts++, -1, SQLITE_TRANSIENT);
    while (place <= sqlite3_bind_parameter_count(statement))
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the statement says how many there are */
        sqlite3_bind_double(statement, place++, *numbers++);
    database_insert(db, statement);
}

#define TEXTS(...) \
    (const char *const[]) \
    { \
        name_text(names, op->name).p, name_text(names, op->group).p, __VA_ARGS__ \
    }
#define TRANSIT_OF(t) (double)(t).size / 1e6, (double)(t).time / 1e6, transit_bandwidth(t)

static void fill_communication(struct database_out *db, const struct analyzed_rank *rank,
                               const struct intern *names)
{
    sqlite3_stmt *time = database_table(
        db, "CommAnalyzerTime",
        "hccl_op_name TEXT, group_name TEXT, start_timestamp NUMERIC, elapse_time NUMERIC, transit_time "
        "NUMERIC, wait_time NUMERIC, synchronization_time NUMERIC, idle_time NUMERIC",
        8);
    sqlite3_stmt *bandwidth =
        database_table(db, "CommAnalyzerBandwidth",
                       "hccl_op_name TEXT, group_name TEXT, transport_type TEXT, transit_size NUMERIC, "
                       "transit_time NUMERIC, bandwidth NUMERIC, large_packet_ratio NUMERIC, package_size "
                       "NUMERIC, count NUMERIC, total_duration NUMERIC",
                       10);
    vec_each (op, &rank->operators) {
        double times[1 + TIME_COUNT] = {(double)((long double)op->start / 1000)};
        for (size_t i = 0; i < TIME_COUNT; i++)
            times[1 + i] = (double)op->times[i] / 1e6;
        if (op->timed)
            insert(db, time, TEXTS(NULL), times);
        vec_each (packet, &op->packets) {
            const int64_t *key = map_ints(&op->packets, packet);
            insert(db, bandwidth, TEXTS(transport_names[key[0]], NULL),
                   (const double[]){TRANSIT_OF(op->transports[key[0]]), op->large_ratios[key[0]],
                                    (double)key[1] / 1e6, (double)packet->count, (double)packet->time / 1e6});
        }
        if (all_sdma(op).count)
            insert(db, bandwidth, TEXTS("SDMA", NULL),
                   (const double[]){TRANSIT_OF(all_sdma(op)), 0, 0, 0, 0});
    }
}

static void fill_matrix(struct database_out *db, const struct analyzed_rank *rank, const struct intern *names)
{
    sqlite3_stmt *matrix =
        database_table(db, "CommAnalyzerMatrix",
                       "hccl_op_name TEXT, group_name TEXT, src_rank TEXT, dst_rank TEXT, transport_type "
                       "TEXT, transit_size NUMERIC, transit_time NUMERIC, bandwidth NUMERIC",
                       8);
    vec_each (op, &rank->operators) {
        vec_each (link, &op->links) {
            char src[NUMBER_SIZE], dst[NUMBER_SIZE];
            *format_int(src, link->src) = *format_int(dst, link->dst) = 0;
            insert(db, matrix, TEXTS(src, dst, transport_names[link->transport], NULL),
                   (const double[]){TRANSIT_OF(link->transit)});
        }
    }
}

static int write_json(const char *folder, const char *name, const struct analyzed_rank *rank,
                      const struct intern *names,
                      void (*fill)(const struct analyzed_rank *, const struct intern *, struct buf *))
{
    struct outfile file;
    struct buf text = {0};
    char *path = xprintf("%s/%s", folder, name);
    int status = outfile_open(&file, path);
    free(path);
    if (status)
        return -1;
    fill(rank, names, &text);
    put_line(&file.buf, buf_str(&text));
    buf_free(&text);
    return outfile_close(&file);
}

static int write_rank(const char *folder, const struct analyzed_rank *rank, const struct intern *names)
{
    struct database_out db;
    bool timed = rank->total.timed, linked = rank->total.links.n > 0;
    char *path = xprintf("%s/communication_analyzer.db", folder);
    bool failed = make_folder(folder) || database_create(&db, path);
    free(path);
    if (failed)
        return -1;
    if (timed)
        fill_communication(&db, rank, names);
    if (linked)
        fill_matrix(&db, rank, names);
    return database_finish(&db) ||
                   (timed && write_json(folder, "communication.json", rank, names, communication_json)) ||
                   (linked && write_json(folder, "communication_matrix.json", rank, names, matrix_json))
               ? -1
               : 0;
}

/* The vendor's tables have no column for the rank, so several ranks get a folder each. */
static int finish(struct export *e)
{
    const struct analysis *a = e->state;
    int status = 0;
    for (size_t i = 0; a && i < a->ranks.n && !status; i++) {
        char *folder = a->ranks.n > 1 ? xprintf("%s/rank_%lld", e->path,
                                                (long long)map_ints(&a->ranks, &a->ranks.v[i])[0])
                                      : xstrdup(e->path);
        status = write_rank(folder, &a->ranks.v[i], &a->names);
        free(folder);
    }
    return status ? -1 : a != NULL;
}

const struct exporter msprof_comm_exporter = {
    "msprof-comm", take, finish, NULL, "results of comm-bw or comm-matrix", OUTPUT_FOLDER};
