#include "read/tables/dialect.h"

#include <ctype.h>
#include <pthread.h>

#include "read/tables/cells.h"
#include "read/tables/notation.h"

enum {
    /* Enough for the table's own rows to outnumber any title. */
    SAMPLE_ROWS = 100,
    MIN_COLUMNS = 2,
};

struct sampled_row {
    size_t cells, filled, numbers;
    uint64_t line;
};

struct sample {
    struct sampled_row rows[SAMPLE_ROWS];
    size_t count;
};

/* How well one separator fits. */
struct candidate {
    struct dialect dialect;
    size_t like_rows; /* that have the commonest width */
};

static struct sampled_row sample_row(const struct cells *c, struct buf *scratch)
{
    struct sampled_row row = {.cells = c->ends.n, .line = c->line};
    if (!cells_are_remark(c))
        row.filled = cells_filled(c);

    for (size_t column = 0; column < row.cells; column++) {
        struct str cell = cell_at(c, column);
        if (plain_decimal(cell, '.', scratch).n || plain_decimal(cell, ',', scratch).n)
            row.numbers++;
    }
    return row;
}

static void take_sample(struct sample *sample, struct str head, char separator)
{
    struct input in;
    struct cells cells;
    struct buf scratch = {0};
    input_from_bytes(&in, head, "");
    cells_open(&cells, &in, separator);

    sample->count = 0;
    while (sample->count < SAMPLE_ROWS && cells_next(&cells) > 0)
        sample->rows[sample->count++] = sample_row(&cells, &scratch);

    buf_free(&scratch);
    cells_close(&cells);
    input_close(&in);
}

static size_t rows_of_width(const struct sample *sample, size_t width)
{
    size_t count = 0;

    for (size_t i = 0; i < sample->count; i++)
        if (sample->rows[i].cells == width)
            count++;
    return count;
}

/* Of two that are as common, the larger; 0 when no row is wide enough for a table. */
static size_t commonest_width(const struct sample *sample)
{
    size_t best = 0, best_count = 0;

    for (size_t i = 0; i < sample->count; i++) {
        size_t width = sample->rows[i].cells;
        if (width < MIN_COLUMNS || width == best)
            continue;

        size_t count = rows_of_width(sample, width);
        if (count > best_count || (count == best_count && width > best)) {
            best = width;
            best_count = count;
        }
    }
    return best;
}

static bool may_be_header(const struct sampled_row *row, size_t width)
{
    bool mostly_filled = row->filled >= MIN_COLUMNS && row->filled * 2 > width;

    return row->cells >= width && mostly_filled && row->numbers < row->filled;
}

/* A title can hold the separator too. Then an empty line parts it from the header, and numbers follow that.
 */
static bool is_title(const struct sample *sample, size_t index, size_t width)
{
    if (index + 2 >= sample->count)
        return false;

    const struct sampled_row *title = &sample->rows[index], *header = title + 1, *data = title + 2;
    return header->line > title->line + 1 && !header->numbers && may_be_header(header, width) &&
           data->line == header->line + 1 && data->numbers;
}

static struct candidate try_separator(struct str head, char separator)
{
    struct sample sample;
    take_sample(&sample, head, separator);
    size_t width = commonest_width(&sample);

    size_t header = 0;
    while (header < sample.count && !may_be_header(&sample.rows[header], width))
        header++;
    if (!width || header == sample.count)
        return (struct candidate){0};
    if (is_title(&sample, header, width))
        header++;

    struct candidate candidate = {.dialect = {.is_table = true, .separator = separator, .header_row = header},
                                  .like_rows = rows_of_width(&sample, width)};
    /* Rows may leave out their last cells, and the header is one of them all the same. */
    if (sample.rows[header].cells > width)
        candidate.like_rows++;
    return candidate;
}

/* Of two separators that give as many like rows, the one that needs no title above the header wins. */
static bool fits_better(const struct candidate *a, const struct candidate *b)
{
    if (a->like_rows != b->like_rows)
        return a->like_rows > b->like_rows;
    return a->dialect.header_row == 0 && b->dialect.header_row > 0;
}

static bool is_another_format(struct str head)
{
    struct str text = str_trim(head);

    return memchr(head.p, 0, head.n) || str_starts(text, "{") || str_starts(text, "[{") ||
           str_starts(text, "<");
}

/* A first line of many quoted words is a program's header, however uneven the rows under it look. */
static bool starts_with_quoted_header(struct str head)
{
    enum { MIN_WORDS = 5 };
    struct str line, cell;
    size_t words = 0;
    if (!str_split(&head, "\n", &line))
        return false;

    for (line = str_trim(line); str_split(&line, ",", &cell); words++)
        if (cell.n < 3 || cell.p[0] != '"' || !isalpha((unsigned char)cell.p[1]) || !str_ends(cell, "\""))
            return false;
    return words >= MIN_WORDS;
}

static struct dialect best_dialect(struct str head)
{
    struct candidate best = {0};

    for (const char *separator = "\t;,|"; *separator; separator++) {
        if (!memchr(head.p, *separator, head.n))
            continue;

        struct candidate candidate = try_separator(head, *separator);
        if (fits_better(&candidate, &best))
            best = candidate;
    }
    return best.dialect;
}

struct dialect dialect_of(struct str head)
{
    /* A dozen formats ask about each file in turn, so the last answer is kept. */
    static struct buf last_head;
    static struct dialect last;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    if (!head.n || is_another_format(head))
        return (struct dialect){0};
    if (starts_with_quoted_header(head))
        return (struct dialect){.is_table = true, .separator = ','};

    pthread_mutex_lock(&lock);
    if (!str_equal(buf_str(&last_head), head)) {
        last_head.n = 0;
        buf_add(&last_head, head);
        last = best_dialect(head);
    }
    struct dialect dialect = last;
    pthread_mutex_unlock(&lock);
    return dialect;
}
