#include "synth/model.h"

#include <math.h>

#include "base/map.h"

enum {
    US = 1000,
    TOKENS = 4096,
    RANKS_A_HOST = 8,
    FULL_MHZ = 1800,
    ACTIVATION_BYTES = TOKENS * HIDDEN_SIZE * 2,
    GRADIENT_BYTES = 64 << 20
};
#define LINK_BYTES_PER_NS 40.0

struct kernel {
    const char *name, *op;
    int64_t dur;
};

static const struct kernel layer_kernels[2][3] = {
    {{"attention_forward", "aten::scaled_dot_product_attention", 500 * US},
     {"gemm_nt", "aten::linear", 400 * US},
     {"layer_norm_forward", "aten::layer_norm", 100 * US}},
    {{"layer_norm_backward", "aten::native_layer_norm_backward", 150 * US},
     {"gemm_tn", "aten::mm", 750 * US},
     {"attention_backward", "aten::_flash_attention_backward", 900 * US}},
};
static const char *const layer_frames[2] = {"model.py(88): forward", "train.py(61): backward_pass"};
/* The two ends of a pipeline do equal extra work, so that a healthy one is balanced. */
static const struct kernel embedding = {"embedding_lookup", "aten::embedding", 150 * US},
                           loss = {"cross_entropy", "aten::cross_entropy_loss", 150 * US},
                           optimizer = {"fused_adam", "aten::_fused_adam_", 300 * US};

struct rank_state {
    int64_t rank, host, compute, comm; /* when each is free */
    int64_t draws;
    double strength[FAULT_COUNT]; /* in this step */
    size_t step_act;
};

struct simulation {
    const struct model *m;
    struct run run;
    struct rank_state *ranks;
    MAP(int32_t) sequences;    /* by group */
    int64_t stage_size, *sent; /* by rank and microbatch: when its input is there */
    int32_t step;
    struct act discarded;
};

const char *fault_site(enum fault_cause cause)
{
    return cause == SLOW_DISPATCH ? "debug.py(7): check_values"
           : cause == SYNC_COPY   ? "masks.py(23): upload_mask"
           : cause == SLOW_DATA   ? "train.py(52): next_batch"
                                  : NULL;
}

static double uniform(const struct simulation *s, int64_t a, int64_t b, int64_t c)
{
    return (double)(hash_bytes(KEY((int64_t)hash_bytes(KEY(s->m->seed, a)), b, c)) >> 11) /
           (double)EXACT_IN_DOUBLE;
}

/* Log-normal noise; hosts are several times noisier than devices. */
static int64_t noisy(const struct simulation *s, struct rank_state *r, double time, double scale)
{
    double radius = sqrt(-2 * log(1 - uniform(s, r->rank, r->draws, 0))),
           angle = 2 * M_PI * uniform(s, r->rank, r->draws, 1);
    r->draws++;
    return llround(time * exp(s->m->noise * scale * radius * cos(angle)));
}

static struct act *add_act(struct simulation *s, struct rank_state *r, enum act_type type, const char *frame,
                           int64_t host_dur)
{
    struct act act = {.host_ts = r->host,
                      .host_dur = host_dur,
                      .frame = frame,
                      .type = type,
                      .step = FIRST_STEP + s->step,
                      .mhz = (float)(FULL_MHZ / (1 + r->strength[LOW_FREQUENCY]))};
    r->host += host_dur;
    if (!s->run.acts)
        return memcpy(&s->discarded, &act, sizeof act);
    vec_push(&s->run.acts[r->rank], act);
    return vec_last(&s->run.acts[r->rank]);
}

/* Starts an operator on the host, and its work on `stream` as soon as both are ready. */
static struct act *launch(struct simulation *s, struct rank_state *r, enum act_type type, const char *frame,
                          int64_t stream)
{
    struct act *act = add_act(s, r, type, frame, noisy(s, r, 30 * US, 5));
    act->ts = MOST(stream + US, r->host + 2 * US);
    return act;
}

