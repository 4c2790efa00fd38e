#include "analysis/headroom.h"

#include <math.h>

#include "analysis/path.h"
#include "base/sort.h"
#include "model/build_graph.h"

/* The replay takes no more of a rank than this. A kernel comes with a few calls of the runtime. */
enum { REPLAYED_STEPS = 3, REPLAYED_KERNELS = 30000, REPLAYED_SLICES = 8 * REPLAYED_KERNELS };
/* So many of the uses with the most to gain get a replay each. The others share one. */
enum { REPLAYED_ALONE = 12 };

/* The time that a use could spare in the replayed steps. */
struct stake {
    struct operator_use *use;
    double spare, on_path;
    double gain;
    bool is_chosen; /* for the next replay */
};

/* The first steps of one rank, as a job of its own. Its parts point at each other, so that it stays in place.
 */
struct trial {
    struct rank rank;
    struct job job;
    struct rank_step steps[REPLAYED_STEPS];
    struct job_step job_steps[REPLAYED_STEPS];
    struct matching matching;
    struct job_graph graph;

    struct timing timing;
    double length;           /* of all steps, as recorded */
    struct stake *stakes;    /* by use */
    struct stake **stake_of; /* by node, or NULL */
};

void headroom_keep(struct rank *head, const struct rank *rank)
{
    if (!rank->steps.n || head->work.n == REPLAYED_KERNELS || head->slices.n >= REPLAYED_SLICES)
        return;

    int64_t end = step_end(&rank->steps.v[MIN(rank->steps.n, (size_t)REPLAYED_STEPS) - 1]);
    started_each (work, rank) {
        if (head->work.n == REPLAYED_KERNELS)
            end = MIN(end, work->ts);
        if (work->ts >= end)
            break;
        vec_push(&head->work, *work);
    }
    if (rank->window.start >= end)
        return;

    /* Operators and frames would only put names to the host's time, which the replay leaves as it is. */
    vec_each (slice, &rank->slices)
        if (slice->time.start < end && (slice->state.in_runtime || slice->state.role != ROLE_WORK))
            vec_push(&head->slices, *slice);
    vec_each (span, &rank->host)
        if (span->ts < end && span->role == ROLE_STREAM_WAIT)
            vec_push(&head->host, *span);
    vec_each (wait, &rank->recorded_waits)
        if (wait->at < end)
            vec_push(&head->recorded_waits, *wait);
}

/* Borrows the spans from `head` as one window, and all else but the steps from `rank`. */
static void cut_rank(struct trial *t, const struct rank *rank, const struct rank *head)
{
    t->rank = *rank;
    t->rank.spools = NULL;
    t->rank.window = (struct interval){INT64_MIN, INT64_MAX};
    t->rank.work = head->work;
    t->rank.slices = t->rank.slow_calls = head->slices;
    t->rank.host = head->host;
    t->rank.recorded_waits = head->recorded_waits;

    t->rank.steps.v = t->steps;
    t->rank.steps.n = MIN(rank->steps.n, (size_t)REPLAYED_STEPS);
    for (size_t i = 0; i < t->rank.steps.n; i++) {
        t->steps[i] = rank->steps.v[i];
        t->steps[i].job_step = i;
        t->job_steps[i] = (struct job_step){
            .time = step_time(&t->steps[i]), .continues = t->steps[i].continues, .counted = true};
    }
}

static void make_graph(struct trial *t, struct job *job)
{
    struct rank_graph own = build_graph(job, &t->rank);

    t->job = *job;
    t->job.ranks.v = &t->rank;
    t->job.ranks.n = 1;
    t->matching.steps = (job_step_list){t->job_steps, t->rank.steps.n};
    t->graph = job_graph_begin(&t->job, &t->matching);

    vec_each (node, &own.nodes) {
        const struct portion *only = &job->palette.portions.v[job->palette.mixes.v[node->mix].first];
        bool computes = node->type == NODE_DEVICE && label_at(&t->graph, only->label)->cost == COST_COMPUTE;
        job_graph_add(&t->graph, *node, 0, computes || node->type == NODE_TRANSFER);
    }
    vec_each (edge, &own.edges)
        vec_push(&t->graph.new_edges, *edge);

    t->graph.ranks[0].end_node = (uint32_t)own.nodes.n;
    job_graph_finish(&t->graph);
    rank_graph_free(&own);
}

