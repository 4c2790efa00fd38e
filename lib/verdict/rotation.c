/* Stragglers that rotate: in each step another rank is late, for the same cause. */
#include "base/sort.h"
#include "verdict/sentences.h"

/* One rank's being late in one step. */
struct turn {
    uint32_t rank, job_step;
    double excess;
    struct location location; /* of a turn of the host */
    bool larger_inputs;       /* of a turn in computing */
};

typedef VEC(struct turn) turn_list;

/* The lower median of a measure over some ranks in one step, or NAN. */
static double usual_in_step(const struct inquiry *q, const id_vec *ranks, size_t job_step,
                            enum measure measure)
{
    double_vec values = {0};
    vec_each (rank, ranks)
        if (q->ranks[*rank].steps[job_step])
            vec_push(&values, q->ranks[*rank].steps[job_step]->of[measure]);

    double usual = values.n > 1 ? lower_median(values.v, values.n) : NAN;
    vec_free(&values);
    return usual;
}

static size_t count_steps(const struct inquiry *q, const turn_list *turns)
{
    bool *seen = xcalloc(q->step_count, sizeof *seen);
    size_t count = 0;
    vec_each (turn, turns) {
        count += !seen[turn->job_step];
        seen[turn->job_step] = true;
    }

    xfree(seen);
    return count;
}

/* Drops the turns of ranks that are late nearly every time, and returns whether the others make a rotation.
 */
static bool keep_if_rotation(const struct inquiry *q, turn_list *turns, struct rotation *rotation)
{
    size_t *counts = xcalloc(q->job->ranks.n, sizeof *counts), kept = 0;
    double regular = REGULAR_PART_OF_STEPS * (double)count_steps(q, turns);
    vec_each (turn, turns)
        counts[turn->rank]++;
    vec_each (turn, turns)
        if ((double)counts[turn->rank] < regular)
            turns->v[kept++] = *turn;
    turns->n = kept;

    *rotation = (struct rotation){.steps = count_steps(q, turns)};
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

    return rotation->steps >= MIN_REPEATS &&
           (double)rotation->steps > ROTATING_PART_OF_STEPS * (double)q->account->counted_steps &&
           rotation->ranks >= MAX(MIN(q->account->counted_ranks, (size_t)MIN_TAKING_TURNS), 2U);
}

static void add_host_turns(struct inquiry *q, const id_vec *ranks, const id_vec *like, turn_list *turns)
{
    for (uint32_t job_step = 0; job_step < q->step_count; job_step++) {
        double usual = usual_in_step(q, like, job_step, IDLE);
        vec_each (rank, ranks) {
            const struct measures *step = q->ranks[*rank].steps[job_step];
            double excess = step ? step->of[IDLE] - usual : NAN;
            struct location_excess found;
            if (excess >= smallest_cost(q) && is_slow_at_one_location(q, *rank, job_step, excess, &found) &&
                !found.location.computes)
                vec_push(turns, (struct turn){*rank, job_step, fmin(excess, found.own - found.usual),
                                              found.location});
        }
    }
}

static bool location_before(const struct turn *a, const struct turn *b)
{
    if (a->location.cause != b->location.cause)
        return a->location.cause < b->location.cause;
    return a->location.site != b->location.site ? a->location.site < b->location.site
                                                : a->location.op < b->location.op;
}

SORT_DEFINE(sort_by_location, struct turn, location_before(a, b))

/* Reports the turns if they make a rotation, and returns whether they do. They are in the order of their
 * locations. */
static bool judge_host_turns(struct inquiry *q, turn_list *turns)
{
    struct rotation rotation;
    if (!keep_if_rotation(q, turns, &rotation))
        return false;

    struct remedy remedy = {EVEN_LOCATIONS};
    struct location worst = turns->v[0].location;
    vec_each (turn, turns) {
        if (turn == turns->v || !same_location(turn->location, turn[-1].location))
            vec_push(&remedy.locations, turn->location);
        if (turn->excess == rotation.worst_excess)
            worst = turn->location;
        q->ranks[turn->rank].turns[turn->job_step] += turn->excess;
    }

    rotation.locations = remedy.locations.n;
    report_host_rotation(q, &rotation, worst);
    add_remedy(q, remedy);
    return true;
}

