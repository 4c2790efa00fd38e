#include "load/from_timeline.h"

#include "model/spools.h"
#include "read/meaning.h"
#include "timeline/resolve.h"

enum counter_use { COUNTER_NOT_ASKED, COUNTER_UNUSED, COUNTER_CORE_CLOCK };

static uint32_t add_unescaped(struct translator *tr, struct str escaped)
{
    tr->scratch.n = 0;
    json_unescape(&tr->scratch, escaped);
    return name_add(&tr->job->names, buf_str(&tr->scratch));
}

HOT_INLINE void translate_text(struct translator *tr, uint32_t *name)
{
    if (unlikely(!tr->texts[*name] && *name))
        tr->texts[*name] = add_unescaped(tr, timeline_text(tr->t, *name));
    *name = tr->texts[*name];
}

/* A whole JSON value: a list stays as it is, and a string becomes its text. */
static uint32_t add_value(struct translator *tr, struct str value)
{
    if (str_starts(value, "\""))
        return add_unescaped(tr, (struct str){value.p + 1, value.n - 2});
    return name_add(&tr->job->names, value);
}

HOT_INLINE void translate_value(struct translator *tr, uint32_t *name)
{
    if (unlikely(!tr->values[*name] && *name))
        tr->values[*name] = add_value(tr, timeline_text(tr->t, *name));
    *name = tr->values[*name];
}

static void add_any_span(struct translator *tr, const struct event *event)
{
    struct span span;
    timeline_span(tr->t, event, tr->how, &span);

    uint32_t *const texts[] = {&span.name,       &span.family,     &span.pid,        &span.tid,
                               &span.lane,       &span.category,   &span.op,         &span.site,
                               &span.core,       &span.collective, &span.group_name, &span.group_id,
                               &span.awaits_tid, &span.annotation, &span.module};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        translate_text(tr, texts[i]);
    translate_value(tr, &span.shapes);
    translate_value(tr, &span.operands);
    translate_value(tr, &span.pipes);
    translate_value(tr, &span.group_ranks);

    span_complete(&tr->job->span_rules, &tr->job->names, &span);
    job_add_span(tr->job, tr->rank, &span);
    if (!kind_on_device(event->kind))
        tr->threads[event->lane] = rank_thread_of(tr->rank, &span);
}

/* Most spans are the host's, and the job holds little of them. So they skip the whole form, unless they bring
 * a new thread, a wait or a batch. */
static void add_span(struct translator *tr, const struct event *event)
{
    uint32_t thread = tr->threads[event->lane];
    if (kind_on_device(event->kind) || event->kind == KIND_STEP || thread == NO_ID ||
        detail_of(tr->t, event)->awaits_tid) {
        add_any_span(tr, event);
        return;
    }

    struct name_meaning meaning = timeline_meaning(tr->t, event);
    uint8_t work_class = tr->t->host_computes ? meaning.work_class : CLASS_NONE;
    int64_t step = timeline_host_step(tr->t, event, &tr->step);
    uint32_t name = event->name, shapes = timeline_host_shapes(tr->t, event);
    translate_text(tr, &name);
    translate_value(tr, &shapes);

    job_add_host_span(tr->job, tr->rank,
                      &(struct host_span){.ts = event->ts + tr->how->shift,
                                          .dur = event->dur,
                                          .step = step,
                                          .name = name,
                                          .shapes = shapes,
                                          .thread = thread,
                                          .kind = event->kind,
                                          .role = meaning.role,
                                          .direction = meaning.direction,
                                          .author = meaning.author & FOUR_BITS,
                                          .work_class = work_class & FOUR_BITS});
}

static void add_subtask(struct translator *tr, const struct event *event)
{
    struct subtask task = timeline_subtask(tr->t, event, tr->how);
    uint32_t *const texts[] = {&task.op_name,        &task.group_name, &task.name,
                               &task.transport_type, &task.link_type,  &task.rdma_type};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        translate_text(tr, texts[i]);

    subtask_complete(&tr->job->span_rules, &tr->job->names, &task);
    job_add_subtask(tr->job, tr->rank, &task);
}

static void add_counter(struct translator *tr, const struct event *event)
{
    uint8_t *use = &tr->counter_uses[event->name];
    if (*use == COUNTER_NOT_ASKED)
        *use = counter_is_core_clock(timeline_text(tr->t, event->name)) ? COUNTER_CORE_CLOCK : COUNTER_UNUSED;
    if (*use != COUNTER_CORE_CLOCK)
        return;

    double mhz = timeline_counter_value(tr->t, event);
    if (mhz > 0)
        vec_push(&tr->rank->clock, (struct clock_sample){event->ts + tr->how->shift, mhz});
}

void translator_free(struct translator *tr)
{
    xfree(tr->texts);
    xfree(tr->values);
    xfree(tr->counter_uses);
    xfree(tr->threads);
    buf_free(&tr->scratch);
}

static void begin_file(struct translator *tr, const struct timeline *t)
{
    size_t names = t->names.items.n;
    translator_free(tr);
    *tr = (struct translator){.texts = xcalloc(names, sizeof *tr->texts),
                              .values = xcalloc(names, sizeof *tr->values),
                              .counter_uses = xcalloc(names, sizeof *tr->counter_uses),
                              .threads = xcalloc(t->lanes.n, sizeof *tr->threads)};

    for (size_t i = 0; i < t->lanes.n; i++)
        tr->threads[i] = NO_ID;
}

/* Counts only those that are sure to go into the rank's lists. */
static void expect_spans(const struct translator *tr)
{
    size_t work = 0, host = 0;
    vec_each (event, &tr->t->events) {
        if (event->form != FORM_SPAN || !(tr->job->wants >> event->kind & 1) ||
            !timeline_keeps(event, tr->how))
            continue;

        bool may_be_on_host = event->kind == KIND_COMM && detail_of(tr->t, event)->core;
        work += kind_on_device(event->kind) && event->kind != KIND_CONTROL && !may_be_on_host;
        host += !kind_on_device(event->kind);
    }
    spools_expect(tr->job, tr->rank, work, host);
}

void job_add_timeline(struct job *job, struct translator *tr, const struct timeline *t,
                      const struct emitting *how)
{
    if (!how->continues)
        begin_file(tr, t);
    tr->job = job;
    tr->rank = job_rank_at(job, how->rank == NONE ? 0 : how->rank);
    tr->t = t;
    tr->how = how;
    if (!job->spools)
        expect_spans(tr);

    vec_each (event, &t->events) {
        if (!timeline_keeps(event, how))
            continue;

        if (event->form == FORM_SPAN && job_wants_span(job, tr->rank, event->kind))
            add_span(tr, event);
        else if (event->form == FORM_TASK && (job->wants & WANT_TASKS))
            add_subtask(tr, event);
        else if (event->form == FORM_COUNTER && (job->wants & WANT_CLOCK))
            add_counter(tr, event);
    }
}
