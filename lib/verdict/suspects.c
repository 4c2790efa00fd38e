/* Which ranks are slower than their peers, beyond noise. Ranks are held against their cohort, and then the
 * cohorts against each other. Whether a suspect also delays the job is for the replay to say. */
#include "base/sort.h"
#include "ranking/ranking.h"
#include "verdict/sentences.h"

/* A rank, or a cohort as its usual member. */
struct contender {
    size_t rank;          /* or the cohort's first */
    const id_vec *cohort; /* NULL for a rank */
    double *value;  /* by step: the measure that is compared, over scale_of_step; NAN where it has none */
    double *excess; /* by step: beyond the baseline */
    bool in_baseline;
    bool suspect;
    double threshold; /* of a suspect: the excess of its slow steps */
};

struct contest {
    struct inquiry *q;
    enum measure measure;
    VEC(struct contender) contenders;
    double noise;     /* the standard deviation of a step */
    double threshold; /* the excess of a step that is clearly slow */
};

static double value_of_cohort(const struct inquiry *q, const id_vec *members, size_t job_step,
                              enum measure measure)
{
    double_vec values = {0};
    vec_each (rank, members)
        if (q->ranks[*rank].steps[job_step] && !is_named(q, *rank))
            vec_push(&values, unexplained_measure(q, *rank, job_step, measure));

    double value = values.n ? lower_median(values.v, values.n) : NAN;
    vec_free(&values);
    return value;
}

static void add_contender(struct contest *c, size_t rank, const id_vec *cohort)
{
    const struct inquiry *q = c->q;
    struct contender added = {rank, cohort, xcalloc(q->step_count, sizeof(double)),
                              xcalloc(q->step_count, sizeof(double)), cohort || !is_named(q, rank)};

    for (size_t job_step = 0; job_step < q->step_count; job_step++) {
        const struct measures *step = q->ranks[rank].steps[job_step];
        if (cohort)
            added.value[job_step] = value_of_cohort(q, cohort, job_step, c->measure);
        else
            added.value[job_step] = step ? unexplained_measure(q, rank, job_step, c->measure) : NAN;
        added.value[job_step] /= scale_of_step(q, job_step);
    }
    vec_push(&c->contenders, added);
}

static void contest_free(struct contest *c)
{
    vec_each (contender, &c->contenders) {
        xfree(contender->value);
        xfree(contender->excess);
    }
    vec_free(&c->contenders);
}

/* Adds the distances between the steps' differences of two contenders. */
static void add_distances(const struct contest *c, const struct contender *a, const struct contender *b,
                          double_vec *distances)
{
    double differences[MAX_STEPS_FOR_NOISE];
    size_t count = 0;
    for (size_t job_step = 0; job_step < c->q->step_count && count < MAX_STEPS_FOR_NOISE; job_step++)
        if (!isnan(a->value[job_step] - b->value[job_step]))
            differences[count++] = a->value[job_step] - b->value[job_step];

    for (size_t i = 0; count >= MIN_STEPS_FOR_TIERS && i < count; i++)
        for (size_t k = 0; k < i; k++)
            vec_push(distances, fabs(differences[i] - differences[k]));
}

/* Differences between neighbours leave out what all share in a step. The distances between those leave out
 * faults that last, and their lower quartile (Rousseeuw and Croux's Qn) those that strike in up to half of
 * the steps. */
static void measure_noise(struct contest *c)
{
    static const double deviation_per_quartile = 2.2219;
    double_vec distances = {0};
    size_t stride = c->contenders.n / MAX_PAIRS_FOR_NOISE + 1;
    for (size_t i = 1; i < c->contenders.n; i += stride)
        add_distances(c, &c->contenders.v[i], &c->contenders.v[i - 1], &distances);

    sort_doubles(distances.v, distances.n);
    c->noise = distances.n ? quantile(distances.v, distances.n, 0.25) * deviation_per_quartile / M_SQRT2 : 0;
    c->threshold = fmax(smallest_cost(c->q), CLEARLY_SLOW_DEVIATIONS * c->noise);
    vec_free(&distances);
}

static void measure_excess(struct contest *c)
{
    double_vec values = {0};
    for (size_t job_step = 0; job_step < c->q->step_count; job_step++) {
        values.n = 0;
        vec_each (contender, &c->contenders)
            if (contender->in_baseline && !isnan(contender->value[job_step]))
                vec_push(&values, contender->value[job_step]);

        double baseline = values.n ? lower_median(values.v, values.n) : NAN;
        vec_each (contender, &c->contenders)
            contender->excess[job_step] = contender->value[job_step] - baseline;
    }
    vec_free(&values);
}

