/* trace-write: any records in; a table, a file for another tool, or a picture out. Tables wait for the last
 * record, since any record can add a column; past a few megabytes they wait in a temporary file.
 *
 *     trace-read PROFILE_DIR | trace-overlap | trace-write --to csv > steps.csv
 */
#include "base/file.h"
#include "cli/filter.h"
#include "write/export.h"

static struct filter filter;
static struct export run = {.out = &cli_out, .stream = &filter.stream};
static struct outfile file;
static int format;
static const char *split;

static const struct option_row options[] = {
    {"to", 0, EXPORTER_NAMES, "the format (default: table)", .choice = &format},
    {"type", 0, "TYPE", "write only records of this type", .text = &run.type},
    {"fields", 0, "LIST", "write only these columns, in this order", .text = &run.fields},
    {"output", 'o', "FILE", "write FILE, whole or not at all", .text = &run.path},
    {"split", 0, "DIR", "write a file for each record type into DIR (csv, tsv, ndjson)", .text = &split},
    {0},
};

static const struct command command = {"trace-write",
                                       "[FILE]...",
                                       "Turn records into a table, or into a file for another tool.",
                                       "trace-read PROFILE_DIR | trace-overlap | trace-write --to csv",
                                       "records",
                                       options,
                                       sink_options};

static void check_options(const struct exporter *exporter)
{
    if (split && (run.path || !exporter->write_sheet))
        cli_misuse("--split goes with --to csv, tsv or ndjson, and without -o");
    if (exporter->output == OUTPUT_FOLDER && !run.path)
        cli_misuse("--to %s needs a folder; name it with -o", exporter->name);
    filter_protect(&filter, run.path);
}

static void say_nothing_found(const struct exporter *exporter)
{
    if (run.type)
        say("no %s records in the input", run.type);
    else
        say("no %s in the input", exporter->needs);
}

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    filter.takes_any_type = true;
    const struct exporter *exporter = exporter_at(format);
    check_options(exporter);

    bool to_file = run.path && exporter->output == OUTPUT_STREAM;
    if (to_file) {
        cli_check(outfile_open(&file, run.path));
        run.out = &file.buf;
    }

    while (filter_next(&filter)) {
        if (split)
            filter_check(&filter, export_collect(&run, &filter.record));
        else
            filter_check(&filter, exporter->take(&run, &filter.record));
    }

    int wrote;
    if (split)
        wrote = export_split(&run, exporter, split);
    else
        wrote = exporter->finish(&run);
    cli_check(wrote);
    if (!wrote)
        say_nothing_found(exporter);

    if (to_file)
        cli_check(outfile_close(&file));
    return cli_finish();
}
