/* Ascend's profiler database: ascend_pytorch_profiler_N.db and msprof_N.db. */
#include <math.h>

#include "base/message.h"
#include "base/sort.h"
#include "read/ascend/ascend.h"
#include "read/ascend/kernel_facts.h"
#include "read/ascend/memory.h"
#include "read/ascend/metadata.h"
#include "read/database.h"
#include "read/format.h"
#include "read/kineto/frame.h"
#include "read/survey.h"
#include "timeline/index.h"

enum { API_OPERATOR = 50001, API_QUEUE = 50002, API_PYTHON = 50003, NOT_RECORDED = 65534 };
/* The database has no lanes. These stand in for the pids of the trace's. */
enum { DEVICE_PID = 0, COMMUNICATION_PID = 1 };

struct frame {
    int64_t depth;
    uint32_t name;
    bool users;
};

struct kernel {
    uint32_t name, detail;
};

struct loader {
    struct timeline t;
    struct profile *p;
    unsigned keep;
    MAP(struct buf) pipes;                           /* by globalTaskId */
    id_index strings, transports, links, rdma_types; /* names, by 1 + their id in the file */
    id_index connections, stacks;                    /* by 1 + their id */
    MAP(struct kernel) kernels;                      /* by globalTaskId */
    id_index tasks;          /* events, by 1 + globalTaskId, each id's in time order */
    id_index owners;         /* their `link`, by 1 + opId */
    id_index named_owners;   /* the same, by the operator's name */
    id_index operator_links; /* events, by their `link` */
    MAP(bool) subtasks_seen; /* by globalTaskId and operator */
    bool has_steps;
};

#define FOR_ROWS(l, rows, table, columns) \
    for (rows_open(&(rows), (l)->p->db, (l)->p->in.name, table, columns); rows_next(&(rows));)

static uint64_t key_of(int64_t id)
{
    return id == NONE ? 0 : (uint64_t)id + 1;
}

static size_t look_up(const id_index *index, const struct rows *rows, int column)
{
    const struct indexed *found = index_find(index, key_of(rows_int(rows, column)));
    return found ? found->item : 0;
}

/* Most versions store an id, and some the text itself. */
static uint32_t name_at(struct loader *l, const id_index *names, const struct rows *rows, int column)
{
    if (rows_int(rows, column) == NONE)
        return timeline_name(&l->t, rows_text(rows, column));
    uint32_t name = (uint32_t)look_up(names, rows, column);
    return str_is(timeline_text(&l->t, name), "N/A") ? 0 : name;
}

static uint32_t shapes_at(struct loader *l, const struct rows *rows, int column)
{
    struct buf text = {0};
    json_unescape(&text, timeline_text(&l->t, name_at(l, &l->strings, rows, column)));
    uint32_t shapes = ascend_shapes(&l->t, (struct str){text.p, text.n});
    buf_free(&text);
    return shapes;
}

static int load_names(struct loader *l, id_index *names, const char *table, const char *columns)
{
    struct rows rows;
    FOR_ROWS(l, rows, table, columns)
    index_add(names, key_of(rows_int(&rows, 0)), timeline_name(&l->t, rows_text(&rows, 1)));
    index_build(names);
    return rows.status;
}

static int load_all_names(struct loader *l)
{
    return load_names(l, &l->strings, "STRING_IDS", "id,value") ||
           load_names(l, &l->transports, "ENUM_HCCL_TRANSPORT_TYPE", "id,name") ||
           load_names(l, &l->links, "ENUM_HCCL_LINK_TYPE", "id,name") ||
           load_names(l, &l->rdma_types, "ENUM_HCCL_RDMA_TYPE", "id,name");
}

static int load_metadata(struct loader *l)
{
    struct rows rows;
    metadata_load_groups(&l->t, l->p->metadata);
    FOR_ROWS(l, rows, "META_DATA", "?name,?value")
    {
        if (str_is(rows_text(&rows, 0), "parallel_group_info"))
            metadata_parse_groups(&l->t, rows_text(&rows, 1));
        else if (str_is(rows_text(&rows, 0), "distributed_args"))
            l->p->world_size = metadata_parse_world_size(rows_text(&rows, 1));
    }
    return rows.status;
}

static int load_hardware(struct loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "NPU_INFO", "?name")
    {
        l->t.hardware = timeline_name(&l->t, rows_text(&rows, 0));
    }
    return rows.status;
}

