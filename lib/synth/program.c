#include "synth/program.h"

#include <math.h>

enum {
    TOKENS = 4096,
    FULL_MHZ = 1800,
    ACTIVATION_BYTES = TOKENS * HIDDEN_SIZE * 2,
    GRADIENT_BYTES = 128 << 20,
    USUAL_BUCKETS = 2,
    KERNELS_IN_LAYER = 3,

    LAUNCH_TIME = 30 * MICROSECOND,
    LOADER_TIME = 150 * MICROSECOND,
    BATCH_COPY_TIME = 50 * MICROSECOND,
    LINK_LATENCY = 5 * MICROSECOND,
    LINK_BYTES_PER_NS = 40,
    COPY_BYTES_PER_NS = 10,

    /* As a multiple of the model's noise: hosts are far less steady than devices. */
    DEVICE_NOISE = 1,
    HOST_NOISE = 5
};

/* As a multiple of a step's computing time; a stall lasts up to one more. */
static const double SHORTEST_STALL = 0.3;

static const char COMPILER_FRAME[] = "torch/_dynamo/convert_frame.py(750): compile_inner";

/* Where scattered stalls strike, in turn. A prime number of them keeps a rank from meeting the same line at
 * each of its turns. */
static const char *const stalled_frames[] = {
    "metrics.py(18): update_meters", "schedule.py(44): next_rate",   "hooks.py(73): before_forward",
    "timers.py(29): start_timer",    "amp.py(102): update_scale",    "progress.py(65): draw_bar",
    "config.py(37): look_up",        "seeds.py(12): reseed",         "health.py(81): heartbeat",
    "buffers.py(56): reset_buffers", "signals.py(24): check_signals"};

struct kernel {
    const char *name, *op;
    int64_t microseconds;
};

struct pass {
    bool backward;
    const char *frame;
    /* It runs where there is no stage to receive from. The two are equally long, so that a healthy pipeline
     * is balanced. */
    struct kernel opening;
    struct kernel layer[KERNELS_IN_LAYER];
};

static const struct pass forward = {
    .frame = "model.py(88): forward",
    .opening = {"embedding_lookup", "aten::embedding", 150},
    .layer = {{"attention_forward", "aten::scaled_dot_product_attention", 500},
              {"gemm_nt", "aten::linear", 400},
              {"layer_norm_forward", "aten::layer_norm", 100}},
};

static const struct pass backward = {
    .backward = true,
    .frame = "train.py(61): backward_pass",
    .opening = {"cross_entropy", "aten::cross_entropy_loss", 150},
    .layer = {{"layer_norm_backward", "aten::native_layer_norm_backward", 150},
              {"gemm_tn", "aten::mm", 750},
              {"attention_backward", "aten::_flash_attention_backward", 900}},
};

static const struct kernel optimizer = {"fused_adam", "aten::_fused_adam_", 300};

/* One rank in one step. */
struct program {
    const struct model *model;
    int64_t rank, step;
    struct program_state *state;
    act_list *acts;

    double strength[FAULT_KIND_COUNT];
    int64_t layers; /* with those of a heavy stage */
    bool in_added_layer;
};

/* Log-normal noise, by the Box-Muller transform. */
static int64_t noisy(struct program *p, double time, double scale)
{
    int64_t draw = p->in_added_layer ? --p->state->added_draws : p->state->draws++;
    double radius = sqrt(-2 * log(1 - synth_random(p->model, p->rank, draw, 0)));
    double angle = 2 * M_PI * synth_random(p->model, p->rank, draw, 1);
    return llround(time * exp(p->model->noise * scale * radius * cos(angle)));
}

static double layer_time(const struct pass *pass)
{
    int64_t microseconds = 0;
    for (size_t i = 0; i < KERNELS_IN_LAYER; i++)
        microseconds += pass->layer[i].microseconds;
    return (double)(microseconds * MICROSECOND);
}