static void run_kernel(struct simulation *s, struct rank_state *r, const struct kernel *kernel,
                       const char *frame)
{
    double load = 1 + r->strength[LOAD_IMBALANCE];
    struct act *act = launch(s, r, ACT_KERNEL, frame, r->compute);
    act->name = kernel->name;
    act->op = kernel->op;
    act->size = llround(TOKENS * load);
    act->dur = noisy(
        s, r, (double)kernel->dur * load * (1 + r->strength[SLOW_COMPUTE]) * (1 + r->strength[LOW_FREQUENCY]),
        1);
    r->compute = act->ts + act->dur;
}

/* From pageable memory: the host waits until the stream has done it. */
static void copy_to_device(struct simulation *s, struct rank_state *r, const char *frame, int64_t dur)
{
    struct act *act = add_act(s, r, ACT_COPY, frame, 0);
    act->ts = MOST(r->compute + US, r->host + 15 * US);
    act->dur = dur;
    act->size = dur * 10;
    r->compute = act->ts + dur;
    r->host = r->compute + 3 * US;
    act->host_dur = r->host - act->host_ts;
}

static double layer_time(size_t pass)
{
    return (double)(layer_kernels[pass][0].dur + layer_kernels[pass][1].dur + layer_kernels[pass][2].dur);
}

static void run_layer(struct simulation *s, struct rank_state *r, size_t pass)
{
    /* A host is felt only once it is slower than its device. */
    if (r->strength[SLOW_DISPATCH] > 0)
        add_act(s, r, ACT_FRAME, fault_site(SLOW_DISPATCH),
                llround(layer_time(pass) * (1 + r->strength[SLOW_DISPATCH])));
    if (r->strength[SYNC_COPY] > 0)
        copy_to_device(s, r, fault_site(SYNC_COPY), llround(layer_time(pass) * r->strength[SYNC_COPY]));
    for (size_t i = 0; i < COUNT_OF(layer_kernels[pass]); i++)
        run_kernel(s, r, &layer_kernels[pass][i], layer_frames[pass]);
}

static struct rank_state *member_of(const struct simulation *s, struct group group, int32_t place)
{
    return &s->ranks[group.first + place * group.stride];
}

static struct group tensor_group(const struct model *m, int64_t rank)
{
    return (struct group){(int32_t)(1 + rank / m->tensor), (int32_t)(rank / m->tensor * m->tensor), 1,
                          (int32_t)m->tensor};
}

static struct group data_group(const struct model *m, int64_t rank)
{
    int64_t stage_size = m->ranks / m->pipeline, stage = rank / stage_size;
    return (struct group){
        (int32_t)(m->tensor * m->pipeline == 1 ? 0 : 1 + m->ranks + stage * m->tensor + rank % m->tensor),
        (int32_t)(stage * stage_size + rank % m->tensor), (int32_t)m->tensor,
        (int32_t)(stage_size / m->tensor)};
}

static struct group linked_group(const struct model *m, int64_t rank)
{
    return m->tensor > 1 ? tensor_group(m, rank) : data_group(m, rank);
}

int64_t slow_link_peer(const struct model *m, int64_t rank)
{
    struct group group = linked_group(m, rank);
    return group.first + ((rank - group.first) / group.stride + 1) % group.size * group.stride;
}

