#include "read/ascend/ascend_trace.h"

#include "base/message.h"
#include "read/ascend/ascend.h"
#include "read/chrome/fields.h"
#include "timeline/index.h"
#include "timeline/keyed.h"

enum lane_role { LANE_UNNAMED, LANE_HOST, LANE_CANN, LANE_DEVICE, LANE_OPERATORS, LANE_PLANE, LANE_DERIVED };

struct lane_info {
    enum lane_role role;
    uint32_t group;
    int64_t plane;
    nest operators; /* each item is the `link` for its tasks */
    struct lane_info *operator_lane;
    struct keyed latest[2]; /* of a plane: the last two sub-tasks, while they are gone through by time */
};

struct classifier {
    struct timeline *t;
    struct lane_info *lanes;
    id_index operators; /* by connection id */
    uint32_t rdma_send; /* that name, or NO_ID */
    size_t orphans;     /* sub-tasks that no operator began before */

    /* Of `struct keyed`. */
    struct spool *kernel_launches, *unsure_tasks; /* by connection id */
    struct spool *subtasks;                       /* by start; only where some are RDMA's */
};

enum category ascend_category(const struct fields *f)
{
    struct str cat = field_at(f, S_cat)->text;
    if (str_is(cat, "enqueue"))
        return CAT_ENQUEUE;
    if (str_is(cat, "dequeue"))
        return CAT_DEQUEUE;
    if (str_is(cat, "HostToDevice"))
        return CAT_LAUNCH_FLOW;
    if (cat.n)
        return CAT_OTHER;

    if (field_present(f, S_transport))
        return CAT_ASCEND_SUBTASK;
    if (field_present(f, S_task_type))
        return CAT_ASCEND_TASK;
    return field_present(f, S_mode) && field_present(f, S_connection) ? CAT_ASCEND_CALL : CAT_OTHER;
}

void ascend_take_args(struct chrome_part *part, const struct fields *f, struct detail *detail)
{
    detail->core = field_name(part, f, S_task_type);
    detail->src_rank = ascend_rank(field_int(f, S_src));
    detail->dst_rank = ascend_rank(field_int(f, S_dst));
    detail->transport = field_name(part, f, S_transport);
    detail->link_type = field_name(part, f, S_link);
    if (field_present(f, S_size))
        detail->size = field_int(f, S_size);
}

static const struct process *process_of(const struct timeline *t, const struct lane *lane)
{
    static const struct process unnamed;
    const struct process *process = map_find(&t->processes, timeline_text(t, lane->pid));
    return process ? process : &unnamed;
}

bool ascend_trace_detect(const struct chrome_part *part)
{
    const struct timeline *t = &part->timeline;
    static const char *const names[] = {"Ascend Hardware", "CANN", "HCCL", "AI Core Freq",
                                        "Overlap Analysis"};
    bool named_like_ascend = false;
    vec_each (process, &t->processes) {
        struct str name = timeline_text(t, process->name);
        if (str_choose(name, names, COUNT_OF(names)) >= 0)
            return true;
        named_like_ascend |= str_is(name, "Communication");
    }

    if (part->categories & 1 << CAT_KERNEL)
        return false;
    if ((part->categories & 1 << CAT_ENQUEUE) || part->categories >> CAT_ASCEND_TASK)
        return true;

    vec_each (name, &t->names.items)
        if (named_like_ascend && str_starts(*name, "hcom_"))
            return true;
    return false;
}

/* Newer labels say "NPU 3". Before that, a lane's pid was the host's pid << 10, with the device in its low 5
 * bits. */
static int64_t device_of(const struct timeline *t, const struct lane *lane)
{
    struct str labels = timeline_text(t, process_of(t, lane)->labels);
    int64_t pid = parse_int(timeline_text(t, lane->pid));
    char host[NUMBER_SIZE];
    if (str_starts(labels, "NPU "))
        return parse_leading(str_after(labels, 4));

    enum { HOST_SHIFT = 10, DEVICE_MASK = 31 };
    if (pid <= 1 << HOST_SHIFT ||
        !map_find(&t->processes, str_between(host, format_int(host, pid >> HOST_SHIFT))))
        return NONE;
    return pid & DEVICE_MASK;
}

static struct lane_info describe_lane(struct timeline *t, const struct lane *lane)
{
    struct str process = timeline_text(t, process_of(t, lane)->name), thread = timeline_text(t, lane->name);
    struct lane_info info = {.role = process.n ? LANE_HOST : LANE_UNNAMED, .plane = NONE};

    if (str_is(process, "CANN"))
        info.role = LANE_CANN;
    else if (str_is(process, "Ascend Hardware"))
        info.role = LANE_DEVICE;
    else if (str_is(process, "Overlap Analysis"))
        info.role = LANE_DERIVED;
    else if (str_is(process, "HCCL") || str_is(process, "Communication"))
        info.role = str_starts(thread, "Plane ") ? LANE_PLANE : LANE_OPERATORS;