/* The pointer holds until the next act is added. */
static struct act *add_act(struct program *p, enum act_type type, const char *frame, int64_t host_dur)
{
    vec_push(p->acts, (struct act){.type = type,
                                   .step = (int32_t)(FIRST_STEP + p->step),
                                   .mhz = (float)(FULL_MHZ / (1 + p->strength[FAULT_LOW_FREQUENCY])),
                                   .frame = frame,
                                   .host_dur = host_dur,
                                   .backward = frame == backward.frame,
                                   .autograd_id = NONE});
    return vec_last(p->acts);
}

static struct act *add_launch(struct program *p, enum act_type type, const char *frame, const char *op)
{
    struct act *act = add_act(p, type, frame, noisy(p, LAUNCH_TIME, HOST_NOISE));
    act->op = op;
    return act;
}

static struct act *add_kernel(struct program *p, const struct kernel *kernel, const char *frame)
{
    double load = 1 + p->strength[FAULT_LOAD_IMBALANCE];
    double time = (double)(kernel->microseconds * MICROSECOND) * load *
                  (1 + p->strength[FAULT_SLOW_COMPUTE]) * (1 + p->strength[FAULT_LOW_FREQUENCY]);

    struct act *act = add_launch(p, ACT_KERNEL, frame, kernel->op);
    act->name = kernel->name;
    act->size = llround(TOKENS * load);
    act->dur = noisy(p, time, DEVICE_NOISE);
    return act;
}

static void add_copy(struct program *p, const char *frame, int64_t dur)
{
    struct act *act = add_act(p, ACT_COPY, frame, 0);
    act->dur = dur;
    act->size = dur * COPY_BYTES_PER_NS;
}

/* Only the first member works out the transfer, which all then share. */
static struct act *add_all_reduce(struct program *p, struct synth_group group, int64_t bytes,
                                  const char *frame)
{
    struct act_comm comm = {.group = group, .link_factor = 1};
    if (p->rank == group.first) {
        double time = LINK_LATENCY + (double)bytes / MIN(group.size - 1, MAX_PLANES) / LINK_BYTES_PER_NS;
        comm.transfer = noisy(p, time * (1 + p->strength[FAULT_SLOW_NETWORK]), DEVICE_NOISE);
    }
    if (group.id == synth_linked_group(p->model, p->rank).id)
        comm.link_factor += p->strength[FAULT_SLOW_LINK];

    struct act *act = add_launch(p, ACT_ALL_REDUCE, frame, "c10d::allreduce_");
    act->stream = STREAM_COLLECTIVES;
    act->size = bytes;
    act->comm = comm;
    return act;
}

static void reduce_activations(struct program *p, const struct pass *pass)
{
    if (p->model->tensor == 1)
        return;

    struct act *act = add_all_reduce(p, synth_tensor_group(p->model, p->rank), ACTIVATION_BYTES, pass->frame);
    act->comm.sequence = p->state->tensor_sequence++;
}

/* The buckets divide the layers evenly. One goes out when the backward pass has done its last layer. */
static void reduce_full_bucket(struct program *p, int64_t layers_done)
{
    const struct model *model = p->model;
    int64_t buckets = model->buckets == NONE ? USUAL_BUCKETS : model->buckets;
    int64_t bucket = (layers_done * buckets + model->layers - 1) / model->layers;
    if (synth_replicas(model) == 1 || bucket * model->layers / buckets != layers_done)
        return;

    struct act *act =
        add_all_reduce(p, synth_data_group(model, p->rank), GRADIENT_BYTES / buckets, backward.frame);
    act->comm.sequence = p->state->data_sequence++;
    act->overlaps = true;
    if (model->buckets != NONE)
        act->stream = STREAM_GRADIENTS;
}

/* The rank to which this pass sends, or NONE at the end of the pipeline. */
static int64_t receiver(const struct program *p, const struct pass *pass)
{
    int64_t stage_size = synth_stage_size(p->model);
    int64_t rank = pass->backward ? p->rank - stage_size : p->rank + stage_size;
    return rank >= 0 && rank < p->model->ranks ? rank : NONE;
}

