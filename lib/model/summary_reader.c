#include "model/summary_reader.h"

#include <math.h>

#include "model/steps.h"

/* No time in a summary is longer, so that sums of them cannot overflow. It is about a year. */
#define LONGEST_TIME (INT64_C(1) << 55)

/* Far more than there are rules. Each costs some replays of the whole job. */
enum { MAX_OPPORTUNITIES = 64 };

/* A time or a count; 0 when it is null or below 0. */
static int64_t amount(struct record *r, const char *field)
{
    int64_t value = record_int_named(r, field);
    return MIN(MAX(value, 0), LONGEST_TIME);
}

static double real_amount(struct record *r, const char *field)
{
    return fmin(fmax(record_real(r, field), 0), 1e30);
}

static uint32_t text_of(struct job *job, struct record *r, const char *field)
{
    return record_name(r, record_field(r, field), &job->names);
}

/* A word that is not known, as from a later version, counts as missing. */
static uint8_t word_of(const struct record *r, const char *field, const char *const *words, size_t count)
{
    int index = str_choose(record_field(r, field)->text, words, count);
    return index < 0 ? 0 : (uint8_t)index;
}

static bool is_given(const struct record *r, const char *field)
{
    return record_field(r, field)->type != JSON_NULL;
}

static void read_step(struct job *job, struct rank *rank, struct record *r)
{
    struct rank_step step = {
        .number = record_int(r, F_step), .ts = record_int(r, F_ts), .job_step = NO_JOB_STEP};
    (void)job;

    for (const struct step_figure *figure = step_figures; figure->field; figure++) {
        if (figure->type == FIGURE_REAL)
            *step_real(&step, figure) = real_amount(r, figure->field);
        else
            *step_amount(&step, figure) = amount(r, figure->field);
    }
    step.phase = word_of(r, "phase", phase_names, PHASE_COUNT);
    step.requests = amount(r, "requests");
    step.tokens = amount(r, "tokens");
    if (!(step.mhz > 0))
        step.mhz = NAN;

    /* What no cause claims is unexplained, as is all idle time in a step table. */
    int64_t explained = 0;
    for (enum idle_cause cause = 0; cause < IDLE_UNEXPLAINED; cause++)
        explained += step.idle_by[cause];
    step.idle_by[IDLE_UNEXPLAINED] = MAX(step.idle - explained, 0);
    if (r->faulty || !step.wall)
        return;

    rank->steps_given = true;
    rank->on_host |= record_true(record_field(r, "on_host"));
    rank->summary.from_marks = !is_given(r, "computing");
    rank->summary.sees_host |= is_given(r, "idle_python");
    rank->summary.in_ticks |= record_true(record_field(r, "in_ticks"));
    vec_push(&rank->steps, step);
}

static void read_wait(struct job *job, struct rank *rank, struct record *r)
{
    struct comm_wait wait = {.rank = rank->rank,
                             .step = record_int(r, F_step),
                             .ts = record_int(r, F_ts),
                             .peer = record_int_named(r, "peer"),
                             .wait = amount(r, "wait"),
                             .op_name = text_of(job, r, "op_name"),
                             .group_name = text_of(job, r, "group_name"),
                             .peer_in_group = str_is(record_field(r, "peer_scope")->text, "group")};
    if (!r->faulty && wait.peer != NONE)
        vec_push(&rank->summary.waits, wait);
}

static void read_kernel(struct job *job, struct rank *rank, struct record *r)
{
    struct kernel_sum kernel = {.name = text_of(job, r, "name"),
                                .shapes = text_of(job, r, "shapes"),
                                .site = text_of(job, r, "site"),
                                .count = (uint32_t)amount(r, "count"),
                                .total = (double)amount(r, "total"),
                                .volume = real_amount(r, "volume"),
                                .work_class = word_of(r, "class", class_names, CLASS_COUNT),
                                .phase = word_of(r, "phase", phase_names, PHASE_COUNT)};
    if (kernel.count > 0)
        vec_push(&rank->summary.kernels, kernel);
}

