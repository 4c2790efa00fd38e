/* A simulated rank as Ascend's profiler database. */
#include <inttypes.h>
#include <stdio.h>

#include "synth/ascend.h"
#include "write/database_out.h"

enum table {
    STRINGS,
    RANK_MAP,
    STEPS,
    FREQUENCY,
    PYTORCH,
    CONNECTIONS,
    CHAINS,
    CANN,
    TASKS,
    KERNELS,
    OPERATORS,
    SUBTASKS,
    TABLE_COUNT
};

static const struct {
    const char *name, *columns;
} tables[TABLE_COUNT] = {
    {"STRING_IDS", "id INTEGER PRIMARY KEY, value TEXT"},
    {"RANK_DEVICE_MAP", "rankId INTEGER, deviceId INTEGER"},
    {"STEP_TIME", "id INTEGER, startNs INTEGER, endNs INTEGER"},
    {"AICORE_FREQ", "deviceId INTEGER, timestampNs NUMERIC, freq INTEGER"},
    {"PYTORCH_API", "startNs TEXT, endNs TEXT, globalTid INTEGER, connectionId INTEGER, name INTEGER, "
                    "inputShapes INTEGER, callchainId INTEGER, type INTEGER"},
    {"CONNECTION_IDS", "id INTEGER, connectionId INTEGER"},
    {"PYTORCH_CALLCHAINS", "id INTEGER, stack INTEGER, stackDepth INTEGER"},
    {"CANN_API",
     "startNs INTEGER, endNs INTEGER, globalTid INTEGER, connectionId INTEGER PRIMARY KEY, name INTEGER"},
    {"TASK", "startNs INTEGER, endNs INTEGER, deviceId INTEGER, connectionId INTEGER, globalTaskId INTEGER, "
             "taskType INTEGER, streamId INTEGER"},
    {"COMPUTE_TASK_INFO",
     "name INTEGER, globalTaskId INTEGER PRIMARY KEY, taskType INTEGER, inputShapes INTEGER"},
    {"COMMUNICATION_OP", "opName INTEGER, startNs INTEGER, endNs INTEGER, connectionId INTEGER, groupName "
                         "INTEGER, opId INTEGER PRIMARY KEY"},
    {"COMMUNICATION_TASK_INFO",
     "name INTEGER, globalTaskId INTEGER, taskType INTEGER, planeId INTEGER, groupName INTEGER, srcRank "
     "INTEGER, dstRank INTEGER, transportType INTEGER, size INTEGER, linkType INTEGER, opId INTEGER"},
};

/* The profiler's own numbers. */
enum api_type { API_OPERATOR = 50001, API_QUEUE, API_PYTHON };
enum transport_type { TRANSPORT_SDMA = 0, TRANSPORT_LOCAL = 2 };
enum link_type { LINK_HCCS = 1, LINK_INVALID = 65535 };
enum { NUMBER_NOT_RECORDED = -1, TYPE_NOT_RECORDED = 65534, COMM_STREAM = 4, TID_BITS = 32 };

struct writer {
    const struct synth_rank *r;
    struct database_out out;
    sqlite3_stmt *inserts[TABLE_COUNT];
    struct intern strings;
    int64_t tasks, connections; /* how many there are so far */
};

/* Inserts a row of integers, in the order of the table's columns. */
#define ROW(w, table, ...) \
    database_insert_ints(&(w)->out, (w)->inserts[table], (const int64_t[]){__VA_ARGS__})

static int64_t string_id(struct writer *w, const char *text)
{
    return intern_add(&w->strings, str_of(text));
}

static int64_t global_tid(const struct writer *w, int64_t tid)
{
    return w->r->pid << TID_BITS | tid;
}

static void put_host(struct writer *w, enum api_type type, const char *name, int64_t ts, int64_t dur)
{
    int64_t start = SYNTH_BASE + ts;
    ROW(w, PYTORCH, start, start + dur, global_tid(w, w->r->pid), NONE, string_id(w, name), NONE, NONE, type);
}

/* Returns the task's id. */
static int64_t put_task(struct writer *w, const char *type, int64_t ts, int64_t dur, int64_t id,
                        int64_t stream)
{
    int64_t start = SYNTH_BASE + ts;
    ROW(w, TASKS, start, start + dur, w->r->device, id, w->tasks, string_id(w, type), stream);
    return w->tasks++;
}

static void put_communication(struct writer *w, const struct act *act, int64_t id)
{
    int64_t name = string_id(w, synth_device_name(SYNTH_ASCEND_DB, act).text);
    int64_t group = string_id(w, synth_group_name(act->comm.group).text);
    ROW(w, OPERATORS, name, SYNTH_BASE + act->ts, SYNTH_BASE + act->ts + act->dur, id, group, id);

    struct synth_subtask subtasks[MAX_SUBTASKS];
    size_t count = synth_subtasks(w->r, act, subtasks);
    for (const struct synth_subtask *sub = subtasks; sub < subtasks + count; sub++) {
        int64_t task =
            put_task(w, sub->is_transfer ? "SDMA" : "Notify Wait", sub->ts, sub->dur, id, COMM_STREAM);
        enum transport_type transport = sub->is_transfer ? TRANSPORT_SDMA : TRANSPORT_LOCAL;
        enum link_type link = sub->is_transfer ? LINK_HCCS : LINK_INVALID;

        if (w->r->output->level)
            ROW(w, SUBTASKS, name, task, string_id(w, sub->name), sub->plane, group, sub->src, sub->dst,
                transport, sub->size, link, id);
        else
            ROW(w, SUBTASKS, name, task, string_id(w, "N/A"), NUMBER_NOT_RECORDED, group, NUMBER_NOT_RECORDED,
                NUMBER_NOT_RECORDED, TYPE_NOT_RECORDED, NUMBER_NOT_RECORDED, TYPE_NOT_RECORDED, id);
    }
}

