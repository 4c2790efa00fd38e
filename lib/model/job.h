/* A job in memory, rank by rank, with only the parts that an analysis asks for.
 *
 * Fill it from records (model/from_records.h) or from a reader's timeline (model/from_timeline.h), then call
 * job_finish. Texts are numbers among the job's `names`. */
#ifndef MODEL_JOB_H
#define MODEL_JOB_H

#include "base/pattern.h"
#include "model/host.h"
#include "model/summary.h"
#include "read/meaning.h"
#include "record/mark.h"

/* What to hold: a bit for each kind of span, then the others. */
enum {
    WANT_COMPUTE = 1 << KIND_COMPUTE,
    WANT_COMM = 1 << KIND_COMM,
    WANT_COPIES = 1 << KIND_COPY,
    WANT_STREAM_WAITS = 1 << KIND_CONTROL,
    WANT_STEPS = 1 << KIND_STEP,
    WANT_HOST = (1 << KIND_COUNT) - (1 << KIND_OP),

    WANT_TASKS = 1 << KIND_COUNT,
    WANT_CLOCK = WANT_TASKS << 1, /* the counters of the core frequency */
    WANT_MARKS = WANT_CLOCK << 1,
    WANT_COMM_OPS = WANT_MARKS << 1,     /* `comm` spans in the short form that matching needs */
    WANT_SUMMARIES = WANT_COMM_OPS << 1, /* the records of trace-summarize */
    WANT_SLICES = WANT_SUMMARIES << 1,   /* what the host does at each moment */

    WANT_WORK = WANT_COMPUTE | WANT_COMM | WANT_COPIES,
    /* With all this, the operators of a rank that has no device are its computing. */
    WANT_GRAPH = WANT_WORK | WANT_STREAM_WAITS | WANT_HOST | WANT_SLICES | WANT_COMM_OPS,
};

/* What like communication operations have in common. */
struct comm_kind {
    uint32_t family, collective, group_name, group_ranks, group_id;
    uint32_t operation;
    int64_t group_size, size;
};

/* One rank's part in a collective, or a send or a receive. */
struct comm_op {
    int64_t ts, dur, step, issue, seq, peer;
    uint32_t name;
    uint32_t kind; /* its place among the job's `comm_kinds` */
};

/* A stream or the host waits, as the profile recorded it, for the work on the stream `awaits_tid` that was
 * launched before `awaits_until`. */
struct recorded_wait {
    int64_t at; /* when the host made the call */
    int64_t device, awaits_until;
    uint32_t tid, awaits_tid;
    bool by_host;
};

struct task {
    int64_t ts, dur, size, plane;
    int64_t src, dst, global_src, global_dst;
    uint32_t owner;     /* its place among the rank's `operators` */
    uint32_t transport; /* "RDMA", "LOCAL" and the like */
    enum task_role role;
    bool local, master;
};

/* What a set of sub-tasks belongs to. */
struct comm_operator {
    uint32_t name, group;
    int64_t iteration, step, start;
    bool point_to_point;
};

struct clock_sample {
    int64_t ts;
    double mhz;
};

/* What the rank's `source` records say. What they do not say is 0 or NONE. */
struct rank_origin {
    size_t files;
    uint32_t path, format; /* of the first file */
    uint32_t step_basis, hardware, software;
    int64_t epoch, world_size, level, stage, stage_count, replica, cut_durations;
    double tick_mhz;
    bool truncated;
};

struct rank {
    int64_t rank;
    struct rank_origin origin;
    bool has_device;  /* work on a device came, whether or not it is held */
    bool has_runtime; /* a call of a device's runtime came */
    bool on_host;     /* it has no device; `work` then holds its operators as `compute` spans */

    VEC(struct span) work;
    VEC(struct span) host_comm; /* what host threads communicate; it joins `work` if there is no device */
    VEC(struct comm_op) comm_ops;
    VEC(struct recorded_wait) recorded_waits;
    VEC(struct host_span) host;
    id_vec landmarks;      /* the places of the few among those that are steps or waits */
    MAP(uint32_t) threads; /* the lane's name, by tid */
    slice_list slices;

    VEC(struct task) tasks;
    MAP(struct comm_operator) operators;
    bool several_groups; /* among its operators */

