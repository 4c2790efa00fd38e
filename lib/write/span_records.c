#include "write/span_records.h"

#include <stdio.h>

#include "record/pack.h"

/* Of one counter: about one for each pixel of a chart. */
enum { MOST_SAMPLES = 900 };

static void put_name_if(struct buf *out, const char *key, const struct job *job, uint32_t name)
{
    if (name)
        put_name(out, key, &job->names, name);
}

/* These two make a field that differs from span to span, and that is left out when it is NONE. */

static void pack_hole_if(struct packer *p, const char *key, int64_t value)
{
    if (value != NONE)
        pack_hole(p, key);
}

static void pack_int_if(struct packer *p, int64_t value)
{
    if (value != NONE)
        pack_int(p, value);
}

static void begin_form(struct packer *p, const struct job *job, const struct span *span)
{
    struct buf *form = &p->forms;
    put_text(form, "kind", kind_names[span->kind]);
    put_str(form, "name", job_text(job, span->name));
    pack_hole(p, "ts");
    pack_hole(p, "dur");
    pack_hole_if(p, "step", span->step);
    put_text(form, "role", role_names[span->role]);
}

static void pack_times(struct packer *p, const struct span *span)
{
    pack_int(p, span->ts);
    pack_int(p, span->dur);
    pack_int_if(p, span->step);
}

static void put_communication(struct packer *p, const struct job *job, const struct span *span)
{
    struct buf *form = &p->forms;
    put_name_if(form, "family", job, span->family);
    put_name_if(form, "group_name", job, span->group_name);
    if (span->group_ranks)
        put_json(form, "group_ranks", job_text(job, span->group_ranks));
    put_int_if(form, "group_size", span->group_size);
    put_name_if(form, "group_id", job, span->group_id);
    put_name_if(form, "collective", job, span->collective);
    if (span->operation)
        put_text(form, "operation", operation_names[span->operation]);
    put_int_if(form, "size", span->size);
    pack_hole_if(p, "seq", span->seq);
    put_int_if(form, "peer", span->peer);
}

/* What put_communication writes into the form, for a key. */
#define COMMUNICATION_OF(span) \
    (span)->family, (span)->group_name, (span)->group_ranks, (span)->group_size, (span)->group_id, \
        (span)->collective, (span)->operation, (span)->size, (span)->seq == NONE, (span)->peer

static void pack_comm_span(struct packer *p, const struct job *job, const struct span *work)
{
    if (pack_row(p, KEY(work->name, work->role, work->step == NONE, work->issue == NONE,
                        COMMUNICATION_OF(work)))) {
        begin_form(p, job, work);
        pack_hole_if(p, "issue", work->issue);
        put_communication(p, job, work);
    }

    pack_times(p, work);
    pack_int_if(p, work->issue);
    pack_int_if(p, work->seq);
}

void comm_spans_write(const struct job *job, const struct rank *rank, bool packed, struct buf *out)
{
    struct packer p = {out, "span", rank->rank, packed};
    vec_each (work, &rank->work)
        if (work->kind == KIND_COMM)
            pack_comm_span(&p, job, work);
    pack_finish(&p);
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

static void pack_work(struct packer *p, const struct job *job, const struct span *work)
{
    uint32_t lane = work->lane ? work->lane : work->tid;
    struct buf *form = pack_row(p, KEY(work->kind, work->name, work->role, lane, work->op, work->site,
                                       work->shapes, work->step == NONE, work->launch == NONE,
                                       work->issue == NONE, COMMUNICATION_OF(work)));
    if (form) {
        begin_form(p, job, work);
        put_name(form, "lane", &job->names, lane);
        pack_hole_if(p, "launch", work->launch);
        pack_hole_if(p, "issue", work->issue);
        put_name_if(form, "op", job, work->op);
        put_name_if(form, "site", job, work->site);
        put_name_if(form, "shapes", job, work->shapes);
        if (work->kind == KIND_COMM)
            put_communication(p, job, work);
    }

    pack_times(p, work);
    pack_int_if(p, work->launch);
    pack_int_if(p, work->issue);
    if (work->kind == KIND_COMM)
        pack_int_if(p, work->seq);
}

static void pack_host_span(struct packer *p, const struct job *job, const struct rank *rank,
                           const struct host_span *host)
{
    struct span span = {.ts = host->ts,
                        .dur = host->dur,
                        .step = host->step,
                        .name = host->name,
                        .kind = host->kind,
                        .role = host->role};

    struct buf *form = pack_row(p, KEY(host->kind, host->name, host->role, host->thread, host->shapes,
                                       host->author, host->step == NONE));
    if (form) {
        begin_form(p, job, &span);
        put_name(form, "lane", &job->names, rank->threads.v[host->thread]);
        put_int(form, "tid", host->thread);
        put_name_if(form, "shapes", job, host->shapes);
        if (host->author)
            put_text(form, "author", author_names[host->author]);
    }
    pack_times(p, &span);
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
static void pack_task(struct packer *p, const struct job *job, const struct task *task)
{
    struct buf *form =
        pack_row(p, KEY(task->role, task->global_dst, task->dst, task->transport, task->plane));
    if (form) {
        char lane[sizeof "plane " + NUMBER_SIZE];
        snprintf(lane, sizeof lane, "plane %lld", (long long)MOST(task->plane, 0));

        put_text(form, "kind", kind_names[KIND_OTHER]);
        put_task_name(form, job, task);
        pack_hole(p, "ts");
        pack_hole(p, "dur");
        put_text(form, "role", role_names[task->role == TASK_WAIT ? ROLE_WAIT : ROLE_TRANSFER]);
        put_text(form, "tid", lane);
    }

    pack_int(p, task->ts);
    pack_int(p, task->dur);
}

/* Thins the samples, and frees them. */
static void put_counter(struct buf *out, const struct rank *rank, const char *name, int64_t device,
                        sample_list *samples)
{
    thin_samples(samples, MOST_SAMPLES);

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

void excerpt_write(const struct job *job, const struct rank *rank, const struct excerpt *excerpt, bool packed,
                   struct buf *out)
{
    vec_each (step, &excerpt->steps)
        put_step(out, rank, step);

    /* The keys of the three sorts differ in their length, so they cannot be taken for each other. */
    struct packer p = {out, "span", rank->rank, packed};
    vec_each (work, &excerpt->work)
        pack_work(&p, job, *work);
    vec_each (span, &excerpt->host)
        pack_host_span(&p, job, rank, *span);
    vec_each (task, &excerpt->tasks)
        pack_task(&p, job, *task);
    pack_finish(&p);

    put_counters(out, rank);
}