/* Fills `values` with the contender's excess in each of its steps, sorted. */
static void list_excess(const struct contest *c, const struct contender *contender, double_vec *values)
{
    values->n = 0;
    for (size_t job_step = 0; job_step < c->q->step_count; job_step++)
        if (!isnan(contender->excess[job_step]))
            vec_push(values, contender->excess[job_step]);
    sort_doubles(values->v, values->n);
}

struct standing {
    double excess;
    struct contender *contender;
};

typedef VEC(struct standing) standing_list;

SORT_DEFINE(sort_standings, struct standing, a->excess < b->excess)

/* The contenders by their median excess, the fastest first. The caller frees the list. */
static standing_list standings_of(const struct contest *c)
{
    standing_list standings = {0};
    double_vec values = {0};
    vec_each (contender, &c->contenders) {
        list_excess(c, contender, &values);
        if (values.n)
            vec_push(&standings, (struct standing){median(values.v, values.n), contender});
    }

    sort_standings(standings.v, standings.n);
    vec_free(&values);
    return standings;
}

static bool does_as_much_work(const struct inquiry *q, size_t rank, size_t other)
{
    const double *own = q->ranks[rank].mean.of, *others = q->ranks[other].mean.of;
    return MORE_WORK * own[VOLUME] >= others[VOLUME] && own[COMPUTING] > 0;
}

/* Most ranks can be the slow ones. Two or more that are clearly faster at the same work are then the
 * baseline. */
static void prefer_fast_few(struct contest *c)
{
    standing_list standings = standings_of(c);
    size_t middle = standings.n ? (standings.n - 1) / 2 : 0, few = 0;
    double widest = c->threshold;

    for (size_t count = 2; count <= middle; count++) {
        double gap = standings.v[count].excess - standings.v[count - 1].excess;
        if (gap > widest && does_as_much_work(c->q, standings.v[count - 1].contender->rank,
                                              standings.v[middle].contender->rank)) {
            widest = gap;
            few = count;
        }
    }

    for (size_t i = few; few && i < standings.n; i++)
        standings.v[i].contender->in_baseline = false;
    if (few)
        measure_excess(c);
    vec_free(&standings);
}

/* The steps of the better half of the baseline, as one variant. The caller frees `pool`. */
static struct variant healthy_steps(const struct contest *c, double_vec *pool)
{
    standing_list standings = standings_of(c);
    size_t members = 0, taken = 0;
    vec_each (standing, &standings)
        members += standing->contender->in_baseline;

    double_vec values = {0};
    vec_each (standing, &standings) {
        if (!standing->contender->in_baseline || 2 * taken++ >= members)
            continue;
        list_excess(c, standing->contender, &values);
        vec_each (value, &values)
            vec_push(pool, *value);
    }

    if (!pool->n)
        vec_push(pool, 0);
    vec_free(&values);
    vec_free(&standings);
    return variant_of(STR(""), pool->v, pool->n, &USUAL_RANKING);
}

static bool is_in_worse_tier(const struct contest *c, double_vec *excess, const struct variant *healthy)
{
    if (excess->n < MIN_STEPS_FOR_TIERS)
        return false;

    bool among_turns = c->q->computing_rotates && c->measure != IDLE;
    double errors = among_turns ? WORSE_TIER_ERRORS_AMONG_TURNS : WORSE_TIER_ERRORS;
    struct variant own = variant_of(STR(""), excess->v, excess->n, &USUAL_RANKING);
    return variant_better(healthy, &own, &USUAL_RANKING) &&
           own.median > errors * c->noise / sqrt((double)excess->n);
}

/* The most of its clearly slow steps that one location of the host accounts for. */
static size_t repeats_at_one_location(const struct contest *c, const struct contender *contender,
                                      double threshold)
{
    MAP(size_t) counts = {0};
    size_t most = 0;

    for (size_t job_step = 0; job_step < c->q->step_count; job_step++) {
        struct location_excess found;
        double excess = contender->excess[job_step];
        if (!(excess > threshold) || !is_slow_at_one_location(c->q, contender->rank, job_step,
                                                              excess * scale_of_step(c->q, job_step), &found))
            continue;

        size_t count = ++*map_at(&counts, KEY(found.location.computes, found.location.cause,
                                              found.location.site, found.location.op));
        most = MAX(most, count);
    }

    map_free(&counts);
    return most;
}

