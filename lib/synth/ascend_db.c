/* A simulated rank as Ascend's profiler database. */
#include <inttypes.h>
#include <stdio.h>

#include "base/map.h"
#include "synth/profile.h"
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
enum {
    API_OPERATOR = 50001,
    API_QUEUE,
    API_PYTHON,
    COMPUTE_STREAM = 2,
    COMM_STREAM = 4,
    INVALID = 65535,
    NOT_RECORDED = 65534
};

static const char *const tables[TABLE_COUNT][2] = {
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

struct writer {
    const struct synth_rank *r;
    struct database_out out;
    sqlite3_stmt *inserts[TABLE_COUNT];
    struct intern strings;
    int64_t tasks, connections;
};

#define ROW(w, table, ...) \
    database_insert_ints(&(w)->out, (w)->inserts[table], (const int64_t[]){__VA_ARGS__})

static int64_t string(struct writer *w, const char *text)
{
    return intern_add(&w->strings, str_of(text));
}

static int64_t thread(const struct writer *w, int64_t which)
{
    return w->r->pid << 32 | (w->r->pid + which);
}

static void put_host(struct writer *w, int64_t type, const char *name, int64_t ts, int64_t dur)
{
    ROW(w, PYTORCH, SYNTH_BASE + ts, SYNTH_BASE + ts + dur, thread(w, 0), NONE, string(w, name), NONE, NONE,
        type);
}

static int64_t put_task(struct writer *w, const char *type, int64_t ts, int64_t dur, int64_t id,
                        int64_t stream)
{
    ROW(w, TASKS, SYNTH_BASE + ts, SYNTH_BASE + ts + dur, w->r->device, id, w->tasks, string(w, type),
        stream);
    return w->tasks++;
}

static void put_communication(struct writer *w, const struct act *act, int64_t id)
{
    struct subtask tasks[MOST_SUBTASKS];
    int64_t name = string(w, synth_operator_name(act).text),
            group = string(w, synth_group_name(act->group).text);
    ROW(w, OPERATORS, name, SYNTH_BASE + act->ts, SYNTH_BASE + act->ts + act->dur, id, group, id);
    for (const struct subtask *t = tasks, *end = t + synth_subtasks(w->r, act, tasks); t < end; t++) {
        int64_t task = put_task(w, t->size ? "SDMA" : "Notify Wait", t->ts, t->dur, id, COMM_STREAM);
        if (w->r->level)
            ROW(w, SUBTASKS, name, task, string(w, t->name), t->plane, group, t->src, t->dst, t->size ? 0 : 2,
                t->size, t->size ? 1 : INVALID, id);
        else
            ROW(w, SUBTASKS, name, task, string(w, "N/A"), -1, group, -1, -1, NOT_RECORDED, -1, NOT_RECORDED,
                id);
    }
}

static void put_launch(struct writer *w, const struct act *act)
{
    bool copy = act->type == ACT_COPY, sync = act->type == ACT_SYNC, queued = !copy && !sync;
    int64_t id = act - w->r->acts->v, start = SYNTH_BASE + act->host_ts, quarter = act->host_dur / 4,
            launch = start + (queued ? 3 * quarter : 2000);
    char text[48];
    snprintf(text, sizeof text, "%" PRId64 ",%d", act->size, HIDDEN_SIZE);
    int64_t shapes = act->type == ACT_KERNEL ? string(w, text) : NONE;
    ROW(w, CHAINS, id, string(w, act->frame), 0);
    ROW(w, PYTORCH, start, start + act->host_dur - 500, thread(w, 0), NONE,
        string(w, copy   ? "acl_memcpy_host_to_device"
                  : sync ? "aten::item"
                         : act->op),
        shapes, id, API_OPERATOR);
    for (int64_t i = 0; queued && i < 2; i++) {
        int64_t ts = start + 2 * quarter + i * quarter / 2;
        ROW(w, CONNECTIONS, w->connections, (int64_t)w->r->acts->n + id);
        ROW(w, PYTORCH, ts, ts + quarter, thread(w, i), w->connections++,
            string(w, i ? "Dequeue" : "Enqueue"), NONE, NONE, API_QUEUE);
    }
    ROW(w, CANN, launch, launch + (queued ? quarter / 4 : act->host_dur - 3000), thread(w, queued), id,
        string(w, copy   ? "aclrtMemcpy"
                  : sync ? "aclrtSynchronizeStream"
                         : "launch"));
    if (act->type >= ACT_COLLECTIVE)
        put_communication(w, act, id);
    else if (copy)
        put_task(w, "MEMCPY_ASYNC", act->ts, act->dur, id, COMPUTE_STREAM);
    else if (!sync)
        ROW(w, KERNELS, string(w, act->name),
            put_task(w, "KERNEL_AICORE", act->ts, act->dur, id, COMPUTE_STREAM), string(w, "AI_CORE"),
            shapes);
}

static void put_act(struct writer *w, const struct act *act)
{
    if (synth_frame_length(w->r->acts, act))
        put_host(w, API_PYTHON, act->frame, act->host_ts, synth_frame_length(w->r->acts, act));
    if (act->type == ACT_STEP) {
        ROW(w, STEPS, act->step, SYNTH_BASE + act->host_ts, SYNTH_BASE + act->host_ts + act->host_dur);
        ROW(w, FREQUENCY, w->r->device, SYNTH_BASE + act->host_ts, round_to_int(act->mhz));
    } else if (act->type == ACT_LOADER) {
        put_host(w, API_OPERATOR, SYNTH_LOADER, act->host_ts, act->host_dur);
    } else if (act->type != ACT_FRAME) {
        put_launch(w, act);
    }
}

static void create_tables(struct writer *w)
{
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        size_t count = 1;
        for (const char *c = tables[i][1]; *c; c++)
            count += *c == ',';
        w->inserts[i] = database_table(&w->out, tables[i][0], tables[i][1], count);
    }
    database_run(&w->out, "create table ENUM_HCCL_TRANSPORT_TYPE (id INTEGER PRIMARY KEY, name TEXT); insert "
                          "into ENUM_HCCL_TRANSPORT_TYPE values (0, 'SDMA'), (1, 'RDMA'), (2, 'LOCAL');"
                          "create table ENUM_HCCL_LINK_TYPE (id INTEGER PRIMARY KEY, name TEXT); insert into "
                          "ENUM_HCCL_LINK_TYPE values (0, 'ON_CHIP'), (1, 'HCCS'), (65535, 'INVALID_TYPE')");
}

int synth_write_ascend_db(const struct synth_rank *r)
{
    struct writer w = {.r = r};
    char *folder = xprintf("%s/rank%" PRId64 "_ascend_pt/ASCEND_PROFILER_OUTPUT", r->folder, r->rank),
         *path = xprintf("%s/ascend_pytorch_profiler_%" PRId64 ".db", folder, r->rank);
    bool failed = make_folder(folder) || database_create(&w.out, path);
    free(folder);
    free(path);
    if (failed)
        return -1;
    create_tables(&w);
    ROW(&w, RANK_MAP, r->rank, r->device);
    vec_each (act, r->acts)
        put_act(&w, act);
    for (uint32_t i = 0; i < w.strings.items.n; i++)
        database_run(&w.out, "insert into STRING_IDS values (%u, %Q)", i, intern_text(&w.strings, i).p);
    intern_free(&w.strings);
    return database_finish(&w.out) ? -1 : synth_ascend_metadata(r);
}
