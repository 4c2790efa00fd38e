/* trace-synth: no input; a simulated job's profiles in a folder, and a `truth` record for each planted fault
 * out. It holds the whole job, about 120 bytes for each kernel.
 *
 *     trace-synth -o job --ranks 8 --fault slow_data:3:0.2
 */
#include "cli/cli.h"
#include "record/put.h"
#include "synth/profile.h"

static const char *const causes[FAULT_COUNT] = {FAULT_NAMES};
static int (*const writers[])(const struct synth_rank *) = {synth_write_kineto, synth_write_ascend,
                                                            synth_write_ascend_db};

static struct model model = {
    .ranks = 8, .tensor = 1, .pipeline = 1, .steps = 6, .layers = 4, .seed = 1, .noise = 0.02};
static struct synth_rank chosen = {.model = &model, .level = 1};
static VEC(struct fault) faults;
static const char *fault_list, *only;
static int format;

static const struct option_row options[] = {
    {"output", 'o', "DIR", "write the profiles into DIR", .text = &chosen.folder},
    {"format", 0, "kineto|ascend|ascend-db", "whose profiles (default: kineto)", .choice = &format},
    {"ranks", 0, "N", "ranks in all (default: 8)", .count = &model.ranks},
    {"tensor", 0, "N", "ranks in a tensor-parallel group (default: 1)", .count = &model.tensor},
    {"pipeline", 0, "N", "pipeline stages (default: 1)", .count = &model.pipeline},
    {"steps", 0, "N", "steps (default: 6)", .count = &model.steps},
    {"layers", 0, "N", "layers in a stage (default: 4)", .count = &model.layers},
    {"microbatches", 0, "N", "microbatches (default: 1, or 4 for each stage)", .count = &model.microbatches},
    {"fault", 0, "LIST", "plant faults, each CAUSE:RANKS[:STRENGTH[:EVERY]]", .text = &fault_list},
    {"noise", 0, "SHARE", "the spread of a kernel's time (default: 0.02)", .real = &model.noise},
    {"stalls", 0, "N", "stall N ranks, each in one step", .count = &model.stalls},
    {"skew", 0, "TIME", "set each host's clock off by up to this", .time = &model.skew},
    {"seed", 0, "N", "the seed of all that is random (default: 1)", .count = &model.seed},
    {"only", 0, "LIST", "write only these ranks, such as 0,4-7", .text = &only},
    {"level", 0, "N", "Ascend's profiling level, 0 or 1 (default: 1)", .count = &chosen.level},
    {"gzip", 0, NULL, "pack the traces", .flag = &chosen.gzip},
    {0},
};

static const struct command command = {"trace-synth",
                                       "-o DIR",
                                       "Simulate a training job with planted faults, and write its profiles.",
                                       "trace-synth -o job --ranks 8 --fault slow_data:3:0.2",
                                       NULL,
                                       options};

static void parse_ranks(struct str text, int64_t *first, int64_t *last)
{
    struct str rest = text, from;
    str_split(&rest, "-", &from);
    *first = str_is(text, "all") ? 0 : parse_int(from);
    *last = str_is(text, "all") ? model.ranks - 1 : rest.p ? parse_int(rest) : *first;
    if (*first < 0 || *last < *first || *last >= model.ranks)
        cli_misuse("'%.*s' is not a rank, a range such as 8-15, or 'all', in a job of %lld ranks",
                   STR_ARG(text), (long long)model.ranks);
}

