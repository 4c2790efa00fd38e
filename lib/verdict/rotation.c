/* Stragglers that rotate: in each step another rank is late, for the same cause. */
#include "base/sort.h"
#include "verdict/sentences.h"

/* One rank's being late in one step. */
struct turn {
    uint32_t rank, slot;
    double excess;
    struct host_place place; /* of a turn of the host */
    bool larger_inputs;      /* of a turn in computing */
};

typedef VEC(struct turn) turn_list;

/* The lower median of a measure over some ranks in one slot, or NAN. */
static double usual_in_slot(const struct inquiry *q, const id_vec *ranks, size_t slot, enum measure measure)
{
    double_vec values = {0};
    vec_each (rank, ranks)
        if (q->ranks[*rank].steps[slot])
            vec_push(&values, q->ranks[*rank].steps[slot]->of[measure]);

    double usual = values.n > 1 ? lower_median(values.v, values.n) : NAN;
    vec_free(&values);
    return usual;
}

static size_t count_slots(const struct inquiry *q, const turn_list *turns)
{
    bool *seen = xcalloc(q->slots, sizeof *seen);
    size_t count = 0;
    vec_each (turn, turns) {
        count += !seen[turn->slot];
        seen[turn->slot] = true;
    }

    xfree(seen);
    return count;
}

/* Drops the turns of ranks that are late nearly every time, and returns whether the others make a rotation.
 */
static bool keep_if_rotation(const struct inquiry *q, turn_list *turns, struct rotation *rotation)
{
    size_t *counts = xcalloc(q->job->ranks.n, sizeof *counts), kept = 0;
    double regular = REGULAR_PART_OF_STEPS * (double)count_slots(q, turns);
    vec_each (turn, turns)
        counts[turn->rank]++;
    vec_each (turn, turns)
        if ((double)counts[turn->rank] < regular)
            turns->v[kept++] = *turn;
    turns->n = kept;

    *rotation = (struct rotation){.steps = count_slots(q, turns)};
    for (size_t rank = 0; rank < q->job->ranks.n; rank++)
        rotation->ranks += counts[rank] && (double)counts[rank] < regular;
    vec_each (turn, turns) {
        rotation->excess += turn->excess / (double)turns->n;
        if (turn->excess > rotation->worst_excess) {
            rotation->worst_excess = turn->excess;
            rotation->worst_rank = turn->rank;
        }
    }
    xfree(counts);

    return rotation->steps >= FEWEST_REPEATS &&
           (double)rotation->steps > ROTATING_PART_OF_STEPS * (double)q->verdict->steps &&
           rotation->ranks >= MOST(LEAST(q->verdict->ranks, (size_t)FEWEST_TAKING_TURNS), 2U);
}

static void add_host_turns(struct inquiry *q, const id_vec *ranks, const id_vec *like, turn_list *turns)
{
    for (uint32_t slot = 0; slot < q->slots; slot++) {
        double usual = usual_in_slot(q, like, slot, IDLE);
        vec_each (rank, ranks) {
            const struct measures *step = q->ranks[*rank].steps[slot];
            double excess = step ? step->of[IDLE] - usual : NAN;
            struct place_excess found;
            if (excess >= smallest_cost(q) && is_slow_at_one_place(q, *rank, slot, excess, &found))
                vec_push(turns,
                         (struct turn){*rank, slot, fmin(excess, found.own - found.usual), found.place});
        }
    }
}

/* The turns are no longer held against the ranks that took them. */
static void forgive_host_turns(struct inquiry *q, const turn_list *turns)
{
    vec_each (turn, turns) {
        struct judged_rank *rank = &q->ranks[turn->rank];
        const enum measure measures[] = {IDLE, OWN, IDLE_BY + turn->place.cause};

        for (size_t i = 0; i < COUNT_OF(measures); i++) {
            double *value = &rank->steps[turn->slot]->of[measures[i]];
            double taken = fmin(turn->excess, *value);
            *value -= taken;
            rank->mean.of[measures[i]] -= taken / (double)q->verdict->steps;
        }
    }
}

static bool place_before(const struct turn *a, const struct turn *b)
{
    if (a->place.cause != b->place.cause)
        return a->place.cause < b->place.cause;
    return a->place.site != b->place.site ? a->place.site < b->place.site : a->place.op < b->place.op;
}

SORT_DEFINE(sort_by_place, struct turn, place_before(a, b))

