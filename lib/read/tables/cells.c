#include "read/tables/cells.h"

#include <inttypes.h>

#include "base/message.h"

#define NO_BREAK_SPACE "\xc2\xa0"

/* libcsv grows its buffer by this much at a time; its default makes a long cell quadratic. */
enum { CSV_GROWTH = 64 << 10 };

static void add_cell(struct cells *c, const char *text, size_t size)
{
    const struct str replacement = STR(UTF8_REPLACEMENT);
    char *to = buf_reserve(&c->text, size * replacement.n);

    for (size_t i = 0; i < size;) {
        if ((unsigned char)text[i] < 0x80) {
            *to++ = text[i++];
            continue;
        }

        size_t length = utf8_length(text + i, text + size);
        if (length) {
            to = mempcpy(to, text + i, length);
            i += length;
        } else {
            to = mempcpy(to, replacement.p, replacement.n);
            i++;
            c->not_utf8 = true;
        }
    }

    buf_commit(&c->text, to);
    vec_push(&c->ends, c->text.n);
}

static void on_cell(void *bytes, size_t size, void *context)
{
    add_cell(context, bytes, size);
}

static void on_row(int terminator, void *context)
{
    struct cells *c = context;

    (void)terminator;
    c->row_done = true;
}

static int is_plain_space(unsigned char c)
{
    return c == ' ';
}

void cells_open(struct cells *c, struct input *in, char separator)
{
    *c = (struct cells){.in = in};

    csv_init(&c->parser, 0);
    csv_set_delim(&c->parser, (unsigned char)separator);
    csv_set_blk_size(&c->parser, CSV_GROWTH);
    if (separator == '\t')
        csv_set_space_func(&c->parser, is_plain_space);
}

void cells_close(struct cells *c)
{
    csv_free(&c->parser);
    vec_free(&c->ends);
    buf_free(&c->text);
}

/* Gives libcsv one line at most, so that at most one row ends and its line is known. Returns 1, 0 at the end,
 * or -1. */
static int feed_line(struct cells *c)
{
    struct input *in = c->in;
    if (input_want(in, 2))
        return -1;
    if (in->at == in->end)
        return 0;

    /* The window's last byte waits for the next, since it may be the CR of a CRLF. */
    const char *limit = in->eof ? in->end : in->end - 1;
    const char *stop = in->at;
    while (stop < limit && *stop != '\n' && *stop != '\r')
        stop++;

    if (stop < limit || in->eof)
        c->line++;
    if (stop < limit)
        stop += stop[0] == '\r' && stop[1] == '\n' ? 2 : 1;

    size_t size = (size_t)(stop - in->at);
    if (csv_parse(&c->parser, in->at, size, on_cell, on_row, c) != size)
        return fail("%s:%" PRIu64 ": %s", in->name, c->line, csv_strerror(csv_error(&c->parser)));
    in->at = stop;

    if (c->text.n + c->ends.n + csv_get_buffer_size(&c->parser) > INPUT_LIMIT)
        return fail("%s:%" PRIu64 ": a row is over the limit of 64 MiB; is a quote left open?", in->name,
                    c->line);
    return 1;
}

static bool is_quoted(struct str cell)
{
    return cell.n >= 2 && cell.p[0] == '"' && cell.p[cell.n - 1] == '"';
}

static struct str unquoted(struct str cell)
{
    return is_quoted(cell) ? (struct str){cell.p + 1, cell.n - 2} : cell;
}

static bool has_lone_quote(struct str text)
{
    for (size_t i = 0; i < text.n; i++)
        if (text.p[i] == '"' && (++i == text.n || text.p[i] != '"'))
            return true;
    return false;
}

/* What is left of a line without the cells before and after the free text; empty if it has too few. */
static struct str free_text(const struct cells *c, struct str line)
{
    struct str before;
    for (size_t i = 0; i < c->text_column; i++)
        if (!str_split(&line, ",", &before) || !line.n)
            return STR("");

