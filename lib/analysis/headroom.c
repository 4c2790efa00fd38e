#include "analysis/headroom.h"

#include <math.h>

#include "analysis/replay.h"
#include "base/sort.h"
#include "model/build_graph.h"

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
    struct matching matching;
    struct job_graph graph;

    struct timing timing;
    double length;           /* of all steps, as recorded */
    struct stake *stakes;    /* by use */
    struct stake **stake_of; /* by node, or NULL */
};

/* Borrows all but the steps from `rank`. */
static void cut_rank(struct trial *t, const struct rank *rank)
{
    t->rank = *rank;
    t->rank.steps.v = t->steps;
    t->rank.steps.n = LEAST(rank->steps.n, (size_t)REPLAYED_STEPS);
    for (size_t i = 0; i < t->rank.steps.n; i++) {
        t->steps[i] = rank->steps.v[i];
        t->steps[i].slot = i;
    }

    int64_t end = step_end(vec_last(&t->rank.steps));
    if (rank->work.n > REPLAYED_KERNELS)
        end = LEAST(end, rank->work.v[REPLAYED_KERNELS].ts);

    size_t count;
    FIRST_WHERE(count, rank->work.n, rank->work.v[count].ts >= end);
    t->rank.work.n = count;
    FIRST_WHERE(count, rank->slices.n, rank->slices.v[count].time.start >= end);
    t->rank.slices.n = count;
}

static void make_graph(struct trial *t, struct job *job)
{
    struct rank_graph own = build_graph(job, &t->rank);

    t->job = *job;
    t->job.ranks.v = &t->rank;
    t->job.ranks.n = 1;
    t->matching.slots.n = t->rank.steps.n;
    t->graph = job_graph_begin(&t->job, &t->matching);

    vec_each (node, &own.nodes) {
        const struct portion *only = &job->palette.portions.v[job->palette.mixes.v[node->mix].first];
        bool computes = node->type == NODE_DEVICE && label_at(&t->graph, only->label)->cost == COST_COMPUTE;
        job_graph_add(&t->graph, *node, 0, computes || node->type == NODE_TRANSFER);
    }
    vec_each (edge, &own.edges)
        vec_push(&t->graph.edges, *edge);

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

/* The node that `node` waited for last, or NO_ID. */
static uint32_t deciding_node(const struct job_graph *g, uint32_t node)
{
    uint32_t deciding = NO_ID;
    int64_t latest = NONE;

    edges_into (edge, g, node) {
        int64_t ready = node_end(&g->nodes.v[edge->from].node) + edge->lag;
        if (ready > latest) {
            latest = ready;
            deciding = edge->from;
        }
    }
    return deciding;
}

/* Steps that follow each other are as long as the last of them ends late, so their path is that of the last.
 */
static void walk_critical_path(struct trial *t)
{
    const struct job_graph *g = &t->graph;
    struct replay recorded = recorded_times(g);
    size_t slots = t->rank.steps.n;

    for (size_t slot = 0; slot < slots; slot++) {
        if (slot + 1 < slots && g->slots[slot + 1].continues && recorded.last_node[slot + 1] != NO_ID)
            continue;

        for (uint32_t node = recorded.last_node[slot]; node != NO_ID; node = deciding_node(g, node))
            if (t->stake_of[node])
                t->stake_of[node]->on_path +=
                    t->stake_of[node]->use->spare * (double)g->nodes.v[node].node.dur;
    }
    replay_free(&recorded);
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

    struct replay replay = replay_job(&t->graph, &t->timing);
    double length = mean_step(&t->graph, &replay) * (double)t->rank.steps.n;
    replay_free(&replay);
    return length;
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

    size_t alone = LEAST(on_path.n, (size_t)REPLAYED_ALONE);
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

void find_headroom(struct efficiency *e, struct job *job, const struct rank *rank)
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
    cut_rank(&t, rank);
    make_graph(&t, job);
    find_stakes(&t, e);

    t.timing = recorded_timing(&t.graph);
    t.length = replay_chosen(&t);
    walk_critical_path(&t);
    try_stakes(&t, e->uses.n);
    set_headroom(&t, e->uses.n);

    timing_free(&t.timing);
    job_graph_free(&t.graph);
    xfree(t.stakes);
    xfree(t.stake_of);
}
