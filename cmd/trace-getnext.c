/* trace-getnext: reordered `mark` records in; `getnext` records out, after each rank. It holds one rank's
 * rows.
 *
 *     trace-read PROF_DIR | trace-sort -u | trace-reorder | trace-getnext
 */
#include "cli/step_filter.h"

static struct filter filter;

static const struct command command = {"trace-getnext",
                                       "[FILE]...",
                                       "Turn step marks into the table of data fetches.",
                                       "trace-read PROF_DIR | trace-sort -u | trace-reorder | trace-getnext",
                                       "marks from trace-reorder",
                                       NULL,
                                       filter_options};

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    filter_step_tables(&filter, TABLE_FETCHES, "no data fetch in the input");
    return cli_finish();
}
