/* What the profiles lack, and what that means for the verdict. */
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
    enum { MAX_LISTED = 1 << 20 }; /* a world size may be made up */
    int_vec absent = {0};
    MAP(bool) left_out = {0};
    vec_each (omission, &q->job->omissions)
        *map_at(&left_out, KEY(omission->rank)) = true;

    int64_t world_size = q->matching->world_size;
    for (int64_t rank = 0; rank < MIN(world_size, MAX_LISTED); rank++)
        if (!job_rank(q->job, rank) && !map_find(&left_out, KEY(rank)))
            vec_push(&absent, rank);

    if (absent.n)
        note_absent_ranks(q, &absent, (int64_t)absent.n + MAX(world_size - MAX_LISTED, 0));
    map_free(&left_out);
    vec_free(&absent);
}

static void check_ranks(struct inquiry *q)
{
    int_vec only_sums = {0};
    int64_t cut_durations = 0;

    vec_each (rank, &q->job->ranks) {
        bool judged = q->ranks[rank_index(q->job, rank)].judged;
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

/* The opportunities are found from the kernels' classes, which stored summaries may lack. */
static void check_classes(struct inquiry *q)
{
    size_t kernels = 0;
    judged_each (index, q) {
        const struct rank *rank = rank_at(q, index);
        if (rank->on_host || !has_graph(&rank->summary))
            continue;

        kernels += rank->summary.kernels.n;
        vec_each (kernel, &rank->summary.kernels)
            if (kernel->work_class != CLASS_NONE)
                return;
    }
    if (kernels)
        note_no_classes(q);
}

static void check_captures(struct inquiry *q)
{
    double in_graphs = 0, joined = 0;
    vec_each (rank, &q->job->ranks) {
        in_graphs += rank->origin.graph_dur;
        joined += rank->origin.joined_dur;
    }

    if (joined < in_graphs)
        note_unjoined_graphs(q, 1 - joined / in_graphs);
}

static void check_communication(struct inquiry *q)
{
    const struct mismatches *mismatches = &q->matching->mismatches;
    size_t in_steps = 0;

    /* What was under way when the recording began cannot be matched, and does not matter. */
    judged_each (index, q) {
        const struct rank *rank = rank_at(q, index);
        for (size_t i = 0; i < rank->comm_ops.n; i++) {
            const struct rank_step *step = step_holding(rank, rank->comm_ops.v[i].ts);
            bool counts =
                step && is_counted(q->graph, step->job_step) && rank->comm_ops.v[i].step == step->number;
            in_steps += counts && q->matching->ranks[index].meeting_of[i] == NO_ID && !rank->summary.links.n;
        }
    }

    if (q->account->counted_ranks > 1 && in_steps)
        note_unmatched(q, in_steps, mismatches);
    if (q->graph->broken_cycles)
        note_cycles(q, q->graph->broken_cycles);
}

static void check_steps(struct inquiry *q)
{
    const struct rank *first = NULL;
    judged_each (index, q)
        first = first ? first : rank_at(q, index);

    if (first->summary.from_marks)
        note_marks_only(q);
    if (q->account->in_ticks)
        note_no_tick_rate(q);
    if (first->on_host)
        note_on_host(q);
    if (str_is(job_text(q->job, first->origin.step_basis), "period"))
        note_derived_steps(q);
    if (q->account->counted_ranks == 1 && q->matching->world_size < 2)
        note_one_rank(q);
    if (q->account->counted_steps == 1)
        note_one_step(q, first->steps.v[0].number == NONE);
}

/* The most on any rank. */
static double time_outside_steps(const struct job *job)
{
    int64_t longest = 0;
    vec_each (rank, &job->ranks) {
        int64_t time = 0;
        vec_each (step, &rank->steps)
            time += step->outside;
        longest = MAX(longest, time);
    }
    return (double)longest;
}

static void check_lost_kernels(struct inquiry *q)
{
    int64_t lost = 0, kernels = 0;
    vec_each (rank, &q->job->ranks) {
        vec_each (step, &rank->steps) {
            lost += is_counted_row(q->account, step) ? step->lost_launches : 0;
            kernels += is_counted_row(q->account, step) ? step->kernels : 0;
        }
    }
    if ((double)lost > MAX_LOST_PART_OF_KERNELS * (double)kernels)
        note_lost_kernels(q, lost);
}

/* The time between a rank's steps that was taken for waits for requests. */
static int64_t time_before_prefills(const struct rank *rank)
{
    int64_t time = 0;
    for (size_t i = 1; i < rank->steps.n; i++) {
        const struct rank_step *step = &rank->steps.v[i];
        if (step->phase == PHASE_PREFILL && step->number == step[-1].number + 1)
            time += MAX(step->ts - step_end(&step[-1]), 0);
    }
    return time;
}

/* A profile does not show the queue of requests, so a slow scheduler can look like an empty server. */
static void check_pauses(struct inquiry *q)
{
    double paused = 0, share = 0;
    vec_each (rank, &q->job->ranks) {
        double own = (double)time_before_prefills(rank), all = own;
        vec_each (step, &rank->steps)
            all += (double)step->wall;
        if (own > paused) {
            paused = own;
            share = own / all;
        }
    }

    if (share >= SMALLEST_SHARE)
        note_pauses(q, paused, share);
}

/* How much of the job's first step had passed when the rank began it, if that step counts. */
static double time_before_start(const struct inquiry *q, size_t rank)
{
    const struct rank_step *row = &q->account->ranks[rank].rows.v[0];
    return is_counted_row(q->account, row) ? (double)(rank_at(q, rank)->steps.v[0].ts - row->ts) : 0;
}

/* The tables count that time as idle, so they may seem to contradict a finding on another rank's idling. */
static void check_late_start(struct inquiry *q)
{
    int_vec late = {0};
    double longest = 0;
    judged_each (rank, q) {
        double time = time_before_start(q, rank);
        if (time > smallest_cost(q) * (double)q->account->counted_steps) {
            vec_push(&late, rank_at(q, rank)->rank);
            longest = fmax(longest, time);
        }
    }

    if (late.n)
        note_late_start(q, &late, longest);
    vec_free(&late);
}

void note_set_aside(struct inquiry *q)
{
    check_pauses(q);

    double outside = time_outside_steps(q->job);
    if (outside > 0 && outside >= smallest_cost(q))
        note_outside(q, outside);
    if (q->account->warm_up_steps)
        note_warm_up(q, q->account->warm_up_steps, q->account->warm_up);
    if (q->account->start_up > 0 && q->account->start_up >= smallest_cost(q))
        note_start_up(q, q->account->start_up);
}

/* An all-clear needs a busy device. */
void check_all_clear(struct inquiry *q)
{
    vec_each (f, &q->verdict->findings)
        if (!f->is_note || f->limits_verdict)
            return;

    struct step_parts step = parts_of_step(q);
    if (step.waiting > MUCH_WAITING_SHARE * q->step_time)
        note_unexplained_waiting(q, step.waiting);
    else if (step.idle > HEALTHY_IDLE_SHARE * q->step_time && !rank_at(q, typical_rank(q, OWN))->on_host)
        note_idle_device(q, step.idle);
}

void note_limits(struct inquiry *q)
{
    vec_each (omission, &q->job->omissions)
        note_omission(q, omission);
    check_absent_ranks(q);
    check_ranks(q);
    check_captures(q);

    if (q->account->counted_ranks) {
        check_lost_kernels(q);
        check_classes(q);
        check_communication(q);
        check_steps(q);
        check_late_start(q);
        note_resources(q);
    }
}
