/* Which steps count. It sets aside steps that a damaged profile distorts, warm-up, and start-up. */
#include "analysis/account.h"

#include <math.h>

#include "analysis/serving.h"
#include "analysis/what_if.h"
#include "base/message.h"
#include "base/sort.h"

/* First steps are warm-up if each is this many times as long as the longest later one, and as their median.
 */
#define WARM_UP_TIMES_LONGEST 1.3
#define WARM_UP_TIMES_MEDIAN 1.5

/* Compiling and allocating are start-up if they take this many times as long in the first step as in the
 * second. */
enum { START_UP_TIMES_NEXT_STEP = 2 };

static void keep_steps(struct account *a, struct rank *rank, size_t count)
{
    for (size_t i = count; i < rank->steps.n; i++)
        vec_push(&a->ranks[rank_index(a->job, rank)].rows, rank->steps.v[i]);

    rank->steps.n = count;
    rank_graph_cut(&rank->summary.graph, (uint32_t)count);
}

/* A cut file may lack any of its events, and then shows idle time that never was. So its steps count only as
 * long as each has as many kernels as that step on some whole rank. */
static void drop_cut_steps(struct account *a)
{
    const struct job *job = a->job;
    MAP(bool) whole = {0};
    vec_each (rank, &job->ranks)
        vec_each (step, &rank->steps)
            if (!rank->origin.truncated)
                *map_at(&whole, KEY(step->number, step->kernels)) = true;

    vec_each (rank, &job->ranks) {
        if (!rank->origin.truncated || !whole.n)
            continue;

        size_t whole_steps = 0;
        while (whole_steps < rank->steps.n &&
               map_find(&whole, KEY(rank->steps.v[whole_steps].number, rank->steps.v[whole_steps].kernels)))
            whole_steps++;
        keep_steps(a, rank, whole_steps);
    }
    map_free(&whole);
}

/* How much a profile shows. Beside ranks with a device, one without was recorded without it. */
enum detail_level { SHOWS_MARKS, SHOWS_HOST, SHOWS_DEVICE };

static enum detail_level detail_of_rank(const struct rank *rank)
{
    if (rank->summary.from_marks)
        return SHOWS_MARKS;
    return rank->on_host ? SHOWS_HOST : SHOWS_DEVICE;
}

/* Its operators lie outside its steps, or on threads of which nothing more is known. */
static bool shows_no_work(const struct rank *rank)
{
    vec_each (step, &rank->steps)
        if (!rank->on_host || step->computing)
            return false;
    return true;
}

static void drop_unusable_ranks(struct account *a)
{
    enum detail_level best = SHOWS_MARKS;
    vec_each (rank, &a->job->ranks) {
        if (shows_no_work(rank))
            keep_steps(a, rank, 0);
        else
            best = MAX(best, detail_of_rank(rank));
    }

    vec_each (rank, &a->job->ranks) {
        if (detail_of_rank(rank) < best)
            keep_steps(a, rank, 0);
        a->in_ticks |= rank->steps.n && rank->summary.in_ticks;
    }
}

static struct job_graph *keep_graph(struct job_graph graph)
{
    struct job_graph *kept = xcalloc(1, sizeof *kept);
    *kept = graph;
    return kept;
}

static bool meets_others(const struct matching *m, const struct rank *rank, size_t index)
{
    for (size_t i = 0; i < rank->comm_ops.n; i++) {
        uint32_t meeting = m->ranks[index].meeting_of[i];
        if (meeting != NO_ID)
            return true;
    }
    return false;
}

