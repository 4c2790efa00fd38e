#include "verdict/verdict.h"

#include <tracepipe/points.h>

#include "base/message.h"
#include "base/sort.h"
#include "verdict/sentences.h"

/* Findings by their cost, but those with no known fix last; then the opportunities, as they were planned;
 * then the notes, those that limit the verdict first and those of single steps last.
 */
static bool comes_before(const struct finding *a, const struct finding *b)
{
    if (a->is_note != b->is_note)
        return b->is_note;
    if (a->is_opportunity || b->is_opportunity)
        return !a->is_opportunity;
    if (!a->is_note && a->limits_verdict != b->limits_verdict)
        return b->limits_verdict;
    if (!a->is_note)
        return a->lost > b->lost;
    if (a->limits_verdict != b->limits_verdict)
        return a->limits_verdict;
    return a->step == NONE && b->step != NONE;
}

SORT_DEFINE(sort_findings, struct finding, comes_before(a, b))

static void judge_ranks(struct inquiry *q)
{
    find_rotations(q);
    find_suspects(q);
    name_stragglers(q);
    cost_rotations(q);
    note_stalls(q);
}

static void judge_whole_job(struct inquiry *q)
{
    /* A server's only step of some phase cannot tell a stall from idling that recurs. */
    if (q->account->counted_steps > 1 || q->whole->counted_steps <= MIN_REPEATS)
        find_job_idling(q);
    find_job_communication(q);
}

static void investigate(struct inquiry *q)
{
    find_phases(q);
    find_missed_graphs(q);
    judge_by_phase(q, judge_ranks);

    find_slow_groups(q);
    find_late_peers(q);
    find_slow_links(q);
    judge_by_phase(q, judge_whole_job);
    add_up_phases(q);

    check_all_clear(q);
    make_plan(q);
    find_opportunities(q);
}

static void inquiry_free(struct inquiry *q)
{
    for (size_t rank = 0; rank < q->job->ranks.n; rank++) {
        struct judged_rank *judged = &q->ranks[rank];
        for (size_t job_step = 0; judged->locations_by_step && job_step < q->step_count; job_step++)
            vec_free(&judged->locations_by_step[job_step]);
        xfree(judged->locations_by_step);
        xfree(judged->turns);
        timing_free(&judged->fixed);
        map_free(&judged->locations);
    }
    measures_free(q);
    xfree(q->served);
    xfree(q->ranks);
    xfree(q->excluded);

    vec_each (remedy, &q->remedies)
        remedy_free(remedy);
    vec_free(&q->remedies);
    cohorts_free(&q->cohorts);
}

struct verdict *verdict_of(const struct account *account)
{
    TP_TASK_SCOPE(Diagnose);
    struct job *job = account->job;
    struct verdict *v = xcalloc(1, sizeof *v);
    *v = (struct verdict){.account = account,
                          .step_after_fixes = NAN,
                          .step_after_tuning = NAN,
                          .focus_rank = NONE,
                          .peer_rank = NONE};

    struct inquiry q = {.verdict = v,
                        .whole = account,
                        .account = account,
                        .job = job,
                        .matching = &account->matching,
                        .step_count = account->matching.steps.n,
                        .graph = account->graph,
                        .base = *account->timing,
                        .step_time = account->step,
                        .cohorts = cohorts_of(job, &account->matching),
                        .ranks = xcalloc(job->ranks.n, sizeof *q.ranks),
                        .excluded = xcalloc(job->ranks.n, sizeof *q.excluded)};

    note_set_aside(&q);
    measure_ranks(&q);
    if (account->counted_ranks && q.step_time > 0)
        investigate(&q);
    note_limits(&q);

    sort_findings(v->findings.v, v->findings.n);
    v->headline = headline_of(&q);
    make_overview(&q);

    inquiry_free(&q);
    return v;
}

void verdict_free(struct verdict *v)
{
    vec_each (f, &v->findings)
        finding_free(f);
    vec_free(&v->findings);
    xfree(v->headline);

    vec_each (rank, &v->overview)
        vec_free(&rank->own_times);
    vec_free(&v->overview);
    vec_each (difference, &v->differences)
        dfg_free(&difference->graph);
    vec_free(&v->differences);

    xfree(v);
}
