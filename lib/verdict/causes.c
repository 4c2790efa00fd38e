#include "verdict/causes.h"

#include "analysis/kernels.h"
#include "base/sort.h"

static void add_step(const struct inquiry *q, struct contrast *c, const id_vec *peers, size_t job_step)
{
    const struct measures *step = q->ranks[c->rank].steps[job_step];
    double_vec values = {0};

    for (size_t m = 0; m < MEASURE_COUNT; m++) {
        values.n = 0;
        vec_each (peer, peers)
            if (q->ranks[*peer].steps[job_step])
                vec_push(&values, q->ranks[*peer].steps[job_step]->of[m]);
        c->own.of[m] += step->of[m];
        c->usual.of[m] += values.n ? median(values.v, values.n) : step->of[m];
    }
    vec_free(&values);
}

/* The slow steps but the worst, which may hold a stall of another kind. The caller frees the flags. */
static bool *telling_steps(const struct inquiry *q, struct contrast *c)
{
    const struct judged_rank *rank = &q->ranks[c->rank];
    bool *job_steps = xcalloc(q->step_count, sizeof *job_steps);
    size_t worst = 0;

    for (size_t job_step = 0; job_step < q->step_count; job_step++) {
        job_steps[job_step] = rank->slow[job_step];
        if (job_steps[job_step] &&
            (!c->slow_steps++ || rank->steps[job_step]->of[OWN] > rank->steps[worst]->of[OWN]))
            worst = job_step;
    }

    if (c->slow_steps >= MIN_REPEATS)
        job_steps[worst] = false;
    return job_steps;
}

static void compare_steps(const struct inquiry *q, struct contrast *c, const id_vec *peers,
                          const bool *job_steps)
{
    double count = 0;
    for (size_t job_step = 0; job_step < q->step_count; job_step++) {
        if (job_steps[job_step]) {
            add_step(q, c, peers, job_step);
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
    kernel_means by_name = kernel_means_of(rank);
    vec_each (sum, &by_name) {
        const struct usual_kernel *like = map_find(&usual->by_name, KEY(sum->name));
        double usual_time = like ? like->time : 0;
        if (sum->time - usual_time > x->time - x->usual_time) {
            x->name = sum->name;
            x->site = sum->site;
            x->time = sum->time;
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
        if (like && shapes_tell_work(job_text(q->job, kernel->shapes))) {
            double usual_time = kernel->count / steps * like->time / like->count;
            x.slower += time - usual_time;
            x.same += usual_time;
        }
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

static enum rank_cause cause_of_computing(const struct inquiry *q, const struct contrast *c)
{
    const struct kernel_excess *x = &c->kernels;
    double own = c->own.of[COMPUTING], usual = c->usual.of[COMPUTING];

    /* Only an excess on the same kernels and shapes says anything about the device. */
    double on_other_work = x->total - x->slower;
    if (x->comparable && on_other_work > x->slower)
        return on_other_work >= EXPLAINED_PART_OF_EXCESS * min_excess(q) * part_of_steps(q) ? UNEVEN_WORK
                                                                                            : NO_CAUSE;

    bool is_slower = x->same > 0 ? x->same + x->slower >= q->platform->slower * x->same
                                 : own >= q->platform->slower * usual;
    if (!is_slower)
        return NO_CAUSE;
    if (has_lower_clock(c))
        return LOWER_CLOCK_THAN_PEERS;

    /* Several devices do not fail alike. Their kernels differ in something that the profile does not show. */
    const id_vec *cohort = &q->cohorts.members.v[q->cohorts.of_rank[c->rank]];
    return q->ranks[c->rank].in_slow_cohort && cohort->n > 1 ? UNEVEN_WORK : SLOWER_KERNELS;
}

static enum rank_cause cause_of_idling(const struct inquiry *q, const struct contrast *c)
{
    double own = c->own.of[IDLE], usual = c->usual.of[IDLE];
    bool idles_longer =
        own >= q->platform->slower * usual && own - usual >= EXPLAINED_PART_OF_EXCESS * min_excess(q);
    return idles_longer || (own > usual && stands_out(q, &c->location)) ? IDLES : NO_CAUSE;
}

/* Of computing and idling, the one with more excess is the cause, unless healthy ranks differ in it as much.
 */
static void find_cause(const struct inquiry *q, struct contrast *c, const id_vec *peers)
{
    enum rank_cause computing = cause_of_computing(q, c), idling = cause_of_idling(q, c);
    bool computes_more = c->own.of[COMPUTING] - c->usual.of[COMPUTING] >= c->own.of[IDLE] - c->usual.of[IDLE];
    c->cause = computing && (computes_more || !idling) ? computing : idling;

    if (c->cause == UNEVEN_WORK) {
        c->frame = own_frame(q, c->rank, peers, c->kernels.total);
        if (c->frame && !(q->ranks[c->rank].in_slow_cohort && q->matching->ranks[c->rank].stage != NONE))
            c->cause = EXTRA_WORK;
        return;
    }

    /* A thread that takes the GIL or the core slows all lines, so that none of them stands out. */
    bool is_at_line = c->cause == IDLES && stands_out(q, &c->location) &&
                      work_of_frame(q, c->rank, c->location.location.site) != FRAME_OPERATORS;
    c->frame = c->cause && !is_at_line ? busy_thread(q, c->rank, peers) : 0;
    if (c->frame && (c->cause == IDLES || rank_at(q, c->rank)->on_host))
        c->cause = BUSY_THREAD;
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
    bool *job_steps = telling_steps(q, &c);
    compare_steps(q, &c, &peers, job_steps);

    c.other_work = peers.n && q->cohorts.of_rank[peers.v[0]] != q->cohorts.of_rank[rank];
    c.kernels = compare_kernels(q, rank_at(q, rank), &peers);
    c.idle = idle_parts_of(&c.own, &c.usual);
    c.location = worst_location(q, rank, &peers, job_steps, c.idle.largest);

    if (peers.n)
        find_cause(q, &c, &peers);

    xfree(job_steps);
    vec_free(&peers);
    return c;
}

/* The data loader runs but once in a step. */
bool repeats_within_step(const struct inquiry *q, const struct contrast *c)
{
    const double *own = c->own.of, *usual = c->usual.of;
    if (c->cause == BUSY_THREAD)
        return true;
    if (c->cause != IDLES)
        return !c->kernels.comparable || c->kernels.repeated >= smallest_cost(q) * part_of_steps(q);

    double in_shorter_gaps = own[IDLE] - own[LONGEST_GAP] - (usual[IDLE] - usual[LONGEST_GAP]);
    return in_shorter_gaps >= smallest_cost(q) || c->idle.of[IDLING_FOR_DATA] >= smallest_cost(q);
}
