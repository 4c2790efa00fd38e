#include "read/gpu/recording.h"

#include <inttypes.h>

#include "read/chrome/chrome.h"
#include "read/gpu/range_text.h"
#include "read/kineto/names.h"

enum lane_type { LANE_THREAD, LANE_STREAM, LANE_QUEUE };

struct gpu_recording gpu_recording_new(const struct reading *run)
{
    return (struct gpu_recording){.is_survey = !run,
                                  .keeps_args = run && run->args,
                                  .world_size = NONE,
                                  .environment = environment_new()};
}

void gpu_recording_free(struct gpu_recording *r)
{
    vec_each (each, &r->processes) {
        struct gpu_process *process = *each;
        timeline_free(&process->t);
        map_free(&process->lanes);
        vec_free(&process->kernel_kinds);
        vec_free(&process->library_calls);
        map_free(&process->memberships);
        xfree(process);
    }
    map_free(&r->processes);
}

struct gpu_process *gpu_process(struct gpu_recording *r, struct str key)
{
    struct gpu_process **process = map_at(&r->processes, key);
    if (*process)
        return *process;

    *process = xcalloc(1, sizeof **process);
    **process = (struct gpu_process){.pid = NONE,
                                     .own_rank = NONE,
                                     .rank = NONE,
                                     .device = NONE,
                                     .start = NONE,
                                     .end = NONE,
                                     .keeps_events = !r->is_survey,
                                     .keeps_args = r->keeps_args};
    timeline_init(&(*process)->t);
    return *process;
}

bool gpu_has_kernels(const struct gpu_recording *r)
{
    vec_each (process, &r->processes)
        if ((*process)->has_kernels)
            return true;
    return false;
}

/* As in PyTorch's traces, a device's number is the pid of its lanes. */
static uint32_t add_device_lane(struct gpu_process *process, enum lane_type type, int64_t device, int64_t id)
{
    struct timeline *t = &process->t;
    struct buf pid = {0}, tid = {0}, name = {0};

    /* In a container, the process may have so low a pid. */
    if (device == process->pid)
        buf_text(&pid, "GPU ");
    if (device != NONE)
        buf_int(&pid, device);

    if (id != NONE) {
        buf_printf(&name, "%s %" PRId64, type == LANE_QUEUE ? "queue" : "stream", id);
        if (type == LANE_QUEUE)
            buf_add(&tid, buf_str(&name));
        else
            buf_int(&tid, id);
    }

    uint32_t lane = timeline_lane(t, str_trim(buf_str(&pid)), buf_str(&tid));
    t->lanes.v[lane].device = device;
    t->lanes.v[lane].name = timeline_name(t, buf_str(&name));

    buf_free(&pid);
    buf_free(&tid);
    buf_free(&name);
    return lane;
}

static uint32_t lane_for(struct gpu_process *process, enum lane_type type, int64_t device, int64_t id)
{
    size_t known = process->lanes.n;
    uint32_t *lane = map_at(&process->lanes, KEY(type, device, id));
    if (process->lanes.n == known)
        return *lane;

    if (type == LANE_THREAD)
        *lane = timeline_numbered_lane(&process->t, process->pid, id);
    else
        *lane = add_device_lane(process, type, device, id);
    return *lane;
}

uint32_t gpu_thread(struct gpu_process *process, int64_t tid)
{
    return lane_for(process, LANE_THREAD, NONE, tid);
}

uint32_t gpu_stream(struct gpu_process *process, int64_t device, int64_t stream)
{
    return lane_for(process, LANE_STREAM, device, stream);
}

uint32_t gpu_queue(struct gpu_process *process, int64_t device, int64_t queue)
{
    return lane_for(process, LANE_QUEUE, device, queue);
}

/* The profilers write 0 where there is no call. */
static uint64_t link_of(int64_t correlation)
{
    return (uint64_t)MAX(correlation, 0);
}

static uint32_t detail_with_args(struct timeline *t, const struct detail *detail, int64_t correlation)
{
    struct detail with_args = *detail;
    char *args = xprintf("{\"correlation\":%" PRId64 "}", correlation);

    with_args.args = name_add(&t->names, str_of(args));
    xfree(args);
    return timeline_detail(t, &with_args);
}

