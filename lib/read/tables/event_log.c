/* An event log, as process mining has it: an `event` record for each row. */
#include "base/date.h"
#include "base/message.h"
#include "read/tables/columns.h"
#include "read/tables/headings.h"
#include "record/put.h"

#define SECOND INT64_C(1000000000)

enum {
    /* A spreadsheet counts dates in days; these are its first days of 2000 and of 2050. */
    FIRST_SERIAL_DATE = 36526,
    LAST_SERIAL_DATE = 54789,
    /* Seconds since 1970 as a spreadsheet rounds them, such as 1.70929E+09, are no longer than this. */
    ROUNDED_LENGTH = 11,
};

/* The rows wait for the epoch, which the earliest of them sets. Each is held as text, without its `ts`. */
struct held_event {
    int64_t ts;
    size_t ts_at, end; /* indexes in the log's `text` */
};

struct log {
    struct table table;
    int case_column, activity_column, start_column, end_column; /* the last two may be the same */
    struct own_columns own;

    struct buf text;
    VEC(struct held_event) events;
    int64_t earliest, latest;
    bool has_rounded_times;
};

/* Nanoseconds, or NONE. */
static int64_t time_at(struct table *t, int column)
{
    struct str number = table_number(t, column);

    if (number.n)
        return parse_scaled(number, 9);
    return parse_date(table_cell(t, column));
}

/* Beside a timestamp, a column such as `start` may hold something else, such as a place. */
static int column_beside_timestamp(struct table *t, const char *names)
{
    int column = table_column(t, names);
    struct str cell = table_cell(t, column);

    if (cell.n && !is_digit(cell.p[0]) && time_at(t, column) == NONE)
        return NO_COLUMN;
    return column;
}

/* A timestamp is the end beside a start, the start beside an end, and else both. */
static void find_time_columns(struct log *log)
{
    struct table *t = &log->table;
    int moment = table_column(t, LOG_MOMENT);

    if (moment == NO_COLUMN) {
        log->start_column = table_column(t, LOG_START);
        log->end_column = table_column(t, LOG_END);
    } else {
        log->start_column = column_beside_timestamp(t, LOG_START);
        log->end_column = column_beside_timestamp(t, LOG_END);
    }

    if (log->start_column == NO_COLUMN)
        log->start_column = moment;
    if (log->end_column == NO_COLUMN)
        log->end_column = moment;
    if (log->end_column == NO_COLUMN) {
        log->end_column = log->start_column;
        warning(1, "%s: has a start but no column 'timestamp:end' or 'end', so its events have no length",
                t->in->name);
    }
}

/* The table stands at its first row. */
static void find_columns(struct log *log)
{
    log->case_column = table_column(&log->table, LOG_CASE);
    log->activity_column = table_column(&log->table, LOG_ACTIVITY);
    find_time_columns(log);

    log->own = columns_of(&log->table, (const char *const[]){"case", "name", "ts", "dur", NULL});
    columns_leave_out(&log->own, log->case_column);
    columns_leave_out(&log->own, log->activity_column);
    columns_leave_out(&log->own, log->start_column);
    columns_leave_out(&log->own, log->end_column);
}

static int take_time(struct log *log, int column, int64_t *time)
{
    struct str cell = table_cell(&log->table, column);
    if (cell.n <= ROUNDED_LENGTH && str_ends(cell, "E+09"))
        log->has_rounded_times = true;

    *time = time_at(&log->table, column);
    if (*time == NONE)
        return table_refuse(&log->table, column, "seconds, or a date such as 2024-02-29T12:30:05");
    return 0;
}

static int add_event(struct log *log, const struct profile *p)
{
    struct table *t = &log->table;
    struct str case_name = table_cell(t, log->case_column);
    if (!case_name.n || !table_cell(t, log->start_column).n || !table_cell(t, log->end_column).n) {
        warning(1, "%s: skipped a row with no case or no time", p->in.name);
        return 0;
    }

    int64_t start, end;
    if (take_time(log, log->start_column, &start) || take_time(log, log->end_column, &end))
        return -1;
    if (end < start)
        return table_refuse(t, log->end_column, "no earlier than the start");

    if (columns_begin(&log->text, "event", p, t, &log->own))
        return -1;
    put_str(&log->text, "case", case_name);
    put_str(&log->text, "name", table_cell(t, log->activity_column));
    size_t ts_at = log->text.n;
    put_int(&log->text, "dur", end - start);
    columns_end(&log->text, t, &log->own);

    if (!log->events.n || start < log->earliest)
        log->earliest = start;
    if (!log->events.n || end > log->latest)
        log->latest = end;
    vec_push(&log->events, (struct held_event){.ts = start, .ts_at = ts_at, .end = log->text.n});
    return 0;
}

static int add_events(struct log *log, const struct profile *p)
{
    int got = table_next(&log->table);
    if (got > 0)
        find_columns(log);

    for (; got > 0; got = table_next(&log->table))
        if (add_event(log, p))
            return -1;
    return got;
}

static void warn_of_spreadsheet_times(const struct log *log)
{
    const char *file = log->table.in->name;
    const char *column = log->table.columns.v[log->start_column].name;

    if (log->earliest >= FIRST_SERIAL_DATE * SECOND && log->latest < LAST_SERIAL_DATE * SECOND)
        warning(1,
                "%s: the times in the column '%s' could be a spreadsheet's serial dates, which count days, "
                "and were read as seconds; if they are dates, save them as 2024-02-29 12:30:05",
                file, column);
    if (log->has_rounded_times)
        warning(
            1, "%s: times such as 1.70929E+09 were rounded by a spreadsheet; save them with all their digits",
            file);
}

static void put_events(const struct log *log, const struct reading *run)
{
    const char *text = log->text.p;
    size_t start = 0;

    vec_each (event, &log->events) {
        buf_add(run->out, str_between(text + start, text + event->ts_at));
        put_int(run->out, "ts", event->ts - run->epoch);
        buf_add(run->out, str_between(text + event->ts_at, text + event->end));
        start = event->end;
    }
}

static int read_log(struct reading *run, struct profile *p)
{
    struct log log = {.earliest = NONE, .latest = NONE};
    int status = table_open(&log.table, &p->in);
    if (!status)
        status = add_events(&log, p);
    if (log.events.n)
        warn_of_spreadsheet_times(&log);

    put_source(run, p,
               (struct source){.earliest = log.earliest, .truncated = status || input_was_cut(&p->in)});
    if (run->keep & KEEP_EVENTS)
        put_events(&log, run);

    columns_free(&log.own);
    buf_free(&log.text);
    vec_free(&log.events);
    table_close(&log.table);
    return report_table_end(run, p, status);
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    return table_detect(&p->in, (const char *const[]){LOG_CASE, LOG_ACTIVITY, LOG_TIME, NULL});
}

const struct format event_log_format = {
    .name = "event-log", .content = HOLDS_TABLE, .detect = detect, .read = read_log};
