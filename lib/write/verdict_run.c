/* From the summaries of a job to its verdict, and the tables that take all ranks. */
#include <math.h>

#include "model/from_records.h"
#include "write/comm_records.h"
#include "write/digest_records.h"
#include "write/job_records.h"
#include "write/replay_records.h"
#include "write/verdict_records.h"

struct verdict_run {
    struct job job;
    struct buf *digest; /* or NULL */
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

void verdict_run_keep_digest(struct verdict_run *run, struct buf *digest)
{
    run->digest = digest;
}

bool is_only_for_verdict(const struct record *r)
{
    return record_is(r, "span") || record_is(r, "rank_activity") || record_is(r, "rank_kernel") ||
           record_is(r, "rank_collective") || record_is(r, "rank_graph");
}

/* The waits of the ranks that have no sub-tasks. The others' are in their summaries. */
static void put_matched_waits(const struct job *job, const struct matching *matching, struct buf *out)
{
    struct matched_member *last = last_arrivals(job, matching);
    vec_each (rank, &job->ranks) {
        if (rank->summary.waits.n || rank->summary.links.n)
            continue;
        wait_list waits = matched_waits(job, matching, last, rank);
        waits_write(job, &waits, out);
        vec_free(&waits);
    }
    xfree(last);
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

static void put_digest(const struct verdict *v, struct buf *out)
{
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

static void put_verdict(struct verdict_run *run, bool details, struct buf *tables, struct buf *out)
{
    struct job *job = &run->job;
    struct verdict *verdict = verdict_of(job);
    const struct job_graph *graph = verdict->detailed_graph;

    verdict_write(verdict, out);
    if (graph)
        path_parts_write(graph, verdict->detailed_timing, out);
    if (details)
        verdict_details_write(verdict, out);

    if (tables)
        put_matched_waits(job, &verdict->matching, tables);
    if (tables && graph)
        critical_path_write(graph, verdict->detailed_timing, tables);
    if (run->digest)
        put_digest(verdict, run->digest);
    verdict_free(verdict);
}

bool verdict_run_finish(struct verdict_run *run, bool details, struct buf *tables, struct buf *out)
{
    job_finish(&run->job);
    bool found = holds_summaries(&run->job);
    if (found)
        put_verdict(run, details, tables, out);

    job_free(&run->job);
    xfree(run);
    return found;
}
