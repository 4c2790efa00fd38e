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

uint64_t ascend_add_owner(struct timeline *t, const struct event *span, iteration_counts *seen)
{
    uint32_t group = detail_of(t, span)->group;
    int64_t iteration = ++*map_at(seen, KEY(span->name, group));
    vec_push(&t->owners, (struct task_owner){.name = span->name,
                                             .group = group,
                                             .iteration = iteration,
                                             .step = NONE,
                                             .event = event_index(t, span) + 1});
    return t->owners.n;
}

/* A task that records an event, or that waits for one. */
struct event_task {
    int64_t end, launch;
    uint32_t index, lane;
};

/* From a record to the end of the wait for it, at most; in ns. */
enum { WAKING = 20000 };

static bool lane_computes(const struct timeline *t, uint32_t lane)
{
    return t->lanes.v[lane].kinds & (FOR_COMPUTE | FOR_COPY);
}

static void pair_wait(struct timeline *t, const struct event_task *wait, const struct event_task *record)
{
    /* An operator of the communication library has a lane of its own, so a wait for its stream says nothing.
     */
    if (record->lane == wait->lane || !lane_computes(t, record->lane) || !lane_computes(t, wait->lane) ||
        record->launch == NONE)
        return;

    struct event event = timeline_get(t, wait->index);
    struct detail detail = *detail_of(t, &event);
    detail.awaits_tid = t->lanes.v[record->lane].tid;
    detail.awaits_until = record->launch;
    event.detail = timeline_detail(t, &detail);
    timeline_put(t, wait->index, &event);
}

/* The tasks name no event. But a wait that blocks ends when the event is recorded, so where just one record
 * of another stream ends right before it, that is the one. */
static void pair_events(struct timeline *t, struct spool *records, struct spool *waits)
{
    struct spool_reader *reader = spool_open(records);
    struct event_task latest = {.end = NONE};
    int64_t end_before = NONE; /* of the record before the latest */

    spool_each (struct event_task, wait, waits) {
        for (struct event_task record; spool_next(reader, &record, wait.end); latest = record)
            end_before = latest.end;

        if (latest.end > wait.end - WAKING && end_before <= wait.end - WAKING)
            pair_wait(t, &wait, &latest);
    }
    spool_close(reader);
}

static void gather_control(const struct timeline *t, const struct event *control, struct spool *records,
                           struct spool *waits)
{
    struct event_task task = {control->ts + control->dur, t->origins.v[control->link].launch,
                              event_index(t, control), control->lane};

    if (str_is(timeline_text(t, control->name), "EVENT_RECORD"))
        spool_push(records, &task);
    if (control->role == ROLE_STREAM_WAIT && control->dur > WAKING)
        spool_push(waits, &task);
}

/* A copy's name does not give its direction, but that of the operator that made it does. */
static void direct_copy(struct timeline *t, struct event *copy)
{
    struct detail detail = *detail_of(t, copy);
    detail.direction =
        name_rule_apply(ascend_directions, KIND_COPY, timeline_text(t, t->origins.v[copy->link].op));
    copy->detail = timeline_detail(t, &detail);
}

static void after_linking(struct timeline *t)
{
    struct spool *records = timeline_new_spool(sizeof(struct event_task), SMALL_SHARE);
    struct spool *waits = timeline_new_spool(sizeof(struct event_task), SMALL_SHARE);

    each_work (work, t, READ_WRITE) {
        if (work->kind == KIND_CONTROL)
            gather_control(t, work, records, waits);
        else if (work->kind == KIND_COPY)
            direct_copy(t, work);
    }
    pair_events(t, records, waits);

    timeline_free_spool(t, records);
    timeline_free_spool(t, waits);
}

void ascend_finish(const struct reading *run, const struct profile *p, struct timeline *t)
{
    static const struct producer ascend = {.links = {.one_process = true,
                                                     .outer_shapes = true,
                                                     .stacks_first = true,
                                                     .frame_module = frame_module},
                                           .stream_kinds = FOR_COMPUTE,
                                           .steps_by_own_start = true,
                                           .after_linking = after_linking};

    ascend_read_side_tables(run, p, t);
    ascend_describe_operators(t, p->own_rank != NONE ? p->own_rank : p->rank);
    finish_timeline(run, t, &ascend, p->in.name);
}

int64_t ascend_level(struct timeline *t)
{
    bool communicates = false, calls = false;
    each_event (event, t, READ_ONLY) {
        if (event->form == FORM_TASK)
            return 1;
        communicates |= event->form == FORM_SPAN && event->kind == KIND_COMM;
        calls |= event->form == FORM_SPAN && event->kind == KIND_RUNTIME;
    }
    return calls && !communicates ? 1 : 0;
}
