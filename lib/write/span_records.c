#include "write/span_records.h"

#include <stdio.h>

#include "record/packer.h"

/* Of one counter: about one for each pixel of a chart. */
enum { MAX_SAMPLES = 900 };

HOT_INLINE void put_name_if(struct buf *out, const char *key, const struct job *job, uint32_t name)
{
    if (name)
        put_name(out, key, &job->names, name);
}

/* The fields in which the spans of one form differ, in the order of the record. */
enum { TS, DUR, STEP, LAUNCH, ISSUE, SEQ, VALUES };

/* The other fields. It is a key, so it has no padding. */
struct span_form {
    int64_t tid, group_size, size, peer;
    uint32_t name, lane, op, site, shapes;
    uint32_t family, group_name, group_ranks, group_id, collective;
    uint8_t kind, role, work_class, author, operation;
    uint8_t given; /* a bit for each of the values that is not NONE */
    uint16_t unused;
};

static void put_value(struct packer *p, const char *key, int64_t value)
{
    if (value != NONE)
        put_hole(p, key, value);
}

static void put_origin(struct buf *out, const struct job *job, const struct span_form *form)
{
    put_name_if(out, "op", job, form->op);
    put_name_if(out, "site", job, form->site);
    put_name_if(out, "shapes", job, form->shapes);
    if (form->work_class)
        put_text(out, "class", class_names[form->work_class]);
    if (form->author)
        put_text(out, "author", author_names[form->author]);
}

static void put_communication(struct buf *out, const struct job *job, const struct span_form *form)
{
    put_name_if(out, "family", job, form->family);
    put_name_if(out, "group_name", job, form->group_name);
    if (form->group_ranks)
        put_json(out, "group_ranks", job_text(job, form->group_ranks));
    put_int_if(out, "group_size", form->group_size);
    put_name_if(out, "group_id", job, form->group_id);

    put_name_if(out, "collective", job, form->collective);
    if (form->operation)
        put_text(out, "operation", operation_names[form->operation]);
    put_int_if(out, "size", form->size);
}

static void put_fields(struct packer *p, struct buf *out, const struct job *job, const struct span_form *form,
                       const int64_t values[VALUES])
{
    put_begin(out, "span", p->rank);
    put_text(out, "kind", kind_names[form->kind]);
    put_str(out, "name", job_text(job, form->name));
    put_value(p, "ts", values[TS]);
    put_value(p, "dur", values[DUR]);
    put_value(p, "step", values[STEP]);
    put_text(out, "role", role_names[form->role]);

    put_name_if(out, "lane", job, form->lane);
    put_int_if(out, "tid", form->tid);
    put_value(p, "launch", values[LAUNCH]);
    put_value(p, "issue", values[ISSUE]);
    put_origin(out, job, form);

    put_communication(out, job, form);
    put_value(p, "seq", values[SEQ]);
    put_int_if(out, "peer", form->peer);
    pack_end(p);
}

HOT_INLINE void put_span(struct packer *p, const struct job *job, struct span_form *form,
                         const int64_t values[VALUES])
{
    int64_t given[VALUES];
    size_t count = 0;
    for (size_t i = 0; i < VALUES; i++) {
        if (values[i] != NONE) {
            given[count++] = values[i];
            form->given |= 1U << i;
        }
    }

    struct buf *out = pack_begin(p, (struct str){(const char *)form, sizeof *form}, given, count);
    if (out)
        put_fields(p, out, job, form, values);
}

HOT_INLINE struct span_form form_of(uint8_t kind, uint32_t name, uint8_t role)
{
    return (struct span_form){NONE, NONE, NONE, NONE, name, .kind = kind, .role = role};
}

HOT_INLINE void add_communication(struct span_form *form, const struct span *comm)
{
    form->family = comm->family;
    form->group_name = comm->group_name;
    form->group_ranks = comm->group_ranks;
    form->group_size = comm->group_size;
    form->group_id = comm->group_id;
    form->collective = comm->collective;
    form->operation = comm->operation;
    form->size = comm->size;
    form->peer = comm->peer;
}

static void put_comm_span(struct packer *p, const struct job *job, const struct span *comm)
{
    struct span_form form = form_of(comm->kind, comm->name, comm->role);
    add_communication(&form, comm);
    put_span(p, job, &form, (const int64_t[]){comm->ts, comm->dur, comm->step, NONE, comm->issue, comm->seq});
}

void comm_spans_write(const struct job *job, const struct rank *rank, bool packed, struct buf *out)
{
    struct packer packer = {out, "span", rank->rank, packed};

    started_each (work, rank)
        if (work->kind == KIND_COMM)
            put_comm_span(&packer, job, work);

    vec_each (comm, &rank->host_comm)
        if (rank->has_device && meets_beside_device(comm) && window_holds(rank, comm->ts))
            put_comm_span(&packer, job, comm);
    pack_flush(&packer);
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

static void put_work(struct packer *p, const struct job *job, const struct span *work)
{
    struct span_form form = form_of(work->kind, work->name, work->role);
    form.lane = work->lane ? work->lane : work->tid;
    form.op = work->op;
    form.site = work->site;
    form.shapes = work->shapes;
    form.work_class = work->work_class;

    int64_t values[VALUES] = {work->ts, work->dur, work->step, work->launch, work->issue, NONE};
    if (work->kind == KIND_COMM) {
        add_communication(&form, work);
        values[SEQ] = work->seq;
    }
    put_span(p, job, &form, values);
}

static void put_host_span(struct packer *p, const struct job *job, const struct rank *rank,
                          const struct host_span *host)
{
    struct span_form form = form_of(host->kind, host->name, host->role);
    form.lane = rank->threads.v[host->thread];
    form.tid = host->thread;
    form.shapes = host->shapes;
    form.work_class = host->work_class;
    form.author = host->author;
    put_span(p, job, &form, (const int64_t[]){host->ts, host->dur, host->step, NONE, NONE, NONE});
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
static void put_spans(struct packer *p, const struct job *job, const struct rank *rank,
                      const struct excerpt *excerpt, bool of_outline)
{
    vec_each (work, &excerpt->work)
        if (is_work_in_outline(excerpt, work) == of_outline)
            put_work(p, job, work);
    vec_each (span, &excerpt->host)
        if (is_host_span_in_outline(excerpt, span) == of_outline)
            put_host_span(p, job, rank, span);
    pack_flush(p);
}

/* The outline comes first, so that a reader can stop at the first `excerpt` record after a span. */
void excerpt_write(const struct job *job, const struct rank *rank, const struct excerpt *excerpt, bool packed,
                   struct buf *out)
{
    struct packer packer = {out, "span", rank->rank, packed};

    vec_each (step, &excerpt->outline.steps)
        put_step(out, rank, step);
    if (excerpt->outline.steps.n)
        put_spans(&packer, job, rank, excerpt, true);

    vec_each (step, &excerpt->steps)
        put_step(out, rank, step);
    put_spans(&packer, job, rank, excerpt, !excerpt->outline.steps.n);
    vec_each (task, &excerpt->tasks)
        put_task(out, job, rank, task);
    put_counters(out, rank);
}