    if (info.role == LANE_PLANE)
        info.plane = parse_leading(str_after(thread, strlen("Plane ")));
    if (str_starts(thread, "Group ") && str_ends(thread, " Communication") &&
        thread.n > strlen("Group  Communication"))
        info.group = name_add(&t->names, str_between(thread.p + strlen("Group "),
                                                     thread.p + thread.n - strlen(" Communication")));
    return info;
}

/* A cut file may have lost its lane names; the events' arguments still tell the lanes apart. */
static void infer_lane(const struct timeline *t, struct lane_info *lane, const struct event *event)
{
    if (event->category == CAT_ASCEND_SUBTASK &&
        (lane->role == LANE_UNNAMED || (lane->role == LANE_OPERATORS && !t->lanes.v[event->lane].name))) {
        lane->role = LANE_PLANE;
        lane->plane = parse_int(timeline_text(t, t->lanes.v[event->lane].tid));
    } else if (lane->role == LANE_UNNAMED && event->category >= CAT_ASCEND_TASK) {
        lane->role = event->category == CAT_ASCEND_TASK ? LANE_DEVICE : LANE_CANN;
    } else if (lane->role == LANE_UNNAMED && event->category == CAT_OTHER && event->link &&
               str_starts(timeline_text(t, event->name), "hcom_")) {
        lane->role = LANE_OPERATORS;
    }
}

static void add_operator(struct classifier *c, struct event *event, iteration_counts *seen)
{
    struct timeline *t = c->t;
    struct lane_info *lane = &c->lanes[event->lane];
    struct detail detail = *detail_of(t, event);
    detail.group = lane->group;
    detail.collective = ascend_collective(t, event->name);
    event->detail = timeline_detail(t, &detail);
    event->kind = KIND_COMM;

    index_add(&c->operators, event->link, 0);
    nest_add(&lane->operators, event->ts, event->dur, (uint32_t)ascend_add_owner(t, event, seen));
}

/* All that the device tasks and the sub-tasks depend on. */
static void classify_host_and_operators(struct classifier *c)
{
    iteration_counts seen = {0};
    each_event (event, c->t, READ_WRITE) {
        struct lane_info *lane = &c->lanes[event->lane];
        if (lane->role == LANE_DERIVED)
            event->form = FORM_DROPPED;
        if (event->form != FORM_SPAN)
            continue;

        infer_lane(c->t, lane, event);
        if (lane->role == LANE_OPERATORS) {
            add_operator(c, event, &seen);
        } else if (lane->role == LANE_CANN) {
            event->kind = KIND_RUNTIME;
            if (event->link && str_is(timeline_text(c->t, event->name), "Node@launch"))
                keyed_add(c->kernel_launches, (int64_t)event->link, 0, event);
        } else if (event->category == CAT_ENQUEUE || event->category == CAT_DEQUEUE) {
            event->kind = KIND_QUEUE;
            event->flags |= event->category == CAT_ENQUEUE ? EVENT_ENQUEUE : EVENT_DEQUEUE;
        }
    }
    map_free(&seen);
}

/* A task on a core that is not known here is taken for control, until find_launched_kernels. */
static enum kind device_task_kind(const struct classifier *c, const struct event *task)
{
    static const char *const cores[] = {"AI_CORE", "AI_VECTOR_CORE", "AI_CPU", "MIX_AIC",
                                        "MIX_AIV", "DSA_SQE",        "Other"};
    struct str name = timeline_text(c->t, task->name),
               core = timeline_text(c->t, detail_of(c->t, task)->core);

    if (index_find(&c->operators, task->link))
        return KIND_CONTROL;
    if (str_starts(name, "MEMCPY_"))
        return KIND_COPY;
    if (str_starts(name, "EVENT_") || str_starts(name, "NOTIFY_") || str_starts(name, "PROFILING_") ||
        ascend_runs_communication(name))
        return KIND_CONTROL;

    if (str_choose(core, cores, COUNT_OF(cores)) >= 0)
        return KIND_COMPUTE;

    keyed_add(c->unsure_tasks, (int64_t)task->link, event_index(c->t, task), task);
    return KIND_CONTROL;
}

static void find_launched_kernels(const struct classifier *c)
{
    struct lookup launches = lookup_open(c->kernel_launches);

    spool_each (struct keyed, task, c->unsure_tasks) {
        if (lookup_key(&launches, task.key)) {
            task.event.kind = KIND_COMPUTE;
            timeline_put(c->t, task.index, &task.event);
        }
    }
    lookup_close(&launches);
}

