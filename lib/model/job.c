#include "model/job.h"

#include "base/sort.h"
#include "model/steps.h"
#include "model/summary_reader.h"

struct rank *job_rank_at(struct job *job, int64_t number)
{
    if (job->ranks.n && job->ranks.v[job->last_rank].rank == number)
        return &job->ranks.v[job->last_rank];

    size_t known = job->ranks.n;
    struct rank *rank = map_at(&job->ranks, KEY(number));
    if (job->ranks.n > known) {
        rank->rank = number;
        rank->origin = (struct rank_origin){.epoch = NONE, .level = NONE, .stage = NONE};
    }

    job->last_rank = place_of(job, rank);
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
    if (job->wants >> span->kind & 1)
        vec_push(&rank->work, *span);
}

static void add_host_span(struct rank *rank, const struct span *span)
{
    /* By tid alone, since a profiler may show one thread in several processes. */
    uint32_t *lane = map_at(&rank->threads, KEY(span->tid));
    if (!*lane)
        *lane = span->lane ? span->lane : span->tid;

    rank_add_host_span(rank, (struct host_span){span->ts, span->dur, span->step, span->name, span->shapes,
                                                (uint32_t)(lane - rank->threads.v), span->kind, span->role,
                                                span->direction, span->author});
}

static void add_recorded_wait(struct rank *rank, const struct span *span)
{
    bool by_host = !kind_on_device(span->kind);
    int64_t at = by_host ? span->ts : span->issue;
    if (!span->awaits_tid || at == NONE || (!by_host && span->role != ROLE_STREAM_WAIT))
        return;

    int64_t until = span->awaits_until == NONE ? at : span->awaits_until;
    vec_push(&rank->recorded_waits,
             (struct recorded_wait){at, span->device, until, span->tid, span->awaits_tid, by_host});
}

