#include "timeline/steps.h"

/* Where several processes mark steps, each has its own. The lanes of any other take the first one's. */
static void index_steps(struct timeline *t)
{
    struct intern hosts = {0};
    vec_push(&t->steps, (nest){0});

    for (uint32_t i = 0; i < t->step_spans.n; i++) {
        const struct event *step = &t->step_spans.v[i];
        vec_push(&t->step_numbers, timeline_step_number(t, step));

        uint32_t process = intern_add(&hosts, KEY(t->lanes.v[step->lane].host));
        if (process == t->steps.n)
            vec_push(&t->steps, (nest){0});
        nest_add(&t->steps.v[process], step->ts, step->dur, i);
    }

    vec_each (lane, &t->lanes) {
        uint32_t process = intern_find(&hosts, KEY(lane->host));
        lane->steps = process == NO_ID ? 0 : process;
    }
    vec_each (steps, &t->steps)
        nest_build(steps);
    intern_free(&hosts);
}

/* The last step is taken to outlast its mark by as much as the one before it. */
static void close_gaps(nest *steps)
{
    int64_t gap = 0;
    for (size_t i = 0; i + 1 < steps->n; i++) {
        gap = MAX(steps->v[i + 1].start - steps->v[i].end, 0);
        steps->v[i].end += gap;
    }
    if (steps->n && vec_last(steps)->end < INT64_MAX - gap)
        vec_last(steps)->end += gap;
}

/* The time that decides which step the work belongs to, or NONE. */
static int64_t deciding_time(const struct timeline *t, const struct event *work)
{
    if (!(work->flags & EVENT_LINKED))
        return NONE;

    int64_t issue = t->origins.v[work->link].issue;
    if (issue != NONE)
        return issue;
    if (t->steps_by_own_start || t->lanes.v[work->lane].on_host)
        return work->ts;
    return NONE;
}

int64_t timeline_work_step(const struct timeline *t, const struct event *work)
{
    int64_t time = deciding_time(t, work);
    return time == NONE ? NONE : timeline_step_at(t, work->lane, time);
}

uint8_t timeline_work_phase(const struct timeline *t, const struct event *work)
{
    int64_t time = t->serves ? deciding_time(t, work) : NONE;
    if (time == NONE)
        return PHASE_NONE;

    const struct nested *step = nest_holder(&t->steps.v[t->lanes.v[work->lane].steps], time);
    return step ? detail_of(t, &t->step_spans.v[step->item])->phase : PHASE_NONE;
}

static void assign_owners(struct timeline *t)
{
    size_t next = 0;

    each_work (work, t, READ_ONLY) {
        size_t number = (size_t)event_index(t, work) + 1;
        for (; next < t->owners.n && t->owners.v[next].event <= number; next++)
            if (t->owners.v[next].event == number)
                t->owners.v[next].step = timeline_work_step(t, work);
    }
}

void timeline_assign_steps(struct timeline *t, bool until_next)
{
    index_steps(t);
    vec_each (steps, &t->steps)
        if (until_next)
            close_gaps(steps);

    if (t->owners.n)
        assign_owners(t);
}

static void note_step(struct timeline *t, const struct event *step)
{
    vec_push(&t->step_spans, *step);
    t->lanes.v[step->lane].kinds |= 1 << KIND_STEP;
}

void timeline_add_step(struct timeline *t, uint32_t lane, int64_t start, int64_t end, int64_t number)
{
    struct detail detail = no_detail;
    detail.step = number;

    struct event step = {.ts = start,
                         .dur = end - start,
                         .name = timeline_name(t, STR("Step")),
                         .lane = lane,
                         .detail = timeline_detail(t, &detail),
                         .form = FORM_SPAN,
                         .kind = KIND_STEP};
    timeline_append_event(t, &step);
    note_step(t, &step);
}

static void make_step(struct timeline *t, uint32_t index, int64_t number, struct step_batch batch)
{
    struct event step = timeline_get(t, index);
    struct detail detail = *detail_of(t, &step);
    detail.step = number;
    detail.requests = batch.requests;
    detail.tokens = batch.tokens;
    detail.phase = batch.phase;

    step.detail = timeline_detail(t, &detail);
    step.kind = KIND_STEP;
    event_set_role(&step, ROLE_WORK);
    timeline_put(t, index, &step);
    note_step(t, &step);
}

void timeline_make_step(struct timeline *t, uint32_t index, int64_t number)
{
    make_step(t, index, number, (struct step_batch){0});
}

void timeline_make_served_step(struct timeline *t, uint32_t index, int64_t number, struct step_batch batch,
                               int64_t start, int64_t end)
{
    make_step(t, index, number, batch);
    t->serves |= batch.phase != PHASE_NONE;

    /* Only the copy is stretched, so that the span still nests with the others of its thread. */
    vec_last(&t->step_spans)->ts = start;
    vec_last(&t->step_spans)->dur = end - start;
}
