#include "verdict/causes.h"

#include "base/sort.h"

static void add_step(const struct inquiry *q, struct contrast *c, const id_vec *peers, size_t slot)
{
    const struct measures *step = q->ranks[c->rank].steps[slot];
    double_vec values = {0};

    for (size_t m = 0; m < MEASURE_COUNT; m++) {
        values.n = 0;
        vec_each (peer, peers)
            if (q->ranks[*peer].steps[slot])
                vec_push(&values, q->ranks[*peer].steps[slot]->of[m]);
        c->own.of[m] += step->of[m];
        c->usual.of[m] += values.n ? median(values.v, values.n) : step->of[m];
    }
    vec_free(&values);
}

/* The slow steps but the worst, which may hold a stall of another kind. The caller frees the flags. */
static bool *telling_steps(const struct inquiry *q, struct contrast *c)
{
    const struct judged_rank *rank = &q->ranks[c->rank];
    bool *slots = xcalloc(q->slots, sizeof *slots);
    size_t worst = 0;

    for (size_t slot = 0; slot < q->slots; slot++) {
        slots[slot] = rank->slow[slot];
        if (slots[slot] && (!c->slow_steps++ || rank->steps[slot]->of[OWN] > rank->steps[worst]->of[OWN]))
            worst = slot;
    }

    if (c->slow_steps >= FEWEST_REPEATS)
        slots[worst] = false;
    return slots;
}

static void compare_steps(const struct inquiry *q, struct contrast *c, const id_vec *peers, const bool *slots)
{
    double count = 0;
    for (size_t slot = 0; slot < q->slots; slot++) {
        if (slots[slot]) {
            add_step(q, c, peers, slot);
            count++;
        }
    }

    for (size_t m = 0; count > 0 && m < MEASURE_COUNT; m++) {
        c->own.of[m] /= count;
        c->usual.of[m] /= count;
    }
}

/* A kernel in a mean step of a mean peer. */
struct usual_kernel {
    double count, time;
};

struct usual_kernels {
    MAP(struct usual_kernel) by_shapes, by_name;
    double time, volume;
    size_t ranks;
};

static struct usual_kernels usual_kernels_of(const struct inquiry *q, const id_vec *peers)
{
    struct usual_kernels usual = {0};
    vec_each (peer, peers)
        usual.ranks += rank_at(q, *peer)->summary.kernels.n > 0;

    vec_each (peer, peers) {
        const struct rank *rank = rank_at(q, *peer);
        double steps = (double)(rank->steps.n * usual.ranks);

        vec_each (kernel, &rank->summary.kernels) {
            struct usual_kernel *like = map_at(&usual.by_shapes, KEY(kernel->name, kernel->shapes));
            like->count += kernel->count / steps;
            like->time += kernel->total / steps;
            map_at(&usual.by_name, KEY(kernel->name))->time += kernel->total / steps;
            usual.time += kernel->total / steps;
            usual.volume += kernel->volume / steps;
        }
    }
    return usual;
}

static void find_worst_kernel(struct kernel_excess *x, const struct rank *rank,
                              const struct usual_kernels *usual)
{
    MAP(struct kernel_sum) by_name = {0};
    vec_each (kernel, &rank->summary.kernels) {
        struct kernel_sum *sum = map_at(&by_name, KEY(kernel->name));
        if (!sum->name) /* the first has the most time */
            *sum = (struct kernel_sum){.name = kernel->name, .site = kernel->site};
        sum->total += kernel->total / (double)rank->steps.n;
    }

    vec_each (sum, &by_name) {
        const struct usual_kernel *like = map_find(&usual->by_name, KEY(sum->name));
        double usual_time = like ? like->time : 0;
        if (sum->total - usual_time > x->time - x->usual_time) {
            x->name = sum->name;
            x->site = sum->site;
            x->time = sum->total;
            x->usual_time = usual_time;
        }
    }
    map_free(&by_name);
}

static struct kernel_excess compare_kernels(const struct inquiry *q, const struct rank *rank,
                                            const id_vec *peers)
{
    struct usual_kernels usual = usual_kernels_of(q, peers);
    struct kernel_excess x = {.total = -usual.time,
                              .usual_volume = usual.volume,
                              .comparable = usual.ranks && rank->summary.kernels.n};
    double steps = (double)rank->steps.n;

    vec_each (kernel, &rank->summary.kernels) {
        const struct usual_kernel *like = map_find(&usual.by_shapes, KEY(kernel->name, kernel->shapes));
        double time = kernel->total / steps, more = time - (like ? like->time : 0);

        x.total += time;
        x.volume += kernel->volume / steps;
        x.has_shapes |= kernel->shapes != 0;
        if (like)
            x.slower += time - kernel->count / steps * like->time / like->count;
        if (kernel->count > 1 || more < 0)
            x.repeated += more;
    }

    if (x.comparable)
        find_worst_kernel(&x, rank, &usual);
    map_free(&usual.by_shapes);
    map_free(&usual.by_name);
    return x;
}

static bool has_lower_clock(const struct contrast *c)
{
    const double *own = c->own.of, *usual = c->usual.of;
    if (own[MHZ] <= 0 || usual[MHZ] <= 0)
        return false;

    double lower = 1 - own[MHZ] / usual[MHZ];
    return lower > LOWER_CLOCK &&
           lower * own[COMPUTING] > CLOCK_PART_OF_EXCESS * (own[COMPUTING] - usual[COMPUTING]);
}

