/* trace-synth: no input; a simulated job's profiles in a folder, and a `truth` record for each planted fault
 * out. With --times, `simulated` records too. It holds the whole job, about 150 bytes for each kernel.
 * With --hang it writes the flight recorder's dumps instead, and holds about 40 bytes for each call.
 *
 *     trace-synth -o job --ranks 8 --fault slow_data:3:0.2
 */
#include "cli/cli.h"
#include "record/put.h"
#include "synth/dump.h"
#include "synth/profile.h"
#include "synth/server.h"
#include "synth/truth.h"

/* These keep all counts within 32 bits, and all times within 64. */
enum { MAX_COUNT = 1000000, MAX_FACTOR = 1000 };
/* Past this, a host's noise is a stall and no longer noise. */
static const double MAX_NOISE = 0.2;
static const double USUAL_STRENGTH = 0.3;
enum { MICROBATCHES_A_STAGE = 4, FIRST_PID = 1000, THREADS_IN_RANK = 2 };
enum { USUAL_RING = 2000 }; /* as in PyTorch */

static struct model model = {.ranks = 8,
                             .tensor = 1,
                             .pipeline = 1,
                             .steps = 6,
                             .layers = 4,
                             .buckets = NONE,
                             .traffic = {.prefills = 0.1, .prompt = 4096, .batch = 32},
                             .seed = 1,
                             .noise = 0.02};
static struct synth_output output = {.level = 1};
static VEC(struct fault) faults;
static VEC(struct scale) scales;
static const char *fault_list, *only = "all";
static text_list scale_lists;
static int format, sends;
static bool times, gloo;
static const char *hang_list;
static struct synth_recorder recorder = {.ring = NONE};

static const struct option_row options[] = {
    {"output", 'o', "DIR", "write the profiles into DIR", .text = &output.folder},
    {"format", 0, "kineto|ascend|ascend-db", "whose profiles (default: kineto)", .choice = &format},
    {"ranks", 0, "N", "ranks in all (default: 8)", .count = &model.ranks},
    {"tensor", 0, "N", "ranks in a tensor-parallel group (default: 1)", .count = &model.tensor},
    {"pipeline", 0, "N", "pipeline stages (default: 1)", .count = &model.pipeline},
    {"steps", 0, "N", "steps (default: 6)", .count = &model.steps},
    {"layers", 0, "N", "layers in a stage (default: 4)", .count = &model.layers},
    {"microbatches", 0, "N", "microbatches (default: 1, or 4 for each stage)", .count = &model.microbatches},
    {"buckets", 0, "N", "reduce the gradients in N buckets, on a stream of their own",
     .count = &model.buckets},
    {"sends", 0, "buffered|blocking|batched", "how stages exchange tensors (default: buffered)",
     .choice = &sends},
    {"server", 0, NULL, "simulate an inference server, whose ranks are one tensor-parallel group",
     .flag = &model.is_server},
    {"prefills", 0, "SHARE", "the share of a server's steps that are prefills (default: 0.1)",
     .real = &model.traffic.prefills},
    {"prompt", 0, "N", "the most tokens in a prefill (default: 4096)", .count = &model.traffic.prompt},
    {"batch", 0, "N", "the most requests in a decode (default: 32)", .count = &model.traffic.batch},
    {"fault", 0, "LIST", "plant faults, each CAUSE:RANKS[:STRENGTH[:EVERY]]", .text = &fault_list},
    {"scale", 0, "REGEX=FACTOR", "change the length of all that has such a name", .texts = &scale_lists},
    {"noise", 0, "SHARE", "the spread of a kernel's time (default: 0.02)", .real = &model.noise},
    {"stalls", 0, "N", "stall N ranks, each in one step", .count = &model.stalls},
    {"warm-up", 0, "FACTOR", "compile in the first step, for FACTOR times its computing",
     .real = &model.warm_up},
    {"skew", 0, "TIME", "set each host's clock off by up to this", .time = &model.skew},
    {"seed", 0, "N", "the seed of all that is random (default: 1)", .count = &model.seed},
    {"only", 0, "LIST", "write only these ranks, such as 0,4-7", .text = &only},
    {"level", 0, "N", "Ascend's profiling level, 0 or 1 (default: 1)", .count = &output.level},
    {"sync-events", 0, NULL, "write Kineto's cuda_sync events", .flag = &output.sync_events},
    {"autograd-thread", 0, NULL, "run Kineto's backward pass on a thread of its own",
     .flag = &output.autograd_thread},
    {"gzip", 0, NULL, "compress the traces with gzip", .flag = &output.gzip},
    {"times", 0, NULL, "also write how long the steps took", .flag = &times},
    {"hang", 0, "LIST", "write the flight recorder's dumps of a job with these faults, each HOW:RANKS",
     .text = &hang_list},
    {"ring", 0, "N", "the calls that a dump keeps (default: 2000)", .count = &recorder.ring},
    {"gloo", 0, NULL, "dump as Gloo does, in place of NCCL", .flag = &gloo},
    {"json", 0, NULL, "dump as JSON, with no stacks", .flag = &recorder.json},
    {"only-active", 0, NULL, "dump only the unfinished calls", .flag = &recorder.only_active},
    {"device-times", 0, NULL, "also dump when each call started on the device",
     .flag = &recorder.device_times},
    {0},
};

