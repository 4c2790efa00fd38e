#include "analysis/job.h"

#include "base/sort.h"

const char *const transport_names[TRANSPORT_COUNT] = {"RDMA", "HCCS", "PCIE", "SDMA", "SIO", "LOCAL"};

static struct rank *rank_of(struct job *job, int64_t number)
{
    if (job->ranks.n && job->ranks.v[job->last].rank == number)
        return &job->ranks.v[job->last];
    struct rank *rank = map_at(&job->ranks, KEY(number));
    rank->rank = number;
    job->last = (size_t)(rank - job->ranks.v);
    return rank;
}

static uint32_t name_of(struct job *job, struct record *r, enum field field)
{
    return record_name(r, record_get(r, field), &job->names);
}

static int add_work(struct job *job, struct record *r, enum kind kind)
{
    struct work work = {.step = record_int(r, F_step),
                        .device = record_int(r, F_device),
                        .launch = NONE,
                        .issue = NONE,
                        .size = record_int(r, F_size),
                        .group_size = record_int(r, F_group_size),
                        .name = name_of(job, r, F_name),
                        .kind = (uint8_t)kind};
    int64_t rank = record_rank(r);
    record_times(r, &work.ts, &work.dur);
    if (kind == KIND_COMM) {
        work.group = name_of(job, r, F_group_name);
        work.group_ranks =
            record_get(r, F_group_ranks)->type == JSON_ARRAY ? name_of(job, r, F_group_ranks) : 0;
        work.collective = name_of(job, r, F_collective);
    }
    if (job->wants & WANT_ORIGINS) {
        work.launch = record_int(r, F_launch);
        work.issue = record_int(r, F_issue) != NONE ? record_int(r, F_issue) : work.launch;
        work.fetch = kind == KIND_COMPUTE && str_find(job_text(job, work.name), "GetNext");
        work.op = name_of(job, r, F_op);
        work.site = name_of(job, r, F_site);
        work.shapes = name_of(job, r, F_shapes);
        work.lane = name_of(job, r, record_get(r, F_lane)->type ? F_lane : F_tid);
    }
    if (record_check(r))
        return -1;
    struct rank *to = rank_of(job, rank);
    vec_push(&to->work, work);
    return 0;
}

static int add_host_span(struct job *job, struct record *r, enum kind kind)
{
    struct host_span span = {
        .step = record_int(r, F_step), .name = name_of(job, r, F_name), .kind = kind & 0xff};
    int64_t rank = record_rank(r);
    record_times(r, &span.ts, &span.dur);
    if (record_check(r))
        return -1;
    /* By tid alone: Ascend shows one thread in two processes, Python and CANN. */
    struct rank *to = rank_of(job, rank);
    uint32_t *lane = map_at(&to->threads, record_get(r, F_tid)->text);
    *lane = *lane ? *lane : name_of(job, r, record_get(r, F_lane)->type ? F_lane : F_tid);
    span.thread = (size_t)(lane - to->threads.v) & 0xffffff;
    vec_push(&to->host, span);
    return 0;
}

static void classify_task(struct task *task, const struct record *r)
{
    struct str name = record_get(r, F_name)->text, link = record_get(r, F_link_type)->text;
    if (str_is(record_get(r, F_rdma_type)->text, "RDMA_SEND_PAYLOAD")) {
        task->role = TASK_PAYLOAD;
        task->transport = VIA_RDMA;
    } else if (str_is(name, "Notify_Wait")) {
        task->role = TASK_WAIT;
    } else if ((str_is(name, "Memcpy") || str_is(name, "Reduce_Inline")) &&
               str_is(record_get(r, F_transport_type)->text, "SDMA")) {
        task->role = TASK_SDMA;
        task->transport = str_is(link, "ON_CHIP")                           ? VIA_LOCAL
                          : str_is(link, "HCCS") || str_is(link, "HCCS_SW") ? VIA_HCCS
                          : str_is(link, "PCIE")                            ? VIA_PCIE
                          : str_is(link, "SIO")                             ? VIA_SIO
                                                                            : VIA_SDMA;
    }
}

static int64_t peer_of(struct record *r, enum field field)
{
    int64_t rank = record_int(r, field);
    return rank < 0 || rank >= UINT32_MAX ? NONE : rank;
}

