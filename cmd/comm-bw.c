/* comm-bw: `comm_task` records and `comm` spans in; `comm_time`, `comm_bandwidth`, `comm_packet` and
 * `comm_collective` out. It holds those tasks and spans.
 *
 *     trace-read PROFILE_DIR | comm-bw --total | trace-write
 */
#include "analysis/wait.h"
#include "cli/filter.h"
#include "load/from_records.h"
#include "write/comm_records.h"

static struct filter filter;
static struct job job = {.wants = WANT_TASKS | WANT_COMM};
static bool total;

static const struct option_row options[] = {
    {"total", 0, NULL, "sum over the operators, and leave waiting out of the bandwidth", .flag = &total},
    {0},
};

static const struct command command = {"comm-bw",
                                       "[FILE]...",
                                       "Work out the time and the bandwidth of each communication operator.",
                                       "trace-read PROFILE_DIR | comm-bw --total | trace-write",
                                       "records from trace-read",
                                       options,
                                       filter_options};

static size_t write_ranks(const struct arrivals *arrivals)
{
    size_t rows = 0;
    vec_each (rank, &job.ranks) {
        rows += bandwidth_write(&job, rank, total, &cli_out);
        rows += collectives_write(&job, rank, arrivals, &cli_out);
    }
    return rows;
}

static size_t write_totals(void)
{
    struct matching matching = match_job(&job);
    struct arrivals arrivals = {&matching, last_arrivals(&job, &matching)};
    size_t rows = write_ranks(&arrivals);

    bool may_hold_waiting = false;
    vec_each (rank, &job.ranks) {
        for (size_t i = 0; i < rank->comm_ops.n && !rank->tasks.n; i++) {
            uint32_t meeting = matching.ranks[rank_index(&job, rank)].meeting_of[i];
            if (kind_of(&job, &rank->comm_ops.v[i])->size > 0)
                may_hold_waiting |= meeting == NO_ID || !matching.meetings.v[meeting].complete;
        }
    }
    if (rows && may_hold_waiting)
        say("some collectives are not seen on all their members, so their transfer may hold waiting, and "
            "the links may be faster than shown; give all ranks of a group");

    xfree(arrivals.last);
    matching_free(&matching);
    return rows;
}

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    if (total)
        job.wants |= WANT_COMM_OPS | WANT_STEPS;
    while (filter_next(&filter))
        filter_check(&filter, job_add_record(&job, &filter.record));
    job_finish(&job);

    size_t rows = total ? write_totals() : write_ranks(NULL);
    if (!rows)
        say("no communication with sizes in the input: it takes Ascend's sub-tasks (level 1), or NCCL "
            "kernels with their metadata");
    return cli_finish();
}
