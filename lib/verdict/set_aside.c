/* What is left out before ranks are compared: steps that a damaged profile distorts, warm-up, and start-up.
 */
#include "base/sort.h"
#include "verdict/sentences.h"

static void keep_steps(struct rank *rank, size_t count)
{
    rank->steps.n = count;
    rank_graph_cut(&rank->summary.graph, (uint32_t)count);
}

/* A cut file may lack any of its events, and then shows idle time that never was. So its steps count only as
 * long as each has as many kernels as that step on some whole rank. */
static void trim_cut_ranks(struct job *job)
{
    MAP(bool) whole = {0};
    vec_each (rank, &job->ranks)
        vec_each (step, &rank->steps)
            if (!rank->origin.truncated)
                *map_at(&whole, KEY(step->number, step->kernels)) = true;

    vec_each (rank, &job->ranks) {
        if (!rank->origin.truncated || !whole.n)
            continue;

        size_t sound = 0;
        while (sound < rank->steps.n &&
               map_find(&whole, KEY(rank->steps.v[sound].number, rank->steps.v[sound].kernels)))
            sound++;
        keep_steps(rank, sound);
    }
    map_free(&whole);
}

/* Marks show less than a timeline. And beside ranks with a device, one without was recorded without it. */
static int detail_of_rank(const struct rank *rank)
{
    if (rank->summary.from_marks)
        return 1;
    return rank->on_host ? 2 : 3;
}

/* Its operators lie outside its steps, or on threads of which nothing more is known. */
static bool shows_no_work(const struct rank *rank)
{
    vec_each (step, &rank->steps)
        if (!rank->on_host || step->computing)
            return false;
    return true;
}

void set_aside_unsound_ranks(struct verdict *v)
{
    int most_detail = 0;
    vec_each (rank, &v->job->ranks) {
        if (shows_no_work(rank))
            keep_steps(rank, 0);
        else
            most_detail = MOST(most_detail, detail_of_rank(rank));
    }

    vec_each (rank, &v->job->ranks) {
        if (detail_of_rank(rank) < most_detail)
            keep_steps(rank, 0);
        v->in_ticks |= rank->steps.n && rank->summary.in_ticks;
    }
    trim_cut_ranks(v->job);
}

/* How many of the first steps are far longer than all the rest. At most half of them can be. */
static size_t count_warm_up(const double_vec *lengths)
{
    double_vec rest = {0};
    double shortest_first = INFINITY;
    size_t warm_up = 0;

    for (size_t count = 1; count <= lengths->n / 2; count++) {
        shortest_first = fmin(shortest_first, lengths->v[count - 1]);
        if (shortest_first < WARM_UP_TIMES_LONGEST * lengths->v[count])
            continue;

        rest.n = 0;
        for (size_t i = count; i < lengths->n; i++)
            vec_push(&rest, lengths->v[i]);
        double middle = median(rest.v, rest.n);
        if (shortest_first >= WARM_UP_TIMES_LONGEST * *vec_last(&rest) &&
            shortest_first >= WARM_UP_TIMES_MEDIAN * middle)
            warm_up = count;
    }

    vec_free(&rest);
    return warm_up;
}

static void skip_first_steps(struct job_graph *graph, size_t slots, size_t count)
{
    for (size_t slot = 0; slot < slots && count; slot++) {
        count -= graph->slots[slot].counts;
        graph->slots[slot].counts = false;
    }
}

static void set_aside_first_steps(struct inquiry *q)
{
    struct replay recorded = recorded_times(q->graph);
    double_vec lengths = {0};
    for (size_t slot = 0; slot < q->slots; slot++)
        if (q->graph->slots[slot].counts)
            vec_push(&lengths, (double)replayed_length(&recorded, slot));

    size_t count = count_warm_up(&lengths);
    double time = 0;
    for (size_t i = 0; i < count; i++)
        time += lengths.v[i];

    if (count) {
        skip_first_steps(q->graph, q->slots, count);
        if (q->verdict->detailed_graph && q->verdict->detailed_graph != q->graph)
            skip_first_steps(q->verdict->detailed_graph, q->slots, count);
        note_warm_up(q, count, time);
    }

    vec_free(&lengths);
    replay_free(&recorded);
}

