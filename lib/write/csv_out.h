/* The lines of a CSV file, one by one. */
#ifndef WRITE_CSV_OUT_H
#define WRITE_CSV_OUT_H

#include "write/sheet.h"

void csv_put_header(struct buf *out, const struct sheet *sheet);
void csv_put_row(struct buf *out, const struct sheet *sheet, struct record *r);
/* The same, faster, for a record of which sheet_is_regular holds. */
void csv_put_regular_row(struct buf *out, struct record *r);

#endif
