/* From a rank's profile to its summary and its tables. */
#include "write/job_records.h"

#include "analysis/headroom.h"
#include "analysis/summarize.h"
#include "base/message.h"
#include "base/thread.h"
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

enum {
    GAPS_IN_TABLE = 50,
    /* A rank with fewer spans is done before a thread has paid for itself. */
    FEWEST_FOR_THREAD = 20000,
};

struct summary_run {
    struct job job;
    struct memory_use memory;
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

/* One rank, while its summary is made and written. */
struct summarizing {
    struct summary_run *run;
    struct rank *rank;
    struct summary_form form;
    struct buf *out;

    bool has_own_steps; /* from its work, and not from marks or records */
    struct device_time time;
    struct step_tables marks;
    struct efficiency efficiency;
};

static void put_device_tables(const struct summarizing *s)
{
    overlap_list rows = overlaps_of(s->rank, false, false);
    overlaps_write(s->rank, &rows, s->out);
    overlaps_free(&rows);

    struct launch_table launches = launches_of(s->rank, &s->time, (struct gap_limits){0, GAPS_IN_TABLE});
    launches_write(&s->run->job, s->rank, &launches, s->out);
    launch_table_free(&launches);
}

static void put_tables(const struct summarizing *s)
{
    const struct job *job = &s->run->job;
    if (s->has_own_steps && !s->rank->on_host)
        put_device_tables(s);

    put_kernel_stats(job, s->rank, s->out);
    bandwidth_write(job, s->rank, false, s->out);
    collectives_write(job, s->rank, false, s->form.packed, s->out);
    links_write(job, s->rank, false, s->out);
    tables_write(&s->marks, s->out);
}

static void put_timeline(const struct summarizing *s)
{
    struct excerpt excerpt = excerpt_of(s->rank, &stored_excerpt_limits);
    excerpt_write(&s->run->job, s->rank, &excerpt, s->form.packed, s->form.timeline);
    excerpt_free(&excerpt);
}

static bool same_choice(struct peak_choice a, struct peak_choice b)
{
    return a.path == b.path && a.tflops == b.tflops && a.gbps == b.gbps;
}

/* A process may summarize thousands of ranks, and reads the tables once. */
static const struct peak_table *chosen_peaks(void)
{
    static struct peak_table table;
    static bool is_loaded;
    if (is_loaded && same_choice(table.choice, peak_choice))
        return &table;

    peak_table_free(&table);
    if (peak_table_load(&table, peak_choice))
        warning(1, "%s; the peaks after that are not known", failure());
    is_loaded = true;
    return &table;
}

static void do_all_but_graph(void *summarizing)
{
    struct summarizing *s = summarizing;
    struct job *job = &s->run->job;

    summarize_sums(job, s->rank, &s->time);
    summary_write(job, s->rank, s->form.packed, s->out);
    if (s->form.tables)
        put_tables(s);
    if (s->form.timeline)
        put_timeline(s);

    if (!s->rank->on_host) {
        efficiency_add_rank(&s->efficiency, job, s->rank);
        efficiency_finish(&s->efficiency, &job->names,
                          peaks_of(chosen_peaks(), job_text(job, s->rank->origin.hardware).p));
    }
}

static void make_graph(void *summarizing)
{
    const struct summarizing *s = summarizing;
    summarize_graph(&s->run->job, s->rank);
}

static void put_rank(struct summary_run *run, struct rank *rank, struct summary_form form, struct buf *out)
{
    struct summarizing s = {run,
                            rank,
                            form,
                            out,
                            .has_own_steps = !rank->steps_given,
                            .time = device_time_of(rank),
                            .marks = tables_from_marks(rank->marks.v, rank->marks.n)};
    if (!rank->steps.n)
        summarize_marks(rank, &s.marks);
    summarize_names(&run->job, rank);

    both_at_once(do_all_but_graph, make_graph, &s, rank->work.n + rank->host.n >= FEWEST_FOR_THREAD);
    graph_write(&run->job, rank, out);
    rank_graph_free(&rank->summary.graph);

    if (!rank->on_host) {
        find_headroom(&s.efficiency, &run->job, rank);
        efficiency_write(&run->job, rank, &s.efficiency, !form.tables, out);
    }

    efficiency_free(&s.efficiency);
    tables_free(&s.marks);
    device_time_free(&s.time);
}

bool summary_run_finish(struct summary_run *run, struct summary_form form, struct buf *out)
{
    bool found = false;
    job_finish(&run->job);

    vec_each (rank, &run->job.ranks) {
        found |= rank->work.n || rank->tasks.n || rank->marks.n || rank->steps.n;
        put_rank(run, rank, form, out);
    }
    memory_write(&run->memory, form.tables ? WITH_LIVE | WITH_CURVE : 0, out);

    memory_free(&run->memory);
    job_free(&run->job);
    xfree(run);
    return found;
}
