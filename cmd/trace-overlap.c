/* trace-overlap: `compute`, `comm` and `step` spans in; an `overlap` record for each rank, device and step
 * out. It holds those spans.
 *
 *     trace-read PROFILE_DIR | trace-overlap | trace-write
 */
#include "cli/filter.h"
#include "load/from_records.h"
#include "write/timeline_records.h"

static struct filter filter;
static struct job job = {.wants = OVERLAP_WANTS};
static bool whole, lanes;

static const struct option_row options[] = {
    {"whole", 0, NULL, "make one row of all steps", .flag = &whole},
    {"lanes", 0, NULL, "write the intervals themselves, as spans", .flag = &lanes},
    {0},
};

static const struct command command = {
    "trace-overlap",
    "[FILE]...",
    "Split each step into computing, communication, their overlap and free time.",
    "trace-read PROFILE_DIR | trace-overlap | trace-write",
    "records from trace-read",
    options,
    filter_options};

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    while (filter_next(&filter))
        filter_check(&filter, job_add_record(&job, &filter.record));
    job_finish(&job);

    bool found = false;
    vec_each (rank, &job.ranks) {
        overlap_list rows = overlaps_of(rank, whole, lanes);
        found |= rows.n > 0;
        if (lanes)
            overlap_lanes_write(rank, &rows, &cli_out);
        else
            overlaps_write(rank, &rows, &cli_out);
        overlaps_free(&rows);
    }

    if (!found)
        say("no device work in the input: it has no compute or comm span");
    return cli_finish();
}
