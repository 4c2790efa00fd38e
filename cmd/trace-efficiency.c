/* trace-efficiency: spans in; an `efficiency` record for each rank, operator, shapes and data type out, the
 * longest first, and a `utilization` record for each rank. It holds a sum for each of those, and for the
 * replay that gives the headroom, the device work and the runtime's calls of each rank's first three steps.
 *
 *     trace-read PROFILE_DIR | trace-efficiency | trace-write
 */
#include <math.h>

#include "analysis/headroom.h"
#include "cli/filter.h"
#include "cli/peak_options.h"
#include "model/from_records.h"
#include "write/efficiency_records.h"

/* Kernels with no operator are worth a word from this share of the time on. */
#define MUCH_WITHOUT_OPERATOR 0.1

/* A kernel takes a launch, and a few more calls of the runtime or the task queue. */
enum { CALLS_A_KERNEL = 4 };

struct rank_input {
    struct efficiency efficiency;

    /* What is held for the replay: the first steps of one file. */
    bool has_begun;
    size_t replayed_file;
    int_vec replayed_steps;
    size_t held[KIND_COUNT];
};

static struct filter filter;
static struct job job = {.wants = WANT_GRAPH};
static MAP(struct rank_input) inputs; /* by rank */

static const struct option_row options[] = {
    PEAK_OPTIONS,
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

static bool is_replayed_step(struct rank_input *input, size_t file, int64_t step)
{
    int_vec *steps = &input->replayed_steps;
    if (!input->has_begun)
        input->replayed_file = file;
    input->has_begun = true;
    if (file != input->replayed_file)
        return false;
    if (step == NONE)
        return true;

    vec_each (known, steps)
        if (*known == step)
            return true;
    if (steps->n == REPLAYED_STEPS)
        return false;

    vec_push(steps, step);
    return true;
}

/* The host's operators and frames would only put names to its time, which the replay leaves as it is. */
static int take_span(struct record *r)
{
    enum kind kind = record_kind(r);
    if (!kind_on_device(kind) && kind != KIND_STEP && kind != KIND_RUNTIME && kind != KIND_QUEUE)
        return 0;

    int64_t number = record_rank(r), step = record_int(r, F_step);
    if (record_check(r))
        return -1;

    struct rank *rank = job_rank_at(&job, number);
    struct rank_input *input = map_at(&inputs, KEY(number));
    size_t most_held = kind_on_device(kind) ? REPLAYED_KERNELS + 1 : CALLS_A_KERNEL * REPLAYED_KERNELS;
    bool is_held = input->held[kind] < most_held && is_replayed_step(input, rank->origin.files, step);
    if (!is_held && kind != KIND_STEP && !kind_on_device(kind))
        return 0;

    /* Each kernel has measures of its own, which would fill the names. */
    struct json_value pipes = *record_get(r, F_pipes);
    record_forget(r, F_pipes);

    struct span span;
    if (span_of(r, &job.names, &span))
        return -1;
    span_complete(&job.span_rules, &job.names, &span);
    efficiency_add(&input->efficiency, &job.names, &span, record_text(r, &pipes),
                   (int64_t)rank->origin.files);

    if (is_held && job_wants_span(&job, rank, kind)) {
        input->held[kind]++;
        job_add_span(&job, rank, &span);
    }
    return 0;
}

static int take(struct record *r)
{
    if (record_is(r, "span"))
        return take_span(r);
    return record_is(r, "source") ? job_add_record(&job, r) : 0;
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

/* Returns whether any rank had work. */
static bool write_ranks(const struct peak_table *peaks)
{
    struct lacks lacks = {0};
    bool found = false;

    vec_each (rank, &job.ranks) {
        struct efficiency *e = &map_at(&inputs, KEY(rank->rank))->efficiency;
        if (!e->uses.n)
            continue;

        efficiency_finish(e, &job.names, peaks_of(peaks, job_text(&job, rank->origin.hardware).p));
        find_headroom(e, &job, rank);
        efficiency_write(&job, rank, e, false, &cli_out);
        note_lacks(&lacks, rank, e);
        found = true;
    }

    say_lacks(&lacks);
    return found;
}

int main(int argc, char **argv)
{
    static struct peak_table peaks;
    filter_start(&filter, &command, argc, argv);
    peak_options_check();
    cli_check(peak_table_load(&peaks, peak_choice));

    while (filter_next(&filter))
        filter_check(&filter, take(&filter.record));
    job_finish(&job);

    if (!write_ranks(&peaks))
        say("no device work in the input: it has no compute span");
    return cli_finish();
}
