/* Step marks in a table. */
#include "base/message.h"
#include "read/format.h"
#include "read/tables/table.h"
#include "record/mark.h"

enum { MODEL, INDEX, STREAM, TAG, TIME, RANK, DEVICE, COLUMN_COUNT };
static const char *const names[COLUMN_COUNT] = {"modelid",   "indexid",     "streamid",       "tagid",
                                                "timestamp", "rank|rankid", "device|deviceid"};

/* "5.0" is 5, but 1.16241E+12 is what a spreadsheet leaves of a time. */
static bool parse_id(struct str number, uint64_t *id)
{
    const char *point = memchr(number.p, '.', number.n);
    if (point && strspn(point + 1, "0") == (size_t)(number.p + number.n - point - 1))
        number = str_between(number.p, point);
    return parse_unsigned(number, id);
}

static int put_row(struct reading *run, const struct profile *p, struct table *table, const int *columns)
{
    uint64_t ids[COLUMN_COUNT] = {[RANK] = (uint64_t)p->rank, [DEVICE] = (uint64_t)p->device};
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        struct str cell = table_cell(table, i == RANK && p->rank_is_forced ? -1 : columns[i]);
        if (!cell.n && (i == TAG || i == TIME)) {
            warning(1, "%s: skipped a mark with no tag or no time", p->in.name);
            return 0;
        }
        if (cell.n && !parse_unsigned(cell, &ids[i]) && !parse_id(table_number(table, columns[i]), &ids[i]))
            return table_refuse(table, columns[i], "a whole number, with all its digits");
    }
    if (run->keep & KEEP_MARKS)
        put_mark(run->out, &(struct mark){(int64_t)ids[RANK], (int64_t)ids[DEVICE], ids[MODEL], ids[INDEX],
                                          ids[STREAM], ids[TAG], ids[TIME]});
    return 0;
}

static int read_marks(struct reading *run, struct profile *p)
{
    struct table table;
    int columns[COLUMN_COUNT], status = table_open(&table, &p->in);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        columns[i] = table_column(&table, names[i]);
    put_source(run, p, (struct source){.earliest = NONE, .truncated = input_was_cut(&p->in)});
    while (!status && !run->out->error && (status = table_next(&table)) > 0)
        status = put_row(run, p, &table, columns);
    table_close(&table);
    return report_table_end(run, p, status);
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    return table_detect(&p->in, (const char *const[]){names[TAG], names[TIME], NULL}) ? RICH_MARKS_TABLE : 0;
}

const struct format marks_csv_format = {"marks-csv", HOLDS_MARKS, detect, NULL, read_marks};
