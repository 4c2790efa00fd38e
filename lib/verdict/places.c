/* Where a rank's host spends its time, step by step, against its peers. */
#include "base/sort.h"
#include "verdict/inquiry.h"

#define PLACE_KEY(slot, place) KEY((int64_t)(slot), (place).cause, (place).site, (place).op)

struct host_place place_of_label(const struct label *label)
{
    struct host_place place = {idle_cause_of(label->role, label->direction), label->site};
    if (label->cost == COST_COPY)
        place.cause = IDLE_COPY;
    if (!place.site)
        place.op = label->op;
    return place;
}

bool same_place(struct host_place a, struct host_place b)
{
    return a.cause == b.cause && a.site == b.site && a.op == b.op;
}

static const place_times *places_of(struct inquiry *q, size_t rank)
{
    struct judged_rank *judged = &q->ranks[rank];
    if (judged->has_places)
        return &judged->places;

    label_times labels = label_times_of(q->graph, &q->base, rank);
    vec_each (own, &labels) {
        const struct label *label = label_at(q->graph, own->label);
        if ((label->cost != COST_HOST && label->cost != COST_COPY) || label->role == ROLE_WAIT)
            continue;

        struct host_place place = place_of_label(label);
        struct place_time *sum = map_at(&judged->places, PLACE_KEY(own->slot, place));
        *sum = (struct place_time){place, own->slot, sum->time + own->time};
    }

    map_free(&labels);
    judged->has_places = true;
    return &judged->places;
}

double time_at_place(struct inquiry *q, size_t rank, size_t slot, struct host_place place)
{
    const place_times *places = places_of(q, rank);
    const struct place_time *found = map_find(places, PLACE_KEY(slot, place));
    return found ? found->time : 0;
}

static double usual_time_at_place(struct inquiry *q, const id_vec *peers, size_t slot,
                                  struct host_place place)
{
    double_vec times = {0};
    vec_each (peer, peers)
        if (q->ranks[*peer].steps[slot])
            vec_push(&times, time_at_place(q, *peer, slot, place));

    double usual = times.n ? lower_median(times.v, times.n) : 0;
    vec_free(&times);
    return usual;
}

struct place_excess worst_place(struct inquiry *q, size_t rank, const id_vec *peers, const bool *slots,
                                enum idling idling)
{
    double steps = 0;
    for (size_t slot = 0; slot < q->slots; slot++)
        steps += slots[slot];

    MAP(struct place_excess) sums = {0};
    vec_each (own, places_of(q, rank)) {
        if (!slots[own->slot] || (idling != IDLING_COUNT && idling_of(own->place.cause) != idling))
            continue;

        struct place_excess *sum = map_at(&sums, PLACE_KEY(0, own->place));
        sum->place = own->place;
        sum->own += own->time / steps;
        sum->usual += usual_time_at_place(q, peers, own->slot, own->place) / steps;
    }

    struct place_excess worst = {.place.cause = IDLE_PYTHON};
    vec_each (sum, &sums)
        if (sum->own - sum->usual > worst.own - worst.usual)
            worst = *sum;

    map_free(&sums);
    return worst;
}

bool is_slow_at_one_place(struct inquiry *q, size_t rank, size_t slot, double excess,
                          struct place_excess *found)
{
    id_vec peers = peers_of(&q->cohorts, rank, q->excluded);
    bool *slots = xcalloc(q->slots, sizeof *slots);
    slots[slot] = true;
    *found = worst_place(q, rank, &peers, slots, IDLING_COUNT);
    xfree(slots);
    vec_free(&peers);

    double more = found->own - found->usual;
    double least = (q->on_host ? SMALLEST_SHARE_AT_LINE_ON_HOST : SMALLEST_SHARE) * q->step_time;
    return more >= least && more >= LINE_PART_OF_EXCESS * excess &&
           found->own >= LINE_TIMES_PEERS * found->usual;
}
