/* trace-compare: the summaries of two runs in; one `comparison` record and the `difference` records out. It
 * holds one run's summaries at a time.
 *
 *     trace-read PROFILE_DIR | trace-summarize | trace-compare --against OLD_OUT | trace-write --to summary
 */
#include <sys/stat.h>

#include "cli/filter.h"
#include "job/comparison.h"
#include "job/earlier.h"

static struct filter filter;
static struct comparison_run run;
static const char *against, *fail_above;
static bool dfg;

static const struct option_row options[] = {
    {"against", 0, "OLD", "the earlier run: its summaries, or its OUT folder", .text = &against},
    {"fail-above", 0, "PERCENT", "end with status 3 if a step is slower by more, such as 5%",
     .text = &fail_above},
    {"dfg", 0, NULL, "add the graph of what only one of the runs does", .flag = &dfg},
    {0},
};

static const struct command command = {
    "trace-compare",
    "--against OLD [FILE]... | OLD NEW",
    "Say whether a run is slower than an earlier one, and which work made it so.",
    "trace-read PROFILE_DIR | trace-summarize | trace-compare --against OLD_OUT | trace-write --to summary",
    "summaries from trace-summarize",
    options,
    sink_options};

/* Each operand is a file of records or a folder of results. */
static void read_run(enum run which, char *const *operands, size_t count)
{
    name_list paths = {0};
    for (size_t i = 0; i < count; i++) {
        struct stat info;
        if (stat(operands[i], &info) == 0 && S_ISDIR(info.st_mode))
            cli_check(list_run_files(operands[i], &paths));
        else
            vec_push(&paths, xstrdup(operands[i]));
    }

    filter.stream = (struct stream){.paths = paths.v, .count = paths.n};
    while (filter_next(&filter))
        filter_check(&filter, comparison_run_take_record(&run, which, &filter.record));
    stream_close(&filter.stream);
    name_list_free(&paths);

    const char *source = strcmp(operands[0], "-") == 0 ? "the input" : operands[0];
    cli_check(comparison_run_close(&run, which, source));
}

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    char *const *files = filter.stream.paths;
    size_t count = filter.stream.count;

    double limit = 0;
    if (fail_above && !gate_parse(fail_above, &limit))
        cli_misuse("--fail-above takes a percentage such as 5%%, not '%s'", fail_above);
    if (!against && count != 2)
        cli_misuse("name the earlier run with --against, or give the two runs as operands");

    char *old = (char *)against;
    if (!old) {
        old = *files++;
        count--;
    }
    read_run(RUN_BEFORE, &old, 1);
    read_run(RUN_AFTER, files, count);

    struct buf records = {0};
    comparison_run_write(&run, &records, dfg ? &records : NULL);
    buf_add(&cli_out, buf_str(&records));
    int status = cli_finish();

    bool too_slow = false;
    if (fail_above)
        cli_check(gate_check(buf_str(&records), limit, &too_slow));
    buf_free(&records);
    comparison_run_free(&run);
    return !status && too_slow ? STATUS_GATE : status;
}
