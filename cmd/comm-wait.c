/* comm-wait: `comm_task` records and `comm` spans in; a `comm_wait` for each operator in which a rank waited
 * out. It holds those tasks and spans.
 *
 *     trace-read PROFILE_DIR | comm-wait | trace-write
 */
#include "analysis/wait.h"
#include "cli/filter.h"

static struct filter filter;
static struct job job = {.wants = WAIT_WANTS};

static const struct command command = {
    "comm-wait",
    "[FILE]...",
    "Name the peer that each rank waited for in each collective, and for how long.",
    "trace-read PROFILE_DIR | comm-wait | trace-write",
    "records from trace-read",
    NULL,
    filter_options};

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    while (filter_next(&filter))
        filter_check(&filter, job_add(&job, &filter.record));
    job_finish(&job);
    if (!waits_write(&job, &cli_out))
        say("no communication in the input: it has no comm span and no comm_task");
    return cli_finish();
}
