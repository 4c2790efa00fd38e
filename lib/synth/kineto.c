/* A simulated rank as PyTorch's profiler writes it on NVIDIA. */
#include <inttypes.h>
#include <stdio.h>

#include "synth/profile.h"

enum { COMPUTE_STREAM = 7, COMM_STREAM = 20, MOST_LISTED_RANKS = 30 };

static void put_host(struct buf *out, const struct synth_rank *r, const char *cat, const char *name,
                     int64_t ts, int64_t dur)
{
    synth_event(out, cat, name, r->pid, r->pid, ts, dur);
    buf_text(out, "}}");
}

static void put_group(struct buf *out, const struct act *act)
{
    struct group g = act->group;
    buf_printf(out,
               ", \"Collective name\": \"%s\", \"In msg nelems\": %" PRId64 ", \"Out msg nelems\": %" PRId64
               ", \"dtype\": \"BFloat16\", \"Group size\": %d, \"Process Group Name\": \"%d\", \"Process "
               "Group Ranks\": \"[",
               act->type == ACT_COLLECTIVE ? "allreduce"
               : act->type == ACT_SEND     ? "send"
                                           : "recv",
               act->size / 2, act->size / 2, g.size, g.id);
    for (int32_t i = 0; i < LEAST(g.size, MOST_LISTED_RANKS); i++)
        buf_printf(out, "%s%d", i ? ", " : "", g.first + i * g.stride);
    buf_text(out, g.size > MOST_LISTED_RANKS ? ", ...]\"" : "]\"");
}

static void put_launch(struct buf *out, const struct synth_rank *r, const struct act *act)
{
    bool copy = act->type == ACT_COPY, sync = act->type == ACT_SYNC, comm = act->type >= ACT_COLLECTIVE;
    long correlation = act - r->acts->v;
    synth_event(out, "cpu_op",
                copy   ? "aten::copy_"
                : sync ? "aten::item"
                       : act->op,
                r->pid, r->pid, act->host_ts, act->host_dur - 500);
    if (act->type == ACT_KERNEL)
        buf_printf(out, "\"Input Dims\": [[%" PRId64 ", %d]]", act->size, HIDDEN_SIZE);
    buf_text(out, "}}");
    int64_t lead = copy || sync ? 2000 : act->host_dur / 2;
    synth_event(out, "cuda_runtime",
                copy   ? "cudaMemcpyAsync"
                : sync ? "cudaStreamSynchronize"
                       : "cudaLaunchKernel",
                r->pid, r->pid, act->host_ts + lead, act->host_dur - lead - 1000);
    buf_printf(out, "\"correlation\": %ld}}", correlation);
    if (sync)
        return;
    const char *name = copy                          ? "Memcpy HtoD (Pageable -> Device)"
                       : !comm                       ? act->name
                       : act->type == ACT_COLLECTIVE ? "ncclDevKernel_AllReduce_Sum_bf16_RING_LL"
                                                     : "ncclDevKernel_SendRecv";
    synth_event(out, copy ? "gpu_memcpy" : "kernel", name, r->device, comm ? COMM_STREAM : COMPUTE_STREAM,
                act->ts, act->dur);
    buf_printf(out, "\"device\": %" PRId64 ", \"correlation\": %ld", r->device, correlation);
    if (copy)
        buf_printf(out, ", \"bytes\": %" PRId64, act->size);
    if (comm)
        put_group(out, act);
    buf_text(out, "}}");
}

/* PyTorch records no clock itself. This counter is what a sampler beside it would add. */
static void put_step(struct buf *out, const struct synth_rank *r, const struct act *act)
{
    char name[32];
    snprintf(name, sizeof name, "ProfilerStep#%d", act->step);
    put_host(out, r, "user_annotation", name, act->host_ts, act->host_dur);
    buf_printf(out, ",\n{\"ph\": \"C\", \"name\": \"SM Clock\", \"pid\": %" PRId64, r->device);
    synth_time(out, "ts", act->host_ts);
    buf_printf(out, ", \"args\": {\"MHz\": %.0f}}", (double)act->mhz);
}

int synth_write_kineto(const struct synth_rank *r)
{
    struct buf out = {0};
    buf_printf(&out,
               "{\"schemaVersion\": 1, \"distributedInfo\": {\"backend\": \"nccl\", \"rank\": %" PRId64
               ", \"world_size\": %" PRId64 "}, \"traceEvents\": [\n",
               r->rank, r->model->ranks);
    const int64_t lanes[][2] = {{r->pid, r->pid}, {r->device, COMPUTE_STREAM}, {r->device, COMM_STREAM}};
    for (size_t i = 0; i < COUNT_OF(lanes); i++)
        buf_printf(&out,
                   "%s{\"ph\": \"M\", \"name\": \"thread_name\", \"pid\": %" PRId64 ", \"tid\": %" PRId64
                   ", \"args\": {\"name\": \"%s %" PRId64 "\"}}",
                   i ? ",\n" : "", lanes[i][0], lanes[i][1], i ? "stream" : "thread", lanes[i][1]);
    vec_each (act, r->acts) {
        if (synth_frame_length(r->acts, act))
            put_host(&out, r, "python_function", act->frame, act->host_ts, synth_frame_length(r->acts, act));
        if (act->type == ACT_STEP)
            put_step(&out, r, act);
        else if (act->type == ACT_LOADER)
            put_host(&out, r, "user_annotation", SYNTH_LOADER, act->host_ts, act->host_dur);
        else if (act->type != ACT_FRAME)
            put_launch(&out, r, act);
    }
    buf_printf(&out, "\n], \"baseTimeNanoseconds\": %" PRId64 "}\n", SYNTH_BASE);
    return synth_save(r, xprintf("rank-%" PRId64 ".pt.trace.json", r->rank), &out, r->gzip);
}
