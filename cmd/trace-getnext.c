/* trace-getnext: reordered `mark` records in; `getnext` records out, after each rank. It holds one rank's
 * rows.
 *
 *     trace-read PROF_DIR | trace-sort -u | trace-reorder | trace-getnext
 */
#include "cli/filter.h"
#include "marks/iterations.h"

static struct filter filter;
static struct step_tables tables = {.wants = TABLE_FETCHES};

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
    while (filter_next(&filter))
        filter_check(&filter, tables_take(&tables, &filter.record, &cli_out));
    if (!tables_flush(&tables, &cli_out))
        say(tables.stretches.seen.n ? "no data fetch in the input" : "no marks in the input");
    return cli_finish();
}
