#include "write/span_records.h"

#include <stdio.h>

#include "record/put.h"

/* Of one counter: about one for each pixel of a chart. */
enum { MAX_SAMPLES = 900 };

HOT_INLINE void put_name_if(struct buf *out, const char *key, const struct job *job, uint32_t name)
{
    if (name)
        put_name(out, key, &job->names, name);
}

static void begin_span(struct buf *out, const struct job *job, const struct rank *rank,
                       const struct span *span)
{
    put_begin(out, "span", rank->rank);
    put_text(out, "kind", kind_names[span->kind]);
    put_str(out, "name", job_text(job, span->name));
    put_int(out, "ts", span->ts);
    put_int(out, "dur", span->dur);
    put_int_if(out, "step", span->step);
    put_text(out, "role", role_names[span->role]);
}

static void put_communication(struct buf *out, const struct job *job, const struct span *span)
{
    put_name_if(out, "family", job, span->family);
    put_name_if(out, "group_name", job, span->group_name);
    if (span->group_ranks)
        put_json(out, "group_ranks", job_text(job, span->group_ranks));
    put_int_if(out, "group_size", span->group_size);
    put_name_if(out, "group_id", job, span->group_id);

    put_name_if(out, "collective", job, span->collective);
    if (span->operation)
        put_text(out, "operation", operation_names[span->operation]);
    put_int_if(out, "size", span->size);
    put_int_if(out, "seq", span->seq);
    put_int_if(out, "peer", span->peer);
}

static void put_comm_span(struct buf *out, const struct job *job, const struct rank *rank,
                          const struct span *comm)
{
    begin_span(out, job, rank, comm);
    put_int_if(out, "issue", comm->issue);
    put_communication(out, job, comm);
    put_end(out);
}

void comm_spans_write(const struct job *job, const struct rank *rank, struct buf *out)
{
    started_each (work, rank)
        if (work->kind == KIND_COMM)
            put_comm_span(out, job, rank, work);

    vec_each (comm, &rank->host_comm)
        if (rank->has_device && meets_beside_device(comm) && window_holds(rank, comm->ts))
            put_comm_span(out, job, rank, comm);
}

static void put_percentages(struct buf *out, const char *key, const uint8_t percentages[EXCERPT_SLICES])
{
    put_key(out, key);
    for (size_t i = 0; i < EXCERPT_SLICES; i++) {
        buf_char(out, i ? ',' : '[');
        buf_int(out, percentages[i]);
    }
    buf_char(out, ']');
}

static void put_step(struct buf *out, const struct rank *rank, const struct excerpt_step *step)
{
    put_begin(out, "excerpt", rank->rank);
    put_int(out, "step", step->number);
    put_int(out, "ts", step->time.start);
    put_int(out, "dur", step->time.end - step->time.start);
    put_int(out, "left_out", step->left_out);
    put_int(out, "longest_left_out", step->longest_left_out);
    if (step->lacks_kernels) {
        put_percentages(out, "computing", step->computing);
        put_percentages(out, "busy", step->busy);
    }
    put_end(out);
}

static void put_work(struct buf *out, const struct job *job, const struct rank *rank, const struct span *work)
{
    begin_span(out, job, rank, work);
    put_name(out, "lane", &job->names, work->lane ? work->lane : work->tid);
    put_int_if(out, "launch", work->launch);
    put_int_if(out, "issue", work->issue);
    put_name_if(out, "op", job, work->op);
    put_name_if(out, "site", job, work->site);
    put_name_if(out, "shapes", job, work->shapes);
    if (work->work_class)
        put_text(out, "class", class_names[work->work_class]);
    if (work->kind == KIND_COMM)
        put_communication(out, job, work);
    put_end(out);
}

