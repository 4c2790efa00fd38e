#include "report/facts.h"

#include <math.h>

#include "base/sort.h"
#include "report/markup.h"

static struct rank_facts *rank_at(struct facts *facts, int64_t number)
{
    size_t known = facts->ranks.n;
    struct rank_facts *rank = map_at(&facts->ranks, KEY(number));
    if (facts->ranks.n > known)
        *rank = (struct rank_facts){.rank = number, .stage = NONE, .peer = NONE, .memory_device = NONE};
    return rank;
}

/* What is missing or below zero counts as 0. */
static double amount(struct record *r, const char *field)
{
    return fmax(record_real(r, field), 0);
}

static void add_rank_step(struct facts *facts, struct record *r)
{
    /* Steps that come from marks say nothing of computing. */
    if (record_field(r, "computing")->type == JSON_NULL)
        return;

    struct step_times times = {
        .computing = amount(r, "computing"), .exposed = amount(r, "exposed"), .idle = amount(r, "idle")};
    struct rank_facts *rank = rank_at(facts, record_rank(r));
    vec_push(&rank->steps, (struct step_facts){record_int(r, F_step), record_int(r, F_ts), times});
}

static void add_overlap(struct facts *facts, struct record *r)
{
    struct step_times times = {.computing = amount(r, "computing"),
                               .exposed = amount(r, "communication_not_overlapped"),
                               .idle = amount(r, "free")};
    struct rank_facts *rank = rank_at(facts, record_rank(r));
    vec_push(&rank->overlaps, (struct step_facts){record_int(r, F_step), record_int(r, F_ts), times});
}

static void add_rank_summary(struct facts *facts, struct record *r)
{
    struct rank_facts *rank = rank_at(facts, record_rank(r));
    rank->stage = record_int_named(r, "stage");
    rank->peer = record_int_named(r, "peer_rank");
    rank->named |= record_true(record_field(r, "named"));

    rank->has_mean = record_field(r, "computing")->type != JSON_NULL;
    rank->mean = (struct step_times){.computing = amount(r, "computing"),
                                     .exposed = amount(r, "exposed"),
                                     .waiting = amount(r, "waiting"),
                                     .idle = amount(r, "idle")};
}

static void add_wait(struct facts *facts, struct record *r)
{
    struct wait_facts wait = {.ts = record_int(r, F_ts),
                              .step = record_int(r, F_step),
                              .peer = record_int(r, F_peer),
                              .wait = amount(r, "wait"),
                              .peer_is_local = str_is(field_text(r, "peer_scope"), "group")};

    struct rank_facts *rank = rank_at(facts, record_rank(r));
    vec_push(&rank->waits, wait);
}

static void add_finding(struct facts *facts, struct record *r)
{
    int64_t number = record_int(r, F_rank);
    if (number == NONE)
        return;

    rank_at(facts, number)->named = true;
    vec_push(&facts->named, number);
}

static void add_note(struct facts *facts, struct record *r)
{
    if (!str_is(field_text(r, "cause"), "warm_up"))
        return;

    struct json_value key, value;
    for (struct json_walk walk = json_walk(record_field(r, "evidence")); json_step(&walk, &key, &value);)
        if (str_is(key.text, "steps") && parse_int(value.text) > 0)
            facts->warm_up_steps = (size_t)parse_int(value.text);
}

static void add_job(struct facts *facts, struct record *r)
{
    facts->has_verdict = true;
    facts->focus = record_int_named(r, "focus_rank");
    facts->peer = record_int_named(r, "peer_rank");
    facts->wall = record_real(r, "wall");
    facts->after_fixes = record_real(r, "after_fixes");
}

static void keep_first_text(char **text, struct record *r, const char *field)
{
    if (!*text && field_text(r, field).n)
        *text = str_copy(field_text(r, field));
}

static void add_source(struct facts *facts, struct record *r)
{
    keep_first_text(&facts->hardware, r, "hardware");
    keep_first_text(&facts->path, r, "path");
}

/* Of several memories, the curves show that of the first device, and the host's only if there is none. */
static void add_memory_sample(struct rank_facts *rank, enum curve curve, int64_t device, struct sample sample)
{
    if (rank->memory_device == NONE && device != NONE) {
        rank->curves[CURVE_ALLOCATED].n = rank->curves[CURVE_RESERVED].n = 0;
        rank->memory_device = device;
    }
    if (device == rank->memory_device)
        vec_push(&rank->curves[curve], sample);
}