/* The ranks' own graphs give the costs if each rank has one, and it is known where they meet. */
static void choose_graphs(struct account *a)
{
    size_t with_steps = 0, with_graphs = 0, unmatched = 0;
    vec_each (rank, &a->job->ranks) {
        if (!rank->steps.n)
            continue;
        with_steps++;
        with_graphs += has_graph(&rank->summary);
        unmatched += rank->comm_ops.n && !meets_others(&a->matching, rank, rank_index(a->job, rank));
    }

    if (with_graphs)
        a->path_graph = keep_graph(join_graphs(a->job, &a->matching));
    if (with_graphs && with_graphs == with_steps && (with_steps == 1 || !unmatched))
        a->graph = a->path_graph;
    else
        a->graph = keep_graph(coarse_graph(a->job, &a->matching));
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

/* The counted steps that are of the first one's kind. A server's prefills differ with their prompts, so none
 * of them is warm-up, nor is a step that may be one. The caller frees the list. */
static id_vec steps_like_first(const struct account *a)
{
    struct step_kind *kinds = xcalloc(a->matching.steps.n, sizeof *kinds);
    vec_each (rank, &a->job->ranks)
        vec_each (step, &rank->steps)
            kinds[step->job_step] = step_kind_of(step);

    id_vec like = {0};
    for (uint32_t job_step = 0; job_step < a->matching.steps.n; job_step++)
        if (is_counted(a->graph, job_step) && (!like.n || same_step_kind(kinds[job_step], kinds[like.v[0]])))
            vec_push(&like, job_step);
    if (like.n && is_serving_kind(kinds[like.v[0]]) && kinds[like.v[0]].phase != PHASE_DECODE)
        like.n = 0;

    xfree(kinds);
    return like;
}

static void set_aside_warm_up(struct account *a, const struct replay *recorded)
{
    id_vec steps = steps_like_first(a);
    double_vec lengths = {0};
    vec_each (job_step, &steps)
        vec_push(&lengths, (double)replayed_length(recorded, *job_step));

    a->warm_up_steps = count_warm_up(&lengths);
    for (size_t i = 0; i < a->warm_up_steps; i++) {
        a->matching.steps.v[steps.v[i]].counted = false;
        a->warm_up += lengths.v[i];
    }
    vec_each (step, &a->matching.steps)
        a->counted_steps += step->counted;

    vec_free(&lengths);
    vec_free(&steps);
}

/* Compiling and allocating are start-up in a rank's first step. Later they are the job's. With no later step
 * to tell by, allocating is start-up only beside other signs of it. */
static bool is_start_up(const struct rank *rank, size_t job_step, enum idle_cause cause)
{
    const struct rank_step *first = rank->steps.v;
    if (cause == IDLE_START_UP)
        return true;
    if (!rank->steps.n || job_step != first->job_step || (cause != IDLE_COMPILE && cause != IDLE_ALLOCATOR))
        return false;

    if (rank->steps.n > 1)
        return first->idle_by[cause] > START_UP_TIMES_NEXT_STEP * first[1].idle_by[cause];
    return cause == IDLE_COMPILE || first->idle_by[IDLE_START_UP] + first->idle_by[IDLE_COMPILE] > 0;
}

static double unless_start_up(const void *context, size_t rank, size_t job_step, uint32_t index)
{
    const struct job_graph *graph = context;
    const struct label *label = label_at(graph, index);
    bool goes = label->cost == COST_HOST && is_start_up(&graph->job->ranks.v[rank], job_step,
                                                        idle_cause_of(label->role, label->direction));
    return goes ? 0 : 1;
}

/* Most jobs have no such label, and are spared a pass over their nodes. */
static bool may_have_start_up(const struct job *job)
{
    vec_each (label, &job->palette.labels) {
        enum idle_cause cause = idle_cause_of(label->role, label->direction);
        if (cause == IDLE_START_UP || cause == IDLE_COMPILE || cause == IDLE_ALLOCATOR)
            return true;
    }
    return false;
}

static struct timing *timing_without_start_up(const struct job_graph *graph)
{
    struct timing *timing = xcalloc(1, sizeof *timing);
    *timing = recorded_timing(graph);
    if (may_have_start_up(graph->job))
        scale_job(graph, timing, unless_start_up, graph);
    timing_freeze(graph, timing);
    return timing;
}

/* By step, how much longer start-up made it. The caller frees the array. */
static int64_t *measure_start_up(struct account *a, const struct replay *recorded)
{
    int64_t *start_up = xcalloc(a->matching.steps.n, sizeof *start_up);
    struct replay without = replay_job(a->graph, a->timing);

    for (size_t job_step = 0; job_step < a->matching.steps.n; job_step++) {
        start_up[job_step] =
            MAX(replayed_length(recorded, job_step) - replayed_length(&without, job_step), 0);
        if (is_counted(a->graph, job_step))
            a->start_up += (double)start_up[job_step];
    }

    a->step = mean_step(a->graph, &without);
    replay_free(&without);
    return start_up;
}

/* Puts the compiling and allocating that is start-up under that reason. */
static void reclassify_start_up(struct rank *rank)
{
    if (!rank->steps.n)
        return;

    struct rank_step first = rank->steps.v[0];
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++) {
        if (cause != IDLE_START_UP && is_start_up(rank, first.job_step, cause)) {
            first.idle_by[IDLE_START_UP] += first.idle_by[cause];
            first.idle_by[cause] = 0;
        }
    }
    rank->steps.v[0] = first;
}