static const struct command command = {
    .name = "trace-synth",
    .operands = "-o DIR",
    .summary = "Simulate a training job or a server with planted faults, and write its profiles.",
    .example = "trace-synth -o job --ranks 8 --fault slow_data:3:0.2",
    .options = options,
};

static void check_options(void)
{
    const int64_t counts[] = {model.ranks, model.tensor, model.pipeline, model.steps, model.layers};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] < 1 || counts[i] > MAX_COUNT || model.microbatches > MAX_COUNT)
            cli_misuse("--ranks, --tensor, --pipeline, --steps, --layers and --microbatches take 1 to %d",
                       MAX_COUNT);

    if (model.ranks % (model.tensor * model.pipeline))
        cli_misuse("--ranks must be a multiple of --tensor times --pipeline");
    if (model.buckets != NONE && (model.buckets < 1 || model.buckets > model.layers))
        cli_misuse("--buckets takes 1 to the number of --layers");
    if (model.noise < 0 || model.noise > MAX_NOISE || model.skew < 0)
        cli_misuse("--noise takes 0 to %g, and --skew 0 or more", MAX_NOISE);
    if (model.warm_up < 0 || model.warm_up > MAX_FACTOR)
        cli_misuse("--warm-up takes 0 to %d", MAX_FACTOR);
    if (format != SYNTH_KINETO && (output.sync_events || output.autograd_thread))
        cli_misuse("--sync-events and --autograd-thread need --format kineto");
}

static void check_server_options(void)
{
    const struct traffic *traffic = &model.traffic;
    if (traffic->prefills < 0 || traffic->prefills > 1 || MIN(traffic->prompt, traffic->batch) < 1 ||
        MAX(traffic->prompt, traffic->batch) > MAX_COUNT)
        cli_misuse("--prefills takes 0 to 1, and --prompt and --batch 1 to %d", MAX_COUNT);

    if (format != SYNTH_KINETO || model.tensor > 1 || model.pipeline > 1 || model.microbatches ||
        model.buckets != NONE || sends || model.stalls || model.warm_up > 0 || model.skew ||
        output.sync_events || output.autograd_thread)
        cli_misuse(
            "--server was given with an option for training; trace-synth(1) lists those that it takes");
}

