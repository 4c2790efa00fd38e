#include "model/job.h"

#include "base/map_again.h"
#include "base/sort.h"
#include "model/edges.h"
#include "model/steps.h"
#include "model/summary_reader.h"
#include "model/window.h"

struct rank *job_rank_at(struct job *job, int64_t number)
{
    if (job->ranks.n && job->ranks.v[job->last_rank].rank == number)
        return &job->ranks.v[job->last_rank];

    size_t known = job->ranks.n;
    struct rank *rank = map_at(&job->ranks, KEY(number));
    if (job->ranks.n > known) {
        rank->rank = number;
        rank->origin = (struct rank_origin){.epoch = NONE, .level = NONE, .stage = NONE};
        rank->window = (struct interval){INT64_MIN, INT64_MAX};
        rank->needed_from = INT64_MIN;
        rank->host_extent = rank->host_work = (struct interval){INT64_MAX, INT64_MIN};
    }

    job->last_rank = rank_index(job, rank);
    return rank;
}

bool job_wants_span(const struct job *job, struct rank *rank, enum kind kind)
{
    rank->has_device |= kind == KIND_COMPUTE || kind == KIND_COPY;
    rank->has_runtime |= kind == KIND_RUNTIME;
    return (job->wants >> kind & 1) || (kind == KIND_COMM && (job->wants & WANT_COMM_OPS));
}

static void add_comm_op(struct job *job, struct rank *rank, const struct span *span)
{
    struct comm_kind kind = {.family = lasting_name(span),
                             .collective = span->collective,
                             .group_name = span->group_name,
                             .group_ranks = span->group_ranks,
                             .group_id = span->group_id,
                             .operation = span->operation,
                             .group_size = span->group_size,
                             .size = span->size};
    struct comm_kind *known = map_at(&job->comm_kinds, ((struct str){(const char *)&kind, sizeof kind}));
    *known = kind;

    vec_push(&rank->comm_ops,
             (struct comm_op){span->ts, span->dur, span->step, span->issue, span->seq, span->peer, span->name,
                              (uint32_t)(known - job->comm_kinds.v)});
}

static void add_work(struct job *job, struct rank *rank, const struct span *span)
{
    if (span->kind == KIND_COMM && (job->wants & WANT_COMM_OPS))
        add_comm_op(job, rank, span);
    if (!(job->wants >> span->kind & 1))
        return;

    rank->has.kernels |= is_busy(span);
    rank->has.launches |= span->launch != NONE;
    spools_add(job, rank, LIST_WORK, span);
}

uint32_t rank_thread_of(struct rank *rank, const struct span *span)
{
    /* By tid alone, since a profiler may show one thread in several processes. */
    uint32_t *lane = map_at(&rank->threads, KEY(span->tid));
    if (!*lane)
        *lane = span->lane ? span->lane : span->tid;
    return (uint32_t)(lane - rank->threads.v);
}

static void extend_host(struct rank *rank, const struct host_span *span)
{
    struct interval time = {span->ts, span->ts + span->dur};
    rank->host_extent.start = MIN(rank->host_extent.start, time.start);
    rank->host_extent.end = MAX(rank->host_extent.end, time.end);

    /* Frames and runtime calls may be the profiler's own, or those of a thread that only polls. */
    if (span->kind == KIND_OP || span->role == ROLE_DATA) {
        rank->host_work.start = MIN(rank->host_work.start, time.start);
        rank->host_work.end = MAX(rank->host_work.end, time.end);
    }
    if (span->role == ROLE_SYNC && span->dur >= MIN_UNSEEN_WORK && time.end > rank->last_long_sync.end)
        rank->last_long_sync = time;
}

void job_add_host_span(struct job *job, struct rank *rank, const struct host_span *span)
{
    rank->has.host |= span->kind != KIND_STEP;
    rank->has.operators |= span->kind == KIND_OP;
    rank->has.sync_calls |= span->role == ROLE_SYNC;
    rank->has.stream_wait_calls |= span->role == ROLE_STREAM_WAIT;
    extend_host(rank, span);

    if (span->kind == KIND_STEP)
        vec_push(&rank->step_spans, *span);
    spools_add(job, rank, LIST_HOST, span);
}

