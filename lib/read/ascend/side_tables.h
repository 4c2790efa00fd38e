/* The tables beside an Ascend timeline that say more about it: the list of kernels, and those of memory. */
#ifndef READ_ASCEND_SIDE_TABLES_H
#define READ_ASCEND_SIDE_TABLES_H

#include "read/format.h"

/* Whether the file named `other` goes into the timeline named `name` in the same folder. */
bool ascend_is_side_table(const char *name, const char *other);

/* Adds what those among the profile's side files say, as far as the run keeps it. One that cannot be read
 * costs only itself, and a warning. Needs the spans' kinds. */
void ascend_read_side_tables(const struct reading *run, const struct profile *p, struct timeline *t);

#endif
