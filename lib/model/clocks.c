/* One clock for all ranks. The members of an all-reduce end it together, whatever their clocks say. Ranks
 * that share no collective go by their sends and receives, which cannot end before the other side began. */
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
static int64_t shift_by_collectives(const struct aligner *a, size_t place, bool strictly)
{
    const struct rank *rank = &a->job->ranks.v[place];
    int_vec shifts = {0};

    for (size_t i = 0; i < rank->comm_ops.n; i++) {
        const struct comm_op *op = &rank->comm_ops.v[i];
        uint32_t meeting = a->m->ranks[place].meeting_of[i];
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
static int64_t shift_by_pairs(const struct aligner *a, size_t place)
{
    const struct rank *rank = &a->job->ranks.v[place];
    int64_t lowest = NONE, highest = NONE;

    for (size_t i = 0; i < rank->comm_ops.n; i++) {
        const struct comm_op *op = &rank->comm_ops.v[i];
        uint32_t meeting = a->m->ranks[place].meeting_of[i];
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
                lowest = MOST(lowest, other_start - (op->ts + op->dur));
            if (operation != OPERATION_RECEIVE && (highest == NONE || latest < highest))
                highest = latest;
        }
    }

    if (lowest == NONE || highest == NONE)
        return MOST(lowest, highest);
    return lowest + (highest - lowest) / 2;
}

/* Puts the ends of the rank's meetings on the job's clock, and finds the ranks that can follow. */
static void spread_from(struct aligner *a, size_t place)
{
    const struct rank *rank = &a->job->ranks.v[place];
    const struct matched_rank *matched = &a->m->ranks[place];
    a->aligned[place] = true;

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
        size_t place = a->waiting.v[next];
        int64_t shift = shift_by_collectives(a, place, true);
        if (shift == NONE)
            shift = shift_by_collectives(a, place, false);
        if (shift == NONE)
            shift = shift_by_pairs(a, place);

        if (shift != NONE)
            a->m->ranks[place].shift = shift;
        a->m->ranks[place].clock = root;
        spread_from(a, place);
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
            m->ranks[place_of(job, rank)].shift = rank->origin.epoch - first_epoch;
    }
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

    xfree(a.ends);
    xfree(a.reached);
    xfree(a.aligned);
    vec_free(&a.waiting);
}