static void add_recorded_wait(struct job *job, struct rank *rank, const struct span *span)
{
    bool by_host = !kind_on_device(span->kind);
    int64_t at = by_host ? span->ts : span->issue;
    if (!span->awaits_tid || at == NONE || (!by_host && span->role != ROLE_STREAM_WAIT))
        return;

    int64_t until = span->awaits_until == NONE ? at : span->awaits_until;
    rank->has.stream_waits |= !by_host;
    spools_add(job, rank, LIST_WAITS,
               &(struct recorded_wait){at, span->device, until, span->tid, span->awaits_tid, by_host});
}

void job_add_span(struct job *job, struct rank *rank, struct span *span)
{
    if (span->issue == NONE)
        span->issue = span->launch;
    if (span->launch == NONE)
        span->launch = span->issue;

    if (job->wants & WANT_STREAM_WAITS)
        add_recorded_wait(job, rank, span);
    if (span->kind == KIND_STEP && (span->phase || span->requests))
        *map_at(&rank->batches, KEY(span->ts)) =
            (struct step_batch){span->requests, span->tokens, span->phase};

    if (!kind_on_device(span->kind)) {
        job_add_host_span(job, rank,
                          &(struct host_span){span->ts, span->dur, span->step, span->name, span->shapes,
                                              rank_thread_of(rank, span), span->kind, span->role,
                                              span->direction, span->author & FOUR_BITS,
                                              span->work_class & FOUR_BITS});
    } else if (span->kind == KIND_COMM && str_is(job_text(job, span->core), HOST_CORE)) {
        vec_push(&rank->host_comm, *span);
    } else if (span->kind != KIND_CONTROL) {
        rank->has_device = true;
        add_work(job, rank, span);
    }
}

static int64_t valid_rank(int64_t rank)
{
    return rank < 0 || rank >= UINT32_MAX ? NONE : rank;
}

/* An operator takes its step and its start from its earliest task. */
static uint32_t owner_of(struct rank *rank, const struct subtask *task)
{
    size_t known = rank->operators.n;
    struct comm_operator *owner =
        map_at_again(&rank->operators, KEY(task->op_name, task->group_name, task->iteration));
    bool is_new = rank->operators.n > known;

    if (is_new) {
        *owner = (struct comm_operator){task->op_name, task->group_name, task->iteration, .end = NONE};
        owner->point_to_point = is_point_to_point_operation(task->operation);
        rank->several_groups |= owner->group != rank->operators.v[0].group;
    }
    if (is_new || task->ts < owner->start) {
        owner->start = task->ts;
        owner->step = task->step;
    }
    owner->end = MAX(owner->end, task->ts + task->dur);
    return (uint32_t)(owner - rank->operators.v);
}

void job_add_subtask(struct job *job, struct rank *rank, const struct subtask *task)
{
    struct task held = {.ts = task->ts,
                        .dur = task->dur,
                        .size = MAX(task->size, 0),
                        .plane = task->plane,
                        .src = valid_rank(task->src_rank),
                        .dst = valid_rank(task->dst_rank),
                        .global_src = valid_rank(task->global_src_rank),
                        .global_dst = valid_rank(task->global_dst_rank),
                        .owner = owner_of(rank, task),
                        .transport = task->via,
                        .role = task->role,
                        .local = task->local,
                        .master = task->master > 0};
    spools_add(job, rank, LIST_TASKS, &held);
}

SORT_DEFINE(sort_ranks, struct rank, a->rank < b->rank)
SORT_DEFINE(sort_comm_ops, struct comm_op, EARLIER_THEN_LONGER)
SORT_DEFINE(sort_by_end, struct span, span_end(a) < span_end(b))
SORT_DEFINE(sort_clock, struct clock_sample, a->ts < b->ts)