static void all_reduce(struct simulation *s, struct group group, int64_t bytes, bool blocking,
                       const char *frame)
{
    if (group.size < 2)
        return;
    struct act shared = {.size = bytes,
                         .group = group,
                         .sequence = (*map_at(&s->sequences, KEY(group.id)))++,
                         .arrivals = s->run.arrivals.n};
    struct rank_state *first = member_of(s, group, 0);
    double slowest_link = 1, links_count = linked_group(s->m, group.first).id == group.id;
    int64_t start = 0;
    shared.transfer =
        noisy(s, first,
              (5 * US + (double)bytes / LEAST(group.size - 1, MOST_PLANES) / LINK_BYTES_PER_NS) *
                  (1 + first->strength[SLOW_NETWORK]),
              1);
    for (int32_t i = 0; i < group.size; i++) {
        struct rank_state *r = member_of(s, group, i);
        int64_t arrival = launch(s, r, ACT_COLLECTIVE, frame, MOST(r->compute, r->comm))->ts;
        vec_push(&s->run.arrivals, arrival);
        shared.last = arrival > start ? i : shared.last;
        start = MOST(start, arrival);
        slowest_link = fmax(slowest_link, 1 + r->strength[SLOW_LINK] * links_count);
    }
    for (int32_t i = 0; i < group.size; i++) {
        struct rank_state *r = member_of(s, group, i);
        struct act *act = s->run.acts ? vec_last(&s->run.acts[r->rank]) : &s->discarded;
        r->comm = start + llround((double)shared.transfer * slowest_link) + US;
        r->compute = blocking ? r->comm : r->compute;
        *act = (struct act){act->host_ts,
                            act->host_dur,
                            act->ts,
                            r->comm - act->ts,
                            bytes,
                            NULL,
                            "c10d::allreduce_",
                            frame,
                            ACT_COLLECTIVE,
                            act->step,
                            act->mhz,
                            group,
                            shared.sequence,
                            shared.last,
                            shared.transfer,
                            (float)(1 + r->strength[SLOW_LINK] * links_count),
                            shared.arrivals};
    }
}

/* A send is buffered. A receive holds up its stream until the data is there. */
static void pass_on(struct simulation *s, struct rank_state *r, int64_t other, enum act_type type,
                    int64_t microbatch)
{
    int64_t low = LEAST(r->rank, other),
            *sent = &s->sent[(type == ACT_SEND ? other : r->rank) * s->m->microbatches + microbatch];
    struct act *act = launch(s, r, type, "pipeline.py(140): exchange", r->compute);
    act->op = type == ACT_SEND ? "c10d::send" : "c10d::recv_";
    act->size = ACTIVATION_BYTES;
    act->group =
        (struct group){(int32_t)(1 + 2 * s->m->ranks + low), (int32_t)low, (int32_t)s->stage_size, 2};
    act->sequence = (*map_at(&s->sequences, KEY(act->group.id, r->rank)))++;
    act->transfer = noisy(s, r, 5 * US + ACTIVATION_BYTES / LINK_BYTES_PER_NS, 1);
    r->compute = (type == ACT_SEND ? act->ts : MOST(act->ts, *sent)) + act->transfer;
    act->dur = r->compute - act->ts;
    *sent = r->compute;
}

static void reduce_gradients(struct simulation *s, int64_t stage)
{
    for (int64_t lane = 0; lane < s->m->tensor; lane++)
        all_reduce(s, data_group(s->m, stage * s->stage_size + lane), GRADIENT_BYTES, false, layer_frames[1]);
}

/* One microbatch through one stage, forward (pass 0) or backward. */
static void run_stage(struct simulation *s, int64_t stage, int64_t microbatch, size_t pass)
{
    const struct model *m = s->m;
    struct rank_state *first = &s->ranks[stage * s->stage_size], *end = first + s->stage_size;
    int64_t onward = pass ? -s->stage_size : s->stage_size;
    for (struct rank_state *r = first; r < end; r++) {
        if (r->rank - onward >= 0 && r->rank - onward < m->ranks)
            pass_on(s, r, r->rank - onward, ACT_RECEIVE, microbatch);
        else
            run_kernel(s, r, pass ? &loss : &embedding, layer_frames[pass]);
    }
    for (int64_t layer = 0; layer < m->layers; layer++) {
        for (struct rank_state *r = first; r < end; r++)
            run_layer(s, r, pass);
        for (struct rank_state *r = first; r < end; r += m->tensor)
            all_reduce(s, tensor_group(m, r->rank), ACTIVATION_BYTES, true, layer_frames[pass]);
        /* Two buckets of gradients: the first overlaps the rest of the backward pass. */
        if (pass && microbatch == m->microbatches - 1 &&
            (layer + 1 == m->layers / 2 || layer + 1 == m->layers))
            reduce_gradients(s, stage);
    }
    for (struct rank_state *r = first; r < end; r++)
        if (r->rank + onward >= 0 && r->rank + onward < m->ranks)
            pass_on(s, r, r->rank + onward, ACT_SEND, microbatch);
}

