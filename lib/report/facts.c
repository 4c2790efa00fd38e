#include "report/facts.h"

#include <math.h>

#include "base/sort.h"
#include "read/meaning.h"
#include "report/markup.h"

enum {
    MAX_SAMPLES = 1000,                 /* of a curve on the page: about one for each pixel of a chart */
    MAX_SAMPLES_HELD = 8 * MAX_SAMPLES, /* while the records are read */
};

SORT_DEFINE(sort_samples, struct sample, a->ts < b->ts)
SORT_DEFINE(sort_steps, struct step_facts, a->number < b->number)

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

    struct rank_facts *rank = rank_at(facts, record_rank(r));
    vec_free(&rank->overlaps); /* which only stand in for these */

    /* The verdict says which steps count. Its record replaces the summary's, in whichever order they come. */
    const struct json_value *counted = record_field(r, "counted");
    struct step_facts step = {.number = record_int(r, F_step),
                              .counted = counted->type == JSON_NULL || record_true(counted),
                              .replaces = counted->type != JSON_NULL,
                              .times = {.computing = amount(r, "computing"),
                                        .exposed = amount(r, "exposed"),
                                        .idle = amount(r, "idle")}};
    vec_push(&rank->steps, step);
}

static void add_overlap(struct facts *facts, struct record *r)
{
    struct step_times times = {.computing = amount(r, "computing"),
                               .exposed = amount(r, "communication_not_overlapped"),
                               .idle = amount(r, "free")};
    int64_t number = record_int(r, F_step);

    struct rank_facts *rank = rank_at(facts, record_rank(r));
    vec_push(&rank->overlaps, (struct step_facts){number, .counted = true, .replaces = true, .times = times});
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

static void add_finding(struct facts *facts, struct record *r)
{
    int64_t number = record_int(r, F_rank);
    if (number == NONE)
        return;

    rank_at(facts, number)->named = true;
    vec_push(&facts->named, number);
}

static void add_path(struct facts *facts, struct record *r)
{
    rank_at(facts, record_rank(r))->on_path += amount(r, "dur");
}

static void add_job(struct facts *facts, struct record *r)
{
    facts->has_verdict = true;
    facts->focus = record_int_named(r, "focus_rank");
    facts->peer = record_int_named(r, "peer_rank");
    facts->wall = record_real(r, "wall");
    facts->after_fixes = record_real(r, "after_tuning");
    if (isnan(facts->after_fixes))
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

/* Keeps the lowest, the highest and the last sample of each slice of time. A slice is a power of two wide, so
 * that it holds whole slices of any earlier call, and early samples are not thinned more than late ones. */
static void thin_by_time(sample_list *curve)
{
    struct sample *all = curve->v;
    sort_samples(all, curve->n);

    int shift = 0;
    while (((uint64_t)vec_last(curve)->ts - (uint64_t)all[0].ts) >> shift > MAX_SAMPLES)
        shift++;

    size_t kept = 0;
    for (size_t first = 0, end; first < curve->n; first = end) {
        size_t low = first, high = first;
        for (end = first; end < curve->n && all[end].ts >> shift == all[first].ts >> shift; end++) {
            if (all[end].value < all[low].value)
                low = end;
            if (all[end].value > all[high].value)
                high = end;
        }

        for (size_t i = first; i < end; i++)
            if (i == low || i == high || i == end - 1)
                all[kept++] = all[i];
    }
    curve->n = kept;
}

static void add_sample(sample_list *curve, struct sample sample)
{
    if (curve->n == MAX_SAMPLES_HELD)
        thin_by_time(curve);
    vec_push(curve, sample);
}

/* The curves show the first device's memory, or the host's if there is no device. */
static void add_memory_sample(struct rank_facts *rank, enum curve curve, int64_t device, struct sample sample)
{
    if (rank->memory_device == NONE && device != NONE) {
        rank->curves[CURVE_ALLOCATED].n = rank->curves[CURVE_RESERVED].n = 0;
        rank->memory_device = device;
    }
    if (device == rank->memory_device)
        add_sample(&rank->curves[curve], sample);
}

static void add_counter(struct facts *facts, struct record *r)
{
    struct sample sample = {record_int(r, F_ts), record_real(r, "value")};
    if (sample.ts == NONE || !(sample.value >= 0))
        return;

    struct rank_facts *rank = rank_at(facts, record_rank(r));
    struct str name = record_get(r, F_name)->text;
    if (counter_is_core_clock(name))
        add_sample(&rank->curves[CURVE_FREQUENCY], sample);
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
        {"rank_step", add_rank_step}, {"overlap", add_overlap}, {"rank_summary", add_rank_summary},
        {"finding", add_finding},     {"job", add_job},         {"source", add_source},
        {"counter", add_counter},     {"path", add_path},
    };

    for (size_t i = 0; i < COUNT_OF(takers); i++)
        if (record_is(r, takers[i].type))
            takers[i].add(facts, r);
    return record_check(r);
}

static void keep_each_step_once(step_list *steps)
{
    size_t kept = 0;
    sort_steps(steps->v, steps->n);

    vec_each (step, steps) {
        if (!kept || steps->v[kept - 1].number != step->number)
            steps->v[kept++] = *step;
        else if (step->replaces)
            steps->v[kept - 1] = *step;
    }
    steps->n = kept;
}

void facts_finish(struct facts *facts)
{
    vec_each (rank, &facts->ranks) {
        keep_each_step_once(&rank->steps);
        keep_each_step_once(&rank->overlaps);
        for (sample_list *curve = rank->curves; curve < rank->curves + CURVE_COUNT; curve++) {
            sort_samples(curve->v, curve->n);
            thin_samples(curve, MAX_SAMPLES);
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

const struct step_facts *step_facts_of(const struct facts *facts, int64_t rank, int64_t step)
{
    const struct rank_facts *known = facts_of(facts, rank);
    if (!known)
        return NULL;

    const step_list *steps = &known->steps;
    size_t index;
    FIRST_WHERE(index, steps->n, steps->v[index].number >= step);
    return index < steps->n && steps->v[index].number == step ? &steps->v[index] : NULL;
}

bool is_counted_step(const struct facts *facts, int64_t rank, int64_t step)
{
    const struct rank_facts *known = facts_of(facts, rank);
    if (!known || !known->steps.n)
        return true;

    const struct step_facts *given = step_facts_of(facts, rank, step);
    return given && given->counted;
}

double own_time_in(const struct facts *facts, int64_t rank, int64_t step)
{
    const struct step_facts *given = step_facts_of(facts, rank, step);
    return given ? given->times.computing + given->times.idle : NAN;
}

bool is_slowest_in(const struct facts *facts, int64_t rank, int64_t step)
{
    double own = own_time_in(facts, rank, step);
    if (isnan(own))
        return false;

    int64_t stage = facts_of(facts, rank)->stage;
    vec_each (other, &facts->ranks)
        if (other->stage == stage && own_time_in(facts, other->rank, step) > own)
            return false;
    return true;
}

struct ordering {
    const int_vec *all;
    bool *taken; /* by index in `all` */
    int_vec order;
};

static void take_rank(struct ordering *o, int64_t rank)
{
    size_t index;
    FIRST_WHERE(index, o->all->n, o->all->v[index] >= rank);
    if (index == o->all->n || o->all->v[index] != rank || o->taken[index])
        return;

    o->taken[index] = true;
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

typedef const struct rank_facts *rank_pointer;

SORT_DEFINE(sort_by_time_on_path, rank_pointer, (*a)->on_path > (*b)->on_path)

static void take_ranks_on_path(struct ordering *o, const struct facts *facts)
{
    VEC(rank_pointer) ranks = {0};
    vec_each (rank, &facts->ranks)
        if (rank->on_path > 0)
            vec_push(&ranks, rank);

    sort_by_time_on_path(ranks.v, ranks.n);
    vec_each (rank, &ranks)
        take_rank(o, (*rank)->rank);
    vec_free(&ranks);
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

    take_ranks_on_path(&o, facts);
    for (size_t stride = ranks->n; stride; stride /= 2)
        for (size_t index = 0; index < ranks->n; index += stride)
            take_rank(&o, ranks->v[index]);

    xfree(o.taken);
    vec_free(ranks);
    *ranks = o.order;
    return wanted;
}