static void check_hang_options(void)
{
    if (!hang_list) {
        if (recorder.ring != NONE || gloo || recorder.json || recorder.only_active || recorder.device_times)
            cli_misuse("--ring, --gloo, --json, --only-active and --device-times need --hang");
        return;
    }

    if (format != SYNTH_KINETO || model.is_server || fault_list || scale_lists.n || sends || model.stalls ||
        model.warm_up > 0 || output.sync_events || output.autograd_thread || output.gzip || times)
        cli_misuse("--hang was given with an option for profiles; trace-synth(1) lists those that it takes");
    if (gloo && (model.pipeline > 1 || recorder.device_times))
        cli_misuse("--gloo cannot go with --pipeline or --device-times: it records no sends and no device");
    if (model.ranks < 2 || model.steps < 2 || (recorder.ring != NONE && recorder.ring < 1))
        cli_misuse("--hang needs 2 or more --ranks and --steps, and a --ring of 1 or more");

    if (recorder.ring == NONE)
        recorder.ring = USUAL_RING;
}

static void check_fault_fits(enum fault_kind kind)
{
    bool needs_server = kind == FAULT_SLOW_SCHEDULER || kind == FAULT_MISSED_GRAPH;
    if (kind != FAULT_SLOW_COMPUTE && needs_server != model.is_server)
        cli_misuse("%s %s --server", synth_faults[kind].name, needs_server ? "needs" : "cannot go with");
}

struct range {
    int64_t first, last;
};

static struct range parse_ranks(struct str text)
{
    if (str_is(text, "all"))
        return (struct range){0, model.ranks - 1};

    struct str rest = text, first;
    str_split(&rest, "-", &first);
    struct range ranks = {parse_int(first), parse_int(rest.p ? rest : first)};
    if (ranks.first < 0 || ranks.last < ranks.first || ranks.last >= model.ranks)
        cli_misuse("'%.*s' is not a rank, a range such as 8-15, or 'all', in a job of %lld ranks",
                   STR_ARG(text), (long long)model.ranks);
    return ranks;
}

static struct range parse_stage(struct str text)
{
    int64_t stage = parse_int(text);
    if (model.pipeline < 2 || stage < 0 || stage >= model.pipeline)
        cli_misuse("heavy_stage needs a --pipeline of 2 or more, and a stage of it, from 0; not '%.*s'",
                   STR_ARG(text));
    return (struct range){stage * synth_stage_size(&model), (stage + 1) * synth_stage_size(&model) - 1};
}

static struct range rotating_ranks(enum fault_kind kind)
{
    if (kind == FAULT_SLOW_LINK || kind == FAULT_SLOW_NETWORK)
        cli_misuse("%s cannot be rotating", synth_faults[kind].name);
    if (model.ranks < 2 || (kind == FAULT_LOAD_IMBALANCE && synth_replicas(&model) < 2))
        cli_misuse("a rotating %s needs more --ranks to take turns", synth_faults[kind].name);
    return (struct range){0, model.ranks - 1};
}

static struct fault parse_fault(struct str text)
{
    struct fault fault = {.strength = USUAL_STRENGTH, .every = 1};
    struct str rest = text, name, where, strength;

    str_split(&rest, ":", &name);
    while (fault.kind < FAULT_KIND_COUNT && !str_is(name, synth_faults[fault.kind].name))
        fault.kind++;
    if (fault.kind == FAULT_KIND_COUNT || !str_split(&rest, ":", &where))
        cli_misuse("--fault '%.*s' is not CAUSE:RANKS, with a cause that trace-synth(1) lists",
                   STR_ARG(text));

    check_fault_fits(fault.kind);

    struct range ranks;
    fault.rotating = str_is(where, "rotating");
    if (fault.kind == FAULT_HEAVY_STAGE)
        ranks = parse_stage(where);
    else if (fault.rotating)
        ranks = rotating_ranks(fault.kind);
    else
        ranks = parse_ranks(where);
    fault.first = ranks.first;
    fault.last = ranks.last;

    if (str_split(&rest, ":", &strength) &&
        (!parse_double(strength, &fault.strength) || fault.strength <= 0 || fault.strength > MAX_FACTOR))
        cli_misuse("--fault '%.*s': the strength must be a number above 0, up to %d", STR_ARG(text),
                   MAX_FACTOR);

    if (rest.p)
        fault.every = parse_int(rest);
    if (fault.every < 1)
        cli_misuse("--fault '%.*s': EVERY must be a whole number, 1 or more", STR_ARG(text));
    return fault;
}