static struct fault parse_fault(struct str text)
{
    struct str rest = text, part;
    struct fault fault = {.strength = 0.3, .every = 1};
    str_split(&rest, ":", &part);
    int cause = str_choose(part, causes, FAULT_COUNT);
    if (cause < 0 || !str_split(&rest, ":", &part))
        cli_misuse("--fault '%.*s' is not CAUSE:RANKS, with a cause that trace-synth(1) lists",
                   STR_ARG(text));
    fault.cause = (enum fault_cause)cause;
    parse_ranks(part, &fault.first, &fault.last);
    if (str_split(&rest, ":", &part) &&
        (!parse_double(part, &fault.strength) || fault.strength <= 0 || fault.strength > 1000))
        cli_misuse("--fault '%.*s': the strength must be a number above 0, up to 1000", STR_ARG(text));
    if (rest.p && (fault.every = parse_int(rest)) < 1)
        cli_misuse("--fault '%.*s': EVERY must be a whole number, 1 or more", STR_ARG(text));
    return fault;
}

static bool is_written(int64_t rank)
{
    struct str rest = only ? str_of(only) : STR("all"), range;
    bool written = false;
    for (int64_t first, last; str_split(&rest, ",", &range); written |= rank >= first && rank <= last)
        parse_ranks(range, &first, &last);
    return written;
}

static void check_model(void)
{
    const int64_t counts[] = {model.ranks, model.tensor, model.pipeline, model.steps, model.layers};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] < 1 || counts[i] > 1000000 || model.microbatches > 1000000)
            cli_misuse(
                "--ranks, --tensor, --pipeline, --steps, --layers and --microbatches take 1 to 1000000");
    if (model.ranks % (model.tensor * model.pipeline))
        cli_misuse("--ranks must be a multiple of --tensor times --pipeline");
    if (model.noise < 0 || model.noise > 0.2 || model.skew < 0)
        cli_misuse("--noise takes 0 to 0.2, and --skew 0 or more");
    if (!model.microbatches)
        model.microbatches = model.pipeline > 1 ? 4 * model.pipeline : 1;
}

/* The truth comes from two more runs with the same noise: one with this fault alone, and one with none. */
static void put_truth(const struct fault *fault)
{
    struct model alone = model;
    int64_t totals[2];
    alone.faults = fault;
    for (alone.fault_count = 0; alone.fault_count < 2; alone.fault_count++) {
        struct run run = simulate(&alone, false);
        totals[alone.fault_count] = run.total;
        run_free(&run, &alone);
    }
    bool link = fault->cause == SLOW_LINK, whole = !link && fault->last - fault->first + 1 == model.ranks;
    for (int64_t rank = fault->first; rank <= (whole ? fault->first : fault->last); rank++) {
        put_begin(&cli_out, "truth", whole || link ? NONE : rank);
        put_text(&cli_out, "cause", causes[fault->cause]);
        put_int(&cli_out, "lost", (totals[1] - totals[0]) / model.steps);
        put_ratio(&cli_out, "share", (double)(totals[1] - totals[0]), (double)totals[1]);
        put_text(&cli_out, "site", fault_site(fault->cause));
        put_int(&cli_out, "src_rank", link ? rank : NONE);
        put_int(&cli_out, "dst_rank", link ? slow_link_peer(&model, rank) : NONE);
        put_end(&cli_out);
    }
}

int main(int argc, char **argv)
{
    if (cli_start(&command, argc, argv).n || !chosen.folder)
        cli_misuse("name the folder to write with -o, and nothing else");
    check_model();
    for (struct str rest = fault_list ? str_of(fault_list) : (struct str){0}, text;
         str_split(&rest, ",", &text);)
        vec_push(&faults, parse_fault(text));
    model.faults = faults.v;
    model.fault_count = faults.n;
    static struct run run;
    run = simulate(&model, true);
    chosen.run = &run;
    for (int64_t rank = 0; rank < model.ranks; rank++) {
        chosen.rank = rank;
        chosen.acts = &run.acts[rank];
        chosen.pid = 1000 + 2 * rank;
        chosen.device = rank % 8;
        if (is_written(rank))
            cli_check(writers[format](&chosen));
        progress(chosen.folder, (uint64_t)rank, (uint64_t)model.ranks);
    }
    vec_each (fault, &faults)
        put_truth(fault);
    return cli_finish();
}
