/* The measures of each rank's steps, without start-up. */
#include "base/sort.h"
#include "verdict/inquiry.h"

static const struct platform device = {
    SLOWER_ON_DEVICE,
    MIN_EXCESS_ON_DEVICE,
    MIN_TURN_ON_DEVICE,
    .kernels = "kernels",
    .kind_of_kernels = "compute",
    .idles = "'s device idles",
    .on_slow_computing =
        "Check that device for throttling, memory errors and other processes, or swap it out",
    .on_dispatch = "Launch fewer and larger kernels: a larger batch, fused operators, torch.compile or a "
                   "captured graph."};

static const struct platform cpu = {
    SLOWER_ON_CPU,
    MIN_EXCESS_ON_CPU,
    MIN_TURN_ON_CPU,
    .kernels = "operators",
    .kind_of_kernels = "op",
    .idles = " runs no operator",
    .on_slow_computing = "Check for other processes on that rank's cores, and its core binding and threads",
    .on_dispatch = "Use fewer and larger operators: a larger batch, or torch.compile."};

static struct measures measures_of(const struct rank_step *step)
{
    struct measures m = {.of = {[WALL] = (double)step->wall,
                                [COMPUTING] = (double)step->computing,
                                [EXPOSED] = (double)step->exposed,
                                [IDLE] = (double)step->idle,
                                [OWN] = (double)own_time(step),
                                [AFTER_SYNC] = (double)step->after_sync,
                                [LONGEST_GAP] = (double)step->longest_gap,
                                [KERNELS] = (double)step->kernels,
                                [BLOCKING_CALLS] = (double)step->blocking_calls,
                                [PYTHON_CALLS] = (double)step->python_calls,
                                [GRADIENT_SYNCS] = (double)step->gradient_syncs,
                                [COPY_BYTES] = (double)step->copy_bytes,
                                [COPY_TIME] = (double)step->copy_time,
                                [PINNED_BYTES] = (double)step->pinned_bytes,
                                [PAGEABLE_BYTES] = (double)step->pageable_bytes,
                                [GRAPH_TIME] = (double)step->graph_time,
                                [VOLUME] = step->volume,
                                [MHZ] = step->mhz > 0 ? step->mhz : 0}};
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        m.of[IDLE_BY + cause] = (double)step->idle_by[cause];
    return m;
}

static void measure_rank(struct inquiry *q, size_t index)
{
    struct judged_rank *judged = &q->ranks[index];
    size_t count = 0;
    judged->steps = xcalloc(q->step_count, sizeof *judged->steps);
    judged->mean = (struct measures){0};
    if (!judged->turns)
        judged->turns = xcalloc(q->step_count, sizeof *judged->turns);
    judged->slow = xcalloc(q->step_count, sizeof *judged->slow);

    vec_each (step, &rank_at(q, index)->steps) {
        if (!is_counted(q->graph, step->job_step))
            continue;

        struct measures *m = judged->steps[step->job_step] = xcalloc(1, sizeof *m);
        *m = measures_of(step);
        for (size_t i = 0; i < MEASURE_COUNT; i++)
            judged->mean.of[i] += m->of[i];
        count++;
    }

    for (size_t i = 0; count && i < MEASURE_COUNT; i++)
        judged->mean.of[i] /= (double)count;
    judged->judged = count > 0;
    q->excluded[index] = !judged->judged || judged->reported;
}

void measures_free(struct inquiry *q)
{
    for (size_t rank = 0; rank < q->job->ranks.n; rank++) {
        struct judged_rank *judged = &q->ranks[rank];
        for (size_t job_step = 0; judged->steps && job_step < q->step_count; job_step++)
            xfree(judged->steps[job_step]);
        xfree(judged->steps);
        xfree(judged->slow);
    }
}

void measure_ranks(struct inquiry *q)
{
    measures_free(q);
    for (size_t index = 0; index < q->job->ranks.n; index++)
        measure_rank(q, index);

    q->platform = &device;
    judged_each (rank, q)
        if (rank_at(q, rank)->on_host)
            q->platform = &cpu;
}

double unexplained_measure(const struct inquiry *q, size_t rank, size_t job_step, enum measure measure)
{
    const struct judged_rank *judged = &q->ranks[rank];
    double turn = measure == OWN || measure == IDLE ? judged->turns[job_step] : 0;
    return judged->steps[job_step]->of[measure] - turn;
}

double lower_median(double *values, size_t count)
{
    sort_doubles(values, count);
    return values[(count - 1) / 2];
}

static bool is_any_healthy(const struct inquiry *q)
{
    judged_each (rank, q)
        if (!is_named(q, rank))
            return true;
    return false;
}

struct measures typical_measures(const struct inquiry *q)
{
    struct measures typical;
    double_vec means = {0};
    bool any_healthy = is_any_healthy(q);

    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        means.n = 0;
        judged_each (rank, q)
            if (!any_healthy || !is_named(q, rank))
                vec_push(&means, q->ranks[rank].mean.of[i]);
        typical.of[i] = median(means.v, means.n);
    }

    vec_free(&means);
    return typical;
}

size_t typical_rank(const struct inquiry *q, enum measure measure)
{
    double middle = typical_measures(q).of[measure], least = INFINITY;
    bool any_healthy = is_any_healthy(q);
    size_t nearest = 0;

    judged_each (rank, q) {
        double distance = fabs(q->ranks[rank].mean.of[measure] - middle);
        if ((!any_healthy || !is_named(q, rank)) && distance < least) {
            least = distance;
            nearest = rank;
        }
    }
    return nearest;
}

enum idling idling_of(enum idle_cause cause)
{
    switch (cause) {
    case IDLE_DATA:
        return IDLING_FOR_DATA;
    case IDLE_COPY:
    case IDLE_SYNC:
        return IDLING_FOR_COPIES;
    case IDLE_UNEXPLAINED:
        return IDLING_UNEXPLAINED;
    default:
        return IDLING_FOR_HOST;
    }
}

bool is_repeated(size_t slow_steps, size_t steps)
{
    return slow_steps >= MIN(steps, (size_t)MIN_REPEATS) &&
           (double)slow_steps >= MIN_PART_OF_STEPS * (double)steps;
}
