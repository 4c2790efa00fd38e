/* A simulated rank as Ascend's trace_view.json. */
#include <inttypes.h>
#include <stdio.h>

#include "synth/ascend.h"

/* The profiler packs these into a pid, between the real pid and the device. */
enum process { CANN = 7, HARDWARE = 13, FREQUENCY, HCCL };
enum { DEVICE_BITS = 5, PROCESS_BITS = 5 };

/* A group has one lane for its operators, and then one for each plane. */
enum { LANES_IN_GROUP = 1 + MAX_PLANES };

struct writer {
    const struct synth_rank *r;
    struct buf out;
    MAP(int64_t) group_tids;
};

static struct synth_lane lane_of(const struct synth_rank *r, enum process process, int64_t tid)
{
    return (struct synth_lane){(r->pid << PROCESS_BITS | process) << DEVICE_BITS | r->device, tid};
}

static struct synth_lane main_thread(const struct synth_rank *r)
{
    return (struct synth_lane){r->pid, r->pid};
}

static void open_event(struct writer *w, const char *cat, const char *name, struct synth_lane lane,
                       int64_t ts, int64_t dur)
{
    synth_open_event(&w->out, cat, name, lane, SYNTH_BASE + ts, dur);
}

/* `what` is "process" or "thread". */
static void put_label(struct writer *w, const char *what, struct synth_lane lane, const char *name)
{
    buf_text(&w->out, w->out.n ? ",\n" : "[");
    buf_printf(&w->out,
               "{\"ph\": \"M\", \"name\": \"%s_name\", \"pid\": %" PRId64 ", \"tid\": %" PRId64
               ", \"args\": {\"name\": \"%s\"}}",
               what, lane.pid, lane.tid, name);
}

static void put_flow(struct writer *w, char phase, long id, struct synth_lane lane, int64_t ts)
{
    buf_printf(&w->out,
               ",\n{\"ph\": \"%c\", \"cat\": \"HostToDevice\", \"name\": \"HostToDevice%ld\", \"id\": "
               "\"%ld\", \"pid\": %" PRId64 ", \"tid\": %" PRId64,
               phase, id, id, lane.pid, lane.tid);
    synth_time(&w->out, "ts", SYNTH_BASE + ts);
    buf_char(&w->out, '}');
}

/* The tid of the group's operators. The first call for a group names its lanes. */
static int64_t group_tid(struct writer *w, struct synth_group group)
{
    const int64_t *known = map_find(&w->group_tids, KEY(group.id));
    if (known)
        return *known;

    int64_t tid = (int64_t)w->group_tids.n * LANES_IN_GROUP;
    *map_at(&w->group_tids, KEY(group.id)) = tid;

    char name[96];
    snprintf(name, sizeof name, "Group %s Communication", synth_group_name(group).text);
    put_label(w, "thread", lane_of(w->r, HCCL, tid), name);
    for (int plane = 0; plane < MAX_PLANES; plane++) {
        snprintf(name, sizeof name, "Plane %d", plane);
        put_label(w, "thread", lane_of(w->r, HCCL, tid + 1 + plane), name);
    }
    return tid;
}

static void put_subtask(struct writer *w, const struct synth_subtask *task, int64_t operators_tid)
{
    open_event(w, NULL, task->name, lane_of(w->r, HCCL, operators_tid + 1 + task->plane), task->ts,
               task->dur);
    buf_printf(&w->out,
               "\"src rank\": %" PRId64 ", \"dst rank\": %" PRId64
               ", \"transport type\": \"%s\", \"size(Byte)\": %" PRId64 ", \"link type\": \"%s\"",
               task->src, task->dst, task->is_transfer ? "SDMA" : "LOCAL", task->size,
               task->is_transfer ? "HCCS" : "INVALID_TYPE");
    synth_close_event(&w->out);
}

static void put_communication(struct writer *w, const struct act *act, long id)
{
    struct synth_lane lane = lane_of(w->r, HCCL, group_tid(w, act->comm.group));
    open_event(w, NULL, synth_device_name(SYNTH_ASCEND, act).text, lane, act->ts, act->dur);
    buf_printf(&w->out, "\"connection_id\": %ld", id);
    synth_close_event(&w->out);
    put_flow(w, 'f', id, lane, act->ts);

    if (!w->r->output->level)
        return;

    struct synth_subtask tasks[MAX_SUBTASKS];
    size_t count = synth_subtasks(w->r, act, tasks);
    for (size_t i = 0; i < count; i++)
        put_subtask(w, &tasks[i], lane.tid);
}

static void put_device_task(struct writer *w, const struct act *act, long id)
{
    struct synth_lane lane = lane_of(w->r, HARDWARE, ASCEND_COMPUTE_STREAM);
    open_event(w, NULL, synth_device_name(SYNTH_ASCEND, act).text, lane, act->ts, act->dur);
    buf_printf(&w->out, "\"Task Type\": \"%s\", \"connection_id\": %ld",
               act->type == ACT_COPY ? "PCIE_DMA_SQE" : "AI_CORE", id);
    synth_close_event(&w->out);
    put_flow(w, 'f', id, lane, act->ts);
}

