/* comm-bw: `comm_task` records and `comm` spans in; `comm_time`, `comm_bandwidth`, `comm_packet` and
 * `comm_collective` out. It holds those tasks and spans.
 *
 *     trace-read PROFILE_DIR | comm-bw --total | trace-write
 */
#include "cli/filter.h"
#include "model/from_records.h"
#include "write/comm_records.h"

static struct filter filter;
static struct job job = {.wants = WANT_TASKS | WANT_COMM};
static bool total;

static const struct option_row options[] = {
    {"total", 0, NULL, "sum over the operators", .flag = &total},
    {0},
};

static const struct command command = {"comm-bw",
                                       "[FILE]...",
                                       "Work out the time and the bandwidth of each communication operator.",
                                       "trace-read PROFILE_DIR | comm-bw --total | trace-write",
                                       "records from trace-read",
                                       options,
                                       filter_options};

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    while (filter_next(&filter))
        filter_check(&filter, job_add_record(&job, &filter.record));
    job_finish(&job);

    size_t rows = 0;
    vec_each (rank, &job.ranks) {
        rows += bandwidth_write(&job, rank, total, &cli_out);
        rows += collectives_write(&job, rank, total, false, &cli_out);
    }

    if (!rows)
        say("no communication with sizes in the input: it takes Ascend's sub-tasks (level 1), or NCCL "
            "kernels with their metadata");
    return cli_finish();
}
