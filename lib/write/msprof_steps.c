/* msprof's step tables, for each device: step_trace.db, trace.db and step_trace.csv. */
#include <inttypes.h>
#include <math.h>

#include "base/message.h"
#include "write/database_out.h"
#include "write/export.h"

enum row_type { ITERATION, ALL_REDUCE, STEP_TIME, GET_NEXT, ROW_TYPES };
enum {
    MODEL,
    INDEX,
    START,
    END,
    ITER_ID,
    FP_START,
    BP_END,
    TIME,
    FP_BP,
    REFRESH,
    DATA,
    MOST_VALUES,
    ITERATION_END = ITER_ID
};

static const char *const types[ROW_TYPES] = {"iteration", "all_reduce", "step_time", "getnext"};
static const char *const fields[ROW_TYPES][MOST_VALUES] = {
    {"model_id", "index_id", "step_start", "step_end", "iter_id", "fp_start", "bp_end", "iteration_time",
     "fp_bp_time", "grad_refresh_bound", "data_aug_bound"},
    {"model_id", "index_id", "start", "end", "iteration_end"},
    {"model_id", "index_id", "step_start", "step_end"},
    {"model_id", "index_id", "start_time", "end_time"},
};

struct row {
    int64_t v[MOST_VALUES];
};

struct device {
    int64_t rank, device;
    double tick_mhz;
    bool has_marks;
    VEC(struct row) rows[ROW_TYPES];
};

typedef MAP(struct device) device_map;

static int64_t value_of(struct record *r, const char *field)
{
    const struct json_value *value = record_field(r, field);
    uint64_t id;
    return value->type == JSON_STRING && parse_unsigned(value->text, &id) ? (int64_t)id
                                                                          : record_int_named(r, field);
}

static int take(struct export *e, struct record *r)
{
    device_map *devices = e->state ? e->state : (e->state = xcalloc(1, sizeof *devices));
    int type = str_choose(record_get(r, F_type)->text, types, ROW_TYPES);
    bool marks_source = record_is(r, "source") && str_starts(record_field(r, "format")->text, "marks");
    if (type < 0 && !marks_source)
        return 0;
    int64_t rank = record_rank(r), number = record_int(r, F_device);
    double tick_mhz = record_real(r, "tick_mhz");
    struct row row = {0};
    for (size_t i = 0; type >= 0 && i < MOST_VALUES && fields[type][i]; i++)
        row.v[i] = value_of(r, fields[type][i]);
    if (record_check(r))
        return -1;
    struct device *d = map_at(devices, KEY(rank));
    d->device = number != NONE ? number : d->has_marks ? d->device : rank;
    d->rank = rank;
    d->has_marks = true;
    d->tick_mhz = tick_mhz > 0 ? tick_mhz : d->tick_mhz;
    if (type >= 0)
        vec_push(&d->rows[type], row);
    return 0;
}

#define INSERT(db, statement, ...) database_insert_ints(db, statement, (const int64_t[]){__VA_ARGS__})

static void fill_step_trace(struct database_out *db, const struct device *d)
{
    const char *columns =
        "index_id INTEGER, model_id INTEGER, step_start NUMERIC, step_end NUMERIC, iter_id INTEGER";
    sqlite3_stmt *iterations = database_table(db, "step_trace_data", columns, 5),
                 *steps = database_table(db, "StepTime", columns, 5);
    vec_each (row, &d->rows[ITERATION])
        INSERT(db, iterations, row->v[INDEX], row->v[MODEL], row->v[START], row->v[END], row->v[ITER_ID]);
    vec_each (row, &d->rows[STEP_TIME])
        INSERT(db, steps, row->v[INDEX], row->v[MODEL], row->v[START], row->v[END], row->v[INDEX]);
}

static void fill_trace(struct database_out *db, const struct device *d)
{
    sqlite3_stmt *training =
        database_table(db, "training_trace",
                       "device_id INTEGER, model_id INTEGER, iteration_id INTEGER, FP_start NUMERIC, BP_end "
                       "NUMERIC, iteration_end NUMERIC, iteration_time NUMERIC, fp_bp_time NUMERIC, "
                       "grad_refresh_bound NUMERIC, data_aug_bound NUMERIC",
                       10);
    sqlite3_stmt *reduce = database_table(db, "all_reduce",
                                          "device_id INTEGER, model_id INTEGER, index_id INTEGER, "
                                          "iteration_end NUMERIC, start NUMERIC, \"end\" NUMERIC",
                                          6);
    sqlite3_stmt *fetch = database_table(
        db, "get_next", "model_id INTEGER, index_id INTEGER, start_time NUMERIC, end_time NUMERIC", 4);
    vec_each (row, &d->rows[ITERATION]) {
        int64_t v[MOST_VALUES];
        for (size_t i = 0; i < MOST_VALUES; i++)
            v[i] = row->v[i] == NONE ? 0 : row->v[i];
        INSERT(db, training, d->device, v[MODEL], v[INDEX], v[FP_START], v[BP_END], v[END], v[TIME], v[FP_BP],
               v[REFRESH], v[DATA]);
    }
    vec_each (row, &d->rows[STEP_TIME])
        INSERT(db, training, d->device, row->v[MODEL], row->v[INDEX], 0, 0, row->v[END],
               row->v[END] - row->v[START], 0, 0, 0);
    vec_each (row, &d->rows[ALL_REDUCE])
        INSERT(db, reduce, d->device, row->v[MODEL], row->v[INDEX], row->v[ITERATION_END], row->v[START],
               row->v[END]);
    vec_each (row, &d->rows[GET_NEXT])
        INSERT(db, fetch, row->v[MODEL], row->v[INDEX], row->v[START], row->v[END]);
}

