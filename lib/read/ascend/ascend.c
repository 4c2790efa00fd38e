#include "read/ascend/ascend.h"

#include <ctype.h>

#include "read/ascend/names.h"
#include "read/ascend/side_tables.h"
#include "read/finish.h"
#include "read/kineto/frame.h"

enum { LONGEST_SHAPES = 4096 };

uint32_t ascend_shapes(struct timeline *t, struct str text)
{
    static _Thread_local char kept[LONGEST_SHAPES];
    size_t n = 0;
    for (size_t i = 0; i < text.n && n < sizeof kept; i++)
        if (text.p[i] != '"' && text.p[i] != '\r' && text.p[i] != '\n')
            kept[n++] = text.p[i];
    while (n && kept[n - 1] == ';')
        n--;

    return str_is((struct str){kept, n}, "N/A") ? 0 : timeline_quoted(t, (struct str){kept, n});
}

uint32_t ascend_collective(struct timeline *t, uint32_t op_name)
{
    struct str name = timeline_text(t, op_name);
    char word[32] = "";
    size_t n = 0;
    if (!str_starts(name, "hcom_"))
        return 0;

    for (const char *p = name.p + strlen("hcom_"); isalpha((unsigned char)*p) && n < sizeof word; p++)
        word[n++] = (char)tolower(*p);
    return name_add(&t->names, (struct str){word, n});
}

bool ascend_runs_communication(struct str task_name)
{
    return str_ends(task_name, "AicpuKernel") || str_ends(task_name, "AivKernel");
}

uint64_t ascend_add_owner(struct timeline *t, size_t event, iteration_counts *seen)
{
    const struct event *span = &t->events.v[event];
    uint32_t group = detail_of(t, span)->group;
    int64_t iteration = ++*map_at(seen, KEY(span->name, group));
    vec_push(
        &t->owners,
        (struct task_owner){
            .name = span->name, .group = group, .iteration = iteration, .step = NONE, .event = event + 1});
    return t->owners.n;
}

static int64_t launch_of(const struct timeline *t, const struct event *work)
{
    return t->origins.v[work->link].launch;
}

/* The tasks name no event. But a wait that blocks ends when the event is recorded, so where just one record
 * of another stream ends right before it, that is the one. */
static void pair_wait(struct timeline *t, struct event *wait, const nest *records, const bool *computes)
{
    enum { WAKING = 20000 }; /* ns from a record to the end of the wait for it, at most */
    int64_t end = wait->ts + wait->dur;
    size_t before = nest_count_until(records, end - WAKING), until = nest_count_until(records, end);
    if (wait->dur <= WAKING || until != before + 1)
        return;

    /* An operator of the communication library has a lane of its own, so a wait for its stream says nothing.
     */
    const struct event *record = &t->events.v[records->v[before].item];
    if (record->lane == wait->lane || !computes[record->lane] || !computes[wait->lane] ||
        launch_of(t, record) == NONE)
        return;

    struct detail detail = *detail_of(t, wait);
    detail.awaits_tid = t->lanes.v[record->lane].tid;
    detail.awaits_until = launch_of(t, record);
    wait->detail = timeline_detail(t, &detail);
}

static void pair_events(struct timeline *t)
{
    nest records = {0};
    bool *computes = xcalloc(t->lanes.n, sizeof *computes);
    timeline_each (event, t, &t->work) {
        computes[event->lane] |= event->kind == KIND_COMPUTE || event->kind == KIND_COPY;
        if (event->kind == KIND_CONTROL && str_is(timeline_text(t, event->name), "EVENT_RECORD"))
            nest_add(&records, event->ts + event->dur, 0, (uint32_t)(event - t->events.v));
    }
    nest_build(&records);

    timeline_each (event, t, &t->work)
        if (event->kind == KIND_CONTROL && event->role == ROLE_STREAM_WAIT)
            pair_wait(t, event, &records, computes);
    vec_free(&records);
    xfree(computes);
}

/* A copy's name does not give its direction, but that of the operator that made it does. */
static void direct_copies(struct timeline *t)
{
    timeline_each (copy, t, &t->work) {
        if (copy->kind != KIND_COPY)
            continue;

        struct detail detail = *detail_of(t, copy);
        detail.direction =
            name_rule_apply(ascend_directions, KIND_COPY, timeline_text(t, t->origins.v[copy->link].op));
        copy->detail = timeline_detail(t, &detail);
    }
}

static void after_linking(struct timeline *t)
{
    pair_events(t);
    direct_copies(t);
}

void ascend_finish(const struct reading *run, const struct profile *p, struct timeline *t)
{
    static const struct producer ascend = {.links = {.one_process = true,
                                                     .outer_shapes = true,
                                                     .stacks_first = true,
                                                     .task_queue = true,
                                                     .frame_module = frame_module},
                                           .stream_kinds = FOR_COMPUTE,
                                           .steps_by_own_start = true,
                                           .after_linking = after_linking};

    ascend_read_side_tables(run, p, t);
    ascend_describe_operators(t, p->own_rank != NONE ? p->own_rank : p->rank);
    finish_timeline(run, t, &ascend, p->in.name);
}

int64_t ascend_level(const struct timeline *t)
{
    bool communicates = false, calls = false;
    vec_each (event, &t->events) {
        if (event->form == FORM_TASK)
            return 1;
        communicates |= event->form == FORM_SPAN && event->kind == KIND_COMM;
        calls |= event->form == FORM_SPAN && event->kind == KIND_RUNTIME;
    }
    return calls && !communicates ? 1 : 0;
}
