/* From a rank's profile to its summary and its tables. */
#include "job/summarize.h"

#include <tracepipe/points.h>

#include "advice/advice.h"
#include "analysis/headroom.h"
#include "analysis/serving.h"
#include "analysis/step_rates.h"
#include "analysis/summarize.h"
#include "base/message.h"
#include "base/thread.h"
#include "load/from_records.h"
#include "load/from_timeline.h"
#include "model/build_graph.h"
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
    MIN_FOR_THREAD = 5000,
};

struct summary_run {
    struct job job;
    struct translator translator;
    struct memory_use memory;
};

struct summary_run *summary_run_new(void)
{
    struct summary_run *run = xcalloc(1, sizeof *run);
    run->job.wants = SUMMARY_WANTS;
    run->job.streams = true;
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
    job_add_timeline(&run->job, &run->translator, t, how);
    memory_take_timeline(&run->memory, t, how);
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

/* One rank, while its summary is made and written. */
struct summarizing {
    struct job *job;
    struct rank *rank;
    struct summary_form form;
    struct buf *out;
    bool has_own_steps;     /* from its work, and not from marks or records */
    bool has_device_tables; /* those of trace-overlap and trace-launch */
    bool failed;            /* a temporary file did */

    int64_t spare_memory;
    struct step_tables marks;
    struct kernel_table kernels;