static int add_task(struct job *job, struct record *r)
{
    struct comm_operator owner = {name_of(job, r, F_op_name), name_of(job, r, F_group_name),
                                  record_int(r, F_iteration), record_int(r, F_step), 0};
    struct task task = {.size = record_int(r, F_size),
                        .plane = record_int(r, F_plane),
                        .src = peer_of(r, F_src_rank),
                        .dst = peer_of(r, F_dst_rank),
                        .global_src = peer_of(r, F_global_src_rank),
                        .global_dst = peer_of(r, F_global_dst_rank),
                        .master = record_true(record_get(r, F_master))};
    int64_t rank = record_rank(r);
    record_times(r, &task.ts, &task.dur);
    if (record_check(r))
        return -1;
    task.size = MOST(task.size, 0);
    classify_task(&task, r);
    struct rank *to = rank_of(job, rank);
    size_t known = to->operators.n;
    struct comm_operator *same = map_at(&to->operators, KEY(owner.name, owner.group, owner.iteration));
    owner.start = task.ts;
    if (to->operators.n > known || owner.start < same->start)
        *same = owner;
    to->several_groups |= owner.group != to->operators.v[0].group;
    task.owner = (uint32_t)(same - to->operators.v);
    vec_push(&to->tasks, task);
    return 0;
}

static bool is_core_clock(struct str name)
{
    return (str_find_nocase(name, "freq") || str_find_nocase(name, "clock")) &&
           !str_find_nocase(name, "mem") && !str_find_nocase(name, "cpu");
}

static int add_clock(struct job *job, struct record *r)
{
    struct clock_sample sample = {.mhz = record_real(r, "value")};
    int64_t rank = record_rank(r), dur;
    record_times(r, &sample.ts, &dur);
    if (record_check(r))
        return -1;
    struct rank *to = rank_of(job, rank);
    if (sample.mhz > 0)
        vec_push(&to->clock, sample);
    return 0;
}

static int add_mark(struct job *job, struct record *r)
{
    struct mark mark;
    if (mark_of(r, &mark))
        return -1;
    struct rank *to = rank_of(job, mark.rank);
    vec_push(&to->marks, mark);
    return 0;
}

static int add_source(struct job *job, struct record *r)
{
    int64_t rank = record_rank(r), world_size = record_int_named(r, "world_size");
    double tick_mhz = record_real(r, "tick_mhz");
    if (record_check(r))
        return -1;
    struct rank *to = rank_of(job, rank);
    to->tick_mhz = tick_mhz > 0 ? tick_mhz : to->tick_mhz;
    to->world_size = MOST(to->world_size, world_size);
    return 0;
}

int job_add(struct job *job, struct record *r)
{
    if (record_is(r, "span")) {
        enum kind kind = record_kind(r);
        if (kind == KIND_COMM && str_is(record_get(r, F_core)->text, "host"))
            return 0;
        return !(job->wants >> kind & 1) ? 0
               : kind_on_device(kind)    ? add_work(job, r, kind)
                                         : add_host_span(job, r, kind);
    }
    if (record_is(r, "counter"))
        return (job->wants & WANT_CLOCK) && is_core_clock(record_get(r, F_name)->text) ? add_clock(job, r)
                                                                                       : 0;
    if (record_is(r, "comm_task"))
        return job->wants & WANT_TASKS ? add_task(job, r) : 0;
    if (record_is(r, "mark"))
        return job->wants & WANT_MARKS ? add_mark(job, r) : 0;
    return record_is(r, "source") ? add_source(job, r) : 0;
}

SORT_DEFINE(sort_ranks, struct rank, a->rank < b->rank)
SORT_DEFINE(sort_work, struct work, a->ts != b->ts ? a->ts < b->ts : a->dur > b->dur)
SORT_DEFINE(sort_clock, struct clock_sample, a->ts < b->ts)

/* Operators by their start, each with its planes in order. A task of no length comes before one that starts
 * with it. */
static bool task_before(const struct task *a, const struct task *b, const struct comm_operator *operators)
{
    if (a->owner != b->owner)
        return operators[a->owner].start != operators[b->owner].start
                   ? operators[a->owner].start < operators[b->owner].start
                   : a->owner < b->owner;
    return a->plane != b->plane ? a->plane < b->plane : a->ts != b->ts ? a->ts < b->ts : !a->dur && b->dur;
}

SORT_DEFINE_WITH(sort_tasks, struct task, struct comm_operator, task_before(a, b, context))

void job_finish(struct job *job)
{
    sort_ranks(job->ranks.v, job->ranks.n);
    vec_each (rank, &job->ranks) {
        sort_work(rank->work.v, rank->work.n);
        sort_clock(rank->clock.v, rank->clock.n);
        sort_tasks(rank->tasks.v, rank->tasks.n, rank->operators.v);
    }
}

void put_group(struct buf *out, const struct job *job, const struct work *work)
{
    put_name(out, "group_name", &job->names, work->group);
    put_json(out, "group_ranks", job_text(job, work->group_ranks));
    put_int(out, "group_size", work->group_size);
    put_name(out, "collective", &job->names, work->collective);
}

bool is_point_to_point(struct str name)
{
    return str_find_nocase(name, "send") || str_find_nocase(name, "recv") || str_find_nocase(name, "receive");
}

bool work_is_point_to_point(const struct job *job, const struct work *work)
{
    return is_point_to_point(job_text(job, work->collective ? work->collective : work->name));
}
