#include "verdict/verdict.h"

#include <tracepipe/points.h>

#include "base/sort.h"
#include "verdict/sentences.h"

/* More graphs than this would not be read. */
enum { MOST_DIFFERENCE_GRAPHS = 3 };

/* Findings by their cost; then the notes, those that limit the verdict first and those of single steps last.
 */
static bool comes_before(const struct finding *a, const struct finding *b)
{
    if (a->is_note != b->is_note)
        return b->is_note;
    if (!a->is_note)
        return a->lost > b->lost;
    if (a->limits_verdict != b->limits_verdict)
        return a->limits_verdict;
    return a->step == NONE && b->step != NONE;
}

SORT_DEFINE(sort_findings, struct finding, comes_before(a, b))

static struct job_graph *keep_graph(struct job_graph graph)
{
    struct job_graph *kept = xcalloc(1, sizeof *kept);
    *kept = graph;
    return kept;
}

static bool meets_others(const struct matching *m, const struct rank *rank, size_t place)
{
    for (size_t i = 0; i < rank->comm_ops.n; i++) {
        uint32_t meeting = m->ranks[place].meeting_of[i];
        if (meeting != NO_ID)
            return true;
    }
    return false;
}

/* The ranks' own graphs give the costs if each rank has one, and it is known where they meet. */
static void choose_graphs(struct inquiry *q)
{
    size_t with_steps = 0, with_graphs = 0, unmatched = 0;
    vec_each (rank, &q->job->ranks) {
        if (!rank->steps.n)
            continue;
        with_steps++;
        with_graphs += rank->summary.graph.nodes.n > 0;
        unmatched += rank->comm_ops.n && !meets_others(q->matching, rank, place_of(q->job, rank));
    }

    if (with_graphs)
        q->verdict->detailed_graph = keep_graph(join_graphs(q->job, q->matching));
    if (with_graphs && with_graphs == with_steps && (with_steps == 1 || !unmatched))
        q->graph = q->verdict->detailed_graph;
    else
        q->graph = keep_graph(coarse_graph(q->job, q->matching));
}

static void investigate(struct inquiry *q)
{
    find_rotations(q);
    find_suspects(q);
    name_stragglers(q);
    cost_rotations(q);
    note_stalls(q);

    find_slow_groups(q);
    find_late_peers(q);
    find_slow_links(q);
    find_job_causes(q);
    make_plan(q);
}

SORT_DEFINE(sort_intervals, struct interval, a->start < b->start)

/* When a rank's nodes of one type run, in the steps that count. The caller frees it. */
static cover cover_of_nodes(const struct job_graph *g, size_t rank, enum node_type type)
{
    VEC(struct interval) times = {0};
    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++) {
        const struct node *node = &g->nodes.v[i].node;
        if (node->type == type && g->slots[node->step].counts)
            vec_push(&times, (struct interval){node->ts, node_end(node)});
    }

    cover all = {0};
    sort_intervals(times.v, times.n);
    vec_each (time, &times)
        cover_add(&all, time->start, time->end);
    vec_free(&times);
    return all;
}

/* A rank's transfers that none of its other work overlaps, for a mean step. */
static double exposed_transfer(const struct inquiry *q, size_t rank)
{
    cover transfers = cover_of_nodes(q->graph, rank, NODE_TRANSFER);
    cover work = cover_of_nodes(q->graph, rank, q->on_host ? NODE_HOST : NODE_DEVICE);
    cover exposed = cover_minus(&transfers, &work);
    double time = (double)cover_length(&exposed) / (double)q->verdict->steps;

    vec_free(&transfers);
    vec_free(&work);
    vec_free(&exposed);
    return time;
}

/* What the typical rank does not spend on its own work, it spends in communication. */
static struct step_parts parts_of_step(const struct inquiry *q)
{
    struct step_parts parts = {NAN, NAN, NAN, NAN, NAN, NAN};
    if (!q->verdict->ranks)
        return parts;

    size_t rank = typical_rank(q, OWN);
    const double *mean = q->ranks[rank].mean.of;
    double fit = mean[OWN] > q->step_time || mean[EXPOSED] <= 0 ? q->step_time / mean[OWN] : 1;
    parts.wall = q->step_time;
    parts.idle = mean[IDLE];
    if (rank_at(q, rank)->summary.from_marks || !(mean[OWN] > 0))
        return parts;

