/* trace-iter: reordered `mark` records in; `iteration`, `all_reduce` and `step_time` records out, after each
 * rank. It holds one rank's rows.
 *
 *     trace-read PROF_DIR | trace-sort -u | trace-reorder | trace-iter
 */
#include "cli/step_filter.h"

static struct filter filter;

static const struct command command = {
    "trace-iter",
    "[FILE]...",
    "Turn step marks into the tables of iterations, all-reduces and user steps.",
    "trace-read PROF_DIR | trace-sort -u | trace-reorder | trace-iter",
    "marks from trace-reorder",
    NULL,
    filter_options};

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    filter_step_tables(&filter, TABLE_ITERATIONS, "no whole iteration in the input");
    return cli_finish();
}
