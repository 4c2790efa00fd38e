/* A simulated rank as Ascend's trace_view.json. */
#include <inttypes.h>
#include <stdio.h>

#include "base/map.h"
#include "synth/profile.h"

enum process { CANN = 7, HARDWARE = 13, FREQUENCY, HCCL };
enum { COMPUTE_STREAM = 2, LANES_A_GROUP = MOST_PLANES + 1 };

struct writer {
    const struct synth_rank *r;
    struct buf out;
    MAP(bool) groups;
};

static int64_t pid_of(const struct synth_rank *r, enum process process)
{
    return r->pid << 10 | (int64_t)process << 5 | r->device;
}

static void put_span(struct writer *w, const char *cat, const char *name, int64_t pid, int64_t tid,
                     int64_t ts, int64_t dur)
{
    synth_event(&w->out, cat, name, pid, tid, SYNTH_BASE + ts, dur);
}

static void put_label(struct writer *w, const char *what, int64_t pid, int64_t tid, const char *name)
{
    buf_printf(&w->out,
               "%s{\"ph\": \"M\", \"name\": \"%s_name\", \"pid\": %" PRId64 ", \"tid\": %" PRId64
               ", \"args\": {\"name\": \"%s\"}}",
               w->out.n ? ",\n" : "[", what, pid, tid, name);
}

static void put_flow(struct writer *w, char phase, long id, int64_t pid, int64_t tid, int64_t ts)
{
    buf_printf(&w->out,
               ",\n{\"ph\": \"%c\", \"cat\": \"HostToDevice\", \"name\": \"HostToDevice%ld\", \"id\": "
               "\"%ld\", \"pid\": %" PRId64 ", \"tid\": %" PRId64,
               phase, id, id, pid, tid);
    synth_time(&w->out, "ts", SYNTH_BASE + ts);
    buf_char(&w->out, '}');
}

/* The tid of the group's operators; its planes follow. */
static int64_t group_lane(struct writer *w, struct group group)
{
    bool *named = map_at(&w->groups, KEY(group.id));
    int64_t tid = (named - w->groups.v) * LANES_A_GROUP;
    char name[96];
    for (int i = 0; !*named && i < LANES_A_GROUP; i++) {
        if (i)
            snprintf(name, sizeof name, "Plane %d", i - 1);
        else
            snprintf(name, sizeof name, "Group %s Communication", synth_group_name(group).text);
        put_label(w, "thread", pid_of(w->r, HCCL), tid + i, name);
    }
    *named = true;
    return tid;
}

static void put_communication(struct writer *w, const struct act *act, long id)
{
    struct subtask tasks[MOST_SUBTASKS];
    int64_t pid = pid_of(w->r, HCCL), tid = group_lane(w, act->group);
    size_t count = w->r->level ? synth_subtasks(w->r, act, tasks) : 0;
    put_span(w, NULL, synth_operator_name(act).text, pid, tid, act->ts, act->dur);
    buf_printf(&w->out, "\"connection_id\": %ld}}", id);
    put_flow(w, 'f', id, pid, tid, act->ts);
    for (const struct subtask *t = tasks; t < tasks + count; t++) {
        put_span(w, NULL, t->name, pid, tid + 1 + t->plane, t->ts, t->dur);
        buf_printf(&w->out,
                   "\"src rank\": %" PRId64 ", \"dst rank\": %" PRId64
                   ", \"transport type\": \"%s\", \"size(Byte)\": %" PRId64 ", \"link type\": \"%s\"}}",
                   t->src, t->dst, t->transport, t->size, t->link);
    }
}

/* Kernels and collectives go through the task queue to a second thread. Copies and synchronizations are
 * called at once. */
