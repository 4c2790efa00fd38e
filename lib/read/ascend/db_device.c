/* The device's tables in Ascend's database: kernels, communication operators and their sub-tasks. */
#include <math.h>

#include "base/message.h"
#include "base/sort.h"
#include "read/ascend/ascend.h"
#include "read/ascend/db_loader.h"
#include "read/ascend/kernel_facts.h"

enum { NOT_RECORDED = 65534 };
/* The database has no lanes. These stand in for the pids of the trace's. */
enum { DEVICE_PID = 0, COMMUNICATION_PID = 1 };

static int load_operators(struct db_loader *l)
{
    iteration_counts seen = {0};
    MAP(char) groups = {0};
    struct rows rows;
    FOR_ROWS(l, rows, "COMMUNICATION_OP", "startNs,endNs,opName,?groupName,?connectionId,?opId,?deviceId")
    {
        struct detail detail = no_detail;
        uint32_t name = db_name_at(l, &l->strings, &rows, 2);
        detail.group = db_name_at(l, &l->strings, &rows, 3);
        detail.collective = ascend_collective(&l->t, name);
        detail.device = rows_int(&rows, 6);

        const char *group = map_at(&groups, KEY(detail.group));
        struct event *span = db_add_span(l, &rows, KIND_COMM, name,
                                         db_named_lane(l, COMMUNICATION_PID, group - groups.v, "Group",
                                                       timeline_text(&l->t, detail.group)));
        span->link = db_key_of(rows_int(&rows, 4));
        span->detail = timeline_detail(&l->t, &detail);
        index_add(&l->operator_links, span->link, l->t.events.n - 1);

        uint64_t owner = ascend_add_owner(&l->t, vec_last(&l->t.events), &seen);
        index_add(&l->owners, db_key_of(rows_int(&rows, 5)), owner);
        index_add(&l->named_owners, name, owner);
    }

    index_build(&l->operator_links);
    index_build(&l->owners);
    index_build(&l->named_owners);
    map_free(&seen);
    map_free(&groups);
    return rows.status;
}

static int load_pipes(struct db_loader *l)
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

        struct str name = ascend_pipe_name(timeline_text(&l->t, db_name_at(l, &l->strings, &rows, COUNTER)));
        if (name.n)
            ascend_add_pipe(map_at(&l->pipes, KEY(rows_int(&rows, TASK))), name,
                            round_to_int(value * pow(10, PIPE_DECIMALS)));
    }
    return rows.status;
}

/* From K_PARTS on, the columns are in the order of `enum operand_part`. */
enum { K_TASK, K_NAME, K_CORE, K_PARTS };

static uint32_t operands_at(struct db_loader *l, const struct rows *rows, struct buf texts[PART_COUNT])
{
    struct str parts[PART_COUNT];
    for (int i = 0; i < PART_COUNT; i++) {
        texts[i].n = 0;
        if (i != PART_SHAPES) /* which the span has already */
            json_unescape(&texts[i], timeline_text(&l->t, db_name_at(l, &l->strings, rows, K_PARTS + i)));
        parts[i] = buf_str(&texts[i]);
    }
    return ascend_operands(&l->t, parts);
}

static int load_kernels(struct db_loader *l)
{
    struct buf texts[PART_COUNT] = {0};
    struct rows rows;

    FOR_ROWS(l, rows, "COMPUTE_TASK_INFO",
             "globalTaskId,name,?taskType,?opType,?inputShapes,?inputDataTypes,?inputFormats,?outputShapes,"
             "?outputDataTypes,?outputFormats")
    {
        struct buf *pipes = map_find(&l->pipes, KEY(rows_int(&rows, K_TASK)));
        struct detail detail = no_detail;
        detail.core = db_name_at(l, &l->strings, &rows, K_CORE);
        detail.shapes = db_shapes_at(l, &rows, K_PARTS + PART_SHAPES);
        detail.operands = operands_at(l, &rows, texts);
        detail.pipes = pipes ? ascend_end_pipes(&l->t, pipes) : 0;
        struct db_kernel kernel = {db_name_at(l, &l->strings, &rows, K_NAME),
                                   timeline_detail(&l->t, &detail)};

        struct db_kernel *known = map_at(&l->kernels, KEY(rows_int(&rows, K_TASK)));
        if (!known->name)
            *known = kernel;
    }

    for (size_t i = 0; i < PART_COUNT; i++)
        buf_free(&texts[i]);
    return rows.status;
}

enum { T_ID = 2, T_TYPE, T_STREAM, T_CONNECTION, T_DEVICE };

