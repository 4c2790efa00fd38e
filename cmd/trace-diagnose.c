/* trace-diagnose: the summaries of a job's ranks in; `finding` records, costliest first, then `note` records,
 * one `job` record and the `path_part` records out. It holds the summaries.
 *
 *     trace-read PROFILE_DIR | trace-summarize | trace-diagnose | trace-write --to summary
 */
#include "cli/filter.h"
#include "job/judge.h"
#include "record/put.h"

static struct filter filter;
static struct verdict_run *run;
static bool details, tables;

static const struct option_row options[] = {
    {"details", 0, NULL, "add each rank's step, waits and tier, and how the named ones differ",
     .flag = &details},
    {"tables", 0, NULL, "write the rows of every table of trace-analyze; implies --details", .flag = &tables},
    {0},
};

static const struct command command = {
    "trace-diagnose",
    "[FILE]...",
    "Name the rank that holds a job back, the cause, the line and the cost.",
    "trace-read PROFILE_DIR | trace-summarize | trace-diagnose | trace-write --to summary",
    "summaries from trace-summarize",
    options,
    filter_options};

static int print_rows(void *unused, struct buf *text)
{
    (void)unused;
    buf_add(&cli_out, buf_str(text));
    buf_free(text);
    return 0;
}

static int take_record(struct record *r)
{
    /* The MFU is part of the verdict. */
    bool is_wanted = tables || record_is(r, "utilization");
    if (is_wanted && !filter.passes_all && !is_only_for_verdict(r) && !record_is(r, "source"))
        put_line(&cli_out, r->line);
    return verdict_run_take_record(run, r);
}

static void finish(void)
{
    struct relay *rows = tables ? relay_start(print_rows, NULL) : NULL;
    struct buf verdict = {0};
    if (!verdict_run_judge(run, details || tables, rows, &verdict))
        say("no summary of device work in the input; it comes from trace-summarize");

    if (rows)
        cli_check(relay_finish(rows));
    print_rows(NULL, &verdict);
}

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);

    run = verdict_run_new();
    while (filter_next(&filter))
        filter_check(&filter, take_record(&filter.record));

    finish();
    verdict_run_free(run);
    return cli_finish();
}