static void read_idle_site(struct job *job, struct rank *rank, struct record *r)
{
    int cause = str_choose(record_field(r, "host")->text, idle_cause_names, IDLE_CAUSE_COUNT);
    struct idle_site site = {.frame = text_of(job, r, "frame"),
                             .site = text_of(job, r, "site"),
                             .op = text_of(job, r, "op"),
                             .cause = cause < 0 ? IDLE_PYTHON : (enum idle_cause)cause,
                             .time = amount(r, "idle")};
    vec_push(&rank->summary.idle_sites, site);
}

static void read_activity(struct job *job, struct rank *rank, struct record *r)
{
    struct rank_summary *summary = &rank->summary;
    uint32_t from = (uint32_t)summary->activities.n;

    /* A stream that was thinned or reordered has no whole graph. */
    if (record_int_named(r, "id") != from)
        return;
    vec_push(&summary->activities,
             (struct activity){text_of(job, r, "name"), amount(r, "count"), amount(r, "total"),
                               .is_frame = record_true(record_field(r, "is_frame")),
                               .work = word_of(r, "work", frame_work_names, FRAME_WORK_COUNT),
                               .background = amount(r, "background")});

    struct json_value pair, to, count;
    for (struct json_walk pairs = json_walk(record_field(r, "next")); json_step(&pairs, NULL, &pair);) {
        struct json_walk walk = json_walk(&pair);
        if (json_step(&walk, NULL, &to) && json_step(&walk, NULL, &count) && parse_int(count.text) > 0)
            vec_push(&summary->successions,
                     (struct succession){from, (uint32_t)parse_int(to.text), parse_int(count.text)});
    }
}

static void read_link(struct job *job, struct rank *rank, struct record *r)
{
    struct link_sum link = {.src = record_int(r, F_src_rank),
                            .dst = record_int(r, F_dst_rank),
                            .size_class = record_int_named(r, "size_class"),
                            .group = text_of(job, r, "group_name"),
                            .transport = text_of(job, r, "transport_type"),
                            .count = amount(r, "count"),
                            .bytes = amount(r, "size"),
                            .total = amount(r, "total"),
                            .exposed = amount(r, "exposed"),
                            .pace = real_amount(r, "pace")};
    if (link.pace > 0 && link.bytes > 0)
        vec_push(&rank->summary.links, link);
}

static void read_collective(struct job *job, struct rank *rank, struct record *r)
{
    struct collective_sum sum = {.group_name = text_of(job, r, "group_name"),
                                 .group_ranks = text_of(job, r, "group_ranks"),
                                 .collective = text_of(job, r, "collective"),
                                 .group_size = record_int(r, F_group_size),
                                 .size = record_int(r, F_size),
                                 .count = amount(r, "count"),
                                 .lower_quartile = amount(r, "p25")};
    vec_push(&rank->summary.collectives, sum);
}

/* A whole number is written as it stands, as a time is. */
static void read_evidence(struct job *job, struct record *r, struct opportunity *o)
{
    struct json_value key, value;
    for (struct json_walk walk = json_walk(record_field(r, "evidence")); json_step(&walk, &key, &value);) {
        double number;
        if (key.type == JSON_STRING && parse_double(value.text, &number) && isfinite(number))
            vec_push(&o->evidence, (struct premise){record_name(r, &key, &job->names),
                                                    parse_int(value.text) != NONE, number});
    }
}