static uint32_t named_lane(struct loader *l, int64_t pid, int64_t tid, const char *prefix, struct str name)
{
    uint32_t lane = timeline_numbered_lane(&l->t, pid, tid);
    if (!l->t.lanes.v[lane].name) {
        char *text = name.p ? xprintf("%s %.*s Communication", prefix, STR_ARG(name))
                            : xprintf("%s %lld", prefix, (long long)tid);
        l->t.lanes.v[lane].name = name_add(&l->t.names, str_of(text));
        xfree(text);
    }
    return lane;
}

static uint32_t thread_lane(struct loader *l, int64_t global_tid)
{
    return named_lane(l, global_tid >> 32, global_tid & UINT32_MAX, "Thread", (struct str){0});
}

/* Takes the times from the first two columns. One that lacks them is dropped later, with a warning. */
static struct event *add_span(struct loader *l, const struct rows *rows, enum kind kind, uint32_t name,
                              uint32_t lane)
{
    int64_t start = rows_int(rows, 0), end = rows_int(rows, 1);
    struct event span = {.ts = start,
                         .dur = start == NONE || end == NONE ? -1 : end - start,
                         .name = name,
                         .lane = lane,
                         .form = FORM_SPAN,
                         .kind = (uint8_t)kind};
    vec_push(&l->t.events, span);
    return vec_last(&l->t.events);
}

static int load_steps(struct loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "STEP_TIME", "startNs,endNs,id")
    {
        char *name = xprintf("ProfilerStep#%lld", (long long)rows_int(&rows, 2));
        add_span(l, &rows, KIND_STEP, timeline_name(&l->t, str_of(name)),
                 timeline_numbered_lane(&l->t, NONE, NONE));
        l->has_steps = true;
        xfree(name);
    }
    return rows.status;
}

static int load_connections(struct loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "CONNECTION_IDS", "id,connectionId")
    index_add(&l->connections, key_of(rows_int(&rows, 0)), key_of(rows_int(&rows, 1)));
    index_build(&l->connections);
    return rows.status;
}

/* Of a call chain, only the frame that becomes `site` is kept: the innermost of the user's, else the
 * innermost. */
static int load_stacks(struct loader *l)
{
    MAP(struct frame) best = {0};
    struct rows rows;
    FOR_ROWS(l, rows, "PYTORCH_CALLCHAINS", "id,stack,stackDepth")
    {
        struct frame frame = {rows_int(&rows, 2), name_at(l, &l->strings, &rows, 1)};
        frame.users = frame_is_users(timeline_text(&l->t, frame.name));

        struct frame *known = map_at(&best, KEY(rows_int(&rows, 0)));
        bool better = frame.users != known->users ? frame.users : frame.depth < known->depth;
        if (frame.name && (!known->name || better))
            *known = frame;
    }

    vec_each (frame, &best)
        index_add(&l->stacks, key_of(map_ints(&best, frame)[0]), frame->name);
    index_build(&l->stacks);
    map_free(&best);
    return rows.status;
}

enum { P_THREAD = 2, P_NAME, P_TYPE, P_CONNECTION, P_SHAPES, P_CHAIN, P_SEQUENCE, P_FORWARD_THREAD };

/* A backward operator has the sequence number of its forward one, and names that one's thread. */
static void add_operator(struct loader *l, const struct rows *rows, struct event *op)
{
    struct detail detail = no_detail;
    detail.shapes = shapes_at(l, rows, P_SHAPES);
    detail.stack = (uint32_t)look_up(&l->stacks, rows, P_CHAIN);
    op->detail = timeline_detail(&l->t, &detail);

    if (step_number(timeline_text(&l->t, op->name)) != NONE) {
        op->kind = KIND_STEP;
        op->form = l->has_steps ? FORM_DROPPED : FORM_SPAN;
    } else if (rows_int(rows, P_SEQUENCE) >= 0) {
        vec_push(&l->t.flows, (struct flow){op->ts, key_of(rows_int(rows, P_SEQUENCE)), op->lane, true,
                                            rows_int(rows, P_FORWARD_THREAD) > 0});
    }
}

/* Forward operators that make no node share the number of the next that does, so the latest must be found
 * first. */
SORT_DEFINE(sort_latest_first, struct flow, a->ts > b->ts)

