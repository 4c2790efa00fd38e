/* Where a rank spends its own time, step by step, against its peers. */
#include "base/sort.h"
#include "verdict/inquiry.h"

#define LOCATION_KEY(job_step, location) \
    KEY((int64_t)(job_step), (location).computes, (location).cause, (location).site, (location).op)

struct location location_of_label(const struct label *label)
{
    struct location location = {.cause = idle_cause_of(label->role, label->direction), .site = label->site};
    location.computes = label->cost == COST_COMPUTE;
    if (label->cost == COST_COPY)
        location.cause = IDLE_COPY;
    if (!location.site)
        location.op = label->op;
    return location;
}

bool same_location(struct location a, struct location b)
{
    return a.computes == b.computes && a.cause == b.cause && a.site == b.site && a.op == b.op;
}

static const location_times *locations_of(struct inquiry *q, size_t rank)
{
    struct judged_rank *judged = &q->ranks[rank];
    if (judged->locations_by_step)
        return &judged->locations;

    label_times labels = label_times_of(q->graph, &q->base, rank);
    vec_each (own, &labels) {
        const struct label *label = label_at(q->graph, own->label);
        if (label->cost == COST_COMM || label->cost == COST_IDLE || label->role == ROLE_WAIT)
            continue;

        struct location location = location_of_label(label);
        struct location_time *sum = map_at(&judged->locations, LOCATION_KEY(own->job_step, location));
        *sum = (struct location_time){location, own->job_step, sum->time + own->time};
    }

    map_free(&labels);

    judged->locations_by_step = xcalloc(q->step_count, sizeof *judged->locations_by_step);
    for (uint32_t i = 0; i < judged->locations.n; i++)
        if (judged->locations.v[i].job_step < q->step_count)
            vec_push(&judged->locations_by_step[judged->locations.v[i].job_step], i);
    return &judged->locations;
}

double time_at_location(struct inquiry *q, size_t rank, size_t job_step, struct location location)
{
    const location_times *locations = locations_of(q, rank);
    const struct location_time *found = map_find(locations, LOCATION_KEY(job_step, location));
    return found ? found->time : 0;
}

static double usual_time_at_location(struct inquiry *q, const id_vec *peers, size_t job_step,
                                     struct location location)
{
    double_vec times = {0};
    vec_each (peer, peers)
        if (q->ranks[*peer].steps[job_step])
            vec_push(&times, time_at_location(q, *peer, job_step, location));

    double usual = times.n ? lower_median(times.v, times.n) : 0;
    vec_free(&times);
    return usual;
}

static struct location_excess worst_in_steps(struct inquiry *q, size_t rank, const id_vec *peers,
                                             const id_vec *job_steps, enum idling idling)
{
    const location_times *locations = locations_of(q, rank);
    MAP(struct location_excess) sums = {0};

    vec_each (job_step, job_steps) {
        vec_each (index, &q->ranks[rank].locations_by_step[*job_step]) {
            const struct location_time *own = &locations->v[*index];
            if (idling != IDLING_COUNT &&
                (own->location.computes || idling_of(own->location.cause) != idling))
                continue;

            struct location_excess *sum = map_at(&sums, LOCATION_KEY(0, own->location));
            sum->location = own->location;
            sum->own += own->time / (double)job_steps->n;
            sum->usual += usual_time_at_location(q, peers, *job_step, own->location) / (double)job_steps->n;
        }
    }

    struct location_excess worst = {.location.cause = IDLE_PYTHON};
    vec_each (sum, &sums)
        if (sum->own - sum->usual > worst.own - worst.usual)
            worst = *sum;

    map_free(&sums);
    return worst;
}

struct location_excess worst_location(struct inquiry *q, size_t rank, const id_vec *peers,
                                      const bool *job_steps, enum idling idling)
{
    id_vec chosen = {0};
    for (uint32_t job_step = 0; job_step < q->step_count; job_step++)
        if (job_steps[job_step])
            vec_push(&chosen, job_step);

    struct location_excess worst = worst_in_steps(q, rank, peers, &chosen, idling);
    vec_free(&chosen);
    return worst;
}

bool stands_out(const struct inquiry *q, const struct location_excess *found)
{
    return found->own - found->usual >= min_excess(q) && found->own >= LINE_TIMES_PEERS * found->usual;
}

bool is_slow_at_one_location(struct inquiry *q, size_t rank, size_t job_step, double excess,
                             struct location_excess *found)
{
    id_vec peers = peers_of(&q->cohorts, rank, q->excluded);
    id_vec job_steps = {0};
    vec_push(&job_steps, (uint32_t)job_step);
    *found = worst_in_steps(q, rank, &peers, &job_steps, IDLING_COUNT);
    vec_free(&job_steps);
    vec_free(&peers);

    return stands_out(q, found) && found->own - found->usual >= LINE_PART_OF_EXCESS * excess;
}