static void put_launch(struct writer *w, const struct act *act)
{
    const struct synth_rank *r = w->r;
    bool copy = act->type == ACT_COPY, sync = act->type == ACT_SYNC, queued = !copy && !sync;
    int64_t quarter = act->host_dur / 4, thread = r->pid + queued,
            launch = act->host_ts + (queued ? 3 * quarter : 2000);
    long id = act - r->acts->v;
    put_span(w, "cpu_op",
             copy   ? "acl_memcpy_host_to_device"
             : sync ? "aten::item"
                    : act->op,
             r->pid, r->pid, act->host_ts, act->host_dur - 500);
    if (act->type == ACT_KERNEL)
        buf_printf(&w->out, "\"Input Dims\": \"%" PRId64 ",%d\", ", act->size, HIDDEN_SIZE);
    buf_printf(&w->out, "\"Call stack\": \"site-packages/torch/_ops.py(692): __call__;\\r\\n%s\"}}",
               act->frame);
    for (int64_t i = 0; queued && i < 2; i++) {
        put_span(w, i ? "dequeue" : "enqueue", i ? "Dequeue" : "Enqueue", r->pid, r->pid + i,
                 act->host_ts + 2 * quarter + i * quarter / 2, quarter);
        buf_printf(&w->out, "\"correlation_id\": %ld}}", id);
    }
    if (r->level) {
        put_span(w, NULL,
                 copy   ? "AscendCL@aclrtMemcpy"
                 : sync ? "AscendCL@aclrtSynchronizeStream"
                        : "Node@launch",
                 pid_of(r, CANN), thread, launch, queued ? quarter / 4 : act->host_dur - 3000);
        buf_printf(&w->out, "\"Mode\": \"launch\", \"connection_id\": %ld}}", id);
    }
    if (sync)
        return;
    put_flow(w, 's', id, pid_of(r, CANN), thread, launch);
    if (act->type >= ACT_COLLECTIVE) {
        put_communication(w, act, id);
        return;
    }
    put_span(w, NULL, copy ? "MEMCPY_ASYNC" : act->name, pid_of(r, HARDWARE), COMPUTE_STREAM, act->ts,
             act->dur);
    buf_printf(&w->out, "\"Task Type\": \"%s\", \"connection_id\": %ld}}", copy ? "PCIE_DMA_SQE" : "AI_CORE",
               id);
    put_flow(w, 'f', id, pid_of(r, HARDWARE), COMPUTE_STREAM, act->ts);
}

static void put_host(struct writer *w, const char *cat, const char *name, int64_t ts, int64_t dur)
{
    put_span(w, cat, name, w->r->pid, w->r->pid, ts, dur);
    buf_text(&w->out, "}}");
}

static void put_step(struct writer *w, const struct act *act)
{
    char name[32];
    snprintf(name, sizeof name, "ProfilerStep#%d", act->step);
    put_host(w, "cpu_op", name, act->host_ts, act->host_dur);
    buf_printf(&w->out, ",\n{\"ph\": \"C\", \"name\": \"AI Core Freq\", \"pid\": %" PRId64 ", \"tid\": 0",
               pid_of(w->r, FREQUENCY));
    synth_time(&w->out, "ts", SYNTH_BASE + act->host_ts);
    buf_printf(&w->out, ", \"args\": {\"MHz\": %.0f}}", (double)act->mhz);
}

int synth_write_ascend(const struct synth_rank *r)
{
    static const char *const processes[] = {
        [CANN] = "CANN", [HARDWARE] = "Ascend Hardware", [FREQUENCY] = "AI Core Freq", [HCCL] = "HCCL"};
    struct writer w = {.r = r};
    put_label(&w, "process", r->pid, 0, "Python");
    for (enum process process = r->level ? CANN : HARDWARE; process <= HCCL; process++)
        if (processes[process])
            put_label(&w, "process", pid_of(r, process), 0, processes[process]);
    put_label(&w, "thread", pid_of(r, HARDWARE), COMPUTE_STREAM, "Stream 2");
    vec_each (act, r->acts) {
        if (synth_frame_length(r->acts, act))
            put_host(&w, "python_function", act->frame, act->host_ts, synth_frame_length(r->acts, act));
        if (act->type == ACT_STEP)
            put_step(&w, act);
        else if (act->type == ACT_LOADER)
            put_host(&w, "cpu_op", SYNTH_LOADER, act->host_ts, act->host_dur);
        else if (act->type != ACT_FRAME)
            put_launch(&w, act);
    }
    buf_text(&w.out, "]\n");
    map_free(&w.groups);
    return synth_save(r, xprintf("rank%" PRId64 "_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json", r->rank),
                      &w.out, r->gzip)
               ? -1
               : synth_ascend_metadata(r);
}