static int64_t sender(const struct program *p, const struct pass *pass)
{
    return receiver(p, pass->backward ? &forward : &backward);
}

static void add_exchange(struct program *p, enum act_type type, int64_t peer)
{
    if (peer == NONE)
        return;

    const char *op = type == ACT_RECEIVE ? "c10d::recv_" : "c10d::send";
    if (p->model->sends == SENDS_BATCHED)
        type = ACT_BATCH;

    struct act *act = add_launch(p, type, "pipeline.py(140): exchange", op);
    act->stream = STREAM_PIPELINE;
    act->size = ACTIVATION_BYTES;
    act->comm.peer = (int32_t)peer;
    act->comm.link_factor = 1;
    act->comm.transfer = noisy(p, LINK_LATENCY + (double)ACTIVATION_BYTES / LINK_BYTES_PER_NS, DEVICE_NOISE);

    if (p->model->sends == SENDS_BUFFERED) {
        act->comm.group = synth_pair(p->model, p->rank, peer);
        act->comm.sequence =
            peer < p->rank ? p->state->earlier_pair_sequence++ : p->state->later_pair_sequence++;
    } else {
        act->comm.group = synth_pipeline_group(p->model, p->rank);
        act->comm.sequence = p->state->pipeline_sequence++;
    }
}

static void add_layer(struct program *p, const struct pass *pass, int64_t microbatch, int64_t layer)
{
    /* A slow host costs time only once it is slower than its device. */
    double slow_dispatch = p->strength[FAULT_SLOW_DISPATCH];
    if (slow_dispatch > 0)
        add_act(p, ACT_FRAME, synth_faults[FAULT_SLOW_DISPATCH].site,
                llround(layer_time(pass) * (1 + slow_dispatch)));
    if (p->strength[FAULT_SYNC_COPY] > 0)
        add_copy(p, synth_faults[FAULT_SYNC_COPY].site,
                 llround(layer_time(pass) * p->strength[FAULT_SYNC_COPY]));

    int64_t first_id = 1 + p->state->autograd_ids + (microbatch * p->layers + layer) * KERNELS_IN_LAYER;
    for (int64_t i = 0; i < KERNELS_IN_LAYER; i++) {
        int64_t forward_index = pass->backward ? KERNELS_IN_LAYER - 1 - i : i;
        add_kernel(p, &pass->layer[i], pass->frame)->autograd_id = first_id + forward_index;
    }

    reduce_activations(p, pass);
}

/* One microbatch through this stage, without the sends and receives around it. */
static void add_pass(struct program *p, const struct pass *pass, int64_t microbatch)
{
    const struct model *model = p->model;
    bool has_gradients = pass->backward && microbatch == model->microbatches - 1;

    if (sender(p, pass) == NONE)
        add_kernel(p, &pass->opening, pass->frame);

    for (int64_t i = 0; i < p->layers; i++) {
        int64_t layer = pass->backward ? p->layers - 1 - i : i;
        p->in_added_layer = layer >= model->layers;
        add_layer(p, pass, microbatch, layer);
        if (has_gradients && !p->in_added_layer)
            reduce_full_bucket(p, model->layers - layer);
    }
    p->in_added_layer = false;
}

static void add_passes(struct program *p, const struct pass *pass, int64_t first, int64_t end)
{
    for (int64_t microbatch = first; microbatch < end; microbatch++) {
        add_exchange(p, ACT_RECEIVE, sender(p, pass));
        add_pass(p, pass, microbatch);
        add_exchange(p, ACT_SEND, receiver(p, pass));
    }
}

/* Megatron's 1F1B: a stage runs ahead by one forward pass for each stage after it, and then the passes
 * alternate. While they do, each send is batched with the next receive from the same peer. */
