/* From the summaries of a job to its verdict, and the tables that take all ranks. */
#include "model/from_records.h"
#include "write/comm_records.h"
#include "write/job_records.h"
#include "write/replay_records.h"
#include "write/verdict_records.h"

struct verdict_run {
    struct job job;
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
    free(last);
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

static void put_verdict(struct job *job, bool details, struct buf *tables, struct buf *out)
{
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
    verdict_free(verdict);
}

bool verdict_run_finish(struct verdict_run *run, bool details, struct buf *tables, struct buf *out)
{
    job_finish(&run->job);
    bool found = holds_summaries(&run->job);
    if (found)
        put_verdict(&run->job, details, tables, out);

    job_free(&run->job);
    free(run);
    return found;
}
