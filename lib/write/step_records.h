/* Step tables as records. */
#ifndef WRITE_STEP_RECORDS_H
#define WRITE_STEP_RECORDS_H

#include "marks/iterations.h"

/* Writes `iteration`, `all_reduce`, `step_time` and `getnext` records, and returns how many. */
size_t tables_write(const struct step_tables *tables, struct buf *out);

#endif