static void remove_start_up(struct rank *rank)
{
    vec_each (step, &rank->steps) {
        step->idle = MAX(step->idle - step->idle_by[IDLE_START_UP], 0);
        step->longest_gap = MIN(step->longest_gap, step->idle);
        step->idle_by[IDLE_START_UP] = 0;
    }
}

struct account *account_begin(struct job *job)
{
    struct account *a = xcalloc(1, sizeof *a);
    a->job = job;
    a->ranks = xcalloc(job->ranks.n, sizeof *a->ranks);

    drop_unusable_ranks(a);
    drop_cut_steps(a);
    a->matching = match_job(job);
    warning(a->matching.mismatches.uneven_steps + a->matching.mismatches.overfull_groups,
            "the members of a group do not have the same collectives, so some could not be matched");
    return a;
}

void account_finish(struct account *a)
{
    struct job *job = a->job;
    choose_graphs(a);
    a->timing = timing_without_start_up(a->graph);
    if (a->path_graph)
        a->path_timing = a->path_graph == a->graph ? a->timing : timing_without_start_up(a->path_graph);

    struct replay recorded = recorded_times(a->graph);
    set_aside_warm_up(a, &recorded);
    int64_t *start_up = measure_start_up(a, &recorded);

    for (size_t rank = 0; rank < job->ranks.n; rank++) {
        reclassify_start_up(&job->ranks.v[rank]);
        split_job_steps(a, rank, &recorded, start_up);
        remove_start_up(&job->ranks.v[rank]);
        a->counted_ranks += a->ranks[rank].counted_steps > 0;
    }
    for (size_t rank = 0; rank < job->ranks.n; rank++)
        if (a->ranks[rank].counted_steps)
            split_exposed_time(a, rank);

    xfree(start_up);
    replay_free(&recorded);
}

struct account *account_of(struct job *job)
{
    struct account *a = account_begin(job);
    account_finish(a);
    return a;
}

static void free_graph(struct job_graph *graph, struct timing *timing)
{
    job_graph_free(graph);
    timing_free(timing);
    xfree(graph);
    xfree(timing);
}

void account_free(struct account *a)
{
    for (size_t rank = 0; rank < a->job->ranks.n; rank++) {
        vec_free(&a->ranks[rank].rows);
        vec_free(&a->ranks[rank].waits);
    }
    xfree(a->ranks);

    if (a->path_graph && a->path_graph != a->graph)
        free_graph(a->path_graph, a->path_timing);
    free_graph(a->graph, a->timing);
    matching_free(&a->matching);
    xfree(a);
}
