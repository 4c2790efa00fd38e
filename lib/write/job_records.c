#include "write/job_records.h"

#include "analysis/summary.h"
#include "analysis/wait.h"
#include "verdict/verdict.h"

struct summary_run {
    struct job job;
};

struct summary_run *summary_run_new(void)
{
    struct summary_run *run = xcalloc(1, sizeof *run);
    run->job.wants = SUMMARY_WANTS;
    return run;
}

int summary_run_take_record(struct summary_run *run, struct record *r)
{
    return job_add(&run->job, r);
}

void summary_run_take_timeline(struct summary_run *run, const struct timeline *t, const struct emitting *how)
{
    struct buf text = {0};
    struct record r = {0};
    timeline_emit(t, how, &text);
    buf_reserve(&text, 64);

    for (struct str rest = buf_str(&text), line; str_split(&rest, "\n", &line);)
        if (line.n && (record_parse(&r, line) || job_add(&run->job, &r)))
            break;

    record_free(&r);
    buf_free(&text);
}

bool summary_run_finish(struct summary_run *run, bool tables, struct buf *timeline, struct buf *out)
{
    bool found = false;
    job_finish(&run->job);
    vec_each (rank, &run->job.ranks) {
        found |= rank->work.n || rank->tasks.n || rank->marks.n;
        summary_write(&run->job, rank, tables, timeline, out);
    }
    return found;
}

struct verdict_run {
    struct verdict verdict;
    struct job collectives;
};

struct verdict_run *verdict_run_new(void)
{
    struct verdict_run *run = xcalloc(1, sizeof *run);
    run->collectives.wants = WAIT_WANTS;
    return run;
}

int verdict_run_take_record(struct verdict_run *run, struct record *r)
{
    return job_add(&run->collectives, r) ? -1 : verdict_add(&run->verdict, r);
}

bool is_only_for_verdict(const struct record *r)
{
    return record_is(r, "span") || record_is(r, "rank_activity") || record_is(r, "rank_kernel") ||
           record_is(r, "rank_collective");
}

bool verdict_run_finish(struct verdict_run *run, bool details, struct buf *tables, struct buf *out)
{
    job_finish(&run->collectives);
    if (tables)
        waits_write(&run->collectives, tables);
    return verdict_write(&run->verdict, details, out);
}
