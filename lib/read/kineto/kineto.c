/* The kinds of PyTorch's events, and what they tell about each other once they are linked. */
#include "read/kineto/kineto.h"

#include "read/kineto/frame.h"
#include "read/kineto/names.h"
#include "read/meaning.h"
#include "timeline/keyed.h"

/* What a name has been found to be. */
enum { STEP_ASKED = 1, NAMES_STEP = 2, KERNEL_ASKED = 4, COMMUNICATES = 8 };

static void classify_span(const struct timeline *t, struct event *span, uint8_t *known)
{
    static const uint8_t kinds[] = {
        [CAT_KERNEL] = KIND_COMPUTE,       [CAT_COPY] = KIND_COPY, [CAT_SYNC] = KIND_CONTROL,
        [CAT_RUNTIME] = KIND_RUNTIME,      [CAT_OP] = KIND_OP,     [CAT_PYTHON] = KIND_PYTHON,
        [CAT_ANNOTATION] = KIND_ANNOTATION};
    if (PYTORCH_CATEGORIES >> span->category & 1)
        span->kind = kinds[span->category];

    if (span->category == CAT_KERNEL) {
        if (!(*known & KERNEL_ASKED))
            *known |= KERNEL_ASKED | (kernel_communicates(timeline_text(t, span->name)) ? COMMUNICATES : 0);
        if ((*known & COMMUNICATES) || detail_of(t, span)->collective)
            span->kind = KIND_COMM;
    }

    if (!(*known & STEP_ASKED))
        *known |= STEP_ASKED | (step_number(timeline_text(t, span->name)) != NONE ? NAMES_STEP : 0);
    if ((*known & NAMES_STEP) && span->category != CAT_DEVICE_ANNOTATION)
        span->kind = KIND_STEP;
}

void kineto_classify(struct chrome_part *part, struct event *span)
{
    while (part->name_kinds.n <= span->name)
        vec_push(&part->name_kinds, 0);

    if (span->form != FORM_END)
        classify_span(&part->timeline, span, &part->name_kinds.v[span->name]);
}

/* The spans of one thread that say more about what happens inside them. */
struct surroundings {
    nest arguments;   /* record_param_comms; each item is its detail */
    nest annotations; /* such as nccl:all_reduce; each item is its name */
    nest fetches;
    bool has_waits;
};

static bool names_operation(struct str annotation)
{
    return str_starts(annotation, "nccl:") || str_starts(annotation, "xccl:") ||
           str_starts(annotation, "rccl:");
}

/* The runtime and its libraries start up inside whichever call needs them first. Such a call is very long. */
static bool may_start_up(const struct event *span)
{
    enum { LONG_CALL = 100000000 }; /* ns; a call that only allocates takes a few milliseconds */
    return span->kind == KIND_RUNTIME && span->dur >= LONG_CALL &&
           (span->role == ROLE_WORK || span->role == ROLE_ALLOCATION);
}

/* Also adds the calls that may start up to `long_calls`, keyed by their middle. */
static struct surroundings *find_surroundings(struct timeline *t, struct spool *long_calls)
{
    struct surroundings *lanes = xcalloc(t->lanes.n, sizeof *lanes);
    each_event (event, t, READ_ONLY) {
        if (event->form != FORM_SPAN || kind_on_device(event->kind))
            continue;

        struct surroundings *lane = &lanes[event->lane];
        if (event->role == ROLE_DATA)
            nest_add(&lane->fetches, event->ts, event->dur, 0);
        else if (may_start_up(event))
            keyed_add(long_calls, event->ts + event->dur / 2, event_index(t, event), event);
        else if (event->role == ROLE_WAIT)
            lane->has_waits = true;
        else if (event->kind != KIND_OP && event->kind != KIND_ANNOTATION)
            continue;
        else if (detail_of(t, event)->collective)
            nest_add(&lane->arguments, event->ts, event->dur, event->detail);
        else if (names_operation(timeline_text(t, event->name)))
            nest_add(&lane->annotations, event->ts, event->dur, event->name);
    }

