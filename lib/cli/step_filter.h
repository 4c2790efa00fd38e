/* The loop that trace-iter and trace-getnext share. */
#ifndef CLI_STEP_FILTER_H
#define CLI_STEP_FILTER_H

#include "cli/filter.h"
#include "marks/iterations.h"

/* Reads reordered marks, and writes the tables in `wants` after each rank. Where there are marks and no rows,
 * it says `no_rows`. It ends the command at an error. */
void filter_step_tables(struct filter *filter, unsigned wants, const char *no_rows);

#endif
