#include "cli/filter.h"

#include "base/file.h"
#include "record/put.h"
#include "record/units.h"

static bool pass, skip_bad;

#define SKIP_BAD_ROW \
    { \
        "skip-bad", 0, NULL, "count bad records and go on", .flag = &skip_bad \
    }

const struct option_row filter_options[] = {
    {"pass", 0, NULL, "pass the input on too, so that filters chain", .flag = &pass},
    SKIP_BAD_ROW,
    {0},
};
const struct option_row sink_options[] = {SKIP_BAD_ROW, {0}};

void filter_start(struct filter *f, const struct command *command, int argc, char **argv)
{
    struct operands files = cli_start(command, argc, argv);
    *f = (struct filter){.stream = {.paths = files.v, .count = files.n},
                         .passes_sources = command->shared == filter_options,
                         .passes_all = pass};
}

void filter_protect(const struct filter *f, const char *path)
{
    if (!path)
        return;

    for (size_t i = 0; i < f->stream.count; i++) {
        const char *input = f->stream.paths[i];
        if (same_file(path, strcmp(input, "-") == 0 ? "/dev/stdin" : input))
            cli_misuse("writing %s would replace the input", path);
    }
}

static void skip_or_stop(const struct filter *f)
{
    static bool shown;
    if (!skip_bad)
        cli_die();

    /* The first is shown with its line and cause, and the rest are counted. */
    if (!shown)
        say("%s", failure());
    shown = true;
    warning(1, "%s: skipped a bad record", f->stream.in.name);
}

/* A type that is misspelt would take its records out of every sum. */
static void check_type(const struct filter *f)
{
    enum { SHOWN_BYTES = 40 };
    struct str type = record_get(&f->record, F_type)->text;

    if (!type.n)
        warning(1, "%s: ignored a record that has no type", f->stream.in.name);
    else if (!fields_of(type))
        warning(1, "%s: ignored a record of the unknown type '%.*s'; tracepipe(5) lists the types",
                f->stream.in.name, (int)MIN(type.n, SHOWN_BYTES), type.p);
}

bool filter_next(struct filter *f)
{
    enum stream_result result;
    while (unlikely((result = stream_next(&f->stream, &f->record)) == STREAM_BAD_RECORD))
        skip_or_stop(f);

    if (unlikely(result == STREAM_FAILED || cli_out.error))
        cli_die();
    if (result == STREAM_END)
        return false;

    if (!record_is(&f->record, "span") && !f->takes_any_type && !f->passes_all)
        check_type(f);
    if (f->passes_all || (f->passes_sources && record_is(&f->record, "source")))
        put_line(&cli_out, f->record.line);
    return true;
}

void filter_reject(struct filter *f)
{
    stream_locate(&f->stream);
    if (!f->record.faulty)
        cli_die();
    skip_or_stop(f);
}
