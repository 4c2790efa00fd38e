/* A job in memory, rank by rank, with only the parts that an analysis asks for.
 *
 * Fill it from records (load/from_records.h) or from a reader's timeline (model/from_timeline.h), then call
 * job_finish. A large rank may be held only one window at a time (model/window.h). Texts are numbers among
 * the job's `names`. */
#ifndef MODEL_JOB_H
#define MODEL_JOB_H

#include "base/pattern.h"
#include "model/duties.h"
#include "model/summary.h"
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

/* What the calls of one collective have in common. */
struct comm_kind {
    uint32_t family, collective, group_name, group_ranks, group_id;
    uint32_t operation;
    int64_t group_size, size;
};

/* One rank's part in a collective, or a send or a receive. */
struct comm_op {
    int64_t ts, dur, step, issue, seq, peer;
    uint32_t name;
    uint32_t kind; /* its index among the job's `comm_kinds` */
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
    uint32_t owner;     /* its index among the rank's `operators` */
    uint32_t transport; /* "RDMA", "LOCAL" and the like */
    enum task_role role;
    bool local, master;
};

/* What a set of sub-tasks belongs to. */
struct comm_operator {
    uint32_t name, group;
    int64_t iteration, step, start, end;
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
    double graph_dur, joined_dur; /* sums over the files */
    double tick_mhz;
    bool truncated;
};

/* From `from` on, a step that is numbered N in the profile is numbered N + `offset`. */
struct renumbering {
    int64_t from, offset;
};

/* What came in any window of a rank. */
struct rank_contents {
    bool kernels;         /* `compute` or `comm` spans */
    bool launches;        /* work that is tied to its launch */
    bool host, operators; /* the first is any host span but a step's */
    bool sync_calls, stream_wait_calls;
    bool stream_waits; /* a recorded wait of one stream for another */
};

struct rank {
    int64_t rank;
    struct rank_origin origin;
    bool has_device;  /* work on a device came, whether or not it is held */
    bool has_runtime; /* a call of a device's runtime came */
    bool on_host;     /* it has no device; `work` then holds its operators as `compute` spans */
    struct rank_contents has;

    /* The current window, which is all of time unless the rank has `spools`. */
    struct interval window;
    int64_t needed_from;   /* the window's start, or an earlier one of a task that is still to be analysed */
    VEC(struct span) work; /* in time order; also what was issued earlier and starts now or later */
    VEC(struct host_span) host;
    VEC(struct recorded_wait) recorded_waits;
    VEC(struct task) tasks; /* by operator; it has all tasks of each */
    slice_list slices;
    slice_list slow_calls; /* the few of those that launched_at needs */

    struct spools *spools;
    size_t size;                 /* of all windows together, in their measure */
    struct window_pass *opening; /* has made the first window ahead of its pass; or NULL */

    /* These are few, and are held for all windows. */
    VEC(struct span) host_comm; /* what host threads communicate, by its end; with no device, in `work` too */
    VEC(struct comm_op) comm_ops;
    MAP(struct comm_operator) operators;
    bool several_groups; /* among its operators */
    VEC(struct host_span) step_spans;
    MAP(struct step_batch) batches; /* of a server's step spans, by their start */
    VEC(struct renumbering) renumberings;
    MAP(uint32_t) threads; /* the lane's name, by tid */
    struct duty_survey duties;
    struct interval host_extent;
    struct interval host_work;      /* from its first operator or wait for data to the end of its last */
    struct interval last_long_sync; /* the last of the host's long waits for the device */
    MAP(struct interval) devices;   /* by number: from its first kernel to the end of its last */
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
enum { MAX_RULES = 32 };

/* Set `wants`, and maybe `streams`, in one that is otherwise zero. */
struct job {
    unsigned wants;
    bool streams;                /* its memory is to stay within a budget; see model/window.h */
    VEC(struct pattern *) rules; /* names whose time is to be told apart in the graph; the caller's */

    struct intern names;
    MAP(struct rank) ranks; /* after job_finish, in order, and no longer a map: use job_rank */
    MAP(struct comm_kind) comm_kinds;
    VEC(struct omission) omissions;
    struct palette palette;

    struct span_rules span_rules; /* for those who fill it */
    size_t last_rank;             /* the index of the rank that was asked for last */
    int_vec rule_cache;           /* by name: its bits, or NONE */
    struct summary_reader *summary_reader;
    struct spools *spools;
    size_t held_size; /* of the ranks' lists, since they were last spooled */
};

/* The rank with this number, which is added if it is new. The pointer holds until the next new rank. */
struct rank *job_rank_at(struct job *job, int64_t number);
/* Whether a span of this kind could be held. */
bool job_wants_span(const struct job *job, struct rank *rank, enum kind kind);
/* Each holds what the job wants of it. It must be complete: the model draws no conclusions from names. */
void job_add_span(struct job *job, struct rank *rank, struct span *span);
void job_add_host_span(struct job *job, struct rank *rank, const struct host_span *span);
/* The index among the rank's `threads` of the thread that a host span is on. */
uint32_t rank_thread_of(struct rank *rank, const struct span *span);
void job_add_subtask(struct job *job, struct rank *rank, const struct subtask *task);

/* Puts the ranks in order, and loads them all unless the job streams. Nothing can be added afterwards. */
void job_finish(struct job *job);
void job_free(struct job *job);
/* Frees the lists that hold one window. */
void rank_free_window(struct rank *rank);

/* After job_finish: the rank with this number, or NULL. */
struct rank *job_rank(const struct job *job, int64_t number);
/* The bits of the `rules` that match a name. */
uint32_t job_rules_matching(struct job *job, uint32_t name);
/* The numbers in a `group_ranks`. The caller frees the list. */
int_vec job_group_members(const struct job *job, uint32_t group_ranks);

static inline struct str job_text(const struct job *job, uint32_t name)
{
    return name_text(&job->names, name);
}

static inline const struct comm_kind *kind_of(const struct job *job, const struct comm_op *op)
{
    return &job->comm_kinds.v[op->kind];
}

static inline size_t rank_index(const struct job *job, const struct rank *rank)
{
    return (size_t)(rank - job->ranks.v);
}

/* The name without the numbers that make it unique. */
static inline uint32_t lasting_name(const struct span *span)
{
    return span->family ? span->family : span->name;
}

/* The name under which a summary and a graph hold a name of the rank's work. */
static inline uint32_t summary_name(const struct rank *rank, uint32_t name)
{
    return rank->is_minor_name && rank->is_minor_name[name] ? rank->other_kernels : name;
}

/* The time that decides to which window a piece of work belongs. */
static inline int64_t issue_time(const struct span *work)
{
    return work->issue == NONE ? work->ts : MIN(work->issue, work->ts);
}

/* Whether a span of `host_comm` is among the `comm_ops` of a rank that has a device. Among the many groups of
 * such a job, only a collective whose members are known can be matched. */
static inline bool meets_beside_device(const struct span *comm)
{
    return comm->group_ranks && !is_point_to_point_operation(comm->operation);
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

/* Whether the device's time in this work counts as computing or communication. */
static inline bool is_kernel(const struct span *work)
{
    return is_busy(work) && !is_fetch(work);
}

/* The order of work and of communication operations, for SORT_DEFINE. */
#define EARLIER_THEN_LONGER (a->ts < b->ts || (a->ts == b->ts && a->dur > b->dur))

static inline int64_t span_end(const struct span *span)
{
    return span->ts + span->dur;
}

#endif