static void add_alternating_passes(struct program *p)
{
    const struct model *model = p->model;
    int64_t later_stages = model->pipeline - 1 - p->rank / synth_stage_size(model);
    int64_t ahead = MIN(later_stages, model->microbatches);
    int64_t alternating = model->microbatches - ahead;

    add_passes(p, &forward, 0, ahead);
    if (alternating)
        add_exchange(p, ACT_RECEIVE, sender(p, &forward));

    for (int64_t microbatch = 0; microbatch < alternating; microbatch++) {
        add_pass(p, &forward, ahead + microbatch);
        add_exchange(p, ACT_SEND, receiver(p, &forward));
        add_pass(p, &backward, microbatch);
        add_exchange(p, ACT_SEND, receiver(p, &backward));
    }

    add_passes(p, &backward, alternating, model->microbatches);
}

/* Each stall has a rank of its own, so that none looks like a recurring fault. */
static void add_stall(struct program *p, double computing)
{
    const struct model *model = p->model;
    int64_t stalls = MIN(model->stalls, model->ranks);
    int64_t first = (int64_t)(synth_random(model, RANDOM_STALLS, 0, 0) * (double)model->ranks);

    for (int64_t i = 0; i < stalls; i++) {
        int64_t rank = (first + i * (model->ranks / stalls)) % model->ranks;
        if (rank != p->rank)
            continue;

        int64_t step = (int64_t)(synth_random(model, RANDOM_STALLS, i, 1) * (double)model->steps);
        double length = SHORTEST_STALL + synth_random(model, RANDOM_STALLS, i, 2);
        if (step == p->step)
            add_act(p, ACT_FRAME, "logger.py(31): flush", llround(computing * length));
    }
}

static void add_opening(struct program *p)
{
    const struct model *model = p->model;
    double computing =
        (layer_time(&forward) + layer_time(&backward)) * (double)(model->layers * model->microbatches);

    add_act(p, ACT_STEP, NULL, MICROSECOND);

    int64_t loading = noisy(p, LOADER_TIME, HOST_NOISE) + llround(computing * p->strength[FAULT_SLOW_DATA]);
    add_act(p, ACT_LOADER, synth_faults[FAULT_SLOW_DATA].site, loading)->op = SYNTH_LOADER;
    add_copy(p, "train.py(54): to_device", noisy(p, BATCH_COPY_TIME, DEVICE_NOISE));

    add_stall(p, computing);
    if (p->strength[FAULT_GARBAGE] > 0)
        add_act(p, ACT_FRAME, synth_faults[FAULT_GARBAGE].site,
                llround(computing * p->strength[FAULT_GARBAGE]));
    if (p->strength[FAULT_SCATTERED_STALLS] > 0)
        add_act(p, ACT_FRAME, stalled_frames[(size_t)p->step % COUNT_OF(stalled_frames)],
                llround(computing * p->strength[FAULT_SCATTERED_STALLS]));
    if (model->warm_up > 0 && p->step == 0)
        add_act(p, ACT_FRAME, COMPILER_FRAME, llround(computing * model->warm_up));
}

void synth_program_step(const struct model *model, int64_t rank, int64_t step, struct program_state *state,
                        act_list *acts)
{
    struct program p = {.model = model, .rank = rank, .step = step, .state = state, .acts = acts};
    for (size_t i = 0; i < model->fault_count; i++) {
        const struct fault *fault = &model->faults[i];
        if (synth_strikes(model, fault, rank, step))
            p.strength[fault->kind] += fault->strength;
    }

    p.layers = model->layers;
    if (p.strength[FAULT_HEAVY_STAGE] > 0)
        p.layers += MAX(1, llround((double)model->layers * p.strength[FAULT_HEAVY_STAGE]));

    add_opening(&p);
    if (model->sends == SENDS_BATCHED) {
        add_alternating_passes(&p);
    } else {
        add_passes(&p, &forward, 0, model->microbatches);
        add_passes(&p, &backward, 0, model->microbatches);
    }

    add_kernel(&p, &optimizer, "train.py(64): update")->needs_buckets = true;
    add_act(&p, ACT_SYNC, "train.py(66): log_loss", 0)->op = "aten::item";
    state->autograd_ids += model->microbatches * p.layers * KERNELS_IN_LAYER;
}
