#include "synth/server.h"

#include <inttypes.h>
#include <math.h>

/* The host's times. */
enum {
    SCHEDULE_TIME = 200 * MICROSECOND,
    OPERATOR_TIME = 20 * MICROSECOND,
    GRAPH_LAUNCH_TIME = 40 * MICROSECOND,
    CALL_TIME = 4 * MICROSECOND,
    GAP = MICROSECOND
};
enum { STREAM = 7 };
/* The longest prompt is this many times the shortest. */
enum { PROMPT_RANGE = 16 };
enum draw { DRAW_PHASE, DRAW_SIZE };

/* A kernel takes a fixed time, as for reading its weights, and a time for each token. */
struct kernel {
    const char *op, *prefill_name, *decode_name;
    double fixed, prefill_token, decode_token;
    bool communicates;
};

#define ALL_REDUCE "ncclDevKernel_AllReduce_Sum_bf16_RING_LL"
static const struct kernel layer[] = {
    {"aten::mm", "prefill_qkv_gemm_bf16", "decode_qkv_gemm_bf16", 150e3, 600, 600, false},
    {"vllm::unified_attention", "flash_fwd_prefill_kernel", "flash_fwd_decode_kernel", 30e3, 500, 8000,
     false},
    {"aten::mm", "prefill_mlp_gemm_bf16", "decode_mlp_gemm_bf16", 400e3, 1600, 1600, false},
    {"vllm::all_reduce", ALL_REDUCE, ALL_REDUCE, 15e3, 60, 60, true},
};

struct batch {
    int64_t step, tokens; /* a decode has a token for each request; a prefill has one request */
    bool is_prefill;
};

struct worker {
    int64_t host, device; /* when each is free */
    int64_t last_end;     /* on the device, of the step before the one that was launched last */
    int64_t step_start, correlation;
    int64_t operator_time; /* in this step; 0 if it replays a graph */
};

struct server {
    const struct model *model;
    struct worker *workers;            /* by rank */
    const struct synth_rank *recorded; /* or NULL */
    struct buf out;
};

/* Sizes are spread evenly over their logarithm. */
static struct batch batch_of(const struct model *model, int64_t step)
{
    const struct traffic *traffic = &model->traffic;
    bool is_prefill = synth_random(model, RANDOM_BATCHES, step, DRAW_PHASE) < traffic->prefills;
    double max = (double)(is_prefill ? traffic->prompt : traffic->batch);
    double min = is_prefill ? fmax(max / PROMPT_RANGE, 1) : 1;

    double size = min * pow(max / min, synth_random(model, RANDOM_BATCHES, step, DRAW_SIZE));
    return (struct batch){step, round_to_int(size), is_prefill};
}

static const char *name_of(const struct kernel *kernel, const struct batch *batch)
{
    return batch->is_prefill ? kernel->prefill_name : kernel->decode_name;
}

static size_t kernels_in_layer(const struct model *model)
{
    return COUNT_OF(layer) - (model->ranks == 1);
}

static double usual_time(const struct kernel *kernel, const struct batch *batch)
{
    double token = batch->is_prefill ? kernel->prefill_token : kernel->decode_token;
    return kernel->fixed + token * (double)batch->tokens;
}

static double usual_step(const struct model *model, const struct batch *batch)
{
    double time = 0;
    for (size_t i = 0; i < kernels_in_layer(model); i++)
        time += usual_time(&layer[i], batch);
    return time * (double)model->layers;
}

static double strength_of(const struct model *model, enum fault_kind kind, int64_t rank, int64_t step)
{
    double strength = 0;
    for (size_t i = 0; i < model->fault_count; i++)
        if (model->faults[i].kind == kind && synth_strikes(model, &model->faults[i], rank, step))
            strength += model->faults[i].strength;
    return strength;
}

static int64_t kernel_time(const struct model *model, int64_t rank, const struct kernel *kernel,
                           const struct batch *batch, int64_t index)
{
    /* An even spread of this width has a standard deviation of 1. */
    double noise = sqrt(12) * (synth_random(model, rank, batch->step, index) - 0.5);
    double time = usual_time(kernel, batch) * exp(model->noise * noise);
    const char *name = name_of(kernel, batch);

    if (!kernel->communicates)
        time *= 1 + strength_of(model, FAULT_SLOW_COMPUTE, rank, batch->step);
    for (size_t i = 0; i < model->scale_count; i++)
        if (pattern_cut(&model->scales[i].pattern, &(struct str){name, strlen(name)}))
            time *= model->scales[i].factor;
    return round_to_int(time);
}

static bool is_recorded(const struct server *s, int64_t rank)
{
    return s->recorded && s->recorded->rank == rank;
}

static void put_host_span(struct server *s, int64_t rank, const char *cat, const char *name, int64_t ts,
                          int64_t end)
{
    if (!is_recorded(s, rank))
        return;

    synth_open_event(&s->out, cat, name, (struct synth_lane){s->recorded->pid, s->recorded->pid}, ts,
                     end - ts);
    if (!strcmp(cat, "cuda_runtime"))
        buf_printf(&s->out, "\"correlation\": %" PRId64, s->workers[rank].correlation);
    synth_close_event(&s->out);
}

/* A runtime call that the host makes now. */
static void call(struct server *s, int64_t rank, const char *name, int64_t dur)
{
    struct worker *w = &s->workers[rank];
    w->correlation++;
    put_host_span(s, rank, "cuda_runtime", name, w->host, w->host + dur);
    w->host += dur + GAP;
}

