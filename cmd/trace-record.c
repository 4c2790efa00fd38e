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

enum { POINTS, ITT, NVTX, SOURCE_COUNT };
static const char *const sources[SOURCE_COUNT] = {"points", "itt", "nvtx"};
static const char *path, *from;

static const struct option_row options[] = {
    {"output", 'o', "FILE", "record into FILE; %p stands for the pid", .text = &path},
    {"from", 0, "LIST", "record only these of points, itt and nvtx (default: all)", .text = &from},
    {0},
};

static const struct command command = {
    "trace-record",
    "-o FILE -- COMMAND [ARGUMENT]...",
    "Run a program, and record its profiling points, ITT marks and NVTX marks.",
    "trace-record -o run.tp -- ./decoder input.wav",
    NULL,
    options,
    NULL,
    true};

/* Each is beside the commands, in lib/tracepipe; a build without its headers has none. */
static void use_collector(const char *source, const char *variable)
{
    char *self = realpath("/proc/self/exe", NULL), *bin = path_folder(self ? self : "."),
         *prefix = path_folder(bin);
    char *library = xprintf("%s/lib/tracepipe/collect-%s.so", prefix, source);
    if (access(library, R_OK) == 0)
        setenv(variable, library, 1);
    else if (from)
        cli_check(fail("%s: not there; tracepipe was built without the %s headers", library, source));
    else
        say("%s marks are not recorded, because tracepipe was built without their headers", source);
    free(self);
    free(bin);
    free(prefix);
    free(library);
}

static void choose_sources(void)
{
    const char *list = from ? from : "points,itt,nvtx";
    for (struct str rest = str_of(list), word; str_split(&rest, ",", &word);) {
        int source = str_choose(word, sources, SOURCE_COUNT);
        if (source < 0)
            cli_misuse("--from takes points, itt and nvtx, not '%.*s'", STR_ARG(word));
        if (source != POINTS)
            use_collector(sources[source], source == ITT ? "INTEL_LIBITTNOTIFY64" : "NVTX_INJECTION64_PATH");
    }
    setenv("INTEL_ITTNOTIFY_GROUPS", "all", 0);
    setenv("TP_RECORD", list, 1);
}

/* The program and all its children append to it, wherever they have gone. */
static void begin_recording(void)
{
    static const struct tp_file_header header = {TP_FILE_MAGIC, TP_FILE_VERSION, 0, 0};
    struct outfile file;
    if (!strstr(path, "%p")) {
        cli_check(outfile_open(&file, path));
        buf_add(&file.buf, (struct str){(const char *)&header, sizeof header});
        cli_check(outfile_close(&file));
    }
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0),
         *whole = xprintf("%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    setenv("TP_TRACE", whole, 1);
    free(folder);
    free(whole);
}

int main(int argc, char **argv)
{
    void (*on_pipe)(int) = signal(SIGPIPE, SIG_DFL), (*on_size)(int) = signal(SIGXFSZ, SIG_DFL);
    struct operands program = cli_start(&command, argc, argv);
    if (!path || !program.n)
        cli_misuse("name the recording with -o, and then the program to run");
    for (size_t i = 0; i < program.n; i++)
        if (same_file(path, program.v[i]))
            cli_misuse("recording into %s would replace what the program needs", path);
    choose_sources();
    begin_recording();
    signal(SIGPIPE, on_pipe);
    signal(SIGXFSZ, on_size);
    execvp(program.v[0], program.v);
    say("%s: %s", program.v[0], strerror(errno));
    return errno == ENOENT ? 127 : 126;
}
