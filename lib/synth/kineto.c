/* A simulated rank as PyTorch's profiler writes it on NVIDIA. */
#include <inttypes.h>

#include "synth/profile.h"

enum {
    MAX_LISTED_RANKS = 30,        /* the profiler cuts a group's list of ranks here */
    ELEMENT_BYTES = 2,            /* BFloat16 */
    COPY_CALL = 10 * MICROSECOND, /* cudaMemcpyAsync returns before the copy starts */
    AUTOGRAD_OPENING = 100        /* the engine's span starts this long before the operator in it */
};

static const int64_t stream_ids[STREAM_COUNT] = {
    [STREAM_COMPUTE] = 7, [STREAM_COLLECTIVES] = 20, [STREAM_GRADIENTS] = 24, [STREAM_PIPELINE] = 28};

/* A launching operator's time is cut into equal slots, and its runtime calls start in these. */
enum slot {
    SLOT_RECORD_INPUT = 2,
    SLOT_WAIT_FOR_INPUT = 4,
    SLOT_LAUNCH = 8,
    SLOT_RECORD_RESULT = 11,
    SLOT_WAIT_FOR_RESULT = 12,
    SLOT_COUNT = 16
};

/* A CUDA event, as cudaEventRecord left it. */
struct cuda_event {
    enum act_stream stream;
    int64_t correlation;
};

struct writer {
    const struct synth_rank *r;
    struct buf out;
    struct synth_lane thread;      /* of the act that is being written */
    int64_t correlation;           /* of the last runtime call */
    struct cuda_event last_bucket; /* its correlation is NONE once the compute stream has waited for it */
};

static struct synth_lane main_thread(const struct synth_rank *r)
{
    return (struct synth_lane){r->pid, r->pid};
}

static struct synth_lane autograd_thread(const struct synth_rank *r)
{
    return (struct synth_lane){r->pid, r->pid + 1};
}

static struct synth_lane stream_lane(const struct synth_rank *r, enum act_stream stream)
{
    return (struct synth_lane){r->device, stream_ids[stream]};
}

static int64_t slot_start(const struct act *act, enum slot slot)
{
    return act->host_ts + act->host_dur * slot / SLOT_COUNT;
}

static void put_span(struct writer *w, const char *cat, const char *name, struct synth_lane lane, int64_t ts,
                     int64_t dur)
{
    synth_open_event(&w->out, cat, name, lane, ts, dur);
    synth_close_event(&w->out);
}

static void put_call(struct writer *w, const char *name, int64_t ts, int64_t end)
{
    synth_open_event(&w->out, "cuda_runtime", name, w->thread, ts, end - ts);
    buf_printf(&w->out, "\"correlation\": %" PRId64, ++w->correlation);
    synth_close_event(&w->out);
}

/* Opens an event on a stream that belongs to the last runtime call. */
static void open_device_event(struct writer *w, const char *cat, const char *name, enum act_stream stream,
                              int64_t ts, int64_t dur)
{
    synth_open_event(&w->out, cat, name, stream_lane(w->r, stream), ts, dur);
    buf_printf(&w->out, "\"device\": %" PRId64 ", \"stream\": %" PRId64 ", \"correlation\": %" PRId64,
               w->r->device, stream_ids[stream], w->correlation);
}

static struct cuda_event put_event_record(struct writer *w, const struct act *act, enum slot slot,
                                          enum act_stream stream)
{
    put_call(w, "cudaEventRecord", slot_start(act, slot), slot_start(act, slot + 1));
    return (struct cuda_event){stream, w->correlation};
}

static void put_stream_wait(struct writer *w, const struct act *act, enum slot slot, enum act_stream waiter,
                            struct cuda_event event)
{
    int64_t ts = slot_start(act, slot);
    int64_t end = slot_start(act, slot + 1);
    put_call(w, "cudaStreamWaitEvent", ts, end);
    if (!w->r->output->sync_events)
        return;

    open_device_event(w, "cuda_sync", "Stream Wait Event", waiter, ts, end - ts);
    buf_printf(&w->out,
               ", \"cuda_sync_kind\": \"Stream Wait Event\", \"wait_on_stream\": %" PRId64
               ", \"wait_on_cuda_event_record_corr_id\": %" PRId64 ", \"wait_on_cuda_event_id\": %" PRId64,
               stream_ids[event.stream], event.correlation, event.correlation);
    synth_close_event(&w->out);
}

/* It lasts from `ts` to the end of the act. */
static void put_synchronize(struct writer *w, const struct act *act, int64_t ts)
{
    int64_t end = act->host_ts + act->host_dur - CALL_CLOSING;
    put_call(w, "cudaStreamSynchronize", ts, end);
    if (!w->r->output->sync_events)
        return;

    open_device_event(w, "cuda_sync", "Stream Sync", STREAM_COMPUTE, ts, end - ts);
    buf_text(&w->out, ", \"cuda_sync_kind\": \"Stream Sync\"");
    synth_close_event(&w->out);
}

