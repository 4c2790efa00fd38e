/* What the profiles lack, and what that means for the verdict. */
#include "verdict/resource_notes.h"
#include "verdict/sentences.h"

static bool is_left_out(const struct job *job, int64_t rank)
{
    vec_each (omission, &job->omissions)
        if (omission->rank == rank)
            return true;
    return false;
}

/* Those that were left out have a note of their own. */
static void check_absent_ranks(struct inquiry *q)
{
    enum { MOST_LISTED = 1 << 20 }; /* a world size may be made up */
    int_vec absent = {0};
    MAP(bool) left_out = {0};
    vec_each (omission, &q->job->omissions)
        *map_at(&left_out, KEY(omission->rank)) = true;

    int64_t world_size = q->matching->world_size;
    for (int64_t rank = 0; rank < LEAST(world_size, MOST_LISTED); rank++)
        if (!job_rank(q->job, rank) && !map_find(&left_out, KEY(rank)))
            vec_push(&absent, rank);

    if (absent.n)
        note_absent_ranks(q, &absent, (int64_t)absent.n + MOST(world_size - MOST_LISTED, 0));
    map_free(&left_out);
    vec_free(&absent);
}

static void check_ranks(struct inquiry *q)
{
    int_vec only_sums = {0};
    int64_t cut_durations = 0;

    vec_each (rank, &q->job->ranks) {
        bool judged = q->ranks[place_of(q->job, rank)].judged;
        cut_durations += rank->origin.cut_durations;

        if (rank->origin.truncated)
            note_cut_profile(q, rank->rank);
        else if (!judged && rank->steps.n)
            note_no_common_steps(q, rank->rank);
        else if (!judged && !rank->summary.from_marks && !is_left_out(q->job, rank->rank))
            note_no_device_work(q, rank->rank);
        else if (judged && !has_graph(&rank->summary) && !rank->summary.from_marks)
            vec_push(&only_sums, rank->rank);
    }

    if (only_sums.n)
        note_only_sums(q, &only_sums);
    if (cut_durations)
        note_cut_durations(q, cut_durations);
    vec_free(&only_sums);
}

static void check_communication(struct inquiry *q)
{
    const struct mismatches *mismatches = &q->matching->mismatches;
    size_t in_steps = 0;

    /* What was under way when the recording began cannot be matched, and does not matter. */
    judged_each (place, q) {
        const struct rank *rank = rank_at(q, place);
        for (size_t i = 0; i < rank->comm_ops.n; i++) {
            const struct rank_step *step = step_holding(rank, rank->comm_ops.v[i].ts);
            bool counts =
                step && q->graph->slots[step->slot].counts && rank->comm_ops.v[i].step == step->number;
            in_steps += counts && q->matching->ranks[place].meeting_of[i] == NO_ID && !rank->summary.links.n;
        }
    }

    if (q->verdict->ranks > 1 && in_steps)
        note_unmatched(q, in_steps, mismatches);
    if (q->graph->broken_cycles)
        note_cycles(q, q->graph->broken_cycles);
}

static void check_steps(struct inquiry *q)
{
    const struct rank *first = NULL;
    judged_each (place, q)
        first = first ? first : rank_at(q, place);

    if (first->summary.from_marks)
        note_marks_only(q);
    if (q->verdict->in_ticks)
        note_no_tick_rate(q);
    if (q->on_host)
        note_on_host(q);
    if (str_is(job_text(q->job, first->origin.step_basis), "period"))
        note_derived_steps(q);
    if (q->verdict->ranks == 1 && q->matching->world_size < 2)
        note_one_rank(q);
    if (q->verdict->steps == 1)
        note_one_step(q, first->steps.v[0].number == NONE);
}

void note_limits(struct inquiry *q)
{
    vec_each (omission, &q->job->omissions)
        note_omission(q, omission);
    check_absent_ranks(q);
    check_ranks(q);

    if (q->verdict->ranks) {
        check_communication(q);
        check_steps(q);
        note_resources(q);
    }
}
