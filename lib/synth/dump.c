#include "synth/dump.h"

#include <inttypes.h>
#include <stdio.h>

#include "synth/pickle.h"
#include "synth/profile.h"

enum { TIMEOUT_MS = 600000, TEXT_SIZE = 96 };

static const char *const descriptions[SCOPE_COUNT] = {"default_pg", "TENSOR_MODEL_PARALLEL_GROUP",
                                                      "DATA_PARALLEL_GROUP", "PIPELINE_MODEL_PARALLEL_GROUP"};

/* What a rank knows of one of its groups. */
struct group_state {
    struct synth_group members;
    char name[NUMBER_SIZE], pg_id[NUMBER_SIZE];
    int64_t collectives, exchanges;       /* how many it has made */
    int64_t enqueued, started, completed; /* the number of the last call that was, or -1 */
};

struct dumper {
    struct pickler p;
    const struct hung_job *job;
    const struct synth_recorder *recorder;
    int64_t rank, clock;
    struct group_state groups[SCOPE_COUNT];
};

static void write_int(struct pickler *p, const char *key, int64_t value)
{
    pickler_key(p, key);
    pickler_int(p, value);
}

static void write_constant(struct pickler *p, const char *key, const char *text)
{
    pickler_key(p, key);
    pickler_constant(p, text);
}

static void open_member(struct pickler *p, const char *key, enum pickler_container kind)
{
    pickler_key(p, key);
    pickler_open(p, kind);
}

static void write_frame(struct pickler *p, const char *name, const char *file, int64_t line)
{
    pickler_open(p, PICKLER_DICT);
    write_constant(p, "name", name);
    write_constant(p, "filename", file);
    write_int(p, "line", line);
    pickler_close(p, PICKLER_DICT);
}

static void write_frames(struct pickler *p, const struct synth_call *call)
{
    open_member(p, "frames", PICKLER_LIST);
    write_frame(p, call->operation, "/usr/lib/python3/site-packages/torch/distributed/distributed_c10d.py",
                3000);
    write_frame(p, call->function, "/job/train.py", call->line);
    write_frame(p, "train", "/job/train.py", 120);
    pickler_close(p, PICKLER_LIST);
}

static void write_tensor(struct pickler *p, const char *sizes, const char *dtypes,
                         const struct synth_call *call)
{
    open_member(p, sizes, PICKLER_LIST);
    pickler_open(p, PICKLER_LIST);
    pickler_int(p, call->elements);
    pickler_close(p, PICKLER_LIST);
    pickler_close(p, PICKLER_LIST);

    open_member(p, dtypes, PICKLER_LIST);
    pickler_constant(p, call->dtype);
    pickler_close(p, PICKLER_LIST);
}

static void write_name(struct dumper *d, const struct synth_call *call)
{
    char name[TEXT_SIZE];
    int64_t stage = d->rank / synth_stage_size(d->job->model);

    if (call->toward)
        snprintf(name, sizeof name, "nccl:%s %" PRId64 "%s%" PRId64, call->operation, stage,
                 strcmp(call->operation, "send") ? "<-" : "->", stage + call->toward);
    else if (d->job->gloo)
        snprintf(name, sizeof name, "gloo:%s", call->operation);
    else
        snprintf(name, sizeof name, "nccl:%s",
                 strcmp(call->operation, "barrier") ? call->operation : "all_reduce_barrier");

    pickler_key(&d->p, "profiling_name");
    pickler_text(&d->p, name);
}

static void write_time(struct dumper *d, const char *key, int64_t time)
{
    pickler_key(&d->p, key);
    if (time != NONE)
        pickler_int(&d->p, d->clock + time);
    else if (d->p.json)
        pickler_int(&d->p, 0);
    else
        pickler_none(&d->p);
}

/* Gloo tells the recorder of neither a start nor an end, and NCCL of a start only if it times its calls. */
static void write_progress(struct dumper *d, const struct synth_call_times *times)
{
    int64_t started = d->recorder->device_times ? times->started : NONE;
    int64_t completed = d->job->gloo ? NONE : times->completed;

    const char *state = started == NONE ? "scheduled" : "started";
    write_constant(&d->p, "state", completed == NONE ? state : "completed");
    write_time(d, "time_created_ns", times->created);
    write_time(d, "time_discovered_started_ns", started);
    write_time(d, "time_discovered_completed_ns", completed);

    pickler_key(&d->p, "retired");
    pickler_bool(&d->p, times->completed != NONE);
}

static void write_entry(struct dumper *d, int64_t index, const struct synth_call *call,
                        const struct synth_call_times *times)
{
    struct pickler *p = &d->p;
    const struct group_state *group = &d->groups[call->scope];

    pickler_open(p, PICKLER_DICT);
    if (!p->json)
        write_frames(p, call);
    write_int(p, "record_id", index);
    write_int(p, "pg_id", call->scope);

    open_member(p, "process_group", PICKLER_TUPLE);
    pickler_constant(p, group->name);
    pickler_constant(p, d->job->gloo && call->scope != SCOPE_WORLD ? "undefined" : descriptions[call->scope]);
    pickler_close(p, PICKLER_TUPLE);

    write_int(p, "collective_seq_id", group->collectives);
    write_int(p, "p2p_seq_id", group->exchanges);
    write_int(p, "op_id", group->collectives + group->exchanges);
    write_name(d, call);
    write_tensor(p, "input_sizes", "input_dtypes", call);
    write_tensor(p, "output_sizes", "output_dtypes", call);
    write_progress(d, times);

    write_int(p, "timeout_ms", TIMEOUT_MS);
    pickler_key(p, "is_p2p");
    pickler_bool(p, call->toward != 0);
    pickler_close(p, PICKLER_DICT);
}