static void put_kernel(struct server *s, const struct kernel *kernel, const struct batch *batch, int64_t ts,
                       int64_t dur)
{
    const struct synth_rank *r = s->recorded;
    synth_open_event(&s->out, "kernel", name_of(kernel, batch), (struct synth_lane){r->device, STREAM}, ts,
                     dur);
    buf_printf(&s->out, "\"device\": %" PRId64 ", \"stream\": %d, \"correlation\": %" PRId64, r->device,
               STREAM, s->workers[r->rank].correlation);
    synth_close_event(&s->out);
}

/* The host waits for the tokens of the step before the last, schedules, and starts to launch. So it is a step
 * ahead, and a fault of the host must use up that lead before it adds its strength. */
static void begin_step(struct server *s, int64_t rank, const struct batch *batch)
{
    const struct model *model = s->model;
    struct worker *w = &s->workers[rank];
    double usual = usual_step(model, batch);

    call(s, rank, "cudaEventSynchronize", MAX(w->last_end - w->host, 0) + CALL_TIME);
    w->last_end = w->device;

    int64_t scheduling = SCHEDULE_TIME;
    double slower = strength_of(model, FAULT_SLOW_SCHEDULER, rank, batch->step);
    if (slower > 0)
        scheduling = MAX(w->device - w->host, scheduling) + round_to_int(slower * usual);
    put_host_span(s, rank, "python_function", synth_faults[FAULT_SLOW_SCHEDULER].site, w->host,
                  w->host + scheduling);
    w->step_start = w->host + scheduling + GAP;
    w->host = w->step_start + GAP;

    double missed = strength_of(model, FAULT_MISSED_GRAPH, rank, batch->step);
    if (batch->is_prefill) {
        w->operator_time = OPERATOR_TIME;
    } else if (missed > 0) {
        double launching = (double)MAX(w->device - w->host, 0) + (1 + missed) * usual;
        w->operator_time = round_to_int(launching / (double)model->layers / (double)kernels_in_layer(model));
    } else {
        w->operator_time = 0;
        call(s, rank, "cudaGraphLaunch", GRAPH_LAUNCH_TIME);
    }
}

static void launch(struct server *s, int64_t rank, const struct kernel *kernel)
{
    struct worker *w = &s->workers[rank];
    int64_t start = w->host;

    w->host += w->operator_time - CALL_TIME - 2 * GAP;
    put_host_span(s, rank, "cpu_op", kernel->op, start, start + w->operator_time - GAP);
    call(s, rank, "cudaLaunchKernel", CALL_TIME);
    w->host += GAP;
}

/* An all-reduce ends one transfer after its last member has come. */
static void run_kernel(struct server *s, const struct kernel *kernel, const struct batch *batch,
                       int64_t index)
{
    int64_t latest = 0;
    for (int64_t rank = 0; rank < s->model->ranks; rank++) {
        struct worker *w = &s->workers[rank];
        if (w->operator_time)
            launch(s, rank, kernel);
        w->device = MAX(w->device + GAP, w->host);
        latest = MAX(latest, w->device);
    }

    for (int64_t rank = 0; rank < s->model->ranks; rank++) {
        struct worker *w = &s->workers[rank];
        int64_t start = w->device;
        if (kernel->communicates)
            w->device = latest + kernel_time(s->model, 0, kernel, batch, index);
        else
            w->device += kernel_time(s->model, rank, kernel, batch, index);

        if (is_recorded(s, rank))
            put_kernel(s, kernel, batch, start, w->device - start);
    }
}

static void end_step(struct server *s, int64_t rank, const struct batch *batch)
{
    struct worker *w = &s->workers[rank];
    int64_t context = batch->is_prefill ? batch->tokens : 0, generation = batch->tokens - context;
    char *name = xprintf("execute_context_%d(%" PRId64 ")_generation_%" PRId64 "(%" PRId64 ")",
                         batch->is_prefill, context, generation, generation);

    call(s, rank, "cudaEventRecord", CALL_TIME);
    put_host_span(s, rank, "user_annotation", name, w->step_start, w->host);
    w->host += GAP;
    xfree(name);
}

static void serve(struct server *s, int_vec *ends)
{
    const struct model *model = s->model;
    int64_t in_layer = (int64_t)kernels_in_layer(model);
    s->workers = xcalloc((size_t)model->ranks, sizeof *s->workers);

    for (int64_t step = 0; step < model->steps; step++) {
        struct batch batch = batch_of(model, step);
        for (int64_t rank = 0; rank < model->ranks; rank++)
            begin_step(s, rank, &batch);
        for (int64_t index = 0; index < model->layers * in_layer; index++)
            run_kernel(s, &layer[index % in_layer], &batch, index);
        for (int64_t rank = 0; rank < model->ranks; rank++)
            end_step(s, rank, &batch);

        /* The last all-reduce ends on all ranks at once. */
        if (ends)
            vec_push(ends, s->workers[0].device);
    }
    xfree(s->workers);
}

void synth_server_step_ends(const struct model *model, int_vec *ends)
{
    serve(&(struct server){.model = model}, ends);
}

int synth_write_server(const struct synth_rank *r)
{
    struct server s = {.model = r->model, .recorded = r};
    buf_printf(&s.out,
               "{\"schemaVersion\": 1, \"distributedInfo\": {\"backend\": \"nccl\", \"rank\": %" PRId64
               ", \"world_size\": %" PRId64 "}, \"traceEvents\": [\n"
               "{\"ph\": \"M\", \"name\": \"process_name\", \"pid\": %" PRId64
               ", \"args\": {\"name\": \"VLLM::Worker\"}}",
               r->rank, r->model->ranks, r->pid);

    serve(&s, NULL);
    buf_printf(&s.out, "\n], \"baseTimeNanoseconds\": %" PRId64 "}\n", SYNTH_BASE);
    return synth_save(r, xprintf("rank-%" PRId64 ".pt.trace.json", r->rank), &s.out, r->output->gzip);
}