static void find_host_rotations(struct inquiry *q)
{
    turn_list all = {0}, turns = {0};
    id_vec everyone = {0};
    judged_each (rank, q)
        vec_push(&everyone, (uint32_t)rank);
    vec_each (members, &q->cohorts.members)
        add_host_turns(q, members, members->n > 1 ? members : &everyone, &all);
    sort_by_place(all.v, all.n);

    for (size_t next = 0; next < all.n;) {
        struct host_place place = all.v[next].place;
        for (turns.n = 0; next < all.n && same_place(all.v[next].place, place); next++)
            vec_push(&turns, all.v[next]);

        struct rotation rotation;
        if (!keep_if_rotation(q, &turns, &rotation))
            continue;
        forgive_host_turns(q, &turns);
        report_host_rotation(q, &rotation, place);
        add_remedy(q, (struct remedy){EVEN_HOST_PLACE, .place = place});
    }

    vec_free(&all);
    vec_free(&turns);
    vec_free(&everyone);
}

/* What a rank is behind in most steps is no turn. */
static double steady_excess(const struct inquiry *q, size_t rank, const double *usual)
{
    double_vec excess = {0};
    for (size_t slot = 0; slot < q->slots; slot++)
        if (q->ranks[rank].steps[slot] && !isnan(usual[slot]))
            vec_push(&excess, q->ranks[rank].steps[slot]->of[COMPUTING] - usual[slot]);

    sort_doubles(excess.v, excess.n);
    double steady = excess.n ? fmax(excess.v[(excess.n - 1) / 4], 0) : 0;
    vec_free(&excess);
    return steady;
}

static void add_computing_turns(const struct inquiry *q, const id_vec *members, turn_list *turns)
{
    double *usual = xcalloc(q->slots, sizeof *usual), *usual_volume = xcalloc(q->slots, sizeof *usual_volume);
    for (size_t slot = 0; slot < q->slots; slot++) {
        usual[slot] = usual_in_slot(q, members, slot, COMPUTING);
        usual_volume[slot] = usual_in_slot(q, members, slot, VOLUME);
    }

    vec_each (rank, members) {
        double steady = steady_excess(q, *rank, usual);
        for (uint32_t slot = 0; slot < q->slots; slot++) {
            const struct measures *step = q->ranks[*rank].steps[slot];
            double excess = step ? step->of[COMPUTING] - usual[slot] - steady : NAN;
            if (excess >= smallest_cost(q))
                vec_push(turns,
                         (struct turn){*rank, slot, excess,
                                       .larger_inputs = step->of[VOLUME] > MORE_WORK * usual_volume[slot]});
        }
    }

    xfree(usual);
    xfree(usual_volume);
}

/* Noise takes turns too. So the inputs must be larger in the turns, or the turns longer than noise is. A
 * CPU's noise has no such bound. */
static void find_computing_rotation(struct inquiry *q)
{
    turn_list turns = {0};
    vec_each (members, &q->cohorts.members)
        add_computing_turns(q, members, &turns);

    double all = 0, with_larger_inputs = 0;
    vec_each (turn, &turns) {
        all += turn->excess;
        with_larger_inputs += turn->larger_inputs ? turn->excess : 0;
    }
    bool by_inputs = with_larger_inputs > TURNS_WITH_LARGER_INPUTS * all;

    size_t kept = 0;
    vec_each (turn, &turns) {
        bool beyond_noise = !q->on_host && turn->excess >= SMALLEST_TURN_WITHOUT_SHAPES * q->step_time;
        if (by_inputs ? turn->larger_inputs : beyond_noise)
            turns.v[kept++] = *turn;
    }
    turns.n = kept;

    struct rotation rotation;
    q->computing_rotates = keep_if_rotation(q, &turns, &rotation);
    if (q->computing_rotates) {
        report_computing_rotation(q, &rotation, by_inputs);
        add_remedy(q, (struct remedy){EVEN_COMPUTING});
    }
    vec_free(&turns);
}

void find_rotations(struct inquiry *q)
{
    if (q->verdict->ranks < 2 || q->verdict->steps < FEWEST_REPEATS)
        return;
    find_host_rotations(q);
    find_computing_rotation(q);
}

void cost_rotations(struct inquiry *q)
{
    bool *chosen = xcalloc(q->remedies.n, sizeof *chosen);
    for (size_t i = 0; i < q->remedies.n; i++)
        chosen[i] = true;
    double with_all = NAN; /* until it is needed */

    for (size_t i = 0; i < q->remedies.n; i++) {
        struct finding *f = &q->verdict->findings.v[q->remedies.v[i].findings.v[0]];
        if (!f->rotating)
            continue;
        if (isnan(with_all))
            with_all = step_with(q, chosen);

        chosen[i] = false;
        f->lost = fmax(step_with(q, chosen) - with_all, 0);
        chosen[i] = true;
        if (f->lost < smallest_cost(q))
            demote_as_hidden(f);
    }
    xfree(chosen);
}
