/* From a rank's profile to its summary and its tables. */
#include "write/job_records.h"

#include "analysis/headroom.h"
#include "analysis/summarize.h"
#include "base/message.h"
#include "model/from_records.h"
#include "model/from_timeline.h"
#include "write/comm_records.h"
#include "write/efficiency_records.h"
#include "write/memory_records.h"
#include "write/span_records.h"
#include "write/stat_records.h"
#include "write/step_records.h"
#include "write/summary_records.h"
#include "write/timeline_records.h"

enum { GAPS_IN_TABLE = 50 };

struct summary_run {
    struct job job;
    struct memory_use memory;
    struct peak_table peaks;
};

struct summary_run *summary_run_new(void)
{
    struct summary_run *run = xcalloc(1, sizeof *run);
    run->job.wants = SUMMARY_WANTS;
    return run;
}

int summary_run_take_record(struct summary_run *run, struct record *r)
{
    if (memory_take_record(&run->memory, r))
        return -1;
    return job_add_record(&run->job, r);
}

void summary_run_take_timeline(struct summary_run *run, const struct timeline *t, const struct emitting *how)
{
    job_add_timeline(&run->job, t, how);
    memory_take_timeline(&run->memory, t, how);
}

struct like_work {
    const struct span *first;
    double_vec durations;
};

/* As trace-stats --kind compute,comm would, but with the numbered names of a collective taken together. */
static void put_kernel_stats(const struct job *job, const struct rank *rank, struct buf *out)
{
    MAP(struct like_work) sets = {0};
    int64_t whole = 0;
    vec_each (work, &rank->work) {
        if (!is_busy(work))
            continue;
        struct like_work *set = map_at(&sets, KEY(work->kind, lasting_name(work)));
        set->first = set->first ? set->first : work;
        vec_push(&set->durations, (double)work->dur);
        whole += work->dur;
    }

    vec_each (set, &sets) {
        struct duration_stats durations = duration_stats_of(&set->durations);
        put_begin(out, "stat", rank->rank);
        put_text(out, "kind", kind_names[set->first->kind]);
        put_str(out, "name", job_text(job, lasting_name(set->first)));
        put_durations(out, &durations, durations.total, whole);
        put_end(out);
        vec_free(&set->durations);
    }
    map_free(&sets);
}

static void put_device_tables(const struct job *job, const struct rank *rank, const struct device_time *time,
                              struct buf *out)
{
    overlap_list rows = overlaps_of(rank, false);
    overlaps_write(rank, &rows, out);
    overlaps_free(&rows);

    struct launch_table launches = launches_of(rank, time, (struct gap_limits){0, GAPS_IN_TABLE});
    launches_write(job, rank, &launches, out);
    launch_table_free(&launches);
}

static void put_efficiency(struct summary_run *run, const struct rank *rank, bool tables, struct buf *out)
{
    struct job *job = &run->job;
    struct efficiency efficiency = {0};
    if (rank->on_host)
        return;

    efficiency_add_rank(&efficiency, job, rank);
    efficiency_finish(&efficiency, &job->names,
                      peaks_of(&run->peaks, job_text(job, rank->origin.hardware).p));
    find_headroom(&efficiency, job, rank);
    efficiency_write(job, rank, &efficiency, !tables, out);
    efficiency_free(&efficiency);
}

static void put_rank(struct job *job, struct rank *rank, struct summary_form form, struct buf *out)
{
    bool has_timeline = !rank->steps_given;
    struct device_time time = device_time_of(rank);
    struct step_tables marks = tables_from_marks(rank->marks.v, rank->marks.n);
    summarize_rank(job, rank, &time, &marks);
    summary_write(job, rank, form.packed, out);

    if (form.tables) {
        if (has_timeline && !rank->on_host)
            put_device_tables(job, rank, &time, out);
        put_kernel_stats(job, rank, out);
        bandwidth_write(job, rank, false, out);
        collectives_write(job, rank, false, form.packed, out);
        links_write(job, rank, false, out);
        tables_write(&marks, out);
    }

    if (form.timeline) {
        struct excerpt excerpt = excerpt_of(rank, &stored_excerpt_limits);
        excerpt_write(job, rank, &excerpt, form.packed, form.timeline);
        excerpt_free(&excerpt);
    }

    tables_free(&marks);
    device_time_free(&time);
}

bool summary_run_finish(struct summary_run *run, struct summary_form form, struct buf *out)
{
    bool found = false;
    job_finish(&run->job);
    if (peak_table_load(&run->peaks, peak_choice))
        warning(1, "%s; the peaks after that are not known", failure());

    vec_each (rank, &run->job.ranks) {
        found |= rank->work.n || rank->tasks.n || rank->marks.n || rank->steps.n;
        put_rank(&run->job, rank, form, out);
        put_efficiency(run, rank, form.tables, out);
    }
    memory_write(&run->memory, form.tables ? WITH_LIVE | WITH_CURVE : 0, out);

    memory_free(&run->memory);
    peak_table_free(&run->peaks);
    job_free(&run->job);
    xfree(run);
    return found;
}