/* A comma ends a scale only after its "=FACTOR", since an expression may hold commas too. */
static void parse_scales(const char *list)
{
    const char *start = list;
    for (const char *equals = strchr(list, '='); equals; equals = strchr(equals + 1, '=')) {
        const char *end = strchrnul(equals, ',');
        struct scale scale = {0};
        if (!parse_double(str_between(equals + 1, end), &scale.factor))
            continue;
        if (scale.factor < 0 || scale.factor > MAX_FACTOR)
            break;

        char *regex = str_copy(str_between(start, equals));
        if (pattern_compile(&scale.pattern, regex))
            cli_misuse("--scale: %s", failure());
        xfree(regex);
        vec_push(&scales, scale);

        if (!*end)
            return;
        start = end + 1;
    }
    cli_misuse("--scale '%s' is not REGEX=FACTOR, with a factor from 0 to %d", list, MAX_FACTOR);
}

static void complete_model(void)
{
    model.format = (enum synth_format)format;
    model.sends = (enum sends)sends;
    if (!model.microbatches)
        model.microbatches = model.pipeline > 1 ? MICROBATCHES_A_STAGE * model.pipeline : 1;

    if (fault_list)
        for (struct str rest = str_of(fault_list), text; str_split(&rest, ",", &text);)
            vec_push(&faults, parse_fault(text));
    model.faults = faults.v;
    model.fault_count = faults.n;

    vec_each (list, &scale_lists)
        parse_scales(*list);
    model.scales = scales.v;
    model.scale_count = scales.n;
}

static bool is_written(int64_t rank)
{
    bool written = false;
    for (struct str rest = str_of(only), text; str_split(&rest, ",", &text);) {
        struct range ranks = parse_ranks(text);
        written |= rank >= ranks.first && rank <= ranks.last;
    }
    return written;
}

static void write_profiles(const struct synth_run *run)
{
    static int (*const writers[])(const struct synth_rank *) = {[SYNTH_KINETO] = synth_write_kineto,
                                                                [SYNTH_ASCEND] = synth_write_ascend,
                                                                [SYNTH_ASCEND_DB] = synth_write_ascend_db};

    for (int64_t rank = 0; rank < model.ranks; rank++) {
        struct synth_rank profile = {.model = &model,
                                     .output = &output,
                                     .run = run,
                                     .acts = model.is_server ? NULL : &run->acts.v[rank],
                                     .rank = rank,
                                     .pid = FIRST_PID + THREADS_IN_RANK * rank,
                                     .device = rank % RANKS_IN_HOST};
        if (is_written(rank))
            cli_check(model.is_server ? synth_write_server(&profile) : writers[model.format](&profile));
        progress(output.folder, (uint64_t)rank, (uint64_t)model.ranks);
    }
}

/* `rank` is NONE for a fault of the whole job. */
static void put_truth(const struct fault *fault, const struct fault_cost *cost, int64_t rank)
{
    bool link = fault->kind == FAULT_SLOW_LINK;

    put_begin(&cli_out, "truth", link ? NONE : rank);
    put_text(&cli_out, "cause", synth_faults[fault->kind].cause);
    put_int(&cli_out, "lost", cost->lost);
    put_ratio(&cli_out, "share", cost->share, 1);
    put_text(&cli_out, "site", synth_faults[fault->kind].site);
    put_int(&cli_out, "src_rank", link ? rank : NONE);
    put_int(&cli_out, "dst_rank", link ? synth_linked_peer(&model, rank) : NONE);
    put_bool(&cli_out, "rotating", fault->rotating);
    put_int(&cli_out, "stage", fault->kind == FAULT_HEAVY_STAGE ? rank / synth_stage_size(&model) : NONE);
    put_int(&cli_out, "gain", cost->gain);
    put_end(&cli_out);
}

