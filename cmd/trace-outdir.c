/* trace-outdir: runs a command while it holds a folder of results; from inside that command, moves the drafts
 * into the folder. It deletes or replaces only what the same pipeline wrote. It holds the manifest.
 *
 *     trace-outdir -o out --pipeline mine ./mine.sh
 */
#include <signal.h>
#include <unistd.h>

#include "cli/cli.h"
#include "outdir/hold.h"

static struct outdir out;
static bool publish;
static const char *prune;

static const struct option_row options[] = {
    {"output", 'o', "OUT", "the folder of results", .text = &out.path},
    {"pipeline", 0, "NAME", "whose results they are", .text = &out.pipeline},
    {"publish", 0, NULL, "from inside COMMAND: move the drafts into OUT, and list them", .flag = &publish},
    {"prune", 0, "FOLDER", "with --publish: remove the earlier results in OUT/FOLDER", .text = &prune},
    {0},
};

static const struct command command = {
    .name = "trace-outdir",
    .operands = "-o OUT --pipeline NAME [COMMAND...]",
    .summary = "Lock a folder of results for a pipeline, and replace only what that pipeline wrote.",
    .example = "trace-outdir -o out --pipeline mine ./mine.sh",
    .options = options,
    .runs_program = true,
};

static void check_options(struct operands operands)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";

    if (!out.path || !*out.path)
        cli_misuse("name the folder for the results with -o");
    if (!out.pipeline || !*out.pipeline || out.pipeline[strspn(out.pipeline, plain)])
        cli_misuse("--pipeline takes a name of letters, digits, - and _");
    if (publish == (operands.n > 0))
        cli_misuse("give either a command to run, or --publish");
    if (prune && !publish)
        cli_misuse("--prune needs --publish");
    if (publish && !outdir_join(&out))
        cli_misuse("--publish works only inside a command that holds %s", out.path);
}

int main(int argc, char **argv)
{
    struct operands operands = cli_start(&command, argc, argv);
    check_options(operands);
    message_command = out.pipeline;

    if (publish) {
        cli_check(outdir_publish(&out, prune, &cli_out));
        return cli_finish();
    }

    cli_check(outdir_hold(&out, HOLD_ALONE));
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    execvp(operands.v[0], operands.v);

    fail_errno(operands.v[0]);
    cli_die();
}