static size_t count_above(const double_vec *values, double threshold)
{
    size_t count = 0;
    vec_each (value, values)
        count += *value > threshold;
    return count;
}

/* A host that is slow throughout has no line that stands out, and few steps show no tiers. */
static bool always_idles_longer(const struct contest *c, const struct contender *contender)
{
    size_t steps = 0;
    for (size_t step = 0; step < c->q->step_count; step++) {
        double own = contender->value[step], excess = contender->excess[step];
        if (isnan(excess))
            continue;
        if (excess < smallest_cost(c->q) || own < IDLES_TIMES_PEERS * (own - excess))
            return false;
        steps++;
    }
    return steps >= MIN_REPEATS;
}

/* A location that stands out needs no statistics, and its own steps would only pass for noise. */
static bool recurs_at_location(const struct contest *c, const struct contender *contender,
                               const double_vec *excess)
{
    size_t needed = MIN(c->q->account->counted_steps, (size_t)MIN_REPEATS_AT_LINE);
    return count_above(excess, smallest_cost(c->q)) >= needed &&
           repeats_at_one_location(c, contender, smallest_cost(c->q)) >= needed;
}

/* Nor does work that only this rank runs, again and again. */
static bool runs_own_frame(const struct inquiry *q, const struct contender *contender)
{
    id_vec peers = peers_of(&q->cohorts, contender->rank, q->excluded);
    bool found = !contender->cohort && own_frame(q, contender->rank, &peers,
                                                 min_excess(q) * part_of_steps(q) / LINE_PART_OF_EXCESS);
    vec_free(&peers);
    return found;
}

static bool is_slow_beyond_noise(const struct contest *c, double_vec *excess, const struct variant *healthy)
{
    if (is_in_worse_tier(c, excess, healthy))
        return true;
    if (c->q->computing_rotates)
        return false;

    bool is_steady =
        (double)count_above(excess, min_excess(c->q)) >= STEADY_PART_OF_STEPS * (double)excess->n;
    return is_steady || is_repeated(count_above(excess, c->threshold), excess->n);
}

static bool is_suspect(const struct contest *c, struct contender *contender, double_vec *excess,
                       const struct variant *healthy)
{
    const struct inquiry *q = c->q;
    if (!excess->n || (excess->n == 1 && q->account->counted_steps > 1))
        return false;

    double sum = 0;
    vec_each (value, excess)
        sum += fmax(*value, 0);
    if (sum / (double)excess->n < SMALLEST_EXCESS_SHARE * q->step_time)
        return false;

    contender->threshold = c->threshold;
    if (c->measure == OWN && is_slow_beyond_noise(c, excess, healthy))
        return true;

    contender->threshold = min_excess(q);
    if (recurs_at_location(c, contender, excess))
        return true;
    return c->measure == IDLE ? always_idles_longer(c, contender) : runs_own_frame(q, contender);
}

static void mark_rank(const struct contest *c, const struct contender *contender, size_t rank)
{
    struct judged_rank *judged = &c->q->ranks[rank];
    if (!judged->judged || is_named(c->q, rank))
        return;

    /* Where hardly a step stands out by itself, all of them are a little slow. */
    double threshold = contender->threshold;
    size_t clearly_slow = 0;
    for (size_t job_step = 0; job_step < c->q->step_count; job_step++)
        clearly_slow += contender->excess[job_step] > threshold;

    judged->excess = 0;
    for (size_t job_step = 0; job_step < c->q->step_count; job_step++) {
        if (isnan(contender->excess[job_step]) || !judged->steps[job_step])
            continue;
        judged->slow[job_step] = contender->excess[job_step] > threshold || clearly_slow < 2;
        judged->excess += fmax(contender->excess[job_step], 0) * scale_of_step(c->q, job_step) /
                          (double)c->q->account->counted_steps;
    }

    judged->in_slow_cohort = contender->cohort != NULL;
    c->q->excluded[rank] = true;
}

