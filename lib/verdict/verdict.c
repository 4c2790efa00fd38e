#include "verdict/verdict.h"

#include <tracepipe/points.h>

#include "base/message.h"
#include "base/sort.h"
#include "verdict/sentences.h"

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
        with_graphs += has_graph(&rank->summary);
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

static void inquiry_free(struct inquiry *q)
{
    for (size_t rank = 0; rank < q->job->ranks.n; rank++) {
        struct judged_rank *judged = &q->ranks[rank];
        for (size_t slot = 0; slot < q->slots; slot++)
            xfree(judged->steps[slot]);
        xfree(judged->steps);
        xfree(judged->slow);
        map_free(&judged->places);
    }
    xfree(q->ranks);
    xfree(q->excluded);
    xfree(q->is_seen_whole);

    vec_each (remedy, &q->remedies)
        remedy_free(remedy);
    vec_free(&q->remedies);
    cohorts_free(&q->cohorts);
    timing_free(&q->mended);

    if (q->graph != q->verdict->detailed_graph) {
        timing_free(&q->base);
        job_graph_free(q->graph);
        xfree(q->graph);
    }
}

struct verdict *verdict_begin(struct job *job)
{
    struct verdict *v = xcalloc(1, sizeof *v);
    *v = (struct verdict){.job = job, .step_after_fixes = NAN, .focus_rank = NONE, .peer_rank = NONE};

    set_aside_unsound_ranks(v);
    v->matching = match_job(job);
    warning(v->matching.mismatches.uneven_steps + v->matching.mismatches.overfull_groups,
            "the members of a group do not have the same collectives, so some could not be matched");
    return v;
}

void verdict_complete(struct verdict *v)
{
    TP_TASK_SCOPE(Diagnose);
    struct job *job = v->job;
    struct inquiry q = {v, job, &v->matching, .ranks = xcalloc(job->ranks.n, sizeof *q.ranks),
                        .excluded = xcalloc(job->ranks.n, sizeof *q.excluded)};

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
    make_overview(&q);

    inquiry_free(&q);
}

void verdict_free(struct verdict *v)
{
    vec_each (f, &v->findings) {
        xfree(f->summary);
        xfree(f->advice);
        xfree(f->dig);
        xfree(f->differs);
        vec_free(&f->evidence);
    }
    vec_free(&v->findings);
    xfree(v->headline);

    vec_each (rank, &v->overview)
        vec_free(&rank->own_times);
    vec_free(&v->overview);
    vec_free(&v->waits);
    vec_each (difference, &v->differences)
        dfg_free(&difference->graph);
    vec_free(&v->differences);

    if (v->detailed_graph) {
        job_graph_free(v->detailed_graph);
        timing_free(v->detailed_timing);
    }
    xfree(v->detailed_graph);
    xfree(v->detailed_timing);
    matching_free(&v->matching);
    xfree(v);
}
