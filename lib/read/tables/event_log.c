/* An event log, with the column names of process mining: an `event` record for each row. */
#include "base/date.h"
#include "base/message.h"
#include "record/put.h"
#include "write/columns.h"

enum { CASE, NAME, START, END, COLUMN_COUNT };
static const char *const names[COLUMN_COUNT] = {"case:concept:name|case|caseid", "concept:name|activity",
                                                "timestamp:start|time:timestamp", "timestamp:end"};

/* The rows wait for the epoch, which the earliest of them sets. Each is its text around the place for `ts`.
 */
struct held_event {
    int64_t ts;
    size_t split, end;
};

struct log {
    struct table table;
    int columns[COLUMN_COUNT + 1];
    struct own_columns own;
    struct buf text;
    VEC(struct held_event) events;
    int64_t earliest;
};

static int time_at(struct table *t, int column, int64_t *time)
{
    struct str number = table_number(t, column);
    *time = number.n ? parse_scaled(number, 9) : parse_date(table_cell(t, column));
    return *time == NONE ? table_refuse(t, column, "seconds, or a date such as 2024-02-29T12:30:05") : 0;
}

static int add_event(struct log *log, const struct profile *p)
{
    struct table *t = &log->table;
    const int *columns = log->columns;
    int end_column = columns[END] >= 0 ? columns[END] : columns[START];
    int64_t start, end;
    if (!table_cell(t, columns[CASE]).n || !table_cell(t, columns[START]).n || !table_cell(t, end_column).n) {
        warning(1, "%s: skipped a row with no case or no time", p->in.name);
        return 0;
    }
    if (time_at(t, columns[START], &start) || time_at(t, end_column, &end))
        return -1;
    if (end < start)
        return table_refuse(t, end_column, "no earlier than the start");
    if (columns_begin(&log->text, "event", p, t, &log->own))
        return -1;
    put_str(&log->text, "case", table_cell(t, columns[CASE]));
    put_str(&log->text, "name", table_cell(t, columns[NAME]));
    size_t split = log->text.n;
    put_int(&log->text, "dur", end - start);
    columns_end(&log->text, t, &log->own);
    vec_push(&log->events, (struct held_event){start, split, log->text.n});
    log->earliest = log->earliest == NONE ? start : LEAST(log->earliest, start);
    return 0;
}

static int read_log(struct reading *run, struct profile *p)
{
    struct log log = {.columns[COLUMN_COUNT] = -2, .earliest = NONE};
    int status = table_open(&log.table, &p->in);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        log.columns[i] = table_column(&log.table, names[i]);
    log.own = columns_of(&log.table, log.columns, (const char *const[]){"case", "name", "ts", "dur", NULL});
    while (!status && (status = table_next(&log.table)) > 0)
        status = add_event(&log, p);
    put_source(run, p,
               (struct source){.earliest = log.earliest, .truncated = status || input_was_cut(&p->in)});
    for (size_t i = 0, from = 0; i < log.events.n && (run->keep & KEEP_EVENTS);
         from = log.events.v[i++].end) {
        const struct held_event *event = &log.events.v[i];
        buf_add(run->out, str_between(log.text.p + from, log.text.p + event->split));
        put_int(run->out, "ts", event->ts - run->epoch);
        buf_add(run->out, str_between(log.text.p + event->split, log.text.p + event->end));
    }
    columns_free(&log.own);
    buf_free(&log.text);
    vec_free(&log.events);
    table_close(&log.table);
    return report_table_end(run, p, status);
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    return table_detect(&p->in, (const char *const[]){names[CASE], names[NAME], names[START], NULL});
}

const struct format event_log_format = {"event-log", HOLDS_TABLE, detect, NULL, read_log};
