/* The kinds of PyTorch's events, and what they tell about each other once they are linked. */
#include "read/kineto/kineto.h"

#include "read/kineto/frame.h"
#include "read/kineto/names.h"
#include "read/meaning.h"

enum { NOT_ASKED, COMPUTES, COMMUNICATES };

bool kineto_classify(struct timeline *t)
{
    static const uint8_t kinds[] = {
        [CAT_KERNEL] = KIND_COMPUTE,       [CAT_COPY] = KIND_COPY, [CAT_SYNC] = KIND_CONTROL,
        [CAT_RUNTIME] = KIND_RUNTIME,      [CAT_OP] = KIND_OP,     [CAT_PYTHON] = KIND_PYTHON,
        [CAT_ANNOTATION] = KIND_ANNOTATION};
    uint8_t *kernels = xcalloc(t->names.items.n, 1); /* by name */
    bool pytorch = false;

    vec_each (event, &t->events) {
        if (event->form != FORM_SPAN)
            continue;

        struct str name = timeline_text(t, event->name);
        if (event->category != CAT_OTHER && event->category < COUNT_OF(kinds)) {
            event->kind = kinds[event->category];
            pytorch = true;
        }
        if (event->category == CAT_KERNEL) {
            if (kernels[event->name] == NOT_ASKED)
                kernels[event->name] = kernel_communicates(name) ? COMMUNICATES : COMPUTES;
            if (kernels[event->name] == COMMUNICATES || detail_of(t, event)->collective)
                event->kind = KIND_COMM;
        }
        if (event->category != CAT_DEVICE_ANNOTATION && step_number(name) != NONE)
            event->kind = KIND_STEP;
    }

    xfree(kernels);
    return pytorch;
}

/* The runtime call that launched this work, or NULL. */
static struct event *call_of(const struct timeline *t, const struct event *work)
{
    if (t->origins.v[work->link].call == NO_ID)
        return NULL;
    return &t->events.v[t->origins.v[work->link].call];
}

/* The host's spans around a launch that say more about it, on one thread. Each item is the place of one. */
struct surroundings {
    nest arguments;   /* record_param_comms */
    nest annotations; /* nccl:all_reduce and its like */
    nest fetches;
    id_vec waits;
};

static bool names_operation(struct str annotation)
{
    return str_starts(annotation, "nccl:") || str_starts(annotation, "xccl:") ||
           str_starts(annotation, "rccl:");
}

static struct surroundings *find_surroundings(const struct timeline *t)
{
    struct surroundings *lanes = xcalloc(t->lanes.n, sizeof *lanes);
    for (uint32_t i = 0; i < t->events.n; i++) {
        const struct event *event = &t->events.v[i];
        if (event->form != FORM_SPAN || kind_on_device(event->kind))
            continue;

        struct surroundings *lane = &lanes[event->lane];
        if (event->role == ROLE_DATA)
            nest_add(&lane->fetches, event->ts, event->dur, i);
        else if (event->role == ROLE_WAIT)
            vec_push(&lane->waits, i);
        else if (event->kind != KIND_OP && event->kind != KIND_ANNOTATION)
            continue;
        else if (detail_of(t, event)->collective)
            nest_add(&lane->arguments, event->ts, event->dur, i);
        else if (names_operation(timeline_text(t, event->name)))
            nest_add(&lane->annotations, event->ts, event->dur, i);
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
        copy_collective(&detail, detail_of(t, &t->events.v[arguments->item]));

    detail.operation = (uint8_t)operation_named(timeline_text(t, detail.collective));
    if (annotation && !detail.operation)
        detail.operation = (uint8_t)operation_named(timeline_text(t, t->events.v[annotation->item].name));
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
static void explain_sync_call(struct timeline *t, struct event *call, struct event *record)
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

static void explain_by_surroundings(struct timeline *t)
{
    struct surroundings *lanes = find_surroundings(t);
    timeline_each (event, t, &t->work) {
        struct event *call = call_of(t, event);
        if (call && event->kind == KIND_COMM)
            explain_collective(t, event, &lanes[call->lane], call->ts);
        else if (call && event->kind == KIND_COPY)
            explain_copy_call(t, call, event);
        else if (call && event->role == ROLE_SYNC)
            explain_sync_call(t, call, event);

        if (event->category == CAT_SYNC)
            settle_sync_record(t, event);
    }

    for (size_t i = 0; i < t->lanes.n; i++) {
        /* Whatever the data loader waits for, the loop waits for data. */
        timeline_each (wait, t, &lanes[i].waits)
            if (nest_holder(&lanes[i].fetches, wait->ts))
                event_set_role(wait, ROLE_DATA);

        vec_free(&lanes[i].waits);
        vec_free(&lanes[i].arguments);
        vec_free(&lanes[i].annotations);
        vec_free(&lanes[i].fetches);
    }
    xfree(lanes);
}

/* The runtime and its libraries start up inside whichever call needs them first. Such a call is very long,
 * has nothing on the device to wait for, and is the first of its name or comes before all device work. */
static void find_start_up(struct timeline *t)
{
    enum { LONG_CALL = 100000000 }; /* ns; a call that only allocates takes a few milliseconds */
    id_vec calls = {0};
    timeline_each (call, t, &t->calls)
        if (call->dur >= LONG_CALL && (call->role == ROLE_WORK || call->role == ROLE_ALLOCATION))
            vec_push(&calls, (uint32_t)(call - t->events.v));
    if (!calls.n)
        return;

    nest work = {0};
    timeline_each (event, t, &t->work)
        if (event->kind == KIND_COMPUTE || event->kind == KIND_COMM)
            nest_add(&work, event->ts, event->dur, 0);
    nest_build(&work);

    MAP(int64_t) first_calls = {0};
    timeline_each (call, t, &t->calls) {
        size_t known = first_calls.n;
        int64_t *first = map_at(&first_calls, KEY(call->name));
        if (first_calls.n > known || call->ts < *first)
            *first = call->ts;
    }

    timeline_each (call, t, &calls) {
        int64_t middle = call->ts + call->dur / 2;
        size_t begun = nest_count_until(&work, middle);
        bool idle = begun == nest_count_until(&work, call->ts) && !nest_holder(&work, middle);
        if (idle && (!begun || *map_at(&first_calls, KEY(call->name)) == call->ts))
            event_set_role(call, ROLE_START_UP);
    }

    vec_free(&calls);
    vec_free(&work);
    map_free(&first_calls);
}

/* A machine may have devices of several kinds. */
static void find_hardware(struct timeline *t)
{
    int64_t used = NONE;
    for (size_t i = 0; i < t->work.n && used == NONE; i++)
        used = detail_of(t, &t->events.v[t->work.v[i]])->device;

    vec_each (device, &t->devices) {
        if (used != NONE && device->number == used) {
            t->hardware = device->name;
            t->capacity = device->capacity;
        }
    }
}

static void after_linking(struct timeline *t)
{
    find_hardware(t);
    explain_by_surroundings(t);
    find_start_up(t);
}

const struct producer kineto_producer = {
    .links = {.frame_module = frame_module, .annotation_is_internal = names_operation},
    .stream_kinds = FOR_COMPUTE | FOR_COMM | FOR_COPY,
    .after_linking = after_linking};
