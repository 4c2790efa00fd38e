#include "analysis/summary.h"

#include <tracepipe/points.h>

#include "analysis/bandwidth.h"
#include "analysis/launch.h"
#include "analysis/overlap.h"
#include "analysis/wait.h"
#include "write/stat_records.h"
#include "write/step_records.h"

enum { GAPS_IN_TABLE = 50 };

/* Without sub-tasks, waits come from matching ranks, so comm-wait needs these spans from every summary. */
static void put_collectives(const struct job *job, const struct rank *rank, struct buf *out)
{
    vec_each (work, &rank->work) {
        if (work->kind != KIND_COMM)
            continue;
        put_begin(out, "span", rank->rank);
        put_text(out, "kind", kind_names[KIND_COMM]);
        put_str(out, "name", job_text(job, work->name));
        put_int(out, "ts", work->ts);
        put_int(out, "dur", work->dur);
        put_int_if(out, "step", work->step);
        put_group(out, job, work);
        put_end(out);
    }
}

/* As trace-stats --kind compute,comm would, but with an Ascend collective's numbered names taken together. */
static void put_kernel_stats(const struct job *job, const struct rank *rank, struct buf *out)
{
    MAP(double_vec) kernels = {0};
    int64_t whole = 0;
    vec_each (work, &rank->work) {
        if (!is_busy(work))
            continue;
        double_vec *kernel = map_at(&kernels, KEY(work->kind, lasting_name(job, work)));
        vec_push(kernel, (double)work->dur);
        whole += work->dur;
    }
    vec_each (kernel, &kernels) {
        put_begin(out, "stat", rank->rank);
        put_text(out, "kind", kind_names[map_ints(&kernels, kernel)[0]]);
        put_str(out, "name", job_text(job, (uint32_t)map_ints(&kernels, kernel)[1]));
        struct duration_stats durations = duration_stats_of(kernel);
        put_durations(out, &durations, durations.total, whole);
        put_end(out);
        vec_free(kernel);
    }
    map_free(&kernels);
}

static void write_tables(const struct summarizer *s, const struct step_tables *steps)
{
    overlap_write(s->job, s->rank, (struct overlap_options){0}, s->out);
    launch_write(s->job, s->rank, &s->host, (struct gap_limits){0, GAPS_IN_TABLE}, s->out);
    put_kernel_stats(s->job, s->rank, s->out);
    bandwidth_write(s->job, s->rank, false, s->out);
    collectives_write(s->job, s->rank, false, s->out);
    links_write(s->job, s->rank, false, s->out);
    tables_write(steps, s->out);
    if (!s->rank->tasks.n)
        put_collectives(s->job, s->rank, s->out);
}

void summary_write(const struct job *job, const struct rank *rank, bool tables, struct buf *timeline,
                   struct buf *out)
{
    TP_TASK_SCOPE(SummarizeRank);
    struct summarizer s = {job, rank, device_time_of(rank), host_of(job, rank), out};
    struct step_tables steps = tables_from_marks(rank->marks.v, rank->marks.n);
    if (s.time.windows.n)
        summarize_steps(&s);
    else
        summarize_marks(&s, &steps);
    summarize_work(&s);
    summarize_follows(&s);
    waits_write_own(job, rank, out);
    if (tables)
        write_tables(&s, &steps);
    if (timeline)
        summarize_timeline(&s, timeline);
    tables_free(&steps);
    device_time_free(&s.time);
    host_free(&s.host);
}