/* The nearest operator thread before the plane's in tid order, or the only one. */
static struct lane_info *find_operator_lane(const struct classifier *c, const struct lane *plane)
{
    const struct timeline *t = c->t;
    struct lane_info *nearest = NULL, *any = NULL;
    int64_t own_tid = parse_int(timeline_text(t, plane->tid)), nearest_tid = NONE;
    size_t count = 0;

    for (size_t i = 0; i < t->lanes.n; i++) {
        if (!c->lanes[i].operators.n || t->lanes.v[i].pid != plane->pid)
            continue;
        int64_t tid = parse_int(timeline_text(t, t->lanes.v[i].tid));
        any = &c->lanes[i];
        count++;
        if (tid < own_tid && tid > nearest_tid) {
            nearest = any;
            nearest_tid = tid;
        }
    }
    return count == 1 ? any : nearest;
}

/* The trace gives no RDMA type. A send of more than this many bytes is a payload. */
enum { NOTIFICATION_SIZE = 4 };

static uint32_t rdma_type(struct timeline *t, bool is_payload)
{
    return name_add(&t->names, is_payload ? STR("RDMA_SEND_PAYLOAD") : STR("RDMA_SEND_NOTIFY"));
}

static void make_subtask(struct classifier *c, struct event *event)
{
    struct timeline *t = c->t;
    const struct lane_info *lane = &c->lanes[event->lane];
    size_t begun = lane->operator_lane ? nest_count_until(&lane->operator_lane->operators, event->ts) : 0;
    if (!begun) {
        event->form = FORM_DROPPED;
        c->orphans++;
        return;
    }

    struct detail detail = *detail_of(t, event);
    detail.plane = lane->plane;
    if (event->name == c->rdma_send)
        detail.rdma_type = rdma_type(t, detail.size > NOTIFICATION_SIZE);

    event->form = FORM_TASK;
    event->detail = timeline_detail(t, &detail);
    event->link = lane->operator_lane->operators.v[begun - 1].item;
    if (c->rdma_send != NO_ID)
        keyed_add(c->subtasks, event->ts, event_index(t, event), event);
}

/* A payload may be as small as a notification. It is followed by its notification, and then by the wait for
 * the answer. */
static void find_small_payloads(const struct classifier *c)
{
    struct timeline *t = c->t;

    spool_each (struct keyed, task, c->subtasks) {
        struct keyed *latest = c->lanes[task.event.lane].latest;
        struct event *send = &latest[0].event;

        if (send->name == c->rdma_send && latest[1].event.name == c->rdma_send &&
            str_is(timeline_text(t, task.event.name), "Notify_Wait") &&
            detail_of(t, send)->size <= NOTIFICATION_SIZE) {
            struct detail detail = *detail_of(t, send);
            detail.rdma_type = rdma_type(t, true);
            send->detail = timeline_detail(t, &detail);
            timeline_put(t, latest[0].index, send);
        }

        latest[0] = latest[1];
        latest[1] = task;
    }
}

static void classify_tasks(struct classifier *c)
{
    struct timeline *t = c->t;
    index_build(&c->operators);
    for (size_t i = 0; i < t->lanes.n; i++) {
        nest_build(&c->lanes[i].operators);
        if (c->lanes[i].role == LANE_PLANE)
            c->lanes[i].operator_lane = find_operator_lane(c, &t->lanes.v[i]);
    }

    each_event (event, t, READ_WRITE) {
        if (event->form == FORM_SPAN && c->lanes[event->lane].role == LANE_DEVICE)
            event->kind = (uint8_t)device_task_kind(c, event);
        else if (event->form == FORM_SPAN && c->lanes[event->lane].role == LANE_PLANE)
            make_subtask(c, event);
    }

    if (spool_count(c->unsure_tasks))
        find_launched_kernels(c);
    find_small_payloads(c);
}

void ascend_trace_classify(struct timeline *t, const char *path)
{
    struct classifier c = {.t = t,
                           .lanes = xcalloc(t->lanes.n, sizeof *c.lanes),
                           .rdma_send = intern_find(&t->names, STR("RDMASend")),
                           .kernel_launches = keyed_new(),
                           .unsure_tasks = keyed_new(),
                           .subtasks = keyed_new()};
    for (size_t i = 0; i < t->lanes.n; i++) {
        c.lanes[i] = describe_lane(t, &t->lanes.v[i]);
        t->lanes.v[i].device = device_of(t, &t->lanes.v[i]);
    }

    classify_host_and_operators(&c);
    classify_tasks(&c);
    warning(c.orphans, "%s: dropped a communication sub-task that comes before any operator", path);
    t->level = ascend_level(t);

    for (size_t i = 0; i < t->lanes.n; i++)
        vec_free(&c.lanes[i].operators);
    xfree(c.lanes);
    vec_free(&c.operators);
    timeline_free_spool(t, c.kernel_launches);
    timeline_free_spool(t, c.unsure_tasks);
    timeline_free_spool(t, c.subtasks);
}
