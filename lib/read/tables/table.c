#include "read/tables/table.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/message.h"
#include "base/transcode.h"
#include "read/tables/dialect.h"
#include "read/tables/notation.h"

/* A message shows this much of a cell. */
enum { SHOWN_BYTES = 60 };

struct str table_cell(const struct table *t, int column)
{
    if (column == NO_COLUMN)
        return STR("");
    return cell_at(&t->cells, (size_t)column);
}

/* The decimal mark that the column's own cells settle, or 0. */
static char settled_mark(const struct column *column)
{
    if (column->uses_point == column->uses_comma)
        return 0;
    return column->uses_point ? '.' : ',';
}

/* Reads a cell such as 1.250 or 1,250. */
static struct str ambiguous_number(struct table *t, struct column *column, struct str cell)
{
    char own_mark = str_find(cell, ".") ? '.' : ',';

    /* Where commas part the cells, a point is the decimal mark. A comma in a cell then groups digits, unless
     * the column holds lists such as 32,64. */
    if (t->separator == ',' && own_mark == '.')
        return plain_decimal(cell, '.', &t->number);
    if (t->separator == ',' && column->uses_comma)
        return STR("");

    char mark = settled_mark(column);
    if (mark)
        return plain_decimal(cell, mark, &t->number);

    mark = own_mark;
    if (t->separator == ',')
        mark = '.';
    if (!column->doubtful) {
        column->doubtful = str_copy(cell);
        column->doubtful_line = t->cells.line;
        column->assumed_mark = mark;
    }
    return plain_decimal(cell, mark, &t->number);
}

struct str table_number(struct table *t, int index)
{
    struct str cell = table_cell(t, index);
    if (!cell.n || (size_t)index >= t->columns.n)
        return STR("");

    struct column *column = &t->columns.v[index];
    enum notation notation = notation_of(cell);
    if (notation == NOTATION_AMBIGUOUS)
        return ambiguous_number(t, column, cell);

    struct str number = plain_decimal(cell, notation == NOTATION_COMMA ? ',' : '.', &t->number);
    if (number.n && notation == NOTATION_POINT)
        column->uses_point = true;
    if (number.n && notation == NOTATION_COMMA)
        column->uses_comma = true;

    bool is_list = t->separator == ',' && notation == NOTATION_COMMA && !str_find(cell, ".");
    return is_list ? STR("") : number;
}

struct str table_optional_number(struct table *t, int index)
{
    struct str number = table_number(t, index), cell = table_cell(t, index);
    if (number.n || !cell.n || str_is(cell, "-") || (size_t)index >= t->columns.n)
        return number;

    struct column *column = &t->columns.v[index];
    if (!column->unread_count++) {
        column->unread = str_copy(cell);
        column->unread_line = t->cells.line;
    }
    return number;
}

void table_allow_lone_quotes(struct table *t, int column)
{
    if (column == NO_COLUMN || t->separator != ',')
        return;

    t->cells.text_column = (size_t)column;
    t->cells.width = t->columns.n;
}

/* Warns of a number that the column left in doubt, and fails at one that it showed to be misread. */
static int report_doubt(struct table *t, const struct column *column)
{
    char mark = settled_mark(column);
    if (!column->doubtful || mark == column->assumed_mark)
        return 0;

    const char *read_as = plain_decimal(str_of(column->doubtful), column->assumed_mark, &t->number).p;
    if (mark)
        return fail("%s:%" PRIu64 ": '%s' in the column '%s' was read as %s, but later rows use that mark "
                    "the other way; save the table without digit grouping",
                    t->in->name, column->doubtful_line, column->doubtful, column->name, read_as);

    const char *reading = "a whole number, with its digits grouped";
    if (strchr(column->doubtful, column->assumed_mark))
        reading = "a fraction";
    warning(1,
            "%s:%" PRIu64 ": '%s' in the column '%s' could be read two ways, and was read as %s; if that is "
            "wrong, save the table with decimal points and no digit grouping",
            t->in->name, column->doubtful_line, column->doubtful, column->name, reading);
    return 0;
}

