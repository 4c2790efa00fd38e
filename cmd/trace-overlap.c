/* trace-overlap: `compute`, `comm` and `step` spans in; an `overlap` record for each rank, device and step
 * out. It holds those spans.
 *
 *     trace-read PROFILE_DIR | trace-overlap | trace-write
 */
#include "analysis/overlap.h"
#include "cli/filter.h"

static struct filter filter;
static struct job job = {.wants = OVERLAP_WANTS};
static struct overlap_options chosen;

static const struct option_row options[] = {
    {"whole", 0, NULL, "make one row of all steps", .flag = &chosen.whole},
    {"lanes", 0, NULL, "write the intervals themselves, as spans", .flag = &chosen.lanes},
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
    size_t rows = 0;
    filter_start(&filter, &command, argc, argv);
    while (filter_next(&filter))
        filter_check(&filter, job_add(&job, &filter.record));
    job_finish(&job);
    vec_each (rank, &job.ranks)
        rows += overlap_write(&job, rank, chosen, &cli_out);
    if (!rows)
        say("no device work in the input: it has no compute or comm span");
    return cli_finish();
}
