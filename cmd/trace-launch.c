/* trace-launch: spans in; a `launch` record for each rank and step, and a `gap` for each idle stretch of a
 * device, out. It holds the spans.
 *
 *     trace-read PROFILE_DIR | trace-launch --top 5 | trace-write
 */
#include "analysis/launch.h"
#include "cli/filter.h"

static struct filter filter;
static struct job job = {.wants = IDLE_WANTS};
static struct gap_limits limits = {0, NONE};

static const struct option_row options[] = {
    {"min", 0, "TIME", "leave out gaps shorter than this, such as 50us", .time = &limits.shortest},
    {"top", 0, "N", "write only each rank's N longest gaps, longest first", .count = &limits.most},
    {0},
};

static const struct command command = {
    "trace-launch",
    "[FILE]...",
    "Show whether the host keeps the device fed, and what it did in each idle gap.",
    "trace-read PROFILE_DIR | trace-launch --top 5 | trace-write",
    "records from trace-read",
    options,
    filter_options};

int main(int argc, char **argv)
{
    bool found = false;
    filter_start(&filter, &command, argc, argv);
    while (filter_next(&filter))
        filter_check(&filter, job_add(&job, &filter.record));
    job_finish(&job);
    vec_each (rank, &job.ranks) {
        struct host host = host_of(&job, rank);
        found |= launch_write(&job, rank, &host, limits, &cli_out);
        host_free(&host);
    }
    if (!found)
        say("no device work in the input: it has no compute or comm span");
    return cli_finish();
}
