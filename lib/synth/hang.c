#include "synth/hang.h"

#include "base/message.h"
#include "synth/act.h"

const char *const synth_hang_names[] = {"never_called", "device_stopped", "no_dump", "other_call",
                                        "network",      "lagging",        "none"};

/* Before each call the host works for LAUNCH and the device for COMPUTE; the call then takes TRANSFER. */
enum { LAUNCH = 200 * MICROSECOND, COMPUTE = 2000 * MICROSECOND, TRANSFER = 300 * MICROSECOND };
enum { ACTIVATIONS = 1 << 22, GRADIENTS = 1 << 24, USUAL_BUCKETS = 2 };
/* In a smaller group, a rank that differs is not outvoted. */
enum { MIN_MAJORITY_GROUP = 3 };
/* The parts of a call's randomness. */
enum { DRAW_HOST, DRAW_DEVICE };

struct synth_group synth_scope_group(const struct model *model, enum synth_scope scope, int64_t rank)
{
    if (scope == SCOPE_TENSOR)
        return synth_tensor_group(model, rank);
    if (scope == SCOPE_DATA)
        return synth_data_group(model, rank);
    if (scope == SCOPE_PIPELINE)
        return synth_pipeline_group(model, rank);
    return (struct synth_group){.stride = 1, .size = (int32_t)model->ranks};
}

static struct synth_call make_call(enum synth_scope scope, const char *operation, const char *function,
                                   int64_t line)
{
    return (struct synth_call){.scope = scope,
                               .operation = operation,
                               .dtype = "BFloat16",
                               .elements = ACTIVATIONS,
                               .function = function,
                               .line = line};
}

static void add_exchange(synth_call_list *step, const struct model *model, int64_t stage, int toward,
                         struct synth_call call)
{
    call.toward = toward;
    if (stage + toward >= 0 && stage + toward < model->pipeline)
        vec_push(step, call);
}

/* `direction` is 1 for the forward pass, and -1 for the backward pass. */
static void add_pass(synth_call_list *step, const struct model *model, int64_t stage, int direction)
{
    const char *function = direction > 0 ? "forward_pass" : "backward_pass";
    int64_t line = direction > 0 ? 40 : 60;

    add_exchange(step, model, stage, -direction, make_call(SCOPE_PIPELINE, "recv", function, line));
    for (int64_t layer = 0; model->tensor > 1 && layer < model->layers; layer++)
        vec_push(step, make_call(SCOPE_TENSOR, "all_reduce", function, line + 4));
    add_exchange(step, model, stage, direction, make_call(SCOPE_PIPELINE, "send", function, line + 8));
}

static synth_call_list make_step(const struct model *model, int64_t stage)
{
    synth_call_list step = {0};
    for (int64_t pass = 0; pass < 2 * model->microbatches; pass++)
        add_pass(&step, model, stage, pass < model->microbatches ? 1 : -1);

    enum synth_scope replicas = synth_replicas(model) == model->ranks ? SCOPE_WORLD : SCOPE_DATA;
    int64_t buckets = model->buckets == NONE ? USUAL_BUCKETS : model->buckets;
    for (int64_t i = 0; synth_replicas(model) > 1 && i < buckets; i++) {
        vec_push(&step, make_call(replicas, "all_reduce", "reduce_gradients", 80));
        vec_last(&step)->elements = GRADIENTS + i * ACTIVATIONS;
    }

    struct synth_call norm = make_call(SCOPE_WORLD, "all_reduce", "clip_gradients", 90);
    norm.dtype = "Float";
    norm.elements = 1;
    norm.blocks_host = true;
    vec_push(&step, norm);
    return step;
}

struct hung_job synth_hang_new(const struct model *model, bool gloo)
{
    struct hung_job job = {.model = model, .gloo = gloo};
    job.stages = xcalloc((size_t)model->pipeline, sizeof *job.stages);
    job.ranks = xcalloc((size_t)model->ranks, sizeof *job.ranks);

    for (int64_t stage = 0; stage < model->pipeline; stage++)
        job.stages[stage] = make_step(model, stage);
    for (int64_t rank = 0; rank < model->ranks; rank++)
        job.ranks[rank] = (struct hung_rank){
            .how = PLANTED_NONE, .fault_index = NONE, .step = &job.stages[rank / synth_stage_size(model)]};
    return job;
}

