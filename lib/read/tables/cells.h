/* The rows of a text file as cells, through libcsv. */
#ifndef READ_TABLES_CELLS_H
#define READ_TABLES_CELLS_H

#include <csv.h>

#include "base/buf.h"
#include "base/input.h"

struct cells {
    struct input *in;
    struct csv_parser parser;
    uint64_t line;    /* where the current row ends */
    struct buf text;  /* the current row's cells, as valid UTF-8, */
    VEC(size_t) ends; /* and where each ends */
    bool row_done;
    bool not_utf8; /* some bytes so far became U+FFFD */

    /* For a writer that puts quotes around a text but does not double those in it: the one column of free
     * text, and how many columns there are. `width` is 0 for any other writer. */
    size_t text_column, width;
};

/* Borrows `in`. */
void cells_open(struct cells *c, struct input *in, char separator);
void cells_close(struct cells *c);

/* Moves to the next row that is not empty. Returns 1, 0 at the end, or -1. */
MUST_CHECK int cells_next(struct cells *c);

/* Trimmed; empty for N/A, and past the row's end. It holds until the next row. */
struct str cell_at(const struct cells *c, size_t column);

/* How many of the row's cells hold more than blanks. */
size_t cells_filled(const struct cells *c);

/* Whether the row begins as a comment or a Markdown fence does. */
bool cells_are_remark(const struct cells *c);

#endif
