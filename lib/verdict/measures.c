/* The measures of each rank's steps, without start-up. */
#include "base/sort.h"
#include "verdict/inquiry.h"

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
                                [VOLUME] = step->volume,
                                [MHZ] = step->mhz > 0 ? step->mhz : 0}};
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        m.of[IDLE_BY + cause] = (double)step->idle_by[cause];
    return m;
}

static void measure_rank(struct inquiry *q, size_t place)
{
    struct judged_rank *judged = &q->ranks[place];
    size_t count = 0;
    judged->steps = xcalloc(q->slots, sizeof *judged->steps);
    judged->slow = xcalloc(q->slots, sizeof *judged->slow);

    vec_each (step, &rank_at(q, place)->steps) {
        if (!q->graph->slots[step->slot].counts)
            continue;

        struct measures *m = judged->steps[step->slot] = xcalloc(1, sizeof *m);
        *m = measures_of(step);
        for (size_t i = 0; i < MEASURE_COUNT; i++)
            judged->mean.of[i] += m->of[i];
        count++;
    }

    for (size_t i = 0; count && i < MEASURE_COUNT; i++)
        judged->mean.of[i] /= (double)count;
    judged->judged = count > 0;
    q->excluded[place] = !judged->judged;
}

static void find_whole_meetings(struct inquiry *q)
{
    const struct matching *m = q->matching;
    q->is_seen_whole = xcalloc(m->meetings.n, sizeof *q->is_seen_whole);

    for (size_t i = 0; i < m->meetings.n; i++) {
        q->is_seen_whole[i] = m->meetings.v[i].complete;
        meeting_each (member, m, &m->meetings.v[i])
            q->is_seen_whole[i] &= q->ranks[member->rank].judged;
    }
}

void measure_ranks(struct inquiry *q)
{
    for (size_t place = 0; place < q->job->ranks.n; place++)
        measure_rank(q, place);
    find_whole_meetings(q);

    judged_each (rank, q) {
        q->verdict->ranks++;
        q->on_host |= rank_at(q, rank)->on_host;
    }
    for (size_t slot = 0; slot < q->slots; slot++)
        q->verdict->steps += q->graph->slots[slot].counts;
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
    return slow_steps >= LEAST(steps, (size_t)FEWEST_REPEATS) &&
           (double)slow_steps >= LEAST_PART_OF_STEPS * (double)steps;
}
