/* Ascend's profiler database: ascend_pytorch_profiler_N.db and msprof_N.db. */
#include "base/message.h"
#include "base/sort.h"
#include "read/ascend/ascend.h"
#include "read/ascend/metadata.h"
#include "read/database.h"
#include "read/format.h"
#include "read/meaning.h"
#include "record/frame.h"
#include "timeline/index.h"
#include "timeline/link.h"

enum { API_OPERATOR = 50001, API_QUEUE = 50002, API_PYTHON = 50003, NOT_RECORDED = 65534 };
/* The database has no lanes. These stand in for the pids of the trace's. */
enum { DEVICE_PID = 0, COMMUNICATION_PID = 1 };

struct frame {
    int64_t depth;
    uint32_t name;
};

struct loader {
    struct timeline t;
    struct profile *p;
    id_index strings, transports, links, rdma_types; /* names, by 1 + their id in the file */
    id_index connections, stacks;                    /* by 1 + their id */
    id_index kernels;                                /* by 1 + globalTaskId: a name << 32 | a detail */
    id_index tasks;                                  /* events, by 1 + globalTaskId */
    id_index owners, operator_links;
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

static uint32_t named_lane(struct loader *l, int64_t pid, int64_t tid, const char *prefix, struct str name)
{
    uint32_t lane = timeline_numbered_lane(&l->t, pid, tid);
    if (!l->t.lanes.v[lane].name) {
        char *text = name.p ? xprintf("%s %.*s Communication", prefix, STR_ARG(name))
                            : xprintf("%s %lld", prefix, (long long)tid);
        l->t.lanes.v[lane].name = name_add(&l->t.names, str_of(text));
        free(text);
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
        free(name);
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
        frame.depth += frame_is_users(timeline_text(&l->t, frame.name)) ? 0 : INT32_MAX;
        struct frame *known = map_at(&best, KEY(rows_int(&rows, 0)));
        if (frame.name && (!known->name || frame.depth < known->depth))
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

static int load_pytorch(struct loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "PYTORCH_API",
             "startNs,endNs,globalTid,name,?type,?connectionId,?inputShapes,?callchainId,?sequenceNumber,?"
             "fwdThreadId")
    {
        int64_t type = rows_int(&rows, P_TYPE);
        uint32_t name = name_at(l, &l->strings, &rows, P_NAME);
        struct str text = timeline_text(&l->t, name);
        bool dequeue = str_starts(text, "Dequeue"),
             queue = type == API_QUEUE || (type == NONE && (dequeue || str_starts(text, "Enqueue")));
        enum kind kind = queue                                  ? KIND_QUEUE
                         : type == API_PYTHON                   ? KIND_PYTHON
                         : type == API_OPERATOR || type == NONE ? KIND_OP
                                                                : KIND_ANNOTATION;
        struct event *span = add_span(l, &rows, kind, name, thread_lane(l, rows_int(&rows, P_THREAD)));
        if (queue) {
            span->flags = dequeue ? EVENT_DEQUEUE : EVENT_ENQUEUE;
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
        index_add(&l->owners, key_of(rows_int(&rows, 5)), ascend_add_owner(&l->t, l->t.events.n - 1, &seen));
    }
    index_build(&l->operator_links);
    index_build(&l->owners);
    map_free(&seen);
    map_free(&groups);
    return rows.status;
}

static int load_kernels(struct loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "COMPUTE_TASK_INFO", "globalTaskId,name,?taskType,?inputShapes")
    {
        struct detail detail = no_detail;
        detail.core = name_at(l, &l->strings, &rows, 2);
        detail.shapes = shapes_at(l, &rows, 3);
        index_add(&l->kernels, key_of(rows_int(&rows, 0)),
                  (size_t)name_at(l, &l->strings, &rows, 1) << 32 | timeline_detail(&l->t, &detail));
    }
    index_build(&l->kernels);
    return rows.status;
}

static void set_device(struct timeline *t, struct event *event, int64_t device)
{
    struct detail detail = *detail_of(t, event);
    detail.device = detail.device == NONE ? device : detail.device;
    event->detail = timeline_detail(t, &detail);
}

static int load_tasks(struct loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "TASK", "startNs,endNs,globalTaskId,?taskType,?streamId,?connectionId,?deviceId")
    {
        uint64_t id = key_of(rows_int(&rows, 2)), link = key_of(rows_int(&rows, 5));
        const struct indexed *kernel = index_find(&l->kernels, id),
                             *owner = index_find(&l->operator_links, link);
        uint32_t name = kernel ? (uint32_t)(kernel->item >> 32) : name_at(l, &l->strings, &rows, 3);
        bool copy = !owner && str_starts(timeline_text(&l->t, name), "MEMCPY_");
        struct event *task =
            add_span(l, &rows,
                     kernel ? KIND_COMPUTE
                     : copy ? KIND_COPY
                            : KIND_CONTROL,
                     name, named_lane(l, DEVICE_PID, rows_int(&rows, 4), "Stream", (struct str){0}));
        int64_t device = rows_int(&rows, 6);
        task->link = link;
        task->detail = kernel ? (uint32_t)kernel->item : 0;
        set_device(&l->t, task, device);
        if (owner)
            set_device(&l->t, &l->t.events.v[owner->item], device);
        if (!kernel)
            index_add(&l->tasks, id, l->t.events.n - 1);
        l->p->device = l->p->device == NONE ? device : l->p->device;
    }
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

/* By the operator's id; failing that by the task's connection, and failing that an owner with no span. */
static uint64_t owner_of(struct loader *l, const struct rows *rows, const struct event *task)
{
    size_t owner = look_up(&l->owners, rows, C_OP_ID);
    uint32_t name = name_at(l, &l->strings, rows, C_OP_NAME), group = name_at(l, &l->strings, rows, C_GROUP);
    const struct indexed *span = index_find(&l->operator_links, task->link);
    if (owner)
        return owner;
    vec_push(&l->t.owners, (struct task_owner){name, group, 1, NONE, span ? span->item + 1 : 0});
    return l->t.owners.n;
}

static void add_subtask(struct loader *l, const struct rows *rows, struct event task)
{
    struct detail detail = no_detail;
    detail.device = detail_of(&l->t, &task)->device;
    detail.plane = rows_int(rows, C_PLANE);
    detail.master = rows_int(rows, C_MASTER) == NONE ? -1 : rows_int(rows, C_MASTER) != 0;
    detail.src_rank = ascend_rank(rows_int(rows, C_SRC));
    detail.dst_rank = ascend_rank(rows_int(rows, C_DST));
    detail.size = rows_int(rows, C_SIZE);
    detail.transport = name_at(l, &l->transports, rows, C_TRANSPORT);
    detail.link_type = name_at(l, &l->links, rows, C_LINK);
    detail.rdma_type = name_at(l, &l->rdma_types, rows, C_RDMA);
    task.form = FORM_TASK;
    task.name = name_at(l, &l->strings, rows, C_NAME);
    task.link = owner_of(l, rows, &task);
    task.detail = timeline_detail(&l->t, &detail);
    vec_push(&l->t.events, task);
}

static int load_subtasks(struct loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "COMMUNICATION_TASK_INFO",
             "globalTaskId,name,taskType,?planeId,?groupName,?rdmaType,?srcRank,?dstRank,?transportType,?"
             "size,?linkType,?opId,?isMaster")
    {
        uint64_t id = key_of(rows_int(&rows, C_TASK));
        if (rows_int(&rows, C_PLANE) == -1 || rows_int(&rows, C_TRANSPORT) == NOT_RECORDED) /* level 0 */
            continue;
        const struct indexed *task = index_find(&l->tasks, id);
        for (; task && task < l->tasks.v + l->tasks.n && task->id == id; task++)
            add_subtask(l, &rows, l->t.events.v[task->item]);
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

static int read_database(struct reading *run, struct profile *p)
{
    static int (*const parts[])(struct loader *) = {
        load_all_names,  load_metadata,  load_steps,   load_connections, load_stacks,   load_pytorch,
        load_host_calls, load_operators, load_kernels, load_tasks,       load_subtasks, load_frequency};
    struct loader l = {.p = p};
    int status = 0;
    timeline_init(&l.t);
    for (size_t i = 0; i < COUNT_OF(parts) && !status; i++)
        status = parts[i](&l) ? -1 : 0;
    id_index *const indexes[] = {&l.strings, &l.transports, &l.links, &l.rdma_types, &l.connections,
                                 &l.stacks,  &l.kernels,    &l.tasks, &l.owners,     &l.operator_links};
    for (size_t i = 0; i < COUNT_OF(indexes); i++)
        vec_free(indexes[i]);
    if (!status) {
        timeline_drop_untimed(&l.t, p->in.name);
        timeline_explain(&l.t);
        timeline_link(&l.t, LINK_ASCEND);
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
    return database_has(p->db, "PYTORCH_API", NULL)                                     ? RICH_PYTORCH_DB
           : database_has(p->db, "TASK", NULL) || database_has(p->db, "CANN_API", NULL) ? RICH_MSPROF_DB
                                                                                        : 0;
}

static int64_t own_rank(struct profile *p)
{
    struct rows rows;
    int64_t rank = NONE;
    for (rows_open(&rows, p->db, p->path, "RANK_DEVICE_MAP", "?rankId"); rows_next(&rows);)
        rank = rank == NONE ? ascend_rank(rows_int(&rows, 0)) : rank;
    return rank;
}

const struct format ascend_db_format = {"ascend-db", HOLDS_TIMELINE, detect, own_rank, read_database};