static int write_database(const char *folder, const char *name, const struct device *d,
                          void (*fill)(struct database_out *, const struct device *))
{
    struct database_out db;
    char *path = xprintf("%s/%s", folder, name);
    int status = database_create(&db, path);
    free(path);
    if (status)
        return -1;
    fill(&db, d);
    return database_finish(&db);
}

static void put_microseconds(struct buf *out, const struct device *d, int64_t ticks)
{
    buf_char(out, ',');
    if (ticks == NONE)
        buf_text(out, "N/A");
    else
        buf_scaled(out, llroundl((long double)ticks * 1000 / d->tick_mhz), 3);
}

/* Each all-reduce of an iteration adds two columns to its row. */
static void fill_csv(struct buf *out, const struct device *d)
{
    static const int times[] = {FP_START, BP_END, END, TIME, FP_BP, REFRESH, DATA};
    MAP(id_vec) reduces = {0};
    size_t most = 0;
    vec_each (row, &d->rows[ALL_REDUCE]) {
        id_vec *own = map_at(&reduces, KEY(row->v[MODEL], row->v[INDEX]));
        vec_push(own, (uint32_t)(row - d->rows[ALL_REDUCE].v));
        most = MOST(most, own->n);
    }
    buf_text(out, "Device_id,Iteration ID,FP Start(us),BP End(us),Iteration End(us),Iteration Time(us),FP to "
                  "BP Time(us),Iteration Refresh(us),Data Aug Bound(us),Model ID");
    buf_repeat(out, ",Reduce Start(us),Reduce Duration(us)", most);
    vec_each (row, &d->rows[ITERATION]) {
        const id_vec *own = map_find(&reduces, KEY(row->v[MODEL], row->v[INDEX]));
        buf_printf(out, "\n%" PRId64 ",%" PRId64, d->device, row->v[INDEX]);
        for (size_t i = 0; i < COUNT_OF(times); i++)
            put_microseconds(out, d, row->v[times[i]]);
        buf_printf(out, ",%" PRIu64, (uint64_t)row->v[MODEL]);
        for (size_t i = 0; i < most; i++) {
            const int64_t *reduce = own && i < own->n ? d->rows[ALL_REDUCE].v[own->v[i]].v : NULL;
            put_microseconds(out, d, reduce ? reduce[START] : NONE);
            put_microseconds(out, d, reduce && reduce[END] != NONE ? reduce[END] - reduce[START] : NONE);
        }
    }
    buf_char(out, '\n');
    vec_each (own, &reduces)
        vec_free(own);
    map_free(&reduces);
}

static int write_csv(const char *folder, const struct device *d)
{
    struct outfile file;
    if (!(d->tick_mhz > 0)) {
        say("rank %" PRId64
            ": no step_trace.csv, because the tick rate is not known; give it with --tick-mhz",
            d->rank);
        return 0;
    }
    char *path = xprintf("%s/step_trace.csv", folder);
    int status = outfile_open(&file, path);
    free(path);
    if (!status)
        fill_csv(&file.buf, d);
    return status ? -1 : outfile_close(&file);
}

/* Ranks of several hosts can have the same device number; then each gets a folder of its own. */
static int finish(struct export *e)
{
    device_map *devices = e->state;
    MAP(bool) numbers = {0};
    int status = 0;
    if (!devices || !devices->n)
        return 0;
    vec_each (d, devices)
        *map_at(&numbers, KEY(d->device)) = true;
    for (const struct device *d = devices->v; d < devices->v + devices->n && !status; d++) {
        char *folder = numbers.n < devices->n
                           ? xprintf("%s/rank_%" PRId64 "/device_%" PRId64, e->path, d->rank, d->device)
                           : xprintf("%s/device_%" PRId64, e->path, d->device);
        status = make_folder(folder) || write_database(folder, "step_trace.db", d, fill_step_trace) ||
                 write_database(folder, "trace.db", d, fill_trace) || write_csv(folder, d);
        free(folder);
    }
    map_free(&numbers);
    return status ? -1 : 1;
}

const struct exporter msprof_steps_exporter = {"msprof-steps", take,          finish,
                                               NULL,           "step tables", OUTPUT_FOLDER};
