/* msprof's step tables, for each device: step_trace.db, trace.db and step_trace.csv. */
#include <inttypes.h>
#include <math.h>

#include "base/message.h"
#include "write/database_out.h"
#include "write/export.h"

/* Something that took time in one run of a model. Times are ticks, or NONE. */
struct stretch {
    int64_t model, index, start, end;
};

struct iteration_row {
    struct stretch run;
    int64_t iter_id, fp_start, bp_end, time, fp_bp_time, grad_refresh_bound, data_aug_bound;
};

struct reduce_row {
    struct stretch reduce;
    int64_t iteration_end;
};

typedef VEC(struct stretch) stretch_vec;

struct device {
    int64_t rank, device;
    double tick_mhz; /* 0 when not known */
    VEC(struct iteration_row) iterations;
    VEC(struct reduce_row) reduces;
    stretch_vec user_steps, fetches;
};

typedef MAP(struct device) device_map;

/* An id past 2^53 comes as a string. One past 2^63 keeps its bits, as SQLite has no unsigned type. */
static int64_t value_of(struct record *r, const char *field)
{
    const struct json_value *value = record_field(r, field);
    uint64_t id;
    if (value->type == JSON_STRING && parse_unsigned(value->text, &id))
        return (int64_t)id;
    return record_int_named(r, field);
}

static struct stretch stretch_of(struct record *r, const char *start, const char *end)
{
    return (struct stretch){.model = value_of(r, "model_id"),
                            .index = value_of(r, "index_id"),
                            .start = value_of(r, start),
                            .end = value_of(r, end)};
}

/* The device of the record's rank; NULL for a faulty record. Until a record gives its number, that is the
 * rank's. */
static struct device *device_of(struct export *e, struct record *r)
{
    int64_t rank = record_rank(r), number = record_int(r, F_device);
    double tick_mhz = record_real(r, "tick_mhz");
    if (record_check(r))
        return NULL;

    device_map *devices = export_state(e, sizeof *devices);
    struct device *d = map_find(devices, KEY(rank));
    if (!d) {
        d = map_at(devices, KEY(rank));
        *d = (struct device){.rank = rank, .device = rank};
    }

    if (number != NONE)
        d->device = number;
    if (tick_mhz > 0)
        d->tick_mhz = tick_mhz;
    return d;
}

static void take_iteration(struct export *e, struct record *r)
{
    struct iteration_row row = {.run = stretch_of(r, "step_start", "step_end"),
                                .iter_id = value_of(r, "iter_id"),
                                .fp_start = value_of(r, "fp_start"),
                                .bp_end = value_of(r, "bp_end"),
                                .time = value_of(r, "iteration_time"),
                                .fp_bp_time = value_of(r, "fp_bp_time"),
                                .grad_refresh_bound = value_of(r, "grad_refresh_bound"),
                                .data_aug_bound = value_of(r, "data_aug_bound")};
    struct device *d = device_of(e, r);
    if (d)
        vec_push(&d->iterations, row);
}

static void take_reduce(struct export *e, struct record *r)
{
    struct reduce_row row = {.reduce = stretch_of(r, "start", "end"),
                             .iteration_end = value_of(r, "iteration_end")};
    struct device *d = device_of(e, r);
    if (d)
        vec_push(&d->reduces, row);
}

static void take_user_step(struct export *e, struct record *r)
{
    struct stretch step = stretch_of(r, "step_start", "step_end");
    struct device *d = device_of(e, r);
    if (d)
        vec_push(&d->user_steps, step);
}

static void take_fetch(struct export *e, struct record *r)
{
    struct stretch fetch = stretch_of(r, "start_time", "end_time");
    struct device *d = device_of(e, r);
    if (d)
        vec_push(&d->fetches, fetch);
}

static int take(struct export *e, struct record *r)
{
    if (record_is(r, "iteration"))
        take_iteration(e, r);
    else if (record_is(r, "all_reduce"))
        take_reduce(e, r);
    else if (record_is(r, "step_time"))
        take_user_step(e, r);
    else if (record_is(r, "getnext"))
        take_fetch(e, r);
    else if (record_is(r, "source") && str_starts(record_field(r, "format")->text, "marks"))
        device_of(e, r); /* it gets its tables even if they stay empty */
    return record_check(r);
}

#define INSERT(db, statement, ...) database_insert_ints(db, statement, (const int64_t[]){__VA_ARGS__})

static void fill_step_trace(struct database_out *db, const struct device *d)
{
    const char *columns =
        "index_id INTEGER, model_id INTEGER, step_start NUMERIC, step_end NUMERIC, iter_id INTEGER";
    sqlite3_stmt *iterations = database_table(db, "step_trace_data", columns, 5);
    sqlite3_stmt *steps = database_table(db, "StepTime", columns, 5);

    vec_each (row, &d->iterations)
        INSERT(db, iterations, row->run.index, row->run.model, row->run.start, row->run.end, row->iter_id);
    vec_each (step, &d->user_steps)
        INSERT(db, steps, step->index, step->model, step->start, step->end, step->index);
}

/* The vendor's training_trace has no nulls. */
static int64_t or_zero(int64_t value)
{
    return value == NONE ? 0 : value;
}

