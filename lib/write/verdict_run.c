/* From the summaries of a job to its verdict, and the tables that take all ranks. */
#include <math.h>

#include "model/from_records.h"
#include "record/pack.h"
#include "write/comm_records.h"
#include "write/digest_records.h"
#include "write/job_records.h"
#include "write/replay_records.h"
#include "write/verdict_records.h"

struct verdict_run {
    struct job job;
    struct verdict *verdict; /* once it is judged */
};

struct verdict_run *verdict_run_new(void)
{
    struct verdict_run *run = xcalloc(1, sizeof *run);
    run->job.wants = VERDICT_WANTS;
    return run;
}

int verdict_run_take_record(struct verdict_run *run, struct record *r)
{
    return job_add_record(&run->job, r);
}

bool is_only_for_verdict(const struct record *r)
{
    return record_is(r, "span") || record_is(r, "rank_activity") || record_is(r, "rank_kernel") ||
           record_is(r, "rank_collective") || record_is(r, "rank_graph") || is_pack_of(r, "span");
}

/* The waits of the ranks that have no sub-tasks. The others' are in their summaries. */
static void put_matched_waits(const struct job *job, const struct matching *matching, struct relay *tables)
{
    struct matched_member *last = last_arrivals(job, matching);
    vec_each (rank, &job->ranks) {
        if (rank->summary.waits.n || rank->summary.links.n)
            continue;
        wait_list waits = matched_waits(job, matching, last, rank);
        waits_write(job, &waits, true, relay_text(tables));
        vec_free(&waits);
    }
    xfree(last);
}

/* Step by step, so that the text of all steps is never held. */
static void put_critical_path(const struct job_graph *g, const struct timing *timing, struct relay *tables)
{
    struct replay replay = replay_for_paths(g, timing);
    for (size_t slot = 0; slot < g->matching->slots.n; slot++)
        step_path_write(g, timing, &replay, slot, relay_text(tables));

    relay_flush(tables);
    replay_free(&replay);
}

/* Spans with no summary beside them have not been through trace-summarize. */
static bool holds_summaries(const struct job *job)
{
    bool has_steps = false, has_work = false;
    vec_each (rank, &job->ranks) {
        has_steps |= rank->steps.n > 0;
        has_work |= rank->has_device;
    }
    return has_steps || (!has_work && (job->ranks.n || job->omissions.n));
}

bool verdict_run_judge(struct verdict_run *run, bool details, struct relay *tables, struct buf *out)
{
    job_finish(&run->job);
    if (!holds_summaries(&run->job))
        return false;

    struct verdict *v = run->verdict = verdict_begin(&run->job);
    if (tables) {
        put_matched_waits(&run->job, &v->matching, tables);
        relay_flush(tables);
    }

    verdict_complete(v);
    if (tables && v->detailed_graph)
        put_critical_path(v->detailed_graph, v->detailed_timing, tables);

    verdict_write(v, out);
    if (v->detailed_graph)
        path_parts_write(v->detailed_graph, v->detailed_timing, out);
    if (details)
        verdict_details_write(v, out);
    return true;
}

void verdict_run_write_digest(const struct verdict_run *run, struct buf *out)
{
    const struct verdict *v = run->verdict;
    if (!v)
        return;

    struct digest digest = digest_of(&(struct judged_job){.job = v->job,
                                                          .matching = &v->matching,
                                                          .graph = v->detailed_graph,
                                                          .timing = v->detailed_timing,
                                                          .step = v->step.wall,
                                                          .steps = v->steps,
                                                          .in_ticks = v->in_ticks,
                                                          .sees_waiting = !isnan(v->step.transfer)});
    digest_write(&digest, out);
    digest_free(&digest);
}

void verdict_run_free(struct verdict_run *run)
{
    if (run->verdict)
        verdict_free(run->verdict);
    job_free(&run->job);
    xfree(run);
}
