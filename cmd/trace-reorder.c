/* trace-reorder: sorted `mark` records in; the same marks, each iteration's together, out. It holds the open
 * iterations.
 *
 *     trace-read PROF_DIR | trace-sort -u | trace-reorder | trace-iter
 */
#include "cli/filter.h"
#include "marks/reorder.h"

static struct filter filter;
static struct reorder queue = {.out = &cli_out};

static const struct command command = {
    "trace-reorder",
    "[FILE]...",
    "Bring the step marks of each iteration together, where runs of a model overlap.",
    "trace-read PROF_DIR | trace-sort -u | trace-reorder | trace-iter",
    "sorted marks",
    NULL,
    filter_options};

static int take(struct record *r)
{
    struct mark mark;
    if (mark_of(r, &mark))
        return -1;

    if (reorder_add(&queue, &mark, r->line, STR("\n")) == 0)
        return 0;

    cli_out.n = 0; /* what is not yet written would only make a wrong table */
    return -1;
}

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);

    /* Marks must not be passed on as they come, so the passing is done here. */
    bool pass = filter.passes_all;
    filter.passes_all = filter.passes_sources = false;

    while (filter_next(&filter)) {
        if (record_is(&filter.record, "mark"))
            filter_check(&filter, take(&filter.record));
        else if (pass || record_is(&filter.record, "source"))
            put_line(&cli_out, filter.record.line);
    }

    if (!queue.stretches.seen.n)
        say("no marks in the input");
    reorder_finish(&queue);
    return cli_finish();
}
