/* trace-launch: spans in; a `launch` record for each rank and step, and a `gap` for each idle stretch of a
 * device, out. It holds the spans.
 *
 *     trace-read PROFILE_DIR | trace-launch --top 5 | trace-write
 */
#include "cli/filter.h"
#include "load/from_records.h"
#include "model/borders.h"
#include "write/timeline_records.h"

static struct filter filter;
static struct job job = {.wants = IDLE_WANTS | WANT_COMM_OPS};
static struct gap_limits limits = {0, NONE};

static const struct option_row options[] = {
    {"min", 0, "TIME", "leave out gaps shorter than this, such as 50us", .time = &limits.shortest},
    {"top", 0, "N", "write only each rank's N longest gaps, longest first", .count = &limits.count},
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
    filter_start(&filter, &command, argc, argv);
    while (filter_next(&filter))
        filter_check(&filter, job_add_record(&job, &filter.record));
    job_finish(&job);
    stretch_steps_to_job(&job);

    bool found = false;
    vec_each (rank, &job.ranks) {
        struct device_time time = {0};
        struct launch_table table = {limits};
        device_time_advance(&time, rank);
        launches_add(&table, rank, &time);
        cli_check(launches_finish(&table, rank));

        found |= table.steps.n > 0;
        launches_write(&job, rank, &table, &cli_out);
        launch_table_free(&table);
        device_time_free(&time);
    }

    if (!found)
        say("no device work in the input: it has no compute or comm span");
    return cli_finish();
}
