/* trace-report: any records in; one HTML page that needs no server and no network out. It holds sums, the
 * rows that it shows, and any spans.
 *
 *     trace-read timings.csv | rank-partial | trace-report -o report.html
 */
#include "base/file.h"
#include "cli/filter.h"
#include "report/report.h"

static struct filter filter;
static struct report report;
static struct outfile file;
static const char *path, *ranks, *steps;

static const struct option_row options[] = {
    {"output", 'o', "FILE", "write FILE, whole or not at all", .text = &path},
    {"title", 0, "TEXT", "the page's title", .text = &report.title},
    {"rank", 0, "LIST", "the ranks that the timeline holds, such as 0,4-7", .text = &ranks},
    {"step", 0, "LIST", "the steps that it holds", .text = &steps},
    {0},
};

static const struct command command = {"trace-report",
                                       "[FILE]...",
                                       "Turn a verdict, tables, a ranking or spans into one HTML page.",
                                       "trace-read timings.csv | rank-partial | trace-report -o report.html",
                                       "records",
                                       options,
                                       sink_options};

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    if (report_choose(&report, ranks, steps))
        cli_misuse("%s", failure());

    filter_protect(&filter, path);
    if (path)
        cli_check(outfile_open(&file, path));

    while (filter_next(&filter))
        filter_check(&filter, report_add(&report, &filter.record));

    cli_check(report_write(&report, path ? &file.buf : &cli_out));
    if (!report.body.n)
        say("no findings, tables, tiers or spans in the input");
    if (path)
        cli_check(outfile_close(&file));
    return cli_finish();
}