static void add_counter(struct facts *facts, struct record *r)
{
    struct sample sample = {record_int(r, F_ts), record_real(r, "value")};
    if (sample.ts == NONE || !(sample.value >= 0))
        return;

    struct rank_facts *rank = rank_at(facts, record_rank(r));
    struct str name = record_get(r, F_name)->text;
    if (counter_is_core_clock(name))
        vec_push(&rank->curves[CURVE_FREQUENCY], sample);
    else if (str_is(name, "memory allocated"))
        add_memory_sample(rank, CURVE_ALLOCATED, record_int(r, F_device), sample);
    else if (str_is(name, "memory reserved"))
        add_memory_sample(rank, CURVE_RESERVED, record_int(r, F_device), sample);
}

int facts_add(struct facts *facts, struct record *r)
{
    static const struct {
        const char *type;
        void (*add)(struct facts *facts, struct record *r);
    } takers[] = {
        {"rank_step", add_rank_step},
        {"overlap", add_overlap},
        {"rank_summary", add_rank_summary},
        {"comm_wait", add_wait},
        {"finding", add_finding},
        {"note", add_note},
        {"job", add_job},
        {"source", add_source},
        {"counter", add_counter},
    };

    for (size_t i = 0; i < COUNT_OF(takers); i++)
        if (record_is(r, takers[i].type))
            takers[i].add(facts, r);
    return record_check(r);
}

SORT_DEFINE(sort_steps, struct step_facts, a->ts < b->ts)
SORT_DEFINE(sort_waits, struct wait_facts, a->ts < b->ts || (a->ts == b->ts && a->wait > b->wait))
SORT_DEFINE(sort_samples, struct sample, a->ts < b->ts)

void facts_finish(struct facts *facts)
{
    /* About one for each pixel of a chart. */
    enum { MOST_SAMPLES = 1000 };

    vec_each (rank, &facts->ranks) {
        sort_steps(rank->steps.v, rank->steps.n);
        sort_waits(rank->waits.v, rank->waits.n);

        for (sample_list *curve = rank->curves; curve < rank->curves + CURVE_COUNT; curve++) {
            sort_samples(curve->v, curve->n);
            thin_samples(curve, MOST_SAMPLES);
        }
    }
}

const struct rank_facts *facts_of(const struct facts *facts, int64_t rank)
{
    return map_find(&facts->ranks, KEY(rank));
}

bool is_named(const struct facts *facts, int64_t rank)
{
    const struct rank_facts *known = facts_of(facts, rank);
    return known && known->named;
}

int64_t healthy_peer(const struct facts *facts, int64_t rank)
{
    const struct rank_facts *known = facts_of(facts, rank);
    return known && known->named ? known->peer : NONE;
}

const struct wait_facts *wait_at(const struct facts *facts, int64_t rank, int64_t ts)
{
    const struct rank_facts *known = facts_of(facts, rank);
    if (!known)
        return NULL;

    size_t place;
    FIRST_WHERE(place, known->waits.n, known->waits.v[place].ts >= ts);
    if (place == known->waits.n || known->waits.v[place].ts != ts)
        return NULL;
    return &known->waits.v[place];
}

struct ordering {
    const int_vec *all;
    bool *taken; /* by place among `all` */
    int_vec order;
};

static void take_rank(struct ordering *o, int64_t rank)
{
    size_t place;
    FIRST_WHERE(place, o->all->n, o->all->v[place] >= rank);
    if (place == o->all->n || o->all->v[place] != rank || o->taken[place])
        return;

    o->taken[place] = true;
    vec_push(&o->order, rank);
}

static void take_one_of_each_stage(struct ordering *o, const struct facts *facts)
{
    MAP(bool) stages = {0};
    vec_each (rank, o->all) {
        const struct rank_facts *known = facts_of(facts, *rank);
        if (!known || known->stage == NONE || map_find(&stages, KEY(known->stage)))
            continue;

        *map_at(&stages, KEY(known->stage)) = true;
        take_rank(o, *rank);
    }
    map_free(&stages);
}

size_t order_by_interest(const struct facts *facts, int_vec *ranks)
{
    struct ordering o = {.all = ranks, .taken = xcalloc(ranks->n, sizeof *o.taken)};
    if (facts->has_verdict) {
        take_rank(&o, facts->focus);
        take_rank(&o, facts->peer);
    }
    vec_each (named, &facts->named) {
        take_rank(&o, *named);
        take_rank(&o, healthy_peer(facts, *named));
    }
    take_one_of_each_stage(&o, facts);
    size_t wanted = o.order.n;

    for (size_t stride = ranks->n; stride; stride /= 2)
        for (size_t place = 0; place < ranks->n; place += stride)
            take_rank(&o, ranks->v[place]);

    xfree(o.taken);
    vec_free(ranks);
    *ranks = o.order;
    return wanted;
}