/* Older files have no type. */
static enum kind api_kind(int64_t type, struct str name)
{
    if (type == NONE)
        return str_starts(name, "Dequeue") || str_starts(name, "Enqueue") ? KIND_QUEUE : KIND_OP;
    if (type == API_QUEUE)
        return KIND_QUEUE;
    if (type == API_PYTHON)
        return KIND_PYTHON;
    return type == API_OPERATOR ? KIND_OP : KIND_ANNOTATION;
}

static int load_pytorch(struct loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "PYTORCH_API",
             "startNs,endNs,globalTid,name,?type,?connectionId,?inputShapes,?callchainId,?sequenceNumber,?"
             "fwdThreadId")
    {
        uint32_t name = name_at(l, &l->strings, &rows, P_NAME);
        enum kind kind = api_kind(rows_int(&rows, P_TYPE), timeline_text(&l->t, name));
        struct event *span = add_span(l, &rows, kind, name, thread_lane(l, rows_int(&rows, P_THREAD)));

        if (kind == KIND_QUEUE) {
            span->flags = str_starts(timeline_text(&l->t, name), "Dequeue") ? EVENT_DEQUEUE : EVENT_ENQUEUE;
            span->link = look_up(&l->connections, &rows, P_CONNECTION);
        } else if (kind == KIND_OP) {
            add_operator(l, &rows, span);
        }
    }
    sort_latest_first(l->t.flows.v, l->t.flows.n);
    return rows.status;
}

static int load_host_calls(struct loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "CANN_API", "startNs,endNs,globalTid,name,?connectionId")
    add_span(l, &rows, KIND_RUNTIME, name_at(l, &l->strings, &rows, 3), thread_lane(l, rows_int(&rows, 2)))
        ->link = key_of(rows_int(&rows, 4));
    if (rows.status)
        return -1;

    FOR_ROWS(l, rows, "GC_RECORD", "?startNs,?endNs,?globalTid")
    add_span(l, &rows, KIND_OTHER, timeline_name(&l->t, STR("GC")), thread_lane(l, rows_int(&rows, 2)));
    return rows.status;
}

static int load_operators(struct loader *l)
{
    iteration_counts seen = {0};
    MAP(char) groups = {0};
    struct rows rows;
    FOR_ROWS(l, rows, "COMMUNICATION_OP", "startNs,endNs,opName,?groupName,?connectionId,?opId,?deviceId")
    {
        struct detail detail = no_detail;
        uint32_t name = name_at(l, &l->strings, &rows, 2);
        detail.group = name_at(l, &l->strings, &rows, 3);
        detail.collective = ascend_collective(&l->t, name);
        detail.device = rows_int(&rows, 6);

        const char *group = map_at(&groups, KEY(detail.group));
        struct event *span = add_span(
            l, &rows, KIND_COMM, name,
            named_lane(l, COMMUNICATION_PID, group - groups.v, "Group", timeline_text(&l->t, detail.group)));
        span->link = key_of(rows_int(&rows, 4));
        span->detail = timeline_detail(&l->t, &detail);
        index_add(&l->operator_links, span->link, l->t.events.n - 1);

        uint64_t owner = ascend_add_owner(&l->t, l->t.events.n - 1, &seen);
        index_add(&l->owners, key_of(rows_int(&rows, 5)), owner);
        index_add(&l->named_owners, name, owner);
    }

    index_build(&l->operator_links);
    index_build(&l->owners);
    index_build(&l->named_owners);
    map_free(&seen);
    map_free(&groups);
    return rows.status;
}

static int load_pipes(struct loader *l)
{
    enum { TASK, COUNTER, VALUE };
    struct rows rows;
    if (!(l->keep >> KIND_COMPUTE & 1))
        return 0;

    FOR_ROWS(l, rows, "TASK_PMU_INFO", "?globalTaskId,?name,?value")
    {
        double value = sqlite3_column_double(rows.statement, VALUE);
        if (value <= 0)
            continue;

        struct str name = ascend_pipe_name(timeline_text(&l->t, name_at(l, &l->strings, &rows, COUNTER)));
        if (name.n)
            ascend_add_pipe(map_at(&l->pipes, KEY(rows_int(&rows, TASK))), name,
                            round_to_int(value * pow(10, PIPE_DECIMALS)));
    }
    return rows.status;
}

