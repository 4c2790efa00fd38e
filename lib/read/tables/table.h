/* CSV and TSV as people save them, through libcsv: finds the separator and the header, and reads numbers. */
#ifndef READ_TABLES_TABLE_H
#define READ_TABLES_TABLE_H

#include <csv.h>

#include "base/buf.h"
#include "base/input.h"

struct table {
    struct input *in;
    struct csv_parser parser;
    char separator;
    char decimal_mark;  /* the one that the first rows use beyond doubt, or 0 */
    uint64_t line;      /* where the current row ends */
    VEC(char *) header; /* trimmed, and in lower case */
    struct buf text;    /* the current row's cells, */
    VEC(size_t) ends;   /* and where each ends */
    bool row_done, not_utf8;
    struct buf number;
};

/* Whether the window holds a table with one column of each of these lists of names; `lists` ends with NULL.
 */
bool table_detect(const struct input *in, const char *const *lists);

/* Reads up to and with the header. Close it whatever this returns. */
MUST_CHECK int table_open(struct table *t, struct input *in);
/* Moves to the next row that is not empty. Returns 1, 0 at the end, or -1. */
MUST_CHECK int table_next(struct table *t);
void table_close(struct table *t);

/* The column with one of `names`, which bars divide, or -1. Case, spaces, hyphens and underscores do not
 * count. */
int table_column(const struct table *t, const char *names);
/* Trimmed; empty for N/A, a short row or the column -1. */
struct str table_cell(const struct table *t, int column);
/* The cell as a plain decimal, without decimal comma or grouping; empty when it is no number. It holds until
 * the next call. */
struct str table_number(struct table *t, int column);
/* Fails with the file, the line, the column and what it should have held. */
int table_refuse(const struct table *t, int column, const char *wanted);

#endif
