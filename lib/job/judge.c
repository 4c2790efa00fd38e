/* From the summaries of a job to its verdict, and the tables that take all ranks. */
#include <math.h>

#include "base/thread.h"
#include "job/judge.h"
#include "load/from_records.h"
#include "write/breakdown_records.h"
#include "write/comm_records.h"
#include "write/digest_records.h"
#include "write/replay_records.h"
#include "write/serving_records.h"
#include "write/verdict_records.h"

struct verdict_run {
    struct job job;
    struct account *account; /* once all summaries are in */
};

struct verdict_run *verdict_run_new(void)
{
    struct verdict_run *run = xcalloc(1, sizeof *run);
    run->job.wants = ACCOUNT_WANTS;
    return run;
}

int verdict_run_take_record(struct verdict_run *run, struct record *r)
{
    return job_add_record(&run->job, r);
}

bool is_only_for_verdict(const struct record *r)
{
    return record_is(r, "span") || record_is(r, "rank_step") || record_is(r, "rank_activity") ||
           record_is(r, "rank_kernel") || record_is(r, "rank_collective") || record_is(r, "rank_graph") ||
           record_is(r, "rank_opportunity");
}

/* The waits of the ranks that have no sub-tasks. The others' are in their summaries. */
static void put_matched_waits(const struct job *job, const struct matching *matching, struct relay *tables)
{
    struct matched_member *last = last_arrivals(job, matching);
    vec_each (rank, &job->ranks) {
        if (rank->summary.waits.n || rank->summary.links.n)
            continue;
        wait_list waits = matched_waits(job, matching, last, rank);
        vec_each (wait, &waits)
            comm_waits_write(job, &(wait_list){wait, 1}, relay_text(tables));
        vec_free(&waits);
    }
    xfree(last);
}

/* Piece by piece, so that the text of all steps is never held. */
static void put_tables(const struct account *account, struct relay *tables)
{
    for (size_t rank = 0; rank < account->job->ranks.n; rank++)
        account_rows_write(account, rank, relay_text(tables));
    comm_groups_write(account, relay_text(tables));

    struct path_walk walk = {account->path_graph, account->path_timing};
    bool *sampled = sample_steps(account);
    while (walk.g && path_next(&walk))
        if (sampled[walk.job_step])
            path_step_write(&walk, relay_text(tables));
    xfree(sampled);
    relay_flush(tables);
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

/* Returns whether there is one. */
static bool begin_account(struct verdict_run *run)
{
    job_finish(&run->job);
    classify_labels(&run->job);
    if (holds_summaries(&run->job))
        run->account = account_begin(&run->job);
    return run->account != NULL;
}

const struct account *verdict_run_account(struct verdict_run *run)
{
    if (begin_account(run))
        account_finish(run->account);
    return run->account;
}

/* What the jobs below share. They run in pairs. */
struct judging {
    struct account *account;
    bool details;
    struct relay *tables;
    struct buf *out;
};

static void finish_account(void *judging)
{
    const struct judging *j = judging;
    account_finish(j->account);
}

static void write_waits(void *judging)
{
    const struct judging *j = judging;
    if (j->tables)
        put_matched_waits(j->account->job, &j->account->matching, j->tables);
}

static void write_verdict(void *judging)
{
    const struct judging *j = judging;
    const struct account *account = j->account;
    struct verdict *verdict = verdict_of(account);

    verdict_write(verdict, j->out);
    serving_write(account, j->out);
    if (account->path_graph) {
        breakdown_write(breakdown_of(account->path_graph, account->path_timing), j->out);
        path_parts_write(account, j->out);
    }
    if (j->details)
        verdict_details_write(verdict, j->out);
    verdict_free(verdict);
}

static void write_tables(void *judging)
{
    const struct judging *j = judging;
    if (j->tables)
        put_tables(j->account, j->tables);
}

bool verdict_run_judge(struct verdict_run *run, bool details, struct relay *tables, struct buf *out)
{
    if (!begin_account(run))
        return false;

    struct judging j = {run->account, details, tables, out};
    both_at_once(finish_account, write_waits, &j, tables != NULL);
    both_at_once(write_verdict, write_tables, &j, tables != NULL);
    return true;
}

void verdict_run_write_digest(const struct verdict_run *run, struct buf *out)
{
    if (!run->account)
        return;

    struct digest digest = digest_of(run->account);
    digest_write(&digest, out);
    digest_free(&digest);
}

void verdict_run_free(struct verdict_run *run)
{
    if (run->account)
        account_free(run->account);
    job_free(&run->job);
    xfree(run);
}