    for (size_t i = 0; i < t->lanes.n; i++) {
        nest_build(&lanes[i].arguments);
        nest_build(&lanes[i].annotations);
        nest_build(&lanes[i].fetches);
    }
    return lanes;
}

static void copy_collective(struct detail *to, const struct detail *from)
{
    to->collective = from->collective;
    to->size = from->size;
    to->group = from->group;
    to->group_id = from->group_id;
    to->ranks = from->ranks;
    to->group_size = from->group_size;
    to->seq = from->seq;
    to->peer = from->peer;
}

/* NCCL and RCCL do not keep their kernels' names true, so what the host asked for comes first. */
static void explain_collective(struct timeline *t, struct event *kernel, const struct surroundings *around,
                               int64_t launch)
{
    const struct nested *arguments = nest_holder(&around->arguments, launch);
    const struct nested *annotation = nest_holder(&around->annotations, launch);
    struct detail detail = *detail_of(t, kernel);

    if (arguments && !detail.collective)
        copy_collective(&detail, timeline_detail_at(t, arguments->item));

    detail.operation = (uint8_t)operation_named(timeline_text(t, detail.collective));
    if (annotation && !detail.operation)
        detail.operation = (uint8_t)operation_named(timeline_text(t, annotation->item));
    kernel->detail = timeline_detail(t, &detail);
}

/* The runtime cannot copy into pageable memory behind the host's back, whatever the call is named. */
static void explain_copy_call(struct timeline *t, struct event *call, const struct event *copy)
{
    uint8_t direction = t->meanings.v[copy->name].direction;
    if (!t->meanings.v[call->name].direction)
        return;

    if (direction == DIRECTION_TO_HOST && str_find(timeline_text(t, copy->name), "Pageable"))
        event_set_role(call, ROLE_SYNC);

    struct detail detail = *detail_of(t, call);
    detail.direction = direction;
    call->detail = timeline_detail(t, &detail);
}

/* The record of a synchronization lies on the device's lanes, but it is the host's call that waits. Asking
 * whether an event is done leaves the same record, and does not wait. */
static void explain_sync_call(struct timeline *t, struct event *call, const struct event *record)
{
    struct detail detail = *detail_of(t, call), recorded = *detail_of(t, record);
    detail.awaits_tid = recorded.awaits_tid;
    detail.awaits_until = recorded.awaits_until;
    if (str_is(timeline_text(t, record->name), "Stream Sync")) {
        detail.awaits_tid = t->lanes.v[record->lane].tid;
        detail.awaits_until = call->ts;
    }

    if (!str_find(timeline_text(t, call->name), "Query")) {
        event_set_role(call, ROLE_SYNC);
        if (detail.awaits_tid && detail.awaits_until != NONE)
            call->detail = timeline_detail(t, &detail);
    }
}

static void explain_call(struct timeline *t, struct event *call, const struct event *work)
{
    if (work->kind == KIND_COPY)
        explain_copy_call(t, call, work);
    else if (work->kind != KIND_COMM && work->role == ROLE_SYNC)
        explain_sync_call(t, call, work);
}

/* Of a stream's wait for an event that was recorded before the profile began, nothing is known. */
static void settle_sync_record(struct timeline *t, struct event *record)
{
    struct detail detail = *detail_of(t, record);
    if (record->role == ROLE_STREAM_WAIT && detail.awaits_tid && detail.awaits_until != NONE)
        return;

    detail.awaits_tid = 0;
    detail.awaits_until = NONE;
    detail.awaited_call = 0;
    record->detail = timeline_detail(t, &detail);
}

/* A machine may have devices of several kinds. */
static void take_hardware(struct timeline *t, int64_t used)
{
    vec_each (device, &t->devices) {
        if (used != NONE && device->number == used) {
            t->hardware = device->name;
            t->capacity = device->capacity;
        }
    }
}

