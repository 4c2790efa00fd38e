#include "analysis/replay.h"

static int64_t recorded_gap(const struct job_graph *g, size_t node)
{
    int64_t ready = NONE;
    edges_into (edge, g, node)
        ready = MAX(ready, node_end(&g->nodes.v[edge->from].node) + lag_of(g, edge));
    return ready == NONE ? 0 : MAX(g->nodes.v[node].node.ts - ready, 0);
}

/* In one piece, so that a large job's copies leave no holes in the heap. The lists are not filled. */
static struct timing timing_new(size_t nodes, size_t edges)
{
    int64_t *lists = xrealloc(NULL, 2 * nodes * sizeof *lists + edges * sizeof(bool), 1);
    return (struct timing){lists, lists + nodes, (bool *)(lists + 2 * nodes)};
}

struct timing recorded_timing(const struct job_graph *g)
{
    struct timing timing = timing_new(g->nodes.n, g->edges.n);
    for (size_t i = 0; i < g->nodes.n; i++) {
        timing.dur[i] = g->nodes.v[i].node.dur;
        timing.gap[i] = recorded_gap(g, i);
    }

    memset(timing.dropped, 0, g->edges.n * sizeof *timing.dropped);
    return timing;
}

static void copy_into(struct timing *to, const struct timing *from, size_t nodes, size_t edges)
{
    memcpy(to->dur, from->dur, nodes * sizeof *to->dur);
    memcpy(to->gap, from->gap, nodes * sizeof *to->gap);
    memcpy(to->dropped, from->dropped, edges * sizeof *to->dropped);
}

static struct timing copy_lists(const struct timing *timing, size_t nodes, size_t edges)
{
    struct timing copy = timing_new(nodes, edges);
    copy_into(&copy, timing, nodes, edges);
    return copy;
}

struct timing timing_copy(const struct job_graph *g, const struct timing *timing)
{
    return copy_lists(timing, g->nodes.n, g->edges.n);
}

/* One rank's part of a timing, where it is. */
struct rank_view {
    struct timing timing;
    size_t nodes, edges;
};

static struct rank_view view_of(const struct job_graph *g, const struct timing *timing, size_t rank)
{
    uint32_t first = g->ranks[rank].first_node, end = g->ranks[rank].end_node;
    struct timing part = {timing->dur + first, timing->gap + first, timing->dropped + g->first_edge[first]};
    return (struct rank_view){part, end - first, g->first_edge[end] - g->first_edge[first]};
}

struct timing timing_of_rank(const struct job_graph *g, const struct timing *timing, size_t rank)
{
    struct rank_view from = view_of(g, timing, rank);
    return copy_lists(&from.timing, from.nodes, from.edges);
}

void timing_set_rank(const struct job_graph *g, struct timing *timing, const struct timing *part, size_t rank)
{
    struct rank_view to = view_of(g, timing, rank);
    copy_into(&to.timing, part, to.nodes, to.edges);
}

void timing_restore_rank(const struct job_graph *g, struct timing *timing, const struct timing *from,
                         size_t rank)
{
    struct rank_view part = view_of(g, from, rank);
    timing_set_rank(g, timing, &part.timing, rank);
}

void timing_free(struct timing *timing)
{
    xfree(timing->dur);
    xfree(timing->start);
    *timing = (struct timing){0};
}

/* A step ends with its last work on any rank, and begins where the one before ended. `dur` may be NULL for
 * the recorded lengths. */
static void find_step_ends(const struct job_graph *g, struct replay *replay, const int64_t *dur)
{
    size_t job_steps = g->matching->steps.n;
    replay->steps = xcalloc(job_steps, sizeof *replay->steps);
    replay->last_node = xcalloc(job_steps, sizeof *replay->last_node);
    for (size_t i = 0; i < job_steps; i++) {
        replay->steps[i].end = NONE;
        replay->last_node[i] = NO_ID;
    }

    vec_each (ender, &g->enders) {
        uint32_t node = ender->node;
        int64_t end = replay->start[node] + (dur ? dur[node] : g->nodes.v[node].node.dur);
        if (end > replay->steps[ender->job_step].end) {
            replay->steps[ender->job_step].end = end;
            replay->last_node[ender->job_step] = node;
        }
    }

    for (size_t i = 0; i < job_steps; i++) {
        struct interval *step = &replay->steps[i];
        const struct job_step *recorded = &g->matching->steps.v[i];
        if (!g->coarse)
            step->start = recorded->continues ? step[-1].end : recorded->time.start;
        step->end = MAX(step->end, step->start);
    }
}