static void run_contest(struct contest *c)
{
    if (c->contenders.n < 2)
        return;

    measure_noise(c);
    measure_excess(c);
    prefer_fast_few(c);

    double_vec pool = {0}, excess = {0};
    struct variant healthy = healthy_steps(c, &pool);
    size_t innocent = 0;
    vec_each (contender, &c->contenders) {
        list_excess(c, contender, &excess);
        bool named = !contender->cohort && is_named(c->q, contender->rank);
        contender->suspect = !named && is_suspect(c, contender, &excess, &healthy);
        innocent += !named && !contender->suspect;
    }

    /* With nobody left to compare with, the rank that is least behind serves. */
    standing_list standings = standings_of(c);
    for (size_t i = 0; !innocent && i < standings.n; i++) {
        innocent = standings.v[i].contender->suspect;
        standings.v[i].contender->suspect = false;
    }

    vec_each (contender, &c->contenders) {
        if (contender->suspect && !contender->cohort)
            mark_rank(c, contender, contender->rank);
        for (size_t i = 0; contender->suspect && contender->cohort && i < contender->cohort->n; i++)
            mark_rank(c, contender, contender->cohort->v[i]);
    }

    vec_free(&standings);
    vec_free(&pool);
    vec_free(&excess);
}

static void hold_against_cohort(struct inquiry *q, const id_vec *members, enum measure measure)
{
    struct contest c = {q, measure};
    vec_each (rank, members)
        if (q->ranks[*rank].judged)
            add_contender(&c, *rank, NULL);
    run_contest(&c);
    contest_free(&c);
}

/* Cohorts that never meet are different programs, and neither holds the other back. */
static void hold_cohorts_against_each_other(struct inquiry *q, enum measure measure)
{
    MAP(struct contest) contests = {0}; /* by clock */
    vec_each (members, &q->cohorts.members) {
        size_t first = 0;
        while (first < members->n && q->excluded[members->v[first]])
            first++;
        if (first == members->n)
            continue;

        size_t clock = q->graph->coarse ? 0 : q->matching->ranks[members->v[first]].clock;
        struct contest *c = map_at(&contests, KEY((int64_t)clock));
        c->q = q;
        c->measure = measure;
        add_contender(c, members->v[first], members);
    }

    vec_each (c, &contests) {
        run_contest(c);
        contest_free(c);
    }
    map_free(&contests);
}

void find_suspects(struct inquiry *q)
{
    /* Idle time comes first, since the noise of computing may drown a slow line. Many faulty ranks lift what
     * counts as usual, and hide a milder fault. So there is a second look at the own time, without them. */
    static const enum measure looks[] = {IDLE, OWN, OWN};

    for (size_t look = 0; look < COUNT_OF(looks); look++)
        vec_each (members, &q->cohorts.members)
            hold_against_cohort(q, members, looks[look]);

    hold_cohorts_against_each_other(q, OWN);
    hold_cohorts_against_each_other(q, IDLE);
}

SORT_DEFINE(sort_stalls, struct stall, a->excess > b->excess)

typedef VEC(struct stall) stall_list;

static void add_stalls(struct contest *c, stall_list *stalls)
{
    double_vec excess = {0};
    measure_noise(c);
    measure_excess(c);

    double smallest = STALL_FACTOR * fmax(c->threshold, min_excess(c->q));
    if (c->q->is_server)
        smallest = fmax(smallest, MIN_STALL_SHARE_OF_SERVER * c->q->step_time);

    vec_each (contender, &c->contenders) {
        list_excess(c, contender, &excess);
        if (excess.n < 2 || is_named(c->q, contender->rank))
            continue;

        double usual = fmax(excess.v[(excess.n - 1) / 2], 0);
        for (size_t job_step = 0; job_step < c->q->step_count; job_step++)
            if (contender->excess[job_step] - usual > smallest)
                vec_push(stalls, (struct stall){contender->rank, job_step,
                                                contender->excess[job_step] * scale_of_step(c->q, job_step)});
    }
    vec_free(&excess);
}

void note_stalls(struct inquiry *q)
{
    stall_list stalls = {0};
    vec_each (members, &q->cohorts.members) {
        struct contest c = {q, q->computing_rotates ? IDLE : OWN};
        vec_each (rank, members)
            if (q->ranks[*rank].judged)
                add_contender(&c, *rank, NULL);
        add_stalls(&c, &stalls);
        contest_free(&c);
    }

    sort_stalls(stalls.v, stalls.n);
    size_t most = q->is_server ? MAX_STALL_NOTES_OF_PHASE : MAX_STALL_NOTES;
    for (size_t i = 0; i < MIN(stalls.n, most); i++)
        note_stall(q, &stalls.v[i]);
    vec_free(&stalls);
}
