/* msprof's communication_analyzer.db. */
#include "write/database_out.h"
#include "write/msprof_comm.h"

/* A row that is filled from left to right. */
struct row {
    sqlite3_stmt *insert;
    int column;
};

static void add_text(struct row *row, const char *text)
{
    sqlite3_bind_text(row->insert, ++row->column, text, -1, SQLITE_TRANSIENT);
}

static void add_number(struct row *row, double number)
{
    sqlite3_bind_double(row->insert, ++row->column, number);
}

/* Nanoseconds as ms, or bytes as MB. */
static void add_millions(struct row *row, int64_t value)
{
    add_number(row, (double)value / 1e6);
}

static void add_transit(struct row *row, struct transit transit)
{
    add_millions(row, transit.size);
    add_millions(row, transit.time);
    add_number(row, transit_bandwidth(transit));
}

static struct row begin_row(sqlite3_stmt *insert, const struct analyzed_operator *op)
{
    struct row row = {.insert = insert};
    add_text(&row, op->name.p);
    add_text(&row, op->group.p);
    return row;
}

static void fill_times(struct database_out *db, const struct analyzed_rank *rank)
{
    sqlite3_stmt *insert = database_table(
        db, "CommAnalyzerTime",
        "hccl_op_name TEXT, group_name TEXT, start_timestamp NUMERIC, elapse_time NUMERIC, "
        "transit_time NUMERIC, wait_time NUMERIC, synchronization_time NUMERIC, idle_time NUMERIC",
        8);

    vec_each (op, &rank->operators) {
        if (!op->timed)
            continue;

        struct row row = begin_row(insert, op);
        add_number(&row, (double)((long double)op->start / 1000));
        add_millions(&row, op->elapse);
        add_millions(&row, op->transit);
        add_millions(&row, op->wait);
        add_millions(&row, op->synchronization);
        add_millions(&row, op->idle);
        database_insert(db, insert);
    }
}

static void insert_bandwidth(struct database_out *db, struct row row, struct transit transit,
                             double large_ratio, const struct packets *packets)
{
    add_text(&row, msprof_transport_names[packets->transport]);
    add_transit(&row, transit);
    add_number(&row, large_ratio);
    add_millions(&row, packets->size);
    add_number(&row, (double)packets->count);
    add_millions(&row, packets->time);
    database_insert(db, row.insert);
}

/* A row for each size of transfer, and one without a size for the sum of the SDMA links. */
static void fill_bandwidths(struct database_out *db, const struct analyzed_rank *rank)
{
    static const struct packets no_size = {.transport = MSPROF_SDMA};
    sqlite3_stmt *insert =
        database_table(db, "CommAnalyzerBandwidth",
                       "hccl_op_name TEXT, group_name TEXT, transport_type TEXT, transit_size NUMERIC, "
                       "transit_time NUMERIC, bandwidth NUMERIC, large_packet_ratio NUMERIC, "
                       "package_size NUMERIC, count NUMERIC, total_duration NUMERIC",
                       10);

    vec_each (op, &rank->operators) {
        vec_each (packets, &op->packets)
            insert_bandwidth(db, begin_row(insert, op), op->transports[packets->transport],
                             op->large_ratios[packets->transport], packets);
        if (all_sdma(op).count)
            insert_bandwidth(db, begin_row(insert, op), all_sdma(op), 0, &no_size);
    }
}

static void add_rank(struct row *row, int64_t rank)
{
    char digits[NUMBER_SIZE];
    *format_int(digits, rank) = '\0';
    add_text(row, digits);
}

static void fill_matrix(struct database_out *db, const struct analyzed_rank *rank)
{
    sqlite3_stmt *insert =
        database_table(db, "CommAnalyzerMatrix",
                       "hccl_op_name TEXT, group_name TEXT, src_rank TEXT, dst_rank TEXT, "
                       "transport_type TEXT, transit_size NUMERIC, transit_time NUMERIC, bandwidth NUMERIC",
                       8);

    vec_each (op, &rank->operators) {
        vec_each (link, &op->links) {
            struct row row = begin_row(insert, op);
            add_rank(&row, link->src);
            add_rank(&row, link->dst);
            add_text(&row, msprof_transport_names[link->transport]);
            add_transit(&row, link->transit);
            database_insert(db, insert);
        }
    }
}

int communication_database(const struct analyzed_rank *rank, const char *path)
{
    struct database_out db;
    if (database_create(&db, path))
        return -1;

    if (rank->total.timed) {
        fill_times(&db, rank);
        fill_bandwidths(&db, rank);
    }
    if (rank->total.links.n)
        fill_matrix(&db, rank);
    return database_finish(&db);
}