static void put_copy(struct writer *w, const struct act *act)
{
    int64_t call = act->host_ts + CALL_OPENING;
    put_call(w, "cudaMemcpyAsync", call, call + COPY_CALL);

    open_device_event(w, "gpu_memcpy", synth_device_name(SYNTH_KINETO, act).text, act->stream, act->ts,
                      act->dur);
    buf_printf(&w->out, ", \"bytes\": %" PRId64, act->size);
    synth_close_event(&w->out);

    put_synchronize(w, act, call + COPY_CALL);
}

static void put_kernel(struct writer *w, const struct act *act)
{
    if (act->needs_buckets && w->last_bucket.correlation != NONE) {
        put_stream_wait(w, act, SLOT_WAIT_FOR_INPUT, STREAM_COMPUTE, w->last_bucket);
        w->last_bucket.correlation = NONE;
    }

    put_call(w, "cudaLaunchKernel", slot_start(act, SLOT_LAUNCH),
             act->host_ts + act->host_dur - CALL_CLOSING);
    open_device_event(w, "kernel", act->name, act->stream, act->ts, act->dur);
    synth_close_event(&w->out);
}

static void put_group_arguments(struct buf *out, const struct act *act)
{
    static const char *const operations[] = {
        [ACT_ALL_REDUCE] = "allreduce", [ACT_SEND] = "send", [ACT_RECEIVE] = "recv"};
    struct synth_group group = act->comm.group;
    int64_t elements = act->size / ELEMENT_BYTES;

    buf_printf(out, ", \"Collective name\": \"%s\", \"dtype\": \"BFloat16\"", operations[act->type]);
    buf_printf(out, ", \"In msg nelems\": %" PRId64 ", \"Out msg nelems\": %" PRId64, elements, elements);
    if (act->type != ACT_ALL_REDUCE)
        buf_printf(out, ", \"%s Rank\": %d", act->type == ACT_SEND ? "Dst" : "Src", act->comm.peer);

    buf_printf(out, ", \"Group size\": %d, \"Process Group Name\": \"%d\"", group.size, group.id);
    buf_text(out, ", \"Process Group Ranks\": \"[");
    for (int32_t index = 0; index < MIN(group.size, MAX_LISTED_RANKS); index++)
        buf_printf(out, "%s%" PRId64, index ? ", " : "", synth_member(group, index));
    buf_text(out, group.size > MAX_LISTED_RANKS ? ", ...]\"" : "]\"");
}

/* As ProcessGroupNCCL does it: the group's stream waits for the compute stream, and Work.wait() makes the
 * compute stream wait for the group's. A batch is launched when it is closed, outside the calls that know its
 * peers. */
static void put_communication(struct writer *w, const struct act *act)
{
    struct cuda_event input = put_event_record(w, act, SLOT_RECORD_INPUT, STREAM_COMPUTE);
    put_stream_wait(w, act, SLOT_WAIT_FOR_INPUT, act->stream, input);

    put_call(w, "cudaLaunchKernel", slot_start(act, SLOT_LAUNCH), slot_start(act, SLOT_RECORD_RESULT));
    open_device_event(w, "kernel", synth_device_name(SYNTH_KINETO, act).text, act->stream, act->ts, act->dur);
    if (act->type != ACT_BATCH)
        put_group_arguments(&w->out, act);
    synth_close_event(&w->out);

    struct cuda_event result = put_event_record(w, act, SLOT_RECORD_RESULT, act->stream);
    if (act->overlaps)
        w->last_bucket = result;
    else
        put_stream_wait(w, act, SLOT_WAIT_FOR_RESULT, STREAM_COMPUTE, result);
}

/* One end of the arrow from a forward operator to the span that works out its gradient. */
static void put_gradient_flow(struct writer *w, const struct act *act)
{
    buf_printf(&w->out,
               ",\n{\"ph\": \"%s\", \"cat\": \"fwdbwd\", \"name\": \"fwdbwd\", \"id\": %" PRId64
               ", \"pid\": %" PRId64 ", \"tid\": %" PRId64,
               act->backward ? "f" : "s", act->autograd_id, w->thread.pid, w->thread.tid);
    synth_time(&w->out, "ts", act->host_ts);
    buf_text(&w->out, act->backward ? ", \"bp\": \"e\"}" : "}");
}

