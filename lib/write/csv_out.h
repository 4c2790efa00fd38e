/* The lines of a CSV file, one by one. */
#ifndef WRITE_CSV_OUT_H
#define WRITE_CSV_OUT_H

#include "write/sheet.h"

void csv_put_header(struct buf *out, const struct sheet *sheet);
void csv_put_row(struct buf *out, const struct sheet *sheet, struct record *r);

#endif