static void count_call(struct dumper *d, const struct synth_call *call, const struct synth_call_times *times)
{
    struct group_state *group = &d->groups[call->scope];

    group->enqueued = call->toward ? ++group->exchanges : ++group->collectives;
    if (times->started != NONE && d->recorder->device_times)
        group->started = group->enqueued;
    if (times->completed != NONE)
        group->completed = group->enqueued;
}

static void write_entries(struct dumper *d)
{
    const struct hung_rank *r = &d->job->ranks[d->rank];
    int64_t count = (int64_t)r->calls.n;

    open_member(&d->p, "entries", PICKLER_LIST);
    for (int64_t i = 0; i < count; i++) {
        const struct synth_call *call = synth_call_at(r, i);
        const struct synth_call_times *times = &r->calls.v[i];

        count_call(d, call, times);
        if (i >= count - d->recorder->ring && (!d->recorder->only_active || times->completed == NONE))
            write_entry(d, i, call, times);
    }
    pickler_close(&d->p, PICKLER_LIST);
}

static void write_group(struct pickler *p, const char *name, const char *description,
                        struct synth_group members)
{
    struct buf ranks = {0};
    buf_char(&ranks, '[');
    for (int64_t i = 0; i < members.size; i++) {
        buf_text(&ranks, i ? ", " : "");
        buf_int(&ranks, synth_member(members, i));
    }
    buf_char(&ranks, ']');

    open_member(p, name, PICKLER_DICT);
    write_constant(p, "name", name);
    write_constant(p, "desc", description);
    pickler_key(p, "ranks");
    pickler_text(p, buf_str(&ranks).p);
    pickler_close(p, PICKLER_DICT);
    buf_free(&ranks);
}

static void write_config(struct dumper *d)
{
    open_member(&d->p, "pg_config", PICKLER_DICT);
    if (d->job->gloo)
        write_group(&d->p, "", "", (struct synth_group){0});

    for (int scope = 0; !d->job->gloo && scope < SCOPE_COUNT; scope++) {
        const struct group_state *group = &d->groups[scope];
        if (scope == SCOPE_WORLD || (group->members.size > 1 && group->members.id != 0))
            write_group(&d->p, group->name, descriptions[scope], group->members);
    }
    pickler_close(&d->p, PICKLER_DICT);
}

/* In JSON, PyTorch writes these numbers as strings. */
static void write_counter(struct pickler *p, const char *key, int64_t value)
{
    char text[NUMBER_SIZE];
    snprintf(text, sizeof text, "%" PRId64, value);

    pickler_key(p, key);
    if (p->json)
        pickler_text(p, text);
    else
        pickler_int(p, value);
}

static void write_status(struct dumper *d)
{
    open_member(&d->p, "pg_status", PICKLER_DICT);
    for (const struct group_state *group = d->groups; group < d->groups + SCOPE_COUNT; group++) {
        if (group->enqueued < 0)
            continue;

        open_member(&d->p, group->pg_id, PICKLER_DICT);
        write_counter(&d->p, "last_enqueued_collective", group->enqueued);
        write_counter(&d->p, "last_started_collective", group->started);
        write_counter(&d->p, "last_completed_collective", group->completed);
        pickler_close(&d->p, PICKLER_DICT);
    }
    pickler_close(&d->p, PICKLER_DICT);
}

struct buf synth_dump(const struct hung_job *job, const struct synth_recorder *recorder, int64_t rank)
{
    const struct model *model = job->model;
    double offset =
        (double)model->skew * (2 * synth_random(model, RANDOM_CLOCKS, rank / RANKS_IN_HOST, 0) - 1);
    struct dumper d = {.p = {.json = recorder->json},
                       .job = job,
                       .recorder = recorder,
                       .rank = rank,
                       .clock = SYNTH_BASE + (int64_t)offset};

    for (int scope = 0; scope < SCOPE_COUNT; scope++) {
        struct group_state *group = &d.groups[scope];
        group->members = synth_scope_group(model, (enum synth_scope)scope, rank);
        group->enqueued = group->started = group->completed = -1;
        snprintf(group->name, sizeof group->name, "%" PRId32, group->members.id);
        snprintf(group->pg_id, sizeof group->pg_id, "%d", scope);
    }

    pickler_begin(&d.p);
    pickler_open(&d.p, PICKLER_DICT);
    write_constant(&d.p, "version", "2.10");
    write_config(&d);
    write_entries(&d);
    write_status(&d);
    pickler_close(&d.p, PICKLER_DICT);
    pickler_end(&d.p);
    return d.p.out;
}
