/* Step marks in a table. */
#include "base/message.h"
#include "read/format.h"
#include "read/tables/headings.h"
#include "read/tables/table.h"
#include "record/mark.h"

/* All but the tag and the time may be NO_COLUMN. */
struct mark_columns {
    int model, index, stream, tag, time, rank, device;
};

static struct mark_columns find_columns(const struct table *table, const struct profile *p)
{
    return (struct mark_columns){
        .model = table_column(table, "modelid"),
        .index = table_column(table, "indexid"),
        .stream = table_column(table, "streamid"),
        .tag = table_column(table, MARK_TAG),
        .time = table_column(table, MARK_TIME),
        .rank = p->rank_is_forced ? NO_COLUMN : table_column(table, "rank|rankid"),
        .device = table_column(table, "device|deviceid"),
    };
}

/* "5.0" is 5, but 1.16241E+12 is what a spreadsheet leaves of a time. `number` is followed by a NUL. */
static bool parse_whole(struct str number, uint64_t *id)
{
    const char *point = str_find(number, ".");
    if (point && point[1 + strspn(point + 1, "0")] == 0)
        number = str_between(number.p, point);

    return parse_unsigned(number, id);
}

/* An empty cell leaves `id` as it is. */
static int take_id(struct table *table, int column, uint64_t *id)
{
    struct str cell = table_cell(table, column);

    if (!cell.n || parse_unsigned(cell, id) || parse_whole(table_number(table, column), id))
        return 0;
    return table_refuse(table, column, "a whole number, with all its digits");
}

static int put_row(struct reading *run, const struct profile *p, struct table *table,
                   const struct mark_columns *columns)
{
    if (!table_cell(table, columns->tag).n || !table_cell(table, columns->time).n) {
        warning(1, "%s: skipped a mark with no tag or no time", p->in.name);
        return 0;
    }

    struct mark mark = {0};
    uint64_t rank = (uint64_t)p->rank, device = (uint64_t)p->device;
    if (take_id(table, columns->model, &mark.model) || take_id(table, columns->index, &mark.index) ||
        take_id(table, columns->stream, &mark.stream) || take_id(table, columns->tag, &mark.tag) ||
        take_id(table, columns->time, &mark.time) || take_id(table, columns->rank, &rank) ||
        take_id(table, columns->device, &device))
        return -1;
    mark.rank = (int64_t)rank;
    mark.device = (int64_t)device;

    if (run->keep & KEEP_MARKS)
        put_mark(run->out, &mark);
    return 0;
}

static int read_marks(struct reading *run, struct profile *p)
{
    struct table table;
    int status = table_open(&table, &p->in);
    struct mark_columns columns = find_columns(&table, p);
    put_source(run, p, (struct source){.earliest = NONE, .truncated = input_was_cut(&p->in)});

    while (!status && !run->out->error && (status = table_next(&table)) > 0)
        status = put_row(run, p, &table, &columns);

    table_close(&table);
    return report_table_end(run, p, status);
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    return table_detect(&p->in, (const char *const[]){MARK_TAG, MARK_TIME, NULL}) ? RICH_MARKS_TABLE : 0;
}

const struct format marks_csv_format = {
    .name = "marks-csv", .content = HOLDS_MARKS, .detect = detect, .read = read_marks};