/* A rank that is late at one location again and again does not take turns there. */
static void add_scattered_turns(const struct inquiry *q, const struct turn *turns, size_t count,
                                turn_list *scattered)
{
    size_t *repeats = xcalloc(q->job->ranks.n, sizeof *repeats);
    for (size_t i = 0; i < count; i++)
        repeats[turns[i].rank]++;
    for (size_t i = 0; i < count; i++)
        if (repeats[turns[i].rank] < MIN_REPEATS)
            vec_push(scattered, turns[i]);
    xfree(repeats);
}

/* Turns at one location make a finding of their own. The others may still be one fault that strikes any line,
 * as a busy host does. */
static void find_host_rotations(struct inquiry *q)
{
    turn_list all = {0}, turns = {0}, scattered = {0};
    id_vec everyone = {0};
    judged_each (rank, q)
        vec_push(&everyone, (uint32_t)rank);
    vec_each (members, &q->cohorts.members)
        add_host_turns(q, members, members->n > 1 ? members : &everyone, &all);
    sort_by_location(all.v, all.n);

    for (size_t next = 0; next < all.n;) {
        size_t first = next;
        for (turns.n = 0; next < all.n && same_location(all.v[next].location, all.v[first].location); next++)
            vec_push(&turns, all.v[next]);

        if (!judge_host_turns(q, &turns))
            add_scattered_turns(q, &all.v[first], next - first, &scattered);
    }
    judge_host_turns(q, &scattered);

    vec_free(&all);
    vec_free(&turns);
    vec_free(&scattered);
    vec_free(&everyone);
}

/* What a rank is behind in most steps is no turn. */
static double steady_excess(const struct inquiry *q, size_t rank, const double *usual)
{
    double_vec excess = {0};
    for (size_t job_step = 0; job_step < q->step_count; job_step++)
        if (q->ranks[rank].steps[job_step] && !isnan(usual[job_step]))
            vec_push(&excess, q->ranks[rank].steps[job_step]->of[COMPUTING] - usual[job_step]);

    sort_doubles(excess.v, excess.n);
    double steady = excess.n ? fmax(excess.v[(excess.n - 1) / 4], 0) : 0;
    vec_free(&excess);
    return steady;
}

static void add_computing_turns(const struct inquiry *q, const id_vec *members, turn_list *turns)
{
    double *usual = xcalloc(q->step_count, sizeof *usual),
           *usual_volume = xcalloc(q->step_count, sizeof *usual_volume);
    for (size_t job_step = 0; job_step < q->step_count; job_step++) {
        usual[job_step] = usual_in_step(q, members, job_step, COMPUTING);
        usual_volume[job_step] = usual_in_step(q, members, job_step, VOLUME);
    }

    vec_each (rank, members) {
        double steady = steady_excess(q, *rank, usual);
        for (uint32_t job_step = 0; job_step < q->step_count; job_step++) {
            const struct measures *step = q->ranks[*rank].steps[job_step];
            double excess = step ? step->of[COMPUTING] - usual[job_step] - steady : NAN;
            if (excess >= smallest_cost(q))
                vec_push(turns, (struct turn){*rank, job_step, excess,
                                              .larger_inputs =
                                                  step->of[VOLUME] > MORE_WORK * usual_volume[job_step]});
        }
    }

    xfree(usual);
    xfree(usual_volume);
}

/* Noise takes turns too. So the inputs must be larger in the turns, or the turns longer than noise is. */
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
        bool beyond_noise = turn->excess >= q->platform->min_turn * q->step_time;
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
    if (q->account->counted_ranks < 2 || q->account->counted_steps < MIN_REPEATS)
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
        if (!f->rotating || q->remedies.v[i].findings.v[0] < q->first_of_phase)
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
