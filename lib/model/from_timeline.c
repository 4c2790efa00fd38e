#include "model/from_timeline.h"

#include "timeline/resolve.h"

/* Turns the numbers of the timeline's texts into those of the job's. */
struct translator {
    struct job *job;
    const struct timeline *t;
    uint32_t *texts, *values; /* by the timeline's number; 0 until it is first needed */
    struct buf scratch;
};

static void translate_text(struct translator *tr, uint32_t *name)
{
    if (*name && !tr->texts[*name]) {
        tr->scratch.n = 0;
        json_unescape(&tr->scratch, timeline_text(tr->t, *name));
        tr->texts[*name] = name_add(&tr->job->names, buf_str(&tr->scratch));
    }
    *name = tr->texts[*name];
}

/* A whole JSON value: a list stays as it is, and a string becomes its text. */
static void translate_value(struct translator *tr, uint32_t *name)
{
    if (*name && !tr->values[*name]) {
        struct str value = timeline_text(tr->t, *name);
        if (str_starts(value, "\"")) {
            tr->scratch.n = 0;
            json_unescape(&tr->scratch, (struct str){value.p + 1, value.n - 2});
            value = buf_str(&tr->scratch);
        }
        tr->values[*name] = name_add(&tr->job->names, value);
    }
    *name = tr->values[*name];
}

static void add_span(struct translator *tr, struct rank *rank, struct span span)
{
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

    job_add_span(tr->job, rank, &span);
}

static void add_subtask(struct translator *tr, struct rank *rank, struct subtask task)
{
    uint32_t *const texts[] = {&task.op_name,        &task.group_name, &task.name,
                               &task.transport_type, &task.link_type,  &task.rdma_type};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        translate_text(tr, texts[i]);

    job_add_subtask(tr->job, rank, &task);
}

void job_add_timeline(struct job *job, const struct timeline *t, const struct emitting *how)
{
    size_t names = t->names.items.n;
    struct translator tr = {job, t, xcalloc(names, sizeof *tr.texts), xcalloc(names, sizeof *tr.values)};
    struct rank *rank = job_rank_at(job, how->rank == NONE ? 0 : how->rank);
    uint32_t counter_name = NO_ID;
    bool is_core_clock = false;

    vec_each (event, &t->events) {
        if (!timeline_keeps(event, how))
            continue;

        if (event->form == FORM_SPAN && job_wants_span(job, rank, event->kind)) {
            add_span(&tr, rank, timeline_span(t, event, how));
        } else if (event->form == FORM_TASK && (job->wants & WANT_TASKS)) {
            add_subtask(&tr, rank, timeline_subtask(t, event, how));
        } else if (event->form == FORM_COUNTER && (job->wants & WANT_CLOCK)) {
            if (event->name != counter_name)
                is_core_clock = counter_is_core_clock(timeline_text(t, counter_name = event->name));

            double mhz = is_core_clock ? timeline_counter_value(t, event) : 0;
            if (mhz > 0)
                vec_push(&rank->clock, (struct clock_sample){event->ts + how->shift, mhz});
        }
    }

    free(tr.texts);
    free(tr.values);
    buf_free(&tr.scratch);
}
