/* One clock for all ranks. The members of an all-reduce end it together, whatever their clocks say. Ranks
 * that share no collective go by their sends and receives, which cannot end before the other side began.
 * Where those name no peer, the ends of partners still lie a constant time apart. */
#include "base/sort.h"
#include "model/match.h"

struct aligner {
    const struct job *job;
    struct matching *m;
    int64_t *ends; /* by meeting: its end on the job's clock, or NONE */
    bool *reached; /* by rank */
    bool *aligned; /* by rank */
    id_vec
        waiting; /* ranks that share a meeting with an aligned one, in the order in which they were found */
};

static bool is_pair(const struct job *job, const struct comm_op *op)
{
    return is_point_to_point_operation(kind_of(job, op)->operation);
}

/* The median over the collectives whose ends are known, or NONE. `strictly` leaves out those, such as a
 * broadcast, whose members may end apart. */
static int64_t shift_by_collectives(const struct aligner *a, size_t index, bool strictly)
{
    const struct rank *rank = &a->job->ranks.v[index];
    int_vec shifts = {0};

    for (size_t i = 0; i < rank->comm_ops.n; i++) {
        const struct comm_op *op = &rank->comm_ops.v[i];
        uint32_t meeting = a->m->ranks[index].meeting_of[i];
        if (meeting == NO_ID || a->ends[meeting] == NONE || is_pair(a->job, op))
            continue;
        if (!strictly || holds_all_members(kind_of(a->job, op)->operation))
            vec_push(&shifts, a->ends[meeting] - (op->ts + op->dur));
    }

    sort_ints(shifts.v, shifts.n);
    int64_t shift = shifts.n ? shifts.v[shifts.n / 2] : NONE;
    vec_free(&shifts);
    return shift;
}

/* Each receive ends after its send began, which bounds the shift from one side. A batch does both. */
static int64_t shift_by_pairs(const struct aligner *a, size_t index)
{
    const struct rank *rank = &a->job->ranks.v[index];
    int64_t lowest = NONE, highest = NONE;

    for (size_t i = 0; i < rank->comm_ops.n; i++) {
        const struct comm_op *op = &rank->comm_ops.v[i];
        uint32_t meeting = a->m->ranks[index].meeting_of[i];
        if (meeting == NO_ID || !is_pair(a->job, op))
            continue;

        meeting_each (member, a->m, &a->m->meetings.v[meeting]) {
            if (!a->aligned[member->rank])
                continue;
            const struct comm_op *other = op_of(a->job, member);
            int64_t other_start = other->ts + a->m->ranks[member->rank].shift;

            int64_t latest = other_start + other->dur - op->ts;

            enum operation operation = kind_of(a->job, op)->operation;
            if (operation != OPERATION_SEND)
                lowest = MAX(lowest, other_start - (op->ts + op->dur));
            if (operation != OPERATION_RECEIVE && (highest == NONE || latest < highest))
                highest = latest;
        }
    }

    if (lowest == NONE || highest == NONE)
        return MAX(lowest, highest);
    return lowest + (highest - lowest) / 2;
}

/* Puts the ends of the rank's meetings on the job's clock, and finds the ranks that can follow. */
static void spread_from(struct aligner *a, size_t index)
{
    const struct rank *rank = &a->job->ranks.v[index];
    const struct matched_rank *matched = &a->m->ranks[index];
    a->aligned[index] = true;

    for (size_t i = 0; i < rank->comm_ops.n; i++) {
        uint32_t meeting = matched->meeting_of[i];
        if (meeting == NO_ID || a->ends[meeting] != NONE)
            continue;

        a->ends[meeting] = rank->comm_ops.v[i].ts + rank->comm_ops.v[i].dur + matched->shift;
        meeting_each (member, a->m, &a->m->meetings.v[meeting]) {
            if (!a->reached[member->rank])
                vec_push(&a->waiting, member->rank);
            a->reached[member->rank] = true;
        }
    }
}