static enum rank_cause cause_on_device(const struct contrast *c, bool whole_cohort)
{
    const struct kernel_excess *x = &c->kernels;
    bool more_kernels = c->own.of[KERNELS] > MORE_WORK * c->usual.of[KERNELS];
    bool larger_inputs = x->volume > MORE_WORK * x->usual_volume;

    if (x->comparable && x->slower < x->total / 2 &&
        (more_kernels || larger_inputs || c->other_work || !x->has_shapes))
        return MORE_WORK_THAN_PEERS;
    if (has_lower_clock(c))
        return LOWER_CLOCK_THAN_PEERS;

    /* Several devices do not fail alike. Their kernels differ in something that the profile does not show. */
    return whole_cohort ? MORE_WORK_THAN_PEERS : SLOWER_KERNELS;
}

static enum rank_cause cause_on_host(const struct inquiry *q, const struct contrast *c, bool whole_cohort)
{
    const struct kernel_excess *x = &c->kernels;
    double own = q->ranks[c->rank].mean.of[COMPUTING];
    bool slower = own > SLOWER_ON_HOST * (own - x->slower);
    bool more_input = x->has_shapes ? x->volume > MORE_WORK_ON_HOST * x->usual_volume
                                    : c->own.of[KERNELS] > MORE_WORK_ON_HOST * c->usual.of[KERNELS];
    bool more_work = more_input && own > LONGER_WORK_ON_HOST * (own - x->total);

    if (slower && !whole_cohort && (!more_work || x->slower > x->total / 2))
        return SLOWER_KERNELS;
    return more_work || slower ? MORE_WORK_THAN_PEERS : NO_CAUSE;
}

struct idle_parts idle_parts_of(const struct measures *own, const struct measures *usual)
{
    struct idle_parts parts = {0};
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        parts.of[idling_of(cause)] += own->of[IDLE_BY + cause] - (usual ? usual->of[IDLE_BY + cause] : 0);

    /* After a blocking call the queue is empty, so the device also idles while the host prepares the next
     * kernel. That is the calls' doing where there are many of them. */
    double calls = own->of[BLOCKING_CALLS];
    parts.blocking_is_frequent =
        usual ? calls > FREQUENT_BLOCKING * usual->of[BLOCKING_CALLS] + 1
              : calls >= fmax(FREQUENT_BLOCKING_CALLS, FREQUENT_BLOCKING_PART * own->of[KERNELS]);
    if (parts.blocking_is_frequent) {
        double after_calls = own->of[AFTER_SYNC] - (usual ? usual->of[AFTER_SYNC] : 0);
        parts.of[IDLING_FOR_COPIES] += after_calls;
        parts.of[IDLING_FOR_HOST] -= after_calls;
    }

    for (enum idling idling = 1; idling < IDLING_COUNT; idling++)
        if (parts.of[idling] > parts.of[parts.largest])
            parts.largest = idling;
    return parts;
}

struct contrast contrast_of(struct inquiry *q, size_t rank)
{
    struct contrast c = {rank};
    id_vec peers = peers_of(&q->cohorts, rank, q->excluded);
    bool *slots = telling_steps(q, &c);
    compare_steps(q, &c, &peers, slots);

    c.other_work = peers.n && q->cohorts.of_rank[peers.v[0]] != q->cohorts.of_rank[rank];
    c.kernels = compare_kernels(q, rank_at(q, rank), &peers);
    c.idle = idle_parts_of(&c.own, &c.usual);
    c.place = worst_place(q, rank, &peers, slots, c.idle.largest);

    bool whole_cohort = q->ranks[rank].in_slow_cohort && q->cohorts.members.v[q->cohorts.of_rank[rank]].n > 1;
    double more_computing = c.own.of[COMPUTING] - c.usual.of[COMPUTING],
           more_idle = c.own.of[IDLE] - c.usual.of[IDLE];
    bool at_one_place = c.place.own >= LINE_TIMES_PEERS * c.place.usual &&
                        c.place.own - c.place.usual >= SMALLEST_SHARE_AT_LINE_ON_HOST * q->step_time;

    if (!peers.n)
        c.cause = NO_CAUSE;
    else if (!q->on_host)
        c.cause = more_computing >= more_idle ? cause_on_device(&c, whole_cohort) : IDLES;
    else if (!at_one_place || more_computing > more_idle)
        c.cause = cause_on_host(q, &c, whole_cohort);
    if (peers.n && q->on_host && at_one_place && c.cause == NO_CAUSE)
        c.cause = IDLES;

    xfree(slots);
    vec_free(&peers);
    return c;
}

/* The data loader runs but once in a step. */
bool repeats_within_step(const struct inquiry *q, const struct contrast *c)
{
    const double *own = c->own.of, *usual = c->usual.of;
    if (c->cause != IDLES)
        return !c->kernels.comparable || c->kernels.repeated >= smallest_cost(q);

    double in_shorter_gaps = own[IDLE] - own[LONGEST_GAP] - (usual[IDLE] - usual[LONGEST_GAP]);
    return in_shorter_gaps >= smallest_cost(q) || c->idle.of[IDLING_FOR_DATA] >= smallest_cost(q);
}
