/* trace-read: profiles, tables and records in; `source`, then `span`, `comm_task`, `counter`, `mark`, `event`
 * or `row` records out. It holds one file's events, 40 bytes each; marks and rows stream.
 *
 *     trace-read PROFILE_DIR | trace-overlap
 */
#include <sys/stat.h>

#include "base/thread.h"
#include "cli/cli.h"
#include "discover/plan.h"
#include "record/put.h"

static struct reading run = {.out = &cli_out, .epoch = NONE, .keep = KEEP_ALL};
static int64_t as_rank = NONE;
static const char *keep;
static bool list, null_separated;

static const struct option_row options[] = {
    {"keep", 0, "LIST", "keep only these types and kinds, such as compute,comm,step", .text = &keep},
    {"args", 0, NULL, "add each event's own arguments", .flag = &run.args},
    {"as-rank", 0, "N", "give all records this rank", .count = &as_rank},
    {"epoch", 0, "NS", "count times from here, in nanoseconds since 1970", .count = &run.epoch},
    {"salvage", 0, NULL, "accept a file that is cut short", .flag = &run.salvage},
    {"new-marks", 0, NULL, "read raw slices in the layout of the newest chips", .flag = &run.new_marks},
    {"tick-mhz", 0, "MHZ", "the tick rate of marks, where the profile does not give it",
     .real = &run.tick_mhz},
    {"list", 0, NULL, "only list the files that would be read, with their ranks", .flag = &list},
    {"null", 'z', NULL, "with --list: rank, stamp and path, each ended by a NUL", .flag = &null_separated},
    {"jobs", 'j', "N", "use N threads (default: the cores, up to 8)", .count = &thread_limit},
    {0},
};

static const struct command command = {
    "trace-read",
    "[FILE|FOLDER]...",
    "Turn Ascend and PyTorch profiles, Chrome traces, step marks and tables into records.",
    "trace-read PROFILE_DIR | trace-overlap | trace-write",
    "a profile",
    options};

static unsigned parse_keep(const char *words)
{
    struct str rest = str_of(words), word;
    unsigned bits = 0;
    while (str_split(&rest, ",", &word)) {
        word = str_trim(word);
        if (!keep_bits(word) && !str_is(word, "source"))
            cli_misuse("--keep: '%.*s' is neither a type that trace-read writes nor a kind of span",
                       STR_ARG(word));
        bits |= keep_bits(word);
    }
    return bits;
}

/* For scripts, since a path can hold any byte. The stamp changes when the file does. */
static void list_plainly(const struct profile *p)
{
    struct stat info = {0};
    if (p->rank != NONE)
        buf_int(&cli_out, p->rank);
    stat(p->path, &info);
    buf_printf(&cli_out, "%c%lld@%lld.%09ld%c%s%c", 0, (long long)info.st_size,
               (long long)info.st_mtim.tv_sec, info.st_mtim.tv_nsec, 0, p->path, 0);
}

static void list_as_record(const struct profile *p)
{
    put_begin(&cli_out, "profile", p->rank);
    put_text(&cli_out, "path", p->path);
    put_text(&cli_out, "format", p->format->name);
    put_int(&cli_out, "device", p->device);
    put_text(&cli_out, "problem", p->problem);
    put_end(&cli_out);
}

static int list_profile(const struct profile *p)
{
    (null_separated ? list_plainly : list_as_record)(p);
    return p->problem ? fail("%s", p->problem) : 0;
}

int main(int argc, char **argv)
{
    struct operands operands = cli_start(&command, argc, argv);
    if (run.tick_mhz < 0)
        cli_misuse("--tick-mhz takes a number above 0");
    if (keep)
        run.keep = parse_keep(keep);
    profile_list profiles = plan_profiles(operands.v, operands.n, as_rank, list);
    vec_each (p, &profiles) {
        /* One bad file does not keep the others from being read. */
        if (!cli_out.error && (list ? list_profile(p) : profile_read(&run, p)))
            cli_complain();
        warnings_show();
        profile_free(p);
    }
    vec_free(&profiles);
    return cli_finish();
}