static void align_from(struct aligner *a, size_t root)
{
    a->waiting.n = 0;
    a->reached[root] = true;
    a->m->ranks[root].clock = root;
    spread_from(a, root);

    for (size_t next = 0; next < a->waiting.n; next++) {
        size_t index = a->waiting.v[next];
        int64_t shift = shift_by_collectives(a, index, true);
        if (shift == NONE)
            shift = shift_by_collectives(a, index, false);
        if (shift == NONE)
            shift = shift_by_pairs(a, index);

        if (shift != NONE)
            a->m->ranks[index].shift = shift;
        a->m->ranks[index].clock = root;
        spread_from(a, index);
    }
}

/* Until a meeting says otherwise, a rank's clock is taken to be right. */
static void shift_by_epochs(const struct job *job, struct matching *m)
{
    int64_t first_epoch = NONE;
    vec_each (rank, &job->ranks) {
        if (first_epoch == NONE)
            first_epoch = rank->origin.epoch;
        if (rank->origin.epoch != NONE)
            m->ranks[rank_index(job, rank)].shift = rank->origin.epoch - first_epoch;
    }
}

void merge_clocks(struct matching *m, size_t a, size_t b, int64_t difference)
{
    size_t joined = m->ranks[b].clock, kept = m->ranks[a].clock;
    for (size_t i = 0; joined != kept && i < m->rank_count; i++) {
        if (m->ranks[i].clock == joined) {
            m->ranks[i].clock = kept;
            m->ranks[i].shift += difference;
        }
    }
}

/* A difference between the ends of two ranks' operations that recurs. */
struct clock_guess {
    size_t a, b;
    int64_t difference; /* an end of `a` less one of `b`, each on its rank's own clock */
    int64_t spread;     /* within which they agree */
    size_t ends;        /* that agree; 0 if too few do */
};

/* A pipeline is so regular that unrelated operations also end a nearly constant time apart, and often more of
 * them. But that time holds some work, and varies with it. So the closest agreement wins, not the commonest.
 */
static bool is_better(const struct clock_guess *a, const struct clock_guess *b)
{
    if (a->ends && b->ends && a->spread != b->spread)
        return a->spread < b->spread;
    return a->ends > b->ends;
}

SORT_DEFINE(sort_guesses, struct clock_guess, is_better(a, b))

/* Of the sorted differences, the one that most others agree with. Of two such, the one nearer to `expected`.
 */
static struct clock_guess commonest_difference(const int_vec *differences, int64_t spread, int64_t expected)
{
    struct clock_guess best = {.spread = spread};
    for (size_t first = 0, last = 0; last < differences->n; last++) {
        while (differences->v[last] - differences->v[first] > spread)
            first++;

        size_t ends = last - first + 1;
        int64_t difference = differences->v[(first + last) / 2];
        bool nearer = llabs(difference - expected) < llabs(best.difference - expected);
        if (ends > best.ends || (ends == best.ends && nearer)) {
            best.ends = ends;
            best.difference = difference;
        }
    }
    return best;
}

/* Both lists of ends are sorted. Only differences within a few operations of `expected` are found. */
static struct clock_guess guess_near(const int_vec *own, const int_vec *others, int64_t expected)
{
    enum { MIN_ENDS = 8, MAX_ENDS = 128, REACH = 8 };
    /* From the resolution of a profile to the most that the ends of partners vary by. */
    static const int64_t spreads[] = {1000, 4000, 20000};
    size_t tried = MIN(own->n, (size_t)MAX_ENDS);
    int_vec differences = {0};

    for (size_t i = 0; i < tried; i++) {
        size_t nearest;
        FIRST_WHERE(nearest, others->n, others->v[nearest] + expected >= own->v[i]);
        for (size_t k = nearest > REACH ? nearest - REACH : 0; k < MIN(nearest + REACH, others->n); k++)
            vec_push(&differences, own->v[i] - others->v[k]);
    }
    sort_ints(differences.v, differences.n);

    struct clock_guess guess = {0};
    for (size_t i = 0; i < COUNT_OF(spreads) && !guess.ends; i++) {
        guess = commonest_difference(&differences, spreads[i], expected);
        if (guess.ends < MIN_ENDS || (double)guess.ends < MIN_SHARE_PAIRED * (double)tried)
            guess.ends = 0;
    }
    vec_free(&differences);
    return guess;
}