void job_add_span(struct job *job, struct rank *rank, struct span *span)
{
    span_complete(&job->span_rules, &job->names, span);
    if (span->issue == NONE)
        span->issue = span->launch;
    if (span->launch == NONE)
        span->launch = span->issue;

    if (job->wants & WANT_STREAM_WAITS)
        add_recorded_wait(rank, span);

    if (!kind_on_device(span->kind)) {
        add_host_span(rank, span);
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
static uint32_t owner_of(struct job *job, struct rank *rank, const struct subtask *task)
{
    size_t known = rank->operators.n;
    struct comm_operator *owner =
        map_at(&rank->operators, KEY(task->op_name, task->group_name, task->iteration));
    bool is_new = rank->operators.n > known;

    if (is_new) {
        *owner = (struct comm_operator){task->op_name, task->group_name, task->iteration};
        owner->point_to_point = is_point_to_point_operation(operation_named(job_text(job, task->op_name)));
        rank->several_groups |= owner->group != rank->operators.v[0].group;
    }
    if (is_new || task->ts < owner->start) {
        owner->start = task->ts;
        owner->step = task->step;
    }
    return (uint32_t)(owner - rank->operators.v);
}

void job_add_subtask(struct job *job, struct rank *rank, const struct subtask *task)
{
    struct task_meaning meaning = subtask_meaning(&job->names, task);
    struct task held = {.ts = task->ts,
                        .dur = task->dur,
                        .size = MOST(task->size, 0),
                        .plane = task->plane,
                        .src = valid_rank(task->src_rank),
                        .dst = valid_rank(task->dst_rank),
                        .global_src = valid_rank(task->global_src_rank),
                        .global_dst = valid_rank(task->global_dst_rank),
                        .owner = owner_of(job, rank, task),
                        .transport = name_add(&job->names, str_of(meaning.via)),
                        .role = meaning.role,
                        .local = meaning.local,
                        .master = task->master > 0};
    vec_push(&rank->tasks, held);
}

/* Operators by their start, each with its planes in order. A task of no length comes before one that starts
 * with it. */
static bool task_before(const struct task *a, const struct task *b, const struct comm_operator *operators)
{
    if (operators[a->owner].start != operators[b->owner].start)
        return operators[a->owner].start < operators[b->owner].start;
    if (a->owner != b->owner)
        return a->owner < b->owner;
    if (a->plane != b->plane)
        return a->plane < b->plane;
    if (a->ts != b->ts)
        return a->ts < b->ts;
    return !a->dur && b->dur;
}

#define EARLIER_THEN_LONGER (a->ts < b->ts || (a->ts == b->ts && a->dur > b->dur))
SORT_DEFINE(sort_ranks, struct rank, a->rank < b->rank)
SORT_DEFINE(sort_work, struct span, EARLIER_THEN_LONGER)
SORT_DEFINE(sort_comm_ops, struct comm_op, EARLIER_THEN_LONGER)
SORT_DEFINE(sort_recorded_waits, struct recorded_wait, a->at < b->at)
SORT_DEFINE(sort_clock, struct clock_sample, a->ts < b->ts)
SORT_DEFINE_WITH(sort_tasks, struct task, struct comm_operator, task_before(a, b, context))

static bool has_operators(const struct rank *rank)
{
    vec_each (span, &rank->host)
        if (span->kind == KIND_OP)
            return true;
    return false;
}

/* With no device, each call of an operator is computing, but for the time in which it waits. */
static void add_operators_as_work(struct rank *rank)
{
    struct span *last = NULL;
    uint32_t last_span = 0;

    vec_each (slice, &rank->slices) {
        const struct host_state *state = &slice->state;
        if (!state->op || state->role != ROLE_WORK)
            continue;
        if (last && last_span == state->op_span && span_end(last) == slice->time.start) {
            last->dur = slice->time.end - last->ts;
            continue;
        }

        const struct host_span *op = &rank->host.v[state->op_span];
        vec_push(&rank->work, (struct span){.ts = slice->time.start,
                                            .dur = slice->time.end - slice->time.start,
                                            .step = op->step,
                                            .device = NONE,
                                            .launch = NONE,
                                            .issue = NONE,
                                            .op_ts = NONE,
                                            .size = NONE,
                                            .name = op->name,
                                            .lane = rank->threads.v[op->thread],
                                            .op = op->name,
                                            .site = host_line(state),
                                            .shapes = op->shapes,
                                            .kind = KIND_COMPUTE,
                                            .role = ROLE_WORK});
        last = vec_last(&rank->work);
        last_span = state->op_span;
    }
    sort_work(rank->work.v, rank->work.n);
}

/* Beside a device, what the host communicates is a side matter, such as a barrier around a checkpoint. */
static void settle_host_communication(struct job *job, struct rank *rank)
{
    if (!rank->has_device && (job->wants & WANT_COMM_OPS))
        vec_each (span, &rank->host_comm)
            add_work(job, rank, span);
    vec_free(&rank->host_comm);
}

static bool runs_on_host(const struct job *job, const struct rank *rank)
{
    return (job->wants & WANT_GRAPH) == WANT_GRAPH && !rank->has_device && !rank->has_runtime &&
           has_operators(rank);
}

static void finish_rank(struct job *job, struct rank *rank)
{
    settle_host_communication(job, rank);
    sort_work(rank->work.v, rank->work.n);
    sort_comm_ops(rank->comm_ops.v, rank->comm_ops.n);
    sort_recorded_waits(rank->recorded_waits.v, rank->recorded_waits.n);
    sort_clock(rank->clock.v, rank->clock.n);
    sort_tasks(rank->tasks.v, rank->tasks.n, rank->operators.v);
    renumber_repeated_steps(rank);

    rank->on_host |= runs_on_host(job, rank);
    if (job->wants & WANT_SLICES)
        rank->slices = host_slices(job, rank);
    if (rank->on_host)
        add_operators_as_work(rank);

    measure_steps(rank);
}

void job_finish(struct job *job)
{
    summary_reader_finish(job);
    sort_ranks(job->ranks.v, job->ranks.n);
    vec_each (rank, &job->ranks)
        finish_rank(job, rank);
}

static void rank_free(struct rank *rank)
{
    vec_free(&rank->work);
    vec_free(&rank->host_comm);
    vec_free(&rank->comm_ops);
    vec_free(&rank->recorded_waits);
    vec_free(&rank->host);
    vec_free(&rank->landmarks);
    map_free(&rank->threads);
    vec_free(&rank->slices);
    vec_free(&rank->tasks);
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
    size_t place;
    FIRST_WHERE(place, job->ranks.n, job->ranks.v[place].rank >= number);
    if (place == job->ranks.n || job->ranks.v[place].rank != number)
        return NULL;
    return &job->ranks.v[place];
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
