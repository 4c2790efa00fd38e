/* Which steps of different ranks are the same.
 *
 * Ranks mostly give a step the same number. Where they do not, the profiler's numbers of the collectives
 * tell; failing that, the times at which their last all-reduces end, which is together; and failing that, the
 * order. */
#include <math.h>

#include "base/sort.h"
#include "model/match.h"

/* How many steps apart the ranks may have begun to record, where only the times tell. */
enum { FURTHEST_SHIFT = 2 };
/* With fewer steps in common, any shift fits the times. */
enum { MIN_STEPS_TO_COMPARE = 4 };
/* The times overrule the numbers only if they fit this many times better, and the numbers are off by more
 * than this share of a step. */
#define CLEARLY_BETTER_FIT 10.0
#define CLEARLY_OFF 0.002

/* While ranks are matched, a step's position counts from the first step of the reference, and may be below 0.
 */
struct step_matcher {
    const struct job *job;
    const struct rank *reference;
    step_index reference_steps;
    int64_t *reference_ends;           /* as last_meetings gives them */
    MAP(int64_t) numbered_collectives; /* the position, by group and number; NONE if the number repeats */
};

static const struct rank *rank_with_most_steps(const struct job *job)
{
    const struct rank *best = job->ranks.v;
    vec_each (rank, &job->ranks)
        if (rank->steps.n > best->steps.n)
            best = rank;
    return best;
}

static bool is_numbered(const struct job *job, const struct comm_op *op)
{
    return op->seq != NONE && op->step != NONE && !is_point_to_point_operation(kind_of(job, op)->operation);
}

#define COLLECTIVE_KEY(job, rank, op) KEY((rank)->origin.replica, kind_of(job, op)->group_id, (op)->seq)

/* The middle one of the shifts, which it frees; NONE when there are none. */
static int64_t middle_shift(int_vec *shifts)
{
    sort_ints(shifts->v, shifts->n);
    int64_t shift = shifts->n ? shifts->v[shifts->n / 2] : NONE;
    vec_free(shifts);
    return shift;
}

/* Each of these gives what to add to the index of one of the rank's steps to get its position, or NONE. */

static int64_t shift_by_collectives(const struct step_matcher *m, const struct rank *rank,
                                    const step_index *own)
{
    int_vec shifts = {0};
    vec_each (op, &rank->comm_ops) {
        if (!is_numbered(m->job, op))
            continue;

        const int64_t *position = map_find(&m->numbered_collectives, COLLECTIVE_KEY(m->job, rank, op));
        const uint32_t *index = map_find(own, KEY(op->step));
        if (position && *position != NONE && index)
            vec_push(&shifts, *position - *index);
    }
    return middle_shift(&shifts);
}

static int64_t shift_by_numbers(const struct step_matcher *m, const struct rank *rank)
{
    int_vec shifts = {0};
    for (size_t i = 0; i < rank->steps.n; i++) {
        const uint32_t *same = map_find(&m->reference_steps, KEY(rank->steps.v[i].number));
        if (same)
            vec_push(&shifts, *same - (int64_t)i);
    }
    return middle_shift(&shifts);
}

/* By step, the end of its last collective that holds all members, or NONE. The caller frees the array. */
static int64_t *last_meetings(const struct job *job, const struct rank *rank, const step_index *steps)
{
    int64_t *ends = xcalloc(rank->steps.n, sizeof *ends);
    for (size_t i = 0; i < rank->steps.n; i++)
        ends[i] = NONE;

    vec_each (op, &rank->comm_ops) {
        const uint32_t *index = map_find(steps, KEY(op->step));
        if (index && holds_all_members(kind_of(job, op)->operation))
            ends[*index] = MAX(ends[*index], op->ts + op->dur);
    }
    return ends;
}

/* How far those ends are from lying a constant time from the reference's, on average; -1 with too few in
 * common.
 */