/* Returns whether it was added. */
static bool add_span(struct gpu_process *process, struct gpu_event event, enum kind kind,
                     const struct detail *detail)
{
    if (event.start == NONE || event.end == NONE) {
        process->untimed++;
        return false;
    }

    if (event.start && (process->start == NONE || event.start < process->start))
        process->start = event.start;
    process->end = MAX(process->end, event.end);
    if (!process->keeps_events)
        return false;

    struct event span = {.ts = event.start,
                         .dur = event.end - event.start,
                         .link = link_of(event.correlation),
                         .name = event.name,
                         .lane = event.lane,
                         .form = FORM_SPAN,
                         .kind = (uint8_t)kind};
    if (kind == KIND_CONTROL)
        span.category = CAT_SYNC;
    if (process->keeps_args && span.link)
        span.detail = detail_with_args(&process->t, detail, event.correlation);
    else if (detail != &no_detail)
        span.detail = timeline_detail(&process->t, detail);

    vec_push(&process->t.events, span);
    return true;
}

static enum kind kind_of_kernel(struct str name)
{
    if (kernel_communicates(name))
        return KIND_COMM;

    /* HIP copies and fills memory with kernels of its own, which PyTorch's traces show as copies. */
    if (str_starts(name, "__amd_rocclr_copy") || str_starts(name, "__amd_rocclr_fill"))
        return KIND_COPY;
    return KIND_COMPUTE;
}

void gpu_add_kernel(struct gpu_process *process, struct gpu_event kernel)
{
    while (process->kernel_kinds.n <= kernel.name)
        vec_push(&process->kernel_kinds, KIND_COUNT);
    uint8_t *kind = &process->kernel_kinds.v[kernel.name];
    if (*kind == KIND_COUNT)
        *kind = (uint8_t)kind_of_kernel(timeline_text(&process->t, kernel.name));

    int64_t device = process->t.lanes.v[kernel.lane].device;
    if (!process->has_kernels || device < process->device)
        process->device = device;
    process->has_kernels = true;

    struct detail in_graph = no_detail;
    in_graph.in_graph = true;
    add_span(process, kernel, *kind, kernel.in_graph ? &in_graph : &no_detail);
}

void gpu_add_copy(struct gpu_process *process, struct gpu_event copy, int64_t size)
{
    struct detail detail = no_detail;
    detail.in_graph = copy.in_graph;
    if (size >= 0)
        detail.size = size;
    add_span(process, copy, KIND_COPY, &detail);
}

void gpu_add_call(struct gpu_process *process, struct gpu_event call)
{
    if (add_span(process, call, KIND_RUNTIME, &no_detail) &&
        !note_library_call(&process->library_calls, &process->t, NULL))
        process->has_runtime_calls = true;
}

void gpu_add_sync(struct gpu_process *process, struct gpu_event sync, int64_t awaited_stream,
                  int64_t awaited_call)
{
    struct detail detail = no_detail;

    if (awaited_stream != NONE) {
        char digits[NUMBER_SIZE];
        detail.awaits_tid =
            name_add(&process->t.names, str_between(digits, format_int(digits, awaited_stream)));
        detail.awaited_call = link_of(awaited_call);
    }
    add_span(process, sync, KIND_CONTROL, &detail);
}

void gpu_add_overhead(struct gpu_process *process, struct gpu_event overhead)
{
    struct detail detail = no_detail;
    detail.category = timeline_name(&process->t, STR("overhead"));
    add_span(process, overhead, KIND_OTHER, &detail);
}

void gpu_add_membership(struct gpu_process *process, const struct payload *payload)
{
    if (payload->communicator == NONE)
        return;

    size_t known = process->memberships.n;
    struct membership *membership = map_at(&process->memberships, KEY(payload->communicator));
    if (process->memberships.n > known)
        *membership = (struct membership){payload->communicator, NONE, NONE};
    if (membership->order == NONE)
        membership->order = payload->key != NONE ? payload->key : payload->rank;

    process->min_world_size = MAX(process->min_world_size, payload->rank_count);
    if (payload->peer >= process->min_world_size && payload->peer < INT32_MAX)
        process->min_world_size = payload->peer + 1;
}

void gpu_add_range(struct gpu_process *process, struct gpu_event range, struct str text,
                   const struct payload *payload)
{
    struct range_meaning meaning = range_meaning(&process->t, text);
    struct detail shaped = no_detail;

    if (payload)
        gpu_add_membership(process, payload);

    range.name = meaning.name;
    range.correlation = NONE;
    shaped.shapes = meaning.shapes;
    if (add_span(process, range, meaning.kind, meaning.shapes ? &shaped : &no_detail))
        note_library_call(&process->library_calls, &process->t, payload);
}