/* From K_PARTS on, the columns are in the order of `enum operand_part`. */
enum { K_TASK, K_NAME, K_CORE, K_PARTS };

static uint32_t operands_at(struct loader *l, const struct rows *rows, struct buf texts[PART_COUNT])
{
    struct str parts[PART_COUNT];
    for (int i = 0; i < PART_COUNT; i++) {
        texts[i].n = 0;
        if (i != PART_SHAPES) /* which the span has already */
            json_unescape(&texts[i], timeline_text(&l->t, name_at(l, &l->strings, rows, K_PARTS + i)));
        parts[i] = buf_str(&texts[i]);
    }
    return ascend_operands(&l->t, parts);
}

static int load_kernels(struct loader *l)
{
    struct buf texts[PART_COUNT] = {0};
    struct rows rows;

    FOR_ROWS(l, rows, "COMPUTE_TASK_INFO",
             "globalTaskId,name,?taskType,?opType,?inputShapes,?inputDataTypes,?inputFormats,?outputShapes,"
             "?outputDataTypes,?outputFormats")
    {
        struct buf *pipes = map_find(&l->pipes, KEY(rows_int(&rows, K_TASK)));
        struct detail detail = no_detail;
        detail.core = name_at(l, &l->strings, &rows, K_CORE);
        detail.shapes = shapes_at(l, &rows, K_PARTS + PART_SHAPES);
        detail.operands = operands_at(l, &rows, texts);
        detail.pipes = pipes ? ascend_end_pipes(&l->t, pipes) : 0;
        struct kernel kernel = {name_at(l, &l->strings, &rows, K_NAME), timeline_detail(&l->t, &detail)};

        struct kernel *known = map_at(&l->kernels, KEY(rows_int(&rows, K_TASK)));
        if (!known->name)
            *known = kernel;
    }

    for (size_t i = 0; i < PART_COUNT; i++)
        buf_free(&texts[i]);
    return rows.status;
}

static void set_device(struct timeline *t, struct event *event, int64_t device)
{
    struct detail detail = *detail_of(t, event);
    if (detail.device == NONE)
        detail.device = device;
    event->detail = timeline_detail(t, &detail);
}

enum { T_ID = 2, T_TYPE, T_STREAM, T_CONNECTION, T_DEVICE };

static void add_task(struct loader *l, const struct rows *rows)
{
    struct timeline *t = &l->t;
    int64_t id = rows_int(rows, T_ID), device = rows_int(rows, T_DEVICE);
    uint64_t link = key_of(rows_int(rows, T_CONNECTION));
    const struct kernel *kernel = id == NONE ? NULL : map_find(&l->kernels, KEY(id));
    const struct indexed *owner = index_find(&l->operator_links, link);
    uint32_t name = kernel ? kernel->name : name_at(l, &l->strings, rows, T_TYPE);

    enum kind kind = KIND_CONTROL;
    if (kernel && !ascend_runs_communication(timeline_text(t, name)))
        kind = KIND_COMPUTE;
    else if (!owner && str_starts(timeline_text(t, name), "MEMCPY_"))
        kind = KIND_COPY;

    uint32_t lane = named_lane(l, DEVICE_PID, rows_int(rows, T_STREAM), "Stream", (struct str){0});
    struct event *task = add_span(l, rows, kind, name, lane);
    task->link = link;
    task->detail = kernel ? kernel->detail : 0;
    set_device(t, task, device);

    if (owner)
        set_device(t, &t->events.v[owner->item], device);
    if (kind != KIND_COMPUTE)
        index_add(&l->tasks, key_of(id), t->events.n - 1);
    if (l->p->device == NONE)
        l->p->device = device;
}

SORT_DEFINE_WITH(sort_by_start, struct indexed, struct event, context[a->item].ts < context[b->item].ts)

static int load_tasks(struct loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "TASK", "startNs,endNs,globalTaskId,?taskType,?streamId,?connectionId,?deviceId")
    {
        add_task(l, &rows);
    }

    sort_by_start(l->tasks.v, l->tasks.n, l->t.events.v);
    index_build(&l->tasks);
    return rows.status;
}

enum {
    C_TASK,
    C_OP_NAME,
    C_NAME,
    C_PLANE,
    C_GROUP,
    C_RDMA,
    C_SRC,
    C_DST,
    C_TRANSPORT,
    C_SIZE,
    C_LINK,
    C_OP_ID,
    C_MASTER
};

