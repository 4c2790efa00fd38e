/* trace-record: a program in; the recording of its profiling points, ITT marks and NVTX marks out. It becomes
 * the program, so signals and the exit status are the program's own.
 *
 *     trace-record -o run.tp -- ./decoder input.wav
 */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/cli.h"
#include "points/layout.h"

/* The statuses by which a shell says that it could not run a program. */
enum { CANNOT_RUN = 126, NOT_FOUND = 127 };

static const struct source {
    const char *name;
    const char *variable; /* that names its collector; NULL if it needs none */
} sources[] = {{"points", NULL}, {"itt", "INTEL_LIBITTNOTIFY64"}, {"nvtx", "NVTX_INJECTION64_PATH"}};

static const char *path, *from;

static const struct option_row options[] = {
    {"output", 'o', "FILE", "record into FILE; %p stands for the pid", .text = &path},
    {"from", 0, "LIST", "record only these of points, itt and nvtx (default: all)", .text = &from},
    {0},
};

static const struct command command = {
    .name = "trace-record",
    .operands = "-o FILE -- COMMAND [ARGUMENT]...",
    .summary = "Run a program, and record its profiling points, ITT marks and NVTX marks.",
    .example = "trace-record -o run.tp -- ./decoder input.wav",
    .options = options,
    .runs_program = true,
};

/* Collectors are beside the commands, in lib/tracepipe. The caller frees the path. */
static char *collector_path(const char *name)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *bin = path_folder(self ? self : ".");
    char *prefix = path_folder(bin);
    char *library = xprintf("%s/lib/tracepipe/collect-%s.so", prefix, name);

    xfree(prefix);
    xfree(bin);
    xfree(self);
    return library;
}

static void use_collector(const struct source *source)
{
    char *library = collector_path(source->name);

    if (access(library, R_OK) == 0)
        setenv(source->variable, library, true);
    else if (from)
        cli_check(fail("%s: not there; tracepipe was built without the %s headers", library, source->name));
    else
        say("%s marks are not recorded, because tracepipe was built without their headers", source->name);

    xfree(library);
}

static const struct source *source_named(struct str name)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (str_is(name, sources[i].name))
            return &sources[i];
    cli_misuse("--from takes points, itt and nvtx, not '%.*s'", STR_ARG(name));
}

static void choose_sources(void)
{
    const char *list = from ? from : "points,itt,nvtx";
    for (struct str rest = str_of(list), name; str_split(&rest, ",", &name);) {
        const struct source *source = source_named(name);
        if (source->variable)
            use_collector(source);
    }

    setenv("INTEL_ITTNOTIFY_GROUPS", "all", false);
    setenv("TP_RECORD", list, true);
}

static void write_header(void)
{
    static const struct tp_file_header header = {.magic = TP_FILE_MAGIC, .version = TP_FILE_VERSION};
    struct outfile file;

    cli_check(outfile_open(&file, path));
    buf_add(&file.buf, (struct str){(const char *)&header, sizeof header});
    cli_check(outfile_close(&file));
}

/* The path is made absolute, so that the program and its children find it wherever they have gone. */
static void name_recording(void)
{
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    char *whole = folder ? xprintf("%s/%s", folder, path) : xprintf("%s", path);
    setenv("TP_TRACE", whole, true);

    xfree(whole);
    xfree(folder);
}

int main(int argc, char **argv)
{
    /* cli_start changes these, and the program must get them as they were. */
    sighandler_t on_closed_pipe = signal(SIGPIPE, SIG_DFL);
    sighandler_t on_file_limit = signal(SIGXFSZ, SIG_DFL);

    struct operands program = cli_start(&command, argc, argv);
    if (!path || !program.n)
        cli_misuse("name the recording with -o, and then the program to run");
    for (size_t i = 0; i < program.n; i++)
        if (same_file(path, program.v[i]))
            cli_misuse("recording into %s would replace what the program needs", path);

    choose_sources();
    if (!strstr(path, "%p"))
        write_header();
    name_recording();

    signal(SIGPIPE, on_closed_pipe);
    signal(SIGXFSZ, on_file_limit);
    execvp(program.v[0], program.v);

    int cause = errno;
    say("%s: %s", program.v[0], strerror(cause));
    return cause == ENOENT ? NOT_FOUND : CANNOT_RUN;
}
