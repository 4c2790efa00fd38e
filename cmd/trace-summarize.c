/* trace-summarize: a rank's records in; its summary out, which is all that trace-diagnose reads. Spans that
 * pass its memory budget wait in a temporary file.
 *
 *     trace-read PROFILE_DIR | trace-summarize | trace-diagnose
 */
#include "base/file.h"
#include "cli/filter.h"
#include "cli/peak_options.h"
#include "job/summarize.h"

static struct filter filter;
static struct summary_run *run;
static struct summary_form form;
static const char *timeline_path;
static struct outfile timeline;
static int64_t budget = INT64_C(1) << 30;

static const struct option_row options[] = {
    {"tables", 0, NULL, "add the tables of the other filters, from the same pass", .flag = &form.tables},
    {"timeline", 0, "FILE", "write the longest spans of each step into FILE, for trace-report",
     .text = &timeline_path},
    {"buffer-size", 'S', "SIZE", "the memory for spans; more goes to TMPDIR (default: 1G)", .size = &budget},
    PEAK_OPTIONS,
    {0},
};

static const struct command command = {"trace-summarize",
                                       "[FILE]...",
                                       "Reduce each rank to the small summary that trace-diagnose reads.",
                                       "trace-read PROFILE_DIR | trace-summarize | trace-diagnose",
                                       "records from trace-read",
                                       options,
                                       filter_options};

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    filter_protect(&filter, timeline_path);
    peak_options_check();
    memory_set_budget((size_t)budget);

    run = summary_run_new();
    while (filter_next(&filter))
        filter_check(&filter, summary_run_take_record(run, &filter.record));

    if (timeline_path) {
        cli_check(outfile_open(&timeline, timeline_path));
        form.timeline = &timeline.buf;
    }
    int found = summary_run_finish(run, form, &cli_out);
    cli_check(found < 0 ? -1 : 0);
    if (timeline_path)
        cli_check(outfile_close(&timeline));

    if (!found)
        say("no device work in the input: it has no compute or comm span");
    return cli_finish();
}