    /* These take each window. */
    struct window_pass pass;
    struct graph_builder *graph;
    struct device_time time;
    struct step_split split;
    struct launch_check launch_check;
    struct activity_graph activities;
    struct frame_sums frames;
    struct sync_count syncs;
    struct comm_sums communication;
    overlap_list overlaps;
    struct launch_table launches;
    struct efficiency efficiency;
    struct step_rates rates;
    struct advisor advisor;
    struct rank head;
    struct cutting *excerpt; /* or NULL */
};

static void prepare_next(void *summarizing)
{
    struct summarizing *s = summarizing;
    window_work_ahead(&s->pass);
}

static void add_graph(void *summarizing)
{
    const struct summarizing *s = summarizing;
    short_graph_add(s->graph);
}

static void add_frames(void *summarizing)
{
    struct summarizing *s = summarizing;
    if (s->has_own_steps)
        frame_sums_add(&s->frames, s->job, s->rank);
}

static void add_idle_time(void *summarizing)
{
    struct summarizing *s = summarizing;
    if (s->has_own_steps)
        step_split_add(&s->split, s->rank, &s->time);
}

static void add_excerpt(void *summarizing)
{
    const struct summarizing *s = summarizing;
    if (s->excerpt)
        excerpt_add(s->excerpt, &s->time);
}

static void add_calls(void *summarizing)
{
    struct summarizing *s = summarizing;
    if (!s->has_own_steps)
        return;

    launch_check_add(&s->launch_check, s->job, s->rank);
    activities_add(&s->activities, s->rank);
    sync_count_add(&s->syncs, s->job, s->rank);
}

static void add_tables(void *summarizing)
{
    struct summarizing *s = summarizing;
    comm_sums_add(&s->communication, s->rank, &s->time);
    if (s->has_device_tables) {
        overlaps_add(&s->overlaps, s->rank, false, false);
        launches_add(&s->launches, s->rank, &s->time);
    }
}

static void add_advice(void *summarizing)
{
    struct summarizing *s = summarizing;
    if (s->rank->on_host)
        return;

    step_rates_add(&s->rates, &s->efficiency, s->rank);
    advisor_add(&s->advisor, s->job, s->rank);
    if (s->form.tables)
        headroom_keep(&s->head, s->rank);
}

static void add_window(struct summarizing *s)
{
    /* These run side by side. No two write the same figure of a step, and none may add to the job's names. */
    static thread_task *const tasks[] = {prepare_next, add_graph, add_frames, add_idle_time,
                                         add_excerpt,  add_calls, add_tables, add_advice};
    struct rank *rank = s->rank;

    device_time_advance(&s->time, rank);
    if (!rank->on_host)
        efficiency_add(&s->efficiency, s->job, rank);
    all_at_once(tasks, COUNT_OF(tasks), s, rank->work.n + rank->host.n >= MIN_FOR_THREAD);
}

static void model_rank(struct summarizing *s)
{
    TP_TASK_SCOPE(SummarizeRank);
    struct rank *rank = s->rank;

    s->failed |= sum_kernels(&s->kernels, s->job, rank, s->form.tables) < 0;
    keep_main_kernels(&s->kernels, s->job, rank);
    s->graph = short_graph_begin(s->job, rank);
    if (s->form.timeline)
        s->excerpt = excerpt_begin(rank, &stored_excerpt_limits);

    for (s->pass = (struct window_pass){s->job, rank, NEED_ALL}; window_next(&s->pass);)
        add_window(s);

    rank->summary.graph = short_graph_finish(s->graph);
    device_time_free(&s->time);
    comm_sums_finish(&s->communication, rank);
    if (s->has_own_steps) {
        step_split_finish(&s->split, rank);
        launch_check_free(&s->launch_check);
        activities_finish(&s->activities, rank, &s->kernels);
        frame_sums_finish(&s->frames, rank);
        sync_count_finish(&s->syncs, rank);
    }
}

/* As trace-stats --kind compute,comm would, but with the numbered names of a collective taken together. */
static void put_kernel_stats(const struct summarizing *s, struct buf *out)
{
    int64_t whole = 0;
    vec_each (stat, &s->kernels.stats)
        whole += stat->total;

    vec_each (stat, &s->kernels.stats) {
        struct duration_stats durations = durations_of_stat(&s->kernels, stat);
        put_begin(out, "stat", s->rank->rank);
        put_text(out, "kind", kind_names[stat->kind]);
        put_str(out, "name", job_text(s->job, stat->name));
        put_durations(out, &durations, stat->total, whole);
        put_end(out);
    }
}

static void put_tables(struct summarizing *s, struct buf *out)
{
    overlaps_finish(&s->overlaps, s->rank);
    overlaps_write(s->rank, &s->overlaps, out);
    overlaps_free(&s->overlaps);

    s->failed |= launches_finish(&s->launches, s->rank) < 0;
    launches_write(s->job, s->rank, &s->launches, out);
    launch_table_free(&s->launches);

    put_kernel_stats(s, out);
    tables_write(&s->marks, out);
}

/* The records that there are for each communication operation. */
static void put_operations(const struct summarizing *s, struct buf *out)
{
    struct job *job = s->job;
    struct rank *rank = s->rank;
    if (!rank->comm_ops.n && !rank->operators.n)
        return;

    for (struct window_pass pass = {job, rank, NEED_TASKS}; window_next(&pass);) {
        wait_list waits = own_waits(rank);
        comm_waits_write(job, &waits, out);
        vec_free(&waits);
        comm_spans_write(job, rank, out);

        if (s->form.tables) {
            bandwidth_write(job, rank, false, out);
            collectives_write(job, rank, NULL, out);
            links_write(job, rank, false, out);
        }
    }
}

static void put_timeline(void *summarizing)
{
    const struct summarizing *s = summarizing;
    if (!s->excerpt)
        return;

    struct excerpt excerpt = excerpt_finish(s->excerpt);
    excerpt_write(s->job, s->rank, &excerpt, s->form.timeline);
    excerpt_free(&excerpt);
}

static void advise(struct summarizing *s)
{
    struct peaks peaks = peaks_of(chosen_peaks(), job_text(s->job, s->rank->origin.hardware).p);

    efficiency_finish(&s->efficiency, s->job, s->rank, &s->kernels, peaks);
    step_rates_finish(&s->rates, &s->efficiency, s->rank);
    advisor_finish(&s->advisor,
                   &(struct advice_input){s->job, s->rank, &s->kernels, &s->efficiency, &s->advisor.sequence,
                                          s->spare_memory, is_serving_rank(s->rank)},
                   &s->rank->summary);
}

/* All but the timeline, which is written meanwhile. So this may not add to the job's names. */
static void put_summary(void *summarizing)
{
    struct summarizing *s = summarizing;
    summary_write(s->job, s->rank, s->out);
    if (s->form.tables)
        put_tables(s, s->out);

    put_operations(s, s->form.bulk);
    graph_write(s->job, s->rank, s->form.bulk);
    rank_summary_free(&s->rank->summary);
    s->failed |= rank_unload(s->job, s->rank) < 0;

    if (s->form.tables && !s->rank->on_host) {
        find_headroom(&s->efficiency, s->job, s->rank, &s->head);
        efficiency_write(s->job, s->rank, &s->efficiency, s->out);
    }
}

/* Returns -1 if a temporary file failed. */
static int put_rank(struct summary_run *run, struct rank *rank, struct summary_form form, struct buf *out)
{
    struct job *job = &run->job;
    struct summarizing s = {job, rank, form, out, .launches = {.limits = {0, GAPS_IN_TABLE}}};
    rank_load(job, rank);
    s.spare_memory = memory_to_spare(&run->memory, rank->rank);
    s.has_device_tables = form.tables && !rank->steps_given && !rank->on_host;
    s.has_own_steps = rank->steps.n && !rank->steps_given;
    s.marks = tables_from_marks(rank->marks.v, rank->marks.n);
    if (!rank->steps.n)
        summarize_marks(rank, &s.marks);

    model_rank(&s);
    if (!rank->on_host)
        advise(&s);
    both_at_once(put_summary, put_timeline, &s, s.excerpt && rank->size >= MIN_FOR_THREAD);

    efficiency_free(&s.efficiency);
    kernel_table_free(&s.kernels);
    tables_free(&s.marks);
    return s.failed ? -1 : 0;
}

int summary_run_finish(struct summary_run *run, struct summary_form form, struct buf *out)
{
    int status = 0;
    bool found = false;
    if (!form.bulk)
        form.bulk = out;

    translator_free(&run->translator);
    job_finish(&run->job);
    for (size_t i = 0; !status && i < run->job.ranks.n; i++) {
        struct rank *rank = &run->job.ranks.v[i];
        status = put_rank(run, rank, form, out);
        found |= rank->has.kernels || rank->operators.n || rank->marks.n || rank->steps.n;
    }
    memory_write(&run->memory, form.tables ? WITH_LIVE | WITH_CURVE : 0, out);

    memory_free(&run->memory);
    job_free(&run->job);
    xfree(run);
    return status ? status : found;
}