void synth_hang_free(struct hung_job *job)
{
    for (int64_t stage = 0; stage < job->model->pipeline; stage++)
        vec_free(&job->stages[stage]);
    for (int64_t rank = 0; rank < job->model->ranks; rank++)
        vec_free(&job->ranks[rank].calls);
    xfree(job->stages);
    xfree(job->ranks);
}

const struct synth_call *synth_call_at(const struct hung_rank *rank, int64_t index)
{
    if (rank->how == PLANTED_OTHER_CALL && rank->struck && index == rank->fault_index)
        return &rank->other_call;
    return &rank->step->v[(size_t)index % rank->step->n];
}

static struct synth_call make_other_call(struct synth_call call, double random)
{
    enum { OPERATION, SIZE, TYPE, GROUP, BARRIER, WAYS };
    int way = (int)(random * WAYS);

    if (way == OPERATION) {
        call.operation = "broadcast";
    } else if (way == SIZE) {
        call.elements *= 2;
    } else if (way == TYPE) {
        call.dtype = "Half";
    } else if (way == GROUP && call.scope != SCOPE_WORLD) {
        call.scope = SCOPE_WORLD;
    } else {
        call = make_call(SCOPE_WORLD, "barrier", "save_checkpoint", 100);
        call.dtype = "Float";
        call.elements = 1;
        call.blocks_host = true;
    }
    return call;
}

static bool suits(const struct model *model, const struct synth_call *call, enum planted_how how)
{
    if (how == PLANTED_OTHER_CALL)
        return !call->toward && synth_scope_group(model, call->scope, 0).size >= MIN_MAJORITY_GROUP;
    if (how == PLANTED_NETWORK || how == PLANTED_LAGGING)
        return !call->toward;
    return true;
}

int synth_hang_plant(struct hung_job *job, enum planted_how how, int64_t rank)
{
    const struct model *model = job->model;
    struct hung_rank *r = &job->ranks[rank];
    size_t index = (size_t)(synth_random(model, RANDOM_HANGS, how, 0) * (double)r->step->n);

    while (index < r->step->n && !suits(model, &r->step->v[index], how))
        index++;
    if (index == r->step->n)
        return fail("%s needs %d ranks or more", synth_hang_names[how], MIN_MAJORITY_GROUP);

    r->how = how;
    r->fault_index = (model->steps - 1) * (int64_t)r->step->n + (int64_t)index;
    r->other_call = make_other_call(r->step->v[index], synth_random(model, RANDOM_HANGS, how, 1));
    return 0;
}

/* The members of a group whose devices have come to its next call. */
struct meeting {
    const struct synth_call *call; /* that of the first to come */
    int64_t count, latest;
    bool never_ends;
};

struct simulation {
    struct hung_job *job;
    struct meeting *meetings; /* by the group's id */
    int_vec ready;            /* the ranks whose devices can go on to their next call */
};

static int64_t vary(const struct model *model, int64_t time, int64_t rank, int64_t index, int part)
{
    double spread = model->noise * (2 * synth_random(model, rank, index, part) - 1);
    return (int64_t)((double)time * (1 + spread));
}

static bool blocks_host(const struct hung_job *job, const struct hung_rank *r, int64_t index)
{
    return job->gloo || synth_call_at(r, index)->blocks_host;
}

/* The host makes its next call. */
static void create_call(struct hung_job *job, int64_t rank)
{
    struct hung_rank *r = &job->ranks[rank];
    int64_t index = (int64_t)r->calls.n, period = (int64_t)r->step->n;

    int64_t time = 0;
    if (index > 0)
        time = blocks_host(job, r, index - 1) ? vec_last(&r->calls)->completed : vec_last(&r->calls)->created;
    time += vary(job->model, job->gloo ? COMPUTE : LAUNCH, rank, index, DRAW_HOST);
    if (r->how == PLANTED_LAGGING && index % period == r->fault_index % period)
        time += job->lag;

    vec_push(&r->calls, (struct synth_call_times){.created = time, .started = NONE, .completed = NONE});
}

static bool is_struck_by(const struct hung_rank *r, enum planted_how how)
{
    return r->how == how && r->struck;
}

