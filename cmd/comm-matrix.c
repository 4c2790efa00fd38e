/* comm-matrix: `comm_task` records in; a `comm_link` for each operator, pair of ranks and transport out. It
 * holds the tasks.
 *
 *     trace-read PROFILE_DIR | comm-matrix --total | trace-write
 */
#include "cli/filter.h"
#include "load/from_records.h"
#include "write/comm_records.h"

static struct filter filter;
static struct job job = {.wants = WANT_TASKS};
static bool total;

static const struct option_row options[] = {
    {"total", 0, NULL, "sum over the operators", .flag = &total},
    {0},
};

static const struct command command = {
    "comm-matrix",
    "[FILE]...",
    "Work out the traffic and the bandwidth of each link between two ranks.",
    "trace-read PROFILE_DIR | comm-matrix --total | trace-write",
    "records from trace-read",
    options,
    filter_options};

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    while (filter_next(&filter))
        filter_check(&filter, job_add_record(&job, &filter.record));
    job_finish(&job);

    size_t links = 0;
    vec_each (rank, &job.ranks)
        links += links_write(&job, rank, total, &cli_out);

    if (!links)
        say("no transfers in the input: only Ascend's sub-tasks show links; record at level 1");
    return cli_finish();
}