static void add_task(struct db_loader *l, const struct rows *rows)
{
    struct timeline *t = &l->t;
    int64_t id = rows_int(rows, T_ID), device = rows_int(rows, T_DEVICE);
    uint64_t link = db_key_of(rows_int(rows, T_CONNECTION));
    const struct db_kernel *kernel = id == NONE ? NULL : map_find(&l->kernels, KEY(id));
    const struct indexed *owner = index_find(&l->operator_links, link);
    uint32_t name = kernel ? kernel->name : db_name_at(l, &l->strings, rows, T_TYPE);

    enum kind kind = KIND_CONTROL;
    if (kernel && !ascend_runs_communication(timeline_text(t, name)))
        kind = KIND_COMPUTE;
    else if (!owner && str_starts(timeline_text(t, name), "MEMCPY_"))
        kind = KIND_COPY;

    uint32_t lane = db_named_lane(l, DEVICE_PID, rows_int(rows, T_STREAM), "Stream", (struct str){0});
    struct event *task = db_add_span(l, rows, kind, name, lane);
    task->link = link;
    task->detail = kernel ? kernel->detail : 0;
    db_set_device(t, task, device);

    if (owner)
        db_set_device(t, &t->events.v[owner->item], device);
    if (kind != KIND_COMPUTE)
        index_add(&l->tasks, db_key_of(id), t->events.n - 1);
    if (l->p->device == NONE)
        l->p->device = device;
}

SORT_DEFINE_WITH(sort_by_start, struct indexed, struct event, context[a->item].ts < context[b->item].ts)

static int load_tasks(struct db_loader *l)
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
static uint64_t add_owner(struct db_loader *l, const struct rows *rows, const struct event *task)
{
    const struct indexed *span = index_find(&l->operator_links, task->link);
    struct task_owner owner = {.name = db_name_at(l, &l->strings, rows, C_OP_NAME),
                               .group = db_name_at(l, &l->strings, rows, C_GROUP),
                               .iteration = 1,
                               .step = NONE,
                               .event = span ? span->item + 1 : 0};
    vec_push(&l->t.owners, owner);
    return l->t.owners.n;
}

static void add_subtask(struct db_loader *l, const struct rows *rows, struct event task, uint64_t owner)
{
    struct detail detail = no_detail;
    detail.device = detail_of(&l->t, &task)->device;
    detail.plane = rows_int(rows, C_PLANE);
    if (rows_int(rows, C_MASTER) != NONE)
        detail.master = (int16_t)(rows_int(rows, C_MASTER) != 0);
    detail.src_rank = ascend_rank(rows_int(rows, C_SRC));
    detail.dst_rank = ascend_rank(rows_int(rows, C_DST));
    detail.size = rows_int(rows, C_SIZE);
    detail.transport = db_name_at(l, &l->transports, rows, C_TRANSPORT);
    detail.link_type = db_name_at(l, &l->links, rows, C_LINK);
    detail.rdma_type = db_name_at(l, &l->rdma_types, rows, C_RDMA);

    task.form = FORM_TASK;
    task.name = db_name_at(l, &l->strings, rows, C_NAME);
    task.link = owner ? owner : add_owner(l, rows, &task);
    task.detail = timeline_detail(&l->t, &detail);
    vec_push(&l->t.events, task);
}

/* The replays of a graph share one globalTaskId, so each operator takes the tasks that start inside it. */
static void add_replays(struct db_loader *l, const struct rows *rows, uint64_t id, uint64_t owner)
{
    const struct event op = l->t.events.v[l->t.owners.v[owner - 1].event - 1];
    const struct indexed *tasks = l->tasks.v;
    if (op.dur < 0)
        return;

    size_t index;
    FIRST_WHERE(index, l->tasks.n,
                tasks[index].id > id ||
                    (tasks[index].id == id && l->t.events.v[tasks[index].item].ts >= op.ts));
    for (; index < l->tasks.n && tasks[index].id == id; index++) {
        struct event task = l->t.events.v[tasks[index].item];
        if (task.ts >= op.ts + MAX(op.dur, 1))
            break;
        add_subtask(l, rows, task, owner);
    }
}

static void add_subtasks(struct db_loader *l, const struct rows *rows)
{
    uint64_t id = db_key_of(rows_int(rows, C_TASK)), operator_key = db_key_of(rows_int(rows, C_OP_ID));
    const id_index *owners = &l->owners;
    if (!index_find(owners, operator_key)) {
        owners = &l->named_owners;
        operator_key = db_name_at(l, &l->strings, rows, C_OP_NAME);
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

static int load_subtasks(struct db_loader *l)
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

int db_load_device(struct db_loader *l)
{
    return load_operators(l) || load_pipes(l) || load_kernels(l) || load_tasks(l) || load_subtasks(l);
}
