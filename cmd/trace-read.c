/* trace-read: profiles, tables and records in; `source`, then `span`, `comm_task`, `counter`, `mark`, `event`
 * or `row` records out. It holds one file's events, 40 bytes each, and past -S puts them in a temporary file;
 * marks and rows stream.
 *
 *     trace-read PROFILE_DIR | trace-overlap
 */
#include "base/thread.h"
#include "cli/read_options.h"
#include "discover/plan.h"
#include "record/put.h"

static struct reading run = {.out = &cli_out, .epoch = NONE, .keep = KEEP_ALL};
static int64_t as_rank = NONE, memory = 1 << 30;
static const char *keep;
static bool list, null_separated;

static const struct option_row options[] = {
    {"keep", 0, "LIST", "keep only these types and kinds, such as compute,comm,step", .text = &keep},
    {"args", 0, NULL, "add each event's own arguments", .flag = &run.args},
    {"as-rank", 0, "N", "give all records this rank", .count = &as_rank},
    {"epoch", 0, "NS", "count times from here, in nanoseconds since 1970", .count = &run.epoch},
    {"list", 0, NULL, "only list the files that would be read, with their ranks", .flag = &list},
    {"null", 'z', NULL, "with --list: rank, stamp and path, each ended by a NUL", .flag = &null_separated},
    {"buffer-size", 'S', "SIZE", "the memory for a file's events; more goes to TMPDIR (default: 1G)",
     .size = &memory},
    {"jobs", 'j', "N", "use N threads (default: the cores, up to 8)", .count = &thread_limit},
    {0},
};

static const struct command command = {
    .name = "trace-read",
    .operands = "[FILE|FOLDER]...",
    .summary = "Turn Ascend and PyTorch profiles, Chrome traces, step marks and tables into records.",
    .example = "trace-read PROFILE_DIR | trace-overlap | trace-write",
    .wants = "a profile",
    .options = options,
    .shared = read_options,
};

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

/* For scripts, since a path can hold any byte. */
static void list_plainly(const struct profile *p)
{
    if (p->rank != NONE)
        buf_int(&cli_out, p->rank);
    buf_char(&cli_out, '\0');
    profile_stamp(&cli_out, p);
    buf_printf(&cli_out, "%c%s%c", '\0', p->path, '\0');
}

/* `problem` is NULL for a file that can be read. */
static void list_file(const struct profile *p, const char *problem)
{
    if (null_separated) {
        list_plainly(p);
        return;
    }

    put_begin(&cli_out, "profile", p->rank);
    put_text(&cli_out, "path", p->path);
    put_text(&cli_out, "format", problem ? "unreadable" : p->format->name);
    put_int(&cli_out, "device", p->device);
    put_text(&cli_out, "problem", problem);
    put_end(&cli_out);
}

static void report_left_out(const struct left_out *item)
{
    if (!left_out_is_error(item)) {
        /* Such files hold no marks. */
        warning(run.keep != KEEP_MARKS || item->cause == LEFT_DUPLICATE, "%s", item->problem);
        return;
    }

    if (list)
        list_file(&(struct profile){.path = item->path, .rank = item->rank, .device = NONE}, item->problem);
    fail("%s", item->problem);
    cli_complain();
}

int main(int argc, char **argv)
{
    struct operands operands = cli_start(&command, argc, argv);
    read_options_apply(&run);
    memory_set_budget((size_t)memory);
    if (keep)
        run.keep = parse_keep(keep);

    struct plan plan = plan_make(operands.v, operands.n, as_rank, list);

    /* Dumps are many and alike, so each can use the memory of the one before. */
    if (plan.units.n && plan.units.v[0].files.v[0].format->content == HOLDS_DUMP)
        memory_keep_freed();

    vec_each (unit, &plan.units) {
        if (list) {
            vec_each (file, &unit->files)
                list_file(file, NULL);
        } else {
            /* One bad file does not keep the others from being read. */
            unit_read(&run, unit, cli_complain);
        }
    }
    vec_each (item, &plan.left_out)
        report_left_out(item);

    plan_free(&plan);
    return cli_finish();
}
