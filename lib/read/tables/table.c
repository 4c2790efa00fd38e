#include "read/tables/table.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/message.h"

enum { SAMPLE_ROWS = 100 };

/* Bytes that are not UTF-8 are Windows-1252, as a Western spreadsheet saves. */
static uint32_t from_windows(unsigned char byte)
{
    static const uint16_t high[32] = {0x20ac, 0xfffd, 0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021,
                                      0x2c6,  0x2030, 0x160,  0x2039, 0x152,  0xfffd, 0x17d,  0xfffd,
                                      0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
                                      0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0xfffd, 0x17e,  0x178};
    return byte >= 0x80 && byte < 0xa0 ? high[byte - 0x80] : byte;
}

static void on_cell(void *bytes, size_t size, void *context)
{
    struct table *t = context;
    char *to = buf_reserve(&t->text, size * 3);
    for (const char *p = bytes, *end = size ? p + size : p; p < end;) {
        size_t n = (unsigned char)*p < 0x80 ? 1 : utf8_length(p, end);
        t->not_utf8 |= !n;
        if (n == 1)
            *to++ = *p;
        else
            to = n ? mempcpy(to, p, n) : to + utf8_encode(from_windows((unsigned char)*p), to);
        p += n ? n : 1;
    }
    buf_commit(&t->text, to);
    vec_push(&t->ends, t->text.n);
}

static void on_row(int terminator, void *context)
{
    (void)terminator;
    ((struct table *)context)->row_done = true;
}

static int is_plain_space(unsigned char c)
{
    return c == ' ';
}

static void start(struct table *t, struct input *in, char separator)
{
    *t = (struct table){.in = in, .separator = separator};
    csv_init(&t->parser, 0);
    csv_set_delim(&t->parser, (unsigned char)separator);
    csv_set_blk_size(&t->parser, 1 << 16);
    if (separator == '\t')
        csv_set_space_func(&t->parser, is_plain_space);
}

/* Gives libcsv one line at most, so that at most one row ends and its line is known. */
static int feed_line(struct table *t)
{
    struct input *in = t->in;
    if (input_want(in, 2))
        return -1;
    if (in->at == in->end)
        return 0;
    const char *p = in->at, *last = in->eof ? in->end : in->end - 1;
    while (p < last && *p != '\n' && *p != '\r')
        p++;
    t->line += p < last || in->eof;
    p += p == last ? 0 : *p == '\r' && p[1] == '\n' ? 2 : 1;
    size_t size = (size_t)(p - in->at);
    if (csv_parse(&t->parser, in->at, size, on_cell, on_row, t) != size)
        return fail("%s:%" PRIu64 ": %s", in->name, t->line, csv_strerror(csv_error(&t->parser)));
    in->at = p;
    if (t->text.n + csv_get_buffer_size(&t->parser) > INPUT_LIMIT)
        return fail("%s:%" PRIu64 ": a row is over the limit of 64 MiB; is a quote left open?", in->name,
                    t->line);
    return 1;
}

static size_t filled_cells(const struct table *t)
{
    size_t count = 0;
    for (size_t i = 0; i < t->ends.n; i++)
        count +=
            str_trim(str_between(t->text.p + (i ? t->ends.v[i - 1] : 0), t->text.p + t->ends.v[i])).n > 0;
    return count;
}

static int next_row(struct table *t)
{
    do {
        int more = 1;
        t->text.n = t->ends.n = 0;
        uint64_t first_line = t->line + 1;
        for (t->row_done = false; !t->row_done && more > 0;)
            more = feed_line(t);
        if (more < 0 || (!more && input_was_cut(t->in))) /* a row that was cut may lack digits */
            return more;
        csv_set_opts(&t->parser, more ? 0 : CSV_STRICT | CSV_STRICT_FINI);
        if (!more && csv_fini(&t->parser, on_cell, on_row, t))
            return fail("%s:%" PRIu64 ": a quote is never closed", t->in->name, first_line);
        if (!t->row_done)
            return 0;
    } while (!filled_cells(t));
    return 1;
}

static bool is_remark(const struct table *t)
{
    return str_starts(table_cell(t, 0), "# ") || str_starts(table_cell(t, 0), "```");
}

static bool repeats_header(const struct table *t)
{
    for (size_t i = 0; i < t->header.n; i++) {
        struct str cell = table_cell(t, (int)i);
        if (cell.n != strlen(t->header.v[i]) || strncasecmp(cell.p, t->header.v[i], cell.n) != 0)
            return false;
    }
    return true;
}