static void fill_training_trace(struct database_out *db, const struct device *d)
{
    sqlite3_stmt *insert =
        database_table(db, "training_trace",
                       "device_id INTEGER, model_id INTEGER, iteration_id INTEGER, FP_start NUMERIC, "
                       "BP_end NUMERIC, iteration_end NUMERIC, iteration_time NUMERIC, fp_bp_time NUMERIC, "
                       "grad_refresh_bound NUMERIC, data_aug_bound NUMERIC",
                       10);

    vec_each (row, &d->iterations)
        INSERT(db, insert, d->device, or_zero(row->run.model), or_zero(row->run.index),
               or_zero(row->fp_start), or_zero(row->bp_end), or_zero(row->run.end), or_zero(row->time),
               or_zero(row->fp_bp_time), or_zero(row->grad_refresh_bound), or_zero(row->data_aug_bound));
    vec_each (step, &d->user_steps)
        INSERT(db, insert, d->device, step->model, step->index, 0, 0, step->end, step->end - step->start, 0,
               0, 0);
}

static void fill_trace(struct database_out *db, const struct device *d)
{
    fill_training_trace(db, d);

    sqlite3_stmt *reduces = database_table(db, "all_reduce",
                                           "device_id INTEGER, model_id INTEGER, index_id INTEGER, "
                                           "iteration_end NUMERIC, start NUMERIC, \"end\" NUMERIC",
                                           6);
    vec_each (row, &d->reduces)
        INSERT(db, reduces, d->device, row->reduce.model, row->reduce.index, row->iteration_end,
               row->reduce.start, row->reduce.end);

    sqlite3_stmt *fetches = database_table(
        db, "get_next", "model_id INTEGER, index_id INTEGER, start_time NUMERIC, end_time NUMERIC", 4);
    vec_each (fetch, &d->fetches)
        INSERT(db, fetches, fetch->model, fetch->index, fetch->start, fetch->end);
}

static int write_database(const char *folder, const char *name, const struct device *d,
                          void (*fill)(struct database_out *, const struct device *))
{
    struct database_out db;
    char *path = xprintf("%s/%s", folder, name);
    int status = database_create(&db, path);
    xfree(path);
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

static void put_iteration(struct buf *out, const struct device *d, const struct iteration_row *row)
{
    buf_printf(out, "%" PRId64 ",%" PRId64, d->device, row->run.index);
    put_microseconds(out, d, row->fp_start);
    put_microseconds(out, d, row->bp_end);
    put_microseconds(out, d, row->run.end);
    put_microseconds(out, d, row->time);
    put_microseconds(out, d, row->fp_bp_time);
    put_microseconds(out, d, row->grad_refresh_bound);
    put_microseconds(out, d, row->data_aug_bound);
    buf_printf(out, ",%" PRIu64, (uint64_t)row->run.model);
}

/* Two columns for each of an iteration's all-reduces, filled up to `most` of them. `reduces` may be NULL. */
static void put_reduces(struct buf *out, const struct device *d, const stretch_vec *reduces, size_t most)
{
    size_t count = reduces ? reduces->n : 0;
    for (size_t i = 0; i < count; i++) {
        const struct stretch *reduce = &reduces->v[i];
        put_microseconds(out, d, reduce->start);
        put_microseconds(out, d, reduce->end == NONE ? NONE : reduce->end - reduce->start);
    }
    buf_repeat(out, ",N/A,N/A", most - count);
}

static void fill_csv(struct buf *out, const struct device *d)
{
    MAP(stretch_vec) reduces = {0}; /* by model and index */
    size_t most = 0;
    vec_each (row, &d->reduces) {
        stretch_vec *own = map_at(&reduces, KEY(row->reduce.model, row->reduce.index));
        vec_push(own, row->reduce);
        most = MAX(most, own->n);
    }

    buf_text(out, "Device_id,Iteration ID,FP Start(us),BP End(us),Iteration End(us),Iteration Time(us),"
                  "FP to BP Time(us),Iteration Refresh(us),Data Aug Bound(us),Model ID");
    buf_repeat(out, ",Reduce Start(us),Reduce Duration(us)", most);
    buf_char(out, '\n');

    vec_each (row, &d->iterations) {
        put_iteration(out, d, row);
        put_reduces(out, d, map_find(&reduces, KEY(row->run.model, row->run.index)), most);
        buf_char(out, '\n');
    }

    vec_each (own, &reduces)
        vec_free(own);
    map_free(&reduces);
}

static int write_csv(const char *folder, const struct device *d)
{
    if (d->tick_mhz == 0) {
        say("rank %" PRId64
            ": no step_trace.csv, because the tick rate is not known; give it with --tick-mhz",
            d->rank);
        return 0;
    }

    struct outfile file;
    if (export_open(&file, folder, "step_trace.csv"))
        return -1;
    fill_csv(&file.buf, d);
    return outfile_close(&file);
}

static int write_device(const char *folder, const struct device *d)
{
    if (make_folder(folder) || write_database(folder, "step_trace.db", d, fill_step_trace) ||
        write_database(folder, "trace.db", d, fill_trace))
        return -1;
    return write_csv(folder, d);
}

/* Whether two ranks have one device number, as those of several hosts do. */
static bool numbers_repeat(const device_map *devices)
{
    struct intern numbers = {0};
    vec_each (d, devices)
        intern_add(&numbers, KEY(d->device));

    bool repeat = numbers.items.n < devices->n;
    intern_free(&numbers);
    return repeat;
}

static int finish(struct export *e)
{
    const device_map *devices = e->state;
    if (!devices)
        return 0;

    bool by_rank = numbers_repeat(devices);
    vec_each (d, devices) {
        char *folder;
        if (by_rank)
            folder = xprintf("%s/rank_%" PRId64 "/device_%" PRId64, e->path, d->rank, d->device);
        else
            folder = xprintf("%s/device_%" PRId64, e->path, d->device);

        int status = write_device(folder, d);
        xfree(folder);
        if (status)
            return -1;
    }
    return 1;
}

const struct exporter msprof_steps_exporter = {
    .name = "msprof-steps", .take = take, .finish = finish, .needs = "step tables", .output = OUTPUT_FOLDER};