static void begin_step(struct simulation *s, struct rank_state *r)
{
    const struct model *m = s->m;
    double computing = (layer_time(0) + layer_time(1)) * (double)(m->layers * m->microbatches);
    memset(r->strength, 0, sizeof r->strength);
    for (const struct fault *f = m->faults; f < m->faults + m->fault_count; f++)
        if (r->rank >= f->first && r->rank <= f->last && s->step % f->every == f->every - 1)
            r->strength[f->cause] += f->strength;
    r->step_act = s->run.acts ? s->run.acts[r->rank].n : 0;
    add_act(s, r, ACT_STEP, NULL, US);
    add_act(s, r, ACT_LOADER, fault_site(SLOW_DATA),
            noisy(s, r, 150 * US, 5) + llround(computing * r->strength[SLOW_DATA]));
    copy_to_device(s, r, "train.py(54): to_device", noisy(s, r, 50 * US, 1));
    /* Each stall has a rank of its own, so that none looks like a habit. */
    for (int64_t i = 0; i < LEAST(m->stalls, m->ranks); i++)
        if (r->rank == ((int64_t)(uniform(s, -1, 0, 0) * (double)m->ranks) +
                        i * (m->ranks / LEAST(m->stalls, m->ranks))) %
                           m->ranks &&
            s->step == (int32_t)(uniform(s, -1, i, 1) * (double)m->steps))
            add_act(s, r, ACT_FRAME, "logger.py(31): flush",
                    llround(computing * (0.3 + uniform(s, -1, i, 2))));
}

static void end_step(struct simulation *s, struct rank_state *r)
{
    r->compute = MOST(r->compute, r->comm);
    run_kernel(s, r, &optimizer, "train.py(64): update");
    add_act(s, r, ACT_SYNC, "train.py(66): log_loss", MOST(r->compute - r->host, 0) + 10 * US);
    if (s->run.acts)
        s->run.acts[r->rank].v[r->step_act].host_dur = r->host - s->run.acts[r->rank].v[r->step_act].host_ts;
    s->run.total = MOST(s->run.total, r->host);
}

static void run_step(struct simulation *s)
{
    const struct model *m = s->m;
    for (int64_t rank = 0; rank < m->ranks; rank++)
        begin_step(s, &s->ranks[rank]);
    for (size_t pass = 0; pass < 2; pass++)
        for (int64_t stage = 0; stage < m->pipeline; stage++)
            for (int64_t microbatch = 0; microbatch < m->microbatches; microbatch++)
                run_stage(s, pass ? m->pipeline - 1 - stage : stage, microbatch, pass);
    for (int64_t rank = 0; rank < m->ranks; rank++)
        end_step(s, &s->ranks[rank]);
}

/* Each host's clock is off by up to `skew`, either way. */
static void skew_clocks(struct simulation *s)
{
    for (int64_t rank = 0; s->run.acts && rank < s->m->ranks; rank++) {
        int64_t offset = llround((double)s->m->skew * 2 * uniform(s, -2, rank / RANKS_A_HOST, 0));
        vec_each (act, &s->run.acts[rank]) {
            act->host_ts += offset;
            act->ts += offset;
        }
    }
}

struct run simulate(const struct model *m, bool record)
{
    size_t ranks = (size_t)m->ranks;
    struct simulation s = {.m = m,
                           .ranks = xcalloc(ranks, sizeof *s.ranks),
                           .stage_size = m->ranks / m->pipeline,
                           .sent = xcalloc(ranks * (size_t)m->microbatches, sizeof *s.sent)};
    s.run.acts = record ? xcalloc(ranks, sizeof *s.run.acts) : NULL;
    for (int64_t rank = 0; rank < m->ranks; rank++)
        s.ranks[rank].rank = rank;
    for (; s.step < m->steps; s.step++)
        run_step(&s);
    skew_clocks(&s);
    free(s.ranks);
    free(s.sent);
    map_free(&s.sequences);
    return s.run;
}

void run_free(struct run *run, const struct model *m)
{
    for (int64_t rank = 0; run->acts && rank < m->ranks; rank++)
        vec_free(&run->acts[rank]);
    free(run->acts);
    vec_free(&run->arrivals);
}