int table_next(struct table *t)
{
    int got;
    while ((got = next_row(t)) > 0 && (repeats_header(t) || (filled_cells(t) == 1 && is_remark(t))))
        continue;
    for (size_t i = t->header.n; got > 0 && i < t->ends.n; i++)
        if (table_cell(t, (int)i).n)
            return fail("%s:%" PRIu64
                        ": the row has %zu cells, and the header %zu; quote a cell that holds the separator",
                        t->in->name, t->line, t->ends.n, t->header.n);
    if (!got)
        warning(t->not_utf8, "%s: is not UTF-8, and was read as Windows-1252", t->in->name);
    return got;
}

void table_close(struct table *t)
{
    csv_free(&t->parser);
    vec_each (name, &t->header)
        free(*name);
    vec_free(&t->header);
    vec_free(&t->ends);
    buf_free(&t->text);
    buf_free(&t->number);
}

struct str table_cell(const struct table *t, int column)
{
    if (column < 0 || (size_t)column >= t->ends.n)
        return STR("");
    struct str cell = str_trim(
        str_between(t->text.p + (column ? t->ends.v[column - 1] : 0), t->text.p + t->ends.v[column]));
    while (str_starts(cell, "\xc2\xa0"))
        cell = str_trim(str_after(cell, 2));
    while (str_ends(cell, "\xc2\xa0"))
        cell = str_trim((struct str){cell.p, cell.n - 2});
    return str_is(cell, "N/A") || str_is(cell, "n/a") || str_is(cell, "#N/A") ? STR("") : cell;
}