/* The device's nodes stand in the order of the work that they come from. */
static void find_stakes(struct trial *t, struct efficiency *e)
{
    t->stakes = xcalloc(e->uses.n, sizeof *t->stakes);
    t->stake_of = xcalloc(t->graph.nodes.n, sizeof(struct stake *));
    for (size_t i = 0; i < e->uses.n; i++)
        t->stakes[i].use = &e->uses.v[i];

    const struct span *work = t->rank.work.v, *end = work + t->rank.work.n;
    for (size_t i = 0; i < t->graph.nodes.n; i++) {
        const struct node *node = &t->graph.nodes.v[i].node;
        if (node->type != NODE_DEVICE)
            continue;

        while (work < end && (work->kind == KIND_COMM || work->ts != node->ts || work->dur != node->dur))
            work++;
        const struct operator_use *use = work < end ? efficiency_use_of(e, work++) : NULL;
        if (use && use->spare > 0) {
            t->stake_of[i] = &t->stakes[use - e->uses.v];
            t->stake_of[i]->spare += use->spare * (double)node->dur;
        }
    }
}

static void find_stakes_on_path(struct trial *t)
{
    for (struct path_walk walk = {&t->graph, &t->timing}; path_next(&walk);) {
        vec_each (piece, &walk.pieces) {
            struct stake *stake = piece->node == NO_ID ? NULL : t->stake_of[piece->node];
            if (stake)
                stake->on_path += stake->use->spare * (double)piece->dur;
        }
    }
}

/* The length of all steps, with the spare time taken from the chosen stakes. */
static double replay_chosen(struct trial *t)
{
    for (size_t i = 0; i < t->graph.nodes.n; i++) {
        const struct stake *stake = t->stake_of[i];
        double spare = stake && stake->is_chosen ? stake->use->spare : 0;
        int64_t dur = t->graph.nodes.v[i].node.dur;
        t->timing.dur[i] = spare > 0 ? round_to_int((double)dur * (1 - spare)) : dur;
    }

    return replayed_mean_step(&t->graph, &t->timing) * (double)t->rank.steps.n;
}

/* They share what they gain together by their time on the path. */
static void try_together(struct trial *t, struct stake **stakes, size_t count)
{
    double on_path = 0;
    for (size_t i = 0; i < count; i++) {
        stakes[i]->is_chosen = true;
        on_path += stakes[i]->on_path;
    }

    double reaching = fmin(fmax(t->length - replay_chosen(t), 0) / on_path, 1);
    for (size_t i = 0; i < count; i++) {
        stakes[i]->is_chosen = false;
        stakes[i]->gain = stakes[i]->on_path * reaching;
    }
}

SORT_DEFINE(sort_by_stake, struct stake *, (*a)->on_path > (*b)->on_path)

static void try_stakes(struct trial *t, size_t count)
{
    VEC(struct stake *) on_path = {0};
    for (size_t i = 0; i < count; i++)
        if (t->stakes[i].on_path > 0)
            vec_push(&on_path, &t->stakes[i]);
    sort_by_stake(on_path.v, on_path.n);

    size_t alone = MIN(on_path.n, (size_t)REPLAYED_ALONE);
    for (size_t i = 0; i < alone; i++)
        try_together(t, &on_path.v[i], 1);
    if (on_path.n > alone)
        try_together(t, &on_path.v[alone], on_path.n - alone);
    vec_free(&on_path);
}

/* A use that comes only in later steps is taken to fare as all others do. */
static void set_headroom(const struct trial *t, size_t count)
{
    double spare = 0, gain = 0;
    for (size_t i = 0; i < count; i++) {
        spare += t->stakes[i].spare;
        gain += t->stakes[i].gain;
    }

    for (const struct stake *stake = t->stakes; stake < t->stakes + count; stake++) {
        struct operator_use *use = stake->use;
        if (stake->spare > 0)
            use->headroom = use->excess * stake->gain / stake->spare;
        else if (use->excess > 0)
            use->headroom = use->excess * gain / spare;
    }
}

static void replay_head(struct efficiency *e, struct job *job, const struct rank *rank,
                        const struct rank *head)
{
    bool has_excess = false;
    vec_each (use, &e->uses) {
        has_excess |= use->excess > 0;
        if (use->excess == 0)
            use->headroom = 0;
    }
    if (!has_excess || !rank->steps.n)
        return;

    struct trial t = {0};
    cut_rank(&t, rank, head);
    make_graph(&t, job);
    find_stakes(&t, e);

    t.timing = recorded_timing(&t.graph);
    t.length = replay_chosen(&t);
    find_stakes_on_path(&t);
    try_stakes(&t, e->uses.n);
    set_headroom(&t, e->uses.n);

    timing_free(&t.timing);
    job_graph_free(&t.graph);
    xfree(t.stakes);
    xfree(t.stake_of);
}

void find_headroom(struct efficiency *e, struct job *job, const struct rank *rank, struct rank *head)
{
    replay_head(e, job, rank, head);
    rank_free_window(head);
}
