/* trace-diagnose: the summaries of a job's ranks in; `finding` records, costliest first, then `note` records,
 * one `job` record and the `path_part` records out. It holds the summaries.
 *
 *     trace-read PROFILE_DIR | trace-summarize | trace-diagnose | trace-write --to summary
 */
#include "cli/filter.h"
#include "write/job_records.h"

static struct filter filter;
static struct verdict_run *run;
static bool details;

static const struct option_row options[] = {
    {"details", 0, NULL, "add each rank's step, waits and tier, and how the named ones differ",
     .flag = &details},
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

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);

    run = verdict_run_new();
    while (filter_next(&filter))
        filter_check(&filter, verdict_run_take_record(run, &filter.record));

    if (!verdict_run_judge(run, details, NULL, &cli_out))
        say("no summary of device work in the input; it comes from trace-summarize");
    verdict_run_free(run);
    return cli_finish();
}