/* The length of a mark that can only group digits: a space of any width, or an apostrophe. */
static size_t grouping_mark(struct str text)
{
    static const char *const marks[] = {" ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (str_starts(text, marks[i]))
            return strlen(marks[i]);
    return 0;
}

static bool three_digits_follow(struct str text)
{
    return text.n >= 3 && is_digit(text.p[0]) && is_digit(text.p[1]) && is_digit(text.p[2]) &&
           (text.n == 3 || !is_digit(text.p[3]));
}

/* The cell's decimal mark: '.', ',' or none. `sure` is false for "1,234" and "1.234", which go by the file.
 */
static char decimal_mark_of(const struct table *t, struct str cell, bool *sure)
{
    const char *point = memrchr(cell.p, '.', cell.n), *comma = memrchr(cell.p, ',', cell.n);
    const char *last = point && (!comma || point > comma) ? point : comma;
    const char *first_digit = cell.p + (*cell.p == '-' || *cell.p == '+');
    *sure = last != NULL;
    if (!last || (point && comma))
        return *(last ? last : "");
    if (memchr(cell.p, *last, cell.n) != last) {
        *sure = false;
        return 0;
    }
    struct str after = str_between(last + 1, cell.p + cell.n);
    *sure = after.n != 3 || !three_digits_follow(after) || last == first_digit || last - first_digit > 3 ||
            *first_digit == '0';
    if (*sure)
        return *(*last == ',' && t->separator == ',' ? "." : last);
    char usual = *(t->decimal_mark ? &t->decimal_mark : t->separator == ',' ? "." : last);
    return *(usual == *last ? last : "");
}

struct str table_number(struct table *t, int column)
{
    struct str cell = table_cell(t, column);
    struct buf *plain = &t->number;
    bool sure, fraction = false;
    double value;
    plain->n = 0;
    if (str_starts(cell, "\xe2\x88\x92")) { /* the typographer's minus */
        buf_char(plain, '-');
        cell = str_after(cell, 3);
    }
    if (!cell.n)
        return STR("");
    char mark = decimal_mark_of(t, cell, &sure);
    for (size_t i = 0, skip; i < cell.n; i += skip ? skip : 1) {
        char c = cell.p[i];
        skip = is_digit(c) || c == mark ? 0 : c == '.' || c == ',' ? 1 : grouping_mark(str_after(cell, i));
        if (skip &&
            (fraction || !i || !is_digit(cell.p[i - 1]) || !three_digits_follow(str_after(cell, i + skip))))
            return STR("");
        fraction |= c == mark;
        if (!skip)
            buf_char(plain, *(c == mark ? "." : &c));
    }
    return parse_double(buf_str(plain), &value) ? buf_str(plain) : STR("");
}

/* What the first rows look like with one separator. */
struct dialect {
    char separator, decimal_mark;
    size_t header_row; /* among those that are not empty */
    size_t score;      /* 0 when they are no table */
};

struct sampled_row {
    size_t cells, filled, numbers;
    uint64_t line;
};

static struct sampled_row sample_row(struct table *t, size_t marks[2])
{
    struct sampled_row row = {t->ends.n, filled_cells(t), 0, t->line};
    for (int i = 0; i < (int)t->ends.n; i++) {
        bool sure;
        if (!table_number(t, i).n)
            continue;
        char mark = decimal_mark_of(t, table_cell(t, i), &sure);
        marks[mark == ','] += sure;
        row.numbers++;
    }
    row.filled = is_remark(t) ? 0 : row.filled;
    return row;
}

static bool may_be_header(const struct sampled_row *row, size_t width)
{
    return row->cells >= width && row->filled >= 2 && row->filled * 2 > width && row->numbers < row->filled;
}

static struct dialect judge(const struct sampled_row *rows, size_t count)
{
    struct dialect dialect = {0};
    size_t width = 0, first = 0;
    for (size_t i = 0; i < count; i++) {
        size_t alike = 0;
        for (size_t k = 0; k < count; k++)
            alike += rows[k].cells == rows[i].cells;
        if (rows[i].cells >= 2 &&
            (alike > dialect.score || (alike == dialect.score && rows[i].cells > width))) {
            dialect.score = alike;
            width = rows[i].cells;
        }
    }
    while (first < count && !may_be_header(&rows[first], width))
        first++;
    /* A title can hold the separator too. Then an empty line parts it from the header, and numbers follow
     * that. */
    const struct sampled_row *next = first + 2 < count ? &rows[first + 1] : NULL;
    dialect.header_row =
        first + (next && next->line > rows[first].line + 1 && !next->numbers && next[1].numbers &&
                 next[1].line == next->line + 1 && may_be_header(next, width));
    /* Of two separators that give as many like rows, the one that needs no title above the header wins. */
    dialect.score = first < count && width
                        ? 2 * (dialect.score + (rows[dialect.header_row].cells > width)) + !dialect.header_row
                        : 0;
    return dialect;
}

static struct dialect sample(struct str head, char separator)
{
    struct sampled_row rows[SAMPLE_ROWS];
    struct input in;
    struct table t;
    size_t count = 0, marks[2] = {0};
    input_from_bytes(&in, head, "");
    start(&t, &in, separator);
    while (count < SAMPLE_ROWS && next_row(&t) > 0)
        rows[count++] = sample_row(&t, marks);
    table_close(&t);
    input_close(&in);
    struct dialect dialect = judge(rows, count);
    dialect.separator = separator;
    dialect.decimal_mark = *(marks[1] && !marks[0] ? "," : marks[0] && !marks[1] ? "." : "");
    return dialect;
}

static struct str whole_lines(const struct input *in)
{
    const char *feed = in->eof ? NULL : memrchr(in->at, '\n', input_window(in).n);
    return str_between(in->at, feed ? feed : in->end);
}

static struct dialect find_dialect(const struct input *in)
{
    struct str head = whole_lines(in);
    struct dialect best = {0};
    struct str text = str_trim(head);
    if (memchr(head.p, 0, head.n) || str_starts(text, "{") || str_starts(text, "[{") || str_starts(text, "<"))
        return best;
    for (const char *separator = "\t;,|"; *separator; separator++) {
        struct dialect dialect = sample(head, *separator);
        best = dialect.score > best.score ? dialect : best;
    }
    return best;
}

int table_open(struct table *t, struct input *in)
{
    struct dialect dialect = find_dialect(in);
    start(t, in, dialect.separator);
    t->decimal_mark = dialect.decimal_mark;
    for (size_t row = 0; row <= dialect.header_row; row++)
        if (!dialect.score || next_row(t) <= 0)
            return fail("%s: found no header with two columns or more", in->name);
    for (int i = 0; i < (int)t->ends.n; i++) {
        if (str_find(table_cell(t, i), "\":"))
            return fail("%s: this is broken JSON, and no table", in->name);
        char *name = str_copy(table_cell(t, i));
        for (char *c = name; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        vec_push(&t->header, name);
    }
    return 0;
}

static bool same_name(const char *column, struct str name)
{
    for (size_t i = 0;; column++) {
        while (*column && strchr(" _-\t\r\n", *column))
            column++;
        if (!*column || i == name.n || *column != name.p[i++])
            return !*column && i == name.n;
    }
}

int table_column(const struct table *t, const char *names)
{
    struct str rest = str_of(names), name;
    while (str_split(&rest, "|", &name))
        for (size_t i = 0; i < t->header.n; i++)
            if (same_name(t->header.v[i], name))
                return (int)i;
    return -1;
}

bool table_detect(const struct input *in, const char *const *lists)
{
    struct input head;
    struct table t;
    input_from_bytes(&head, whole_lines(in), in->name);
    bool fits = table_open(&t, &head) == 0;
    while (fits && *lists)
        fits = table_column(&t, *lists++) >= 0;
    table_close(&t);
    input_close(&head);
    return fits;
}

int table_refuse(const struct table *t, int column, const char *wanted)
{
    struct str cell = table_cell(t, column);
    return fail("%s:%" PRIu64 ": the column '%s' holds '%.*s'; it must be %s", t->in->name, t->line,
                t->header.v[column], (int)LEAST(cell.n, 60), cell.p, wanted);
}