/* Compiling and allocating are start-up in a rank's first step. Later they are the job's. With no later step
 * to tell by, allocating is start-up only beside other signs of it. */
static bool is_start_up(const struct rank *rank, size_t slot, enum idle_cause cause)
{
    const struct rank_step *first = rank->steps.v;
    if (cause == IDLE_START_UP)
        return true;
    if (!rank->steps.n || slot != first->slot || (cause != IDLE_COMPILE && cause != IDLE_ALLOCATOR))
        return false;

    if (rank->steps.n > 1)
        return first->idle_by[cause] > 2 * first[1].idle_by[cause];
    return cause == IDLE_COMPILE || first->idle_by[IDLE_START_UP] + first->idle_by[IDLE_COMPILE] > 0;
}

static double unless_start_up(const void *context, size_t rank, size_t slot, uint32_t place)
{
    const struct job_graph *graph = context;
    const struct label *label = label_at(graph, place);
    bool goes = label->cost == COST_HOST &&
                is_start_up(&graph->job->ranks.v[rank], slot, idle_cause_of(label->role, label->direction));
    return goes ? 0 : 1;
}

/* Most jobs have no such label, and are spared a replay. */
static bool may_have_start_up(const struct job *job)
{
    vec_each (label, &job->palette.labels) {
        enum idle_cause cause = idle_cause_of(label->role, label->direction);
        if (cause == IDLE_START_UP || cause == IDLE_COMPILE || cause == IDLE_ALLOCATOR)
            return true;
    }
    return false;
}

static double step_of(const struct job_graph *graph, const struct timing *timing)
{
    struct replay replay = replay_job(graph, timing);
    double step = mean_step(graph, &replay);
    replay_free(&replay);
    return step;
}

static void take_start_up_off_steps(struct rank *rank)
{
    vec_each (step, &rank->steps) {
        struct rank_step trimmed = *step;
        for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++) {
            if (!is_start_up(rank, step->slot, cause))
                continue;
            trimmed.idle = MOST(trimmed.idle - step->idle_by[cause], 0);
            trimmed.longest_gap = LEAST(trimmed.longest_gap, trimmed.idle);
            trimmed.idle_by[cause] = 0;
        }
        *step = trimmed;
    }
}

void set_aside_warm_up(struct inquiry *q)
{
    struct verdict *v = q->verdict;
    set_aside_first_steps(q);

    q->base = recorded_timing(q->graph);
    double recorded = q->step_time = step_of(q->graph, &q->base);
    if (may_have_start_up(q->job)) {
        scale_job(q->graph, &q->base, unless_start_up, q->graph);
        q->step_time = step_of(q->graph, &q->base);
    }

    if (v->detailed_graph)
        v->detailed_timing = xcalloc(1, sizeof *v->detailed_timing);
    if (v->detailed_graph == q->graph) {
        *v->detailed_timing = q->base; /* the verdict owns it from here on */
    } else if (v->detailed_graph) {
        *v->detailed_timing = recorded_timing(v->detailed_graph);
        scale_job(v->detailed_graph, v->detailed_timing, unless_start_up, v->detailed_graph);
    }

    vec_each (rank, &q->job->ranks)
        take_start_up_off_steps(rank);

    size_t steps = 0;
    for (size_t slot = 0; slot < q->slots; slot++)
        steps += q->graph->slots[slot].counts;
    double start_up = (recorded - q->step_time) * (double)steps;
    if (start_up >= smallest_cost(q) && start_up > 0)
        note_start_up(q, start_up);
}