static int report_at_end(struct table *t)
{
    if (t->cells.not_utf8)
        warn_of_misfit_bytes(t->in->name, "UTF-8");

    /* A variant can have that name too, so the row stays. */
    if (t->ends_in_total && t->totals == 1 && t->rows > 2)
        warning(
            1,
            "%s: the last row looks like a sum of the others, and was read as data; delete it if it is one",
            t->in->name);

    vec_each (column, &t->columns) {
        if (column->unread)
            warning(column->unread_count,
                    "%s:%" PRIu64 ": left out '%.*s' in the column '%s', which is no plain number; "
                    "write the number alone, in the column's unit",
                    t->in->name, column->unread_line, SHOWN_BYTES, column->unread, column->name);
        if (report_doubt(t, column))
            return -1;
    }
    return 0;
}

/* Files that were joined with `cat` have their header more than once. */
static bool repeats_header(const struct table *t)
{
    for (size_t i = 0; i < t->columns.n; i++) {
        struct str cell = cell_at(&t->cells, i);
        const char *name = t->columns.v[i].name;
        if (cell.n != strlen(name) || strncasecmp(cell.p, name, cell.n) != 0)
            return false;
    }
    return true;
}

static bool is_unit(struct str cell)
{
    static const char *const units[] = {"-", "ns",    "us", "µs", "μs",   "ms",
                                        "s", "ticks", "B",  "MB", "GB/s", "%"};

    bool bracketed =
        (str_starts(cell, "(") && str_ends(cell, ")")) || (str_starts(cell, "[") && str_ends(cell, "]"));
    if (bracketed)
        cell = (struct str){cell.p + 1, cell.n - 2};
    return str_choose(cell, units, COUNT_OF(units)) >= 0;
}

/* Some put the units in a row of their own, under the header. */
static bool gives_units(const struct table *t)
{
    if (t->rows)
        return false;

    for (size_t i = 0; i < t->cells.ends.n; i++) {
        struct str cell = cell_at(&t->cells, i);
        if (cell.n && !is_unit(cell))
            return false;
    }
    return true;
}

static void count_row(struct table *t)
{
    static const char *const words[] = {"Total",       "TOTAL", "total", "Totals",
                                        "Grand Total", "Sum",   "合计",  "总计"};
    struct str first = cell_at(&t->cells, 0);

    t->rows++;
    t->ends_in_total = first.n && !is_digit(first.p[0]) && str_choose(first, words, COUNT_OF(words)) >= 0;
    if (t->ends_in_total)
        t->totals++;
}

static bool holds_data(const struct table *t)
{
    bool remark = cells_are_remark(&t->cells) && cells_filled(&t->cells) == 1;

    return !remark && !repeats_header(t) && !gives_units(t);
}

int table_next(struct table *t)
{
    int got;
    do
        got = cells_next(&t->cells);
    while (got > 0 && !holds_data(t));

    if (got < 0)
        return -1;
    if (!got)
        return report_at_end(t);

    for (size_t i = t->columns.n; i < t->cells.ends.n; i++)
        if (cell_at(&t->cells, i).n)
            return fail("%s:%" PRIu64
                        ": the row has %zu cells, and the header %zu; quote a cell that holds the separator",
                        t->in->name, t->cells.line, t->cells.ends.n, t->columns.n);

    count_row(t);
    return 1;
}

static struct str whole_lines(const struct input *in)
{
    const char *feed = in->eof ? NULL : memrchr(in->at, '\n', input_window(in).n);

    return str_between(in->at, feed ? feed : in->end);
}