static void put_host_span(struct buf *out, const struct job *job, const struct rank *rank,
                          const struct host_span *host)
{
    struct span span = {.ts = host->ts,
                        .dur = host->dur,
                        .step = host->step,
                        .name = host->name,
                        .kind = host->kind,
                        .role = host->role};

    begin_span(out, job, rank, &span);
    put_name(out, "lane", &job->names, rank->threads.v[host->thread]);
    put_int(out, "tid", host->thread);
    put_name_if(out, "shapes", job, host->shapes);
    if (host->work_class)
        put_text(out, "class", class_names[host->work_class]);
    if (host->author)
        put_text(out, "author", author_names[host->author]);
    put_end(out);
}

static void put_task_name(struct buf *out, const struct job *job, const struct task *task)
{
    char *name;
    if (task->role == TASK_WAIT && task->global_dst != NONE)
        name = xprintf("wait for rank %lld", (long long)task->global_dst);
    else if (task->role == TASK_WAIT && task->dst != NONE)
        name = xprintf("wait for member %lld", (long long)task->dst);
    else if (task->role == TASK_WAIT)
        name = xstrdup("wait");
    else if (task->role == TASK_OTHER)
        name = xstrdup("other sub-task");
    else
        name = xprintf("transfer, %.*s", STR_ARG(job_text(job, task->transport)));

    put_text(out, "name", name);
    xfree(name);
}

/* The model keeps what a sub-task does, but not its name, so it becomes a span that says the former. */
static void put_task(struct buf *out, const struct job *job, const struct rank *rank, const struct task *task)
{
    char lane[sizeof "plane " + NUMBER_SIZE];
    snprintf(lane, sizeof lane, "plane %lld", (long long)MAX(task->plane, 0));

    put_begin(out, "span", rank->rank);
    put_text(out, "kind", kind_names[KIND_OTHER]);
    put_task_name(out, job, task);
    put_int(out, "ts", task->ts);
    put_int(out, "dur", task->dur);
    put_text(out, "role", role_names[task->role == TASK_WAIT ? ROLE_WAIT : ROLE_TRANSFER]);
    put_text(out, "tid", lane);
    put_end(out);
}

/* Thins the samples, and frees them. */
static void put_counter(struct buf *out, const struct rank *rank, const char *name, int64_t device,
                        sample_list *samples)
{
    thin_samples(samples, MAX_SAMPLES);

    vec_each (sample, samples) {
        put_begin(out, "counter", rank->rank);
        put_text(out, "name", name);
        put_int(out, "ts", sample->ts);
        put_real(out, "value", sample->value);
        put_int_if(out, "device", device);
        put_end(out);
    }
    vec_free(samples);
}

static void put_counters(struct buf *out, const struct rank *rank)
{
    sample_list clock = {0};
    vec_each (sample, &rank->clock)
        vec_push(&clock, (struct sample){sample->ts, sample->mhz});
    put_counter(out, rank, "core frequency", NONE, &clock);
}

/* With no outline, all spans count as being in it. */
static void put_spans(struct buf *out, const struct job *job, const struct rank *rank,
                      const struct excerpt *excerpt, bool of_outline)
{
    vec_each (work, &excerpt->work)
        if (is_work_in_outline(excerpt, work) == of_outline)
            put_work(out, job, rank, work);
    vec_each (span, &excerpt->host)
        if (is_host_span_in_outline(excerpt, span) == of_outline)
            put_host_span(out, job, rank, span);
}

/* The outline comes first, so that a reader can stop at the first `excerpt` record after a span. */
void excerpt_write(const struct job *job, const struct rank *rank, const struct excerpt *excerpt,
                   struct buf *out)
{
    vec_each (step, &excerpt->outline.steps)
        put_step(out, rank, step);
    if (excerpt->outline.steps.n)
        put_spans(out, job, rank, excerpt, true);

    vec_each (step, &excerpt->steps)
        put_step(out, rank, step);
    put_spans(out, job, rank, excerpt, !excerpt->outline.steps.n);
    vec_each (task, &excerpt->tasks)
        put_task(out, job, rank, task);
    put_counters(out, rank);
}