static void end_meeting(struct simulation *sim, struct synth_group group)
{
    struct meeting *meeting = &sim->meetings[group.id];
    int64_t end = meeting->latest + TRANSFER;

    for (int64_t i = 0; i < group.size; i++) {
        int64_t rank = synth_member(group, i);
        struct hung_rank *r = &sim->job->ranks[rank];
        if (is_struck_by(r, PLANTED_DEVICE_STOPPED))
            continue;
        vec_last(&r->calls)->completed = end;
        vec_push(&sim->ready, rank);
    }

    sim->job->end = MAX(sim->job->end, end);
    *meeting = (struct meeting){0};
}

static bool calls_match(const struct synth_call *a, const struct synth_call *b)
{
    if (a->toward)
        return true;
    return !strcmp(a->operation, b->operation) && !strcmp(a->dtype, b->dtype) && a->elements == b->elements;
}

/* The rank's device comes to the call that its host made last. */
static void join_meeting(struct simulation *sim, int64_t rank)
{
    const struct model *model = sim->job->model;
    const struct hung_rank *r = &sim->job->ranks[rank];
    const struct synth_call *call = synth_call_at(r, (int64_t)r->calls.n - 1);

    struct synth_group group = synth_scope_group(model, call->scope, rank);
    if (call->toward)
        group = synth_pair(model, rank, rank + call->toward * synth_stage_size(model));

    struct meeting *meeting = &sim->meetings[group.id];
    if (!meeting->call)
        meeting->call = call;
    if (!calls_match(meeting->call, call) || is_struck_by(r, PLANTED_NETWORK))
        meeting->never_ends = true;
    meeting->latest = MAX(meeting->latest, vec_last(&r->calls)->started);

    if (++meeting->count == group.size && !meeting->never_ends)
        end_meeting(sim, group);
}

static void advance(struct simulation *sim, int64_t rank, int64_t steps)
{
    struct hung_job *job = sim->job;
    struct hung_rank *r = &job->ranks[rank];
    int64_t index = (int64_t)r->calls.n;

    if (index == r->fault_index)
        r->struck = true;
    if (index == steps * (int64_t)r->step->n || is_struck_by(r, PLANTED_NEVER_CALLED) ||
        is_struck_by(r, PLANTED_NO_DUMP))
        return;

    int64_t free_at = index > 0 ? vec_last(&r->calls)->completed : 0;
    int64_t work = job->gloo ? 0 : vary(job->model, COMPUTE, rank, index, DRAW_DEVICE);
    create_call(job, rank);
    vec_last(&r->calls)->started = MAX(free_at + work, vec_last(&r->calls)->created);
    join_meeting(sim, rank);
}

/* The host of a blocked device goes on until it needs a result. */
static void run_host_ahead(struct hung_job *job, int64_t rank)
{
    const struct hung_rank *r = &job->ranks[rank];
    if (!r->calls.n || vec_last(&r->calls)->completed != NONE)
        return;

    while (!blocks_host(job, r, (int64_t)r->calls.n - 1))
        create_call(job, rank);
}

static void simulate(struct hung_job *job, int64_t steps)
{
    const struct model *model = job->model;
    struct simulation sim = {.job = job};
    sim.meetings = xcalloc((size_t)synth_group_id_count(model), sizeof *sim.meetings);

    job->end = 0;
    for (int64_t rank = 0; rank < model->ranks; rank++) {
        job->ranks[rank].calls.n = 0;
        job->ranks[rank].struck = false;
        vec_push(&sim.ready, rank);
    }

    while (sim.ready.n)
        advance(&sim, sim.ready.v[--sim.ready.n], steps);
    for (int64_t rank = 0; rank < model->ranks; rank++)
        run_host_ahead(job, rank);

    vec_free(&sim.ready);
    xfree(sim.meetings);
}

int64_t synth_hang_run(struct hung_job *job)
{
    int64_t steps = job->model->steps;
    bool lags = false, hangs = false;
    for (int64_t rank = 0; rank < job->model->ranks; rank++) {
        lags |= job->ranks[rank].how == PLANTED_LAGGING;
        hangs |= job->ranks[rank].how < PLANTED_LAGGING;
    }

    /* A lag is as long as a healthy step, so that the device's queue hides only a part of it.
     */
    int64_t lost = 0;
    if (lags) {
        simulate(job, 1);
        job->lag = job->end;
        simulate(job, 1);
        lost = job->end - job->lag;
    }

    /* A fault in the last step's last call blocks the others only in the step after it. */
    simulate(job, hangs ? steps + 1 : steps);
    return lost;
}
