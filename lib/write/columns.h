/* A table's own columns as the fields of `row` and `event` records. */
#ifndef WRITE_COLUMNS_H
#define WRITE_COLUMNS_H

#include "read/format.h"
#include "read/tables/table.h"

struct own_columns {
    VEC(char *) keys; /* by column: `,"name":`, or NULL for one that has another use */
    int rank;         /* the column that gives the rank, or -1 */
};

/* `used` are the columns to leave out, and `taken` the names that get an underscore; the lists end with -2
 * and NULL. */
struct own_columns columns_of(const struct table *t, const int *used, const char *const *taken);
/* Starts the record of the current row, with its rank. */
MUST_CHECK int columns_begin(struct buf *out, const char *type, const struct profile *p, struct table *t,
                             const struct own_columns *columns);
/* Ends it with the table's own columns: numbers as numbers, and no field for an empty cell. */
void columns_end(struct buf *out, struct table *t, const struct own_columns *columns);
void columns_free(struct own_columns *columns);

#endif