/* Beside a device, what the host communicates is no work, but the ranks meet in it. */
static void settle_host_communication(struct job *job, struct rank *rank)
{
    sort_by_end(rank->host_comm.v, rank->host_comm.n);
    if (!(job->wants & WANT_COMM_OPS))
        return;

    vec_each (span, &rank->host_comm) {
        if (!rank->has_device)
            add_work(job, rank, span);
        else if (meets_beside_device(span))
            add_comm_op(job, rank, span);
    }
}

static bool runs_on_host(const struct job *job, const struct rank *rank)
{
    return (job->wants & WANT_GRAPH) == WANT_GRAPH && !rank->has_device && !rank->has_runtime &&
           rank->has.operators;
}

static void finish_rank(struct job *job, struct rank *rank)
{
    settle_host_communication(job, rank);
    rank->on_host |= runs_on_host(job, rank);

    sort_comm_ops(rank->comm_ops.v, rank->comm_ops.n);
    sort_clock(rank->clock.v, rank->clock.n);
    renumber_repeated_steps(rank);
}

void job_finish(struct job *job)
{
    summary_reader_finish(job);
    sort_ranks(job->ranks.v, job->ranks.n);
    vec_each (rank, &job->ranks)
        finish_rank(job, rank);
    spools_close_input(job);

    if (!job->streams)
        vec_each (rank, &job->ranks)
            rank_load(job, rank);
}

void rank_free_window(struct rank *rank)
{
    vec_free(&rank->work);
    vec_free(&rank->host);
    vec_free(&rank->recorded_waits);
    vec_free(&rank->tasks);
    vec_free(&rank->slices);
    vec_free(&rank->slow_calls);
}

static void rank_free(struct rank *rank)
{
    rank_free_spans(rank);
    vec_free(&rank->host_comm);
    vec_free(&rank->comm_ops);
    vec_free(&rank->step_spans);
    map_free(&rank->batches);
    vec_free(&rank->renumberings);
    map_free(&rank->devices);
    map_free(&rank->threads);
    map_free(&rank->operators);
    vec_free(&rank->clock);
    vec_free(&rank->marks);
    vec_free(&rank->steps);
    xfree(rank->is_minor_name);
    rank_summary_free(&rank->summary);
}

void job_free(struct job *job)
{
    summary_reader_finish(job);
    vec_each (rank, &job->ranks)
        rank_free(rank);
    map_free(&job->ranks);
    spools_free(job->spools);

    vec_free(&job->rules);
    intern_free(&job->names);
    map_free(&job->comm_kinds);
    vec_free(&job->omissions);
    palette_free(&job->palette);
    span_rules_free(&job->span_rules);
    vec_free(&job->rule_cache);
}

struct rank *job_rank(const struct job *job, int64_t number)
{
    size_t index;
    FIRST_WHERE(index, job->ranks.n, job->ranks.v[index].rank >= number);
    if (index == job->ranks.n || job->ranks.v[index].rank != number)
        return NULL;
    return &job->ranks.v[index];
}

uint32_t job_rules_matching(struct job *job, uint32_t name)
{
    if (!job->rules.n || !name)
        return 0;
    while (job->rule_cache.n <= name)
        vec_push(&job->rule_cache, NONE);

    int64_t *bits = &job->rule_cache.v[name];
    if (*bits == NONE) {
        *bits = 0;
        for (size_t i = 0; i < job->rules.n; i++) {
            struct str text = job_text(job, name);
            if (pattern_cut(job->rules.v[i], &text))
                *bits |= INT64_C(1) << i;
        }
    }
    return (uint32_t)*bits;
}

int_vec job_group_members(const struct job *job, uint32_t group_ranks)
{
    int_vec members = {0};
    struct str rest = job_text(job, group_ranks), item;
    if (!str_starts(rest, "["))
        return members;

    for (rest = str_after(rest, 1); str_split(&rest, ",", &item);) {
        int64_t member = parse_leading(str_trim(item));
        if (member != NONE)
            vec_push(&members, member);
    }
    return members;
}