static void explain_work(struct timeline *t, struct event *work, const struct surroundings *lanes)
{
    const struct origin *origin = &t->origins.v[work->link];
    if (work->kind == KIND_COMM && origin->call_lane != NO_ID)
        explain_collective(t, work, &lanes[origin->call_lane], origin->launch);
    if (work->category == CAT_SYNC)
        settle_sync_record(t, work);
}

static void explain_all_work(struct timeline *t, const struct surroundings *lanes)
{
    int64_t first_device = NONE;

    each_work (work, t, READ_WRITE) {
        explain_work(t, work, lanes);
        if (first_device == NONE)
            first_device = detail_of(t, work)->device;
    }
    take_hardware(t, first_device);
}

/* Whatever the data loader waits for, the loop waits for data. */
static void explain_waits(struct timeline *t, const struct surroundings *lanes)
{
    bool any = false;
    for (size_t i = 0; i < t->lanes.n; i++)
        any |= lanes[i].has_waits && lanes[i].fetches.n;
    if (!any)
        return;

    each_event (event, t, READ_WRITE)
        if (event->role == ROLE_WAIT && !(event->flags & EVENT_LINKED) &&
            nest_holder(&lanes[event->lane].fetches, event->ts))
            event_set_role(event, ROLE_DATA);
}

/* Adds the kernels to the spool by their start. Returns the start of the first call of each name; the caller
 * frees that. */
static int64_t *find_first_calls(struct timeline *t, struct spool *kernels)
{
    int64_t *first_calls = xcalloc(t->names.items.n, sizeof *first_calls);
    for (size_t i = 0; i < t->names.items.n; i++)
        first_calls[i] = INT64_MAX;

    each_event (event, t, READ_ONLY) {
        if (event->form == FORM_SPAN && event->kind == KIND_RUNTIME)
            first_calls[event->name] = MIN(first_calls[event->name], event->ts);
        else if (event->form == FORM_SPAN && (event->kind == KIND_COMPUTE || event->kind == KIND_COMM))
            keyed_add(kernels, event->ts, 0, event);
    }
    return first_calls;
}

/* A call that starts up has nothing on the device to wait for, and is the first of its name or comes before
 * all device work. */
static void find_start_up(struct timeline *t, struct spool *long_calls)
{
    struct spool *kernels = keyed_new();
    int64_t *first_calls = find_first_calls(t, kernels);
    struct spool_reader *reader = spool_open(kernels);
    int64_t last_start = NONE, busy_until = NONE;

    spool_each (struct keyed, item, long_calls) {
        struct event *call = &item.event;
        int64_t middle = item.key;
        for (struct keyed kernel; spool_next(reader, &kernel, middle);) {
            last_start = kernel.event.ts;
            busy_until = MAX(busy_until, kernel.event.ts + kernel.event.dur);
        }

        bool idle = last_start <= call->ts && busy_until <= middle;
        if (idle && (last_start == NONE || first_calls[call->name] == call->ts)) {
            event_set_role(call, ROLE_START_UP);
            timeline_put(t, item.index, call);
        }
    }

    spool_close(reader);
    timeline_free_spool(t, kernels);
    xfree(first_calls);
}

static void after_linking(struct timeline *t)
{
    struct spool *long_calls = keyed_new();
    struct surroundings *lanes = find_surroundings(t, long_calls);
    explain_all_work(t, lanes);
    explain_waits(t, lanes);
    if (spool_count(long_calls))
        find_start_up(t, long_calls);

    for (size_t i = 0; i < t->lanes.n; i++) {
        vec_free(&lanes[i].arguments);
        vec_free(&lanes[i].annotations);
        vec_free(&lanes[i].fetches);
    }
    xfree(lanes);
    timeline_free_spool(t, long_calls);
}

const struct producer kineto_producer = {.links = {.frame_module = frame_module,
                                                   .annotation_is_internal = names_operation,
                                                   .explain_call = explain_call},
                                         .stream_kinds = FOR_COMPUTE | FOR_COMM | FOR_COPY,
                                         .after_linking = after_linking};