/* The id of the text of a kernel's shapes; NONE for other acts. */
static int64_t shapes_id(struct writer *w, const struct act *act)
{
    if (act->type != ACT_KERNEL)
        return NONE;

    char text[48];
    snprintf(text, sizeof text, "%" PRId64 ",%d", act->size, HIDDEN_SIZE);
    return string_id(w, text);
}

static void put_operator(struct writer *w, const struct act *act, int64_t id, int64_t shapes)
{
    int64_t start = SYNTH_BASE + act->host_ts;
    ROW(w, CHAINS, id, string_id(w, act->frame), 0);
    ROW(w, PYTORCH, start, start + act->host_dur - OP_CLOSING, global_tid(w, w->r->pid), NONE,
        string_id(w, synth_op_name(SYNTH_ASCEND_DB, act)), shapes, id, API_OPERATOR);
}

/* Both ends of the queue lead to one connection, whose id no launch has. */
static void put_queue_end(struct writer *w, const char *name, int64_t tid, int64_t ts, int64_t dur,
                          int64_t id)
{
    int64_t start = SYNTH_BASE + ts;
    ROW(w, CONNECTIONS, w->connections, (int64_t)w->r->acts->n + id);
    ROW(w, PYTORCH, start, start + dur, global_tid(w, tid), w->connections, string_id(w, name), NONE, NONE,
        API_QUEUE);
    w->connections++;
}

static void put_calls(struct writer *w, const struct act *act, int64_t id)
{
    struct ascend_calls calls = synth_ascend_calls(w->r, act);
    if (calls.queued) {
        put_queue_end(w, "Enqueue", w->r->pid, calls.enqueue_ts, calls.queue_dur, id);
        put_queue_end(w, "Dequeue", calls.launch_tid, calls.dequeue_ts, calls.queue_dur, id);
    }

    int64_t start = SYNTH_BASE + calls.launch_ts;
    int64_t name = string_id(w, calls.queued ? "launch" : calls.direct_call);
    ROW(w, CANN, start, start + calls.launch_dur, global_tid(w, calls.launch_tid), id, name);
}

static void put_launch(struct writer *w, const struct act *act)
{
    int64_t id = act - w->r->acts->v;
    int64_t shapes = shapes_id(w, act);
    put_operator(w, act, id, shapes);
    put_calls(w, act, id);

    if (act_communicates(act)) {
        put_communication(w, act, id);
    } else if (act->type == ACT_COPY) {
        put_task(w, "MEMCPY_ASYNC", act->ts, act->dur, id, ASCEND_COMPUTE_STREAM);
    } else if (act->type == ACT_KERNEL) {
        int64_t name = string_id(w, act->name);
        int64_t task = put_task(w, "KERNEL_AICORE", act->ts, act->dur, id, ASCEND_COMPUTE_STREAM);
        ROW(w, KERNELS, name, task, string_id(w, "AI_CORE"), shapes);
    }
}

static void put_act(struct writer *w, const struct act *act)
{
    int64_t frame_length = synth_frame_length(w->r->acts, act);
    if (frame_length)
        put_host(w, API_PYTHON, act->frame, act->host_ts, frame_length);

    if (act->type == ACT_STEP) {
        int64_t start = SYNTH_BASE + act->host_ts;
        ROW(w, STEPS, act->step, start, start + act->host_dur);
        ROW(w, FREQUENCY, w->r->device, start, round_to_int(act->mhz));
    } else if (act->type == ACT_LOADER) {
        put_host(w, API_OPERATOR, act->op, act->host_ts, act->host_dur);
    } else if (act->type != ACT_FRAME) {
        put_launch(w, act);
    }
}

static void create_tables(struct writer *w)
{
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        size_t column_count = 1;
        for (const char *c = tables[i].columns; *c; c++)
            column_count += *c == ',';
        w->inserts[i] = database_table(&w->out, tables[i].name, tables[i].columns, column_count);
    }

    database_run(&w->out,
                 "create table ENUM_HCCL_TRANSPORT_TYPE (id INTEGER PRIMARY KEY, name TEXT);"
                 "insert into ENUM_HCCL_TRANSPORT_TYPE values (0, 'SDMA'), (1, 'RDMA'), (2, 'LOCAL')");
    database_run(
        &w->out,
        "create table ENUM_HCCL_LINK_TYPE (id INTEGER PRIMARY KEY, name TEXT);"
        "insert into ENUM_HCCL_LINK_TYPE values (0, 'ON_CHIP'), (1, 'HCCS'), (65535, 'INVALID_TYPE')");
}

static int create_database(struct writer *w)
{
    const struct synth_rank *r = w->r;
    char *folder = xprintf("%s/rank%" PRId64 "_ascend_pt/ASCEND_PROFILER_OUTPUT", r->output->folder, r->rank);
    char *path = xprintf("%s/ascend_pytorch_profiler_%" PRId64 ".db", folder, r->rank);

    int status = make_folder(folder);
    if (!status)
        status = database_create(&w->out, path);

    xfree(path);
    xfree(folder);
    return status;
}

int synth_write_ascend_db(const struct synth_rank *r)
{
    struct writer w = {.r = r};
    if (create_database(&w))
        return -1;

    create_tables(&w);
    ROW(&w, RANK_MAP, r->rank, r->device);
    vec_each (act, r->acts)
        put_act(&w, act);

    for (uint32_t id = 0; id < w.strings.items.n; id++)
        database_run(&w.out, "insert into STRING_IDS values (%u, %Q)", id, intern_text(&w.strings, id).p);
    intern_free(&w.strings);

    if (database_finish(&w.out))
        return -1;
    return synth_ascend_metadata(r);
}
