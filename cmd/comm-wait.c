/* comm-wait: `comm_task` records and `comm` spans in; a `comm_wait` for each operator in which a rank waited
 * out. It holds those tasks and spans.
 *
 *     trace-read PROFILE_DIR | comm-wait | trace-write
 */
#include "cli/filter.h"
#include "load/from_records.h"
#include "write/comm_records.h"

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
        filter_check(&filter, job_add_record(&job, &filter.record));
    job_finish(&job);

    bool communicates = false, must_match = false;
    vec_each (rank, &job.ranks) {
        communicates |= rank->comm_ops.n || rank->tasks.n;
        must_match |= rank->comm_ops.n && !rank->tasks.n;
    }

    struct matching matching = match_job(&job);
    struct matched_member *last = last_arrivals(&job, &matching);
    vec_each (rank, &job.ranks) {
        wait_list waits = rank->tasks.n ? own_waits(rank) : matched_waits(&job, &matching, last, rank);
        comm_waits_write(&job, &waits, &cli_out);
        vec_free(&waits);
    }

    if (must_match)
        warn_of_mismatches(&job, &matching);
    if (!communicates)
        say("no communication in the input: it has no comm span and no comm_task");
    xfree(last);
    matching_free(&matching);
    return cli_finish();
}