static void put_operator(struct writer *w, const struct act *act)
{
    int64_t ts = act->host_ts;
    int64_t end = ts + act->host_dur - OP_CLOSING;

    if (w->r->output->autograd_thread && act->backward) {
        put_span(w, "cpu_op", "autograd::engine::evaluate_function: LayerBackward0", w->thread, ts,
                 act->host_dur);
        ts += AUTOGRAD_OPENING;
    }
    if (w->r->output->autograd_thread && act->autograd_id != NONE)
        put_gradient_flow(w, act);

    const char *cat = act->type == ACT_BATCH ? "user_annotation" : "cpu_op";
    synth_open_event(&w->out, cat, synth_op_name(SYNTH_KINETO, act), w->thread, ts, end - ts);
    if (act->type == ACT_KERNEL)
        buf_printf(&w->out, "\"Input Dims\": [[%" PRId64 ", %d]]", act->size, HIDDEN_SIZE);
    synth_close_event(&w->out);
}

static void put_launch(struct writer *w, const struct act *act)
{
    bool handed_over = act->backward && w->r->output->autograd_thread;
    w->thread = handed_over ? autograd_thread(w->r) : main_thread(w->r);
    put_operator(w, act);

    if (act->type == ACT_SYNC)
        put_synchronize(w, act, act->host_ts + CALL_OPENING);
    else if (act->type == ACT_COPY)
        put_copy(w, act);
    else if (act->type == ACT_KERNEL)
        put_kernel(w, act);
    else
        put_communication(w, act);
}

/* PyTorch records no clock itself. This counter is what a sampler beside it would add. */
static void put_step(struct writer *w, const struct act *act)
{
    put_span(w, "user_annotation", synth_step_name(act).text, main_thread(w->r), act->host_ts, act->host_dur);

    buf_printf(&w->out, ",\n{\"ph\": \"C\", \"name\": \"SM Clock\", \"pid\": %" PRId64, w->r->device);
    synth_time(&w->out, "ts", act->host_ts);
    buf_printf(&w->out, ", \"args\": {\"MHz\": %.0f}}", (double)act->mhz);
}

static void put_frames(struct writer *w, const struct act *act)
{
    int64_t length = synth_frame_length(w->r->acts, act);
    if (!length)
        return;

    put_span(w, "python_function", act->frame, main_thread(w->r), act->host_ts, length);

    const char *built_in = NULL;
    if (act->backward && w->r->output->autograd_thread)
        built_in = "<built-in method run_backward of torch._C._EngineBase object at 0x7f0000000000>";
    else if (act->frame == synth_faults[FAULT_GARBAGE].site)
        built_in = "<built-in function collect>";
    if (built_in)
        put_span(w, "python_function", built_in, main_thread(w->r), act->host_ts, length);
}

static void put_act(struct writer *w, const struct act *act)
{
    put_frames(w, act);

    if (act->type == ACT_STEP)
        put_step(w, act);
    else if (act->type == ACT_LOADER)
        put_span(w, "user_annotation", act->op, main_thread(w->r), act->host_ts, act->host_dur);
    else if (act->type != ACT_FRAME)
        put_launch(w, act);
}

static void put_lane_name(struct buf *out, struct synth_lane lane, const char *what, const char *detail)
{
    buf_printf(out,
               "{\"ph\": \"M\", \"name\": \"thread_name\", \"pid\": %" PRId64 ", \"tid\": %" PRId64
               ", \"args\": {\"name\": \"%s %" PRId64 "%s\"}}",
               lane.pid, lane.tid, what, lane.tid, detail);
}

static void put_head(struct writer *w)
{
    const struct synth_rank *r = w->r;
    buf_printf(&w->out,
               "{\"schemaVersion\": 1, \"distributedInfo\": {\"backend\": \"nccl\", \"rank\": %" PRId64
               ", \"world_size\": %" PRId64 "}, \"traceEvents\": [\n",
               r->rank, r->model->ranks);

    put_lane_name(&w->out, main_thread(r), "thread", "");
    if (r->output->autograd_thread) {
        buf_text(&w->out, ",\n");
        put_lane_name(&w->out, autograd_thread(r), "thread", " (pt_autograd_0)");
    }
    for (enum act_stream stream = STREAM_COMPUTE; stream < STREAM_COUNT; stream++) {
        buf_text(&w->out, ",\n");
        put_lane_name(&w->out, stream_lane(r, stream), "stream", "");
    }
}

int synth_write_kineto(const struct synth_rank *r)
{
    struct writer w = {.r = r, .last_bucket.correlation = NONE};
    put_head(&w);
    vec_each (act, r->acts)
        put_act(&w, act);
    buf_printf(&w.out, "\n], \"baseTimeNanoseconds\": %" PRId64 "}\n", SYNTH_BASE);

    return synth_save(r, xprintf("rank-%" PRId64 ".pt.trace.json", r->rank), &w.out, r->output->gzip);
}
