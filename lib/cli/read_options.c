#include "cli/read_options.h"

#include "base/transcode.h"

static bool salvage, new_marks;
static double tick_mhz;
static const char *comm_name, *step_name;

const struct option_row read_options[] = {
    {"salvage", 0, NULL, "accept a file that is cut short", .flag = &salvage},
    {"comm-name", 0, "REGEX", "kernels whose names match are communication too", .text = &comm_name},
    {"step-name", 0, "REGEX", "spans whose names match are the steps", .text = &step_name},
    {"encoding", 0, "NAME", "the encoding of text with no byte-order mark (default: UTF-8)",
     .text = &input_encoding},
    {"new-marks", 0, NULL, "read raw slices in the layout of the newest chips", .flag = &new_marks},
    {"tick-mhz", 0, "MHZ", "the tick rate of marks, where the profile does not give it", .real = &tick_mhz},
    {0},
};

/* Returns `pattern`, or NULL when the option was not given. */
static struct pattern *compile(struct pattern *pattern, const char *option, const char *text)
{
    if (!text)
        return NULL;
    if (pattern_compile(pattern, text))
        cli_misuse("--%s: %s", option, failure());
    return pattern;
}

void read_options_apply(struct reading *run)
{
    static struct pattern comm_pattern, step_pattern;

    if (tick_mhz < 0)
        cli_misuse("--tick-mhz takes a number above 0");
    if (input_encoding && !encoding_is_known(input_encoding))
        cli_misuse("--encoding takes a name that `iconv -l` lists, not '%s'", input_encoding);

    run->salvage = salvage;
    run->new_marks = new_marks;
    run->tick_mhz = tick_mhz;
    run->comm_name = compile(&comm_pattern, "comm-name", comm_name);
    run->step_name = compile(&step_pattern, "step-name", step_name);
}

void read_options_store(struct buf *out)
{
    for (const struct option_row *row = read_options; row->name; row++) {
        if (row->flag && *row->flag)
            buf_printf(out, "--%s%c", row->name, '\0');
        if (row->text && *row->text)
            buf_printf(out, "--%s=%s%c", row->name, *row->text, '\0');
        if (row->real && *row->real > 0)
            buf_printf(out, "--%s=%.17g%c", row->name, *row->real, '\0');
    }
}