/* The order hops between ranks, so that each node would wait for memory. This fetches what later ones need:
 * first the node's own figures, and when those have come, its edges. */
HOT_INLINE void fetch_ahead(const struct job_graph *g, const struct timing *timing, const int64_t *start,
                            size_t i)
{
    enum { NEAR = 16, FAR = 2 * NEAR };
    if (i + FAR >= g->nodes.n)
        return;

    uint32_t far = g->order[i + FAR];
    __builtin_prefetch(&g->first_edge[far]);
    __builtin_prefetch(&timing->gap[far]);
    __builtin_prefetch(&timing->dur[far]);
    __builtin_prefetch(&start[far]);

    uint32_t edge = g->first_edge[g->order[i + NEAR]];
    __builtin_prefetch(&g->edges.v[edge]);
    __builtin_prefetch(&g->edges.v[g->first_edge[g->order[i + NEAR] + 1]]);
    __builtin_prefetch(&timing->dropped[edge]);
}

/* By step: when its series of consecutive steps began. Until then a device may have run work that the profile
 * does not hold, so a faster host does not let it begin sooner. */
static int_vec starts_of_series(const struct job_graph *g)
{
    int_vec starts = {0};
    vec_each (step, &g->matching->steps) {
        int64_t start = step->continues ? *vec_last(&starts) : step->time.start;
        vec_push(&starts, start);
    }
    return starts;
}

static int64_t earliest_start(const struct node *node, const int_vec *series)
{
    bool is_held = (node->type == NODE_DEVICE || node->type == NODE_ARRIVAL) && node->step < series->n;
    return is_held ? MIN(node->ts, series->v[node->step]) : NONE;
}

/* By node. The caller frees the array. */
static int64_t *find_starts(const struct job_graph *g, const struct timing *timing)
{
    int64_t *start = xrealloc(NULL, g->nodes.n, sizeof *start);
    int_vec series = starts_of_series(g);
    int64_t last_series = series.n && !g->coarse ? *vec_last(&series) : NONE;

    for (size_t i = 0; i < g->nodes.n; i++) {
        uint32_t node = g->order[i];
        int64_t ready = NONE;
        fetch_ahead(g, timing, start, i);

        edges_into (edge, g, node)
            if (!timing->dropped[edge - g->edges.v])
                ready = MAX(ready, start[edge->from] + timing->dur[edge->from] + lag_of(g, edge));

        start[node] = ready == NONE ? g->nodes.v[node].node.ts : ready + timing->gap[node];
        if (start[node] < last_series)
            start[node] = MAX(start[node], earliest_start(&g->nodes.v[node].node, &series));
    }

    vec_free(&series);
    return start;
}

void timing_freeze(const struct job_graph *g, struct timing *timing)
{
    timing->start = find_starts(g, timing);
}

struct replay replay_job(const struct job_graph *g, const struct timing *timing)
{
    struct replay replay = {timing->start};
    if (!replay.start)
        replay.start = replay.own_start = find_starts(g, timing);

    find_step_ends(g, &replay, timing->dur);
    return replay;
}

struct replay replay_steps_only(const struct job_graph *g, const struct timing *timing)
{
    struct replay replay = replay_job(g, timing);
    xfree(replay.own_start);
    replay.start = replay.own_start = NULL;
    return replay;
}

struct replay recorded_times(const struct job_graph *g)
{
    int64_t *start = xrealloc(NULL, g->nodes.n, sizeof *start);
    for (size_t i = 0; i < g->nodes.n; i++)
        start[i] = g->nodes.v[i].node.ts;

    struct replay replay = {start, start};
    find_step_ends(g, &replay, NULL);
    return replay;
}

void replay_free(struct replay *replay)
{
    xfree(replay->own_start);
    xfree(replay->steps);
    xfree(replay->last_node);
}

double mean_step(const struct job_graph *g, const struct replay *replay)
{
    double sum = 0;
    size_t count = 0;
    for (size_t i = 0; i < g->matching->steps.n; i++) {
        if (is_counted(g, i)) {
            sum += (double)replayed_length(replay, i);
            count++;
        }
    }
    return count ? sum / (double)count : 0;
}

double replayed_mean_step(const struct job_graph *g, const struct timing *timing)
{
    struct replay replay = replay_job(g, timing);
    double step = mean_step(g, &replay);
    replay_free(&replay);
    return step;
}
