#include "timeline/steps.h"

/* Where several processes mark steps, each has its own. The lanes of any other take the first one's. */
static void index_steps(struct timeline *t)
{
    struct intern hosts = {0};
    vec_push(&t->steps, (nest){0});

    for (uint32_t i = 0; i < t->step_spans.n; i++) {
        const struct event *step = &t->events.v[t->step_spans.v[i]];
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
        gap = MOST(steps->v[i + 1].start - steps->v[i].end, 0);
        steps->v[i].end += gap;
    }
    if (steps->n && vec_last(steps)->end < INT64_MAX - gap)
        vec_last(steps)->end += gap;
}

void timeline_assign_steps(struct timeline *t, struct step_options options)
{
    index_steps(t);
    vec_each (steps, &t->steps)
        if (options.until_next)
            close_gaps(steps);

    timeline_each (work, t, &t->work) {
        struct origin *origin = &t->origins.v[work->link];
        if (origin->issue != NONE)
            origin->step = timeline_step_at(t, work->lane, origin->issue);
        else if (options.by_own_start || t->lanes.v[work->lane].on_host)
            origin->step = timeline_step_at(t, work->lane, work->ts);
    }

    vec_each (owner, &t->owners) {
        const struct event *span = owner->event ? &t->events.v[owner->event - 1] : NULL;
        if (span && (span->flags & EVENT_LINKED))
            owner->step = t->origins.v[span->link].step;
    }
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
    vec_push(&t->step_spans, (uint32_t)t->events.n);
    vec_push(&t->events, step);
}