    parts.computing = fmin(mean[COMPUTING], mean[COMPUTING] * fit);
    parts.idle = fit == 1 ? mean[IDLE] : q->step_time - parts.computing;
    parts.exposed = fmax(q->step_time - parts.computing - parts.idle, 0);
    if (!q->graph->coarse && can_see_waiting(q, rank))
        parts.transfer = fmin(exposed_transfer(q, rank), parts.exposed);
    parts.waiting = parts.exposed - parts.transfer;
    return parts;
}

static void choose_focus(struct inquiry *q)
{
    struct verdict *v = q->verdict;
    const struct rank *focus = NULL;
    vec_each (f, &v->findings) {
        const struct rank *rank = f->is_note ? NULL : job_rank(q->job, f->rank);
        if (!rank || !is_named(q, place_of(q->job, rank)))
            continue;

        if (!focus || (!focus->summary.graph.nodes.n && rank->summary.graph.nodes.n))
            focus = rank;
        if (v->differences.n < MOST_DIFFERENCE_GRAPHS)
            vec_push(&v->differences,
                     (struct rank_difference){rank->rank, difference_graph(q, place_of(q->job, rank))});
    }

    judged_each (rank, q)
        focus = focus ? focus : rank_at(q, rank);
    if (!focus && q->job->ranks.n)
        focus = q->job->ranks.v;
    if (!focus)
        return;

    id_vec peers = peers_of(&q->cohorts, place_of(q->job, focus), q->excluded);
    v->focus_rank = focus->rank;
    v->peer_rank = peers.n ? rank_at(q, peers.v[0])->rank : NONE;
    vec_free(&peers);
}

static void keep_own_times(const struct inquiry *q)
{
    q->verdict->own_times = xcalloc(q->job->ranks.n, sizeof *q->verdict->own_times);
    judged_each (rank, q)
        vec_each (step, &rank_at(q, rank)->steps)
            if (q->ranks[rank].steps[step->slot])
                vec_push(&q->verdict->own_times[rank], (double)own_time(step));
}

static void inquiry_free(struct inquiry *q)
{
    for (size_t rank = 0; rank < q->job->ranks.n; rank++) {
        struct judged_rank *judged = &q->ranks[rank];
        for (size_t slot = 0; slot < q->slots; slot++)
            free(judged->steps[slot]);
        free(judged->steps);
        free(judged->slow);
        map_free(&judged->places);
    }
    free(q->ranks);
    free(q->excluded);

    vec_each (remedy, &q->remedies)
        remedy_free(remedy);
    vec_free(&q->remedies);
    cohorts_free(&q->cohorts);
    timing_free(&q->base);
    timing_free(&q->mended);

    if (q->graph != q->verdict->detailed_graph) {
        job_graph_free(q->graph);
        free(q->graph);
    }
}

struct verdict *verdict_of(struct job *job)
{
    TP_TASK_SCOPE(Diagnose);
    struct verdict *v = xcalloc(1, sizeof *v);
    *v = (struct verdict){.job = job, .step_after_fixes = NAN, .focus_rank = NONE, .peer_rank = NONE};
    struct inquiry q = {v, job, &v->matching, .ranks = xcalloc(job->ranks.n, sizeof *q.ranks),
                        .excluded = xcalloc(job->ranks.n, sizeof *q.excluded)};

    set_aside_unsound_ranks(&q);
    v->matching = match_job(job);
    q.slots = v->matching.slots.n;
    choose_graphs(&q);
    set_aside_warm_up(&q);

    measure_ranks(&q);
    q.cohorts = cohorts_of(job, q.matching);
    q.mended = timing_copy(q.graph, &q.base);
    if (v->ranks && q.step_time > 0)
        investigate(&q);
    note_limits(&q);

    sort_findings(v->findings.v, v->findings.n);
    v->headline = headline_of(&q);
    v->step = parts_of_step(&q);
    choose_focus(&q);
    keep_own_times(&q);

    inquiry_free(&q);
    return v;
}

void verdict_free(struct verdict *v)
{
    vec_each (f, &v->findings) {
        free(f->summary);
        free(f->advice);
        free(f->dig);
        free(f->differs);
        vec_free(&f->evidence);
    }
    vec_free(&v->findings);
    free(v->headline);

    for (size_t rank = 0; rank < v->job->ranks.n; rank++)
        vec_free(&v->own_times[rank]);
    free(v->own_times);
    vec_each (difference, &v->differences)
        dfg_free(&difference->graph);
    vec_free(&v->differences);

    if (v->detailed_graph) {
        job_graph_free(v->detailed_graph);
        timing_free(v->detailed_timing);
    }
    free(v->detailed_graph);
    free(v->detailed_timing);
    matching_free(&v->matching);
    free(v);
}