/* For a sub-task whose operator has no row: by the task's connection, and failing that with no span. */
static uint64_t add_owner(struct loader *l, const struct rows *rows, const struct event *task)
{
    const struct indexed *span = index_find(&l->operator_links, task->link);
    struct task_owner owner = {.name = name_at(l, &l->strings, rows, C_OP_NAME),
                               .group = name_at(l, &l->strings, rows, C_GROUP),
                               .iteration = 1,
                               .step = NONE,
                               .event = span ? span->item + 1 : 0};
    vec_push(&l->t.owners, owner);
    return l->t.owners.n;
}

static void add_subtask(struct loader *l, const struct rows *rows, struct event task, uint64_t owner)
{
    struct detail detail = no_detail;
    detail.device = detail_of(&l->t, &task)->device;
    detail.plane = rows_int(rows, C_PLANE);
    if (rows_int(rows, C_MASTER) != NONE)
        detail.master = (int16_t)(rows_int(rows, C_MASTER) != 0);
    detail.src_rank = ascend_rank(rows_int(rows, C_SRC));
    detail.dst_rank = ascend_rank(rows_int(rows, C_DST));
    detail.size = rows_int(rows, C_SIZE);
    detail.transport = name_at(l, &l->transports, rows, C_TRANSPORT);
    detail.link_type = name_at(l, &l->links, rows, C_LINK);
    detail.rdma_type = name_at(l, &l->rdma_types, rows, C_RDMA);

    task.form = FORM_TASK;
    task.name = name_at(l, &l->strings, rows, C_NAME);
    task.link = owner ? owner : add_owner(l, rows, &task);
    task.detail = timeline_detail(&l->t, &detail);
    vec_push(&l->t.events, task);
}

/* The replays of a graph share one globalTaskId, so each operator takes the tasks that start inside it. */
static void add_replays(struct loader *l, const struct rows *rows, uint64_t id, uint64_t owner)
{
    const struct event op = l->t.events.v[l->t.owners.v[owner - 1].event - 1];
    const struct indexed *tasks = l->tasks.v;
    if (op.dur < 0)
        return;

    size_t place;
    FIRST_WHERE(place, l->tasks.n,
                tasks[place].id > id ||
                    (tasks[place].id == id && l->t.events.v[tasks[place].item].ts >= op.ts));
    for (; place < l->tasks.n && tasks[place].id == id; place++) {
        struct event task = l->t.events.v[tasks[place].item];
        if (task.ts >= op.ts + MOST(op.dur, 1))
            break;
        add_subtask(l, rows, task, owner);
    }
}

static void add_subtasks(struct loader *l, const struct rows *rows)
{
    uint64_t id = key_of(rows_int(rows, C_TASK)), operator_key = key_of(rows_int(rows, C_OP_ID));
    const id_index *owners = &l->owners;
    if (!index_find(owners, operator_key)) {
        owners = &l->named_owners;
        operator_key = name_at(l, &l->strings, rows, C_OP_NAME);
    }

    const struct indexed *task = index_find(&l->tasks, id), *owner = index_find(owners, operator_key);
    if (!task)
        return;
    if (task == vec_last(&l->tasks) || task[1].id != id) {
        bool only_owner =
            owner && (owners == &l->owners || owner == vec_last(owners) || owner[1].id != operator_key);
        add_subtask(l, rows, l->t.events.v[task->item], only_owner ? owner->item : 0);
        return;
    }

    /* Each replay may repeat the row. */
    bool *seen = map_at(&l->subtasks_seen, KEY((int64_t)id, owner ? (int64_t)owner->item : 0));
    if (*seen)
        return;
    *seen = true;

    index_each (each, owners, operator_key)
        add_replays(l, rows, id, each->item);
    if (!owner)
        index_each (each, &l->tasks, id)
            add_subtask(l, rows, l->t.events.v[each->item], 0);
}

static int load_subtasks(struct loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "COMMUNICATION_TASK_INFO",
             "globalTaskId,name,taskType,?planeId,?groupName,?rdmaType,?srcRank,?dstRank,?transportType,?"
             "size,?linkType,?opId,?isMaster")
    {
        bool level_0 = rows_int(&rows, C_PLANE) == -1 || rows_int(&rows, C_TRANSPORT) == NOT_RECORDED;
        if (!level_0)
            add_subtasks(l, &rows);
    }
    return rows.status;
}

