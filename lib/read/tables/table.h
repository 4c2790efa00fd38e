/* CSV and TSV as people save them: finds the separator and the header, and reads numbers column by column. */
#ifndef READ_TABLES_TABLE_H
#define READ_TABLES_TABLE_H

#include "read/tables/cells.h"

enum { NO_COLUMN = -1 };

struct column {
    char *name; /* trimmed, and in lower case */

    /* The decimal marks that its cells use beyond doubt. */
    bool uses_point, uses_comma;

    /* The first cell that could be read two ways while the column did not say which, or NULL. */
    char *doubtful;
    uint64_t doubtful_line;
    char assumed_mark; /* the decimal mark with which it was read */

    /* The cells that table_optional_number could not read: how many, and the first. */
    size_t unread_count;
    char *unread;
    uint64_t unread_line;
};

struct table {
    struct input *in;
    struct cells cells;
    char separator;
    VEC(struct column) columns;
    struct buf number;

    uint64_t rows;      /* of data, so far */
    uint64_t totals;    /* how many of them begin with a word such as "Total", */
    bool ends_in_total; /* and whether the latest does */
};

/* Whether the window holds a table with one column of each of these lists of names; `lists` ends with NULL.
 */
bool table_detect(const struct input *in, const char *const *lists);

/* Reads up to and with the header. It borrows `in`. Close it whatever this returns. */
MUST_CHECK int table_open(struct table *t, struct input *in);
void table_close(struct table *t);

/* Moves to the next row that is not empty. Returns 1, 0 at the end, or -1. At the end it warns of bytes that
 * were not UTF-8 and of numbers that could be read two ways, and fails if later rows showed that it had read
 * one the wrong way. */
MUST_CHECK int table_next(struct table *t);

/* The column with the first of `names` that is there, or NO_COLUMN. Bars divide the names, which are in lower
 * case. Spaces, hyphens and underscores in the header do not count. */
int table_column(const struct table *t, const char *names);

/* Trimmed; empty for N/A, a short row or NO_COLUMN. It holds until the next row. */
struct str table_cell(const struct table *t, int column);

/* The cell as a plain decimal, without decimal comma or grouping; empty when it is no number. It holds until
 * the next call. */
struct str table_number(struct table *t, int column);

/* The same for a column that holds only numbers, where a row can do without one. A cell that holds anything
 * else gets a warning at the end of the table. */
struct str table_optional_number(struct table *t, int column);

/* For a writer that does not double the quotes in this column, and has no commas in the others. */
void table_allow_lone_quotes(struct table *t, int column);

/* Fails with the file, the line, the column and what it should have held. */
int table_refuse(const struct table *t, int column, const char *wanted);

#endif