static void put_operator(struct writer *w, const struct act *act)
{
    open_event(w, "cpu_op", synth_op_name(SYNTH_ASCEND, act), main_thread(w->r), act->host_ts,
               act->host_dur - OP_CLOSING);
    if (act->type == ACT_KERNEL)
        buf_printf(&w->out, "\"Input Dims\": \"%" PRId64 ",%d\", ", act->size, HIDDEN_SIZE);
    buf_printf(&w->out, "\"Call stack\": \"site-packages/torch/_ops.py(692): __call__;\\r\\n%s\"",
               act->frame);
    synth_close_event(&w->out);
}

static void put_queue(struct writer *w, const struct ascend_calls *calls, long id)
{
    open_event(w, "enqueue", "Enqueue", main_thread(w->r), calls->enqueue_ts, calls->queue_dur);
    buf_printf(&w->out, "\"correlation_id\": %ld", id);
    synth_close_event(&w->out);

    struct synth_lane launcher = {w->r->pid, calls->launch_tid};
    open_event(w, "dequeue", "Dequeue", launcher, calls->dequeue_ts, calls->queue_dur);
    buf_printf(&w->out, "\"correlation_id\": %ld", id);
    synth_close_event(&w->out);
}

static void put_runtime_call(struct writer *w, const struct ascend_calls *calls, long id)
{
    char name[64] = "Node@launch";
    if (!calls->queued)
        snprintf(name, sizeof name, "AscendCL@%s", calls->direct_call);

    open_event(w, NULL, name, lane_of(w->r, CANN, calls->launch_tid), calls->launch_ts, calls->launch_dur);
    buf_printf(&w->out, "\"Mode\": \"launch\", \"connection_id\": %ld", id);
    synth_close_event(&w->out);
}

static void put_launch(struct writer *w, const struct act *act)
{
    struct ascend_calls calls = synth_ascend_calls(w->r, act);
    long id = act - w->r->acts->v;

    put_operator(w, act);
    if (calls.queued)
        put_queue(w, &calls, id);
    if (w->r->output->level)
        put_runtime_call(w, &calls, id);
    if (act->type == ACT_SYNC)
        return;

    put_flow(w, 's', id, lane_of(w->r, CANN, calls.launch_tid), calls.launch_ts);
    if (act_communicates(act))
        put_communication(w, act, id);
    else
        put_device_task(w, act, id);
}

static void put_host(struct writer *w, const char *cat, const char *name, int64_t ts, int64_t dur)
{
    open_event(w, cat, name, main_thread(w->r), ts, dur);
    synth_close_event(&w->out);
}

static void put_step(struct writer *w, const struct act *act)
{
    put_host(w, "cpu_op", synth_step_name(act).text, act->host_ts, act->host_dur);

    buf_printf(&w->out, ",\n{\"ph\": \"C\", \"name\": \"AI Core Freq\", \"pid\": %" PRId64 ", \"tid\": 0",
               lane_of(w->r, FREQUENCY, 0).pid);
    synth_time(&w->out, "ts", SYNTH_BASE + act->host_ts);
    buf_printf(&w->out, ", \"args\": {\"MHz\": %.0f}}", (double)act->mhz);
}

static void put_act(struct writer *w, const struct act *act)
{
    int64_t frame_length = synth_frame_length(w->r->acts, act);
    if (frame_length)
        put_host(w, "python_function", act->frame, act->host_ts, frame_length);

    if (act->type == ACT_STEP)
        put_step(w, act);
    else if (act->type == ACT_LOADER)
        put_host(w, "cpu_op", act->op, act->host_ts, act->host_dur);
    else if (act->type != ACT_FRAME)
        put_launch(w, act);
}

static void put_labels(struct writer *w)
{
    const struct synth_rank *r = w->r;

    put_label(w, "process", (struct synth_lane){r->pid, 0}, "Python");
    if (r->output->level)
        put_label(w, "process", lane_of(r, CANN, 0), "CANN");
    put_label(w, "process", lane_of(r, HARDWARE, 0), "Ascend Hardware");
    put_label(w, "process", lane_of(r, FREQUENCY, 0), "AI Core Freq");
    put_label(w, "process", lane_of(r, HCCL, 0), "HCCL");
    put_label(w, "thread", lane_of(r, HARDWARE, ASCEND_COMPUTE_STREAM), "Stream 2");
}

int synth_write_ascend(const struct synth_rank *r)
{
    struct writer w = {.r = r};
    put_labels(&w);
    vec_each (act, r->acts)
        put_act(&w, act);
    buf_text(&w.out, "]\n");
    map_free(&w.group_tids);

    char *name = xprintf("rank%" PRId64 "_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json", r->rank);
    if (synth_save(r, name, &w.out, r->output->gzip))
        return -1;
    return synth_ascend_metadata(r);
}