static double misfit(const struct step_matcher *m, const int64_t *ends, size_t count, int64_t shift)
{
    double sum = 0;
    size_t common = 0;
    int64_t last_distance = 0;

    for (int64_t i = MAX(-shift, 0); i < (int64_t)count && i + shift < (int64_t)m->reference->steps.n; i++) {
        if (ends[i] == NONE || m->reference_ends[i + shift] == NONE)
            continue;

        int64_t distance = ends[i] - m->reference_ends[i + shift];
        if (common++)
            sum += fabs((double)distance - (double)last_distance);
        last_distance = distance;
    }
    return common < MIN_STEPS_TO_COMPARE ? -1 : sum / (double)(common - 1);
}

static int64_t shift_by_times(const struct step_matcher *m, const struct rank *rank, const step_index *own,
                              int64_t guess)
{
    int64_t *ends = last_meetings(m->job, rank, own), best = guess;
    double guessed = misfit(m, ends, rank->steps.n, guess);
    bool doubtful = guessed > CLEARLY_OFF * (double)vec_last(&rank->steps)->wall;

    for (int64_t shift = guess - FURTHEST_SHIFT; doubtful && shift <= guess + FURTHEST_SHIFT; shift++) {
        double other = misfit(m, ends, rank->steps.n, shift);
        if (other >= 0 && other * CLEARLY_BETTER_FIT < guessed && best == guess)
            best = shift;
    }

    xfree(ends);
    return best;
}

/* Fills in `positions`, one for each of the rank's steps. */
static void position_rank(struct step_matcher *m, const struct rank *rank, int64_t *positions)
{
    step_index own = index_steps(rank);
    int64_t by_numbers = shift_by_numbers(m, rank);
    int64_t shift = shift_by_collectives(m, rank, &own);
    if (shift == NONE)
        shift = shift_by_times(m, rank, &own, by_numbers == NONE ? 0 : by_numbers);

    /* Where the numbers hold, they also tell which steps a rank lacks. */
    for (size_t i = 0; i < rank->steps.n; i++) {
        const uint32_t *same = map_find(&m->reference_steps, KEY(rank->steps.v[i].number));
        positions[i] = i ? positions[i - 1] + 1 : shift;
        if (shift == by_numbers && same && (!i || *same > positions[i - 1]))
            positions[i] = *same;
    }

    vec_each (op, &rank->comm_ops) {
        const uint32_t *index = is_numbered(m->job, op) ? map_find(&own, KEY(op->step)) : NULL;
        if (!index)
            continue;

        size_t known = m->numbered_collectives.n;
        int64_t *position = map_at(&m->numbered_collectives, COLLECTIVE_KEY(m->job, rank, op));
        if (m->numbered_collectives.n > known)
            *position = positions[*index];
        else if (*position != positions[*index])
            *position = NONE;
    }
    map_free(&own);
}

job_step_list find_job_steps(struct job *job)
{
    job_step_list job_steps = {0};
    if (!job->ranks.n)
        return job_steps;

    struct step_matcher m = {job, rank_with_most_steps(job)};
    m.reference_steps = index_steps(m.reference);
    m.reference_ends = last_meetings(job, m.reference, &m.reference_steps);
    int64_t **positions = xcalloc(job->ranks.n, sizeof *positions), first = 0;

    /* The reference goes first, so that the others find its collectives. */
    for (size_t i = 0; i < job->ranks.n; i++) {
        size_t index = (i + rank_index(job, m.reference)) % job->ranks.n;
        const struct rank *rank = &job->ranks.v[index];
        if (!rank->steps.n)
            continue;

        positions[index] = xcalloc(rank->steps.n, sizeof **positions);
        position_rank(&m, rank, positions[index]);
        first = MIN(first, positions[index][0]);
    }

    vec_each (rank, &job->ranks) {
        for (size_t i = 0; i < rank->steps.n; i++) {
            struct rank_step *step = &rank->steps.v[i];
            step->job_step = (size_t)(positions[rank_index(job, rank)][i] - first);
            while (job_steps.n <= step->job_step)
                vec_push(&job_steps, (struct job_step){.number = NONE});
            if (job_steps.v[step->job_step].number == NONE)
                job_steps.v[step->job_step].number = step->number;
        }
        xfree(positions[rank_index(job, rank)]);
    }

    xfree(positions);
    xfree(m.reference_ends);
    map_free(&m.reference_steps);
    map_free(&m.numbered_collectives);
    return job_steps;
}