static int read_header(struct table *t, struct input *in, struct dialect dialect)
{
    *t = (struct table){.in = in, .separator = dialect.separator};
    cells_open(&t->cells, in, dialect.separator);

    for (size_t row = 0; row <= dialect.header_row; row++)
        if (!dialect.is_table || cells_next(&t->cells) <= 0)
            return fail("%s: found no header with two columns or more", in->name);

    for (size_t i = 0; i < t->cells.ends.n; i++) {
        struct str cell = cell_at(&t->cells, i);
        if (str_find(cell, "\":"))
            return fail("%s: this is broken JSON, and no table", in->name);

        char *name = str_copy(cell);
        for (char *c = name; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        vec_push(&t->columns, (struct column){.name = name});
    }
    return 0;
}

/* A table on a copy of the lines in the window, which can be read without consuming the file. */
struct preview {
    struct input head;
    struct table table;
    struct dialect dialect;
};

/* Close it whatever this returns. */
static int preview_open(struct preview *preview, const struct input *in)
{
    preview->dialect = dialect_of(whole_lines(in));
    input_from_bytes(&preview->head, whole_lines(in), in->name);

    return read_header(&preview->table, &preview->head, preview->dialect);
}

static void preview_close(struct preview *preview)
{
    table_close(&preview->table);
    input_close(&preview->head);
}

/* Lets each column know the decimal marks that its first rows use. */
static void learn_marks(struct table *t, struct table *ahead)
{
    size_t count = MIN(t->columns.n, ahead->columns.n);

    while (cells_next(&ahead->cells) > 0)
        for (size_t i = 0; i < MIN(count, ahead->cells.ends.n); i++)
            table_number(ahead, (int)i);

    for (size_t i = 0; i < count; i++) {
        t->columns.v[i].uses_point = ahead->columns.v[i].uses_point;
        t->columns.v[i].uses_comma = ahead->columns.v[i].uses_comma;
    }
}

int table_open(struct table *t, struct input *in)
{
    struct preview preview;
    bool has_preview = preview_open(&preview, in) == 0;

    int status = read_header(t, in, preview.dialect);
    if (status == 0 && has_preview)
        learn_marks(t, &preview.table);

    preview_close(&preview);
    return status;
}

void table_close(struct table *t)
{
    vec_each (column, &t->columns) {
        xfree(column->name);
        xfree(column->doubtful);
        xfree(column->unread);
    }
    vec_free(&t->columns);
    buf_free(&t->number);
    cells_close(&t->cells);
}

static bool is_named(const struct column *column, struct str name)
{
    size_t matched = 0;

    for (struct str rest = str_of(column->name); rest.n;) {
        char c = rest.p[0];
        size_t length = 1;

        /* A Chinese keyboard types full-width brackets. */
        if (str_starts(rest, "（") || str_starts(rest, "）")) {
            c = str_starts(rest, "（") ? '(' : ')';
            length = strlen("（");
        }
        rest = str_after(rest, length);

        if (strchr(" _-\t\r\n", c))
            continue;
        if (matched == name.n || c != name.p[matched])
            return false;
        matched++;
    }
    return matched == name.n;
}

int table_column(const struct table *t, const char *names)
{
    for (struct str rest = str_of(names), name; str_split(&rest, "|", &name);)
        for (size_t i = 0; i < t->columns.n; i++)
            if (is_named(&t->columns.v[i], name))
                return (int)i;
    return NO_COLUMN;
}

bool table_detect(const struct input *in, const char *const *lists)
{
    struct preview preview;
    bool fits = preview_open(&preview, in) == 0;

    for (; fits && *lists; lists++)
        fits = table_column(&preview.table, *lists) != NO_COLUMN;

    preview_close(&preview);
    return fits;
}

int table_refuse(const struct table *t, int column, const char *wanted)
{
    struct str cell = table_cell(t, column);

    return fail("%s:%" PRIu64 ": the column '%s' holds '%.*s'; it must be %s", t->in->name, t->cells.line,
                t->columns.v[column].name, (int)MIN(cell.n, SHOWN_BYTES), cell.p, wanted);
}