    for (size_t i = c->text_column + 1; i < c->width; i++) {
        const char *comma = memrchr(line.p, ',', line.n);
        if (!comma)
            return STR("");
        line = str_between(line.p, comma);
    }
    return line;
}

static void add_plain_cells(struct cells *c, struct str list, size_t count)
{
    for (struct str cell; count-- && str_split(&list, ",", &cell);)
        add_cell(c, unquoted(cell).p, unquoted(cell).n);
}

/* Takes the next line as a row if its free text has quotes that are not doubled. Returns 1, 0 if it is left
 * to libcsv, or -1. */
static int read_undoubled_row(struct cells *c)
{
    struct input *in = c->in;
    const char *feed;
    while (!(feed = memchr(in->at, '\n', input_window(in).n)) && !in->eof && input_window(in).n < INPUT_LIMIT)
        if (input_want(in, 2 * input_window(in).n + 1))
            return -1;
    if (!feed && (!in->eof || input_was_cut(in)))
        return 0;

    struct str line = str_trim(str_between(in->at, feed ? feed : in->end)), text = free_text(c, line);
    if (!is_quoted(text) || !has_lone_quote(unquoted(text)) || memchr(line.p, '\r', line.n))
        return 0;

    add_plain_cells(c, line, c->text_column);
    add_cell(c, unquoted(text).p, unquoted(text).n);
    if (c->text_column + 1 < c->width)
        add_plain_cells(c, str_between(text.p + text.n + 1, line.p + line.n), c->width - c->text_column - 1);

    in->at = feed ? feed + 1 : in->end;
    c->line++;
    return 1;
}

/* Reads a row, empty or not. Returns 1, 0 at the end, or -1. */
static int read_row(struct cells *c)
{
    uint64_t first_line = c->line + 1;
    int more = 1;

    c->text.n = c->ends.n = 0;
    c->row_done = false;
    int taken = c->width ? read_undoubled_row(c) : 0;
    if (taken)
        return taken;

    while (more > 0 && !c->row_done)
        more = feed_line(c);
    if (more)
        return more;

    /* The last row has no line end. If the file was cut, it may lack digits too. */
    if (input_was_cut(c->in))
        return 0;
    csv_set_opts(&c->parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&c->parser, on_cell, on_row, c))
        return fail("%s:%" PRIu64 ": a quote is never closed", c->in->name, first_line);
    return c->row_done;
}

int cells_next(struct cells *c)
{
    int got;

    do
        got = read_row(c);
    while (got > 0 && !str_trim((struct str){c->text.p, c->text.n}).n);
    return got;
}

static struct str trimmed_cell(const struct cells *c, size_t column)
{
    size_t start = column ? c->ends.v[column - 1] : 0;

    return str_trim(str_between(c->text.p + start, c->text.p + c->ends.v[column]));
}

struct str cell_at(const struct cells *c, size_t column)
{
    if (column >= c->ends.n)
        return STR("");

    struct str cell = trimmed_cell(c, column);
    while (str_starts(cell, NO_BREAK_SPACE))
        cell = str_trim(str_after(cell, strlen(NO_BREAK_SPACE)));
    while (str_ends(cell, NO_BREAK_SPACE))
        cell = str_trim((struct str){cell.p, cell.n - strlen(NO_BREAK_SPACE)});

    /* `cat` leaves the mark of a second file before its header. */
    if (str_starts(cell, UTF8_BYTE_ORDER_MARK))
        cell = str_after(cell, strlen(UTF8_BYTE_ORDER_MARK));

    if (str_is(cell, "N/A") || str_is(cell, "n/a") || str_is(cell, "#N/A"))
        return STR("");
    return cell;
}

size_t cells_filled(const struct cells *c)
{
    size_t count = 0;

    for (size_t column = 0; column < c->ends.n; column++)
        if (trimmed_cell(c, column).n)
            count++;
    return count;
}

bool cells_are_remark(const struct cells *c)
{
    struct str first = cell_at(c, 0);

    return str_starts(first, "# ") || str_starts(first, "```");
}