/* The start of the first step that both ranks have on `a`, less that on `b`; or NONE. */
static int64_t difference_of_steps(const struct rank *a, const struct rank *b)
{
    for (size_t i = 0, k = 0; i < a->steps.n && k < b->steps.n;) {
        const struct rank_step *own = &a->steps.v[i], *other = &b->steps.v[k];
        if (own->job_step == other->job_step)
            return own->ts - other->ts;
        if (own->job_step < other->job_step)
            i++;
        else
            k++;
    }
    return NONE;
}

/* Either the clocks are nearly right, or the stages begin a step at nearly the same time. */
static struct clock_guess guess_clock(const struct job *job, const struct matching *m, const int_vec *ends,
                                      size_t a, size_t b)
{
    struct clock_guess guess = guess_near(&ends[a], &ends[b], m->ranks[b].shift - m->ranks[a].shift);

    int64_t by_steps = difference_of_steps(&job->ranks.v[a], &job->ranks.v[b]);
    if (by_steps != NONE) {
        struct clock_guess other = guess_near(&ends[a], &ends[b], by_steps);
        if (is_better(&other, &guess))
            guess = other;
    }

    guess.a = a;
    guess.b = b;
    return guess;
}

/* By rank, the sorted ends of the operations that lack a partner. The caller frees them. */
static int_vec *unpaired_ends(const struct job *job, const struct matching *m)
{
    int_vec *ends = xcalloc(job->ranks.n, sizeof *ends);
    for (uint32_t index = 0; index < job->ranks.n; index++) {
        const struct rank *rank = &job->ranks.v[index];
        for (uint32_t i = 0; i < rank->comm_ops.n; i++)
            if (lacks_partner(job, m, (struct matched_member){index, i}))
                vec_push(&ends[index], rank->comm_ops.v[i].ts + rank->comm_ops.v[i].dur);
        sort_ints(ends[index].v, ends[index].n);
    }
    return ends;
}

/* A few ranks of each clock are tried against all later ranks of other clocks. */
static void merge_clocks_by_ends(const struct job *job, struct matching *m)
{
    enum { MAX_TRIED_OF_CLOCK = 2, MAX_TRIED = 256 };
    VEC(struct clock_guess) guesses = {0};
    int_vec *ends = unpaired_ends(job, m);
    size_t *tried_of_clock = xcalloc(m->rank_count, sizeof *tried_of_clock), tried = 0;

    for (size_t a = 0; a < m->rank_count; a++) {
        if (!ends[a].n || tried_of_clock[m->ranks[a].clock]++ >= MAX_TRIED_OF_CLOCK || tried++ >= MAX_TRIED)
            continue;

        for (size_t b = a + 1; b < m->rank_count; b++) {
            if (m->ranks[b].clock == m->ranks[a].clock)
                continue;
            struct clock_guess guess = guess_clock(job, m, ends, a, b);
            if (guess.ends)
                vec_push(&guesses, guess);
        }
    }

    sort_guesses(guesses.v, guesses.n);
    vec_each (guess, &guesses)
        merge_clocks(m, guess->a, guess->b,
                     guess->difference + m->ranks[guess->a].shift - m->ranks[guess->b].shift);

    for (size_t i = 0; i < m->rank_count; i++)
        vec_free(&ends[i]);
    xfree(ends);
    xfree(tried_of_clock);
    vec_free(&guesses);
}

void align_clocks(const struct job *job, struct matching *m)
{
    struct aligner a = {job, m, xcalloc(m->meetings.n, sizeof *a.ends),
                        xcalloc(job->ranks.n, sizeof *a.reached), xcalloc(job->ranks.n, sizeof *a.aligned)};
    for (size_t i = 0; i < m->meetings.n; i++)
        a.ends[i] = NONE;

    shift_by_epochs(job, m);
    for (size_t root = 0; root < job->ranks.n; root++)
        if (!a.reached[root])
            align_from(&a, root);
    merge_clocks_by_ends(job, m);

    xfree(a.ends);
    xfree(a.reached);
    xfree(a.aligned);
    vec_free(&a.waiting);
}