static int load_frequency(struct loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "AICORE_FREQ", "timestampNs,freq,?deviceId")
    {
        char digits[NUMBER_SIZE];
        struct event counter = {.ts = rows_int(&rows, 0),
                                .name = timeline_name(&l->t, STR("AI Core Freq")),
                                .lane = timeline_numbered_lane(&l->t, NONE, NONE)};
        if (counter.ts == NONE || rows_int(&rows, 1) == NONE)
            continue;
        timeline_set_value(&l->t, &counter, str_between(digits, format_int(digits, rows_int(&rows, 1))));
        set_device(&l->t, &counter, rows_int(&rows, 2));
        vec_push(&l->t.events, counter);
    }
    return rows.status;
}

/* The three columns from `first` on. */
static struct memory_totals totals_at(const struct rows *rows, int first)
{
    return (struct memory_totals){rows_int(rows, first), rows_int(rows, first + 1),
                                  rows_int(rows, first + 2)};
}

static int load_memory(struct loader *l)
{
    enum { M_NAME, M_DEVICE, M_TOTALS, M_SIZE = M_TOTALS + 3, M_RELEASE };
    struct rows rows;
    if (!(l->keep & (KEEP_ALLOCATIONS | KEEP_COUNTERS)))
        return 0;

    FOR_ROWS(l, rows, "OP_MEMORY",
             "?name,?deviceId,?allocationTime,?allocationTotalAllocated,?allocationTotalReserved,?size,"
             "?releaseTime,?releaseTotalAllocated,?releaseTotalReserved")
    {
        struct memory_block block = {.op = name_at(l, &l->strings, &rows, M_NAME),
                                     .size = rows_int(&rows, M_SIZE),
                                     .device = rows_int(&rows, M_DEVICE),
                                     .taken = totals_at(&rows, M_TOTALS),
                                     .released = totals_at(&rows, M_RELEASE)};
        ascend_add_block(&l->t, &block);
    }
    if (rows.status)
        return -1;

    FOR_ROWS(l, rows, "MEMORY_RECORD", "?component,?deviceId,?timestamp,?totalAllocated,?totalReserved")
    {
        struct str component = timeline_text(&l->t, name_at(l, &l->strings, &rows, M_NAME));
        ascend_add_totals(&l->t, component, rows_int(&rows, M_DEVICE), totals_at(&rows, M_TOTALS));
    }
    return rows.status;
}

static int read_database(struct reading *run, struct profile *p)
{
    static int (*const parts[])(struct loader *) = {
        load_all_names, load_metadata,   load_steps,     load_connections, load_stacks,
        load_pytorch,   load_host_calls, load_operators, load_pipes,       load_kernels,
        load_tasks,     load_subtasks,   load_frequency, load_hardware,    load_memory};
    struct loader l = {.p = p, .keep = run->keep};
    int status = 0;
    timeline_init(&l.t);
    for (size_t i = 0; i < COUNT_OF(parts) && !status; i++)
        status = parts[i](&l) ? -1 : 0;

    id_index *const indexes[] = {&l.strings, &l.transports,   &l.links, &l.rdma_types, &l.connections,
                                 &l.stacks,  &l.named_owners, &l.tasks, &l.owners,     &l.operator_links};
    for (size_t i = 0; i < COUNT_OF(indexes); i++)
        vec_free(indexes[i]);
    map_free(&l.kernels);
    vec_each (pipes, &l.pipes)
        buf_free(pipes);
    map_free(&l.pipes);
    map_free(&l.subtasks_seen);

    if (!status) {
        l.t.level = ascend_level(&l.t);
        ascend_finish(run, p, &l.t);
        put_timeline(run, p, &l.t, (struct source){0}, 0);
    }
    timeline_free(&l.t);
    return status;
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    if (!database_has(p->db, "STRING_IDS", NULL))
        return 0;
    if (database_has(p->db, "PYTORCH_API", NULL))
        return RICH_PYTORCH_DB;
    return database_has(p->db, "TASK", NULL) || database_has(p->db, "CANN_API", NULL) ? RICH_MSPROF_DB : 0;
}

const struct format ascend_db_format = {.name = "ascend-db",
                                        .content = HOLDS_TIMELINE,
                                        .detect = detect,
                                        .survey = ascend_db_survey,
                                        .read = read_database};