static void read_savings(struct job *job, struct record *r, struct opportunity *o)
{
    struct json_value row, cost, share, name, site;
    for (struct json_walk rows = json_walk(record_field(r, "savings")); json_step(&rows, NULL, &row);) {
        struct json_walk walk = json_walk(&row);
        struct saving saving = {0};
        if (!json_step(&walk, NULL, &cost) || !json_step(&walk, NULL, &share))
            continue;

        int index = str_choose(cost.text, cost_names, COST_COUNT);
        if (index < 0 || !parse_double(share.text, &saving.share) ||
            !(saving.share >= 0 && saving.share <= 1))
            continue;

        saving.cost = (enum cost)index;
        saving.is_rest = !json_step(&walk, NULL, &name) || !json_step(&walk, NULL, &site);
        if (!saving.is_rest) {
            saving.name = record_name(r, &name, &job->names);
            saving.site = record_name(r, &site, &job->names);
        }
        *map_at(&o->savings, SAVING_KEY(saving)) = saving;
    }
}

/* A rank has one of each cause. */
static void read_opportunity(struct job *job, struct rank *rank, struct record *r)
{
    struct opportunity o = {.cause = text_of(job, r, "cause"),
                            .site = text_of(job, r, "site"),
                            .op = text_of(job, r, "op"),
                            .summary = text_of(job, r, "summary"),
                            .advice = text_of(job, r, "advice"),
                            .saved = amount(r, "saved")};
    if (!o.cause || !o.summary || rank->summary.opportunities.n == MAX_OPPORTUNITIES)
        return;
    vec_each (known, &rank->summary.opportunities)
        if (known->cause == o.cause)
            return;

    read_evidence(job, r, &o);
    read_savings(job, r, &o);
    vec_push(&rank->summary.opportunities, o);
}

/* The records of one device stand together. */
static struct memory_sum *memory_of(struct rank *rank, int64_t device)
{
    struct rank_summary *summary = &rank->summary;
    if (!summary->memories.n || vec_last(&summary->memories)->device != device)
        vec_push(
            &summary->memories,
            (struct memory_sum){.device = device, .allocated = NONE, .reserved = NONE, .capacity = NONE});
    return vec_last(&summary->memories);
}

static void read_memory_peak(struct job *job, struct rank *rank, struct record *r)
{
    struct memory_sum *memory = memory_of(rank, record_int(r, F_device));
    memory->allocated = record_int(r, F_allocated);
    memory->reserved = record_int(r, F_reserved);
    memory->capacity = record_int_named(r, "capacity");
    memory->op = text_of(job, r, "op");
    memory->site = text_of(job, r, "site");
}

static void read_memory_step(struct job *job, struct rank *rank, struct record *r)
{
    struct memory_sum *memory = memory_of(rank, record_int(r, F_device));
    int64_t growth = amount(r, "growth");
    (void)job;

    if (!memory->steps++ || growth < memory->least_growth)
        memory->least_growth = growth;
    memory->growth += growth;
}

static const struct {
    const char *type;
    void (*read)(struct job *, struct rank *, struct record *);
} readers[] = {
    {"rank_step", read_step},
    {"comm_wait", read_wait},
    {"rank_kernel", read_kernel},
    {"rank_idle", read_idle_site},
    {"rank_activity", read_activity},
    {"rank_link", read_link},
    {"rank_collective", read_collective},
    {"rank_opportunity", read_opportunity},
    {"memory_peak", read_memory_peak},
    {"memory_step", read_memory_step},
};

int summary_reader_take(struct job *job, struct record *r)
{
    bool wanted = (job->wants & WANT_SUMMARIES) || ((job->wants & WANT_SLICES) && record_is(r, "rank_step"));
    bool is_graph = record_is(r, "rank_graph");
    size_t index = 0;
    while (wanted && index < COUNT_OF(readers) && !record_is(r, readers[index].type))
        index++;
    if (!wanted || (index == COUNT_OF(readers) && !is_graph))
        return 0;

    int64_t number = record_rank(r);
    if (record_check(r))
        return -1;

    struct rank *rank = job_rank_at(job, number);
    if (is_graph)
        return read_graph_part(job, rank, r);
    readers[index].read(job, rank, r);
    return record_check(r);
}
