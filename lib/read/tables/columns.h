/* A table's own columns as the fields of `row` and `event` records. */
#ifndef READ_TABLES_COLUMNS_H
#define READ_TABLES_COLUMNS_H

#include "read/format.h"
#include "read/tables/table.h"

struct own_columns {
    VEC(char *) keys; /* by column: `,"name":`, or NULL for one that is left out */
    int rank;         /* the column that gives the rank, or NO_COLUMN */
};

/* A field for each column. A name that is `type`, in `taken` or there twice gets an underscore; `taken` ends
 * with NULL. Free the result with columns_free. */
struct own_columns columns_of(const struct table *t, const char *const *taken);

/* Leaves out a column that has another use. NO_COLUMN does nothing. */
void columns_leave_out(struct own_columns *columns, int column);

/* Starts the record of the current row, with its rank. Fails when the rank's cell is no rank. */
MUST_CHECK int columns_begin(struct buf *out, const char *type, const struct profile *p, struct table *t,
                             const struct own_columns *columns);

/* Ends it with the table's own columns: numbers as numbers, and no field for an empty cell. */
void columns_end(struct buf *out, struct table *t, const struct own_columns *columns);

void columns_free(struct own_columns *columns);

#endif
