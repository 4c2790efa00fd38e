/* trace-efficiency: spans in; an `efficiency` record for each rank, operator, shapes and data type out, the
 * longest first, and a `utilization` record for each rank. It holds a sum for each of those. Spans
 * that pass its memory budget wait in a temporary file.
 *
 *     trace-read PROFILE_DIR | trace-efficiency | trace-write
 */
#include <math.h>

#include "analysis/headroom.h"
#include "cli/filter.h"
#include "cli/peak_options.h"
#include "load/from_records.h"
#include "write/efficiency_records.h"

/* Kernels with no operator are worth a word from this share of the time on. */
#define MUCH_WITHOUT_OPERATOR 0.1

/* The host's operators and frames would only put names to its time, which the replay leaves as it is. */
enum { NAMES_ONLY = 1 << KIND_OP | 1 << KIND_PYTHON | 1 << KIND_ANNOTATION | 1 << KIND_OTHER };

static struct filter filter;
static struct job job = {.wants = WANT_GRAPH & ~NAMES_ONLY, .streams = true};
static int64_t budget = 100 << 20;

static const struct option_row options[] = {
    PEAK_OPTIONS,
    {"buffer-size", 'S', "SIZE", "the memory for spans; more goes to TMPDIR (default: 100M)",
     .size = &budget},
    {"peaks", 0, "FILE", "a table of the peaks of more devices", .text = &peak_choice.path},
    {0},
};

static const struct command command = {
    "trace-efficiency",
    "[FILE]...",
    "Say how well each operator uses the device, and what the step would gain if it did better.",
    "trace-read PROFILE_DIR | trace-efficiency | trace-write",
    "records from trace-read",
    options,
    filter_options};

static int take(struct record *r)
{
    return record_is(r, "span") || record_is(r, "source") ? job_add_record(&job, r) : 0;
}

/* What all ranks together lack. */
struct lacks {
    int64_t dur, no_op, without_shapes;
    uint32_t unknown_device;
    bool has_unknown_device;
};

static void note_lacks(struct lacks *lacks, const struct rank *rank, const struct efficiency *e)
{
    const struct utilization *whole = &e->whole;
    warning((size_t)whole->flawed_calls[FLAW_STRANGE_SHAPES],
            "gave no figure for a call whose shapes do not fit the model of its operator");
    warning((size_t)whole->flawed_calls[FLAW_UNKNOWN_DTYPE],
            "gave no bytes for a call with an unknown data type");
    warning((size_t)whole->flawed_calls[FLAW_NOT_RECORDED],
            "gave no figure for a call whose work depends on what the records do not hold, such as a mask, a "
            "stride, padding or the lengths of sequences");

    lacks->dur += whole->dur;
    lacks->no_op += whole->no_op;
    lacks->without_shapes += !whole->has_shapes || whole->flawed_calls[FLAW_NO_SHAPES];

    if (whole->no_model < whole->dur && isnan(e->peaks.gbps) && isnan(whole->peak_tflops)) {
        lacks->has_unknown_device = true;
        lacks->unknown_device = rank->origin.hardware;
    }
}

static void say_lacks(const struct lacks *lacks)
{
    if ((double)lacks->no_op > MUCH_WITHOUT_OPERATOR * (double)lacks->dur)
        say("%.0f%% of the kernel time has no operator, and is grouped by kernel: it was launched by a "
            "graph, outside any operator, or where the profile does not show the host",
            100 * (double)lacks->no_op / (double)lacks->dur);
    if (lacks->without_shapes)
        say("operators have no shapes here, and so no FLOPs; record with record_shapes=True, and on Ascend "
            "with "
            "profiler_level=Level1");

    if (lacks->unknown_device)
        say("no peak is known for '%s', so there is no of_peak; give --peak-tflops and --peak-gbps, or "
            "--peaks",
            job_text(&job, lacks->unknown_device).p);
    else if (lacks->has_unknown_device)
        say("the profile does not name its device, so there is no of_peak; give --peak-tflops and "
            "--peak-gbps");
}

static void measure_rank(struct efficiency *e, struct rank *rank, const struct peak_table *peaks)
{
    struct kernel_table kernels = {0};
    struct rank head = {0};
    rank_load(&job, rank);
    sum_kernels(&kernels, &job, rank, false);

    for (struct window_pass pass = {&job, rank, NEED_ALL}; window_next(&pass);) {
        efficiency_add(e, &job, rank);
        headroom_keep(&head, rank);
    }
    cli_check(rank_unload(&job, rank));

    efficiency_finish(e, &job, rank, &kernels, peaks_of(peaks, job_text(&job, rank->origin.hardware).p));
    find_headroom(e, &job, rank, &head);
    kernel_table_free(&kernels);
}

/* Returns whether any rank had work. */
static bool write_ranks(const struct peak_table *peaks)
{
    struct lacks lacks = {0};
    bool found = false;

    vec_each (rank, &job.ranks) {
        struct efficiency e = {0};
        measure_rank(&e, rank, peaks);
        if (e.uses.n) {
            efficiency_write(&job, rank, &e, &cli_out);
            note_lacks(&lacks, rank, &e);
            found = true;
        }
        efficiency_free(&e);
    }

    say_lacks(&lacks);
    return found;
}

int main(int argc, char **argv)
{
    static struct peak_table peaks;
    filter_start(&filter, &command, argc, argv);
    peak_options_check();
    memory_set_budget((size_t)budget);
    cli_check(peak_table_load(&peaks, peak_choice));

    while (filter_next(&filter))
        filter_check(&filter, take(&filter.record));
    job_finish(&job);

    if (!write_ranks(&peaks))
        say("no device work in the input: it has no compute span");
    return cli_finish();
}