static void put_truths(void)
{
    struct fault_cost *costs = synth_fault_costs(&model);

    for (size_t i = 0; i < faults.n; i++) {
        const struct fault *fault = &faults.v[i];
        bool whole_job = fault->first == 0 && fault->last == model.ranks - 1;

        if (whole_job && fault->kind != FAULT_SLOW_LINK)
            put_truth(fault, &costs[i], NONE);
        else
            for (int64_t rank = fault->first; rank <= fault->last; rank++)
                put_truth(fault, &costs[i], rank);
    }
    xfree(costs);
}

static void put_time(int64_t step, int64_t dur)
{
    put_type(&cli_out, "simulated");
    put_int(&cli_out, "step", step);
    put_int(&cli_out, "dur", dur);
    put_end(&cli_out);
}

static void put_times(const struct synth_run *run)
{
    int64_t start = 0;
    for (int64_t step = 0; step < model.steps; step++) {
        put_time(FIRST_STEP + step, run->step_ends.v[step] - start);
        start = run->step_ends.v[step];
    }
    put_time(NONE, *vec_last(&run->step_ends) / model.steps);
}

static void plant_hang(struct hung_job *job, struct str text)
{
    struct str where = text, name;
    str_split(&where, ":", &name);

    enum planted_how how = 0;
    while (how < PLANTED_NONE && !str_is(name, synth_hang_names[how]))
        how++;
    if (how == PLANTED_NONE || !where.p)
        cli_misuse("--hang '%.*s' is not 'none' or HOW:RANKS, with a kind that trace-synth(1) lists",
                   STR_ARG(text));

    struct range ranks = parse_ranks(where);
    for (int64_t rank = ranks.first; rank <= ranks.last; rank++)
        if (synth_hang_plant(job, how, rank))
            cli_misuse("--hang: %s", failure());
}

static void put_hang_truth(const struct hung_rank *r, int64_t rank, int64_t lost)
{
    put_begin(&cli_out, "truth", r->how == PLANTED_NETWORK ? NONE : rank);
    if (r->how == PLANTED_LAGGING) {
        put_text(&cli_out, "cause", "late_arrival");
        put_int(&cli_out, "lost", lost);
    } else {
        put_text(&cli_out, "cause", "hang");
        put_text(&cli_out, "how", synth_hang_names[r->how]);
    }

    int64_t index = r->how == PLANTED_NEVER_CALLED ? r->fault_index - 1 : r->fault_index;
    put_text(&cli_out, "site", r->how == PLANTED_NO_DUMP ? NULL : synth_call_at(r, index)->function);
    put_end(&cli_out);
}

static void write_dumps(void)
{
    struct hung_job job = synth_hang_new(&model, gloo);
    if (strcmp(hang_list, "none") != 0)
        for (struct str rest = str_of(hang_list), text; str_split(&rest, ",", &text);)
            plant_hang(&job, text);
    int64_t lost = synth_hang_run(&job);

    for (int64_t rank = 0; rank < model.ranks; rank++) {
        const struct hung_rank *r = &job.ranks[rank];
        if (is_written(rank) && !(r->struck && r->how == PLANTED_NO_DUMP)) {
            struct buf dump = synth_dump(&job, &recorder, rank);
            char *name = xprintf("trace_rank_%lld%s", (long long)rank, recorder.json ? ".json" : "");
            cli_check(synth_save(&(struct synth_rank){.output = &output}, name, &dump, false));
        }

        if (r->struck)
            put_hang_truth(r, rank, lost);
        progress(output.folder, (uint64_t)rank, (uint64_t)model.ranks);
    }
    synth_hang_free(&job);
}

int main(int argc, char **argv)
{
    if (cli_start(&command, argc, argv).n || !output.folder)
        cli_misuse("name the folder to write with -o, and nothing else");
    check_options();
    if (model.is_server)
        check_server_options();
    check_hang_options();
    complete_model();

    if (hang_list) {
        write_dumps();
        return cli_finish();
    }

    struct synth_run run = {0};
    if (model.is_server)
        synth_server_step_ends(&model, &run.step_ends);
    else
        run = synth_simulate(&model);

    write_profiles(&run);
    put_truths();
    if (times)
        put_times(&run);

    synth_run_free(&run);
    return cli_finish();
}