    VEC(struct clock_sample) clock;
    VEC(struct mark) marks; /* as they came */

    VEC(struct rank_step) steps; /* in time order */
    bool steps_given;            /* by `rank_step` records, and not worked out from `work` */
    struct rank_summary summary;

    /* Of too many kernels, a summary takes the minor ones together. By name, or NULL; see summary_name. */
    bool *is_minor_name;
    uint32_t other_kernels;
};

/* Something that the profiles hold and that was not read. */
struct omission {
    int64_t rank; /* or NONE */
    uint32_t cause, problem;
};

/* The most patterns that `rules` can hold: a label has a bit for each. */
enum { MOST_RULES = 32 };

/* Set `wants` in one that is otherwise zero. */
struct job {
    unsigned wants;
    VEC(struct pattern *) rules; /* names whose time is to be told apart in the graph; the caller's */

    struct intern names;
    MAP(struct rank) ranks; /* after job_finish, in order, and no longer a map: use job_rank */
    MAP(struct comm_kind) comm_kinds;
    VEC(struct omission) omissions;
    struct palette palette;

    struct span_rules span_rules;
    size_t last_rank;   /* the place of the rank that was asked for last */
    int_vec rule_cache; /* by name: its bits, or NONE */
    struct summary_reader *summary_reader;
};

/* The rank with this number, which is added if it is new. The pointer holds until the next new rank. */
struct rank *job_rank_at(struct job *job, int64_t number);
/* Whether a span of this kind could be held. */
bool job_wants_span(const struct job *job, struct rank *rank, enum kind kind);
/* Each holds what the job wants of it. */
void job_add_span(struct job *job, struct rank *rank, struct span *span);
void job_add_subtask(struct job *job, struct rank *rank, const struct subtask *task);

/* Puts the ranks in order and all that they hold in time order, and works out their steps and slices. Nothing
 * can be added afterwards. */
void job_finish(struct job *job);
void job_free(struct job *job);

/* After job_finish: the rank with this number, or NULL. */
struct rank *job_rank(const struct job *job, int64_t number);
/* The bits of the `rules` that match a name. */
uint32_t job_rules_matching(struct job *job, uint32_t name);
/* The numbers in a `group_ranks`. The caller frees the list. */
int_vec job_group_members(const struct job *job, uint32_t group_ranks);

static inline void rank_add_host_span(struct rank *rank, struct host_span span)
{
    if (span.kind == KIND_STEP || span.role == ROLE_SYNC || span.role == ROLE_STREAM_WAIT)
        vec_push(&rank->landmarks, (uint32_t)rank->host.n);
    vec_push(&rank->host, span);
}

/* Visits the host's `step` spans, and those with ROLE_SYNC or ROLE_STREAM_WAIT. `break` acts as `continue`.
 */
#define landmark_each(span, rank) \
    vec_each (span##_place, &(rank)->landmarks) \
        for (const struct host_span *span = &(rank)->host.v[*span##_place]; span; span = NULL)

static inline struct str job_text(const struct job *job, uint32_t name)
{
    return name_text(&job->names, name);
}

static inline const struct comm_kind *kind_of(const struct job *job, const struct comm_op *op)
{
    return &job->comm_kinds.v[op->kind];
}

static inline size_t place_of(const struct job *job, const struct rank *rank)
{
    return (size_t)(rank - job->ranks.v);
}

/* A name that like work has in common. */
static inline uint32_t lasting_name(const struct span *span)
{
    return span->family ? span->family : span->name;
}

/* The name under which a summary and a graph hold a name of the rank's work. */
static inline uint32_t summary_name(const struct rank *rank, uint32_t name)
{
    return rank->is_minor_name && rank->is_minor_name[name] ? rank->other_kernels : name;
}

/* Copies are not busy time. */
static inline bool is_busy(const struct span *work)
{
    return work->kind == KIND_COMPUTE || work->kind == KIND_COMM;
}

/* A kernel that only waits for the input pipeline looks like computing, and is none. */
static inline bool is_fetch(const struct span *work)
{
    return work->role == ROLE_DATA;
}

static inline int64_t span_end(const struct span *span)
{
    return span->ts + span->dur;
}

#endif
